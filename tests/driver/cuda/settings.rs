//! Settings that are mistyped or that hide everything, each in a process of its own.

use std::path::Path;

use gprint_device::{gdebug, gwarn};
use log::{LevelFilter, Log, Metadata};

use super::*;

fn run_with(variables: &[(&str, &str)], kernel: fn()) -> String {
    stderr_of(variables, || {
        Rig::new(Logger::builder()).run(4, 3, kernel).unwrap()
    })
}

#[test]
fn a_focus_beyond_the_grid_says_that_it_picked_no_thread() {
    assert_contains(
        run_with(&[("GPRINT_FOCUS", "block=99")], hi),
        "GPRINT_FOCUS picked no thread",
    );
}

#[test]
fn a_focus_that_was_meant_as_a_list_shows_the_range() {
    assert_contains(
        run_with(&[("GPRINT_FOCUS", "thread=0,1,2")], hi),
        "`thread=0..3`",
    );
}

#[test]
fn a_misspelt_variable_names_the_right_one() {
    let stderr = run_with(&[("GPRINT_LIMT", "1"), ("gprint_level", "warn")], hi);
    assert_contains(
        &stderr,
        "GPRINT_LIMT is not a setting, and is ignored; the nearest is GPRINT_LIMIT",
    );
    assert_contains(&stderr, "the nearest is GPRINT_LEVEL");
}

#[test]
fn the_defaults_are_taken_as_the_manual_spells_them_and_override_the_program() {
    let variables = [
        ("GPRINT_LIMIT", "none"),
        ("GPRINT_FOCUS", " All"),
        ("GPRINT_SITES", "all"),
        ("GPRINT_TIMEOUT", "None"),
        ("GPRINT_DUMP", "none"),
    ];
    let stderr = stderr_of(&variables, || {
        let narrow = Logger::builder().limit(1).focus("block=9".parse().unwrap());
        let rig = Rig::new(narrow.timeout(Duration::ZERO).dump("/no/such\0place"));
        rig.run(4, 3, hi).unwrap();
        assert_eq!(rig.out.text(), "hi\n".repeat(12));
    });
    assert_eq!(stderr, "");
}

#[test]
fn a_dump_goes_where_it_was_meant_to() {
    stderr_of(&[], || {
        for (value, expected) in [
            ("off", None),
            ("0", None),
            ("1", Some("run-0.gplog")),
            ("logs/", Some("logs/run-0.gplog")),
            ("home", Some("home/run-0.gplog")),
            ("~/a.gplog", Some("home/a.gplog")),
            ("a.gplog\r", Some("a.gplog")),
            (" \"b c.gplog\" ", Some("b c.gplog")),
        ] {
            let folder = tempfile::tempdir().unwrap();
            std::env::set_current_dir(&folder).unwrap();
            std::fs::create_dir("home").unwrap();
            // SAFETY: this process runs one test, and no other thread reads the environment now.
            unsafe {
                std::env::set_var("HOME", folder.path().join("home"));
                std::env::set_var("GPRINT_DUMP", value);
            }
            Rig::new(Logger::builder()).run(1, 1, hi).unwrap();
            let made = Vec::from_iter(expected.map(|path| folder.path().join(path)));
            assert_eq!(files_in(folder.path()), made, "{value:?}");
        }
    });
}

fn files_in(path: &Path) -> Vec<std::path::PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| files_in(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// A `log` logger without state, which takes what the facade's level lets through.
struct Stateless;

impl Log for Stateless {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &log::Record<'_>) {
        eprintln!("logged: {}", record.args());
    }

    fn flush(&self) {}
}

/// Runs `body` with a module that logs to the `log` facade alone, at this level.
fn with_log_at(level: LevelFilter, body: impl FnOnce(&Logger, &Stream, &Module)) {
    log::set_logger(&Stateless).unwrap();
    log::set_max_level(level);
    let gpu = Gpu::new();
    let context = gpu.context();
    let (module, stream, logger) = (context.module(), context.stream(), Logger::new().unwrap());
    module.attach(&logger).unwrap();
    body(&logger, &stream, &module);
}

#[test]
fn a_stateless_logger_that_is_off_gets_silence() {
    let stderr = stderr_of(&[], || {
        with_log_at(LevelFilter::Off, |logger, stream, module| {
            stream.launch(module, 1, 1, || gwarn!("unwanted"));
            logger.sync(stream).unwrap();
        })
    });
    assert_eq!(stderr, "");
}

#[test]
fn without_a_logger_the_levels_go_to_stderr() {
    let stderr = stderr_of(&[], || {
        // SAFETY: the kernel touches no memory.
        unsafe { Logger::new().unwrap().emulate(1, 1, || gdebug!("wanted")) }.unwrap();
    });
    assert_eq!(stderr, "DEBUG block 0 thread 0: wanted\n");
}

#[test]
fn a_level_that_the_log_filter_overrules_says_so() {
    let stderr = stderr_of(&[("GPRINT_LEVEL", "debug")], || {
        with_log_at(LevelFilter::Warn, |_, _, _| {})
    });
    assert_eq!(stderr.matches("set RUST_LOG=").count(), 1, "{stderr}");
}

#[test]
fn a_hang_report_names_the_filter_that_hid_the_calls() {
    let stderr = stderr_of(&[], || {
        with_log_at(LevelFilter::Warn, |logger, stream, module| {
            let flag = Flag::default();
            let raised = flag.clone();
            stream.launch(module, 1, 1, move || {
                gdebug!("waiting");
                raised.wait();
            });
            fault_of(logger.sync_timeout(stream, BRIEF));
            flag.raise();
            logger.sync(stream).unwrap();
        })
    });
    assert_contains(
        stderr,
        "Some calls were hidden by the `log` logger's own filter (RUST_LOG).",
    );
}

#[test]
fn one_mistyped_item_among_the_sites_is_named() {
    let stderr = run_with(&[("GPRINT_SITES", "mod.rs, !mian.rs")], hi);
    assert_eq!(stderr.lines().count(), 1);
    assert_contains(stderr, "the item for mian.rs");
}
