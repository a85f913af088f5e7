//! A stretch of a dump, and how a worker goes through it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use gprint_decode::batch::columns::{Column, Payload};
use gprint_decode::batch::{Batch, Batches};
use gprint_decode::{Record, Running, lanes_of};

use super::sieve::{Findings, Sieve};
use crate::error::Result;

/// A record's number. Within a dump, numbers rise in the order of arrival whatever the filters. Each
/// failed assert or panic counts as a batch.
pub fn record_number(batch: u64, lane: u32) -> u64 {
    32 * batch + u64::from(lane)
}

pub(super) enum Span {
    /// A chunk, and the indices of some of its batches.
    Batches(Arc<Batches>, Range<usize>),
    Sync(Running),
}

/// Batches and syncs that follow each other, and that have not been gone through yet.
#[derive(Default)]
pub(super) struct Stretch {
    pub spans: VecDeque<Span>,
    /// The position in the dump of the first batch.
    pub first_batch: u64,
    /// If some of the first batch has been gone through: its lanes that passed and are left.
    lanes_left: Option<u32>,
}

/// The records of one batch that pass the filter.
pub struct Picked<'a> {
    pub batch: Batch<'a>,
    /// The batch's position in the dump.
    pub position: u64,
    pub lanes: u32,
    /// The same, unless the filter [picks any value](crate::filter::Filter::picks_any_value).
    pub passing: u32,
    /// The words of just `lanes`.
    pub payload: Payload<'a>,
    /// Numbers the sites that this cursor has met, from 0.
    pub slot: usize,
    /// The site's values, if they are all columns and every record can be decoded.
    pub columns: Option<&'a [Column]>,
}

impl Picked<'_> {
    pub fn first_lane(&self) -> u32 {
        self.lanes.trailing_zeros()
    }
}

/// Makes something of the records in a stretch.
pub trait Consumer {
    /// Takes a batch whole, or returns false to be given its records one by one.
    fn batch(&mut self, _picked: &Picked<'_>) -> Result<bool> {
        Ok(false)
    }

    fn record(&mut self, _record: &Record, _number: u64) -> Result<()> {
        Ok(())
    }

    /// About how much memory it has taken.
    fn bytes(&self) -> usize {
        0
    }
}

/// Makes nothing, for a command that only wants the [`Replay`].
impl Consumer for () {
    fn batch(&mut self, _: &Picked<'_>) -> Result<bool> {
        Ok(true)
    }
}

/// What a pass goes through, besides notices.
pub enum Seen<'a> {
    Record(&'a Record),
    Sync,
}

enum Step {
    Chunk(Arc<Batches>),
    /// The index of a batch in the last chunk, and its lanes that passed.
    Batch(usize, u32),
    Sync(Running),
}

/// The records that a consumer was given and the syncs among them, to be gone through again.
#[derive(Default)]
pub struct Replay(Vec<Step>);

impl Replay {
    pub fn visit(self, mut visit: impl FnMut(Seen<'_>) -> Result<()>) -> Result<()> {
        let (mut chunk, mut record) = (None, None);
        for step in self.0 {
            match (step, &chunk) {
                (Step::Chunk(next), _) => chunk = Some(next),
                (Step::Batch(index, lanes), Some(chunk)) => {
                    for lane in lanes_of(lanes) {
                        visit(Seen::Record(chunk.get(index).record(lane, &mut record)))?;
                    }
                }
                (Step::Batch(..), None) => unreachable!("a chunk comes before its batches"),
                (Step::Sync(_running), _) => visit(Seen::Sync)?,
            }
        }
        Ok(())
    }
}

/// A worker's way through a stretch.
pub struct Cursor<'a> {
    stretch: Stretch,
    sieve: Sieve<'a>,
    /// A consumer that has taken this much memory gets no more. The rest goes to a new one.
    max_bytes: usize,
    replay: Replay,
    record: Option<Record>,
    gathered: Vec<u64>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(stretch: Stretch, sieve: Sieve<'a>, max_bytes: usize) -> Self {
        Self {
            stretch,
            sieve,
            max_bytes,
            replay: Replay::default(),
            record: None,
            gathered: Vec::new(),
        }
    }

    /// Gives the consumer the records that pass the filter, until it is full.
    pub fn feed(&mut self, consumer: &mut impl Consumer) -> Result<()> {
        while let Some(span) = self.stretch.spans.pop_front() {
            let (chunk, indices) = match span {
                Span::Batches(chunk, indices) => (chunk, indices),
                Span::Sync(running) => {
                    self.replay.0.push(Step::Sync(running));
                    continue;
                }
            };
            self.replay.0.push(Step::Chunk(Arc::clone(&chunk)));
            for index in indices.clone() {
                let left = self.feed_batch(chunk.get(index), index, consumer)?;
                self.stretch.lanes_left = Some(left).filter(|left| *left != 0);
                self.stretch.first_batch += u64::from(left == 0);
                if consumer.bytes() > self.max_bytes {
                    let rest = index + usize::from(left == 0)..indices.end;
                    self.stretch.spans.push_front(Span::Batches(chunk, rest));
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Returns the lanes that the consumer was too full to take.
    fn feed_batch(
        &mut self,
        batch: Batch<'_>,
        index: usize,
        consumer: &mut impl Consumer,
    ) -> Result<u32> {
        let (slot, position) = (self.sieve.slot(batch), self.stretch.first_batch);
        let [lanes, passing] = (self.stretch.lanes_left)
            .map_or_else(|| self.sieve.pick(batch, slot), |left| [left; 2]);
        if lanes == 0 {
            return Ok(0);
        }
        let mut words = batch.payload().words;
        if lanes != batch.lanes() {
            self.gathered.clear();
            for row in words.chunks(batch.lanes().count_ones() as usize) {
                let cells = lanes_of(batch.lanes()).zip(row);
                let kept = cells.filter(|(lane, _)| lanes >> lane & 1 != 0);
                self.gathered.extend(kept.map(|(_, word)| word));
            }
            words = &self.gathered;
        }
        let records = lanes.count_ones() as usize;
        let payload = Payload { words, records };
        let picked = Picked {
            batch,
            position,
            lanes,
            passing,
            payload,
            slot,
            columns: self.sieve.columns(slot, payload),
        };
        let mut left = if consumer.batch(&picked)? { 0 } else { lanes };
        for lane in lanes_of(left) {
            let record = batch.record(lane, &mut self.record);
            consumer.record(record, record_number(position, lane))?;
            left &= !(1 << lane);
            if consumer.bytes() > self.max_bytes {
                break;
            }
        }
        self.replay.0.push(Step::Batch(index, lanes & !left));
        Ok(left)
    }

    /// What was gone through, what the filter found there, and what is left.
    pub(super) fn finish(self) -> (Replay, Findings, Stretch) {
        (self.replay, self.sieve.finish(), self.stretch)
    }
}
