//! The host's side of a ring, for a GPU and for the emulator alike.
//!
//! A [`Ring`] tells writers (the kernel threads that log) how to write, through a [`Handle`]. It has
//! one reader, which host threads take turns to use.

mod config;
mod control;
mod described;
mod drain;
mod feed;
mod filters;
mod handle;
mod hold_up;
mod kernels;
mod last_lines;
mod losses;
mod mailbox;
mod memory;
mod read_ahead;
mod reader;
mod scan;
mod shared;
#[cfg(test)]
mod tests;
mod tripwire;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

pub(crate) use config::{Config, words_for};
pub(crate) use drain::Drain;
pub(crate) use feed::Step;
use feed::{Feed, SharedFeed};
use filters::Listing;
pub(crate) use filters::{Filters, Subject};
pub(crate) use handle::Handle;
pub(crate) use kernels::Tag;
pub(crate) use memory::{Allocation, Device, HostWords, Region};
use reader::Reader;
use shared::Shared;

use crate::model::Error;
use crate::pipeline::{Delivery, Outlet};
use crate::util::{SPIN, lock, lock_within};
use gprint_decode::{Event, FaultCause, KernelLaunch, Sites, Source};

/// One circular buffer of batches, with all that the host needs to read it and to set its filters.
pub(crate) struct Ring {
    shared: Arc<Shared>,
    /// The state of syncs and reports. A thread that also needs the feed locks this first.
    reader: Mutex<Reader>,
    feed: Arc<SharedFeed>,
    /// A tail up to which the sinks have had all. Its release and acquire put their writes before those of a
    /// thread that relies on it.
    delivered: AtomicU64,
    /// The same, though no launch may have been ended there.
    passed_on: AtomicU64,
    /// Relaxed: the logger's state is locked wherever it is used.
    may_have_unlisted: AtomicBool,
}

impl Ring {
    pub(crate) fn new(
        source: Source,
        config: Config,
        device: Arc<dyn Device>,
        outlet: Arc<Outlet>,
    ) -> Result<Self, Error> {
        let words = Region::new(&device, config.words, config.memory)?;
        let shared = Arc::new(Shared::new(source, config, &words, &device, outlet)?);
        let feed = SharedFeed::new(Feed::new(&shared, words)?);
        let reader = Mutex::new(Reader::new(&shared, &feed)?);
        Ok(Self {
            shared,
            reader,
            feed,
            delivered: AtomicU64::new(0),
            passed_on: AtomicU64::new(0),
            may_have_unlisted: AtomicBool::new(false),
        })
    }

    pub(crate) fn outlet(&self) -> &Outlet {
        &self.shared.outlet
    }

    pub(crate) fn control(&self) -> &control::Control {
        &self.shared.control
    }

