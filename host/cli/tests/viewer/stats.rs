use gprint_device::compat::thread;
use gprint_device::{Format, View, gprintln, gsave};
use serde_json::{Value, json};

use crate::{Desk, launch};

#[derive(Format)]
struct Point {
    x: f32,
    hit: Option<bool>,
}

fn kernel() {
    let i = thread::index_1d();
    let x = match i {
        37 | 70 => f32::NAN,
        0 => f32::NEG_INFINITY,
        _ => i as f32,
    };
    let (point, big) = (
        Point {
            x,
            hit: (i < 4).then_some(i == 0),
        },
        u64::MAX - u64::from(i),
    );
    gprintln!("{point:?} {big}");
    let data = [1.0, 2.0, x, 4.0];
    let tile = View::col_major(&data, [2, 2]);
    gsave!("tile", tile);
}

#[test]
fn sums_up_each_field_and_names_the_first_nan() {
    let desk = Desk::new();
    desk.dump("run", 3, 32, kernel);
    let stats: Value =
        serde_json::from_str(&desk.stdout("stats run --json --order thread")).unwrap();
    assert_eq!(
        (&stats["records"], &stats["complete"]),
        (&json!(192), &json!(true))
    );
    let at = |block: u32, thread: u32| {
        json!({"source": "run", "device": null, "launch": 0, "replay": 0, "kernel": null, "kernel_launch": null, "block": [block, 0, 0],
            "thread": [thread, 0, 0], "warp": 0, "lane": thread, "index": []})
    };
    let mean = f64::from((1..96).sum::<i32>() - 37 - 70) / 93.0;
    let x = json!({"name": "point.x", "type": "f32", "count": 96, "min": 1.0, "max": 95.0, "mean": mean, "nan": 2, "inf": 1, "first_nan": at(1, 5),
        "first_inf": at(0, 0), "min_at": at(0, 1), "max_at": at(2, 31)});
    let arguments = &stats["sites"][0]["arguments"];
    assert_eq!(arguments[0], x);
    assert_eq!(
        (&arguments[1]["name"], &arguments[1]["mean"]),
        (&json!("point.hit"), &json!(0.25))
    );
    assert_eq!(arguments[2]["min"], json!(u64::MAX - 95));

    let text = desk.stdout("stats run --order thread");
    let row = text.lines().nth(2).unwrap().split_whitespace();
    assert!(
        row.eq(["point.x", "f32", "96", "1.0", "95.0", "47.88172", "2", "1"]),
        "{text}"
    );
    assert!(
        text.contains("first NaN: tile[0, 1], launch 0 block 1 thread 5\n"),
        "{text}"
    );
    assert!(
        text.ends_with(" point.x, launch 0 block 1 thread 5\n"),
        "{text}"
    );
}

#[test]
fn sums_up_several_dumps_together() {
    let desk = Desk::new();
    desk.dump("clean", 1, 32, kernel);
    desk.dump("bad", 2, 32, kernel);
    let text = desk.stdout("stats clean bad");
    assert!(text.contains("192 records from 2 sites"), "{text}");
    assert!(text.ends_with("bad launch 0 block 1 thread 5\n"), "{text}");
}

fn stats(desk: &Desk, arguments: &str) -> Value {
    serde_json::from_str(&desk.stdout(&format!("stats --json {arguments}"))).unwrap()
}

#[test]
fn a_slice_that_was_cut_is_not_complete() {
    let desk = Desk::new();
    let mut data = vec![0.0f32; 100_000];
    data[70_000..].fill(f32::NAN);
    desk.dump("cut", 1, 1, || gprintln!("{:?}", &data[..]));
    assert_eq!(stats(&desk, "cut")["complete"], false);
    let text = desk.stdout("stats cut");
    assert!(text.contains("not complete: values are cut"), "{text}");
    desk.dump("saved", 1, 1, || gsave!("y", &data[..]));
    let saved = stats(&desk, "saved");
    assert_eq!(saved["complete"], true);
    assert_eq!(saved["sites"][0]["arguments"][1]["nan"], 30_000);
}

#[test]
fn the_mean_is_exact_and_within_the_range() {
    let desk = Desk::new();
    desk.dump("run", 1, 1, || {
        let large = [(1i64 << 62) + 100, -1 << 62];
        gprintln!("{large:?} {:?} {:?}", [0.1f64; 3], [0.1f32; 3]);
    });
    let arguments = &stats(&desk, "run")["sites"][0]["arguments"];
    let means = [0, 1, 2].map(|argument| arguments[argument]["mean"].as_f64());
    assert_eq!(means, [50.0, 0.1, 0.1].map(Some));
}

