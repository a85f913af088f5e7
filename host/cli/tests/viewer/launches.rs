//! Kernels, their launches, warps and lanes in every command, and how `diff` pairs launches.

use gprint::Logger;
use gprint_device::compat::thread;
use gprint_device::{gprintln, gsave, gwarn};
use serde_json::{Value, json};

use crate::{Desk, launch};

/// A launch whose kernel is known, if `name` is not empty.
fn launch_as(logger: &Logger, name: &str, threads: u32, kernel: impl Fn() + Sync) {
    if name.is_empty() {
        return launch(logger, 1, threads, kernel);
    }
    // SAFETY: the kernel is `Sync`, so it has no data race.
    unsafe { logger.emulate_named(name, 1, threads, kernel) }.unwrap();
}

/// Each letter is a launch: `s` a step, `S` a step that is off by one, `c` a check that warns, and `.` a
/// step that logs nothing.
fn record(desk: &Desk, name: &str, script: &str, are_known: bool) {
    let (logger, mut x) = (desk.builder(name).build().unwrap(), 0);
    for letter in script.chars() {
        let kernel = if letter == 'c' { "check" } else { "step" };
        x += u32::from(letter == 's' || letter == 'S');
        let x = x + u32::from(letter == 'S');
        launch_as(
            &logger,
            if are_known { kernel } else { "" },
            2,
            || match letter {
                'c' => gwarn!("large"),
                '.' => {}
                _ => gprintln!("x is {x}"),
            },
        );
    }
}

#[test]
fn every_command_takes_and_shows_kernels_warps_and_lanes() {
    let desk = Desk::new();
    let logger = desk.builder("run").build().unwrap();
    for step in 0..4 {
        launch_as(&logger, "step", 64, || {
            let x = if (step, thread::index_1d()) == (3, 37) {
                f32::NAN
            } else {
                1.0
            };
            (step >= 2).then(|| gprintln!("x is {x}"));
        });
    }
    drop(logger);
    for filter in [
        "--kernel step#3 --warp 1 --lane 5",
        "--launch step#3 --warp 1 --lane 5",
        "--launch 0,3 --where replay==0&&global==37",
        "--focus launch=3~thread=37",
        "-k STEP#3.. --lane 5 --thread 32..",
        "--focus kernel=step~launch=3~warp=1~lane=5",
        r#"--where kernel=="step"&&kernel_launch==3&&warp==1&&lane==5"#,
    ] {
        let shown = desk.stdout(&format!("show run -p {filter}"));
        let (_, line) = shown.split_once(' ').unwrap();
        assert_eq!(line, "step#3 block 0 thread 37: x is NaN\n", "{filter}");
    }
    desk.refuses("show run --lane 32", "lanes end at 31");
    assert!((desk.stdout("show run -p --fold")).contains(" step#2 block 0 thread 0-63 "));
    let stats = desk.stdout("stats run --by-launch");
    for part in ["first NaN: x, step#3 block 0 thread 37", "\n  step#2 "] {
        assert!(stats.contains(part), "{stats}");
    }
    let stats: Value = serde_json::from_str(&desk.stdout("stats run --json")).unwrap();
    let nan = &stats["sites"][0]["arguments"][0]["first_nan"];
    let place = ["kernel", "kernel_launch", "warp", "lane"].map(|key| &nan[key]);
    assert_eq!(json!(place), json!(["step", 3, 1, 5]));
    let csv = desk.stdout("export run -f csv --where is_nan(x)");
    assert!(
        csv.ends_with("\"x is NaN\",\"step\",3,1,5,0,NaN\n"),
        "{csv}"
    );
}

#[test]
fn an_extra_launch_of_another_kernel_shifts_nothing() {
    for are_known in [false, true] {
        let desk = Desk::new();
        for script in ["ssss", "scsss", "scscss", "scssS"] {
            record(&desk, &script.replace('S', "-"), script, are_known);
        }
        for (runs, part) in [
            (
                "ssss scsss",
                "The sites that both runs have agree, in 8 records",
            ),
            ("scsss scscss", "they differ in 2 records from 2 threads"),
            (
                "ssss scss-",
                if are_known {
                    "step#3 block 0 thread 0:\n  x: 4 against 5\n"
                } else {
                    "(launch 4 in scss-):\n  x: 4 against 5\n"
                },
            ),
        ] {
            let ran = desk.run(&format!("diff {runs}"));
            assert!(ran.code == 1 && ran.stdout.contains(part), "{ran:?}");
        }
        // The second run's unnamed launch 4 is the partner of launch 3, and so is not picked.
        let ran = desk.run(&format!(
            "diff scsss scscss --launch {}",
            4 - u32::from(are_known)
        ));
        let note = "What scsss logs in launch 4, scscss logs in launch 5";
        assert_eq!(
            (ran.code, ran.stdout.contains(note)),
            (i32::from(!are_known), !are_known),
            "{ran:?}"
        );
    }
}

