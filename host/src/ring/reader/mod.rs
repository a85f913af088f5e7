//! Reading a ring, a step at a time.

mod faults;
mod losses;
mod salvage;
mod settle;

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use gprint_wire::ring::mailbox;

use super::Ring;
use super::memory::{Region, Remote};
use super::read_ahead::{ReadAhead, Run};
use super::scan::{self, CHUNK_WORDS};
use crate::model::{Error, Event, Fault, Memory};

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
    /// The last step found a whole chunk.
    pub(super) is_flooded: bool,
    /// Started at the first flood.
    pub(super) read_ahead: OnceCell<Option<ReadAhead>>,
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
            is_flooded: false,
            read_ahead: OnceCell::new(),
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
    pub(crate) fn poll(&self) -> Step {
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
        if !scan::has_begun(&reader.words.host, reader.tail) {
            return self.skip_dropped_run(reader);
        }
        let (run, ahead) = self.take_runs(reader);
        let len = run.words.len();
        reader.is_flooded = len >= CHUNK_WORDS;
        if len == 0 {
            self.outlet.words().give(run.words);
            return self.skip_dropped_run(reader);
        }
        if !self.send_on(reader, run) {
            return Step::Blocked;
        }
        match ahead {
            Some(run) if run.positions.start == reader.tail && !run.words.is_empty() => {
                // If this one is blocked, the next step takes it again.
                self.send_on(reader, run);
            }
            Some(run) => self.outlet.words().give(run.words),
            None => {}
        }
        if len >= CHUNK_WORDS.min(reader.words.host.len() / 4) {
            Step::Plenty
        } else {
            Step::Some
        }
    }

    /// The run from the tail and, while the sinks would take more than one thread gives, a later one.
    fn take_runs(&self, reader: &Reader) -> (Run, Option<Run>) {
        let (ring, tail) = (&reader.words.host, reader.tail);
        let take = || {
            let mut words = self.empty_buffer();
            let positions = tail..scan::take_run(ring, tail, &mut words);
            Run { positions, words }
        };
        if reader.is_flooded
            && self.outlet.keeps_up()
            && let Some(ahead) = reader
                .read_ahead
                .get_or_init(ReadAhead::start_if_cores_allow)
        {
            ahead.take_during(ring, tail + CHUNK_WORDS as u64, self.empty_buffer(), take)
        } else {
            (take(), None)
        }
    }

    fn send_on(&self, reader: &mut Reader, Run { positions, words }: Run) -> bool {
        let source = self.source;
        let is_sent = self.outlet.offer(Event::Batches { source, words });
        if is_sent {
            self.advance(reader, positions.end);
        }
        is_sent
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
}
