//! The usual formats of C and C++, on the fast paths of Rust's.

use gprint_wire::format::{Align, Style};
use gprint_wire::types::Scalar;

use super::arguments;
use super::compiled::{Shortcut, Step, Template};
use super::fast::{Form, Literal, Number};
use super::options::Options;
use crate::value::Type;

/// A conversion or replacement field that may have a fast path.
pub(crate) struct Usual {
    pub(crate) argument: usize,
    /// What the argument is read as: its own type, or an integer of its size with the other sign.
    pub(crate) read_as: Type,
    pub(crate) form: Form,
    pub(crate) plus: bool,
    pub(crate) width: usize,
    /// The fill and the alignment. `None` puts zeros after the sign.
    pub(crate) padding: Option<(char, Align)>,
}

impl Template {
    /// A template of these fields, each with the text before it, and then `tail`. `None` unless each
    /// has a fast path. It renders only the records whose every value is on one, and gives `None`
    /// for the others.
    pub(crate) fn of_usual<'a>(
        fields: impl Iterator<Item = (&'a str, Option<Usual>)>,
        tail: &str,
        types: &[Type],
    ) -> Option<Self> {
        let as_rust = |ty: &Type| {
            if *ty == Type::CStr {
                Type::Str
            } else {
                ty.clone()
            }
        };
        let (operands, strings) = arguments::operands(&Vec::from_iter(types.iter().map(as_rust)));
        // A C string that was not read has another layout, which only its own step would notice.
        let mut unchecked = Vec::from_iter(types.iter().map(|ty| *ty == Type::CStr));
        let steps = fields.map(|(text, usual)| {
            let usual = usual?;
            let location = operands.get(usual.argument)?.location?;
            unchecked[usual.argument] = false;
            let shortcut = match (&usual.read_as, usual.form) {
                (Type::Str | Type::CStr, Form::Text) if usual.width == 0 => {
                    Shortcut::Text(location)
                }
                (&Type::Scalar(scalar), form) => {
                    let (style, options) = usual.in_rust(scalar)?;
                    let number = Number::compile(scalar, location, style, &options)?;
                    Shortcut::Number(number.in_form(form)?)
                }
                _ => return None,
            };
            Some(Step {
                text: Literal::new(text),
                shortcut: Some(shortcut),
                by_std: None,
            })
        });
        let steps = steps.collect::<Option<_>>()?;
        (!unchecked.contains(&true)).then(|| Self {
            steps,
            tail: Literal::new(tail),
            strings,
            flat: true,
        })
    }
}

impl Usual {
    /// The nearest placeholder in Rust. `None` if the form doesn't suit this type.
    fn in_rust(&self, scalar: Scalar) -> Option<(Style, Options)> {
        let (style, precision) = match (self.form, scalar.is_float()) {
            (Form::Decimal, false) => (Style::Display, None),
            (Form::LowerHex(_), false) => (Style::LowerHex, None),
            (Form::UpperHex, false) => (Style::UpperHex, None),
            (Form::Fixed(decimals), true) => (Style::Display, Some(decimals.try_into().ok()?)),
            (Form::Scientific(_) | Form::General(_) | Form::Shortest, true) => {
                (Style::Display, None)
            }
            _ => return None,
        };
        let options = Options {
            fill: self.padding.map_or(' ', |padding| padding.0),
            align: self.padding.map(|padding| padding.1),
            plus: self.plus,
            alternate: matches!(self.form, Form::LowerHex(true)),
            zero: self.padding.is_none(),
            width: Some(self.width.try_into().ok()?),
            precision,
        };
        Some((style, options))
    }
}
