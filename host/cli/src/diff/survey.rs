//! A first look at a run: its sites, and its launches.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use gprint_decode::batch::columns::Column;
use gprint_decode::{Record, Site};
use gprint_wire::format::{self, Argument, Piece};
use rustc_hash::FxHashMap;

use super::launches::Launches;
use crate::error::Result;
use crate::filter::Filter;
use crate::input::{Consumer, Cursor, Dump, Pass, Picked, Taken, failures};
use crate::leaves::slot;

pub struct KnownSite {
    /// One of its records, without the values.
    pub sample: Record,
    /// What it is known by in both runs.
    pub key: u64,
    pub columns: Option<Vec<Column>>,
}

#[derive(Default)]
pub struct Survey {
    pub sites: Vec<KnownSite>,
    /// Each site's index in `sites`.
    pub indices: FxHashMap<Arc<Site>, usize>,
    pub has_large_record: bool,
}

/// A hash that finds the same call in another build: of the module, the macro, the level, and the
/// format's words and the order of its arguments, which all survive an edit elsewhere in the file. A
/// call without words adds its arguments' names.
fn site_key(site: &Site) -> u64 {
    let mut hasher = DefaultHasher::new();
    (site.module(), site.kind(), site.level()).hash(&mut hasher);
    let mut words = String::new();
    // C's formats count whole, and so do those of C++ that Rust's grammar can't read.
    if site.properties().has_c_format || format::parse(site.format()).any(|piece| piece.is_err()) {
        words += site.format();
    } else {
        for piece in format::parse(site.format()).map_while(Result::ok) {
            match piece {
                Piece::Text(text) => words += text,
                Piece::Placeholder(placeholder) => {
                    if let Argument::Index(index) = placeholder.argument {
                        (words.len(), index).hash(&mut hasher);
                    }
                }
            }
        }
    }
    words.hash(&mut hasher);
    if !words.contains(char::is_alphanumeric) {
        site.argument_names()
            .for_each(|name| name.hash(&mut hasher));
    }
    hasher.finish()
}

/// Which launches log at which sites, in one stretch.
#[derive(Default)]
struct Calls {
    /// A record without its values, for each launch at each site.
    samples: Vec<Record>,
    /// By slot: the launch of the site's last sample.
    last_launches: Vec<Option<u64>>,
    has_large_record: bool,
}

impl Consumer for Calls {
    fn batch(&mut self, picked: &Picked<'_>) -> Result<bool> {
        let (batch, last) = (picked.batch, slot(&mut self.last_launches, picked.slot));
        if last.replace(batch.launch().arrival()) != Some(batch.launch().arrival()) {
            (self.samples).push(batch.origin(picked.first_lane(), &mut None).clone());
        }
        self.has_large_record |= batch.is_large();
        Ok(true)
    }
}

impl Survey {
    /// Reads the whole run whatever the filters, so that they don't change how launches are paired.
    pub fn of(dump: &Dump, filter: &Filter, side: usize, launches: &mut Launches) -> Result<Self> {
        let mut survey = Self::default();
        let pass = Pass {
            progress: Some("finding launches"),
            silent: true,
            ..Pass::default()
        };
        let work = |cursor: &mut Cursor<'_>| {
            let mut calls = Calls::default();
            cursor.feed(&mut calls).map(|()| calls)
        };
        dump.scan(&filter.passing_all(), pass, work, |taken| {
            let mut has_large_record = false;
            let mut add = |record: &Record| {
                launches.add(
                    side,
                    record,
                    survey.add_site(record),
                    filter.picks_launch(record),
                );
            };
            match taken {
                Taken::Part(calls, _) => {
                    calls.samples.iter().for_each(add);
                    has_large_record = calls.has_large_record;
                }
                Taken::Notice(notice, _) => {
                    (failures(notice).iter()).for_each(|failure| add(failure.record()));
                }
            }
            survey.has_large_record |= has_large_record;
            Ok(())
        })?;
        Ok(survey)
    }

    /// Returns the site's key.
    fn add_site(&mut self, record: &Record) -> u64 {
        let site = record.site();
        let index = *self.indices.entry(Arc::clone(site)).or_insert_with(|| {
            self.sites.push(KnownSite {
                sample: record.with_words(Vec::new()),
                key: site_key(site),
                columns: site.columns(),
            });
            self.sites.len() - 1
        });
        self.sites[index].key
    }
}
