//! vek's vectors, colours, matrices and quaternion.

use ::vek::mat::repr_c::{column_major, row_major};
use ::vek::quaternion::repr_c::Quaternion;
use ::vek::vec::repr_c::{Extent2, Extent3, Rgb, Rgba, Uv, Uvw, Vec2, Vec3, Vec4};
use gprint_wire::format::Foreign;
use gprint_wire::types::{Form, Type, Variant};

use super::{Encoder, Format, Output, spec};

/// Implements `Format` for a vek struct. A type that is given a style can also print with `{}`.
macro_rules! implement {
    ($($module:ident ::)? [$name:ident] $($style:ident)? { $($field:ident: $type:ty),* }) => {
        impl<T: Format> Format for $($module::)? $name<T> {
            const TYPE: &'static Type = styled!($($style,)? &Type::Struct(Variant {
                name: stringify!($name),
                form: Form::Named,
                fields: &[$((stringify!($field), <$type>::TYPE)),*],
            }));

            #[inline(always)]
            fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
                $(self.$field.encode(out);)*
            }
        }
    };
}

macro_rules! styled {
    ($style:ident, $inner:expr) => {
        &Type::Styled(Foreign::$style as u8, $inner)
    };
    ($inner:expr) => {
        $inner
    };
}

macro_rules! displayed {
    ($type:ty) => {
        impl<T> spec::sealed::Sealed for $type {}
        #[diagnostic::do_not_recommend]
        impl<T: spec::Display> spec::Display for $type {}
    };
}

macro_rules! vectors {
    ($style:ident: $($name:ident($($field:ident)*))*) => {$(
        implement!([$name] $style { $($field: T),* });
        displayed!($name<T>);
    )*};
}

vectors!(VekVector: Vec2(x y) Vec3(x y z) Vec4(x y z w) Extent2(w h) Extent3(w h d) Uv(u v) Uvw(u v w));
vectors!(VekColor: Rgb(r g b) Rgba(r g b a));
implement!([Quaternion] { x: T, y: T, z: T, w: T });

macro_rules! matrices {
    ($($name:ident: $line:ident),*) => {$(
        implement!(row_major::[$name] VekRows { rows: $line<$line<T>> });
        implement!(column_major::[$name] VekColumns { cols: $line<$line<T>> });
        displayed!(row_major::$name<T>);
        displayed!(column_major::$name<T>);
    )*};
}

matrices!(Mat2: Vec2, Mat3: Vec3, Mat4: Vec4);
