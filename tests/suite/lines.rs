//! Lines of text: their pieces, levels, prefixes and launches.

use gprint::{Logger, Order};
use log::Level;
use suite_kernels::lines::{ERROR_LINE, TAGGED_LINE};

use crate::harness::*;

#[test]
fn a_kernel_without_an_allocator_says_hi() {
    shared(|| {
        assert_eq!(
            capture_with(builder(), 1, 1, &kernel!(lines::hi())).text(),
            "hi\n"
        )
    });
}

#[test]
fn thread_order_is_the_same_on_every_run() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder().order(Order::Thread));
        for _ in 0..10 {
            rig.run(1, 3, &kernel!(lines::letter_then_index())).unwrap();
        }
        assert_text(&out.text(), &"a\n0\na\n1\na\n2\n".repeat(10));
    });
}

#[test]
fn pieces_join_into_their_threads_line() {
    shared(|| {
        let lines = |i: usize| format!("{i}:{} end\n\nopen {i}\n", &" 0 1 2"[..i % 4 * 2]);
        let expected: String = (0..3 * 70).map(lines).collect();
        let out = capture_with(builder(), 3, 70, &kernel!(lines::pieces()));
        assert_items(&sorted_lines(&out.text()), &sorted_lines(&expected));
    });
}

#[test]
fn level_macros_carry_level_target_and_place() {
    shared(|| {
        let here = "suite_kernels::lines";
        let expected = [
            (Some(Level::Error), here, "error 0"),
            (Some(Level::Warn), here, "warn 0"),
            (Some(Level::Info), here, "info 0"),
            (Some(Level::Debug), "solver", "debug 0"),
            (Some(Level::Trace), here, "trace 0"),
            (None, here, "plain 0"),
        ];
        let records = capture(1, 1, &kernel!(lines::levels())).records();
        assert_eq!(records.len(), expected.len(), "{records:#?}");
        for ((record, expected), line) in records.iter().zip(expected).zip(ERROR_LINE..) {
            let site = record.site();
            assert_eq!(
                (record.level(), site.target(), &*record.to_string()),
                expected
            );
            assert_eq!((site.module(), site.line()), (here, line));
            assert_eq!(record.device(), GPU.then_some(0));
        }
    });
}

#[test]
fn the_prefix_names_file_line_block_and_thread() {
    shared(|| {
        let file = tempfile::NamedTempFile::new().unwrap();
        let rig = Rig::new(
            builder()
                .order(Order::Thread)
                .prefix(true)
                .writer(file.reopen().unwrap()),
        );
        rig.run((1, 2, 1), 2, &kernel!(lines::tagged(7))).unwrap();
        let line = |(i, origin)| {
            format!("kernels/suite/src/lines.rs:{TAGGED_LINE} {origin}: tag 7 thread {i}\n")
        };
        let origins = [
            "block 0 thread 0",
            "block 0 thread 1",
            "block (0,1,0) thread 0",
            "block (0,1,0) thread 1",
        ];
        let expected: String = origins.into_iter().enumerate().map(line).collect();
        assert_text(&std::fs::read_to_string(file).unwrap(), &expected);
    });
}

#[test]
fn launches_are_numbered_and_named() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder());
        rig.run(1, 1, &kernel!(lines::hi())).unwrap();
        rig.run(1, 32, &kernel!(flow::masked(0))).unwrap();
        rig.run(1, 1, &kernel!(lines::hi())).unwrap();
        rig.run_named("first", 2, 1, &kernel!(lines::hi())).unwrap();
        rig.run_named("second", 1, 1, &kernel!(lines::hi()))
            .unwrap();
        let records = out.records();
        // The launch that logged nothing has a number too.
        assert_eq!([records[0].launch(), records[1].launch()], [0, 2]);
        let names: Vec<_> = records.iter().map(|record| record.launch_name()).collect();
        assert_eq!(
            names,
            [None, None, Some("first"), Some("first"), Some("second")]
        );
    });
}

#[test]
fn a_focus_picks_an_unnamed_launch_by_the_number_that_it_shows() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder().focus("launch=2".parse().unwrap()));
        for tag in 0..4 {
            rig.run(1, 1, &kernel!(lines::tagged(tag))).unwrap();
        }
        let [record] = &out.records()[..] else {
            panic!("{}", out.text())
        };
        assert_eq!(record.which_launch().to_string(), "launch 2");
        assert_eq!(record.values()[0].as_u64(), Some(2));
    });
}

#[test]
fn a_breakpoint_does_nothing_unless_switched_on() {
    shared(|| {
        assert_eq!(
            capture(1, 2, &kernel!(lines::past_a_breakpoint())).text(),
            "past\npast\n"
        )
    });
}

#[test]
fn by_default_lines_go_to_stdout_and_levels_to_stderr() {
    let outputs = Children::one().run(|_| {
        Rig::new(gprint::Logger::builder())
            .run(1, 1, &kernel!(lines::levels()))
            .unwrap();
    });
    assert_eq!(outputs[0].stdout, "plain 0\n");
    let line = |level: Level| {
        format!(
            "{level:5} block 0 thread 0: {} 0\n",
            level.as_str().to_lowercase()
        )
    };
    assert_text(
        &outputs[0].stderr,
        &Level::iter().map(line).collect::<String>(),
    );
}

#[test]
fn geprintln_goes_to_stderr_and_leaves_the_line_on_stdout_whole() {
    let outputs = Children::new(1).run(|_| {
        let rig = Rig::new(Logger::builder());
        rig.run(1, 2, &kernel!(lines::both_streams())).unwrap();
    });
    assert_eq!(outputs[0].stderr, "err 0\nerr 1\n");
    assert_eq!(outputs[0].stdout, "out 0\nout 1\n");
}
