use gprint_device::compat::thread;
use gprint_device::{View, gassert, gprintln, gsave};

use crate::Desk;

#[track_caller]
fn report(desk: &Desk, arguments: &str) -> String {
    let ran = desk.run(&format!("diff {arguments}"));
    assert_eq!(ran.code, 1, "{ran:?}");
    ran.stdout
}

#[test]
fn arrival_order_moved_lines_and_addresses_make_no_difference() {
    let desk = Desk::new();
    desk.dump("a", 4, 64, || {
        let i = thread::index_1d();
        gprintln!("index {i} at {:p}", &i);
        gprintln!("ratio {}", 0.0 / i as f32);
    });
    desk.dump("b", 4, 64, || {
        let renamed = u64::from(thread::index_1d());
        // The odd lanes arrive after the barrier.
        let log = || {
            gprintln!("ratio {:.3}", 0.0 / renamed as f32);
            gprintln!("index {renamed:4} at {:p}", &renamed);
        };
        (renamed % 2 == 0).then(log);
        thread::sync_threads();
        (renamed % 2 == 1).then(log);
    });
    assert_eq!(desk.stdout("diff a b"), "");
}

#[test]
fn names_the_earliest_step_before_the_lowest_thread() {
    let desk = Desk::new();
    for (name, error) in [("a", 0.0), ("b", 0.5)] {
        desk.dump(name, 3, 32, || {
            for step in 0..4 {
                let is_wrong = step > 1 || step == 1 && thread::index_1d() >= 70;
                let sum = 1000.0 + if is_wrong { error } else { 0.0 };
                gprintln!("step {step}: {sum}");
            }
        });
    }
    let text = report(&desk, "a b");
    let start = "The runs part in launch 0 block 2 thread 6, after 1 record from the same site:\n  \
        sum: 1000.0 against 1000.5 (absolute 5.00e-1, relative 5.00e-4)\n";
    assert!(text.starts_with(start), "{text}");
    assert!(
        text.ends_with("step 1: 1000.5\nIn all, they differ in 218 records from 96 threads.\n"),
        "{text}"
    );
    for enough in [
        "--abs 0.5",
        "--rel 0.05%",
        "--tolerance 1E-3",
        "--ulps 5e12",
    ] {
        assert_eq!(desk.stdout(&format!("diff a b {enough}")), "");
    }
    report(&desk, "a b --abs 0.4 --rel 1e-4");
    desk.refuses("diff a b --rel 0,001", "such as `1e-6`");
}

#[test]
fn finds_the_element_of_an_array_whatever_its_layout() {
    let desk = Desk::new();
    let save = |name, y: View<'_, i64, 2>| {
        // SAFETY: the kernel only reads.
        unsafe {
            desk.builder(name)
                .build()
                .unwrap()
                .emulate(1, 1, || gsave!("y", y))
        }
        .unwrap();
    };
    save("a", View::row_major(&[1, 2, i64::MAX, 4], [2, 2]));
    save("b", View::col_major(&[1, i64::MAX, 2, 4], [2, 2]));
    save("c", View::col_major(&[1, i64::MAX - 1, 2, 4], [2, 2]));
    save("d", View::row_major(&[1, 2, i64::MAX, 4], [1, 4]));
    assert_eq!(desk.stdout("diff a b"), "");
    assert!(
        report(&desk, "a c").contains("y[1, 0]: 9223372036854775807 against 9223372036854775806")
    );
    assert!(report(&desk, "a d").contains("y.shape()[0]: 2 against 1"));
}

#[test]
fn a_missing_record_site_or_fault_is_a_difference() {
    let desk = Desk::new();
    let kernel = |extra: u32| {
        let i = thread::index_1d();
        (0..1 + u32::from(extra == 1 && i == 3)).for_each(|_| gprintln!("loop"));
        (extra == 2).then(|| gprintln!("new line"));
        gassert!(extra != 3 || i < 7);
    };
    for (extra, name) in (0..).zip(["plain", "longer", "added", "failed"]) {
        // SAFETY: the kernel touches no memory.
        let outcome = unsafe {
            desk.builder(name)
                .build()
                .unwrap()
                .emulate(1, 8, || kernel(extra))
        };
        assert_eq!(outcome.is_err(), name == "failed");
    }
    for arguments in ["plain longer", "longer plain"] {
        let text = report(&desk, arguments);
        assert!(
            text.contains("thread 3") && text.contains("plain: the thread logged no such"),
            "{text}"
        );
    }
    let text = report(&desk, "plain added");
    assert!(
        text.starts_with("Only in added: ") && text.contains("agree, in 8 records"),
        "{text}"
    );
    let text = report(&desk, "plain failed");
    assert!(text.contains("Only in failed: a fault (assert)"), "{text}");
}

#[test]
fn runs_with_missing_records_are_never_called_the_same() {
    let desk = Desk::new();
    desk.dump("whole", 1, 4, || gprintln!("line"));
    let dump = std::fs::read(desk.path("whole")).unwrap();
    std::fs::write(desk.path("cut"), &dump[..dump.len() - 1]).unwrap();
    desk.refuses("diff whole cut", "records are missing");
}
