//! The names in `--where`, and the values that they have in a record.

use std::fmt;

use gprint_decode::batch::columns::{self, Column, Payload};
use gprint_decode::{Array, Layout, Record, Site, Value};

use super::evaluate::{HAS_FIELDS, NoValue, Outcome, Scalar, Width};

const CUT: NoValue = NoValue::Undecided("a slice or string was cut short");
const UNREADABLE: NoValue = NoValue::Undecided("the values can't be read");

/// The names that every record has, as an error lists them.
pub const PLACE_NAMES: &str = "device, kernel, kernel_launch, launch, replay, warp, lane, and block, thread and global with .x, .y or .z";

/// A way from a value to a part of it.
#[derive(PartialEq)]
pub enum Step {
    /// By name, or by position for a tuple.
    Field(String),
    Index(usize),
    Len,
}

/// Such as `points[2].x`. Which of its steps are part of the argument's own name depends on the site.
#[derive(PartialEq)]
pub struct Name {
    /// Without spaces.
    root: String,
    steps: Vec<Step>,
}

/// What a name means at one site.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// The argument with this index, and how many of the steps its own name takes.
    Argument(usize, usize),
    Place(fn(&Record, usize) -> u64, usize),
    /// The GPU, the kernel's name, or which of its launches this was. None is always known.
    Launch(fn(&Record) -> Option<Scalar>),
    Nothing,
}

/// The value of a name, or the values if there is a list on the way to it.
pub enum Found<'a> {
    One(Outcome),
    Many(Box<dyn Iterator<Item = Outcome> + 'a>),
}

impl<'a> Found<'a> {
    pub fn outcomes(self) -> Box<dyn Iterator<Item = Outcome> + 'a> {
        match self {
            Self::One(outcome) => Box::new(std::iter::once(outcome)),
            Self::Many(outcomes) => outcomes,
        }
    }
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) => write!(f, ".{name}"),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Len => f.write_str(".len()"),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.start(self.steps.len()))
    }
}

impl Name {
    pub fn new(root: &str) -> Self {
        Self {
            root: without_spaces(root),
            steps: Vec::new(),
        }
    }

    pub fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// The text of the root and of the first steps.
    fn start(&self, steps: usize) -> String {
        let steps = self.steps[..steps].iter();
        steps.fold(self.root.clone(), |text, step| text + &step.to_string())
    }

    /// The argument whose name is the longest start of this one, or else a part of the thread's place.
    pub fn meaning(&self, site: &Site) -> Meaning {
        let labels: Vec<_> = site.argument_labels().map(without_spaces).collect();
        let argument = (0..=self.steps.len()).rev().find_map(|steps| {
            let start = self.start(steps);
            // `gdisp!(&x)` is known as `x` too.
            let is_named =
                |label: &String| *label == start || label.strip_prefix('&') == Some(&start);
            Some(Meaning::Argument(labels.iter().position(is_named)?, steps))
        });
        argument.or(self.place()).unwrap_or(Meaning::Nothing)
    }

    pub fn place(&self) -> Option<Meaning> {
        let text = self.to_string();
        let text = text.strip_prefix("place.").unwrap_or(&text);
        let (name, axis) = match text.split_once('.') {
            Some((name, axis)) => (name, Some(["x", "y", "z"].iter().position(|a| *a == axis)?)),
            None => (text, None),
        };
        let read: fn(&Record, usize) -> u64 = match (name, axis) {
            ("kernel", None) => {
                return Some(Meaning::Launch(|record| {
                    Some(Scalar::Text(record.kernel()?.into()))
                }));
            }
            ("device", None) => {
                return Some(Meaning::Launch(|record| {
                    Some(Scalar::Integer(record.device()?.into()))
                }));
            }
            ("kernel_launch", None) => {
                let read = |record: &Record| Some(Scalar::Integer(record.kernel_launch()?.into()));
                return Some(Meaning::Launch(read));
            }
            ("launch", None) => |record, _| record.launch(),
            ("replay", None) => |record, _| record.which_launch().replay(),
            ("warp", None) => |record, _| record.warp().into(),
            ("lane", None) => |record, _| record.lane().into(),
            ("block" | "blockIdx", _) => |record, axis| record.block()[axis].into(),
            ("thread" | "threadIdx", _) => |record, axis| record.thread()[axis].into(),
            ("global", _) => |record, axis| {
                let block = u64::from(record.block()[axis]) * u64::from(record.block_dim()[axis]);
                block + u64::from(record.thread()[axis])
            },
            _ => return None,
        };
        Some(Meaning::Place(read, axis.unwrap_or(0)))
    }

