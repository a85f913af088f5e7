//! Where each thread last logged, for the report of a hang.

use std::collections::BTreeMap;
use std::sync::Arc;

use gprint_wire::batch::Header;
use rustc_hash::FxHashMap;

use super::tables::Tables;
use crate::model::{Launch, Origin, Site, Whereabouts, unravel};
use crate::util::lanes_of;

/// How many warps one generation of the table holds. So the latest million threads are always known,
/// four times what a GPU runs at once.
const GENERATION_WARPS: usize = 1 << 15;
const RECENT_BLOCKS: usize = 1 << 11;
const REPORTED_LAUNCHES: usize = 3;
const NOWHERE: u32 = u32::MAX;

/// Launch, packed block index, and packed block shape.
type Block = (u64, u64, u32);

/// The site at which each lane of a warp last logged. Most warps don't diverge, and one word for each
/// of those keeps the table in a core's cache.
#[derive(Clone, Copy)]
enum Warp {
    /// The site's index for all lanes.
    Together(u32),
    /// An index into [`Generation::lanes`].
    Apart(u32),
}

#[derive(Default)]
struct Generation {
    first_warps: FxHashMap<Block, u32>,
    warps: Vec<Warp>,
    /// For each warp that has diverged, the site's index for each lane. No warp has more than one of
    /// these.
    lanes: Vec<[u32; 32]>,
}

impl Generation {
    #[inline(always)]
    fn note(&mut self, warp: usize, lanes: u32, site: u32) {
        match self.warps.get_mut(warp) {
            Some(Warp::Together(last)) if lanes == u32::MAX => *last = site,
            _ => self.note_lanes(warp, lanes, site),
        }
    }

    fn note_lanes(&mut self, warp: usize, lanes: u32, site: u32) {
        let Some(warp) = self.warps.get_mut(warp) else {
            return;
        };
        let apart = match *warp {
            Warp::Together(last) => {
                *warp = Warp::Apart(self.lanes.len() as u32);
                self.lanes.push([last; 32]);
                self.lanes.len() - 1
            }
            Warp::Apart(index) => index as usize,
        };
        let sites = &mut self.lanes[apart];
        match lanes {
            u32::MAX => sites.fill(site),
            _ => lanes_of(lanes).for_each(|lane| sites[lane as usize] = site),
        }
    }

    /// The index of the site at which `thread` last logged, in the block whose first warp is `first`.
    fn site(&self, first: u32, thread: usize) -> u32 {
        match self.warps[first as usize + thread / 32] {
            Warp::Together(site) => site,
            Warp::Apart(index) => self.lanes[index as usize][thread % 32],
        }
    }
}

/// The site at which each thread last logged, kept in two generations to bound the memory. When the
/// newer generation is full it becomes the older, and the older is forgotten.
#[derive(Default)]
pub(super) struct LastSites {
    older: Generation,
    newer: Generation,
    /// A direct-mapped cache of `newer.first_warps`. Blocks that run at the same time get neighbouring
    /// slots.
    recent: Vec<Option<(Block, u32)>>,
    /// The latest launch of which something has been forgotten.
    forgotten: Option<u64>,
    /// The latest launch that may be the rest of an earlier one.
    resumed: Option<u64>,
}

#[inline]
fn recent_slot((_, block, _): Block) -> usize {
    // Offset each row of the grid, by a step that shares no factor with the table's length.
    (block as usize).wrapping_add(((block >> 32) as usize).wrapping_mul(133)) % RECENT_BLOCKS
}

fn header_of((_, block, shape): Block) -> Header {
    Header {
        block,
        shape,
        ..Header::default()
    }
}

fn warps_in(block: Block) -> usize {
    let threads: u32 = header_of(block).block_dim().iter().product();
    threads.div_ceil(32).min(32) as usize
}

impl LastSites {
    /// About how much memory it takes.
    pub(super) fn bytes(&self) -> usize {
        let of = |known: &Generation| {
            40 * known.first_warps.capacity()
                + size_of::<Warp>() * known.warps.capacity()
                + size_of::<[u32; 32]>() * known.lanes.capacity()
        };
        of(&self.older) + of(&self.newer) + size_of_val(self.recent.as_slice())
    }

    #[inline(always)]
    pub(super) fn note(&mut self, launch: u64, header: &Header, site: u32) {
        let block = (launch, header.block, header.shape & ((1 << 26) - 1));
        let first = match self.recent.get(recent_slot(block)) {
            Some(&Some((known, first))) if known == block => first,
            _ => self.look_up(block),
        };
        let warp = (first + header.warp()) as usize;
        self.newer.note(warp, header.lanes, site);
    }

    /// Notes that `launch` has the grid id of one that logged before a sync.
    pub(super) fn note_resumed(&mut self, launch: u64) {
        self.resumed = Some(launch);
    }

    #[inline(never)]
    fn look_up(&mut self, block: Block) -> u32 {
        let known = self.newer.first_warps.get(&block).copied();
        let first = known.unwrap_or_else(|| self.add(block));
        self.recent.resize(RECENT_BLOCKS, None);
        self.recent[recent_slot(block)] = Some((block, first));
        first
    }

