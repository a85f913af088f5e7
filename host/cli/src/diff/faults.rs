//! The faults of one run. The values of failed asserts and panics are compared as records instead.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use gprint_decode::{Counted, Fault, FaultKind, Record};

use super::launches::Places;
use crate::terminal::abridged;

/// How many different faults are kept to be named. The others are compared by their hash alone.
const NAMED_FAULTS: usize = 100;

#[derive(Default)]
pub struct Faults {
    /// By a fault's hash: its description, and how often it occurred.
    named: BTreeMap<u64, (String, u64)>,
    /// A hash of all the faults' hashes, in order.
    all: DefaultHasher,
}

/// What tells a fault from another: a hash that is the same in both runs, and a description such as
/// `(CUDA_ERROR_ILLEGAL_ADDRESS) in or after launch 3`.
fn identify(fault: &Fault, places: &Places) -> (u64, String) {
    let kind = fault.kind();
    let mut text = match (kind, fault.cuda_error()) {
        (FaultKind::Cuda, Some(name)) => format!("({name})"),
        _ => format!("({kind:?})").to_lowercase(),
    };
    let mut hasher = DefaultHasher::new();
    (&text, fault.emulator_message()).hash(&mut hasher);
    // Only a failed assert or a panic knows its own launch.
    let arrival = |record: &&Record| record.which_launch().arrival();
    let last = fault.last_records().iter().max_by_key(arrival);
    if let Some(last) = last.filter(|_| fault.failures().is_empty()) {
        let when = match fault.last_records_are_old() {
            true => "after",
            false => "in or after",
        };
        (when, places.of(arrival(&last))).hash(&mut hasher);
        text += &format!(" {when} {}", last.which_launch());
    }
    if let Some(message) = fault.emulator_message() {
        text += &format!(": {message}");
    }
    (hasher.finish(), abridged(text))
}

impl Faults {
    pub fn add(&mut self, fault: &Fault, places: &Places) {
        let (hash, description) = identify(fault, places);
        hash.hash(&mut self.all);
        if self.named.len() < NAMED_FAULTS || self.named.contains_key(&hash) {
            self.named.entry(hash).or_insert((description, 0)).1 += 1;
        }
    }

    /// The lines of a report, or nothing if both runs had the same faults in the same order.
    pub fn differences([a, b]: [(&str, &Self); 2]) -> String {
        let mut report = String::new();
        if a.1.all.finish() == b.1.all.finish() {
            return report;
        }
        for ((name, faults), (_, other)) in [(a, b), (b, a)] {
            for (hash, (fault, count)) in &faults.named {
                let in_other = other.named.get(hash).map_or(0, |(_, count)| *count);
                report += &match count.saturating_sub(in_other) {
                    0 => continue,
                    1 => format!("Only in {name}: a fault {fault}\n"),
                    more => format!("Only in {name}: {} {fault}\n", Counted(more, "fault")),
                };
            }
        }
        match report.is_empty() {
            true => "The runs' faults differ, or came in another order.\n".to_owned(),
            false => report,
        }
    }
}