#[test]
fn says_where_the_min_the_max_and_the_first_inf_were() {
    let desk = Desk::new();
    desk.dump("run", 1, (2, 2), || {
        let (i, same) = (thread::index(), 7);
        let v = [
            [0.0, 0.0],
            [0.0, 9.0],
            [-9.0, f32::INFINITY],
            [9.0, f32::INFINITY],
        ][i as usize];
        // Thread 3 arrives first, and ties with thread 1 for the max.
        let log = || gprintln!("{same} {v:?}");
        (i == 3).then(log);
        thread::sync_threads();
        (i != 3).then(log);
    });
    for (order, max, inf) in [
        (
            "arrival",
            "v[0], launch 0 block 0 thread (1,1,0)",
            "(1,1,0)",
        ),
        ("thread", "v[1], launch 0 block 0 thread 1", "(0,1,0)"),
    ] {
        let text = desk.stdout(&format!("stats run --order {order}"));
        let inf = format!("v[1], launch 0 block 0 thread {inf}");
        let expected = [
            "  min: v[0], launch 0 block 0 thread (0,1,0)",
            &format!("  max: {max}"),
            &format!("  first Inf: {inf}"),
            "",
        ];
        assert!(text.lines().skip(4).take(4).eq(expected), "{text}");
        let last = text.lines().last().unwrap();
        assert!(last.starts_with("The first Inf of all: ") && last.ends_with(&inf));
    }
}

#[test]
fn gives_the_figures_of_each_launch() {
    let desk = Desk::new();
    let logger = desk.builder("run").build().unwrap();
    for scale in [1.0f32, 100.0, f32::INFINITY] {
        launch(&logger, 1, 3, || {
            let x = scale * thread::index_1d() as f32;
            gprintln!("{x}");
        });
    }
    drop(logger);
    let text = desk.stdout("stats run --by-launch");
    let table = "
  x         count  min    max   mean  NaN  Inf
  launch 0      3  0.0    2.0    1.0    0    0
  launch 1      3  0.0  200.0  100.0    0    0
  launch 2      3    -      -      -    1    2
";
    assert!(text.contains(table), "{text}");
    let launches = &stats(&desk, "run run --by-launch")["sites"][0]["arguments"][0]["launches"];
    assert_eq!(launches.as_array().unwrap().len(), 6);
    assert_eq!(
        (&launches[4]["launch"], &launches[4]["max"]),
        (&json!(1), &json!(200.0))
    );
    assert_eq!(launches[2]["first_inf"]["thread"], json!([1, 0, 0]));
    assert!(!desk.stdout("stats run --json").contains("launches"));
}

#[test]
fn a_nan_in_a_failed_assert_is_found_and_one_in_formatted_text_is_not_ruled_out() {
    let desk = Desk::new();
    desk.failing_dump("failed", 1, || gprint_device::gassert_eq!(f32::NAN, 1.0));
    let stats = desk.run("stats failed").stdout;
    assert!(
        stats.contains("first NaN: left, launch 0 block 0 thread 0"),
        "{stats}"
    );
    assert!(!desk.run("stats failed --block 1").stdout.contains("NaN"));
    desk.dump("text", 1, 1, || {
        gprintln!("{:?}", gprint_device::ViaDebug(&f32::NAN))
    });
    let stats = desk.stdout("stats text");
    assert!(
        stats.contains("not complete: numbers are not known"),
        "{stats}"
    );
}

#[test]
fn tiny_floats_are_numbers_in_every_command() {
    let desk = Desk::new();
    // Arrays of two E4M3: 1.5, and then -448 or NaN.
    let ty = [&[33][..], &2u64.to_le_bytes(), &[19]].concat();
    desk.crafted_record("a", &ty, &[0xFE3C]);
    desk.crafted_record("b", &ty, &[0x7F3C]);
    assert_eq!(desk.stdout("show a --where v==1.5"), "[1.5, -448.0]\n");
    let stats = desk.stdout("stats a b");
    let row = stats.lines().nth(2).unwrap().split_whitespace();
    assert!(
        row.take(7)
            .eq(["v[]", "f8e4m3", "4", "-448.0", "1.5", "-148.3333", "1"]),
        "{stats}"
    );
    assert!(
        desk.run("diff a b")
            .stdout
            .contains("v[1]: -448.0 against NaN")
    );
    assert!(desk.stdout("export b").contains(r#""v":[1.5,"NaN"]"#));
    desk.stdout("export a -o a.parquet");
    let file = std::fs::File::open(desk.path("a.parquet")).unwrap();
    let mut rows = parquet::file::reader::SerializedFileReader::new(file)
        .unwrap()
        .into_iter();
    let row = format!("{:?}", rows.next().unwrap().unwrap());
    assert!(row.contains("[Float(1.5), Float(-448.0)]"), "{row}");
}
