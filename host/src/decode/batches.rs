//! A chunk's records as the viewer reads them: a batch at a time, and on any thread.

use std::sync::Arc;

use gprint_wire::batch::Header;
use rustc_hash::FxHashMap;

use super::chunk::{Chunk, Run};
use crate::model::{Record, Site};
use crate::value::Type;

/// A record is large if it may decode to more values than this.
const LARGE_VALUES: usize = 1 << 20;

/// The batches of one chunk.
pub struct Batches {
    chunk: Chunk,
    /// For each of the chunk's sites, the least length in words of a large record.
    large_words: Vec<usize>,
}

/// The records that some lanes of one warp logged together.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    batches: &'a Batches,
    run: &'a Run,
}

/// The most values that a byte of these types can decode to. `None` if there is no such bound, as a
/// list's elements take no bytes.
fn values_per_byte<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<usize> {
    let inner = |ty: &Type| match ty {
        Type::Scalar(_) | Type::Str | Type::CStr | Type::CEnum(_) => Some(0),
        Type::Array(_, element) | Type::Slice(element) if element.size() == Some(0) => None,
        Type::Array(_, inner)
        | Type::Slice(inner)
        | Type::View(_, inner)
        | Type::Styled(_, inner) => values_per_byte([&**inner]),
        Type::Range(_, part) | Type::Complex(part) => values_per_byte([&**part])?.checked_mul(2),
        Type::Tuple(members) => values_per_byte(members),
        Type::Struct(variant) => {
            values_per_byte(Vec::from_iter(variant.fields.iter().map(|field| &field.1)))
        }
        Type::Enum(variants) => {
            let fields = variants.iter().flat_map(|variant| &variant.fields);
            values_per_byte(Vec::from_iter(fields.map(|field| &field.1)))
        }
    };
    (types.into_iter()).try_fold(0usize, |sum, ty| {
        sum.checked_add(inner(ty)?)?.checked_add(1)
    })
}

impl Batches {
    pub(crate) fn new(mut chunk: Chunk) -> Self {
        // The chunk gets a list of just its own sites. While it shared the decoder's, each new site
        // would have to copy that.
        let (mut sites, mut indices, mut last) = (Vec::new(), FxHashMap::default(), None);
        for run in &mut chunk.runs {
            let index = match last {
                Some((site, index)) if site == run.site => index,
                _ => *indices.entry(run.site).or_insert_with(|| {
                    sites.push(Arc::clone(&chunk.sites[run.site as usize]));
                    sites.len() as u32 - 1
                }),
            };
            (last, run.site) = (Some((run.site, index)), index);
        }
        let large_words = |site: &Arc<Site>| {
            values_per_byte(&site.types).map_or(0, |values| LARGE_VALUES / 8 / values.max(1))
        };
        let large_words = sites.iter().map(large_words).collect();
        chunk.sites = Arc::new(sites);
        Self { chunk, large_words }
    }

    /// How many batches there are.
    pub fn count(&self) -> usize {
        self.chunk.runs.len()
    }

    /// About how much memory they take.
    pub fn bytes(&self) -> usize {
        self.chunk.bytes() + 512
    }

    /// The batch with this index.
    #[inline]
    pub fn get(&self, index: usize) -> Batch<'_> {
        let run = &self.chunk.runs[index];
        Batch { batches: self, run }
    }
}

impl<'a> Batch<'a> {
    /// The call that wrote it.
    #[inline]
    pub fn site(self) -> &'a Arc<Site> {
        &self.batches.chunk.sites[self.run.site as usize]
    }

    /// As [`Record::launch`].
    #[inline]
    pub fn launch(self) -> u64 {
        self.batches.chunk.launches[self.run.launch as usize].ordinal
    }

    /// Its block, warp and time. For the lanes and the length, see the methods below.
    #[inline]
    pub fn header(self) -> &'a Header {
        self.batches.chunk.header(self.run)
    }

    /// A bit for each lane that has a record.
    #[inline]
    pub fn lanes(self) -> u32 {
        self.run.lanes
    }

    /// How many words each record has.
    #[inline]
    pub fn record_words(self) -> usize {
        self.run.words
    }

    /// Whether one of its records may take tens of megabytes once it is decoded.
    #[inline]
    pub fn is_large(self) -> bool {
        self.run.words >= self.batches.large_words[self.run.site as usize]
    }

    /// The first word of every record, then the second of every record, and so on.
    #[inline]
    pub fn payload(self) -> &'a [u64] {
        let len = self.run.words * self.run.lanes.count_ones() as usize;
        &self.batches.chunk.words[self.run.payload..][..len]
    }

    /// A lane's record without its values: only where and when it was logged.
    #[inline]
    pub fn place(self, lane: u32, reused: &mut Option<Record>) -> &mut Record {
        let (chunk, header) = (&self.batches.chunk, self.header());
        let (site, launch) = (self.site(), &chunk.launches[self.run.launch as usize]);
        let no_words = || Run {
            words: 0,
            ..*self.run
        };
        let record = reused.get_or_insert_with(|| chunk.record(&no_words(), lane));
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

    /// A lane's record. It is made in `reused`, so that a loop allocates nothing.
    #[inline]
    pub fn record(self, lane: u32, reused: &mut Option<Record>) -> &Record {
        let record = self.place(lane, reused);
        (record.words).extend(self.batches.chunk.lane_words(self.run, lane));
        record
    }
}
