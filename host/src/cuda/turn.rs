//! Lets one thread at a time launch through gprint on a GPU, so that no other launch of ours comes
//! between a tag and its kernel. A GPU's contexts take their grid ids from one count.

use std::cell::Cell;
use std::sync::Mutex;
use std::time::Duration;

use crate::util::lock_within;

/// How long to wait for another thread's launch. One that takes longer is blocked, perhaps by a kernel
/// that waits for ours.
const TURN_WAIT: Duration = Duration::from_millis(500);

/// For each GPU, a lock that is held from a tag until its launch has been made, and over a mark.
static TURNS: [Mutex<()>; 1024] = [const { Mutex::new(()) }; 1024];

thread_local! {
    /// Whether this thread is within [`in_turn`].
    pub(super) static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

/// Runs `launch` while no other thread launches on this GPU through gprint, and tells it whether that
/// is so.
pub(super) fn in_turn<R>(device: u32, launch: impl FnOnce(bool) -> R) -> R {
    struct EndTurn;
    impl Drop for EndTurn {
        fn drop(&mut self) {
            HAS_TURN.set(false);
        }
    }
    if HAS_TURN.replace(true) {
        return launch(false);
    }
    let turn = &TURNS[device as usize % TURNS.len()];
    let (turn, _end) = (lock_within(turn, TURN_WAIT), EndTurn);
    launch(turn.is_some())
}
