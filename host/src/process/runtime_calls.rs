//! What gprint does around a C++ program's own calls of CUDA's runtime: its launches and its waits.

use std::cell::Cell;
use std::sync::Arc;

use crossbeam_channel::Sender;

use super::loggers::{all, has_thread_opened, newest_or_shared};
use crate::cuda::{Context, StreamRef};
use crate::logger::Logger;
use crate::util::warn;

/// Attaches the units where this thread is about to launch, or in every context if that is not known.
pub fn before_launch(is_on_this_device: bool) {
    match newest_or_shared() {
        Some(logger) if is_on_this_device => logger.before_launch(),
        Some(logger) => logger.before_launch_anywhere(),
        None => {}
    }
}

/// Whether this thread may flush `std::cout`, which has no lock. It is one that made a logger, or the
/// first that asks.
pub fn owns_cout() -> bool {
    static FIRST: std::sync::Once = std::sync::Once::new();
    thread_local! {
        static IS_FIRST: Cell<bool> = const { Cell::new(false) };
    }
    FIRST.call_once(|| IS_FIRST.set(true));
    has_thread_opened() || IS_FIRST.get()
}

/// A wait of the program's own, such as `cudaDeviceSynchronize`.
#[must_use]
pub struct Wait {
    /// `None` if it may be for any.
    context: Option<Context>,
    loggers: Vec<Arc<Logger>>,
    watches: Vec<Sender<()>>,
}

impl Wait {
    /// Called before a wait for the stream's context, or for any.
    pub fn begin(stream: Option<StreamRef<'_>>) -> Self {
        let loggers = all();
        // The runtime gives a thread its context at its first call. A stream's can't be had after a crash.
        let context =
            (stream.filter(|_| !loggers.is_empty())).and_then(|stream| match stream.is_default() {
                true => Context::existing(),
                false => stream.context().ok(),
            });
        let watches = Vec::from_iter(
            loggers
                .iter()
                .filter_map(|logger| logger.watch_for_hang(context)),
        );
        Self {
            context,
            loggers,
            watches,
        }
    }

    /// Delivers the kernels' lines, and prints the report of a crash.
    pub fn end(self, has_succeeded: bool) {
        drop(self.watches);
        for logger in &self.loggers {
            if !has_succeeded {
                logger.report_crashes(self.context);
            }
            logger.deliver_so_far(self.context);
            // A function such as `mexPrintf` may only be called on its own thread.
            if has_thread_opened() {
                logger.deliver_lines().unwrap_or_else(warn);
            }
        }
    }
}
