//! What the driver can tell of a loaded module.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicU64;

use gprint_wire::call::card;
use gprint_wire::descriptor::MAX_BYTES;
use gprint_wire::ring::{self, handle};

use super::context::Context;
use super::driver::{Code, Raw, Refusal};
use super::image::ELF;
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

    /// The address and contents of each of cuda-oxide's globals whose length in words is among `lengths`.
    /// They have numbers for names.
    unsafe fn numbered_globals(
        &self,
        module: Raw,
        lengths: RangeInclusive<usize>,
    ) -> Result<Vec<(u64, Vec<u64>)>, Error> {
        // SAFETY: the caller's promise.
        let numbered =
            |number| unsafe { self.global(module, &format!("__device_global_{number}")) };
        let mut globals = Vec::new();
        while let Some(global) = numbered(globals.len())? {
            globals.push(global);
        }
        globals.retain(|(_, bytes)| bytes % 8 == 0 && lengths.contains(&(bytes / 8)));
        if globals.is_empty() {
            return Ok(Vec::new());
        }
        let memory = GpuMemory::new(*self)?;
        let read = |(address, bytes): (u64, usize)| {
            let words = bytemuck::zeroed_vec(bytes / 8);
            // SAFETY: the variable has that size.
            unsafe { memory.read(address, &words) }?;
            Ok((
                address,
                words.into_iter().map(AtomicU64::into_inner).collect(),
            ))
        };
        globals.into_iter().map(read).collect()
    }

    /// The handle among cuda-oxide's globals.
    unsafe fn find_signed_handle(&self, module: Raw) -> Result<Option<u64>, Error> {
        const WORDS: usize = handle::WORDS + 1;
        // SAFETY: the caller's promise.
        for (address, words) in unsafe { self.numbered_globals(module, WORDS..=WORDS) }? {
            let signature = words[handle::WORDS];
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

    /// An image that lists the calls of cuda-oxide's module: the globals that may be their cards, as a cubin
    /// would hold them.
    pub(crate) unsafe fn image_of_cards(&self, module: Raw) -> Result<Vec<u8>, Error> {
        let lengths = card::DESCRIPTOR..=card::DESCRIPTOR + MAX_BYTES.div_ceil(8);
        // SAFETY: the caller's promise.
        let globals = unsafe { self.numbered_globals(module, lengths) }?;
        let words = globals.iter().flat_map(|global| &global.1);
        Ok(ELF
            .iter()
            .copied()
            .chain(words.flat_map(|word| word.to_le_bytes()))
            .collect())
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
