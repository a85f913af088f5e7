//! The totals as one JSON object.

use std::cell::RefCell;
use std::io::{self, Write};

use gprint_decode::Value;
use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use super::figures;
use super::totals::{Argument, Section, Totals};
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

/// A list whose items are made as they are written, so that a long one takes no memory.
struct List<'a, T>(RefCell<Box<dyn Iterator<Item = T> + 'a>>);

fn list<'a, T>(items: impl Iterator<Item = T> + 'a) -> List<'a, T> {
    List(RefCell::new(Box::new(items)))
}

impl<T: Serialize> Serialize for List<'_, T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(&mut *self.0.borrow_mut())
    }
}

#[derive(serde::Serialize)]
struct Report<'a> {
    records: u64,
    complete: bool,
    faults: u64,
    sites: List<'a, Site<'a>>,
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
    arguments: List<'a, Row<'a>>,
}

#[derive(serde::Serialize)]
struct Row<'a> {
    name: Logged,
    r#type: &'static str,
    #[serde(flatten)]
    figures: Figures<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    launches: Option<List<'a, Launch<'a>>>,
}

#[derive(serde::Serialize)]
struct Launch<'a> {
    source: Logged,
    device: Option<u32>,
    launch: u64,
    replay: u64,
    launch_name: Option<Logged>,
    kernel: Option<Logged>,
    kernel_launch: Option<u64>,
    #[serde(flatten)]
    figures: Figures<'a>,
}

#[derive(serde::Serialize)]
struct Figures<'a> {
    count: u64,
    min: Option<Logged>,
    max: Option<Logged>,
    mean: Option<Logged>,
    nan: u64,
    inf: u64,
    first_nan: Option<Location<'a>>,
    first_inf: Option<Location<'a>>,
    min_at: Option<Location<'a>>,
    max_at: Option<Location<'a>>,
}

#[derive(serde::Serialize)]
struct Location<'a> {
    source: Logged,
    device: Option<u32>,
    launch: u64,
    replay: u64,
    kernel: Option<Logged>,
    kernel_launch: Option<u64>,
    block: [u32; 3],
    thread: [u32; 3],
    warp: u32,
    lane: u32,
    index: &'a [usize],
}

fn figures<'a>(figures: &'a figures::Figures, dumps: &[Dump]) -> Figures<'a> {
    let location = |location: Option<&'a figures::Location>| {
        location.map(|figures::Location { origin, index }| Location {
            source: text(&dumps[origin.dump].name),
            device: origin.record.device(),
            launch: origin.record.launch(),
            replay: origin.record.which_launch().replay(),
            kernel: origin.record.kernel().map(text),
            kernel_launch: origin.record.kernel_launch(),
            block: origin.record.block(),
            thread: origin.record.thread(),
            warp: origin.record.warp(),
            lane: origin.record.lane(),
            index,
        })
    };
    let tally = &figures.tally;
    let (min, max) = tally.range.clone().unzip();
    Figures {
        count: tally.count,
        min: min.map(Logged),
        max: max.map(Logged),
        mean: tally.mean().map(Logged),
        nan: tally.nans,
        inf: tally.infinities,
        first_nan: location(figures.first_nan()),
        first_inf: location(figures.first_inf()),
        min_at: location(figures.min_at()),
        max_at: location(figures.max_at()),
    }
}

fn row<'a>(label: &str, argument: &'a Argument, dumps: &'a [Dump]) -> Row<'a> {
    let launches = argument.launches.iter();
    let launches = launches.map(|(&(dump, _), launch)| Launch {
        source: text(&dumps[dump].name),
        device: launch.record.device(),
        launch: launch.record.launch(),
        replay: launch.record.which_launch().replay(),
        launch_name: launch.record.launch_name().map(text),
        kernel: launch.record.kernel().map(text),
        kernel_launch: launch.record.kernel_launch(),
        figures: figures(&launch.figures, dumps),
    });
    Row {
        name: text(label),
        r#type: argument.overall.tally.type_name,
        figures: figures(&argument.overall, dumps),
        launches: (!argument.launches.is_empty()).then(|| list(launches)),
    }
}

fn site<'a>(section: Section<'a>, dumps: &'a [Dump]) -> Site<'a> {
    let (site, arguments) = (section.site, section.arguments.into_iter());
    Site {
        module: text(site.module()),
        file: text(site.file()),
        line: site.line(),
        column: site.column(),
        level: site.level().map(|level| level.as_str()),
        format: text(site.format()),
        count: section.count,
        arguments: list(arguments.map(|(label, argument)| row(label, argument, dumps))),
    }
}

pub(super) fn write(totals: &Totals, dumps: &[Dump], mut out: impl Write) -> io::Result<()> {
    let sections = totals.sections().into_iter();
    let report = Report {
        records: totals.records(),
        complete: totals.unseen.is_empty(),
        faults: totals.faults,
        sites: list(sections.map(|section| site(section, dumps))),
    };
    serde_json::to_writer(&mut out, &report)?;
    writeln!(out)
}
