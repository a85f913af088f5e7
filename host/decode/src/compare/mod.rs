//! Whether two records hold the same values. The viewer's `diff` and the emulator's `compare_schedules`
//! both ask here.
//!
//! These make no difference: the width of a number's type and whether it is signed, an array's layout,
//! the bits of a NaN, an address unless it is null, and the place that a panic names.

mod tolerance;

use std::borrow::Cow;
use std::mem::discriminant;

pub use self::tolerance::Tolerance;
use crate::model::Record;
use crate::util::{abridged, clipped};
use crate::value::{Array, Layout, Value};

/// The most bytes of one name in a [`Difference::path`].
const NAME_BYTES: usize = 48;

/// Where two records first differ.
#[derive(Debug)]
pub struct Difference {
    /// The way from an argument to the values, such as `points[3].x` or `tile.len()`.
    pub path: String,
    /// The start of each value's `Debug` text, or `nothing`.
    pub texts: [String; 2],
    /// The values, if both are floats.
    pub floats: Option<[f64; 2]>,
}

/// Two values that differ, and the way to them from the values that hold them.
struct Parted<'a>(String, [Option<Cow<'a, Value>>; 2]);

impl<'a> Parted<'a> {
    fn at(values: [&'a Value; 2]) -> Self {
        Self(
            String::new(),
            values.map(|value| Some(Cow::Borrowed(value))),
        )
    }

    fn counts(step: &str, counts: [u64; 2]) -> Option<Self> {
        let values = || counts.map(|count| Some(Cow::Owned(Value::U64(count))));
        (counts[0] != counts[1]).then(|| Self(step.into(), values()))
    }

    fn under(mut self, step: &str) -> Self {
        self.0.insert_str(0, clipped(step, NAME_BYTES));
        self
    }

    fn into_owned(self) -> Parted<'static> {
        let owned = |value: Cow<'_, Value>| Cow::Owned(value.into_owned());
        Parted(self.0, self.1.map(|value| value.map(owned)))
    }
}

/// Whether the record has all its values: none was cut short, is out of bounds, or can't be read.
pub fn is_whole(record: &Record) -> bool {
    fn is_whole(value: &Value) -> bool {
        match value {
            Value::Cut { .. } => false,
            Value::List(parts) | Value::Tuple(parts) => parts.iter().all(is_whole),
            Value::Struct(value) => value.values().iter().all(is_whole),
            Value::Range(range) => range.start().into_iter().chain(range.end()).all(is_whole),
            Value::Array(array) => !array.is_out_of_bounds(),
            _ => true,
        }
    }
    let values = record.arguments();
    values.len() == record.site.types.len() && values.iter().all(is_whole)
}

impl Tolerance {
    /// Whether the two records of one call differ in a value that both have whole.
    pub fn finds_different(&self, records: [&Record; 2]) -> bool {
        self.in_records(records, |_| ()).is_some()
    }

    /// The first value in which they differ.
    pub fn first_difference(&self, records: [&Record; 2]) -> Option<Difference> {
        self.in_records(records, |Parted(path, values)| {
            let [a, b] = (values.each_ref()).map(|value| value.as_ref()?.as_float());
            let text = |value: Cow<'_, Value>| abridged(format_args!("{value:?}"));
            Difference {
                path,
                texts: values.map(|value| value.map_or("nothing".into(), text)),
                floats: a.zip(b).map(Into::into),
            }
        })
    }

    fn in_records<T>(&self, records: [&Record; 2], tell: fn(Parted<'_>) -> T) -> Option<T> {
        let [a, b] = records.map(Record::exact_arguments);
        let site = &records[usize::from(a.len() < b.len())].site;
        // The panic handler's first values are a file, a line and a column.
        let skipped = 3 * usize::from(site.is_panic_handler());
        let mut labels = site.argument_labels().enumerate().skip(skipped);
        let parted = labels.find_map(|(index, label)| {
            let parted = match [a.get(index), b.get(index)] {
                [Some(a), Some(b)] => self.in_values(a, b)?,
                [None, None] => return None,
                one => Parted(String::new(), one.map(|value| value.map(Cow::Borrowed))),
            };
            Some(parted.under(label))
        });
        parted.map(tell)
    }

    /// The first pair that differs, under the step that `step` gives for its index.
    fn in_parts<'a>(
        &self,
        [a, b]: [&'a [Value]; 2],
        step: impl Fn(usize) -> String,
    ) -> Option<Parted<'a>> {
        let mut pairs = a.iter().zip(b).enumerate();
        pairs.find_map(|(index, (a, b))| Some(self.in_values(a, b)?.under(&step(index))))
    }

