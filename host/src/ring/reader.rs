//! How far to read, and what to report: at a sync, at a time-out, and when the device has died.

use std::sync::Arc;
use std::time::{Duration, Instant};

use gprint_decode::{Fault, FaultCause};

use super::control::Cursor;
use super::feed::{Feed, Gaps, SharedFeed, Step};
use super::losses::{Known, Losses};
use super::shared::Shared;
use super::tripwire::Tripwire;
use crate::model::{Error, Memory, Overflow};
use crate::util::warn;

/// Drives the feed at a sync, time-out or crash, and reports the losses and the fault.
pub(super) struct Reader {
    ring: Arc<Shared>,
    feed: Arc<SharedFeed>,
    losses: Losses,
    tripwire: Tripwire,
    /// The crash, if there was one. A context does not recover, so every later sync returns it.
    fault: Option<Fault>,
}

impl Reader {
    pub(super) fn new(ring: &Arc<Shared>, feed: &Arc<SharedFeed>) -> Result<Self, Error> {
        let mut reader = Self {
            ring: Arc::clone(ring),
            feed: Arc::clone(feed),
            losses: Losses::new(ring),
            tripwire: Tripwire::default(),
            fault: None,
        };
        reader.finish_sync().map(|()| reader)
    }

    fn keeps_last(&self) -> bool {
        self.ring.config.overflow == Overflow::KeepLast
    }

    /// Whether writers may have counted a loss. Only a copy of the counters from the device can tell if
    /// they have.
    fn has_counts(&self, feed: &Feed) -> bool {
        feed.has_dropped() || self.ring.has_budgets()
    }

    /// Whether all that a sync has to report is in host memory.
    fn can_skip_cursor(&self, feed: &Feed) -> bool {
        self.ring.config.is_live() && self.fault.is_none() && !self.has_counts(feed)
    }

    /// Tries to catch up with no copy from the device, which an untripped tripwire allows. Returns
    /// the tail, if every finished batch has been sent on.
    pub(super) fn catch_up_within_wire(&mut self) -> Option<u64> {
        let mut feed = self.feed.lock();
        let wire = self.tripwire.intact(&self.ring.mailbox);
        let is_done = wire
            .filter(|_| self.can_skip_cursor(&feed))
            .is_some_and(|wire| {
                feed.step();
                !feed.is_closed() && !feed.has_unread_below(wire)
            });
        if is_done {
            self.tripwire.note_sync(feed.tail());
        }
        is_done.then(|| feed.tail())
    }

    /// A position for a new tripwire, if one would be of use. The caller writes it to the device before
    /// it reads the cursor.
    pub(super) fn next_wire(&mut self) -> Option<u64> {
        let feed = self.feed.lock();
        self.can_skip_cursor(&feed).then(|| {
            self.tripwire
                .next(feed.tail(), feed.capacity(), &self.ring.mailbox)
        })?
    }

    /// Sends on all below the cursor, reports what was not written, and reopens a closed ring.
    /// `wire` is the one that was laid before the cursor was read.
    pub(super) fn catch_up(&mut self, mut cursor: Cursor, wire: Option<u64>) -> Result<(), Error> {
        if let Some(fault) = &self.fault {
            return Err(Error::Fault(fault.clone()));
        }
        if self.keeps_last() {
            return self.read_last_lap(cursor).and_then(|()| self.finish_sync());
        }
        if cursor.is_closed {
            // Another thread's sync may have reopened the ring since. None can while we read.
            cursor = self.ring.control.cursor()?;
        }
        self.read_until(cursor)?;
        if self.has_counts(&self.feed.lock()) {
            let counts = self.losses.read()?;
            self.losses.report_dropped(&counts, Known::Nothing)?;
            self.losses.report_held(&counts)?;
        }
        let (closed_at, capacity) = {
            let mut feed = self.feed.lock();
            (feed.take_closing(), feed.capacity())
        };
        closed_at.map_or(Ok(()), |tail| self.ring.control.open_at(tail, capacity))?;
        self.tripwire.trust(wire);
        self.finish_sync()
    }

