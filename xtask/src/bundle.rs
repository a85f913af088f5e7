//! Gathers binaries for a GPU machine that has no Rust.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::Result;

use crate::process::Run;
use crate::programs::{self, BENCHES, EXAMPLES, PROGRAM, SUITE, VIEWER};
use crate::workspace::Workspace;
use crate::{cpp, picked, tools};

/// Each part's folder in the bundle, its package, and the kinds of target that it takes.
const PARTS: [(&str, &str, &[&str]); 4] = [
    ("suite", SUITE, &["test"]),
    ("examples", EXAMPLES, PROGRAM),
    ("benches", BENCHES, PROGRAM),
    ("viewer", VIEWER, &["bin"]),
];

/// Replaces the parts and programs that `args` names, and leaves the others as they are.
pub fn gather(workspace: &Workspace, args: &[String]) -> Result<()> {
    let parts: Vec<_> = PARTS
        .iter()
        .filter_map(|&(part, name, kinds)| {
            let package = workspace.package(name).ok()?;
            Some((part, package, package.targets_of(kinds)))
        })
        .collect();
    let mut known: Vec<_> = parts.iter().map(|&(part, ..)| part).collect();
    known.push("cpp");
    known.extend(
        parts
            .iter()
            .flat_map(|(.., targets)| targets)
            .map(|target| target.name.as_str()),
    );
    let names = picked(args, &known)?;
    let bundle = workspace.root.join("bundle");

    for (part, package, mut targets) in parts {
        let folder = bundle.join(part);
        if !names.is_empty() && !names.contains(&part) {
            targets.retain(|target| names.contains(&target.name.as_str()));
        } else if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        if targets.is_empty() {
            continue;
        }
        // Build each package alone. Built together, they would share features, and the viewer
        // would link cust and need the driver.
        let gpu = package.features.contains_key("gpu");
        if gpu {
            tools::for_gpu_feature()?;
        }
        let executables = programs::build(package, &targets, "release", gpu)?;
        fs::create_dir_all(&folder)?;
        for (target, executable) in targets.iter().zip(executables) {
            let copy = folder.join(&target.name);
            Command::new("strip")
                .arg(executable)
                .arg("-o")
                .arg(&copy)
                .read()?;
            println!(
                "{:6} KiB  bundle/{part}/{}",
                fs::metadata(copy)?.len() / 1024,
                target.name
            );
        }
    }

    if names.is_empty() || names.contains(&"cpp") {
        cpp::bundle(workspace, &bundle.join("cpp"))?;
    }

    fs::create_dir_all(&bundle)?;
    let script = bundle.join("run");
    fs::write(&script, include_str!("../bundle-run.sh"))?;
    fs::set_permissions(script, fs::Permissions::from_mode(0o755))?;
    println!("Copy ./bundle to the GPU machine, and start bundle/run there.");
    Ok(())
}
