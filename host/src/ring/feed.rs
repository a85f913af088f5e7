//! The ring's words and its tail: takes whole batches out, and sends them to the pipeline.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use gprint_decode::Event;
use gprint_wire::batch::{ALIGN_WORDS, Header};

use super::hold_up::HoldUp;
use super::memory::Region;
use super::read_ahead::{Batches, Job, ReadAhead};
use super::scan::{self, CHUNK_WORDS, Salvage};
use super::shared::Shared;
use crate::model::{Error, Memory};
use crate::util::lock;

/// What one `step` found at the tail.
pub(crate) enum Step {
    /// Batches were taken, and more are likely.
    Plenty,
    Some,
    Nothing,
    /// The pipeline has no room.
    Blocked,
}

/// What is known of the batches that are missing from a range.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gaps {
    /// The missing batches' writers died, so no later fragment of theirs follows.
    Final,
    /// Nothing is known. A gap may hide the end of a thread's long record and the start of its next,
    /// whose other fragments would then seem to belong together.
    Unknown,
}

/// A feed that the drain thread and the reader take turns with. Neither holds it over a copy that
/// writers could be holding up.
pub(super) struct SharedFeed {
    feed: Mutex<Feed>,
    /// How many threads want it. The drain thread stands aside for them. Only a hint.
    waiting: AtomicUsize,
}

impl SharedFeed {
    pub(super) fn new(feed: Feed) -> Arc<Self> {
        let (feed, waiting) = (Mutex::new(feed), AtomicUsize::new(0));
        Arc::new(Self { feed, waiting })
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Feed> {
        self.waiting.fetch_add(1, Ordering::Relaxed);
        let feed = lock(&self.feed);
        self.waiting.fetch_sub(1, Ordering::Relaxed);
        feed
    }

    /// Takes a step, unless another thread has the feed or wants it.
    pub(super) fn poll(&self) -> Step {
        let is_wanted = self.waiting.load(Ordering::Relaxed) > 0;
        let feed = (!is_wanted).then(|| self.feed.try_lock().ok()).flatten();
        feed.map_or(Step::Nothing, |mut feed| feed.step())
    }
}

/// Copies whole batches from the ring's tail to the pipeline, and frees their room.
pub(super) struct Feed {
    ring: Arc<Shared>,
    words: Region,
    /// The position of the next batch to read. All below it has been sent on, or is accounted for.
    tail: u64,
    /// Whether the ring filled and has yet to be reopened. It is set once the tail has passed the
    /// reservations that writers dropped.
    is_closed: bool,
    /// Whether the ring has ever been closed. It stays set, since a writer can count its drop after the
    /// reopening.
    has_dropped: bool,
    /// How many records [`Feed::salvage`] has sent on.
    salvaged: u64,
    /// How many times it has passed over words that held no whole batch, or had been overwritten.
    passed_over: u64,
    /// Whether steps have stopped: the ring has been read for the last time, or the host has stopped
    /// waiting for its writers.
    is_stopped: bool,
    hold_up: HoldUp,
    /// Whether the last step took a full `CHUNK_WORDS` of batches, so that more are likely waiting.
    is_flooded: bool,
    /// The read-ahead thread, started the first time that it could help.
    read_ahead: OnceCell<Vec<ReadAhead>>,
}

impl Feed {
    /// Opens the ring. Positions start at its length, so that none is zero.
    pub(super) fn new(ring: &Arc<Shared>, words: Region) -> Result<Self, Error> {
        let mut feed = Self {
            ring: Arc::clone(ring),
            words,
            tail: 0,
            is_closed: false,
            has_dropped: false,
            salvaged: 0,
            passed_over: 0,
            is_stopped: false,
            hold_up: HoldUp::default(),
            is_flooded: false,
            read_ahead: OnceCell::new(),
        };
        feed.advance(feed.capacity());
        ring.control
            .open_at(feed.tail, feed.capacity())
            .map(|()| feed)
    }

    pub(super) fn tail(&self) -> u64 {
        self.tail
    }

