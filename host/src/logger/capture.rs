//! An emulation whose lines come back to the caller, for tests.

use std::fmt;

use gprint_decode::Order;
use gprint_decode::sink::Capture;

use super::state::Logger;
use crate::model::{Dim, Error};

/// Runs `kernel` once for each thread of a launch, and gives what it logged, in thread order. No
/// `GPRINT_*` variable affects it.
///
/// # Safety
/// As for [`Logger::emulate`].
pub unsafe fn capture(
    grid: impl Into<Dim>,
    block: impl Into<Dim>,
    kernel: impl Fn(),
) -> Result<Capture, CaptureError> {
    let output = Capture::new();
    let logger = Logger::builder()
        .ignore_environment()
        .order(Order::Thread)
        .sink(output.clone())
        .build();
    // SAFETY: the caller's promise.
    match logger.and_then(|logger| unsafe { logger.emulate(grid, block, kernel) }) {
        Ok(()) => Ok(output),
        Err(error) => Err(CaptureError { error, output }),
    }
}

/// An emulation's error, with all that it logged before.
#[derive(thiserror::Error)]
#[error("{error}")]
pub struct CaptureError {
    error: Error,
    output: Capture,
}

impl CaptureError {
    /// What went wrong.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// The lines so far.
    pub fn output(&self) -> &Capture {
        &self.output
    }
}

impl From<CaptureError> for Error {
    fn from(failed: CaptureError) -> Self {
        failed.error
    }
}

impl fmt::Debug for CaptureError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
