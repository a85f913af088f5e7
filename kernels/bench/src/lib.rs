//! The kernels of the benchmark in benches/.
#![no_std]

pub mod matmul;
pub mod reduction;
pub mod scale;
#[cfg(all(target_os = "cuda", feature = "stand-in"))]
mod stand_in;

gprint_device::panic_handler!(trap);
