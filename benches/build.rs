//! With the feature `gpu`, compiles the benchmark's kernels and their peers to PTX.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "gpu")]
    gpu::build()?;
    Ok(())
}

#[cfg(feature = "gpu")]
mod gpu {
    use std::env;
    use std::path::{Path, PathBuf};
    use std::process::Command;

    use gprint_build::Builder;

    type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

    /// A program that compiles with rust-cuda, as for the suite.
    const COMMAND: &str = "GPRINT_KERNEL_COMMAND";
    const INCLUDE: &str = "../cpp/include";

    pub fn build() -> Result {
        let out_dir = PathBuf::from(env::var("OUT_DIR")?);
        println!("cargo::rerun-if-env-changed={COMMAND}");
        let command = env::var_os(COMMAND).filter(|command| !command.is_empty());
        let compiler = command.as_ref().map_or("upstream rustc", |_| "rust-cuda");
        println!("cargo::rustc-env=KERNEL_COMPILER={compiler}");
        for (folder, file) in [("bench", "kernels.ptx"), ("many-calls", "many_calls.ptx")] {
            let (folder, ptx) = (Path::new("../kernels").join(folder), out_dir.join(file));
            if let Some(command) = &command {
                println!("cargo::rerun-if-changed=../kernels");
                println!("cargo::rerun-if-changed=../device");
                let mut compile = Command::new(command);
                run(compile.args([folder.canonicalize()?, ptx]).arg("cuda_std"))?;
            } else {
                Builder::new(folder).output(ptx).build()?;
            }
        }

        for folder in ["peers", "cpp", INCLUDE] {
            println!("cargo::rerun-if-changed={folder}");
        }
        for (folder, prefix) in [("peers", "peer"), ("cpp", "cpp")] {
            for name in ["scale", "loops", "many_calls", "ordinary"] {
                // Upstream rustc doesn't fuse a product and a sum, so nvcc must not either. The
                // ordinary kernels are built as a user's are, and Rust's call `mul_add`.
                let fuse = format!("--fmad={}", name == "ordinary");
                run(toolkit("nvcc")
                    .args(["--ptx", "--gpu-architecture=compute_75", &fuse])
                    .args(["-I", INCLUDE])
                    .args(["--std=c++17", &format!("{folder}/{name}.cu"), "-o"])
                    .arg(out_dir.join(format!("{prefix}_{name}.ptx"))))?;
            }
        }
        for name in ["many_calls", "peer_many_calls", "cpp_many_calls"] {
            run(toolkit("ptxas")
                .args(["--gpu-name=sm_90", &format!("{name}.ptx")])
                .args(["-o", &format!("{name}.cubin")])
                .current_dir(&out_dir))?;
        }
        Ok(())
    }

    /// A program of the CUDA toolkit.
    fn toolkit(program: &str) -> Command {
        let found = ["CUDA_PATH", "CUDA_HOME", "GPRINT_TOOLCHAIN"]
            .into_iter()
            .filter_map(|name| Some(Path::new(&env::var_os(name)?).join("bin").join(program)))
            .find(|path| path.is_file());
        Command::new(found.unwrap_or(program.into()))
    }

    fn run(command: &mut Command) -> Result {
        let program = command.get_program().to_owned();
        let status = command.status().map_err(|error| {
            format!("can't run {program:?}: {error}; check CUDA_PATH and {COMMAND}")
        })?;
        let failure = || format!("{program:?} ended with {status}").into();
        status.success().then_some(()).ok_or_else(failure)
    }
}
