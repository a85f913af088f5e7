//! Dumps of real runs: while they are written, and after their program was stopped.

use std::env;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use gprint::dump::{self, Reader};
use gprint::sink::Capture;
use gprint::{Entry, Error, Logger, Notice, Order};
use gprint_device::compat::thread;
use gprint_device::gprintln;

const THREADS: u32 = 64;

fn launch(logger: &Logger, step: u64) -> Result<(), Error> {
    // SAFETY: the kernel only reads.
    unsafe { logger.emulate(2, THREADS / 2, || gprintln!("{step} {}", thread::index())) }
}

fn dump_to(path: impl AsRef<Path>) -> Result<Logger, Error> {
    Logger::builder()
        .ignore_environment()
        .dump(path.as_ref())
        .build()
}

/// Holds the dump to whole launches in order, and then a notice. Gives the count of records.
fn read_cut_off(path: &Path) -> u64 {
    let (mut count, mut is_cut_off) = (0, false);
    for entry in Reader::open(path).unwrap() {
        assert!(!is_cut_off);
        match entry.unwrap() {
            Entry::Record(record) => {
                assert_eq!(
                    record.values()[0].as_u64(),
                    Some(count / u64::from(THREADS))
                );
                count += 1;
            }
            Entry::Notice(Notice::Damage(damage)) if damage.is_cut_off() => is_cut_off = true,
            Entry::Sync => {}
            other => panic!("{other:?}"),
        }
    }
    assert!(is_cut_off);
    count
}

#[test]
fn gives_back_the_live_records_in_either_order() {
    for order in [Order::Arrival, Order::Thread] {
        let (folder, live) = (tempfile::tempdir().unwrap(), Capture::new());
        let path = folder.path().join("logs/run.gplog");
        let builder = Logger::builder().ignore_environment().order(order);
        let logger = builder.sink(live.clone()).dump(&path).build().unwrap();
        (0..3).for_each(|step| launch(&logger, step).unwrap());
        drop(logger);
        let records = Reader::open(path)
            .unwrap()
            .order(order)
            .filter_map(|entry| match entry.unwrap() {
                Entry::Record(record) => Some(record),
                Entry::Sync => None,
                other => panic!("{other:?}"),
            });
        let records: Vec<_> = records.collect();
        assert_eq!(records.len(), 3 * THREADS as usize);
        assert_eq!(format!("{records:?}"), format!("{:?}", live.records()));
    }
}

#[test]
fn a_second_logger_leaves_the_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.gplog");
    let first = dump_to(&path).unwrap();
    launch(&first, 0).unwrap();
    assert!(matches!(
        dump_to(&path),
        Err(Error::Dump(dump::Error::Exists { .. }))
    ));
    assert_eq!(read_cut_off(&path), THREADS.into());
}

#[test]
fn a_follower_gets_each_launch_and_ends_with_the_logger() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.gplog");
    let logger = dump_to(&path).unwrap();
    let (reader, (sender, records)) = (Reader::follow(&path).unwrap(), std::sync::mpsc::channel());
    let follower = std::thread::spawn(move || {
        for entry in reader {
            match entry.unwrap() {
                Entry::Record(record) => sender.send(record.launch()).unwrap(),
                other => assert!(matches!(other, Entry::Sync)),
            }
        }
    });
    for step in 0..3 {
        launch(&logger, step).unwrap();
        (0..THREADS).for_each(|_| assert_eq!(records.recv(), Ok(step)));
    }
    drop(logger);
    follower.join().unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn a_device_may_stand_for_the_file() {
    launch(&dump_to("/dev/null").unwrap(), 0).unwrap();
    let error = dump_to("/dev/full").unwrap_err().to_string();
    assert!(
        error.contains("/dev/full") && error.contains("os error 28"),
        "{error}"
    );
}

/// The program that the tests below stop.
#[test]
#[ignore = "other tests run it as their child"]
fn logs_until_it_is_stopped() {
    if env::var_os("GPRINT_DUMP").is_none() {
        return;
    }
    let logger = Logger::new().unwrap();
    for step in 0..100_000 {
        if let Err(error) = launch(&logger, step) {
            return eprintln!("{error}");
        }
        eprintln!("synced");
    }
}

#[cfg(unix)]
fn child(preamble: &str, pattern: &Path) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("{preamble} exec \"$@\""), "sh"])
        .arg(env::current_exe().unwrap())
        .args(["logs_until_it_is_stopped", "--ignored", "--nocapture"])
        .envs([("GPRINT_CONSOLE", "0"), ("RANK", "3")])
        .env("GPRINT_DUMP", pattern)
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    command
}

#[test]
#[cfg(unix)]
fn after_kill_9_all_that_was_synced_is_there() {
    let folder = tempfile::tempdir().unwrap();
    let mut child = child("", &folder.path().join("{rank}-{pid}.gplog"))
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    (0..20).for_each(|_| assert_eq!(lines.next().unwrap().unwrap(), "synced"));
    child.kill().unwrap();
    child.wait().unwrap();
    let synced = 20 + lines.count() as u64;
    let path = folder.path().join(format!("3-{}.gplog", child.id()));
    assert!(read_cut_off(&path) >= synced * u64::from(THREADS));
}

#[test]
#[cfg(unix)]
fn when_the_file_can_grow_no_more_the_sync_says_so_and_the_rest_reads() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.gplog");
    let output = child("trap '' XFSZ; ulimit -f 64;", &path)
        .output()
        .unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success() && stderr.contains("can't write the dump"),
        "{stderr}"
    );
    let synced = stderr.lines().filter(|line| *line == "synced").count() as u64;
    assert!(synced > 0 && read_cut_off(&path) >= synced * u64::from(THREADS));
}
