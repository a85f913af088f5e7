//! Tests of gprint's public interface on a fake CUDA driver. See docs/testing.md.

// gprint's macros for cuda-oxide name this crate's types.
extern crate self as cuda_core;
#[cfg(target_os = "linux")]
use cuda::oxide::{Loaded as CudaModule, Loaded as CudaStream};

#[cfg(target_os = "linux")]
mod cuda;
#[cfg(target_os = "linux")]
mod fake;
#[cfg(target_os = "linux")]
mod programs;

#[cfg(not(target_os = "linux"))]
#[test]
#[ignore = "the fake driver needs Linux's dynamic loader"]
fn on_the_fake_driver() {}
