//! On a CPU, where every scope is the whole system. After each access the block's other threads may
//! run, so a thread can spin on one.

use core::sync::atomic::{self, AtomicU32, AtomicU64, Ordering};

use super::{Scope, Update, Word};
use crate::arch::emulation::{Atomic, Block, SourceLine, with};
use crate::arch::threads::give_way;

pub fn fence(order: Ordering, _scope: Scope) {
    if order != Ordering::Relaxed {
        atomic::fence(order);
    }
    note_release(order);
}

fn note_release(order: Ordering) {
    if !matches!(order, Ordering::Relaxed | Ordering::Acquire) {
        with(|machine| machine.block().map(Block::fence));
    }
}

/// Tells the emulator of an operation that is about to be done.
#[track_caller]
fn note<Word>(word: *mut Word, kind: Atomic) {
    let (bytes, at) = (
        word.addr()..word.addr() + size_of::<Word>(),
        SourceLine::caller(),
    );
    with(|machine| machine.block().map(|block| block.atomic(bytes, kind, at)));
}

macro_rules! words {
    ($($word:ty, $signed:ty, $float:ty, $atomic:ty;)*) => {$(
        impl Word for $word {
            #[track_caller]
            unsafe fn load(word: *mut Self, order: Ordering, _scope: Scope) -> Self {
                note(word, Atomic::Load);
                // SAFETY: the caller's promise.
                let value = unsafe { <$atomic>::from_ptr(word) }.load(order);
                give_way(true);
                value
            }

            #[track_caller]
            unsafe fn store(word: *mut Self, value: Self, order: Ordering, _scope: Scope) {
                note_release(order);
                note(word, Atomic::Store);
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(word) }.store(value, order);
                give_way(false);
            }

            #[track_caller]
            unsafe fn update(word: *mut Self, update: Update<Self>, operand: Self, order: Ordering, _scope: Scope) -> Self {
                note_release(order);
                note(word, match update {
                    Update::Exchange => Atomic::Store,
                    Update::Add | Update::AddFloat | Update::Xor => Atomic::Count,
                    _ => Atomic::Combine,
                });
                let new = |old: Self| match update {
                    Update::And => old & operand,
                    Update::Or => old | operand,
                    Update::Xor => old ^ operand,
                    Update::Exchange => operand,
                    Update::ExchangeIf(expected) => if old == expected { operand } else { old },
                    Update::Add => old.wrapping_add(operand),
                    Update::AddFloat => (<$float>::from_bits(old) + <$float>::from_bits(operand)).to_bits(),
                    Update::Min => old.min(operand),
                    Update::MinSigned => (old as $signed).min(operand as $signed) as Self,
                    Update::Max => old.max(operand),
                    Update::MaxSigned => (old as $signed).max(operand as $signed) as Self,
                };
                // SAFETY: the caller's promise.
                let word = unsafe { <$atomic>::from_ptr(word) };
                // The strongest order serves for any that the kernel asks for.
                let (Ok(old) | Err(old)) = word.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |old| Some(new(old)));
                give_way(new(old) == old);
                old
            }
        }
    )*};
}

words! {
    u32, i32, f32, AtomicU32;
    u64, i64, f64, AtomicU64;
}
