//! Applies the filter on one thread, a batch at a time. What holds for a whole site or batch is tested
//! once, and a record is decoded only if a test needs its values.

use std::sync::Arc;

use gprint_decode::batch::Batch;
use gprint_decode::batch::columns::{Column, Payload};
use gprint_decode::{Record, Site, lanes_of};
use rustc_hash::FxHashMap;

use crate::condition::{Condition, Observed, Tester};
use crate::filter::Filter;

/// What a sieve has found in the records that it was given.
#[derive(Default)]
pub struct Findings {
    pub seen: u64,
    pub passed: u64,
    /// How many were left out because `--where` can't be decided for them.
    pub undecided: u64,
    /// The site of the first of those, and the reason.
    pub first_undecided: Option<String>,
    /// One for each condition.
    pub observed: Vec<Observed>,
}

struct KnownSite {
    passes: bool,
    columns: Option<Vec<Column>>,
}

pub struct Sieve<'a> {
    filter: &'a Filter,
    slots: FxHashMap<Arc<Site>, usize>,
    /// By slot.
    sites: Vec<KnownSite>,
    testers: Vec<Tester<'a>>,
    findings: Findings,
    record: Option<Record>,
    message: String,
}

impl KnownSite {
    fn columns(&self, payload: Payload<'_>) -> Option<&[Column]> {
        (self.columns.as_deref()).filter(|columns| payload.holds(columns))
    }
}

impl<'a> Sieve<'a> {
    pub fn new(filter: &'a Filter) -> Self {
        Self {
            filter,
            slots: FxHashMap::default(),
            sites: Vec::new(),
            testers: filter.conditions.iter().map(Condition::tester).collect(),
            findings: Findings::default(),
            record: None,
            message: String::new(),
        }
    }

    /// Numbers the sites from 0, as they are met.
    pub fn slot(&mut self, batch: Batch<'_>) -> usize {
        let site = batch.site();
        if let Some(slot) = self.slots.get(site) {
            return *slot;
        }
        self.slots.insert(Arc::clone(site), self.sites.len());
        self.sites.push(KnownSite {
            passes: self.filter.passes_site(site),
            columns: site.columns().filter(|_| !self.filter.record_by_record),
        });
        for tester in &mut self.testers {
            tester.add_site(batch.record(batch.lanes().trailing_zeros(), &mut self.record));
        }
        self.sites.len() - 1
    }

    /// The site's columns, if these records of it can be read as such.
    pub fn columns(&self, slot: usize, payload: Payload<'_>) -> Option<&[Column]> {
        self.sites[slot].columns(payload)
    }

    /// The lanes whose records are picked, and those of them that pass.
    pub fn pick(&mut self, batch: Batch<'_>, slot: usize) -> [u32; 2] {
        for tester in &mut self.testers {
            for lane in lanes_of(batch.lanes()) {
                if !tester.seeks_names(slot) {
                    break;
                }
                tester.note_names(batch.record(lane, &mut self.record), slot);
            }
        }
        let places = match self.sites[slot].passes {
            true => self.filter.pick_places(batch, &mut self.record),
            false => 0,
        };
        let lanes = match places != 0 && self.filter.tests_values() {
            true => self.pick_values(batch, slot, places),
            false => places,
        };
        self.findings.seen += u64::from(batch.lanes().count_ones());
        self.findings.passed += u64::from(lanes.count_ones());
        match self.filter.picks_any_value {
            true => [places, lanes],
            false => [lanes; 2],
        }
    }

    fn pick_values(&mut self, batch: Batch<'_>, slot: usize, lanes: u32) -> u32 {
        let columns = self.sites[slot].columns(batch.payload());
        let (filter, mut passed) = (self.filter, 0);
        for lane in lanes_of(lanes) {
            let record = batch.record(lane, &mut self.record);
            if (filter.saved_name.as_deref()).is_some_and(|name| record.saved_name() != Some(name))
            {
                continue;
            }
            if filter.has_text() {
                self.message.clear();
                record.write_message(&mut self.message);
                if !filter.passes_text(&self.message) {
                    continue;
                }
            }
            let mut outcome = Ok(self.testers.is_empty());
            for tester in &mut self.testers {
                outcome = match (outcome, tester.test(record, slot, columns)) {
                    (Ok(true), _) | (_, Ok(false)) => outcome,
                    (_, other) => other,
                };
            }
            match outcome {
                Ok(passes) => passed |= u32::from(passes) << lane,
                Err(reason) => {
                    self.findings.undecided += 1;
                    let describe = || format!("{}, {reason}", record.site());
                    self.findings.first_undecided.get_or_insert_with(describe);
                }
            }
        }
        passed
    }

    pub fn finish(self) -> Findings {
        Findings {
            observed: self.testers.into_iter().map(Tester::finish).collect(),
            ..self.findings
        }
    }
}
