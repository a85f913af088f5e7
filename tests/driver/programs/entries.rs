//! Picking records and notices out of what a sink or a dump holds.

use gprint::{Entry, Fault, Loss, LossCause, Notice, Record};

pub fn records(entries: &[Entry]) -> impl Iterator<Item = &Record> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Record(record) => Some(record),
        _ => None,
    })
}

pub fn notices(entries: &[Entry]) -> impl Iterator<Item = &Notice> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Notice(notice) => Some(notice),
        _ => None,
    })
}

pub fn faults(entries: &[Entry]) -> impl Iterator<Item = &Fault> {
    notices(entries).filter_map(|notice| match notice {
        Notice::Fault(fault) => Some(fault),
        _ => None,
    })
}

pub fn losses(entries: &[Entry]) -> impl Iterator<Item = &Loss> {
    notices(entries).filter_map(|notice| match notice {
        Notice::Loss(loss) => Some(loss),
        _ => None,
    })
}

/// The losses of records that passed the limit.
pub fn drops(entries: &[Entry]) -> impl Iterator<Item = &Loss> {
    losses(entries).filter(|loss| loss.cause() != LossCause::Limit)
}

pub fn dropped(entries: &[Entry]) -> usize {
    drops(entries).map(Loss::count).sum::<u64>() as usize
}

/// A time-out that finds a failed thread's report has that one's kind, but still no CUDA error.
pub fn is_time_out(fault: &Fault) -> bool {
    fault.cuda_error().is_none()
}

/// The id of the call that wrote this message.
pub fn id_in(message: &str) -> Option<usize> {
    message.split_once(':')?.0.parse().ok()
}
