//! Whether this machine has a GPU that CUDA can use.

use std::ffi::{c_int, c_uint};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use libloading::Library;

use crate::tools::Missing;

/// The hidden command with which xtask runs [`probe`] in a child process.
pub const PROBE: &str = "probe-driver";

/// The compute capability of Volta, the oldest GPUs that gprint supports.
const OLDEST_CAPABILITY: u32 = 70;

/// A CUDA driver that has a GPU.
pub struct Driver {
    /// The path of its libcuda.
    pub library: PathBuf,
    /// The first GPU's compute capability, such as 90 for sm_90.
    pub capability: u32,
}

/// Looks for the driver. A child process loads it, because it starts threads and holds the device.
pub fn find() -> Option<Driver> {
    let output = Command::new(env::current_exe().ok()?)
        .arg(PROBE)
        .output()
        .ok()?;
    let printed = String::from_utf8(output.stdout).ok()?;
    let (capability, library) = printed.split_once(' ')?;
    Some(Driver {
        library: library.into(),
        capability: capability.parse().ok()?,
    })
}

/// The driver, if gprint runs on its GPU.
pub fn find_supported() -> Result<Driver, Missing> {
    match find() {
        Some(driver) if driver.capability >= OLDEST_CAPABILITY => Ok(driver),
        Some(Driver { capability, .. }) => Err(Missing(format!(
            "the GPU is sm_{capability}, and gprint needs sm_{OLDEST_CAPABILITY} or later"
        ))),
        None => Err(Missing("no CUDA driver with a GPU was found".into())),
    }
}

/// Loads the driver, and returns the line that [`find`] reads.
pub fn probe() -> Option<String> {
    type Init = unsafe extern "C" fn(c_uint) -> c_int;
    type Get = unsafe extern "C" fn(*mut c_int, c_int) -> c_int;
    type GetAttribute = unsafe extern "C" fn(*mut c_int, c_int, c_int) -> c_int;
    const CAPABILITY_MAJOR: c_int = 75;
    const CAPABILITY_MINOR: c_int = 76;

    let (mut device, mut major, mut minor) = (0, 0, 0);
    // SAFETY: this is NVIDIA's library, and the signatures are those of its cuda.h.
    let _driver = unsafe {
        let driver = Library::new("libcuda.so.1").ok()?;
        let init = driver.get::<Init>(b"cuInit").ok()?;
        let get = driver.get::<Get>(b"cuDeviceGet").ok()?;
        let attribute = driver.get::<GetAttribute>(b"cuDeviceGetAttribute").ok()?;
        let has_gpu = init(0) == 0
            && get(&mut device, 0) == 0
            && attribute(&mut major, CAPABILITY_MAJOR, device) == 0
            && attribute(&mut minor, CAPABILITY_MINOR, device) == 0;
        has_gpu.then_some(driver)?
    };
    let maps = fs::read_to_string("/proc/self/maps").ok()?;
    let line = maps.lines().find(|line| line.contains("/libcuda.so"))?;
    let library = &line[line.find('/')?..];
    Some(format!("{} {library}", major * 10 + minor))
}
