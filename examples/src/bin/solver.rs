//! A solver that ends in NaN, to be traced to its step, thread and value. docs/viewer.md walks through
//! it.
//!
//! ```sh
//! solver                                                       # writes solver-0.gplog
//! gprint stats solver-0.gplog                                  # which step and thread?
//! gprint show solver-0.gplog --prefix --where 'depth < 0'      # which value?
//! ```

use std::process::ExitCode;

use gprint::Logger;
use gprint_examples::Result;

const GRID: u32 = 16;
const BLOCK: u32 = 64;
const STEPS: usize = 20;
const PUMPED_CELL: u32 = 741;
const PUMPED: f32 = 0.12;

fn main() -> ExitCode {
    gprint_examples::exit(run())
}

fn run() -> Result {
    let logger = Logger::builder().dump("solver-{n}.gplog").build()?;
    let depths = solve(&logger, vec![1.0; (GRID * BLOCK) as usize])?;
    let nans = depths.iter().filter(|depth| depth.is_nan()).count();
    println!("{nans} of {} depths are NaN", depths.len());
    Ok(())
}

#[cfg(feature = "gpu")]
fn solve(logger: &Logger, start: Vec<f32>) -> Result<Vec<f32>> {
    use cust::memory::DeviceBuffer;
    use cust::stream::{Stream, StreamFlags};

    let _context = gprint_examples::open_gpu()?;
    let module = logger.load_ptx(gprint_examples::PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let (mut depths, mut next) = (
        DeviceBuffer::from_slice(&start)?,
        DeviceBuffer::from_slice(&start)?,
    );
    for _ in 0..STEPS {
        // SAFETY: the arguments are the kernel's, and `next` is as long as `depths`.
        unsafe {
            gprint::launch!(logger, module.step<<<GRID, BLOCK, 0, stream>>>(depths.as_device_ptr(), depths.len(), next.as_device_ptr(), PUMPED_CELL, PUMPED))?;
        }
        std::mem::swap(&mut depths, &mut next);
    }
    Ok(depths.as_host_vec()?)
}

#[cfg(not(feature = "gpu"))]
fn solve(logger: &Logger, start: Vec<f32>) -> Result<Vec<f32>> {
    use example_kernels::solver::step;

    eprintln!("Running on the emulator");
    let (mut depths, mut next) = (start.clone(), start);
    for _ in 0..STEPS {
        let out = next.as_mut_ptr();
        // SAFETY: `next` is as long as `depths`, and each thread writes its own cell.
        unsafe {
            logger.emulate_named("step", GRID, BLOCK, || {
                step(&depths, out, PUMPED_CELL, PUMPED)
            })
        }?;
        std::mem::swap(&mut depths, &mut next);
    }
    Ok(depths)
}
