//! What `diff` sorts: a segment, which is one batch's records from one group of threads.
//!
//! A group is the threads of a block that have the same y, z and x / 32. Where the block's width is a
//! multiple of 32 that is a warp, but unlike a warp it is the same in runs whose blocks differ in shape.
//! Groups are dealt to shards, which are sorted and compared apart.

use std::hash::BuildHasher;

use gprint_decode::batch::columns::Payload;
use rustc_hash::FxBuildHasher;

use super::sorter::{Items, Key};

pub const SHARDS: usize = 16;

/// The launch's place, the block, and the group in it. Groups sort in the order of their threads.
pub type Group = [u64; 3];

/// Records that one warp logged together.
pub struct Warp<'a> {
    pub block: [u32; 3],
    pub block_dim: [u32; 3],
    pub index: u32,
    pub lanes: u32,
    /// Those of `lanes` whose values pass the filter. A pair is compared if either record's do.
    pub passing: u32,
    /// The number that a record of lane 0 has, or would have.
    pub number: u64,
    pub payload: Payload<'a>,
    /// Whether the records can be read as their site's columns.
    pub is_columns: bool,
}

pub struct Segment<'a> {
    pub group: Group,
    /// The site's index in its run's survey.
    pub site: usize,
    /// A bit for each thread, at its x % 32.
    pub threads: u32,
    /// As [`Warp::passing`], of `threads`.
    pub passing: u32,
    /// The number of the lowest thread's record.
    first_number: u64,
    pub payload: Payload<'a>,
    pub is_columns: bool,
}

/// An index as one number that sorts by z, y, then x. y and z fit in 16 bits.
fn packed([x, y, z]: [u32; 3]) -> u64 {
    u64::from(x) | u64::from(y) << 32 | u64::from(z) << 48
}

/// Adds a warp's segments to their shards. A segment's key is its group and its first number, so a
/// group's segments sort in program order.
pub fn deal(place: u64, site: usize, warp: &Warp<'_>, shards: &mut [Items; SHARDS]) {
    let ([width, height, _], block) = (warp.block_dim, packed(warp.block));
    let (mut left, mut rank) = (warp.lanes, 0);
    while left != 0 {
        let lane = left.trailing_zeros();
        let thread = warp.index * 32 + lane;
        let (x, row) = (thread % width, thread / width);
        let span = (32 - x % 32).min(width - x);
        let from_lane = left >> lane & u32::MAX >> (32 - span);
        let (count, group) = (
            from_lane.count_ones() as usize,
            packed([x / 32, row % height, row / height]),
        );
        let shard = FxBuildHasher.hash_one((block, group)) as usize % SHARDS;
        shards[shard].push(
            [place, block, group, warp.number + u64::from(lane)],
            |out| {
                let threads = u64::from(from_lane << (x % 32));
                out.push(threads << 32 | (site as u64) << 1 | u64::from(warp.is_columns));
                out.push(threads & u64::from(warp.passing >> lane << (x % 32)));
                match warp.payload {
                    Payload { words, records } if records == count => out.extend(words),
                    Payload { words, records } => {
                        (words.chunks(records)).for_each(|row| out.extend(&row[rank..][..count]));
                    }
                }
            },
        );
        (left, rank) = (left & !(from_lane << lane), rank + count);
    }
}

impl<'a> Segment<'a> {
    /// Reads an item that [`deal`] wrote.
    pub fn new([group @ .., first_number]: Key, item: &'a [u64]) -> Self {
        let (head, words) = (item[0], &item[2..]);
        let threads = (head >> 32) as u32;
        let records = threads.count_ones() as usize;
        Self {
            group,
            site: (head as u32 >> 1) as usize,
            threads,
            passing: item[1] as u32,
            first_number,
            payload: Payload { words, records },
            is_columns: head & 1 != 0,
        }
    }

    /// The number of a thread's record.
    pub fn number(&self, thread: u32) -> u64 {
        self.first_number + u64::from(thread - self.threads.trailing_zeros())
    }
}
