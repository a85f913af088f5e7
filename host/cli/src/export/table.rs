//! A table's columns: those that all records have, then one for each argument.

use std::collections::{HashMap, HashSet};

use gprint_decode::{Array, Kind, Record, Value};
use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::leaves::{Leaf, Path, type_name};

/// The most columns for arguments.
const MAX_COLUMNS: usize = 2000;
const MAX_NAME_CHARS: usize = 120;

/// Declares the columns that every record has, each with its name and type.
macro_rules! common {
    ($($column:ident: $name:literal, $type_name:literal;)*) => {
        #[derive(Clone, Copy)]
        pub enum Common { $($column),* }
        const COMMON: &[(Common, &str, &str)] = &[$((Common::$column, $name, $type_name)),*];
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

/// Those that a call's own table has. A tile belongs to no thread, and lacks the last three.
#[rustfmt::skip]
const OF_CALL: [Common; 13] = {
    use Common::*;
    [Source, Device, Kernel, Launch, Replay, LaunchName, Time, BlockX, BlockY, BlockZ, ThreadX, ThreadY, ThreadZ]
};

/// The types of an array's elements.
const ELEMENTS: &str =
    "u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f8e4m3 f8e5m2 f8e8m0 f4e2m1 f16 bf16 f32 f64 bool";

/// A column of a table.
#[derive(PartialEq)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// The Rust name of its values' type, or `pointer`.
    pub type_name: &'static str,
    /// Whether each row has a list of values.
    pub is_list: bool,
}

impl Column {
    fn new(name: impl Into<String>, type_name: &'static str) -> Self {
        Self {
            name: name.into(),
            type_name,
            is_list: false,
        }
    }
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
    /// By [`Common`]: its column, if it has one.
    common: [Option<usize>; COMMON.len()],
    /// The column of each path that has one, by the path's key.
    column_of: FxHashMap<u64, usize>,
    /// If each element of an array is a row: the first of the columns for its name, indices and value.
    pub first_of_element: Option<usize>,
}

impl Schema {
    /// The table of all calls. `used` is as [`Survey::used_paths`](super::Survey::used_paths) gives it.
    pub fn of_all(used: Vec<(&Path, &'static str)>) -> Result<Self> {
        Self::new(COMMON.iter().map(|common| common.0), used)
    }

    /// The table of the site that has this record and these paths.
    pub fn of_call(first: &Record, used: Vec<(&Path, &'static str)>) -> Result<Self> {
        let count = OF_CALL.len() - 3 * usize::from(first.site().kind() == Kind::Tile);
        let mut schema = Self::new(OF_CALL.into_iter().take(count), used)?;
        if let Some(array) = first.array() {
            schema.first_of_element = Some(schema.columns.len());
            schema.columns.extend(element_columns(first, &array));
        }
        Ok(schema)
    }

    fn new(wanted: impl Iterator<Item = Common>, used: Vec<(&Path, &'static str)>) -> Result<Self> {
        let (mut columns, mut column_of) = (Vec::new(), FxHashMap::default());
        let mut common = [None; COMMON.len()];
        for (column, name, type_name) in wanted.map(|column| COMMON[column as usize]) {
            common[column as usize] = Some(columns.len());
            columns.push(Column::new(name, type_name));
        }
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
        Ok(Self {
            columns,
            common,
            column_of,
            first_of_element: None,
        })
    }

    /// Takes the paths of a site whose table has the same columns.
    pub fn absorb(&mut self, other: Self) {
        self.column_of.extend(other.column_of);
    }

    #[inline]
    pub fn common(&self, column: Common) -> Option<usize> {
        self.common[column as usize]
    }

    /// The column that takes this leaf, if any does.
    pub fn column(&self, leaf: &Leaf<'_>) -> Option<usize> {
        let takes = |column: &usize| self.columns[*column].type_name == type_name(leaf.value);
        self.column_of.get(&leaf.key).copied().filter(takes)
    }
}

fn element_columns(record: &Record, array: &Array) -> Vec<Column> {
    let (class, mut taken) = (array.class().to_string(), HashSet::new());
    let type_name = ELEMENTS
        .split(' ')
        .find(|name| *name == class)
        .unwrap_or("str");
    let label = record.site().argument_names().last().unwrap_or_default();
    let parts: &[_] = match array.is_complex() {
        true => &[Some("re"), Some("im")],
        false => &[None],
    };
    let name = record.saved_name().map(|_| Column::new("name", "str"));
    let indices = (0..array.shape().len()).map(|axis| Column::new(format!("index_{axis}"), "i64"));
    let values =
        (parts.iter()).map(|part| Column::new(free_name(label, *part, &mut taken), type_name));
    name.into_iter().chain(indices).chain(values).collect()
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
