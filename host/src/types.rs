//! Argument types as read from a descriptor: the owned twin of [`gprint_wire::types::Type`].

use gprint_wire::types::{Form, MAX_DEPTH, RangeKind, Scalar, Tag};

use crate::cursor::Cursor;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Scalar(Scalar),
    Str,
    Array(u64, Box<Type>),
    Slice(Box<Type>),
    Tuple(Vec<Type>),
    Struct(Variant),
    Enum(Vec<Variant>),
    Range(RangeKind, Box<Type>),
    Complex(Box<Type>),
    View(u8, Box<Type>),
    Styled(u8, Box<Type>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Variant {
    pub(crate) name: String,
    pub(crate) form: Form,
    pub(crate) fields: Vec<(String, Type)>,
}

impl Type {
    pub(crate) fn parse(bytes: &mut Cursor<'_>) -> Option<Self> {
        Self::parse_at(bytes, 0)
    }

    fn parse_at(bytes: &mut Cursor<'_>, depth: usize) -> Option<Self> {
        if depth >= MAX_DEPTH {
            return None;
        }
        let byte = bytes.u8()?;
        if let Some(scalar) = Scalar::from_byte(byte) {
            return Some(Self::Scalar(scalar));
        }
        let inner = |bytes: &mut Cursor<'_>| Self::parse_at(bytes, depth + 1);
        Some(match Tag::from_byte(byte)? {
            Tag::Str => Self::Str,
            Tag::Array => Self::Array(bytes.u64()?, inner(bytes)?.into()),
            Tag::Slice => Self::Slice(inner(bytes)?.into()),
            Tag::Tuple => Self::Tuple(list(bytes, inner)?),
            Tag::Struct => Self::Struct(Variant::parse(bytes, depth)?),
            Tag::Enum => Self::Enum(list(bytes, |bytes| Variant::parse(bytes, depth))?),
            Tag::Range => Self::Range(RangeKind::from_byte(bytes.u8()?)?, inner(bytes)?.into()),
            Tag::Complex => Self::Complex(inner(bytes)?.into()),
            Tag::View => Self::View(bytes.u8()?, inner(bytes)?.into()),
            Tag::Styled => Self::Styled(bytes.u8()?, inner(bytes)?.into()),
        })
    }
}

impl Variant {
    fn parse(bytes: &mut Cursor<'_>, depth: usize) -> Option<Self> {
        Some(Self {
            name: bytes.text()?.to_owned(),
            form: Form::from_byte(bytes.u8()?)?,
            fields: list(bytes, |bytes| {
                Some((bytes.text()?.to_owned(), Type::parse_at(bytes, depth + 1)?))
            })?,
        })
    }
}

/// A 16-bit count, then that many items.
pub(crate) fn list<T>(
    bytes: &mut Cursor<'_>,
    item: impl Fn(&mut Cursor<'_>) -> Option<T>,
) -> Option<Vec<T>> {
    (0..bytes.u16()?).map(|_| item(bytes)).collect()
}
