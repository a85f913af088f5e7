//! `gprint-emucc` takes nvcc's command line and unedited `.cu` files, and builds them for the emulator.

mod compiler;
mod error;
mod functions;
mod lacking;
mod options;
mod tokens;
mod translate;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use compiler::Compiler;
use error::{Error, Result};
use options::{Goal, Options};

const HELP: &str = "\
Builds CUDA for gprint's emulator, which runs kernels on the CPU and reports races and bad accesses.

Usage: gprint-emucc [OPTIONS] FILES

It takes nvcc's usual options, and ignores those that only concern a GPU's code.

  -o FILE, -c, -dc, -shared, -lib, -run   As for nvcc
  -I, -D, -L, -l, -std, -Xcompiler, ...   As for nvcc
  -arch=sm_80                             Sets __CUDA_ARCH__; the default is sm_75
  -ccbin COMPILER                         g++ or clang++; the default is c++
  -G                                      Optimises nothing, for a debugger
  --no-check                              Leaves the checks out, for speed
  -v                                      Prints the compiler's commands";

fn main() -> ExitCode {
    let mut words = Vec::from_iter(
        std::env::args_os()
            .skip(1)
            .map(|word| word.to_string_lossy().into_owned()),
    );
    let options = match words.first().map(String::as_str) {
        Some(asked @ ("-h" | "--help" | "-V" | "--version")) => {
            let version = concat!("gprint-emucc ", env!("CARGO_PKG_VERSION"));
            println!("{}", if asked.contains('h') { HELP } else { version });
            return ExitCode::SUCCESS;
        }
        // gprint_emulate() has CMake put this in front of the compiler's command.
        Some("--launcher") => Ok(Options::of_launcher(words.split_off(1))),
        _ => Options::of_nvcc(words),
    };
    options
        .and_then(|options| build(&options))
        .unwrap_or_else(|error| {
            if !matches!(error, Error::Compiler) {
                eprintln!("gprint-emucc: {error}");
            }
            ExitCode::FAILURE
        })
}

fn build(options: &Options) -> Result<ExitCode> {
    let has_extension = |input: &str, known: &[&str]| {
        !input.starts_with('-') && known.iter().any(|end| input.ends_with(end))
    };
    let is_cuda = |input: &str| {
        has_extension(input, &[".cu"])
            || options.is_all_cuda
                && !input.starts_with('-')
                && !has_extension(input, &[".o", ".a", ".so"])
    };
    let is_source =
        |input: &&String| is_cuda(input) || has_extension(input, &[".c", ".cc", ".cpp", ".cxx"]);
    let (sources, output) = (
        options.inputs.iter().filter(is_source).count(),
        options.output.as_ref().map(PathBuf::from),
    );
    if options.inputs.iter().all(|input| input.starts_with('-'))
        || options.goal == Goal::Objects && sources == 0
    {
        return Err(Error::NoInput);
    } else if matches!(options.goal, Goal::Objects | Goal::Text) && sources > 1 && output.is_some()
    {
        return Err(Error::OneOutput);
    }
    let (compiler, mut to_link) = (Compiler::new(options)?, Vec::new());
    for input in &options.inputs {
        let object = match options.goal {
            _ if !is_source(&input) => input.into(),
            Goal::Objects => output.clone().unwrap_or_else(|| {
                Path::new(input)
                    .with_extension("o")
                    .file_name()
                    .unwrap_or_default()
                    .into()
            }),
            _ => compiler.scratch.path().join(format!("{}.o", to_link.len())),
        };
        match options.goal {
            _ if !is_source(&input) => {}
            Goal::Text => {
                let mut command = compiler.preprocessor(input, true);
                command
                    .args(&options.dependencies)
                    .args(output.iter().flat_map(|path| [Path::new("-o"), path]));
                std::io::stdout().write_all(&compiler.succeed(&mut command)?)?;
            }
            _ if is_cuda(input) => compiler.compile_cuda(input, &object)?,
            _ => compiler.compile_host(input, &object)?,
        }
        to_link.push(object);
    }
    match options.goal {
        Goal::Objects | Goal::Text => {}
        Goal::EmptyObject => {
            let empty = compiler.scratch.path().join("empty.cpp");
            std::fs::write(&empty, "")?;
            compiler.compile_host(
                &empty.to_string_lossy(),
                &output.unwrap_or("a_dlink.o".into()),
            )?;
        }
        Goal::Archive => {
            to_link.retain(|input| !input.to_string_lossy().starts_with('-'));
            compiler.succeed(
                Command::new("ar")
                    .arg("rcs")
                    .arg(output.unwrap_or("a.a".into()))
                    .args(to_link),
            )?;
        }
        Goal::Program => {
            let program = Path::new(".").join(output.unwrap_or("a.out".into()));
            compiler.link(&to_link, &program)?;
            if options.runs {
                let status = Command::new(program).status()?;
                return Ok(ExitCode::from(status.code().unwrap_or(1) as u8));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
