use gprint_device::compat::thread;
use gprint_device::{Format, View, gdebug, gprintln, gsave};
use serde_json::Value;

use crate::{Desk, EVERY_COMMAND, Ran, launch};

#[derive(Format)]
struct Point {
    x: f32,
    hit: Option<bool>,
}

#[derive(Format)]
enum Shape {
    Dot,
    Line(u8),
}

/// Runs a command with a condition, which may have spaces.
fn with(desk: &Desk, arguments: &str, condition: &str) -> Ran {
    desk.run(&format!(
        "{arguments} --where {}",
        condition.replace(' ', "~")
    ))
}

/// Checks which records of the dump `run` each condition picks, by the first word of their messages.
#[track_caller]
fn picks(desk: &Desk, cases: &[(&str, &str)]) {
    for (condition, expected) in cases {
        let ran = with(desk, "show run --order thread", condition);
        let words = ran.stdout.lines().filter_map(|line| line.split(' ').next());
        let picked = words.collect::<Vec<_>>().join(" ");
        let is_quiet = ran.stderr.is_empty() || expected.is_empty();
        assert!(
            ran.code == 0 && is_quiet && picked == *expected,
            "{condition}: {ran:?}"
        );
    }
}

fn values() -> Desk {
    let desk = Desk::new();
    desk.dump("run", 1, 4, || {
        let i = thread::index() as usize;
        let x = [0.1, -2.5, f32::NAN, f32::INFINITY][i];
        let (big, y) = (u64::MAX - i as u64, [10i64, 20, -(1 << 62) - 1, 40]);
        let hit = (i < 2).then_some(i == 0);
        let (point, name) = (Point { x, hit }, ["a b", "é", "", "//"][i]);
        let shape = if i == 1 { Shape::Line(7) } else { Shape::Dot };
        gprintln!(
            "{i} {x} {big} {} {} {point:?} {name} {shape:?}",
            y[i],
            i + 1
        );
        (i == 3).then(|| gprintln!("other {:?}", (i, 'c')));
    });
    desk
}

#[test]
fn tests_arguments_and_fields() {
    picks(
        &values(),
        &[
            ("i >= 1 && !is_finite(x)", "2 3"),
            ("x.is_nan() || isInf(x)", "2 3"),
            ("x == 0.1", "0"),
            ("x != 0.1", "1 2 3"),
            ("x<-1", "1"),
            ("-x > 2 && abs(x) * 2 == 5", "1"),
            ("x > 1e300", "3"),
            ("i % 2 == 1 && i & 2 == 0 || 1 << i == 0x8", "1 3"),
            ("y[i] / 20 == 1", "1"),
            ("arg(\"i + 1\") == 3", "2"),
            ("point.x < 0.0f", "1"),
            ("point.hit", "0"),
            ("!point.hit", "1"),
            ("has(point) && !has(point.hit)", "2 3"),
            ("name == \"a b\" || name == 'é' || name == \"//\"", "0 1 3"),
            ("name.len() == 0", "2"),
            ("shape == \"Line\" && shape.Line.0 == 7", "1"),
            ("!(i < 3)", "3"),
            ("i == 0 || (i, 'c').1 == 'c'", "0 other"),
        ],
    );
}

#[test]
fn integers_of_64_bits_are_exact() {
    picks(
        &values(),
        &[
            ("big == 18446744073709551614", "1"),
            ("big > 0xffff_ffff_ffff_fffd", "0 1"),
            (
                "big + i == 18_446_744_073_709_551_615 && big > -1",
                "0 1 2 3",
            ),
            ("big < 18446744073709551616.0", "0 1 2 3"),
            ("y[i] == -4611686018427387905", "2"),
            ("y[i] == -4611686018427387904.0", ""),
        ],
    );
}

#[test]
fn tests_the_thread_s_place() {
    let desk = Desk::new();
    desk.dump("run", (2, 2), (20, 2), || {
        gprintln!("{}", thread::index());
        let lane = 99;
        (thread::index() == 1).then(|| gprintln!("own {lane}"));
    });
    picks(
        &desk,
        &[
            ("warp == 1 && lane == 2 && block == 0", "34 114"),
            (
                "thread == 3 && threadIdx.y == 1 && block.x + block.y == 2",
                "143",
            ),
            ("global == 25 && global.y == 2 && launch == 0", "125"),
            ("lane == 99", "own"),
            ("place.lane == 1 && global.x == 1 && global.y == 0", "1 own"),
        ],
    );
}

