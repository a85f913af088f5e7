//! Lines reach whoever the program's own thread would have printed them to.

use std::cell::{Cell, RefCell};
use std::panic::catch_unwind;

use gprint_device::{gassert_eq, gdbg, gindex, gprint, gprintln, gwarn};

use crate::harness::{Children, Rig, assert_contains, builder};

fn log_as_a_test(tag: u32) {
    static RIG: std::sync::LazyLock<Rig> = std::sync::LazyLock::new(|| Rig::new(builder()));
    RIG.run(1, 1, &kernel!(lines::tagged(tag))).unwrap();
}

#[test]
#[ignore = "a_shared_loggers_lines_show_under_their_own_test runs it"]
fn sharing_first() {
    log_as_a_test(1);
}

#[test]
#[ignore = "a_shared_loggers_lines_show_under_their_own_test runs it"]
fn sharing_second() {
    log_as_a_test(2);
}

#[test]
fn a_shared_loggers_lines_show_under_their_own_test() {
    let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
    tests.args([
        "threads::sharing_",
        "--ignored",
        "--show-output",
        "--test-threads=1",
    ]);
    let shown = String::from_utf8(
        tests
            .env_remove("RUST_TEST_NOCAPTURE")
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    assert_contains(
        shown,
        &[
            "sharing_first stdout ----\ntag 1 thread 0\n\n",
            "sharing_second stdout ----\ntag 2 thread 0\n\n",
        ],
    );
}

/// As `tracing`'s scoped subscriber is behind `log`.
struct Scoped;

thread_local! {
    static IS_IN_SCOPE: Cell<bool> = const { Cell::new(false) };
    static LOGGED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

impl log::Log for Scoped {
    fn enabled(&self, _: &log::Metadata) -> bool {
        IS_IN_SCOPE.get()
    }

    fn log(&self, record: &log::Record) {
        LOGGED.with_borrow_mut(|lines| lines.push(format!("{} {}", record.level(), record.args())));
    }

    fn flush(&self) {}
}

#[test]
fn a_logger_that_serves_only_this_thread_gets_the_kernels_lines() {
    Children::one().run(|_| {
        log::set_logger(&Scoped).unwrap();
        log::set_max_level(log::LevelFilter::Warn);
        IS_IN_SCOPE.set(true);
        Rig::new(builder())
            .run(1, 1, &kernel!(lines::levels()))
            .unwrap();
        gwarn!("on the host");
        let logged = LOGGED.take();
        let levels = Vec::from_iter(logged.iter().map(|line| line.split(' ').next().unwrap()));
        assert_eq!(levels, ["ERROR", "WARN", "WARN"], "{logged:?}");
        assert_eq!(logged[2], "WARN on the host");
    });
}

#[test]
fn plain_rust_prints_and_panics_as_std_does() {
    let line = line!() + 6;
    let output = &Children::one().run(|_| {
        let x = [0.5f32, 2.0];
        gprint!("{x:?} ");
        gprintln!("{:>5.1} {}", x[1], "text");
        assert_eq!(gdbg!(x.len() + 1), 3);
        catch_unwind(|| gassert_eq!(x[0], 1.0, "in step {}", 7)).unwrap_err();
        catch_unwind(|| gindex!(x, x.len())).unwrap_err();
    })[0];
    assert_eq!(output.stdout, "[0.5, 2.0]   2.0 text\n");
    let [assert, index] = [line, line + 1].map(|line| format!("panicked at {}:{line}:", file!()));
    assert_contains(
        &output.stderr,
        &[
            "x.len() + 1 = 3\n",
            &assert,
            "in step 7\n  left: 0.5\n right: 1.0",
            &index,
            "the len is 2",
        ],
    );
}
