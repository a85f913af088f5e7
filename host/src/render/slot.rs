//! Finds the scalars and strings in a record without decoding all of it.
//!
//! Strings part a record into stretches. Within a stretch, offsets are the same in every record.

use crate::cursor::Cursor;
use crate::types::Type;
use crate::value::{Value, decode_leaf, string};

/// What lies beyond this many stretches is decoded.
pub(super) const MAX_STRETCHES: usize = 8;

/// Where an argument is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) index: usize,
    /// Only for a scalar or string, with nothing but strings and fixed sizes before it.
    pub(super) place: Option<Place>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    stretch: usize,
    offset: usize,
}

/// One record's arguments.
pub(super) struct Arguments<'a> {
    pub(super) types: &'a [Type],
    /// The payload from the start of each stretch.
    pub(super) stretches: &'a [&'a [u8]],
    /// Empty if every slot that is used has a place.
    pub(super) values: &'a [Value],
}

/// Each argument's slot, and the place of each string that ends a stretch.
pub(super) fn slots(types: &[Type]) -> (Vec<Slot>, Vec<Place>) {
    let (mut next, mut strings) = (Some(Place::default()), Vec::new());
    let slot = |(index, ty): (usize, &Type)| {
        let place = next.filter(|_| matches!(ty, Type::Scalar(_) | Type::Str));
        next = next.and_then(|place| match ty {
            Type::Str if place.stretch + 1 < MAX_STRETCHES => {
                strings.push(place);
                Some(Place {
                    stretch: place.stretch + 1,
                    offset: 0,
                })
            }
            _ => Some(Place {
                offset: ty.size()?.checked_add(place.offset)?,
                ..place
            }),
        });
        Slot { index, place }
    };
    (types.iter().enumerate().map(slot).collect(), strings)
}

pub(super) fn stretches<'a>(
    strings: &[Place],
    payload: &'a [u8],
) -> Option<[&'a [u8]; MAX_STRETCHES]> {
    let mut stretches = [payload; MAX_STRETCHES];
    for place in strings {
        let mut bytes = place.bytes(&stretches)?;
        string(&mut bytes)?;
        stretches[place.stretch + 1] = bytes.rest();
    }
    Some(stretches)
}

impl Place {
    #[inline(always)]
    pub(super) fn bytes<'a>(self, stretches: &[&'a [u8]]) -> Option<Cursor<'a>> {
        Some(Cursor::new(
            stretches.get(self.stretch)?.get(self.offset..)?,
        ))
    }
}

impl Arguments<'_> {
    pub(super) fn with<T>(&self, slot: Slot, f: impl FnOnce(&Value) -> T) -> Option<T> {
        if let Some(value) = self.values.get(slot.index) {
            return Some(f(value));
        }
        let mut bytes = slot.place?.bytes(self.stretches)?;
        Some(f(&decode_leaf(self.types.get(slot.index)?, &mut bytes)?))
    }
}
