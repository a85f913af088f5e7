//! The attached modules of one context, known by the handles in them.
//!
//! A handle may be rewritten while the module's kernels run. Those may go on using the ring that it
//! named, which must therefore live until the context has been idle since.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use gprint_wire::ring::{gate, handle};

use crate::model::Error;
use crate::ring::{Device, Handle};
use crate::util::lock;

pub(super) struct Modules {
    memory: Arc<dyn Device>,
    /// The address of each module's handle, and what was last written there.
    handles: Mutex<Vec<(u64, Handle)>>,
}

impl Modules {
    pub(super) fn new(memory: Arc<dyn Device>) -> Self {
        let handles = Mutex::default();
        Self { memory, handles }
    }

    /// Writes `words` to a module's handle, with a random token, and remembers the module.
    ///
    /// # Safety
    /// `address` is the handle of a loaded module.
    pub(super) unsafe fn add(&self, address: u64, mut words: Handle) -> Result<(), Error> {
        words[handle::TOKEN] = RandomState::new().hash_one(address);
        // SAFETY: the caller's promise.
        unsafe { self.memory.write(address, &words) }?;
        let mut handles = lock(&self.handles);
        handles.retain(|known| known.0 != address);
        handles.push((address, words));
        Ok(())
    }

    fn holds(&self, address: u64, words: &Handle) -> bool {
        let found = [const { AtomicU64::new(0) }; handle::WORDS];
        // SAFETY: the driver checks a copy's range, and fails if the module's memory is gone.
        unsafe { self.memory.read(address, &found) }.is_ok()
            && found.map(AtomicU64::into_inner) == *words
    }

    /// Gives every module these words, but for its own token.
    pub(super) fn update(&self, new: &Handle) -> Result<(), Error> {
        self.rewrite(|words| words[handle::TOKEN] = std::mem::replace(words, *new)[handle::TOKEN])
    }

    /// Leaves every module as if it had never been attached.
    pub(super) fn detach(&self) -> Result<(), Error> {
        self.rewrite(|words| *words = [gate::FRESH.into(), 0, 0])
    }

    /// Changes each handle, and forgets the modules that have been unloaded.
    ///
    /// The driver can't say whether a module is still loaded. So a handle is only changed while it
    /// holds just what we wrote, random token and all: then it is ours, or memory that no one uses.
    fn rewrite(&self, change: impl Fn(&mut Handle)) -> Result<(), Error> {
        let mut outcome = Ok(());
        lock(&self.handles).retain_mut(|(address, words)| {
            let before = *words;
            change(words);
            if *words == before {
                return true;
            }
            let is_ours = self.holds(*address, &before);
            // SAFETY: see above.
            if is_ours && let Err(error) = unsafe { self.memory.write(*address, words) } {
                outcome = Err(error);
            }
            is_ours
        });
        outcome
    }
}
