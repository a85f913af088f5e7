//! Turns the writers' counts into losses, each reported once.

use std::iter::zip;
use std::sync::Arc;

use gprint_decode::{Event, LossCause, LossCounts};

use super::control::Counts;
use super::shared::Shared;
use crate::model::{Error, Memory, Overflow};

/// A snapshot of the writers' counters, for each place by its index.
pub(super) struct Reading {
    counts: Vec<Counts>,
    /// False if more records may have been lost than it says.
    pub(super) is_exact: bool,
}

impl Reading {
    fn written(&self) -> u64 {
        self.counts.iter().map(|counts| counts.written).sum()
    }
}

/// What the reader knows of a loss, apart from the writers' counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known {
    Nothing,
    /// Records may be missing that the counts don't show.
    Doubt,
    /// At least one record is missing.
    Loss,
}

impl Known {
    pub(super) fn doubt_if(is_in_doubt: bool) -> Self {
        if is_in_doubt {
            Self::Doubt
        } else {
            Self::Nothing
        }
    }
}

pub(super) struct Losses {
    ring: Arc<Shared>,
    /// The highest counts that have been reported.
    reported: Vec<Counts>,
    /// How many records have been reported as overwritten.
    overwritten: u64,
    /// Whether any have, counted or not.
    has_reported_overwritten: bool,
}

impl Losses {
    pub(super) fn new(ring: &Arc<Shared>) -> Self {
        Self {
            ring: Arc::clone(ring),
            reported: Vec::new(),
            overwritten: 0,
            has_reported_overwritten: false,
        }
    }

    /// The counts, copied from the device.
    pub(super) fn read(&self) -> Result<Reading, Error> {
        let places = self.ring.places().indices();
        let counts = self.ring.control.counts(places)?;
        Ok(Reading {
            counts,
            is_exact: true,
        })
    }

    /// Lower bounds of the counts, from host memory.
    pub(super) fn estimate(&self) -> Reading {
        let counts = self.ring.mailbox.counts(self.ring.places().indices());
        Reading {
            counts,
            is_exact: false,
        }
    }

    /// Reports the records that found no room.
    pub(super) fn report_dropped(&mut self, now: &Reading, known: Known) -> Result<(), Error> {
        let cause = match (self.ring.config.memory, self.ring.config.overflow) {
            (Memory::Device, _) => LossCause::DeviceRingFull,
            (_, Overflow::Wait) => LossCause::Stalled,
            _ => LossCause::RingFull,
        };
        self.report_growth(now, |counts| &mut counts.dropped, cause, known)
    }

    /// Reports the records that the limit held back.
    pub(super) fn report_held(&mut self, now: &Reading) -> Result<(), Error> {
        self.report_growth(
            now,
            |counts| &mut counts.held,
            LossCause::Limit,
            Known::Nothing,
        )
    }

    pub(super) fn has_reported_dropped(&self) -> bool {
        self.reported.iter().any(|counts| counts.dropped > 0)
    }

    pub(super) fn has_reported_overwritten(&self) -> bool {
        self.has_reported_overwritten
    }

    /// Reports the records that were written and are not among the `delivered`.
    pub(super) fn report_overwritten(
        &mut self,
        now: &Reading,
        delivered: u64,
        known: Known,
    ) -> Result<(), Error> {
        self.report_undelivered(now, delivered, LossCause::Overwritten, known)
    }

    fn report_undelivered(
        &mut self,
        now: &Reading,
        delivered: u64,
        cause: LossCause,
        known: Known,
    ) -> Result<(), Error> {
        let count = now.written().saturating_sub(delivered + self.overwritten);
        self.report(cause, count, known, now.is_exact, Vec::new())?;
        self.overwritten += count;
        self.has_reported_overwritten |= count > 0 || known == Known::Loss;
        Ok(())
    }

    /// Reports `gaps` batches that were reserved and never finished. Each held a record or more.
    pub(super) fn report_gaps(&self, gaps: u64) -> Result<(), Error> {
        self.report(
            LossCause::Interrupted,
            gaps,
            Known::Nothing,
            false,
            Vec::new(),
        )
    }

    /// Reports the records that were lost with a ring in device memory, when its context was destroyed.
    /// They include those that the writers counted.
    pub(super) fn report_unreadable(
        &mut self,
        now: &Reading,
        delivered: u64,
        known: Known,
    ) -> Result<(), Error> {
        let cause = LossCause::DeviceRingLost;
        match self.ring.config.overflow {
            Overflow::KeepLast => self.report_undelivered(now, delivered, cause, known),
            _ => self.report_growth(now, |counts| &mut counts.dropped, cause, known),
        }
    }

    /// Reports how far one count of each place has grown since it was last reported.
    fn report_growth(
        &mut self,
        now: &Reading,
        field: fn(&mut Counts) -> &mut u64,
        cause: LossCause,
        known: Known,
    ) -> Result<(), Error> {
        let (mut reported, mut places) = (self.reported.clone(), Vec::new());
        reported.resize(now.counts.len(), Counts::default());
        let mut ids = self.ring.described().place_ids().to_vec();
        ids.extend(self.ring.places().subjects().map(|place| place.id));
        for ((id, before), &(mut counts)) in zip(zip(ids, &mut reported), &now.counts) {
            if let growth @ 1.. = field(&mut counts).saturating_sub(*field(before)) {
                places.push((id, growth));
                *field(before) += growth;
            }
        }
        let count: u64 = places.iter().map(|place| place.1).sum();
        self.report(cause, count, known, now.is_exact, places)?;
        self.reported = reported;
        Ok(())
    }

    fn report(
        &self,
        cause: LossCause,
        count: u64,
        known: Known,
        exact: bool,
        places: Vec<(u64, u64)>,
    ) -> Result<(), Error> {
        let is_guess = count == 0 && known == Known::Loss && cause == LossCause::Overwritten;
        let count = count.max((known == Known::Loss).into());
        if count == 0 && known == Known::Nothing {
            return Ok(());
        }
        self.ring.outlet.queue(Event::Loss(LossCounts {
            source: self.ring.source.id,
            cause,
            count,
            exact,
            is_guess,
            places,
        }))
    }
}
