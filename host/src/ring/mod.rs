//! The host's side of a ring, for a GPU and for the emulator alike.
//!
//! A [`Ring`] tells writers how to write, through a [`Handle`], and has one reader, which threads
//! take turns to use.

mod control;
mod drain;
mod feed;
mod filters;
mod handle;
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

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

pub(crate) use drain::Drain;
pub(crate) use feed::Step;
pub(crate) use filters::{Filters, Subject};
pub(crate) use handle::Handle;
pub(crate) use memory::{Allocation, Device, HostWords, Region};
use reader::Reader;
use shared::Shared;
pub(crate) use shared::{Config, words_for};

use crate::model::{Error, Event, FaultCause, Sites, Source};
use crate::pipeline::{Delivery, Outlet};
use crate::util::lock;

pub(crate) struct Ring {
    shared: Arc<Shared>,
    reader: Mutex<Reader>,
    /// How many threads want the reader. The drain thread stands aside for them. Only a hint.
    readers_waiting: AtomicUsize,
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
        Ok(Self {
            reader: Mutex::new(Reader::new(&shared, words)?),
            readers_waiting: AtomicUsize::new(0),
            shared,
        })
    }

    pub(crate) fn outlet(&self) -> &Outlet {
        &self.shared.outlet
    }

    pub(crate) fn control(&self) -> &control::Control {
        &self.shared.control
    }

    fn reader(&self) -> MutexGuard<'_, Reader> {
        self.readers_waiting.fetch_add(1, Ordering::Relaxed);
        let reader = lock(&self.reader);
        self.readers_waiting.fetch_sub(1, Ordering::Relaxed);
        reader
    }

    /// Enters calls in the device's table of places, muted or not as the filters say.
    pub(crate) fn add_places(
        &self,
        new: impl IntoIterator<Item = Subject>,
        filters: &Filters,
    ) -> Result<(), Error> {
        let places = &mut self.shared.setup().places;
        new.into_iter()
            .try_for_each(|place| places.add(place, filters))?;
        places.send(self.control())
    }

    /// Applies the filters to the table of places, and gives the handle that goes with them.
    pub(crate) fn apply(&self, filters: &Filters) -> Result<Handle, Error> {
        let mut setup = self.shared.setup();
        setup.places.update_all(filters);
        setup.places.send(self.control())?;
        self.shared.note_limit(filters);
        Ok(handle::describe(&self.shared, &setup, filters))
    }

    /// Whether the ring has places, and `sites` picks none of them.
    pub(crate) fn none_picked(&self, sites: &Sites) -> bool {
        self.shared.setup().places.none_picked(sites)
    }

    /// Whether a limit has ever been set.
    pub(crate) fn has_budgets(&self) -> bool {
        self.shared.has_budgets()
    }

    /// Sends on what is ready, unless another thread is reading.
    pub(crate) fn poll(&self) -> Step {
        if !self.shared.config.is_live() || self.readers_waiting.load(Ordering::Relaxed) > 0 {
            return Step::Nothing;
        }
        self.reader
            .try_lock()
            .map_or(Step::Nothing, |mut reader| reader.step())
    }

    /// Delivers everything that has been reserved, with the counts of what was not written, and ends
    /// the launches. The ring is open afterwards.
    pub(crate) fn flush(&self) -> Result<(), Error> {
        self.read_to_cursor()?;
        self.end_launches()?.wait()
    }

    /// As [`Ring::flush`], for the launches that the caller has seen end. If they logged little, it
    /// makes no copy from the device. The sinks may still be at work when it returns.
    pub(crate) fn sync(&self) -> Result<Delivery<'_>, Error> {
        let mut reader = self.reader();
        if !reader.catch_up_within_wire() {
            let wire = reader.next_wire();
            // A copy can be held up for long, and the drain thread needs the reader meanwhile.
            drop(reader);
            wire.map_or(Ok(()), |wire| self.control().lay_tripwire(wire))?;
            let cursor = self.control().cursor()?;
            reader = self.reader();
            reader.catch_up(cursor, wire)?;
        }
        reader.note_sync();
        drop(reader);
        self.end_launches()
    }

    fn read_to_cursor(&self) -> Result<(), Error> {
        let cursor = self.control().cursor()?;
        self.reader().catch_up(cursor, None)
    }

    fn end_launches(&self) -> Result<Delivery<'_>, Error> {
        let source = self.shared.source;
        self.outlet().deliver(Event::Sync { source })
    }

    /// A launch is still running: delivers what it has logged, and reports where it is.
    /// Without `can_copy`, it makes do with what is in host memory.
    pub(crate) fn time_out(&self, waited: Duration, can_copy: bool) -> Error {
        let read = if can_copy {
            self.read_to_cursor()
        } else {
            self.reader().read_without_copies()
        };
        match read {
            Ok(()) | Err(Error::SinkStuck { .. }) => self
                .shared
                .deliver_fault(FaultCause::Timeout(waited), false),
            Err(error) => error,
        }
    }

    /// No thread of the device will run again: delivers all that can be had, and reports the fault.
    pub(crate) fn crash(&self, cause: FaultCause) -> Error {
        self.reader().crash(cause)
    }

    pub(crate) fn has_crashed(&self) -> bool {
        self.reader().has_crashed()
    }

    /// The device is gone, and its kernels with it: delivers what they left in host memory.
    pub(crate) fn orphan(&self) -> Result<(), Error> {
        self.reader().read_remains()?;
        self.end_launches()?.wait()
    }

    /// No one will read the ring again, so no writer is to wait for that.
    pub(crate) fn abandon(&self) {
        let _reader = self.reader();
        self.shared.mailbox.say_host_is_gone();
    }

    /// Gives the ring other words. No kernel is running, and it has just been flushed. Returns the
    /// old words, to be kept until no handle names them.
    pub(crate) fn resize(&self, words: usize) -> Result<Region, Error> {
        self.reader().resize(words)
    }
}
