//! What the pipeline's threads and its outlet have in common.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use gprint_decode::progress::Progress;
use gprint_decode::{Event, Site};
use rustc_hash::FxHashMap;

use super::taps::Taps;
use super::voices::Voices;
use crate::model::Error;
use crate::util::{Pool, lock};

/// Every call site so far. It only grows, and each thread takes the new ones before an event.
#[derive(Default)]
struct Registry {
    by_id: FxHashMap<u64, usize>,
    in_order: Vec<Arc<Site>>,
}

/// The state that the pipeline's threads share. Only the output thread writes the counters, and they
/// guard no memory, so they are relaxed.
pub(super) struct Shared {
    registry: Mutex<Registry>,
    /// Sink errors that no sync has returned yet.
    errors: Mutex<VecDeque<Error>>,
    arrivals: AtomicU64,
    /// Records that the output thread has taken from its queue, and the sinks have not had.
    in_hand: AtomicU64,
    pub(super) words: Pool<Vec<u64>>,
    pub(super) voices: Voices,
    pub(super) taps: Mutex<Taps>,
}

impl Shared {
    pub(super) fn new(buffers: usize, progress: &Arc<Progress>) -> Self {
        Self {
            registry: Mutex::default(),
            errors: Mutex::default(),
            arrivals: AtomicU64::new(0),
            in_hand: AtomicU64::new(0),
            words: Pool::new(buffers),
            voices: Voices::new(progress),
            taps: Mutex::default(),
        }
    }

    pub(super) fn register(&self, site: Site) -> Result<Arc<Site>, Error> {
        let Registry { by_id, in_order } = &mut *lock(&self.registry);
        let index = *by_id.entry(site.id()).or_insert(in_order.len());
        match in_order.get(index) {
            Some(known) if **known != site => {
                let (first, second) = (known.to_string(), site.to_string());
                return Err(Error::Collision { first, second });
            }
            Some(_) => {}
            None => in_order.push(Arc::new(site)),
        }
        Ok(Arc::clone(&in_order[index]))
    }

    /// The sites after the first `taken`, as events. It adds their number to `taken`.
    pub(super) fn new_sites(&self, taken: &mut usize) -> impl Iterator<Item = Event> + use<> {
        let new = lock(&self.registry).in_order[*taken..].to_vec();
        *taken += new.len();
        new.into_iter().map(Event::Site)
    }

    pub(super) fn report(&self, error: io::Error) {
        const KEPT_ERRORS: usize = 8;
        let mut errors = lock(&self.errors);
        if errors.len() < KEPT_ERRORS {
            errors.push_back(Error::Sink(error));
        }
    }

    /// Keeps an error for a sync to return, however many are waiting. Unlike `report`, it can't be
    /// crowded out by errors from saving single arrays.
    pub(super) fn report_end(&self, error: io::Error) {
        lock(&self.errors).push_back(Error::Sink(error));
    }

    pub(super) fn take_error(&self) -> Option<Error> {
        lock(&self.errors).pop_front()
    }

    /// The output thread has taken a loss, or batches with this many records for the sinks.
    pub(super) fn note_arrival(&self, records: u64) {
        self.arrivals.store(self.arrivals() + 1, Ordering::Relaxed);
        self.in_hand
            .store(self.records_in_hand() + records, Ordering::Relaxed);
    }

    pub(super) fn note_written(&self, records: u64) {
        self.in_hand.store(
            self.records_in_hand().saturating_sub(records),
            Ordering::Relaxed,
        );
    }

    pub(super) fn arrivals(&self) -> u64 {
        self.arrivals.load(Ordering::Relaxed)
    }

    pub(super) fn records_in_hand(&self) -> u64 {
        self.in_hand.load(Ordering::Relaxed)
    }
}
