//! The calls by which an emulated thread has come to where it is.

use std::cell::RefCell;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// How many paths an OS thread remembers.
const MAX_KNOWN: usize = 256;

/// Places are in bytes below the stack's end, so they are the same for every emulated thread.
#[derive(Hash)]
struct Path {
    /// The place of the innermost frame.
    depth: usize,
    /// Each return address, after the place where x86-64 keeps it.
    returns: Vec<(usize, usize)>,
}

thread_local! {
    /// Unwinding takes some 10 µs, so a path is first looked for among these.
    static KNOWN: RefCell<Vec<Path>> = const { RefCell::new(Vec::new()) };
}

/// A hash of the return addresses on the stack that lies between these two addresses.
///
/// # Safety
/// The caller runs on that stack.
#[inline(never)]
pub(super) unsafe fn hash([start, end]: [usize; 2]) -> u64 {
    let here = std::hint::black_box(&raw const start).addr();
    let depth = end - here;
    let is_on_stack = |&(place, address): &(usize, usize)| {
        let word = std::ptr::with_exposed_provenance::<usize>(end - place);
        // SAFETY: no place is deeper than `depth`, so the word is in a live frame.
        unsafe { word.read_volatile() == address }
    };
    let is_taken = |path: &Path| path.depth == depth && path.returns.iter().all(is_on_stack);
    let known = KNOWN.with_borrow(|known| known.iter().find(|path| is_taken(path)).map(hash_of));
    if let Some(hash) = known {
        return hash;
    }
    let mut returns = Vec::new();
    backtrace::trace(|frame| {
        let word = frame.sp().addr().wrapping_sub(size_of::<usize>());
        if (here..end).contains(&word) {
            returns.push((end - word, frame.ip().addr()));
        }
        // The trace would go on into the scheduler's frames.
        (start..end).contains(&word)
    });
    let path = Path { depth, returns };
    let hash = hash_of(&path);
    if is_taken(&path) {
        KNOWN.with_borrow_mut(|known| {
            known.truncate(MAX_KNOWN - 1);
            known.push(path);
        });
    }
    hash
}

fn hash_of(path: &Path) -> u64 {
    FxBuildHasher.hash_one(path)
}
