//! Compiles the kernel crates and the C++ benchmark to PTX, and has ptxas assemble and measure them.

mod registers;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use gprint_build::Builder;

use crate::process::Run;
use crate::workspace::{CompiledOut, Resources, Workspace};
use crate::{compiled_out, picked, tools};

/// The oldest architecture that CUDA 13 assembles for.
const OLDEST: &str = "sm_75";
/// The architecture on which registers and stack are measured.
const MEASURED: &str = "sm_90";

/// Without a toolkit it does all that needs no ptxas, and then gives [`tools::Missing`].
pub fn build(workspace: &Workspace, args: &[String]) -> Result<()> {
    let mut crates: Vec<_> = workspace
        .kernel_crates()
        .filter(|package| !package.settings().library)
        .collect();
    let known: Vec<_> = crates.iter().map(|package| package.name.as_str()).collect();
    let names = picked(args, &known)?;
    crates.retain(|package| names.is_empty() || names.contains(&package.name.as_str()));
    ensure!(
        !crates.is_empty(),
        "there is no kernel crate under kernels/"
    );
    tools::toolchain()?;
    let toolkit = tools::if_available(tools::toolkit())?;

    let mut misses = Vec::new();
    for package in crates {
        let settings = package.settings();
        let mut feature_sets = [&[Vec::new()], settings.feature_sets.as_slice()].concat();
        for case in &settings.compiled_out {
            let features = vec![case.feature.clone()];
            if !feature_sets.contains(&features) {
                feature_sets.push(features);
            }
        }
        let mut default_ptx = String::new();
        for features in &feature_sets {
            let name = [std::slice::from_ref(&package.name), features]
                .concat()
                .join("+")
                .replace('/', "-");
            let ptx = Builder::new(package.folder())
                .features(features)
                .arch(settings.arch.as_deref().unwrap_or(OLDEST))
                .line_info(settings.line_info)
                .target_dir(workspace.kernel_target())
                .output(workspace.target.join(format!("ptx/{name}.ptx")))
                .build()?;
            if let Ok(toolkit) = &toolkit {
                let used = measure(&toolkit.join("bin/ptxas"), &ptx)?;
                if features.is_empty() {
                    misses.extend(over_budget(&package.name, &settings.budgets, &used)?);
                    let bytes =
                        fs::metadata(ptx.with_extension(format!("{MEASURED}.cubin")))?.len();
                    let most = settings.cubin_bytes.unwrap_or(bytes);
                    ensure!(
                        bytes <= most,
                        "{name}'s cubin has {bytes} bytes, and may have {most}"
                    );
                }
            }
            if features.is_empty() {
                default_ptx = fs::read_to_string(&ptx)?;
            }
            for case in &settings.compiled_out {
                if *features == [case.feature.as_str()] {
                    compiled_out::check(case, &default_ptx, &fs::read_to_string(&ptx)?)?;
                    println!("  {} has the instructions of {}", case.kernel, case.like);
                }
            }
        }
    }
    if let Ok(toolkit) = &toolkit
        && (names.is_empty() || names.contains(&"bench-kernels"))
    {
        misses.extend(registers::check(toolkit)?);
        misses.extend(check_cpp(workspace, toolkit)?);
    }
    ensure!(
        misses.is_empty(),
        "some kernels are over their budgets:\n  {}",
        misses.join("\n  ")
    );
    toolkit?;
    Ok(())
}

/// Checks that C++ calls that are off leave a loop, and that those compiled out leave no trace.
/// Gives a line if the call with many arguments is over its budget.
fn check_cpp(workspace: &Workspace, toolkit: &Path) -> Result<Vec<String>> {
    const MANY_ARGUMENTS: Resources = Resources {
        registers: 32,
        stack: 336,
    };
    let folder = workspace.target.join("ptx");
    fs::create_dir_all(&folder)?;
    let compile = |name: &str, flags: &[&str]| {
        let ptx = folder.join(format!("cpp-{name}{}.ptx", flags.concat()));
        Command::new(toolkit.join("bin/nvcc"))
            .args(["--std=c++17", "--ptx", "--gpu-architecture", OLDEST])
            .arg("-Icpp/include")
            .args(flags)
            .args([&format!("benches/cpp/{name}.cu"), "-o"])
            .arg(&ptx)
            .run()
            .map(|()| ptx)
    };
    let ptx = compile("scale", &[])?;
    let used = measure(&toolkit.join("bin/ptxas"), &ptx)?;
    // The two products read 32 values a tile. Any more reads are in a copy of the inner loop.
    let loops = fs::read_to_string(compile("loops", &[])?)?;
    ensure!(
        loops.matches("ld.shared").count() > 2 * 32,
        "nvcc no longer copies matmul_debug's loop without its GDEBUG, which is then slow when off"
    );
    let case = CompiledOut {
        feature: "-DGPRINT_OFF".into(),
        kernel: "scale_print".into(),
        like: "scale".into(),
    };
    let off = compile("scale", &[&case.feature])?;
    compiled_out::check(&case, &fs::read_to_string(ptx)?, &fs::read_to_string(off)?)?;
    let budgets = [("scale_arguments".into(), MANY_ARGUMENTS)];
    over_budget("C++", &budgets.into(), &used)
}

