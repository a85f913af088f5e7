use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use gprint::Order;
use gprint::sink::Text;
use gprint_device::compat::thread;
use gprint_device::{
    gdbg, gdebug, gdisp, gerror, gfprintf, ginfo, gprint, gprintln, gsave, gtrace, gwarn,
};

use crate::{Desk, launch};

#[test]
fn gives_the_text_of_the_live_run() {
    for (order, fancy, options) in [
        (Order::Arrival, false, ""),
        (
            Order::Thread,
            true,
            " --order Thread --prefix --color ALWAYS",
        ),
    ] {
        let desk = Desk::new();
        let live = Text::new(File::create(desk.path("live")).unwrap());
        let builder = desk.builder("run").order(order);
        let logger = builder
            .sink(live.prefix(fancy).color(fancy))
            .build()
            .unwrap();
        for _ in 0..2 {
            launch(&logger, (2, 2), (5, 8), || {
                let i = gdbg!(thread::index());
                gprint!("{i}: ");
                gerror!("e");
                gwarn!("w");
                ginfo!("i");
                gdebug!("d");
                gtrace!("t");
                gprintln!("{:.2}\tµ", i as f32 / 3.0);
                gdisp!([[1, i], [3, 4]]);
                gsave!("a", [i; 3]);
                gfprintf!("%d left open", i);
            });
        }
        drop(logger);
        let live = fs::read_to_string(desk.path("live")).unwrap();
        assert!(live.lines().count() > 3000 && desk.stdout(&format!("show run{options}")) == live);
    }
}

#[test]
fn filters_as_people_type_them() {
    let desk = Desk::new();
    let logger = desk.builder("run").build().unwrap();
    // SAFETY: the kernel does nothing.
    unsafe { logger.emulate_named("blur, twice", 1, 1, || {}) }.unwrap();
    let line = line!() + 5;
    for (number, name) in ["Fill", "blur, twice"].iter().enumerate() {
        let kernel = || {
            gprint!("L{number} ");
            gprintln!("x[{}]", thread::index());
            gwarn!("careful");
        };
        // SAFETY: the kernel only reads.
        unsafe { logger.emulate_named(name, 2, (2, 2), kernel) }.unwrap();
    }
    drop(logger);
    let show = |options: &str| desk.stdout(&format!("show run --order thread {options}"));
    for options in [
        "--launch 1 --block 1 --thread 0,1 --text x[",
        "--launch BLUR,~twice -b 1~..~2 -t (0,~1,~0) -i -e X[",
        "--launch 1-9,12 --focus global=2,1 --text L",
        "--text L1~x[6]",
    ] {
        assert_eq!(show(options), "L1 x[6]\n", "{options}");
    }
    assert_eq!(show("-e x[1] -e x[2] --launch fill"), "L0 x[1]\nL0 x[2]\n");
    for options in ["--level Warn", &format!("--site show.rs:{line}")] {
        assert!(
            show(options)
                .lines()
                .map(|line| &line[..4])
                .eq(["WARN"; 16]),
            "{options}"
        );
    }
    assert!(
        desk.run("show run --block 2")
            .stderr
            .contains("pass none of its 48 records")
    );
    for options in [
        "--level loud",
        "--block -1",
        "--block 1,024",
        "--block 1~2",
        "--thread 1,2,3,4",
        "--site 40",
        "--launch 3-1",
        "--order time",
    ] {
        desk.refuses(&format!("show run {options}"), "expected");
    }
}

#[test]
fn folds_lines_with_their_threads() {
    let desk = Desk::new();
    desk.dump("run", 4, 40, || {
        let i = thread::index_1d();
        gprintln!("all");
        if i < 130 {
            gwarn!("in range");
        }
        if i < 20 && i % 3 != 2 {
            (0..2).for_each(|_| gprintln!("some"));
        }
        if i == 45 {
            gprintln!("one");
        }
    });
    let expected = "block 0-3 thread 0-39 (160 threads): all\n\
        WARN  block 0-2 thread 0-39; block 3 thread 0-9 (130 threads): in range\n\
        block 0 thread 0-1, 3-4, 6-7, 9-10, ... (14 threads, 28 times in all): some\n\
        block 1 thread 5: one\n";
    assert_eq!(desk.stdout("show run --fold --order thread"), expected);

    desk.dump("boxes", (2, 3), (4, 4, 3), || _ = gdbg!(7));
    let folded = desk.stdout("show boxes --fold");
    assert!(
        folded.starts_with("block (0-1,0-2,0) thread (0-3,0-3,0-2) (288 threads): ["),
        "{folded}"
    );
    assert!(
        folded.ends_with("] 7 = 7\n") && folded.lines().count() == 1,
        "{folded}"
    );
}

#[test]
fn spells_out_escapes_unless_raw() {
    let desk = Desk::new();
    desk.dump("run", 1, 1, || gprintln!("\x1b]0;{}\x07", "\u{9b}2J\r"));
    assert_eq!(desk.stdout("show run"), "\\u{1b}]0;\\u{9b}2J\\r\\u{7}\n");
    assert_eq!(desk.stdout("show run --raw"), "\x1b]0;\u{9b}2J\r\x07\n");
    assert!(!desk.stdout("stats run").contains(['\x1b', '\x07']));
}

#[test]
fn follows_several_programs_until_they_end() {
    let desk = Desk::new();
    let loggers = ["a", "b"].map(|name| desk.builder(name).build().unwrap());
    let mut viewer = desk
        .command("show -f a b")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(viewer.stdout.take().unwrap()).lines();
    for (step, (logger, name)) in [(1, "b"), (0, "a"), (1, "b")].into_iter().enumerate() {
        launch(&loggers[logger], 1, 1, || gprintln!("{step}"));
        assert_eq!(lines.next().unwrap().unwrap(), format!("{name}: {step}"));
    }
    drop(loggers);
    assert!(viewer.wait().unwrap().success() && lines.next().is_none());
}

#[test]
fn skips_a_damaged_chunk_with_one_warning() {
    let desk = Desk::new();
    let logger = desk.builder("run").build().unwrap();
    for word in ["first", "second", "third"] {
        launch(&logger, 1, 1, || gprintln!("{word}"));
    }
    drop(logger);
    let mut dump = fs::read(desk.path("run")).unwrap();
    let at = dump
        .windows(6)
        .position(|bytes| bytes == b"second")
        .unwrap();
    dump[at] ^= 1;
    fs::write(desk.path("run"), dump).unwrap();
    let ran = desk.run("show run");
    assert_eq!((ran.code, &*ran.stdout), (0, "first\nthird\n"));
    assert!(
        ran.stderr.lines().count() == 1 && ran.stderr.contains("damaged"),
        "{ran:?}"
    );
}
