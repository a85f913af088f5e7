//! How far the comparison of a shard has come.

use rustc_hash::FxHashMap;

use super::run::Run;
use super::segment::{Group, Segment};
use super::sorter::{Key, Sorted};
use crate::error::{Error, Result};

/// One run's segments in one shard, from the sites that both runs have.
pub struct Side<'a> {
    pub run: &'a Run,
    /// By the site's index.
    is_shared: &'a [bool],
    sorted: Sorted,
    key: Option<Key>,
    item: Vec<u64>,
}

impl<'a> Side<'a> {
    pub fn new(run: &'a Run, is_shared: &'a [bool], shard: usize) -> Result<Self> {
        let mut side = Self {
            run,
            is_shared,
            sorted: run.shards[shard].finish().map_err(Error::Temporary)?,
            key: None,
            item: Vec::new(),
        };
        side.advance().map(|()| side)
    }

    pub fn segment(&self) -> Option<Segment<'_>> {
        self.key.map(|key| Segment::new(key, &self.item))
    }

    pub fn advance(&mut self) -> Result<()> {
        loop {
            self.key = self.sorted.pop(&mut self.item).map_err(Error::Temporary)?;
            if self.segment().is_none_or(|next| self.is_shared[next.site]) {
                return Ok(());
            }
        }
    }
}

/// What a group's threads have logged so far, which is alike in both runs.
#[derive(Default)]
pub struct Past {
    pub group: Group,
    /// By site key, each thread's count of records.
    pub counts: FxHashMap<u64, [u64; 32]>,
    /// A bit for each thread that has had a difference.
    pub differing: u32,
}

impl Past {
    pub fn occurrences(&self, site: u64, thread: u32) -> u64 {
        (self.counts.get(&site)).map_or(0, |counts| counts[thread as usize])
    }

    pub fn steps(&self, thread: u32) -> u64 {
        self.counts
            .values()
            .map(|counts| counts[thread as usize])
            .sum()
    }
}
