//! The kernels of the programs in examples/, one module for each.
#![no_std]

pub mod demo;
pub mod matmul;
pub mod matrix;

gprint_device::panic_handler!(report);