    fn add(&mut self, block: Block) -> u32 {
        if self.newer.warps.len() >= GENERATION_WARPS {
            std::mem::swap(&mut self.older, &mut self.newer);
            let launches = self.newer.first_warps.drain().map(|(block, _)| block.0);
            self.forgotten = self.forgotten.max(launches.max());
            self.newer.warps.clear();
            self.newer.lanes.clear();
            self.recent.clear();
        }
        let first = self.newer.warps.len();
        self.newer
            .warps
            .resize(first + warps_in(block), Warp::Together(NOWHERE));
        self.newer.first_warps.insert(block, first as u32);
        first as u32
    }

    /// The threads of the latest launches, grouped by where they last logged, and warnings if that may
    /// mislead. Launches below `unsynced` began before the last sync, and `find` gives the launch of an
    /// arrival.
    pub(super) fn report<'a>(
        &self,
        unsynced: u64,
        find: impl Fn(u64) -> Option<&'a Arc<Launch>>,
        tables: &Tables,
    ) -> (Vec<Whereabouts>, Vec<&'static str>) {
        let mut blocks: Vec<Block> = [&self.older, &self.newer]
            .iter()
            .flat_map(|known| known.first_warps.keys().copied())
            .collect();
        blocks.sort_unstable();
        blocks.dedup();
        let Some(&(latest, ..)) = blocks.last() else {
            let caveat = if tables.has_forgotten {
                "Where it last logged is not known."
            } else {
                "It has logged nothing."
            };
            return (Vec::new(), vec![caveat]);
        };
        let launches = blocks
            .chunk_by(|a, b| a.0 == b.0)
            .rev()
            .take(REPORTED_LAUNCHES);
        let launches = launches.filter(|launch| launch[0].0 >= unsynced.min(latest));
        let groups: Vec<_> = launches
            .filter_map(|blocks| Some(self.groups(find(blocks[0].0)?, blocks, &tables.sites)))
            .flatten()
            .collect();
        let reaches = |launch: Option<u64>| {
            groups
                .iter()
                .any(|group| Some(group.launch.arrival) <= launch)
        };
        let mut caveats = Vec::new();
        if latest < unsynced {
            caveats.push("Nothing has been logged since the last sync, so that launch may not be the one that hangs.");
        } else if reaches(self.forgotten) {
            caveats.push("Only the threads that logged most recently, a million or more, are counted. Those that have finished are among them.");
        }
        if reaches(self.resumed) {
            caveats.push("If a launch ran on through a sync or flush, only the threads that logged afterwards are counted.");
        }
        (groups, caveats)
    }

    fn groups(
        &self,
        launch: &Arc<Launch>,
        blocks: &[Block],
        sites: &[Arc<Site>],
    ) -> Vec<Whereabouts> {
        let mut by_place = BTreeMap::new();
        for &block in blocks {
            let header = header_of(block);
            let known = [&self.newer, &self.older]
                .map(|known| Some((known, *known.first_warps.get(&block)?)));
            for thread in 0..warps_in(block) * 32 {
                let Some(site) = known
                    .iter()
                    .flatten()
                    .find_map(|(known, first)| sites.get(known.site(*first, thread) as usize))
                else {
                    continue;
                };
                let group = by_place.entry(site.place).or_insert_with(|| {
                    let first = Origin {
                        block: header.block_index(),
                        thread: unravel(thread as u32, header.block_dim()),
                    };
                    Whereabouts {
                        launch: Arc::clone(launch),
                        site: Arc::clone(site),
                        threads: 0,
                        first,
                    }
                });
                group.threads += 1;
            }
        }
        let mut groups: Vec<_> = by_place.into_values().collect();
        groups.sort_by_key(|group| (u64::MAX - group.threads, group.site.line()));
        groups
    }
}

#[cfg(test)]
mod tests {
    use gprint_wire::batch::pack_shape;

    use super::*;

    #[test]
    fn each_lane_keeps_its_last_site_as_warps_part_and_blocks_share_a_slot() {
        let mut last = LastSites::default();
        let shape = pack_shape([64, 1, 1], 0);
        let note = |last: &mut LastSites, block, lanes, site| {
            let header = Header {
                block,
                lanes,
                shape: pack_shape([64, 1, 1], 1),
                ..Header::default()
            };
            last.note(0, &header, site);
        };
        let sites = |known: &Generation, block| {
            [0, 32, 33].map(|thread| known.site(known.first_warps[&(0, block, shape)], thread))
        };
        let other = RECENT_BLOCKS as u64;
        note(&mut last, 0, u32::MAX, 1);
        note(&mut last, other, 0b01, 2);
        note(&mut last, 0, 0b10, 3);
        assert_eq!(sites(&last.newer, 0), [NOWHERE, 1, 3]);
        assert_eq!(sites(&last.newer, other), [NOWHERE, 2, NOWHERE]);
        note(&mut last, 0, u32::MAX, 4);
        assert_eq!(sites(&last.newer, 0), [NOWHERE, 4, 4]);

        // These fill the generation, and leave block 0 in the cache.
        for block in 0..GENERATION_WARPS as u64 / 2 {
            note(&mut last, 2 * block + 1, u32::MAX, 5);
        }
        note(&mut last, 0, 0b01, 6);
        assert_eq!(sites(&last.older, 0), [NOWHERE, 4, 4]);
        assert_eq!(sites(&last.newer, 0), [NOWHERE, 6, NOWHERE]);
    }
}
