//! A buffer of many records, still in the layout of their batches, with an index of those.

use std::sync::Arc;

use gprint_wire::batch::{HEADER_WORDS, Header};
use rustc_hash::FxHashMap;

use super::columns::Payload;
use crate::model::{Launch, Record, Site};
use crate::util::lanes_of;

/// A batch of whole records, as indices into its [`Batches`].
#[derive(Clone, Copy)]
pub(crate) struct Offsets {
    pub(crate) header: usize,
    pub(crate) payload: usize,
    /// How many words of payload each lane has.
    pub(crate) words: usize,
    pub(crate) lanes: u32,
    pub(crate) site: u32,
    pub(crate) launch: u32,
}

/// Batches that came together.
pub struct Batches {
    pub(crate) words: Vec<u64>,
    pub(crate) index: Vec<Offsets>,
    pub(crate) sites: Arc<Vec<Arc<Site>>>,
    pub(crate) launches: Vec<Arc<Launch>>,
}

/// The records that some lanes of one warp logged together.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    batches: &'a Batches,
    pub(crate) offsets: &'a Offsets,
}

/// How many records end in these batches, which are laid out as in a ring.
pub fn count_records(mut words: &[u64]) -> u64 {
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

impl Batches {
    pub(crate) fn new(words: Vec<u64>, sites: &Arc<Vec<Arc<Site>>>) -> Self {
        Self {
            words,
            index: Vec::new(),
            sites: Arc::clone(sites),
            launches: Vec::new(),
        }
    }

    /// The index of `launch` in `launches`. It is appended unless it is the last.
    pub(crate) fn launch_index(&mut self, launch: &Arc<Launch>) -> u32 {
        if !(self.launches.last()).is_some_and(|last| Arc::ptr_eq(last, launch)) {
            self.launches.push(Arc::clone(launch));
        }
        self.launches.len() as u32 - 1
    }

    /// Gives them a list of just their own sites. While they share the decoder's, each new site has to
    /// copy that.
    pub(crate) fn with_own_sites(mut self) -> Self {
        let (mut sites, mut indices, mut last) = (Vec::new(), FxHashMap::default(), None);
        for batch in &mut self.index {
            let index = match last {
                Some((site, index)) if site == batch.site => index,
                _ => *indices.entry(batch.site).or_insert_with(|| {
                    sites.push(Arc::clone(&self.sites[batch.site as usize]));
                    sites.len() as u32 - 1
                }),
            };
            (last, batch.site) = (Some((batch.site, index)), index);
        }
        self.sites = Arc::new(sites);
        self
    }

    /// How many batches there are.
    pub fn count(&self) -> usize {
        self.index.len()
    }

    /// How many records they have.
    pub fn records(&self) -> u64 {
        let records = |batch: &Offsets| u64::from(batch.lanes.count_ones());
        self.index.iter().map(records).sum()
    }

    /// About how much memory they take.
    pub fn bytes(&self) -> usize {
        size_of_val(self.words.as_slice()) + size_of_val(self.index.as_slice()) + 512
    }

    /// The batch with this index.
    #[inline]
    pub fn get(&self, index: usize) -> Batch<'_> {
        Batch {
            batches: self,
            offsets: &self.index[index],
        }
    }

    /// Each batch, in order.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Batch<'_>> {
        (self.index.iter()).map(|offsets| Batch {
            batches: self,
            offsets,
        })
    }

    /// Each record, in order.
    pub fn into_records(self) -> impl Iterator<Item = Record> + Send {
        let (mut index, mut taken) = (0, 0);
        std::iter::from_fn(move || {
            let batch = (index < self.count()).then(|| self.get(index))?;
            let lane = (batch.lanes() & !taken).trailing_zeros();
            taken |= 1 << lane;
            if taken == batch.lanes() {
                (index, taken) = (index + 1, 0);
            }
            Some(batch.to_record(lane))
        })
    }

    /// The buffer, to be used again.
    pub fn into_words(self) -> Vec<u64> {
        self.words
    }
}

