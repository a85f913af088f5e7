//! `cargo xtask test`: runs every check, and ends with a line on each.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::process::{Run, cargo, export};
use crate::programs::BENCHES;
use crate::side_by_side::{self, Outcome};
use crate::tools::{self, Missing, Program};
use crate::workspace::{Package, Workspace};
use crate::{cpp, driver, imports, model, package, picked, ptx, python, released, writer};

/// A check counts as skipped, and not as failed, if its error is [`Missing`].
type Check = fn(&Workspace) -> Result<()>;

const CHECKS: [(&str, Check); 18] = [
    ("fmt", |_| {
        cargo("fmt --all --check -- xtask/released/manual.rs").run()
    }),
    ("imports", imports::check),
    ("clippy", |_| clippy()),
    ("features", each_feature),
    ("nvptx", clippy_for_the_gpu),
    ("doc", rustdoc),
    ("unit", tests_without_cuda),
    ("numpy", |workspace| {
        tests_that_need(workspace, &tools::NUMPY, "arrays")
    }),
    ("octave", |workspace| {
        tests_that_need(workspace, &tools::OCTAVE, "arrays")
    }),
    ("gdb", |workspace| {
        tests_that_need(workspace, &tools::GDB, "debugger")
    }),
    ("checked", tests_of_the_checker),
    ("model", |workspace| {
        model::check(workspace, &tools::spin()?)
    }),
    ("ptx", kernel_builds),
    ("cpp", cpp::check),
    ("python", python::check),
    ("gpu", tests_on_the_gpu),
    ("released", released::check),
    ("package", package::check),
];

const DENY_WARNINGS: [&str; 2] = ["--", "-Dwarnings"];
const DEVICE: &str = "gprint-device";

/// The checks that take longest go first, so that the last to end is a short one.
const LONGEST: [&str; 3] = ["unit", "cpp", "python"];

pub fn run(workspace: &Workspace, args: &[String]) -> Result<()> {
    let all = CHECKS.map(|(name, _)| name);
    let mut names = picked(args, &all)?;
    if names.is_empty() {
        names = all.into();
    }
    let mut outcomes = match CHECKS.iter().find(|(name, _)| names == [*name]) {
        Some((name, check)) => vec![run_here(workspace, name, *check)],
        None => {
            names.sort_by_key(|name| !LONGEST.contains(name));
            side_by_side::run(&names)?
        }
    };
    outcomes.sort_by_key(|outcome| all.iter().position(|name| *name == outcome.name));
    println!();
    outcomes
        .iter()
        .for_each(|outcome| println!("{}", outcome.line));
    let failures = outcomes.iter().filter(|outcome| outcome.has_failed).count();
    ensure!(failures == 0, "{failures} of the checks failed");
    Ok(())
}

fn run_here<'a>(workspace: &Workspace, name: &'a str, check: Check) -> Outcome<'a> {
    let start = Instant::now();
    let (has_failed, verdict) = match check(workspace) {
        Ok(()) => (false, "passed".to_owned()),
        Err(error) if error.is::<Missing>() => (false, format!("skipped: {error:#}")),
        Err(error) => (true, format!("FAILED: {error:#}")),
    };
    let line = format!("{name:9}{:5} s  {verdict}", start.elapsed().as_secs());
    Outcome {
        name,
        has_failed,
        line,
    }
}

fn clippy() -> Result<()> {
    cargo("clippy --workspace --all-targets --keep-going")
        .args(DENY_WARNINGS)
        .run()
}

/// Lints each package with no feature, and with each feature alone.
fn each_feature(workspace: &Workspace) -> Result<()> {
    tools::libcuda_for_checking()?;
    // The build scripts of these features compile kernels. The benchmarks' also runs nvcc.
    let toolchain = tools::if_available(tools::toolchain())?;
    let toolkit = tools::if_available(tools::toolkit())?;
    let can_build = |package: &Package, feature: &str| match feature {
        "gpu" if package.name == BENCHES => toolchain.is_ok() && toolkit.is_ok(),
        "gpu" | "cudarc" => toolchain.is_ok(),
        _ => true,
    };
    let packages = workspace
        .packages
        .iter()
        .filter(|package| !package.features.is_empty());
    lint_features(packages, can_build, |package| {
        let mut clippy = cargo("clippy");
        // The device crate's tests count on macros that most of its features remove.
        clippy.args((package.name != DEVICE).then_some("--all-targets"));
        clippy
    })?;
    toolchain.context("the features `gpu` and `cudarc` (the rest passed)")?;
    toolkit.context("the benchmarks' feature `gpu` (the rest passed)")?;
    Ok(())
}

/// Lints the device and kernel crates for the GPU target, with each feature alone.
fn clippy_for_the_gpu(workspace: &Workspace) -> Result<()> {
    let toolchain = tools::toolchain()?;
    let packages = [workspace.package(DEVICE)?]
        .into_iter()
        .chain(workspace.kernel_crates());
    // Only rust-cuda compiles cuda_std for the GPU.
    let can_build = |_: &Package, feature: &str| feature != "cuda_std";
    lint_features(packages, can_build, |_| {
        let mut clippy = toolchain.cargo("clippy");
        clippy.env("CARGO_TARGET_DIR", workspace.kernel_target());
        clippy
    })
}

