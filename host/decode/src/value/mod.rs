//! The values that a kernel logged, with the types that they had there.

mod array;
mod cpp;
mod debug;
mod decode;
pub(crate) mod json;
mod lengths;
mod rebuilt;
mod tiny;
mod types;

use std::sync::Arc;

use gprint_wire::format::Foreign;
use gprint_wire::types::RangeKind;
use half::{bf16, f16};

pub use self::array::{Array, ArrayError, Class, Element, Layout};
pub(crate) use self::array::{ArrayRef, Number, OutOfBounds, Outline};
pub(crate) use self::cpp::{CStr, decode_text};
pub(crate) use self::debug::Folded;
pub(crate) use self::decode::{decode, decode_exact, decode_leaf, decode_one, decode_save};
pub(crate) use self::lengths::{Missing, length, string};
pub use self::tiny::TinyFloat;
pub(crate) use self::types::{CEnum, Type, Variant, list, values_per_byte};

/// One argument of a record, or a part of one.
///
/// `Debug` prints what the kernel's own type would print, with any of std's options.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `u8`.
    U8(u8),
    /// A `u16`.
    U16(u16),
    /// A `u32`.
    U32(u32),
    /// A `u64` or `usize`.
    U64(u64),
    /// A `u128`.
    U128(u128),
    /// An `i8`.
    I8(i8),
    /// An `i16`.
    I16(i16),
    /// An `i32`.
    I32(i32),
    /// An `i64` or `isize`.
    I64(i64),
    /// An `i128`.
    I128(i128),
    /// CUDA's `__nv_fp8_e4m3`.
    F8E4M3(TinyFloat<4, 3>),
    /// CUDA's `__nv_fp8_e5m2`.
    F8E5M2(TinyFloat<5, 2>),
    /// CUDA's `__nv_fp8_e8m0`.
    F8E8M0(TinyFloat<8, 0>),
    /// CUDA's `__nv_fp4_e2m1`.
    F4E2M1(TinyFloat<2, 1>),
    /// An `f16`.
    F16(f16),
    /// A `bf16`.
    Bf16(bf16),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `bool`.
    Bool(bool),
    /// A `char`.
    Char(char),
    /// An address in the kernel's memory.
    Pointer(u64),
    /// A pointer to a slice or string.
    SlicePointer {
        /// Where the first element is.
        address: u64,
        /// How many elements there are.
        len: u64,
    },
    /// A `&str`.
    Str(String),
    /// An array or slice.
    List(Vec<Value>),
    /// A string, array or slice that was too long to keep whole.
    Cut {
        /// Its start: a [`Value::Str`], [`Value::Formatted`] or [`Value::List`].
        kept: Box<Value>,
        /// How many bytes or elements followed.
        missing: u64,
    },
    /// A tuple, or `()`.
    Tuple(Vec<Value>),
    /// A struct, or a variant of an enum such as `Option`.
    Struct(Struct),
    /// One of std's ranges.
    Range(Range),
    /// The real and the imaginary part.
    Complex(Box<[Value; 2]>),
    /// The elements of a view, with its shape.
    Array(Array),
    /// Text that the kernel formatted itself, as `ViaDebug` does. `Debug` prints it without quotes.
    Formatted(String),
}

impl Value {
    /// An integer of any type, if it fits.
    pub fn as_i128(&self) -> Option<i128> {
        Some(match *self {
            Self::U8(value) => value.into(),
            Self::U16(value) => value.into(),
            Self::U32(value) => value.into(),
            Self::U64(value) => value.into(),
            Self::U128(value) => value.try_into().ok()?,
            Self::I8(value) => value.into(),
            Self::I16(value) => value.into(),
            Self::I32(value) => value.into(),
            Self::I64(value) => value.into(),
            Self::I128(value) => value,
            _ => return None,
        })
    }

    /// An integer of any type, if it fits.
    pub fn as_u64(&self) -> Option<u64> {
        self.as_i128()?.try_into().ok()
    }

    /// An integer of any type, if it fits.
    pub fn as_i64(&self) -> Option<i64> {
        self.as_i128()?.try_into().ok()
    }

