//! The way back to the device: which levels, threads and places may write.

use std::ops::Range;
use std::sync::Once;

use gprint_decode::{Focus, Site, Sites, lanes_of, level_from_byte};
use gprint_wire::descriptor;
use gprint_wire::ring::{control, gate};
use log::{Level, LevelFilter};
use rustc_hash::FxHashMap;

use super::control::Control;
use crate::model::Error;
use crate::util::warn;

#[derive(Clone, Debug)]
pub(crate) struct Filters {
    pub(crate) level: LevelFilter,
    /// The level macros go to the `log` facade alone, so it can veto them.
    pub(crate) follows_log: bool,
    /// `GPRINT_LEVEL` chose the level, so the user expects to see all up to it.
    pub(crate) level_is_asked_for: bool,
    pub(crate) focus: Focus,
    pub(crate) sites: Sites,
    pub(crate) limit: Option<u64>,
    pub(crate) breakpoints: bool,
}

impl Default for Filters {
    /// Lets every record through, and stops at no breakpoint.
    fn default() -> Self {
        Self {
            level: LevelFilter::Trace,
            follows_log: false,
            level_is_asked_for: false,
            focus: Focus::default(),
            sites: Sites::default(),
            limit: None,
            breakpoints: false,
        }
    }
}

/// What the filters need to know of a call. `id` is its place id.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Subject {
    pub(crate) id: u64,
    pub(crate) level: Option<Level>,
    pub(crate) target: String,
    pub(crate) file: String,
    pub(crate) line: u32,
}

impl From<&Site> for Subject {
    fn from(site: &Site) -> Self {
        Self {
            id: site.place_id(),
            level: site.level(),
            target: site.target().to_owned(),
            file: site.file().to_owned(),
            line: site.line(),
        }
    }
}

impl From<&descriptor::Place> for Subject {
    fn from(place: &descriptor::Place) -> Self {
        Self {
            id: place.id(),
            level: level_from_byte(place.level),
            target: place.target.to_owned(),
            file: place.file.to_owned(),
            line: place.line,
        }
    }
}

/// The filters that can hide a whole call, and the focus, as bits of a set.
const BY_LEVEL: u8 = 1;
const BY_LOG: u8 = 2;
const BY_SITES: u8 = 4;
const BY_FOCUS: u8 = 8;
const FILTER_NAMES: [&str; 4] = [
    "GPRINT_LEVEL",
    "the `log` logger's own filter (RUST_LOG)",
    "GPRINT_SITES",
    "GPRINT_FOCUS",
];

fn names_of(filters: u8) -> String {
    let names = lanes_of(filters.into()).map(|bit| FILTER_NAMES[bit as usize]);
    names.collect::<Vec<_>>().join(", ")
}

impl Filters {
    /// The names of the filters that are set to hide records without counting them, between commas.
    pub(crate) fn narrowing(&self) -> String {
        let by_level = u8::from(self.level < LevelFilter::Trace) * BY_LEVEL;
        let by_sites = u8::from(self.sites != Sites::default()) * BY_SITES;
        names_of(by_level | by_sites | (u8::from(self.focus != Focus::default()) * BY_FOCUS))
    }

    /// The set of the filters that hide this call.
    fn hiding(&self, place: &Subject) -> u8 {
        let by_level = match place.level {
            Some(level) if level > self.level => BY_LEVEL,
            Some(level)
                if self.follows_log && !gprint_decode::sink::logger_takes(level, &place.target) =>
            {
                BY_LOG
            }
            _ => 0,
        };
        if by_level == BY_LOG && self.level_is_asked_for {
            static SAID: Once = Once::new();
            let Subject {
                file, line, target, ..
            } = place;
            let level = self.level.as_str().to_lowercase();
            SAID.call_once(|| warn(format_args!("GPRINT_LEVEL lets the call at {file}:{line} through, but the `log` logger's own filter hides it; set RUST_LOG={target}={level} too")));
        }
        by_level | (u8::from(!self.sites.picks(&place.file, place.line)) * BY_SITES)
    }
}

/// What the host is told of the calls that write to a ring.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Listing {
    /// All of them, beforehand. A level at which all are muted is then switched off whole, which spares
    /// its calls the look-up.
    Whole,
    /// Perhaps not all.
    Partial,
    /// Each just before its filters run, as on the emulator.
    AsTheyRun,
}

/// The host's copy of a ring's table of places.
pub(super) struct Places {
    /// Each with its slot. Their indices on the device follow those of the unlisted places.
    known: Vec<(Subject, usize)>,
    indices: FxHashMap<u64, usize>,
    table: Vec<u64>,
    /// The set of the filters that hide some call, and whether any call is not hidden.
    hiding: u8,
    has_shown: bool,
    /// The slots that the device has not been sent.
    changed: Option<Range<usize>>,
}

