//! What can go wrong, each with its cure.

use std::path::{Path, PathBuf};
use std::{fmt, io};

const INSTALL: &str = "Install one in either way:\n  \
    rustup toolchain install nightly -c rust-src -c llvm-tools -c llvm-bitcode-linker\n  \
    micromamba create -p DIR -c conda-forge rust=1.96.0 rust-src=1.96.0    # then set GPRINT_TOOLCHAIN=DIR";

/// Why a kernel crate could not be compiled.
///
/// `Debug` prints the same as `Display`, so a build script that returns or unwraps this error
/// shows the cure.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The path given to [`Builder::new`](crate::Builder::new) holds no crate.
    #[error(
        "{} does not exist; pass the folder that holds the kernel crate's Cargo.toml \
         (in a build script, relative to the script's own package)",
        manifest.display()
    )]
    #[non_exhaustive]
    NoCrate {
        /// Where the manifest was expected.
        manifest: PathBuf,
    },

    /// The architecture is misspelt, or newer than the compiler.
    #[error(
        "`{arch}` is no GPU architecture that this compiler knows; write it as `sm_75`. \
         PTX for an older architecture runs on every later GPU"
    )]
    #[non_exhaustive]
    UnknownArch {
        /// The architecture, as it was given.
        arch: String,
    },

    /// The architecture is older than gprint supports.
    #[error("`{arch}` is too old: gprint needs sm_70 (Volta) or later")]
    #[non_exhaustive]
    OldArch {
        /// The architecture, as it was given.
        arch: String,
    },

    /// No installed toolchain can compile to PTX.
    #[error("no Rust toolchain here can compile to PTX:\n  {}\n{INSTALL}", tried.join("\n  "))]
    #[non_exhaustive]
    NoToolchain {
        /// Each toolchain that was tried, and what it lacks.
        tried: Vec<String>,
    },

    /// `GPRINT_TOOLCHAIN` names a toolchain that can't compile to PTX.
    #[error(
        "GPRINT_TOOLCHAIN names `{name}`, which {problem}. It takes a rustup toolchain's name \
         or the folder that holds bin/rustc; unset, a toolchain is looked for.\n{INSTALL}"
    )]
    #[non_exhaustive]
    NamedToolchain {
        /// The variable's value.
        name: String,
        /// What is wrong with it.
        problem: String,
    },

    /// The kernel crate has no panic handler.
    #[error(
        "the kernel crate has no panic handler; add `gprint_device::panic_handler!(report);` \
         to its lib.rs, or `(trap)` to use fewer registers and get no message"
    )]
    NoPanicHandler,

    /// The kernel crate, or a crate that it uses, links `std` or `alloc`.
    #[error(
        "`{name}` needs `std` or `alloc`, and kernels have only `core`; start a kernel crate \
         with `#![no_std]`, and give its dependencies `default-features = false`"
    )]
    #[non_exhaustive]
    NeedsStd {
        /// The name of that crate.
        name: String,
    },

    /// The crate compiled, and holds no kernel.
    #[error(
        "{} holds no kernel; mark a `pub unsafe fn` with `#[gprint_device::compat::kernel]`",
        manifest.display()
    )]
    #[non_exhaustive]
    NoKernel {
        /// The kernel crate's manifest.
        manifest: PathBuf,
    },

    /// Cargo or rustc refused the crate. Their messages went to stderr.
    #[error("{} did not compile for the GPU; the compiler's messages are above", manifest.display())]
    #[non_exhaustive]
    Compile {
        /// The kernel crate's manifest.
        manifest: PathBuf,
    },

    /// Cargo refused the crate, which the `[patch]` of the program's workspace doesn't reach.
    #[error(
        "{} did not compile for the GPU; cargo's messages are above. The [patch] in {} applies \
         only to that workspace's members, so name the kernel crate there, under [workspace] in \
         `members`",
        manifest.display(),
        workspace.display()
    )]
    #[non_exhaustive]
    Unpatched {
        /// The kernel crate's manifest.
        manifest: PathBuf,
        /// The root manifest of the program's workspace.
        workspace: PathBuf,
    },

    /// The crate compiled, but the toolchain could not give its PTX line information.
    #[error(
        "this toolchain could not add line information ({cause}); turn `line_info` off, or use Rust 1.96"
    )]
    #[non_exhaustive]
    LineInfo {
        /// What went wrong, such as an error from LLVM's tools.
        cause: String,
    },

    /// A file or program could not be used.
    #[error("could not {action} {}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// What was being done.
        action: &'static str,
        /// The file or program.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self + use<> {
        let path = path.to_owned();
        move |source| Self::Io {
            action,
            path,
            source,
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
