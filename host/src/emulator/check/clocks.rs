//! Which accesses precede which, for the threads of one block.
//!
//! Each warp counts ticks, and an access is stamped with the current one. A barrier, a warp operation or a
//! fence starts a new tick, and notes who has now seen whose earlier ones.

use std::sync::Arc;

use gprint_decode::lanes_of;

use super::Check;
use super::releases::{Known, Search, View};
use super::stamp::{Stamp, Ticks};

#[derive(Clone, Default)]
struct Warp {
    now: u32,
    /// All lanes have seen each other's ticks before this.
    together: u32,
    /// The same for each pair of lanes, once only some have met.
    pairs: Option<Box<[[u32; 32]; 32]>>,
    /// The lanes that have fenced since they last met others.
    fresh_fences: u32,
}

/// A thread's, or all a block's threads', part in [releases](super::releases).
#[derive(Clone, Copy, Default)]
struct Knowledge {
    acquired: Known,
    /// What its atomic writes release.
    fenced: Known,
}

pub(super) struct Clocks {
    check: Arc<Check>,
    pub(super) ticks: Ticks,
    block: u64,
    /// All threads have seen all ticks before this.
    barrier: u32,
    warps: Vec<Warp>,
    threads: Vec<Knowledge>,
    of_all: Knowledge,
    /// Whether any thread has its own knowledge.
    is_uneven: bool,
    /// For a thread's own knowledge, and for that of all.
    searches: [Search; 2],
    /// The address and set of the latest release, which a spin would repeat.
    released: (usize, Known),
}

impl Clocks {
    pub(super) fn new(check: Arc<Check>, threads: usize) -> Self {
        Self {
            ticks: check.ticks,
            check,
            block: 0,
            barrier: 0,
            warps: vec![Warp::default(); threads.div_ceil(32)],
            threads: vec![Knowledge::default(); threads],
            of_all: Knowledge::default(),
            is_uneven: false,
            searches: Default::default(),
            released: (0, Known::NOTHING),
        }
    }

    pub(super) fn begin(&mut self, block: u64) {
        (self.block, self.barrier, self.of_all) = (block, 0, Knowledge::default());
        self.warps.fill(Warp::default());
        self.threads.fill(Knowledge::default());
    }

    /// Whether the block has run out of ticks, so that all its own accesses count as ordered.
    pub(super) fn has_run_out(&self) -> bool {
        self.barrier > self.ticks.last()
    }

    pub(super) fn stamp(&self, thread: u32) -> Stamp {
        let tick = self.warps[thread as usize / 32].now.min(self.ticks.last());
        Stamp::of(self.block << self.ticks.bits | u64::from(tick), thread)
    }

    /// Whether it was made in this block, before its latest barrier.
    #[inline]
    pub(super) fn is_behind_barrier(&self, stamp: Stamp) -> bool {
        stamp.moment().wrapping_sub(self.block << self.ticks.bits) < self.barrier.into()
    }

    /// Whether barriers, warp operations or the thread's own order put the access before its next.
    #[inline]
    pub(super) fn precedes(&self, stamp: Stamp, thread: u32) -> bool {
        let tick = stamp.moment().wrapping_sub(self.block << self.ticks.bits);
        let other = stamp.thread();
        tick < self.barrier.into()
            || tick <= self.ticks.last().into()
                && (other == thread
                    || other / 32 == thread / 32 && (tick as u32) < self.seen(thread, other % 32))
    }

    /// Whether fences and atomics do.
    pub(super) fn was_released(&mut self, stamp: Stamp, thread: u32) -> bool {
        let sets = [self.threads[thread as usize].acquired, self.of_all.acquired];
        let mut searches = self.searches.iter_mut().zip(sets);
        searches.any(|(search, set)| {
            set != Known::NOTHING && search.covers(&self.check.releases(), set, stamp, self.ticks)
        })
    }

    fn seen(&self, thread: u32, lane: u32) -> u32 {
        let warp = &self.warps[thread as usize / 32];
        let pair = warp
            .pairs
            .as_ref()
            .map(|pairs| pairs[thread as usize % 32][lane as usize]);
        warp.together.max(pair.unwrap_or(0))
    }

    fn advance(&mut self, warp: usize) -> u32 {
        let now = &mut self.warps[warp].now;
        *now = (*now + 1).min(self.ticks.last() + 1);
        if *now > self.ticks.last() {
            self.barrier = *now;
        }
        *now
    }