    fn reader(&self) -> MutexGuard<'_, Reader> {
        lock(&self.reader)
    }

    /// Enters calls in the device's table of places, muted or not as the filters say.
    pub(crate) fn add_places(
        &self,
        new: impl IntoIterator<Item = Subject>,
        filters: &Filters,
    ) -> Result<(), Error> {
        let mut places = self.shared.places();
        new.into_iter()
            .inspect(|place| self.shared.described().note_listed(place.id))
            .try_for_each(|place| places.add(place, filters))?;
        places.send(self.control())
    }

    /// Notes that some module's calls may be missing from the table.
    pub(crate) fn expect_unlisted(&self) {
        self.may_have_unlisted.store(true, Ordering::Relaxed);
    }

    /// A ring of another length to replace this one, with its places, numbers and last mark. Both may be
    /// written at once, so it is another source.
    pub(crate) fn successor(
        &self,
        id: u32,
        words: usize,
        filters: &Filters,
    ) -> Result<Self, Error> {
        let old = &self.shared;
        let (source, config) = (
            Source { id, ..old.source },
            Config {
                words,
                ..old.config
            },
        );
        let new = Self::new(
            source,
            config,
            old.control.device(),
            Arc::clone(&old.outlet),
        )?;
        if self.may_have_unlisted.load(Ordering::Relaxed) {
            new.expect_unlisted();
        }
        new.add_places(old.places().subjects().cloned(), filters)?;
        if let Some(grid) = old.kernels.first_grid() {
            new.shared.kernels.set_first_grid(grid);
        }
        new.control().copy_mark(&old.control).map(|()| new)
    }

    /// Sends the filters to the control block, and gives the handle that goes with them.
    pub(crate) fn apply(&self, filters: &Filters) -> Result<Handle, Error> {
        let mut places = self.shared.places();
        places.update_all(filters);
        places.send(self.control())?;
        self.shared.described().set_wanted(&filters.sites);
        self.shared.note_limit(filters);
        self.shared.kernels.set_focus(&filters.focus);
        // The emulator counts its grids from 1.
        let emulated = self.shared.source.device.is_none().then_some(1);
        let first_grid = emulated.or_else(|| self.shared.kernels.first_grid());
        self.control()
            .write_filters(filters.limit, &filters.focus, first_grid)?;
        let listing = match self.may_have_unlisted.load(Ordering::Relaxed) {
            _ if emulated.is_some() => Listing::AsTheyRun,
            true => Listing::Partial,
            false => Listing::Whole,
        };
        let switches = places.gate(filters, listing);
        Ok(handle::describe(self.control(), switches))
    }

    /// Numbers the launches from the one after a tag, which has just ended and is the ring's first.
    pub(crate) fn number_from_tag(&self) -> Result<(), Error> {
        let Some(grid) = self.shared.mailbox.only_tagged_grid() else {
            return Ok(());
        };
        self.shared.kernels.set_first_grid(grid);
        self.control().set_picked(grid, None)
    }

    /// Remembers a launch that is about to be made, and gives what its tag is to write.
    pub(crate) fn add_launch(&self, launch: KernelLaunch) -> Tag {
        self.shared.kernels.add(launch)
    }

    /// Forgets a launch that failed, so that the next can't take its name.
    pub(crate) fn revoke_launch(&self, tag: Tag) {
        self.shared.kernels.revoke(tag);
    }

    /// Names a launch whose grid id the host knows, by writing what a tag would.
    pub(crate) fn name_launch(&self, grid: u32, launch: KernelLaunch) -> Result<(), Error> {
        let tag = self.add_launch(launch);
        self.shared.mailbox.set_ticket(grid, tag.ticket);
        self.control().set_picked(grid, Some(tag.is_picked))
    }

    /// The names of the filters that hide every call so far, if there are calls and all are hidden.
    pub(crate) fn filters_hiding_all(&self) -> Option<String> {
        let places = self.shared.places();
        match self.shared.described().are_all_hidden() {
            Some(false) => None,
            Some(true) if places.subjects().next().is_none() => Some("GPRINT_SITES".into()),
            _ => places.are_all_hidden().then(|| places.hiding_filters()),
        }
    }

    /// Whether the ring has places, and `sites` picks none of them.
    pub(crate) fn none_picked(&self, sites: &Sites) -> bool {
        self.shared.places().none_picked(sites)
            && self.shared.described().are_all_hidden() != Some(false)
    }

    /// Sends on what is ready, unless another thread is reading.
    pub(crate) fn poll(&self) -> Step {
        match self.shared.config.is_live() {
            true => self.feed.poll(),
            false => Step::Nothing,
        }
    }

    /// Whether [`Ring::pass_on_news`] would pass anything on, or a failed assert has yet to be reported.
    pub(crate) fn has_news(&self) -> bool {
        let has_batches = |feed: &Feed| {
            feed.tail() != self.passed_on.load(Ordering::Acquire)
                || feed.has_unread_below(feed.tail() + 1)
        };
        self.shared.config.is_live() && has_batches(&self.feed.lock())
            || self.has_failures() && !self.has_crashed()
    }

    /// Delivers the batches that are ready, up to a lap of them. It ends no launch, and calls no CUDA.
    pub(crate) fn pass_on_news(&self) -> Result<(), Error> {
        let (mut tail, mut watch) = (self.feed.lock().tail(), self.outlet().watch());
        let lap_end = tail + self.shared.config.words as u64;
        while self.shared.config.is_live() && tail < lap_end {
            let mut feed = self.feed.lock();
            let step = feed.step();
            tail = feed.tail();
            match step {
                Step::Nothing => break,
                Step::Blocked => watch.check()?,
                Step::Plenty | Step::Some => {}
            }
        }
        self.outlet().flush()?;
        self.passed_on.store(tail, Ordering::Release);
        Ok(())
    }

    /// Delivers everything that has been reserved, with the counts of what was not written, and ends
    /// the launches. The ring is open afterwards.
    pub(crate) fn flush(&self) -> Result<(), Error> {
        let cursor = self.control().cursor()?;
        self.reader().catch_up(cursor, None)?;
        self.end_launches()?.wait()
    }

    /// As [`Ring::flush`], for the launches that the caller has seen end. If they logged little, it
    /// makes no copy from the device. The sinks may still be at work when it returns.
    pub(crate) fn sync(&self) -> Result<Delivery<'_>, Error> {
        self.sync_without_copies()
            .unwrap_or_else(|| self.sync_with_copies())
    }

    /// The part of [`Ring::sync`] that no hung kernel can hold up. `None` if it is not enough.
    pub(crate) fn sync_without_copies(&self) -> Option<Result<Delivery<'_>, Error>> {
        lock_within(&self.reader, SPIN)?.catch_up_within_wire()?;
        Some(self.end_launches())
    }

    /// As [`Ring::sync`], after a wait of the program's own. If nothing was logged it costs next to
    /// nothing. It copies from the device only if `can_copy` says that no other stream holds that up.
    pub(crate) fn deliver_so_far(&self, can_copy: impl FnOnce() -> bool) -> Result<(), Error> {
        let tail =
            lock_within(&self.reader, SPIN).and_then(|mut reader| reader.catch_up_within_wire());
        match tail {
            // A dump counts the waits, as they tell a graph's silent replays apart.
            Some(tail)
                if tail == self.delivered.load(Ordering::Acquire) && !self.outlet().has_dump() =>
            {
                Ok(())
            }
            Some(tail) => {
                self.end_launches()?.wait()?;
                self.delivered.store(tail, Ordering::Release);
                Ok(())
            }
            None if self.has_crashed() => Ok(()),
            None if can_copy() => self.sync_with_copies()?.wait(),
            None => {
                self.reader().read_without_copies()?;
                self.end_launches()?.wait()
            }
        }
    }

    pub(crate) fn source(&self) -> Source {
        self.shared.source
    }

    /// The rest of [`Ring::sync`], which copies the cursor from the device. The reader is unlocked
    /// during that copy, for syncs that need none.
    pub(crate) fn sync_with_copies(&self) -> Result<Delivery<'_>, Error> {
        if self.shared.has_budgets() {
            // A graph's next replay has the same grid id, and is due a new budget.
            let places = self.shared.places().indices();
            self.control().renew_budgets(places)?;
        }
        let wire = self.reader().next_wire();
        wire.map_or(Ok(()), |wire| self.control().lay_tripwire(wire))?;
        let cursor = self.control().cursor()?;
        self.reader().catch_up(cursor, wire)?;
        self.end_launches()
    }

    fn end_launches(&self) -> Result<Delivery<'_>, Error> {
        let source = self.shared.source;
        self.outlet().deliver(Event::Sync { source })
    }

    /// Reports a time-out: delivers what the running launch has logged, and says where its threads are.
    /// Without `can_copy`, it reads only what is in host memory.
    pub(crate) fn time_out(&self, waited: Duration, can_copy: bool) -> Error {
        /// How long to wait for a thread that is reading, or whose copy the kernel holds up.
        const BUSY_WAIT: Duration = Duration::from_millis(500);
        let reader = lock_within(&self.reader, BUSY_WAIT);
        let read = match reader.filter(|_| self.shared.are_places_free(BUSY_WAIT)) {
            Some(mut reader) if can_copy => {
                (self.control().cursor()).and_then(|cursor| reader.catch_up(cursor, None))
            }
            Some(mut reader) => reader.read_without_copies(),
            None => Ok(()),
        };
        match read {
            Ok(()) | Err(Error::SinkStuck { .. }) => {
                self.shared
                    .deliver_fault(FaultCause::Timeout(waited), false, |_| Vec::new())
            }
            Err(error) => error,
        }
    }

    /// Reports a crash, after delivering all that can still be read. No thread of the device will run
    /// again.
    pub(crate) fn crash(&self, cause: FaultCause) -> Error {
        let _shedding = self.outlet().start_shedding();
        self.reader().crash(cause)
    }

    pub(crate) fn has_crashed(&self) -> bool {
        self.reader().has_crashed()
    }

    /// Delivers what kernels left in host memory, once their context has been destroyed.
    pub(crate) fn orphan(&self) -> Result<(), Error> {
        let _shedding = self.outlet().start_shedding();
        self.reader().orphan()?;
        self.end_launches()?.wait()
    }

    /// Whether a thread has reported a failed assert or a panic.
    pub(crate) fn has_failures(&self) -> bool {
        !self.shared.mailbox.failures().is_empty()
    }

    /// Tells writers that the ring will not be read again, so that none waits for room.
    pub(crate) fn abandon(&self) {
        self.feed.lock().stop();
    }
}
