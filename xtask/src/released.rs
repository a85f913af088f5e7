//! Checks that programs written against a release still compile.
//!
//! cargo-semver-checks compares the public items. It doesn't look at the types in a signature or
//! inside a macro, so the release's own tests, examples and kernels are also compiled against
//! today's crates.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{Run, cargo};
use crate::programs::{EXAMPLES, SUITE};
use crate::tools;
use crate::workspace::Workspace;

/// Every released commit.
const RELEASES: [&str; 1] = ["e1feae02dbe82451a765e9b9447732613ed45d40"];

/// The libraries that users depend on. gprint-wire and gprint-macros are left out: only these
/// libraries use them, and each asks for their exact version.
const LIBRARIES: [&str; 3] = ["gprint", "gprint-device", "gprint-build"];

/// Replaces the suite's build script, which spends minutes on PTX that nothing here would run. The
/// examples' kernels are still compiled for the GPU.
const EMPTY_SUITE_PTX: &str = r#"//! Writes empty PTX files.
fn main() {
    println!("cargo::rustc-check-cfg=cfg(rust_cuda, cubin)");
    for file in ["base.ptx", "formats.ptx"] {
        std::fs::write(format!("{}/{file}", std::env::var("OUT_DIR").unwrap()), "").unwrap();
    }
}"#;

/// The APIs are compared twice, since an item can also vanish by moving behind a feature.
#[derive(Clone, Copy, Debug)]
enum Features {
    Default,
    All,
}

pub fn check(workspace: &Workspace) -> Result<()> {
    tools::libcuda_for_checking()?;
    let semver_checks = tools::semver_checks()?;
    let toolchain = tools::if_available(tools::toolchain())?;
    // Today's crates get a target folder of their own too: see `cargo_in`.
    let today = &Workspace {
        target: workspace.target.join("released"),
        ..Workspace::at(&workspace.root)?
    };
    let mut breaks = Vec::new();
    for commit in RELEASES {
        let release = export(today, commit, "as-released")?;
        breaks.extend(removed_features(&release, today)?);
        for features in [Features::Default, Features::All] {
            let before = describe_apis(&release, features)?;
            let after = describe_apis(today, features)?;
            for library in LIBRARIES {
                if !is_compatible(&semver_checks, library, &before, &after)? {
                    breaks.push(format!("the API of {library} ({features:?} features)"));
                }
            }
        }
        let programs = export(today, commit, "on-todays-crates")?;
        swap_in_libraries(&programs, today)?;
        let mut check = cargo_in(&programs, "check --workspace --all-targets --keep-going");
        if toolchain.is_ok() {
            check.arg(format!("--features={EXAMPLES}/gpu,{SUITE}/gpu"));
        }
        if check.run().is_err() {
            breaks.push(format!("the programs of {commit:.7}"));
        }
    }
    ensure!(breaks.is_empty(), "this breaks {}", breaks.join(", "));
    toolchain.context("the release's GPU programs (the rest passed)")?;
    Ok(())
}

/// Unpacks a commit into a new folder `name`, under today's target folder.
fn export(today: &Workspace, commit: &str, name: &str) -> Result<Workspace> {
    let parent = today.target.join(format!("{commit:.7}"));
    let (folder, archive) = (parent.join(name), parent.join("source.tar"));
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Command::new("git")
        .args(["archive", commit, "--output"])
        .arg(&archive)
        .read()
        .context("a released commit is missing; in a shallow clone, run `git fetch --unshallow`")?;
    let mut tar = Command::new("tar");
    tar.arg("-xf").arg(archive).current_dir(&folder).read()?;
    let mut release = Workspace::at(&folder)?;
    // In one target folder, cargo would take a release's crate for today's of the same name.
    release.target = parent.join("target");
    Ok(release)
}

/// Cargo in a workspace, with rustdoc's unstable JSON output allowed. Common build scripts watch
/// the variable that allows it, so in the usual target folder it would cause a full rebuild.
fn cargo_in(workspace: &Workspace, args: &str) -> Command {
    let mut cargo = cargo(args);
    cargo
        .current_dir(&workspace.root)
        .env("RUSTC_BOOTSTRAP", LIBRARIES.map(crate_name).join(","))
        .env("CARGO_TARGET_DIR", &workspace.target)
        .env("CARGO_BUILD_BUILD_DIR", &workspace.target);
    cargo
}

