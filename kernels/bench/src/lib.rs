//! The kernels of the benchmark in benches/.
#![cfg_attr(target_os = "cuda", no_std)]

pub mod matmul;
pub mod nbody;
pub mod ordinary;
pub mod reduction;
pub mod scale;

gprint_device::panic_handler!(trap);
