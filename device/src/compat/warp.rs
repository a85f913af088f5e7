//! What the 32 lanes of a warp do together.
//!
//! Most of these take a `mask` of lanes, and wait until each of them has made the same call or has
//! exited. They are the same code under both compilers: `cuda_std`'s upward shuffle moves nothing,
//! and its matches cut a float to an integer.
//!
//! # Safety
//! The calling lane is in `mask`. Every lane of `mask` that has not exited makes the same call, with
//! the same mask. The emulator reports a launch that breaks either rule.
#![allow(clippy::missing_safety_doc, reason = "see the module")]

use crate::arch::threads;
pub use crate::arch::threads::{WarpReductionOp, WarpShuffleMode};

/// The thread's place in its warp, from 0 to 31.
#[inline(always)]
pub fn lane_id() -> u32 {
    threads::lane()
}

/// The lanes that happen to be executing this together. It waits for none.
#[inline(always)]
#[track_caller]
pub fn activemask() -> u32 {
    threads::active_lanes()
}

/// Waits for the lanes, and makes their writes visible to each other: CUDA's `__syncwarp`.
#[inline(always)]
#[track_caller]
pub unsafe fn sync_warp(mask: u32) {
    // SAFETY: the caller's promise.
    unsafe { threads::sync_warp(mask) }
}

/// Whether `predicate` is true in all the lanes.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_all(mask: u32, predicate: bool) -> bool {
    // SAFETY: the caller's promise.
    unsafe { threads::vote_all(mask, predicate) != 0 }
}

/// Whether `predicate` is true in any of the lanes.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_any(mask: u32, predicate: bool) -> bool {
    // SAFETY: the caller's promise.
    unsafe { threads::vote_any(mask, predicate) != 0 }
}

/// The mask of the lanes in which `predicate` is true.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_ballot(mask: u32, predicate: bool) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { threads::ballot(mask, predicate) }
}

/// Combines the lanes' values, and gives each the result. It is one instruction from sm_80 on, and
/// shuffles before that.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_reduce<T: WarpReduceValue>(mask: u32, value: T, op: WarpReductionOp) -> T {
    // SAFETY: the caller's promise.
    unsafe { T::reduce(mask, value, op) }
}

/// A type that [`warp_reduce`] takes.
pub trait WarpReduceValue: Sized {
    /// As [`warp_reduce`].
    #[track_caller]
    unsafe fn reduce(mask: u32, value: Self, op: WarpReductionOp) -> Self;
}

impl WarpReduceValue for u32 {
    #[inline(always)]
    unsafe fn reduce(mask: u32, value: Self, op: WarpReductionOp) -> Self {
        // SAFETY: the caller's promise.
        unsafe { threads::reduce(mask, value, op) }
    }
}

impl WarpReduceValue for i32 {
    #[inline(always)]
    unsafe fn reduce(mask: u32, value: Self, op: WarpReductionOp) -> Self {
        // SAFETY: the caller's promise.
        unsafe { threads::reduce_signed(mask, value, op) }
    }
}

/// The mask of the lanes whose `value` has the same bits as this lane's.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_match_any<T: WarpMatchValue>(mask: u32, value: T) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { T::match_any(mask, value) }
}

/// The mask of the lanes that took part, if `value` has the same bits in all of them.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_match_all<T: WarpMatchValue>(mask: u32, value: T) -> Option<u32> {
    // SAFETY: the caller's promise.
    unsafe { T::match_all(mask, value) }
}

/// A type that [`warp_match_any`] and [`warp_match_all`] take.
pub trait WarpMatchValue: Sized {
    /// As [`warp_match_any`].
    #[track_caller]
    unsafe fn match_any(mask: u32, value: Self) -> u32;
    /// As [`warp_match_all`].
    #[track_caller]
    unsafe fn match_all(mask: u32, value: Self) -> Option<u32>;
}

macro_rules! match_values {
    ($($type:ty as $bits:ty),*) => {$(
        impl WarpMatchValue for $type {
            #[inline(always)]
            unsafe fn match_any(mask: u32, value: Self) -> u32 {
                let bits = <$bits>::from_ne_bytes(value.to_ne_bytes());
                // SAFETY: the caller's promise.
                unsafe { threads::match_any(mask, bits.into(), size_of::<Self>() == 8) }
            }

            #[inline(always)]
            unsafe fn match_all(mask: u32, value: Self) -> Option<u32> {
                let bits = <$bits>::from_ne_bytes(value.to_ne_bytes());
                // SAFETY: the caller's promise.
                let lanes = unsafe { threads::match_all(mask, bits.into(), size_of::<Self>() == 8) };
                (lanes != 0).then_some(lanes)
            }
        }
    )*};
}

