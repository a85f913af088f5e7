//! The kernels of the programs in examples/, one module for each.
#![no_std]

pub mod demo;

gprint_device::panic_handler!(report);
