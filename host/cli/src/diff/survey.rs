//! A first look at a run: its sites, and its launches.

use std::sync::Arc;

use gprint_decode::batch::columns::Column;
use gprint_decode::dump::Piece;
use gprint_decode::{Record, Site};
use rustc_hash::FxHashMap;

use super::calls::wording;
use super::launches::Launches;
use crate::error::Result;
use crate::filter::Filter;
use crate::input::{Dump, failures};

/// A site that was reached.
pub struct KnownSite {
    /// One of its records, without the values.
    pub sample: Record,
    /// What it is known by in both runs, once [the calls are paired](super::calls).
    pub key: u64,
    /// Whether the other run's site of that key may be another call.
    pub is_guessed: bool,
    pub columns: Option<Box<[Column]>>,
}

#[derive(Default)]
pub struct Survey {
    pub sites: Vec<KnownSite>,
    /// By a site's id, its index in `sites`.
    pub indices: FxHashMap<u64, usize>,
    /// All the dump's sites, until the calls are paired.
    pub listed: Vec<Arc<Site>>,
    pub gpu_count: usize,
    pub has_large_record: bool,
    /// About how much memory its records would take, each with a key.
    pub record_bytes: u64,
}

impl Survey {
    /// Reads the whole run whatever the filters, so that they don't change how launches are paired.
    pub fn of(dump: &Dump, filter: &Filter, side: usize, launches: &mut Launches) -> Result<Self> {
        let (mut survey, mut reused, mut last) = (Self::default(), None, None);
        let (mut has_large_record, mut record_bytes) = (false, 0);
        let mut add = |record: &Record| {
            launches.add(
                side,
                record,
                survey.add_site(record),
                filter.picks_launch(record),
            );
        };
        let reader = dump.pieces("finding launches", |piece| {
            match piece {
                Piece::Batches(batches) => {
                    for batch in batches.iter() {
                        has_large_record |= batch.is_large();
                        record_bytes += u64::from(batch.lanes().count_ones())
                            * (300 + 8 * batch.record_words() as u64);
                        let call = (batch.site().id(), batch.launch().arrival());
                        if last.replace(call) != Some(call) {
                            add(batch.origin(batch.lanes().trailing_zeros(), &mut reused));
                        }
                    }
                }
                Piece::Notice(notice) => {
                    (failures(&notice).iter()).for_each(|failure| add(failure.record()));
                }
                Piece::Sync(_) => {}
            }
            true
        })?;
        survey.sites.shrink_to_fit();
        Ok(Self {
            listed: reader.sites().to_vec(),
            gpu_count: reader.gpu_count(),
            has_large_record,
            record_bytes,
            ..survey
        })
    }

    /// Returns the site's [`wording`].
    fn add_site(&mut self, record: &Record) -> u64 {
        let site = record.site();
        let index = *self.indices.entry(site.id()).or_insert_with(|| {
            self.sites.push(KnownSite {
                sample: record.with_words(Vec::new()),
                key: wording(site),
                is_guessed: false,
                columns: site.columns().map(|columns| columns[..].into()),
            });
            self.sites.len() - 1
        });
        self.sites[index].key
    }
}
