//! The few `cuda_std` names that a simple kernel needs, so that one source builds with rust-cuda,
//! with upstream rustc's nvptx64 target, and for the emulator.
//!
//! Under rust-cuda, turn on the feature `cuda_std`, and these forward to that crate.
//!
//! ```
//! use gprint_device::compat::{kernel, shared_array, thread};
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

#[cfg(all(target_os = "cuda", feature = "cuda_std"))]
pub use cuda_std::kernel;
#[cfg(not(all(target_os = "cuda", feature = "cuda_std")))]
pub use gprint_macros::kernel;

/// `shared_array![T; N]` declares an uninitialised array in the block's shared memory, and gives a
/// `*mut T` to its first element.
#[doc(inline)]
pub use crate::__shared_array as shared_array;

/// The thread's place in its launch, and the block's barrier.
#[cfg(all(target_os = "cuda", feature = "cuda_std"))]
pub mod thread {
    pub use cuda_std::thread::{
        block_dim_x, block_dim_y, block_dim_z, block_idx_x, block_idx_y, block_idx_z, first,
        grid_dim_x, grid_dim_y, grid_dim_z, index, index_1d, sync_threads, thread_idx_x,
        thread_idx_y, thread_idx_z,
    };
}

/// The thread's place in its launch, and the block's barrier. On a CPU thread outside the emulator
/// these panic.
#[cfg(not(all(target_os = "cuda", feature = "cuda_std")))]
pub mod thread {
    use crate::arch;

    macro_rules! axes {
        ($($source:ident, $doc:literal: $($name:ident $axis:literal),*;)*) => {$($(
            #[doc = $doc]
            #[inline(always)]
            pub fn $name() -> u32 {
                arch::$source()[$axis]
            }
        )*)*};
    }

    axes! {
        thread_index, "CUDA's `threadIdx`.": thread_idx_x 0, thread_idx_y 1, thread_idx_z 2;
        block_index, "CUDA's `blockIdx`.": block_idx_x 0, block_idx_y 1, block_idx_z 2;
        block_dim, "CUDA's `blockDim`.": block_dim_x 0, block_dim_y 1, block_dim_z 2;
        grid_dim, "CUDA's `gridDim`.": grid_dim_x 0, grid_dim_y 1, grid_dim_z 2;
    }

    /// The thread's index in a one-dimensional launch.
    #[inline(always)]
    pub fn index_1d() -> u32 {
        block_idx_x() * block_dim_x() + thread_idx_x()
    }

    /// The thread's index in a launch of any shape: blocks in order, and threads within them.
    #[inline(always)]
    pub fn index() -> u32 {
        let linear = |[x, y, z]: [u32; 3], dim: [u32; 3]| x + dim[0] * (y + dim[1] * z);
        let dim = arch::block_dim();
        linear(arch::block_index(), arch::grid_dim()) * (dim[0] * dim[1] * dim[2])
            + linear(arch::thread_index(), dim)
    }

    /// Whether this is thread 0 of block 0.
    #[inline(always)]
    pub fn first() -> bool {
        let ([a, b, c], [d, e, f]) = (arch::block_index(), arch::thread_index());
        a | b | c | d | e | f == 0
    }

    /// Waits until every thread of the block is here: CUDA's `__syncthreads`.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn sync_threads() {
        arch::barrier();
    }
}

#[cfg(not(all(target_os = "cuda", feature = "cuda_std")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __shared_array {
    ($element:ty; $len:expr) => {{
        struct Declaration;
        $crate::__private::shared_memory::<Declaration, [$element; $len]>().cast::<$element>()
    }};
}

#[cfg(all(target_os = "cuda", feature = "cuda_std"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __shared_array {
    ($element:ty; $len:expr) => {{
        #[$crate::__private::address_space(shared)]
        static mut SHARED: ::core::mem::MaybeUninit<[$element; $len]> =
            ::core::mem::MaybeUninit::uninit();
        (&raw mut SHARED).cast::<$element>()
    }};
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
