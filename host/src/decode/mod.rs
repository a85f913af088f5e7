//! Turns events into records and notices. It knows nothing of CUDA, and trusts none of its input.

mod chunk;
mod fragments;
mod sort;
mod source;
mod whereabouts;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use chunk::Chunk;
use sort::Sorted;
use source::SourceState;

use crate::model::{Event, Loss, LossCause, Notice, Order, Site, Source};

/// How many of the latest launch names are remembered.
pub(crate) const MAX_NAMES: usize = 1 << 16;
/// How many rings are followed at once.
const MAX_SOURCES: usize = 256;

pub(crate) enum Decoded {
    Records(Chunk),
    Notice(Notice),
    Sync,
}

enum Ready {
    One(Decoded),
    Sorted(Sorted),
}

/// What all sources share.
#[derive(Default)]
struct Tables {
    /// Chunks keep a snapshot of it.
    sites: Arc<Vec<Arc<Site>>>,
    site_indices: FxHashMap<u64, u32>,
    names: BTreeMap<u32, Arc<str>>,
    launches: u64,
    ready: VecDeque<Ready>,
}

impl Tables {
    fn add_site(&mut self, site: Arc<Site>) {
        self.site_indices.entry(site.id).or_insert_with(|| {
            Arc::make_mut(&mut self.sites).push(site);
            self.sites.len() as u32 - 1
        });
    }

    fn notify(&mut self, notice: Notice) {
        self.ready.push_back(Ready::One(Decoded::Notice(notice)));
    }

    fn report_loss(&mut self, cause: LossCause, count: u64, exact: bool, places: &[(u64, u64)]) {
        if count == 0 {
            return;
        }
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

/// Push an event, then take all that it gives.
pub(crate) struct Decoder {
    order: Order,
    tables: Tables,
    sources: Vec<SourceState>,
}

impl Decoder {
    pub(crate) fn new(order: Order) -> Self {
        Self {
            order,
            tables: Tables::default(),
            sources: Vec::new(),
        }
    }

    pub(crate) fn push(&mut self, event: Event) {
        match event {
            Event::Site(site) => self.tables.add_site(site),
            Event::Name { id, text } => {
                self.tables.names.insert(id, text);
                if self.tables.names.len() > MAX_NAMES {
                    self.tables.names.pop_first();
                }
            }
            Event::Loss(loss) => {
                // A loss is learnt just before a sync, and reads best after the records that were kept.
                self.sources
                    .iter_mut()
                    .for_each(|state| state.release(&mut self.tables));
                self.tables
                    .report_loss(loss.cause, loss.count, loss.exact, &loss.places);
            }
            Event::Batches { source, words } => {
                self.with(source, |state, tables| state.batches(words, tables))
            }
            Event::Gap { source } => self.with(source, |state, _| state.gap()),
            Event::Sync { source } => self.with(source, SourceState::sync),
            Event::Fault {
                source,
                cause,
                ring_lost,
                failures,
            } => {
                self.with(source, |state, tables| {
                    state.fault(cause, ring_lost, failures, tables)
                });
            }
        }
    }

    /// For the sources that have yet to be seen.
    pub(crate) fn set_order(&mut self, order: Order) {
        self.order = order;
    }

    /// Queues a notice behind what is ready.
    pub(crate) fn notify(&mut self, notice: Notice) {
        self.tables.notify(notice);
    }

    /// Events of any source may be missing here, as where a dump is damaged.
    pub(crate) fn gap(&mut self) {
        self.sources.iter_mut().for_each(SourceState::gap);
    }

    /// No more events will come: gives up all that is held.
    pub(crate) fn finish(&mut self) {
        for mut state in self.sources.drain(..) {
            state.finish(&mut self.tables);
        }
    }

    fn with(&mut self, source: Source, action: impl FnOnce(&mut SourceState, &mut Tables)) {
        let index = self
            .sources
            .iter()
            .position(|state| state.source == source)
            .unwrap_or_else(|| {
                if self.sources.len() == MAX_SOURCES {
                    self.sources.remove(0).finish(&mut self.tables);
                }
                self.sources.push(SourceState::new(source, self.order));
                self.sources.len() - 1
            });
        action(&mut self.sources[index], &mut self.tables);
    }

    /// The next thing that the events so far have given.
    pub(crate) fn pop(&mut self) -> Option<Decoded> {
        loop {
            match self.tables.ready.pop_front()? {
                Ready::One(decoded) => return Some(decoded),
                Ready::Sorted(mut sorted) => {
                    if let Some(chunk) = sorted.next() {
                        self.tables.ready.push_front(Ready::Sorted(sorted));
                        return Some(Decoded::Records(chunk));
                    }
                }
            }
        }
    }
}
