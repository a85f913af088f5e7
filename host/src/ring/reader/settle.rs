//! Catching up with the writers at a sync or a flush: by the tripwire, or by the cursor.

use std::time::{Duration, Instant};

use gprint_wire::batch::ALIGN_WORDS;
use gprint_wire::ring::control;

use super::{Reader, Step};
use crate::model::{Error, Event, LossCause, Overflow};
use crate::ring::{Ring, scan};

impl Ring {
    /// Delivers everything that has been reserved, with the counts of what was not written, and ends
    /// the launches. The ring is open afterwards.
    pub(crate) fn settle(&self) -> Result<(), Error> {
        let cursor = self.cursor()?;
        self.catch_up(&mut self.reader(), cursor)?;
        self.end_launches(|| ())
    }

    /// As [`Ring::settle`], for the launches that the caller has seen end. If they logged little, it
    /// makes no copy from the device. It calls `meanwhile` while the sinks are at work.
    pub(crate) fn settle_finished(&self, meanwhile: impl FnOnce()) -> Result<(), Error> {
        let mut laid = None;
        if !self.catch_up_within_wire() {
            if self.can_skip_cursor(&self.reader()) {
                laid = self.lay_wire()?;
            }
            let cursor = self.cursor()?;
            self.catch_up(&mut self.reader(), cursor)?;
        }
        self.note_sync(laid);
        self.end_launches(meanwhile)
    }

    pub(super) fn end_launches(&self, meanwhile: impl FnOnce()) -> Result<(), Error> {
        let source = self.source;
        self.outlet.deliver(Event::Sync { source }, meanwhile)
    }

    /// Whether all that a sync has to report is in host memory.
    fn can_skip_cursor(&self, reader: &Reader) -> bool {
        self.is_live() && reader.fault.is_none() && !reader.counting && !self.has_budgets()
    }

    /// Whether every finished batch has been sent on, by the ring and the tripwire alone.
    pub(in crate::ring) fn catch_up_within_wire(&self) -> bool {
        let mut reader = self.reader();
        let Some(wire) = self.intact_wire().filter(|_| self.can_skip_cursor(&reader)) else {
            return false;
        };
        self.step(&mut reader);
        let mut unread = (reader.tail..wire).step_by(ALIGN_WORDS);
        !reader.closed && !unread.any(|position| scan::has_begun(&reader.words.host, position))
    }

    pub(super) fn catch_up(&self, reader: &mut Reader, cursor: u64) -> Result<(), Error> {
        if let Some(fault) = &reader.fault {
            return Err(Error::Fault(fault.clone()));
        }
        if self.overflow == Overflow::KeepLast {
            return self.read_last_lap(reader);
        }
        // Another thread's sync may have reopened the ring since. None can while we hold the reader.
        let cursor = if cursor & control::CURSOR_CLOSED == 0 {
            cursor
        } else {
            self.cursor()?
        };
        self.read_until(reader, cursor)?;
        if reader.counting || self.has_budgets() {
            let counters = self.read_counters()?;
            self.report_counter(reader, &counters, control::TALLY, self.drop_cause(), true)?;
            self.report_counter(reader, &counters, control::HELD, LossCause::Limit, true)?;
        }
        if reader.closed {
            self.open_at(reader.tail, reader.words.host.len())?;
            reader.closed = false;
        }
        Ok(())
    }

    /// A closed cursor is above every position, so then this reads until it passes the dropped run.
    fn read_until(&self, reader: &mut Reader, cursor: u64) -> Result<(), Error> {
        /// How long to spin for another stream's unfinished batch before asking after the device.
        const PROMPT: Duration = Duration::from_millis(2);
        let (mut watch, mut waiting_since) = (self.outlet.watch(), None);
        self.fetch(reader, reader.tail..cursor)?;
        while reader.tail < cursor && !reader.closed {
            match self.step(reader) {
                Step::Plenty | Step::Some => waiting_since = None,
                Step::Blocked => watch.check()?,
                Step::Nothing => {
                    let waited = waiting_since.get_or_insert_with(Instant::now).elapsed();
                    if waited > self.outlet.patience.max(Duration::from_secs(1)) {
                        return self.give_up_on_gaps(reader, cursor);
                    } else if waited > PROMPT {
                        // This fails if the writer has died of a fault.
                        self.cursor()?;
                        std::thread::sleep(PROMPT);
                    }
                    std::thread::yield_now();
                    self.fetch(reader, reader.tail..cursor)?;
                }
            }
        }
        Ok(())
    }
}