impl Places {
    pub(super) fn new() -> Self {
        Self {
            known: Vec::new(),
            indices: FxHashMap::default(),
            table: vec![0; control::PLACE_SLOTS],
            hiding: 0,
            has_shown: false,
            changed: None,
        }
    }

    pub(super) fn add(&mut self, place: Subject, filters: &Filters) -> Result<(), Error> {
        if let Some((known, _)) = self.indices.get(&place.id).map(|&index| &self.known[index]) {
            let name = |place: &Subject| format!("{}:{}", place.file, place.line);
            return if *known == place {
                Ok(())
            } else {
                Err(Error::Collision {
                    first: name(known),
                    second: name(&place),
                })
            };
        }
        let index = self.known.len();
        let mut slots = (place.id as u16 as usize..)
            .map(|slot| slot % control::PLACE_SLOTS)
            .take(control::PLACE_SLOTS);
        let slot = slots
            .find(|&slot| self.table[slot] == 0)
            .filter(|_| self.indices() < control::MAX_PLACES)
            .ok_or(Error::TooManySites)?;
        self.indices.insert(place.id, index);
        self.known.push((place, slot));
        self.update(index, filters);
        Ok(())
    }

    fn update(&mut self, index: usize, filters: &Filters) {
        let (place, slot) = &self.known[index];
        let hiding = filters.hiding(place);
        (self.hiding, self.has_shown) = (self.hiding | hiding, self.has_shown || hiding == 0);
        let index = control::UNLISTED_PLACES + index;
        let entry =
            place.id << 16 | (u64::from(hiding & !BY_LEVEL != 0) * control::MUTED) | index as u64;
        if std::mem::replace(&mut self.table[*slot], entry) != entry {
            let changed = self.changed.take().unwrap_or(*slot..*slot);
            self.changed = Some(changed.start.min(*slot)..changed.end.max(slot + 1));
        }
    }

    pub(super) fn update_all(&mut self, filters: &Filters) {
        self.hiding = u8::from(filters.focus != Focus::default()) * BY_FOCUS;
        self.has_shown = false;
        (0..self.known.len()).for_each(|index| self.update(index, filters));
    }

    /// Copies to the device the entries that it lacks.
    pub(super) fn send(&mut self, control: &Control) -> Result<(), Error> {
        let changed = self.changed.take();
        changed.map_or(Ok(()), |slots| {
            control.write_places(slots.start, &self.table[slots])
        })
    }

    pub(super) fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.known.iter().map(|known| &known.0)
    }

    /// How many indices are in use.
    pub(super) fn indices(&self) -> usize {
        control::UNLISTED_PLACES + self.known.len()
    }

    /// The names of the filters that hide some call, between commas.
    pub(super) fn hiding_filters(&self) -> String {
        names_of(self.hiding)
    }

    /// Whether there are places, and all are hidden with one of gprint's own filters at work. What
    /// the `log` logger alone hides goes without a word, as it does for the rest of the program.
    pub(super) fn are_all_hidden(&self) -> bool {
        !self.known.is_empty() && !self.has_shown && self.hiding != BY_LOG
    }

    /// Whether there are places, and `sites` picks none of them.
    pub(super) fn none_picked(&self, sites: &Sites) -> bool {
        !self.known.is_empty()
            && !self
                .known
                .iter()
                .any(|(place, _)| sites.picks(&place.file, place.line))
    }

    /// The filters' bits of the gate.
    pub(super) fn gate(&self, filters: &Filters, listing: Listing) -> u32 {
        let (mut heard, mut muted) = (0, 0);
        for (place, slot) in &self.known {
            let is_muted = self.table[*slot] & control::MUTED != 0;
            let levels = if is_muted { &mut muted } else { &mut heard };
            *levels |= 1 << place.level.map_or(0, |level| level as u32);
        }
        let silent = if listing == Listing::Whole {
            muted & !heard
        } else {
            0
        };
        let levels = ((2 << filters.level as u32) - 1) & !silent;
        let switches = [
            (gate::FOCUS, filters.focus != Focus::default()),
            (
                gate::PLACES,
                listing == Listing::AsTheyRun || muted & levels != 0 || filters.limit.is_some(),
            ),
            (gate::LAUNCHES, !filters.focus.picks_all_launches()),
            (gate::BUDGET, filters.limit.is_some()),
            (gate::BREAK, filters.breakpoints),
        ];
        switches
            .iter()
            .filter(|switch| switch.1)
            .fold(levels, |bits, switch| bits | switch.0)
    }
}
