//! The emulator finds each example's planted bug, and the fixed examples are right on either back end.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use example_kernels::scan::{BLOCK, scan};
use gprint::emulator::{ScheduleError, compare_schedules};

/// What the program printed: to stdout if it succeeded, else to stderr.
fn run(folder: &Path, program: &str, arguments: &[&str], schedule: &str) -> Result<String, String> {
    let output = Command::new(program)
        .args(arguments)
        .env("GPRINT_SCHEDULE", schedule)
        .current_dir(folder)
        .output()
        .unwrap();
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout).unwrap()),
        false => Err(String::from_utf8(output.stderr).unwrap()),
    }
}

fn compare_scans(
    syncs_before_write: bool,
    syncs_after_write: bool,
) -> Result<Vec<u32>, ScheduleError> {
    compare_schedules(|logger| {
        let mut x = vec![1; BLOCK];
        let data = x.as_mut_ptr();
        // SAFETY: `x` has an element for each thread.
        unsafe {
            logger.emulate(1, BLOCK as u32, || {
                scan(data, syncs_before_write, syncs_after_write)
            })
        }?;
        Ok(x)
    })
}

#[test]
fn either_missing_barrier_of_the_scan_is_found() {
    assert!(
        compare_scans(true, true)
            .unwrap()
            .into_iter()
            .eq(1..=BLOCK as u32)
    );
    for (before, after) in [(true, false), (false, true)] {
        let report = compare_scans(before, after).unwrap_err().to_string();
        for part in ["block 0 thread", "scan.rs:", "GPRINT_SCHEDULE=reverse"] {
            assert!(report.contains(part), "{report}");
        }
    }
}

#[test]
#[cfg_attr(feature = "gpu", ignore = "a GPU has no schedules")]
fn the_scan_is_wrong_under_one_schedule_or_the_other() {
    let folder = tempfile::tempdir().unwrap();
    let is_right = |arguments, schedule| {
        let line = run(
            folder.path(),
            env!("CARGO_BIN_EXE_scan"),
            arguments,
            schedule,
        );
        line.unwrap() == "0 of 1024 sums are wrong\n"
    };
    assert!(is_right(&[], "forward") && !is_right(&[], " Reverse") && !is_right(&[], "7"));
    assert!(!is_right(&["before"], "forward"));
}

#[test]
#[cfg_attr(feature = "gpu", ignore = "a GPU doesn't see the overrun")]
fn the_histogram_s_overrun_names_its_thread_and_line() {
    let report = run(Path::new("."), env!("CARGO_BIN_EXE_histogram"), &[], "").unwrap_err();
    let source = include_str!("../../kernels/examples/src/histogram.rs");
    let line = 1 + source
        .lines()
        .position(|line| line.contains("bins.add(bin)"))
        .unwrap();
    let access = format!("histogram.rs:{line}:");
    for part in [
        "block 2 thread 13",
        "past the end",
        "byte 40 of the 40",
        &access,
    ] {
        assert!(report.contains(part), "{report}");
    }
}

#[test]
fn the_softmax_s_first_nan_is_in_its_dump() {
    let folder = tempfile::tempdir().unwrap();
    let line = run(folder.path(), env!("CARGO_BIN_EXE_softmax"), &[], "").unwrap();
    assert!(line.starts_with("32 of 512 results are NaN"), "{line}");
    let dump = gprint::dump::Reader::open(folder.path().join("softmax-0.gplog")).unwrap();
    let mut lines = dump.filter_map(|entry| match entry.unwrap() {
        gprint::Entry::Record(record) => Some(record.to_string()),
        _ => None,
    });
    assert_eq!(
        lines.find(|line| line.contains("NaN")).unwrap(),
        "row 9 of length 0: exp(-inf - -inf) = NaN"
    );
}

#[test]
fn the_blur_s_dump_and_its_reference_s_part_at_the_tiles_ends() {
    let folder = tempfile::tempdir().unwrap();
    let mut blur = Command::new(env!("CARGO_BIN_EXE_blur"));
    blur.envs([("GPRINT_DUMP", "run.gplog"), ("GPRINT_CONSOLE", "0")]);
    assert_eq!(
        blur.current_dir(&folder).output().unwrap().stdout,
        b"6 of 256 cells are wrong\n"
    );
    let [kernel, host] = ["run.gplog", "run-host.gplog"].map(|name| {
        let dump = gprint::dump::Reader::open(folder.path().join(name)).unwrap();
        BTreeSet::from_iter(dump.filter_map(|entry| match entry.unwrap() {
            gprint::Entry::Record(record) => Some(record.to_string()),
            gprint::Entry::Notice(notice) => panic!("{notice}"),
            _ => None,
        }))
    });
    assert_eq!(host.len(), 256);
    assert_eq!(
        kernel.difference(&host).next().unwrap(),
        "[0][31]: 0 1 3 give 1.3333334"
    );
}

#[test]
fn the_fixed_examples_are_right() {
    let folder = tempfile::tempdir().unwrap();
    for (program, start) in [
        (
            env!("CARGO_BIN_EXE_softmax"),
            "0 of 512 results are NaN, and the sum is 15.000",
        ),
        (env!("CARGO_BIN_EXE_scan"), "0 of 1024 sums are wrong"),
        (
            env!("CARGO_BIN_EXE_histogram"),
            "256 of 256 values were counted",
        ),
    ] {
        for schedule in ["forward", "reverse", "1"] {
            let line = run(folder.path(), program, &["fixed"], schedule).unwrap();
            assert!(line.starts_with(start), "{line}");
        }
    }
}
