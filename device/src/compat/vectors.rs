//! Stand-ins for glam's vectors, so that reading an index needs no glam.

macro_rules! vectors {
    ($($name:ident $len:literal: $($axis:ident)*;)*) => {$(
        /// An index or a size. With the feature `glam`, it is glam's type of this name.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(C)]
        pub struct $name {
            $(
                #[doc = concat!("Along ", stringify!($axis), ".")]
                pub $axis: u32,
            )*
        }

        impl $name {
            #[inline(always)]
            pub(super) const fn new($($axis: u32),*) -> Self {
                Self { $($axis),* }
            }

            /// The coordinates, x first.
            #[inline(always)]
            pub const fn to_array(&self) -> [u32; $len] {
                [$(self.$axis),*]
            }
        }
    )*};
}

vectors! {
    UVec2 2: x y;
    UVec3 3: x y z;
}
