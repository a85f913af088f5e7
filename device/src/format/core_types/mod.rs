//! The plain-data types of `core`.
//!
//! Each is sent as its *mirror*: another type, mostly a derived one of the same name, that prints as
//! std prints the original.

use gprint_wire::types::{Form, Type, Variant};

use super::composite::variant;
use super::{Encoder, Format, Output};

/// Implements `Format` for a type, with the given generics, by its mirror. `+ Display` and its kin
/// name the other styles that it has.
macro_rules! mirrors {
    ($([$($generics:tt)*] $type:ty => $mirror:ty, |$this:pat_param| $value:expr $(, $(+ $style:ident)+)?;)*) => {$(
        impl<$($generics)*> $crate::Format for $type {
            const TYPE: &'static gprint_wire::types::Type = <$mirror as $crate::Format>::TYPE;

            #[inline(always)]
            fn encode<W: $crate::format::Output>(&self, out: &mut $crate::format::Encoder<'_, W>) {
                let $this = self;
                <$mirror as $crate::Format>::encode(&$value, out);
            }
        }
        $(
            impl $crate::spec::sealed::Sealed for $type {}
            $(
                #[diagnostic::do_not_recommend]
                impl $crate::spec::$style for $type {}
            )+
        )?
    )*};
}

/// The type of `T`'s values under one of the host's styles.
macro_rules! styled {
    ($style:ident, $inner:ty) => {
        $crate::format::Styled<{ gprint_wire::format::Foreign::$style as u8 }, $inner>
    };
}

mod cells;
mod data;
mod errors;
mod markers;
mod net;

/// One of two structs, which may have the same name.
enum Either<A, B> {
    First(A),
    Second(B),
}

const fn as_variant(of: &Type) -> Variant {
    match of {
        Type::Struct(variant) => *variant,
        _ => panic!("not a struct"),
    }
}

impl<A: Format, B: Format> Format for Either<A, B> {
    const TYPE: &'static Type = &Type::Enum(&[as_variant(A::TYPE), as_variant(B::TYPE)]);

    #[inline(always)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        match self {
            Self::First(value) => variant::<Self, 0>(value, out),
            Self::Second(value) => variant::<Self, 1>(value, out),
        }
    }
}

/// A struct that prints as this text alone.
const fn unit(name: &'static str) -> Type {
    Type::Struct(Variant {
        name,
        form: Form::Tuple,
        fields: &[],
    })
}

macro_rules! units {
    ($($name:ident $text:literal)*) => {$(
        struct $name;

        impl Format for $name {
            const TYPE: &'static Type = &unit($text);

            #[inline(always)]
            fn encode<W: Output>(&self, _: &mut Encoder<'_, W>) {}
        }
    )*};
}

units!(Borrowed "<borrowed>" Uninit "<uninit>");
