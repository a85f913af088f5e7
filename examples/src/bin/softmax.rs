//! A warp softmax whose masked row comes out as NaN. With the argument `fixed`, it doesn't.
//!
//! ```sh
//! GPRINT_DUMP=run.gplog softmax    # 32 results are NaN
//! gprint stats run.gplog           # who logged the first one, and from what?
//! ```

use std::process::ExitCode;

use example_kernels::softmax::WIDTH;
use gprint::Logger;
use gprint_examples::Result;

const GRID: u32 = 4;
const BLOCK: u32 = 128;
const ROWS: usize = (GRID * BLOCK) as usize / WIDTH;
/// It is all padding.
const EMPTY_ROW: usize = 9;

fn main() -> ExitCode {
    gprint_examples::exit(run())
}

fn run() -> Result {
    let is_fixed = match std::env::args().nth(1).as_deref() {
        None => false,
        Some("fixed") => true,
        Some(_) => return Err("usage: softmax [fixed]".into()),
    };
    let x: Vec<_> = (0..ROWS * WIDTH)
        .map(|n| (n * n % 23) as f32 / 4.0)
        .collect();
    let mut lengths: Vec<_> = (0..ROWS as u32).map(|row| 32 - row).collect();
    lengths[EMPTY_ROW] = 0;
    let logger = Logger::builder().dump("softmax-{n}.gplog").build()?;
    let y = softmax(&logger, &x, &lengths, is_fixed)?;
    let nans = y.iter().filter(|y| y.is_nan()).count();
    let total: f32 = y.iter().sum();
    println!(
        "{nans} of {} results are NaN, and the sum is {total:.3}",
        y.len()
    );
    Ok(())
}

#[cfg(feature = "gpu")]
fn softmax(logger: &Logger, x: &[f32], lengths: &[u32], is_fixed: bool) -> Result<Vec<f32>> {
    use cust::memory::DeviceBuffer;
    use cust::stream::{Stream, StreamFlags};

    let _context = gprint_examples::open_gpu()?;
    let module = logger.load_ptx(gprint_examples::PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let (x, y) = (DeviceBuffer::from_slice(x)?, DeviceBuffer::from_slice(x)?);
    let lengths = DeviceBuffer::from_slice(lengths)?;
    // SAFETY: the arguments are the kernel's, and `y` is as long as `x`.
    unsafe {
        gprint::launch!(logger, module.softmax<<<GRID, BLOCK, 0, stream>>>(
            x.as_device_ptr(), x.len(), lengths.as_device_ptr(), lengths.len(), y.as_device_ptr(), is_fixed
        ))?;
    }
    Ok(y.as_host_vec()?)
}

#[cfg(not(feature = "gpu"))]
fn softmax(logger: &Logger, x: &[f32], lengths: &[u32], is_fixed: bool) -> Result<Vec<f32>> {
    use example_kernels::softmax::softmax;

    eprintln!("Running on the emulator");
    let mut y = x.to_vec();
    let out = y.as_mut_ptr();
    // SAFETY: `y` is as long as `x`, and each thread writes its own element.
    unsafe { logger.emulate(GRID, BLOCK, || softmax(x, lengths, out, is_fixed)) }?;
    Ok(y)
}
