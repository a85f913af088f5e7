//! Values as JSON that a strict parser takes.

use std::fmt::{self, Display, Formatter, Write};

use gprint_wire::format::Foreign;

use super::Value;
use crate::value::{Array, Layout};

impl Value {
    /// Displays as JSON, as in [`JsonLines`](crate::sink::JsonLines).
    ///
    /// JSON has no NaN or infinity, so they are the strings `"NaN"`, `"Infinity"` and
    /// `"-Infinity"`. Integers up to 64 bits are exact numbers; 128-bit ones, which few parsers
    /// hold, are strings.
    ///
    /// ```
    /// use gprint::Value;
    ///
    /// let list = Value::List(vec![Value::F32(0.1), Value::F32(f32::NAN)]);
    /// assert_eq!(list.json().to_string(), r#"[0.1,"NaN"]"#);
    /// ```
    pub fn json(&self) -> impl Display + '_ {
        Json(self)
    }
}

/// A JSON string. Every control character is escaped, so that it is safe on a terminal, and so is
/// all that some readers take for the end of a line.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let special = |c: char| c.is_control() || matches!(c, '"' | '\\' | '\u{2028}' | '\u{2029}');
        f.write_char('"')?;
        let mut start = 0;
        for (at, c) in self.0.char_indices().filter(|&(_, c)| special(c)) {
            f.write_str(&self.0[start..at])?;
            start = at + c.len_utf8();
            match c {
                '"' | '\\' => write!(f, "\\{c}")?,
                '\n' => f.write_str("\\n")?,
                _ => write!(f, "\\u{:04x}", u32::from(c))?,
            }
        }
        f.write_str(&self.0[start..])?;
        f.write_char('"')
    }
}

/// Displays the value, or `null` for `None`.
pub(crate) struct Nullable<T>(pub(crate) Option<T>);

impl<T: Display> Display for Nullable<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(value) => value.fmt(f),
            None => f.write_str("null"),
        }
    }
}

struct Json<'a>(&'a Value);

impl Display for Json<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            value @ (Value::F16(_) | Value::Bf16(_) | Value::F32(_) | Value::F64(_))
            | value @ (Value::F8E4M3(_) | Value::F8E5M2(_) | Value::F8E8M0(_) | Value::F4E2M1(_)) =>
            {
                match value.as_f64() {
                    Some(f64::INFINITY) => f.write_str("\"Infinity\""),
                    Some(f64::NEG_INFINITY) => f.write_str("\"-Infinity\""),
                    Some(float) if float.is_nan() => f.write_str("\"NaN\""),
                    // `Debug` keeps the `.0`, so a reader infers a float.
                    _ => write!(f, "{value:?}"),
                }
            }
            value @ (Value::U8(_) | Value::U16(_) | Value::U32(_) | Value::U64(_))
            | value @ (Value::I8(_) | Value::I16(_) | Value::I32(_) | Value::I64(_))
            | value @ Value::Bool(_) => write!(f, "{value:?}"),
            value @ (Value::U128(_) | Value::I128(_)) => write!(f, "\"{value:?}\""),
            Value::Char(c) => Quoted(c.encode_utf8(&mut [0; 4])).fmt(f),
            Value::Str(text) | Value::Formatted(text) => Quoted(text).fmt(f),
            Value::Pointer(address) => write!(f, "\"{address:#x}\""),
            Value::SlicePointer { address, len } => {
                write!(f, r#"{{"address":"{address:#x}","len":{len}}}"#)
            }
            Value::List(items) | Value::Tuple(items) => list(items, f, |item, f| Json(item).fmt(f)),
            Value::Cut { kept, missing } => {
                write!(f, r#"{{"$kept":{},"$missing":{missing}}}"#, Json(kept))
            }
            Value::Struct(value) if value.foreign == Some(Foreign::NetAddress) => {
                Quoted(&format!("{value:?}")).fmt(f)
            }
            Value::Struct(value) => {
                write!(f, r#"{{"$name":{}"#, Quoted(value.name()))?;
                for (index, (name, field)) in value.fields().enumerate() {
                    match name {
                        "" => write!(f, ",\"{index}\":{}", Json(field))?,
                        _ => write!(f, ",{}:{}", Quoted(name), Json(field))?,
                    }
                }
                f.write_char('}')
            }
            Value::Range(range) => write!(
                f,
                r#"{{"start":{},"end":{},"inclusive":{}}}"#,
                Nullable(range.start().map(Json)),
                Nullable(range.end().map(Json)),
                range.is_inclusive()
            ),
            Value::Complex(parts) => {
                write!(
                    f,
                    r#"{{"re":{},"im":{}}}"#,
                    Json(&parts[0]),
                    Json(&parts[1])
                )
            }
            Value::Array(value) => array(value, f),
        }
    }
}

fn array(array: &Array, f: &mut Formatter<'_>) -> fmt::Result {
    write!(f, r#"{{"class":"{}","shape":"#, array.class())?;
    list(array.shape(), f, Display::fmt)?;
    f.write_str(r#","elements":"#)?;
    if array.is_out_of_bounds() {
        f.write_str("null")?;
    } else {
        list(array.values(Layout::RowMajor), f, |item, f| {
            Json(&item).fmt(f)
        })?;
    }
    f.write_char('}')
}

fn list<T>(
    items: impl IntoIterator<Item = T>,
    f: &mut Formatter<'_>,
    write: impl Fn(T, &mut Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    f.write_char('[')?;
    for (index, item) in items.into_iter().enumerate() {
        f.write_str(if index == 0 { "" } else { "," })?;
        write(item, f)?;
    }
    f.write_char(']')
}
