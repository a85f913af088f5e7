//! Which kernel a record came from, and which of its launches.

use gprint::Overflow;
use gprint_device::gassert;

use super::*;

impl Rig {
    fn start_named(&self, stream: &Stream, name: &str, kernel: impl Fn() + Send + Sync + 'static) {
        let launch = || {
            stream.launch(&self.module, 1, 1, kernel);
            Ok::<_, ()>(())
        };
        self.logger.launch_kernel(stream, name, launch).unwrap();
    }
}

fn named(record: &gprint::Record) -> String {
    (record.kernel()).map_or("-".into(), |kernel| format!("{kernel}#{}", record.launch()))
}

fn names(out: &Capture) -> Vec<String> {
    out.records().iter().map(named).collect()
}

#[test]
fn silent_launches_are_counted_and_unnamed_ones_stay_unnamed() {
    let folder = tempfile::tempdir().unwrap();
    for memory in PLACEMENTS {
        for overflow in [Overflow::Wait, Overflow::KeepLast] {
            let dump = folder.path().join(format!("{memory:?}{overflow:?}.gplog"));
            let rig = Rig::new(builder().memory(memory).overflow(overflow).dump(&dump));
            for step in 0..9 {
                rig.start_named(&rig.stream, "step", move || {
                    if step == 7 {
                        hi()
                    }
                });
                rig.start(1, 1, move || {
                    if step == 2 {
                        hi()
                    }
                });
                rig.start_named(&rig.stream, "sum", move || {
                    if step == 8 {
                        hi()
                    }
                });
            }
            rig.logger.close().unwrap();
            assert_eq!(names(&rig.out), ["-", "step#7", "sum#8"]);
            let dumped = gprint::dump::Reader::open(dump)
                .unwrap()
                .filter_map(|entry| match entry.unwrap() {
                    Entry::Record(record) => Some(named(&record)),
                    _ => None,
                });
            assert_eq!(Vec::from_iter(dumped), names(&rig.out));
        }
    }
}

#[test]
fn threads_that_race_on_their_streams_keep_their_own_names() {
    let rig = Rig::new(builder());
    std::thread::scope(|scope| {
        for name in ["left", "middle", "right"] {
            let (rig, stream) = (&rig, rig.context.stream());
            scope.spawn(move || {
                for number in 0..40 {
                    rig.start_named(&stream, name, move || gprintln!("{}#{}", name, number));
                    rig.logger.mark(&stream, "between").unwrap();
                }
                rig.logger.sync(&stream).unwrap();
            });
        }
    });
    assert_eq!(names(&rig.out).len(), 120);
    assert_eq!(names(&rig.out), Vec::from_iter(rig.out.text().lines()));
}

#[test]
fn a_failed_launch_is_not_counted_and_leaves_its_name_to_no_other() {
    let rig = Rig::new(builder());
    let refused = rig
        .logger
        .launch_kernel(&rig.stream, "step", || Err::<(), _>("refused"));
    assert_eq!(refused, Err("refused"));
    rig.start(1, 1, hi);
    rig.start_named(&rig.stream, "step", hi);
    let nested = || {
        rig.start_named(&rig.stream, "inner", hi);
        Ok::<_, ()>(())
    };
    rig.logger
        .launch_kernel(&rig.stream, "outer", nested)
        .unwrap();
    rig.sync().unwrap();
    assert_eq!(names(&rig.out), ["-", "step#0", "outer#0"]);
}

#[test]
fn the_count_goes_on_through_a_new_ring_and_a_wrap_of_the_grid_id() {
    let mut rig = Rig::new(builder());
    rig.context.set_next_grid_id(u64::from(u32::MAX) - 2);
    for _ in 0..3 {
        rig.start_named(&rig.stream, "step", hi);
        rig.logger.set_ring_size(SMALLEST_RING).unwrap();
    }
    assert_eq!(names(&rig.out), ["step#0", "step#1", "step#2"]);
}

#[test]
fn the_focus_picks_launches_on_the_device() {
    let rig = Rig::new(builder().focus("kernel=Step launch=2..4".parse().unwrap()));
    let (other, evaluated) = (
        rig.context.stream(),
        std::sync::Arc::new(std::sync::atomic::AtomicU32::new(0)),
    );
    for _ in 0..5 {
        let count = evaluated.clone();
        let kernel = move || {
            gprintln!(
                "{}",
                count.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
            )
        };
        rig.start_named(&rig.stream, "step<float>", kernel);
        rig.start_named(&other, "sum", hi);
        rig.start(1, 1, hi);
    }
    rig.logger.sync(&other).and(rig.sync()).unwrap();
    assert_eq!(names(&rig.out), ["step<float>#2", "step<float>#3"]);
    assert_eq!(rig.out.text(), "0\n1\n");
}

#[test]
fn a_focus_on_a_kernel_that_is_never_named_says_why_nothing_came() {
    let stderr = stderr_of(&[], || {
        let rig = Rig::new(builder().focus("kernel=step".parse().unwrap()));
        rig.run(1, 1, hi).unwrap();
    });
    assert_contains(stderr, "a kernel is known only from `launch!`");
}

#[test]
fn reports_name_the_launch() {
    for memory in PLACEMENTS {
        let rig = Rig::new(builder().memory(memory));
        for step in 0..3 {
            rig.start_named(&rig.stream, "step", move || gassert!(step < 2));
        }
        assert_contains(fault_of(rig.sync()), "step#2 block 0 thread 0: ");
    }
    let (rig, flag) = (Rig::new(builder()), Flag::default());
    let waits = flag.clone();
    rig.start_named(&rig.stream, "spin", move || (hi(), waits.wait()).0);
    wait_until("the line", || !rig.out.text().is_empty());
    let hang = fault_of(rig.logger.sync_timeout(&rig.stream, BRIEF));
    flag.raise();
    assert_contains(&hang, "spin#0: 1 thread last at");
    assert_contains(&hang, " spin#0 block 0 thread 0: hi");
}
