//! The output thread's answer to a thread that waits for it. It is not a channel, because making one
//! for each answer would take as long as the rest of a short sync's round trip.

use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::Duration;

use gprint_decode::Fault;

use crate::model::Error;
use crate::util::{lock, spin_until};

/// How often a blocked thread looks for progress.
pub(super) const POLL: Duration = Duration::from_millis(10);

/// One answer. The thread that asks and the one that answers each hold a clone.
#[derive(Clone, Default)]
pub(super) struct Reply(Arc<Exchange>);

#[derive(Clone)]
pub(super) enum Answer {
    /// The sinks have had the message. If it described a fault, this is the report.
    Delivered(Option<Fault>),
    /// The sinks are stuck, and will have it later or never.
    Shed,
}

#[derive(Default)]
struct Exchange {
    answer: OnceLock<Answer>,
    /// The mutex for `answered`. It keeps a notification from being lost between the waiter's last
    /// check and its sleep.
    looking: Mutex<()>,
    answered: Condvar,
}

impl Reply {
    pub(super) fn send(self, answer: Answer) {
        self.0.answer.get_or_init(|| answer);
        drop(lock(&self.0.looking));
        self.0.answered.notify_one();
    }

    /// Waits for as long as `may_go_on`, which is asked every few milliseconds, lets it.
    pub(super) fn wait(
        self,
        mut may_go_on: impl FnMut() -> Result<(), Error>,
    ) -> Result<Answer, Error> {
        let answer = &self.0.answer;
        spin_until(|| answer.get().is_some());
        loop {
            if let Some(answer) = answer.get() {
                return Ok(answer.clone());
            }
            may_go_on()?;
            let (looking, is_due) = (lock(&self.0.looking), |_: &mut ()| answer.get().is_none());
            drop(self.0.answered.wait_timeout_while(looking, POLL, is_due));
        }
    }
}
