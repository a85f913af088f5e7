//! Runs a Rust kernel and a CUDA C++ one with cudarc in place of cust. NVRTC compiles the second.
//!
//! Both cudarc and gprint load the driver at run time, so this builds with no CUDA toolkit and
//! starts on any machine: `cargo run -p gprint-examples --features cudarc --bin cudarc`.

use std::process::ExitCode;

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::{CompileOptions, compile_ptx_with_opts};
use gprint::{Logger, Order};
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
    // cudarc panics if there is no driver.
    let context = std::panic::catch_unwind(|| CudaContext::new(0)).map_err(
        |_| "no CUDA driver was found; install NVIDIA's driver, or run `demo`, which needs none",
    )??;
    eprintln!("Running on the GPU: {}", context.name()?);
    let stream = context.default_stream();
    let logger = Logger::builder().order(Order::Thread).build()?;
    let x = stream.clone_htod(&X)?;

    let run = |name: &str, image: &str| -> Result {
        let kernel = logger.load_module(&context, image)?.load_function(name)?;
        let (mut launch, len) = (stream.launch_builder(&kernel), X.len());
        // SAFETY: each kernel takes an address and a length.
        logger.launch_kernel(&stream, name, || unsafe {
            launch.arg(&x).arg(&len).launch(SHAPE)
        })?;
        Ok(logger.sync(&stream)?)
    };
    run("check", PTX)?;

    let folder = tempfile::tempdir()?;
    let options = CompileOptions {
        include_paths: vec![gprint_build::write_headers(&folder)?.display().to_string()],
        options: vec!["-std=c++17".into(), "-arch=compute_75".into()],
        name: Some("ends.cu".into()),
        ..CompileOptions::default()
    };
    run(
        "ends",
        &compile_ptx_with_opts(include_str!("../ends.cu"), options)?.to_src(),
    )
}
