//! Numbers, `bool`, `char` and `str`.

use gprint_wire::types::{Scalar, Type};

use super::{Encoder, Format, Output, spec};

macro_rules! scalars {
    ($($type:ty: $scalar:ident, |$value:ident| $bits:expr, $($marker:ident)*;)*) => {$(
        impl Format for $type {
            const TYPE: &'static Type = &Type::Scalar(Scalar::$scalar);
            const REFERENCES: u8 = 0;

            #[inline(always)]
            fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
                const SIZE: usize = Scalar::$scalar.size();
                let $value = *self;
                let bits = $bits;
                out.put(bits as u64, if SIZE < 8 { SIZE } else { 8 });
                if SIZE > 8 {
                    out.put((bits as u128 >> 64) as u64, 8);
                }
            }
        }
        impl spec::sealed::Sealed for $type {}
        $(
            #[diagnostic::do_not_recommend]
            impl spec::$marker for $type {}
        )*
    )*};
}

scalars! {
    u8: U8, |value| value, Display Radix Exp;
    u16: U16, |value| value, Display Radix Exp;
    u32: U32, |value| value, Display Radix Exp;
    u64: U64, |value| value, Display Radix Exp;
    u128: U128, |value| value, Display Radix Exp;
    usize: U64, |value| value, Display Radix Exp;
    i8: I8, |value| value as u8, Display Radix Exp;
    i16: I16, |value| value as u16, Display Radix Exp;
    i32: I32, |value| value as u32, Display Radix Exp;
    i64: I64, |value| value as u64, Display Radix Exp;
    i128: I128, |value| value as u128, Display Radix Exp;
    isize: I64, |value| value as u64, Display Radix Exp;
    f32: F32, |value| value.to_bits(), Display Exp;
    f64: F64, |value| value.to_bits(), Display Exp;
    bool: Bool, |value| u8::from(value), Display;
    char: Char, |value| u32::from(value), Display;
}

#[cfg(feature = "half")]
scalars! {
    half::f16: F16, |value| value.to_bits(), Display Radix Exp;
    half::bf16: Bf16, |value| value.to_bits(), Display Radix Exp;
}

impl Format for str {
    const TYPE: &'static Type = &Type::Str;

    #[inline(always)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        let mut sent = self.len().min(out.max_slice());
        while !self.is_char_boundary(sent) {
            sent -= 1;
        }
        out.length(self.len(), sent);
        out.each(self.as_bytes().get(..sent).unwrap_or_default());
    }
}

impl spec::sealed::Sealed for str {}
#[diagnostic::do_not_recommend]
impl spec::Display for str {}
