//! Finds a failed thread's last lines, which the ring still holds after they have been read.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;

use gprint_wire::batch::{HEADER_WORDS, Header};

use super::scan::Salvage;

const LINES: usize = 8;
/// How far back to look.
const REACH_WORDS: u64 = (64 << 20) / 8;

/// The last records before `end` of the thread that wrote `failure`, each as a batch of its own. It leaves
/// out those that came in fragments.
pub(super) fn find(ring: &[AtomicU64], end: u64, failure: &Header) -> Vec<u64> {
    let warp = |header: &Header| (header.grid, header.block, header.warp());
    let start = end.saturating_sub(REACH_WORDS.min(ring.len() as u64));
    let (mut salvage, mut words, mut lines) =
        (Salvage::new(start..end), Vec::new(), VecDeque::new());
    while !salvage.rest.is_empty() {
        words.clear();
        salvage.take(ring, &mut words);
        let mut rest = &words[..];
        while let Some(header) = Header::read(rest) {
            let is_whole = header.fragment == 0 && !header.has_more();
            if is_whole && warp(header) == warp(failure) && header.lanes & failure.lanes != 0 {
                let alone = Header {
                    lanes: failure.lanes,
                    ..*header
                };
                let rank = (header.lanes & (failure.lanes - 1)).count_ones() as usize;
                let payload = rest[HEADER_WORDS..]
                    .iter()
                    .skip(rank)
                    .step_by(header.lane_count());
                let mut batch = bytemuck::cast::<_, [u64; HEADER_WORDS]>(alone).to_vec();
                batch.extend(payload.take(header.words()));
                batch.resize(alone.batch_words(), 0);
                lines.push_back(batch);
                lines.drain(..lines.len().saturating_sub(LINES));
            }
            rest = &rest[header.batch_words()..];
        }
    }
    lines.into_iter().flatten().collect()
}
