//! Runs the kernel in kernels/examples/src/demo.rs. It prints the same lines on a GPU and on the
//! emulator.

use std::process::ExitCode;

use gprint::{Logger, Order};
use gprint_examples::Result;

const X: [f32; 8] = [0.5, -1.25, 2.0, 100.0, 0.001, f32::NAN, 7.0, 42.125];
const GRID: u32 = 2;
const BLOCK: u32 = 4;

fn main() -> ExitCode {
    gprint_examples::exit(run())
}

fn run() -> Result {
    // In thread order, every run gives the same text.
    let logger = Logger::builder().order(Order::Thread).build()?;
    check(&logger)
}

#[cfg(feature = "gpu")]
fn check(logger: &Logger) -> Result {
    use cust::memory::DeviceBuffer;
    use cust::stream::{Stream, StreamFlags};

    let _context = gprint_examples::open_gpu()?;
    let module = logger.load_ptx(gprint_examples::PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let x = DeviceBuffer::from_slice(&X)?;
    // SAFETY: the kernel takes one slice, which is launched as its address and length.
    unsafe {
        // This is cust's `launch!` followed by `logger.sync(&stream)`, with the dimensions checked.
        gprint::launch!(logger, module.check<<<GRID, BLOCK, 0, stream>>>(x.as_device_ptr(), x.len()))?;
    }
    Ok(())
}

#[cfg(not(feature = "gpu"))]
fn check(logger: &Logger) -> Result {
    eprintln!("Running on the emulator");
    // SAFETY: the kernel only reads.
    Ok(unsafe { logger.emulate(GRID, BLOCK, || example_kernels::demo::check(&X)) }?)
}
