//! Flood control: levels, focus, sites and limits.

use gprint::{Error, Logger, LossCause, Order};
use log::LevelFilter;
use suite_kernels::lines::ERROR_LINE;

use crate::harness::*;

const LEVEL_LINES: [&str; 5] = [
    "error 0\n",
    "warn 0\n",
    "info 0\n",
    "debug 0\n",
    "trace 0\n",
];

#[test]
fn the_level_can_change_between_launches() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder().level(LevelFilter::Warn));
        rig.run(1, 1, &kernel!(lines::levels())).unwrap();
        assert_eq!(out.text(), "error 0\nwarn 0\nplain 0\n");
        for (shown, level) in LevelFilter::iter().enumerate() {
            out.clear();
            rig.logger.set_level(level).unwrap();
            rig.run(1, 1, &kernel!(lines::levels())).unwrap();
            assert_eq!(
                out.text(),
                LEVEL_LINES[..shown].concat() + "plain 0\n",
                "at {level}"
            );
        }
    });
}

#[test]
fn focus_picks_blocks_and_threads() {
    /// From the block's and the thread's coordinates.
    type Picks = fn([u32; 3], [u32; 3]) -> bool;
    shared(|| {
        let (rig, out) = Rig::capturing(builder().order(Order::Thread));
        let origins = || {
            out.clear();
            rig.run((3, 2, 2), (8, 4, 2), &kernel!(flow::coordinates()))
                .unwrap();
            out.records()
                .iter()
                .map(|record| (record.block(), record.thread()))
                .collect::<Vec<_>>()
        };
        let all = origins();
        assert_eq!(all.len(), 12 * 64);
        let cases: [(&str, Picks); 8] = [
            ("block=0 thread=0..4", |b, t| {
                b == [0; 3] && t[0] < 4 && t[1..] == [0; 2]
            }),
            ("block=(2,1,1)", |b, _| b == [2, 1, 1]),
            ("thread=*,3,1", |_, t| t[1..] == [3, 1]),
            ("block=1..,*,0 thread=7,1..=2", |b, t| {
                b[0] >= 1 && b[2] == 0 && matches!(t, [7, 1 | 2, 0])
            }),
            ("global=19,6,3", |b, t| b == [2, 1, 1] && t == [3, 2, 1]),
            ("warp=1", |_, t| t[2] == 1),
            ("block=1 warp=0 lane=7..9", |b, t| {
                b == [1, 0, 0] && matches!(t, [7, 0, 0] | [0, 1, 0])
            }),
            ("", |_, _| true),
        ];
        for (focus, picks) in cases {
            println!("{focus}");
            rig.logger.set_focus(focus.parse().unwrap()).unwrap();
            let expected: Vec<_> = all
                .iter()
                .copied()
                .filter(|&(block, thread)| picks(block, thread))
                .collect();
            assert_items(&origins(), &expected);
        }
        assert_eq!(list(&out.losses()), "");
    });
}

#[test]
fn sites_picks_calls_by_file_and_line() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder());
        let (warn, debug) = (ERROR_LINE + 1, ERROR_LINE + 3);
        for (sites, expected) in [
            (format!("lines.rs:{warn}"), "warn 0\n"),
            (
                format!("src/lines.rs:{warn}-{debug}, flow.rs"),
                "warn 0\ninfo 0\ndebug 0\n0\n",
            ),
            (format!("!lines.rs:{warn}.."), "error 0\n0\n"),
            ("flow.rs".into(), "0\n"),
        ] {
            out.clear();
            rig.logger.set_sites(sites.parse().unwrap()).unwrap();
            rig.run(1, 1, &kernel!(lines::levels())).unwrap();
            rig.run(1, 1, &kernel!(flow::phases(1))).unwrap();
            assert_eq!(out.text(), expected, "{sites}");
        }
    });
}

#[test]
fn a_limit_keeps_ten_of_a_million_and_counts_the_rest() {
    shared(|| {
        let (grid, (rig, out)) = (scaled(4000, 400), Rig::capturing(builder().limit(10)));
        for _ in 0..2 {
            out.clear();
            rig.run(grid, 250, &kernel!(lines::tagged(1))).unwrap();
            let (losses, held) = (out.losses(), u64::from(grid) * 250 - 10);
            assert_eq!(
                (out.records().len(), losses.len(), lost(&losses)),
                (10, 1, held),
                "{}",
                list(&losses)
            );
            assert_eq!(losses[0].cause(), LossCause::Limit);
            assert_contains(
                &losses[0],
                &[",990 records held back", "lines.rs", "GPRINT_LIMIT"],
            );
        }
    });
}

