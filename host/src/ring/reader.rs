//! Reading a ring: as kernels run, up to a cursor at a sync, and past gaps after a fault.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use gprint_wire::ring::{control, mailbox};

use super::Ring;
use super::memory::{Region, Remote};
use super::scan::{self, CHUNK_WORDS, Salvage};
use crate::event::{Event, FaultCause};
use crate::{Error, Fault, LossCause, Memory, Overflow, lock};

pub(crate) enum Step {
    /// Batches were taken, and more are likely.
    Plenty,
    Some,
    Nothing,
    /// The output thread has no room.
    Blocked,
}

pub(super) struct Reader {
    words: Region,
    /// All below this has been sent on, or is accounted for.
    tail: u64,
    /// The tail has passed a run of dropped reservations, and the ring is still to be reopened.
    closed: bool,
    /// Whether a tally on the device may have moved. A writer can count after the sync that
    /// reopened the ring, so this stays set.
    counting: bool,
    /// Each counter as it was last reported, in the device's layout.
    reported: Vec<u64>,
    /// Under `KeepLast`, the records that have been delivered or reported lost.
    accounted: u64,
    /// A context does not recover from a fault, so every later sync returns it.
    fault: Option<Fault>,
}

impl Reader {
    pub(super) fn new(words: Region, tail: u64) -> Self {
        Self {
            words,
            tail,
            closed: false,
            counting: false,
            reported: Vec::new(),
            accounted: 0,
            fault: None,
        }
    }

    pub(super) fn tail(&self) -> u64 {
        self.tail
    }

    pub(super) fn replace_words(&mut self, words: Region) -> Region {
        std::mem::replace(&mut self.words, words)
    }

    fn capacity(&self) -> u64 {
        self.words.host.len() as u64
    }

    fn snapshot(&self) -> Vec<AtomicU64> {
        self.words
            .host
            .iter()
            .map(|word| word.load(Ordering::Relaxed).into())
            .collect()
    }

    /// What has not been read, and can't have been overwritten, if the newest batch ends at `end`.
    fn last_lap(&self, end: u64) -> Range<u64> {
        self.tail.max(end.saturating_sub(self.capacity()))..end
    }
}

impl Ring {
    /// Sends on what is ready, unless another thread is reading.
    pub(super) fn poll(&self) -> Step {
        if !self.is_live() || self.readers_waiting.load(Ordering::Relaxed) > 0 {
            return Step::Nothing;
        }
        self.reader.try_lock().map_or(Step::Nothing, |mut reader| {
            if reader.fault.is_some() {
                Step::Nothing
            } else {
                self.step(&mut reader)
            }
        })
    }

    pub(crate) fn has_crashed(&self) -> bool {
        self.reader().fault.is_some()
    }

    fn advance(&self, reader: &mut Reader, tail: u64) {
        reader.tail = tail;
        self.publish_tail(tail);
    }

    fn empty_buffer(&self) -> Vec<u64> {
        let mut words = self.outlet.words().take();
        words.clear();
        words
    }

    /// The tail moves only once the output thread has the chunk, so a blocked step loses nothing.
    fn step(&self, reader: &mut Reader) -> Step {
        let mut words = self.empty_buffer();
        let end = scan::take_run(&reader.words.host, reader.tail, &mut words);
        if words.is_empty() {
            self.outlet.words().give(words);
            return self.skip_dropped_run(reader);
        }
        let plenty = words.len() >= CHUNK_WORDS.min(reader.words.host.len() / 4);
        if !self.outlet.offer(Event::Batches {
            source: self.source,
            words,
        }) {
            return Step::Blocked;
        }
        self.advance(reader, end);
        if plenty { Step::Plenty } else { Step::Some }
    }

    /// The run that the last closing dropped, if the tail has yet to pass it.
    fn dropped_run(&self, reader: &Reader) -> Option<Range<u64>> {
        // Acquire pairs with the fence that the closing writer puts between the start and the end.
        let end = self.mailbox.host[mailbox::RUN_END].load(Ordering::Acquire);
        (end > reader.tail)
            .then(|| self.mailbox.host[mailbox::RUN_START].load(Ordering::Relaxed)..end)
    }

    fn skip_dropped_run(&self, reader: &mut Reader) -> Step {
        let Some(run) = self
            .dropped_run(reader)
            .filter(|run| run.start <= reader.tail)
        else {
            return Step::Nothing;
        };
        if !self.outlet.offer(Event::Gap {
            source: self.source,
        }) {
            return Step::Blocked;
        }
        self.advance(reader, run.end);
        (reader.closed, reader.counting) = (true, true);
        Step::Some
    }

    /// Brings the host's copy of a device ring up to date, for at most a lap from `range.start`.
    fn fetch(&self, reader: &Reader, range: Range<u64>) -> Result<(), Error> {
        if self.memory == Memory::Mapped || range.is_empty() {
            return Ok(());
        }
        let (start, len) = (
            range.start % reader.capacity(),
            (range.end - range.start).min(reader.capacity()),
        );
        let before_wrap = len.min(reader.capacity() - start);
        let ring = Remote(&*self.device, &reader.words);
        ring.fetch(start as usize, before_wrap as usize)?;
        ring.fetch(0, (len - before_wrap) as usize).map(drop)
    }

