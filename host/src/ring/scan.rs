//! Takes batches out of ring memory that may be stale, half written, or being written.
//!
//! Every load is relaxed. A batch is copied and the copy is checked against its position and its
//! checksum, so nothing rests on the order in which a writer's words arrive.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use gprint_wire::batch::{ALIGN_WORDS, HEADER_WORDS, Header, checksum};

/// About how much goes to the output thread at once: small enough to stay in a core's cache.
pub(super) const CHUNK_WORDS: usize = (256 << 10) / 8;

fn copy(words: &[AtomicU64], out: &mut Vec<u64>) {
    out.extend(words.iter().map(|word| word.load(Ordering::Relaxed)));
}

/// Appends the batch that starts at `words[start]`, wrapping, if it is whole and was written for
/// `position`. `start` is a multiple of `ALIGN_WORDS`, as is the length of `words`.
#[inline]
pub(super) fn take_batch(
    words: &[AtomicU64],
    start: usize,
    position: u64,
    out: &mut Vec<u64>,
) -> Option<Header> {
    if words[start].load(Ordering::Relaxed) != position {
        return None;
    }
    let first = out.len();
    copy(&words[start..][..HEADER_WORDS], out);
    let header = *Header::read(&out[first..])?;
    if header.position == position && header.lanes != 0 && header.used_words() <= words.len() {
        let end = start + header.used_words();
        copy(&words[start + HEADER_WORDS..end.min(words.len())], out);
        copy(&words[..end.saturating_sub(words.len())], out);
        if checksum(&out[first..]) == header.checksum {
            out.resize(first + header.batch_words(), 0);
            return Some(header);
        }
    }
    out.truncate(first);
    None
}

fn offset(ring: &[AtomicU64], position: u64) -> usize {
    position as usize & (ring.len() - 1)
}

/// Appends up to a chunk of batches that follow each other from `position`, and returns their end.
pub(super) fn take_run(ring: &[AtomicU64], mut position: u64, out: &mut Vec<u64>) -> u64 {
    while out.len() < CHUNK_WORDS
        && let Some(header) = take_batch(ring, offset(ring, position), position, out)
    {
        position += header.batch_words() as u64;
    }
    position
}

/// Finds the whole batches in a range of positions that has gaps.
pub(super) struct Salvage {
    pub(super) rest: Range<u64>,
    /// Stretches with no batch that had a batch after them.
    pub(super) gaps: u64,
    /// Records whose last fragment was taken.
    pub(super) records: u64,
    in_gap: bool,
}

impl Salvage {
    pub(super) fn new(range: Range<u64>) -> Self {
        Self {
            rest: range,
            gaps: 0,
            records: 0,
            in_gap: false,
        }
    }

    /// Appends up to a chunk.
    pub(super) fn take(&mut self, ring: &[AtomicU64], out: &mut Vec<u64>) {
        while out.len() < CHUNK_WORDS && !self.rest.is_empty() {
            let batch = take_batch(ring, offset(ring, self.rest.start), self.rest.start, out);
            self.rest.start += batch.map_or(ALIGN_WORDS, |header| header.batch_words()) as u64;
            self.gaps += u64::from(self.in_gap && batch.is_some());
            self.in_gap = batch.is_none();
            self.records += batch
                .filter(|header| !header.has_more())
                .map_or(0, |header| header.lane_count() as u64);
        }
    }
}

/// The end of the newest whole batch, for when the cursor can't be read.
pub(super) fn newest_end(ring: &[AtomicU64], tail: u64) -> u64 {
    let (mut end, mut scratch) = (tail, Vec::new());
    for start in (0..ring.len()).step_by(ALIGN_WORDS) {
        let position = ring[start].load(Ordering::Relaxed);
        if position >= end
            && offset(ring, position) == start
            && let Some(header) = take_batch(ring, start, position, &mut scratch)
        {
            end = position.saturating_add(header.batch_words() as u64);
            scratch.clear();
        }
    }
    end
}
