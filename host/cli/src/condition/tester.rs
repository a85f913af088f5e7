//! Tests records against a condition, on one thread.

use std::cell::LazyCell;

use gprint_decode::Record;
use gprint_decode::batch::columns::Column;

use super::evaluate::{NoValue, Node, Outcome};
use super::names::{Found, Meaning, Name};

/// What a tester has seen in its records, for its condition to absorb.
#[derive(Default)]
pub struct Observed {
    /// The indices of the names that no record has had so far.
    pub(super) unknown: Vec<usize>,
    /// The first record of each site, gathered while some name is unknown.
    pub(super) first_records: Vec<Record>,
    /// Whether the condition was true or false of some record.
    pub(super) was_decided: bool,
    /// Why it could not be decided, the first time that happened.
    pub(super) first_undecided: Option<&'static str>,
}

/// Sites are known by their slots, which count them in the order in which they were added.
pub struct Tester<'a> {
    root: &'a Node,
    names: &'a [Name],
    /// What each of the names means at each site.
    meanings: Vec<Vec<Meaning>>,
    /// The present value of each name.
    present: Vec<Outcome>,
    observed: Observed,
}

impl<'a> Tester<'a> {
    /// `unknown` has the indices of the names that no record has had so far.
    pub(super) fn new(root: &'a Node, names: &'a [Name], unknown: Vec<usize>) -> Self {
        Self {
            root,
            names,
            meanings: Vec::new(),
            present: Vec::new(),
            observed: Observed {
                unknown,
                ..Observed::default()
            },
        }
    }

    pub fn add_site(&mut self, first: &Record) {
        let names = self.names.iter();
        (self.meanings).push(names.map(|name| name.meaning(first.site())).collect());
        if !self.observed.unknown.is_empty() {
            self.observed.first_records.push(first.clone());
        }
    }

    /// Whether a record of this site may have a name that none has had so far.
    pub fn seeks_names(&self, slot: usize) -> bool {
        let may_have = |&name: &usize| !matches!(self.meanings[slot][name], Meaning::Nothing);
        self.observed.unknown.iter().any(may_have)
    }

    /// Notes which of the names the record has. It is given every record, whatever the other filters say.
    pub fn note_names(&mut self, record: &Record, slot: usize) {
        let (names, values) = (self.names, LazyCell::new(|| record.arguments()));
        (self.observed.unknown).retain(|&name| match self.meanings[slot][name] {
            Meaning::Nothing => true,
            meaning => (names[name].find(meaning, record, &values).outcomes())
                .all(|outcome| matches!(outcome, Err(NoValue::Absent))),
        });
    }

    /// Whether the record passes, or why that can't be told. It has `columns` if it can be read as such.
    pub fn test(
        &mut self,
        record: &Record,
        slot: usize,
        columns: Option<&[Column]>,
    ) -> Result<bool, &'static str> {
        let outcome = columns.and_then(|columns| self.holds_of_columns(record, slot, columns));
        match outcome.unwrap_or_else(|| self.holds(record, slot)) {
            Ok(holds) => {
                self.observed.was_decided = true;
                Ok(holds)
            }
            Err(NoValue::Undecided(reason)) => {
                self.observed.first_undecided.get_or_insert(reason);
                Err(reason)
            }
            Err(NoValue::Absent | NoValue::Empty) => Ok(false),
        }
    }

    /// As [`Tester::holds`], without decoding the record. `None` if a field or a list is named.
    fn holds_of_columns(
        &mut self,
        record: &Record,
        slot: usize,
        columns: &[Column],
    ) -> Option<Result<bool, NoValue>> {
        self.present.clear();
        for (name, meaning) in self.names.iter().zip(&self.meanings[slot]) {
            self.present.push(name.read(*meaning, record, columns)?);
        }
        Some(self.root.holds(&self.present))
    }

    /// Tries the first elements of the lists that are named, then their second, and so on, until the
    /// condition holds.
    fn holds(&mut self, record: &Record, slot: usize) -> Result<bool, NoValue> {
        let (meanings, present) = (&self.meanings[slot], &mut self.present);
        let is_argument = |meaning: &Meaning| matches!(meaning, Meaning::Argument(..));
        let values = match meanings.iter().any(is_argument) {
            true => record.arguments(),
            false => Vec::new(),
        };
        let mut lists = Vec::new();
        present.clear();
        for (name, meaning) in self.names.iter().zip(meanings) {
            present.push(match name.find(*meaning, record, &values) {
                Found::One(outcome) => outcome,
                Found::Many(mut outcomes) => {
                    let first = outcomes.next().unwrap_or(Err(NoValue::Empty));
                    lists.push((present.len(), outcomes));
                    first
                }
            });
        }
        let mut so_far = Err(NoValue::Absent);
        loop {
            so_far = match (so_far, self.root.holds(present)) {
                (_, Ok(true)) => return Ok(true),
                (Err(NoValue::Undecided(_)), _) | (_, Err(NoValue::Absent | NoValue::Empty)) => {
                    so_far
                }
                (_, outcome) => outcome,
            };
            let mut has_more = false;
            for (name, outcomes) in &mut lists {
                let next = outcomes.next();
                has_more |= next.is_some();
                present[*name] = next.unwrap_or(Err(NoValue::Empty));
            }
            if !has_more {
                return so_far;
            }
        }
    }

    pub fn finish(self) -> Observed {
        self.observed
    }
}
