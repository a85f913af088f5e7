//! `--where`: a condition on a record's arguments and on its thread's place.

mod evaluate;
mod names;
mod parse;
mod spelling;
mod tester;

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard};

use gprint_decode::{Record, Site, clipped};
use rustc_hash::FxHashSet;

use self::evaluate::Node;
use self::names::{Name, PLACE_NAMES};
use self::parse::ParseError;
pub use self::tester::{Observed, Tester};
use crate::error::{Error, Result};
use crate::leaves::{NAME_BYTES, Paths, Role};
use crate::terminal::abridged;
use crate::workers::lock;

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
    /// The sites whose names are in `labels`.
    sites: FxHashSet<Arc<Site>>,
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
    fn gather_labels(&mut self, record: &Record) {
        let (mut paths, mut ids) = (Paths::default(), BTreeSet::new());
        // A record with too many paths has given more than enough.
        let _ = paths.walk(record, |leaf| {
            if leaf.role == Role::Data {
                ids.insert(leaf.id);
            }
        });
        let arguments: Vec<_> = record.site().argument_labels().collect();
        // A label has only the start of a long argument, and a condition needs all of it.
        let labels = ids.iter().map(|&id| {
            let path = paths.path(id);
            let (argument, label) = (arguments[path.argument], &path.label);
            let fields = label[clipped(argument, NAME_BYTES).len()..].replace("[]", "");
            abridged(format_args!("{argument}{fields}"))
        });
        self.labels
            .extend(labels.chain(arguments.iter().map(abridged)));
        while self.labels.len() > LISTED_NAMES + 1 {
            self.labels.pop_last();
        }
    }
}

impl Condition {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        lock(&self.0.seen)
    }

    pub fn tester(&self) -> Tester<'_> {
        Tester::new(&self.0.root, &self.0.names, self.seen().unknown.clone())
    }

    pub fn absorb(&self, observed: Observed) {
        let mut seen = self.seen();
        seen.unknown.retain(|name| observed.unknown.contains(name));
        seen.was_decided |= observed.was_decided;
        seen.first_undecided = seen.first_undecided.or(observed.first_undecided);
        for record in &observed.first_records {
            if !seen.unknown.is_empty() && seen.sites.insert(Arc::clone(record.site())) {
                seen.gather_labels(record);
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
