//! Finds the compilers and other programs that the commands need, installs those that are missing,
//! and sets the variables through which build scripts find them.

mod install;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, bail};
use gprint_build::{Error, Toolchain};

use self::install::{cache, conda_environment, unpack_debian_package};
use crate::driver;
use crate::process::{Run, export, on_path};

const RUST_VERSION: &str = "1.96.0";
/// A nightly of [`RUST_VERSION`], for machines that have rustup and no micromamba.
const NIGHTLY: &str = "nightly-2026-04-02";
const CUDA_VERSION: &str = "13.0";
const CLANG_VERSION: &str = "22";
const PYTHON_VERSION: &str = "3.12";

/// The error for something that this machine lacks and xtask can't install. The text has the cure.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Missing(pub String);

/// Separates [`Missing`] from other errors, for a caller that can do part of its work without.
pub fn if_available<T>(found: Result<T>) -> Result<Result<T, Missing>> {
    match found {
        Ok(tool) => Ok(Ok(tool)),
        Err(error) => error.downcast().map(Err),
    }
}

/// A Rust toolchain that compiles to PTX.
pub fn toolchain() -> Result<Toolchain> {
    let name = match Toolchain::find() {
        Ok(toolchain) => return Ok(toolchain),
        Err(Error::NoToolchain { .. }) => install_toolchain()?,
        Err(error) => return Err(error.into()),
    };
    export("GPRINT_TOOLCHAIN", name);
    Ok(Toolchain::find()?)
}

/// Installs a toolchain, and returns its folder or rustup's name for it.
fn install_toolchain() -> Result<PathBuf> {
    let packages = ["rust", "rust-src"].map(|name| format!("{name}={RUST_VERSION}"));
    if let Some(prefix) = conda_environment(&format!("rust-{RUST_VERSION}"), &packages)? {
        return Ok(prefix);
    }
    let installed = Command::new("rustup")
        .args([
            "toolchain",
            "install",
            NIGHTLY,
            "--profile=minimal",
            "--no-self-update",
        ])
        .arg("--component=rust-src,llvm-tools,llvm-bitcode-linker,clippy")
        .run();
    if installed.is_err() {
        bail!(Missing(
            "no Rust toolchain here compiles to PTX, and rustup could not install one; \
             put micromamba on the PATH, or set GPRINT_TOOLCHAIN"
                .into()
        ));
    }
    Ok(NIGHTLY.into())
}

/// The folder of a CUDA toolkit. Its programs are put at the end of the PATH.
pub fn toolkit() -> Result<PathBuf> {
    let Some(toolkit) = find_toolkit()? else {
        bail!(Missing(
            "no CUDA toolkit was found; set CUDA_PATH to one, or put micromamba on the PATH".into()
        ));
    };
    let path = env::var_os("PATH").unwrap_or_default();
    let mut folders: Vec<_> = env::split_paths(&path).collect();
    if !folders.contains(&toolkit.join("bin")) {
        folders.push(toolkit.join("bin"));
        export("PATH", env::join_paths(folders)?);
    }
    Ok(toolkit)
}

fn find_toolkit() -> Result<Option<PathBuf>> {
    // One conda environment may hold both Rust and CUDA.
    let named = ["CUDA_PATH", "CUDA_HOME", "GPRINT_TOOLCHAIN"]
        .map(|name| env::var_os(name).map(PathBuf::from));
    let of_ptxas = on_path("ptxas").and_then(|ptxas| Some(ptxas.parent()?.parent()?.to_owned()));
    let mut candidates = named
        .into_iter()
        .chain([of_ptxas, Some("/usr/local/cuda".into())])
        .flatten();
    if let Some(toolkit) = candidates.find(|folder| folder.join("bin/ptxas").is_file()) {
        return Ok(Some(std::path::absolute(toolkit)?));
    }
    let packages = [
        "cuda-nvcc".to_owned(),
        "cuda-driver-dev".to_owned(),
        "cuda-nvrtc-dev".to_owned(),
        format!("cuda-version={CUDA_VERSION}"),
    ];
    conda_environment(&format!("cuda-{CUDA_VERSION}"), &packages)
}

/// Prepares all that a package's `gpu` feature needs: the kernel compiler, and libcuda.
pub fn for_gpu_feature() -> Result<()> {
    toolchain()?;
    libcuda()
}

/// Prepares for `cargo check`, clippy or rustdoc of code that uses cust. They link nothing, so
/// where there is no libcuda, an empty folder satisfies cust's build script.
pub fn libcuda_for_checking() -> Result<()> {
    if if_available(libcuda())?.is_err() {
        let folder = cache()?.join("no-libcuda");
        fs::create_dir_all(folder.join("lib64"))?;
        export("CUDA_LIBRARY_PATH", folder);
    }
    Ok(())
}

/// Gives cust a libcuda to link: the driver's, or else the toolkit's stub.
fn libcuda() -> Result<()> {
    if env::var_os("CUDA_LIBRARY_PATH").is_some() {
        return Ok(());
    }
    let library = match driver::find() {
        Some(driver) => driver.library,
        None => {
            let toolkit = toolkit()?;
            let stubs = ["lib64/stubs", "lib/stubs", "lib/x86_64-linux-gnu/stubs"];
            let mut stubs = stubs
                .iter()
                .map(|folder| toolkit.join(folder).join("libcuda.so"));
            stubs.find(|stub| stub.is_file()).ok_or_else(|| {
                Missing(format!(
                    "{} has no stub of libcuda; set CUDA_PATH to a toolkit that does",
                    toolkit.display()
                ))
            })?
        }
    };
    // cust looks for lib64/libcuda.so, so make a folder with just that. A conda environment's own
    // folder would bring its other libraries into the link.
    let folder = cache()?.join("libcuda");
    fs::create_dir_all(folder.join("lib64"))?;
    let staged = folder.join(format!("libcuda.{}", std::process::id()));
    std::os::unix::fs::symlink(library, &staged)?;
    fs::rename(staged, folder.join("lib64/libcuda.so"))?;
    export("CUDA_LIBRARY_PATH", folder);
    Ok(())
}

