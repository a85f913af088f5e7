//! clang-format and clang-tidy, on all the C, C++ and CUDA code.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Result, ensure};

use crate::process::Run;

const SOURCES: &[&str] = &["*.c", "*.cc", "*.cpp", "*.cu"];
const HEADERS: &[&str] = &["*.h", "*.hpp", "*.cuh"];
/// These are meant not to compile.
const WRONG: &str = ":!tests/cpp/wrong";

/// The files that match git's `patterns`, tracked or new.
fn files(patterns: &[&str]) -> Result<Vec<String>> {
    let mut git = Command::new("git");
    git.args([
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        "--",
    ]);
    let listed = git.args(patterns).read()?;
    let files = listed.split('\0').filter(|file| Path::new(file).is_file());
    Ok(files.map(str::to_owned).collect())
}

pub fn format() -> Result<()> {
    let mut format = Command::new("clang-format");
    format
        .args(["--dry-run", "-Werror"])
        .args(files(&[SOURCES, HEADERS].concat())?);
    ensure!(
        format.status()?.success(),
        "clang-format would change the files above; run it with -i"
    );
    Ok(())
}

/// The folder of a toolkit that has its `include`. In conda's, that is further down.
fn with_headers(toolkit: &Path) -> PathBuf {
    let inner = toolkit.join(format!("targets/{}-linux", std::env::consts::ARCH));
    match inner.join("nvvm").exists() {
        true => inner,
        false => toolkit.into(),
    }
}

/// Lints each source file with the headers that it includes. One that `build` compiles gets its flags
/// from there, unless it is unedited CUDA. A `.cc` file is C++23, and the others are read as CUDA, which takes a toolkit.
pub fn tidy(build: &Path, prefix: &Path, toolkit: Option<&Path>) -> Result<()> {
    let database = fs::read_to_string(build.join("compile_commands.json"))?;
    // clang's CUDA headers include one of cuRAND's, of which they need nothing.
    let stand_ins = build.join("for-clang");
    fs::create_dir_all(&stand_ins)?;
    fs::write(stand_ins.join("curand_mtgp32_kernel.h"), "")?;

    // conda-forge's clang would look for the standard library in its own folder.
    let target = Command::new("cc").arg("-dumpmachine").read()?;
    let machine = [
        "--sysroot=/",
        "--gcc-toolchain=/usr",
        &format!("--target={}", target.trim()),
    ]
    .map(|flag| format!("--extra-arg={flag}"));

    let mut commands = Vec::new();
    for file in files(&[SOURCES, &[WRONG]].concat())? {
        let mut tidy = Command::new("clang-tidy");
        tidy.args(["--quiet", "--config-file=.clang-tidy", &file])
            .args(&machine);
        if file.ends_with(".c") && file.starts_with("cpp/") {
            tidy.arg("--");
        } else if database.contains(&format!("/{file}\"")) && !file.contains("/unedited/") {
            tidy.arg("-p").arg(build);
        } else if file.ends_with(".cc") {
            tidy.args(["--", "-std=gnu++23", "-I"])
                .arg(prefix.join("include"));
        } else if let Some(toolkit) = toolkit {
            tidy.args(
                "-- -xcuda -std=c++17 --cuda-host-only -nocudalib -Wno-unknown-cuda-version"
                    .split(' '),
            );
            tidy.args(["-I", super::EXAMPLE, "-isystem"]);
            tidy.arg(with_headers(toolkit).join("include/cccl"));
            tidy.arg(format!("--cuda-path={}", with_headers(toolkit).display()));
            tidy.arg("-I")
                .arg(prefix.join("include"))
                .arg("-I")
                .arg(&stand_ins);
        } else {
            continue;
        }
        commands.push((file, tidy));
    }

    eprintln!("$ clang-tidy, on {} files", commands.len());
    let (commands, refused) = (Mutex::new(commands), Mutex::new(Vec::new()));
    let next = || commands.lock().ok()?.pop();
    let work = || {
        while let Some((file, mut tidy)) = next() {
            if !tidy.status().is_ok_and(|status| status.success()) {
                refused.lock().expect("no holder panics").push(file);
            }
        }
    };
    std::thread::scope(|scope| (0..super::cores()).for_each(|_| drop(scope.spawn(work))));
    let refused = refused.into_inner()?;
    ensure!(
        refused.is_empty(),
        "clang-tidy refused {}",
        refused.join(" ")
    );
    Ok(())
}
