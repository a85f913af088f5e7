//! `gprint stats`: for each site, the count and each argument's range, mean and NaNs.

mod figures;
mod json;
mod report;
mod sum;
mod tally;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use gprint::{Entry, Notice, Order, Record, Site};

use self::figures::{Figures, Origin};
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::input::{Dump, Pass};
use crate::leaves::{Paths, Role, slot};
use crate::unseen::Unseen;

/// The most memory that the figures may take.
const MAX_BYTES: isize = 96 << 20;
/// What one set of figures takes from the start, with its entry in a table.
const FIGURES_BYTES: isize = size_of::<Figures>() as isize + 128;

#[derive(clap::Args)]
pub struct Stats {
    /// The dumps, or - for stdin; several are summed up together
    #[arg(required = true, value_name = "DUMP")]
    dumps: Vec<PathBuf>,
    /// Which NaN, Inf, min or max is first: by `arrival`, or by launch, block and `thread`
    #[arg(long, default_value = "arrival")]
    order: Order,
    /// Also give each argument's figures for each launch
    #[arg(long, alias = "per-launch")]
    by_launch: bool,
    /// Print one JSON object instead of tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filter: Filter,
}

#[derive(Default)]
struct Argument {
    overall: Figures,
    /// Under `--by-launch`, the figures of each dump's launches.
    launches: BTreeMap<(usize, u64), Box<Launch>>,
}

struct Launch {
    name: Option<Arc<str>>,
    figures: Figures,
}

#[derive(Default)]
struct Totals {
    order: Order,
    by_launch: bool,
    paths: Paths,
    /// The number of records from each of `paths.sites`.
    counts: Vec<u64>,
    /// The figures of each path that has had a value, by its id.
    arguments: Vec<Option<Box<Argument>>>,
    /// The last record's launch's name, which the figures share for as long as it stays the same.
    launch_name: Option<Arc<str>>,
    /// About how much memory `arguments` takes.
    bytes: isize,
    records: u64,
    unseen: Unseen,
    faults: u64,
}

/// One site's count of records, and the label and figures of each of its arguments.
struct Section<'a> {
    site: &'a Site,
    count: u64,
    arguments: Vec<(&'a str, &'a Argument)>,
}

impl Totals {
    fn add(&mut self, dump: usize, record: &Record) -> Result<()> {
        self.records += 1;
        if self.launch_name.as_deref() != record.launch_name() {
            self.launch_name = record.launch_name().map(Arc::from);
        }
        let origin = Origin {
            dump,
            launch: record.launch(),
            launch_name: self.launch_name.clone(),
            block: record.block(),
            thread: record.thread(),
            arrival: self.records,
        };
        let walked = self.paths.walk(record, |leaf| {
            if leaf.role != Role::Data || self.bytes > MAX_BYTES {
                return;
            }
            let argument = slot(&mut self.arguments, leaf.id).get_or_insert_with(|| {
                self.bytes += FIGURES_BYTES;
                Box::default()
            });
            let add =
                |figures: &mut Figures| figures.add(leaf.value, &origin, leaf.index, self.order);
            self.bytes += add(&mut argument.overall);
            if self.by_launch {
                let launch = argument.launches.entry((dump, origin.launch));
                let launch = launch.or_insert_with(|| {
                    self.bytes += FIGURES_BYTES;
                    Box::new(Launch {
                        name: origin.launch_name.clone(),
                        figures: Figures::default(),
                    })
                });
                self.bytes += add(&mut launch.figures);
            }
        })?;
        *slot(&mut self.counts, walked.site) += 1;
        if !walked.is_whole {
            self.unseen.partial_record(record.site());
        }
        match self.bytes > MAX_BYTES {
            true => Err(Error::TooManyFigures(MAX_BYTES >> 20)),
            false => Ok(()),
        }
    }

    fn note(&mut self, notice: &Notice) {
        self.unseen.notice(notice);
        self.faults += u64::from(matches!(notice, Notice::Fault(_)));
    }

    /// Every site's section, sorted by file and line, so that the order is the same on every run.
    fn sections(&self) -> Vec<Section<'_>> {
        let sites = self.paths.sites.iter().zip(&self.counts);
        let mut sections: Vec<_> = sites
            .map(|(site, &count)| Section {
                site,
                count,
                arguments: Vec::new(),
            })
            .collect();
        let mut arguments: Vec<_> = (self.arguments.iter().enumerate())
            .filter_map(|(id, argument)| Some((self.paths.path(id), argument.as_deref()?)))
            .collect();
        arguments.sort_by_key(|(path, _)| path.argument);
        for (path, argument) in arguments {
            sections[path.site].arguments.push((&path.label, argument));
        }
        sections.sort_by_cached_key(|section| {
            let (site, arguments) = (section.site, section.arguments.iter());
            let types: Vec<_> = arguments.map(|row| row.1.overall.tally.type_name).collect();
            (site.file(), site.line(), site.column(), types)
        });
        sections
    }
}

impl Stats {
    pub fn run(mut self) -> Result<()> {
        let dumps = Dump::open_all(&self.dumps, false)?;
        let mut totals = Totals {
            order: self.order,
            by_launch: self.by_launch,
            ..Totals::default()
        };
        let pass = Pass {
            progress: Some("reading"),
            ..Pass::default()
        };
        for (index, dump) in dumps.iter().enumerate() {
            let counts = dump.read(&mut self.filter, pass, |entry| {
                match entry {
                    Entry::Record(record) => totals.add(index, record)?,
                    Entry::Notice(notice) => totals.note(notice),
                    _ => {}
                }
                Ok(())
            })?;
            totals.unseen.filtered(counts);
        }
        self.filter.check()?;
        let mut out = BufWriter::new(io::stdout().lock());
        match self.json {
            true => json::write(&totals, &dumps, &mut out)?,
            false => report::write(&totals, &dumps, &mut out)?,
        }
        Ok(out.flush()?)
    }
}
