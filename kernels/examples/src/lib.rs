//! The kernels of the programs in examples/, one module for each.
#![no_std]

pub mod blur;
pub mod channel;
pub mod debugger;
pub mod demo;
pub mod histogram;
pub mod levels;
pub mod matmul;
pub mod matrix;
pub mod nan_hunt;
pub mod scan;
pub mod softmax;
pub mod solver;

gprint_device::panic_handler!(report);
