//! The output thread's answer to a thread that waits for it. Making a channel for each would take
//! longer than the rest of a short sync's round trip.

use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};

use super::{Outlet, POLL, spin_until};
use crate::{Error, Fault};

struct Exchange {
    /// The fault that the event described, if it was one.
    answer: OnceLock<Option<Fault>>,
    waiter: Thread,
}

/// The output thread's end.
pub(super) struct Reply(Arc<Exchange>);

/// The end of the thread that made it.
pub(super) struct Answer(Arc<Exchange>);

pub(super) fn exchange() -> (Reply, Answer) {
    let exchange = Arc::new(Exchange {
        answer: OnceLock::new(),
        waiter: thread::current(),
    });
    (Reply(Arc::clone(&exchange)), Answer(exchange))
}

impl Reply {
    pub(super) fn send(self, fault: Option<Fault>) {
        self.0.answer.get_or_init(|| fault);
        self.0.waiter.unpark();
    }
}

impl Answer {
    /// Waits for as long as the sinks make progress.
    pub(super) fn wait(self, outlet: &Outlet) -> Result<Option<Fault>, Error> {
        let (answer, mut watch) = (&self.0.answer, None);
        spin_until(|| answer.get().is_some());
        loop {
            if let Some(fault) = answer.get() {
                return Ok(fault.clone());
            }
            watch.get_or_insert_with(|| outlet.watch()).check()?;
            thread::park_timeout(POLL);
        }
    }
}
