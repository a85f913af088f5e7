//! MATLAB's `g` and `e` formats, and the ways to choose one.

use gprint::DispFormat::{self, Long, LongE, LongG, Short, ShortE, ShortG};
use gprint::sink::Capture;
use gprint::{Array, Element, Entry, Logger, dump};
use gprint_device::{Complex, gdisp};

use crate::text;

const MASK: [f32; 4] = [0.25, -1.5, -1e30, 3.0];

fn shown<T: Element>(format: DispFormat, row: &[T]) -> String {
    let array = Array::from_slice(row);
    array.disp().width(200).format(format).to_string()
}

#[test]
fn each_number_has_its_own_scale() {
    assert_eq!(
        shown(ShortG, &MASK),
        "         0.25         -1.5       -1e+30            3\n"
    );
    assert_eq!(
        shown(ShortE, &MASK),
        "   2.5000e-01  -1.5000e+00  -1.0000e+30   3.0000e+00\n"
    );
    let row = [-2.0 / 3.0, 0.0, 123_456.0, f64::NAN];
    assert_eq!(
        shown(ShortG, &row),
        "     -0.66667            0   1.2346e+05          NaN\n"
    );
    assert_eq!(
        shown(ShortE, &row),
        "  -6.6667e-01            0   1.2346e+05          NaN\n"
    );
    assert_eq!(shown(LongG, &row[..1]), "        -0.666666666666667\n");
    assert_eq!(shown(LongG, &[1e13]), "            10000000000000\n");
    assert_eq!(shown(LongE, &[f64::MAX]), "    1.797693134862316e+308\n");
    assert_eq!(shown(LongE, &[f32::MAX]), "   3.4028235e+38\n");
    assert_eq!(shown(LongG, &[0.1f32]), "             0.1\n");
}

#[test]
fn whole_numbers_look_the_same_in_every_format() {
    for format in [Long, ShortG, LongG, ShortE, LongE] {
        assert_eq!(shown(format, &[1.0, -10.0]), "     1   -10\n");
        assert_eq!(shown(format, &[123_456, -7]), shown(Short, &[123_456, -7]));
    }
}

#[test]
fn complex_numbers_keep_their_columns() {
    let z = [
        Complex {
            re: -1.125,
            im: 0.0,
        },
        Complex { re: 2e5, im: -0.5 },
    ];
    assert_eq!(
        text(1, || gdisp!(short g: z)),
        "       -1.125 +          0i        2e+05 -        0.5i\n"
    );
    assert_eq!(
        text(1, || gdisp!(short e: z)),
        "  -1.1250e+00 + 0.0000e+00i   2.0000e+05 - 5.0000e-01i\n"
    );
    assert_eq!(
        text(1, || gdisp!(long g: z[0])),
        "                     -1.125 +                     0i\n"
    );
    assert_eq!(
        text(1, || gdisp!(long e: z[0])),
        "     -1.125000000000000e+00 + 0.000000000000000e+00i\n"
    );
}

#[test]
fn a_setting_is_for_the_calls_that_name_no_format() {
    let kernel = || {
        gdisp!(MASK[0]);
        gdisp!(short: MASK[0]);
        gdisp!(long: MASK[0]);
    };
    let expected = |format| {
        [format, Short, Long]
            .map(|format| shown(format, &MASK[..1]))
            .concat()
    };
    let (folder, capture) = (tempfile::tempdir().unwrap(), Capture::new());
    let path = folder.path().join("run.gplog");
    let builder = Logger::builder().disp(ShortG).dump(&path);
    let logger = builder.sink(capture.clone()).build().unwrap();
    // SAFETY: the kernel writes no memory.
    unsafe { logger.emulate(1, 1, kernel) }.unwrap();
    drop(logger);
    assert_eq!(capture.text(), expected(ShortG));

    let read = |reader: dump::Reader| -> String {
        let message = |entry| match entry {
            Ok(Entry::Record(record)) => Some(record.to_string()),
            _ => None,
        };
        reader.filter_map(message).collect()
    };
    let open = || dump::Reader::open(&path).unwrap();
    assert_eq!(read(open()), expected(Short));
    assert_eq!(read(open().disp(LongE)), expected(LongE));
}

#[test]
fn a_format_parses_as_people_spell_it() {
    for name in [
        "short g",
        "shortG",
        "SHORT_G",
        " short-g\r\n",
        "short\u{a0}g",
    ] {
        assert_eq!(name.parse(), Ok(ShortG), "{name:?}");
    }
    for (name, format) in [
        ("short", Short),
        ("long", Long),
        ("longG", LongG),
        ("short e", ShortE),
        ("long e", LongE),
    ] {
        assert_eq!(name.parse(), Ok(format));
    }
    let error = "shortEng".parse::<DispFormat>().unwrap_err().to_string();
    assert!(error.contains("`long g`"), "{error}");
}
