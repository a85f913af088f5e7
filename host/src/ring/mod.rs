//! The host's side of a ring, for a GPU and for the emulator alike.

mod drain;
mod filters;
mod memory;
mod read_ahead;
mod reader;
mod scan;
#[cfg(test)]
mod tests;
mod tripwire;

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use gprint_wire::ring::{MAX_RING_BYTES, MIN_RING_BYTES, control, gate, handle, mailbox};

pub(crate) use drain::Drain;
use filters::Places;
pub(crate) use filters::{Filters, Place};
use memory::Remote;
pub(crate) use memory::{Device, HostWords, Region};
use reader::Reader;
pub(crate) use reader::Step;
use tripwire::Tripwire;

use crate::model::{Error, Memory, Overflow, Site, Sites, Source};
use crate::pipeline::Outlet;
use crate::util::lock;

pub(crate) type Handle = [u64; handle::WORDS];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) words: usize,
    pub(crate) memory: Memory,
    pub(crate) overflow: Overflow,
}

/// The length of a ring of at least `bytes`.
pub(crate) fn words_for(bytes: u64) -> Result<usize, Error> {
    let in_range = (MIN_RING_BYTES..=MAX_RING_BYTES).contains(&bytes);
    in_range
        .then(|| (bytes.next_power_of_two() / 8) as usize)
        .ok_or(Error::RingSize { bytes })
}

/// The locks are taken in the order of the fields.
pub(crate) struct Ring {
    source: Source,
    memory: Memory,
    overflow: Overflow,
    outlet: Arc<Outlet>,
    reader: Mutex<Reader>,
    /// How many threads want the reader. The drain thread stands aside for them. Only a hint.
    readers_waiting: AtomicUsize,
    /// The ring's address and length, which a busy reader must not keep from a handle.
    extent: Mutex<(u64, usize)>,
    places: Mutex<Places>,
    tripwire: Mutex<Tripwire>,
    /// Relaxed: a launch that could hold records back comes between its store and its load.
    budgets: AtomicBool,
    /// The sinks' progress at the last heartbeat. Only a hint.
    progress_at_beat: AtomicU64,
    control: Region,
    mailbox: Region,
    device: Arc<dyn Device>,
}

impl Ring {
    pub(crate) fn new(
        source: Source,
        shape: Shape,
        device: Arc<dyn Device>,
        outlet: Arc<Outlet>,
    ) -> Result<Self, Error> {
        let words = device.allocate(shape.words, shape.memory)?;
        let start = shape.words as u64;
        let ring = Self {
            source,
            memory: shape.memory,
            overflow: shape.overflow,
            outlet,
            extent: Mutex::new((words.address, shape.words)),
            reader: Mutex::new(Reader::new(words, start)),
            readers_waiting: AtomicUsize::new(0),
            places: Mutex::new(Places::new()),
            tripwire: Mutex::default(),
            budgets: AtomicBool::new(false),
            progress_at_beat: AtomicU64::new(0),
            control: device.allocate(control::WORDS, Memory::Device)?,
            mailbox: device.allocate(mailbox::WORDS, Memory::Mapped)?,
            device,
        };
        ring.publish_tail(start);
        ring.note_sync(None);
        ring.open_at(start, shape.words)?;
        Ok(ring)
    }

