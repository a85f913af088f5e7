//! Building the examples, benchmarks and test programs, and the commands that run them.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::process::{Run, cargo};
use crate::workspace::{Package, Target, Workspace};
use crate::{cpp, driver, picked, tools};

pub const EXAMPLES: &str = "gprint-examples";
pub const BENCHES: &str = "gprint-benches";
pub const SUITE: &str = "gprint-tests";
pub const VIEWER: &str = "gprint-cli";

/// The kinds of target that have a `main` of their own.
pub const PROGRAM: &[&str] = &["bin", "example", "bench"];

pub fn demo(workspace: &Workspace, args: &[String]) -> Result<()> {
    if let [name, args @ ..] = args
        && name == "cpp"
    {
        return cpp::demo(workspace, args);
    }
    let package = workspace.package(EXAMPLES)?;
    let mut examples = package.targets_of(PROGRAM);
    let (name, args) = args.split_at(args.len().min(1));
    let known: Vec<_> = examples
        .iter()
        .map(|example| example.name.as_str())
        .chain(["cpp"])
        .collect();
    let name = picked(name, &known)?.pop().unwrap_or("demo");
    examples.retain(|example| example.name == name);
    // An example that requires a feature, as cudarc's does, embeds PTX even where there is no GPU.
    if examples
        .iter()
        .any(|example| !example.required_features.is_empty())
    {
        tools::toolchain()?;
    }
    for program in build(package, &examples, "dev", choose_back_end()?)? {
        Command::new(program).args(args).run()?;
    }
    Ok(())
}

pub fn bench(workspace: &Workspace, args: &[String]) -> Result<()> {
    let package = workspace.package(BENCHES)?;
    let mut benches = package.targets_of(PROGRAM);
    benches.retain(|bench| {
        package
            .default_run
            .as_ref()
            .is_none_or(|name| *name == bench.name)
    });
    let gpu = choose_back_end()?;
    // nvcc compiles the C++ kernels. Without a GPU, only the rows that time nvcc need it.
    let toolkit = tools::if_available(tools::toolkit())?;
    if gpu {
        toolkit?;
    }
    // The benchmark finds the viewer beside itself.
    let viewer = workspace.package(VIEWER)?;
    build(viewer, &viewer.targets_of(&["bin"]), "release", false)?;
    for program in build(package, &benches, "release", gpu)? {
        Command::new(program).args(args).run()?;
    }
    Ok(())
}

/// Returns whether there is a GPU to run on, and if so prepares the tools that build for it.
fn choose_back_end() -> Result<bool> {
    if let Err(missing) = driver::find_supported() {
        eprintln!("Building for the emulator: {missing}.");
        return Ok(false);
    }
    tools::for_gpu_feature()?;
    Ok(true)
}

/// Builds the targets, and returns their executables in the same order.
pub fn build(
    package: &Package,
    targets: &[&Target],
    profile: &str,
    gpu: bool,
) -> Result<Vec<PathBuf>> {
    let mut command = cargo("build --message-format=json-render-diagnostics");
    command.args(["--package", &package.name, "--profile", profile]);
    if gpu {
        command.arg("--features=gpu");
    }
    let mut targets = targets.to_vec();
    targets.retain(|target| {
        let runs = gpu
            || !target
                .required_features
                .iter()
                .any(|feature| feature == "gpu");
        if !runs {
            eprintln!("Skipped {}: it needs a GPU.", target.name);
        }
        runs
    });
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    for target in &targets {
        command.arg(format!("--{}={}", target.kind(), target.name));
        command.args(
            target
                .required_features
                .iter()
                .map(|feature| format!("--features={feature}")),
        );
    }
    let messages: Vec<Value> = command
        .read()?
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect();
    let executable = |target: &&Target| {
        messages
            .iter()
            .filter(|message| {
                message["target"]["name"] == *target.name
                    && message["target"]["kind"][0] == target.kind()
            })
            .find_map(|message| message["executable"].as_str().map(PathBuf::from))
            .with_context(|| format!("cargo built no executable for {}", target.name))
    };
    targets.iter().map(executable).collect()
}
