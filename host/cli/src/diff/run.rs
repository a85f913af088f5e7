//! One side of a comparison: its records, sorted so that the order of their arrival is forgotten.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::sync::Arc;

use gprint::__private::properties;
use gprint::{Entry, Failure, FaultKind, LossCause, Notice, Record, Site};
use gprint_wire::format::{self, Argument, Piece};

use super::faults::Faults;
use super::scalar;
use super::sorter::{Sorted, Sorter};
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::input::{Counts, Dump, Pass};
use crate::leaves::Paths;
use crate::terminal::abridged;
use crate::unseen::Unseen;

const RUN_BYTES: usize = 48 << 20;
/// A record is sorted in parts of this many leaves, so that a huge array needs no huge buffer.
pub const PART_LEAVES: usize = 1 << 16;
/// The low bits of a key's last word number the parts. The record's number is above them.
const PART_BITS: u32 = 24;

/// Launch, block and thread.
pub type Thread = [u64; 3];

pub struct Run {
    pub dump: Dump,
    /// The parts of the records, sorted by thread, site key and number. A record's number is its
    /// position among those that are compared.
    parts: Sorted,
    /// How many records are compared, counting the failed asserts and panics.
    pub count: u64,
    pub filtered: Counts,
    /// What was logged under each site key.
    pub sites: BTreeMap<u64, Logged>,
    pub faults: Faults,
    pub missing: Missing,
}

/// Which of a run's records its dump lacks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Missing {
    Nothing,
    /// Only the last ones of each thread and site, so the rest pair up as they should.
    Ends,
    /// Any, so a record may be paired with the wrong one of the other run.
    Any,
}

impl Missing {
    fn of(notice: &Notice) -> Self {
        match notice {
            Notice::Loss(loss) if loss.cause() == LossCause::Limit => Self::Ends,
            Notice::Damage(damage) if damage.is_cut_off() => Self::Ends,
            Notice::Fault(fault) if fault.kind() == FaultKind::Timeout => Self::Ends,
            Notice::Loss(_) | Notice::Damage(_) => Self::Any,
            _ => Self::Nothing,
        }
    }
}

/// The records of the sites that have one key.
pub struct Logged {
    pub site: Arc<Site>,
    pub count: u64,
    /// The report of the first, if they are failed asserts or panics.
    pub failure: Option<String>,
}

/// A hash that finds the same call in another build: of the module, the macro, the level, and the
/// format's words and the order of its arguments, which all survive an edit elsewhere in the file. A
/// call without words adds its arguments' names.
fn site_key(site: &Site) -> u64 {
    let mut hasher = DefaultHasher::new();
    (site.module(), site.kind(), site.level()).hash(&mut hasher);
    let mut words = String::new();
    if properties(site.kind()).has_c_format {
        words += site.format();
    } else {
        for piece in format::parse(site.format()).map_while(Result::ok) {
            match piece {
                Piece::Text(text) => words += text,
                Piece::Placeholder(placeholder) => {
                    if let Argument::Index(index) = placeholder.argument {
                        (words.len(), index).hash(&mut hasher);
                    }
                }
            }
        }
    }
    words.hash(&mut hasher);
    if !words.contains(char::is_alphanumeric) {
        site.argument_names()
            .for_each(|name| name.hash(&mut hasher));
    }
    hasher.finish()
}

/// A block's or thread's index as one number that sorts by z, y, then x. y and z fit in 16 bits.
fn packed([x, y, z]: [u32; 3]) -> u64 {
    u64::from(x) | u64::from(y) << 32 | u64::from(z) << 48
}

/// The records in an entry. A failed assert or a panic is compared as its thread's last record.
fn records_of(entry: &Entry) -> impl Iterator<Item = (&Record, Option<&Failure>)> {
    let (record, failures) = match entry {
        Entry::Record(record) => (Some((record, None)), &[][..]),
        Entry::Notice(Notice::Fault(fault)) => (None, fault.failures()),
        _ => (None, &[][..]),
    };
    let failures = failures.iter();
    (record.into_iter()).chain(failures.map(|failure| (failure.record(), Some(failure))))
}

