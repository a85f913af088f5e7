//! Which records a command looks at.

use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::Arc;

use gprint::{Focus, Record, Site, Sites};
use log::Level;
use rustc_hash::FxHashMap;

use crate::condition::Condition;
use crate::error::Result;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Filter {
    /// This level and the more severe; records without a level count as info
    #[arg(short, long, value_parser = level)]
    level: Option<Level>,
    /// Call sites: `lib.rs:40`, `fft.rs:10-60,util.rs`, `!noisy.rs`
    #[arg(short, long, alias = "sites")]
    site: Vec<Sites>,
    /// Launches, by number or name: `3`, `0-4,7`, `10..`, `blur`
    #[arg(long, alias = "launches", allow_negative_numbers = true)]
    launch: Vec<Launches>,
    /// Blocks, with up to three coordinates: `0`, `0..4`, `1,2`, `*,0`
    #[arg(short, long, alias = "blocks", allow_negative_numbers = true)]
    #[arg(value_parser = |text: &str| coordinates("block", text))]
    block: Vec<Focus>,
    /// Threads, in the same form as blocks
    #[arg(short, long, alias = "threads", allow_negative_numbers = true)]
    #[arg(value_parser = |text: &str| coordinates("thread", text))]
    thread: Vec<Focus>,
    /// As GPRINT_FOCUS: `block=0 thread=0..4`, `global=412,300`
    #[arg(long)]
    focus: Vec<Focus>,
    /// Messages that contain this text, exactly as typed
    #[arg(short = 'e', long, alias = "grep", allow_hyphen_values = true)]
    text: Vec<String>,
    /// Match --text in any letter case
    #[arg(short, long, requires = "text")]
    ignore_case: bool,
    /// A condition on arguments, fields and the thread's place: `bin >= 16 && !is_finite(x)`, `lane == 0`
    #[arg(
        short = 'w',
        long = "where",
        value_name = "CONDITION",
        allow_hyphen_values = true
    )]
    conditions: Vec<Condition>,
    /// `export --name`: passes only the `gsave!` records with this name.
    #[arg(skip)]
    pub saved_name: Option<String>,
    /// Whether each site seen so far passes `--site`, so that it is tested once.
    #[arg(skip)]
    known_sites: FxHashMap<Arc<Site>, bool>,
}

/// An option that is not given passes everything; one that is repeated passes any of its values.
fn any<T>(choices: &[T], test: impl FnMut(&T) -> bool) -> bool {
    choices.is_empty() || choices.iter().any(test)
}

impl Filter {
    /// Whether the record passes, or why `--where` can't tell.
    pub fn passes(&mut self, record: &Record) -> Result<bool, &'static str> {
        (self.conditions.iter()).for_each(|condition| condition.learn_names(record));
        if !self.passes_others(record) {
            return Ok(false);
        }
        let mut outcome = Ok(self.conditions.is_empty());
        for condition in &self.conditions {
            outcome = match (outcome, condition.test(record)) {
                (Ok(true), _) | (_, Ok(false)) => outcome,
                (_, other) => other,
            };
        }
        outcome
    }

    /// Fails if `--where` has shown itself to be a mistake. Call it once every dump has been read, as
    /// only then are all the names known.
    pub fn check(&self) -> Result<()> {
        self.conditions.iter().try_for_each(Condition::check)
    }

    fn passes_others(&mut self, record: &Record) -> bool {
        let focuses = [&self.block, &self.thread, &self.focus];
        (focuses.iter()).all(|focus| any(focus, |focus| focus.contains(record)))
            && any(&self.launch, |launches| launches.contains(record))
            && (self.level).is_none_or(|level| record.level().unwrap_or(Level::Info) <= level)
            && (self.saved_name.as_deref()).is_none_or(|name| record.saved_name() == Some(name))
            && self.passes_site(record.site())
            && (self.text.is_empty() || self.passes_text(&record.to_string()))
    }

    fn passes_site(&mut self, site: &Arc<Site>) -> bool {
        self.site.is_empty()
            || *(self.known_sites.entry(Arc::clone(site)))
                .or_insert_with(|| any(&self.site, |sites| sites.contains(site)))
    }

    pub fn passes_text(&self, message: &str) -> bool {
        any(&self.text, |text| match self.ignore_case {
            true => message.to_lowercase().contains(&text.to_lowercase()),
            false => message.contains(text),
        })
    }

    /// Whether `--block` or `--thread` was given. If nothing passes, the user may have meant their
    /// `1,3` as a list, and is told that it is x and y.
    pub fn has_coordinates(&self) -> bool {
        !self.block.is_empty() || !self.thread.is_empty()
    }

    /// Moves `--text` to a filter of its own. `show` applies that to whole lines, which may be made
    /// of several records.
    pub fn take_text(&mut self) -> Self {
        Self {
            text: std::mem::take(&mut self.text),
            ignore_case: self.ignore_case,
            ..Self::default()
        }
    }
}

