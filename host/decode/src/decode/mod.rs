//! Turns events into records and notices. It knows nothing of CUDA, and trusts none of its input.
//!
//! Its memory is bounded however many sources there are: by [`SOURCES_BYTES`], by the sort's limit,
//! and by the bounds on unfinished long records.

mod fragments;
mod sort;
mod source;
mod spill;
mod tables;
mod tiles;
mod whereabouts;

use std::collections::BTreeSet;
use std::sync::Arc;

use source::SourceState;
pub use tables::Decoded;
use tables::{Ready, Tables};

use crate::model::{Event, LossCause, Notice, Order, SORT_BYTES, Site, Source};
use crate::text::DispFormat;

/// How many of the latest launch names are remembered.
pub const MAX_NAMES: usize = 1 << 16;
/// The most memory for all sources together: for their launches, their last lines, and where their
/// threads last logged.
const SOURCES_BYTES: usize = 32 << 20;

/// While this lives, the launches that were running when it was made count as running, however far the
/// decoder has gone on.
#[derive(Debug)]
pub struct Running(Vec<Arc<()>>);

impl Running {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        64 + size_of_val(self.0.as_slice())
    }
}

/// Turns events into records and notices. `push` an event, then `pop` until nothing is left.
pub struct Decoder {
    /// The order of records, for the sources that have not been seen yet.
    pub order: Order,
    /// The most bytes of records that are held in memory to be sorted.
    sort_bytes: usize,
    /// The format of each `gdisp!` that names none, for the sites that have not been seen yet.
    pub disp: DispFormat,
    tables: Tables,
    /// Each source's state, in the order first seen, with the number of its latest event.
    sources: Vec<(SourceState, u64)>,
    events: u64,
    /// The GPUs that any event has come from.
    pub(crate) gpus: BTreeSet<u32>,
}

impl Decoder {
    /// A decoder at the start of a run.
    pub fn new(order: Order) -> Self {
        Self {
            order,
            sort_bytes: SORT_BYTES,
            disp: DispFormat::default(),
            tables: Tables::default(),
            sources: Vec::new(),
            events: 0,
            gpus: BTreeSet::new(),
        }
    }

    /// A decoder that starts in the middle of a run, and so won't say that nothing was logged.
    pub fn without_history() -> Self {
        let mut decoder = Self::new(Order::Arrival);
        decoder.tables.has_forgotten = true;
        decoder
    }

    /// Takes the next event.
    pub fn push(&mut self, event: Event) {
        match event {
            Event::Site(site) => self.tables.add_site(site.with_disp(self.disp)),
            Event::Name { id, text } => {
                self.tables.names.insert(id, text);
                if self.tables.names.len() > MAX_NAMES {
                    self.tables.names.pop_first();
                }
            }
            Event::Loss(mut loss) => {
                // Release the records held for sorting first. A loss is reported just before a sync,
                // and reads best after the records that were kept.
                for (state, _) in &mut self.sources {
                    if [0, state.source.id].contains(&loss.source) {
                        state.release(&mut self.tables);
                        state.note_loss(&mut loss);
                    }
                }
                self.tables
                    .report_counts(loss.cause, loss.count, loss.exact, &loss.places);
                // A graph's next replay would fill these up with its own parts.
                let cut = (self.tables.tiles).abandon(|source| [0, source].contains(&loss.source));
                self.tables.report_loss(LossCause::TileCut, cut, true, &[]);
            }
            Event::Kernels { source, launches } => {
                self.with(source, |state, _| state.name_kernels(launches))
            }
            Event::FirstGrid { source, grid } => {
                self.with(source, |state, _| state.first_grid = Some(grid))
            }
            Event::Batches { source, words } => {
                self.with(source, |state, tables| state.batches(words, tables))
            }
            Event::Gap { source } => _ = self.tables.fragments.abandon(source),
            Event::Filters(_) => {}
            Event::Sync { source } => self.with(source, SourceState::sync),
            Event::Fault {
                source,
                cause,
                ring_lost,
                failures,
                filters,
            } => {
                self.with(source, |state, tables| {
                    state.fault(cause, ring_lost, failures, filters, tables)
                });
            }
        }
    }

    pub(crate) fn sites(&self) -> &[Arc<Site>] {
        &self.tables.sites
    }

    pub(crate) fn running(&self) -> Running {
        let states = self.sources.iter().map(|known| &known.0);
        Running(states.map(|state| Arc::clone(&state.running)).collect())
    }

    /// Queues a notice behind what is ready.
    pub(crate) fn notify(&mut self, notice: Notice) {
        self.tables.notify(notice);
    }

    /// Drops every source's unfinished long records. It is called where events may be missing, as in a
    /// damaged dump.
    pub(crate) fn gap(&mut self) {
        self.tables.fragments.abandon_all();
    }

    /// Ends the input: releases the records held for sorting, and reports unfinished ones as lost.
    pub fn finish(&mut self) {
        for (mut state, _) in self.sources.drain(..) {
            state.finish(&mut self.tables);
        }
        let unfinished = self.tables.fragments.abandon_all();
        self.tables
            .report_loss(LossCause::Interrupted, unfinished, false, &[]);
    }

    fn with(&mut self, source: Source, action: impl FnOnce(&mut SourceState, &mut Tables)) {
        let known = self
            .sources
            .iter()
            .rposition(|known| known.0.source == source);
        let index = known.unwrap_or_else(|| {
            self.sources
                .push((SourceState::new(source, self.order, &self.tables), 0));
            self.gpus.extend(source.device);
            self.sources.len() - 1
        });
        self.events += 1;
        self.sources[index].1 = self.events;
        action(&mut self.sources[index].0, &mut self.tables);
        self.keep_bounds();
    }

    /// Keeps memory within its bounds: moves records held for sorting to a file, and forgets whole
    /// sources, the idle ones first. No record is lost by it.
    fn keep_bounds(&mut self) {
        while self.tables.held_bytes > self.sort_bytes
            && let Some((state, _)) = self
                .sources
                .iter_mut()
                .max_by_key(|known| known.0.held_bytes())
        {
            if !state.spill(&mut self.tables) {
                state.split_sort(&mut self.tables);
            }
        }
        let mut bytes: usize = self.sources.iter().map(|known| known.0.bytes()).sum();
        while bytes > SOURCES_BYTES
            && let Some(index) = (0..self.sources.len())
                .min_by_key(|&index| (self.sources[index].0.is_running(), self.sources[index].1))
        {
            let (mut state, _) = self.sources.remove(index);
            bytes -= state.bytes();
            state.split_sort(&mut self.tables);
            state.pass_on_all(&mut self.tables);
            self.tables.has_forgotten = true;
        }
    }

    /// Takes the next batches, notice or sync, if one is ready.
    pub fn pop(&mut self) -> Option<Decoded> {
        loop {
            match self.tables.ready.pop_front()? {
                Ready::One(decoded) => return Some(decoded),
                Ready::Sorted(mut sorted) => match sorted.next() {
                    Ok(Some(buffer)) => {
                        self.tables.ready.push_front(Ready::Sorted(sorted));
                        return Some(Decoded::Batches(buffer));
                    }
                    Ok(None) => {}
                    Err(_) => self
                        .tables
                        .report_loss(LossCause::TemporaryFile, 1, false, &[]),
                },
            }
        }
    }
}
