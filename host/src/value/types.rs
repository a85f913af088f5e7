//! Argument types as read from a descriptor: the owned twin of [`gprint_wire::types::Type`].

use std::sync::Arc;

use gprint_wire::types::{Form, MAX_DEPTH, RangeKind, Scalar, Tag, tag_size};

use super::CEnum;
use crate::util::ByteReader;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Scalar(Scalar),
    Str,
    Array(u64, Box<Type>),
    Slice(Box<Type>),
    Tuple(Vec<Type>),
    Struct(Arc<Variant>),
    Enum(Vec<Arc<Variant>>),
    Range(RangeKind, Box<Type>),
    Complex(Box<Type>),
    View(u8, Box<Type>),
    Styled(u8, Box<Type>),
    CStr,
    CEnum(Arc<CEnum>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Variant {
    pub(crate) name: String,
    pub(crate) form: Form,
    pub(crate) fields: Vec<(String, Type)>,
    /// How many zero bytes follow the fields, in an enum whose variants all have a fixed size.
    pub(crate) padding: usize,
}

impl Type {
    pub(crate) fn parse(bytes: &mut ByteReader<'_>) -> Option<Self> {
        Self::parse_at(bytes, 0)
    }

    fn parse_at(bytes: &mut ByteReader<'_>, depth: usize) -> Option<Self> {
        if depth >= MAX_DEPTH {
            return None;
        }
        let byte = bytes.u8()?;
        if let Some(scalar) = Scalar::from_byte(byte) {
            return Some(Self::Scalar(scalar));
        }
        let inner = |bytes: &mut ByteReader<'_>| Self::parse_at(bytes, depth + 1);
        Some(match Tag::from_byte(byte)? {
            Tag::Str => Self::Str,
            Tag::CStr => Self::CStr,
            Tag::CEnum => Self::CEnum(CEnum::parse(bytes)?.into()),
            Tag::Array => Self::Array(bytes.u64()?, inner(bytes)?.into()),
            Tag::Slice => Self::Slice(inner(bytes)?.into()),
            Tag::Tuple => Self::Tuple(list(bytes, inner)?),
            Tag::Struct => Self::Struct(Variant::parse(bytes, depth)?.into()),
            Tag::Enum => Self::padded(list(bytes, |bytes| Variant::parse(bytes, depth))?),
            Tag::Range => Self::Range(RangeKind::from_byte(bytes.u8()?)?, inner(bytes)?.into()),
            Tag::Complex => Self::Complex(inner(bytes)?.into()),
            Tag::View => Self::View(bytes.u8()?, inner(bytes)?.into()),
            Tag::Styled => Self::Styled(bytes.u8()?, inner(bytes)?.into()),
        })
    }

    fn padded(mut variants: Vec<Variant>) -> Self {
        let sizes: Option<Vec<_>> = variants.iter().map(Variant::size).collect();
        let sizes = sizes.unwrap_or_default();
        let largest = sizes.iter().copied().max().unwrap_or(0);
        for (variant, size) in variants.iter_mut().zip(sizes) {
            variant.padding = largest - size;
        }
        Self::Enum(variants.into_iter().map(Arc::new).collect())
    }

    /// The bytes that every value takes, or `None` if that depends on the value.
    pub(crate) fn size(&self) -> Option<usize> {
        match self {
            Self::Scalar(scalar) => Some(scalar.size()),
            Self::CEnum(named) => Some(named.integer.size()),
            Self::Str | Self::CStr | Self::Slice(_) | Self::View(..) => None,
            Self::Array(len, element) => element.size()?.checked_mul((*len).try_into().ok()?),
            Self::Tuple(members) => total_size(members),
            Self::Struct(variant) => variant.size(),
            Self::Enum(variants) => {
                let mut sizes = variants.iter().map(|variant| variant.size());
                let largest = sizes.try_fold(0, |largest, size| Some(size?.max(largest)))?;
                largest.checked_add(tag_size(variants.len()))
            }
            Self::Range(kind, element) => {
                let bounds = element.size()?.checked_mul(kind.bounds())?;
                bounds.checked_add((*kind == RangeKind::Inclusive).into())
            }
            Self::Complex(part) => part.size()?.checked_mul(2),
            Self::Styled(_, inner) => inner.size(),
        }
    }
}

/// The bytes that one value of each type takes, or `None` if that depends on the values.
pub(crate) fn total_size<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<usize> {
    (types.into_iter()).try_fold(0, |total, ty| ty.size()?.checked_add(total))
}

impl Variant {
    fn size(&self) -> Option<usize> {
        total_size(self.fields.iter().map(|(_, ty)| ty))
    }

    fn parse(bytes: &mut ByteReader<'_>, depth: usize) -> Option<Self> {
        Some(Self {
            name: bytes.text()?.to_owned(),
            form: Form::from_byte(bytes.u8()?)?,
            fields: list(bytes, |bytes| {
                Some((bytes.text()?.to_owned(), Type::parse_at(bytes, depth + 1)?))
            })?,
            padding: 0,
        })
    }
}

/// A 16-bit count, then that many items.
pub(crate) fn list<T>(
    bytes: &mut ByteReader<'_>,
    item: impl Fn(&mut ByteReader<'_>) -> Option<T>,
) -> Option<Vec<T>> {
    (0..bytes.u16()?).map(|_| item(bytes)).collect()
}
