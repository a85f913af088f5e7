//! `cuda_std`'s paths, names and signatures, so that one kernel source builds with rust-cuda, with
//! upstream rustc's nvptx64 target, and for the emulator. One line moves a file:
//!
//! ```
//! use gprint_device::compat as cuda_std;
//!
//! use cuda_std::{kernel, shared_array, thread};
//!
//! #[kernel]
//! pub unsafe fn reverse(x: &[f32]) {
//!     let tile = shared_array![f32; 32];
//!     let i = thread::thread_idx_x() as usize;
//!     unsafe { tile.add(i).write(x[i]) };
//!     thread::sync_threads();
//!     gprint_device::gprintln!("{}", unsafe { tile.add(31 - i).read() });
//! }
//! ```
//!
//! Under rust-cuda, turn on the feature `cuda_std`. These then forward to that crate, but for
//! [`warp`], [`atomic`] and the few functions that say so, where it makes wrong or invalid PTX.

pub mod atomic;
mod float;
pub mod shared;
pub mod thread;
#[cfg(not(all(target_os = "cuda", feature = "cuda_std")))]
mod vectors;
pub mod warp;

#[cfg(all(target_os = "cuda", feature = "cuda_std"))]
pub use cuda_std::{address_space, kernel};
#[cfg(not(all(target_os = "cuda", feature = "cuda_std")))]
pub use gprint_macros::{address_space, kernel};

pub use float::GpuFloat;
#[cfg(feature = "glam")]
pub use glam;
#[cfg(feature = "half")]
pub use half::{self, bf16, f16};

/// `shared_array![T; N]` declares an uninitialised array in the block's shared memory, and gives a
/// `*mut T` to its first element.
#[doc(inline)]
pub use crate::__shared_array as shared_array;

/// What most kernels import.
pub mod prelude {
    #[cfg(all(target_os = "cuda", feature = "cuda_std"))]
    pub use cuda_std::prelude::{Box, Rc, String, ToOwned, ToString, Vec};
    #[cfg(not(target_os = "cuda"))]
    pub use std::{
        borrow::ToOwned,
        boxed::Box,
        rc::Rc,
        string::{String, ToString},
        vec::Vec,
    };

    #[cfg(feature = "half")]
    pub use super::f16;
    pub use super::{kernel, thread};
}

/// The ABI is spelled here, where its feature gate can be lifted for the user's crate.
#[cfg(target_os = "cuda")]
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(abi_ptx)]
macro_rules! __entry_point {
    ([$($attributes_and_visibility:tt)*] $($name_onward:tt)*) => {
        #[unsafe(no_mangle)]
        $($attributes_and_visibility)* unsafe extern "ptx-kernel" fn $($name_onward)*
    };
}
