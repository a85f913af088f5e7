//! Follows docs/getting-started.md outside the checkout, with gprint from each place that a user can
//! take it from: a checkout, a git URL, and the packaged crates.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::getting_started::Page;
use crate::process::{Run, cargo};
use crate::programs::VIEWER;
use crate::tools;
use crate::workspace::{Package, Workspace};

/// Cargo's settings for the projects. The page optimises gprint; for three lines, that only takes time.
const CONFIG: &str = "profile.dev = { debug = false, package.gprint.opt-level = 0, package.gprint-decode.opt-level = 0 }\n";

pub fn check(workspace: &Workspace) -> Result<()> {
    tools::toolchain()?;
    let page = Page::read(workspace)?;
    let [rust, rust_on_a_gpu, cpp, cpp_on_a_gpu] = &page.sections;
    let outside = tempfile::tempdir()?;
    let at = |name: &str| outside.path().join(name);
    fs::create_dir(at(".cargo"))?;
    fs::write(at(".cargo/config.toml"), CONFIG)?;

    // The repository has a fixed path, because cargo keeps a clone of every git URL for ever.
    let repository = workspace.outside_target()?.join("repository");
    commit_working_tree(&repository)?;
    let mut clone = Command::new("git");
    clone.args(["clone", "--quiet"]).arg(&repository);
    clone.arg(at("gprint")).run()?;
    let url = format!("git = 'file://{}'", repository.display());

    let patch = unpack_packages(workspace, &at("crates"))?;
    fs::create_dir_all(at("packaged/.cargo"))?;
    fs::write(at("packaged/.cargo/config.toml"), patch)?;
    let version = format!("version = '{}'", workspace.package("gprint")?.version);

    let projects = [
        ("hello", None),
        ("git", Some(&*url)),
        ("packaged", Some(&*version)),
    ];
    for (name, source) in projects {
        page.follow(rust, &at(name), source)?;
    }
    check_viewer(workspace, &at("packaged"), &at("crates"), &page.prints)?;
    tools::for_gpu_feature()?;
    for (name, source) in projects {
        page.follow(rust_on_a_gpu, &at(name), source)?;
    }
    tools::cpp()?;
    page.follow(cpp, &at("hello"), None)?;
    tools::toolkit()?;
    page.follow(cpp_on_a_gpu, &at("hello"), None)
}

/// Packages the crates and unpacks them in `folder`. Returns a `[patch]` section that makes a
/// project use them in place of the registry's.
fn unpack_packages(workspace: &Workspace, folder: &Path) -> Result<String> {
    // Skip cargo's trial build of each archive: the page's project builds them all anyway.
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

/// Installs the packaged viewer, and has it show a dump of the project.
fn check_viewer(workspace: &Workspace, project: &Path, crates: &Path, prints: &str) -> Result<()> {
    let target = workspace.outside_target()?;
    let in_project = |args| {
        let mut cargo = cargo(args);
        cargo.current_dir(project).env("CARGO_TARGET_DIR", &target);
        cargo
    };
    in_project("run").env("GPRINT_DUMP", "run.gplog").read()?;
    in_project("install --debug --root installed --config .cargo/config.toml --path")
        .arg(crates.join(stem(workspace.package(VIEWER)?)))
        .run()?;
    let mut viewer = Command::new(project.join("installed/bin/gprint"));
    let shown = viewer.arg("show").arg(project.join("run.gplog")).read()?;
    ensure!(
        shown == prints,
        "the installed viewer showed {shown:?}, not {prints:?}"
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
