//! What a program on CUDA's runtime API leaves to the runtime: finding its contexts, waiting for a whole
//! device, and telling device memory from the host's. Nothing here makes a context.

use std::ffi::c_int;
use std::time::Duration;

use super::context::{CAPTURE_MODE_RELAXED, Context};
use super::driver;
use super::stream::StreamRef;
use crate::model::Error;
use crate::util::spawn;

/// How long to wait for a context that should be idle.
pub(crate) const BRIEF: Duration = Duration::from_secs(2);

const POINTER_ATTRIBUTE_MEMORY_TYPE: c_int = 2;
/// `CU_STREAM_PER_THREAD`. Below it are null and `CU_STREAM_LEGACY`.
const LAST_DEFAULT_STREAM: usize = 2;

impl Context {
    /// This thread's context, if it has one that is alive. It doesn't start the driver.
    pub(crate) fn existing() -> Option<Self> {
        let driver = driver::get().ok()?;
        // SAFETY: the handle is the driver's own answer.
        unsafe {
            let handle = driver.current_context().ok();
            Self::of(driver, handle.filter(|handle| !handle.is_null())?).ok()
        }
    }

    pub(crate) fn while_current<T>(self, work: impl FnOnce() -> T) -> Result<T, Error> {
        self.enter().map(|_entered| work())
    }

    /// Waits for every stream, and returns whether they finished before the timeout. The driver's wait
    /// has none, so a thread of its own then does the waiting, and is left behind if need be.
    pub(crate) fn wait_within(self, timeout: Option<Duration>) -> Result<bool, Error> {
        let Some(timeout) = timeout else {
            return self.synchronize().map(|()| true);
        };
        let (sender, idle) = crossbeam_channel::bounded(1);
        let wait = move || drop(sender.send(self.synchronize()));
        spawn("gprint wait", wait).map_err(Error::thread)?;
        let outcome = idle.recv_timeout(timeout).ok();
        outcome.transpose().map(|finished| finished.is_some())
    }
}

impl StreamRef<'_> {
    /// Whether it is one of the names for a default stream of the current context.
    pub(crate) fn is_default(self) -> bool {
        self.handle.addr() <= LAST_DEFAULT_STREAM
    }
}

/// How many GPUs the program can see. It starts the driver.
pub(crate) fn device_count() -> Result<c_int, Error> {
    let driver = driver::get()?;
    // SAFETY: neither takes a handle or an address.
    Ok(unsafe { driver.init(0).and_then(|()| driver.device_count()) }?)
}

/// The contexts that the runtime has made, one for each GPU that the program has used.
pub(crate) fn primary_contexts() -> Vec<Context> {
    let Ok(driver) = driver::get() else {
        return Vec::new();
    };
    // SAFETY: each device is below the driver's count, the handle is its own answer, and the release
    // undoes the retain. The program's own hold keeps an active context alive after that.
    unsafe {
        let is_active = |&device: &c_int| {
            driver
                .primary_is_active(device, &mut 0)
                .is_ok_and(|it| it != 0)
        };
        let primary = |device| {
            let context = Context::of(driver, driver.retain_primary(device).ok()?);
            driver.release_primary(device).ok().and(context.ok())
        };
        let devices = 0..driver.device_count().unwrap_or(0);
        devices.filter(is_active).filter_map(primary).collect()
    }
}

/// Does `work` with the thread's capture mode relaxed, so that its calls can't invalidate a graph capture.
pub(crate) fn beside_captures<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    let (driver, mut mode) = (driver::get()?, CAPTURE_MODE_RELAXED);
    // SAFETY: the mode is one of `cuda.h`, and the second exchange undoes the first.
    unsafe {
        driver.init(0)?;
        driver.exchange_capture_mode(&mut mode)?;
        let result = work();
        driver.exchange_capture_mode(&mut mode)?;
        Ok(result)
    }
}

/// Copies from memory of any kind. The driver checks the range of memory that it knows.
///
/// # Safety
/// Any other memory at `from` can be read for the length of `to`.
pub(crate) unsafe fn read(from: *const u8, to: &mut [u8]) -> Result<(), Error> {
    const MEMORY_TYPE_HOST: u64 = 1;
    let address = from.expose_provenance() as u64;
    // SAFETY: the answer is an `unsigned`, which is the low half of the zeroed word that it is given.
    let kind = |driver: &driver::Driver| unsafe {
        driver
            .pointer_attribute(POINTER_ATTRIBUTE_MEMORY_TYPE, address)
            .ok()
    };
    if to.is_empty() {
        return Ok(());
    } else if driver::get()
        .ok()
        .and_then(kind)
        .is_none_or(|kind| kind == MEMORY_TYPE_HOST)
    {
        // SAFETY: the caller's promise, and `to` is borrowed uniquely, so the two don't overlap.
        unsafe { from.copy_to_nonoverlapping(to.as_mut_ptr(), to.len()) };
        return Ok(());
    }
    // Addresses are unified, so any context can copy from any GPU.
    let context = Context::existing().or_else(|| primary_contexts().pop());
    let (driver, stream) = (
        context.ok_or(Error::NoContext)?.enter()?,
        std::ptr::null_mut(),
    );
    // SAFETY: the length is that of `to`, and the copy is over before the borrow is.
    unsafe {
        driver.copy_to_host(to.as_mut_ptr().cast(), address, to.len(), stream)?;
        Ok(driver.wait_for_stream(stream)?)
    }
}
