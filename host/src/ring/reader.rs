//! How far to read, and what to report: at a sync, at a time-out, and when the device has died.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::control::Cursor;
use super::feed::{Feed, Gaps, Step};
use super::losses::Losses;
use super::memory::Region;
use super::shared::Shared;
use super::tripwire::Tripwire;
use crate::model::{Error, Fault, FaultCause, Memory, Overflow};
use crate::sink::warn;

pub(super) struct Reader {
    ring: Arc<Shared>,
    feed: Feed,
    losses: Losses,
    tripwire: Tripwire,
    /// The crash, if there was one. A context does not recover, so every later sync returns it.
    fault: Option<Fault>,
}

impl Reader {
    pub(super) fn new(ring: &Arc<Shared>, words: Region) -> Result<Self, Error> {
        let mut reader = Self {
            ring: Arc::clone(ring),
            feed: Feed::new(ring, words)?,
            losses: Losses::new(ring),
            tripwire: Tripwire::default(),
            fault: None,
        };
        reader.note_sync();
        Ok(reader)
    }

    pub(super) fn step(&mut self) -> Step {
        match self.fault {
            Some(_) => Step::Nothing,
            None => self.feed.step(),
        }
    }

    pub(super) fn resize(&mut self, words: usize) -> Result<Region, Error> {
        self.feed.resize(words)
    }

    fn keeps_last(&self) -> bool {
        self.ring.config.overflow == Overflow::KeepLast
    }

    /// Whether writers may have counted a loss, which only a copy can tell.
    fn has_counts(&self) -> bool {
        self.feed.has_dropped() || self.ring.has_budgets()
    }

    /// Whether all that a sync has to report is in host memory.
    fn can_skip_cursor(&self) -> bool {
        self.ring.config.is_live() && self.fault.is_none() && !self.has_counts()
    }

    /// Whether every finished batch has been sent on, by the ring and the tripwire alone.
    pub(super) fn catch_up_within_wire(&mut self) -> bool {
        let wire = self.tripwire.intact(&self.ring.mailbox);
        wire.filter(|_| self.can_skip_cursor()).is_some_and(|wire| {
            self.feed.step();
            !self.feed.is_closed() && !self.feed.has_unread_below(wire)
        })
    }

    /// A new tripwire for the caller to lay before it reads the cursor, if one would be of use.
    pub(super) fn next_wire(&mut self) -> Option<u64> {
        let (tail, capacity) = (self.feed.tail(), self.feed.capacity());
        self.can_skip_cursor()
            .then(|| self.tripwire.next(tail, capacity, &self.ring.mailbox))?
    }

    pub(super) fn note_sync(&mut self) {
        self.tripwire.note_sync(self.feed.tail());
    }

    /// Sends on all below the cursor, reports what was not written, and reopens a closed ring.
    /// `wire` is the one that was laid before the cursor was read.
    pub(super) fn catch_up(&mut self, mut cursor: Cursor, wire: Option<u64>) -> Result<(), Error> {
        if let Some(fault) = &self.fault {
            return Err(Error::Fault(fault.clone()));
        }
        if self.keeps_last() {
            return self.read_last_lap();
        }
        if cursor.is_closed {
            // Another thread's sync may have reopened the ring since. None can while we read.
            cursor = self.ring.control.cursor()?;
        }
        self.read_until(cursor)?;
        if self.has_counts() {
            let counts = self.losses.read()?;
            self.losses.report_dropped(&counts, 0)?;
            self.losses.report_held(&counts)?;
        }
        if self.feed.is_closed() {
            self.feed.open()?;
        }
        self.tripwire.trust(wire);
        Ok(())
    }

    /// Reads up to the cursor or, if that is closed, past the run of dropped reservations.
    fn read_until(&mut self, cursor: Cursor) -> Result<(), Error> {
        /// How long to spin for another stream's unfinished batch before asking after the device.
        const PROMPT: Duration = Duration::from_millis(2);
        let ring = Arc::clone(&self.ring);
        let end = if cursor.is_closed {
            u64::MAX
        } else {
            cursor.position
        };
        let (mut watch, mut waiting_since) = (ring.outlet.watch(), None);
        self.feed.fetch(self.feed.tail()..end)?;
        while self.feed.tail() < end && !self.feed.is_closed() {
            match self.feed.step() {
                Step::Plenty | Step::Some => waiting_since = None,
                Step::Blocked => watch.check()?,
                Step::Nothing => {
                    let waited = waiting_since.get_or_insert_with(Instant::now).elapsed();
                    if waited > ring.outlet.patience.max(Duration::from_secs(1)) {
                        return self.give_up_on_gaps(cursor);
                    } else if waited > PROMPT {
                        // This fails if the writer has died of a fault.
                        ring.control.cursor()?;
                        std::thread::sleep(PROMPT);
                    }
                    std::thread::yield_now();
                    self.feed.fetch(self.feed.tail()..end)?;
                }
            }
        }
        Ok(())
    }

