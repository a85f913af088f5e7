//! The viewer as a user runs it, on dumps of emulated kernels.

mod bounds;
mod by_key;
mod condition;
mod crafted;
mod diff;
mod diff_programs;
mod diff_property;
mod export;
mod fast_paths;
mod interrupted;
mod launches;
mod programs;
mod show;
mod stats;

use std::path::PathBuf;
use std::process::Command;

use gprint::{Builder, Dim, Logger};
use gprint_device::compat::thread;
use gprint_device::{gassert, gprintln};

/// A folder of dumps, in which the viewer runs.
struct Desk(tempfile::TempDir);

#[derive(Debug)]
struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

fn launch(logger: &Logger, grid: impl Into<Dim>, block: impl Into<Dim>, kernel: impl Fn() + Sync) {
    // SAFETY: the kernel is `Sync`, so it has no data race.
    unsafe { logger.emulate(grid, block, kernel) }.unwrap();
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn builder(&self, name: &str) -> Builder {
        Logger::builder().ignore_environment().dump(self.path(name))
    }

    fn dump(
        &self,
        name: &str,
        grid: impl Into<Dim>,
        block: impl Into<Dim>,
        kernel: impl Fn() + Sync,
    ) {
        launch(&self.builder(name).build().unwrap(), grid, block, kernel);
    }

    /// A dump of a kernel that fails an assert, panics or misses a barrier.
    fn failing_dump(&self, name: &str, threads: u32, kernel: impl Fn() + Sync) {
        let logger = self.builder(name).build().unwrap();
        // SAFETY: the kernel is `Sync`, so it has no data race.
        unsafe { logger.emulate(1, threads, kernel) }.unwrap_err();
    }

    /// The names of the files and folders at the top, sorted.
    fn files(&self) -> Vec<String> {
        let entries = std::fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// The arguments are between spaces; `~` stands for a space within one.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gprint"));
        let arguments = arguments
            .split(' ')
            .map(|argument| argument.replace('~', " "));
        command.args(arguments).current_dir(&self.0);
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        let output = self.command(arguments).output().unwrap();
        Ran {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The stdout of a command that has nothing to complain of.
    #[track_caller]
    fn stdout(&self, arguments: &str) -> String {
        let ran = self.run(arguments);
        assert!(ran.code == 0 && ran.stderr.is_empty(), "{ran:?}");
        ran.stdout
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, cause: &str) {
        let ran = self.run(arguments);
        assert!(
            ran.code == 2 && ran.stderr.contains(cause),
            "{arguments}: {ran:?}"
        );
    }
}

const EVERY_COMMAND: [&str; 6] = [
    "show",
    "stats",
    "diff sound",
    "export",
    "export --format csv",
    "export --force -o out.parquet",
];

#[test]
fn every_command_tells_of_losses_faults_and_damage_once() {
    let desk = Desk::new();
    desk.dump("sound", 1, 1, || gprintln!("sound"));
    let logger = desk.builder("troubled").limit(1).build().unwrap();
    launch(&logger, 1, 32, || gprintln!("{}", thread::index()));
    // SAFETY: the kernel touches no memory.
    unsafe { logger.emulate(1, 1, || gassert!(thread::index() > 0, "\x1b[2Jboom")) }.unwrap_err();
    for command in EVERY_COMMAND {
        let ran = desk.run(&format!("{command} troubled --level error"));
        for trouble in ["31 records held back", r"\u{1b}[2Jboom", "cut off"] {
            assert_eq!(ran.stderr.matches(trouble).count(), 1, "{command}: {ran:?}");
        }
        assert!(!ran.stdout.contains('\x1b') && !ran.stderr.contains('\x1b'));
    }
}

#[test]
fn every_command_refuses_what_is_no_dump() {
    let desk = Desk::new();
    desk.dump("sound", 1, 1, || gprintln!("sound"));
    std::fs::write(desk.path("text"), "x[0] = 1\n").unwrap();
    for command in EVERY_COMMAND {
        desk.refuses(
            &format!("{command} text"),
            "text: this is not a gprint dump",
        );
        desk.refuses(&format!("{command} absent"), "absent: can't read");
    }
    assert!(!desk.path("out.parquet").exists());
}

#[test]
fn every_command_reads_stdin_and_is_quiet_on_a_closed_pipe() {
    let desk = Desk::new();
    desk.dump("sound", 1, 1, || gprintln!("sound"));
    desk.dump("other", 1, 1, || gprintln!("other"));
    for command in EVERY_COMMAND {
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let dump = std::fs::File::open(desk.path("other")).unwrap();
        let output = desk
            .command(&format!("{command} -"))
            .stdin(dump)
            .stdout(closed)
            .output()
            .unwrap();
        let expected = i32::from(command.starts_with("diff"));
        assert_eq!(
            (output.status.code(), &output.stderr[..]),
            (Some(expected), &[][..]),
            "{command}"
        );
    }
}
