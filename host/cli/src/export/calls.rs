//! A table for each call: only its own arguments, and a row for each element of an array.

use std::collections::HashSet;
use std::sync::Arc;

use gprint_decode::{Site, clipped};
use rustc_hash::FxHashMap;

use super::survey::Survey;
use super::table::{Column, Schema};
use crate::error::Result;
use crate::filter::Filter;

/// The sites that share a line, a column, their arguments' names and a table's columns.
pub struct Call {
    /// There is at least one.
    pub sites: Vec<Arc<Site>>,
    /// How many records they have.
    pub records: u64,
    /// The name under which it first saved an array.
    pub saved_name: Option<String>,
    pub(crate) schema: Schema,
}

impl Call {
    /// The calls that have records, in the order of the source.
    pub(crate) fn all(survey: &Survey) -> Result<Vec<Self>> {
        let (mut calls, mut paths_of) = (Vec::<Self>::new(), FxHashMap::<_, Vec<_>>::default());
        for used in survey.used_paths() {
            let site = &survey.paths.sites[used.0.site];
            paths_of.entry(site).or_default().push(used);
        }
        let place = |site: &Site| (site.file().to_owned(), site.line(), site.column());
        let mut tallies = Vec::from_iter(survey.tallies.values());
        tallies.sort_by_cached_key(|(first, _)| {
            let names = Vec::from_iter(first.site().argument_names().map(str::to_owned));
            (place(first.site()), names, first.site().id())
        });
        for (first, records) in tallies {
            let site = first.site();
            let schema = Schema::of_call(first, paths_of.remove(site).unwrap_or_default())?;
            let mut neighbours = (calls.iter_mut().rev()).take_while(|call| {
                let other = &call.sites[0];
                place(other) == place(site) && other.argument_names().eq(site.argument_names())
            });
            match neighbours.find(|call| call.schema.columns == schema.columns) {
                Some(call) => {
                    call.sites.push(Arc::clone(site));
                    call.records += records;
                    call.schema.absorb(schema);
                }
                None => calls.push(Self {
                    sites: vec![Arc::clone(site)],
                    records: *records,
                    saved_name: first.saved_name().map(str::to_owned),
                    schema,
                }),
            }
        }
        Ok(calls)
    }

    /// Its table's columns.
    pub fn columns(&self) -> &[Column] {
        &self.schema.columns
    }

    /// A file's name without its extension, such as `blur.cu_40`, that is not among `taken` in any letter case.
    pub(crate) fn free_stem(&self, taken: &mut HashSet<String>) -> String {
        let site = &self.sites[0];
        let file = site.file().rsplit(['/', '\\']).next().unwrap_or_default();
        let file = clipped(file, 100).replace(|c: char| !c.is_alphanumeric() && c != '.', "_");
        let stem = format!("{}_{}", file.trim_start_matches('.'), site.line());
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let mut names = [stem.clone()].into_iter().chain(numbered);
        (names.find(|name| taken.insert(name.to_lowercase()))).unwrap_or_default()
    }

    /// `filter`, for this call's records alone.
    pub(crate) fn narrow(&self, filter: &Filter) -> Filter {
        filter.clone().only(&self.sites)
    }
}
