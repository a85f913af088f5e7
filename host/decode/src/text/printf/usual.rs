//! Which of C's conversions have a fast path.

use gprint_wire::cformat::{Conversion, Count};
use gprint_wire::format::Align;
use gprint_wire::types::Scalar::{self, I8, I16, I32, I64, U8, U16, U32, U64};

use super::conversion::bits_read;
use crate::text::template::{Form, Usual};
use crate::value::Type;

pub(super) fn usual(conversion: &Conversion, types: &[Type]) -> Option<Usual> {
    let literal = |count| match count {
        None => Some(None),
        Some(Count::Literal(count)) => Some(Some(usize::from(count))),
        Some(Count::Value(_)) => None,
    };
    let (flags, ty) = (conversion.flags, types.get(conversion.value)?);
    let (form, read_as) = match (conversion.letter, literal(conversion.precision)?, ty) {
        _ if flags.space || flags.alternate => return None,
        ('f', precision, _) => (Form::Fixed(precision.unwrap_or(6)), ty.clone()),
        ('e', precision, _) => (Form::Scientific(precision.unwrap_or(6)), ty.clone()),
        ('g', precision, _) => (Form::General(precision.unwrap_or(6)), ty.clone()),
        ('s', None, _) => (Form::Text, ty.clone()),
        (letter, None, &Type::Scalar(scalar)) => {
            let (form, signed) = match letter {
                'd' | 'i' => (Form::Decimal, true),
                'u' if !flags.plus => (Form::Decimal, false),
                'x' if !flags.plus => (Form::LowerHex(false), false),
                'X' if !flags.plus => (Form::UpperHex, false),
                _ => return None,
            };
            (form, Type::Scalar(integer(conversion, scalar, signed)?))
        }
        _ => return None,
    };
    Some(Usual {
        argument: conversion.value,
        read_as,
        form,
        plus: flags.plus,
        width: literal(conversion.width)?.unwrap_or(0),
        padding: match (flags.left, flags.zero) {
            (true, _) => Some((' ', Align::Left)),
            (false, false) => Some((' ', Align::Right)),
            (false, true) => None,
        },
    })
}

/// The type of the same size whose values are those that the conversion shows, if there is one.
fn integer(conversion: &Conversion, scalar: Scalar, signed: bool) -> Option<Scalar> {
    let bits = 8 * scalar.size() as u32;
    let read = bits_read(conversion.length, bits);
    match (scalar, signed) {
        (I32 | U32, _) if read == bits => Some(if signed { I32 } else { U32 }),
        (I64 | U64, _) if read == bits => Some(if signed { I64 } else { U64 }),
        (U8 | U16 | U32, _) | (I8 | I16 | I32, true) if read > bits => Some(scalar),
        _ => None,
    }
}
