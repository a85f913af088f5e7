//! Takes batches out of ring memory that may be stale, half written, or being written.
//!
//! Every load is relaxed. A batch is copied and the copy is checked against its position and its
//! checksum, so nothing rests on the order in which a writer's words arrive.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use gprint_wire::batch::{
    ALIGN_WORDS, CHECKSUM_WORD, HEADER_WORDS, Header, checksum, checksum_key, keyed_term, mask,
};

/// About how much goes to the output thread at once: small enough to stay in a core's cache.
pub(super) const CHUNK_WORDS: usize = (256 << 10) / 8;

/// The most that is copied before it is checked: it stays in the first-level cache.
const STRETCH_WORDS: usize = 1 << 10;

/// Working out a word's key takes longer than all else that is done with the word.
static KEYS: [u64; STRETCH_WORDS] = {
    let (mut keys, mut index) = ([0; STRETCH_WORDS], 0);
    while index < keys.len() {
        let [low, high] = checksum_key(index as u32);
        keys[index] = low as u64 | (high as u64) << 32;
        index += 1;
    }
    keys
};

/// The same as [`checksum`], for a batch of up to [`STRETCH_WORDS`].
#[inline(always)]
fn quick_checksum(used: &[u64]) -> u64 {
    let term = |(&word, &key): (&u64, &u64)| keyed_term([key as u32, (key >> 32) as u32], word);
    let sum = used.iter().zip(&KEYS).map(term).fold(0, u64::wrapping_add);
    sum.wrapping_sub(term((&used[CHECKSUM_WORD], &KEYS[CHECKSUM_WORD])))
}

/// What a GPU wrote is in no core's cache, and a buffer that is used again is in the output thread's.
#[inline(always)]
fn prefetch(_from: *const AtomicU64, _to: *const u64) {
    // SAFETY: these are hints, which take any address, and every x86-64 processor accepts them.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!("prefetcht0 [{0}]", "prefetcht1 [{0} + {2}]", "prefetchw [{1}]", in(reg) _from, in(reg) _to, const STRETCH_WORDS * 8, options(nostack, readonly, preserves_flags));
    }
}

#[inline(always)]
fn unmask(words: &mut [u64], position: u64) -> &[u64] {
    let mask = mask(position);
    words.iter_mut().for_each(|word| *word ^= mask);
    words
}

fn copy(words: &[AtomicU64], out: &mut Vec<u64>) {
    out.extend(words.iter().map(|word| word.load(Ordering::Relaxed)));
}

/// Whether a batch, whole or not, has its first word at `position`.
#[inline]
pub(super) fn has_begun(ring: &[AtomicU64], position: u64) -> bool {
    ring[offset(ring, position)].load(Ordering::Relaxed) == position ^ mask(position)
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
    if words[start].load(Ordering::Relaxed) != position ^ mask(position) {
        return None;
    }
    let first = out.len();
    copy(&words[start..][..HEADER_WORDS], out);
    unmask(&mut out[first..], position);
    let header = *Header::read(&out[first..])?;
    if header.position == position && header.lanes != 0 && header.used_words() <= words.len() {
        let end = start + header.used_words();
        copy(&words[start + HEADER_WORDS..end.min(words.len())], out);
        copy(&words[..end.saturating_sub(words.len())], out);
        unmask(&mut out[first + HEADER_WORDS..], position);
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

/// Appends the whole batches that follow each other from `position` within `window`, and returns
/// their length. One long copy and then the checks is much faster than a batch at a time.
#[inline(always)]
fn take_window(window: &[AtomicU64], position: u64, out: &mut Vec<u64>) -> usize {
    let (first, mut len) = (out.len(), 0);
    copy(window, out);
    let words = &mut out[first..];
    let (next_from, next_to) = (window.as_ptr_range().end, words.as_ptr_range().end);
    while let Some(mut header) = words[len..].first_chunk::<HEADER_WORDS>().copied()
        && let position = position + len as u64
        && let Some(header) = Header::read(unmask(&mut header, position))
        && header.position == position
        && header.lanes != 0
        && let (used, whole) = (header.used_words(), header.batch_words())
        && let Some(batch) = words.get_mut(len..len + whole)
        && quick_checksum(unmask(&mut batch[..used], position)) == header.checksum
    {
        batch[used..].fill(0);
        // Fetch the next window during these checks.
        for line in (len..len + whole).step_by(ALIGN_WORDS) {
            prefetch(next_from.wrapping_add(line), next_to.wrapping_add(line));
        }
        len += whole;
    }
    out.truncate(first + len);
    len
}

/// As [`take_up_to`] a chunk.
#[cfg(test)]
pub(super) fn take_chunk(ring: &[AtomicU64], position: u64, out: &mut Vec<u64>) -> u64 {
    take_up_to(ring, position, CHUNK_WORDS, out)
}

/// Appends the batches that follow each other from `position`, and returns their end. It stops
/// with the first that brings `out` to `len` words.
pub(super) fn take_up_to(ring: &[AtomicU64], position: u64, len: usize, out: &mut Vec<u64>) -> u64 {
    // Checksums are a good part of the drain's time, and AVX2 does four words at once.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(ring: &[AtomicU64], position: u64, len: usize, out: &mut Vec<u64>) -> u64 {
            take_batches(ring, position, len, out)
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(ring, position, len, out) };
    }
    take_batches(ring, position, len, out)
}

