//! A table's columns: those that all records have, then one for each argument.

use std::collections::{HashMap, HashSet};

use gprint_decode::Value;
use rustc_hash::FxHashMap;

use super::survey::Survey;
use crate::error::{Error, Result};
use crate::leaves::{Leaf, type_name};

/// The most columns for arguments.
const MAX_COLUMNS: usize = 2000;
const MAX_NAME_CHARS: usize = 120;

/// Declares the columns that every record has, each with its name and type.
macro_rules! common {
    ($($column:ident: $name:literal, $type_name:literal;)*) => {
        /// As a `usize`, it is the column's index.
        #[derive(Clone, Copy)]
        pub enum Common { $($column),* }
        const COMMON: &[(&str, &str)] = &[$(($name, $type_name)),*];
    };
}

common! {
    Source: "source", "str";
    Device: "device", "u32";
    Launch: "launch", "i64";
    LaunchName: "launch_name", "str";
    BlockX: "block_x", "u32";
    BlockY: "block_y", "u32";
    BlockZ: "block_z", "u32";
    ThreadX: "thread_x", "u32";
    ThreadY: "thread_y", "u32";
    ThreadZ: "thread_z", "u32";
    Time: "time_ns", "i64";
    Level: "level", "str";
    Module: "module", "str";
    File: "file", "str";
    Line: "line", "u32";
    Col: "col", "u32";
    Message: "message", "str";
    Kernel: "kernel", "str";
    KernelLaunch: "kernel_launch", "i64";
    Warp: "warp", "u32";
    Lane: "lane", "u32";
    Replay: "replay", "i64";
}

pub struct Column {
    pub name: String,
    /// The type of its values, as `leaves::type_name` gives it.
    pub type_name: &'static str,
    pub is_list: bool,
}

/// Some rows of a file. A cell that gets no value is null, and a list's cell gets one value for each
/// element.
pub trait Table {
    fn text(&mut self, column: usize, text: &str);
    /// As `value`, for a `u32` that is in no list.
    fn index(&mut self, column: usize, index: u32);
    fn value(&mut self, column: usize, value: &Value);
    fn end_row(&mut self);
    /// About how much memory the rows take.
    fn bytes(&self) -> usize;
}

pub struct Schema {
    pub columns: Vec<Column>,
    /// The column of each path that has one, by the path's key.
    column_of: FxHashMap<u64, usize>,
}

impl Schema {
    pub fn new(Survey { paths, seen, .. }: Survey) -> Result<Self> {
        let common = COMMON.iter().map(|&(name, type_name)| Column {
            name: name.to_owned(),
            type_name,
            is_list: false,
        });
        let (mut columns, mut column_of) = (Vec::from_iter(common), FxHashMap::default());
        let mut used: Vec<_> = (seen.iter().enumerate())
            .filter_map(|(id, seen)| Some((paths.path(id), seen.type_name?)))
            .collect();
        // In the order of the source, so that two runs get the same columns.
        used.sort_by_key(|&(path, _)| {
            let site = &paths.sites[path.site];
            (site.file(), site.line(), site.column(), path.argument)
        });
        let mut types = HashMap::<_, HashSet<_>>::new();
        for (path, type_name) in &used {
            types.entry(&path.label).or_default().insert(*type_name);
        }
        let (mut shared, mut repeats, mut names) = (HashMap::new(), HashMap::new(), HashSet::new());
        for (path, type_name) in used {
            // Sites share the column of an argument, but two arguments of one site never do.
            let argument = (&path.label, type_name, path.in_list);
            let repeat = repeats.entry((path.site, argument)).or_insert(0);
            *repeat += 1;
            let column = *shared.entry((argument, *repeat)).or_insert_with(|| {
                let suffix = (types[&path.label].len() > 1).then_some(type_name);
                columns.push(Column {
                    name: free_name(&path.label, suffix, &mut names),
                    type_name,
                    is_list: path.in_list,
                });
                columns.len() - 1
            });
            column_of.insert(path.key, column);
            if columns.len() > COMMON.len() + MAX_COLUMNS {
                return Err(Error::TooManyColumns(MAX_COLUMNS));
            }
        }
        Ok(Self { columns, column_of })
    }

    /// The column that takes this leaf, if any does.
    pub fn column(&self, leaf: &Leaf<'_>) -> Option<usize> {
        let takes = |column: &usize| self.columns[*column].type_name == type_name(leaf.value);
        self.column_of.get(&leaf.key).copied().filter(takes)
    }
}

/// A name that SQL takes without quotes, and that no other column has in any letter case.
fn free_name(label: &str, suffix: Option<&str>, taken: &mut HashSet<String>) -> String {
    let label = format!("arg {label:.MAX_NAME_CHARS$}");
    let words = label.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words
        .filter(|word| !word.is_empty())
        .chain(suffix)
        .collect();
    let (mut name, mut number) = (words.join("_"), 1);
    while !taken.insert(name.to_lowercase()) {
        number += 1;
        name = format!("{}_{number}", words.join("_"));
    }
    name
}
