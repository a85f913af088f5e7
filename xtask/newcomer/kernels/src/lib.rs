#![no_std]

use gprint_device::compat::{kernel, thread};
use gprint_device::gprintln;

gprint_device::panic_handler!(report);

#[kernel]
pub unsafe fn square(x: &[f32]) {
    let i = thread::index_1d() as usize;
    gprintln!("{}² = {:.2}", x[i], x[i] * x[i]);
}
