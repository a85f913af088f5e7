//! The figures of every site and argument. Workers each sum up a stretch, and their totals are merged.

use std::collections::BTreeMap;

use gprint_decode::{Notice, Order, Record, Site, Value, lanes_of};

use super::figures::{Figures, Origin, launch_bytes};
use super::tally::Notable;
use crate::error::{Error, Result};
use crate::input::{Consumer, Picked, record_number};
use crate::leaves::{Paths, Role, slot};
use crate::unseen::Unseen;

/// The most memory that the figures may take.
const MAX_BYTES: usize = 96 << 20;
/// What one set of figures takes from the start, with its entry in a table.
const FIGURES_BYTES: usize = size_of::<Launch>() + 64;

#[derive(Default)]
pub struct Argument {
    pub overall: Figures,
    /// Under `--by-launch`, the figures of each dump's launches.
    pub launches: BTreeMap<(usize, u64), Box<Launch>>,
}

pub struct Launch {
    /// One of its records, without the values.
    pub record: Record,
    pub figures: Figures,
}

/// The figures of each path that has had a value, by its id.
#[derive(Default)]
struct Arguments {
    by_id: Vec<Option<Box<Argument>>>,
    /// About how much memory they take.
    bytes: usize,
}

#[derive(Default)]
pub struct Totals {
    pub order: Order,
    pub by_launch: bool,
    paths: Paths,
    /// The number of records from each of `paths.sites`.
    counts: Vec<u64>,
    arguments: Arguments,
    pub unseen: Unseen,
    pub faults: u64,
}

/// One site's count of records, and the label and figures of each of its arguments.
pub struct Section<'a> {
    pub site: &'a Site,
    pub count: u64,
    pub arguments: Vec<(&'a str, &'a Argument)>,
}

impl Arguments {
    /// Changes a path's figures: those of the launch with this dump and record, or else the overall ones.
    fn update(
        &mut self,
        id: usize,
        launch: Option<(usize, &Record)>,
        change: impl FnOnce(&mut Figures),
    ) {
        let argument = slot(&mut self.by_id, id).get_or_insert_with(|| {
            self.bytes += FIGURES_BYTES;
            Box::default()
        });
        let figures = match launch {
            Some((dump, record)) => {
                let launch = argument
                    .launches
                    .entry((dump, record.which_launch().arrival()));
                let launch = launch.or_insert_with(|| {
                    self.bytes += FIGURES_BYTES + launch_bytes(record);
                    let (record, figures) = (record.with_words(Vec::new()), Figures::default());
                    Box::new(Launch { record, figures })
                });
                &mut launch.figures
            }
            None => &mut argument.overall,
        };
        self.bytes -= figures.heap_bytes();
        change(figures);
        self.bytes += figures.heap_bytes();
    }

    fn check_size(&self) -> Result<()> {
        match self.bytes > MAX_BYTES {
            true => Err(Error::TooManyFigures(MAX_BYTES >> 20)),
            false => Ok(()),
        }
    }
}

/// What a site's columns are among its paths.
struct ColumnPaths {
    /// An index into [`Paths::sites`].
    site: usize,
    /// Each column's path, and its index in each list around it.
    leaves: Vec<(usize, Vec<usize>)>,
}

/// Sums up one stretch. Under `--by-launch` it keeps only the launches' figures, from which the overall
/// ones follow.
pub struct Summing {
    pub totals: Totals,
    dump: usize,
    /// By slot.
    column_paths: Vec<Option<ColumnPaths>>,
    /// Any record of the present batch, and the record of a notable value.
    reused: [Option<Record>; 2],
}

/// Each notable value that may get the place of the one before: which it is, and its rank.
fn contenders(notable: Notable) -> impl Iterator<Item = ((usize, std::cmp::Ordering), usize)> {
    (notable.into_iter().enumerate()).filter_map(|(which, value)| {
        let (rank, standing) = value.filter(|value| value.1.is_le())?;
        Some(((which, standing), rank))
    })
}

impl Summing {
    pub fn new(totals: Totals, dump: usize) -> Self {
        Self {
            totals,
            dump,
            column_paths: Vec::new(),
            reused: [None, None],
        }
    }
}

