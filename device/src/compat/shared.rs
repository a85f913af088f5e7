//! The block's shared memory.

/// The start of the shared memory whose size the launch gives, aligned to 16 bytes: CUDA's
/// `extern __shared__`. Every call gives the same memory.
///
/// It does not forward: ptxas takes `cuda_std`'s for a static array of 16 bytes.
#[inline(always)]
#[track_caller]
pub fn dynamic_shared_mem<T>() -> *mut T {
    crate::arch::threads::dynamic_shared_memory().cast()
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
        #[$crate::compat::address_space(shared)]
        static mut SHARED: ::core::mem::MaybeUninit<[$element; $len]> =
            ::core::mem::MaybeUninit::uninit();
        (&raw mut SHARED).cast::<$element>()
    }};
}
