//! With the feature `gpu`, compiles the suite's kernels to PTX, and to a cubin if ptxas is there.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(rust_cuda, cubin)");
    #[cfg(feature = "gpu")]
    gpu::build()?;
    Ok(())
}

#[cfg(feature = "gpu")]
mod gpu {
    use std::env;
    use std::error::Error;
    use std::path::{Path, PathBuf};
    use std::process::Command;

    /// Each PTX file, with its crate and the feature that it needs.
    const BUILDS: [(&str, &str, Option<&str>); 3] = [
        ("base.ptx", "../kernels/suite", None),
        ("formats.ptx", "../kernels/suite", Some("formats")),
        ("compat.ptx", "../kernels/compat", None),
    ];
    /// A program that compiles with rust-cuda. It gets the crate's folder, the PTX file to write,
    /// and the features between commas.
    const COMMAND: &str = "GPRINT_KERNEL_COMMAND";
    /// The oldest GPU that the PTX is for, where that is older than gprint-build's default.
    const ARCH: &str = "GPRINT_TEST_ARCH";
    /// The GPU that the cubin is for.
    const CUBIN_ARCH: &str = "GPRINT_TEST_CUBIN_ARCH";

    pub fn build() -> Result<(), Box<dyn Error>> {
        println!("cargo::rerun-if-env-changed={COMMAND}");
        println!("cargo::rerun-if-env-changed={ARCH}");
        let out_dir = PathBuf::from(env::var("OUT_DIR")?);
        let command = env::var_os(COMMAND).filter(|command| !command.is_empty());
        if command.is_some() {
            println!("cargo::rustc-cfg=rust_cuda");
            println!("cargo::rerun-if-changed=../kernels");
            println!("cargo::rerun-if-changed=../device");
        }
        for (file, kernels, feature) in BUILDS {
            let ptx = out_dir.join(file);
            let Some(command) = &command else {
                gprint_build::Builder::new(kernels)
                    .arch(env::var(ARCH).unwrap_or("sm_75".into()))
                    .features(feature)
                    .output(ptx)
                    .build()?;
                continue;
            };
            let features: Vec<_> = ["cuda_std"].into_iter().chain(feature).collect();
            let status = Command::new(command)
                .arg(Path::new(kernels).canonicalize()?)
                .arg(ptx)
                .arg(features.join(","))
                .status()
                .map_err(|error| format!("{COMMAND}: could not run {command:?}: {error}"))?;
            if !status.success() {
                return Err(format!("{COMMAND}: {command:?} ended with {status}").into());
            }
        }
        assemble(&out_dir)
    }

    fn assemble(out_dir: &Path) -> Result<(), Box<dyn Error>> {
        println!("cargo::rerun-if-env-changed={CUBIN_ARCH}");
        let arch = env::var(CUBIN_ARCH).unwrap_or("sm_90".into());
        let toolkits = ["CUDA_PATH", "CUDA_HOME", "GPRINT_TOOLCHAIN"].map(env::var_os);
        let toolkits = toolkits
            .iter()
            .flatten()
            .map(|root| Path::new(root).join("bin/ptxas"));
        let assembled = toolkits.chain(["ptxas".into()]).find_map(|ptxas| {
            let arguments = ["--gpu-name", &arch, "-o", "base.cubin", "base.ptx"];
            Command::new(ptxas)
                .args(arguments)
                .current_dir(out_dir)
                .status()
                .ok()
        });
        match assembled {
            Some(status) if !status.success() => {
                return Err(format!("ptxas ended with {status}").into());
            }
            Some(_) => println!("cargo::rustc-cfg=cubin\ncargo::rustc-env=CUBIN_ARCH={arch}"),
            None => {}
        }
        Ok(())
    }
}
