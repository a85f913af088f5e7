//! Where records go, and sinks that misbehave.

use std::io;
use std::sync::Mutex;
use std::time::Duration;

use gprint::{Error, Logger, LossCause, Order, Record, Sink};
use log::{Level, LevelFilter};

use crate::harness::*;

const RING: u64 = 64 << 10;

/// A sink that gives each record's ordinal to a function.
struct Counting<F>(u32, F);

impl<F: FnMut(u32) -> io::Result<()> + Send> Sink for Counting<F> {
    fn record(&mut self, _: &Record) -> io::Result<()> {
        self.0 += 1;
        self.1(self.0)
    }
}

#[test]
fn a_capturing_sink_takes_the_lines_from_stdout() {
    let output = &Children::one().run(|_| {
        let out = capture_with(Logger::builder(), 10, 32, &kernel!(lines::tagged(1)));
        assert_items(
            &sorted_lines(&out.text()),
            &sorted_lines(&tagged_text(1, 320)),
        );
    })[0];
    assert_eq!((&*output.stdout, &*output.stderr), ("", ""));
}

#[test]
fn a_channel_has_the_records_when_sync_returns() {
    shared(|| {
        let (sender, records) = crossbeam_channel::unbounded::<Record>();
        let rig = Rig::new(builder().order(Order::Thread).sink(sender));
        rig.run(2, 40, &kernel!(lines::tagged(1))).unwrap();
        let indices: Vec<_> = records
            .try_iter()
            .map(|record| {
                record
                    .values()
                    .iter()
                    .filter_map(|value| value.as_u64())
                    .sum()
            })
            .collect();
        assert_items(&indices, &(1..=80).collect::<Vec<u64>>());
    });
}

struct KeptLog(Mutex<Vec<(Level, String, String)>>);

impl log::Log for KeptLog {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        let kept = (
            record.level(),
            record.target().to_owned(),
            record.args().to_string(),
        );
        self.0.lock().unwrap().push(kept);
    }

    fn flush(&self) {}
}

#[test]
fn a_logger_at_warn_gets_only_the_warning() {
    static LOG: KeptLog = KeptLog(Mutex::new(Vec::new()));
    let output = &Children::one().run(|_| {
        log::set_logger(&LOG).unwrap();
        log::set_max_level(LevelFilter::Warn);
        let rig = Rig::new(Logger::builder());
        rig.run(1, 1, &kernel!(lines::info_and_warning())).unwrap();
        let warning = (
            Level::Warn,
            "suite_kernels::lines".into(),
            "block 0 thread 0: odd".into(),
        );
        assert_eq!(*LOG.0.lock().unwrap(), [warning]);
        println!("then");
        eprintln!("then");

        let counts = pinned_mut(&[0; 4]);
        rig.run(1, 1, &kernel!(lines::side_effects(counts.as_mut_ptr())))
            .unwrap();
        assert_eq!(
            counts,
            [0, 1, 1, 1],
            "the info should be stopped on the device"
        );
    })[0];
    assert_eq!(output.stdout, "then\n1\n");
    assert!(output.stderr.starts_with("then\n"), "{}", output.stderr);
}

#[test]
fn a_slow_sink_loses_nothing_however_long_it_takes() {
    const RECORDS: u32 = 150_000;
    isolated(|| {
        let slow = Counting(0, |n: u32| {
            if n.is_multiple_of(5000) {
                std::thread::sleep(Duration::from_millis(150));
            }
            Ok(())
        });
        let impatient = builder().ring_size(RING).patience(Duration::from_secs(2));
        let (rig, ledger) = Rig::with_ledger(impatient.sink(slow), RECORDS);
        rig.run(8, 128, &kernel!(numbered::numbered(0, RECORDS)))
            .unwrap();
        ledger.assert_has_all(0..RECORDS);
    });
}

#[test]
fn past_the_spool_a_stuck_sink_costs_counted_records_and_hangs_nothing() {
    const RECORDS: u32 = 200_000;
    isolated(|| {
        let (gate, impatient) = (
            Gate::default(),
            builder().ring_size(RING).patience(Duration::from_secs(1)),
        );
        let (rig, ledger) = Rig::with_ledger(
            impatient.spool(256 << 10).sink(gate.clone()),
            RECORDS + 1000,
        );
        let error = rig
            .run(8, 128, &kernel!(numbered::numbered(0, RECORDS)))
            .unwrap_err();
        assert!(matches!(error, Error::SinkStuck { .. }), "{error}");

        gate.open();
        wait_until("a sync to succeed", || {
            rig.run(1, 1, &kernel!(flow::masked(0))).is_ok()
        });
        ledger.assert_accounts_for(RECORDS);
        let losses = ledger.losses();
        assert!(
            losses.iter().any(|loss| loss.cause() == LossCause::Stalled),
            "{}",
            list(&losses)
        );
        rig.run(
            8,
            128,
            &kernel!(numbered::numbered(RECORDS, RECORDS + 1000)),
        )
        .unwrap();
        ledger.assert_has_all(RECORDS..RECORDS + 1000);
    });
}

#[test]
fn a_logger_with_a_stuck_sink_can_be_dropped() {
    let output = &Children::with_variables(&[&[("GPRINT_PATIENCE", "300ms")]]).run(|_| {
        let rig = Rig::new(Logger::builder().sink(Gate::default()));
        rig.run(1, 1, &kernel!(lines::hi())).unwrap_err();
    })[0];
    assert_contains(
        &output.stderr,
        &["a sink has taken nothing", "GPRINT_PATIENCE"],
    );
}

#[test]
fn a_sink_that_fails_or_panics_is_reported_once_and_harms_no_other() {
    const RECORDS: u32 = 20_000;
    shared(|| {
        for panics in [false, true] {
            let failing = Counting(0, move |n| match n {
                ..100 => Ok(()),
                _ if panics => panic!("out of ink"),
                _ => Err(io::Error::other("out of ink")),
            });
            let (rig, ledger) =
                Rig::with_ledger(builder().ring_size(RING).sink(failing), RECORDS + 100);
            let error = rig
                .run(8, 128, &kernel!(numbered::numbered(0, RECORDS)))
                .unwrap_err();
            assert!(matches!(error, Error::Sink(_)), "{error}");
            assert_contains(error, &["out of ink"]);
            rig.run(1, 100, &kernel!(numbered::numbered(RECORDS, RECORDS + 100)))
                .unwrap();
            ledger.assert_has_all(0..RECORDS + 100);
        }
    });
}

#[test]
fn a_closed_pipe_is_quiet() {
    let output = &Children::one().head(3).run(|_| {
        let rig = Rig::new(Logger::builder().ring_size(RING));
        rig.run(
            8,
            128,
            &kernel!(numbered::numbered(0, scaled(2_000_000, 50_000))),
        )
        .unwrap();
        rig.run(1, 1, &kernel!(lines::hi())).unwrap();
    })[0];
    assert_eq!((output.stdout.lines().count(), &*output.stderr), (3, ""));
}
