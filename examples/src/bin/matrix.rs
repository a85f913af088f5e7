//! Computes y(i,j) = x(i,j)^2 / (i+j) on a random 32×32 matrix, shows a tile, and saves y: once from
//! a kernel, and once from the host. The kernels are in kernels/examples/src/matrix.rs.
//!
//! The files go to ./saved, or to `GPRINT_SAVE_DIR`. check_matrix.py loads them in NumPy; after a
//! run with `GPRINT_SAVE_FORMAT=mat`, check_matrix.m does in Octave or MATLAB.

use std::path::PathBuf;
use std::process::ExitCode;

use example_kernels::matrix::N;
use gprint::{Array, Layout, Logger};
use gprint_examples::Result;

const BLOCK: (u32, u32) = (16, 16);
const GRID: (u32, u32) = (N as u32 / BLOCK.0, N as u32 / BLOCK.1);

fn main() -> ExitCode {
    gprint_examples::exit(run())
}

fn run() -> Result {
    let folder = PathBuf::from(std::env::var_os("GPRINT_SAVE_DIR").unwrap_or("saved".into()));
    std::fs::create_dir_all(&folder)?;
    let logger = Logger::builder().save_dir(&folder).build()?;

    let x: Vec<_> = random().take(N * N).collect();
    let y = compute(&logger, &x)?.reshape([N, N], Layout::ColumnMajor)?;

    println!("From the host, y(31:32,31:32) =");
    print!("{}", y.tile([30, 30], [2, 2])?.disp().long());
    println!("{}", y.summary());
    y.save(folder.join("y_host.npy"))?;
    y.save(folder.join("y_host.mat"))?;
    eprintln!("The arrays are in {}", folder.display());
    Ok(())
}

/// Uniform between 0 and 1, from a fixed seed so that every run prints the same.
fn random() -> impl Iterator<Item = f64> {
    const MODULUS: u64 = (1 << 31) - 1;
    let states = std::iter::successors(Some(987_654_321), |state| Some(state * 48_271 % MODULUS));
    states.map(|state| state as f64 / MODULUS as f64)
}

#[cfg(feature = "gpu")]
fn compute(logger: &Logger, x: &[f64]) -> Result<Array> {
    use cust::prelude::*;

    let _context = gprint_examples::open_gpu()?;
    let module = logger.load_ptx(gprint_examples::PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let (x, y) = (
        DeviceBuffer::from_slice(x)?,
        DeviceBuffer::from_slice(&[0f64; N * N])?,
    );
    let (x_start, y_start) = (x.as_device_ptr(), y.as_device_ptr());
    // SAFETY: both buffers have N×N elements, and a slice is launched as its address and length.
    unsafe {
        gprint::launch!(logger, module.square_over_sum<<<GRID, BLOCK, 0, stream>>>(x_start, y_start))?;
        gprint::launch!(logger, module.inspect<<<1, 1, 0, stream>>>(x_start, x.len(), y_start, y.len()))?;
    }
    Ok(Array::from_device(&y)?)
}

#[cfg(not(feature = "gpu"))]
fn compute(logger: &Logger, x: &[f64]) -> Result<Array> {
    use example_kernels::matrix::{inspect, square_over_sum};

    eprintln!("Running on the emulator");
    let mut y = vec![0.0; N * N];
    let y_start = y.as_mut_ptr();
    // SAFETY: both arrays have N×N elements, and the first launch ends before the second reads.
    unsafe {
        gprint::launch!(logger, square_over_sum<<<GRID, BLOCK>>>(x.as_ptr(), y_start))?;
        gprint::launch!(logger, inspect<<<1, 1>>>(x, &y))?;
    }
    Ok(Array::from_slice(&y))
}
