//! `Debug` for values. std's own builders do the layout, so its options reach the leaves as they
//! would in the kernel's type.

use std::fmt::{self, Debug, Formatter};
use std::ptr;

use gprint_wire::format::Foreign;
use gprint_wire::types::Form;

use super::{Missing, Range, Struct, Value, rebuilt};
use crate::value::Array;

/// The shortest series of equal elements that is folded, as in gdb.
const SHORTEST_FOLD: usize = 10;

impl Debug for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Shown(self, Repeats::Whole).fmt(f)
    }
}

impl Debug for Struct {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        fields(self, Repeats::Whole, f)
    }
}

impl Debug for Range {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.start().map_or(Ok(()), |start| start.fmt(f))?;
        f.write_str(if self.is_inclusive() { "..=" } else { ".." })?;
        self.end().map_or(Ok(()), |end| end.fmt(f))?;
        f.write_str(if self.exhausted { " (exhausted)" } else { "" })
    }
}

/// A value whose `Debug` folds long series of equal elements.
pub(crate) struct Folded<'a>(pub(crate) &'a Value);

impl Debug for Folded<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Shown(self.0, Repeats::Folded).fmt(f)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Repeats {
    Whole,
    Folded,
}

struct Shown<'a>(&'a Value, Repeats);

impl Debug for Shown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let repeats = self.1;
        match self.0 {
            Value::U8(value) => Debug::fmt(value, f),
            Value::U16(value) => Debug::fmt(value, f),
            Value::U32(value) => Debug::fmt(value, f),
            Value::U64(value) => Debug::fmt(value, f),
            Value::U128(value) => Debug::fmt(value, f),
            Value::I8(value) => Debug::fmt(value, f),
            Value::I16(value) => Debug::fmt(value, f),
            Value::I32(value) => Debug::fmt(value, f),
            Value::I64(value) => Debug::fmt(value, f),
            Value::I128(value) => Debug::fmt(value, f),
            Value::F8E4M3(value) => Debug::fmt(value, f),
            Value::F8E5M2(value) => Debug::fmt(value, f),
            Value::F8E8M0(value) => Debug::fmt(value, f),
            Value::F4E2M1(value) => Debug::fmt(value, f),
            Value::F16(value) => Debug::fmt(value, f),
            Value::Bf16(value) => Debug::fmt(value, f),
            Value::F32(value) => Debug::fmt(value, f),
            Value::F64(value) => Debug::fmt(value, f),
            Value::Bool(value) => Debug::fmt(value, f),
            Value::Char(value) => Debug::fmt(value, f),
            Value::Str(text) => Debug::fmt(text, f),
            Value::Formatted(text) => f.write_str(text),
            Value::Pointer(address) => pointer(*address).fmt(f),
            Value::SlicePointer { address, len } => {
                ptr::slice_from_raw_parts(pointer(*address), *len as usize).fmt(f)
            }
            Value::List(items) => list(items, 0, repeats, f),
            Value::Cut { kept, missing } => match &**kept {
                Value::List(items) => list(items, *missing, repeats, f),
                text => text.fmt(f).and_then(|()| Missing(*missing, "byte").fmt(f)),
            },
            Value::Tuple(members) if members.is_empty() => ().fmt(f),
            Value::Tuple(members) => tuple("", members, repeats, f).finish(),
            Value::Struct(value) => fields(value, repeats, f),
            Value::Range(range) => range.fmt(f),
            Value::Complex(parts) => (f.debug_struct("Complex"))
                .field("re", &parts[0])
                .field("im", &parts[1])
                .finish(),
            Value::Array(array) if repeats == Repeats::Folded => FoldedView(array).fmt(f),
            Value::Array(array) => Debug::fmt(array, f),
        }
    }
}

fn pointer(address: u64) -> *const u8 {
    ptr::without_provenance(address as usize)
}

fn tuple<'a, 'b>(
    name: &str,
    members: &[Value],
    repeats: Repeats,
    f: &'a mut Formatter<'b>,
) -> fmt::DebugTuple<'a, 'b> {
    let mut builder = f.debug_tuple(name);
    for member in members {
        builder.field(&Shown(member, repeats));
    }
    builder
}

