//! Every released `GPRINT_*` variable is still read, and still takes its released spellings. A
//! release only adds to this list. Other tests check what each variable does.

use std::env;

use gprint::{Error, Logger};

const VARIABLES: [(&str, &[&str]); 18] = [
    ("GPRINT_RING", &["64K", "16M", " 1 MiB ", "65536"]),
    ("GPRINT_MEMORY", &["mapped", "Device"]),
    ("GPRINT_OVERFLOW", &["wait", "keep-first", "KEEP_LAST"]),
    ("GPRINT_ORDER", &["arrival", "thread"]),
    ("GPRINT_PREFIX", &["0", "1", "true", "off"]),
    (
        "GPRINT_LEVEL",
        &["off", "error", "warn", "info", "debug", "trace"],
    ),
    (
        "GPRINT_FOCUS",
        &[
            "block=0 thread=0..4",
            "block=(1,2,0) thread=*,0",
            "global=412,300",
            "block=0..=3 thread=0-3,4..",
            "warp=2 lane=0..4",
            "kernel=step launch=5..8",
            "kernel=step#5..8",
        ],
    ),
    ("GPRINT_SITES", &["src/lib.rs:40,a.rs:10-60,!fft.rs"]),
    ("GPRINT_LIMIT", &["10"]),
    ("GPRINT_TIMEOUT", &["5s", "500ms", "2min"]),
    ("GPRINT_PATIENCE", &["10s"]),
    ("GPRINT_BREAK", &["0", "1"]),
    ("GPRINT_CONSOLE", &["0", "1"]),
    ("GPRINT_SAVE_FORMAT", &["npy", "mat"]),
    ("GPRINT_THREADS", &["2"]),
    (
        "GPRINT_DISP",
        &["short", "long", "short g", "long g", "short e", "long e"],
    ),
    ("GPRINT_SCHEDULE", &["forward", "reverse", "7"]),
    ("GPRINT_EARLY_RETURN", &["0", "1"]),
];

/// Makes a logger while the variable has this value.
fn logger_with(name: &str, value: &str) -> Result<Logger, Error> {
    // SAFETY: this is the program's only test, and no logger's threads are running.
    unsafe { env::set_var(name, value) };
    Logger::new()
}

fn unset(name: &str) {
    // SAFETY: as in `logger_with`.
    unsafe { env::remove_var(name) };
}

#[test]
fn every_released_variable_is_still_read() {
    for (name, values) in VARIABLES {
        for value in values {
            logger_with(name, value).unwrap_or_else(|error| panic!("{name}={value}: {error}"));
        }
        let error = logger_with(name, "a.rs:=?").expect_err(name);
        assert!(error.to_string().contains(name), "{error}");
        unset(name);
    }

    let folder = tempfile::tempdir().unwrap();
    for (name, value, file) in [
        ("GPRINT_SAVE_DIR", "x", "x/y_launch0_block0_thread0_1.npy"),
        ("GPRINT_DUMP", "{{run}}{n}.gplog", "{run}0.gplog"),
    ] {
        let logger = logger_with(name, folder.path().join(value).to_str().unwrap()).unwrap();
        // SAFETY: the kernel touches no memory.
        unsafe { logger.emulate(1, 1, || gprint_device::gsave!("y", [1, 2])) }.unwrap();
        assert!(folder.path().join(file).is_file(), "{name}={value}");
    }
}
