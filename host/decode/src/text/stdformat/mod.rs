//! `GPRINT` and its kin: the bytes that C++23's `std::format` gives.

mod composite;
mod number;
mod spec;
mod unicode;
mod writer;

use gprint_wire::format::Align;
use gprint_wire::types::Scalar;

use self::spec::{Count, DEBUG, Field};
use self::writer::Writer;
use super::template::{Form, Usual};
use super::{Template, leaf};
use crate::util::ByteReader;
use crate::value::Type;

/// A parsed format.
#[derive(Debug)]
pub(crate) struct Program {
    fields: Vec<Field>,
    tail: String,
    quick: Option<Template>,
}

impl Program {
    /// `None` if the format is malformed, or names an argument that isn't there.
    pub(crate) fn compile(format: &str, types: &[Type]) -> Option<Self> {
        let (fields, tail) = spec::parse(format, &Vec::from_iter(types))?;
        let usual = fields
            .iter()
            .map(|field| (&*field.text, usual(field, types)));
        let quick = Template::of_usual(usual, &tail, types);
        Some(Self {
            fields,
            tail,
            quick,
        })
    }

    /// The text before each field with that field's argument, and the text after the last.
    pub(crate) fn pieces(&self) -> (impl Iterator<Item = (&str, usize)>, &str) {
        let fields = self.fields.iter();
        (
            fields.map(|field| (&*field.text, field.argument)),
            &self.tail,
        )
    }

    /// The fast path, if every field has one.
    pub(crate) fn quick(&self) -> Option<&Template> {
        self.quick.as_ref()
    }

    /// Appends a record's text. `None` if the payload is damaged. `types` are those that the program
    /// was compiled for.
    #[inline]
    pub(crate) fn render(&self, types: &[Type], payload: &[u8], out: &mut String) -> Option<()> {
        let quickly = self
            .quick()
            .and_then(|quick| quick.render(types, payload, out));
        quickly.or_else(|| self.render_any(types, payload, out))
    }

    fn render_any(&self, types: &[Type], payload: &[u8], out: &mut String) -> Option<()> {
        let arguments = leaf::locate(types, payload)?;
        Writer::append(&arguments, out, |writer| {
            for field in &self.fields {
                writer.push(&field.text);
                let (ty, mut bytes) = arguments[field.argument];
                writer.value(ty, &mut bytes, &field.spec)?;
            }
            writer.push(&self.tail);
            Ok(())
        })
    }
}

/// Appends the value that starts `payload` as `{}` shows it, but with text in quotes.
pub(crate) fn dbg(ty: &Type, payload: &[u8], out: &mut String) -> Option<()> {
    Writer::append(&[], out, |writer| {
        writer.value(ty, &mut ByteReader::new(payload), &DEBUG)
    })
}

/// The format of a failed assert's whole report, from its descriptor's: the claim, a NUL and the
/// message. `left` is the index of the first of two values that were compared.
pub(crate) fn assert_report(format: &str, left: Option<usize>) -> String {
    let mut report = match format.split_once('\0') {
        Some((claim, message)) => {
            let claim = claim.replace('{', "{{").replace('}', "}}");
            let colon = if message.is_empty() { "" } else { ": " };
            format!("assertion `{claim}` failed{colon}{message}")
        }
        None => format.to_owned(),
    };
    if let Some(left) = left {
        report += &format!("\n  left: {{{left}:?}}\n right: {{{}:?}}", left + 1);
    }
    report
}

/// The field as a fast path would write it, if one might.
fn usual(field: &Field, types: &[Type]) -> Option<Usual> {
    use Scalar::{U8, U16, U32, U64};
    let literal = |count| match count {
        None => Some(None),
        Some(Count::Literal(count)) => Some(Some(count)),
        Some(Count::Argument(_)) => None,
    };
    let (spec, ty) = (&field.spec, &types[field.argument]);
    let form = match (ty, spec.letter, literal(spec.precision)?) {
        _ if spec.sign == " " || spec.debug => return None,
        (Type::Scalar(U8 | U16 | U32 | U64), Some('x'), None) => Form::LowerHex(spec.alternate),
        _ if spec.alternate => return None,
        (Type::Scalar(U8 | U16 | U32 | U64), Some('X'), None) => Form::UpperHex,
        (Type::Str | Type::CStr, _, None) => Form::Text,
        (Type::Scalar(scalar), None, None) if scalar.is_float() => Form::Shortest,
        (_, None | Some('d'), None) => Form::Decimal,
        (_, Some('f'), precision) => Form::Fixed(precision.unwrap_or(6)),
        (_, Some('e'), precision) => Form::Scientific(precision.unwrap_or(6)),
        (_, None | Some('g'), precision) => Form::General(precision.unwrap_or(6)),
        _ => return None,
    };
    Some(Usual {
        argument: field.argument,
        read_as: ty.clone(),
        form,
        plus: spec.sign == "+",
        width: literal(spec.width)?.unwrap_or(0),
        padding: (spec.align.is_some() || !spec.zero)
            .then(|| (spec.fill, spec.align.unwrap_or(Align::Right))),
    })
}
