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
    /// How often each description occurred.
    named: BTreeMap<String, u64>,
    /// A hash of all the descriptions, whole and in order.
    all: DefaultHasher,
}

/// What tells a fault from another, such as `(CUDA_ERROR_ILLEGAL_ADDRESS) in or after launch 3`.
fn describe(fault: &Fault, places: &Places) -> String {
    let kind = fault.kind();
    let mut text = match (kind, fault.cuda_error()) {
        (FaultKind::Cuda, Some(name)) => format!("({name})"),
        _ => format!("({kind:?})").to_lowercase(),
    };
    // Only a failed assert or a panic knows its own launch.
    let launch = fault.last_records().iter().map(Record::launch).max();
    let launch = launch.map(|launch| places.number(launch));
    if let Some(launch) = launch.filter(|_| fault.failures().is_empty()) {
        let when = match fault.last_records_are_old() {
            true => "after",
            false => "in or after",
        };
        text += &format!(" {when} launch {launch}");
    }
    match fault.emulator_message() {
        Some(message) => format!("{text}: {message}"),
        None => text,
    }
}

impl Faults {
    pub fn add(&mut self, fault: &Fault, places: &Places) {
        let description = describe(fault, places);
        description.hash(&mut self.all);
        let name = abridged(description);
        if self.named.len() < NAMED_FAULTS || self.named.contains_key(&name) {
            *self.named.entry(name).or_default() += 1;
        }
    }

    /// The lines of a report, or nothing if both runs had the same faults in the same order.
    pub fn differences([a, b]: [(&str, &Self); 2]) -> String {
        let mut report = String::new();
        if a.1.all.finish() == b.1.all.finish() {
            return report;
        }
        for ((name, faults), (_, other)) in [(a, b), (b, a)] {
            for (fault, count) in &faults.named {
                report += &match count.saturating_sub(*other.named.get(fault).unwrap_or(&0)) {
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
