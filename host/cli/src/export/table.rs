//! Records as rows: the columns that all have, then one for each argument.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use gprint::{Entry, Record, Value};

use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::input::{Dump, Pass};
use crate::leaves::{Paths, Role, slot, type_name};

const MAX_COLUMNS: usize = 2000;
const MAX_NAME_CHARS: usize = 120;
/// The most text of variants' names in one row. A record holds each as a byte or two, so a small one
/// could ask for any amount.
const MAX_VARIANT_BYTES: usize = 32 << 20;

/// The name and type of the columns that every record has, in the order that `write_row` fills them.
const COMMON: [(&str, &str); 17] = [
    ("source", "str"),
    ("device", "u32"),
    ("launch", "i64"),
    ("launch_name", "str"),
    ("block_x", "u32"),
    ("block_y", "u32"),
    ("block_z", "u32"),
    ("thread_x", "u32"),
    ("thread_y", "u32"),
    ("thread_z", "u32"),
    ("time_ns", "i64"),
    ("level", "str"),
    ("module", "str"),
    ("file", "str"),
    ("line", "u32"),
    ("col", "u32"),
    ("message", "str"),
];

pub struct Column {
    pub name: String,
    /// The type of its values, as `leaves::type_name` gives it.
    pub type_name: &'static str,
    pub is_list: bool,
}

/// A file format that is written row by row. A cell that gets no value is null, and a list's cell gets
/// one value for each element.
pub trait Table {
    fn text(&mut self, column: usize, text: &str);
    fn value(&mut self, column: usize, value: &Value);
    fn end_row(&mut self) -> Result<()>;
    fn notice(&mut self, _message: String) {}
    fn finish(self) -> Result<()>;
}

/// What the survey saw under one path.
#[derive(Default)]
struct Seen {
    type_name: Option<&'static str>,
    first_variant: Option<Value>,
}

pub struct Schema {
    pub columns: Vec<Column>,
    paths: Paths,
    /// For each path's id, its column and type, if it has a column.
    column_of: Vec<Option<(usize, &'static str)>>,
    message: String,
}

impl Schema {
    /// Finds the columns by reading the dumps once, as they must be known before the first row.
    pub fn survey(dumps: &[Dump], filter: &mut Filter) -> Result<Self> {
        let (mut paths, mut seen) = (Paths::default(), Vec::<Seen>::new());
        let pass = Pass {
            progress: Some("finding columns"),
            silent: true,
            ..Pass::default()
        };
        for dump in dumps {
            dump.read(filter, pass, |entry| {
                let Entry::Record(record) = entry else {
                    return Ok(());
                };
                paths.walk(record, |leaf| {
                    let seen = slot(&mut seen, leaf.id);
                    let needs_column = match leaf.role {
                        Role::Data | Role::Shape | Role::UnitVariant => true,
                        // A name gets a column only if it varies, as an enum's does and a struct's can't.
                        Role::Variant => {
                            seen.first_variant.get_or_insert_with(|| leaf.value.clone())
                                != leaf.value
                        }
                        Role::Length | Role::Compound => false,
                    };
                    if needs_column {
                        seen.type_name = Some(type_name(leaf.value));
                    }
                })?;
                Ok(())
            })?;
        }
        Self::new(paths, &seen)
    }

    fn new(paths: Paths, seen: &[Seen]) -> Result<Self> {
        let common = COMMON.map(|(name, type_name)| Column {
            name: name.to_owned(),
            type_name,
            is_list: false,
        });
        let (mut columns, mut column_of) = (Vec::from(common), vec![None; seen.len()]);
        let mut used: Vec<_> = (seen.iter().enumerate())
            .filter_map(|(id, seen)| Some((id, paths.path(id), seen.type_name?)))
            .collect();
        // In the order of the source, so that two runs get the same columns.
        used.sort_by_key(|&(_, path, _)| {
            let site = &paths.sites[path.site];
            (site.file(), site.line(), site.column(), path.argument)
        });
        let mut types = HashMap::<_, HashSet<_>>::new();
        for (_, path, type_name) in &used {
            types.entry(&path.label).or_default().insert(*type_name);
        }
        let (mut shared, mut repeats, mut names) = (HashMap::new(), HashMap::new(), HashSet::new());
        for (id, path, type_name) in used {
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
            column_of[id] = Some((column, type_name));
            if columns.len() > MAX_COLUMNS {
                return Err(Error::TooManyColumns(MAX_COLUMNS));
            }
        }
        Ok(Self {
            columns,
            paths,
            column_of,
            message: String::new(),
        })
    }

    pub fn write_row(
        &mut self,
        source: &str,
        record: &Record,
        table: &mut impl Table,
    ) -> Result<()> {
        let site = record.site();
        table.text(0, source);
        record
            .device()
            .inspect(|device| table.value(1, &Value::U32(*device)));
        table.value(2, &Value::I64(record.launch() as i64));
        record.launch_name().inspect(|name| table.text(3, name));
        for (index, column) in record.block().into_iter().chain(record.thread()).zip(4..) {
            table.value(column, &Value::U32(index));
        }
        table.value(10, &Value::I64(record.time().as_nanos() as i64));
        record
            .level()
            .inspect(|level| table.text(11, level.as_str()));
        table.text(12, site.module());
        table.text(13, site.file());
        table.value(14, &Value::U32(site.line()));
        table.value(15, &Value::U32(site.column()));
        self.message.clear();
        write!(self.message, "{record}").map_err(std::io::Error::other)?;
        table.text(16, &self.message);
        let mut variant_bytes = 0;
        self.paths.walk(record, |leaf| {
            if let Some(Some((column, expected))) = self.column_of.get(leaf.id)
                && leaf.role != Role::Compound
                && type_name(leaf.value) == *expected
            {
                if leaf.role != Role::Data {
                    variant_bytes += leaf.value.as_str().map_or(0, str::len);
                }
                if variant_bytes <= MAX_VARIANT_BYTES {
                    table.value(*column, leaf.value);
                }
            }
        })?;
        if variant_bytes > MAX_VARIANT_BYTES {
            return Err(Error::RowTooLong(site.to_string(), MAX_VARIANT_BYTES >> 20));
        }
        table.end_row()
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
