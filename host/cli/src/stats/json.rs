//! The totals as one JSON object.

use gprint::Value;
use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use super::report::{Section, sections};
use super::{Argument, FirstNan, Totals};
use crate::input::Dump;

/// A value from a dump, written as JSON Lines write it: an `f32` keeps its own digits, a 128-bit
/// integer is a string, and no control character is left for a terminal to obey.
struct Logged(Value);

impl Serialize for Logged {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let json = RawValue::from_string(self.0.json().to_string());
        json.map_err(S::Error::custom)?.serialize(out)
    }
}

fn text(text: &str) -> Logged {
    Logged(Value::Str(text.to_owned()))
}

#[derive(serde::Serialize)]
struct Report<'a> {
    records: u64,
    complete: bool,
    faults: u64,
    sites: Vec<Site<'a>>,
}

#[derive(serde::Serialize)]
struct Site<'a> {
    module: Logged,
    file: Logged,
    line: u32,
    column: u32,
    level: Option<&'static str>,
    format: Logged,
    count: u64,
    arguments: Vec<Row<'a>>,
}

#[derive(serde::Serialize)]
struct Row<'a> {
    name: Logged,
    r#type: &'static str,
    count: u64,
    min: Option<Logged>,
    max: Option<Logged>,
    mean: Option<Logged>,
    nan: u64,
    inf: u64,
    first_nan: Option<Location<'a>>,
}

#[derive(serde::Serialize)]
struct Location<'a> {
    source: Logged,
    launch: u64,
    block: [u32; 3],
    thread: [u32; 3],
    index: &'a [usize],
}

fn location<'a>(first: &'a FirstNan, dumps: &[Dump]) -> Location<'a> {
    Location {
        source: text(&dumps[first.rank.0].name),
        launch: first.launch,
        block: first.block,
        thread: first.thread,
        index: &first.index,
    }
}

fn row<'a>(label: &str, Argument { tally, first_nan }: &'a Argument, dumps: &[Dump]) -> Row<'a> {
    let (min, max) = tally.range.clone().unzip();
    Row {
        name: text(label),
        r#type: tally.type_name,
        count: tally.count,
        min: min.map(Logged),
        max: max.map(Logged),
        mean: tally.mean().map(Logged),
        nan: tally.nans,
        inf: tally.infinities,
        first_nan: first_nan.as_ref().map(|first| location(first, dumps)),
    }
}

fn site<'a>(section: Section<'a>, dumps: &[Dump]) -> Site<'a> {
    let (site, arguments) = (section.site, section.arguments.into_iter());
    Site {
        module: text(site.module()),
        file: text(site.file()),
        line: site.line(),
        column: site.column(),
        level: site.level().map(|level| level.as_str()),
        format: text(site.format()),
        count: section.count,
        arguments: (arguments.map(|(label, argument)| row(label, argument, dumps))).collect(),
    }
}

/// One line, with its newline.
pub(super) fn line(totals: &Totals, dumps: &[Dump]) -> std::io::Result<String> {
    let sections = sections(totals).into_iter();
    let report = Report {
        records: totals.records,
        complete: totals.unseen.is_empty(),
        faults: totals.faults,
        sites: sections.map(|section| site(section, dumps)).collect(),
    };
    Ok(serde_json::to_string(&report)? + "\n")
}
