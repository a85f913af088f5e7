//! The array examples print the same text on either back end, and their files load elsewhere.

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
    assert_eq!(
        read("y_inspect_launch0_block0_thread0_1.npy"),
        read("y_host.npy")
    );
}

#[test]
#[ignore = "needs NumPy; run `cargo xtask test numpy`"]
fn numpy_agrees() {
    let folder = tempfile::tempdir().unwrap();
    matrix(folder.path(), "npy");
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("../check_matrix.py")]);
    let report = stdout(python.arg(folder.path()));
    assert_eq!(report.matches("agrees").count(), 2);
}

#[test]
#[ignore = "needs Octave; run `cargo xtask test octave`"]
fn octave_agrees() {
    let folder = tempfile::tempdir().unwrap();
    matrix(folder.path(), "mat");
    let script = include_str!("../check_matrix.m");
    std::fs::write(folder.path().join("check_matrix.m"), script).unwrap();
    let mut octave = Command::new("octave-cli");
    octave.args(["--norc", "--no-history", "--eval", "check_matrix('.')"]);
    assert!(stdout(octave.current_dir(&folder)).contains("agree"));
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
