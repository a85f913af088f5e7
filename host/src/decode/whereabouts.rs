//! Where each thread last logged, for the report of a hang.

use std::collections::BTreeMap;
use std::sync::Arc;

use gprint_wire::batch::Header;
use rustc_hash::FxHashMap;

use super::chunk::lanes_of;
use crate::record::{Origin, unravel};
use crate::{Site, Whereabouts};

/// The latest million threads are always known, four times what a GPU runs at once.
const GENERATION_WARPS: usize = 1 << 15;
const REPORTED_LAUNCHES: usize = 3;
const NOWHERE: u32 = u32::MAX;

/// Launch, packed block index, and packed block shape.
type Block = (u64, u64, u32);

#[derive(Default)]
struct Generation {
    first_warps: FxHashMap<Block, u32>,
    /// The site's index for each lane.
    warps: Vec<[u32; 32]>,
}

/// When the newer generation is full it becomes the older, and the older is forgotten.
#[derive(Default)]
pub(super) struct LastSites {
    older: Generation,
    newer: Generation,
    /// The latest launch of which something has been forgotten.
    forgotten: Option<u64>,
}

fn header_of((_, block, shape): Block) -> Header {
    Header {
        block,
        shape,
        ..Header::default()
    }
}

fn warps_in(block: Block) -> usize {
    (header_of(block)
        .block_dim()
        .iter()
        .product::<u32>()
        .div_ceil(32) as usize)
        .min(32)
}

impl LastSites {
    #[inline]
    pub(super) fn note(&mut self, launch: u64, header: &Header, site: u32) {
        let block = (launch, header.block, header.shape & ((1 << 26) - 1));
        let first = match self.newer.first_warps.get(&block) {
            Some(first) => *first,
            None => self.add(block),
        };
        if let Some(warp) = self.newer.warps.get_mut((first + header.warp()) as usize) {
            match header.lanes {
                u32::MAX => warp.fill(site),
                lanes => lanes_of(lanes).for_each(|lane| warp[lane as usize] = site),
            }
        }
    }

    fn add(&mut self, block: Block) -> u32 {
        if self.newer.warps.len() >= GENERATION_WARPS {
            std::mem::swap(&mut self.older, &mut self.newer);
            self.forgotten = self.forgotten.max(
                self.newer
                    .first_warps
                    .drain()
                    .map(|(block, _)| block.0)
                    .max(),
            );
            self.newer.warps.clear();
        }
        let first = self.newer.warps.len();
        self.newer
            .warps
            .resize(first + warps_in(block), [NOWHERE; 32]);
        self.newer.first_warps.insert(block, first as u32);
        first as u32
    }

    /// The groups for the latest launches, and a warning if they may mislead. Launches below
    /// `unsynced` began before the last sync.
    pub(super) fn report(
        &self,
        unsynced: u64,
        sites: &[Arc<Site>],
    ) -> (Vec<Whereabouts>, Option<&'static str>) {
        let mut blocks: Vec<Block> = [&self.older, &self.newer]
            .iter()
            .flat_map(|known| known.first_warps.keys().copied())
            .collect();
        blocks.sort_unstable();
        blocks.dedup();
        let Some(&(latest, ..)) = blocks.last() else {
            return (Vec::new(), Some("It has logged nothing."));
        };
        let launches = blocks
            .chunk_by(|a, b| a.0 == b.0)
            .rev()
            .take(REPORTED_LAUNCHES);
        let launches = launches.filter(|launch| launch[0].0 >= unsynced.min(latest));
        let groups: Vec<_> = launches
            .flat_map(|launch| self.groups(launch, sites))
            .collect();
        let caveat = if latest < unsynced {
            Some(
                "Nothing has been logged since the last sync, so that launch may not be the one that hangs.",
            )
        } else if groups
            .iter()
            .any(|group| Some(group.launch) <= self.forgotten)
        {
            Some(
                "Only the threads that logged most recently, a million or more, are counted. Those that have finished are among them.",
            )
        } else {
            None
        };
        (groups, caveat)
    }

    fn groups(&self, launch: &[Block], sites: &[Arc<Site>]) -> Vec<Whereabouts> {
        let mut by_place = BTreeMap::new();
        for &block in launch {
            let header = header_of(block);
            let known = [&self.newer, &self.older].map(|known| {
                let first = *known.first_warps.get(&block)? as usize;
                Some(known.warps[first..][..warps_in(block)].as_flattened())
            });
            for thread in 0..warps_in(block) * 32 {
                let Some(site) = known
                    .iter()
                    .flatten()
                    .find_map(|lanes| sites.get(lanes[thread] as usize))
                else {
                    continue;
                };
                let group = by_place.entry(site.place).or_insert_with(|| {
                    let first = Origin {
                        block: header.block_index(),
                        thread: unravel(thread as u32, header.block_dim()),
                    };
                    Whereabouts {
                        launch: block.0,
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