#[test]
fn a_list_passes_if_any_element_does() {
    let desk = Desk::new();
    desk.dump("run", 1, 3, || {
        let i = thread::index() as usize;
        let data = [[1.0, 5.0, 0.0, 0.0], [0.0, f32::NAN, 3.0, 0.0], [0.0; 4]][i];
        let (list, tile) = (&data[..4 - 2 * i], View::col_major(&data, [2, 2]));
        let pairs = [(1, i), (2, 0)];
        gprintln!("{i} {list:?} {tile:?} {pairs:?}");
        (i == 1).then(|| gsave!("y", &data));
    });
    picks(
        &desk,
        &[
            ("!is_finite(list)", "1"),
            ("tile[] > 2 && tile[] < 4", "1"),
            ("is_nan(tile[1, 0]) && tile[0][1] == 3", "1"),
            ("tile[1] == 5", "0"),
            ("list[2] == 0", "0"),
            ("len(list) == 0 && tile.len() == 2 && !has(list)", "2"),
            ("pairs.0 == pairs.1", "1"),
            ("name == \"y\" && is_nan(data)", "save"),
        ],
    );
}

#[test]
fn every_command_takes_it_and_lists_the_names_for_one_that_is_unknown() {
    let desk = values();
    desk.dump("sound", 1, 1, || gprintln!("{only_here}", only_here = 1));
    for command in EVERY_COMMAND
        .into_iter()
        .chain(["show -f", "export -f npy"])
    {
        for (condition, name) in [("i == 0 || bin > 1", "bin"), ("point.z > 1", "point.z")] {
            let ran = with(&desk, &format!("{command} run"), condition);
            let message = format!("names `{name}`, which no record has; the names are ");
            let lists = ["point.x", "y[i]", "lane"].map(|known| ran.stderr.contains(known));
            assert!(
                ran.code == 2 && ran.stderr.contains(&message) && lists == [true; 3],
                "{ran:?}"
            );
        }
    }
    assert_eq!(desk.files(), ["run", "sound"]);
    assert_eq!(
        with(&desk, "export run -f csv", "i < 2")
            .stdout
            .lines()
            .count(),
        3
    );
    assert_eq!(
        with(&desk, "export run -w i==3", "i < 2")
            .stdout
            .lines()
            .count(),
        3
    );
    assert!(
        with(&desk, "stats run", "i < 2")
            .stdout
            .contains("2 records from 1 site")
    );
    assert_eq!(with(&desk, "diff run run", "i < 2").code, 0);
    assert_eq!(with(&desk, "diff run run", "i > 9").code, 2);
    // A name counts whichever dump has it, and whatever the other filters say.
    assert_eq!(
        with(&desk, "show run sound", "only_here == 1").stdout,
        "sound: 1\n"
    );
    assert_eq!(with(&desk, "show run --block 9", "i == 0").code, 0);
}

