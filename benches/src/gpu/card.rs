//! The GPU, and this process's context on it.

use std::sync::OnceLock;

use anyhow::Result;
use cust::context::Context;
use cust::device::Device;
use cust::stream::{Stream, StreamFlags};

/// The card and its driver. This process makes no context, but keeps the driver started.
pub fn describe() -> Result<String> {
    cust::init(cust::CudaFlags::empty())?;
    let (name, cuda) = (Device::get_device(0)?.name()?, cust::CudaApiVersion::get()?);
    let driver = std::process::Command::new("nvidia-smi")
        .args(["--query-gpu=driver_version", "--format=csv,noheader"])
        .output();
    let driver = String::from_utf8(driver.map_or(Vec::new(), |output| output.stdout))?;
    Ok(format!(
        "{name}, driver {} (CUDA {}.{})",
        driver.lines().next().unwrap_or("unknown"),
        cuda.major(),
        cuda.minor()
    ))
}

/// Makes the process's context on the first call. It is never dropped.
pub fn open() -> Result<()> {
    static CONTEXT: OnceLock<Context> = OnceLock::new();
    if CONTEXT.get().is_none() {
        let _ = CONTEXT.set(cust::quick_init()?);
    }
    Ok(())
}

pub fn new_stream() -> Result<Stream> {
    open()?;
    Ok(Stream::new(StreamFlags::DEFAULT, None)?)
}
