//! Takes a record's values apart into leaves: the single numbers and strings in them.
//!
//! A leaf's path is the way to it from its argument, such as `points[].x`. All the elements of a list
//! share one path, so a path is what gets a row in `stats` and a column in a table.

use std::hash::BuildHasher;
use std::sync::Arc;

use gprint_decode::{Array, Counted, Layout, Record, Site, Value, clipped};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::error::{Error, Result};

/// The most bytes of an expression or a field's name in a label. Every path below it holds a copy.
pub const NAME_BYTES: usize = 48;
/// The most bytes of a whole label, and the most paths. Together they bound the memory of [`Paths`].
const LABEL_BYTES: usize = 256;
const MAX_PATHS: usize = 100_000;

/// What a leaf says of its argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A number, `bool`, `char`, pointer or string that the kernel logged.
    Data,
    /// The name of a struct or of an enum's variant.
    Variant,
    /// The name of a struct or variant that has no fields.
    UnitVariant,
    /// A list's length.
    Length,
    /// An array's length in one dimension.
    Shape,
}

/// A value, and where it is.
pub struct Leaf<'a> {
    /// The id of its path, which [`Paths::path`] takes.
    pub id: usize,
    /// Its path's key, which unlike the id is the same in every [`Paths`].
    pub key: u64,
    pub role: Role,
    pub value: &'a Value,
    /// Its index in each list around it.
    pub index: &'a [usize],
}

/// An argument, or a part of one.
pub struct Path {
    /// An index into [`Paths::sites`].
    pub site: usize,
    /// The argument's index in its call.
    pub argument: usize,
    /// Its name for people, with `[]` for each list, as in `points[].x`.
    pub label: String,
    pub in_list: bool,
    /// A hash of its site and of every step to it. A field's step has its variant's name too, as two
    /// variants may give one name to fields of different types.
    pub key: u64,
}

/// Numbers the paths as they are met. A site has no more of them than its descriptor has types.
#[derive(Default)]
pub struct Paths {
    pub sites: Vec<Arc<Site>>,
    /// A site's index, and the id of its first argument.
    known: FxHashMap<Arc<Site>, (usize, usize)>,
    paths: Vec<Path>,
    /// Each path's id, by its key.
    ids: FxHashMap<u64, usize>,
    /// Where the walk is in each list that it has entered.
    index: Vec<usize>,
    /// Whether the walk has so far found nothing missing from its record.
    is_whole: bool,
}

pub struct Walked {
    /// An index into [`Paths::sites`].
    pub site: usize,
    /// False if a value was cut short, a view was out of bounds, or the values can't be read.
    pub is_whole: bool,
}

impl Paths {
    pub fn path(&self, id: usize) -> &Path {
        &self.paths[id]
    }

    fn site(&mut self, site: &Arc<Site>) -> (usize, usize) {
        if let Some(known) = self.known.get(site) {
            return *known;
        }
        let known = (self.sites.len(), self.paths.len());
        for (argument, name) in site.argument_labels().enumerate() {
            self.push(Path {
                site: known.0,
                argument,
                label: clipped(name, NAME_BYTES).to_owned(),
                in_list: false,
                key: FxBuildHasher.hash_one((site, argument)),
            });
        }
        self.sites.push(Arc::clone(site));
        self.known.insert(Arc::clone(site), known);
        known
    }

    /// About how much memory they take.
    pub fn bytes(&self) -> usize {
        192 * self.paths.len()
    }

    fn push(&mut self, path: Path) -> usize {
        self.ids.insert(path.key, self.paths.len());
        self.paths.push(path);
        self.paths.len() - 1
    }

    fn check_size(&self) -> Result<()> {
        match self.paths.len() > MAX_PATHS {
            true => Err(Error::TooManyPaths(
                Counted(MAX_PATHS as u64, "").to_string(),
            )),
            false => Ok(()),
        }
    }

    /// Adds the paths of later records, which get the ids that walking those here would have given them.
    /// Returns the index here of each of `later`'s sites, and the id here of each of its paths.
    pub fn absorb(&mut self, later: Self) -> Result<(Vec<usize>, Vec<usize>)> {
        let mut ids = Vec::with_capacity(later.paths.len());
        for path in later.paths {
            let site = self.site(&later.sites[path.site]).0;
            let known = self.ids.get(&path.key).copied();
            ids.push(known.unwrap_or_else(|| self.push(Path { site, ..path })));
        }
        let sites = later.sites.iter().map(|site| self.site(site).0).collect();
        self.check_size().map(|()| (sites, ids))
    }