impl<'a> Batch<'a> {
    /// The call that wrote it.
    #[inline]
    pub fn site(self) -> &'a Arc<Site> {
        &self.batches.sites[self.offsets.site as usize]
    }

    /// The launch that wrote it.
    #[inline]
    pub fn launch(self) -> &'a Arc<Launch> {
        &self.batches.launches[self.offsets.launch as usize]
    }

    /// Its block, warp and time. For the lanes and the length, see the methods below.
    #[inline]
    pub fn header(self) -> &'a Header {
        let words = &self.batches.words[self.offsets.header..][..HEADER_WORDS];
        bytemuck::from_bytes(bytemuck::cast_slice(words))
    }

    /// A bit for each lane that has a record: see [`lanes_of`].
    #[inline]
    pub fn lanes(self) -> u32 {
        self.offsets.lanes
    }

    /// How many words each record has.
    #[inline]
    pub fn record_words(self) -> usize {
        self.offsets.words
    }

    /// Whether one of its records may take tens of megabytes once it is decoded.
    #[inline]
    pub fn is_large(self) -> bool {
        self.offsets.words >= self.site().large_words
    }

    /// Its records' values, as the kernel wrote them.
    #[inline]
    pub fn payload(self) -> Payload<'a> {
        let records = self.lanes().count_ones() as usize;
        let words = &self.batches.words[self.offsets.payload..][..self.offsets.words * records];
        Payload { words, records }
    }

    /// The words of one lane's record.
    #[inline]
    pub(crate) fn lane_words(self, lane: u32) -> impl Iterator<Item = u64> {
        let rank = (self.lanes() & ((1 << lane) - 1)).count_ones();
        self.payload().record(rank as usize)
    }

    /// A lane's record.
    pub fn to_record(self, lane: u32) -> Record {
        let words = self.lane_words(lane).collect();
        Record {
            words,
            ..self.to_origin(lane)
        }
    }

    /// A lane's record without its values: only where and when it was logged.
    pub fn to_origin(self, lane: u32) -> Record {
        let header = self.header();
        Record {
            site: Arc::clone(self.site()),
            launch: Arc::clone(self.launch()),
            block: header.block_index(),
            block_dim: header.block_dim(),
            thread: header.warp() * 32 + lane,
            time: header.time,
            words: Vec::new(),
        }
    }

    /// As [`Batch::to_origin`]. It is made in `reused`, so that a loop allocates nothing.
    #[inline]
    pub fn origin(self, lane: u32, reused: &mut Option<Record>) -> &mut Record {
        let (header, site, launch) = (self.header(), self.site(), self.launch());
        let record = reused.get_or_insert_with(|| self.to_origin(lane));
        // Clone an `Arc` only when it changes: other threads contend for its count.
        if !Arc::ptr_eq(&record.site, site) {
            record.site = Arc::clone(site);
        }
        if !Arc::ptr_eq(&record.launch, launch) {
            record.launch = Arc::clone(launch);
        }
        (record.block, record.block_dim) = (header.block_index(), header.block_dim());
        (record.thread, record.time) = (header.warp() * 32 + lane, header.time);
        record.words.clear();
        record
    }

    /// As [`Batch::to_record`], made in `reused`.
    #[inline]
    pub fn record(self, lane: u32, reused: &mut Option<Record>) -> &Record {
        let record = self.origin(lane, reused);
        record.words.extend(self.lane_words(lane));
        record
    }

    /// Calls `visit` with each record, made in `reused`.
    #[inline]
    pub fn try_for_each<E>(
        self,
        reused: &mut Option<Record>,
        mut visit: impl FnMut(&Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let (record, payload) = (self.origin(0, reused), self.payload());
        let first_thread = record.thread;
        record.words.resize(self.offsets.words, 0);
        for (rank, lane) in lanes_of(self.lanes()).enumerate() {
            record.thread = first_thread + lane;
            for (index, word) in record.words.iter_mut().enumerate() {
                *word = payload.words[index * payload.records + rank];
            }
            visit(record)?;
        }
        Ok(())
    }
}