    /// As [`Name::find`], in a record that can be read as `columns`. `None` for any argument but a
    /// single number.
    pub fn read(&self, meaning: Meaning, record: &Record, columns: &[Column]) -> Option<Outcome> {
        match meaning {
            Meaning::Argument(argument, taken) => {
                let is_named = |column: &&Column| column.argument == Some(argument);
                let column =
                    (columns.iter().find(is_named)).filter(|_| taken == self.steps.len())?;
                let (words, records) = (record.words(), 1);
                let bits = Payload { words, records }.cell(*column, 0);
                Some(scalar(&columns::value(column.scalar, bits)))
            }
            Meaning::Place(read, axis) => Some(Ok(Scalar::Integer(read(record, axis).into()))),
            Meaning::Launch(read) => Some(read(record).ok_or(NoValue::Empty)),
            Meaning::Nothing => Some(Err(NoValue::Absent)),
        }
    }

    /// `arguments` are the record's values.
    pub fn find<'a>(
        &'a self,
        meaning: Meaning,
        record: &Record,
        arguments: &'a [Value],
    ) -> Found<'a> {
        match meaning {
            Meaning::Argument(argument, taken) => match arguments.get(argument) {
                Some(value) => follow(value, &self.steps[taken..]),
                None => Found::One(Err(UNREADABLE)),
            },
            Meaning::Place(read, axis) => {
                Found::One(Ok(Scalar::Integer(read(record, axis).into())))
            }
            Meaning::Launch(read) => Found::One(read(record).ok_or(NoValue::Empty)),
            Meaning::Nothing => Found::One(Err(NoValue::Absent)),
        }
    }
}

fn count(count: usize, more: u64) -> Found<'static> {
    Found::One(Ok(Scalar::Integer(count as i128 + i128::from(more))))
}

/// A value that holds nothing. It shows that the name exists only if no steps are left to check.
fn empty(steps: &[Step]) -> Found<'static> {
    Found::One(Err(match steps {
        [] => NoValue::Empty,
        _ => NoValue::Absent,
    }))
}

fn follow<'a>(value: &'a Value, steps: &'a [Step]) -> Found<'a> {
    let absent = Found::One(Err(NoValue::Absent));
    match (value, steps) {
        (Value::List(items), _) => list(items, 0, steps),
        (Value::Cut { kept, missing }, _) => match (&**kept, steps) {
            (Value::List(items), _) => list(items, *missing, steps),
            (Value::Str(text) | Value::Formatted(text), [Step::Len]) => count(text.len(), *missing),
            _ => Found::One(Err(CUT)),
        },
        (Value::Str(text) | Value::Formatted(text), [Step::Len]) => count(text.len(), 0),
        (Value::Array(elements), _) => array(elements, steps),
        // What is in a `Some` goes by the option's own name, as in `stats`.
        (Value::Struct(option), _) if option.name() == "Some" && option.values().len() == 1 => {
            follow(&option.values()[0], steps)
        }
        (Value::Struct(option), _) if option.name() == "None" => empty(steps),
        // `stats` names a variant before its numbered fields, as in `shape.Line.0`.
        (Value::Struct(variant), [Step::Field(name), rest @ ..])
            if name == variant.name() && !rest.is_empty() =>
        {
            follow(value, rest)
        }
        (Value::SlicePointer { len, .. }, [Step::Len]) => count(0, *len),
        (Value::SlicePointer { address, len }, [Step::Field(name)]) => match name.as_str() {
            "address" => count(0, *address),
            "len" => count(0, *len),
            _ => absent,
        },
        (_, [Step::Field(name), rest @ ..]) => {
            field(value, name).map_or(absent, |field| follow(field, rest))
        }
        (_, []) => Found::One(scalar(value)),
        _ => absent,
    }
}

