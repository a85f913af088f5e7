//! What is read, and reported, when a launch hangs or crashes or its context goes.

use std::time::Duration;

use gprint_wire::ring::{control, mailbox};

use super::salvage::Gaps;
use super::{Reader, Step};
use crate::model::{Error, Event, FaultCause, LossCause, Memory, Overflow};
use crate::ring::{Ring, scan};

impl Ring {
    pub(crate) fn has_crashed(&self) -> bool {
        self.reader().fault.is_some()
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
            self.salvage(reader, range, Some(&copy), Gaps::Unknown)?;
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
        self.end_launches(|| ())
    }

    fn read_remains(&self, reader: &mut Reader) -> Result<(), Error> {
        let counters = self
            .read_counters()
            .unwrap_or_else(|_| self.mirrored_counters());
        let closed = reader.closed || self.dropped_run(reader).is_some();
        let range = reader.last_lap(scan::newest_end(&reader.words.host, reader.tail));
        let overwrote = range.start > reader.tail;
        // Once the ring has been lapped, a gap may also be a slow writer's scribble.
        let gaps = if overwrote {
            Gaps::Unknown
        } else {
            Gaps::Final
        };
        let salvage = self.salvage(reader, range, None, gaps)?;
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