match_values!(u32 as u32, i32 as u32, f32 as u32);
match_values!(u64 as u64, i64 as u64, f64 as u64);

macro_rules! shuffles {
    ($($(#[$doc:meta])* $name:ident($operand:ident) = $mode:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// The warp is cut into segments of `width` lanes. The flag says whether the source lane was
        /// in range; if not, the lane gets its own value back. From a lane that takes no part, the
        /// value is undefined, and on the emulator depends on the schedule.
        ///
        /// # Panics
        /// Unless `width` is a power of two, up to 32.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn $name<T: WarpShuffleValue>(mask: u32, value: T, $operand: u32, width: u32) -> (T, bool) {
            // SAFETY: the caller's promise.
            unsafe { T::shuffle(WarpShuffleMode::$mode, mask, value, $operand, width) }
        }
    )*};
}

shuffles! {
    /// The value of lane `idx` of this lane's segment: CUDA's `__shfl_sync`.
    warp_shuffle_idx(idx) = Idx;
    /// The value of the lane `delta` below: CUDA's `__shfl_up_sync`.
    warp_shuffle_up(delta) = Up;
    /// The value of the lane `delta` above: CUDA's `__shfl_down_sync`.
    warp_shuffle_down(delta) = Down;
    /// The value of lane `lane_id() ^ lane_mask`: CUDA's `__shfl_xor_sync`.
    warp_shuffle_xor(lane_mask) = Xor;
}

/// A type that the shuffles take.
pub trait WarpShuffleValue: Sized {
    /// The shuffle that `mode` names, with `b` as its lane, distance or lane mask.
    #[track_caller]
    unsafe fn shuffle(
        mode: WarpShuffleMode,
        mask: u32,
        value: Self,
        b: u32,
        width: u32,
    ) -> (Self, bool);
}

impl WarpShuffleValue for u32 {
    #[inline(always)]
    unsafe fn shuffle(
        mode: WarpShuffleMode,
        mask: u32,
        value: Self,
        b: u32,
        width: u32,
    ) -> (Self, bool) {
        assert!(
            width.is_power_of_two() && width <= 32,
            "a shuffle's width must be 1, 2, 4, 8, 16 or 32"
        );
        // SAFETY: the caller's promise.
        unsafe { threads::shuffle(mode, mask, value, b, width) }
    }
}

/// A type that is shuffled as another, or as two halves.
macro_rules! shuffle_values {
    ($($type:ty as $half:ty, twice;)*) => {$(
        impl WarpShuffleValue for $type {
            #[inline(always)]
            unsafe fn shuffle(mode: WarpShuffleMode, mask: u32, value: Self, b: u32, width: u32) -> (Self, bool) {
                // SAFETY: the caller's promise.
                let ((low, in_range), (high, _)) = unsafe {(
                    <$half>::shuffle(mode, mask, value as $half, b, width),
                    <$half>::shuffle(mode, mask, (value >> <$half>::BITS) as $half, b, width),
                )};
                (Self::from(high) << <$half>::BITS | Self::from(low), in_range)
            }
        }
    )*};
    ($($type:ty as $carrier:ty: $pack:expr, $unpack:expr;)*) => {$(
        impl WarpShuffleValue for $type {
            #[inline(always)]
            unsafe fn shuffle(mode: WarpShuffleMode, mask: u32, value: Self, b: u32, width: u32) -> (Self, bool) {
                // SAFETY: the caller's promise.
                let (moved, in_range) = unsafe { <$carrier>::shuffle(mode, mask, $pack(value), b, width) };
                ($unpack(moved), in_range)
            }
        }
    )*};
}

shuffle_values! {
    u64 as u32, twice;
    u128 as u64, twice;
}
shuffle_values! {
    u8 as u32: u32::from, |word| word as u8;
    u16 as u32: u32::from, |word| word as u16;
    i8 as u8: i8::cast_unsigned, u8::cast_signed;
    i16 as u16: i16::cast_unsigned, u16::cast_signed;
    i32 as u32: i32::cast_unsigned, u32::cast_signed;
    i64 as u64: i64::cast_unsigned, u64::cast_signed;
    i128 as u128: i128::cast_unsigned, u128::cast_signed;
    f32 as u32: f32::to_bits, f32::from_bits;
    f64 as u64: f64::to_bits, f64::from_bits;
}
#[cfg(feature = "half")]
shuffle_values! {
    half::f16 as u16: half::f16::to_bits, half::f16::from_bits;
    half::bf16 as u16: half::bf16::to_bits, half::bf16::from_bits;
}
