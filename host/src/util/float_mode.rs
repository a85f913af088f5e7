//! The floating-point mode: rounding, traps, and whether tiny numbers are flushed to zero.
//!
//! Rust assumes the default one. A C program may have set another, as `-ffast-math` does, and a new thread
//! inherits it.

/// Runs `work` in the default mode, and then restores the thread's own.
#[cfg(target_os = "linux")]
pub fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
    /// Larger than the `fenv_t` of any processor.
    type Mode = [u64; 8];
    /// `FE_DFL_ENV`, in glibc and in musl.
    const DEFAULT: *const Mode = std::ptr::without_provenance(usize::MAX);
    unsafe extern "C" {
        fn fegetenv(mode: *mut Mode) -> std::ffi::c_int;
        fn fesetenv(mode: *const Mode) -> std::ffi::c_int;
    }
    struct Restore(Mode);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: `fegetenv` filled it.
            unsafe { fesetenv(&self.0) };
        }
    }
    let mut own = Mode::default();
    // SAFETY: `own` has room for a mode, and the default is the one that Rust's code needs.
    unsafe { (fegetenv(&mut own), fesetenv(DEFAULT)) };
    let _restore = Restore(own);
    work()
}

/// Runs `work`.
#[cfg(not(target_os = "linux"))]
pub fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
    work()
}
