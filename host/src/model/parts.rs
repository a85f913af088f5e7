//! The parts of sites and records that the viewer reads directly, for speed.

use std::sync::Arc;

use gprint_wire::types::Scalar;

use super::{Focus, Kind, Record, Site};
use crate::value::Type;

/// The most numbers in a record that is read as columns.
const MAX_COLUMNS: usize = 256;

/// A number, `bool` or pointer that is at the same place in all of a site's records.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Column {
    /// Its type, which has at most 64 bits.
    pub scalar: Scalar,
    /// Where it starts in a record, in bytes.
    pub offset: usize,
    /// The index of the argument that it is the whole of, if it is no field or element.
    pub argument: Option<usize>,
}

/// A site's values in order, if all of them are columns.
pub fn columns(site: &Site) -> Option<Vec<Column>> {
    fn add(ty: &Type, argument: Option<usize>, columns: &mut Vec<Column>) -> Option<()> {
        let mut add_part = |part: &Type| add(part, None, columns);
        match ty {
            Type::Scalar(scalar)
                if scalar.size() <= 8 && !matches!(scalar, Scalar::Char | Scalar::CChar) =>
            {
                let end = |last: &Column| last.offset + last.scalar.size();
                columns.push(Column {
                    scalar: *scalar,
                    offset: columns.last().map_or(0, end),
                    argument,
                });
                (columns.len() <= MAX_COLUMNS).then_some(())
            }
            Type::Array(len, element) if element.size()? > 0 => {
                (0..*len).try_for_each(|_| add_part(element))
            }
            Type::Complex(part) if part.size()? > 0 => (0..2).try_for_each(|_| add_part(part)),
            Type::Tuple(members) => members.iter().try_for_each(add_part),
            Type::Struct(variant) => (variant.fields.iter()).try_for_each(|(_, ty)| add_part(ty)),
            Type::Styled(_, inner) if matches!(**inner, Type::Struct(_)) => add_part(inner),
            _ => None,
        }
    }
    // These give their values as an array, in another order.
    if matches!(site.kind(), Kind::Disp | Kind::Save) {
        return None;
    }
    let mut columns = Vec::new();
    for (argument, ty) in site.types.iter().enumerate() {
        add(ty, Some(argument), &mut columns)?;
    }
    Some(columns)
}

/// Whether equal words are equal values at the two sites, which are of one kind.
pub fn have_same_types(a: &Site, b: &Site) -> bool {
    a.types == b.types
}

/// A record's values as the kernel wrote them.
#[inline]
pub fn record_words(record: &Record) -> &[u64] {
    &record.words
}

/// A record from the same site and thread, with other values.
pub fn with_words(record: &Record, words: Vec<u64>) -> Record {
    Record {
        site: Arc::clone(&record.site),
        launch: Arc::clone(&record.launch),
        words,
        ..*record
    }
}

/// Appends what a record displays as.
#[inline]
pub fn write_message(record: &Record, out: &mut String) {
    record.write_message(out);
}

/// Appends a whole line for each of a batch's records, if there is a quick way for all of them.
/// Otherwise it returns false, and leaves `out` as it was.
pub fn write_lines(site: &Site, payload: &[u64], records: usize, out: &mut String) -> bool {
    site.render_lines(payload, records, out).is_some()
}

/// Whether the focus picks either all of a warp's lanes or none.
pub fn picks_whole_warps(focus: &Focus) -> bool {
    focus.picks_whole_warps()
}
