//! The text of `gdisp!` and `gsave!` records.

use std::fmt::Write;

use super::borrowed::{ArrayRef, OutOfBounds};
use super::disp::Disp;
use crate::cursor::Cursor;
use crate::types::Type;

/// A string that was sent whole.
pub(crate) fn decode_str<'a>(bytes: &mut Cursor<'a>) -> Option<&'a str> {
    let len = bytes.u64()?.try_into().ok()?;
    str::from_utf8(bytes.bytes(len)?).ok()
}

/// The name and the array of a `gsave!` record.
pub(super) fn decode_save<'a>(
    types: &[Type],
    payload: &'a [u8],
) -> Option<(&'a str, ArrayRef<'a>)> {
    let [Type::Str, ty] = types else {
        return None;
    };
    let mut bytes = Cursor::new(payload);
    Some((decode_str(&mut bytes)?, ArrayRef::decode(ty, &mut bytes)?))
}

/// Appends whole lines, or nothing for an empty array. `None` if the payload is damaged.
pub(crate) fn render_disp(ty: &Type, payload: &[u8], long: bool, out: &mut String) -> Option<()> {
    let mut bytes = Cursor::new(payload);
    if *ty == Type::Str {
        let text = decode_str(&mut bytes)?;
        out.extend([text, if text.is_empty() { "" } else { "\n" }]);
        return Some(());
    }
    let disp = Disp::new(ArrayRef::decode(ty, &mut bytes)?);
    write!(out, "{}", if long { disp.long() } else { disp }).ok()
}

/// Appends one line without its newline, such as `save "y": 32x32 f32`.
pub(crate) fn render_save(types: &[Type], payload: &[u8], out: &mut String) -> Option<()> {
    let (name, ArrayRef { header, .. }) = decode_save(types, payload)?;
    match header.out_of_bounds {
        true => write!(out, "save {name:?}: {}", OutOfBounds(&header)).ok(),
        false => write!(out, "save {name:?}: {header}").ok(),
    }
}
