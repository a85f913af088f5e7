//! One side of a comparison: its records, sorted so that the order of their arrival is forgotten.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use gprint::__private::properties;
use gprint::{Entry, FaultKind, Notice, Record, Site};

use super::scalar;
use super::sorter::{Sorted, Sorter};
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::input::{Dump, Pass, means_missing};
use crate::leaves::Paths;

const RUN_BYTES: usize = 48 << 20;

pub struct Run {
    pub dump: Dump,
    /// The records, sorted by launch, block, thread, site key and number. A record's number is its
    /// position among those that passed the filters.
    pub records: Sorted,
    pub count: u64,
    /// For each site key, one of the sites that have it, and their count of records.
    pub sites: BTreeMap<u64, (Arc<Site>, u64)>,
    /// What kind the first fault was.
    pub fault: Option<String>,
    pub is_incomplete: bool,
}

/// A format in std's grammar with its placeholders emptied.
fn wording(format: &str) -> String {
    let (mut words, mut rest) = (String::new(), format);
    while let Some((text, after)) = rest.split_once('{') {
        words += text;
        rest = match after.strip_prefix('{') {
            Some(after) => after,
            None => after.split_once('}').map_or("", |(_, after)| after),
        };
        words += "{";
    }
    words + rest
}

/// A hash that finds the same call in another build: of the module, the macro and the format's words,
/// which survive an edit elsewhere in the file. A call without words adds its arguments' names.
fn site_key(site: &Site) -> u64 {
    let words = match properties(site.kind()).has_c_format {
        true => site.format().to_owned(),
        false => wording(site.format()),
    };
    let mut hasher = DefaultHasher::new();
    (site.module(), site.kind(), &words).hash(&mut hasher);
    if !words.contains(char::is_alphanumeric) {
        site.argument_names()
            .for_each(|name| name.hash(&mut hasher));
    }
    hasher.finish()
}

/// A block's or thread's index as one number that sorts by z, y, then x. y and z fit in 16 bits.
fn packed([x, y, z]: [u32; 3]) -> u64 {
    u64::from(x) | u64::from(y) << 32 | u64::from(z) << 48
}

impl Run {
    pub fn read(mut dump: Dump, filter: &mut Filter) -> Result<Self> {
        dump.keep()?;
        let (mut sorter, mut paths) = (Sorter::new(RUN_BYTES), Paths::default());
        let (mut keys, mut sites, mut payload) = (Vec::new(), BTreeMap::new(), Vec::new());
        let (mut count, mut fault, mut is_incomplete) = (0, None, false);
        let pass = Pass {
            progress: Some("sorting"),
            ..Pass::default()
        };
        dump.read(filter, pass, |entry| {
            match entry {
                Entry::Record(record) => {
                    payload.clear();
                    let site = paths.walk(record, |leaf| scalar::encode(leaf.value, &mut payload));
                    if site == keys.len() {
                        keys.push(site_key(record.site()));
                    }
                    let known = sites.entry(keys[site]);
                    known.or_insert_with(|| (Arc::clone(record.site()), 0)).1 += 1;
                    let (block, thread) = (packed(record.block()), packed(record.thread()));
                    let key = [record.launch(), block, thread, keys[site], count];
                    sorter.push(key, &payload).map_err(Error::Temporary)?;
                    count += 1;
                }
                Entry::Notice(Notice::Fault(found)) => {
                    fault.get_or_insert(match (found.kind(), found.cuda_error()) {
                        (FaultKind::Cuda, Some(name)) => name.to_owned(),
                        (kind, _) => format!("{kind:?}").to_lowercase(),
                    });
                }
                Entry::Notice(notice) => is_incomplete |= means_missing(notice),
                _ => {}
            }
            Ok(())
        })?;
        Ok(Self {
            dump,
            records: sorter.finish().map_err(Error::Temporary)?,
            count,
            sites,
            fault,
            is_incomplete,
        })
    }

    /// Reads again the record that had this number.
    pub fn record(&self, mut number: u64, filter: &mut Filter) -> Result<Record> {
        let pass = Pass {
            progress: Some("reading"),
            silent: true,
            ..Pass::default()
        };
        let mut entries = self.dump.entries(filter, pass)?;
        while let Some(entry) = entries.next()? {
            match entry {
                Entry::Record(record) if number == 0 => return Ok(record),
                Entry::Record(_) => number -= 1,
                _ => {}
            }
        }
        Err(Error::Changed(self.dump.name.clone()))
    }
}
