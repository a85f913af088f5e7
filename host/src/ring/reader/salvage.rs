//! Reading past gaps: a flight recorder's last lap, and batches that never came whole.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use gprint_wire::ring::control;

use super::Reader;
use crate::model::{Error, Event, LossCause, Memory};
use crate::ring::Ring;
use crate::ring::scan::Salvage;

/// What is known of the batches that are missing from a range.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gaps {
    /// Their writers died, so no later fragment of theirs follows.
    Final,
    /// One may hide the end of a thread's long record and the start of its next, whose other
    /// fragments would then seem to belong together.
    Unknown,
}

impl Ring {
    /// A batch never came whole: a wild store has hit the ring, or a profiler has replayed a launch.
    pub(in crate::ring) fn give_up_on_gaps(
        &self,
        reader: &mut Reader,
        cursor: u64,
    ) -> Result<(), Error> {
        let end = self
            .dropped_run(reader)
            .map_or(cursor & !control::CURSOR_CLOSED, |run| run.start);
        let end = end.min(reader.tail + reader.capacity());
        let salvage = self.salvage(reader, reader.tail..end, None, Gaps::Unknown)?;
        self.skip_dropped_run(reader);
        self.outlet.queue(Event::Loss {
            cause: LossCause::Interrupted,
            count: salvage.gaps.max(1),
            exact: false,
            places: Vec::new(),
        })
    }

    /// Sends on the whole batches in `range` of the ring, or of a copy of it.
    pub(super) fn salvage(
        &self,
        reader: &mut Reader,
        range: Range<u64>,
        copy: Option<&[AtomicU64]>,
        gaps: Gaps,
    ) -> Result<Salvage, Error> {
        if range.start > reader.tail {
            self.outlet.queue(Event::Gap {
                source: self.source,
            })?;
        }
        let mut salvage = Salvage::new(range);
        while !salvage.rest.is_empty() {
            let (mut words, before) = (self.empty_buffer(), salvage.records);
            let skipped = salvage.take(copy.unwrap_or(&reader.words.host), &mut words);
            if skipped && gaps == Gaps::Unknown {
                self.outlet.queue(Event::Gap {
                    source: self.source,
                })?;
            }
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
    pub(super) fn read_last_lap(&self, reader: &mut Reader) -> Result<(), Error> {
        let counters = self.read_counters()?;
        let range = reader.last_lap(self.cursor()?);
        self.fetch(reader, range.clone())?;
        // A kernel that is still writing would outrun the sinks, so then read from a quick copy.
        let is_racing = self.memory == Memory::Mapped && self.cursor()? != range.end;
        let copy = is_racing.then(|| reader.snapshot());
        self.salvage(reader, range, copy.as_deref(), Gaps::Unknown)?;
        self.report_overwritten(reader, &counters, true)?;
        self.report_counter(reader, &counters, control::HELD, LossCause::Limit, true)
    }
}
