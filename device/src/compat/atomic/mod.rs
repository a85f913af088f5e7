//! Atomic floats, and in [`mid`] and [`intrinsics`] atomic operations through raw pointers.
//!
//! They are the same code under both compilers: several of `cuda_std`'s orderings and fences are
//! invalid PTX. On the emulator each lets the block's other threads run, which `core`'s atomics
//! can't do.

#[macro_use]
mod table;

pub mod intrinsics;
pub mod mid;

use core::cell::UnsafeCell;
use core::sync::atomic::Ordering;

use pastey::paste;

macro_rules! atomic_floats {
    ($($(#[$doc:meta])* $name:ident($float:ident, $bits:literal, $scope:ident) [$($unsafety:tt)*];)*) => {$(paste! {
        $(#[$doc])*
        #[repr(transparent)]
        pub struct $name(UnsafeCell<$float>);

        // SAFETY: every access through a shared reference is atomic.
        unsafe impl Sync for $name {}

        #[allow(clippy::missing_safety_doc, reason = "see the type")]
        impl $name {
            /// Holds this value.
            #[inline(always)]
            pub const fn new(v: $float) -> Self {
                Self(UnsafeCell::new(v))
            }

            /// The value that it holds.
            #[inline(always)]
            pub fn into_inner(self) -> $float {
                self.0.into_inner()
            }

            /// Reads the value. It panics if `order` releases.
            #[inline(always)]
            #[track_caller]
            pub $($unsafety)* fn load(&self, order: Ordering) -> $float {
                // SAFETY: the cell is live, and is only touched atomically, within the scope.
                <$float>::from_bits(unsafe { mid::[<atomic_load_ $bits _ $scope>](self.0.get().cast(), order) })
            }

            /// Writes the value. It panics if `order` acquires.
            #[inline(always)]
            #[track_caller]
            pub $($unsafety)* fn store(&self, val: $float, order: Ordering) {
                // SAFETY: as in `load`.
                unsafe { mid::[<atomic_store_ $bits _ $scope>](self.0.get().cast(), order, val.to_bits()) }
            }

            atomic_floats!(@update $float $scope [$($unsafety)*] add "Adds `val`");
            atomic_floats!(@update $float $scope [$($unsafety)*] sub "Subtracts `val`");
            atomic_floats!(@update $float $scope [$($unsafety)*] and "Keeps the bits that `val` has");
            atomic_floats!(@update $float $scope [$($unsafety)*] or "Sets the bits that `val` has");
            atomic_floats!(@update $float $scope [$($unsafety)*] xor "Flips the bits that `val` has");
        }
    })*};
    (@update $float:ident $scope:ident [$($unsafety:tt)*] $operation:ident $doc:literal) => {paste! {
        #[doc = concat!($doc, ", and gives the old value.")]
        #[inline(always)]
        #[track_caller]
        pub $($unsafety)* fn [<fetch_ $operation>](&self, val: $float, order: Ordering) -> $float {
            // SAFETY: as in `load`.
            unsafe { mid::[<atomic_fetch_ $operation _ $float _ $scope>](self.0.get(), order, val) }
        }
    }};
}

atomic_floats! {
    /// An `f32` that the threads of a GPU share.
    AtomicF32(f32, 32, device) [];
    /// An `f64` that the threads of a GPU share.
    AtomicF64(f64, 64, device) [];
    /// An `f32` that the threads of a block share. Using it from two blocks is a data race.
    BlockAtomicF32(f32, 32, block) [unsafe];
    /// An `f64` that the threads of a block share. Using it from two blocks is a data race.
    BlockAtomicF64(f64, 64, block) [unsafe];
    /// An `f32` that the host and all GPUs share.
    SystemAtomicF32(f32, 32, system) [];
    /// An `f64` that the host and all GPUs share.
    SystemAtomicF64(f64, 64, system) [];
}
