//! Atomic operations through raw pointers, with the ordering as an argument.
//!
//! A name ends in the threads for which it is atomic: `block`, `device` or `system`.
//!
//! # Safety
//! The pointer is live and aligned. Whatever else touches its value meanwhile does so atomically,
//! from within that scope.
#![allow(clippy::missing_safety_doc, reason = "see the module")]

use core::ops::Neg;
use core::sync::atomic::Ordering;

use bytemuck::cast;
use pastey::paste;

use crate::arch::atomics::{Scope, Update, Word, fence};

macro_rules! fences {
    ($scope:ident $Scope:ident) => {
        paste! {
            /// Orders this thread's accesses. `Relaxed` does nothing.
            #[inline(always)]
            pub fn [<$scope _thread_fence>](ordering: Ordering) {
                fence(ordering, Scope::$Scope);
            }
        }
    };
}

macro_rules! accesses {
    ($scope:ident $Scope:ident $bits:literal $type:ident) => {
        paste! {
            /// Reads the value. It panics if `ordering` releases.
            #[inline(always)]
            #[track_caller]
            pub unsafe fn [<atomic_load_ $bits _ $scope>](ptr: *mut $type, ordering: Ordering) -> $type {
                // SAFETY: the caller's promise.
                unsafe { Word::load(ptr, ordering, Scope::$Scope) }
            }

            /// Writes the value. It panics if `ordering` acquires.
            #[inline(always)]
            #[track_caller]
            pub unsafe fn [<atomic_store_ $bits _ $scope>](ptr: *mut $type, ordering: Ordering, val: $type) {
                // SAFETY: the caller's promise.
                unsafe { Word::store(ptr, val, ordering, Scope::$Scope) }
            }
        }
    };
}

macro_rules! updates {
    ($scope:ident $Scope:ident $name:ident $type:ident $bits:ident $update:ident $($negate:ident)?) => {
        paste! {
            #[doc = concat!("Applies `", stringify!($name), "` with `val`, and gives the old value.")]
            #[inline(always)]
            #[track_caller]
            pub unsafe fn [<atomic_fetch_ $name _ $type _ $scope>](ptr: *mut $type, ordering: Ordering, val: $type) -> $type {
                // SAFETY: the caller's promise.
                cast(unsafe { <$bits>::update(ptr.cast(), Update::$update, cast(val$(.$negate())?), ordering, Scope::$Scope) })
            }
        }
    };
}

macro_rules! swaps {
    ($scope:ident $Scope:ident $type:ident $bits:ident) => {
        paste! {
            /// Writes `new` if the value has the bits of `current`, and gives the old value.
            #[inline(always)]
            #[track_caller]
            pub unsafe fn [<atomic_compare_and_swap_ $type _ $scope>](ptr: *mut $type, current: $type, new: $type, ordering: Ordering) -> $type {
                // SAFETY: the caller's promise.
                cast(unsafe { <$bits>::update(ptr.cast(), Update::ExchangeIf(cast(current)), cast(new), ordering, Scope::$Scope) })
            }
        }
    };
}

for_each_scope!(fences);
for_each_scope!(accesses 32 u32);
for_each_scope!(accesses 64 u64);
for_each_update!(updates);
for_each_type!(swaps);
