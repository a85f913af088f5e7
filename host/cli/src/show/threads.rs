//! A set of threads in few words, such as `block 0-3 thread 0-31 (128 threads)`.

use gprint_decode::{Counted, Record};

/// How many ranges of consecutive indices are named before `...`.
const MAX_RANGES: usize = 4;
/// How many groups of blocks are named. The blocks of a group have the same threads in the set.
const KINDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Warp {
    /// The block's z, y and x, so that warps sort by the block's linear index.
    block: [u32; 3],
    index: u32,
}

impl Warp {
    /// The record's warp and lane.
    pub fn of(record: &Record) -> (Self, u32) {
        let ([x, y, z], index) = (record.block(), record.warp());
        let block = [z, y, x];
        (Self { block, index }, record.lane())
    }
}

/// Names the threads of `warps`, which are sorted and each have a mask of lanes. Together they
/// logged `times` lines.
pub fn describe(warps: &[(Warp, u32)], [width, height, _]: [u32; 3], times: u64) -> String {
    let filling = |&(warp, mask): &(Warp, u32)| (warp.index, mask);
    let (mut kinds, mut others) = (Vec::<(&[(Warp, u32)], Vec<[u32; 3]>)>::new(), false);
    for block in warps.chunk_by(|a, b| a.0.block == b.0.block) {
        let is_alike = |known: &[_]| known.iter().map(filling).eq(block.iter().map(filling));
        match kinds.iter().position(|kind| is_alike(kind.0)) {
            Some(kind) => kinds[kind].1.push(block[0].0.block),
            None if kinds.len() < KINDS => kinds.push((block, vec![block[0].0.block])),
            None => others = true,
        }
    }
    let kinds = kinds.iter().map(|(warps, blocks)| {
        let lanes = warps.iter().flat_map(|&(warp, mask)| {
            let present = (0..32).filter(move |lane| mask >> lane & 1 != 0);
            present.map(move |lane| warp.index * 32 + lane)
        });
        let threads: Vec<_> = lanes
            .map(|n| [n / width / height, n / width % height, n % width])
            .collect();
        format!("block {} thread {}", points(blocks), points(&threads))
    });
    let text = joined(kinds, others, "; ");
    let threads: u64 = warps
        .iter()
        .map(|warp| u64::from(warp.1.count_ones()))
        .sum();
    match (threads, times) {
        (1, 1) => text,
        (1, _) => format!("{text} ({})", Counted(times, "time")),
        _ if threads == times => format!("{text} ({})", Counted(threads, "thread")),
        _ => format!(
            "{text} ({}, {} in all)",
            Counted(threads, "thread"),
            Counted(times, "time")
        ),
    }
}

fn joined(parts: impl Iterator<Item = String>, more: bool, separator: &str) -> String {
    let parts: Vec<_> = parts.chain(more.then(|| "...".to_owned())).collect();
    parts.join(separator)
}

/// Names a set of indices as the box that they fill, or else as ranges along x. They are sorted, and
/// each is `[z, y, x]`.
fn points(points: &[[u32; 3]]) -> String {
    let bounds = |points: &[[u32; 3]]| {
        [2, 1, 0].map(|axis| {
            let values = points.iter().map(|point| point[axis]);
            values.fold((u32::MAX, 0), |(min, max), at| (at.min(min), at.max(max)))
        })
    };
    let extents = bounds(points).map(|(first, last)| u128::from(last - first) + 1);
    if extents.iter().product::<u128>() == points.len() as u128 {
        return span(bounds(points));
    }
    let mut ranges = points.chunk_by(|a, b| a[..2] == b[..2] && b[2] - a[2] == 1);
    let named: Vec<_> = ranges
        .by_ref()
        .take(MAX_RANGES)
        .map(bounds)
        .map(span)
        .collect();
    joined(named.into_iter(), ranges.next().is_some(), ", ")
}

fn span(bounds: [(u32, u32); 3]) -> String {
    let [x, y, z] = bounds.map(|(first, last)| match first == last {
        true => first.to_string(),
        false => format!("{first}-{last}"),
    });
    match bounds {
        [_, (0, 0), (0, 0)] => x,
        _ => format!("({x},{y},{z})"),
    }
}
