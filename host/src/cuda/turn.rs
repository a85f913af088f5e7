//! Lets one thread at a time launch through gprint in a context, so that no other launch of ours comes
//! between a tag and its kernel.

use std::cell::Cell;
use std::sync::Mutex;
use std::time::Duration;

use gprint_decode::KernelCounts;

use crate::util::lock_within;

/// How long to wait for another thread's launch. One that takes longer is blocked, perhaps by a kernel
/// that waits for ours.
const TURN_WAIT: Duration = Duration::from_millis(500);

/// What a context's launches share, through every ring that it has.
#[derive(Default)]
pub(super) struct Naming {
    pub(super) counts: Mutex<KernelCounts>,
    /// Held from a tag until its launch has been made, and over a mark.
    turn: Mutex<()>,
}

thread_local! {
    /// Whether this thread is within [`Naming::in_turn`].
    pub(super) static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

impl Naming {
    /// Runs `launch` while no other thread launches through gprint, and tells it whether that is so.
    pub(super) fn in_turn<R>(&self, launch: impl FnOnce(bool) -> R) -> R {
        struct EndTurn;
        impl Drop for EndTurn {
            fn drop(&mut self) {
                HAS_TURN.set(false);
            }
        }
        if HAS_TURN.replace(true) {
            return launch(false);
        }
        let (turn, _end) = (lock_within(&self.turn, TURN_WAIT), EndTurn);
        launch(turn.is_some())
    }
}
