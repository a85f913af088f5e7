//! Stands in for `program` in a build that can't emulate C++.

use std::ops::Range;
use std::sync::Arc;

use crate::emulator::margins::Placed;

/// A type that has no value.
pub(crate) enum Program {}

impl Program {
    pub(super) fn shared_variables(&self) -> Vec<(Option<Arc<str>>, Placed)> {
        match *self {}
    }

    pub(crate) fn are_all_known(&self) -> bool {
        match *self {}
    }

    pub(crate) fn forget_frames(&self, _: Range<usize>) {
        match *self {}
    }
}
