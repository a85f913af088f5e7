//! One OS thread of a launch. It runs a block at a time, and takes on more while those spin.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::block::{Block, Outcome};
use super::desk::Desk;
use super::machine::Core;
use super::running::Running;
use super::{panics, signals};

/// While all its blocks spin, a worker sleeps once in this many visits to them.
const VISITS_PER_NAP: u32 = 256;

/// Runs the launch's blocks until none is left, with at most `max_blocks` under way.
pub(super) fn work(running: &Arc<Running>, desk: &Arc<Desk>, max_blocks: usize, kernel: &dyn Fn()) {
    panics::collect(&desk.panics);
    let (mut under_way, mut spare_blocks, mut spare_stacks) = (Vec::new(), Vec::new(), Vec::new());
    let mut spin = Spin::new(running);
    signals::with_handler_stack(|| {
        let mut has_worked = false;
        loop {
            if (under_way.is_empty() || !has_worked && under_way.len() < max_blocks)
                && let Some(index) = running.next_block()
            {
                let core = || Core::new(Arc::clone(running), Arc::clone(desk));
                let mut block: Block<'_> = spare_blocks
                    .pop()
                    .unwrap_or_else(|| Block::new(core(), kernel));
                block.begin(index);
                under_way.push(block);
                spin.end();
            } else if under_way.is_empty() {
                return;
            } else if has_worked {
                spin.end();
            } else if spin.is_hopeless() {
                under_way.iter().for_each(Block::report_stall);
            }
            has_worked = false;
            spare_blocks.extend(under_way.extract_if(.., |block| {
                // SAFETY: a block stays in `under_way` until it has finished.
                let outcome = unsafe { block.run(&mut spare_stacks) };
                has_worked |= outcome != Outcome::Stalled { worked: false };
                outcome == Outcome::Finished
            }));
        }
    });
    drop(spin);
    desk.has_finished.store(true, Ordering::Relaxed);
}

/// Keeps this worker's part in [`Running::busy_workers`], and times a spin of the whole launch.
struct Spin<'a> {
    running: &'a Running,
    /// Since when no worker has been seen busy. `None` while this one is.
    since: Option<Instant>,
    visits: u32,
}

impl<'a> Spin<'a> {
    fn new(running: &'a Running) -> Self {
        running.busy_workers.fetch_add(1, Ordering::Relaxed);
        Self {
            running,
            since: None,
            visits: 0,
        }
    }

    fn end(&mut self) {
        if self.since.take().is_some() {
            self.running.busy_workers.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Notes that this worker only spins. Whether all have done so for longer than the patience.
    fn is_hopeless(&mut self) -> bool {
        let busy = &self.running.busy_workers;
        if self.since.is_none() {
            busy.fetch_sub(1, Ordering::Relaxed);
        }
        self.visits = self.visits.wrapping_add(1);
        if self.visits.is_multiple_of(VISITS_PER_NAP) {
            std::thread::sleep(Duration::from_micros(50));
        }
        let since = self.since.filter(|_| busy.load(Ordering::Relaxed) == 0);
        let since = self.since.insert(since.unwrap_or_else(Instant::now));
        since.elapsed() > self.running.ring.outlet().patience
    }
}

impl Drop for Spin<'_> {
    fn drop(&mut self) {
        if self.since.is_none() {
            self.running.busy_workers.fetch_sub(1, Ordering::Relaxed);
        }
    }
}
