//! The totals as tables.

use gprint::__private::{Counted, properties};
use gprint::Site;

use super::{Argument, FirstNan, Totals};
use crate::input::Dump;
use crate::leaves::indexed;
use crate::terminal::one_line;

const HEADINGS: [&str; 8] = [
    "argument", "type", "count", "min", "max", "mean", "NaN", "Inf",
];

/// One site's count of records, and the label and figures of each of its arguments.
pub(super) struct Section<'a> {
    pub site: &'a Site,
    pub count: u64,
    pub arguments: Vec<(&'a str, &'a Argument)>,
}

/// Every site's section, sorted by file and line, so that the order is the same on every run.
pub(super) fn sections(totals: &Totals) -> Vec<Section<'_>> {
    let sites = totals.paths.sites.iter().zip(&totals.counts);
    let mut sections: Vec<_> = sites
        .map(|(site, &count)| Section {
            site,
            count,
            arguments: Vec::new(),
        })
        .collect();
    let mut ids: Vec<_> = (0..totals.arguments.len()).collect();
    ids.retain(|&id| totals.arguments[id].tally.count > 0);
    ids.sort_by_key(|&id| totals.paths.path(id).argument);
    for id in ids {
        let path = totals.paths.path(id);
        (sections[path.site].arguments).push((&path.label, &totals.arguments[id]));
    }
    sections.sort_by_cached_key(
        |Section {
             site, arguments, ..
         }| {
            let types: Vec<_> = arguments.iter().map(|row| row.1.tally.type_name).collect();
            (site.file().to_owned(), site.line(), site.column(), types)
        },
    );
    sections
}

/// The call, much as it was written.
fn call(site: &Site) -> String {
    match (properties(site.kind()).formatless_macro, site.level()) {
        (Some(name), _) => name.to_owned(),
        (None, Some(level)) => format!("{level} {:?}", site.format()),
        (None, None) => format!("{:?}", site.format()),
    }
}

fn cells(label: &str, Argument { tally, .. }: &Argument) -> [String; 8] {
    let (min, max) = (tally.range.as_ref())
        .map(|(min, max)| (format!("{min:?}"), format!("{max:?}")))
        .unzip();
    let mean = tally.short_mean().map(|mean| format!("{mean:?}"));
    let [min, max, mean] = [min, max, mean].map(|cell| cell.unwrap_or_else(|| "-".to_owned()));
    let [count, nans, infinities] =
        [tally.count, tally.nans, tally.infinities].map(|count| Counted(count, "").to_string());
    let (label, type_name) = (one_line(label), tally.type_name.to_owned());
    [label, type_name, count, min, max, mean, nans, infinities]
}

fn table(rows: &[[String; 8]]) -> String {
    // `format!` takes no width past 16 bits, and a long name should not push the rest away.
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count().min(60))
            .max()
    };
    let widths: [_; 8] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; 8]| {
        let cells = row.iter().zip(widths).enumerate();
        let cells = cells.map(|(column, (cell, width))| match column {
            0 | 1 => format!("  {cell:<width$}"),
            _ => format!("  {cell:>width$}"),
        });
        cells.collect::<String>() + "\n"
    };
    rows.iter().map(line).collect()
}

pub(super) fn text(totals: &Totals, dumps: &[Dump]) -> String {
    let sections = sections(totals);
    let place = |first: &FirstNan| match dumps {
        [_] => first.whence.clone(),
        _ => format!("{} {}", dumps[first.rank.0].name, first.whence),
    };
    let mut out = String::new();
    let mut nans = Vec::new();
    for Section {
        site,
        count,
        arguments,
    } in &sections
    {
        let name = one_line(&site.to_string());
        out += &format!("{name} {}: {}\n", call(site), Counted(*count, "record"));
        let rows = arguments
            .iter()
            .map(|(label, argument)| cells(label, argument));
        let rows: Vec<_> = [HEADINGS.map(String::from)]
            .into_iter()
            .chain(rows)
            .collect();
        if !arguments.is_empty() {
            out += &table(&rows);
        }
        for (label, argument) in arguments {
            if let Some(first) = &argument.first_nan {
                let label = one_line(&indexed(label, &first.index));
                out += &format!("  first NaN: {label}, {}\n", place(first));
                nans.push((first.rank, format!("{name} {label}, {}", place(first))));
            }
        }
        out += "\n";
    }
    let sites = Counted(sections.len() as u64, "site");
    out += &format!("{} from {sites}\n", Counted(totals.records, "record"));
    if let Some((_, first)) = nans.iter().min_by_key(|nan| nan.0) {
        out += &format!("The first NaN of all: {first}\n");
    }
    for reason in totals.unseen.reasons() {
        out += &format!("These figures are not complete: {reason}.\n");
    }
    if totals.faults > 0 {
        out += &format!("The run had {}.\n", Counted(totals.faults, "fault"));
    }
    out
}
