//! References, arrays, slices, tuples, `Option`, `Result` and ranges.

use core::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

use gprint_wire::types::{Form, RangeKind, Type, Variant};

use super::{Encoder, Format, Output};

macro_rules! references {
    ($($reference:ty),*) => {$(
        impl<T: Format + ?Sized> Format for $reference {
            const TYPE: &'static Type = T::TYPE;
            const REFERENCES: u8 = T::REFERENCES.saturating_add(1);

            #[inline(always)]
            fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
                T::encode(self, out);
            }
        }
    )*};
}

references!(&T, &mut T);

impl<T: Format, const N: usize> Format for [T; N] {
    const TYPE: &'static Type = &Type::Array(N, T::TYPE);

    #[inline(always)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        // Short arrays are unrolled here: rust-cuda leaves even a short loop rolled, and that moves the
        // whole record to the stack.
        macro_rules! unrolled {
            ($($index:literal)*) => {$(
                if const { $index < N } {
                    self.as_slice()[$index].encode(out);
                }
            )*};
        }
        if const { N <= 4 } {
            unrolled!(0 1 2 3);
        } else {
            for element in self {
                element.encode(out);
            }
        }
    }
}

impl<T: Format> Format for [T] {
    const TYPE: &'static Type = &Type::Slice(T::TYPE);

    #[inline(always)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        let sent = self.len().min(out.max_slice());
        out.length(self.len(), sent);
        out.each(&self[..sent]);
    }
}

impl Format for () {
    const TYPE: &'static Type = &Type::Tuple(&[]);

    #[inline(always)]
    fn encode<W: Output>(&self, _: &mut Encoder<'_, W>) {}
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Format, $($rest: Format),*> Format for ($first, $($rest),*) {
            const TYPE: &'static Type = &Type::Tuple(&[$first::TYPE, $($rest::TYPE),*]);

            #[inline(always)]
            #[allow(non_snake_case)]
            fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
                let ($first, $($rest),*) = self;
                $first.encode(out);
                $($rest.encode(out);)*
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

/// Encodes variant `INDEX` of the enum `E`.
#[inline(always)]
pub(super) fn variant<E: Format, const INDEX: usize>(
    field: &impl Format,
    out: &mut Encoder<'_, impl Output>,
) {
    out.put(INDEX as u64, 1);
    field.encode(out);
    out.pad(const { E::TYPE.padding(INDEX) });
}

impl<T: Format> Format for Option<T> {
    const TYPE: &'static Type = &Type::Enum(&[
        Variant {
            name: "None",
            form: Form::Tuple,
            fields: &[],
        },
        Variant {
            name: "Some",
            form: Form::Tuple,
            fields: &[("", T::TYPE)],
        },
    ]);

    #[inline(always)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        match self {
            None => variant::<Self, 0>(&(), out),
            Some(value) => variant::<Self, 1>(value, out),
        }
    }
}

impl<T: Format, E: Format> Format for Result<T, E> {
    const TYPE: &'static Type = &Type::Enum(&[
        Variant {
            name: "Ok",
            form: Form::Tuple,
            fields: &[("", T::TYPE)],
        },
        Variant {
            name: "Err",
            form: Form::Tuple,
            fields: &[("", E::TYPE)],
        },
    ]);

    #[inline(always)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        match self {
            Ok(value) => variant::<Self, 0>(value, out),
            Err(error) => variant::<Self, 1>(error, out),
        }
    }
}

macro_rules! ranges {
    ($($range:ident: $kind:ident, |$this:ident| $parts:expr;)*) => {$(
        impl<T: Format> Format for $range<T> {
            const TYPE: &'static Type = &Type::Range(RangeKind::$kind, T::TYPE);

            #[inline(always)]
            fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
                let $this = self;
                $parts.encode(out);
            }
        }
    )*};
}

ranges! {
    Range: Range, |range| (&range.start, &range.end);
    // The third part says whether the range is exhausted. std shows that only by an excluded end.
    RangeInclusive: Inclusive, |range| (range.start(), range.end(), matches!(range.end_bound(), Bound::Excluded(_)));
    RangeFrom: From, |range| range.start;
    RangeTo: To, |range| range.end;
    RangeToInclusive: ToInclusive, |range| range.end;
}

impl Format for RangeFull {
    const TYPE: &'static Type = &Type::Range(RangeKind::Full, <()>::TYPE);

    #[inline(always)]
    fn encode<W: Output>(&self, _: &mut Encoder<'_, W>) {}
}
