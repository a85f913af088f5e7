//! The thread that empties a mapped ring while kernels run. It makes no CUDA call.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use super::Ring;
use super::feed::Step;
use crate::model::Error;
use crate::util::Thread;

const SHORTEST_NAP: Duration = Duration::from_micros(20);
/// The shortest sleep from which `rouse` wakes the thread. A shorter one ends about as soon by itself,
/// and waking costs the caller a system call.
const DOZE: Duration = Duration::from_micros(200);
/// The longest sleep between polls: long enough to cost next to nothing when idle, and short beside the
/// 100 ms within which a line should appear.
const LONGEST_NAP: Duration = Duration::from_millis(20);

/// Flags between the drain thread and its owner. They guard no memory, so they are relaxed: `unpark`
/// makes `stop` seen, and a missed hint only delays a poll.
#[derive(Default)]
struct Signals {
    stop: AtomicBool,
    /// A launch has been under way since the thread last looked.
    roused: AtomicBool,
    /// The thread's nap is a [`DOZE`] or longer.
    dozing: AtomicBool,
}

/// Owns the drain thread, if the ring is read while kernels run. Dropping it ends the thread, which
/// never blocks for long.
pub(crate) struct Drain {
    signals: Arc<Signals>,
    thread: Option<Thread>,
}

impl Drain {
    pub(crate) fn start(ring: &Arc<Ring>) -> Result<Self, Error> {
        let signals = Arc::<Signals>::default();
        let (ring, heeded) = (Arc::clone(ring), Arc::clone(&signals));
        let thread = ring
            .shared
            .config
            .is_live()
            .then(|| crate::util::spawn("gprint drain", move || run(&ring, &heeded)))
            .transpose()
            .map_err(Error::thread)?;
        Ok(Self { signals, thread })
    }

    /// Makes the thread poll soon and often, because a launch is under way.
    pub(crate) fn rouse(&self) {
        self.signals.roused.store(true, Ordering::Relaxed);
        if self.signals.dozing.load(Ordering::Relaxed) {
            self.wake();
        }
    }

    /// Tells the thread to end, without waiting for it.
    pub(crate) fn stop(&self) {
        self.signals.stop.store(true, Ordering::Relaxed);
        self.wake();
    }

    fn wake(&self) {
        self.thread.iter().for_each(Thread::unpark);
    }
}

fn run(ring: &Ring, signals: &Signals) {
    let (mut nap, mut progress) = (SHORTEST_NAP, 0);
    while !signals.stop.load(Ordering::Relaxed) {
        let step = ring.poll();
        if matches!(step, Step::Plenty) {
            nap = SHORTEST_NAP;
            continue;
        }
        // A slow sink is not a stuck one: writers wait for as long as the heartbeat changes.
        if std::mem::replace(&mut progress, ring.outlet().progress()) != progress {
            ring.shared.mailbox.beat();
        }
        let is_roused = signals.roused.swap(false, Ordering::Relaxed);
        nap = match step {
            Step::Nothing if !is_roused => (nap + nap / 4).min(LONGEST_NAP),
            _ => SHORTEST_NAP,
        };
        signals.dozing.store(nap >= DOZE, Ordering::Relaxed);
        thread::park_timeout(nap);
    }
}

impl Drop for Drain {
    fn drop(&mut self) {
        self.stop();
        self.thread.take().into_iter().for_each(Thread::join);
    }
}
