//! From a NaN in the result to its cause, through a dump. docs/viewer.md walks through it.
//!
//! ```sh
//! GPRINT_DUMP=good.gplog nan_hunt guarded    # yesterday's kernel
//! GPRINT_DUMP=bad.gplog nan_hunt             # today's
//! gprint stats bad.gplog                     # who logged the first NaN?
//! gprint diff good.gplog bad.gplog           # what went wrong before that?
//! ```

use std::process::ExitCode;

use example_kernels::nan_hunt::WIDTH;
use gprint::Logger;
use gprint_examples::Result;

const GRID: u32 = 16;
const BLOCK: u32 = 64;
const ROWS: usize = (GRID * BLOCK) as usize;
/// All of its elements are the same.
const FLAT_ROW: usize = 741;

fn main() -> ExitCode {
    gprint_examples::exit(run())
}

fn run() -> Result {
    let least_span = match std::env::args().nth(1).as_deref() {
        None => 0.0,
        Some("guarded") => 1e-6,
        Some(_) => return Err("the only argument is `guarded`".into()),
    };
    let mut x: Vec<_> = (0..ROWS * WIDTH).map(|n| (n * n % 1009) as f32).collect();
    x[FLAT_ROW * WIDTH..][..WIDTH].fill(7.0);
    // With a dump as the only sink, nothing is formatted. `GPRINT_DUMP` overrides the name.
    let logger = Logger::builder().dump("nan_hunt-{n}.gplog").build()?;
    let y = normalise(&logger, &x, least_span)?;
    let nans = y.iter().filter(|y| y.is_nan()).count();
    println!("{nans} of {} results are NaN", y.len());
    Ok(())
}

#[cfg(feature = "gpu")]
fn normalise(logger: &Logger, x: &[f32], least_span: f32) -> Result<Vec<f32>> {
    use cust::memory::DeviceBuffer;
    use cust::stream::{Stream, StreamFlags};

    let _context = gprint_examples::open_gpu()?;
    let module = logger.load_ptx(gprint_examples::PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let (x, y) = (DeviceBuffer::from_slice(x)?, DeviceBuffer::from_slice(x)?);
    // SAFETY: the arguments are the kernel's, and `y` is as long as `x`.
    unsafe {
        gprint::launch!(logger, module.normalise<<<GRID, BLOCK, 0, stream>>>(x.as_device_ptr(), x.len(), y.as_device_ptr(), least_span))?;
    }
    Ok(y.as_host_vec()?)
}

#[cfg(not(feature = "gpu"))]
fn normalise(logger: &Logger, x: &[f32], least_span: f32) -> Result<Vec<f32>> {
    use example_kernels::nan_hunt::normalise;

    eprintln!("Running on the emulator");
    let mut y = x.to_vec();
    let out = y.as_mut_ptr();
    // SAFETY: `y` is as long as `x`, and each thread writes its own row.
    unsafe { logger.emulate(GRID, BLOCK, || normalise(x, out, least_span)) }?;
    Ok(y)
}
