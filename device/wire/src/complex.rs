//! The complex number that kernels and the host share.

/// A complex number, laid out as CUDA's and `num-complex`'s are. `bytemuck::cast_slice` reads
/// interleaved parts as these.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

// SAFETY: both fields are `T`s.
unsafe impl<T: bytemuck::Zeroable> bytemuck::Zeroable for Complex<T> {}
// SAFETY: two fields of one type in C's layout leave no padding.
unsafe impl<T: bytemuck::Pod> bytemuck::Pod for Complex<T> {}