#[test]
fn a_limit_holds_for_each_site_and_can_be_lifted() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder());
        for (limit, kept) in [
            (Some(3), 3),
            (Some(0), 0),
            (None, 100),
            (Some(100), 100),
            (Some(33), 33),
        ] {
            out.clear();
            rig.logger.set_limit(limit).unwrap();
            rig.run(2, 50, &kernel!(lines::letter_then_index()))
                .unwrap();
            let letters = out.text().matches('a').count() as u64;
            let counts = (letters, out.records().len() as u64, lost(&out.losses()));
            assert_eq!(counts, (kept, 2 * kept, 200 - 2 * kept), "{limit:?}");
        }
    });
}

#[test]
fn a_loss_names_sites_that_never_wrote_a_record() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder().limit(0));
        rig.run(2, 50, &kernel!(lines::letter_then_index()))
            .unwrap();
        let counts = out.losses()[0]
            .sites()
            .map(|site| site.1)
            .collect::<Vec<_>>();
        assert_eq!(counts, [100, 100]);
    });
}

#[test]
fn only_dbg_and_asserts_evaluate_their_arguments_when_filtered() {
    shared(|| {
        for (filtered, expected) in [
            (builder(), [1, 1, 1, 1]),
            (builder().level(LevelFilter::Warn), [0, 1, 1, 1]),
            (builder().focus("thread=1".parse().unwrap()), [0, 0, 1, 1]),
            (builder().sites("!lines.rs".parse().unwrap()), [0, 0, 1, 1]),
            (builder().limit(0), [0, 0, 1, 1]),
        ] {
            let ((rig, _), counts) = (Rig::capturing(filtered), pinned_mut(&[0; 4]));
            rig.run(1, 1, &kernel!(lines::side_effects(counts.as_mut_ptr())))
                .unwrap();
            assert_eq!(counts, expected);
        }
    });
}

#[test]
fn variables_filter_with_no_rebuild() {
    let warn = format!("lines.rs:{}", ERROR_LINE + 1);
    let cases: [&[_]; 3] = [
        &[
            ("GPRINT_FOCUS", "Block=1 thread=0..2"),
            ("GPRINT_LEVEL", "ERROR"),
            ("GPRINT_ORDER", "thread"),
        ],
        &[
            ("GPRINT_SITES", &warn),
            ("GPRINT_LIMIT", " 2 "),
            ("GPRINT_PREFIX", "1"),
        ],
        &[("GPRINT_SITES", "absent.rs")],
    ];
    let outputs = Children::with_variables(&cases).run(|_| {
        Rig::new(Logger::builder().stdout())
            .run(2, 4, &kernel!(lines::levels()))
            .unwrap();
    });
    let expected =
        "ERROR block 1 thread 0: error 4\nplain 4\nERROR block 1 thread 1: error 5\nplain 5\n";
    assert_eq!((&*outputs[0].stdout, &*outputs[0].stderr), (expected, ""));
    let prefixed = outputs[1]
        .stdout
        .lines()
        .map(|line| line.contains(&format!("{warn} block")));
    assert_eq!(
        prefixed.collect::<Vec<_>>(),
        [true; 2],
        "{}",
        outputs[1].stdout
    );
    assert_contains(&outputs[1].stderr, &["6 records held back"]);
    assert_eq!(outputs[2].stdout, "");
    assert_contains(&outputs[2].stderr, &["GPRINT_SITES matches no log call"]);
}

#[test]
fn a_mistyped_variable_shows_the_right_form() {
    let mistakes = [
        (("GPRINT_FOCUS", "blok=0"), "block=0 thread=0..4"),
        (("GPRINT_SITES", "40"), "lib.rs:40"),
        (("GPRINT_LIMIT", "ten"), "number"),
        (("GPRINT_LEVEL", "loud"), "warn"),
        (("GPRINT_RING", "big"), "64M"),
        (("GPRINT_MEMORY", "host"), "mapped"),
        (("GPRINT_OVERFLOW", "drop"), "keep-first"),
        (("GPRINT_ORDER", "sorted"), "arrival"),
        (("GPRINT_TIMEOUT", "soon"), "ms"),
    ];
    let cases = mistakes
        .each_ref()
        .map(|(setting, _)| std::slice::from_ref(setting));
    Children::with_variables(&cases).run(|case| {
        let (((variable, text), form), error) = (mistakes[case], Logger::new().unwrap_err());
        assert!(matches!(error, Error::Variable { .. }), "{error}");
        assert_contains(error, &[variable, text, form]);
    });
}
