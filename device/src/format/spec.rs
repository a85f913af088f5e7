//! The bounds that generic code needs for placeholders other than `{:?}`, which needs only
//! [`Format`].
//!
//! The host does the formatting, so a type's own `core::fmt::Display` can't be used. These traits
//! mark the types whose output the host reproduces exactly. Only `#[derive(Format)]` can implement
//! one elsewhere: [`Display`], for a type with `#[gprint(format = "..")]`.

use super::Format;

pub(crate) mod sealed {
    #[allow(missing_docs)]
    pub trait Sealed {
        /// It is never called. The derive checks here that the fields suit the type's format.
        #[doc(hidden)]
        fn check_fields() {}
    }
}

/// Can be logged with `{}`.
#[diagnostic::on_unimplemented(
    message = "gprint can't log a `{Self}` with `{{}}`",
    note = "use `{{:?}}`; in generic code, add the bound `gprint_device::spec::Display`",
    note = "a type with `#[derive(Format)]` can be given a `#[gprint(format = \"..\")]`",
    note = "`gprint_device::ViaDisplay(&value)` runs the type's own `Display` in the kernel"
)]
pub trait Display: Format + sealed::Sealed {}

/// Can be logged with `{:x}`, `{:X}`, `{:o}` and `{:b}`.
#[diagnostic::on_unimplemented(
    message = "gprint can't log a `{Self}` in hexadecimal, octal or binary",
    note = "use `{{:x?}}` for the integers inside a value, or `to_bits()` for a float"
)]
pub trait Radix: Format + sealed::Sealed {}

/// Can be logged with `{:e}` and `{:E}`.
#[diagnostic::on_unimplemented(
    message = "gprint can't log a `{Self}` with an exponent",
    note = "use `{{:?}}`"
)]
pub trait Exp: Format + sealed::Sealed {}

macro_rules! through_references {
    ($($marker:path),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: $marker + ?Sized> $marker for &T {}
        #[diagnostic::do_not_recommend]
        impl<T: $marker + ?Sized> $marker for &mut T {}
    )*};
}

through_references!(sealed::Sealed, Display, Radix, Exp);
