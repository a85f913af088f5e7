//! Finding a Rust toolchain that can compile to PTX, and running its cargo.

use std::env;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::arch::{self, Arch};
use crate::{Error, TARGET};

pub(crate) const VARIABLE: &str = "GPRINT_TOOLCHAIN";

/// Prefixes of the variables that configure the host's build. A build script inherits them, and
/// they must not reach the kernel's build.
const HOST_SETTINGS: &[&str] = &[
    "CARGO_BUILD_",
    "CARGO_CFG_",
    "CARGO_FEATURE_",
    "CARGO_INCREMENTAL",
    "CARGO_PRIMARY_PACKAGE",
    "CARGO_PROFILE_",
    "CARGO_TARGET_DIR",
    "CLIPPY_",
    "OUT_DIR",
    "RUSTC",
    "RUSTDOC",
    "RUSTFLAGS",
];

/// A Rust toolchain that can compile to PTX.
///
/// It has the components `rust-src`, `llvm-tools` and `llvm-bitcode-linker`. It need not be a
/// nightly: the kernel's build alone runs with `RUSTC_BOOTSTRAP=1`.
#[derive(Clone, Debug)]
pub struct Toolchain {
    sysroot: PathBuf,
    host: String,
}

impl Toolchain {
    /// Takes the toolchain that `GPRINT_TOOLCHAIN` names (a rustup toolchain, or the folder that
    /// holds `bin/rustc`). If that is unset, takes the current toolchain if it has the components,
    /// else the newest of rustup's nightlies that has them. Installs nothing.
    ///
    /// # Errors
    ///
    /// If none has the components. The error says what each one lacks, and how to install one.
    pub fn find() -> Result<Self, Error> {
        let named = env::var(VARIABLE).unwrap_or_default().trim().to_owned();
        if !named.is_empty() {
            return Self::named(&named).map_err(|problem| Error::NamedToolchain {
                name: named,
                problem,
            });
        }
        let current = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        let mut tried = match Self::of(current) {
            Ok(toolchain) => return Ok(toolchain),
            Err(problem) => vec![format!("the current one {problem}")],
        };
        for name in nightlies(
            &stdout_of(Command::new("rustup").args(["toolchain", "list"])).unwrap_or_default(),
        ) {
            match Self::named(name) {
                Ok(toolchain) => return Ok(toolchain),
                Err(problem) => tried.push(format!("{name} {problem}")),
            }
        }
        Err(Error::NoToolchain { tried })
    }

    /// The folder that holds its `bin/rustc`.
    pub fn sysroot(&self) -> &Path {
        &self.sysroot
    }

    /// A command that runs this toolchain's `cargo <subcommand>` for the GPU target, without the
    /// settings of the host's build. Use it to `check` or lint kernel code for the GPU.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = Command::new(self.program("cargo"));
        for (name, _) in env::vars_os() {
            if name
                .to_str()
                .is_some_and(|name| HOST_SETTINGS.iter().any(|prefix| name.starts_with(prefix)))
            {
                cargo.env_remove(name);
            }
        }
        // Make cargo find this toolchain's `cargo-clippy` and other subcommands. It looks on the
        // PATH, where rustup's proxies obey RUSTUP_TOOLCHAIN.
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = [self.sysroot.join("bin")]
            .into_iter()
            .chain(env::split_paths(&path));
        cargo
            .env(
                "PATH",
                env::join_paths(folders).unwrap_or_else(|_| path.clone()),
            )
            .env("RUSTUP_TOOLCHAIN", &self.sysroot)
            .env("RUSTC", self.program("rustc"))
            .env("RUSTDOC", self.program("rustdoc"))
            .env("RUSTC_BOOTSTRAP", "1")
            // This also overrides `rustflags` in configuration files, which are meant for the host.
            .env(
                "CARGO_ENCODED_RUSTFLAGS",
                format!("-Ctarget-cpu={}", arch::DEFAULT),
            )
            .args([subcommand, "--target", TARGET, "-Zbuild-std=core"]);
        cargo
    }

    pub(crate) fn knows_arch(&self, name: &str) -> bool {
        let mut rustc = Command::new(self.program("rustc"));
        stdout_of(rustc.args(["--print", "target-cpus", "--target", TARGET]))
            .is_ok_and(|cpus| cpus.split_whitespace().any(|cpu| cpu == name))
    }

    /// rustc's flags for compiling to this architecture.
    pub(crate) fn rustflags(&self, arch: &Arch) -> Vec<String> {
        let mut flags = vec![format!("-Ctarget-cpu={}", arch.name())];
        if arch.needs_newer_ptx() && !self.always_writes_ptx_7() {
            // The linker makes the PTX. Given to rustc itself, this flag draws a warning.
            flags.push("-Clink-arg=--target-feature=+ptx63".to_owned());
        }
        flags
    }

    /// Whether it writes PTX 7.0 or later for every architecture, as Rust does from 1.97.
    fn always_writes_ptx_7(&self) -> bool {
        let mut rustc = Command::new(self.program("rustc"));
        rustc.env("RUSTC_BOOTSTRAP", "1");
        stdout_of(rustc.args(["--print", "cfg", "--target", TARGET]))
            .is_ok_and(|cfg| cfg.contains(r#"target_feature="ptx70""#))
    }

    pub(crate) fn llvm_tool(&self, name: &str) -> Command {
        let host = &self.host;
        Command::new(
            self.sysroot
                .join(format!("lib/rustlib/{host}/bin/{name}{EXE_SUFFIX}")),
        )
    }

    fn program(&self, name: &str) -> PathBuf {
        self.sysroot.join("bin").join(format!("{name}{EXE_SUFFIX}"))
    }

    fn named(name: &str) -> Result<Self, String> {
        if name.contains(std::path::is_separator) {
            return Self::of(Command::new(Path::new(name).join("bin/rustc")));
        }
        let mut rustc = Command::new("rustup");
        rustc.args(["run", name.trim_start_matches('+'), "rustc"]);
        Self::of(rustc)
    }

    /// The toolchain of this `rustc`. The error ends a sentence about it, as in "lacks rust-src".
    fn of(mut rustc: Command) -> Result<Self, String> {
        let printed = stdout_of(rustc.args(["--print", "sysroot", "--print", "host-tuple"]))
            .map_err(|cause| format!("does not run ({cause})"))?;
        let mut lines = printed.lines();
        let (Some(sysroot), Some(host)) = (lines.next(), lines.next()) else {
            return Err("is no rustc".to_owned());
        };
        match missing_components(Path::new(sysroot), host).as_slice() {
            [] => Ok(Self {
                sysroot: sysroot.into(),
                host: host.to_owned(),
            }),
            missing => Err(format!("lacks {}", missing.join(", "))),
        }
    }
}

fn missing_components(sysroot: &Path, host: &str) -> Vec<&'static str> {
    let tools = format!("lib/rustlib/{host}/bin");
    [
        ("cargo", format!("bin/cargo{EXE_SUFFIX}")),
        ("rust-src", "lib/rustlib/src/rust/library/core".to_owned()),
        ("llvm-tools", format!("{tools}/llvm-link{EXE_SUFFIX}")),
        (
            "llvm-bitcode-linker",
            format!("{tools}/self-contained/llvm-bitcode-linker{EXE_SUFFIX}"),
        ),
    ]
    .into_iter()
    .filter(|(_, file)| !sysroot.join(file).exists())
    .map(|(component, _)| component)
    .collect()
}

