//! Finds which of the arguments' paths need a column, as those must be known before the first row.

use std::mem::replace;

use gprint_decode::{Notice, Record, Value, lanes_of};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::filter::Filter;
use crate::input::{Consumer, Counts, Cursor, Dump, Pass, Picked, Taken};
use crate::leaves::{Path, Paths, Role, slot, type_name};

/// What was seen under one path.
#[derive(Default)]
struct Seen {
    /// The type of its column, if it needs one.
    type_name: Option<&'static str>,
    first_variant: Option<Value>,
}

impl Seen {
    /// A name gets a column only if it varies, as an enum's does and a struct's can't.
    fn variant(&mut self, name: &Value) {
        if self.first_variant.get_or_insert_with(|| name.clone()) != name {
            self.type_name = Some(type_name(name));
        }
    }
}

#[derive(Default)]
pub struct Survey {
    pub paths: Paths,
    /// By the path's id.
    seen: Vec<Seen>,
    /// By slot: whether the site's columns have their paths. Its records all have the same ones.
    has_columns: Vec<bool>,
    /// By the site's id: its first record, and how many it has.
    pub tallies: FxHashMap<u64, (Record, u64)>,
    /// Whether arrays get no paths, as a call's own table needs none for them.
    skips_arrays: bool,
}

impl Consumer for Survey {
    fn batch(&mut self, picked: &Picked<'_>) -> Result<bool> {
        let site = picked.batch.site();
        let first = || (picked.batch.to_record(picked.first_lane()), 0);
        self.tallies.entry(site.id()).or_insert_with(first).1 += picked.payload.records as u64;
        let is_known =
            picked.columns.is_some() && replace(slot(&mut self.has_columns, picked.slot), true);
        if !(is_known || self.skips_arrays && site.has_array()) {
            let mut record = None;
            lanes_of(picked.lanes)
                .try_for_each(|lane| self.walk(picked.batch.record(lane, &mut record)))?;
        }
        Ok(true)
    }

    fn bytes(&self) -> usize {
        self.paths.bytes()
    }
}

impl Survey {
    /// An empty survey for [`Call::all`](super::Call::all).
    pub fn of_calls() -> Self {
        Self {
            skips_arrays: true,
            ..Self::default()
        }
    }

    /// Adds the dumps, with a progress bar.
    pub fn of(mut self, dumps: &[Dump], filter: &Filter, silent: bool) -> Result<Self> {
        let pass = Pass {
            progress: Some("finding columns"),
            silent,
            ..Pass::default()
        };
        (dumps.iter()).try_for_each(|dump| self.add(dump, filter, pass, |_| {}).map(drop))?;
        Ok(self)
    }

    pub fn add(
        &mut self,
        dump: &Dump,
        filter: &Filter,
        pass: Pass<'_>,
        mut note: impl FnMut(&Notice),
    ) -> Result<Counts> {
        let skips_arrays = self.skips_arrays;
        let work = |cursor: &mut Cursor<'_>| {
            let mut part = Self {
                skips_arrays,
                ..Self::default()
            };
            cursor.feed(&mut part).map(|()| part)
        };
        let take = |taken: Taken<'_, Self>| match taken {
            Taken::Part(part, _) => self.absorb(part),
            Taken::Notice(notice, _) => {
                note(notice);
                Ok(())
            }
        };
        dump.scan(filter, pass, work, take)
    }

    fn walk(&mut self, record: &Record) -> Result<()> {
        let walked = self.paths.walk(record, |leaf| {
            let seen = slot(&mut self.seen, leaf.id);
            match leaf.role {
                Role::Data | Role::Shape | Role::UnitVariant => {
                    seen.type_name = Some(type_name(leaf.value));
                }
                Role::Variant => seen.variant(leaf.value),
                Role::Length => {}
            }
        });
        walked.map(drop)
    }

    fn absorb(&mut self, later: Self) -> Result<()> {
        let (_, ids) = self.paths.absorb(later.paths)?;
        for (id, more) in ids.into_iter().zip(later.seen) {
            let seen = slot(&mut self.seen, id);
            seen.type_name = more.type_name.or(seen.type_name);
            more.first_variant.inspect(|name| seen.variant(name));
        }
        for (site, (first, records)) in later.tallies {
            self.tallies.entry(site).or_insert((first, 0)).1 += records;
        }
        Ok(())
    }

    /// The paths that need a column, each with its type. They are in the order of the source, so that two
    /// runs get the same columns.
    pub fn used_paths(&self) -> Vec<(&Path, &'static str)> {
        let mut used: Vec<_> = (self.seen.iter().enumerate())
            .filter_map(|(id, seen)| Some((self.paths.path(id), seen.type_name?)))
            .collect();
        used.sort_by_key(|&(path, _)| {
            let site = &self.paths.sites[path.site];
            (site.file(), site.line(), site.column(), path.argument)
        });
        used
    }
}
