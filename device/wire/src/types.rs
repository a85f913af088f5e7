//! Argument types, as trees that constants can build and as the bytes in a descriptor.
//!
//! Values are little-endian and packed, with no alignment.

use crate::writer::Writer;

/// The most elements of a slice, or bytes of a string, that a formatted message carries.
pub const MAX_SLICE: usize = 1 << 16;
/// The same limit for a failed assert, whose report must fit a slot of fixed size.
pub const MAX_FAILURE_SLICE: usize = 1 << 10;
/// Set in a slice's 64-bit length when it was cut. The number sent then follows in 32 bits.
pub const CUT: u64 = 1 << 63;
/// In place of a C string's length: the string was not read, and its 64-bit address follows.
pub const UNREAD: u64 = u64::MAX;
/// The style byte of a CUDA vector such as `float3`, whose inner type is a struct.
pub const CUDA_VECTOR: u8 = 128;
/// The deepest nesting of types.
pub const MAX_DEPTH: usize = 64;

/// Defines a byte-sized enum that can be read back from its byte.
macro_rules! byte_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $byte:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        #[allow(missing_docs)]
        pub enum $name { $($(#[$variant_doc])* $variant = $byte,)* }

        impl $name {
            /// The variant that is written as `byte`.
            pub const fn from_byte(byte: u8) -> Option<Self> {
                match byte { $($byte => Some(Self::$variant),)* _ => None }
            }
        }
    };
}
pub(crate) use byte_enum;

byte_enum! {
    /// A number, bool, char or pointer. A descriptor describes it by this one byte. `usize` and `isize`
    /// are sent as 64 bits.
    Scalar {
        U8 = 1, U16 = 2, U32 = 3, U64 = 4, U128 = 5,
        I8 = 6, I16 = 7, I32 = 8, I64 = 9, I128 = 10,
        F16 = 11, Bf16 = 12, F32 = 13, F64 = 14,
        Bool = 15, Char = 16,
        /// An address.
        Pointer = 17,
        /// An address, then the length of the slice or string there.
        SlicePointer = 18,
        /// CUDA's floats of eight and four bits. Each takes a byte.
        F8E4M3 = 19, F8E5M2 = 20, F8E8M0 = 21, F4E2M1 = 22,
        /// C's `char`: a byte of text.
        CChar = 48,
    }
}

impl Scalar {
    /// Whether it is a float of any width.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
            || matches!(
                self,
                Self::F8E4M3 | Self::F8E5M2 | Self::F8E8M0 | Self::F4E2M1
            )
    }

    /// Bytes on the wire.
    pub const fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 | Self::Bool | Self::CChar => 1,
            Self::F8E4M3 | Self::F8E5M2 | Self::F8E8M0 | Self::F4E2M1 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 | Self::Char => 4,
            Self::U64 | Self::I64 | Self::F64 | Self::Pointer => 8,
            Self::U128 | Self::I128 | Self::SlicePointer => 16,
        }
    }
}

byte_enum! {
    /// The first byte of the description of each [`Type`] that is no [`Scalar`].
    Tag {
        Str = 32, Array = 33, Slice = 34, Tuple = 35, Struct = 36, Enum = 37, Range = 38,
        Complex = 39, View = 40, Styled = 41, Displayed = 42,
        /// A C string: any bytes, sent as a `Str` is, or [`UNREAD`] and an address.
        CStr = 49,
        /// A C++ enum: its name, its integer's [`Scalar`], a 16-bit count, and each enumerator's name
        /// and 64-bit value. Sent as the integer.
        CEnum = 50,
        /// A C++ type that prints in its own way: a format in `std::format`'s grammar, and a [`Variant`]
        /// whose fields are its arguments.
        CFormat = 51,
    }
}

byte_enum! {
    /// How a struct or variant is written in Rust.
    Form {
        /// `Name` or `Name(a, b)`.
        Tuple = 0,
        /// `Name { a, b }`.
        Named = 1,
        /// `Name(a, ..)`: fields were skipped.
        TupleWithSkips = 2,
        /// `Name { a, .. }`: fields were skipped.
        NamedWithSkips = 3,
    }
}

