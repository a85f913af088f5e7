//! Which formatting traits each type has, and the calls to them.

use std::fmt::{self, Binary, Debug, Display, Formatter, LowerExp, LowerHex, Octal};
use std::fmt::{UpperExp, UpperHex, Write};

use gprint_wire::format::{Foreign, Style};
use gprint_wire::types::Scalar;

use super::foreign;
use super::options::Options;
use crate::value::{Missing, Type, Value};

/// Whether a value of type `ty` has the formatting trait that `style` names.
pub(super) fn fits(style: Style, ty: &Type) -> bool {
    use Scalar::{Bool, Char, F32, F64, Pointer, SlicePointer};
    match (style, ty) {
        (Style::Debug | Style::DebugLowerHex | Style::DebugUpperHex, _) => true,
        (_, Type::Scalar(Pointer | SlicePointer)) => style == Style::Pointer,
        (Style::Pointer, Type::Styled(foreign, _)) => *foreign == Foreign::DynPointer as u8,
        (Style::Pointer, _) => false,
        (_, Type::Str | Type::Scalar(Bool | Char)) => style == Style::Display,
        (_, Type::Scalar(F32 | F64)) => {
            matches!(style, Style::Display | Style::LowerExp | Style::UpperExp)
        }
        (_, Type::Scalar(_)) => true,
        (Style::Display, Type::Styled(foreign, _)) => Foreign::from_byte(*foreign).is_some(),
        (Style::Display, Type::Struct(variant)) => variant.format.is_some(),
        (Style::Display, Type::Enum(variants)) => variants.iter().all(|v| v.format.is_some()),
        _ => false,
    }
}

pub(super) fn write(
    value: &Value,
    style: Style,
    mut options: Options,
    out: &mut dyn Write,
) -> fmt::Result {
    // std counts one digit more than this precision in 16 bits, and panics if that overflows.
    if matches!(style, Style::LowerExp | Style::UpperExp) {
        options.precision = options.precision.map(|digits| digits.min(u16::MAX - 1));
    }
    options.apply(style, out, &|f| format(value, style, f))
}

/// Calls the trait of this style. A value that lacks it prints as `Debug` does.
pub(super) fn format(value: &Value, style: Style, f: &mut Formatter<'_>) -> fmt::Result {
    match (value, style) {
        (_, Style::Debug | Style::DebugLowerHex | Style::DebugUpperHex) => Debug::fmt(value, f),
        (Value::U8(value), _) => number(value, style, f),
        (Value::U16(value), _) => number(value, style, f),
        (Value::U32(value), _) => number(value, style, f),
        (Value::U64(value), _) => number(value, style, f),
        (Value::U128(value), _) => number(value, style, f),
        (Value::I8(value), _) => number(value, style, f),
        (Value::I16(value), _) => number(value, style, f),
        (Value::I32(value), _) => number(value, style, f),
        (Value::I64(value), _) => number(value, style, f),
        (Value::I128(value), _) => number(value, style, f),
        (Value::F16(value), _) => number(value, style, f),
        (Value::Bf16(value), _) => number(value, style, f),
        (Value::F32(value), _) => decimal(value, style, f),
        (Value::F64(value), _) => decimal(value, style, f),
        (Value::Char(value), _) => Display::fmt(value, f),
        (Value::Str(text), _) => Display::fmt(text, f),
        (Value::Cut { kept, missing }, _) => match &**kept {
            Value::Str(text) => cut_text(text, *missing, f),
            _ => Debug::fmt(value, f),
        },
        (Value::Struct(value), _) => foreign::display(value, f),
        // Bools and pointers print the same in every style that they have.
        _ => Debug::fmt(value, f),
    }
}

fn cut_text(text: &str, missing: u64, f: &mut Formatter<'_>) -> fmt::Result {
    Display::fmt(text, f)?;
    match f.precision() {
        // The precision ends the text before the cut does.
        Some(precision) if precision <= text.chars().count() => Ok(()),
        _ => Missing(missing, "byte").fmt(f),
    }
}

fn number<T>(value: &T, style: Style, f: &mut Formatter<'_>) -> fmt::Result
where
    T: Display + LowerExp + UpperExp + LowerHex + UpperHex + Octal + Binary,
{
    match style {
        Style::LowerHex => LowerHex::fmt(value, f),
        Style::UpperHex => UpperHex::fmt(value, f),
        Style::Octal => Octal::fmt(value, f),
        Style::Binary => Binary::fmt(value, f),
        _ => decimal(value, style, f),
    }
}

fn decimal<T>(value: &T, style: Style, f: &mut Formatter<'_>) -> fmt::Result
where
    T: Display + LowerExp + UpperExp,
{
    match style {
        Style::LowerExp => LowerExp::fmt(value, f),
        Style::UpperExp => UpperExp::fmt(value, f),
        _ => Display::fmt(value, f),
    }
}
