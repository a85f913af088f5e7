//! The array examples print the same text on either back end, and their files load elsewhere.

use std::io::Write;
use std::path::Path;
use std::process::Command;

fn stdout(command: &mut Command) -> String {
    let output = command.env("COLUMNS", "80").output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn matrix(folder: &Path, format: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_matrix"));
    stdout(
        command
            .env("GPRINT_SAVE_DIR", folder)
            .env("GPRINT_SAVE_FORMAT", format),
    )
}

fn runs(program: &str, arguments: &[&str]) -> bool {
    let output = Command::new(program).args(arguments).output();
    let runs = output.is_ok_and(|output| output.status.success());
    if !runs {
        // Not `eprintln!`, which the test runner hides.
        let note = format!("skipped: can't run {program} {arguments:?}\n");
        std::io::stderr().write_all(note.as_bytes()).unwrap();
    }
    runs
}

#[test]
fn matmul_shows_its_shared_tile() {
    assert_eq!(
        stdout(&mut Command::new(env!("CARGO_BIN_EXE_matmul"))),
        include_str!("matmul.txt")
    );
}

#[test]
fn matrix_shows_a_tile_and_saves_what_the_host_saves() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(matrix(folder.path(), "npy"), include_str!("matrix.txt"));
    let read = |name| std::fs::read(folder.path().join(name)).unwrap();
    assert_eq!(read("y_launch0_block0_thread0_1.npy"), read("y_host.npy"));
}

#[test]
fn numpy_agrees() {
    if runs("python3", &["-c", "import numpy"]) {
        let folder = tempfile::tempdir().unwrap();
        matrix(folder.path(), "npy");
        let script = include_str!("../check_matrix.py");
        let report = stdout(
            Command::new("python3")
                .args(["-c", script])
                .arg(folder.path()),
        );
        assert_eq!(report.matches("agrees").count(), 2);
    }
}

#[test]
fn octave_agrees() {
    if runs("octave-cli", &["--version"]) {
        let folder = tempfile::tempdir().unwrap();
        matrix(folder.path(), "mat");
        std::fs::write(
            folder.path().join("check_matrix.m"),
            include_str!("../check_matrix.m"),
        )
        .unwrap();
        let arguments = ["--norc", "--no-history", "--eval", "check_matrix('.')"];
        assert!(
            stdout(
                Command::new("octave-cli")
                    .args(arguments)
                    .current_dir(&folder)
            )
            .contains("agree")
        );
    }
}

#[test]
fn columns_sets_the_width_and_a_pipe_has_none() {
    let blocks = |columns| {
        let output = Command::new(env!("CARGO_BIN_EXE_matmul"))
            .env("COLUMNS", columns)
            .output();
        String::from_utf8(output.unwrap().stdout)
            .unwrap()
            .matches("  Column")
            .count()
    };
    assert_eq!([" 30 ", "79", "", "0"].map(blocks), [6, 4, 0, 0]);
}
