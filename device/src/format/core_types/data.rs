//! Small structs and enums.

use core::hash::{Hash, Hasher};
use core::sync::atomic;
use core::{alloc, cmp, ffi, fmt, mem, num, ops, panic, time};

use gprint_wire::types::{Form, Type, Variant};

use super::Either;
use crate::Format;
use crate::format::composite::variant;
use crate::format::{Encoder, Output, Styled};

/// Mirrors an enum whose variants have no fields. One that a later Rust adds prints as `Unknown`.
macro_rules! plain_enums {
    ($($type:ty { $($variant:ident)* } $($unknown:ident)?;)*) => {$(
        const _: () = {
            #[derive(Format)]
            enum Mirror { $($variant,)* $($unknown)? }

            mirrors!([] $type => Mirror, |value| match value {
                $(<$type>::$variant => Mirror::$variant,)*
                $(_ => Mirror::$unknown,)?
            };);
        };
    )*};
}

plain_enums! {
    cmp::Ordering { Less Equal Greater };
    atomic::Ordering { Relaxed Release Acquire AcqRel SeqCst } Unknown;
    fmt::Alignment { Left Right Center };
    num::FpCategory { Nan Infinite Zero Subnormal Normal };
}

#[derive(Format)]
struct Reverse<T>(T);

#[derive(Format)]
struct AssertUnwindSafe<T>(T);

#[derive(Format)]
struct ManuallyDrop<T> {
    value: T,
}

#[derive(Format)]
enum Bound<T> {
    Included(T),
    Excluded(T),
    Unbounded,
}

#[derive(Format)]
enum ControlFlow<B, C> {
    Continue(C),
    Break(B),
}

#[derive(Format)]
enum Poll<T> {
    Ready(T),
    Pending,
}

/// A duration as one number, which the viewer can sum up and compare.
#[derive(Format)]
struct Duration {
    nanos: u64,
}

/// A duration of more than 584 years.
#[derive(Format)]
struct LongDuration {
    secs: u64,
    subsec_nanos: u32,
}

#[derive(Format)]
struct Layout {
    size: usize,
    align: usize,
}

#[derive(Format)]
struct CStr<'a> {
    bytes: &'a [u8],
}

#[derive(Format)]
#[gprint(format = "{file}:{line}:{column}")]
struct Location<'a> {
    file: &'a str,
    line: u32,
    column: u32,
}

mirrors! {
    [T: Format] cmp::Reverse<T> => Reverse<&T>, |this| Reverse(&this.0);
    [T: Format] panic::AssertUnwindSafe<T> => AssertUnwindSafe<&T>, |this| AssertUnwindSafe(&this.0);
    [T: Format] ops::Bound<T> => Bound<&T>, |bound| match bound {
        Self::Included(end) => Bound::Included(end),
        Self::Excluded(end) => Bound::Excluded(end),
        Self::Unbounded => Bound::Unbounded,
    };
    [B: Format, C: Format] ops::ControlFlow<B, C> => ControlFlow<&B, &C>, |flow| match flow {
        Self::Continue(value) => ControlFlow::Continue(value),
        Self::Break(value) => ControlFlow::Break(value),
    };
    [T: Format] core::task::Poll<T> => Poll<&T>, |poll| match poll {
        Self::Ready(value) => Poll::Ready(value),
        Self::Pending => Poll::Pending,
    };
    [] time::Duration => styled!(Duration, Either<Duration, LongDuration>), |time| Styled({
        let (secs, subsec_nanos) = (time.as_secs(), time.subsec_nanos());
        match secs < u64::MAX / 1_000_000_000 {
            true => Either::First(Duration { nanos: secs * 1_000_000_000 + u64::from(subsec_nanos) }),
            false => Either::Second(LongDuration { secs, subsec_nanos }),
        }
    });
    [] alloc::Layout => styled!(Layout, Layout), |layout| Styled(Layout { size: layout.size(), align: layout.align() });
    [] ffi::CStr => styled!(CStr, CStr<'_>), |text| Styled(CStr { bytes: text.to_bytes() });
    [] panic::Location<'_> => Location<'_>, |at| Location { file: at.file(), line: at.line(), column: at.column() }, + Display;
}

#[rustversion::before(1.94)]
const _: () = {
    mirrors!([T: Format + ?Sized] mem::ManuallyDrop<T> => ManuallyDrop<&T>, |this| ManuallyDrop { value: &**this };);
};

#[rustversion::since(1.94)]
const _: () = {
    #[derive(Format)]
    struct MaybeDangling<T>(T);

    mirrors! {
        [T: Format + ?Sized] mem::ManuallyDrop<T> => ManuallyDrop<MaybeDangling<&T>>, |this| ManuallyDrop { value: MaybeDangling(&**this) };
    }
};

// A nightly of the version that made a type stable may be older than that change.
#[rustversion::any(since(1.96), stable(1.95))]
#[allow(clippy::incompatible_msrv, reason = "only newer compilers see this")]
const _: () = {
    mirrors!([T: Format] core::range::RangeInclusive<T> => ops::RangeInclusive<&T>, |range| &range.start..=&range.last;);
};

#[rustversion::any(since(1.97), stable(1.96))]
#[allow(clippy::incompatible_msrv, reason = "only newer compilers see this")]
const _: () = {
    mirrors! {
        [T: Format] core::range::Range<T> => ops::Range<&T>, |range| &range.start..&range.end;
        [T: Format] core::range::RangeFrom<T> => ops::RangeFrom<&T>, |range| &range.start..;
        [T: Format] core::range::RangeToInclusive<T> => ops::RangeToInclusive<&T>, |range| ..=&range.last;
    }
};

/// Only its `Hash` gives away a discriminant's value and integer type.
struct DiscriminantWriter<'a, 'b, W>(&'a mut Encoder<'b, W>);

macro_rules! discriminants {
    ($($index:literal $write:ident $integer:ty),*) => {
        impl<T> Format for mem::Discriminant<T> {
            const TYPE: &'static Type = &Type::Enum(&[$(Variant {
                name: "Discriminant",
                form: Form::Tuple,
                fields: &[("", <$integer>::TYPE)],
            }),*]);

            #[inline(always)]
            fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
                self.hash(&mut DiscriminantWriter(out));
            }
        }

        impl<W: Output> Hasher for DiscriminantWriter<'_, '_, W> {
            fn finish(&self) -> u64 {
                0
            }

            fn write(&mut self, _: &[u8]) {}

            $(#[inline(always)]
            fn $write(&mut self, value: $integer) {
                variant::<mem::Discriminant<()>, $index>(&value, self.0);
            })*
        }
    };
}

discriminants! {
    0 write_u8 u8, 1 write_u16 u16, 2 write_u32 u32, 3 write_u64 u64, 4 write_u128 u128, 5 write_usize usize,
    6 write_i8 i8, 7 write_i16 i16, 8 write_i32 i32, 9 write_i64 i64, 10 write_i128 i128, 11 write_isize isize
}
