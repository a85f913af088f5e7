//! `cargo xtask`: sets up, checks and bundles the workspace. docs/development.md is its manual.

mod bundle;
mod checks;
mod compiled_out;
mod cpp;
mod dist;
mod driver;
mod getting_started;
mod imports;
mod model;
mod package;
mod process;
mod programs;
mod ptx;
mod python;
mod released;
mod side_by_side;
mod tools;
mod workspace;
mod writer;

use std::env;
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::workspace::Workspace;

const USAGE: &str = "\
Usage: cargo xtask <command>

  demo [EXAMPLE] [ARGS]   Run an example: on the GPU if there is one, else on the emulator.
                          `demo cpp` runs the CUDA C++ one
  test [CHECK]...         Run all checks, or some of: fmt imports clippy features nvptx doc
                          unit numpy octave gdb checked model ptx cpp python gpu released package
  ptx [CRATE]...          Compile the kernel crates to target/ptx, and assemble them with ptxas
  writer                  Make the PTX that kernels use as their writer, from its Rust source
  bench [ARGS]            Run the benchmarks
  bundle [PART]...        Gather binaries in ./bundle for a GPU machine without Rust. Takes all
                          parts, or some of: suite examples benches viewer cpp, or single programs
  dist [--debug] PREFIX   Install the C and C++ headers, libgprint, its CMake package and pkg-config
                          file, and the viewer
  package                 Package the published crates, and follow docs/getting-started.md

Each installs the tools that it lacks.";

fn main() -> ExitCode {
    match run(&env::args().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &[String]) -> Result<()> {
    let wants_help = |arg: &String| matches!(arg.as_str(), "help" | "-h" | "--help");
    let Some((command, args)) = args
        .split_first()
        .filter(|(command, _)| !wants_help(command))
    else {
        println!("{USAGE}");
        return Ok(());
    };
    if command == driver::PROBE {
        print!("{}", driver::probe().unwrap_or_default());
        return Ok(());
    }
    let started_in = env::current_dir()?;
    let workspace = Workspace::load()?;
    match command.as_str() {
        "demo" => programs::demo(&workspace, args),
        "test" => checks::run(&workspace, args),
        "ptx" => ptx::build(&workspace, args),
        "writer" => writer::generate(&workspace),
        "bench" => programs::bench(&workspace, args),
        "bundle" => bundle::gather(&workspace, args),
        "dist" => dist::run(&workspace, args, &started_in),
        "package" => package::check(&workspace),
        _ => bail!("there is no command `{command}`\n\n{USAGE}"),
    }
}

/// The arguments as names, without any leading dashes. It is an error if one is not in `known`.
fn picked<'a>(args: &'a [String], known: &[&str]) -> Result<Vec<&'a str>> {
    let names: Vec<_> = args.iter().map(|arg| arg.trim_start_matches('-')).collect();
    match names.iter().find(|name| !known.contains(name)) {
        Some(name) => bail!("`{name}` is none of: {}", known.join(" ")),
        None => Ok(names),
    }
}
