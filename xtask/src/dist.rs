//! `cargo xtask dist`: installs all that a C or C++ program needs. No file names the prefix, so it can
//! be moved.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::process::{Run, cargo};
use crate::programs::VIEWER;
use crate::workspace::Workspace;

const LIBRARY: &str = "gprint-capi";
const COMPILERS: &str = "gprint-emucc";
const EXTENSION: &str = "gprint-python";
/// The folders of headers, and where each goes in the prefix.
const HEADERS: [(&str, &str); 2] = [
    ("cpp/include", "include"),
    ("cpp/emulator", "include/gprint/emulator"),
];
/// The files of cpp/package, and where each goes.
const PACKAGE: [(&str, &str); 3] = [
    ("gprintConfig.cmake", "lib/cmake/gprint"),
    ("gprintConfigVersion.cmake", "lib/cmake/gprint"),
    ("gprint.pc", "lib/pkgconfig"),
];

#[derive(Clone, Copy)]
pub enum Profile {
    Debug,
    Release,
}

pub fn run(workspace: &Workspace, args: &[String], started_in: &Path) -> Result<()> {
    let (flags, prefixes): (Vec<_>, Vec<_>) = args.iter().partition(|arg| arg.starts_with('-'));
    let (profile, prefix) = match (&flags[..], &prefixes[..]) {
        ([], [prefix]) => (Profile::Release, prefix),
        ([flag], [prefix]) if *flag == "--debug" => (Profile::Debug, prefix),
        ([flag], [folder]) if *flag == "--wheel" => {
            return install_for_wheel(workspace, &started_in.join(folder));
        }
        _ => bail!("give one folder to install in: cargo xtask dist [--debug] PREFIX"),
    };
    let prefix = started_in.join(prefix);
    install(workspace, &prefix, profile)?;
    println!(
        "Installed in {0}. Give CMake -DCMAKE_PREFIX_PATH={0}",
        prefix.display()
    );
    Ok(())
}

/// Builds the library and the programs, and installs everything.
pub fn install(workspace: &Workspace, prefix: &Path, profile: Profile) -> Result<()> {
    let mut build = cargo("build");
    build.args([LIBRARY, VIEWER, COMPILERS].map(|name| format!("--package={name}")));
    build
        .args(matches!(profile, Profile::Release).then_some("--release"))
        .run()?;
    install_built(workspace, prefix, profile)
}

/// Builds what the Python package holds besides its own files, for glibc 2.28. pyproject.toml installs
/// `cargo zigbuild`.
fn install_for_wheel(workspace: &Workspace, package: &Path) -> Result<()> {
    let target = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    cargo(&format!(
        "zigbuild --release --locked --target={target}.2.28"
    ))
    .args([LIBRARY, VIEWER, COMPILERS, EXTENSION].map(|name| format!("--package={name}")))
    .env("CARGO_PROFILE_RELEASE_STRIP", "symbols")
    .run()?;
    let (built, prefix) = (
        workspace.target.join(target).join("release"),
        package.join("prefix"),
    );
    copy(
        &built.join("libgprint_python.so"),
        &package.join("_native.abi3.so"),
    )?;
    install_shared(workspace, &built, &prefix)?;
    // A wheel can't hold a link, and the linker takes this script for one.
    Ok(fs::write(
        prefix.join("lib/libgprint.so"),
        "INPUT(libgprint.so.0)\n",
    )?)
}

/// Installs everything, with the library and the programs as they were last built.
pub fn install_built(workspace: &Workspace, prefix: &Path, profile: Profile) -> Result<()> {
    let built = workspace.target.join(match profile {
        Profile::Debug => "debug",
        Profile::Release => "release",
    });
    install_shared(workspace, &built, prefix)?;
    let link = prefix.join("lib/libgprint.so");
    if !link.is_symlink() {
        std::os::unix::fs::symlink("libgprint.so.0", link)?;
    }
    copy(
        &built.join("gprint-rustc"),
        &prefix.join("bin/gprint-rustc"),
    )?;
    copy(
        &built.join("libgprint_capi.a"),
        &prefix.join("lib/libgprint.a"),
    )
}

