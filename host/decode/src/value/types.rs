//! Argument types as read from a descriptor: the owned twin of [`gprint_wire::types::Type`].

use std::sync::Arc;

use gprint_wire::format::{self, Argument, Count, Foreign, Piece};
use gprint_wire::types::{Form, MAX_DEPTH, RangeKind, Scalar, Tag, tag_size};

use crate::util::ByteReader;

/// The most pieces of formats that `{}` may run through for one value. A format can name a field
/// many times, and so can that field's own format, all without writing any text.
const MAX_PIECES: usize = 1 << 20;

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
    /// Whether it is a struct, and not one of an enum's variants.
    pub(crate) is_struct: bool,
    pub(crate) fields: Vec<(String, Type)>,
    /// How many zero bytes follow the fields, in an enum whose variants all have a fixed size.
    pub(crate) padding: usize,
    /// The format by which `{}` prints the fields, if there is one.
    pub(crate) format: Option<String>,
    /// The same for a C++ type, in `std::format`'s grammar.
    pub(crate) cpp_format: Option<String>,
    /// The most pieces that `{}` runs through, in this format and those of the fields.
    pieces: usize,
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
            Tag::Struct => Self::Struct(Arc::new(Variant {
                is_struct: true,
                ..Variant::parse(bytes, depth)?
            })),
            Tag::CFormat => {
                let format = bytes.text()?;
                Self::Struct(
                    Variant::parse(bytes, depth)?
                        .with_cpp_format(format)?
                        .into(),
                )
            }
            Tag::Enum => Self::padded(list(bytes, |bytes| Variant::parse(bytes, depth))?),
            Tag::Range => Self::Range(RangeKind::from_byte(bytes.u8()?)?, inner(bytes)?.into()),
            Tag::Complex => Self::Complex(inner(bytes)?.into()),
            Tag::View => Self::View(bytes.u8()?, inner(bytes)?.into()),
            Tag::Displayed => {
                let formats = list(bytes, |bytes| bytes.text())?;
                inner(bytes)?.with_formats(formats)?
            }
            Tag::Styled => Self::Styled(bytes.u8()?, inner(bytes)?.into()),
        })
    }

    fn with_formats(mut self, formats: Vec<String>) -> Option<Self> {
        let variants = match &mut self {
            Self::Struct(variant) => std::slice::from_mut(variant),
            Self::Enum(variants) => variants,
            _ => return None,
        };
        (variants.len() == formats.len()).then_some(())?;
        for (variant, format) in variants.iter_mut().zip(formats) {
            Arc::make_mut(variant).set_format(format)?;
        }
        Some(self)
    }

    /// Whether it holds text that the kernel makes by running `core::fmt`.
    pub(crate) fn is_formatted_in_kernel(&self) -> bool {
        let in_fields = |variant: &Arc<Variant>| {
            let mut fields = variant.fields.iter();
            fields.any(|(_, field)| field.is_formatted_in_kernel())
        };
        match self {
            Self::Styled(style, _) if *style == Foreign::Text as u8 => true,
            Self::Array(_, inner)
            | Self::Slice(inner)
            | Self::Range(_, inner)
            | Self::Styled(_, inner) => inner.is_formatted_in_kernel(),
            Self::Tuple(items) => items.iter().any(Self::is_formatted_in_kernel),
            Self::Struct(variant) => in_fields(variant),
            Self::Enum(variants) => variants.iter().any(in_fields),
            Self::Scalar(_)
            | Self::Str
            | Self::Complex(_)
            | Self::View(..)
            | Self::CStr
            | Self::CEnum(_) => false,
        }
    }

    fn pieces(&self) -> usize {
        match self {
            Self::Struct(variant) => variant.pieces,
            Self::Enum(variants) => variants.iter().map(|v| v.pieces).max().unwrap_or(0),
            Self::Styled(_, inner) => inner.pieces(),
            _ => 0,
        }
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

/// The most values that a byte of these types can decode to. `None` if there is no such bound, as a
/// list's elements take no bytes.
pub(crate) fn values_per_byte<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<usize> {
    let inner = |ty: &Type| match ty {
        Type::Scalar(_) | Type::Str | Type::CStr | Type::CEnum(_) => Some(0),
        Type::Array(_, element) | Type::Slice(element) if element.size() == Some(0) => None,
        Type::Array(_, inner)
        | Type::Slice(inner)
        | Type::View(_, inner)
        | Type::Styled(_, inner) => values_per_byte([&**inner]),
        Type::Range(_, part) | Type::Complex(part) => values_per_byte([&**part])?.checked_mul(2),
        Type::Tuple(members) => values_per_byte(members),
        Type::Struct(variant) => {
            values_per_byte(Vec::from_iter(variant.fields.iter().map(|field| &field.1)))
        }
        Type::Enum(variants) => {
            let fields = variants.iter().flat_map(|variant| &variant.fields);
            values_per_byte(Vec::from_iter(fields.map(|field| &field.1)))
        }
    };
    (types.into_iter()).try_fold(0usize, |sum, ty| {
        sum.checked_add(inner(ty)?)?.checked_add(1)
    })
}

/// An enum of C++: an integer, some of whose values have names.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct CEnum {
    pub(crate) integer: Scalar,
    /// Each with its value, which is sign-extended.
    pub(super) enumerators: Vec<(Arc<Variant>, u64)>,
}

