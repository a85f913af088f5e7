//! The logger behind a `gprint_logger*`.

use std::io::{self, Write};
use std::sync::Arc;

use gprint::__private::ProgramLogger;

use crate::lines::Lines;
use crate::process;
use crate::status::{Failure, Status, caught, guarded};

/// `gprint_logger`. C holds one count of an `Arc` of it.
pub struct Logger {
    pub(crate) program: ProgramLogger,
    pub(crate) lines: Option<Lines>,
}

impl Logger {
    pub(crate) fn inner(&self) -> &gprint::Logger {
        self.program.logger()
    }

    /// Writes text of the host's own where the kernels' lines go by default.
    pub(crate) fn print(&self, text: &str) -> io::Result<()> {
        if let Some(lines) = &self.lines {
            return lines.waiting.add(text);
        }
        process::flush_stdout();
        let mut stdout = io::stdout().lock();
        stdout
            .write_all(text.as_bytes())
            .and_then(|()| stdout.flush())
    }

    /// Does `action`, and then gives the callback its lines, which come ahead of an error.
    pub(crate) fn delivering(
        &self,
        action: impl FnOnce(&Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let outcome = caught(|| action(self));
        // In a forked child the lines are the parent's.
        let lines = self.lines.as_ref().filter(|_| process::owns(self));
        let delivered = lines.map_or(Ok(()), Lines::deliver).map_err(|error| {
            let message =
                format_args!("lines for the callback were lost in their temporary file: {error}");
            Failure::new(Status::ErrorOutput, message)
        });
        outcome.and(delivered)
    }
}

/// Runs the body of an exported function that takes a logger, and then the logger's callback.
///
/// # Safety
/// `logger` is null, or is from `gprint_open` and has not been closed.
pub(crate) unsafe fn with(
    logger: *mut Logger,
    action: impl FnOnce(&Logger) -> Result<(), Failure>,
) -> Status {
    guarded(|| {
        if logger.is_null() {
            return Err(Failure::argument(
                "the logger is null, or has been closed; make another",
            ));
        }
        // SAFETY: the caller's promise. The extra count keeps it alive if its callback closes it.
        let logger = unsafe {
            Arc::increment_strong_count(logger);
            Arc::from_raw(logger)
        };
        logger.delivering(action)
    })
}