/// The nightlies in `rustup toolchain list`: the undated one, then from new to old.
fn nightlies(list: &str) -> Vec<&str> {
    let mut names: Vec<_> = list
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| name.starts_with("nightly"))
        .collect();
    // In reverse order `nightly-x86_64-..` comes first, since letters sort after a date's digits.
    names.sort_unstable_by(|a, b| b.cmp(a));
    names
}

/// Runs a command, and returns its stdout. If it fails, the error is the first line of its stderr.
pub(crate) fn stdout_of(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| error.to_string())?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(String::from_utf8_lossy(&output.stderr)
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn nightlies_come_newest_first() {
        let list = "stable-x86_64-unknown-linux-gnu (active, default)\n\
                    nightly-2025-06-23-x86_64-unknown-linux-gnu\n\
                    nightly-x86_64-unknown-linux-gnu (default)\n\
                    nightly-2026-01-02-x86_64-unknown-linux-gnu\n";
        let expected = ["nightly", "nightly-2026-01-02", "nightly-2025-06-23"];
        assert_eq!(
            nightlies(list),
            expected.map(|name| format!("{name}-x86_64-unknown-linux-gnu"))
        );
    }

    #[test]
    fn names_the_components_that_a_sysroot_lacks() {
        let sysroot = tempfile::tempdir().unwrap();
        fs::create_dir_all(sysroot.path().join("lib/rustlib/src/rust/library/core")).unwrap();
        assert_eq!(
            missing_components(sysroot.path(), "host"),
            ["cargo", "llvm-tools", "llvm-bitcode-linker"]
        );
    }

    /// The stand-ins for rustc print the features that 1.96 and 1.97 do.
    #[test]
    #[cfg(unix)]
    fn asks_for_ptx_63_only_where_the_default_is_older() {
        let flags = |feature: &str, arch: &str| {
            let sysroot = tempfile::tempdir().unwrap();
            // A child writes the script: another test's fork could keep our own handle to it open.
            let install = "mkdir bin && printf '%s' \"$0\" > bin/rustc && chmod +x bin/rustc";
            let script = format!("#!/bin/sh\necho 'target_feature=\"{feature}\"'");
            let mut sh = Command::new("sh");
            stdout_of(sh.args(["-c", install, &script]).current_dir(&sysroot)).unwrap();
            let toolchain = Toolchain {
                sysroot: sysroot.path().to_owned(),
                host: String::new(),
            };
            toolchain.rustflags(&Arch::parse(arch).unwrap()).join(" ")
        };
        assert!(flags("sm_30", "sm_70").ends_with("+ptx63"));
        assert_eq!(flags("sm_30", "sm_75"), "-Ctarget-cpu=sm_75");
        assert_eq!(flags("ptx70", "sm_70"), "-Ctarget-cpu=sm_70");
    }

    #[test]
    fn a_folder_without_rustc_does_not_serve() {
        let folder = tempfile::tempdir().unwrap();
        let problem = Toolchain::named(folder.path().to_str().unwrap()).unwrap_err();
        assert!(problem.starts_with("does not run"), "{problem}");
    }
}
