//! `gbreak!` does nothing until it is switched on, and then stops a debugger at the user's line.

use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_debugger");
const KERNEL: &str = include_str!("../../kernels/examples/src/debugger.rs");

#[test]
fn runs_through_when_switched_off() {
    let output = Command::new(PROGRAM).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        "1 / x[6] = inf\ny = [1.0, 0.5, 0.25, 0.125, -1.0, -0.5, inf, 2.0]\n"
    );
}

#[test]
#[ignore = "needs gdb, or with the feature `gpu` cuda-gdb; run `cargo xtask test gdb`"]
fn gdb_stops_at_the_call_and_goes_on() {
    let debugger = if cfg!(feature = "gpu") {
        "cuda-gdb"
    } else {
        "gdb"
    };
    let output = Command::new(debugger)
        .args([
            "-nx",
            "-batch",
            "-ex=run",
            "-ex=frame",
            "-ex=continue",
            PROGRAM,
        ])
        .env("GPRINT_BREAK", "1")
        .output()
        .expect("the debugger should be on the PATH");
    let text = String::from_utf8(output.stdout).unwrap();
    let line = 1 + KERNEL
        .lines()
        .position(|line| line.contains("gbreak!("))
        .unwrap();
    let top_frame = text.lines().find(|line| line.starts_with("#0"));
    let place = format!("kernels/examples/src/debugger.rs:{line}");
    assert!(
        top_frame.is_some_and(|frame| frame.contains(&place)),
        "{text}"
    );
    assert!(text.contains("inf, 2.0]"), "{text}");
}
