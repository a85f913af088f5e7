use std::fs::{self, File};
use std::io::BufReader;

use gprint_device::compat::thread;
use gprint_device::{Complex, Format, View, gprintln, gsave, gwarn};
use parquet::file::reader::SerializedFileReader;
use serde_json::{Value, json};

use crate::Desk;

#[derive(Format)]
enum Shape {
    Dot,
    Disc { radius: f32 },
}

const TEXT: &str = "=1+1,\"a\"\n\x1b\u{2028}";

fn kernel() {
    let i = thread::index_1d();
    let (x, text) = ([-0.1f32, f32::NAN][i as usize], [TEXT, ""][i as usize]);
    let (wide, list) = (u64::MAX, &[1i8, -2][..2 - 2 * i as usize]);
    let shape = if i == 0 {
        Shape::Dot
    } else {
        Shape::Disc { radius: 2.0 }
    };
    gwarn!("{text}{x} {wide} {list:?} {shape:?}");
    if i == 1 {
        let x = i128::MIN;
        gprintln!("{x} {wide}");
    }
}

#[test]
fn json_lines_keep_types_and_text() {
    let desk = Desk::new();
    desk.dump("run", 1, 2, kernel);
    desk.dump("more", 1, 1, || {
        let (n, z, range) = (
            'n',
            Complex {
                re: 1.0,
                im: f64::INFINITY,
            },
            ..3u8,
        );
        let (pair, view) = (
            (Some(true), 8 as *const u8),
            View::col_major(&[1u8, 2, 3, 4], [2, 2]),
        );
        gprintln!("{} {} {z:?} {range:?} {pair:?} {view:?}", n, n);
    });
    let text = desk.stdout("export run more");
    assert!(!text.contains(['\x1b', '\u{2028}']));
    let lines: Vec<Value> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let values: Vec<_> = lines.iter().map(|line| line["values"].clone()).collect();
    let expected = [
        json!({"text": TEXT, "x": -0.1, "wide": u64::MAX, "list": [1, -2], "shape": {"$name": "Dot"}}),
        json!({"text": "", "x": "NaN", "wide": u64::MAX, "list": [], "shape": {"$name": "Disc", "radius": 2.0}}),
        json!({"x": i128::MIN.to_string(), "wide": u64::MAX}),
        json!({
            "n": "n", "n#1": "n", "z": {"re": 1.0, "im": "Infinity"},
            "range": {"start": null, "end": 3, "inclusive": false},
            "pair": [{"$name": "Some", "0": true}, "0x8"],
            "view": {"class": "u8", "shape": [2, 2], "elements": [1, 3, 2, 4]},
        }),
    ];
    assert_eq!(values, expected);
    let where_from = ["source", "level", "thread"].map(|key| lines[1][key].clone());
    assert_eq!(where_from, [json!("run"), json!("WARN"), json!([1, 0, 0])]);
}

#[test]
fn json_lines_hold_the_notices() {
    let desk = Desk::new();
    let logger = desk.builder("run").limit(1).build().unwrap();
    crate::launch(&logger, 1, 4, || gprintln!("line"));
    let stdout = desk.run("export run").stdout;
    let lines: Vec<Value> = stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        (&lines[1]["cause"], &lines[1]["count"]),
        (&json!("limit"), &json!(3))
    );
    assert_eq!(lines[2]["cut_off"], true);
}

#[test]
fn csv_has_typed_columns_and_no_formula() {
    let desk = Desk::new();
    desk.dump("run", 1, 2, kernel);
    desk.stdout("export run -o Out.CSV");
    let csv = fs::read_to_string(desk.path("Out.CSV")).unwrap();
    for part in [
        ",message,kernel,kernel_launch,warp,lane,replay,arg_text,arg_x_f32,arg_wide,arg_list,arg_shape_variant,arg_shape_radius,arg_x_i128\n",
        "\"'=1+1,\"\"a\"\"\n\x1b\u{2028}\",-0.1,18446744073709551615,\"[1,-2]\",\"Dot\",,\n",
        ",\"\",NaN,18446744073709551615,,\"Disc\",2.0,\n",
        ",,,18446744073709551615,,,,-170141183460469231731687303715884105728\n",
    ] {
        assert!(csv.contains(part), "{part:?} in {csv}");
    }
    assert!(!csv.contains(",\"=") && !csv.contains(",\"-"));
    assert_eq!(
        desk.stdout("export run -f csv"),
        csv.replace('\x1b', r"\u{1b}")
    );
}

