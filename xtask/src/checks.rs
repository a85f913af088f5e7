//! `cargo xtask test`: every check, and a line on each at the end.

use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::process::{Run, cargo};
use crate::workspace::{Package, Workspace};
use crate::{driver, model, package, picked, ptx, tools};

enum Outcome {
    Passed,
    Skipped(&'static str),
}

type Check = fn(&Workspace) -> Result<Outcome>;

const CHECKS: [(&str, Check); 10] = [
    ("fmt", |_| passed(cargo("fmt --all --check").run())),
    ("clippy", |_| passed(clippy())),
    ("features", |workspace| passed(each_feature(workspace))),
    ("nvptx", |workspace| passed(clippy_for_the_gpu(workspace))),
    ("doc", |workspace| passed(rustdoc(workspace))),
    ("unit", |workspace| passed(tests_without_cuda(workspace))),
    ("model", ring_model),
    ("ptx", |workspace| passed(kernel_builds(workspace))),
    ("gpu", tests_on_the_gpu),
    ("package", |workspace| passed(package::check(workspace))),
];

const DENY_WARNINGS: [&str; 2] = ["--", "-Dwarnings"];
const DEVICE: &str = "gprint-device";

fn passed(result: Result<()>) -> Result<Outcome> {
    result.map(|()| Outcome::Passed)
}

pub fn run(workspace: &Workspace, args: &[String]) -> Result<()> {
    let names = picked(args, &CHECKS.map(|(name, _)| name))?;
    let mut summary = String::new();
    let mut failures = 0;
    for (name, check) in CHECKS {
        if !names.is_empty() && !names.contains(&name) {
            continue;
        }
        eprintln!("\n== {name}");
        let start = Instant::now();
        let outcome = match check(workspace) {
            Ok(Outcome::Passed) => "passed".to_owned(),
            Ok(Outcome::Skipped(reason)) => format!("skipped: {reason}"),
            Err(error) => {
                failures += 1;
                format!("FAILED: {error:#}")
            }
        };
        summary += &format!("{name:9}{:5} s  {outcome}\n", start.elapsed().as_secs());
    }
    print!("\n{summary}");
    ensure!(failures == 0, "{failures} of the checks failed");
    Ok(())
}

fn clippy() -> Result<()> {
    cargo("clippy --workspace --all-targets --keep-going")
        .args(DENY_WARNINGS)
        .run()
}

/// Lints each package with no feature, and with each feature alone.
fn each_feature(workspace: &Workspace) -> Result<()> {
    tools::for_gpu_feature()?;
    let packages = workspace
        .packages
        .iter()
        .filter(|package| !package.features.is_empty());
    lint_features(packages, &[], |package| {
        let mut clippy = cargo("clippy");
        // The device crate's tests count on macros that most of its features remove.
        clippy.args((package.name != DEVICE).then_some("--all-targets"));
        clippy
    })
}

/// The same for the code that runs on the GPU, as the GPU's compiler sees it.
fn clippy_for_the_gpu(workspace: &Workspace) -> Result<()> {
    let toolchain = tools::toolchain()?;
    let packages = [workspace.package(DEVICE)?]
        .into_iter()
        .chain(workspace.kernel_crates());
    // Only rust-cuda compiles cuda_std for the GPU.
    lint_features(packages, &["cuda_std"], |_| {
        let mut clippy = toolchain.cargo("clippy");
        clippy.env("CARGO_TARGET_DIR", workspace.kernel_target());
        clippy
    })
}

fn lint_features<'a>(
    packages: impl Iterator<Item = &'a Package>,
    except: &[&str],
    clippy: impl Fn(&Package) -> Command,
) -> Result<()> {
    let mut failed = Vec::new();
    for package in packages {
        let features = package
            .feature_names()
            .filter(|feature| !except.contains(feature));
        for feature in [""].into_iter().chain(features) {
            let outcome = clippy(package)
                .args([
                    "--quiet",
                    "--keep-going",
                    "--no-default-features",
                    "--package",
                    &package.name,
                ])
                .arg(format!("--features={feature}"))
                .args(DENY_WARNINGS)
                .run();
            if outcome.is_err() {
                failed.push(format!("{}[{feature}]", package.name));
            }
        }
    }
    ensure!(failed.is_empty(), "clippy refused {}", failed.join(" "));
    Ok(())
}

fn rustdoc(workspace: &Workspace) -> Result<()> {
    tools::for_gpu_feature()?;
    let mut doc = cargo("doc --no-deps --lib --features=gprint/cust");
    for package in workspace
        .published()
        .filter(|package| !package.targets_of(&["lib", "proc-macro"]).is_empty())
    {
        doc.args(["--package", &package.name])
            .args(library_features(package));
    }
    doc.env("RUSTDOCFLAGS", "-Dwarnings").run()
}

/// Flags for the features that only add support for another library, and need no CUDA.
fn library_features(package: &Package) -> impl Iterator<Item = String> {
    package
        .features
        .iter()
        .filter(|(name, _)| !["cust", "cuda_std"].contains(&name.as_str()))
        .filter(|(_, enables)| enables.iter().any(|entry| entry.starts_with("dep:")))
        .map(|(name, _)| format!("--features={}/{name}", package.name))
}

/// Unit, property and documentation tests, and the end-to-end suite on the emulator.
fn tests_without_cuda(workspace: &Workspace) -> Result<()> {
    let tree = cargo("tree --workspace --prefix=none").read()?;
    ensure!(
        !tree.lines().any(|line| line.starts_with("cust ")),
        "a package turns on cust by default, so a plain `cargo test` would need CUDA; see `cargo tree --workspace -i cust`"
    );
    cargo("test --workspace --no-fail-fast")
        .args(workspace.published().flat_map(library_features))
        .run()
}

fn ring_model(workspace: &Workspace) -> Result<Outcome> {
    match tools::spin()? {
        Some(spin) => passed(model::check(workspace, &spin)),
        None => Ok(Outcome::Skipped(
            "the Spin model checker is not on the PATH, and apt could not fetch it",
        )),
    }
}

fn kernel_builds(workspace: &Workspace) -> Result<()> {
    ptx::build(workspace, &[])?;
    cargo("test --package gprint-build --test compile -- --ignored").run()
}

fn tests_on_the_gpu(workspace: &Workspace) -> Result<Outcome> {
    if driver::find().is_none() {
        return Ok(Outcome::Skipped("no CUDA driver with a GPU was found"));
    }
    tools::for_gpu_feature()?;
    // The suite also attaches a cubin, which ptxas makes.
    tools::toolkit()?;
    let mut test = cargo("test --release --no-fail-fast");
    for package in workspace
        .packages
        .iter()
        .filter(|package| package.features.contains_key("gpu"))
    {
        test.args([
            "--package",
            &package.name,
            &format!("--features={}/gpu", package.name),
        ]);
        let required = package
            .targets
            .iter()
            .flat_map(|target| &target.required_features);
        test.args(required.map(|feature| format!("--features={}/{feature}", package.name)));
    }
    passed(test.run())
}
