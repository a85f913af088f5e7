//! The order that fences and atomics give, among any of a launch's threads.
//!
//! A fence takes a view of all that precedes it in its block. The thread's later atomic writes release
//! that view at their addresses, and an atomic read of such an address acquires it. As NVIDIA's own
//! samples assume, the reader needs no fence.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::stamp::{Stamp, Ticks};

/// A set of views. It is a node of [`Releases`], counted from 1, or the empty set.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Known(u32);

impl Known {
    pub(super) const NOTHING: Self = Self(0);
}

/// The accesses of one block that precede a fence.
pub(super) struct View {
    pub(super) block: u64,
    /// Every thread's, before this tick.
    pub(super) barrier: u32,
    /// Each lane's of this warp, before its tick.
    pub(super) warp: u32,
    pub(super) lanes: [u32; 32],
}

impl View {
    /// An atomic counts as covered, since the one that released the view came after its fence.
    fn covers(&self, stamp: Stamp, tick: u32) -> bool {
        let (warp, lane) = (stamp.thread() / 32, stamp.thread() as usize % 32);
        tick < self.barrier
            || warp == self.warp && tick < self.lanes[lane]
            || stamp.manner().is_atomic()
    }
}

/// The union of two older sets, and perhaps one more view.
struct Node([Known; 2], Option<Box<View>>);

#[derive(Default)]
pub(super) struct Releases {
    nodes: Vec<Node>,
    at_address: FxHashMap<usize, Known>,
}

impl Releases {
    fn add(&mut self, node: Node) -> Known {
        self.nodes.push(node);
        Known(self.nodes.len() as u32)
    }

    pub(super) fn with_view(&mut self, known: [Known; 2], view: View) -> Known {
        self.add(Node(known, Some(Box::new(view))))
    }

    pub(super) fn union(&mut self, a: Known, b: Known) -> Known {
        let (older, newer) = (a.min(b), a.max(b));
        if older == Known::NOTHING || older == newer {
            return newer;
        }
        match self.nodes[newer.0 as usize - 1].0.contains(&older) {
            true => newer,
            false => self.add(Node([older, newer], None)),
        }
    }

    pub(super) fn release(&mut self, address: usize, known: Known) {
        let all = self.union(self.at(address), known);
        self.at_address.insert(address, all);
    }

    pub(super) fn at(&self, address: usize) -> Known {
        self.at_address.get(&address).copied().unwrap_or_default()
    }
}

/// A search through one set, newest views first. It goes on where it stopped while the set stays the same.
#[derive(Default)]
pub(super) struct Search {
    set: Known,
    rest: BinaryHeap<Known>,
    /// By block, the nodes so far that have its views.
    found: FxHashMap<u64, Vec<usize>>,
}

impl Search {
    pub(super) fn covers(
        &mut self,
        releases: &Releases,
        set: Known,
        stamp: Stamp,
        ticks: Ticks,
    ) -> bool {
        if self.set != set {
            *self = Self {
                set,
                rest: [set].into(),
                ..Self::default()
            };
        }
        let block = ticks.block(stamp);
        let covers = |view: &View| view.block == block && view.covers(stamp, ticks.tick(stamp));
        let mut found = self.found.get(&block).into_iter().flatten();
        if found.any(|&index| releases.nodes[index].1.as_deref().is_some_and(covers)) {
            return true;
        }
        while let Some(known) = self.rest.pop().filter(|known| *known != Known::NOTHING) {
            // A node's parts are older than it, so all its copies come together.
            if self.rest.peek() == Some(&known) {
                continue;
            }
            let index = known.0 as usize - 1;
            let Node(parts, view) = &releases.nodes[index];
            self.rest.extend(parts);
            if let Some(view) = view {
                self.found.entry(view.block).or_default().push(index);
                if covers(view) {
                    return true;
                }
            }
        }
        false
    }
}
