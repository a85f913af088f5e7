//! Finds the scalars and strings in a record without decoding all of it.
//!
//! A string's length varies, so strings divide a record into segments. Within a segment, offsets are
//! the same in every record.

use crate::util::ByteReader;
use crate::value::{Type, Value, decode_leaf, string};

/// The most segments in a record. Arguments beyond them are found by decoding the whole record.
pub(super) const MAX_SEGMENTS: usize = 8;

/// An argument that a placeholder uses: as its value, its width or its precision.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub(super) index: usize,
    /// Where it is in a record, if that is known without decoding: only for a scalar or string, with
    /// nothing but strings and fixed sizes before it.
    pub(super) location: Option<Location>,
}

/// Where a value starts in a record.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Location {
    segment: usize,
    offset: usize,
}

/// One record's arguments.
pub(super) struct Arguments<'a> {
    pub(super) types: &'a [Type],
    /// The payload from the start of each segment.
    pub(super) segments: &'a [&'a [u8]],
    /// The decoded arguments. Empty if every operand that is used has a location.
    pub(super) values: &'a [Value],
}

/// Each argument's operand, and the location of each string that ends a segment.
pub(super) fn operands(types: &[Type]) -> (Vec<Operand>, Vec<Location>) {
    let (mut next, mut strings) = (Some(Location::default()), Vec::new());
    let operand = |(index, ty): (usize, &Type)| {
        let location = next.filter(|_| matches!(ty, Type::Scalar(_) | Type::Str));
        next = next.and_then(|location| match ty {
            Type::Str if location.segment + 1 < MAX_SEGMENTS => {
                strings.push(location);
                Some(Location {
                    segment: location.segment + 1,
                    offset: 0,
                })
            }
            _ => Some(Location {
                offset: ty.size()?.checked_add(location.offset)?,
                ..location
            }),
        });
        Operand { index, location }
    };
    (types.iter().enumerate().map(operand).collect(), strings)
}

pub(super) fn segments<'a>(
    strings: &[Location],
    payload: &'a [u8],
) -> Option<[&'a [u8]; MAX_SEGMENTS]> {
    let mut segments = [payload; MAX_SEGMENTS];
    for location in strings {
        let mut bytes = location.bytes(&segments)?;
        string(&mut bytes)?;
        segments[location.segment + 1] = bytes.rest();
    }
    Some(segments)
}

impl Location {
    #[inline(always)]
    pub(super) fn bytes<'a>(self, segments: &[&'a [u8]]) -> Option<ByteReader<'a>> {
        Some(ByteReader::new(
            segments.get(self.segment)?.get(self.offset..)?,
        ))
    }
}

impl Arguments<'_> {
    pub(super) fn with<T>(&self, operand: Operand, f: impl FnOnce(&Value) -> T) -> Option<T> {
        if let Some(value) = self.values.get(operand.index) {
            return Some(f(value));
        }
        let mut bytes = operand.location?.bytes(self.segments)?;
        Some(f(&decode_leaf(self.types.get(operand.index)?, &mut bytes)?))
    }
}
