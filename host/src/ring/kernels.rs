//! Finds which launch a grid id belongs to.
//!
//! CUDA doesn't tell the host a launch's grid id. So the host keeps each named launch under a
//! *ticket*, and a *tag* on the device enters that ticket in the mailbox under the grid id. Other
//! launches are numbered from the grid id that follows a first tag.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use gprint_decode::{Event, Focus, KernelLaunch, Source};
use gprint_wire::batch::Header;
use gprint_wire::ring::LAUNCH_SLOTS;

use super::mailbox::Mailbox;
use crate::model::Error;
use crate::util::lock;

/// What a tag tells the device and the host of the launch that follows it. The default names none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tag {
    pub(crate) ticket: u32,
    /// Whether the focus lets the launch log.
    pub(crate) is_picked: bool,
}

/// A ring's named launches.
#[derive(Default)]
pub(super) struct Kernels {
    /// Whether any launch has been named. Relaxed: that launch comes between its store and any load
    /// that matters.
    is_used: AtomicBool,
    /// Whether the decoder has yet to be told the first grid id. Relaxed, for the same reason.
    owes_first_grid: AtomicBool,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    /// The launches of the latest tickets, the newest first. `None` is one that failed.
    launches: VecDeque<Option<KernelLaunch>>,
    last_ticket: u32,
    /// The grid id of launch 0, if it is known.
    first_grid: Option<u32>,
    focus: Focus,
    /// What the last [`Event::Kernels`] held.
    announced: Vec<(u32, KernelLaunch)>,
}

impl Table {
    fn entry(&mut self, ticket: u32) -> Option<&mut Option<KernelLaunch>> {
        let age = self.last_ticket.wrapping_sub(ticket);
        self.launches.get_mut(age as usize)
    }
}

impl Kernels {
    pub(super) fn is_used(&self) -> bool {
        self.is_used.load(Ordering::Relaxed)
    }

    pub(super) fn first_grid(&self) -> Option<u32> {
        lock(&self.table).first_grid
    }

    pub(super) fn set_first_grid(&self, grid: u32) {
        lock(&self.table).first_grid = Some(grid);
        self.owes_first_grid.store(true, Ordering::Relaxed);
    }

    pub(super) fn set_focus(&self, focus: &Focus) {
        lock(&self.table).focus.clone_from(focus);
    }

    pub(super) fn add(&self, launch: KernelLaunch) -> Tag {
        self.is_used.store(true, Ordering::Relaxed);
        let mut table = lock(&self.table);
        let is_picked = table
            .focus
            .picks_launch(Some(&launch.kernel), launch.number);
        table.launches.truncate(LAUNCH_SLOTS - 1);
        table.launches.push_front(Some(launch));
        table.last_ticket = table.last_ticket.wrapping_add(1);
        let ticket = table.last_ticket;
        Tag { ticket, is_picked }
    }

    pub(super) fn revoke(&self, tag: Tag) {
        lock(&self.table).entry(tag.ticket).map(Option::take);
    }

    /// Tells the decoder the first grid id and the kernels of these grids, through `send`, unless it
    /// knows them. Returns false if `send` did.
    pub(super) fn announce(
        &self,
        (source, mailbox): (Source, &Mailbox),
        grids: &[u32],
        send: impl Fn(Event) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        if self.owes_first_grid.load(Ordering::Relaxed)
            && let Some(grid) = self.first_grid()
        {
            if !send(Event::FirstGrid { source, grid })? {
                return Ok(false);
            }
            self.owes_first_grid.store(false, Ordering::Relaxed);
        }
        if grids.is_empty() {
            return Ok(true);
        }
        let mut table = lock(&self.table);
        let named = |&grid: &u32| {
            let launch = table.entry(mailbox.ticket_of(grid)?)?;
            Some((grid, launch.clone()?))
        };
        let launches: Vec<_> = grids.iter().filter_map(named).collect();
        if launches.is_empty() || launches == table.announced {
            return Ok(true);
        }
        // A launch must not wait for the sinks.
        drop(table);
        let is_sent = send(Event::Kernels {
            source,
            launches: launches.clone(),
        })?;
        if is_sent {
            lock(&self.table).announced = launches;
        }
        Ok(is_sent)
    }
}

/// The grid ids of these batches, each once.
pub(super) fn grids_in(mut words: &[u64]) -> Vec<u32> {
    let mut grids = Vec::new();
    while let Some(first) = Header::read(words) {
        grids.push(first.grid);
        // Stepping by the first batch's length, no load has to wait for the one before it.
        let likeness = |header: &Header| (header.grid, header.lanes, header.words());
        let (stride, wanted) = (first.batch_words(), likeness(first));
        while Header::read(words).is_some_and(|next| likeness(next) == wanted) {
            words = words.get(stride..).unwrap_or_default();
        }
    }
    grids.sort_unstable();
    grids.dedup();
    grids
}
