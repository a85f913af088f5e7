//! The totals as tables.

use std::io::{self, Write};

use gprint_decode::{Counted, Record, Site};

use super::figures::{Figures, Location};
use super::tally::Tally;
use super::totals::{Argument, Section, Totals};
use crate::input::Dump;
use crate::leaves::indexed;
use crate::terminal::{escaped, launch_title, one_line};

const FIGURES: [&str; 6] = ["count", "min", "max", "mean", "NaN", "Inf"];

/// The call, much as it was written.
fn call(site: &Site) -> String {
    match (site.properties().formatless_macro, site.level()) {
        (Some(name), _) => name.to_owned(),
        (None, Some(level)) => format!("{level} {:?}", site.format()),
        (None, None) => format!("{:?}", site.format()),
    }
}

/// The cells under [`FIGURES`], with tabs between them.
fn cells(tally: &Tally) -> String {
    let (min, max) = tally.range.clone().unzip();
    let [min, max, mean] = [min, max, tally.short_mean()]
        .map(|value| value.map_or("-".to_owned(), |value| format!("{value:?}")));
    let [count, nans, infinities] =
        [tally.count, tally.nans, tally.infinities].map(|count| Counted(count, "").to_string());
    [count, min, max, mean, nans, infinities].join("\t")
}

struct Report<'a, W> {
    totals: &'a Totals,
    dumps: &'a [Dump],
    out: W,
}

impl<W: Write> Report<'_, W> {
    fn line(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out, "{}", escaped(text))
    }

    /// Each row is the cells under `headings`, which are aligned left, and a tally.
    fn table<'t, const N: usize>(
        &mut self,
        headings: [&str; N],
        rows: impl Iterator<Item = ([String; N], &'t Tally)>,
    ) -> io::Result<()> {
        let headings = (headings.map(String::from), FIGURES.join("\t"));
        let rows = rows.map(|(names, tally)| (names, cells(tally)));
        let rows: Vec<_> = [headings].into_iter().chain(rows).collect();
        fn split((names, figures): &(impl AsRef<[String]>, String)) -> impl Iterator<Item = &str> {
            (names.as_ref().iter().map(String::as_str)).chain(figures.split('\t'))
        }
        let mut widths = vec![0; N + FIGURES.len()];
        for row in &rows {
            for (width, cell) in widths.iter_mut().zip(split(row)) {
                // A long name should not push the other columns away.
                *width = cell.chars().count().min(60).max(*width);
            }
        }
        for row in &rows {
            let cells = split(row).zip(&widths).enumerate();
            let cells = cells.map(|(column, (cell, width))| match column < N {
                true => format!("  {cell:<width$}"),
                false => format!("  {cell:>width$}"),
            });
            self.line(&cells.collect::<String>())?;
        }
        Ok(())
    }

    /// `launch 3 "step"`, after the dump's name if there are several.
    fn launch(&self, dump: usize, record: &Record) -> String {
        match self.dumps {
            [_] => launch_title(record),
            _ => format!("{} {}", self.dumps[dump].name, launch_title(record)),
        }
    }

    /// `tile[0, 1], launch 3 block 2 thread 5`.
    fn location(&self, label: &str, Location { origin, index }: &Location) -> String {
        let (label, record) = (one_line(&indexed(label, index)), &origin.record);
        format!(
            "{label}, {} {}",
            self.launch(origin.dump, record),
            record.origin()
        )
    }

    fn locations(&mut self, label: &str, figures: &Figures) -> io::Result<()> {
        // Where every value is the same, no place is more telling than another.
        let varies = (figures.tally.range.as_ref()).is_some_and(|(min, max)| min != max);
        for (what, location) in [
            ("min", figures.min_at().filter(|_| varies)),
            ("max", figures.max_at().filter(|_| varies)),
            ("first Inf", figures.first_inf()),
            ("first NaN", figures.first_nan()),
        ] {
            if let Some(location) = location {
                self.line(&format!("  {what}: {}", self.location(label, location)))?;
            }
        }
        Ok(())
    }

    fn launches(&mut self, label: &str, argument: &Argument) -> io::Result<()> {
        let rows: Vec<_> = (argument.launches.iter())
            .map(|(&(dump, _), launch)| {
                let title = self.launch(dump, &launch.record);
                ([title], &launch.figures.tally)
            })
            .collect();
        self.line("")?;
        self.table([&one_line(label)], rows.into_iter())
    }

    fn section(&mut self, section: &Section<'_>) -> io::Result<()> {
        let (site, arguments) = (section.site, &section.arguments);
        let (name, count) = (
            one_line(&site.to_string()),
            Counted(section.count, "record"),
        );
        self.line(&format!("{name} {}: {count}", call(site)))?;
        if !arguments.is_empty() {
            let rows = arguments.iter().map(|(label, argument)| {
                let tally = &argument.overall.tally;
                ([one_line(label), tally.type_name.to_owned()], tally)
            });
            self.table(["argument", "type"], rows)?;
        }
        for (label, argument) in arguments {
            self.locations(label, &argument.overall)?;
        }
        for (label, argument) in arguments.iter().filter(|_| self.totals.by_launch) {
            self.launches(label, argument)?;
        }
        self.line("")
    }

    /// Names the first NaN or Inf in all the sections, if there is one.
    fn first_of_all(
        &mut self,
        what: &str,
        sections: &[Section<'_>],
        first_in: fn(&Figures) -> Option<&Location>,
    ) -> io::Result<()> {
        let firsts = sections.iter().flat_map(|section| {
            (section.arguments.iter()).filter_map(|(label, argument)| {
                Some((section.site, label, first_in(&argument.overall)?))
            })
        });
        match firsts.min_by_key(|first| first.2.origin.rank(self.totals.order)) {
            Some((site, label, first)) => {
                let (site, first) = (one_line(&site.to_string()), self.location(label, first));
                self.line(&format!("The first {what} of all: {site} {first}"))
            }
            None => Ok(()),
        }
    }
}

pub(super) fn write(totals: &Totals, dumps: &[Dump], out: impl Write) -> io::Result<()> {
    let (mut report, sections) = (Report { totals, dumps, out }, totals.sections());
    for section in &sections {
        report.section(section)?;
    }
    let sites = Counted(sections.len() as u64, "site");
    report.line(&format!(
        "{} from {sites}",
        Counted(totals.records(), "record")
    ))?;
    report.first_of_all("Inf", &sections, Figures::first_inf)?;
    report.first_of_all("NaN", &sections, Figures::first_nan)?;
    for reason in totals.unseen.reasons() {
        report.line(&format!("These figures are not complete: {reason}."))?;
    }
    if totals.faults > 0 {
        report.line(&format!("The run had {}.", Counted(totals.faults, "fault")))?;
    }
    Ok(())
}