fn removed_features(release: &Workspace, today: &Workspace) -> Result<Vec<String>> {
    let mut removed = Vec::new();
    for library in LIBRARIES {
        let kept = &today.package(library)?.features;
        let released = release.package(library)?.feature_names();
        let gone = released.filter(|feature| !kept.contains_key(*feature));
        removed.extend(gone.map(|feature| format!("the feature {library}/{feature}")));
    }
    Ok(removed)
}

/// Has rustdoc describe each library in JSON, and returns the folder of those files.
///
/// cargo-semver-checks can do this itself, but it ignores the lock file and compiles the
/// dependencies anew for each library.
fn describe_apis(workspace: &Workspace, features: Features) -> Result<PathBuf> {
    let flags = "-Zunstable-options --output-format=json --document-private-items \
                 --document-hidden-items --cap-lints=allow";
    let mut doc = cargo_in(workspace, "doc --quiet --no-deps --lib");
    doc.env("RUSTDOCFLAGS", flags);
    for library in LIBRARIES {
        doc.args(["--package", library]);
        if let Features::All = features {
            let names = workspace.package(library)?.library_features();
            doc.args(names.map(|feature| format!("--features={library}/{feature}")));
        }
    }
    doc.run()?;
    Ok(workspace.target.join("doc"))
}

fn crate_name(library: &str) -> String {
    library.replace('-', "_")
}

fn is_compatible(semver_checks: &Path, library: &str, before: &Path, after: &Path) -> Result<bool> {
    let file = crate_name(library) + ".json";
    eprintln!("Comparing {library} with its release");
    // A minor release may add and may not break, whatever the manifests' versions say.
    let status = Command::new(semver_checks)
        .args(["semver-checks", "--release-type=minor"])
        .arg("--baseline-rustdoc")
        .arg(before.join(&file))
        .arg("--current-rustdoc")
        .arg(after.join(&file))
        .status()?;
    Ok(status.success())
}

/// Edits an exported release so that its tests, examples and kernels use today's libraries.
fn swap_in_libraries(release: &Workspace, today: &Workspace) -> Result<()> {
    let mut root = read_manifest(&release.root)?;
    let mut members = Vec::new();
    for package in &release.packages {
        let folder = package.folder();
        if package.is_published() {
            let mut dependency = toml::Table::new();
            let path = today.package(&package.name)?.folder().display().to_string();
            dependency.insert("path".into(), path.into());
            root["workspace"]["dependencies"]
                .as_table_mut()
                .context("the release has no [workspace.dependencies]")?
                .insert(package.name.clone(), dependency.into());
            if !LIBRARIES.contains(&package.name.as_str()) {
                continue;
            }
            keep_only_tests(folder, &package.name)?;
        }
        members.push(folder.display().to_string());
    }
    root["workspace"]["members"] = members.into();
    let suite = release.package(SUITE)?.folder();
    fs::write(suite.join("build.rs"), EMPTY_SUITE_PTX)?;
    write_manifest(&release.root, &root)
}

/// Turns a library's package into one that depends on the library, and has only its tests.
fn keep_only_tests(folder: &Path, library: &str) -> Result<()> {
    fs::remove_dir_all(folder.join("src"))?;
    let mut manifest = read_manifest(folder)?;
    manifest["package"]["name"] = format!("tests-of-{library}").into();
    manifest["dependencies"]
        .as_table_mut()
        .context("the library has no [dependencies]")?
        .insert(library.into(), toml::toml! { workspace = true }.into());
    write_manifest(folder, &manifest)
}

fn read_manifest(folder: &Path) -> Result<toml::Table> {
    Ok(fs::read_to_string(folder.join("Cargo.toml"))?.parse()?)
}

fn write_manifest(folder: &Path, manifest: &toml::Table) -> Result<()> {
    Ok(fs::write(folder.join("Cargo.toml"), manifest.to_string())?)
}
