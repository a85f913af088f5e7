//! Turns the device's counters into losses, each reported once.

use std::sync::atomic::Ordering;

use gprint_wire::ring::{control, mailbox};

use super::Reader;
use crate::model::{Error, Event, LossCause, Memory, Overflow};
use crate::ring::Ring;
use crate::util::lock;

impl Ring {
    pub(super) fn drop_cause(&self) -> LossCause {
        match (self.memory, self.overflow) {
            (Memory::Device, _) => LossCause::DeviceRingFull,
            (_, Overflow::Wait) => LossCause::Stalled,
            _ => LossCause::RingFull,
        }
    }

    pub(super) fn report_overwritten(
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

    pub(super) fn read_counters(&self) -> Result<Vec<u64>, Error> {
        let (control, indices) = (self.control(), lock(&self.places).indices());
        Ok(control
            .fetch(control::COUNTERS, 2 * indices)?
            .iter()
            .map(|word| word.load(Ordering::Relaxed))
            .collect())
    }

    /// What is known of the counters when the device can't be read.
    pub(super) fn mirrored_counters(&self) -> Vec<u64> {
        let tallies = &self.mailbox.host[mailbox::TALLIES..][..lock(&self.places).indices()];
        tallies
            .iter()
            .flat_map(|tally| [tally.load(Ordering::Relaxed), 0])
            .collect()
    }

    /// How far one counter of each place has moved since it was last reported.
    pub(super) fn growth(
        &self,
        reader: &Reader,
        counters: &[u64],
        counter: usize,
    ) -> Vec<(u64, u64)> {
        let grown = |index: usize| {
            counters[index].saturating_sub(reader.reported.get(index).copied().unwrap_or(0))
        };
        let counts = (counter..counters.len()).step_by(2).map(grown);
        lock(&self.places)
            .ids()
            .zip(counts)
            .filter(|place| place.1 > 0)
            .collect()
    }

    pub(super) fn report_counter(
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

    pub(super) fn report(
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
}
