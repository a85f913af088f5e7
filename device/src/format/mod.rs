//! The types that can be logged, and how their values become bytes.

#[allow(missing_docs)]
pub mod check;
mod composite;
mod core_types;
#[allow(missing_docs)]
mod encoder;
#[cfg(feature = "glam")]
mod glam;
mod pointer;
mod scalar;
pub mod spec;
mod text;
#[cfg(feature = "vek")]
mod vek;

use gprint_wire::types::Type;

pub use encoder::{Encoder, Output};
pub(crate) use encoder::{Held, fixed_words};
pub(crate) use text::encode_text;
pub use text::{ViaDebug, ViaDisplay};

/// A type that a kernel can log. With `{:?}` it prints as `#[derive(Debug)]` would.
///
/// Implement it with `#[derive(Format)]` only: its members are not public.
///
/// ```
/// use gprint_device::{Format, gprintln};
///
/// #[derive(Format)]
/// #[gprint(format = "particle {id}")]
/// struct Particle<T> {
///     id: u32,
///     position: [T; 3],
///     #[gprint(skip)]
///     scratch: [u8; 64],
///     #[gprint(with = |flags: &u8| flags.count_ones(), as = u32)]
///     flags: u8,
/// }
///
/// fn show<T: Format>(particle: &Particle<T>) {
///     gprintln!("{particle} is {particle:?}");
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "gprint can't log a `{Self}`",
    label = "doesn't implement `gprint_device::Format`",
    note = "if the type is yours, add `#[derive(gprint_device::Format)]` to it; in generic code, add that trait as a bound",
    note = "otherwise log its parts, or `gprint_device::ViaDebug(&value)`, which runs its `Debug` in the kernel",
    note = "a field of a derived type can have `#[gprint(skip)]` or `#[gprint(with = function, as = Type)]`"
)]
pub trait Format {
    #[doc(hidden)]
    const TYPE: &'static Type;

    /// For a scalar, how many references lead to it; for a call's arguments, the most of any.
    /// `u8::MAX` for every other type.
    #[doc(hidden)]
    const REFERENCES: u8 = u8::MAX;

    #[doc(hidden)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>);
}

/// A value that the host prints in the way that `STYLE`, a `Foreign`, names.
struct Styled<const STYLE: u8, T>(T);

impl<const STYLE: u8, T: Format> Format for Styled<STYLE, T> {
    const TYPE: &'static Type = &Type::Styled(STYLE, T::TYPE);

    #[inline(always)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        self.0.encode(out);
    }
}

/// Two lists of arguments, one after the other. A call's arguments form a balanced tree of these, so
/// that a long list stays within the compiler's recursion limit.
pub struct Both<A, B>(pub A, pub B);

/// No arguments.
pub struct Neither;

impl<A: Format, B: Format> Format for Both<A, B> {
    const TYPE: &'static Type = &Type::Both(A::TYPE, B::TYPE);
    const REFERENCES: u8 = if A::REFERENCES > B::REFERENCES {
        A::REFERENCES
    } else {
        B::REFERENCES
    };

    #[inline(always)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        self.0.encode(out);
        self.1.encode(out);
    }
}

impl Format for Neither {
    const TYPE: &'static Type = &Type::Neither;
    const REFERENCES: u8 = 0;

    #[inline(always)]
    fn encode<W: Output>(&self, _: &mut Encoder<'_, W>) {}
}