/// Installs what a prefix and the wheel both have.
fn install_shared(workspace: &Workspace, built: &Path, prefix: &Path) -> Result<()> {
    for program in ["gprint", "gprint-emucc"] {
        copy(&built.join(program), &prefix.join("bin").join(program))?;
    }
    copy(
        &built.join("libgprint_capi.so"),
        &prefix.join("lib/libgprint.so.0"),
    )?;
    for (from, to) in HEADERS {
        copy_folder(&workspace.root.join(from), &prefix.join(to))?;
    }
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        copy(
            &workspace.root.join(licence),
            &prefix.join("share/doc/gprint").join(licence),
        )?;
    }
    install_archive(
        "gprint_hooks",
        &workspace.root.join("cpp/sanitizer_hooks.c"),
        built,
        prefix,
    )?;
    let wraps = install_wrappers(built, prefix)?;
    let package = workspace.package(LIBRARY)?;
    for (name, folder) in PACKAGE {
        let text = fs::read_to_string(workspace.root.join("cpp/package").join(name))?;
        let text = text.replace("@VERSION@", &package.version);
        let text = text.replace("@WRAPS@", &format!("LINKER:{}", wraps.join("$<COMMA>")));
        write_if_changed(&prefix.join(folder).join(name), text.as_bytes())?;
    }
    Ok(())
}

/// Installs a static library of one C file, and returns its object.
fn install_archive(name: &str, source: &Path, built: &Path, prefix: &Path) -> Result<PathBuf> {
    let (object, archive) = (built.join(format!("{name}.o")), format!("lib{name}.a"));
    let mut cc = Command::new("cc");
    cc.args("-O2 -fPIC -Wall -Werror -xc -c".split(' '));
    cc.arg(source).arg("-o").arg(&object).read()?;
    Command::new("ar")
        .arg("rcsD")
        .args([&built.join(&archive), &object])
        .read()?;
    write_if_changed(
        &prefix.join("lib").join(&archive),
        &fs::read(built.join(&archive))?,
    )
    .map(|()| object)
}

/// Installs the wrappers of CUDA's launches and waits, and returns the linker's flags that put them to use.
fn install_wrappers(built: &Path, prefix: &Path) -> Result<Vec<String>> {
    let source = prefix.join("include/gprint/detail/runtime_calls.h");
    let object = install_archive("gprint_calls", &source, built, prefix)?;
    let symbols = Command::new("nm").arg(object).read()?;
    let names = symbols
        .split_whitespace()
        .filter_map(|word| word.strip_prefix("__wrap_"));
    let wraps = Vec::from_iter(names.map(|name| format!("--wrap={name}")));
    // pkg-config drops a repeated -Xlinker, which is the one form that both nvcc and cc take. So it gives
    // one, and this file, which cc reads in its place.
    let flags = wraps.join("\n-Xlinker ") + "\n";
    write_if_changed(&prefix.join("lib/gprint_calls.flags"), flags.as_bytes()).map(|()| wraps)
}

/// Leaves a file alone if it is right, so that no project is rebuilt.
fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).ok().as_deref() != Some(bytes) {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        fs::write(path, bytes)?;
    }
    Ok(())
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    files_in(from)?
        .iter()
        .try_for_each(|file| copy(file, &to.join(file.strip_prefix(from)?)))
}

/// The files in a folder, and in those below it.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("could not read {}", folder.display()))?
    {
        match entry?.path() {
            path if path.is_dir() => files.extend(files_in(&path)?),
            path => files.push(path),
        }
    }
    Ok(files)
}

/// Copies a file with its time, so that a project is only rebuilt if the file has changed. The copy is
/// a new file, since a program may be running the old one.
fn copy(from: &Path, to: &Path) -> Result<()> {
    let stamp = |path| fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len())));
    let replace = || -> Result<()> {
        let (time, length) = stamp(from)?;
        match stamp(to) {
            Ok(old) if old == (time, length) => return Ok(()),
            Ok(_) => fs::remove_file(to)?,
            Err(_) => fs::create_dir_all(to.parent().unwrap_or(to))?,
        }
        fs::copy(from, to)?;
        Ok(fs::File::open(to)?.set_modified(time)?)
    };
    replace().with_context(|| format!("could not copy {} to {}", from.display(), to.display()))
}