    pub(super) fn capacity(&self) -> u64 {
        self.words.host().len() as u64
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub(super) fn has_dropped(&self) -> bool {
        self.has_dropped
    }

    pub(super) fn passed_over(&self) -> u64 {
        self.passed_over
    }

    pub(super) fn salvaged(&self) -> u64 {
        self.salvaged
    }

    /// Gives the position at which a closed ring is to be reopened, and counts it as open.
    pub(super) fn take_closing(&mut self) -> Option<u64> {
        std::mem::take(&mut self.is_closed).then_some(self.tail)
    }

    /// Makes later steps do nothing, and writers that find the ring full give up at once.
    pub(super) fn stop(&mut self) {
        self.is_stopped = true;
        self.advance(self.tail);
    }

    fn advance(&mut self, tail: u64) {
        self.tail = tail;
        match self.is_stopped || self.hold_up.is_too_long() {
            true => self.ring.mailbox.say_host_is_gone(),
            false => self.ring.mailbox.publish_tail(tail),
        }
    }

    /// Sends on the batches at the tail. The tail moves only once the pipeline has them, so a
    /// blocked step loses nothing.
    pub(super) fn step(&mut self) -> Step {
        if self.is_stopped {
            return Step::Nothing;
        }
        let (step, was_too_long) = (self.send_on(), self.hold_up.is_too_long());
        self.hold_up
            .note(matches!(step, Step::Plenty | Step::Blocked), &self.ring);
        if self.hold_up.is_too_long() != was_too_long {
            self.advance(self.tail);
        }
        step
    }

    fn send_on(&mut self) -> Step {
        if !scan::has_begun(self.words.host(), self.tail) {
            return self.skip_dropped_range();
        }
        let (batches, ahead) = self.take_batches();
        let len = batches.words.len();
        self.is_flooded = len >= CHUNK_WORDS;
        if len == 0 {
            self.ring.outlet.recycle(batches.words);
            return self.skip_dropped_range();
        }
        if !self.offer(batches) {
            return Step::Blocked;
        }
        let mut is_blocked = false;
        for later in ahead {
            if !is_blocked && later.positions.start == self.tail && !later.words.is_empty() {
                // If these are blocked, the next step takes them again.
                is_blocked = !self.offer(later);
            } else {
                self.ring.outlet.recycle(later.words);
            }
        }
        if len >= CHUNK_WORDS.min(self.words.host().len() / 4) {
            Step::Plenty
        } else {
            Step::Some
        }
    }

    /// Copies out the batches at the tail. If the ring is flooded and the sinks keep up, the read-ahead
    /// thread copies the following ones meanwhile, and those are the second result.
    fn take_batches(&self) -> (Batches, Vec<Batches>) {
        let outlet = &self.ring.outlet;
        let job = |chunk: usize| Job {
            ring: Arc::clone(self.words.host()),
            from: self.tail + (chunk * CHUNK_WORDS) as u64,
            words: outlet.empty_buffer(),
            dumped_as: outlet.has_dump().then_some(self.ring.source),
            needs_grids: self.ring.kernels.is_used(),
        };
        let threads = match self.is_flooded && outlet.keeps_up() {
            true => self.read_ahead.get_or_init(ReadAhead::start_as_cores_allow),
            false => &[][..],
        };
        for (thread, chunk) in threads.iter().zip(1..) {
            thread.begin(job(chunk));
        }
        let own = job(0).take_from(self.tail);
        (own, threads.iter().filter_map(ReadAhead::finish).collect())
    }

    fn offer(&mut self, mut batches: Batches) -> bool {
        if self.ring.described().hide(&mut batches.words) {
            batches.checksum = None;
        }
        if batches.words.is_empty() {
            self.ring.outlet.recycle(batches.words);
            self.advance(batches.positions.end);
            return true;
        }
        let offer = |event| Ok(self.ring.outlet.offer(event));
        let from = (self.ring.source, &self.ring.mailbox);
        if !matches!(
            self.ring.kernels.announce(from, &batches.grids, offer),
            Ok(true)
        ) {
            return false;
        }
        let (source, positions, words) = (self.ring.source, batches.positions, batches.words);
        let event = Event::Batches { source, words };
        let is_sent = self.ring.outlet.offer_summed(event, batches.checksum);
        if is_sent {
            self.advance(positions.end);
        }
        is_sent
    }

    /// The positions that writers reserved and dropped when the ring last filled, if the tail has yet
    /// to pass them.
    pub(super) fn dropped_range(&self) -> Option<Range<u64>> {
        self.ring.mailbox.dropped_range(self.tail)
    }

    pub(super) fn skip_dropped_range(&mut self) -> Step {
        let Some(range) = self
            .dropped_range()
            .filter(|range| range.start <= self.tail)
        else {
            return Step::Nothing;
        };
        let source = self.ring.source;
        if !self.ring.outlet.offer(Event::Gap { source }) {
            return Step::Blocked;
        }
        self.advance(range.end);
        (self.is_closed, self.has_dropped) = (true, true);
        Step::Some
    }

    /// Whether an unread batch, whole or not, starts below `end`.
    pub(super) fn has_unread_below(&self, end: u64) -> bool {
        let mut positions = (self.tail..end).step_by(ALIGN_WORDS);
        positions.any(|position| scan::has_begun(self.words.host(), position))
    }

    /// Brings the host's copy of a device ring up to date, for at most a lap from `range.start`.
    pub(super) fn fetch(&self, range: Range<u64>) -> Result<(), Error> {
        if self.ring.config.memory == Memory::Mapped || range.is_empty() {
            return Ok(());
        }
        let start = range.start % self.capacity();
        let len = (range.end - range.start).min(self.capacity());
        let before_wrap = len.min(self.capacity() - start);
        self.words.fetch(start as usize, before_wrap as usize)?;
        self.words.fetch(0, (len - before_wrap) as usize).map(drop)
    }

    /// A copy of the words, for when writers would overwrite them faster than the sinks take them.
    pub(super) fn snapshot(&self) -> Vec<AtomicU64> {
        let words = self.words.host().iter();
        words
            .map(|word| word.load(Ordering::Relaxed).into())
            .collect()
    }

    /// The positions that are unread and can't have been overwritten, if the newest batch ends at
    /// `end`. They span at most one lap, which is the ring's length.
    pub(super) fn last_lap(&self, end: u64) -> Range<u64> {
        self.tail.max(end.saturating_sub(self.capacity()))..end
    }

    /// The batches of the last lines that were read of the thread that wrote `failure`.
    pub(super) fn last_lines(&self, failure: &Header) -> Vec<u64> {
        super::last_lines::find(self.words.host(), self.tail, failure)
    }

    /// The last lap of the ring or of a copy of it, for when the cursor can't be read.
    pub(super) fn find_last_lap(&self, copy: Option<&[AtomicU64]>) -> Range<u64> {
        self.last_lap(scan::newest_end(
            copy.unwrap_or(self.words.host()),
            self.tail,
        ))
    }

    /// Sends on the whole batches in `range` of the ring, or of a copy of it, past any gaps. Gives
    /// the number of gaps that had a batch behind them.
    pub(super) fn salvage(
        &mut self,
        range: Range<u64>,
        copy: Option<&[AtomicU64]>,
        gaps: Gaps,
    ) -> Result<u64, Error> {
        let (source, outlet) = (self.ring.source, Arc::clone(&self.ring.outlet));
        if range.start > self.tail {
            self.passed_over += 1;
            outlet.queue(Event::Gap { source })?;
        }
        let mut salvage = Salvage::new(range);
        while !salvage.rest.is_empty() {
            let (mut words, before) = (outlet.empty_buffer(), salvage.records);
            let skipped = salvage.take(copy.unwrap_or(self.words.host()), &mut words);
            self.passed_over += u64::from(skipped);
            if skipped && gaps == Gaps::Unknown {
                outlet.queue(Event::Gap { source })?;
            }
            self.ring.described().hide(&mut words);
            if !words.is_empty() {
                self.ring.queue_kernels_of(&words)?;
                outlet.queue(Event::Batches { source, words })?;
            }
            self.salvaged += salvage.records - before;
            self.advance(salvage.rest.start);
        }
        Ok(salvage.gaps)
    }

    /// Makes the next step read ahead, however few the cores.
    #[cfg(test)]
    pub(super) fn pretend_flood(&mut self) {
        self.read_ahead.get_or_init(|| ReadAhead::start(3));
        self.is_flooded = true;
    }
}
