//! Functions that only check an argument's type. The macros pass each argument through one, so that a
//! wrong type is an error at the argument.

use core::ops::Deref;

use super::pointer::Pointer;
use super::{Format, Neither, spec};
pub use crate::view::{array, disp_argument, fprintf_argument};

/// An argument that has been through a check. Its method `sent` gives what goes into the record.
pub struct Checked<'a, T: ?Sized>(pub(crate) &'a T);

impl<'a, T: Format + ?Sized> Checked<'a, T> {
    #[inline(always)]
    pub fn sent(self) -> &'a T {
        self.0
    }
}

/// The same for `{:p}`.
pub struct CheckedPointer<'a, P>(&'a P);

impl<P: Pointer> CheckedPointer<'_, P> {
    #[inline(always)]
    pub fn sent(self) -> *const P::Target {
        self.0.address()
    }
}

/// Where method lookup finds `sent` if the check has failed. The argument then goes no further, so
/// the compiler doesn't report its type a second time.
pub struct Refused;

impl Refused {
    pub fn sent(&self) -> Neither {
        Neither
    }
}

impl<T: ?Sized> Deref for Checked<'_, T> {
    type Target = Refused;

    fn deref(&self) -> &Refused {
        &Refused
    }
}

impl<P> Deref for CheckedPointer<'_, P> {
    type Target = Refused;

    fn deref(&self) -> &Refused {
        &Refused
    }
}

/// For `{:?}`.
#[inline(always)]
pub fn debug<T: Format + ?Sized>(value: &T) -> Checked<'_, T> {
    Checked(value)
}

/// For `{}`.
#[inline(always)]
pub fn display<T: spec::Display + ?Sized>(value: &T) -> Checked<'_, T> {
    Checked(value)
}

/// For `{:x}` and its kin.
#[inline(always)]
pub fn radix<T: spec::Radix + ?Sized>(value: &T) -> Checked<'_, T> {
    Checked(value)
}

/// For `{:e}` and `{:E}`.
#[inline(always)]
pub fn exp<T: spec::Exp + ?Sized>(value: &T) -> Checked<'_, T> {
    Checked(value)
}

/// For a width or precision.
#[inline(always)]
pub fn count(value: &usize) -> Checked<'_, usize> {
    Checked(value)
}

/// For `{:p}`.
#[inline(always)]
pub fn pointer<P: Pointer>(value: &P) -> CheckedPointer<'_, P> {
    CheckedPointer(value)
}

/// For a closure in `#[gprint(with = ..)]`.
#[inline(always)]
pub fn convert<'a, F: ?Sized, T>(field: &'a F, with: impl FnOnce(&'a F) -> T) -> T {
    with(field)
}

/// For the name of a `gsave!` array.
#[inline(always)]
pub fn text(value: &str) -> Checked<'_, str> {
    Checked(value)
}