#[test]
fn spaces_in_a_templates_name_make_no_difference() {
    let desk = Desk::new();
    for (dump, name) in [("a", "step<float,2>"), ("b", "step< float, 2 >")] {
        launch_as(&desk.builder(dump).build().unwrap(), name, 1, || {
            gprintln!("one")
        });
    }
    desk.stdout("diff a b");
    for filter in [
        "--launch 9,step<float,~2>#0",
        "--kernel step<float,2>",
        "--focus launch=step<float,~2>#0",
    ] {
        assert_eq!(desk.stdout(&format!("show b {filter}")), "one\n");
    }
}

#[test]
fn what_only_one_runs_filter_hid_is_a_doubt() {
    let desk = Desk::new();
    for (dump, focus) in [("all", "*"), ("first", "thread=0")] {
        let logger = desk
            .builder(dump)
            .focus(focus.parse().unwrap())
            .build()
            .unwrap();
        launch(&logger, 1, 2, || gprintln!("one"));
    }
    desk.refuses("diff all first", "only one run was recorded with filters");
}

#[test]
fn kernels_that_race_are_told_apart() {
    for are_known in [false, true] {
        let desk = Desk::new();
        record(&desk, "a", "scsc", are_known);
        record(&desk, "b", "cssc", are_known);
        let ran = desk.run("diff a b");
        let note = match are_known {
            true => {
                "step#0 came before check#0 in a, but their partners came as check#0 and then step#0 in b"
            }
            false => {
                "launch 0 came before launch 1 in a, but their partners came as launch 0 and then launch 1 in b"
            }
        };
        // Unnamed launches that are made in another order have other numbers.
        assert!(
            ran.code == i32::from(!are_known) && ran.stderr.contains(note),
            "{ran:?}"
        );
        assert_eq!(desk.run("diff a b --strict-order").code, 1);
    }
}

#[test]
fn the_same_line_from_another_step_is_a_difference() {
    let desk = Desk::new();
    record(&desk, "early", "s.", true);
    record(&desk, "late", ".s", true);
    record(&desk, "unknown", ".s", false);
    let ran = desk.run("diff early late");
    assert!(ran.code == 1 && ran.stdout.contains(" step#"), "{ran:?}");
    assert_eq!(desk.stdout("diff late unknown"), "");
    desk.refuses("diff early unknown", "don't count launches alike");
    record(&desk, "unknown-early", "s.", false);
    assert_eq!(desk.run("diff unknown-early unknown").code, 1);
}

#[test]
fn a_launch_has_one_number_whatever_the_run_hid() {
    for (are_known, title) in [(false, "launch 3"), (true, "step#3")] {
        let desk = Desk::new();
        for (name, focus) in [("all", "all"), ("some", "launch=3")] {
            let builder = desk.builder(name).focus(focus.parse().unwrap());
            let logger = builder.build().unwrap();
            for x in 0..5 {
                launch_as(&logger, if are_known { "step" } else { "" }, 1, || {
                    gprintln!("x is {x}");
                    gsave!("y", [x]);
                });
            }
        }
        let shown = desk.run("show some").stdout;
        assert_eq!(desk.stdout("show all --launch 3"), shown);
        assert!(shown.starts_with("x is 3\n"), "{shown}");
        let stats = desk.run("stats some --by-launch").stdout;
        assert!(stats.contains(&format!("\n  {title} ")), "{stats}");
        assert_eq!(desk.run("diff all some --launch 3 --strict-order").code, 0);
        let files = ["all --launch 3", "some"].map(|run| {
            let saved = desk
                .run(&format!("export {run} -f npy -o {}.out", &run[..3]))
                .stdout;
            saved[8..].to_owned()
        });
        assert!(
            files[0] == files[1] && files[0].contains("launch3_"),
            "{files:?}"
        );
    }
}

#[test]
fn empty_runs_that_hid_records_are_not_the_same() {
    let desk = Desk::new();
    let focused = desk.builder("hidden").focus("block=9".parse().unwrap());
    launch(&focused.build().unwrap(), 1, 1, || gprintln!("line"));
    desk.dump("silent", 1, 1, || {});
    desk.add_fault("silent", "lost", 1, 1, "CUDA_ERROR_ILLEGAL_ADDRESS");
    desk.refuses("diff hidden hidden", "may have hidden some");
    desk.refuses("diff silent hidden", "may have hidden some");
    desk.refuses("diff lost lost", "records are missing");
}
