//! glam's and vek's types, against those crates' own output.

use std::array;

macro_rules! same_display_and_debug {
    ($($value:expr),* $(,)?) => {$(
        same!("{0} {0:.2} {0:*<+9.1} {0:07} {0:?} {0:#?} {0:+6.1?} {0:x?}", $value);
    )*};
}

/// Distinct numbers, so that any two in each other's places show.
fn floats<T: From<f32>, const N: usize>() -> [T; N] {
    array::from_fn(|index| (index as f32 * 1.3 - 2.0).into())
}

#[test]
fn glam_vectors() {
    use glam::*;
    macro_rules! integers {
        ($($name:ident)*) => {
            same_display_and_debug!($($name::from_array(array::from_fn(|index| !(index as u8 * 50) as _))),*);
        };
    }
    integers! {
        I8Vec2 I8Vec3 I8Vec4 U8Vec2 U8Vec3 U8Vec4 I16Vec2 I16Vec3 I16Vec4 U16Vec2 U16Vec3 U16Vec4
        IVec2 IVec3 IVec4 UVec2 UVec3 UVec4 I64Vec2 I64Vec3 I64Vec4 U64Vec2 U64Vec3 U64Vec4
        ISizeVec2 ISizeVec3 ISizeVec4 USizeVec2 USizeVec3 USizeVec4
    }
    macro_rules! reals {
        ($($name:ident)*) => { same_display_and_debug!($($name::from_array(floats())),*); };
    }
    reals!(Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 Quat DQuat);
    same_display_and_debug!(Vec3::new(f32::NAN, 1e20, -0.0));
    same_debug!([Some(Vec2::X), None]);
}

#[test]
fn glam_masks() {
    use glam::*;
    same_display_and_debug!(
        BVec2::new(true, false),
        BVec3::new(true, false, false),
        BVec3A::new(false, false, true),
        BVec4::new(true, true, false, true),
        BVec4A::new(false, true, false, false),
    );
}

#[test]
fn glam_matrices_and_transforms() {
    macro_rules! each {
        ($($name:ident)*) => { same_display_and_debug!($(glam::$name::from_cols_array(&floats())),*); };
    }
    each!(Mat2 Mat3 Mat3A Mat4 DMat2 DMat3 DMat4 Affine2 Affine3 Affine3A DAffine2 DAffine3);
}

#[test]
fn vek_vectors() {
    use vek::*;
    same_display_and_debug!(
        Vec2::new(1.25, -2.0),
        Vec3::new(1u8, 20, 255),
        Vec4::<f32>::from(floats::<f32, 4>()),
        Extent2::new(640, 480),
        Extent3::new(1, 2, 3),
        Rgb::new(0.5, 0.25, 1.0),
        Rgba::new(1u8, 2, 3, 4),
        Uv::new(true, false),
        Uvw::new("a", "bc", "def"),
        Vec2::new(Vec2::new(1, 2), Vec2::new(3, 4)),
        Vec2::new(glam::Vec2::X, glam::Vec2::Y),
    );
    same_debug!(
        Quaternion::from_xyzw(1.0, 2.5, 3.0, -4.0),
        Vec2::new(Some(1), None)
    );
}

#[test]
fn vek_matrices() {
    macro_rules! each {
        ($($layout:ident)*) => {$(
            same_display_and_debug!(
                vek::mat::$layout::Mat2::from_row_array([1, 2, 3, 4]),
                vek::mat::$layout::Mat3::<f64>::from_row_array(floats()),
                vek::mat::$layout::Mat4::<f32>::from_row_array(floats()),
            );
        )*};
    }
    each!(row_major column_major);
}
