//! A kernel's level macros under env_logger. Try `RUST_LOG=example_kernels=debug`.
//!
//! A level that `RUST_LOG` leaves out is stopped on the device.

use std::process::ExitCode;

use gprint::Logger;
use gprint_examples::Result;

const X: [f32; 4] = [0.5, 12.0, 3.0, -1.0];
const LIMIT: f32 = 10.0;
const BLOCK: u32 = X.len() as u32;

fn main() -> ExitCode {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("info"));
    gprint_examples::exit(run())
}

#[cfg(feature = "gpu")]
fn run() -> Result {
    use cust::memory::DeviceBuffer;
    use cust::stream::{Stream, StreamFlags};

    let _context = gprint_examples::open_gpu()?;
    let logger = Logger::new()?;
    let module = logger.load_ptx(gprint_examples::PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let x = DeviceBuffer::from_slice(&X)?;
    // SAFETY: the kernel takes a slice, launched as its address and length, and a float.
    unsafe {
        gprint::launch!(logger, module.screen<<<1, BLOCK, 0, stream>>>(x.as_device_ptr(), x.len(), LIMIT))?;
    }
    Ok(())
}

#[cfg(not(feature = "gpu"))]
fn run() -> Result {
    eprintln!("Running on the emulator");
    // SAFETY: the kernel only reads.
    Ok(unsafe { Logger::new()?.emulate(1, BLOCK, || example_kernels::levels::screen(&X, LIMIT)) }?)
}
