//! `Display` for structs and enums: as glam and vek have it, or by the type's own format.

use std::fmt::{self, Debug, Formatter};

use gprint_wire::format::{Foreign, Style};

use super::{derived, styles};
use crate::value::{Struct, Value};

pub(super) fn display(value: &Struct, f: &mut Formatter<'_>) -> fmt::Result {
    let fields = value.values();
    match value.foreign {
        Some(Foreign::Glam | Foreign::GlamMask) => glam(fields, f),
        Some(Foreign::GlamAffine) => {
            let columns = fields.first().map_or(&[][..], parts);
            glam(columns.iter().chain(fields.iter().skip(1)), f)
        }
        Some(Foreign::VekVector) => vek_vector(fields, f),
        Some(Foreign::VekColor) => {
            f.write_str(&value.name().to_ascii_lowercase())?;
            vek_vector(fields, f)
        }
        Some(layout @ (Foreign::VekRows | Foreign::VekColumns)) => {
            vek_matrix(fields.first().map_or(&[], parts), layout, f)
        }
        style => match value.format() {
            Some(format) if style == Some(Foreign::PaddedDisplay) => derived::pad(format, value, f),
            Some(format) => derived::write(format, value, f),
            None => value.fmt(f),
        },
    }
}

fn parts(value: &Value) -> &[Value] {
    match value {
        Value::Struct(value) => value.values(),
        _ => &[],
    }
}

fn glam<'a>(items: impl IntoIterator<Item = &'a Value>, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str("[")?;
    for (index, item) in items.into_iter().enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        match (item, f.precision()) {
            (Value::Struct(column), _) => glam(column.values(), f),
            (Value::F32(float), Some(precision)) => write!(f, "{float:.precision$}"),
            (Value::F64(float), Some(precision)) => write!(f, "{float:.precision$}"),
            (Value::F32(float), None) => write!(f, "{float}"),
            (Value::F64(float), None) => write!(f, "{float}"),
            (integer_or_bool, _) => write!(f, "{integer_or_bool:?}"),
        }?;
    }
    f.write_str("]")
}

fn vek_vector(items: &[Value], f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str("(")?;
    for (index, item) in items.iter().enumerate() {
        f.write_str(if index == 0 { " " } else { ", " })?;
        styles::format(item, Style::Display, f)?;
    }
    f.write_str(" )")
}

fn vek_matrix(lines: &[Value], layout: Foreign, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str("(")?;
    for row in 0..lines.len() {
        f.write_str(if row == 0 { "" } else { "\n " })?;
        let items = (0..lines.len()).map_while(|column| match layout {
            Foreign::VekRows => parts(&lines[row]).get(column),
            _ => parts(&lines[column]).get(row),
        });
        for item in items {
            f.write_str(" ")?;
            styles::format(item, Style::Display, f)?;
        }
    }
    f.write_str(" )")
}