#[test]
fn parquet_has_typed_columns() {
    let desk = Desk::new();
    desk.dump("run", 1, 2, kernel);
    desk.stdout("export run -o out.parquet");
    let reader = SerializedFileReader::new(File::open(desk.path("out.parquet")).unwrap()).unwrap();
    let rows: Vec<Vec<_>> = (reader.into_iter())
        .map(|row| {
            row.unwrap()
                .into_columns()
                .into_iter()
                .map(|cell| format!("{:?}", cell.1))
                .collect()
        })
        .collect();
    let list = "ListInternal(List { elements: [Byte(1), Byte(-2)] })";
    let (text, wide) = (format!("Str({TEXT:?})"), format!("ULong({})", u64::MAX));
    assert_eq!(
        rows[0][22..],
        [
            &text,
            "Float(-0.1)",
            &wide,
            list,
            "Str(\"Dot\")",
            "Null",
            "Null"
        ]
    );
    assert_eq!(
        rows[1][22..],
        [
            "Str(\"\")",
            "Float(NaN)",
            &wide,
            "Null",
            "Str(\"Disc\")",
            "Float(2.0)",
            "Null"
        ]
    );
    assert_eq!((rows.len(), &*rows[2][7]), (3, "UInt(1)"));
}

#[test]
fn parquet_keeps_rows_together_across_long_repeats_and_nulls() {
    let desk = Desk::new();
    let cells = |i: usize| (["a", "b"][i / 2500], &[7u8; 2][..i / 1100 % 3]);
    desk.dump("run", 1, 1, || {
        for (text, list) in (0..5000).map(cells) {
            gprintln!("{text} {list:?}");
        }
    });
    desk.stdout("export run -o out.parquet");
    let reader = SerializedFileReader::new(File::open(desk.path("out.parquet")).unwrap()).unwrap();
    let rows = reader.into_iter().map(|row| {
        let row = row.unwrap().into_columns();
        format!("{} {}", row[22].1, row[23].1)
    });
    assert!(rows.eq((0..5000).map(cells).map(|cells| match cells {
        (text, []) => format!("{text:?} null"),
        (text, list) => format!("{text:?} {list:?}"),
    })));
}

#[test]
fn a_long_expression_keeps_what_tells_its_columns_apart() {
    let desk = Desk::new();
    desk.dump("run", 1, 1, || {
        let the_elements_of_the_matrix_that_the_kernel_has_made_so_far = [1u8, 2];
        gsave!(
            "y",
            the_elements_of_the_matrix_that_the_kernel_has_made_so_far
        );
    });
    let csv = desk.stdout("export run -f csv");
    let columns: Vec<_> = csv.lines().next().unwrap().split(',').collect();
    let stem = "arg_the_elements_of_the_matrix_that_the_kernel_has_m";
    assert_eq!(columns[22..], ["arg_name", &format!("{stem}_shape"), stem]);
}

#[test]
fn no_file_is_lost_to_an_export() {
    let desk = Desk::new();
    desk.dump("run", 1, 2, kernel);
    fs::write(desk.path("old.csv"), "kept").unwrap();
    desk.refuses("export run -o old.csv", "--force");
    desk.refuses("export run -f csv -o ./run --force", "one of the dumps");
    desk.refuses("export run -o out.xlsx", "--format");
    desk.refuses("export run -f parquet", "--output");
    desk.refuses("export run -f npy", "no array");
    assert_eq!(fs::read(desk.path("old.csv")).unwrap(), b"kept");
    desk.stdout("export run -o old.csv --force");
    assert!(
        fs::read(desk.path("old.csv"))
            .unwrap()
            .starts_with(b"source,")
    );
    assert_eq!(fs::read_dir(&desk.0).unwrap().count(), 2);
}

