//! What an array holds: element classes, and one element's value.

use std::fmt;

use gprint_wire::types::Scalar;
use half::{bf16, f16};

use self::names::{f4e2m1, f8e4m3, f8e5m2, f8e8m0};
use crate::value::Value;

#[allow(non_camel_case_types, reason = "a class displays as its type's name")]
mod names {
    use crate::value::TinyFloat;

    pub type f8e4m3 = TinyFloat<4, 3>;
    pub type f8e5m2 = TinyFloat<5, 2>;
    pub type f8e8m0 = TinyFloat<8, 0>;
    pub type f4e2m1 = TinyFloat<2, 1>;
}

mod sealed {
    pub trait Sealed: bytemuck::NoUninit + bytemuck::CheckedBitPattern {
        const CLASS: super::Class;
        const COMPLEX: bool = false;
    }

    /// An element that is not itself complex.
    pub trait Part {}
}
use sealed::Part;
pub(crate) use sealed::Sealed;

/// A Rust type that an [`Array`](super::Array) can hold: an integer, a float (`half`'s too), `bool`,
/// or a `Complex` of numbers: `gprint_device`'s, or with the feature `num-complex` that crate's.
/// `usize` and `isize` count as 64 bits.
pub trait Element: Sealed {}

macro_rules! classes {
    ($($class:ident: $ty:ident, $number:expr;)*) => {
        /// The type of an array's elements, or of their parts if they are complex. It displays as
        /// the Rust type's name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Class {
            $(#[doc = concat!("`", stringify!($ty), "`.")] $class,)*
        }

        $(impl Sealed for $ty {
            const CLASS: Class = Class::$class;
        }
        impl Part for $ty {}
        impl Element for $ty {})*

        impl Class {
            pub(crate) fn of(scalar: Scalar) -> Option<Self> {
                match scalar {
                    $(Scalar::$class => Some(Self::$class),)*
                    Scalar::Char | Scalar::CChar | Scalar::Pointer | Scalar::SlicePointer => None,
                }
            }

            pub(crate) fn is_float(self) -> bool {
                match self { $(Self::$class => Scalar::$class.is_float(),)* }
            }

            pub(crate) fn size(self) -> usize {
                match self { $(Self::$class => size_of::<$ty>(),)* }
            }

            /// The value that `bytes` starts with.
            #[inline]
            pub(crate) fn read(self, bytes: &[u8]) -> Number {
                match self { $(Self::$class => $number(read::<$ty>(bytes)),)* }
            }

            /// The value that `bytes` starts with, as its own type.
            pub(crate) fn value(self, bytes: &[u8]) -> Value {
                match self { $(Self::$class => Value::$class(read(bytes)),)* }
            }
        }

        impl fmt::Display for Class {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$class => stringify!($ty),)* })
            }
        }
    };
}

classes! {
    U8: u8, Number::unsigned;
    U16: u16, Number::unsigned;
    U32: u32, Number::unsigned;
    U64: u64, Number::unsigned;
    U128: u128, Number::unsigned;
    I8: i8, Number::signed;
    I16: i16, Number::signed;
    I32: i32, Number::signed;
    I64: i64, Number::signed;
    I128: i128, Number::signed;
    F8E4M3: f8e4m3, Number::float;
    F8E5M2: f8e5m2, Number::float;
    F8E8M0: f8e8m0, Number::float;
    F4E2M1: f4e2m1, Number::float;
    F16: f16, Number::float;
    Bf16: bf16, Number::float;
    F32: f32, Number::single;
    F64: f64, Number::float;
    Bool: bool, Number::unsigned;
}

#[cfg(target_pointer_width = "64")]
const _: () = {
    impl Sealed for usize {
        const CLASS: Class = Class::U64;
    }
    impl Element for usize {}
    impl Sealed for isize {
        const CLASS: Class = Class::I64;
    }
    impl Element for isize {}
};

macro_rules! complex {
    ($complex:ty) => {
        impl<T: Element + bytemuck::Pod + Part> Sealed for $complex {
            const CLASS: Class = T::CLASS;
            const COMPLEX: bool = true;
        }
        impl<T: Element + bytemuck::Pod + Part> Element for $complex {}
    };
}

complex!(gprint_wire::Complex<T>);
#[cfg(feature = "num-complex")]
complex!(num_complex::Complex<T>);

#[inline]
fn read<T: Element>(bytes: &[u8]) -> T {
    // Only `bool` has invalid bit patterns, and decoding refuses those.
    bytemuck::checked::pod_read_unaligned(&bytes[..size_of::<T>()])
}

impl Class {
    /// Whether it is a float of fewer than 32 bits.
    pub(crate) fn is_narrow_float(self) -> bool {
        self.is_float() && self.size() < 4
    }

    /// Widens such a float, which is exact, for a format that lacks it.
    pub(crate) fn as_single(self, bytes: &[u8]) -> [u8; 4] {
        (self.read(bytes).to_f64() as f32).to_le_bytes()
    }
}

/// A real value of any class, held exactly. Two of one class compare as their values do.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Number {
    Signed(i128),
    Unsigned(u128),
    Float(f64),
}

impl Number {
    fn signed(value: impl Into<i128>) -> Self {
        Self::Signed(value.into())
    }

    fn unsigned(value: impl Into<u128>) -> Self {
        Self::Unsigned(value.into())
    }

    fn float(value: impl Into<f64>) -> Self {
        Self::Float(value.into())
    }

    /// A cast would make a signalling NaN quiet, so this moves a NaN's bits itself.
    #[inline]
    fn single(value: f32) -> Self {
        let bits = u64::from(value.to_bits());
        Self::Float(match value.is_nan() {
            true => f64::from_bits(bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29),
            false => value.into(),
        })
    }

    /// The bits of the `f32` that [`Number::single`] made `value` of, or else of the nearest.
    pub(crate) fn single_bits(value: f64) -> u32 {
        let bits = value.to_bits();
        match value.is_nan() && bits.trailing_zeros() >= 29 {
            true => (bits >> 63 << 31 | 0xFF << 23 | bits >> 29 & 0x7F_FFFF) as u32,
            false => (value as f32).to_bits(),
        }
    }

    #[inline]
    pub(crate) fn to_f64(self) -> f64 {
        match self {
            Self::Signed(value) => value as f64,
            Self::Unsigned(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}
