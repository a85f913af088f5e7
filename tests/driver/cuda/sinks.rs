//! Sinks that are slow or stuck, beside a dump and alone.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use gprint::sink::{JsonLines, Text};
use gprint::{LossCause, Record, Sink};
use gprint_device::gfprintf;

use super::*;

const PATIENCE: Duration = Duration::from_secs(1);

/// Like a pipe, it returns only once it has taken the whole write, at 50 KB a second.
#[derive(Clone, Default)]
struct Trickle(Arc<Mutex<usize>>);

impl Write for Trickle {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        std::thread::sleep(Duration::from_micros(20) * bytes.len() as u32);
        *self.0.lock().unwrap() += bytes.iter().filter(|&&byte| byte == b'\n').count();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_steady_trickle_gets_every_line_through_any_kind_of_sink() {
    type Add = fn(Builder, Trickle) -> Builder;
    let sinks: [(Add, u32); 3] = [
        (|builder, out| builder.writer(out), 1000),
        (|builder, out| builder.sink(Text::new(out)), 1000),
        (|builder, out| builder.sink(JsonLines::new(out)), 250),
    ];
    std::thread::scope(|scope| {
        for (add, lines) in sinks {
            scope.spawn(move || {
                let out = Trickle::default();
                let rig = Rig::new(add(builder().patience(PATIENCE), out.clone()));
                rig.run(1, lines, || gprintln!("{:80}", 1)).unwrap();
                assert_eq!(*out.0.lock().unwrap(), lines as usize);
            });
        }
    });
}

#[test]
fn the_time_that_formatting_takes_is_not_held_against_the_sink() {
    // Far longer than this patience, however quick the machine.
    const VALUES: usize = 400_000;
    let file = tempfile::NamedTempFile::new().unwrap();
    let patience = Duration::from_millis(if cfg!(debug_assertions) { 500 } else { 100 });
    let rig = Rig::new(
        builder()
            .patience(patience)
            .ring_size(16 << 20)
            .writer(file.reopen().unwrap()),
    );
    let values = vec![1e-300f64; VALUES];
    rig.run(1, 1, move || gfprintf!("%.30g\n", values.as_slice()))
        .unwrap();
    assert_eq!(
        std::fs::read_to_string(file).unwrap().lines().count(),
        VALUES
    );
}

/// Takes nothing until its flag is raised.
struct Stuck(Flag);

impl Sink for Stuck {
    fn record(&mut self, _: &Record) -> io::Result<()> {
        self.0.wait();
        Ok(())
    }
}

/// Far more records than the ring and the queues hold.
const FLOOD: u64 = 40_000;

fn flood(builder: Builder, gate: &Flag) -> Rig {
    let builder = builder.patience(PATIENCE).ring_size(SMALLEST_RING);
    let rig = Rig::new(builder.sink(Stuck(gate.clone())));
    let outcome = rig.run(1, 1, || (0..FLOOD).for_each(|n| gprintln!("{n}")));
    assert!(
        matches!(outcome, Err(Error::SinkStuck { .. })),
        "{outcome:?}"
    );
    rig
}

#[test]
fn without_a_spool_a_stuck_sink_costs_the_dump_nothing_and_learns_its_loss_when_it_resumes() {
    let (folder, gate) = (tempfile::tempdir().unwrap(), Flag::default());
    let path = folder.path().join("run.gplog");
    let rig = flood(builder().spool(0).dump(&path), &gate);
    gate.raise();
    wait_until("a sync to succeed", || rig.sync().is_ok());
    rig.logger.close().unwrap();
    assert_eq!(
        dumped(path),
        Vec::from_iter((0..FLOOD).map(|n| n.to_string()))
    );
    assert_eq!(rig.out.losses()[0].cause(), LossCause::SinkStuck);
    assert_eq!(rig.out.records().len() as u64 + lost(&rig.out), FLOOD);
}

#[test]
fn what_a_stuck_sink_cant_take_waits_for_it_in_order() {
    for builder in [builder(), builder().dump("/dev/null")] {
        let gate = Flag::default();
        let rig = flood(builder, &gate);
        gate.raise();
        wait_until("a sync to succeed", || rig.run(1, 1, || {}).is_ok());
        assert_eq!(
            rig.out.text(),
            String::from_iter((0..FLOOD).map(|n| format!("{n}\n")))
        );
        assert!(rig.out.notices().is_empty());
    }
}

#[test]
fn closing_counts_what_a_stuck_sink_never_had() {
    for has_dump in [false, true] {
        let (folder, gate) = (tempfile::tempdir().unwrap(), Flag::default());
        let path = folder.path().join("run.gplog");
        let rig = flood(
            if has_dump {
                builder().dump(&path)
            } else {
                builder()
            },
            &gate,
        );
        let Err(Error::SinkStuck {
            lost: Some(lost), ..
        }) = rig.logger.close()
        else {
            panic!("closing should give a count");
        };
        // The sink has the first record in hand, with the rest of its chunk.
        assert_eq!(*lost.end(), FLOOD);
        assert!(*lost.start() >= FLOOD - SMALLEST_RING / 128, "{lost:?}");
        assert!(!has_dump || dumped(path).len() as u64 == FLOOD);
        gate.raise();
    }
}

#[test]
fn under_a_watchdog_a_slow_sink_holds_up_no_kernel_and_only_a_full_spool_loses() {
    let run = |spool: u64| {
        let (gate, builder) = (
            Flag::default(),
            Logger::builder().ring_size(SMALLEST_RING).spool(spool),
        );
        // Each record is progress, so without the watchdog the kernel would wait for as long as it took.
        struct Slow(Flag);
        impl Sink for Slow {
            fn record(&mut self, _: &Record) -> io::Result<()> {
                std::thread::sleep(Duration::from_millis(if self.0.is_raised() {
                    0
                } else {
                    50
                }));
                Ok(())
            }
        }
        let rig = Rig::unattached(builder.sink(Slow(gate.clone())));
        rig.gpu.attach_display();
        rig.module.attach(&rig.logger).unwrap();
        rig.start(1, 1, || (0..FLOOD).for_each(|n| gprintln!("{n}")));
        rig.stream.synchronize().unwrap();
        gate.raise();
        rig.sync().unwrap();
        assert_eq!(lost(&rig.out) > 0, spool < 1 << 30);
        assert_eq!(rig.out.records().len() as u64 + lost(&rig.out), FLOOD);
    };
    let stderr = stderr_of(&[], || [1 << 30, 64 << 10].into_iter().for_each(run));
    assert_contains(stderr, "watchdog");
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs an unoptimised build")]
fn an_unoptimised_logger_that_holds_a_kernel_up_says_so_once() {
    let stderr = stderr_of(&[], || {
        let gate = Flag::default();
        let rig = Rig::new(
            builder()
                .ring_size(SMALLEST_RING)
                .spool(0)
                .sink(Stuck(gate.clone())),
        );
        rig.start(1, 1, || (0..FLOOD).for_each(|n| gprintln!("{n}")));
        std::thread::sleep(Duration::from_secs(5));
        gate.raise();
        rig.sync().unwrap();
    });
    assert_eq!(stderr.matches("[profile.dev.package.gprint]").count(), 1);
}

#[test]
fn a_crash_behind_a_stuck_sink_leaves_no_record_uncounted() {
    const RECORDS: u64 = 50_000;
    for resumes in [false, true] {
        let gate = Flag::default();
        let roomy = builder().patience(PATIENCE).ring_size(8 << 20);
        let rig = Rig::new(roomy.sink(Stuck(gate.clone())));
        fault_of(rig.run(1, 1, || {
            (0..RECORDS).for_each(|n| gprintln!("{n}"));
            gprint_device::gassert!(false);
        }));
        if resumes {
            gate.raise();
            wait_until("the sink to resume", || !rig.out.records().is_empty());
        }
        match rig.logger.close() {
            Err(Error::SinkStuck {
                lost: Some(lost), ..
            }) if !resumes => assert_eq!(*lost.end(), RECORDS),
            outcome => {
                assert!(resumes && outcome.is_ok(), "{outcome:?}");
                assert_eq!(rig.out.records().len() as u64 + lost(&rig.out), RECORDS);
                assert_eq!(faults(&rig.out).len(), 1);
            }
        }
        gate.raise();
    }
}
