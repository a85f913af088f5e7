//! Sorts records for `Order::Thread`: by launch, block, thread and program order.

use std::sync::Arc;

use gprint_wire::batch::HEADER_WORDS;

use crate::batch::{Batches, Offsets};
use crate::model::Site;

/// About how much is given at once.
const PART_BYTES: usize = 256 << 10;

/// Launch, block and warp.
type Warp = (u64, u64, u32);

/// Gives its records in thread order, each as a batch of its own. Only the batches are sorted: a
/// warp's batches are then read once for each lane.
pub(super) struct Sorted {
    held: Vec<Batches>,
    sites: Arc<Vec<Arc<Site>>>,
    /// Each batch's warp, the index in `held` and its index there, sorted. The two indices keep a warp's
    /// batches in order of arrival.
    order: Vec<(Warp, u32, u32)>,
    warp_start: usize,
    lane: u32,
    next: usize,
}

impl Sorted {
    pub(super) fn new(held: Vec<Batches>, sites: &Arc<Vec<Arc<Site>>>) -> Self {
        let mut order = Vec::with_capacity(held.iter().map(Batches::count).sum());
        for (batches, outer) in held.iter().zip(0..) {
            for (batch, inner) in batches.iter().zip(0..) {
                let (launch, header) = (batch.launch().arrival, batch.header());
                order.push(((launch, header.block, header.warp()), outer, inner));
            }
        }
        order.sort_unstable();
        Self {
            held,
            sites: Arc::clone(sites),
            order,
            warp_start: 0,
            lane: 0,
            next: 0,
        }
    }
}

impl Iterator for Sorted {
    type Item = Batches;

    fn next(&mut self) -> Option<Batches> {
        let mut out = Batches::new(Vec::new(), &self.sites);
        while out.bytes() < PART_BYTES && self.warp_start < self.order.len() {
            let next = self.order.get(self.next);
            let Some(&(_, outer, inner)) =
                next.filter(|next| next.0 == self.order[self.warp_start].0)
            else {
                self.lane = (self.lane + 1) % 32;
                if self.lane == 0 {
                    self.warp_start = self.next;
                }
                self.next = self.warp_start;
                continue;
            };
            self.next += 1;
            let batch = self.held[outer as usize].get(inner as usize);
            if batch.lanes() & 1 << self.lane != 0 {
                let (header, launch) = (out.words.len(), out.launch_index(batch.launch()));
                out.words
                    .extend_from_slice(bytemuck::cast_slice(bytemuck::bytes_of(batch.header())));
                out.words.extend(batch.lane_words(self.lane));
                out.index.push(Offsets {
                    header,
                    payload: header + HEADER_WORDS,
                    lanes: 1 << self.lane,
                    launch,
                    ..*batch.offsets
                });
            }
        }
        (out.count() > 0).then_some(out)
    }
}
