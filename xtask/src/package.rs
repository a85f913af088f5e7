//! Packages the published crates, and uses them from outside the checkout as a newcomer would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::{Run, cargo};
use crate::programs::VIEWER;
use crate::tools;
use crate::workspace::{Package, Workspace};

/// The project in xtask/newcomer. `SOURCE` in its manifests stands for where gprint comes from.
const PROJECT: [&str; 5] = [
    "Cargo.toml.in",
    "build.rs",
    "src/main.rs",
    "kernels/Cargo.toml.in",
    "kernels/src/lib.rs",
];
const PRINTS: &str = "1.5² = 2.25\n3² = 9.00\n";

pub fn check(workspace: &Workspace) -> Result<()> {
    tools::toolchain()?;
    workspace.share_kernel_target("newcomer")?;
    let outside = tempfile::tempdir()?;
    let outside = outside.path();

    let patch = unpack_packages(workspace, &outside.join("crates"))?;
    let version = format!("version = '{}'", workspace.package("gprint")?.version);
    let dump = run_project(workspace, &outside.join("from-packages"), &version, &patch)?;
    install_viewer(workspace, outside, &patch, &dump)?;

    // The repository has a fixed path, because cargo keeps a clone of every git URL for ever.
    let repository = workspace.target.join("newcomer/repository");
    commit_working_tree(&repository)?;
    let url = format!("git = 'file://{}'", repository.display());
    run_project(workspace, &outside.join("from-git"), &url, "")?;
    Ok(())
}

/// Packages the crates and unpacks them in `folder`. Returns a `[patch]` section that makes a
/// project use them in place of the registry's.
fn unpack_packages(workspace: &Workspace, folder: &Path) -> Result<String> {
    // Skip cargo's trial build of each archive: the newcomer's project builds them all anyway.
    let mut command = cargo("package --allow-dirty --no-verify");
    command
        .args(
            workspace
                .published()
                .map(|package| format!("--package={}", package.name)),
        )
        .run()?;

    fs::create_dir(folder)?;
    let mut patch = "[patch.crates-io]\n".to_owned();
    for package in workspace.published() {
        let archive = workspace
            .target
            .join(format!("package/{}.crate", stem(package)));
        // `-m` dates the files now. With the archive's fixed dates, cargo would miss a change.
        Command::new("tar")
            .arg("-xzmf")
            .arg(archive)
            .current_dir(folder)
            .read()?;
        let unpacked = folder.join(stem(package));
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            ensure!(
                unpacked.join(file).is_file(),
                "{}'s package lacks {file}",
                package.name
            );
        }
        patch += &format!("{}.path = '{}'\n", package.name, unpacked.display());
    }
    Ok(patch)
}

fn stem(package: &Package) -> String {
    format!("{}-{}", package.name, package.version)
}

/// Compiles the project's kernel to PTX and runs it on the emulator. Returns the run's dump.
fn run_project(workspace: &Workspace, folder: &Path, source: &str, patch: &str) -> Result<PathBuf> {
    fs::create_dir_all(folder.join("src"))?;
    fs::create_dir_all(folder.join("kernels/src"))?;
    for file in PROJECT {
        let mut text = fs::read_to_string(workspace.root.join("xtask/newcomer").join(file))?
            .replace("SOURCE", source);
        if file == PROJECT[0] {
            text += patch;
        }
        fs::write(folder.join(file.trim_end_matches(".in")), text)?;
    }
    let run = || {
        let mut run = outside_cargo(workspace, "run");
        // The project optimises gprint, as the manual says to. For two lines, that only takes time.
        run.args(["--config", "profile.dev.package.gprint.opt-level=0"])
            .current_dir(folder);
        run
    };
    let printed = run().read()?;
    ensure!(
        printed == PRINTS,
        "the project with `{source}` printed {printed:?}, not {PRINTS:?}"
    );
    let dump = folder.join("run.gplog");
    run().env("GPRINT_DUMP", &dump).read()?;
    Ok(dump)
}

fn install_viewer(workspace: &Workspace, outside: &Path, patch: &str, dump: &Path) -> Result<()> {
    let config = outside.join("patch.toml");
    fs::write(&config, patch)?;
    let unpacked = outside
        .join("crates")
        .join(stem(workspace.package(VIEWER)?));
    outside_cargo(
        workspace,
        "install --debug --root installed --config patch.toml --path",
    )
    .arg(unpacked)
    .current_dir(outside)
    .run()?;
    let shown = Command::new(outside.join("installed/bin/gprint"))
        .arg("show")
        .arg(dump)
        .read()?;
    ensure!(
        shown == PRINTS,
        "the installed viewer showed {shown:?}, not {PRINTS:?}"
    );
    Ok(())
}

/// Commits the checkout's files, uncommitted changes included, to a separate repository.
fn commit_working_tree(repository: &Path) -> Result<()> {
    Command::new("git")
        .args(["init", "--quiet"])
        .arg(repository)
        .read()?;
    let git = |args: &str| {
        Command::new("git")
            .arg("--git-dir")
            .arg(repository.join(".git"))
            .args([
                "--work-tree=.",
                "-c",
                "user.name=xtask",
                "-c",
                "user.email=",
                "-c",
                "commit.gpgsign=false",
            ])
            .args(args.split(' '))
            .read()
    };
    git("add --all")?;
    git("commit --quiet --allow-empty --message=Snapshot")?;
    Ok(())
}

/// Cargo for a project in a temporary folder. Its target folder is kept, so that other people's
/// crates are compiled only once.
fn outside_cargo(workspace: &Workspace, args: &str) -> Command {
    let mut cargo = cargo(args);
    cargo
        .env("CARGO_TARGET_DIR", workspace.target.join("newcomer"))
        .env("CARGO_PROFILE_DEV_DEBUG", "none");
    cargo
}
