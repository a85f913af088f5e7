//! A kernel's own atomic operations, in any memory space.

use core::sync::atomic::Ordering;

#[cfg(not(target_os = "cuda"))]
mod emulated;
#[cfg(not(target_os = "cuda"))]
pub use emulated::fence;

#[cfg(target_os = "cuda")]
mod ptx;
#[cfg(target_os = "cuda")]
pub use ptx::fence;

/// The threads for which an operation is atomic and ordered.
#[derive(Clone, Copy)]
pub enum Scope {
    Block,
    Device,
    System,
}

/// What an operation does with the old value and its operand.
#[derive(Clone, Copy)]
pub enum Update<Word> {
    And,
    Or,
    Xor,
    Exchange,
    /// Stores the operand if the old value is this one.
    ExchangeIf(Word),
    Add,
    AddFloat,
    Min,
    MinSigned,
    Max,
    MaxSigned,
}

/// The bits of a 32-bit or 64-bit value.
///
/// In each method, `word` is live and aligned, and nothing touches it meanwhile but atomically,
/// within `scope`. A load panics at a releasing order, and a store at an acquiring one.
#[allow(clippy::missing_safety_doc, reason = "see the trait")]
pub trait Word: Copy {
    unsafe fn load(word: *mut Self, order: Ordering, scope: Scope) -> Self;
    unsafe fn store(word: *mut Self, value: Self, order: Ordering, scope: Scope);
    /// Gives the old value.
    unsafe fn update(
        word: *mut Self,
        update: Update<Self>,
        operand: Self,
        order: Ordering,
        scope: Scope,
    ) -> Self;
}
