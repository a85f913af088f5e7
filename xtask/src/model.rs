//! Checks the models of the ring protocol with Spin.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::Run;
use crate::workspace::Workspace;

/// Sizes and options of the model. With each, Spin must find no error in any interleaving.
const SOUND: [&str; 7] = [
    "-DWRITERS=2 -DRECORDS=2 -DRING=2",
    "-DWRITERS=3 -DRECORDS=1 -DRING=2",
    "-DWRITERS=2 -DRECORDS=3 -DRING=4 -DGIVES_UP=0",
    "-DWRITERS=2 -DRECORDS=3 -DRING=4 -DDRAIN=0",
    "-DWIRE=1 -DWRITERS=2 -DRECORDS=1 -DRING=4",
    "-DWIRE=1 -DWRITERS=2 -DRECORDS=2 -DRING=2",
    "-DWIRE=1 -DWRITERS=2 -DRECORDS=2 -DRING=4",
];

/// Bugs that the model can plant in itself. Each must be found.
const PLANTED: [&str; 10] = [
    "-DPLANTED=NO_LOWER_BOUND",
    "-DPLANTED=CURSOR_REOPENED_FIRST",
    "-DPLANTED=STALE_CLOSED_CURSOR",
    "-DPLANTED=BOUND_TOO_FAR",
    "-DPLANTED=END_BEFORE_START",
    "-DPLANTED=WIRE_REMOVED_FIRST -DWIRE=1 -DRING=4",
    "-DPLANTED=ANY_WIRE_REMOVED -DWIRE=1 -DRING=4",
    "-DPLANTED=CURSOR_BEFORE_WIRE -DWIRE=1 -DRING=4",
    "-DPLANTED=DROPS_TRIP_NOTHING -DWIRE=1 -DRING=4",
    "-DPLANTED=NO_SEARCH -DWIRE=1 -DRING=4 -DRECORDS=1",
];

/// The same for the model of describing a site.
const PLANTED_IN_DESCRIBING: [&str; 5] = [
    "-DPLANTED=ENTRY_FIRST",
    "-DPLANTED=NO_TURNS",
    "-DPLANTED=COUNT_FIRST",
    "-DPLANTED=HOST_LEARNS_FIRST",
    "-DPLANTED=NO_SECOND_SEARCH",
];

pub fn check(workspace: &Workspace, spin: &Path) -> Result<()> {
    check_model(
        workspace,
        spin,
        "describe.pml",
        &[""],
        &PLANTED_IN_DESCRIBING,
    )?;
    check_model(workspace, spin, "ring.pml", &SOUND, &PLANTED)
}

fn check_model(
    workspace: &Workspace,
    spin: &Path,
    file: &str,
    sound: &[&str],
    planted: &[&str],
) -> Result<()> {
    let folder = workspace.target.join("model");
    fs::create_dir_all(&folder)?;
    let model = workspace
        .package("gprint")?
        .folder()
        .join("model")
        .join(file);
    fs::copy(model, folder.join("model.pml"))?;
    for settings in sound {
        let report = search(spin, &folder, settings)?;
        // Spin also reports no errors when it runs out of depth or memory, so rule that out.
        let is_whole = !report.contains("too small") && !report.contains("not completed");
        ensure!(
            report.contains("errors: 0") && is_whole,
            "{file} fails with {settings}; the trail is in {}\n{report}",
            folder.display()
        );
        let states = report.lines().find(|line| line.contains("states, stored"));
        eprintln!("{settings}: {}", states.unwrap_or_default().trim());
    }
    for settings in planted {
        let report = search(spin, &folder, settings)?;
        ensure!(
            report.contains("errors: 1"),
            "the bug of {settings} was not found\n{report}"
        );
        eprintln!("{settings}: found");
    }
    Ok(())
}

fn search(spin: &Path, folder: &Path, settings: &str) -> Result<String> {
    let run = |program: &Path, args: &str| {
        Command::new(program)
            .args(args.split_whitespace())
            .current_dir(folder)
            .read()
    };
    run(spin, &format!("{settings} -a model.pml"))?;
    run("cc".as_ref(), "-w -DSAFETY -o pan pan.c")?;
    run(&folder.join("pan"), "-n")
}
