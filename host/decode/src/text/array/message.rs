//! The text of `gdisp!` and `gsave!` records.

use std::fmt::Write;

use super::{Disp, DispFormat};
use crate::util::ByteReader;
use crate::value::{ArrayRef, OutOfBounds, Type, decode_save, decode_text};

/// Appends whole lines, or nothing for an empty array. `None` if the payload is damaged.
pub(crate) fn render_disp(
    ty: &Type,
    payload: &[u8],
    format: DispFormat,
    out: &mut String,
) -> Option<()> {
    let mut bytes = ByteReader::new(payload);
    if let Type::Str | Type::CStr = ty {
        let text = &*decode_text(&mut bytes)?;
        out.extend([text, if text.is_empty() { "" } else { "\n" }]);
        return Some(());
    }
    let disp = Disp::new(ArrayRef::decode(ty, &mut bytes)?);
    write!(out, "{}", disp.format(format)).ok()
}

/// Appends one line without its newline, such as `save "y": 32x32 f32`.
pub(crate) fn render_save(types: &[Type], payload: &[u8], out: &mut String) -> Option<()> {
    let (name, ArrayRef { outline, .. }) = decode_save(types, payload)?;
    match outline.out_of_bounds {
        true => write!(out, "save {name:?}: {}", OutOfBounds(&outline)).ok(),
        false => write!(out, "save {name:?}: {outline}").ok(),
    }
}
