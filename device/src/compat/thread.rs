//! The thread's place in its launch, the block's barriers, and fences. On a CPU thread outside the
//! emulator, the indices and barriers panic.

use core::sync::atomic::Ordering;

#[cfg(all(target_os = "cuda", feature = "cuda_std"))]
pub use cuda_std::thread::*;
#[cfg(not(all(target_os = "cuda", feature = "cuda_std")))]
pub use mirrored::*;

use crate::arch::atomics::{Scope, fence};
use crate::arch::threads;

/// Waits until every thread of the block is here: CUDA's `__syncthreads`.
///
/// The barriers do not forward: rust-cuda may copy `cuda_std`'s into both arms of a branch, where
/// its instruction hangs and this one doesn't.
#[inline(always)]
#[track_caller]
pub fn sync_threads() {
    threads::barrier();
}

/// As [`sync_threads`], and counts the threads whose `predicate` is not zero.
#[inline(always)]
#[track_caller]
pub fn sync_threads_count(predicate: u32) -> u32 {
    threads::barrier_count(predicate != 0)
}

/// As [`sync_threads`], and gives 1 if no thread's `predicate` is zero, else 0.
#[inline(always)]
#[track_caller]
pub fn sync_threads_and(predicate: u32) -> u32 {
    (threads::barrier_count(predicate == 0) == 0).into()
}

/// As [`sync_threads`], and gives 0 if every thread's `predicate` is zero, else 1.
#[inline(always)]
#[track_caller]
pub fn sync_threads_or(predicate: u32) -> u32 {
    (threads::barrier_count(predicate != 0) != 0).into()
}

/// Orders this thread's accesses as its whole launch sees them. It does not forward: `cuda_std`'s
/// orders them only for the block.
#[inline(always)]
pub fn grid_fence() {
    fence(Ordering::SeqCst, Scope::Device);
}

/// Sleeps for up to about twice this long. On the emulator it lets the block's other threads run.
/// It does not forward: `cuda_std`'s is invalid PTX.
#[inline(always)]
#[track_caller]
pub fn nanosleep(nanos: u32) {
    threads::sleep(nanos);
}

#[cfg(not(all(target_os = "cuda", feature = "cuda_std")))]
mod mirrored {
    use super::{Ordering, Scope, fence};
    use crate::arch::{self, threads};
    use crate::compat::vectors::{UVec2, UVec3};

    macro_rules! axes {
        ($($source:path, $doc:literal: $vector:ident, $($name:ident $axis:literal),*;)*) => {$(
            #[doc = $doc]
            #[inline(always)]
            pub fn $vector() -> UVec3 {
                UVec3::new($($name()),*)
            }

            $(
                #[doc = $doc]
                #[inline(always)]
                pub fn $name() -> u32 {
                    $source()[$axis]
                }
            )*
        )*};
    }

    axes! {
        arch::thread_index, "CUDA's `threadIdx`.": thread_idx, thread_idx_x 0, thread_idx_y 1, thread_idx_z 2;
        arch::block_index, "CUDA's `blockIdx`.": block_idx, block_idx_x 0, block_idx_y 1, block_idx_z 2;
        arch::block_dim, "CUDA's `blockDim`.": block_dim, block_dim_x 0, block_dim_y 1, block_dim_z 2;
        threads::grid_dim, "CUDA's `gridDim`.": grid_dim, grid_dim_x 0, grid_dim_y 1, grid_dim_z 2;
    }

    /// The thread's index in a one-dimensional launch.
    #[inline(always)]
    pub fn index_1d() -> u32 {
        block_idx_x() * block_dim_x() + thread_idx_x()
    }

    /// The thread's index in a two-dimensional launch.
    #[inline(always)]
    pub fn index_2d() -> UVec2 {
        UVec2::new(index_1d(), block_idx_y() * block_dim_y() + thread_idx_y())
    }

    /// The thread's index in a three-dimensional launch.
    #[inline(always)]
    pub fn index_3d() -> UVec3 {
        let (plane, z) = (index_2d(), block_idx_z() * block_dim_z() + thread_idx_z());
        UVec3::new(plane.x, plane.y, z)
    }

    /// The thread's index in a launch of any shape: blocks in order, and threads within them.
    #[inline(always)]
    pub fn index() -> u32 {
        let linear = |[x, y, z]: [u32; 3], dim: [u32; 3]| x + dim[0] * (y + dim[1] * z);
        let dim = arch::block_dim();
        linear(arch::block_index(), threads::grid_dim()) * (dim[0] * dim[1] * dim[2])
            + linear(arch::thread_index(), dim)
    }

    /// Whether this is thread 0 of block 0.
    #[inline(always)]
    pub fn first() -> bool {
        let ([a, b, c], [d, e, f]) = (arch::block_index(), arch::thread_index());
        a | b | c | d | e | f == 0
    }

    /// The number of lanes in a warp.
    #[inline(always)]
    pub fn warp_size() -> u32 {
        32
    }

    /// Orders this thread's accesses as its GPU sees them: CUDA's `__threadfence`.
    #[inline(always)]
    pub fn device_fence() {
        fence(Ordering::SeqCst, Scope::Device);
    }

    /// Orders this thread's accesses as the host and every GPU see them: `__threadfence_system`.
    #[inline(always)]
    pub fn system_fence() {
        fence(Ordering::SeqCst, Scope::System);
    }
}
