//! Checks that a program which follows a release's manual keeps working.
//!
//! The release's examples are built against today's crates and headers, and must pass their own tests.
//! xtask/released/manual.rs, which uses the names that the manuals show, is compiled beside them.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{Run, cargo};
use crate::workspace::Workspace;
use crate::{cpp, tools};

/// Every released commit.
const RELEASES: [&str; 2] = [
    "e1feae02dbe82451a765e9b9447732613ed45d40",
    "c3744ca3919fb3ac15bac808a9634faf9751e4a6",
];

/// The upgrade step of CHANGELOG.md that the examples need: a file, and a text with its replacement.
const UPGRADE: [&str; 3] = ["examples/tests/arrays.rs", "_launch0_", "_launch1_"];

/// Makes manual.rs a program of a release's examples.
const MANUAL: &str = r#"
[[bin]]
name = "manual"
required-features = ["gpu"]

[dependencies.gprint-build]
workspace = true

[dependencies.gprint-device]
workspace = true

[dependencies.log]
workspace = true
"#;

pub fn check(today: &Workspace) -> Result<()> {
    let gpu = tools::if_available(tools::for_gpu_feature())?;
    let cmake = tools::if_available(tools::cpp())?;
    for commit in RELEASES {
        let folder = today.target.join(format!("released/{commit:.7}"));
        check_release(today, commit, &folder, gpu.is_ok(), cmake.is_ok())
            .with_context(|| format!("this breaks the release {commit:.7}"))?;
    }
    gpu.context("the builds for a GPU, and the manuals' names (the rest passed)")?;
    cmake.context("the C++ example (the rest passed)")?;
    Ok(())
}

fn check_release(
    today: &Workspace,
    commit: &str,
    folder: &Path,
    builds_for_gpus: bool,
    has_cmake: bool,
) -> Result<()> {
    let release = export(commit, folder)?;
    for package in release.published() {
        let (name, kept) = (&package.name, &today.package(&package.name)?.features);
        for feature in package.feature_names() {
            ensure!(
                kept.contains_key(feature),
                "{name} has lost its feature {feature}"
            );
        }
    }
    swap_in_todays_crates(&release, today)?;
    let target = today.outside_target()?;
    let in_examples = |args| {
        let mut cargo = cargo(args);
        cargo.current_dir(folder.join("examples"));
        cargo.env("CARGO_TARGET_DIR", &target).run()
    };
    // To name the line of a bad access, the emulator must know its own frames.
    in_examples("test --no-fail-fast --test=* --config=profile.dev.package.gprint.debug=1")?;
    if builds_for_gpus {
        in_examples("build --keep-going --features=gpu,gprint-device/glam,gprint-device/half")?;
    }
    if has_cmake && folder.join(cpp::EXAMPLE).exists() {
        cpp::install_for_tests(today, folder.join("prefix"))?
            .check_example(folder, &folder.join("build"))?;
    }
    Ok(())
}

/// Replaces `folder` with a commit's files.
fn export(commit: &str, folder: &Path) -> Result<Workspace> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    let archive = folder.join("source.tar");
    Command::new("git")
        .args(["archive", commit, "--output"])
        .arg(&archive)
        .read()
        .context("the commit is missing; in a shallow clone, run `git fetch --unshallow`")?;
    // `-m` dates the files now. With the commit's date, cargo would take another release's build for
    // this one's.
    let mut tar = Command::new("tar");
    tar.arg("-xmf").arg(archive).current_dir(folder).read()?;
    Workspace::at(folder)
}

/// Leaves only the examples in a release's workspace, and makes them use today's crates.
fn swap_in_todays_crates(release: &Workspace, today: &Workspace) -> Result<()> {
    let read = |file: &str| fs::read_to_string(release.root.join(file));
    let mut root: toml::Table = read("Cargo.toml")?.parse()?;
    root["workspace"]["members"] = vec!["examples"].into();
    let dependencies = root["workspace"]["dependencies"]
        .as_table_mut()
        .context("the release has no [workspace.dependencies]")?;
    for package in today.published() {
        let path = package.folder().display().to_string();
        dependencies.insert(package.name.clone(), toml::toml! { path = path }.into());
    }
    // With one profile and one lock file, the releases share the build of today's crates.
    let todays: toml::Table = fs::read_to_string("Cargo.toml")?.parse()?;
    root["profile"] = todays["profile"].clone();
    let [upgraded, old, new] = UPGRADE;
    for (file, text) in [
        (upgraded, read(upgraded)?.replace(old, new)),
        ("Cargo.toml", root.to_string()),
        ("Cargo.lock", fs::read_to_string("Cargo.lock")?),
        ("examples/Cargo.toml", read("examples/Cargo.toml")? + MANUAL),
        (
            "examples/src/bin/manual.rs",
            include_str!("../released/manual.rs").into(),
        ),
    ] {
        fs::write(release.root.join(file), text)?;
    }
    Ok(())
}
