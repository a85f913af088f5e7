//! What a C++ kernel needs that a Rust one doesn't.
//!
//! Its `__shared__` variables are thread-local, so each worker has one set, at addresses that the
//! compiler has chosen. The blocks that a worker has under way take turns in that set.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use super::margins::{Fill, Placed};

/// The C++ program whose kernel is emulated.
///
/// # Safety
/// The rooms that `shared_variables` gives are apart, each holds its variable, and they stay valid for
/// as long as the calling OS thread runs the launch. Only kernels use them.
pub unsafe trait CppProgram: Send + Sync {
    /// Where the calling OS thread has its `__shared__` variables.
    fn shared_variables(&self) -> Vec<SharedVariable>;
    /// False if the program may have others. Blocks then can't take turns on an OS thread.
    fn are_all_known(&self) -> bool;
    /// The frames on the stack with these addresses will never return.
    fn forget_frames(&self, stack: Range<usize>);
}

/// One `__shared__` variable. The ranges are offsets from `base`.
pub struct SharedVariable {
    /// `None` for dynamic shared memory.
    pub name: Option<Arc<str>>,
    /// An address that is aligned to a word.
    pub base: *mut u8,
    /// The variable itself.
    pub bytes: Range<usize>,
    /// The variable, and the unused bytes on each side of it.
    pub room: Range<usize>,
}

/// One block's values of the variables.
#[derive(Default)]
pub(super) struct Variables {
    all: Vec<(Option<Arc<str>>, Placed)>,
    /// The values, one after another, while other blocks have the variables.
    kept: Vec<u8>,
}

impl Variables {
    pub(super) fn new(program: &dyn CppProgram) -> Self {
        let place = |variable: SharedVariable| {
            let (base, array, room) = (variable.base, variable.bytes, variable.room);
            (variable.name, Placed { base, array, room })
        };
        Self {
            all: program.shared_variables().into_iter().map(place).collect(),
            kept: Vec::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Gives the variables the values that `keep` took, or else undefined ones.
    pub(super) fn enter(&mut self, fill: &Fill) {
        let mut kept = &self.kept[..];
        for (_, placed) in &self.all {
            placed.fill(fill);
            if let Some(value) = kept.split_off(..placed.array.len()) {
                // SAFETY: the promise of `CppProgram`, and no thread of the block is running.
                unsafe { start(placed).copy_from(value.as_ptr(), value.len()) };
            }
        }
        self.kept.clear();
    }

    /// Takes the values, for a block that makes way for another.
    pub(super) fn keep(&mut self) {
        for (_, placed) in &self.all {
            // SAFETY: as in `enter`.
            let value = unsafe { slice::from_raw_parts(start(placed), placed.array.len()) };
            self.kept.extend_from_slice(value);
        }
    }

    /// Each variable's name and place.
    pub(super) fn iter(&self) -> impl Iterator<Item = &(Option<Arc<str>>, Placed)> {
        self.all.iter()
    }
}

fn start(placed: &Placed) -> *mut u8 {
    placed.base.wrapping_add(placed.array.start)
}

/// The words for things that the two languages name differently.
pub(super) struct Names {
    pub(super) barrier: &'static str,
    pub(super) breakpoint: &'static str,
    /// Follows "set GPRINT_EARLY_RETURN=1".
    pub(super) early_return: &'static str,
}

pub(super) const RUST: Names = Names {
    barrier: "sync_threads",
    breakpoint: "gbreak!",
    early_return: " or call `Builder::early_return`",
};

pub(super) const CPP: Names = Names {
    barrier: "__syncthreads",
    breakpoint: "GBREAK",
    early_return: "",
};