fn lint_features<'a>(
    packages: impl Iterator<Item = &'a Package>,
    can_build: impl Fn(&Package, &str) -> bool,
    clippy: impl Fn(&Package) -> Command,
) -> Result<()> {
    let mut failed = Vec::new();
    for package in packages {
        let features = package
            .feature_names()
            .filter(|feature| can_build(package, feature));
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
    tools::libcuda_for_checking()?;
    let mut doc = cargo("doc --no-deps --lib --features=gprint/cust");
    for package in workspace
        .published()
        .filter(|package| !package.targets_of(&["lib", "proc-macro"]).is_empty())
    {
        doc.args(["--package", &package.name])
            .args(features_without_cuda(package));
    }
    doc.env("RUSTDOCFLAGS", "-Dwarnings").run()
}

/// Cargo's flags for the features that add support for another library, and need no CUDA.
fn features_without_cuda(package: &Package) -> impl Iterator<Item = String> {
    package
        .library_features()
        .filter(|name| !["cust", "cuda_std", "cuda-oxide"].contains(name))
        .map(|name| format!("--features={}/{name}", package.name))
}

/// Unit, property and documentation tests, and the end-to-end suite on the emulator.
fn tests_without_cuda(workspace: &Workspace) -> Result<()> {
    let tree = cargo("tree --workspace --prefix=none").read()?;
    ensure!(
        !tree.lines().any(|line| line.starts_with("cust ")),
        "a package turns on cust by default, so a plain `cargo test` would need CUDA; see `cargo tree --workspace -i cust`"
    );
    cargo_test(workspace).run()?;
    // These features would reach every other test, so they get a build of their own.
    cargo("test --package gprint --features=log/max_level_warn,gprint-device/cuda-oxide")
        .args(["--test=static_level", "--test=oxide", "--", "--ignored"])
        .run()
}

/// `cargo test` for the whole workspace. Every check uses the same features, and so the same build.
fn cargo_test(workspace: &Workspace) -> Command {
    on_the_workspace(workspace, "test --no-fail-fast")
}

/// A cargo command for the whole workspace, with the features of [`cargo_test`].
pub fn on_the_workspace(workspace: &Workspace, command: &str) -> Command {
    let mut command = cargo(command);
    command.arg("--workspace");
    command.args(workspace.published().flat_map(features_without_cuda));
    command
}

/// Runs the tests that a plain `cargo test` ignores because they need `program`. They are in the
/// test programs named `target`, and have the program's package in their names.
fn tests_that_need(workspace: &Workspace, program: &Program, target: &str) -> Result<()> {
    let mut test = cargo_test(workspace);
    test.args(["--test", target, "--", "--ignored", program.package]);
    program.provide_to(&mut test)?;
    test.run()?;
    let listed = test.arg("--list").stderr(Stdio::null()).output()?.stdout;
    ensure!(
        String::from_utf8(listed)?.contains(": test"),
        "no ignored test has `{}` in its name",
        program.package
    );
    Ok(())
}

/// The tests whose kernels `gprint-rustc` has instrumented.
fn tests_of_the_checker(workspace: &Workspace) -> Result<()> {
    on_the_workspace(workspace, "build --bin=gprint-rustc").run()?;
    let mut test = cargo_test(workspace);
    test.env(
        "RUSTC_WORKSPACE_WRAPPER",
        workspace.target.join("debug/gprint-rustc"),
    );
    test.args(["--test=checked", "--", "--ignored"]).run()
}

fn kernel_builds(workspace: &Workspace) -> Result<()> {
    tools::toolchain()?;
    let fresh = tools::if_available(writer::check(workspace))?;
    let built = tools::if_available(ptx::build(workspace, &[]))?;
    workspace.share_kernel_target("tmp/kernel crates/target")?;
    cargo("test --package gprint-build --test compile -- --ignored").run()?;
    built.context("ptxas and the budgets (the rest passed)")?;
    fresh.context("the writer's PTX (the rest passed)")
}

fn tests_on_the_gpu(workspace: &Workspace) -> Result<()> {
    if driver::find_supported()?.capability < 75 {
        export("GPRINT_TEST_ARCH", "sm_70");
    }
    tools::for_gpu_feature()?;
    // The benchmarks need nvcc, and the suite's test of a cubin needs ptxas.
    let toolkit = tools::if_available(tools::toolkit())?;
    let mut test = cargo("test --release --no-fail-fast");
    for package in workspace
        .packages
        .iter()
        .filter(|package| package.features.contains_key("gpu"))
        .filter(|package| toolkit.is_ok() || package.name != BENCHES)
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
    test.run()?;
    toolkit.context("the benchmarks, the cubin test and C++ (the rest passed)")?;
    cpp::test_on_the_gpu(workspace)
}
