//! Functions that only check an argument's type. The macros pass each argument through one, so that a
//! wrong type is an error at the argument.

use super::pointer::Pointer;
use super::{Format, spec};
pub use crate::view::{array, disp_argument, fprintf_argument};

/// For `{:?}`.
#[inline(always)]
pub fn debug<T: Format + ?Sized>(value: &T) -> &T {
    value
}

/// For `{}`.
#[inline(always)]
pub fn display<T: spec::Display + ?Sized>(value: &T) -> &T {
    value
}

/// For `{:x}` and its kin.
#[inline(always)]
pub fn radix<T: spec::Radix + ?Sized>(value: &T) -> &T {
    value
}

/// For `{:e}` and `{:E}`.
#[inline(always)]
pub fn exp<T: spec::Exp + ?Sized>(value: &T) -> &T {
    value
}

/// For a width or precision.
#[inline(always)]
pub fn count(value: &usize) -> &usize {
    value
}

/// For `{:p}`.
#[inline(always)]
pub fn pointer<P: Pointer>(value: &P) -> *const P::Target {
    value.address()
}

/// For a closure in `#[gprint(with = ..)]`.
#[inline(always)]
pub fn convert<'a, F: ?Sized, T>(field: &'a F, with: impl FnOnce(&'a F) -> T) -> T {
    with(field)
}

/// For the name of a `gsave!` array.
#[inline(always)]
pub fn text(value: &str) -> &str {
    value
}
