//! A context's memory, copied on a stream of our own so that no kernel is waited for.

use std::ffi::c_uint;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use super::context::{Context, Owned, Resource};
use super::driver::{Code, Refusal};
use super::stream::StreamRef;
use crate::model::{Error, Memory};
use crate::ring::{Allocation, Device, HostWords};

const STREAM_NON_BLOCKING: c_uint = 1;
const HOST_REGISTER_DEVICE_MAP: c_uint = 2;

pub(super) struct GpuMemory {
    context: Context,
    stream: Owned,
    /// A pinned word, to which [`Self::copies_get_through`] copies. The registration is dropped first.
    probe: (Owned, HostWords),
}

/// # Safety
/// `host` outlives the result.
unsafe fn register(context: Context, host: &HostWords) -> Result<Owned, Error> {
    let (driver, bytes) = (context.enter()?, size_of_val(&**host));
    host.prefer_huge_pages();
    // SAFETY: the caller's promise, and the length is that of the words.
    match unsafe {
        driver.register(
            host.as_ptr().cast_mut().cast(),
            bytes,
            HOST_REGISTER_DEVICE_MAP,
        )
    } {
        Err(Refusal(_, Code::NOT_SUPPORTED)) => {
            let reason = "this GPU can't map the program's memory (cuMemHostRegister), which gprint needs; use another, or run the kernel on gprint's emulator";
            return Err(Error::Unsupported { reason });
        }
        outcome => outcome?,
    }
    Ok(context.own(Resource::Registration, host.address()))
}

impl GpuMemory {
    pub(super) fn new(context: Context) -> Result<Self, Error> {
        let (driver, word) = (context.enter()?, HostWords::new(1)?);
        // SAFETY: the first call takes only flags, and `probe` drops the registration before the word.
        unsafe {
            let stream = driver
                .create_stream(STREAM_NON_BLOCKING)?
                .expose_provenance();
            let stream = context.own(Resource::Stream, stream as u64);
            let probe = (register(context, &word)?, word);
            Ok(Self {
                context,
                stream,
                probe,
            })
        }
    }

    /// The stream of our own copies, which waits for no other.
    pub(super) fn stream(&self) -> StreamRef<'_> {
        // SAFETY: `self` owns the stream, and the result borrows it.
        unsafe { StreamRef::from_raw(self.stream.handle()) }
    }

    /// Tests whether a small copy from the device ends within `timeout`. Streams share a few hardware
    /// queues, so the user's copies that wait behind a hung kernel can hold up ours for ever. The test
    /// copies to pinned memory, since only such a copy returns at once and can be timed.
    ///
    /// # Safety
    /// `address` is a word of device memory. It and `self` live until the context is idle.
    pub(super) unsafe fn copies_get_through(
        &self,
        address: u64,
        timeout: Duration,
    ) -> Result<bool, Error> {
        let (driver, stream) = (self.context.enter()?, self.stream.handle());
        // SAFETY: the caller's promise. `self` owns the stream, and no one reads the probe.
        unsafe {
            driver.copy_to_host(self.probe.0.handle(), address, 8, stream)?;
            StreamRef::from_raw(stream).wait(&driver, Some(timeout))
        }
    }
}

impl Device for GpuMemory {
    /// For mapped memory it registers our own pages. Pages that the driver allocated would be freed
    /// under the drain thread if the user destroyed the context first.
    unsafe fn allocate(
        &self,
        host: &HostWords,
        memory: Memory,
    ) -> Result<(u64, Allocation), Error> {
        let (driver, stream) = (self.context.enter()?, self.stream.handle());
        // SAFETY: the caller's promise, and the fill's length is that of the allocation.
        unsafe {
            if memory == Memory::Mapped {
                let owned = register(self.context, host)?;
                return Ok((driver.mapped_address(owned.handle(), 0)?, Arc::new(owned)));
            }
            let address = driver.allocate(size_of_val(&**host))?;
            let owned = self.context.own(Resource::DeviceMemory, address);
            driver.fill(address, 0, size_of_val(&**host), stream)?;
            driver.wait_for_stream(stream)?;
            Ok((address, Arc::new(owned)))
        }
    }

    unsafe fn read(&self, address: u64, out: &[AtomicU64]) -> Result<(), Error> {
        let (driver, stream) = (self.context.enter()?, self.stream.handle());
        // SAFETY: the caller's promise. Atomics may be written through a shared reference, and the
        // copy is over before the borrow is.
        unsafe {
            driver.copy_to_host(
                out.as_ptr().cast_mut().cast(),
                address,
                size_of_val(out),
                stream,
            )?;
            Ok(driver.wait_for_stream(stream)?)
        }
    }

    unsafe fn write(&self, address: u64, words: &[u64]) -> Result<(), Error> {
        let (driver, stream) = (self.context.enter()?, self.stream.handle());
        // SAFETY: the caller's promise, and the copy is over before the borrow is.
        unsafe {
            driver.copy_to_device(address, words.as_ptr().cast(), size_of_val(words), stream)?;
            Ok(driver.wait_for_stream(stream)?)
        }
    }
}
