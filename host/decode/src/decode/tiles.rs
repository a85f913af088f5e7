//! Joins the parts of [tiles](gprint_wire::tile).
//!
//! A tile is passed on when its last warp has sent it. Each warp sends in the program's order, so a
//! block's tiles come out in that order too.

use std::collections::VecDeque;

use gprint_wire::batch::Header;
use gprint_wire::tile::{MAX_ELEMENTS, Part};
use rustc_hash::FxHashMap;

use crate::value::Type;

/// The most memory for unfinished tiles: several times what a GPU's registers hold.
const MAX_BYTES: usize = 256 << 20;

/// How many elements a site's tiles have, and the bytes of each.
#[derive(Clone, Copy)]
pub(crate) struct TileSize {
    elements: usize,
    element_bytes: usize,
}

impl TileSize {
    /// `None` unless the types are a number, nested arrays of numbers, or none at all.
    pub(crate) fn of(types: &[Type]) -> Option<Self> {
        let (elements, element_bytes) = match types {
            [] => (1, 0),
            [Type::Scalar(scalar)] => (1, scalar.size()),
            [Type::Array(len, inner)] => {
                let inner = Self::of(std::slice::from_ref(inner))?;
                let elements = inner.elements.checked_mul((*len).try_into().ok()?)?;
                (elements, inner.element_bytes)
            }
            _ => return None,
        };
        let fits = (1..=MAX_ELEMENTS as usize).contains(&elements) && element_bytes <= 8;
        fits.then_some(Self {
            elements,
            element_bytes,
        })
    }
}

/// Source, grid, block, site and turn.
type Key = (u32, u32, u64, u64, u32);

struct Unfinished {
    words: Vec<u64>,
    /// A bit for each element that has come.
    seen: Vec<u64>,
    parts_of_warps: [u32; 32],
    parts: u64,
}

impl Unfinished {
    fn bytes(&self) -> usize {
        256 + 8 * (self.words.len() + self.seen.len())
    }
}

/// What a batch of parts has led to.
#[derive(Default)]
pub(super) struct Outcome {
    /// The record of the tile that it finished.
    pub(super) whole: Option<Vec<u64>>,
    /// How many tiles were given up.
    pub(super) broken: u64,
}

#[derive(Default)]
pub(super) struct Tiles {
    /// Oldest first. There are several if a function that counts its own turns is called again.
    unfinished: FxHashMap<Key, VecDeque<Unfinished>>,
    bytes: usize,
}

impl Tiles {
    /// Takes a batch of parts. Its payload has two words for each lane.
    pub(super) fn add(
        &mut self,
        source: u32,
        header: &Header,
        size: TileSize,
        payload: &[u64],
    ) -> Outcome {
        let mut outcome = Outcome::default();
        if self.bytes > MAX_BYTES {
            outcome.broken = self.abandon(|_| true);
        }
        let (parts, values) = payload.split_at(header.lane_count());
        let (first, warp) = (Part::from_word(parts[0]), header.warp() as usize);
        let key = (source, header.grid, header.block, header.site(), first.turn);
        let tiles = self.unfinished.entry(key).or_default();
        let open = |tile: &Unfinished| tile.parts_of_warps[warp] < first.parts_of_warp;
        let at = tiles.iter().position(open).unwrap_or_else(|| {
            let tile = Unfinished {
                words: vec![0; (size.elements * size.element_bytes).div_ceil(8)],
                seen: vec![0; size.elements.div_ceil(64)],
                parts_of_warps: [0; 32],
                parts: 0,
            };
            self.bytes += tile.bytes();
            tiles.push_back(tile);
            tiles.len() - 1
        });
        let tile = &mut tiles[at];
        for (part, bits) in parts.iter().zip(values) {
            let index = Part::from_word(*part).index as usize;
            if index < size.elements && tile.seen[index / 64] >> (index % 64) & 1 == 0 {
                tile.seen[index / 64] |= 1 << (index % 64);
                let (start, bits_each) = (index * size.element_bytes, 8 * size.element_bytes);
                if let Some(word) = tile.words.get_mut(start / 8) {
                    *word |= (bits & u64::MAX >> (64 - bits_each)) << (start % 8 * 8);
                }
            }
        }
        tile.parts_of_warps[warp] += parts.len() as u32;
        tile.parts += parts.len() as u64;
        if tile.parts >= u64::from(first.parts_of_warp) * u64::from(first.warps)
            && let Some(tile) = tiles.remove(at)
        {
            if tiles.is_empty() {
                self.unfinished.remove(&key);
            }
            self.bytes -= tile.bytes();
            let seen: u32 = tile.seen.iter().map(|bits| bits.count_ones()).sum();
            match seen as usize == size.elements {
                true => outcome.whole = Some(tile.words),
                false => outcome.broken += 1,
            }
        }
        outcome
    }

    /// Forgets the unfinished tiles of the sources that `picks` accepts, and says how many there were.
    pub(super) fn abandon(&mut self, picks: impl Fn(u32) -> bool) -> u64 {
        let picked = self.unfinished.extract_if(|key, _| picks(key.0));
        let tiles = picked.flat_map(|(_, tiles)| tiles);
        tiles.map(|tile| self.bytes -= tile.bytes()).count() as u64
    }
}