/// The folder with CMake, Ninja, pkg-config, {fmt} and clang's tools. Its programs are put at the start
/// of the PATH: another version of clang-format or clang-tidy would judge the code differently.
pub fn cpp() -> Result<PathBuf> {
    let clang =
        ["clang", "clang-format", "clang-tools"].map(|name| format!("{name}={CLANG_VERSION}"));
    let others = ["cmake", "ninja", "pkg-config", "fmt"].map(String::from);
    let packages = [&clang[..], &others].concat();
    let Some(prefix) = conda_environment(&format!("cpp-{CLANG_VERSION}"), &packages)? else {
        bail!(Missing(
            "CMake and clang's tools come from conda-forge; put micromamba on the PATH".into()
        ));
    };
    // Only these, since the folder also has a linker and others that would hide the machine's own.
    let links = prefix.join("gprint-bin");
    fs::create_dir_all(&links)?;
    for name in [
        "clang-format",
        "clang-tidy",
        "cmake",
        "ctest",
        "ninja",
        "pkg-config",
    ] {
        if !links.join(name).exists() {
            std::os::unix::fs::symlink(prefix.join("bin").join(name), links.join(name))?;
        }
    }
    let path = env::var_os("PATH").unwrap_or_default();
    export(
        "PATH",
        env::join_paths([links].into_iter().chain(env::split_paths(&path)))?,
    );
    Ok(prefix)
}

/// The folder of programs of a Python that is gprint's own, with a pip that reads dependency groups.
pub fn python() -> Result<PathBuf> {
    let packages = [format!("python={PYTHON_VERSION}"), "pip>=25.1".to_owned()];
    let Some(prefix) = conda_environment(&format!("python-{PYTHON_VERSION}"), &packages)? else {
        bail!(Missing(
            "the tests' Python comes from conda-forge; put micromamba on the PATH".into()
        ));
    };
    Ok(prefix.join("bin"))
}

/// The Spin model checker: the one on the PATH, or else Debian's, unpacked in the cache.
pub fn spin() -> Result<PathBuf> {
    // Ask for the version, since unrelated programs are also called `spin`, such as conda-forge's.
    let is_spin = |program: &PathBuf| {
        let version = Command::new(program).arg("-V").output();
        version.is_ok_and(|version| version.stdout.starts_with(b"Spin Version"))
    };
    if let Some(spin) = on_path("spin").filter(is_spin) {
        return Ok(spin);
    }
    let folder = cache()?.join("spin");
    let spin = folder.join("usr/bin/spin");
    if !is_spin(&spin)
        && let Err(error) = unpack_debian_package("spin", &folder)
    {
        eprintln!("{error:#}");
    }
    if !is_spin(&spin) {
        bail!(Missing(
            "apt could not fetch the Spin model checker; put `spin` on the PATH".into()
        ));
    }
    Ok(spin)
}

/// A program that some tests run.
pub struct Program {
    /// Its package on conda-forge.
    pub package: &'static str,
    /// A command line that succeeds if it is installed.
    probe: &'static [&'static str],
    /// A variable that must name its conda environment's folder.
    home_variable: Option<&'static str>,
}

pub const NUMPY: Program = Program {
    package: "numpy",
    probe: &["python3", "-c", "import numpy"],
    home_variable: None,
};
pub const OCTAVE: Program = Program {
    package: "octave",
    probe: &["octave-cli", "--version"],
    home_variable: Some("OCTAVE_HOME"),
};
pub const GDB: Program = Program {
    package: "gdb",
    probe: &["gdb", "--version"],
    home_variable: None,
};

impl Program {
    /// Makes sure that `command` finds the program: the machine's own, or else conda-forge's.
    pub fn provide_to(&self, command: &mut Command) -> Result<()> {
        let probed = Command::new(self.probe[0]).args(&self.probe[1..]).output();
        if probed.is_ok_and(|output| output.status.success()) {
            return Ok(());
        }
        let package = self.package;
        let Some(prefix) = conda_environment(package, &[package.to_owned()])? else {
            bail!(Missing(format!(
                "`{}` fails; install {package}, or put micromamba on the PATH",
                self.probe.join(" ")
            )));
        };
        command.envs(self.home_variable.map(|name| (name, &prefix)));
        put_first_on_path(command, prefix.join("bin"))
    }
}

/// Puts `folder` at the start of the PATH that `command` will get.
pub fn put_first_on_path(command: &mut Command, folder: PathBuf) -> Result<()> {
    let own = command.get_envs().find(|(name, _)| *name == "PATH");
    let path = own.map_or_else(|| env::var_os("PATH"), |(_, path)| path.map(Into::into));
    let path = path.unwrap_or_default();
    let folders = [folder].into_iter().chain(env::split_paths(&path));
    command.env("PATH", env::join_paths(folders)?);
    Ok(())
}
