//! Launches the kernels of kernels/rust-cuda, from the PTX file that rust-cuda made of them. A
//! project with rust-cuda in its build script embeds that file instead: see docs/rust-cuda.md.

use std::error::Error;
use std::process::ExitCode;

use cust::prelude::*;

fn main() -> ExitCode {
    if let Err(error) = run() {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run() -> Result<(), Box<dyn Error>> {
    let path = std::env::args()
        .nth(1)
        .ok_or("usage: rust-cuda-host KERNELS.ptx")?;
    let ptx = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;

    let _context = cust::quick_init()?;
    let logger = gprint::Logger::new()?;
    let module = logger.load_ptx(ptx, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let a = DeviceBuffer::from_slice(&[1.0f32, 2.0, 3.0, 4.0])?;
    let b = DeviceBuffer::from_slice(&[0.5f32, 0.25, -3.0, 100.0])?;
    let sum = DeviceBuffer::from_slice(&[0.0f32; 4])?;

    // SAFETY: the arguments are the kernel's, and the three buffers have one length.
    unsafe {
        launch!(module.add<<<1, 32, 0, stream>>>(
            a.as_device_ptr(), a.len(), b.as_device_ptr(), b.len(), sum.as_device_ptr()
        ))?;
    }
    logger.sync(&stream)?;
    println!("sum = {:?}", sum.as_host_vec()?);

    // SAFETY: the arguments are the kernel's.
    unsafe { launch!(module.describe<<<1, 4, 0, stream>>>(a.as_device_ptr(), a.len()))? };
    logger.sync(&stream)?;

    // SAFETY: as above. The kernel checks its index.
    unsafe { launch!(module.describe<<<1, 5, 0, stream>>>(a.as_device_ptr(), a.len()))? };
    match logger.sync(&stream) {
        Err(gprint::Error::Fault(fault)) => println!("With one thread too many: {fault}"),
        Err(error) => return Err(error.into()),
        Ok(()) => return Err("the fifth thread's index should have been out of bounds".into()),
    }
    Ok(())
}
