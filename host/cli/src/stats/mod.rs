//! `gprint stats`: for each site, the count and each argument's range, mean and NaNs.

mod figures;
mod json;
mod report;
mod sum;
mod tally;
mod totals;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use gprint_decode::Order;

use self::totals::{Summing, Totals};
use crate::error::Result;
use crate::filter::Filter;
use crate::input::{Consumer, Cursor, Dump, Pass, Taken, failures, record_number};

#[derive(clap::Args)]
pub struct Stats {
    /// The dumps, or - for stdin; several are summed up together
    #[arg(required = true, value_name = "DUMP")]
    dumps: Vec<PathBuf>,
    /// Which NaN, Inf, min or max is first: by `arrival`, or by launch, block and `thread`
    #[arg(long, default_value = "arrival")]
    order: Order,
    /// Also give each argument's figures for each launch
    #[arg(long)]
    by_launch: bool,
    /// Print one JSON object instead of tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filter: Filter,
}

impl Stats {
    pub fn execute(self) -> Result<()> {
        let dumps = Dump::open_all(&self.dumps, false)?;
        let mut totals = Totals::new(self.order, self.by_launch);
        let pass = Pass {
            progress: Some("reading"),
            ..Pass::default()
        };
        for (index, dump) in dumps.iter().enumerate() {
            let work = |cursor: &mut Cursor<'_>| {
                let mut summing = Summing::new(Totals::new(self.order, self.by_launch), index);
                cursor.feed(&mut summing).map(|()| summing.totals)
            };
            let counts = dump.scan(&self.filter, pass, work, |taken| match taken {
                Taken::Part(part, _) => totals.absorb(part),
                Taken::Notice(notice, position) => {
                    totals.note(notice);
                    let mut summing = Summing::new(Totals::new(self.order, self.by_launch), index);
                    for (failure, position) in failures(notice).iter().zip(position..) {
                        if self.filter.passes_failure(failure.record()) {
                            summing.record(failure.record(), record_number(position, 0))?;
                        }
                    }
                    totals.absorb(summing.totals)
                }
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
