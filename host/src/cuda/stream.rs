//! A stream of the user's, and the wait for it.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::time::{Duration, Instant};

use super::context::Context;
use super::driver::{self, Code, Driver, Refusal};
use crate::model::Error;
use crate::util::SPIN;

/// A borrowed CUDA stream. A reference to cust's or cudarc's converts to it.
#[derive(Clone, Copy, Debug)]
pub struct StreamRef<'a> {
    pub(super) handle: *mut c_void,
    /// Its context, or null to ask CUDA. A default stream's is then the current one.
    context: *mut c_void,
    borrow: PhantomData<&'a ()>,
}

impl StreamRef<'_> {
    /// Wraps a `CUstream`. Null is the current context's default stream.
    ///
    /// # Safety
    /// The stream stays alive for as long as the result is used.
    pub unsafe fn from_raw(stream: *mut c_void) -> Self {
        Self {
            handle: stream,
            context: std::ptr::null_mut(),
            borrow: PhantomData,
        }
    }

    /// # Safety
    /// `context` is the stream's, and stays alive as long.
    pub(crate) unsafe fn in_context(self, context: *mut c_void) -> Self {
        Self { context, ..self }
    }

    pub(crate) fn context(self) -> Result<Context, Error> {
        if !self.context.is_null() {
            // SAFETY: see `in_context`.
            return unsafe { Context::of(driver::get()?, self.context) };
        } else if self.handle.is_null() {
            return Context::current();
        }
        let driver = driver::get()?;
        // SAFETY: the stream is alive, and the context's handle is the driver's own answer.
        unsafe { Context::of(driver, driver.stream_context(self.handle)?) }
    }

    pub(super) fn is_capturing(self, driver: &Driver) -> Result<bool, Error> {
        // SAFETY: the stream is alive.
        Ok(unsafe { driver.capture_status(self.handle) }? != 0)
    }

    pub(super) fn refuse_if_capturing(self, driver: &Driver) -> Result<(), Error> {
        if self.is_capturing(driver)? {
            Err(Error::Capturing)
        } else {
            Ok(())
        }
    }

    fn is_done(self, driver: &Driver) -> Result<bool, Error> {
        // SAFETY: the stream is alive.
        match unsafe { driver.query_stream(self.handle) } {
            Err(Refusal(_, Code::NOT_READY)) => Ok(false),
            outcome => Ok(outcome.map(|()| true)?),
        }
    }

    /// Polls the stream for at most [`SPIN`], or until `is_enough` returns true. Returns whether it
    /// finished.
    pub(super) fn spin(self, driver: &Driver, is_enough: impl Fn() -> bool) -> Result<bool, Error> {
        let start = Instant::now();
        while start.elapsed() < SPIN && !is_enough() {
            if self.is_done(driver)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Waits for the stream, and returns whether it finished before the timeout.
    pub(super) fn wait(self, driver: &Driver, timeout: Option<Duration>) -> Result<bool, Error> {
        const POLL: Duration = Duration::from_micros(100);
        let Some(timeout) = timeout else {
            // SAFETY: the stream is alive.
            return Ok(unsafe { driver.wait_for_stream(self.handle) }.map(|()| true)?);
        };
        let start = Instant::now();
        while !self.is_done(driver)? {
            match start.elapsed() {
                waited if waited >= timeout => return Ok(false),
                waited if waited >= SPIN => std::thread::sleep(POLL),
                _ => {}
            }
        }
        Ok(true)
    }

    /// Waits in a context that has no ring. Says whether the stream finished in time.
    pub(crate) fn wait_unlogged(self, timeout: Option<Duration>) -> Result<bool, Error> {
        let driver = self.context()?.enter()?;
        self.refuse_if_capturing(&driver)?;
        self.wait(&driver, timeout)
    }
}