impl Consumer for Summing {
    fn batch(&mut self, picked: &Picked<'_>) -> Result<bool> {
        let Some(columns) = picked.columns else {
            return Ok(false);
        };
        let (batch, totals, dump) = (picked.batch, &mut self.totals, self.dump);
        let [any, notable] = &mut self.reused;
        let known = match slot(&mut self.column_paths, picked.slot) {
            Some(known) => known,
            unknown => {
                let (first, mut leaves) = (batch.record(picked.first_lane(), any), Vec::new());
                let walked = totals.paths.walk(first, |leaf| {
                    if leaf.role == Role::Data {
                        leaves.push((leaf.id, leaf.index.to_vec()));
                    }
                });
                let site = walked?.site;
                unknown.insert(ColumnPaths { site, leaves })
            }
        };
        if known.leaves.len() != columns.len() {
            return Ok(false);
        }
        let launch = (totals.by_launch).then(|| (dump, &*batch.origin(picked.first_lane(), any)));
        for (column, (id, index)) in columns.iter().zip(&known.leaves) {
            totals.arguments.update(*id, launch, |figures| {
                let added = figures.tally.add_column(picked.payload, *column);
                for (standing, rank) in contenders(added) {
                    let lane = lanes_of(picked.lanes).nth(rank).unwrap_or_default();
                    let origin = Origin {
                        dump,
                        record: &*batch.origin(lane, notable),
                        number: record_number(picked.position, lane),
                    };
                    figures.offer(standing, origin, index, totals.order);
                }
            });
        }
        *slot(&mut totals.counts, known.site) += picked.payload.records as u64;
        Ok(true)
    }

    fn record(&mut self, record: &Record, number: u64) -> Result<()> {
        let (totals, dump) = (&mut self.totals, self.dump);
        let origin = Origin {
            dump,
            record,
            number,
        };
        let launch = totals.by_launch.then_some((dump, record));
        let walked = totals.paths.walk(record, |leaf| {
            if matches!(leaf.value, Value::Formatted(_)) && !record.site().properties().is_panic {
                totals.unseen.formatted_text(record.site());
            }
            if leaf.role == Role::Data && totals.arguments.bytes <= MAX_BYTES {
                totals.arguments.update(leaf.id, launch, |figures| {
                    for (standing, _) in contenders(figures.tally.add(leaf.value)) {
                        figures.offer(standing, origin, leaf.index, totals.order);
                    }
                });
            }
        })?;
        *slot(&mut totals.counts, walked.site) += 1;
        if !walked.is_whole {
            totals.unseen.partial_record(record.site());
        }
        totals.arguments.check_size()
    }

    fn bytes(&self) -> usize {
        self.totals.arguments.bytes + self.totals.paths.bytes()
    }
}

impl Totals {
    pub fn new(order: Order, by_launch: bool) -> Self {
        Self {
            order,
            by_launch,
            ..Self::default()
        }
    }

    /// Adds what a [`Summing`] made of the next stretch.
    pub fn absorb(&mut self, later: Self) -> Result<()> {
        let (sites, ids) = self.paths.absorb(later.paths)?;
        for (site, count) in sites.into_iter().zip(later.counts) {
            *slot(&mut self.counts, site) += count;
        }
        self.unseen.absorb(later.unseen);
        for (id, argument) in ids.into_iter().zip(later.arguments.by_id) {
            let Some(argument) = argument else { continue };
            let mut add = |launch, figures| {
                (self.arguments).update(id, launch, |known| known.absorb(figures, self.order));
            };
            if !self.by_launch {
                add(None, &argument.overall);
            }
            for (&(dump, _), launch) in &argument.launches {
                add(None, &launch.figures);
                add(Some((dump, &launch.record)), &launch.figures);
            }
        }
        self.arguments.check_size()
    }

    pub fn records(&self) -> u64 {
        self.counts.iter().sum()
    }

    pub fn note(&mut self, notice: &Notice) {
        self.unseen.notice(notice);
        self.faults += u64::from(matches!(notice, Notice::Fault(_)));
    }

    /// Every site's section, sorted by file and line, so that the order does not depend on which logged first.
    pub fn sections(&self) -> Vec<Section<'_>> {
        let sites = self.paths.sites.iter().zip(&self.counts);
        let mut sections: Vec<_> = sites
            .map(|(site, &count)| Section {
                site,
                count,
                arguments: Vec::new(),
            })
            .collect();
        let mut arguments: Vec<_> = (self.arguments.by_id.iter().enumerate())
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