    fn union(&self, sets: impl Iterator<Item = Known>) -> Known {
        let sets = sets.filter(|set| *set != Known::NOTHING);
        sets.reduce(|a, b| self.check.releases().union(a, b))
            .unwrap_or_default()
    }

    fn view(&self, acquired: Known, warp: u32, lanes: [u32; 32]) -> Known {
        let view = View {
            block: self.block,
            barrier: self.barrier,
            warp,
            lanes,
        };
        self.check
            .releases()
            .with_view([acquired, self.of_all.acquired], view)
    }

    pub(super) fn pass_barrier(&mut self) {
        let latest = (0..self.warps.len()).max_by_key(|&warp| self.warps[warp].now);
        self.barrier = self.advance(latest.unwrap_or(0));
        self.warps
            .iter_mut()
            .for_each(|warp| (warp.now, warp.fresh_fences) = (self.barrier, 0));
        if std::mem::take(&mut self.is_uneven) {
            let all = self.threads.iter().chain([&self.of_all]);
            self.of_all.acquired = self.union(all.map(|knowledge| knowledge.acquired));
            // Kernels often fence in every thread, and leave the atomic to one that is past the barrier.
            if self
                .threads
                .iter()
                .any(|thread| thread.fenced != Known::NOTHING)
            {
                self.of_all.fenced = self.view(Known::NOTHING, 0, [0; 32]);
            }
            self.threads.fill(Knowledge::default());
        }
    }

    /// The lanes of `group` have made a warp operation together. `is_whole` says that no other is left.
    pub(super) fn meet(&mut self, index: usize, group: u32, is_whole: bool) {
        let now = self.advance(index);
        let warp = &mut self.warps[index];
        if is_whole {
            warp.together = now;
        } else {
            let (pairs, mut seen) = (warp.pairs.get_or_insert_default(), [0; 32]);
            for lane in lanes_of(group).map(|lane| lane as usize) {
                seen = std::array::from_fn(|other| pairs[lane][other].max(seen[other]));
                seen[lane] = now;
            }
            lanes_of(group).for_each(|lane| pairs[lane as usize] = seen);
        }
        if self.is_uneven {
            let has_fenced = warp.fresh_fences & group != 0;
            warp.fresh_fences &= !group;
            let threads = || lanes_of(group).map(|lane| 32 * index + lane as usize);
            let acquired = self.union(threads().map(|thread| self.threads[thread].acquired));
            let first = 32 * index as u32 + group.trailing_zeros();
            let lanes = std::array::from_fn(|lane| self.seen(first, lane as u32));
            let fenced = has_fenced.then(|| self.view(acquired, index as u32, lanes));
            for thread in threads() {
                let fenced = fenced.unwrap_or(self.threads[thread].fenced);
                self.threads[thread] = Knowledge { acquired, fenced };
            }
        }
    }

    pub(super) fn fence(&mut self, thread: u32) {
        let (warp, lane) = (thread as usize / 32, thread as usize % 32);
        let mut lanes = std::array::from_fn(|lane| self.seen(thread, lane as u32));
        lanes[lane] = self.advance(warp);
        self.warps[warp].fresh_fences |= 1 << lane;
        let acquired = self.threads[thread as usize].acquired;
        self.threads[thread as usize].fenced = self.view(acquired, warp as u32, lanes);
        self.is_uneven = true;
    }

    /// For an atomic or volatile write. Returns whether a fence gave it anything to release.
    pub(super) fn release(&mut self, thread: u32, address: usize) -> bool {
        let fenced = self.threads[thread as usize].fenced.max(self.of_all.fenced);
        let has_fenced = fenced != Known::NOTHING;
        if has_fenced
            && std::mem::replace(&mut self.released, (address, fenced)) != (address, fenced)
        {
            self.check.releases().release(address, fenced);
        }
        has_fenced
    }

    /// After an atomic or volatile read.
    pub(super) fn acquire(&mut self, thread: u32, address: usize) {
        if self.check.has_releases() {
            let (mut releases, own) = (self.check.releases(), &mut self.threads[thread as usize]);
            let released = releases.at(address);
            own.acquired = releases.union(own.acquired, released);
            self.is_uneven = true;
        }
    }
}
