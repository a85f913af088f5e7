//! `gdisp!`, `gfprintf!` and `gsave!` on the emulator, and the same for the host's own arrays.

mod access;
mod disp;
mod formats;
mod fprintf;
mod readers;
mod save;
mod summary;

use gprint::{Array, Element, Layout, Record};

/// What `threads` threads of one block log.
fn records(threads: u32, kernel: impl Fn()) -> Vec<Record> {
    // SAFETY: these kernels write no memory that another thread touches.
    unsafe { gprint::emulator::capture(1, threads, kernel) }
        .unwrap()
        .records()
}

/// Their messages exactly as written, where a sink would end an unfinished line.
fn text(threads: u32, kernel: impl Fn()) -> String {
    records(threads, kernel)
        .iter()
        .map(Record::to_string)
        .collect()
}

fn rows<T: Element>(elements: &[T], shape: &[usize]) -> Array {
    Array::from_slice(elements)
        .reshape(shape, Layout::RowMajor)
        .unwrap()
}
