//! Whether this machine has a GPU that CUDA can use.

use std::ffi::{c_int, c_uint};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use libloading::Library;

/// The command under which xtask runs [`probe`].
pub const PROBE: &str = "probe-driver";

/// The driver's library, if it finds a GPU. The driver starts threads and holds the device, so it
/// is loaded in a process of its own.
pub fn find() -> Option<PathBuf> {
    let output = Command::new(env::current_exe().ok()?)
        .arg(PROBE)
        .output()
        .ok()?;
    let path = String::from_utf8(output.stdout).ok()?;
    (!path.is_empty()).then(|| path.into())
}

pub fn probe() -> Option<String> {
    let mut devices = 0;
    // SAFETY: this is NVIDIA's library, and the signatures are those of its cuda.h.
    let _driver = unsafe {
        let driver = Library::new("libcuda.so.1").ok()?;
        let init = driver
            .get::<unsafe extern "C" fn(c_uint) -> c_int>(b"cuInit")
            .ok()?;
        let count = driver
            .get::<unsafe extern "C" fn(*mut c_int) -> c_int>(b"cuDeviceGetCount")
            .ok()?;
        if init(0) != 0 || count(&mut devices) != 0 || devices == 0 {
            return None;
        }
        driver
    };
    let maps = fs::read_to_string("/proc/self/maps").ok()?;
    let line = maps.lines().find(|line| line.contains("/libcuda.so"))?;
    Some(line[line.find('/')?..].to_owned())
}