fn fields(value: &Struct, repeats: Repeats, f: &mut Formatter<'_>) -> fmt::Result {
    if value.foreign == Some(Foreign::GlamMask) {
        return mask(value, f);
    }
    if let Some(written) = rebuilt::debug(value, f) {
        return written;
    }
    match value.variant.form {
        Form::Tuple => tuple(value.name(), &value.values, repeats, f).finish(),
        Form::TupleWithSkips => {
            tuple(value.name(), &value.values, repeats, f).finish_non_exhaustive()
        }
        form @ (Form::Named | Form::NamedWithSkips) => {
            let mut builder = f.debug_struct(value.name());
            for (name, field) in value.fields() {
                builder.field(name, &Shown(field, repeats));
            }
            match form {
                Form::Named => builder.finish(),
                _ => builder.finish_non_exhaustive(),
            }
        }
    }
}

fn mask(value: &Struct, f: &mut Formatter<'_>) -> fmt::Result {
    write!(f, "{}(", value.name())?;
    for (index, lane) in value.values.iter().enumerate() {
        let separator = if index == 0 { "" } else { ", " };
        let bits = u32::from(lane.as_bool() == Some(true)).wrapping_neg();
        write!(f, "{separator}{bits:#x}")?;
    }
    f.write_str(")")
}

fn list(items: &[Value], missing: u64, repeats: Repeats, f: &mut Formatter<'_>) -> fmt::Result {
    let mut builder = f.debug_list();
    for repeat in items.chunk_by(|a, b| repeats == Repeats::Folded && identical(a, b)) {
        add_repeated(&mut builder, &Shown(&repeat[0], repeats), repeat.len());
    }
    if missing > 0 {
        builder.entry(&Missing(missing, "element"));
    }
    builder.finish()
}

struct FoldedView<'a>(&'a Array);

impl Debug for FoldedView<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let array = self.0;
        let has_elements = !array.borrowed().bytes.is_empty();
        let Some((&len, inner)) = array.shape().split_first().filter(|_| has_elements) else {
            return array.fmt(f);
        };
        let (mut origin, shape) = (vec![0; 1 + inner.len()], [&[1], inner].concat());
        let rows = (0..len).map_while(|index| {
            origin[0] = index;
            let row = array.tile(&origin, &shape).ok()?;
            row.reshape(inner, array.layout()).ok()
        });
        let (mut builder, mut rows) = (f.debug_list(), rows.peekable());
        while let Some(row) = rows.next() {
            let is_same = |next: &Array| next.borrowed().bytes == row.borrowed().bytes;
            let more = std::iter::from_fn(|| rows.next_if(is_same)).count();
            add_repeated(&mut builder, &FoldedView(&row), 1 + more);
        }
        builder.finish()
    }
}

fn add_repeated(list: &mut fmt::DebugList<'_, '_>, item: &dyn Debug, count: usize) {
    match count {
        ..SHORTEST_FOLD => list.entries(std::iter::repeat_n(item, count)),
        _ => list.entry(&Repeated(item, count)),
    };
}

struct Repeated<'a>(&'a dyn Debug, usize);

impl Debug for Repeated<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)?;
        write!(f, " <repeats {} times>", self.1)
    }
}

/// Whether two elements of one list print alike. Unlike `==`, it takes all NaNs as equal, and 0 and -0
/// as different.
fn identical(a: &Value, b: &Value) -> bool {
    let all = |a: &[Value], b: &[Value]| {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| identical(a, b))
    };
    match (a, b) {
        _ if a.as_float().is_some() => {
            let bits = |float: &Value| float.as_f64().filter(|x| !x.is_nan()).map(f64::to_bits);
            bits(a) == bits(b)
        }
        (Value::List(a), Value::List(b)) | (Value::Tuple(a), Value::Tuple(b)) => all(a, b),
        (Value::Complex(a), Value::Complex(b)) => all(&**a, &**b),
        (Value::Range(a), Value::Range(b)) => {
            a.exhausted == b.exhausted && all(&a.bounds, &b.bounds)
        }
        (Value::Struct(a), Value::Struct(b)) => a.variant == b.variant && all(&a.values, &b.values),
        (
            Value::Cut { kept, missing },
            Value::Cut {
                kept: other,
                missing: others,
            },
        ) => missing == others && identical(kept, other),
        _ => a == b,
    }
}