    fn in_values<'a>(&self, a: &'a Value, b: &'a Value) -> Option<Parted<'a>> {
        let unless = |is_same: bool| (!is_same).then(|| Parted::at([a, b]));
        match (a, b) {
            (Value::Cut { .. }, _) | (_, Value::Cut { .. }) => {
                let [a, b] = [a, b].map(|value| match value {
                    Value::Cut { kept, missing } => (&**kept, *missing),
                    whole => (whole, 0),
                });
                (self.in_values(a.0, b.0)).or_else(|| Parted::counts(".missing()", [a.1, b.1]))
            }
            (Value::List(x), Value::List(y)) => {
                Parted::counts(".len()", [x, y].map(|list| list.len() as u64))
                    .or_else(|| self.in_parts([x, y], |index| format!("[{index}]")))
            }
            (Value::Tuple(x), Value::Tuple(y)) => unless(x.len() == y.len())
                .or_else(|| self.in_parts([x, y], |index| format!(".{index}"))),
            (Value::Complex(x), Value::Complex(y)) => {
                self.in_parts([&**x, &**y], |index| [".re", ".im"][index].into())
            }
            (Value::Struct(x), Value::Struct(y)) => unless(x.has_form_of(y))
                .or_else(|| self.in_parts([x.values(), y.values()], |index| x.step_to(index))),
            (Value::Range(x), Value::Range(y)) => unless(x.has_form_of(y)).or_else(|| {
                let bounds = [(".start", x.start(), y.start()), (".end", x.end(), y.end())];
                (bounds.into_iter())
                    .find_map(|(step, x, y)| Some(self.in_values(x?, y?)?.under(step)))
            }),
            (Value::Array(x), Value::Array(y)) => {
                // `gsave!` prints the class, and in an empty array no element gives it away.
                let form = |array: &Array| {
                    let class = (array.class(), array.is_complex());
                    let class = array.shape().contains(&0).then_some(class);
                    (array.shape().len(), array.is_out_of_bounds(), class)
                };
                unless(form(x) == form(y)).or_else(|| self.in_arrays([x, y]))
            }
            (
                Value::SlicePointer { address: x, len: m },
                Value::SlicePointer { address: y, len: n },
            ) => unless((*x == 0) == (*y == 0)).or_else(|| Parted::counts(".len", [*m, *n])),
            // A list prints as an array of one dimension does.
            (Value::Array(array), Value::List(_)) if array.shape().len() == 1 => {
                let list = Value::List(array.values(Layout::RowMajor).collect());
                self.in_values(&list, b).map(Parted::into_owned)
            }
            (Value::List(_), Value::Array(array)) if array.shape().len() == 1 => self
                .in_values(b, a)
                .map(|Parted(path, [b, a])| Parted(path, [a, b])),
            _ => unless(self.allows(a, b)),
        }
    }

    fn in_arrays(&self, arrays: [&Array; 2]) -> Option<Parted<'static>> {
        let [shape, other] = arrays.map(Array::shape);
        if let Some(axis) = shape.iter().zip(other).position(|(a, b)| a != b) {
            let extents = [shape, other].map(|shape| shape[axis] as u64);
            return Parted::counts(&format!(".shape()[{axis}]"), extents);
        }
        let [a, b] = arrays.map(|array| array.values(Layout::RowMajor));
        a.zip(b).enumerate().find_map(|(mut position, (a, b))| {
            let parted = self.in_values(&a, &b)?.into_owned();
            let mut index = shape.to_vec();
            for extent in index.iter_mut().rev() {
                (position, *extent) = (position / *extent, position % *extent);
            }
            Some(match shape {
                [] => parted,
                _ => parted.under(&format!("{index:?}")),
            })
        })
    }

    /// Whether two values that have no parts count as the same.
    #[inline]
    pub fn allows(&self, a: &Value, b: &Value) -> bool {
        self.allows_floats(a, b).unwrap_or_else(|| match (a, b) {
            (Value::Pointer(a), Value::Pointer(b)) => (*a == 0) == (*b == 0),
            _ if discriminant(a) == discriminant(b) => a == b,
            _ => a.as_i128().is_some_and(|a| Some(a) == b.as_i128()),
        })
    }
}
