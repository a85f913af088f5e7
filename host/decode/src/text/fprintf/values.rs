//! A record's arguments as MATLAB sees them: one series of values, each array in column order.

use std::borrow::Cow;
use std::iter::{self, Peekable};

use gprint_wire::types::Scalar;

use crate::util::ByteReader;
use crate::value::{ArrayRef, Class, Layout, Number, OutOfBounds, Type, decode_text};

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// An empty array or string.
    Empty,
    Number(Number, Class),
    Pointer(u64),
    Char(char),
    /// A run of characters, gathered for `%s`.
    Text(String),
    /// A message that is printed in place of an argument, whatever the conversion: that its view is out
    /// of bounds.
    Notice(String),
}

impl Value {
    pub(super) fn number(&self) -> Option<Number> {
        match self {
            Self::Empty | Self::Notice(_) => None,
            Self::Number(number, _) => Some(*number),
            Self::Pointer(address) => Some(Number::Unsigned((*address).into())),
            Self::Char(c) => Some(Number::Unsigned((*c).into())),
            Self::Text(text) => Self::Char(text.chars().next()?).number(),
        }
    }

    /// The UTF-16 code that this number is, as in MATLAB's character arrays.
    pub(super) fn code(&self) -> Option<u16> {
        match *self {
            Self::Number(Number::Signed(code), _) => code.try_into().ok(),
            Self::Number(Number::Unsigned(code), _) => code.try_into().ok(),
            Self::Number(Number::Float(code), _) => {
                (f64::from(code as u16) == code).then_some(code as u16)
            }
            _ => None,
        }
    }
}

/// How much of an argument one of the format's values takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Take {
    /// No conversion names this value: a whole string, or one number.
    Skipped,
    One,
    /// `%s`: a whole run of characters or their codes.
    Series,
}

type Argument<'a> = Peekable<Box<dyn Iterator<Item = Value> + 'a>>;

pub(super) struct Values<'a> {
    /// The arguments that still have values, in reverse order, so that the next is at the end.
    arguments: Vec<Argument<'a>>,
}

impl<'a> Values<'a> {
    pub(super) fn decode(types: &[Type], payload: &'a [u8]) -> Option<Self> {
        let mut bytes = ByteReader::new(payload);
        let arguments = types.iter().map(|ty| {
            let mut values = argument(ty, &mut bytes)?.peekable();
            Some(if values.peek().is_some() {
                values
            } else {
                one(Value::Empty).peekable()
            })
        });
        let mut arguments: Vec<_> = arguments.collect::<Option<_>>()?;
        arguments.reverse();
        Some(Self { arguments })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.arguments.is_empty()
    }

    pub(super) fn take(&mut self, take: Take) -> Option<Value> {
        let argument = self.arguments.last_mut()?;
        let value = match argument.peek()? {
            Value::Char(_) if take != Take::One => Value::Text(
                argument
                    .filter_map(|value| match value {
                        Value::Char(c) => Some(c),
                        _ => None,
                    })
                    .collect(),
            ),
            first if take == Take::Series && first.code().is_some() => {
                let codes = iter::from_fn(|| argument.next_if(|v| v.code().is_some())?.code());
                Value::Text(String::from_utf16_lossy(&codes.collect::<Vec<_>>()))
            }
            _ => argument.next()?,
        };
        if argument.peek().is_none() {
            self.arguments.pop();
        }
        Some(value)
    }
}

/// The scalar that a value of this type is made of, or `None` if `gfprintf!` takes no such type.
pub(super) fn leaf(ty: &Type) -> Option<Scalar> {
    match ty {
        Type::Scalar(scalar) => Some(*scalar),
        Type::Str | Type::CStr => Some(Scalar::Char),
        Type::Array(_, inner)
        | Type::Slice(inner)
        | Type::View(_, inner)
        | Type::Complex(inner) => leaf(inner),
        _ => None,
    }
}

fn one<'a>(value: Value) -> Box<dyn Iterator<Item = Value> + 'a> {
    Box::new(iter::once(value))
}

fn argument<'a>(
    ty: &Type,
    bytes: &mut ByteReader<'a>,
) -> Option<Box<dyn Iterator<Item = Value> + 'a>> {
    if let Type::Str | Type::CStr = ty {
        return Some(match decode_text(bytes)? {
            Cow::Borrowed(text) => Box::new(text.chars().map(Value::Char)),
            Cow::Owned(text) => Box::new(Vec::from_iter(text.chars().map(Value::Char)).into_iter()),
        });
    }
    let scalar = leaf(ty)?;
    let array = ArrayRef::decode_as(ty, bytes, |scalar| match scalar {
        Scalar::Char => Some(Class::U32),
        Scalar::CChar => Some(Class::U8),
        Scalar::Pointer => Some(Class::U64),
        Scalar::SlicePointer => Some(Class::U128),
        _ => Class::of(scalar),
    })?;
    if array.outline.out_of_bounds {
        return Some(one(Value::Notice(OutOfBounds(&array.outline).to_string())));
    }
    let class = array.outline.class;
    let numbers = array
        .positions(Layout::ColumnMajor)
        .flat_map(move |position| {
            let (real, imaginary) = array.value(position);
            iter::once(real).chain(imaginary)
        });
    Some(Box::new(numbers.map(move |number| {
        match (scalar, number) {
            (Scalar::Char | Scalar::CChar, Number::Unsigned(code)) => {
                Value::Char(char::from_u32(code as u32).unwrap_or(char::REPLACEMENT_CHARACTER))
            }
            // A slice's address is the low half.
            (Scalar::Pointer | Scalar::SlicePointer, Number::Unsigned(bits)) => {
                Value::Pointer(bits as u64)
            }
            _ => Value::Number(number, class),
        }
    })))
}
