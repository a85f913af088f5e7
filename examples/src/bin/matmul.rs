//! A tiled matrix product that shows a tile in shared memory after the barrier. The kernel is in
//! kernels/examples/src/matmul.rs.

use std::process::ExitCode;

use example_kernels::matmul::{N, TILE};
use gprint::{Array, Layout, Logger};
use gprint_examples::Result;

const BLOCK: (u32, u32) = (TILE as u32, TILE as u32);
const GRID: (u32, u32) = ((N / TILE) as u32, (N / TILE) as u32);

fn main() -> ExitCode {
    gprint_examples::exit(run())
}

fn run() -> Result {
    // Quarters multiply and add exactly, so a GPU's fused operations give the same product.
    let a: Vec<_> = (0..N * N).map(|n| n as f32 / 4.0).collect();
    let b: Vec<_> = (0..N * N).map(|n| (n % 7) as f32 - 3.0).collect();
    let c = multiply(&Logger::new()?, &a, &b)?.reshape([N, N], Layout::RowMajor)?;

    let expected = (0..N * N).map(|n| (0..N).map(|k| a[n / N * N + k] * b[k * N + n % N]).sum());
    if c.as_slice::<f32>() != Some(&expected.collect::<Vec<_>>()) {
        return Err(format!("the product differs from the host's:\n{c}").into());
    }
    println!("The product equals the host's. {}", c.summary());
    Ok(())
}

#[cfg(feature = "gpu")]
fn multiply(logger: &Logger, a: &[f32], b: &[f32]) -> Result<Array> {
    use cust::prelude::*;

    let _context = gprint_examples::open_gpu()?;
    let module = logger.load_ptx(gprint_examples::PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let (a, b) = (DeviceBuffer::from_slice(a)?, DeviceBuffer::from_slice(b)?);
    let c = DeviceBuffer::from_slice(&[0f32; N * N])?;
    let [a_start, b_start, c_start] = [&a, &b, &c].map(|buffer| buffer.as_device_ptr());
    // SAFETY: the buffers and the launch have the sizes that the kernel asks for.
    unsafe { launch!(module.matmul<<<GRID, BLOCK, 0, stream>>>(a_start, b_start, c_start))? };
    logger.sync(&stream)?;
    Ok(Array::from_device(&c)?)
}

#[cfg(not(feature = "gpu"))]
fn multiply(logger: &Logger, a: &[f32], b: &[f32]) -> Result<Array> {
    use example_kernels::matmul::matmul;

    eprintln!("Running on the emulator");
    let mut c = vec![0f32; N * N];
    let c_start = c.as_mut_ptr();
    // SAFETY: the arrays and the launch have the sizes that the kernel asks for.
    unsafe { logger.emulate(GRID, BLOCK, || matmul(a.as_ptr(), b.as_ptr(), c_start))? };
    Ok(Array::from_slice(&c))
}
