//! A context that the user owns, and may destroy at any time.

use std::ffi::{CStr, c_int};
use std::marker::PhantomData;

use super::driver::{self, Code, Driver, Raw};
use crate::model::Error;

pub(super) const CAPTURE_MODE_RELAXED: c_int = 2;
const ATTRIBUTE_KERNEL_EXEC_TIMEOUT: c_int = 17;
const LIMIT_STACK_SIZE: c_int = 0;
const JIT_ERROR_LOG_BUFFER: c_int = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;

/// A context's handle and id. A new context may get an old one's handle, but never its id.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    driver: &'static Driver,
    handle: usize,
    pub(crate) id: u64,
}

/// A guard that keeps a context current on this thread. It also sets the thread's capture mode to
/// relaxed, so that our calls can't invalidate a graph capture.
pub(super) struct Entered {
    driver: &'static Driver,
    capture_mode: c_int,
    on_this_thread: PhantomData<*const ()>,
}

impl Context {
    pub(crate) fn current() -> Result<Self, Error> {
        let driver = driver::get()?;
        // SAFETY: the handle is the driver's own answer.
        unsafe {
            driver.init(0)?;
            match driver.current_context()? {
                none if none.is_null() => Err(Error::NoContext),
                handle => Self::of(driver, handle),
            }
        }
    }

    /// # Safety
    /// The driver gave `handle` as a context's.
    pub(super) unsafe fn of(driver: &'static Driver, handle: Raw) -> Result<Self, Error> {
        const DEAD: [Code; 4] = [
            Code::CONTEXT_IS_DESTROYED,
            Code::INVALID_CONTEXT,
            Code::INVALID_VALUE,
            Code::DEINITIALIZED,
        ];
        // SAFETY: the caller's promise.
        match unsafe { driver.context_id(handle) } {
            Err(refusal) if DEAD.contains(&refusal.1) => Err(Error::NoContext),
            id => Ok(Self {
                driver,
                handle: handle.expose_provenance(),
                id: id?,
            }),
        }
    }

    fn handle(&self) -> Raw {
        std::ptr::with_exposed_provenance_mut(self.handle)
    }

    /// Whether it has not been destroyed. A context that has faulted is still alive.
    pub(crate) fn is_alive(&self) -> bool {
        // SAFETY: `cuda.h` leaves the use of a destroyed context's handle undefined, but offers no other
        // way to learn of its end. We rely on the driver answering this one call with an error or with
        // another id, as the GPU tests check. No other call is given the handle unless it passes.
        match unsafe { Self::of(self.driver, self.handle()) } {
            Ok(now) => now.id == self.id,
            Err(error) => !matches!(error, Error::NoContext),
        }
    }

    pub(super) fn enter(&self) -> Result<Entered, Error> {
        if !self.is_alive() {
            return Err(Error::NoContext);
        }
        let mut capture_mode = CAPTURE_MODE_RELAXED;
        // SAFETY: the context is alive. `Entered` undoes both calls; the second can't fail.
        unsafe {
            self.driver.push_context(self.handle())?;
            let _ = self.driver.exchange_capture_mode(&mut capture_mode);
        }
        Ok(Entered {
            driver: self.driver,
            capture_mode,
            on_this_thread: PhantomData,
        })
    }

    pub(crate) fn device(&self) -> Result<u32, Error> {
        // SAFETY: it takes no argument.
        Ok(unsafe { self.enter()?.current_device() }? as u32)
    }

    /// Whether the driver ends kernels that run for long, as on a GPU that drives a display.
    pub(super) fn has_watchdog(&self) -> Result<bool, Error> {
        let driver = self.enter()?;
        // SAFETY: the device is the driver's own answer.
        Ok(unsafe {
            driver.device_attribute(ATTRIBUTE_KERNEL_EXEC_TIMEOUT, driver.current_device()?)
        }? != 0)
    }

    /// Gives each GPU thread at least this much stack. Raising it waits for the context's work.
    pub(crate) fn reserve_stack(&self, bytes: usize) -> Result<(), Error> {
        let driver = self.enter()?;
        // SAFETY: they take only numbers.
        unsafe {
            if driver.limit(LIMIT_STACK_SIZE)? < bytes {
                driver.set_limit(LIMIT_STACK_SIZE, bytes)?;
            }
        }
        Ok(())
    }

