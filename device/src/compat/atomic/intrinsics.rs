//! The operations of [`mid`], with the ordering in the name. `volatile` means relaxed.
//!
//! # Safety
//! As for [`mid`].
#![allow(clippy::missing_safety_doc, reason = "see the module")]

use core::sync::atomic::Ordering;

use pastey::paste;

use super::mid;

macro_rules! fences {
    ($scope:ident $Scope:ident) => {
        fences!($scope: membar SeqCst, fence_sc SeqCst, fence_acqrel AcqRel);
    };
    ($scope:ident: $($name:ident $Order:ident),*) => {paste! {$(
        #[doc = concat!("A fence with the ordering `", stringify!($Order), "`.")]
        #[inline(always)]
        pub unsafe fn [<$name _ $scope>]() {
            mid::[<$scope _thread_fence>](Ordering::$Order);
        }
    )*}};
}

macro_rules! loads {
    ($scope:ident $Scope:ident $bits:literal $type:ident: $($order:ident $Order:ident),*) => {paste! {$(
        /// Reads the value.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn [<atomic_load_ $order _ $bits _ $scope>](ptr: *const $type) -> $type {
            // SAFETY: the caller's promise.
            unsafe { mid::[<atomic_load_ $bits _ $scope>](ptr.cast_mut(), Ordering::$Order) }
        }
    )*}};
}

macro_rules! stores {
    ($scope:ident $Scope:ident $bits:literal $type:ident: $($order:ident $Order:ident),*) => {paste! {$(
        /// Writes the value.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn [<atomic_store_ $order _ $bits _ $scope>](ptr: *mut $type, val: $type) {
            // SAFETY: the caller's promise.
            unsafe { mid::[<atomic_store_ $bits _ $scope>](ptr, Ordering::$Order, val) }
        }
    )*}};
}

/// Calls `$define!` with every ordering that an update can have.
macro_rules! in_each_order {
    ($define:ident $($rest:tt)*) => {
        $define!($($rest)*: relaxed Relaxed, volatile Relaxed, acquire Acquire, release Release, acqrel AcqRel);
    };
}

macro_rules! updates {
    ($scope:ident $name:ident $type:ident: $($order:ident $Order:ident),*) => {paste! {$(
        #[doc = concat!("Applies `", stringify!($name), "` with `val`, and gives the old value.")]
        #[inline(always)]
        #[track_caller]
        pub unsafe fn [<atomic_fetch_ $name _ $order _ $type _ $scope>](ptr: *mut $type, val: $type) -> $type {
            // SAFETY: the caller's promise.
            unsafe { mid::[<atomic_fetch_ $name _ $type _ $scope>](ptr, Ordering::$Order, val) }
        }
    )*}};
    ($scope:ident $Scope:ident $name:ident $type:ident $($unused:ident)*) => {
        in_each_order!(updates $scope $name $type);
    };
}

macro_rules! swaps {
    ($scope:ident $type:ident: $($order:ident $Order:ident),*) => {paste! {$(
        /// Writes `second_val` if the value has the bits of `first_val`, and gives the old value.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn [<atomic_fetch_cas_ $order _ $type _ $scope>](ptr: *mut $type, first_val: $type, second_val: $type) -> $type {
            // SAFETY: the caller's promise.
            unsafe { mid::[<atomic_compare_and_swap_ $type _ $scope>](ptr, first_val, second_val, Ordering::$Order) }
        }
    )*}};
    ($scope:ident $Scope:ident $type:ident $bits:ident) => {
        in_each_order!(swaps $scope $type);
    };
}

for_each_scope!(fences);
for_each_scope!(loads 32 u32: relaxed Relaxed, volatile Relaxed, acquire Acquire);
for_each_scope!(loads 64 u64: relaxed Relaxed, volatile Relaxed, acquire Acquire);
for_each_scope!(stores 32 u32: relaxed Relaxed, volatile Relaxed, release Release);
for_each_scope!(stores 64 u64: relaxed Relaxed, volatile Relaxed, release Release);
for_each_update!(updates);
for_each_type!(swaps);
