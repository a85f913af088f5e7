//! The mailbox: words in host memory through which writers and the host signal each other. It can
//! be read without a copy, and after a fault.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering, fence};

use gprint_wire::batch::{CHECKSUM_WORD, HEADER_WORDS, Header, MORE, checksum, pack_site};
use gprint_wire::ring::{LAUNCH_SLOTS, control, mailbox};

use super::control::Counts;
use super::memory::{Device, Region};
use super::scan;
use crate::model::{Error, Memory};

pub(super) struct Mailbox(Region);

impl Mailbox {
    pub(super) fn new(device: &Arc<dyn Device>) -> Result<Self, Error> {
        Region::new(device, mailbox::WORDS, Memory::Mapped).map(Self)
    }

    pub(super) fn address(&self) -> u64 {
        self.0.address_of(0)
    }

    fn words(&self) -> &[AtomicU64] {
        self.0.host()
    }

    /// Release: a writer that sees this tail may overwrite the words that were read before it.
    pub(super) fn publish_tail(&self, tail: u64) {
        self.words()[mailbox::TAIL].store(tail, Ordering::Release);
    }

    /// Makes writers that find the ring full give up at once.
    pub(super) fn say_host_is_gone(&self) {
        self.publish_tail(mailbox::TAIL_GONE);
    }

    /// Tells waiting writers that the sinks are moving. Relaxed: it guards nothing.
    pub(super) fn beat(&self) {
        self.words()[mailbox::HEARTBEAT].fetch_add(1, Ordering::Relaxed);
    }

    /// The reservations that the last closing dropped, if they end past `tail`.
    pub(super) fn dropped_range(&self, tail: u64) -> Option<Range<u64>> {
        // Acquire pairs with the fence that the closing writer puts between the start and the end.
        let end = self.words()[mailbox::DROPPED_END].load(Ordering::Acquire);
        (end > tail).then(|| self.words()[mailbox::DROPPED_START].load(Ordering::Relaxed)..end)
    }

    /// The wire that was last tripped. Relaxed: the end of the writer's launch comes between its store
    /// and this load.
    pub(super) fn tripped(&self) -> Option<u64> {
        let wire = self.words()[mailbox::TRIPPED].load(Ordering::Relaxed);
        (wire != 0).then_some(wire)
    }

    /// Relaxed: the copy that lays the next wire orders this before the store of a writer that sees it.
    pub(super) fn set_tripped(&self, wire: Option<u64>) {
        self.words()[mailbox::TRIPPED].store(wire.unwrap_or(0), Ordering::Relaxed);
    }

    fn launch_slot(&self, grid: u32) -> &AtomicU64 {
        &self.words()[mailbox::TICKETS + grid as usize % LAUNCH_SLOTS]
    }

    /// The ticket that a tag has left for this grid. It is asked for once a batch of the grid is here.
    pub(super) fn ticket_of(&self, grid: u32) -> Option<u32> {
        // The tag had ended before that batch was written. This keeps the load after the batch's.
        fence(Ordering::Acquire);
        let entry = self.launch_slot(grid).load(Ordering::Relaxed);
        (entry != 0 && entry as u32 == grid).then_some((entry >> 32) as u32)
    }

    /// The grid id that a ring's first tag has left. Relaxed: the end of that tag comes between its store
    /// and these loads.
    pub(super) fn only_tagged_grid(&self) -> Option<u32> {
        let slots = self.words()[mailbox::TICKETS..][..LAUNCH_SLOTS].iter();
        let mut entries = slots.map(|slot| slot.load(Ordering::Relaxed));
        entries.find(|entry| *entry != 0).map(|entry| entry as u32)
    }

    /// Relaxed: the start of the launch comes between this and any load.
    pub(super) fn set_ticket(&self, grid: u32, ticket: u32) {
        let entry = u64::from(ticket) << 32 | u64::from(grid);
        self.launch_slot(grid).store(entry, Ordering::Relaxed);
    }

    /// Lower bounds of the first `places` places' counts, for when the device can't be read.
    pub(super) fn counts(&self, places: usize) -> Vec<Counts> {
        Counts::of(&self.words()[mailbox::COUNTERS..][..control::PLACE_COUNTERS * places])
    }

    /// The descriptors that follow the first `words_read` words. It is asked once a batch is here.
    pub(super) fn descriptors_after(&self, words_read: usize) -> Vec<u64> {
        // The fence keeps this load after the batch's. The acquire pairs with the writer's fence.
        fence(Ordering::Acquire);
        let used = self.words()[mailbox::DESCRIBED].load(Ordering::Acquire) as usize;
        let new = self.words()[mailbox::DESCRIPTORS..].get(words_read..used);
        let new = new.unwrap_or_default().iter();
        new.map(|word| word.load(Ordering::Relaxed)).collect()
    }

    /// The failed asserts and panics that have been reported, each with its fragments as one batch.
    pub(super) fn failures(&self) -> Vec<u64> {
        let mut reports = Vec::new();
        for slot in (mailbox::FAILURES..mailbox::TICKETS).step_by(mailbox::SLOT_WORDS) {
            let (mut at, mut batch, start) = (slot, Vec::new(), reports.len());
            let words = &self.words()[..slot + mailbox::SLOT_WORDS];
            while at < words.len()
                && let Some(header) = scan::take_batch(words, at, at as u64, &mut batch)
            {
                let first = if at == slot { 0 } else { HEADER_WORDS };
                reports.extend(&batch[first..header.used_words()]);
                batch.clear();
                at += header.batch_words();
            }
            reports.truncate(start + mailbox::FAILURE_WORDS);
            if let Some((header, payload)) =
                reports[start..].split_first_chunk_mut::<HEADER_WORDS>()
            {
                let header: &mut Header = bytemuck::cast_mut(header);
                header.site_and_words = pack_site(header.site(), payload.len() as u64);
                header.shape &= !MORE;
                let len = header.batch_words();
                reports[start + CHECKSUM_WORD] = checksum(&reports[start..]);
                reports.resize(start + len, 0);
            }
        }
        reports
    }
}