#[inline(always)]
fn take_batches(ring: &[AtomicU64], mut position: u64, most: usize, out: &mut Vec<u64>) -> u64 {
    while out.len() < most
        && let Some(header) = take_batch(ring, offset(ring, position), position, out)
    {
        let stride = header.batch_words();
        position += stride as u64;
        // The next are likely of the same length. Copying no more than has been found keeps the
        // waste small when there are few.
        let room = most.saturating_sub(out.len());
        let len = out.len().min(STRETCH_WORDS).min(room) / stride * stride;
        let rest = &ring[offset(ring, position)..];
        position += take_window(&rest[..len.min(rest.len())], position, out) as u64;
    }
    position
}

/// Finds the whole batches in a range of positions that has gaps.
pub(super) struct Salvage {
    pub(super) rest: Range<u64>,
    /// Ranges with no batch that had a batch after them.
    pub(super) gaps: u64,
    /// Records whose last fragment was taken.
    pub(super) records: u64,
}

impl Salvage {
    pub(super) fn new(range: Range<u64>) -> Self {
        Self {
            rest: range,
            gaps: 0,
            records: 0,
        }
    }

    /// Puts up to a chunk of adjoining batches in the empty `out`. Says whether a gap came first.
    pub(super) fn take(&mut self, ring: &[AtomicU64], out: &mut Vec<u64>) -> bool {
        let mut skipped = false;
        while out.len() < CHUNK_WORDS && !self.rest.is_empty() {
            match take_batch(ring, offset(ring, self.rest.start), self.rest.start, out) {
                Some(header) => {
                    self.rest.start += header.batch_words() as u64;
                    if !header.has_more() {
                        self.records += header.lane_count() as u64;
                    }
                }
                None if out.is_empty() => {
                    self.rest.start += ALIGN_WORDS as u64;
                    skipped = true;
                }
                None => break,
            }
        }
        self.gaps += u64::from(skipped && !out.is_empty());
        skipped
    }
}

/// The end of the newest whole batch, for when the cursor can't be read.
pub(super) fn newest_end(ring: &[AtomicU64], tail: u64) -> u64 {
    let (mut end, mut scratch) = (tail, Vec::new());
    for start in (0..ring.len()).step_by(ALIGN_WORDS) {
        let first = ring[start].load(Ordering::Relaxed);
        let position = first ^ mask(first);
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

#[cfg(test)]
mod tests {
    use super::*;

    const RING: usize = 1 << 13;

    /// Series of like batches, with and without padding, and one longer than a window. They wrap.
    fn batches(mut position: u64) -> Vec<Vec<u64>> {
        let shapes = [(32, 1, 40), (3, 2, 9), (32, 40, 1), (1, 0, 5), (32, 1, 30)];
        let shapes = shapes
            .into_iter()
            .flat_map(|(lanes, words, count)| vec![(lanes, words); count]);
        let batch = |(lanes, words): (u32, u64)| {
            let header = Header {
                position,
                site_and_words: 7 | words << 48,
                lanes: u32::MAX >> (32 - lanes),
                ..Header::default()
            };
            let mut used = bytemuck::cast_slice::<_, u64>(&[header]).to_vec();
            used.extend(
                (0..u64::from(lanes) * words).map(|word| (position + word) * 0x1_2345_6789),
            );
            used[CHECKSUM_WORD] = checksum(&used);
            position += header.batch_words() as u64;
            used
        };
        shapes.map(batch).collect()
    }

    #[test]
    fn a_run_ends_at_the_first_batch_with_a_wrong_word() {
        let start = 2 * RING as u64 - 1000;
        let ring: Vec<_> = (0..RING).map(|_| AtomicU64::new(u64::MAX)).collect();
        let (batches, mut expected, mut starts) = (batches(start), Vec::new(), Vec::new());
        let word = |index: usize| &ring[offset(&ring, start + index as u64)];
        for used in &batches {
            starts.push(expected.len());
            for &value in used {
                word(expected.len()).store(value ^ mask(used[0]), Ordering::Relaxed);
                expected.push(value);
            }
            expected.resize(expected.len().next_multiple_of(ALIGN_WORDS), 0);
        }
        let takes = |len: usize| {
            let mut out = Vec::new();
            assert_eq!(take_chunk(&ring, start, &mut out), start + len as u64);
            assert_eq!(out, expected[..len]);
        };
        takes(expected.len());
        for (used, at) in batches.iter().zip(starts) {
            for index in [0, 1, 2, CHECKSUM_WORD, used.len() - 1] {
                word(at + index).fetch_xor(1 << 48 | 1, Ordering::Relaxed);
                takes(at);
                word(at + index).fetch_xor(1 << 48 | 1, Ordering::Relaxed);
            }
        }
    }

    /// Taking it would free its room while the missing store could still land there.
    #[test]
    fn a_batch_is_not_whole_while_an_equal_word_of_the_last_lap_stands_in() {
        let ring: Vec<_> = (0..RING).map(|_| AtomicU64::new(0)).collect();
        let write = |batch: &[u64], skipped: usize| {
            for (index, value) in batch.iter().enumerate().filter(|word| word.0 != skipped) {
                ring[index].store(value ^ mask(batch[0]), Ordering::Relaxed);
            }
        };
        let [old, new] = [1, 2].map(|lap| batches(lap * RING as u64).remove(0));
        for late in 1..CHECKSUM_WORD {
            assert_eq!(old[late], new[late]);
            write(&old, usize::MAX);
            write(&new, late);
            assert_eq!(take_chunk(&ring, new[0], &mut Vec::new()), new[0]);
            write(&new, usize::MAX);
            assert!(take_chunk(&ring, new[0], &mut Vec::new()) > new[0]);
        }
    }
}
