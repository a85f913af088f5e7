//! What the driver can tell of a loaded module.

use std::sync::atomic::AtomicU64;

use gprint_wire::ring::{self, handle};

use super::context::Context;
use super::driver::{Code, Raw, Refusal};
use super::memory::GpuMemory;
use crate::model::Error;
use crate::ring::Device;

impl Context {
    /// The address and size of a module's global variable.
    ///
    /// # Safety
    /// `module` is a loaded module, as for all that follow.
    unsafe fn global(&self, module: Raw, name: &str) -> Result<Option<(u64, usize)>, Error> {
        let (driver, name, mut bytes) = (self.enter()?, format!("{name}\0"), 0);
        // SAFETY: the caller's promise, and the name is a C string.
        match unsafe { driver.find_global(&mut bytes, module, name.as_ptr().cast()) } {
            Err(Refusal(_, Code::NOT_FOUND)) => Ok(None),
            address => Ok(Some((address?, bytes))),
        }
    }

    /// The device address of the global through which the module's kernels find a ring (gprint's
    /// "handle"), if the module has one.
    pub(crate) unsafe fn find_handle(&self, module: Raw) -> Result<Option<u64>, Error> {
        // SAFETY: the caller's promise.
        let of_version =
            |version| unsafe { self.global(module, &format!("{}{version}", ring::HANDLE_PREFIX)) };
        if let Some((address, bytes)) = of_version(ring::VERSION)? {
            return Ok((bytes == handle::WORDS * 8).then_some(address));
        }
        // Only its handle's name tells that a module is from another release.
        match (1..ring::VERSION + 8).find(|&version| matches!(of_version(version), Ok(Some(_)))) {
            Some(found) => Err(Error::RingVersion { found }),
            // SAFETY: the caller's promise.
            None => unsafe { self.find_signed_handle(module) },
        }
    }

    /// The handle among cuda-oxide's globals, which have numbers for names.
    unsafe fn find_signed_handle(&self, module: Raw) -> Result<Option<u64>, Error> {
        for number in 0u32.. {
            // SAFETY: the caller's promise.
            let global = unsafe { self.global(module, &format!("__device_global_{number}")) }?;
            let Some((address, bytes)) = global else {
                break;
            };
            let words = [const { AtomicU64::new(0) }; handle::WORDS + 1];
            if bytes != size_of_val(&words) {
                continue;
            }
            // SAFETY: the variable has that size.
            unsafe { GpuMemory::new(*self)?.read(address, &words) }?;
            let [.., signature] = words.map(AtomicU64::into_inner);
            if signature == handle::SIGNATURE {
                return Ok(Some(address));
            } else if signature >> 16 == handle::SIGNATURE >> 16 {
                return Err(Error::RingVersion {
                    found: signature as u16,
                });
            }
        }
        Ok(None)
    }

    /// The address of the handle in the module that holds a kernel, if it has one.
    #[cfg_attr(not(feature = "cudarc"), expect(dead_code))]
    pub(crate) unsafe fn find_kernels_handle(&self, function: Raw) -> Result<Option<u64>, Error> {
        // SAFETY: `function` is a kernel of a loaded module.
        unsafe { self.find_handle(self.enter()?.function_module(function)?) }
    }

    /// The bytes of the largest frame among the module's kernels, if a compiler that has `core::fmt` made
    /// them. Only those have the variable that this asks for.
    pub(crate) unsafe fn largest_rust_frame(&self, module: Raw) -> Result<Option<usize>, Error> {
        let driver = self.enter()?;
        // SAFETY: the caller's promise.
        unsafe {
            Ok((self.global(module, "GPRINT_SAID")?)
                .map(|_| driver.largest_frame(module).unwrap_or(0)))
        }
    }
}
