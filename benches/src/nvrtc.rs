//! How long NVRTC takes over a kernel with one call.

use std::env;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use anyhow::{Result, ensure};
use libloading::Library;

use crate::child::{Measurement, sample};
use crate::work::wall_time;

const OURS: &str = "#include <gprint/gprint.cuh>\n#define printf GPRINTF\n";
const KERNEL: &str = r#"
extern "C" __global__ void scale(const float* x, float* y, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    const float value = 2 * x[i];
    y[i] = value;
    printf("i=%u x=%f\n", i, value);
  }
}"#;
/// With a real architecture, NVRTC goes on from PTX to a cubin.
const OPTIONS: [&CStr; 3] = [c"-std=c++17", c"-arch=sm_90", c"-Icpp/include"];

type Program = *mut c_void;
type Text = *const c_char;
type Texts = *const Text;
type Create = unsafe extern "C" fn(*mut Program, Text, Text, c_int, Texts, Texts) -> c_int;
type Compile = unsafe extern "C" fn(Program, c_int, Texts) -> c_int;
type Destroy = unsafe extern "C" fn(*mut Program) -> c_int;

/// `None` outside the checkout's root, or without NVRTC.
pub fn measurement() -> Option<Measurement> {
    let library = find().filter(|_| Path::new("cpp/include/gprint").is_dir())?;
    Some(Measurement {
        alone: true,
        ..Measurement::new("nvrtc", move || measure(&library))
    })
}

/// Looks in `CUDA_PATH`, in each toolkit whose nvcc is on the PATH, and in the usual place.
fn find() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let with_nvcc = env::split_paths(&path).filter(|folder| folder.join("nvcc").is_file());
    let toolkits = (env::var_os("CUDA_PATH").map(PathBuf::from).into_iter())
        .chain(with_nvcc.map(|folder| folder.join("..")))
        .chain(["/usr/local/cuda".into()]);
    let names = ["libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"];
    toolkits
        .flat_map(|toolkit| ["lib64", "lib"].map(|folder| toolkit.join(folder)))
        .flat_map(|folder| names.map(|name| folder.join(name)))
        .find(|library| library.is_file())
}

fn measure(library: &Path) -> Result<()> {
    const RUNS: usize = 9;
    // NVRTC would otherwise find its earlier results in the driver's cache.
    // SAFETY: the process has no other thread yet.
    unsafe { env::set_var("CUDA_CACHE_DISABLE", "1") };
    // SAFETY: loading NVRTC asks nothing of the program, and it is never unloaded.
    let nvrtc = Box::leak(Box::new(unsafe { Library::new(library) }?));
    // The first round starts the compiler.
    for round in 0..=RUNS {
        for (row, head) in [("nvrtc", OURS), ("printf-nvrtc", "")] {
            let source = CString::new(format!("{head}{KERNEL}"))?;
            let seconds = wall_time(|| compile(nvrtc, &source))?;
            if round > 0 {
                sample(row, 1e3 * seconds);
            }
        }
    }
    Ok(())
}

fn compile(nvrtc: &Library, source: &CStr) -> Result<()> {
    let (mut program, options) = (null_mut(), OPTIONS.map(CStr::as_ptr));
    // SAFETY: the types are those of nvrtc.h, every string ends in a zero and outlives the calls,
    // and the program is used only between its making and its end.
    unsafe {
        let create = nvrtc.get::<Create>(b"nvrtcCreateProgram")?;
        let compile = nvrtc.get::<Compile>(b"nvrtcCompileProgram")?;
        let destroy = nvrtc.get::<Destroy>(b"nvrtcDestroyProgram")?;
        let status = create(&mut program, source.as_ptr(), null(), 0, null(), null());
        ensure!(status == 0, "nvrtcCreateProgram gave error {status}");
        let status = compile(program, options.len() as c_int, options.as_ptr());
        destroy(&mut program);
        ensure!(status == 0, "nvrtcCompileProgram gave error {status}");
    }
    Ok(())
}
