//! The macros pass each argument through these, so that a wrong type is an error at the argument.

use super::pointer::Pointer;
use super::{Format, spec};
pub use crate::view::{array, disp_argument, fprintf_argument};

macro_rules! checks {
    ($($name:ident: $bound:path),*) => {$(
        #[inline(always)]
        pub fn $name<T: $bound + ?Sized>(value: &T) -> &T {
            value
        }
    )*};
}

checks!(debug: Format, display: spec::Display, radix: spec::Radix, exp: spec::Exp);

#[inline(always)]
pub fn count(value: &usize) -> &usize {
    value
}

#[inline(always)]
pub fn pointer<P: Pointer>(value: &P) -> *const P::Target {
    value.address()
}

#[inline(always)]
pub fn text(value: &str) -> &str {
    value
}
