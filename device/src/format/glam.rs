//! glam's vectors, masks, quaternions, matrices and affine transforms.
//!
//! Which of them exist depends on glam's version and features, and those are the kernel's choice.
//! So each name is also defined here, as a stand-in that glam's own type shadows if there is one.

use gprint_wire::format::Foreign;
use gprint_wire::types::{Form, Type, Variant};

use super::{Encoder, Format, Output, spec};

macro_rules! implement {
    ($name:ident, $style:ident, $form:ident, $fields:expr, |$this:ident| $parts:expr) => {
        const _: () = {
            #[allow(unused_imports, reason = "glam may lack this type")]
            use ::glam::*;

            impl Format for $name {
                const TYPE: &'static Type = &Type::Styled(
                    Foreign::$style as u8,
                    &Type::Struct(Variant {
                        name: stringify!($name),
                        form: Form::$form,
                        fields: $fields,
                    }),
                );

                #[inline(always)]
                fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
                    let $this = self;
                    $parts.encode(out);
                }
            }
            impl spec::sealed::Sealed for $name {}
            #[diagnostic::do_not_recommend]
            impl spec::Display for $name {}
        };
    };
}

macro_rules! stand_in {
    ($name:ident $($field:ident)*) => {
        #[allow(dead_code, reason = "glam may have this type")]
        struct $name { $($field: ()),* }
    };
}

macro_rules! vector {
    ($name:ident, $type:ty, $len:literal, $($field:ident)*) => {
        stand_in!($name $($field)*);
        implement!($name, Glam, Tuple, &[("", <$type>::TYPE); $len], |v| [$(v.$field),*]);
    };
}

macro_rules! vectors {
    ($($type:ty: $two:ident $three:ident $four:ident;)*) => {$(
        vector!($two, $type, 2, x y);
        vector!($three, $type, 3, x y z);
        vector!($four, $type, 4, x y z w);
    )*};
}

vectors! {
    f32: Vec2 Vec3 Vec4;
    f64: DVec2 DVec3 DVec4;
    i8: I8Vec2 I8Vec3 I8Vec4;
    u8: U8Vec2 U8Vec3 U8Vec4;
    i16: I16Vec2 I16Vec3 I16Vec4;
    u16: U16Vec2 U16Vec3 U16Vec4;
    i32: IVec2 IVec3 IVec4;
    u32: UVec2 UVec3 UVec4;
    i64: I64Vec2 I64Vec3 I64Vec4;
    u64: U64Vec2 U64Vec3 U64Vec4;
    isize: ISizeVec2 ISizeVec3 ISizeVec4;
    usize: USizeVec2 USizeVec3 USizeVec4;
}
vector!(Vec3A, f32, 3, x y z);
vector!(Quat, f32, 4, x y z w);
vector!(DQuat, f64, 4, x y z w);

macro_rules! masks {
    ($($name:ident $len:literal)*) => {$(
        implement!($name, GlamMask, Tuple, &[("", bool::TYPE); $len], |mask| <[bool; $len]>::from(*mask));
    )*};
}

masks!(BVec2 2 BVec3 3 BVec3A 3 BVec4 4 BVec4A 4);

macro_rules! records {
    ($style:ident: $($name:ident { $($field:ident: $type:ty),* })*) => {$(
        stand_in!($name $($field)*);
        implement!($name, $style, Named, &[$((stringify!($field), <$type>::TYPE)),*], |m| ($(&m.$field),*));
    )*};
}

records! { Glam:
    Mat2 { x_axis: Vec2, y_axis: Vec2 }
    Mat3 { x_axis: Vec3, y_axis: Vec3, z_axis: Vec3 }
    Mat3A { x_axis: Vec3A, y_axis: Vec3A, z_axis: Vec3A }
    Mat4 { x_axis: Vec4, y_axis: Vec4, z_axis: Vec4, w_axis: Vec4 }
    DMat2 { x_axis: DVec2, y_axis: DVec2 }
    DMat3 { x_axis: DVec3, y_axis: DVec3, z_axis: DVec3 }
    DMat4 { x_axis: DVec4, y_axis: DVec4, z_axis: DVec4, w_axis: DVec4 }
}

records! { GlamAffine:
    Affine2 { matrix2: Mat2, translation: Vec2 }
    Affine3 { matrix3: Mat3, translation: Vec3 }
    Affine3A { matrix3: Mat3A, translation: Vec3A }
    DAffine2 { matrix2: DMat2, translation: DVec2 }
    DAffine3 { matrix3: DMat3, translation: DVec3 }
}
