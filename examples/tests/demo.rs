//! The demo prints the same lines on either back end.

use std::process::Command;

#[test]
fn prints_its_lines_and_names_its_back_end() {
    let output = Command::new(env!("CARGO_BIN_EXE_demo"))
        .env("COLUMNS", "80")
        .output()
        .unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{stderr}");
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        include_str!("demo.txt")
    );
    let back_end = if cfg!(feature = "gpu") {
        "Running on the GPU"
    } else {
        "Running on the emulator"
    };
    assert!(stderr.starts_with(back_end), "{stderr}");
    assert!(
        stderr.contains("not a number: Sample { index: 5, value: NaN }"),
        "{stderr}"
    );
}
