//! A CUDA C++ program's translation units and their call sites. They enter themselves when their
//! executable or library is loaded, and leave when it is unloaded.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use gprint_decode::Site;

use crate::model::{Error, sites_in};
use crate::util::lock;

/// A translation unit that nvcc compiled. Its kernels find the ring through a handle of its own.
pub struct Unit {
    /// Its source file.
    pub file: String,
    /// The version of the ring's protocol in the headers that it was compiled with.
    pub ring_version: u16,
    /// Whether it was compiled with `-G`.
    pub is_debug_build: bool,
    /// Asks the unit's own CUDA runtime for the handle's address, or else gives the name of its error.
    /// Like a launch, it uses the thread's context, and makes the current device's if there is none.
    pub find_handle: Box<dyn Fn() -> Result<u64, String> + Send>,
}

/// A unit, or `None` once it has left. It is locked while its code runs, which delays its unloading.
pub(crate) type Slot = Arc<Mutex<Option<Unit>>>;

enum Entry {
    Descriptor(Box<[u8]>),
    Unit(Slot),
}

/// The sites and units that are loaded now.
#[derive(Default)]
pub struct Units {
    /// By ticket. It is never held over a call to CUDA: that may need the dynamic loader's lock, under
    /// which entries are added.
    entries: Mutex<BTreeMap<u64, Entry>>,
    /// Relaxed: it only changes while `entries` is locked, and whoever finds it changed locks that.
    last_ticket: AtomicU64,
}

impl Units {
    /// An empty list.
    pub const fn new() -> Self {
        Self {
            entries: Mutex::new(BTreeMap::new()),
            last_ticket: AtomicU64::new(0),
        }
    }

    /// Lists a site, and returns the ticket that removes it.
    pub fn add_site(&self, descriptor: &[u8]) -> u64 {
        self.add(Entry::Descriptor(descriptor.into()))
    }

    /// Lists a unit, and returns the ticket that removes it.
    pub fn add_unit(&self, unit: Unit) -> u64 {
        self.add(Entry::Unit(Arc::new(Mutex::new(Some(unit)))))
    }

    fn add(&self, entry: Entry) -> u64 {
        let mut entries = lock(&self.entries);
        let ticket = self.last_ticket.fetch_add(1, Ordering::Relaxed) + 1;
        entries.insert(ticket, entry);
        ticket
    }

    /// Removes an entry. On return, no code of a unit's is running, or will be called.
    pub fn remove(&self, ticket: u64) {
        let entry = lock(&self.entries).remove(&ticket);
        if let Some(Entry::Unit(unit)) = entry {
            *lock(&unit) = None;
        }
    }

    /// How many entries have ever been added.
    pub(crate) fn additions(&self) -> u64 {
        self.last_ticket.load(Ordering::Relaxed)
    }

    pub(crate) fn has_sites(&self) -> bool {
        lock(&self.entries)
            .values()
            .any(|entry| matches!(entry, Entry::Descriptor(_)))
    }

    pub(crate) fn has_debug_build(&self) -> bool {
        let is_debug = |slot: &Slot| lock(slot).as_ref().is_some_and(|unit| unit.is_debug_build);
        self.slots().iter().any(is_debug)
    }

    pub(crate) fn slots(&self) -> Vec<Slot> {
        let unit = |entry: &Entry| match entry {
            Entry::Unit(unit) => Some(Arc::clone(unit)),
            Entry::Descriptor(_) => None,
        };
        lock(&self.entries).values().filter_map(unit).collect()
    }

    pub(crate) fn sites(&self) -> Result<Vec<Site>, Error> {
        let mut sites = Vec::new();
        for entry in lock(&self.entries).values() {
            if let Entry::Descriptor(bytes) = entry {
                sites.extend(sites_in(bytes).collect::<Result<Vec<_>, _>>()?);
            }
        }
        Ok(sites)
    }
}
