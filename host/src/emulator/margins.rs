//! A shared array's margins: the unused bytes on each side, which hold a pattern that shows writes.

use std::ops::Range;
use std::slice;

/// The low bytes of each word of a margin, which no kernel is likely to store. Its top byte is the
/// undefined one, so by default it too is NaN as a float.
const PATTERN: u32 = 0x00FD_5AA5;
/// How much of each margin is checked whenever a thread stops running.
pub(super) const NEAR_BYTES: usize = 64;

/// What a block finds in its arrays and their margins.
pub(super) struct Fill {
    array: u8,
    /// One word, repeated for a margin that may start within it.
    margin: [[u8; 4]; NEAR_BYTES / 4 + 1],
}

impl Fill {
    pub(super) fn new(undefined: u8) -> Self {
        let word = (u32::from(undefined) << 24 | PATTERN).to_ne_bytes();
        Self {
            array: undefined,
            margin: [word; NEAR_BYTES / 4 + 1],
        }
    }

    /// The pattern from this offset on, for at least `NEAR_BYTES`.
    fn margin_at(&self, offset: usize) -> &[u8] {
        &self.margin.as_flattened()[offset % 4..]
    }
}

/// An array between its margins. The ranges are offsets from `base`.
///
/// Whoever makes one promises that all of `extent` stays valid, and that only a block's threads use
/// it besides. None of those is running during a call here.
pub(super) struct Placed {
    pub(super) base: *mut u8,
    pub(super) array: Range<usize>,
    /// The array and both margins.
    pub(super) extent: Range<usize>,
}

impl Placed {
    /// Makes the array undefined, and the margins intact.
    pub(super) fn fill(&self, fill: &Fill) {
        // SAFETY: the maker's promise.
        let extent = unsafe {
            slice::from_raw_parts_mut(self.base.add(self.extent.start), self.extent.len())
        };
        let (before, rest) = extent.split_at_mut(self.array.start - self.extent.start);
        let (array, after) = rest.split_at_mut(self.array.len());
        array.fill(fill.array);
        for (margin, start) in [(before, self.extent.start), (after, self.array.end)] {
            for part in margin.chunks_mut(NEAR_BYTES) {
                part.copy_from_slice(&fill.margin_at(start)[..part.len()]);
            }
        }
    }

    /// The first byte that has changed in the margins' `reach` bytes next to the array, counted from
    /// the array's start.
    pub(super) fn written_margin(&self, reach: usize, fill: &Fill) -> Option<isize> {
        let Self {
            base,
            array,
            extent,
        } = self;
        let before = array.start.saturating_sub(reach).max(extent.start)..array.start;
        let after = array.end..array.end.saturating_add(reach).min(extent.end);
        let offset = [after, before].into_iter().find_map(|margin| {
            // SAFETY: the maker's promise.
            let bytes = unsafe { slice::from_raw_parts(base.add(margin.start), margin.len()) };
            let expected = fill.margin_at(margin.start);
            let is_intact = |part: &[u8]| *part == expected[..part.len()];
            if bytes.chunks(NEAR_BYTES).all(is_intact) {
                return None;
            }
            let mut changed = margin.zip(bytes);
            changed
                .find_map(|(offset, &byte)| (byte != fill.margin[0][offset % 4]).then_some(offset))
        })?;
        Some(offset as isize - array.start as isize)
    }
}
