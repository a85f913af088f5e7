//! Copies of a ring's cursor that are queued on a stream, and watched for in host memory.

use std::sync::Mutex;
use std::sync::atomic::Ordering;

use super::driver::{Driver, Handle, call};
use crate::ring::{Device, Region};
use crate::{Error, Memory, lock};

/// How many copies can be under way at once.
const SLOTS: usize = 512;
/// No cursor is zero.
const PENDING: u64 = 0;

pub(super) struct Cursors {
    cursor_address: u64,
    slots: Region,
    free: Mutex<Vec<usize>>,
}

pub(super) struct CursorCopy<'a> {
    cursors: &'a Cursors,
    slot: usize,
}

impl Cursors {
    pub(super) fn new(device: &dyn Device, cursor_address: u64) -> Result<Self, Error> {
        Ok(Self {
            cursor_address,
            slots: device.allocate(SLOTS, Memory::Mapped)?,
            free: Mutex::new((0..SLOTS).collect()),
        })
    }

    /// Queues a copy, unless every slot is taken. `stream` is one of the ring's context.
    pub(super) fn copy(
        &self,
        driver: &Driver,
        stream: Handle,
    ) -> Result<Option<CursorCopy<'_>>, Error> {
        let Some(slot) = lock(&self.free).pop() else {
            return Ok(None);
        };
        let word = &self.slots.host[slot];
        // Relaxed: handing the copy to the GPU orders this store before it.
        word.store(PENDING, Ordering::Relaxed);
        // SAFETY: both words live until the context is idle, and the slot is not used again before
        // the copy has arrived.
        unsafe {
            call!(
                driver,
                cuMemcpyDtoHAsync_v2(word.as_ptr().cast(), self.cursor_address, 8, stream)
            )
        }?;
        Ok(Some(CursorCopy {
            cursors: self,
            slot,
        }))
    }
}

impl CursorCopy<'_> {
    /// The cursor, once all that was on the stream before the copy is done. The word is aligned, so
    /// it arrives in one write. Acquire keeps the reads of the ring after this one.
    pub(super) fn arrived(&self) -> Option<u64> {
        Some(self.cursors.slots.host[self.slot].load(Ordering::Acquire))
            .filter(|&cursor| cursor != PENDING)
    }
}

impl Drop for CursorCopy<'_> {
    fn drop(&mut self) {
        if self.arrived().is_some() {
            lock(&self.cursors.free).push(self.slot);
        }
    }
}