    /// The context that holds this one's modules and memory: itself, unless it is a green context.
    pub(crate) fn owner(self) -> Result<Self, Error> {
        let parent = self.enter()?.green_parent();
        // SAFETY: the handle is the driver's own answer.
        parent.map_or(Ok(self), |parent| unsafe { Self::of(self.driver, parent) })
    }

    /// # Safety
    /// `function` is of a loaded module.
    #[cfg_attr(not(feature = "cust"), expect(dead_code))]
    pub(crate) unsafe fn kernel_name(&self, function: Raw) -> Option<String> {
        // SAFETY: the caller's promise.
        unsafe { self.driver.function_name(function) }
    }

    /// Waits for every stream.
    pub(super) fn synchronize(&self) -> Result<(), Error> {
        // SAFETY: it takes no argument.
        Ok(unsafe { self.enter()?.wait_for_context() }?)
    }

    /// Compiles and loads PTX. An error holds the compiler's log.
    pub(crate) fn load(&self, ptx: &CStr) -> Result<Owned, Error> {
        let (driver, mut log) = (self.enter()?, vec![0u8; 16 << 10]);
        let mut options = [JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [
            log.as_mut_ptr().cast(),
            std::ptr::without_provenance_mut(log.len()),
        ];
        // SAFETY: each option has its value, in the form that `cuda.h` gives for it.
        let refusal = match unsafe {
            driver.load_module(ptx.as_ptr(), 2, options.as_mut_ptr(), values.as_mut_ptr())
        } {
            Ok(module) => return Ok(self.own(Resource::Module, module.expose_provenance() as u64)),
            Err(refusal) => refusal,
        };
        let name = refusal.1.name();
        let cure = match name.as_str() {
            "CUDA_ERROR_UNSUPPORTED_PTX_VERSION" => {
                "it is newer than the driver: update the driver, or build for an older PTX version"
            }
            "CUDA_ERROR_INVALID_PTX" | "CUDA_ERROR_NO_BINARY_FOR_GPU" => {
                "check that it was built for this GPU or an older one, from sm_70 up"
            }
            "CUDA_ERROR_JIT_COMPILATION_DISABLED" | "CUDA_ERROR_JIT_COMPILER_NOT_FOUND" => {
                "its PTX compiler is off or missing: unset CUDA_DISABLE_PTX_JIT, or load a cubin"
            }
            _ => return Err(refusal.into()),
        };
        let log = CStr::from_bytes_until_nul(&log)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Err(Error::Ptx { name, cure, log })
    }

    /// Wraps a stream, module or address that has just been made in this context, so that it is
    /// released on drop.
    pub(super) fn own(self, resource: Resource, value: u64) -> Owned {
        Owned {
            context: self,
            resource,
            value,
        }
    }
}

impl std::ops::Deref for Entered {
    type Target = Driver;

    fn deref(&self) -> &Driver {
        self.driver
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: undoes `enter`, on the same thread.
        unsafe {
            let _ = self.driver.exchange_capture_mode(&mut self.capture_mode);
            let _ = self.driver.pop_context();
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Resource {
    Stream,
    Module,
    DeviceMemory,
    Registration,
}

/// A resource of ours in the user's context, released when it is dropped. If the context is destroyed
/// first, that has released it.
pub(crate) struct Owned {
    context: Context,
    resource: Resource,
    value: u64,
}

impl Owned {
    pub(super) fn handle(&self) -> Raw {
        std::ptr::with_exposed_provenance_mut(self.value as usize)
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let Ok(driver) = self.context.enter() else {
            return;
        };
        // SAFETY: it was made in this context, which is alive, and is released only here. After a
        // fault the release fails, and the context's end does it instead.
        let _ = unsafe {
            match self.resource {
                Resource::Stream => driver.destroy_stream(self.handle()),
                Resource::Module => driver.unload_module(self.handle()),
                Resource::DeviceMemory => driver.free(self.value),
                Resource::Registration => driver.unregister(self.handle()),
            }
        };
    }
}