    /// Notes where the tail is. A ring in device memory gets its tripwire there, so that the host can
    /// tell that it holds unread records even when it can no longer be read.
    fn finish_sync(&mut self) -> Result<(), Error> {
        let tail = self.feed.lock().tail();
        self.tripwire.note_sync(tail);
        if self.ring.config.memory == Memory::Device
            && self.tripwire.move_to(tail, &self.ring.mailbox)
        {
            self.ring.control.lay_tripwire(tail)?;
            if self.ring.control.cursor()?.position != tail {
                // Another stream wrote before the tripwire was in place, so trip it here.
                self.ring.mailbox.set_tripped(Some(tail));
            }
        }
        Ok(())
    }

    /// Reads up to the cursor or, if that is closed, past the range of dropped reservations.
    fn read_until(&mut self, cursor: Cursor) -> Result<(), Error> {
        /// How long to spin for another stream's unfinished batch before checking whether the device
        /// has faulted.
        const PROMPT: Duration = Duration::from_millis(2);
        let (ring, shared_feed) = (Arc::clone(&self.ring), Arc::clone(&self.feed));
        let end = if cursor.is_closed {
            u64::MAX
        } else {
            cursor.position
        };
        let (mut watch, mut feed) = (ring.outlet.watch(), shared_feed.lock());
        // The tail, and since when it has been there.
        let mut waiting = None;
        feed.fetch(feed.tail()..end)?;
        while feed.tail() < end && !feed.is_closed() {
            match feed.step() {
                Step::Plenty | Step::Some => {}
                Step::Blocked => {
                    waiting = None;
                    watch.check()?;
                }
                Step::Nothing => {
                    waiting.take_if(|(tail, _)| *tail != feed.tail());
                    let waited = waiting
                        .get_or_insert((feed.tail(), Instant::now()))
                        .1
                        .elapsed();
                    drop(feed);
                    if waited > ring.outlet.patience.max(Duration::from_secs(1)) {
                        return self.give_up_on_gaps(cursor);
                    } else if waited > PROMPT {
                        // This fails if the writer has died of a fault.
                        ring.control.cursor()?;
                        std::thread::sleep(PROMPT);
                    }
                    std::thread::yield_now();
                    feed = shared_feed.lock();
                    feed.fetch(feed.tail()..end)?;
                }
            }
        }
        Ok(())
    }

    /// Skips the batches that were never finished, sends on those behind them, and reports the loss.
    /// That happens if a wild store has hit the ring, or a profiler has replayed a launch.
    pub(super) fn give_up_on_gaps(&mut self, cursor: Cursor) -> Result<(), Error> {
        let mut feed = self.feed.lock();
        let (tail, range) = (feed.tail(), feed.dropped_range());
        let end = range
            .map_or(cursor.position, |range| range.start)
            .min(tail + feed.capacity());
        let gaps = feed.salvage(tail..end, None, Gaps::Unknown)?;
        feed.skip_dropped_range();
        self.losses.report_gaps(gaps.max(1))
    }

    /// Reads a ring that keeps the last records. Writers count a record after they publish it, and
    /// the counts are read before the cursor. So each one counted is in this lap or is lost.
    ///
    /// If the cursor has moved on from `before`, the lap may also hold records that were not counted
    /// yet. Each of those hides a lost one until the next reading.
    fn read_last_lap(&mut self, before: Cursor) -> Result<(), Error> {
        let (mut counts, cursor) = (self.losses.read()?, self.ring.control.cursor()?);
        let mut feed = self.feed.lock();
        let lap = feed.last_lap(cursor.position);
        feed.fetch(lap.clone())?;
        let is_being_written =
            self.ring.config.memory == Memory::Mapped && self.ring.control.cursor()? != cursor;
        let copy = is_being_written.then(|| feed.snapshot());
        let passed_before = feed.passed_over();
        feed.salvage(lap, copy.as_deref(), Gaps::Unknown)?;
        let may_hide_loss = cursor != before && feed.passed_over() > passed_before;
        counts.is_exact &= !may_hide_loss;
        let known = Known::doubt_if(may_hide_loss);
        self.losses
            .report_overwritten(&counts, feed.salvaged(), known)?;
        counts.is_exact = true;
        self.losses.report_held(&counts)
    }