    /// A batch never came whole: a wild store has hit the ring, or a profiler has replayed a launch.
    pub(super) fn give_up_on_gaps(&mut self, cursor: Cursor) -> Result<(), Error> {
        let (tail, run) = (self.feed.tail(), self.feed.dropped_run());
        let end = run
            .map_or(cursor.position, |run| run.start)
            .min(tail + self.feed.capacity());
        let gaps = self.feed.salvage(tail..end, None, Gaps::Unknown)?;
        self.feed.skip_dropped_run();
        self.losses.report_gaps(gaps.max(1))
    }

    /// Reads a ring that keeps the last records. Writers count a record after they publish it, and
    /// the counts are read before the cursor. So each one counted is in this lap or is lost, even
    /// while other streams go on writing.
    fn read_last_lap(&mut self) -> Result<(), Error> {
        let (counts, cursor) = (self.losses.read()?, self.ring.control.cursor()?);
        let lap = self.feed.last_lap(cursor.position);
        self.feed.fetch(lap.clone())?;
        let is_being_written =
            self.ring.config.memory == Memory::Mapped && self.ring.control.cursor()? != cursor;
        let copy = is_being_written.then(|| self.feed.snapshot());
        self.feed.salvage(lap, copy.as_deref(), Gaps::Unknown)?;
        self.losses
            .report_overwritten(&counts, self.feed.salvaged(), 0)?;
        self.losses.report_held(&counts)
    }

    /// Reads what host memory holds of a hung launch. A later sync reports the rest of the losses.
    pub(super) fn read_without_copies(&mut self) -> Result<(), Error> {
        let counts = self.losses.estimate();
        if self.ring.config.memory == Memory::Device {
            warn(
                "the ring can't be read while other copies wait behind the hung kernel; set GPRINT_MEMORY=mapped",
            );
            Ok(())
        } else if self.keeps_last() {
            let copy = self.feed.snapshot();
            self.feed.salvage(
                self.feed.find_last_lap(Some(&copy)),
                Some(&copy),
                Gaps::Unknown,
            )?;
            self.losses
                .report_overwritten(&counts, self.feed.salvaged(), 0)
        } else {
            let (lap_end, mut watch) = (
                self.feed.tail() + self.feed.capacity(),
                self.ring.outlet.watch(),
            );
            while self.feed.tail() < lap_end && !matches!(self.feed.step(), Step::Nothing) {
                watch.check()?;
            }
            self.losses.report_dropped(&counts, 0)
        }
    }

    pub(super) fn has_crashed(&self) -> bool {
        self.fault.is_some()
    }

    /// Reads the remains and reports the fault, the first time that it is called.
    pub(super) fn crash(&mut self, cause: FaultCause) -> Error {
        if let Some(fault) = &self.fault {
            return Error::Fault(fault.clone());
        }
        let ring_lost = self.feed.fetch(0..self.feed.capacity()).is_err();
        self.read_remains().unwrap_or_else(warn);
        let error = self.ring.deliver_fault(cause, ring_lost);
        self.fault = error.fault().cloned();
        error
    }

    /// Sends on every whole batch that writers left, past the gaps of those that died.
    pub(super) fn read_remains(&mut self) -> Result<(), Error> {
        let mut counts = self
            .losses
            .read()
            .unwrap_or_else(|_| self.losses.estimate());
        counts.is_exact = false;
        let was_closed = self.feed.is_closed() || self.feed.dropped_run().is_some();
        let lap = self.feed.find_last_lap(None);
        // Once the ring has been lapped, a gap may also be a slow writer's scribble.
        let was_lapped = lap.start > self.feed.tail();
        let gaps = self.feed.salvage(
            lap,
            None,
            if was_lapped {
                Gaps::Unknown
            } else {
                Gaps::Final
            },
        )?;
        if self.keeps_last() {
            self.losses
                .report_overwritten(&counts, self.feed.salvaged(), was_lapped.into())?;
        } else {
            self.losses.report_dropped(&counts, was_closed.into())?;
            self.losses.report_gaps(gaps)?;
        }
        self.losses.report_held(&counts)
    }

    #[cfg(test)]
    pub(super) fn feed(&mut self) -> &mut Feed {
        &mut self.feed
    }
}
