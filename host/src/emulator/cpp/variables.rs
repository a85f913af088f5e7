//! A block's values of a C++ kernel's `__shared__` variables.
//!
//! Those are thread-local, so each worker has one set, at addresses that the
//! compiler has chosen. The blocks that a worker has under way take turns in that set.

use std::slice;
use std::sync::Arc;

use super::program::Program;
use crate::emulator::margins::{Fill, Placed};

/// One block's values of the variables.
#[derive(Default)]
pub(in crate::emulator) struct Variables {
    all: Vec<(Option<Arc<str>>, Placed)>,
    /// The values, one after another, while other blocks have the variables.
    kept: Vec<u8>,
}

impl Variables {
    pub(in crate::emulator) fn new(program: &Program) -> Self {
        Self {
            all: program.shared_variables(),
            kept: Vec::new(),
        }
    }

    pub(in crate::emulator) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Gives the variables the values that `keep` took, or else undefined ones.
    pub(in crate::emulator) fn enter(&mut self, fill: &Fill) {
        let mut kept = &self.kept[..];
        for (_, placed) in &self.all {
            placed.fill(fill);
            if let Some(value) = kept.split_off(..placed.array.len()) {
                // SAFETY: see `Program::shared_variables`, and no thread of the block is running.
                unsafe { start(placed).copy_from(value.as_ptr(), value.len()) };
            }
        }
        self.kept.clear();
    }

    /// Takes the values, for a block that makes way for another.
    pub(in crate::emulator) fn keep(&mut self) {
        for (_, placed) in &self.all {
            // SAFETY: as in `enter`.
            let value = unsafe { slice::from_raw_parts(start(placed), placed.array.len()) };
            self.kept.extend_from_slice(value);
        }
    }

    /// Each variable's name and place.
    pub(in crate::emulator) fn iter(&self) -> impl Iterator<Item = &(Option<Arc<str>>, Placed)> {
        self.all.iter()
    }
}

fn start(placed: &Placed) -> *mut u8 {
    placed.base.wrapping_add(placed.array.start)
}
