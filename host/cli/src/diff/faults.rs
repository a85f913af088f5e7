//! The faults of one run. The values of failed asserts and panics are compared as records instead.
//!
//! A fault ends a launch at the first thread that meets it, and which that is may be chance. So two faults
//! can be sure to differ, or only seem to.

use gprint_decode::{Fault, FaultKind, Record};

use super::calls::hash;
use super::launches::Places;
use crate::terminal::abridged;

/// How many faults are kept to be named. The others are compared by a hash alone.
const NAMED_FAULTS: usize = 100;

struct Known {
    /// A hash of its kind and its launch.
    what: u64,
    /// A hash of its block, if the emulator ran that. It takes a block's threads in one order.
    block: Option<u64>,
    /// A hash of its threads, or of the emulator's account without addresses and lines.
    detail: u64,
    /// Such as `(CUDA_ERROR_ILLEGAL_ADDRESS) in or after launch 3`.
    description: String,
}

#[derive(Default)]
pub struct Faults {
    named: Vec<Known>,
    rest: u64,
}

/// How the faults of two runs compare.
#[derive(Default)]
pub struct Compared {
    /// The lines of a report on those that differ.
    pub report: String,
    /// Whether one fault met other threads in each run.
    pub met_other_threads: bool,
}

/// Whether a word of the emulator's changes from run to run or with an edit: an address, or `file:line`.
fn is_fleeting(word: &str) -> bool {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    let ends_with_line = |(_, line): (&str, &str)| line.parse::<u32>().is_ok();
    word.starts_with("0x") && word.len() > "0x12345678".len()
        || word.rsplit_once(':').is_some_and(ends_with_line)
}

impl Known {
    fn new(fault: &Fault, places: &Places) -> Self {
        let kind = fault.kind();
        let name = match (kind, fault.cuda_error()) {
            (FaultKind::Cuda, Some(name)) => format!("({name})"),
            _ => format!("({kind:?})").to_lowercase(),
        };
        let failures = || fault.failures().iter().map(|failure| failure.record());
        // Only a failed assert or a panic knows its own launch.
        let after_synced = || places.after_synced(fault.first_unsynced());
        let place = failures().map(|record| places.of(record)).min();
        let what = hash((&name, place.unwrap_or_else(after_synced)));
        let arrival = |record: &&Record| record.which_launch().arrival();
        let when = match (
            failures().next(),
            fault.last_records().iter().max_by_key(arrival),
        ) {
            (Some(failed), _) => format!(" in {} {}", failed.which_launch(), failed.origin()),
            (_, Some(last)) if fault.last_records_are_old() => {
                format!(" after {}", last.which_launch())
            }
            (_, Some(last)) => format!(" in or after {}", last.which_launch()),
            _ => String::new(),
        };
        let (block, detail, account) = match fault.emulator_message() {
            Some(message) => {
                let mut words = Vec::from_iter(message.split_whitespace());
                let account = format!(": {}", words.join(" "));
                words.retain(|word| !is_fleeting(word));
                let block = words.iter().skip_while(|word| **word != "block").nth(1);
                let block = block.map(hash).filter(|_| kind != FaultKind::Race);
                if kind == FaultKind::Race {
                    // The schedule decides which of its threads comes first.
                    words.sort_unstable();
                }
                (block, hash(&words), account)
            }
            None => {
                let emulated = failures().next().filter(|first| first.device().is_none());
                let threads = failures().map(|record| (record.block(), record.thread()));
                let block = emulated.map(|first| hash(first.block()));
                (block, hash(threads.min()), String::new())
            }
        };
        Self {
            what,
            block,
            detail,
            description: abridged(format_args!("{name}{when}{account}")),
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        let is_in_one_block = self.block.is_some() && self.block == other.block;
        self.what == other.what && (self.detail == other.detail || !is_in_one_block)
    }
}

impl Faults {
    pub fn add(&mut self, fault: &Fault, places: &Places) {
        let known = Known::new(fault, places);
        match self.named.len() < NAMED_FAULTS {
            true => self.named.push(known),
            false => self.rest = hash((self.rest, known.what, known.detail)),
        }
    }

    /// Pairs each run's faults with the other's. Each comes with its dump's name.
    pub fn compare([a, b]: [(&str, &Self); 2]) -> Compared {
        let (mut compared, mut left) = (Compared::default(), Vec::from_iter(&b.1.named));
        let only = |name, fault: &Known| format!("Only in {name}: a fault {}\n", fault.description);
        for fault in &a.1.named {
            match left.iter().position(|other| other.is_like(fault)) {
                Some(at) => compared.met_other_threads |= left.remove(at).detail != fault.detail,
                None => compared.report += &only(a.0, fault),
            }
        }
        (compared.report).extend(left.into_iter().map(|fault| only(b.0, fault)));
        if a.1.rest != b.1.rest {
            compared.report += &format!("The faults after the first {NAMED_FAULTS} differ.\n");
        }
        compared
    }
}
