//! Exports that a full disk or a signal ends. They leave the old file, and nothing else.
#![cfg(unix)]

use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use gprint_device::gsave;
use libc::{SIGHUP, SIGINT, SIGTERM};

use crate::Desk;

const FORMATS: [&str; 6] = ["jsonl", "csv", "parquet", "npy", "mat", "png"];

/// A desk with the dump `run`, whose array takes tens of KiB in every format, and the file `old`.
fn desk_with(old: &str) -> Desk {
    let desk = Desk::new();
    let noise: Vec<_> = (0..1u32 << 14).map(|n| n.wrapping_pow(7)).collect();
    let noise = gprint_device::View::row_major(&noise, [128, 128]);
    let logger = desk.builder("run").build().unwrap();
    // SAFETY: the kernel only reads.
    unsafe { logger.emulate(1, 1, || gsave!("y", noise)) }.unwrap();
    fs::write(desk.path(old), "kept").unwrap();
    desk
}

/// The viewer, run by a shell that has first done `setup`.
fn after(setup: &str, desk: &Desk, arguments: &str) -> Command {
    let mut command = Command::new("sh");
    let script = format!("{setup}; exec \"$0\" {arguments}");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_gprint")]);
    command.current_dir(&desk.0);
    command
}

#[test]
fn a_full_disk_leaves_the_old_file() {
    for format in FORMATS {
        let old = format!("old.{format}");
        let desk = desk_with(&old);
        // Past the bound on a file's size a write fails, as it does on a full disk.
        let export = |options: &str| {
            let arguments = format!("export run {options}");
            let output = after("trap '' XFSZ; ulimit -f 2", &desk, &arguments).output();
            let output = output.unwrap();
            assert_eq!(output.status.code(), Some(2), "{output:?}");
            String::from_utf8(output.stderr).unwrap()
        };
        let message = export(&format!("-o {old} --force"));
        let start = format!("gprint: can't write {old}: File too large");
        assert!(message.starts_with(&start), "{message}");
        if FORMATS[3..].contains(&format) {
            export(&format!("--format {format}"));
        }
        assert_eq!(fs::read(desk.path(&old)).unwrap(), b"kept");
        assert_eq!(desk.files(), [&old, "run"]);
    }
}

/// Starts an export of stdin, and returns once it has made its draft and waits for the dump.
fn begun(mut command: Command, desk: &Desk) -> Child {
    let mut viewer = (command.stdin(Stdio::piped()).spawn()).unwrap();
    while desk.files().len() == 2 {
        assert_eq!(viewer.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(2));
    }
    viewer
}

fn send(signal: i32, viewer: &Child) {
    // SAFETY: `kill` touches no memory, and the id is still the child's, as nothing has waited for it.
    assert_eq!(unsafe { libc::kill(viewer.id() as i32, signal) }, 0);
}

#[test]
fn a_signal_leaves_the_old_file() {
    for (format, signal) in FORMATS.into_iter().zip([SIGINT, SIGTERM, SIGHUP].repeat(2)) {
        let old = format!("old.{format}");
        let desk = desk_with(&old);
        let mut command = desk.command(&format!("export - -o {old} --force"));
        // The tests may themselves run with the signal ignored, as a background job does.
        let heed = move || {
            // SAFETY: this sets no handler, only the default action.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
            Ok(())
        };
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, heed) };
        let mut viewer = begun(command, &desk);
        let _open = viewer.stdin.take();
        send(signal, &viewer);
        assert_eq!(viewer.wait().unwrap().signal(), Some(signal));
        assert_eq!(fs::read(desk.path(&old)).unwrap(), b"kept");
        assert_eq!(desk.files(), [&old, "run"]);
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let desk = desk_with("old.csv");
    let command = after("trap '' HUP", &desk, "export - -o old.csv --force");
    let mut viewer = begun(command, &desk);
    send(SIGHUP, &viewer);
    let dump = fs::read(desk.path("run")).unwrap();
    viewer.stdin.take().unwrap().write_all(&dump).unwrap();
    assert!(viewer.wait().unwrap().success());
    assert!(
        fs::read(desk.path("old.csv"))
            .unwrap()
            .starts_with(b"source,")
    );
}
