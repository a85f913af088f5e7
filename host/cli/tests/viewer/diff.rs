use gprint_device::compat::thread;
use gprint_device::{Complex, View, gassert, gassert_eq, gdbg, gerror, gprintln, gsave, gwarn};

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
            gprintln!("index {renamed:#4x} at {:p}", &renamed);
        };
        (renamed % 2 == 0).then(log);
        thread::sync_threads();
        (renamed % 2 == 1).then(log);
    });
    let ran = desk.run("diff a b");
    assert_eq!((ran.code, &*ran.stdout), (0, ""));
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

#[test]
fn failed_asserts_are_compared_by_their_values() {
    let desk = Desk::new();
    for (name, left) in [("a", 1), ("same", 1), ("b", 2)] {
        desk.failing_dump(name, 1, || gassert_eq!(left, 0));
    }
    assert_eq!(desk.run("diff a same").code, 0);
    for filters in ["", " --level error"] {
        let text = report(&desk, &format!("a b{filters}"));
        assert!(text.contains("\n  left: 1 against 2\n"), "{text}");
    }
}

#[test]
fn faults_differ_by_thread_message_and_number() {
    let desk = Desk::new();
    for (name, n) in [("1", 1), ("2", 2)] {
        let is_hit = || thread::index_1d() == n;
        desk.failing_dump(&format!("thread{name}"), 4, || gassert!(!is_hit()));
        desk.failing_dump(&format!("panic{name}"), 1, || panic!("bad {n}"));
        desk.failing_dump(&format!("barrier{name}"), 4, || match is_hit() {
            true => thread::sync_threads(),
            false => thread::sync_threads(),
        });
    }
    desk.dump("clean", 1, 1, || gprintln!("line"));
    desk.add_fault("clean", "cuda", 1, 0, "CUDA_ERROR_ILLEGAL_ADDRESS");
    desk.add_fault("clean", "other", 1, 0, "CUDA_ERROR_MISALIGNED_ADDRESS");
    desk.add_fault("cuda", "twice", 1, 0, "CUDA_ERROR_ILLEGAL_ADDRESS");
    for (runs, part) in [
        (
            "thread1 thread2",
            "thread2: a fault (assert) in launch 0 block 0 thread 2",
        ),
        ("panic1 panic2", r#"message: "bad 1" against "bad 2""#),
        ("clean panic1", "thread 0 panicked: bad 1"),
        ("barrier1 barrier2", "Only in barrier2: a fault (barrier): "),
        (
            "cuda other",
            "Only in other: a fault (CUDA_ERROR_MISALIGNED",
        ),
        ("cuda twice", "Only in twice: a fault (CUDA_ERROR_ILLEGAL"),
    ] {
        let text = report(&desk, runs);
        assert!(text.contains(part), "{runs}: {text}");
    }
    for run in ["panic1", "barrier1", "cuda"] {
        assert_eq!(desk.run(&format!("diff {run} {run}")).code, 0, "{run}");
    }
}

#[test]
fn a_time_out_or_a_lost_ring_leaves_it_unsure() {
    let desk = Desk::new();
    desk.dump("clean", 1, 1, || gprintln!("line"));
    desk.add_fault("clean", "hung", 2, 0, "");
    desk.add_fault("clean", "lost", 1, 1, "CUDA_ERROR_ILLEGAL_ADDRESS");
    for (run, reason) in [
        ("hung", "a wait timed out"),
        ("lost", "records are missing"),
    ] {
        desk.refuses(&format!("diff {run} {run}"), reason);
        let stats = desk.run(&format!("stats --json {run}")).stdout;
        assert!(stats.contains(r#""complete":false"#), "{stats}");
    }
}

#[test]
fn values_that_were_not_seen_whole_are_never_called_the_same() {
    let desk = Desk::new();
    for (name, last) in [("a", 0.0f32), ("b", f32::NAN)] {
        let mut data = vec![0.0; 100_000];
        data[99_999] = last;
        let text = format!("{}{last:3}", "x".repeat(70_000));
        let run = |kind: &str| format!("{kind}-{name}");
        desk.dump(&run("slice"), 1, 1, || gprintln!("{:?}", &data[..]));
        desk.dump(&run("text"), 1, 1, || gprintln!("{}", &text[..]));
        desk.dump(&run("view"), 1, 1, || {
            gsave!("y", View::row_major(&data, [1000, 1000]));
        });
        desk.failing_dump(&run("assert"), 1, || gassert_eq!(&data[..], &[0.0f32][..]));
        // A failure's slot is too small for these, so its values can't be read.
        let large: [f32; 30_000] = data[70_000..].try_into().unwrap();
        desk.failing_dump(&run("unread"), 1, || gassert!(false, "{large:?}"));
        desk.dump(&run("saved"), 1, 1, || gsave!("y", &data[..]));
    }
    for kind in ["slice", "text", "view", "assert", "unread"] {
        let arguments = format!("diff {kind}-a {kind}-b");
        desk.refuses(&arguments, "unreadable in 2 records, first at ");
    }
    let text = report(&desk, "saved-a saved-b");
    assert!(text.contains("[99999]: 0.0 against NaN"), "{text}");
}

#[test]
fn filters_that_pass_nothing_give_no_verdict() {
    let desk = Desk::new();
    desk.dump("a", 1, 1, || gprintln!("line"));
    desk.dump("silent", 1, 1, || {});
    for filter in ["--site typo.rs", "--launch 1", "-b 9", "-l error", "-e x"] {
        desk.refuses(&format!("diff a a {filter}"), "nothing was compared");
    }
    let ran = desk.run("diff silent silent");
    assert!(
        ran.code == 0 && ran.stderr.contains("no records"),
        "{ran:?}"
    );
}

#[test]
fn whatever_prints_differently_differs() {
    mod a {
        #[derive(gprint_device::Format)]
        pub struct Point {
            pub x: u8,
        }
    }
    mod b {
        #[derive(gprint_device::Format)]
        pub struct Point {
            pub y: u8,
        }
    }
    let desk = Desk::new();
    macro_rules! values_differ {
        ($($a:expr, $b:expr => $part:literal;)*) => {$({
            let desk = Desk::new();
            desk.dump("a", 1, 1, || { let v = $a; gprintln!("it is {v:?}") });
            desk.dump("b", 1, 1, || { let v = $b; gprintln!("it is {v:?}") });
            let text = report(&desk, "a b");
            assert!(text.contains(concat!("  v: ", $part, "\n")), "{text}");
        })*};
    }
    values_differ! {
        ..4, 4.. => "..4 against 4..";
        0..4, 0..=4 => "0..4 against 0..=4";
        0..=0, { let mut spent = 0..=0; spent.next(); spent } => "0..=0 against 0..=0 (exhausted)";
        true, 1 => "true against 1";
        'a', "'a'" => r#"'a' against "'a'""#;
        [1], (1, 1) => "[1] against (1, 1)";
        ((1, 2),), (1, 2) => "((1, 2),) against (1, 2)";
        None::<u8>, "None" => r#"None against "None""#;
        (1, 2), Complex { re: 1, im: 2 } => "(1, 2) against Complex { re: 1, im: 2 }";
        a::Point { x: 1 }, b::Point { y: 1 } => "Point { x: 1 } against Point { y: 1 }";
    }
    desk.dump("warn", 1, 1, || gwarn!("a {0} {1} {0}", 1, 2));
    desk.dump("error", 1, 1, || gerror!("a {0} {1} {0}", 1, 2));
    desk.dump("turned", 1, 1, || gwarn!("a {0} {1} {1}", 1, 2));
    for other in ["error", "turned"] {
        let text = report(&desk, &format!("warn {other}"));
        assert!(text.contains("no site in common"), "{text}");
    }
}

#[test]
fn tells_of_a_thread_whose_calls_changed_order() {
    let desk = Desk::new();
    for (name, swapped) in [("a", 0..0), ("b", 2..4)] {
        desk.dump(name, 1, 4, || {
            let (read, write) = (|| gprintln!("read"), || gprintln!("write"));
            match swapped.contains(&thread::index_1d()) {
                true => (write(), read()),
                false => (read(), write()),
            };
        });
    }
    let text = report(&desk, "a b --strict-order");
    let ends = text.lines().map(|line| line.rsplit(": ").next().unwrap());
    let expected = [
        "The order of calls changed in launch 0 block 0 thread 2:",
        "read",
        "write",
        "write",
        "read",
        "In all, it changed in 2 threads.",
    ];
    assert!(ends.eq(expected), "{text}");
    let lenient = desk.run("diff a b");
    assert_eq!((lenient.code, &*lenient.stdout), (0, ""));
    assert!(lenient.stderr.contains(expected[0]) && lenient.stderr.contains("--strict-order"));
}

#[test]
fn records_that_one_run_lost_are_no_difference() {
    let desk = Desk::new();
    let kernel = || (0..2000).for_each(|step| gprintln!("step {step}"));
    desk.dump("whole", 1, 1, kernel);
    let last = desk.builder("last").overflow(gprint::Overflow::KeepLast);
    for builder in [desk.builder("first").limit(5), last.ring_size(64 << 10)] {
        crate::launch(&builder.build().unwrap(), 1, 1, kernel);
    }
    desk.refuses("diff whole first", "records are missing");
    let ran = desk.run("diff whole last");
    assert!(ran.code == 2 && ran.stderr.contains("paired"), "{ran:?}");
}

#[test]
fn every_verdict_names_the_filters_that_the_run_had() {
    let desk = Desk::new();
    let focused = desk.builder("a").focus("block=0".parse().unwrap());
    crate::launch(&focused.build().unwrap(), 2, 1, || gprintln!("line"));
    for command in ["diff a a", "stats a", "show a"] {
        let ran = desk.run(command);
        assert!(
            ran.stderr
                .contains("only the records that passed GPRINT_FOCUS"),
            "{ran:?}"
        );
    }
}

#[test]
fn records_are_paired_before_their_values_are_filtered() {
    let desk = Desk::new();
    for (name, second) in [("a", 10.0), ("b", f32::NAN)] {
        desk.dump(name, 1, (5, 8), || {
            for (i, x) in [0.0, second, 20.0, 30.0].into_iter().enumerate() {
                let x = if thread::index() == 37 { x } else { 0.0 };
                gprintln!("i {i} x {x}");
            }
            (name == "b").then(|| gprintln!("extra {second}"));
        });
    }
    for way in ["", "--record-by-record"] {
        for filter in ["--where is_nan(x)", "--where x>5", "--text x~NaN"] {
            let text = report(&desk, format!("a b {filter} {way}").trim_end());
            assert!(text.contains("x: 10.0 against NaN"), "{text}");
            assert!(text.ends_with("in 1 record from 1 thread.\n"), "{text}");
        }
        let ran = desk.run(format!("diff a b --where x>15 {way}").trim_end());
        assert_eq!((ran.code, &*ran.stdout), (0, ""));
    }
}

#[test]
fn a_fault_is_the_same_at_another_address_or_line() {
    let desk = Desk::new();
    desk.failing_dump("barrier", 4, || match thread::index_1d() {
        0 => thread::sync_threads(),
        _ => thread::sync_threads(),
    });
    desk.failing_dump("moved", 4, || match thread::index_1d() {
        0 => thread::sync_threads(),
        _ => thread::sync_threads(),
    });
    desk.failing_dump("panic", 1, || panic!("bad"));
    desk.failing_dump("panic-moved", 1, || panic!("bad"));
    desk.dump("clean", 1, 1, || gprintln!("line"));
    for (name, thread, address) in [("a", 5, "7f31"), ("b", 5, "7fe0"), ("c", 6, "7f31")] {
        let message =
            format!("block 3 thread {thread} crashed with SIGSEGV at 0x{address}00001000");
        desk.add_fault("clean", name, 6, 0, &message);
    }
    for (runs, code) in [
        ("barrier moved", 0),
        ("panic panic-moved", 0),
        ("a b", 0),
        ("a c", 1),
    ] {
        let ran = desk.run(&format!("diff {runs}"));
        assert_eq!(ran.code, code, "{ran:?}");
    }
}

#[test]
fn a_call_that_shows_only_its_place_is_not_taken_for_another() {
    let desk = Desk::new();
    for (name, side) in [("a", true), ("b", false)] {
        desk.dump(name, 1, 1, || match side {
            true => gdbg!(),
            false => gdbg!(),
        });
    }
    desk.refuses("diff a b", "shows only its place");
    assert_eq!(desk.stdout("diff a a"), "");
}

#[test]
fn bytes_that_are_no_utf8_differ() {
    let desk = Desk::new();
    for (name, last) in [("a", 0xFE), ("b", 0xFF)] {
        desk.crafted_record(
            name,
            &[49],
            &[2, u64::from_le_bytes([b'a', last, 0, 0, 0, 0, 0, 0])],
        );
    }
    let text = report(&desk, "a b");
    assert!(
        text.contains("v: \"a\u{fffd}[fe]\" against \"a\u{fffd}[ff]\""),
        "{text}"
    );
}