    /// Reads what host memory holds of a hung launch. A later sync reports the rest of the losses.
    pub(super) fn read_without_copies(&mut self) -> Result<(), Error> {
        let (counts, mut feed) = (self.losses.estimate(), self.feed.lock());
        if self.ring.config.memory == Memory::Device {
            warn(
                "the ring can't be read while other copies wait behind the hung kernel; set GPRINT_MEMORY=mapped",
            );
            Ok(())
        } else if self.keeps_last() {
            let copy = feed.snapshot();
            let lap = feed.find_last_lap(Some(&copy));
            feed.salvage(lap, Some(&copy), Gaps::Unknown)?;
            self.losses
                .report_overwritten(&counts, feed.salvaged(), Known::Nothing)
        } else {
            let (lap_end, mut watch) = (feed.tail() + feed.capacity(), self.ring.outlet.watch());
            while feed.tail() < lap_end && !matches!(feed.step(), Step::Nothing) {
                watch.check()?;
            }
            self.losses.report_dropped(&counts, Known::Nothing)
        }
    }

    pub(super) fn has_crashed(&self) -> bool {
        self.fault.is_some()
    }

    /// Reads what is left in the ring and reports the fault. Later calls only return the same fault.
    pub(super) fn crash(&mut self, cause: FaultCause) -> Error {
        if let Some(fault) = &self.fault {
            return Error::Fault(fault.clone());
        }
        let ring_lost = !self.fetch_all();
        // The fault's report tells of a lost ring. Only one that keeps the last records has a count.
        self.read_remains(ring_lost && self.keeps_last())
            .unwrap_or_else(warn);
        let error = self.ring.deliver_fault(cause, ring_lost, |failure| {
            self.feed.lock().last_lines(failure)
        });
        self.fault = error.fault().cloned();
        error
    }

    /// Reads what is left in the ring, after its context was destroyed without a fault.
    pub(super) fn orphan(&mut self) -> Result<(), Error> {
        let ring_lost = !self.fetch_all();
        self.read_remains(ring_lost)?;
        self.ring.mailbox.set_tripped(None);
        Ok(())
    }

    /// Copies the whole ring from the device, unless it is mapped. Returns false if the copy fails.
    fn fetch_all(&self) -> bool {
        let feed = self.feed.lock();
        feed.fetch(0..feed.capacity()).is_ok()
    }

    /// Sends on every whole batch that writers left, past the gaps of those that died.
    /// `ring_lost` says that the ring went with its context, and that what it held is to be reported.
    fn read_remains(&mut self, ring_lost: bool) -> Result<(), Error> {
        let counts = self.losses.read();
        let are_counts_gone = counts.is_err();
        let mut counts = counts.unwrap_or_else(|_| self.losses.estimate());
        counts.is_exact = false;
        let mut feed = self.feed.lock();
        feed.stop();
        let was_closed = feed.is_closed() || feed.dropped_range().is_some();
        let lap = feed.find_last_lap(None);
        // If writers have wrapped past the tail, a gap may also be where a slow writer overwrote a
        // newer batch.
        let was_lapped = lap.start > feed.tail();
        // An earlier reading may have come between a writer's loss and its count of it.
        let has_ever_lost = was_closed || feed.has_dropped() || feed.passed_over() > 0;
        let doubt = Known::doubt_if(are_counts_gone && has_ever_lost);
        let known = |is_sure| if is_sure { Known::Loss } else { doubt };
        let is_unreported = feed.passed_over() > 0 && !self.losses.has_reported_overwritten();
        let gaps = feed.salvage(
            lap,
            None,
            if was_lapped {
                Gaps::Unknown
            } else {
                Gaps::Final
            },
        )?;
        if let Some(wire) = self.ring.mailbox.tripped().filter(|_| ring_lost) {
            // A wire below the tail may have been tripped for a batch that has been read.
            let unread = if wire == feed.tail() {
                Known::Loss
            } else {
                Known::Doubt
            };
            self.losses
                .report_unreadable(&counts, feed.salvaged(), unread)?;
        } else if self.keeps_last() {
            self.losses.report_overwritten(
                &counts,
                feed.salvaged(),
                known(was_lapped || is_unreported),
            )?;
        } else {
            // A sync may have counted this closing's drops before it knew of the closing.
            let is_sure = was_closed && !self.losses.has_reported_dropped();
            self.losses.report_dropped(&counts, known(is_sure))?;
            self.losses.report_gaps(gaps)?;
        }
        self.losses.report_held(&counts)
    }
}
