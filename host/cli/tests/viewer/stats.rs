use gprint_device::compat::thread;
use gprint_device::{Format, View, gprintln, gsave};
use serde_json::{Value, json};

use crate::Desk;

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
    let first_nan =
        json!({"source": "run", "launch": 0, "block": [1, 0, 0], "thread": [5, 0, 0], "index": []});
    let mean = f64::from((1..96).sum::<i32>() - 37 - 70) / 93.0;
    let x = json!({"name": "point.x", "type": "f32", "count": 96, "min": 1.0, "max": 95.0, "mean": mean, "nan": 2, "inf": 1, "first_nan": first_nan});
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
