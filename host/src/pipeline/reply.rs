//! The output thread's answer to a thread that waits for it. Making a channel for each would take
//! as long as the rest of a short sync's round trip.

use std::sync::{Arc, Condvar, Mutex, OnceLock};

use super::{Outlet, POLL};
use crate::model::{Error, Fault};
use crate::util::lock;
use crate::util::spin_until;

/// Both threads hold it.
#[derive(Clone, Default)]
pub(super) struct Reply(Arc<Exchange>);

#[derive(Default)]
struct Exchange {
    /// The fault that the event described, if it was one.
    answer: OnceLock<Option<Fault>>,
    /// Keeps the signal from falling between the waiter's last look and its sleep.
    looking: Mutex<()>,
    answered: Condvar,
}

impl Reply {
    pub(super) fn send(self, fault: Option<Fault>) {
        self.0.answer.get_or_init(|| fault);
        drop(lock(&self.0.looking));
        self.0.answered.notify_one();
    }

    /// Waits for as long as the sinks make progress.
    pub(super) fn wait(self, outlet: &Outlet) -> Result<Option<Fault>, Error> {
        let (answer, mut watch) = (&self.0.answer, None);
        spin_until(|| answer.get().is_some());
        loop {
            if let Some(fault) = answer.get() {
                return Ok(fault.clone());
            }
            watch.get_or_insert_with(|| outlet.watch()).check()?;
            let (looking, is_due) = (lock(&self.0.looking), |_: &mut ()| answer.get().is_none());
            drop(self.0.answered.wait_timeout_while(looking, POLL, is_due));
        }
    }
}
