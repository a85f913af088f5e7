//! `--where`: a condition on a record's arguments and on its thread's place.

mod evaluate;
mod names;
mod parse;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gprint::__private::clipped;
use gprint::{Record, Site};
use rustc_hash::FxHashMap;

use self::evaluate::{NoValue, Node};
use self::names::{Found, Meaning, Name, PLACE_NAMES};
use self::parse::ParseError;
use crate::error::{Error, Result};
use crate::leaves::{NAME_BYTES, Paths, Role, argument_labels, arguments};
use crate::terminal::abridged;

/// How many of the records' names an error lists.
const LISTED_NAMES: usize = 200;

/// Its clones share what they have seen, so that a name has to be in only one of several dumps.
#[derive(Clone)]
pub struct Condition(Arc<Shared>);

struct Shared {
    root: Node,
    names: Vec<Name>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// What each of the names means at each site.
    meanings: FxHashMap<Arc<Site>, Arc<[Meaning]>>,
    /// The indices of the names that no record has had so far.
    unknown: Vec<usize>,
    /// The names in the first record of each site, gathered while some name is unknown.
    labels: BTreeSet<String>,
    /// Whether the condition was true or false of some record.
    was_decided: bool,
    /// Why it could not be decided, the first time that happened.
    first_undecided: Option<&'static str>,
}

impl FromStr for Condition {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (root, names) = parse::parse(text)?;
        let unknown = (0..names.len()).filter(|&name| names[name].place().is_none());
        let seen = Mutex::new(Seen {
            unknown: unknown.collect(),
            ..Seen::default()
        });
        Ok(Self(Arc::new(Shared { root, names, seen })))
    }
}

impl Seen {
    fn meanings(&mut self, names: &[Name], record: &Record) -> Arc<[Meaning]> {
        let site = record.site();
        if let Some(known) = self.meanings.get(site) {
            return Arc::clone(known);
        }
        if !self.unknown.is_empty() {
            self.gather_labels(record);
        }
        let meanings: Arc<[_]> = names.iter().map(|name| name.meaning(site)).collect();
        (self.meanings).insert(Arc::clone(site), Arc::clone(&meanings));
        meanings
    }

    fn gather_labels(&mut self, record: &Record) {
        let (mut paths, mut ids) = (Paths::default(), BTreeSet::new());
        // A record with too many paths has given more than enough.
        let _ = paths.walk(record, |leaf| {
            if leaf.role == Role::Data || leaf.role == Role::Compound && leaf.index.is_empty() {
                ids.insert(leaf.id);
            }
        });
        let arguments: Vec<_> = argument_labels(record.site()).collect();
        // A label has only the start of a long argument, and a condition needs all of it.
        let labels = ids.iter().map(|&id| {
            let path = paths.path(id);
            let (argument, label) = (arguments[path.argument], &path.label);
            let fields = label[clipped(argument, NAME_BYTES).len()..].replace("[]", "");
            abridged(format_args!("{argument}{fields}"))
        });
        self.labels.extend(labels);
        while self.labels.len() > LISTED_NAMES + 1 {
            self.labels.pop_last();
        }
    }
}

impl Condition {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes which of the names the record has. It is given every record, whatever the other filters say.
    pub fn learn_names(&self, record: &Record) {
        let (mut seen, names) = (self.seen(), &self.0.names);
        if seen.unknown.is_empty() {
            return;
        }
        let (meanings, values) = (
            seen.meanings(names, record),
            LazyCell::new(|| arguments(record)),
        );
        seen.unknown.retain(|&name| match meanings[name] {
            Meaning::Nothing => true,
            meaning => (names[name].find(meaning, record, &values).outcomes())
                .all(|outcome| matches!(outcome, Err(NoValue::Absent))),
        });
    }

    /// Whether the record passes, or why that can't be told.
    pub fn test(&self, record: &Record) -> Result<bool, &'static str> {
        let mut seen = self.seen();
        match self.holds(&seen.meanings(&self.0.names, record), record) {
            Ok(holds) => {
                seen.was_decided = true;
                Ok(holds)
            }
            Err(NoValue::Undecided(reason)) => {
                seen.first_undecided.get_or_insert(reason);
                Err(reason)
            }
            Err(NoValue::Absent | NoValue::Empty) => Ok(false),
        }
    }

    /// Tries the first elements of the lists that are named, then their second, and so on, until the
    /// condition holds.
    fn holds(&self, meanings: &[Meaning], record: &Record) -> Result<bool, NoValue> {
        let is_argument = |meaning: &Meaning| matches!(meaning, Meaning::Argument(..));
        let values = match meanings.iter().any(is_argument) {
            true => arguments(record),
            false => Vec::new(),
        };
        let (mut present, mut lists) = (Vec::with_capacity(meanings.len()), Vec::new());
        for (name, meaning) in self.0.names.iter().zip(meanings) {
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
            so_far = match (so_far, self.0.root.holds(&present)) {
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

    /// Once every dump has been read: fails if no record had one of the names, or if the condition could
    /// not be decided for any record that had them.
    pub fn check(&self) -> Result<()> {
        let seen = self.seen();
        if let Some(&name) = seen.unknown.first() {
            let listed = seen.labels.iter().take(LISTED_NAMES).map(String::as_str);
            let more = (seen.labels.len() > LISTED_NAMES).then_some("...");
            let known: Vec<_> = listed.chain(more).chain([PLACE_NAMES]).collect();
            return Err(Error::UnknownName {
                name: self.0.names[name].to_string(),
                known: known.join(", "),
            });
        }
        match seen.first_undecided {
            Some(reason) if !seen.was_decided => Err(Error::NeverDecided(reason)),
            _ => Ok(()),
        }
    }
}
