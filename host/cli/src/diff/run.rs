//! One side of a comparison: its records, sorted so that the order of threads is forgotten.

use std::collections::BTreeMap;
use std::sync::Arc;

use gprint_decode::batch::columns::Payload;
use gprint_decode::{FaultKind, LossCause, Notice, Record, Site, compare};

use super::faults::Faults;
use super::launches::Places;
use super::segment::{self, SHARDS, Warp};
use super::sorter::{Items, Sorter};
use super::survey::Survey;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::input::{Consumer, Counts, Cursor, Dump, Pass, Picked, Taken, failures, record_number};
use crate::leaves::slot;
use crate::terminal::abridged;
use crate::unseen::Unseen;

/// The memory for sorting one shard of one run.
const SHARD_BYTES: usize = 2 << 20;

pub struct Run {
    pub dump: Dump,
    pub survey: Survey,
    pub places: Places,
    /// The [segments](segment) of the records that are compared, failed asserts and panics among them.
    pub shards: [Sorter; SHARDS],
    pub found: Found,
}

/// What reading a run has shown.
#[derive(Default)]
pub struct Found {
    pub filtered: Counts,
    /// What was logged under each site key.
    pub sites: BTreeMap<u64, Logged>,
    /// By a launch's arrival: the number of one of its records that is compared, if any is.
    pub compared_launches: Vec<Option<u64>>,
    pub faults: Faults,
    pub missing: Missing,
    /// The least place of a launch that a fault may have cut short, or kept from running.
    pub first_cut: Option<u64>,
}

/// What it means that a run lacks a record which the other has.
#[derive(Clone, Copy, PartialEq)]
pub enum Lack {
    /// Its thread didn't log it.
    Real,
    /// It may have been lost.
    Lost,
    /// A fault may have come first.
    Cut,
}

/// Which of a run's records its dump lacks.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Missing {
    #[default]
    Nothing,
    /// Only the last ones of each thread and site, so the rest pair up as they should.
    Ends,
    /// Any, so a record may be paired with the wrong one of the other run.
    Any,
}

impl Missing {
    fn of(notice: &Notice) -> Self {
        match notice {
            Notice::Loss(loss) if loss.cause() == LossCause::Limit => Self::Ends,
            Notice::Damage(damage) if damage.is_cut_off() => Self::Ends,
            Notice::Fault(fault) if fault.kind() == FaultKind::Timeout => Self::Ends,
            Notice::Loss(_) | Notice::Damage(_) => Self::Any,
            _ => Self::Nothing,
        }
    }
}

/// The records of the sites that have one key.
pub struct Logged {
    pub site: Arc<Site>,
    /// How many pass the filter.
    pub count: u64,
    /// The least place of a launch in which one does.
    pub first_place: u64,
    /// As [`KnownSite::is_guessed`](super::survey::KnownSite::is_guessed).
    pub is_guessed: bool,
    /// The report of the first, if they are failed asserts or panics.
    pub failure: Option<String>,
}

/// What a worker has seen in a stretch.
#[derive(Default)]
struct Tally {
    /// For each site in the order first seen: its index in the survey, its count of records that pass, and
    /// the least place of those.
    sites: Vec<(usize, u64, u64)>,
    /// For each launch that has a record that passes: its arrival, and that record's number.
    launches: Vec<[u64; 2]>,
    unseen: Unseen,
}

/// Cuts a stretch's batches into segments, and deals those to the shards.
struct Dealer<'a> {
    run: &'a Run,
    shards: [Items; SHARDS],
    /// By slot: the site's index in `tally.sites`.
    slots: Vec<Option<usize>>,
    /// The last warp's lanes that pass.
    passing: u32,
    /// A record that is used again for each batch.
    origin: Option<Record>,
    tally: Tally,
}

impl<'a> Dealer<'a> {
    fn new(run: &'a Run) -> Self {
        Self {
            run,
            shards: Default::default(),
            slots: Vec::new(),
            passing: 0,
            origin: None,
            tally: Tally::default(),
        }
    }

    fn add_site(&mut self, site: &Site) -> Result<usize> {
        let known = self.run.survey.indices.get(&site.id());
        let index = known.ok_or_else(|| Error::Changed(self.run.dump.name.clone()))?;
        self.tally.sites.push((*index, 0, u64::MAX));
        Ok(self.tally.sites.len() - 1)
    }

    /// `origin` is any record of the warp's launch, and `site` an index into `tally.sites`.
    fn deal(&mut self, origin: &Record, site: usize, warp: &Warp<'_>) {
        let (launch, place) = (origin.which_launch().arrival(), self.run.places.of(origin));
        let (index, count, first_place) = &mut self.tally.sites[site];
        if warp.passing != 0 {
            *first_place = place.min(*first_place);
        }
        *count += u64::from(warp.passing.count_ones());
        self.passing = warp.passing;
        if warp.passing != 0
            && self
                .tally
                .launches
                .last()
                .is_none_or(|last| last[0] != launch)
        {
            let number = warp.number + u64::from(warp.passing.trailing_zeros());
            self.tally.launches.push([launch, number]);
        }
        segment::deal(place, *index, warp, &mut self.shards);
    }

