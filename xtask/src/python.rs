//! The Python package: its linters, and its tests on the wheel, installed outside the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::process::{Run, outside_xtask};
use crate::tools;
use crate::workspace::Workspace;

/// Without its extension.
const WRITER: &str = "python/native/src/route/writer";

pub fn check(workspace: &Workspace) -> Result<()> {
    let toolkit = tools::toolkit()?;
    let (programs, outside) = (tools::python()?, tempfile::tempdir()?);
    let tool = |name: &str, args: &str| {
        let mut command = Command::new(programs.join(name));
        outside_xtask(&mut command).args(args.split_whitespace());
        command
    };
    tool("pip", "install --quiet --group test").run()?;
    tool("ruff", "format --check --no-cache").run()?;
    tool("ruff", "check --no-cache").run()?;
    tool("mypy", "--cache-dir=target/mypy").run()?;

    let mut build = tool("pip", "wheel --no-deps . --wheel-dir");
    // Optimising the wheel takes longer than all else in this check.
    build.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    build.arg(outside.path()).run()?;
    let wheel = fs::read_dir(&outside)?
        .next()
        .context("pip made no wheel")??
        .path();
    let audit = tool("auditwheel", "show").arg(&wheel).read()?;
    let fits = |minor| audit.contains(&format!("tag: \"manylinux_2_{minor}_"));
    ensure!(
        (17..=28).any(fits),
        "the wheel needs more than manylinux_2_28 has:\n{audit}"
    );
    tool("pip", "install --quiet --no-deps --force-reinstall")
        .arg(&wheel)
        .run()?;
    let mut test = tool("pytest", "--quiet");
    tools::cpp()?;
    test.arg(workspace.root.join("python/tests"))
        .current_dir(&outside)
        .run()?;
    writer_is_fresh(&toolkit, outside.path())
}

/// That the writer's PTX is what its source gives. Only the nvcc that made it can tell.
fn writer_is_fresh(toolkit: &Path, scratch: &Path) -> Result<()> {
    let (kept, made) = (format!("{WRITER}.ptx"), scratch.join("writer.ptx"));
    let command = format!("-std=c++17 -arch=sm_75 -ptx -Icpp/include {WRITER}.cu -o");
    let mut nvcc = Command::new(toolkit.join("bin/nvcc"));
    nvcc.args(command.split(' ')).arg(&made).run()?;
    let (old, new) = (fs::read_to_string(&kept)?, fs::read_to_string(made)?);
    let release = old
        .lines()
        .find(|line| line.contains("release"))
        .unwrap_or_default();
    if !new.contains(release) {
        let skipped =
            format!("{kept} is from another nvcc, and was not compared (the rest passed)");
        return Err(tools::Missing(skipped).into());
    }
    // nvcc puts a hash of the source's absolute path in the names of internal functions.
    let path_hash = Regex::new("_INTERNAL_[0-9a-f]{8}")?;
    ensure!(
        path_hash.replace_all(&old, "") == path_hash.replace_all(&new, ""),
        "{kept} is out of date; run `nvcc {command} {kept}`"
    );
    Ok(())
}