fn field<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    match (value, name, name.parse::<usize>()) {
        (Value::Tuple(members), _, Ok(position)) => members.get(position),
        (Value::Struct(value), _, Ok(position)) => value.values().get(position),
        (Value::Struct(value), ..) => value.field(name),
        (Value::Range(range), "start", _) => range.start(),
        (Value::Range(range), "end", _) => range.end(),
        (Value::Complex(parts), "re", _) => Some(&parts[0]),
        (Value::Complex(parts), "im", _) => Some(&parts[1]),
        _ => None,
    }
}

fn scalar(value: &Value) -> Outcome {
    Ok(match (value, value.as_i128(), value.as_f64()) {
        (_, Some(integer), _) => Scalar::Integer(integer),
        (Value::U128(_), ..) => return Err(NoValue::Undecided("an integer passes 127 bits")),
        (Value::F64(float), ..) => Scalar::Float(*float, Width::Double),
        (_, _, Some(float)) => Scalar::Float(float, Width::Single),
        (Value::Pointer(address), ..) => Scalar::Integer((*address).into()),
        (Value::Bool(flag), ..) => Scalar::Bool(*flag),
        (Value::Char(c), ..) => Scalar::Text(c.to_string().into()),
        (Value::Str(text) | Value::Formatted(text), ..) => Scalar::Text(text.as_str().into()),
        (Value::Struct(variant), ..) => {
            Scalar::Text(variant.variant_name().ok_or(HAS_FIELDS)?.into())
        }
        _ => return Err(HAS_FIELDS),
    })
}

/// `missing` is how many elements were cut off after `items`.
fn list<'a>(items: &'a [Value], missing: u64, steps: &'a [Step]) -> Found<'a> {
    match steps {
        [Step::Len] => count(items.len(), missing),
        [Step::Index(index), rest @ ..] => match items.get(*index) {
            Some(item) => follow(item, rest),
            None if ((index - items.len()) as u64) < missing => Found::One(Err(CUT)),
            None => Found::One(Err(NoValue::Absent)),
        },
        _ if items.is_empty() && missing == 0 => empty(steps),
        _ => {
            let kept = items.iter().flat_map(|item| follow(item, steps).outcomes());
            Found::Many(Box::new(kept.chain((missing > 0).then_some(Err(CUT)))))
        }
    }
}

/// An array is read as nested lists would be, with its first index outermost.
fn array<'a>(array: &'a Array, steps: &'a [Step]) -> Found<'a> {
    let (shape, mut indices, mut rest) = (array.shape(), Vec::new(), steps);
    while let [Step::Index(index), after @ ..] = rest {
        if shape
            .get(indices.len())
            .is_none_or(|extent| index >= extent)
        {
            return Found::One(Err(NoValue::Absent));
        }
        indices.push(*index);
        rest = after;
    }
    let inner = &shape[indices.len()..];
    match (inner, rest) {
        ([len, ..], [Step::Len]) => return count(*len, 0),
        _ if array.is_out_of_bounds() => {
            return Found::One(Err(NoValue::Undecided("a view is out of bounds")));
        }
        _ if shape.contains(&0) => return empty(rest),
        _ => {}
    }
    let len: usize = inner.iter().product();
    let row = (indices.iter().zip(shape)).fold(0, |row, (index, extent)| row * extent + index);
    let elements = array.values(Layout::RowMajor).skip(row * len).take(len);
    let mut outcomes = elements.map(move |element| match follow(&element, rest) {
        Found::One(outcome) => outcome,
        Found::Many(_) => Err(NoValue::Absent),
    });
    match inner {
        [] => Found::One(outcomes.next().unwrap_or(Err(NoValue::Absent))),
        _ => Found::Many(Box::new(outcomes)),
    }
}
