//! A chunk: a buffer of many records, still in the layout of their batches, with an index of those.

use std::sync::Arc;

use gprint_wire::batch::{HEADER_WORDS, Header};

use crate::model::{Launch, Record, Route, Site};
use crate::util::lanes_of;

/// A batch of whole records, as offsets into its chunk.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) header: usize,
    pub(super) payload: usize,
    /// How many words of payload each lane has.
    pub(super) words: usize,
    pub(super) lanes: u32,
    pub(super) site: u32,
    pub(super) launch: u32,
}

pub(crate) struct Chunk {
    pub(super) words: Vec<u64>,
    pub(super) runs: Vec<Run>,
    pub(super) sites: Arc<Vec<Arc<Site>>>,
    pub(super) launches: Vec<Arc<Launch>>,
}

/// How many records end in these batches.
pub(crate) fn count_records(mut words: &[u64]) -> u64 {
    let mut records = 0;
    while let Some(first) = Header::read(words) {
        // Stepping by the first batch's length, no load has to wait for the one before it.
        let stride = first.batch_words();
        let is_like = |next: &Header| {
            (next.lane_count(), next.words()) == (first.lane_count(), first.words())
        };
        while let Some(header) = Header::read(words).filter(|next| is_like(next)) {
            records += u64::from(!header.has_more()) * header.lane_count() as u64;
            words = words.get(stride..).unwrap_or_default();
        }
    }
    records
}

impl Chunk {
    pub(super) fn new(words: Vec<u64>, sites: &Arc<Vec<Arc<Site>>>) -> Self {
        Self {
            words,
            runs: Vec::new(),
            sites: Arc::clone(sites),
            launches: Vec::new(),
        }
    }

    /// The index of `launch` in `launches`, for a run to refer to. It is appended unless it is the
    /// last.
    pub(super) fn launch_index(&mut self, launch: &Arc<Launch>) -> u32 {
        if !self
            .launches
            .last()
            .is_some_and(|last| Arc::ptr_eq(last, launch))
        {
            self.launches.push(Arc::clone(launch));
        }
        self.launches.len() as u32 - 1
    }

    #[inline]
    pub(super) fn header(&self, run: &Run) -> &Header {
        bytemuck::from_bytes(bytemuck::cast_slice(
            &self.words[run.header..][..HEADER_WORDS],
        ))
    }

    /// The words of one of the run's lanes.
    #[inline]
    pub(super) fn lane_words(&self, run: &Run, lane: u32) -> impl Iterator<Item = u64> {
        let (count, rank) = (
            run.lanes.count_ones() as usize,
            (run.lanes & ((1 << lane) - 1)).count_ones() as usize,
        );
        (0..run.words).map(move |word| self.words[run.payload + word * count + rank])
    }

    pub(super) fn record(&self, run: &Run, lane: u32) -> Record {
        let header = self.header(run);
        Record {
            site: Arc::clone(&self.sites[run.site as usize]),
            launch: Arc::clone(&self.launches[run.launch as usize]),
            block: header.block_index(),
            block_dim: header.block_dim(),
            thread: header.warp() * 32 + lane,
            time: header.time,
            words: self.lane_words(run, lane).collect(),
        }
    }

    pub(crate) fn records(&self) -> u64 {
        self.runs
            .iter()
            .map(|run| u64::from(run.lanes.count_ones()))
            .sum()
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(self.words.as_slice()) + size_of_val(self.runs.as_slice())
    }

    /// Calls `visit` with each record. One `Record` is reused, so that the hot path allocates nothing.
    #[inline]
    pub(crate) fn try_for_each<E>(
        &self,
        mut visit: impl FnMut(&Record) -> Result<(), E>,
    ) -> Result<(), E> {
        self.try_for_each_left(&mut (), |(), _, _, _| false, |(), record| visit(record))
    }

    /// As [`Chunk::try_for_each`], but first offers each batch whole to `take`: its site, its payload
    /// and its count of lanes. Only if that returns false are its records visited.
    #[inline]
    pub(crate) fn try_for_each_left<S, E>(
        &self,
        state: &mut S,
        take: impl Fn(&mut S, &Site, &[u64], usize) -> bool,
        mut visit: impl FnMut(&mut S, &Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(first) = self.runs.first() else {
            return Ok(());
        };
        let mut record = self.record(first, first.lanes.trailing_zeros());
        for run in &self.runs {
            let (site, launch) = (
                &self.sites[run.site as usize],
                &self.launches[run.launch as usize],
            );
            let count = run.lanes.count_ones() as usize;
            if take(
                state,
                site,
                &self.words[run.payload..][..count * run.words],
                count,
            ) {
                continue;
            }
            // Clone an `Arc` only when it changes: other formatting threads contend for its count.
            if !Arc::ptr_eq(&record.site, site) {
                record.site = Arc::clone(site);
            }
            if !Arc::ptr_eq(&record.launch, launch) {
                record.launch = Arc::clone(launch);
            }
            let header = self.header(run);
            (record.block, record.block_dim, record.time) =
                (header.block_index(), header.block_dim(), header.time);
            record.words.resize(run.words, 0);
            for (rank, lane) in lanes_of(run.lanes).enumerate() {
                record.thread = header.warp() * 32 + lane;
                for (index, word) in record.words.iter_mut().enumerate() {
                    *word = self.words[run.payload + index * count + rank];
                }
                visit(state, &record)?;
            }
        }
        Ok(())
    }

    /// For each batch, which of the default sinks takes it.
    pub(crate) fn routes(&self) -> impl Iterator<Item = Route> {
        self.runs
            .iter()
            .map(|run| self.sites[run.site as usize].properties().route)
    }

    /// The records whose arrays are to be saved.
    pub(crate) fn saved_records(&self) -> impl Iterator<Item = Record> {
        let runs = self
            .runs
            .iter()
            .filter(move |run| self.sites[run.site as usize].properties().is_saved);
        runs.flat_map(|run| lanes_of(run.lanes).map(|lane| self.record(run, lane)))
    }

    pub(crate) fn into_records(self) -> impl Iterator<Item = Record> + Send {
        let (mut run, mut taken) = (0, 0);
        std::iter::from_fn(move || {
            let current = self.runs.get(run)?;
            let lane = (current.lanes & !taken).trailing_zeros();
            taken |= 1 << lane;
            if taken == current.lanes {
                (run, taken) = (run + 1, 0);
            }
            Some(self.record(current, lane))
        })
    }

    /// The buffer, to be used again.
    pub(crate) fn into_words(self) -> Vec<u64> {
        self.words
    }
}
