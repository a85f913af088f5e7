//! `diff --key`, and `show --before` and `--after`.

use gprint_device::compat::thread;
use gprint_device::{gprint, gprintln};

use crate::{Desk, launch};

fn cell(row: u32, column: u32, wrong: Option<u32>) {
    let value = (10 * row + column) as f32 + f32::from(wrong == Some(column));
    gprintln!("cell {row} {column} is {value}");
}

/// A desk with `loop`, a serial run over 3 rows of 4 cells.
fn with_reference() -> Desk {
    let desk = Desk::new();
    desk.dump("loop", 1, 1, || {
        (0..12).rev().for_each(|i| cell(i / 4, i % 4, None))
    });
    desk
}

#[test]
fn records_are_paired_by_key_whatever_the_launches_shapes() {
    let desk = with_reference();
    for (name, wrong) in [("right", None), ("wrong", Some(2))] {
        let logger = desk.builder(name).build().unwrap();
        (0..3).for_each(|row| launch(&logger, 2, 2, || cell(row, thread::index_1d(), wrong)));
    }
    desk.stdout("diff right loop --key row,~column");
    let ran = desk.run("diff wrong loop --key row,column");
    assert_eq!(ran.code, 1);
    let parts = [
        "The runs part at row=0, column=2:\n  value: 3.0 against 2.0",
        "launch 0 block 1 thread 0: cell 0 2 is 3\n",
        "at 3 keys of 12.\n",
    ];
    assert!(
        parts.iter().all(|part| ran.stdout.contains(part)),
        "{ran:?}"
    );
    desk.stdout("diff wrong loop --key row,column --abs 1");
    desk.stdout("diff wrong loop --key row,column --block 0");
    assert!(
        desk.run("diff wrong loop --key row,column --launch 2")
            .stdout
            .contains("row=2, column=2")
    );
    desk.refuses(
        "diff wrong loop --key row,column --launch 7",
        "nothing was compared",
    );
}

#[test]
fn missing_repeated_and_unknown_keys_are_said() {
    let desk = with_reference();
    desk.dump("short", 1, 10, || {
        cell(thread::index_1d() / 4, thread::index_1d() % 4, None)
    });
    let ran = desk.run("diff short loop --key row,column");
    assert!(
        ran.code == 1
            && ran
                .stdout
                .starts_with("Only in loop: 2 keys, first row=2, column=2:"),
        "{ran:?}"
    );
    desk.refuses(
        "diff loop loop --key row",
        "loop has several records for 3 keys, first row=0",
    );
    desk.refuses("diff loop loop --key row,col", "(row, column, value)");

    let logger = desk.builder("lossy").limit(5).build().unwrap();
    launch(&logger, 1, 12, || {
        cell(thread::index_1d() / 4, thread::index_1d() % 4, None)
    });
    drop(logger);
    desk.refuses("diff lossy loop --key row,column", "only loop has 7 keys");
}

#[test]
fn no_filter_hides_a_key_that_the_kernel_skipped() {
    let desk = with_reference();
    let logger = desk.builder("short").build().unwrap();
    (0..3).for_each(|row| {
        launch(&logger, 1, 4 - row / 2, || {
            cell(row, thread::index_1d(), None)
        })
    });
    drop(logger);
    for runs in ["short loop", "loop short"] {
        let ran = desk.run(&format!("diff {runs} --key row,column --where row==2"));
        let wanted = "Only in loop: 1 key, first row=2, column=3:";
        assert!(ran.code == 1 && ran.stdout.starts_with(wanted), "{ran:?}");
        desk.stdout(&format!("diff {runs} --key row,column --where row==1"));
    }
    let lacking = "lack 1 key of loop, first row=2, column=3";
    desk.refuses("diff short loop --key row,column --launch 2", lacking);

    // Each launch is to log every cell.
    let logger = desk.builder("steps").build().unwrap();
    let each = || cell(thread::index_1d() / 4, thread::index_1d() % 4, None);
    [12, 11]
        .into_iter()
        .for_each(|threads| launch(&logger, 1, threads, each));
    drop(logger);
    desk.stdout("diff steps loop --key row,column --launch 0");
    desk.refuses("diff steps loop --key row,column --launch 1", lacking);
}

#[test]
fn a_value_is_picked_in_either_run_and_a_focus_is_no_difference() {
    let desk = with_reference();
    let each = |wrong| cell(thread::index_1d() / 4, thread::index_1d() % 4, wrong);
    desk.dump("wrong", 1, 12, || each(Some(3)));
    let ran = desk.run("diff loop wrong --key row,column --where value==4");
    assert!(
        ran.code == 1 && ran.stdout.contains("value: 3.0 against 4.0"),
        "{ran:?}"
    );

    let focused = desk.builder("focused").focus("thread=0".parse().unwrap());
    launch(&focused.build().unwrap(), 1, 12, || each(None));
    desk.refuses(
        "diff focused loop --key row,column",
        "recorded with filters",
    );
}

#[test]
fn a_match_comes_with_its_own_threads_neighbours() {
    let desk = Desk::new();
    desk.dump("run", 1, 3, || {
        for step in 0..9 {
            let x = 10 * thread::index_1d() + step;
            if step == 0 {
                gprint!("start {x}")
            } else {
                gprintln!("{x}")
            }
        }
    });
    let shown = |options: &str| {
        let text = desk.stdout(&format!("show run {options}"));
        let short = |line: &str| line[..1].to_owned() + line.rsplit(": ").next().unwrap();
        Vec::from_iter(text.lines().map(short)).join(",")
    };
    assert_eq!(
        shown("--where x==11||x==13||x==18 --before 2 --after 1"),
        " start 10,>11, 12,>13, 14,---, 16, 17,>18"
    );
    assert_eq!(
        shown("--where x==8||x==20 -A 1 -B 1"),
        " 7,>8,---,>start 20, 21"
    );
    desk.refuses("show run --before 1 --fold", "cannot be used with");
}