    /// A float of any type, exactly.
    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        Some(match *self {
            Self::F8E4M3(value) => value.into(),
            Self::F8E5M2(value) => value.into(),
            Self::F8E8M0(value) => value.into(),
            Self::F4E2M1(value) => value.into(),
            Self::F16(value) => value.into(),
            Self::Bf16(value) => value.into(),
            Self::F32(value) => value.into(),
            Self::F64(value) => value,
            _ => return None,
        })
    }

    /// A float of any type, exactly, or the nearest to an integer.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::U128(value) => Some(value as f64),
            _ => self.as_float().or_else(|| Some(self.as_i128()? as f64)),
        }
    }

    /// A `bool`.
    pub fn as_bool(&self) -> Option<bool> {
        match *self {
            Self::Bool(value) => Some(value),
            _ => None,
        }
    }

    /// A string or formatted text, or as much of it as was kept.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Str(text) | Self::Formatted(text) => Some(text),
            Self::Cut { kept, .. } => kept.as_str(),
            _ => None,
        }
    }

    /// The members of a tuple, or the elements of an array or slice that were kept.
    pub fn as_slice(&self) -> Option<&[Value]> {
        match self {
            Self::List(items) | Self::Tuple(items) => Some(items),
            Self::Cut { kept, .. } => kept.as_slice(),
            _ => None,
        }
    }
}

/// A struct, or a variant of an enum.
#[derive(Clone, PartialEq)]
pub struct Struct {
    variant: Arc<Variant>,
    values: Box<[Value]>,
    pub(crate) foreign: Option<Foreign>,
}

impl Struct {
    /// The name of the struct or variant, without a path.
    pub fn name(&self) -> &str {
        &self.variant.name
    }

    /// The fields' values, in order. Skipped fields are absent.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// Each field's name and value. The names in a tuple struct are empty.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        let names = self.variant.fields.iter().map(|(name, _)| name.as_str());
        names.zip(&self.values)
    }

    /// The format by which `{}` prints the fields, if the type has one.
    pub(crate) fn format(&self) -> Option<&str> {
        self.variant.format.as_deref()
    }

    /// Whether the two print alike, but for their values.
    pub(crate) fn has_form_of(&self, other: &Self) -> bool {
        let [a, b] = [self, other].map(|it| (it.name(), it.variant.form, it.foreign, it.format()));
        let [own, others] = [self, other].map(|it| it.fields().map(|(name, _)| name));
        a == b && own.eq(others)
    }

    /// The way to the field with this index, such as `.x` or `.Line.0`. What is in a `Some` goes by the
    /// option's own name.
    pub(crate) fn step_to(&self, index: usize) -> String {
        match (self.name(), &*self.variant.fields[index].0) {
            ("Some", "") => String::new(),
            (name, "") => format!(".{name}.{index}"),
            (_, field) => format!(".{field}"),
        }
    }

    /// Its name, if it is a variant of an enum and prints with that name.
    pub fn variant_name(&self) -> Option<&str> {
        (!self.variant.is_struct && self.foreign.is_none()).then(|| self.name())
    }

    /// The field of this name.
    pub fn field(&self, name: &str) -> Option<&Value> {
        (self.fields()).find_map(|(found, value)| (found == name).then_some(value))
    }
}

/// One of std's ranges.
#[derive(Clone, PartialEq)]
pub struct Range {
    kind: RangeKind,
    bounds: Box<[Value]>,
    exhausted: bool,
}

impl Range {
    /// The lower bound, if there is one.
    pub fn start(&self) -> Option<&Value> {
        let absent = matches!(self.kind, RangeKind::To | RangeKind::ToInclusive);
        self.bounds.first().filter(|_| !absent)
    }

    /// The upper bound, if there is one.
    pub fn end(&self) -> Option<&Value> {
        self.bounds.last().filter(|_| self.kind != RangeKind::From)
    }

    /// Whether the two print alike, but for their bounds.
    pub(crate) fn has_form_of(&self, other: &Self) -> bool {
        (self.kind, self.exhausted) == (other.kind, other.exhausted)
    }

    /// Whether the range was written with `..=`.
    pub fn is_inclusive(&self) -> bool {
        matches!(self.kind, RangeKind::Inclusive | RangeKind::ToInclusive)
    }
}
