//! A context that the user owns, and may destroy at any time.

use std::ffi::{CStr, c_int, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;

use gprint_wire::ring::{HANDLE_SYMBOL, handle};

use super::driver::{self, Code, Driver, Handle, call};
use crate::model::Error;

const CAPTURE_MODE_RELAXED: c_int = 2;
const JIT_ERROR_LOG_BUFFER: c_int = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;

/// A new context may get an old one's handle, but never its id.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    driver: &'static Driver,
    handle: usize,
    pub(super) id: u64,
}

/// While it lives, the context is current, and this thread's calls can't spoil a graph capture.
pub(super) struct Entered {
    driver: &'static Driver,
    capture_mode: c_int,
    on_this_thread: PhantomData<*const ()>,
}

impl Context {
    pub(crate) fn current() -> Result<Self, Error> {
        let (driver, mut handle) = (driver::get()?, null_mut());
        // SAFETY: the pointer is to a local, and the handle is the driver's own answer.
        unsafe {
            call!(driver, cuInit(0))?;
            call!(driver, cuCtxGetCurrent(&mut handle))?;
            if handle.is_null() {
                Err(Error::NoContext)
            } else {
                Self::of(driver, handle)
            }
        }
    }

    /// # Safety
    /// The driver gave `handle` as a context's.
    pub(super) unsafe fn of(driver: &'static Driver, handle: Handle) -> Result<Self, Error> {
        let mut id = 0;
        // SAFETY: the caller's promise.
        match unsafe { (driver.cuCtxGetId)(handle, &mut id) } {
            Code::CONTEXT_IS_DESTROYED
            | Code::INVALID_CONTEXT
            | Code::INVALID_VALUE
            | Code::DEINITIALIZED => Err(Error::NoContext),
            code => code.check("cuCtxGetId").map(|()| Self {
                driver,
                handle: handle.expose_provenance(),
                id,
            }),
        }
    }

    fn handle(&self) -> Handle {
        std::ptr::with_exposed_provenance_mut(self.handle)
    }

    /// A context that has faulted is still alive.
    pub(super) fn is_alive(&self) -> bool {
        // SAFETY: the driver gave the handle, and answers with an error for one that it has destroyed.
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
            call!(self.driver, cuCtxPushCurrent_v2(self.handle()))?;
            let _ = (self.driver.cuThreadExchangeStreamCaptureMode)(&mut capture_mode);
        }
        Ok(Entered {
            driver: self.driver,
            capture_mode,
            on_this_thread: PhantomData,
        })
    }

    pub(crate) fn device(&self) -> Result<u32, Error> {
        let (driver, mut device) = (self.enter()?, 0);
        // SAFETY: the pointer is to a local.
        unsafe { call!(driver, cuCtxGetDevice(&mut device)) }.map(|()| device as u32)
    }

    /// Waits for every stream.
    pub(super) fn synchronize(&self) -> Result<(), Error> {
        let driver = self.enter()?;
        // SAFETY: it takes no argument.
        unsafe { call!(driver, cuCtxSynchronize()) }
    }

    /// The address of the module's handle, if it has one.
    ///
    /// # Safety
    /// `module` is a loaded module.
    pub(crate) unsafe fn find_handle(&self, module: *mut c_void) -> Result<Option<u64>, Error> {
        let (driver, mut address, mut bytes) = (self.enter()?, 0, 0);
        // SAFETY: the caller's promise; the other pointers are to locals and a C string.
        match unsafe {
            (driver.cuModuleGetGlobal_v2)(&mut address, &mut bytes, module, HANDLE_SYMBOL.as_ptr())
        } {
            Code::NOT_FOUND => Ok(None),
            code => code
                .check("cuModuleGetGlobal")
                .map(|()| (bytes == handle::WORDS * 8).then_some(address)),
        }
    }

    /// Compiles and loads PTX. An error holds the compiler's log.
    pub(crate) fn load(&self, ptx: &CStr) -> Result<Owned, Error> {
        let (driver, mut module, mut log) = (self.enter()?, null_mut(), vec![0u8; 16 << 10]);
        let mut options = [JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [
            log.as_mut_ptr().cast(),
            std::ptr::without_provenance_mut(log.len()),
        ];
        // SAFETY: each option has its value, in the form that `cuda.h` gives for it.
        let code = unsafe {
            (driver.cuModuleLoadDataEx)(
                &mut module,
                ptx.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        };
        if code == Code::SUCCESS {
            return Ok(Owned::new(
                *self,
                Resource::Module,
                module.expose_provenance() as u64,
            ));
        }
        let name = code.name();
        let cure = match name.as_str() {
            "CUDA_ERROR_UNSUPPORTED_PTX_VERSION" => {
                "it is newer than the driver: update the driver, or build for an older PTX version"
            }
            "CUDA_ERROR_INVALID_PTX" | "CUDA_ERROR_NO_BINARY_FOR_GPU" => {
                "check that it was built for this GPU or an older one, from sm_70 up"
            }
            _ => {
                return Err(Error::Cuda {
                    call: "cuModuleLoadDataEx",
                    name,
                });
            }
        };
        let log = CStr::from_bytes_until_nul(&log)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Err(Error::Ptx { name, cure, log })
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
        // SAFETY: undoes `enter`, on the same thread. The pointers are to locals.
        unsafe {
            let _ = (self.driver.cuThreadExchangeStreamCaptureMode)(&mut self.capture_mode);
            let _ = (self.driver.cuCtxPopCurrent_v2)(&mut null_mut());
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

/// Something of ours in the user's context. If that goes first, it has taken this with it.
pub(crate) struct Owned {
    context: Context,
    resource: Resource,
    value: u64,
}

impl Owned {
    pub(super) fn new(context: Context, resource: Resource, value: u64) -> Self {
        Self {
            context,
            resource,
            value,
        }
    }

    pub(super) fn handle(&self) -> Handle {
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
                Resource::Stream => (driver.cuStreamDestroy_v2)(self.handle()),
                Resource::Module => (driver.cuModuleUnload)(self.handle()),
                Resource::DeviceMemory => (driver.cuMemFree_v2)(self.value),
                Resource::Registration => (driver.cuMemHostUnregister)(self.handle()),
            }
        };
    }
}