    /// A failed assert or a panic is compared as its thread's last record.
    fn failure(&mut self, record: &Record, position: u64) -> Result<()> {
        let (words, records) = (record.words(), 1);
        let warp = Warp {
            block: record.block(),
            block_dim: record.block_dim(),
            index: record.warp(),
            lanes: 1 << record.lane(),
            passing: 1 << record.lane(),
            number: record_number(position, 0),
            payload: Payload { words, records },
            is_columns: false,
        };
        let site = self.add_site(record.site())?;
        self.deal(record, site, &warp);
        self.record(record, 0)
    }

    fn finish(self) -> Result<Tally> {
        for (sorter, items) in self.run.shards.iter().zip(self.shards) {
            sorter.push(items).map_err(Error::Temporary)?;
        }
        Ok(self.tally)
    }
}

impl Consumer for Dealer<'_> {
    fn batch(&mut self, picked: &Picked<'_>) -> Result<bool> {
        let (batch, known) = (picked.batch, *slot(&mut self.slots, picked.slot));
        let site = known.map_or_else(|| self.add_site(batch.site()), Ok)?;
        self.slots[picked.slot] = Some(site);
        let warp = Warp {
            block: batch.header().block_index(),
            block_dim: batch.header().block_dim(),
            index: batch.header().warp(),
            lanes: picked.lanes,
            passing: picked.passing,
            number: record_number(picked.position, 0),
            payload: picked.payload,
            is_columns: picked.columns.is_some(),
        };
        let mut origin = self.origin.take();
        self.deal(batch.origin(picked.first_lane(), &mut origin), site, &warp);
        self.origin = origin;
        // Columns are always whole.
        Ok(warp.is_columns)
    }

    /// Only tests that the record is whole: `batch` has dealt it. For that reason a dealer must never
    /// be full, as the rest of its batch would be offered again.
    fn record(&mut self, record: &Record, _: u64) -> Result<()> {
        let passes = self.passing >> record.lane() & 1 != 0;
        if passes && !compare::is_whole(record) {
            self.tally.unseen.partial_record(record.site());
        }
        Ok(())
    }
}

impl Run {
    pub fn read(
        (dump, survey, places): (Dump, Survey, Places),
        filter: &Filter,
        unseen: &mut Unseen,
    ) -> Result<Self> {
        let mut run = Self {
            dump,
            survey,
            places,
            shards: std::array::from_fn(|_| Sorter::new(SHARD_BYTES)),
            found: Found::default(),
        };
        let mut found = Found::default();
        let pass = Pass {
            progress: Some("sorting"),
            ..Pass::default()
        };
        let work = |cursor: &mut Cursor<'_>| {
            let mut dealer = Dealer::new(&run);
            cursor.feed(&mut dealer).and_then(|()| dealer.finish())
        };
        found.filtered = run.dump.scan(filter, pass, work, |taken| {
            let mut tallies = Vec::new();
            match taken {
                Taken::Part(tally, _) => tallies.push((tally, None)),
                Taken::Notice(notice, position) => {
                    unseen.notice(notice);
                    found.missing = found.missing.max(Missing::of(notice));
                    if let Notice::Fault(fault) = notice {
                        found.faults.add(fault, &run.places);
                        let cut = || run.places.first_cut(fault.first_unsynced());
                        found.first_cut.get_or_insert_with(cut);
                    }
                    for (failure, position) in failures(notice).iter().zip(position..) {
                        let mut dealer = Dealer::new(&run);
                        dealer.failure(failure.record(), position)?;
                        tallies.push((dealer.finish()?, Some(failure)));
                    }
                }
            }
            for (tally, failure) in tallies {
                for (index, count, place) in tally.sites {
                    let site = &run.survey.sites[index];
                    let logged = found.sites.entry(site.key).or_insert_with(|| Logged {
                        site: Arc::clone(site.sample.site()),
                        count: 0,
                        first_place: place,
                        is_guessed: site.is_guessed,
                        failure: failure.map(abridged),
                    });
                    logged.count += count;
                    logged.first_place = logged.first_place.min(place);
                }
                for [launch, number] in tally.launches {
                    if run.places.knows(launch) {
                        slot(&mut found.compared_launches, launch as usize).get_or_insert(number);
                    }
                }
                unseen.absorb(tally.unseen);
            }
            Ok(())
        })?;
        unseen.filtered(found.filtered);
        run.found = found;
        Ok(run)
    }

    /// What it means that this run lacks a record in the launch at this place.
    pub fn lack(&self, place: u64) -> Lack {
        match self.found.first_cut {
            _ if self.found.missing != Missing::Nothing => Lack::Lost,
            Some(first) if place >= first => Lack::Cut,
            _ => Lack::Real,
        }
    }

    /// Reads the dump again, up to the record with this number. Returns it, and a line with its
    /// file, line and message.
    pub fn record(&self, number: u64) -> Result<(Record, String)> {
        let (record, failure) = self.dump.find(number)?;
        let site = record.site();
        let (file, line) = (failure.as_ref()).map_or((site.file(), site.line()), |failure| {
            (failure.file(), failure.line())
        });
        let line = format!("{}:{line}: {}", abridged(file), abridged(&record));
        Ok((record, line))
    }
}
