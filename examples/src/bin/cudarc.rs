//! Runs the demo's kernel with cudarc in place of cust, attaching by the driver's raw handles.
//!
//! Both cudarc and gprint load the driver at run time, so this builds with no CUDA toolkit and
//! starts on any machine: `cargo run -p gprint-examples --features cudarc --bin cudarc`.

use std::process::ExitCode;

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg, sys};
use gprint::{Logger, Order, StreamRef};
use gprint_examples::{PTX, Result};

const X: [f32; 8] = [0.5, -1.25, 2.0, 100.0, 0.001, f32::NAN, 7.0, 42.125];
const SHAPE: LaunchConfig = LaunchConfig {
    grid_dim: (2, 1, 1),
    block_dim: (4, 1, 1),
    shared_mem_bytes: 0,
};

fn main() -> ExitCode {
    gprint_examples::exit(run())
}

fn run() -> Result {
    // Without this test, cudarc would panic.
    // SAFETY: the library that it loads is NVIDIA's driver.
    if !unsafe { sys::is_culib_present() } {
        return Err(
            "no CUDA driver was found; install NVIDIA's driver, or run `demo`, which needs none"
                .into(),
        );
    }
    let context = CudaContext::new(0)?;
    eprintln!("Running on the GPU: {}", context.name()?);
    let stream = context.new_stream()?;
    let check = context.load_module(PTX.into())?.load_function("check")?;

    let logger = Logger::builder().order(Order::Thread).build()?;
    // cudarc keeps a module's handle to itself, but any of the module's functions leads to it.
    let mut module = std::ptr::null_mut();
    // SAFETY: `check` keeps its module loaded, and no kernel has been launched.
    unsafe {
        sys::cuFuncGetModule(&mut module, check.cu_function()).result()?;
        logger.attach_raw(module.cast(), PTX)?;
    }

    let x = stream.clone_htod(&X)?;
    // SAFETY: the kernel takes one slice, which is launched as its address and length. The stream
    // outlives the sync.
    unsafe {
        stream
            .launch_builder(&check)
            .arg(&x)
            .arg(&X.len())
            .launch(SHAPE)?;
        logger.sync(StreamRef::from_raw(stream.cu_stream().cast()))?;
    }
    Ok(())
}
