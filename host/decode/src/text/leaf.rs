//! The values that C's and C++'s formats print: those with no parts, and how to find them in a record.

use gprint_wire::types::Scalar;

use crate::util::ByteReader;
use crate::value::{CStr, Type, Value, decode_leaf, decode_one};

/// A number, character, pointer or string.
#[derive(Clone, Copy)]
pub(super) enum Leaf<'a> {
    Bool(bool),
    /// A `char`, which need not be UTF-8 by itself.
    Byte(u8),
    /// A `char32_t` or `wchar_t`, which need not be a code point.
    Wide(u32),
    Integer(Integer),
    Enumerator(&'a str, Integer),
    /// A `float`, or a narrower one.
    Single(f32),
    Double(f64),
    Pointer(u64),
    Text(CStr<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Integer {
    /// The value in two's complement.
    pub(super) pattern: u128,
    pub(super) negative: bool,
    /// The size of its type.
    pub(super) bits: u32,
}

impl Integer {
    pub(super) fn new(value: i128, bits: u32) -> Self {
        Self {
            pattern: value as u128,
            negative: value < 0,
            bits,
        }
    }

    pub(super) fn magnitude(self) -> u128 {
        if self.negative {
            self.pattern.wrapping_neg()
        } else {
            self.pattern
        }
    }

    /// The value as a width or precision, for which any large number is as good as another.
    pub(super) fn count(self) -> isize {
        let magnitude = self.magnitude().try_into().unwrap_or(isize::MAX);
        if self.negative { -magnitude } else { magnitude }
    }
}

impl<'a> Leaf<'a> {
    pub(super) fn is_one(ty: &Type) -> bool {
        matches!(
            ty,
            Type::Scalar(_) | Type::Str | Type::CStr | Type::CEnum(_)
        )
    }

    /// `None` if the bytes are damaged, or the type has parts.
    pub(super) fn read(ty: &'a Type, bytes: &mut ByteReader<'a>) -> Option<Self> {
        let (scalar, named) = match ty {
            Type::Str | Type::CStr => return CStr::read(bytes).map(Self::Text),
            Type::Scalar(scalar) => (*scalar, None),
            Type::CEnum(named) => (named.integer, Some(named)),
            _ => return None,
        };
        let value = decode_leaf(&Type::Scalar(scalar), bytes)?;
        let bits = 8 * scalar.size() as u32;
        let leaf = match value {
            Value::Bool(flag) => Self::Bool(flag),
            Value::Char(code) if scalar == Scalar::CChar => Self::Byte(code as u8),
            Value::Char(code) => Self::Wide(code.into()),
            Value::U32(code) if scalar == Scalar::Char => Self::Wide(code),
            Value::F64(number) => Self::Double(number),
            _ if scalar.is_float() => Self::Single(value.as_float()? as f32),
            Value::Pointer(address) => Self::Pointer(address),
            Value::U128(pattern) => Self::Integer(Integer {
                pattern,
                negative: false,
                bits,
            }),
            _ => Self::Integer(Integer::new(value.as_i128()?, bits)),
        };
        Some(match named.map(|named| named.enumerator(&value)) {
            Some(Some(variant)) => Self::Enumerator(&variant.name, leaf.integer()?),
            Some(None) => Self::Integer(leaf.integer()?),
            None => leaf,
        })
    }

    /// The integer that C would promote this to. A `char` is signed.
    pub(super) fn integer(self) -> Option<Integer> {
        match self {
            Self::Bool(flag) => Some(Integer::new(flag.into(), 8)),
            Self::Byte(byte) => Some(Integer::new(byte.cast_signed().into(), 8)),
            Self::Wide(code) => Some(Integer::new(code.into(), 32)),
            Self::Integer(integer) | Self::Enumerator(_, integer) => Some(integer),
            _ => None,
        }
    }

    pub(super) fn float(self) -> Option<f64> {
        match self {
            Self::Single(number) => Some(number.into()),
            Self::Double(number) => Some(number),
            _ => None,
        }
    }
}

/// Each argument's type, and the record from where its value starts.
pub(super) fn locate<'a>(
    types: &'a [Type],
    payload: &'a [u8],
) -> Option<Vec<(&'a Type, ByteReader<'a>)>> {
    locate_in(types, &mut ByteReader::new(payload))
}

/// The same for the values that `bytes` start with, past which it moves.
pub(super) fn locate_in<'a>(
    types: impl IntoIterator<Item = &'a Type>,
    bytes: &mut ByteReader<'a>,
) -> Option<Vec<(&'a Type, ByteReader<'a>)>> {
    let mut arguments = Vec::new();
    for ty in types {
        arguments.push((ty, *bytes));
        match (ty, ty.size()) {
            (_, Some(size)) => _ = bytes.bytes(size)?,
            (Type::CStr, _) => _ = CStr::read(bytes)?,
            _ => _ = decode_one(ty, bytes)?,
        }
    }
    Some(arguments)
}
