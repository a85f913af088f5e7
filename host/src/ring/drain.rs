//! The thread that empties a mapped ring while kernels run. It makes no CUDA call.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Ring;
use super::reader::Step;
use crate::Error;

const SHORTEST_NAP: Duration = Duration::from_micros(20);
/// Long enough to cost next to nothing when idle; short beside the 100 ms in which a line is due.
const LONGEST_NAP: Duration = Duration::from_millis(20);

/// Dropping it ends the thread, which never blocks for long.
pub(crate) struct Drain {
    /// Relaxed: it guards nothing, and `unpark` makes it seen.
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Drain {
    pub(crate) fn start(ring: &Arc<Ring>) -> Result<Self, Error> {
        let stop = Arc::new(AtomicBool::new(false));
        let (ring, stopped) = (Arc::clone(ring), Arc::clone(&stop));
        let thread = ring
            .is_live()
            .then(|| crate::spawn("gprint drain", move || run(&ring, &stopped)))
            .transpose()?;
        Ok(Self { stop, thread })
    }

    /// A launch is under way: ends the thread's nap.
    pub(crate) fn rouse(&self) {
        self.thread
            .iter()
            .for_each(|thread| thread.thread().unpark());
    }
}

fn run(ring: &Ring, stop: &AtomicBool) {
    let mut nap = SHORTEST_NAP;
    while !stop.load(Ordering::Relaxed) {
        let step = ring.poll();
        nap = match step {
            Step::Nothing => (nap + nap / 4).min(LONGEST_NAP),
            Step::Plenty | Step::Some | Step::Blocked => SHORTEST_NAP,
        };
        if matches!(step, Step::Plenty) {
            continue;
        }
        ring.beat();
        let start = Instant::now();
        thread::park_timeout(nap);
        // Woken early: a launch is under way.
        if start.elapsed() < nap {
            nap = SHORTEST_NAP;
        }
    }
}

impl Drop for Drain {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        self.rouse();
        // A panic there has been printed already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
