//! What the programs in src/bin share.

use std::process::ExitCode;

/// Any error ends an example.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The kernels of kernels/examples, as build.rs compiled them.
#[cfg(any(feature = "gpu", feature = "cudarc"))]
pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// Makes a context on the first GPU, and says which that is.
#[cfg(feature = "gpu")]
pub fn open_gpu() -> Result<cust::context::Context> {
    // cust's `Display` asks the driver, which may be what failed.
    let context = cust::quick_init().map_err(|error| {
        format!("no GPU could be opened ({error:?}); build without the feature `gpu` to use the emulator")
    })?;
    eprintln!(
        "Running on the GPU: {}",
        cust::device::Device::get_device(0)?.name()?
    );
    Ok(context)
}

/// Shows an error's message, where returning it from `main` would show its `Debug` form.
pub fn exit(outcome: Result) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
