//! The lengths of strings and slices, which may have been cut.

use std::fmt::{self, Debug, Formatter};

use gprint_wire::types::CUT;

use crate::util::ByteReader;

/// The bytes of a string that were sent, and how many more there were. A character that the cut has
/// split counts among the latter.
pub(crate) fn string<'a>(bytes: &mut ByteReader<'a>) -> Option<(&'a [u8], u64)> {
    let (sent, missing) = length(bytes)?;
    let text = bytes.bytes(sent.try_into().ok()?)?;
    let starts_a_character = |len: &usize| {
        let error = str::from_utf8(&text[text.len() - len..]).err();
        error.is_some_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    let split = match missing {
        0 => 0,
        _ => (1..=text.len().min(3))
            .find(starts_a_character)
            .unwrap_or(0),
    };
    Some((&text[..text.len() - split], missing + split as u64))
}

/// How many elements were sent, and how many more there were.
pub(crate) fn length(bytes: &mut ByteReader<'_>) -> Option<(u64, u64)> {
    let len = bytes.u64()?;
    if len & CUT == 0 {
        return Some((len, 0));
    }
    let sent = bytes.u32()?.into();
    Some((sent, (len & !CUT).checked_sub(sent)?))
}

/// The mark at the end of a value that was cut, such as `... <5 more bytes>`: the count and its unit.
pub(crate) struct Missing(pub(crate) u64, pub(crate) &'static str);

impl Debug for Missing {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(count, unit) = self;
        let plural = if *count == 1 { "" } else { "s" };
        write!(f, "... <{count} more {unit}{plural}>")
    }
}