fn level(text: &str) -> Result<Level, &'static str> {
    let name = text.trim().to_lowercase().replace("warning", "warn");
    name.parse()
        .map_err(|_| "expected error, warn, info, debug or trace")
}

fn coordinates(key: &str, text: &str) -> Result<Focus, &'static str> {
    let is_thousands =
        |part: &str| part.len() == 3 && part.starts_with('0') && part.parse::<u32>().is_ok();
    if text.split(',').skip(1).any(is_thousands) {
        return Err("expected a number without separators, as a comma parts x from y");
    }
    format!("{key}={text}").parse().map_err(|_| {
        "expected up to three coordinates (x,y,z), each a number, a range or `*`, such as `5`, \
         `0..4`, `0-3` or `1,2`; for several, repeat the option"
    })
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Launches {
    ranges: Vec<RangeInclusive<u64>>,
    /// The launches' names, in lower case.
    names: Vec<String>,
}

impl Launches {
    fn contains(&self, record: &Record) -> bool {
        let is_picked = |name: &str| self.names.contains(&name.trim().to_lowercase());
        (self.ranges.iter()).any(|range| range.contains(&record.launch()))
            || !self.names.is_empty() && record.launch_name().is_some_and(is_picked)
    }
}

/// Parses a number, a range or `*`, written as one coordinate of `GPRINT_FOCUS` is.
fn range(text: &str) -> Option<RangeInclusive<u64>> {
    let number = |text: &str| text.trim().parse::<u64>().ok();
    let range = match text.split_once("..") {
        _ if text == "*" => 0..=u64::MAX,
        Some((first, end)) => {
            let first = if first.is_empty() { 0 } else { number(first)? };
            match end.strip_prefix('=') {
                Some(last) => first..=number(last)?,
                None if end.is_empty() => first..=u64::MAX,
                None => first..=number(end)?.checked_sub(1)?,
            }
        }
        None => {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            number(first)?..=number(last)?
        }
    };
    (!range.is_empty()).then_some(range)
}

impl FromStr for Launches {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut launches = Self::default();
        for item in text.split(',').map(str::trim) {
            if item.contains(char::is_alphabetic) {
                // A name may have a comma in it.
                let names = [item, text.trim()].map(str::to_lowercase);
                launches.names.extend(names);
            } else {
                launches.ranges.push(range(item).ok_or(
                    "expected numbers from 0, ranges or names, such as `3`, `0-4,7`, `10..` or `blur`",
                )?);
            }
        }
        Ok(launches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launches_as_people_type_them() {
        for text in ["0-3", "0..4", "..4", " 0 ..= 3 ", "0 - 3"] {
            assert_eq!(text.parse::<Launches>().unwrap().ranges, [0..=3], "{text}");
        }
        for text in ["", "-1", "3-1", "4..4", "1 2", "1.5", "1,,2", "0:4", "1;2"] {
            assert!(text.parse::<Launches>().is_err(), "{text}");
        }
    }
}
