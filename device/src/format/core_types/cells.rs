//! Cells, atomics, and the wrappers that print as what they hold.

use core::ops::Deref;
use core::sync::atomic;
use core::{cell, num, pin};

use super::{Borrowed, Either, Uninit};
use crate::format::pointer::Pointer;
use crate::{Format, spec};

/// A relaxed load. rust-cuda makes an atomic `or` of `core`'s, which it can't compile for fewer than
/// 32 bits, and which faults on a thread's own stack.
macro_rules! load {
    ($atomic:ident) => {{
        #[cfg(target_os = "cuda")]
        // SAFETY: the atomic is live and aligned, and PTX defines a volatile load as a relaxed one.
        let value = unsafe { $atomic.as_ptr().read_volatile() };
        #[cfg(not(target_os = "cuda"))]
        let value = $atomic.load(atomic::Ordering::Relaxed);
        value
    }};
}

#[diagnostic::do_not_recommend]
impl<T> Pointer for atomic::AtomicPtr<T> {
    type Target = T;

    #[inline(always)]
    fn address(&self) -> *const T {
        load!(self)
    }
}

#[derive(Format)]
struct Cell<T> {
    value: T,
}

#[derive(Format)]
struct RefCell<T> {
    value: T,
}

#[derive(Format)]
struct OnceCell<T>(T);

#[derive(Format)]
struct UnsafeCell {
    #[gprint(skip)]
    _value: (),
}

mirrors! {
    [T: Format + Copy] cell::Cell<T> => Cell<T>, |cell| Cell { value: cell.get() };
    [T: Format + ?Sized] cell::RefCell<T> => Either<RefCell<cell::Ref<'_, T>>, RefCell<Borrowed>>, |cell| match cell.try_borrow() {
        Ok(value) => Either::First(RefCell { value }),
        Err(_) => Either::Second(RefCell { value: Borrowed }),
    };
    [T: Format] cell::OnceCell<T> => Either<OnceCell<&T>, OnceCell<Uninit>>, |cell| match cell.get() {
        Some(value) => Either::First(OnceCell(value)),
        None => Either::Second(OnceCell(Uninit)),
    };
    [T: ?Sized] cell::UnsafeCell<T> => UnsafeCell, |_| UnsafeCell { _value: () };
    [T: Format + ?Sized] cell::Ref<'_, T> => T, |borrow| **borrow;
    [T: Format + ?Sized] cell::RefMut<'_, T> => T, |borrow| **borrow;
    [P: Deref<Target: Format>] pin::Pin<P> => P::Target, |pinned| **pinned;
    [T: Format] num::Wrapping<T> => T, |number| number.0;
    [T: Format] num::Saturating<T> => T, |number| number.0;
    [T] atomic::AtomicPtr<T> => *mut T, |atomic| load!(atomic);
}

#[rustversion::any(since(1.95), stable(1.94))]
const _: () = {
    #[derive(Format)]
    struct LazyCell<T>(T);

    mirrors! {
        [T: Format, F: FnOnce() -> T] cell::LazyCell<T, F> => Either<LazyCell<&T>, LazyCell<Uninit>>, |cell| {
            #[allow(clippy::incompatible_msrv, reason = "only newer compilers see this")]
            match Self::get(cell) {
                Some(value) => Either::First(LazyCell(value)),
                None => Either::Second(LazyCell(Uninit)),
            }
        };
    }
};

/// Gives a wrapper these styles where what it holds has them.
macro_rules! styles_of_inner {
    ($($type:ty, [$($bounds:tt)*], $inner:ty: $($style:ident)*;)*) => {$(
        impl<T: $($bounds)*> spec::sealed::Sealed for $type {}
        styles_of_inner!(@each $type, [$($bounds)*], $inner: $($style)*);
    )*};
    (@each $type:ty, $bounds:tt, $inner:ty:) => {};
    (@each $type:ty, [$($bounds:tt)*], $inner:ty: $style:ident $($rest:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<T: $($bounds)*> spec::$style for $type where $inner: spec::$style {}
        styles_of_inner!(@each $type, [$($bounds)*], $inner: $($rest)*);
    };
}

styles_of_inner! {
    cell::Ref<'_, T>, [?Sized], T: Display;
    cell::RefMut<'_, T>, [?Sized], T: Display;
    pin::Pin<T>, [Deref], T::Target: Display;
    num::Wrapping<T>, [], T: Display Radix;
    num::Saturating<T>, [], T: Display Radix;
}

macro_rules! non_zero {
    ($($integer:ty)*) => {
        mirrors!($([] num::NonZero<$integer> => $integer, |number| number.get(), + Display + Radix + Exp;)*);
    };
}

non_zero!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
mirrors!([] num::NonZero<char> => char, |letter| letter.get(), + Display;);

macro_rules! atomics {
    ($($atomic:ident $value:ty),*) => {
        mirrors!($([] atomic::$atomic => $value, |atomic| load!(atomic);)*);
    };
}

atomics!(AtomicU8 u8, AtomicU16 u16, AtomicU32 u32, AtomicU64 u64, AtomicUsize usize, AtomicBool bool);
atomics!(AtomicI8 i8, AtomicI16 i16, AtomicI32 i32, AtomicI64 i64, AtomicIsize isize);
