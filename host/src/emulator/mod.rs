//! Runs `compat` kernels on the CPU, through the same macros, writer, ring and decoder as a GPU.
//!
//! Each block runs on one OS thread, its threads as coroutines, a warp at a time. Blocks run in
//! parallel. Use [`capture`] in tests, and [`Logger::emulate`] to log to sinks.
//!
//! ```
//! use gprint_device::compat::{kernel, thread};
//!
//! #[kernel]
//! unsafe fn show(x: &[f32]) {
//!     let i = thread::index_1d() as usize;
//!     gprint_device::gprintln!("x[{i}] = {}", x[i]);
//! }
//!
//! // SAFETY: the kernel only reads.
//! let out = unsafe { gprint::emulator::capture(1, 2, || show(&[0.5, 2.0])) }?;
//! assert_eq!(out.text(), "x[0] = 0.5\nx[1] = 2\n");
//! # Ok::<(), gprint::emulator::CaptureError>(())
//! ```

mod block;
mod launch;
mod machine;
mod memory;
mod panics;

use std::fmt;

pub(crate) use launch::{Emulator, Launch};
#[cfg(test)]
pub(crate) use memory::HostDevice;

use crate::sink::Capture;
use crate::{Dim, Error, Logger, Order};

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
