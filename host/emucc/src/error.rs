//! Why a command could not be carried out.

use std::io;
use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "`{0}` is no option of nvcc's that is known here; pass the host compiler's with -Xcompiler, or see --help"
    )]
    UnknownOption(String),
    #[error("`{0}` needs a value")]
    NoValue(String),
    #[error("`{0}` asks for a GPU's code, and this makes programs for the CPU; use nvcc")]
    GpuOutput(String),
    #[error(
        "the emulator lacks `{0}`, as it does all of CUDA's libraries but the runtime; leave that part out of this build"
    )]
    Library(String),
    #[error("there is no file to compile; see --help")]
    NoInput,
    #[error(
        "with -o, only one file can be compiled and not linked; leave out -o, or give one file"
    )]
    OneOutput,
    #[error("{} is missing; run gprint-emucc from the `bin` folder that `cargo xtask dist` installs", .0.display())]
    NotInstalled(PathBuf),
    #[error("could not run `{0}`: {1}. Install g++ or clang, or name it with -ccbin")]
    NoCompiler(String, io::Error),
    #[error("{0}: this launch can't be read; write it as kernel<<<grid, block>>>(arguments)")]
    Launch(String),
    /// It has printed why.
    #[error("the compiler failed")]
    Compiler,
    #[error("could not use a temporary file: {0}; set TMPDIR to a folder with free space")]
    Io(#[from] io::Error),
}
