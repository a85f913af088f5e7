//! The examples of sinks and dumps, on either back end.

use std::process::Command;

use gprint::Entry;
use gprint::dump::Reader;

/// stdout, and stderr without the line that names the back end.
fn run(command: &mut Command) -> (String, Vec<String>) {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{stderr}");
    (stdout, stderr.lines().skip(1).map(String::from).collect())
}

#[test]
fn rust_log_picks_the_levels() {
    let levels = |filter| run(Command::new(env!("CARGO_BIN_EXE_levels")).env("RUST_LOG", filter));
    let warning = "[WARN  example_kernels::levels] block 0 thread 1: x[1] = 12 is over the limit";
    assert_eq!(levels("warn"), (String::new(), vec![warning.to_owned()]));
    assert_eq!(levels("example_kernels=debug").1.len(), 1 + 4 + 1);
    assert_eq!(levels("another_crate=trace").1.len(), 0);
}

#[test]
fn a_channel_takes_every_record_and_stdout_none() {
    let summary = "Of 320 sequences, the longest is from 313: 130 steps\n";
    let printed = run(&mut Command::new(env!("CARGO_BIN_EXE_channel")));
    assert_eq!(printed, (summary.to_owned(), Vec::new()));
}

#[test]
fn the_hunts_dump_holds_its_nans() {
    let folder = tempfile::tempdir().unwrap();
    for (number, arguments, nans) in [(0, &["guarded"][..], 0), (1, &[], 8)] {
        let mut hunt = Command::new(env!("CARGO_BIN_EXE_nan_hunt"));
        let (stdout, _) = run(hunt.args(arguments).current_dir(&folder));
        assert_eq!(stdout, format!("{nans} of 8192 results are NaN\n"));
        let reader = Reader::open(folder.path().join(format!("nan_hunt-{number}.gplog"))).unwrap();
        let threads = reader.filter_map(|entry| match entry.unwrap() {
            Entry::Record(record) if record.to_string().ends_with("NaN") => {
                Some(record.origin().to_string())
            }
            _ => None,
        });
        assert_eq!(
            threads.collect::<Vec<_>>(),
            vec!["block 11 thread 37"; nans]
        );
    }
}

#[test]
fn the_solvers_dump_has_its_first_nan_at_the_eighth_step() {
    let folder = tempfile::tempdir().unwrap();
    let mut solver = Command::new(env!("CARGO_BIN_EXE_solver"));
    assert_eq!(
        run(solver.current_dir(&folder)).0,
        "25 of 1024 depths are NaN\n"
    );
    let mut reader = Reader::open(folder.path().join("solver-0.gplog")).unwrap();
    let first = reader.find_map(|entry| match entry.unwrap() {
        Entry::Record(record) if record.to_string().ends_with("NaN") => Some(record),
        _ => None,
    });
    let first = first.unwrap();
    assert_eq!(
        (first.kernel(), first.kernel_launch()),
        (Some("step"), Some(7))
    );
    assert_eq!(
        (first.block(), first.warp(), first.lane()),
        ([11, 0, 0], 1, 5)
    );
}
