//! The types of an index: glam's where the kernel has them, and else stand-ins.
//!
//! A newer glam has its `u32` vectors only with a feature, which is the kernel's choice. So they are
//! picked by name resolution: a glob import of glam shadows the stand-ins if it has those names.

/// glam's `UVec2`, or a struct with the same fields.
pub type UVec2 = <() as Picked>::Two;
/// glam's `UVec3`, or a struct with the same fields.
pub type UVec3 = <() as Picked>::Three;

pub trait Picked {
    type Two;
    type Three;
}

#[allow(dead_code, reason = "glam may have these types")]
mod stand_ins {
    macro_rules! vectors {
        ($($name:ident $len:literal: $($axis:ident)*;)*) => {$(
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            #[repr(C)]
            pub struct $name {
                $(pub $axis: u32,)*
            }

            impl $name {
                #[inline(always)]
                pub const fn new($($axis: u32),*) -> Self {
                    Self { $($axis),* }
                }

                #[inline(always)]
                pub const fn to_array(self) -> [u32; $len] {
                    [$(self.$axis),*]
                }
            }
        )*};
    }

    vectors! {
        UVec2 2: x y;
        UVec3 3: x y z;
    }

    const _: () = {
        #[cfg(feature = "glam")]
        #[allow(unused_imports, reason = "glam may lack these types")]
        use ::glam::*;

        impl super::Picked for () {
            type Two = UVec2;
            type Three = UVec3;
        }
    };
}
