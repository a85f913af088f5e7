//! A context's memory, copied on a stream of our own so that no kernel is waited for.

use std::ffi::c_uint;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::context::{Context, Owned, Resource};
use super::driver::call;
use super::stream::StreamRef;
use crate::model::{Error, Memory};
use crate::ring::{Device, HostWords, Region};

const STREAM_NON_BLOCKING: c_uint = 1;
const HOST_REGISTER_DEVICE_MAP: c_uint = 2;

pub(super) struct GpuMemory {
    context: Context,
    stream: Owned,
}

impl GpuMemory {
    pub(super) fn new(context: Context) -> Result<Self, Error> {
        let (driver, mut stream) = (context.enter()?, null_mut());
        // SAFETY: the pointer is to a local.
        unsafe { call!(driver, cuStreamCreate(&mut stream, STREAM_NON_BLOCKING)) }?;
        Ok(Self {
            context,
            stream: Owned::new(context, Resource::Stream, stream.expose_provenance() as u64),
        })
    }

    pub(super) fn stream(&self) -> StreamRef<'_> {
        // SAFETY: `self` owns the stream.
        unsafe { StreamRef::from_raw(self.stream.handle()) }
    }
}

impl Device for GpuMemory {
    /// Mapped pages are ours and only registered: those that the driver allocates would vanish
    /// under the drain thread if the user destroyed the context first.
    fn allocate(&self, words: usize, memory: Memory) -> Result<Region, Error> {
        let (driver, host, mut address) = (self.context.enter()?, HostWords::new(words)?, 0);
        // SAFETY: the lengths are those of the allocations, and a `Region` drops the registration
        // before the pages.
        let owned = unsafe {
            if memory == Memory::Mapped {
                host.prefer_huge_pages();
                call!(
                    driver,
                    cuMemHostRegister_v2(
                        host.as_ptr().cast_mut().cast(),
                        words * 8,
                        HOST_REGISTER_DEVICE_MAP
                    )
                )?;
                let owned = Owned::new(self.context, Resource::Registration, host.address());
                call!(
                    driver,
                    cuMemHostGetDevicePointer_v2(&mut address, owned.handle(), 0)
                )?;
                owned
            } else {
                call!(driver, cuMemAlloc_v2(&mut address, words * 8))?;
                let owned = Owned::new(self.context, Resource::DeviceMemory, address);
                call!(
                    driver,
                    cuMemsetD8Async(address, 0, words * 8, self.stream.handle())
                )?;
                call!(driver, cuStreamSynchronize(self.stream.handle()))?;
                owned
            }
        };
        Ok(Region {
            device_side: Arc::new(owned),
            address,
            host: Arc::new(host),
        })
    }

    unsafe fn read(&self, address: u64, out: &[AtomicU64]) -> Result<(), Error> {
        let driver = self.context.enter()?;
        // SAFETY: the caller's promise. Atomics may be written through a shared reference, and the
        // copy is over before the borrow is.
        unsafe {
            call!(
                driver,
                cuMemcpyDtoHAsync_v2(
                    out.as_ptr().cast_mut().cast(),
                    address,
                    size_of_val(out),
                    self.stream.handle()
                )
            )?;
            call!(driver, cuStreamSynchronize(self.stream.handle()))
        }
    }

    unsafe fn write(&self, address: u64, words: &[u64]) -> Result<(), Error> {
        let driver = self.context.enter()?;
        // SAFETY: the caller's promise, and the copy is over before the borrow is.
        unsafe {
            call!(
                driver,
                cuMemcpyHtoDAsync_v2(
                    address,
                    words.as_ptr().cast(),
                    size_of_val(words),
                    self.stream.handle()
                )
            )?;
            call!(driver, cuStreamSynchronize(self.stream.handle()))
        }
    }
}
