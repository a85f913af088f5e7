//! The waits that a program makes in its own way, such as `cudaDeviceSynchronize`.

use std::sync::Arc;

use crossbeam_channel::{RecvTimeoutError, Sender, bounded};

use super::state::Logger;
use crate::cuda::{Context, Gpu};
use crate::util::{spawn, warn};

impl Logger {
    /// The ring of this context, or all of them.
    fn gpus_of(&self, context: Option<Context>) -> Vec<Arc<Gpu>> {
        match context {
            Some(context) => Vec::from_iter(self.gpu(context).ok().flatten()),
            None => self.gpus(),
        }
    }

    /// Reports a hang if the result outlives the logger's time-out. The program's wait can't be ended.
    pub(crate) fn watch_for_hang(&self, context: Option<Context>) -> Option<Sender<()>> {
        let (timeout, (waiting, ended)) = (self.shared.timeout?, bounded::<()>(0));
        let logger = Self::borrowing(&self.shared);
        let watch = move || {
            if ended.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                // That prints the report.
                logger
                    .gpus_of(context)
                    .iter()
                    .for_each(|gpu| drop(gpu.time_out(timeout)));
                logger.print_held_lines();
            }
        };
        spawn("gprint wait", watch).ok().map(|_| waiting)
    }

    /// Delivers what has been logged in this context, or in all. Errors are printed, as no call returns them.
    pub(crate) fn deliver_so_far(&self, context: Option<Context>) {
        let gpus = self
            .gpus_of(context)
            .into_iter()
            .filter(|gpu| gpu.is_alive());
        let delivered = gpus.map(|gpu| gpu.deliver_so_far());
        for outcome in [self.flush_dead_contexts()].into_iter().chain(delivered) {
            outcome.unwrap_or_else(warn);
        }
    }

    /// After a wait that has failed: delivers and prints the report of a crash, unless that has been done.
    pub(crate) fn report_crashes(&self, context: Option<Context>) {
        let gpus = self.gpus_of(context).into_iter();
        let unreported = gpus.filter(|gpu| gpu.is_alive() && !gpu.ring().has_crashed());
        unreported
            .filter_map(|gpu| gpu.report_crash())
            .for_each(warn);
    }
}