    /// Delivers everything that was reserved before `cursor` was read, with the counts of what was
    /// not, and ends the launches. The ring is open afterwards.
    pub(crate) fn settle(&self, cursor: u64) -> Result<(), Error> {
        self.catch_up(&mut self.reader(), cursor)?;
        self.outlet.deliver(Event::Sync {
            source: self.source,
        })
    }

    fn catch_up(&self, reader: &mut Reader, cursor: u64) -> Result<(), Error> {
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

    fn drop_cause(&self) -> LossCause {
        match (self.memory, self.overflow) {
            (Memory::Device, _) => LossCause::DeviceRingFull,
            (_, Overflow::Wait) => LossCause::Stalled,
            _ => LossCause::RingFull,
        }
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

    /// A batch never came whole: a wild store has hit the ring, or a profiler has replayed a launch.
    fn give_up_on_gaps(&self, reader: &mut Reader, cursor: u64) -> Result<(), Error> {
        let end = self
            .dropped_run(reader)
            .map_or(cursor & !control::CURSOR_CLOSED, |run| run.start);
        let end = end.min(reader.tail + reader.capacity());
        let salvage = self.salvage(reader, reader.tail..end, None)?;
        self.skip_dropped_run(reader);
        self.outlet.queue(Event::Loss {
            cause: LossCause::Interrupted,
            count: salvage.gaps.max(1),
            exact: false,
            places: Vec::new(),
        })
    }

    /// Sends on the whole batches in `range` of the ring, or of a copy of it.
    fn salvage(
        &self,
        reader: &mut Reader,
        range: Range<u64>,
        copy: Option<&[AtomicU64]>,
    ) -> Result<Salvage, Error> {
        if range.start > reader.tail {
            self.outlet.queue(Event::Gap {
                source: self.source,
            })?;
        }
        let mut salvage = Salvage::new(range);
        while !salvage.rest.is_empty() {
            let (mut words, before) = (self.empty_buffer(), salvage.records);
            salvage.take(copy.unwrap_or(&reader.words.host), &mut words);
            if !words.is_empty() {
                self.outlet.queue(Event::Batches {
                    source: self.source,
                    words,
                })?;
            }
            reader.accounted += salvage.records - before;
            self.advance(reader, salvage.rest.start);
        }
        Ok(salvage)
    }

    /// Writers count a record after they publish it, and the counts are read before the cursor. So
    /// each one counted is in this lap or is lost, even while other streams go on writing.
    fn read_last_lap(&self, reader: &mut Reader) -> Result<(), Error> {
        let counters = self.read_counters()?;
        let range = reader.last_lap(self.cursor()?);
        self.fetch(reader, range.clone())?;
        // A kernel that is still writing would outrun the sinks, so then read from a quick copy.
        let is_racing = self.memory == Memory::Mapped && self.cursor()? != range.end;
        let copy = is_racing.then(|| reader.snapshot());
        self.salvage(reader, range, copy.as_deref())?;
        self.report_overwritten(reader, &counters, true)?;
        self.report_counter(reader, &counters, control::HELD, LossCause::Limit, true)
    }

    fn report_overwritten(
        &self,
        reader: &mut Reader,
        counters: &[u64],
        exact: bool,
    ) -> Result<(), Error> {
        let written: u64 = counters.iter().skip(control::TALLY).step_by(2).sum();
        let count = written.saturating_sub(reader.accounted);
        self.report(LossCause::Overwritten, count, exact, Vec::new())?;
        reader.accounted += count;
        Ok(())
    }

    fn read_counters(&self) -> Result<Vec<u64>, Error> {
        let (control, indices) = (self.control(), lock(&self.places).ids().len());
        Ok(control
            .fetch(control::COUNTERS, 2 * indices)?
            .iter()
            .map(|word| word.load(Ordering::Relaxed))
            .collect())
    }

    /// What is known of the counters when the device can't be read.
    fn mirrored_counters(&self) -> Vec<u64> {
        let tallies = &self.mailbox.host[mailbox::TALLIES..][..lock(&self.places).ids().len()];
        tallies
            .iter()
            .flat_map(|tally| [tally.load(Ordering::Relaxed), 0])
            .collect()
    }

    /// How far one counter of each place has moved since it was last reported.
    fn growth(&self, reader: &Reader, counters: &[u64], counter: usize) -> Vec<(u64, u64)> {
        let grown = |index: usize| {
            counters[index].saturating_sub(reader.reported.get(index).copied().unwrap_or(0))
        };
        let counts = (counter..counters.len()).step_by(2).map(grown);
        lock(&self.places)
            .ids()
            .into_iter()
            .zip(counts)
            .filter(|place| place.1 > 0)
            .collect()
    }

    fn report_counter(
        &self,
        reader: &mut Reader,
        counters: &[u64],
        counter: usize,
        cause: LossCause,
        exact: bool,
    ) -> Result<(), Error> {
        let places = self.growth(reader, counters, counter);
        self.report(
            cause,
            places.iter().map(|place| place.1).sum(),
            exact,
            places,
        )?;
        reader.reported.resize(counters.len(), 0);
        (counter..counters.len())
            .step_by(2)
            .for_each(|index| reader.reported[index] = counters[index].max(reader.reported[index]));
        Ok(())
    }

    fn report(
        &self,
        cause: LossCause,
        count: u64,
        exact: bool,
        places: Vec<(u64, u64)>,
    ) -> Result<(), Error> {
        if count == 0 {
            Ok(())
        } else {
            self.outlet.queue(Event::Loss {
                cause,
                count,
                exact,
                places,
            })
        }
    }

    /// A launch is still running: delivers what it has logged, and reports where it is.
    /// Without `can_copy`, it makes do with what is in host memory.
    pub(crate) fn time_out(&self, waited: Duration, can_copy: bool) -> Error {
        let read = if can_copy {
            self.cursor()
                .and_then(|cursor| self.catch_up(&mut self.reader(), cursor))
        } else {
            self.read_without_copies(&mut self.reader())
        };
        match read {
            Ok(()) | Err(Error::SinkStuck { .. }) => {}
            Err(error) => return error,
        }
        self.outlet
            .deliver_fault(self.fault_event(FaultCause::Timeout(waited), false))
    }

    /// The counts are lower bounds. A later sync reports the rest.
    fn read_without_copies(&self, reader: &mut Reader) -> Result<(), Error> {
        let counters = self.mirrored_counters();
        if self.memory == Memory::Device {
            crate::sink::warn(
                "the ring can't be read while other copies wait behind the hung kernel; set GPRINT_MEMORY=mapped",
            );
            Ok(())
        } else if self.overflow == Overflow::KeepLast {
            let copy = reader.snapshot();
            let range = reader.last_lap(scan::newest_end(&copy, reader.tail));
            self.salvage(reader, range, Some(&copy))?;
            self.report_overwritten(reader, &counters, false)
        } else {
            let (lap, mut watch) = (reader.tail + reader.capacity(), self.outlet.watch());
            while reader.tail < lap && !matches!(self.step(reader), Step::Nothing) {
                watch.check()?;
            }
            self.report_counter(reader, &counters, control::TALLY, self.drop_cause(), false)
        }
    }

    /// No thread of the device will run again: delivers all that can be had, and reports the fault.
    pub(crate) fn crash(&self, cause: FaultCause) -> Error {
        let mut reader = self.reader();
        if let Some(fault) = &reader.fault {
            return Error::Fault(fault.clone());
        }
        let ring_lost = self.fetch(&reader, 0..reader.capacity()).is_err();
        if let Err(stuck) = self.read_remains(&mut reader) {
            crate::sink::warn(stuck);
        }
        let error = self
            .outlet
            .deliver_fault(self.fault_event(cause, ring_lost));
        reader.fault = error.fault().cloned();
        error
    }

    /// The context is gone, and its kernels with it: delivers what they left in host memory.
    pub(crate) fn orphan(&self) -> Result<(), Error> {
        self.read_remains(&mut self.reader())?;
        self.outlet.deliver(Event::Sync {
            source: self.source,
        })
    }

    fn read_remains(&self, reader: &mut Reader) -> Result<(), Error> {
        let counters = self
            .read_counters()
            .unwrap_or_else(|_| self.mirrored_counters());
        let closed = reader.closed || self.dropped_run(reader).is_some();
        let range = reader.last_lap(scan::newest_end(&reader.words.host, reader.tail));
        let overwrote = range.start > reader.tail;
        let salvage = self.salvage(reader, range, None)?;
        if self.overflow == Overflow::KeepLast {
            let before = reader.accounted;
            self.report_overwritten(reader, &counters, false)?;
            self.report(
                LossCause::Overwritten,
                u64::from(overwrote && reader.accounted == before),
                false,
                Vec::new(),
            )?;
        } else {
            let places = self.growth(reader, &counters, control::TALLY);
            let count = places
                .iter()
                .map(|place| place.1)
                .sum::<u64>()
                .max(closed.into());
            self.report(self.drop_cause(), count, false, places)?;
            self.report(LossCause::Interrupted, salvage.gaps, false, Vec::new())?;
        }
        let held = self.growth(reader, &counters, control::HELD);
        self.report(
            LossCause::Limit,
            held.iter().map(|place| place.1).sum(),
            false,
            held,
        )
    }

    fn fault_event(&self, cause: FaultCause, ring_lost: bool) -> Event {
        let mut failures = Vec::new();
        for slot in self.mailbox.host[mailbox::FAILURES..].chunks_exact(mailbox::FAILURE_WORDS) {
            scan::take_batch(slot, 0, 1, &mut failures);
        }
        Event::Fault {
            source: self.source,
            cause,
            ring_lost,
            failures,
        }
    }
}
