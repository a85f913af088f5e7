//! The emulator's "device memory": more of the host's.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::model::{Error, Memory};
use crate::ring::{Allocation, Device, HostWords};

pub(crate) struct HostDevice;

/// # Safety
/// `address` starts `len` words of a live [`HostWords`].
unsafe fn words<'a>(address: u64, len: usize) -> &'a [AtomicU64] {
    // SAFETY: the caller's promise; `HostWords::address` exposed the provenance.
    unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(address as usize), len) }
}

/// Acquire and release keep one copy ordered before the next, as a GPU's finished copies are.
impl Device for HostDevice {
    unsafe fn allocate(
        &self,
        host: &HostWords,
        memory: Memory,
    ) -> Result<(u64, Allocation), Error> {
        let apart = (memory == Memory::Device)
            .then(|| HostWords::new(host.len()))
            .transpose()?;
        Ok((apart.as_ref().unwrap_or(host).address(), Arc::new(apart)))
    }

    unsafe fn read(&self, address: u64, out: &[AtomicU64]) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        for (from, to) in unsafe { words(address, out.len()) }.iter().zip(out) {
            to.store(from.load(Ordering::Acquire), Ordering::Relaxed);
        }
        Ok(())
    }

    unsafe fn write(&self, address: u64, from: &[u64]) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        for (to, from) in unsafe { words(address, from.len()) }.iter().zip(from) {
            to.store(*from, Ordering::Release);
        }
        Ok(())
    }
}
