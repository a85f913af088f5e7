//! `gprint stats`: for each site, the count and each argument's range, mean and NaNs.

mod json;
mod report;
mod sum;
mod tally;

use std::path::PathBuf;

use gprint::{Entry, Notice, Order, Record};

use self::tally::Tally;
use crate::error::Result;
use crate::filter::Filter;
use crate::input::{Dump, Pass};
use crate::leaves::{Paths, Role, slot};
use crate::terminal::{self, whence};
use crate::unseen::Unseen;

#[derive(clap::Args)]
pub struct Stats {
    /// The dumps, or - for stdin; several are summed up together
    #[arg(required = true, value_name = "DUMP")]
    dumps: Vec<PathBuf>,
    /// Which NaN is first: by `arrival`, or by launch, block and `thread`
    #[arg(long, default_value = "arrival")]
    order: Order,
    /// Print one JSON object instead of tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filter: Filter,
}

/// What decides which NaN is first: its dump, launch, block and thread (z before x), then its order
/// of arrival. Under `--order arrival` the launch, block and thread are left at zero.
type Rank = (usize, u64, [u32; 6], u64);

struct FirstNan {
    rank: Rank,
    whence: String,
    launch: u64,
    block: [u32; 3],
    thread: [u32; 3],
    index: Vec<usize>,
}

#[derive(Default)]
struct Argument {
    tally: Tally,
    first_nan: Option<FirstNan>,
}

#[derive(Default)]
struct Totals {
    paths: Paths,
    /// The number of records from each of `paths.sites`.
    counts: Vec<u64>,
    /// The figures of each path, by its id.
    arguments: Vec<Argument>,
    records: u64,
    unseen: Unseen,
    faults: u64,
}

impl Totals {
    fn add(&mut self, dump: usize, record: &Record, order: Order) -> Result<()> {
        self.records += 1;
        let walked = self.paths.walk(record, |leaf| {
            if leaf.role != Role::Data {
                return;
            }
            let argument = slot(&mut self.arguments, leaf.id);
            if !argument.tally.add(leaf.value) {
                return;
            }
            let (launch, block, thread) = (record.launch(), record.block(), record.thread());
            let ([bx, by, bz], [tx, ty, tz]) = (block, thread);
            let rank = match order {
                Order::Thread => (dump, launch, [bz, by, bx, tz, ty, tx], self.records),
                _ => (dump, 0, [0; 6], self.records),
            };
            if (argument.first_nan.as_ref()).is_none_or(|first| rank < first.rank) {
                argument.first_nan = Some(FirstNan {
                    rank,
                    whence: whence(record),
                    launch,
                    block,
                    thread,
                    index: leaf.index.to_vec(),
                });
            }
        })?;
        *slot(&mut self.counts, walked.site) += 1;
        if !walked.is_whole {
            self.unseen.partial_record(record.site());
        }
        Ok(())
    }

    fn note(&mut self, notice: &Notice) {
        self.unseen.notice(notice);
        self.faults += u64::from(matches!(notice, Notice::Fault(_)));
    }
}

impl Stats {
    pub fn run(mut self) -> Result<()> {
        let dumps = Dump::open_all(&self.dumps, false)?;
        let mut totals = Totals::default();
        let pass = Pass {
            progress: Some("reading"),
            ..Pass::default()
        };
        for (index, dump) in dumps.iter().enumerate() {
            dump.read(&mut self.filter, pass, |entry| {
                match entry {
                    Entry::Record(record) => totals.add(index, record, self.order)?,
                    Entry::Notice(notice) => totals.note(notice),
                    _ => {}
                }
                Ok(())
            })?;
        }
        let report = match self.json {
            true => json::line(&totals, &dumps)?,
            false => report::text(&totals, &dumps),
        };
        Ok(terminal::print(&report)?)
    }
}