/// Assembles the PTX, and prints and returns what each kernel uses.
fn measure(ptxas: &Path, ptx: &Path) -> Result<BTreeMap<String, Resources>> {
    assemble(ptxas, ptx, OLDEST)?;
    let used = assemble(ptxas, ptx, MEASURED)?;
    println!(
        "{}, on {MEASURED}:\n  registers  stack  kernel",
        ptx.display()
    );
    for (kernel, Resources { registers, stack }) in &used {
        println!("  {registers:9}  {stack:5}  {kernel}");
    }
    Ok(used)
}

fn assemble(ptxas: &Path, ptx: &Path, arch: &str) -> Result<BTreeMap<String, Resources>> {
    let cubin = ptx.with_extension(format!("{arch}.cubin"));
    let report = report_of(
        Command::new(ptxas)
            .args(["--verbose", "--gpu-name", arch, "-o"])
            .args([&cubin, ptx]),
    )?;
    read_report(&report)
}

/// Runs one of the toolkit's programs, and gives what it wrote to stderr.
fn report_of(command: &mut Command) -> Result<String> {
    let output = (command.output()).with_context(|| format!("could not start {command:?}"))?;
    let report = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.success(), "{command:?} failed:\n{report}");
    Ok(report)
}

fn read_report(report: &str) -> Result<BTreeMap<String, Resources>> {
    let kernel = |section: &str| {
        let name = section.split('\'').next()?;
        // The kernel's part ends with the line `Used ..`. The rest is about functions that it calls.
        let end = section.find("Used ")?;
        let (frame, usage) = (&section[..end], section[end..].lines().next()?);
        let stack = number_before(usage, " bytes cumulative stack")
            .or(number_before(frame, " bytes stack frame"))?;
        Some((
            name.to_owned(),
            Resources {
                registers: number_before(usage, " registers")?,
                stack,
            },
        ))
    };
    let kernels: Option<_> = report
        .split("Compiling entry function '")
        .skip(1)
        .map(kernel)
        .collect();
    kernels.with_context(|| format!("could not read ptxas's report:\n{report}"))
}

fn number_before(text: &str, label: &str) -> Option<u32> {
    text.split_once(label)?
        .0
        .split_whitespace()
        .last()?
        .parse()
        .ok()
}

/// A line for each of `owner`'s kernels that uses more than its budget.
fn over_budget(
    owner: &str,
    budgets: &BTreeMap<String, Resources>,
    used: &BTreeMap<String, Resources>,
) -> Result<Vec<String>> {
    let mut misses = Vec::new();
    for (kernel, budget) in budgets {
        let used = used
            .get(kernel)
            .with_context(|| format!("{owner} has a budget for {kernel}, but no such kernel"))?;
        if used.registers > budget.registers || used.stack > budget.stack {
            misses.push(format!(
                "{kernel} of {owner} uses {used:?}, and may use {budget:?}"
            ));
        }
    }
    Ok(misses)
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = "\
ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'calls' for 'sm_90'
ptxas info    : Function properties for calls
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 56 registers, used 0 barriers, 80 bytes cumulative stack size
ptxas info    : Function properties for callee
    80 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Compiling entry function 'leaf' for 'sm_90'
ptxas info    : Function properties for leaf
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 10 registers, used 0 barriers
";

    #[test]
    fn budgets_hold_kernels_to_what_ptxas_reports() {
        let used = read_report(REPORT).unwrap();
        let fits = |kernel: &str, registers, stack| {
            over_budget(
                "a crate",
                &[(kernel.to_owned(), Resources { registers, stack })].into(),
                &used,
            )
            .is_ok_and(|misses| misses.is_empty())
        };
        assert!(fits("calls", 56, 80) && fits("leaf", 10, 0));
        assert!(!fits("calls", 55, 80) && !fits("calls", 56, 79) && !fits("leaf", 9, 0));
        assert!(!fits("renamed", 255, 0));
    }
}
