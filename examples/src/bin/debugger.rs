//! Runs the kernel in kernels/examples/src/debugger.rs, for the tools of docs/debugging.md.
//!
//! With `GPRINT_BREAK=1`, a debugger stops at its `gbreak!`. With the argument `overrun`, the output
//! is one element short, for compute-sanitizer to find.

use std::process::ExitCode;

use gprint::Logger;
use gprint_examples::Result;

const X: [f32; 8] = [1.0, 2.0, 4.0, 8.0, -1.0, -2.0, 0.0, 0.5];
const GRID: u32 = 2;
const BLOCK: u32 = 4;

fn main() -> ExitCode {
    gprint_examples::exit(run())
}

fn run() -> Result {
    let len = match std::env::args().nth(1).as_deref() {
        None => X.len(),
        Some("overrun") if cfg!(feature = "gpu") => X.len() - 1,
        Some("overrun") => return Err("`overrun` needs a GPU; build with `--features gpu`".into()),
        Some(_) => return Err("usage: debugger [overrun]".into()),
    };
    println!("y = {:?}", invert(&Logger::new()?, len)?);
    Ok(())
}

#[cfg(feature = "gpu")]
fn invert(logger: &Logger, len: usize) -> Result<Vec<f32>> {
    use cust::memory::DeviceBuffer;
    use cust::module::ModuleJitOption;
    use cust::stream::{Stream, StreamFlags};

    let _context = gprint_examples::open_gpu()?;
    // build.rs puts Rust's lines in the PTX, and this tells the driver's compiler to keep them.
    let options = [ModuleJitOption::GenerateLineInfo(true)];
    let module = logger.load_ptx(gprint_examples::PTX, &options)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let x = DeviceBuffer::from_slice(&X)?;
    let y = DeviceBuffer::from_slice(&vec![0.0f32; len])?;
    // SAFETY: the arguments are the kernel's. With `overrun`, its last store is out of bounds on
    // purpose, in device memory that holds nothing else of this program.
    unsafe {
        gprint::launch!(logger, module.invert<<<GRID, BLOCK, 0, stream>>>(x.as_device_ptr(), x.len(), y.as_device_ptr()))?;
    }
    Ok(y.as_host_vec()?)
}

#[cfg(not(feature = "gpu"))]
fn invert(logger: &Logger, len: usize) -> Result<Vec<f32>> {
    eprintln!("Running on the emulator");
    let mut y = vec![0.0; len];
    let out = y.as_mut_ptr();
    // SAFETY: on the emulator `y` is as long as `X`, and each thread writes its own element.
    unsafe { logger.emulate(GRID, BLOCK, || example_kernels::debugger::invert(&X, out))? };
    Ok(y)
}