/// Adds a record's leaves to the sorter, under `key` and the number of each part.
fn sort_in(
    record: &Record,
    key: [u64; 5],
    (paths, sorter, payload): (&mut Paths, &mut Sorter, &mut Vec<u8>),
) -> Result<bool> {
    let (mut key, mut leaves, mut pushed) = (key, 0, Ok(()));
    payload.clear();
    let walked = paths.walk(record, |leaf| {
        if pushed.is_ok() && scalar::is_compared(&leaf) {
            scalar::encode(leaf.role, leaf.value, payload);
            leaves += 1;
            if leaves % PART_LEAVES == 0 {
                pushed = sorter.push(key, payload);
                payload.clear();
                key[4] += 1;
            }
        }
    })?;
    (pushed.and_then(|()| sorter.push(key, payload))).map_err(Error::Temporary)?;
    Ok(walked.is_whole)
}

impl Run {
    pub fn read(mut dump: Dump, filter: &mut Filter, unseen: &mut Unseen) -> Result<Self> {
        dump.keep()?;
        let (mut sorter, mut paths) = (Sorter::new(RUN_BYTES), Paths::default());
        let (mut keys, mut sites) = (rustc_hash::FxHashMap::default(), BTreeMap::new());
        let (mut count, mut faults, mut payload) = (0, Faults::default(), Vec::new());
        let mut missing = Missing::Nothing;
        let pass = Pass {
            progress: Some("sorting"),
            ..Pass::default()
        };
        let filtered = dump.read(filter, pass, |entry| {
            if let Entry::Notice(notice) = entry {
                unseen.notice(notice);
                missing = missing.max(Missing::of(notice));
                if let Notice::Fault(fault) = notice {
                    faults.add(fault);
                }
            }
            for (record, failure) in records_of(entry) {
                let site = record.site();
                let site_key = *(keys.entry(Arc::clone(site))).or_insert_with(|| site_key(site));
                let logged = sites.entry(site_key).or_insert_with(|| Logged {
                    site: Arc::clone(site),
                    count: 0,
                    failure: failure.map(abridged),
                });
                logged.count += 1;
                let (block, thread) = (packed(record.block()), packed(record.thread()));
                let key = [record.launch(), block, thread, site_key, count << PART_BITS];
                if !sort_in(record, key, (&mut paths, &mut sorter, &mut payload))? {
                    unseen.partial_record(site);
                }
                count += 1;
            }
            Ok(())
        })?;
        unseen.filtered(filtered);
        Ok(Self {
            dump,
            parts: sorter.finish().map_err(Error::Temporary)?,
            count,
            filtered,
            sites,
            faults,
            missing,
        })
    }

    /// The next record's thread and site key, and its number.
    pub fn peek(&self) -> Option<((Thread, u64), u64)> {
        let [thread @ .., site, last] = self.parts.peek()?;
        Some(((thread, site), last >> PART_BITS))
    }

    /// Takes the next part of the record with this number. Returns false, with an empty payload, if
    /// it has no more.
    pub fn next_part(&mut self, number: Option<u64>, payload: &mut Vec<u8>) -> io::Result<bool> {
        payload.clear();
        let has_more = self.peek().is_some_and(|next| Some(next.1) == number);
        if has_more {
            self.parts.pop(payload)?;
        }
        Ok(has_more)
    }

    /// Reads the dump again, up to the record with this number. Returns it, and a line with its
    /// file, line and message.
    pub fn record(&self, number: u64, filter: &mut Filter) -> Result<(Record, String)> {
        let pass = Pass {
            progress: Some("reading"),
            silent: true,
            ..Pass::default()
        };
        let (mut entries, mut numbers) = (self.dump.entries(filter, pass)?, 0..);
        while let Some(entry) = entries.next()? {
            let found = records_of(&entry).find(|_| numbers.next() == Some(number));
            if let Some((record, failure)) = found {
                let site = record.site();
                let (file, line) = failure.map_or((site.file(), site.line()), |failure| {
                    (failure.file(), failure.line())
                });
                let line = format!("{}:{line}: {}", abridged(file), abridged(record));
                return Ok((record.clone(), line));
            }
        }
        Err(Error::Changed(self.dump.name.clone()))
    }
}