impl CEnum {
    fn parse(bytes: &mut ByteReader<'_>) -> Option<Self> {
        let _name = bytes.text()?;
        let integer = Scalar::from_byte(bytes.u8()?)?;
        let enumerators = list(bytes, |bytes| {
            let variant = Variant::unit(bytes.text()?);
            Some((variant.into(), bytes.u64()?))
        })?;
        Some(Self {
            integer,
            enumerators,
        })
    }
}

impl Variant {
    /// A struct without fields.
    pub(crate) fn unit(name: String) -> Self {
        Self {
            name,
            form: Form::Tuple,
            is_struct: false,
            fields: Vec::new(),
            padding: 0,
            format: None,
            cpp_format: None,
            pieces: 0,
        }
    }

    /// `None` if the format is malformed, names what is no field, or has too many pieces.
    fn set_format(&mut self, format: String) -> Option<()> {
        let field = |argument| match argument {
            Argument::Index(index) => self.fields.get(index).map(|(_, ty)| ty),
            Argument::Next | Argument::Name(_) => None,
        };
        let mut pieces = 0;
        for piece in format::parse(&format) {
            if let Piece::Placeholder(placeholder) = piece.ok()? {
                pieces += field(placeholder.argument)?.pieces();
                for count in [placeholder.width, placeholder.precision] {
                    if let Some(Count::Argument(argument)) = count {
                        field(argument).filter(|ty| **ty == Type::Scalar(Scalar::U64))?;
                    }
                }
            }
            pieces = Some(pieces + 1).filter(|pieces| *pieces <= MAX_PIECES)?;
        }
        (self.format, self.pieces) = (Some(format), pieces);
        Some(())
    }

    /// `None` if the format may have too many pieces.
    fn with_cpp_format(self, format: String) -> Option<Self> {
        let most = self.fields.iter().map(|(_, ty)| ty.pieces()).max();
        let pieces = (most.unwrap_or(0) + 1).checked_mul(format.matches('{').count())?;
        (pieces <= MAX_PIECES).then_some(Self {
            is_struct: true,
            cpp_format: Some(format),
            pieces,
            ..self
        })
    }

    fn size(&self) -> Option<usize> {
        total_size(self.fields.iter().map(|(_, ty)| ty))
    }

    fn parse(bytes: &mut ByteReader<'_>, depth: usize) -> Option<Self> {
        let name = bytes.text()?;
        Some(Self {
            form: Form::from_byte(bytes.u8()?)?,
            fields: list(bytes, |bytes| {
                Some((bytes.text()?, Type::parse_at(bytes, depth + 1)?))
            })?,
            ..Self::unit(name)
        })
    }
}

/// A 16-bit count, then that many items.
pub(crate) fn list<T>(
    bytes: &mut ByteReader<'_>,
    item: impl Fn(&mut ByteReader<'_>) -> Option<T>,
) -> Option<Vec<T>> {
    let mut items: Vec<T> = (0..bytes.u16()?)
        .map(|_| item(bytes))
        .collect::<Option<_>>()?;
    items.shrink_to_fit();
    Some(items)
}