    /// Visits the record's leaves in order.
    pub fn walk(&mut self, record: &Record, mut visit: impl FnMut(Leaf<'_>)) -> Result<Walked> {
        let (site, first) = self.site(record.site());
        let values = record.arguments();
        self.is_whole = values.len() == record.site().argument_names().len();
        for (value, id) in values.iter().zip(first..) {
            self.value(id, value, &mut visit);
        }
        self.check_size()?;
        Ok(Walked {
            site,
            is_whole: self.is_whole,
        })
    }

    fn child(&mut self, parent: usize, owner: &str, step: &str) -> usize {
        let path = &self.paths[parent];
        let key = FxBuildHasher.hash_one((path.key, owner, step));
        if let Some(id) = self.ids.get(&key) {
            return *id;
        }
        let (owner, step) = (clipped(owner, NAME_BYTES), clipped(step, NAME_BYTES));
        let suffix = match (owner, step) {
            (_, "[]") => step.to_owned(),
            // What is in a `Some` goes by the option's own name.
            ("Some", "0") => String::new(),
            _ if !owner.is_empty() && step.starts_with(|c: char| c.is_ascii_digit()) => {
                format!(".{owner}.{step}")
            }
            _ => format!(".{step}"),
        };
        let child = Path {
            label: clipped(&(path.label.clone() + &suffix), LABEL_BYTES).to_owned(),
            in_list: path.in_list || step == "[]",
            key,
            ..*path
        };
        self.push(child)
    }

    fn leaf(&self, id: usize, role: Role, value: &Value, visit: &mut impl FnMut(Leaf<'_>)) {
        visit(Leaf {
            id,
            key: self.paths[id].key,
            role,
            value,
            index: &self.index,
        });
    }

    fn member(&mut self, id: usize, step: &str, value: &Value, visit: &mut impl FnMut(Leaf<'_>)) {
        let id = self.child(id, "", step);
        self.value(id, value, visit);
    }

    fn value(&mut self, id: usize, value: &Value, visit: &mut impl FnMut(Leaf<'_>)) {
        match value {
            Value::List(items) => {
                let (len, element) = (self.child(id, "", "len()"), self.child(id, "", "[]"));
                self.leaf(len, Role::Length, &Value::U64(items.len() as u64), visit);
                for (index, item) in items.iter().enumerate() {
                    self.index.push(index);
                    self.value(element, item, visit);
                    self.index.pop();
                }
            }
            Value::Cut { kept, missing } => {
                self.is_whole = false;
                self.value(id, kept, visit);
                self.member(id, "missing()", &Value::U64(*missing), visit);
            }
            Value::Tuple(members) => {
                for (index, member) in members.iter().enumerate() {
                    self.member(id, &index.to_string(), member, visit);
                }
            }
            Value::Struct(value) => {
                let (variant, name) = (self.child(id, "", "variant()"), value.name());
                let role = match value.values() {
                    [] => Role::UnitVariant,
                    _ => Role::Variant,
                };
                self.leaf(variant, role, &Value::Str(name.to_owned()), visit);
                for (index, (field, value)) in value.fields().enumerate() {
                    let id = match field {
                        "" => self.child(id, name, &index.to_string()),
                        _ => self.child(id, name, field),
                    };
                    self.value(id, value, visit);
                }
            }
            Value::Range(range) => {
                for (step, bound) in [("start", range.start()), ("end", range.end())] {
                    bound.inspect(|bound| self.member(id, step, bound, visit));
                }
            }
            Value::Complex(parts) => {
                self.member(id, "re", &parts[0], visit);
                self.member(id, "im", &parts[1], visit);
            }
            Value::SlicePointer { address, len } => {
                self.member(id, "address", &Value::Pointer(*address), visit);
                self.member(id, "len", &Value::U64(*len), visit);
            }
            Value::Array(array) => self.array(id, array, visit),
            _ => self.leaf(id, Role::Data, value, visit),
        }
    }

    fn array(&mut self, id: usize, array: &Array, visit: &mut impl FnMut(Leaf<'_>)) {
        let (shape, outer) = (array.shape(), self.index.len());
        let mut element = id;
        self.is_whole &= !array.is_out_of_bounds();
        if !shape.is_empty() {
            let extents = self.child(id, "", "shape()");
            let extent = self.child(extents, "", "[]");
            for (axis, len) in shape.iter().enumerate() {
                self.index.push(axis);
                self.leaf(extent, Role::Shape, &Value::U64(*len as u64), visit);
                self.index.pop();
            }
            element = self.child(id, "", "[]");
        }
        self.index.resize(outer + shape.len(), 0);
        for value in array.values(Layout::RowMajor) {
            self.value(element, &value, visit);
            for (at, len) in self.index[outer..].iter_mut().zip(shape).rev() {
                *at = (*at + 1) % len;
                if *at != 0 {
                    break;
                }
            }
        }
        self.index.truncate(outer);
    }
}

/// Fills a label's brackets, as in `points[3].x`. The last pair takes all the indices that are left.
pub fn indexed(label: &str, mut index: &[usize]) -> String {
    let mut parts = label.split("[]").peekable();
    let mut text = parts.next().unwrap_or_default().to_owned();
    while let Some(part) = parts.next() {
        let count = parts.peek().map_or(index.len(), |_| index.len().min(1));
        text += &format!("{:?}{part}", &index[..count]);
        index = &index[count..];
    }
    text
}

/// The entry for a path or site, in a table that grows to hold it.
pub fn slot<T: Default>(table: &mut Vec<T>, id: usize) -> &mut T {
    if table.len() <= id {
        table.resize_with(id + 1, T::default);
    }
    &mut table[id]
}

/// The Rust name of a leaf's type.
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::U8(_) => "u8",
        Value::U16(_) => "u16",
        Value::U32(_) => "u32",
        Value::U64(_) => "u64",
        Value::U128(_) => "u128",
        Value::I8(_) => "i8",
        Value::I16(_) => "i16",
        Value::I32(_) => "i32",
        Value::I64(_) => "i64",
        Value::I128(_) => "i128",
        Value::F8E4M3(_) => "f8e4m3",
        Value::F8E5M2(_) => "f8e5m2",
        Value::F8E8M0(_) => "f8e8m0",
        Value::F4E2M1(_) => "f4e2m1",
        Value::F16(_) => "f16",

        Value::Bf16(_) => "bf16",
        Value::F32(_) => "f32",
        Value::F64(_) => "f64",
        Value::Bool(_) => "bool",
        Value::Char(_) => "char",
        Value::Pointer(_) => "pointer",
        _ => "str",
    }
}