    fn control(&self) -> Remote<'_> {
        Remote(&*self.device, &self.control)
    }

    /// Where the device sees a word of the control block.
    pub(crate) fn control_address(&self, index: usize) -> u64 {
        self.control.address_of(index)
    }

    pub(crate) fn cursor(&self) -> Result<u64, Error> {
        self.control().word(control::CURSOR)
    }

    /// Whether it is read while kernels run.
    fn is_live(&self) -> bool {
        self.memory == Memory::Mapped && self.overflow != Overflow::KeepLast
    }

    fn reader(&self) -> MutexGuard<'_, Reader> {
        self.readers_waiting.fetch_add(1, Ordering::Relaxed);
        let reader = lock(&self.reader);
        self.readers_waiting.fetch_sub(1, Ordering::Relaxed);
        reader
    }

    /// Release: a writer that sees this tail may overwrite the words that were read before it.
    fn publish_tail(&self, tail: u64) {
        self.mailbox.host[mailbox::TAIL].store(tail, Ordering::Release);
    }

    /// Only a hint, without the reader.
    fn published_tail(&self) -> u64 {
        self.mailbox.host[mailbox::TAIL].load(Ordering::Relaxed)
    }

    /// A slow sink is not a stuck one: writers wait for as long as the heartbeat changes.
    fn beat(&self) {
        let progress = self.outlet.progress();
        if self.progress_at_beat.swap(progress, Ordering::Relaxed) != progress {
            self.mailbox.host[mailbox::HEARTBEAT].fetch_add(1, Ordering::Relaxed);
        }
    }

    /// The limit goes first: until the cursor follows, every reservation is still void.
    fn open_at(&self, position: u64, words: usize) -> Result<(), Error> {
        self.control()
            .write(control::LIMIT, &[position + words as u64])?;
        self.control().write(control::CURSOR, &[position])
    }

    /// No one will read the ring again, so no writer is to wait for that.
    pub(crate) fn abandon(&self) {
        let _reader = self.reader();
        self.publish_tail(mailbox::TAIL_GONE);
    }

    /// Gives the ring other words. No kernel is running, and it has just been settled. Returns the
    /// old words, to be kept until no handle names them.
    pub(crate) fn resize(&self, words: usize) -> Result<Region, Error> {
        let mut reader = self.reader();
        let region = self.device.allocate(words, self.memory)?;
        self.open_at(reader.tail(), words)?;
        *lock(&self.extent) = (region.address, words);
        Ok(reader.replace_words(region))
    }

    /// Tells the decoder of a call site.
    pub(crate) fn register(&self, site: Site) -> Result<Arc<Site>, Error> {
        self.outlet.register(site)
    }

    pub(crate) fn add_places(
        &self,
        new: impl IntoIterator<Item = Place>,
        filters: &Filters,
    ) -> Result<(), Error> {
        let mut places = lock(&self.places);
        new.into_iter()
            .try_for_each(|place| places.add(place, filters))?;
        self.send_places(&mut places)
    }

    fn send_places(&self, places: &mut Places) -> Result<(), Error> {
        places.take_changes().map_or(Ok(()), |(slot, entries)| {
            self.control().write(control::PLACES + slot, entries)
        })
    }

    pub(crate) fn none_picked(&self, sites: &Sites) -> bool {
        lock(&self.places).none_picked(sites)
    }

    /// Applies the filters to the table of places, and gives the handle that goes with them. Its
    /// token is left zero.
    pub(crate) fn apply(&self, filters: &Filters) -> Result<Handle, Error> {
        let (address, words) = *lock(&self.extent);
        let mut places = lock(&self.places);
        places.update_all(filters);
        self.send_places(&mut places)?;
        self.budgets
            .fetch_or(filters.limit.is_some(), Ordering::Relaxed);
        // The emulator meets its places as they run.
        let mut switches = places.gate(filters, self.source.device.is_some());
        switches |= if self.memory == Memory::Mapped {
            gate::FENCE
        } else {
            0
        };
        switches |= if self.overflow == Overflow::KeepLast {
            gate::KEEP_LAST
        } else {
            0
        };
        let waits = self.is_live() && self.overflow == Overflow::Wait;
        // The first tick may come at once.
        let ticks = (self.outlet.patience.as_nanos() >> handle::TICK_SHIFT) + 2;
        let ticks = ticks.min(handle::MAX_PATIENCE.into()) as u64;

        let mut made = [0; handle::WORDS];
        made[handle::GATE] = switches.into();
        made[handle::RING] = address;
        made[handle::RING_MASK] = words as u64 - 1;
        made[handle::CONTROL] = self.control.address;
        made[handle::MAILBOX] = self.mailbox.address;
        made[handle::PATIENCE] = if waits { ticks } else { 0 };
        made[handle::BUDGET] = filters.limit.unwrap_or(0);
        made[handle::FOCUS..].copy_from_slice(&filters.focus.words());
        Ok(made)
    }

    /// Whether a limit has ever been set.
    pub(crate) fn has_budgets(&self) -> bool {
        self.budgets.load(Ordering::Relaxed)
    }

    /// Keeps the control block allocated for as long as the result lives.
    pub(crate) fn keep_control(&self) -> impl Sized + use<> {
        Arc::clone(&self.control.device_side)
    }
}