#[test]
fn what_can_t_be_decided_is_told_and_gives_no_verdict() {
    let desk = Desk::new();
    let mut data = vec![0.0f32; 70_000];
    data[69_999] = f32::NAN;
    desk.dump("run", 1, 2, || {
        let list = &data[[0, 69_999][thread::index() as usize]..];
        gprintln!("{list:?}");
    });
    let ran = with(&desk, "stats run --json", "is_nan(list)");
    assert!(
        ran.stdout.starts_with(r#"{"records":1,"complete":false"#),
        "{ran:?}"
    );
    assert!(ran.stderr.contains("left out 1 record") && ran.stderr.contains("cut short"));
    assert_eq!(with(&desk, "diff run run", "is_nan(list)").code, 2);

    let desk = values();
    let ran = with(&desk, "show run", "6 / i == 3");
    assert!(
        ran.stdout.starts_with("2 ") && ran.stderr.contains("divided by zero"),
        "{ran:?}"
    );
    for mistake in [
        "name > 3",
        "i",
        "!i",
        "x & 1 == 0",
        "big << 100 > 0",
        "is_nan(name)",
    ] {
        let ran = with(&desk, "show run", mistake);
        assert!(
            ran.code == 2 && ran.stderr.contains("for any record"),
            "{mistake}: {ran:?}"
        );
    }
}

#[test]
fn mistakes_and_huge_conditions_are_refused() {
    let desk = values();
    let deep = |open: &str, close: &str| {
        let times = 4090 / (open.len() + close.len());
        format!("{}i{}", open.repeat(times), close.repeat(times))
    };
    for (condition, cause) in [
        ("i = 1", "as in Rust"),
        ("0 < i < 3", "chained"),
        ("(i > 1", "bracket"),
        ("x == i // 2", "`//` is no operator"),
        ("i > 1,000", "as in Rust"),
        ("i < 10k", "found `10k`"),
        ("x == NaN", "is_nan"),
        ("sqrt(x) > 1", "names `sqrt(x)`"),
        (&"i".repeat(4097), "at most 4096 bytes"),
        (&deep("(", ")"), "at most 256 deep"),
        (&deep("{", "}"), "no record has"),
        (&deep("|i|", ""), "no record has"),
        (&deep("!", ""), "at most 256 deep"),
        (&deep("", "+1"), "at most 256 deep"),
        (&deep("", ".x"), "no record has"),
        (&format!("i as {}", &deep("&", "")[5..]), "no record has"),
    ] {
        let ran = with(&desk, "show run", condition);
        assert!(
            ran.code == 2 && ran.stderr.contains(cause),
            "{condition:.40}: {ran:?}"
        );
    }
}

#[test]
fn a_solver_s_first_nan_is_traced_to_its_step_thread_and_value() {
    let desk = Desk::new();
    let logger = desk.builder("run").build().unwrap();
    for step in 0..10 {
        launch(&logger, 2, 64, || {
            let rate = if thread::index() == 101 { 0.15 } else { 0.05 };
            let density = 1.0 - rate * f64::from(step);
            gdebug!("{density} {speed}", speed = density.sqrt());
        });
    }
    drop(logger);
    let stats: Value = serde_json::from_str(&desk.stdout("stats run --json")).unwrap();
    assert_eq!(stats["sites"][0]["arguments"][1]["first_nan"]["launch"], 7);
    let ran = with(
        &desk,
        "show run",
        "launch == 7 && is_nan(speed) && warp == 1 && lane == 5",
    );
    assert_eq!(
        ran.stdout,
        "DEBUG block 1 thread 37: -0.050000000000000044 NaN\n"
    );
}

#[test]
fn the_names_that_an_error_lists_can_be_used() {
    let desk = Desk::new();
    desk.dump("run", 1, 1, || {
        let (x, the_width_of_the_matrix_in_elements) = ([1.0f32; 4], 2);
        gsave!("a", &x[..2]);
        gsave!(
            "b",
            View::row_major(&x, [2, the_width_of_the_matrix_in_elements])
        );
        gprintln!("{:?}", Point { x: x[0], hit: None });
    });
    let listed = with(&desk, "show run", "typo").stderr;
    for name in [
        "&x[..2]",
        "View::row_major(&x,[2,the_width_of_the_matrix_in_elements])",
        "Point{x:x[0],hit:None}.x",
    ] {
        assert!(listed.replace(' ', "").contains(name), "{name}: {listed}");
        let ran = with(&desk, "show run", &format!("{name} == 1"));
        assert_eq!(ran.stdout.lines().count(), 1, "{name}: {ran:?}");
    }
}

#[test]
fn only_an_enum_is_compared_by_its_name() {
    let desk = Desk::new();
    desk.dump("run", 1, 1, || {
        let (point, ip) = (Point { x: 0.0, hit: None }, std::net::IpAddr::from([1; 4]));
        gprintln!("{point:?} {ip}");
    });
    for condition in ["point == \"Point\"", "ip != \"1.1.1.1\""] {
        let ran = with(&desk, "show run", condition);
        assert!(
            ran.code == 2 && ran.stderr.contains("name a field"),
            "{ran:?}"
        );
    }
}

#[test]
fn conditions_as_c_and_python_programmers_type_them() {
    let desk = Desk::new();
    desk.dump("run", 1, 4, || {
        let i = gprint_device::compat::thread::index_1d();
        let x = [0.5f32, -1.0, f32::NAN, 1e11][i as usize];
        gprint_device::gprintln!("{i} {x} {}", "a .5 and");
    });
    for (condition, wanted) in [
        ("x==.5", "0"),
        ("x==-1.f", "1"),
        ("x==5.E-1F", "0"),
        ("i==2U||i==0x3ULL", "23"),
        ("fabsf(x)==1.", "1"),
        ("std::isnan(x)", "2"),
        ("np.isnan(x)~or~math.fabs(x)==1", "12"),
        ("not~i<2~and~i!=3", "2"),
        ("(i==1)==True~and~not~(not~x<0)", "1"),
        ("x==100000000000", "3"),
        ("x<100000000000", "01"),
        (r#"i==0&&arg("\"a~.5~and\"")=="a~.5~and""#, "0"),
        (r#"i==1&&arg("\"a~.5~and\"")=='a~.5~and'"#, "1"),
        ("i==NULL", "0"),
    ] {
        let shown = desk.stdout(&format!("show run --where {condition}"));
        let threads: String = shown.lines().map(|line| &line[..1]).collect();
        assert_eq!(threads, wanted, "{condition}");
    }
}
