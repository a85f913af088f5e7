//! `{:?}` of an array: nested lists, the first index outermost.

use std::fmt;

use super::Array;
use super::borrowed::{ArrayRef, OutOfBounds};

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let array = self.borrowed();
        if array.outline.out_of_bounds {
            return write!(f, "{}", OutOfBounds(&array.outline));
        }
        // An empty array prints as `[]` whatever its shape, since its other extents could be of any
        // size.
        if array.bytes.is_empty() {
            return f.write_str("[]");
        }
        let strides = array.outline.strides();
        Nested {
            array: &array,
            strides: &strides,
            dimension: 0,
            position: 0,
        }
        .fmt(f)
    }
}

#[derive(Clone, Copy)]
struct Nested<'a> {
    array: &'a ArrayRef<'a>,
    strides: &'a [usize],
    dimension: usize,
    position: usize,
}

impl fmt::Debug for Nested<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outline = &self.array.outline;
        if let Some(&extent) = outline.shape.get(self.dimension) {
            let entries = (0..extent).map(|index| Self {
                dimension: self.dimension + 1,
                position: self.position + index * self.strides[self.dimension],
                ..*self
            });
            return f.debug_list().entries(entries).finish();
        }
        self.array.exact_value(self.position).fmt(f)
    }
}
