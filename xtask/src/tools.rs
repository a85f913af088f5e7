//! Finds the kernel compiler and the CUDA tools, installs what is missing, and exports the
//! variables through which build scripts find them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use gprint_build::{Error, Toolchain};

use crate::driver;
use crate::process::{Run, export, on_path};

const RUST_VERSION: &str = "1.96.0";
/// A nightly of [`RUST_VERSION`], for machines that have rustup and no micromamba.
const NIGHTLY: &str = "nightly-2026-04-02";
const CUDA_VERSION: &str = "13.0";

/// A Rust toolchain that compiles to PTX.
pub fn toolchain() -> Result<Toolchain> {
    let name = match Toolchain::find() {
        Ok(toolchain) => return Ok(toolchain),
        Err(missing @ Error::NoToolchain { .. }) => install_toolchain()?.ok_or(missing)?,
        Err(error) => return Err(error.into()),
    };
    export("GPRINT_TOOLCHAIN", name);
    Ok(Toolchain::find()?)
}

fn install_toolchain() -> Result<Option<PathBuf>> {
    let packages = ["rust", "rust-src"].map(|name| format!("{name}={RUST_VERSION}"));
    if let Some(prefix) = conda_environment(&format!("rust-{RUST_VERSION}"), &packages)? {
        return Ok(Some(prefix));
    }
    let Some(rustup) = on_path("rustup") else {
        return Ok(None);
    };
    Command::new(rustup)
        .args([
            "toolchain",
            "install",
            NIGHTLY,
            "--profile=minimal",
            "--no-self-update",
        ])
        .arg("--component=rust-src,llvm-tools,llvm-bitcode-linker,clippy")
        .run()?;
    Ok(Some(NIGHTLY.into()))
}

/// The folder of a CUDA toolkit. Its programs are put at the end of the PATH.
pub fn toolkit() -> Result<PathBuf> {
    let Some(toolkit) = find_toolkit()? else {
        bail!(
            "no CUDA toolkit was found; set CUDA_PATH to one, or put micromamba on the PATH to have one installed"
        );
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
        format!("cuda-version={CUDA_VERSION}"),
    ];
    conda_environment(&format!("cuda-{CUDA_VERSION}"), &packages)
}

/// All that a package's `gpu` feature needs: the kernel compiler, and a libcuda for cust to link.
pub fn for_gpu_feature() -> Result<()> {
    toolchain()?;
    if env::var_os("CUDA_LIBRARY_PATH").is_some() {
        return Ok(());
    }
    let library = match driver::find() {
        Some(driver) => driver,
        None => {
            let toolkit = toolkit()?;
            let stubs = ["lib64/stubs", "lib/stubs", "lib/x86_64-linux-gnu/stubs"];
            let mut stubs = stubs
                .iter()
                .map(|folder| toolkit.join(folder).join("libcuda.so"));
            stubs.find(|stub| stub.is_file()).with_context(|| {
                format!(
                    "{} has no stub of libcuda; set CUDA_PATH to a toolkit that does",
                    toolkit.display()
                )
            })?
        }
    };
    // cust wants a folder with lib64/. One that holds libcuda alone also keeps a conda
    // environment's other libraries out of the link.
    let folder = cache()?.join("libcuda");
    fs::create_dir_all(folder.join("lib64"))?;
    let staged = folder.join(format!("libcuda.{}", std::process::id()));
    std::os::unix::fs::symlink(library, &staged)?;
    fs::rename(staged, folder.join("lib64/libcuda.so"))?;
    export("CUDA_LIBRARY_PATH", folder);
    Ok(())
}

/// The Spin model checker: the one on the PATH, or else Debian's, unpacked in the cache.
pub fn spin() -> Result<Option<PathBuf>> {
    // Other programs have the same name, conda-forge's among them.
    let is_spin = |program: &PathBuf| {
        let version = Command::new(program).arg("-V").output();
        version.is_ok_and(|version| version.stdout.starts_with(b"Spin Version"))
    };
    if let Some(spin) = on_path("spin").filter(is_spin) {
        return Ok(Some(spin));
    }
    let folder = cache()?.join("spin");
    let spin = folder.join("usr/bin/spin");
    if !is_spin(&spin)
        && let Err(error) = unpack_debian_package("spin", &folder)
    {
        eprintln!("{error:#}");
    }
    Ok(Some(spin).filter(is_spin))
}

/// apt gets lists of its own in `folder`, so this needs no root and leaves the system as it is.
fn unpack_debian_package(name: &str, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder.join("lists/partial"))?;
    for args in [&["update"][..], &["download", name]] {
        Command::new("apt-get")
            .arg("-qq")
            .arg(format!("-oDir::State::Lists={}/lists", folder.display()))
            .arg(format!("-oDir::Cache={}", folder.display()))
            .args(args)
            .current_dir(folder)
            .run()?;
    }
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "deb") {
            Command::new("dpkg-deb")
                .arg("--extract")
                .args([&path, folder])
                .run()?;
        }
    }
    Ok(fs::remove_dir_all(folder.join("lists"))?)
}

/// An environment of conda-forge packages in the cache, made unless it is there. `None` if that
/// would take micromamba and there is none.
fn conda_environment(name: &str, packages: &[String]) -> Result<Option<PathBuf>> {
    let cache = cache()?;
    let prefix = cache.join(name);
    let lock = fs::File::create(cache.join("lock"))?;
    lock.lock()?;
    // Written last, so that an installation that was cut off is made again.
    let finished = prefix.join(".installed");
    if !finished.is_file() {
        let Some(micromamba) = on_path("micromamba") else {
            return Ok(None);
        };
        eprintln!("Installing {} in {}", packages.join(" "), prefix.display());
        if prefix.exists() {
            fs::remove_dir_all(&prefix)?;
        }
        Command::new(micromamba)
            .args([
                "create",
                "--yes",
                "--quiet",
                "--override-channels",
                "--channel=conda-forge",
            ])
            .arg("--root-prefix")
            .arg(cache.join("micromamba"))
            .arg("--prefix")
            .arg(&prefix)
            .args(packages)
            .run()?;
        fs::write(finished, "")?;
    }
    Ok(Some(prefix))
}

fn cache() -> Result<PathBuf> {
    let set = |name| env::var_os(name).filter(|value| !value.is_empty());
    let folder = set("GPRINT_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(Path::new(&set("XDG_CACHE_HOME")?).join("gprint")))
        .or_else(|| Some(Path::new(&set("HOME")?).join(".cache/gprint")))
        .context("set GPRINT_CACHE to a folder in which tools may be installed")?;
    fs::create_dir_all(&folder)
        .with_context(|| format!("could not create {}", folder.display()))?;
    Ok(std::path::absolute(folder)?)
}
