//! Kernels written with `cuda_std`, for rust-cuda to compile. examples/rust-cuda launches them.
#![allow(
    improper_ctypes_definitions,
    reason = "rust-cuda passes a slice as its address and length"
)]
#![allow(
    unexpected_cfgs,
    reason = "the published `#[kernel]` names a target that rustc has dropped"
)]

use cuda_std::prelude::*;
use gprint_device::{gindex, gprintln};

/// Adds two vectors.
///
/// # Safety
/// `a`, `b` and `sum` are in device memory, and have the same length.
#[kernel]
pub unsafe fn add(a: &[f32], b: &[f32], sum: *mut f32) {
    let i = thread::index_1d() as usize;
    if i < a.len() {
        let total = a[i] + b[i];
        gprintln!("{} + {} = {total}", a[i], b[i]);
        // SAFETY: the caller's promise; each thread has its own element.
        unsafe { *sum.add(i) = total };
    }
}

/// Prints values made from each thread's element of `x`. A thread that has none is reported with
/// its index, where `x[i]` would be a bare trap.
///
/// # Safety
/// `x` is in device memory.
#[kernel]
pub unsafe fn describe(x: &[f32]) {
    let value = gindex!(x, thread::index_1d() as usize);
    let position = glam::Vec3::new(value, 1.0, -value);
    let size = vek::Vec2::new(value, value * 2.0);
    let third = half::f16::from_f32(value / 3.0);
    gprintln!("{position:.1} {size:?} {third}");
}