#[test]
fn arrays_become_files_and_heat_maps() {
    let desk = Desk::new();
    desk.dump("run", 1, 1, || {
        gsave!("../y", [[0.0, f32::NAN], [f32::INFINITY, 1.0]]);
        gsave!("z", [1u8; 3]);
    });
    for (format, magic) in [
        ("npy", &b"\x93NUMPY"[..]),
        ("mat", b"MATLAB"),
        ("png", b"\x89PNG"),
    ] {
        for number in 1..=2 {
            let listed = desk.stdout(&format!("export run -f {format} -o out"));
            assert!(
                listed.lines().count() == 2 && listed.contains("1 NaN"),
                "{listed}"
            );
            let path = desk.path(&format!(
                "out/___y_launch0_block0_thread0_{number}.{format}"
            ));
            assert!(fs::read(path).unwrap().starts_with(magic));
        }
    }
    desk.refuses("export run -o y.png", "several arrays");
    desk.stdout("export run -o y.png --name ../y");
    let file = BufReader::new(File::open(desk.path("y.png")).unwrap());
    let mut pixels = vec![0; 512 * 512 * 3];
    png::Decoder::new(file)
        .read_info()
        .unwrap()
        .next_frame(&mut pixels)
        .unwrap();
    let corners = [0, 511, 511 * 512, 512 * 512 - 1].map(|pixel| &pixels[pixel * 3..][..3]);
    assert_eq!(
        corners,
        [[20, 24, 96], [255, 0, 0], [255, 255, 255], [245, 230, 60]]
    );
}

#[test]
fn each_dump_has_its_own_folder_of_arrays() {
    let desk = Desk::new();
    for name in ["a/x/run.gplog", "b/x/run.gplog", "c/one.gplog", "c/one.old"] {
        desk.dump(name, 1, 1, || gsave!("y", [1u8]));
    }
    let dumps = "a/x/run.gplog a/../b/x/run.gplog c/one.gplog c/one.old";
    let listed = desk.stdout(&format!("export {dumps} --format npy"));
    let folders = listed.lines().map(|line| line.split('/').next().unwrap());
    assert!(
        folders.eq(["a_x_run", "b_x_run", "one", "one_2"]),
        "{listed}"
    );
}

#[test]
fn one_array_replaces_its_file_and_makes_its_folder() {
    let desk = Desk::new();
    desk.dump("run", 1, 1, || gsave!("y", [1u8]));
    fs::write(desk.path("speed.mat"), "old").unwrap();
    desk.stdout("export run -o speed.mat --force");
    let new = fs::read(desk.path("speed.mat")).unwrap();
    assert!(new.windows(5).any(|variable| variable == b"speed"));
    desk.refuses("export run -o never/y.npy --name z", "no array");
    desk.stdout("export run -o made/below/y.npy");
    assert!(desk.path("made/below/y.npy").is_file());
    assert_eq!(desk.files(), ["made", "run", "speed.mat"]);
}

#[test]
fn each_call_gets_a_table_of_its_own_with_a_row_for_each_element() {
    fn generic<T: gprint_device::spec::Display>(x: T) {
        gprintln!("{x}");
    }
    let desk = Desk::new();
    desk.dump("run", 1, 1, || {
        generic(1u8);
        generic(0.5f32);
        let z = [1.0f32, 2.0, 3.0, 4.0].map(|re| Complex { re, im: -re });
        gsave!("=z", View::col_major(&z, [2, 2]));
        gsave!("past", View::col_major(&[1u8], [2, 2]));
    });
    let listed = desk.stdout("export run --each-call --format csv -o tables");
    let arguments = listed.lines().map(|line| {
        let table = fs::read_to_string(desk.path(line.split_once(':').unwrap().0)).unwrap();
        let own = |row: &str| row.splitn(14, ',').last().unwrap().to_owned();
        Vec::from_iter(table.lines().skip(1).map(own)).join(" ")
    });
    let mut arguments = Vec::from_iter(arguments);
    arguments.sort();
    let elements = r#""'=z",0,0,1.0,-1.0 "'=z",0,1,3.0,-3.0 "'=z",1,0,2.0,-2.0 "'=z",1,1,4.0,-4.0"#;
    assert_eq!(arguments, [elements, "\"past\",,,", "0.5", "1"]);
    desk.refuses("export run --each-call -f csv -o tables", "exists already");
    desk.refuses("export run --each-call -f png", "CSV or Parquet");
}
