//! What the decoder keeps for all its sources together.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::fragments::Fragments;
use super::sort::Sorted;
use super::tiles::Tiles;
use crate::batch::Batches;
use crate::model::{Loss, LossCause, Notice, Site};

/// What a [`Decoder`](crate::Decoder) makes of events.
pub enum Decoded {
    /// Records.
    Batches(Batches),
    /// A notice.
    Notice(Notice),
    /// The program synced here.
    Sync,
}

pub(super) enum Ready {
    One(Decoded),
    Sorted(Box<Sorted>),
}

#[derive(Default)]
pub(super) struct Tables {
    /// Every site so far. Each buffer shares this list as it was when the buffer was made.
    pub(super) sites: Arc<Vec<Arc<Site>>>,
    pub(super) site_indices: FxHashMap<u64, u32>,
    pub(super) names: BTreeMap<u32, Arc<str>>,
    /// How many launches have been numbered.
    pub(super) launches: u64,
    pub(super) fragments: Fragments,
    pub(super) tiles: Tiles,
    /// The bytes of the records that are held to be sorted.
    pub(super) held_bytes: usize,
    /// Whether earlier events are unknown, because a source was forgotten or the decoder started in the
    /// middle of a run.
    pub(super) has_forgotten: bool,
    pub(super) ready: VecDeque<Ready>,
}

impl Tables {
    pub(super) fn add_site(&mut self, site: Arc<Site>) {
        self.site_indices.entry(site.id).or_insert_with(|| {
            Arc::make_mut(&mut self.sites).push(site);
            self.sites.len() as u32 - 1
        });
    }

    pub(super) fn notify(&mut self, notice: Notice) {
        self.ready.push_back(Ready::One(Decoded::Notice(notice)));
    }

    pub(super) fn report_loss(
        &mut self,
        cause: LossCause,
        count: u64,
        exact: bool,
        places: &[(u64, u64)],
    ) {
        if count > 0 {
            self.report_counts(cause, count, exact, places);
        }
    }

    /// Reports a loss even if its count is 0, which says that records may have been lost.
    pub(super) fn report_counts(
        &mut self,
        cause: LossCause,
        count: u64,
        exact: bool,
        places: &[(u64, u64)],
    ) {
        let mut counts: FxHashMap<u64, u64> = places.iter().copied().collect();
        let named = self
            .sites
            .iter()
            .filter_map(|site| Some((Arc::clone(site), counts.remove(&site.place)?)));
        let mut sites: Vec<_> = named.collect();
        // One error among a million prints must be named, so the level outranks the count.
        sites.sort_by_key(|(site, count)| {
            (site.level().unwrap_or(log::Level::Info), u64::MAX - count)
        });
        self.notify(Notice::Loss(Loss {
            cause,
            count,
            exact,
            sites,
        }));
    }
}
