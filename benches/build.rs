//! With the feature `gpu`, compiles the benchmark's kernels and their peers to PTX.

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

fn main() -> Result {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "gpu")]
    {
        let kernels = || gprint_build::Builder::new("../kernels/bench");
        kernels().output("kernels.ptx").build()?;
        let stand_in = kernels().features(["stand-in"]);
        stand_in.output("stand_in.ptx").build()?;
        compile_printf()?;
    }
    Ok(())
}

#[cfg(feature = "gpu")]
fn compile_printf() -> Result {
    use std::env::var_os;
    use std::path::Path;

    println!("cargo::rerun-if-changed=printf.cu");
    let nvcc = ["CUDA_PATH", "CUDA_HOME", "GPRINT_TOOLCHAIN"]
        .into_iter()
        .filter_map(|name| Some(Path::new(&var_os(name)?).join("bin/nvcc")))
        .find(|nvcc| nvcc.is_file())
        .unwrap_or("nvcc".into());
    let status = std::process::Command::new(&nvcc)
        .args(["--ptx", "--gpu-architecture=compute_75", "printf.cu", "-o"])
        .arg(Path::new(&std::env::var("OUT_DIR")?).join("printf.ptx"))
        .status()
        .map_err(|error| format!("can't run {nvcc:?}: {error}; set CUDA_PATH to a toolkit"))?;
    Ok(status.success().then_some(()).ok_or("nvcc failed")?)
}