byte_enum! {
    /// Which of std's ranges. The value is the bounds that it has, in order.
    RangeKind {
        Range = 0,
        /// The bounds are followed by a byte: 1 if iteration has exhausted the range.
        Inclusive = 1,
        From = 2, To = 3, ToInclusive = 4,
        /// Has no bounds; the element type is `()`.
        Full = 5,
    }
}

byte_enum! {
    /// The byte after a view's shape.
    ViewOrder {
        /// The elements follow, the first index fastest.
        ColumnMajor = 0,
        /// The elements follow, the last index fastest.
        RowMajor = 1,
        /// The shape reaches past the data or the parent view. No element follows.
        OutOfBounds = 2,
    }
}

/// A struct, or one variant of an enum. Described as its name, [`Form`], a 16-bit count, and each
/// field's name (empty in the tuple forms) and type.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// The name as `Debug` prints it.
    pub name: &'static str,
    /// Whether the fields have names, and whether any were skipped.
    pub form: Form,
    /// The fields that are sent.
    pub fields: &'static [(&'static str, &'static Type)],
}

/// The type of an argument. Each variant's comment gives the bytes that follow its [`Tag`] in a
/// descriptor, and then how a value is sent in a record.
#[derive(Debug)]
pub enum Type {
    /// A number, bool, char or pointer.
    Scalar(Scalar),
    /// Sent as a slice of UTF-8 bytes.
    Str,
    /// A 64-bit length and the element type. Sent as the elements.
    Array(usize, &'static Type),
    /// The element type. Sent as a 64-bit length (see [`CUT`]) and the elements.
    Slice(&'static Type),
    /// A 16-bit count and the types. Sent as the members.
    Tuple(&'static [&'static Type]),
    /// The [`Variant`]. Sent as the fields.
    Struct(Variant),
    /// A 16-bit count and the variants. Sent as the variant's index in [`tag_size`] bytes and its
    /// fields. If every variant has a fixed size, zeros pad the value to the largest.
    Enum(&'static [Variant]),
    /// The [`RangeKind`] and the element type.
    Range(RangeKind, &'static Type),
    /// The parts' type. Sent as the real part, then the imaginary one.
    Complex(&'static Type),
    /// The rank in a byte and the element type. Sent as a 64-bit extent for each dimension, a
    /// [`ViewOrder`] and the elements.
    View(u8, &'static Type),
    /// A byte that names another crate's way of displaying the inner type, and that type.
    Styled(u8, &'static Type),
    /// A 16-bit count, a format for each variant, and a struct or enum. `{}` prints the variant's
    /// fields by its format, which is in std's grammar and gives each field by its index.
    Displayed(&'static [&'static str], &'static Type),
    /// Two lists of arguments in a row. It has no tag: only the arguments are described.
    Both(&'static Type, &'static Type),
    /// No arguments.
    Neither,
}

/// The bytes that an enum's variant index takes.
pub const fn tag_size(variants: usize) -> usize {
    if variants <= 256 { 1 } else { 2 }
}

const fn add(a: Option<usize>, b: Option<usize>) -> Option<usize> {
    match (a, b) {
        (Some(a), Some(b)) => a.checked_add(b),
        _ => None,
    }
}

const fn times(size: Option<usize>, count: usize) -> Option<usize> {
    match size {
        Some(size) => size.checked_mul(count),
        None => None,
    }
}

impl RangeKind {
    /// How many bounds are sent.
    pub const fn bounds(self) -> usize {
        match self {
            Self::Range | Self::Inclusive => 2,
            Self::From | Self::To | Self::ToInclusive => 1,
            Self::Full => 0,
        }
    }
}

impl Variant {
    const fn size(&self) -> Option<usize> {
        let (mut size, mut index) = (Some(0), 0);
        while index < self.fields.len() {
            size = add(size, self.fields[index].1.size());
            index += 1;
        }
        size
    }

    const fn describe(&self, out: &mut Writer<'_>, depth: usize) {
        out.text(self.name);
        out.byte(self.form as u8);
        out.count(self.fields.len());
        let mut index = 0;
        while index < self.fields.len() {
            out.text(self.fields[index].0);
            self.fields[index].1.describe(out, depth + 1);
            index += 1;
        }
    }
}

impl Type {
    /// The bytes that every value takes, or `None` if that depends on the value.
    pub const fn size(&self) -> Option<usize> {
        match self {
            Self::Scalar(scalar) => Some(scalar.size()),
            Self::Str | Self::Slice(_) | Self::View(..) => None,
            Self::Array(len, element) => times(element.size(), *len),
            Self::Tuple(members) => {
                let (mut size, mut index) = (Some(0), 0);
                while index < members.len() {
                    size = add(size, members[index].size());
                    index += 1;
                }
                size
            }
            Self::Struct(variant) => variant.size(),
            Self::Enum(variants) => {
                let (mut largest, mut index) = (0, 0);
                while index < variants.len() {
                    match variants[index].size() {
                        Some(size) if size > largest => largest = size,
                        Some(_) => {}
                        None => return None,
                    }
                    index += 1;
                }
                Some(tag_size(variants.len()) + largest)
            }
            Self::Range(kind, element) => add(
                times(element.size(), kind.bounds()),
                Some(matches!(kind, RangeKind::Inclusive) as usize),
            ),
            Self::Complex(part) => times(part.size(), 2),
            Self::Styled(_, inner) | Self::Displayed(_, inner) => inner.size(),
            Self::Both(first, second) => add(first.size(), second.size()),
            Self::Neither => Some(0),
        }
    }

    /// How many zero bytes follow the fields of this enum's variant number `index`.
    pub const fn padding(&self, index: usize) -> usize {
        match (self, self.size()) {
            (Self::Displayed(_, inner), _) => inner.padding(index),
            (Self::Enum(variants), Some(size)) => match variants[index].size() {
                Some(fields) => size - tag_size(variants.len()) - fields,
                None => 0,
            },
            _ => 0,
        }
    }

    pub(crate) const fn describe(&self, out: &mut Writer<'_>, depth: usize) {
        assert!(
            depth < MAX_DEPTH,
            "gprint: a type nests more than 64 deep; log a part of it"
        );
        let mut index = 0;
        let inner = match self {
            Self::Scalar(scalar) => return out.byte(*scalar as u8),
            Self::Str => return out.byte(Tag::Str as u8),
            Self::Neither => return,
            Self::Both(first, second) => {
                first.describe(out, depth);
                return second.describe(out, depth);
            }
            Self::Tuple(members) => {
                out.byte(Tag::Tuple as u8);
                out.count(members.len());
                while index < members.len() {
                    members[index].describe(out, depth + 1);
                    index += 1;
                }
                return;
            }
            Self::Struct(variant) => {
                out.byte(Tag::Struct as u8);
                return variant.describe(out, depth);
            }
            Self::Enum(variants) => {
                out.byte(Tag::Enum as u8);
                out.count(variants.len());
                while index < variants.len() {
                    variants[index].describe(out, depth);
                    index += 1;
                }
                return;
            }
            Self::Array(len, element) => {
                out.byte(Tag::Array as u8);
                out.bytes(&(*len as u64).to_le_bytes());
                element
            }
            Self::Slice(element) => {
                out.byte(Tag::Slice as u8);
                element
            }
            Self::Complex(part) => {
                out.byte(Tag::Complex as u8);
                part
            }
            Self::Range(kind, element) => {
                out.bytes(&[Tag::Range as u8, *kind as u8]);
                element
            }
            Self::View(rank, element) => {
                out.bytes(&[Tag::View as u8, *rank]);
                element
            }
            Self::Displayed(formats, inner) => {
                out.byte(Tag::Displayed as u8);
                out.count(formats.len());
                while index < formats.len() {
                    out.text(formats[index]);
                    index += 1;
                }
                inner
            }
            Self::Styled(style, inner) => {
                out.bytes(&[Tag::Styled as u8, *style]);
                inner
            }
        };
        inner.describe(out, depth + 1);
    }
}
