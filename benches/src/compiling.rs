//! How long nvcc takes over a kernel with 100 calls.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::child::{Measurement, sample};
use crate::work::wall_time;

const OURS: &str = "benches/cpp/many_calls.cu";
const PEER: &str = "benches/peers/many_calls.cu";

/// `None` outside the checkout's root, or without nvcc on the PATH.
pub fn measurement() -> Option<Measurement> {
    let has_nvcc = || Command::new("nvcc").arg("--version").output().is_ok();
    (Path::new(OURS).is_file() && has_nvcc()).then(|| Measurement::new("cpp-compile", measure))
}

fn measure() -> Result<()> {
    // A slow machine takes fewer turns, to stay within a measurement's time limit.
    let start = Instant::now();
    for _ in (0..3).take_while(|_| start.elapsed().as_secs() < 15) {
        sample("cpp-compile", wall_time(|| compile(OURS))?);
        sample("printf-compile", wall_time(|| compile(PEER))?);
    }
    Ok(())
}

/// All that a build does: the host's pass, the device's, and ptxas.
fn compile(source: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let status = Command::new("nvcc")
        .args(["-std=c++17", "-arch=sm_90", "-c", source, "-o"])
        .arg(folder.path().join("kernel.o"))
        .arg("-Icpp/include")
        .status()?;
    ensure!(status.success(), "nvcc ended with {status}");
    Ok(())
}
