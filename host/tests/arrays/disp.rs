use gprint::{Array, Element};
use gprint_device::compat::thread;
use gprint_device::{Complex, View, gdbg, gdisp};
use half::{bf16, f16};

use crate::{rows, text};

fn short<T: Element>(row: &[T]) -> String {
    Array::from_slice(row).disp().width(80).to_string()
}

fn long<T: Element>(row: &[T]) -> String {
    Array::from_slice(row).disp().width(80).long().to_string()
}

#[test]
fn whole_floats_take_one_of_two_widths() {
    assert_eq!(
        short(&[-0.0, -998.0, f64::NEG_INFINITY]),
        "     0  -998  -Inf\n"
    );
    assert_eq!(long(&[7.0, -123_456_789.0]), "           7  -123456789\n");
    assert_eq!(short(&[f32::NAN]), "   NaN\n");
    assert_eq!(short(&[3e9, 0.0]), "   1.0e+09 *\n\n    3.0000         0\n");
}

#[test]
fn large_and_small_arrays_share_a_factor() {
    assert_eq!(short(&[-999.5, 0.25]), " -999.5000    0.2500\n");
    assert_eq!(
        short(&[999.99996, f64::NAN]),
        "   1.0e+03 *\n\n    1.0000       NaN\n"
    );
    assert_eq!(
        short(&[2e-4, -1e-9]),
        "   1.0e-03 *\n\n    0.2000   -0.0000\n"
    );
    assert_eq!(
        long(&[250.5f32, 0.0]),
        "   1.0e+02 *\n\n   2.5050000           0\n"
    );
    assert_eq!(
        short(&[f64::MAX, 1e307]),
        "  1.0e+308 *\n\n    1.7977    0.1000\n"
    );
    assert_eq!(
        short(&[5e-324, 0.0]),
        "  1.0e-323 *\n\n    0.4941         0\n"
    );
}

#[test]
fn large_and_small_scalars_take_an_exponent() {
    assert_eq!(short(&[12345.678]), "   1.2346e+04\n");
    assert_eq!(short(&[0.001f32]), "  1.0000e-03\n");
    assert_eq!(long(&[-2.5e-7]), "    -2.500000000000000e-07\n");
    assert_eq!(long(&[1234.5f32]), "   1.2345000e+03\n");
    assert_eq!(long(&[99.5]), "  99.500000000000000\n");
}

#[test]
fn integers_are_exact_and_as_wide_as_the_longest() {
    assert_eq!(short(&[i8::MIN, 7]), "   -128      7\n");
    assert_eq!(short(&[u128::MAX]), format!("   {}\n", u128::MAX));
    assert_eq!(long(&[true, false]), "   1   0\n");
}

#[test]
fn complex_numbers_keep_their_decimals() {
    let z = |re, im| Complex::<f64> { re, im };
    assert_eq!(
        short(&[z(0.0, -0.0), z(-80.0, -75.5)]),
        "   0.0000 + 0.0000i -80.0000 -75.5000i\n"
    );
    assert_eq!(
        short(&[z(f64::NAN, f64::NEG_INFINITY)]),
        "      NaN -    Infi\n"
    );
    assert_eq!(short(&[z(0.0, -2e-5)]), "   0.0000e+00 - 2.0000e-05i\n");
    assert_eq!(
        long(&[Complex {
            re: 1.5f32,
            im: 2.0
        }]),
        "  1.5000000 + 2.0000000i\n"
    );
}

#[test]
fn wide_matrices_go_in_blocks_under_one_factor() {
    let a = rows(&[1000.5, 2000.0, 3000.0, 0.0, 5000.0, 6000.0], &[2, 3]);
    assert_eq!(
        a.disp().width(29).to_string(),
        "   1.0e+03 *\n\n  Columns 1 through 2\n\n    1.0005    2.0000\n         0    5.0000\n\n  \
         Column 3\n\n    3.0000\n    6.0000\n"
    );
    assert!(!a.disp().width(30).to_string().contains("Column"));
    assert_eq!(
        a.disp().width(0).to_string().matches("  Column ").count(),
        3
    );
}

#[test]
fn each_page_has_its_own_format() {
    assert_eq!(
        rows(&[1.0, 1500.5, 2.0, 10.0], &[1, 2, 1, 2])
            .disp()
            .width(80)
            .to_string(),
        "(:,:,1,1) =\n\n     1     2\n\n\n(:,:,1,2) =\n\n   1.0e+03 *\n\n    1.5005    0.0100\n"
    );
    assert_eq!(
        rows(&[1u8, 2], &[2, 1, 1]).disp().to_string(),
        "   1\n   2\n"
    );
}

#[test]
fn past_the_limit_come_corners_and_a_summary() {
    let mut x = Vec::from_iter((0..101 * 100).map(|n| (n % 1000) as f32));
    assert!(!rows(&x[..10_000], &[100, 100]).to_string().contains("..."));
    x[5003] = f32::NAN;
    let expected = "     0     1   ...    98    99
   100   101   ...   198   199
   200   201   ...   298   299
   300   301   ...   398   399
     :     :   ...     :     :
   700   701   ...   798   799
   800   801   ...   898   899
   900   901   ...   998   999
     0     1   ...    98    99

  101x100 f32: finite min 0, max 999, mean 495.093; 1 NaN, first at [50, 3]; no Inf
";
    assert_eq!(rows(&x, &[101, 100]).disp().width(40).to_string(), expected);
    assert_eq!(
        rows(&[1u8, 2, 6], &[1, 1, 3]).disp().limit(2).to_string(),
        "(:,:,1) =\n\n   1\n\n  ...\n\n(:,:,3) =\n\n   6\n\n  1x1x3 u8: min 1, max 6, mean 3\n"
    );
}

#[test]
fn the_macro_takes_every_form_of_array() {
    let data: [i32; 12] = std::array::from_fn(|n| n as i32);
    let shows = |expected: &str, kernel: &dyn Fn()| assert_eq!(text(1, kernel), expected);
    shows("    2.5000\n", &|| gdisp!(2.5));
    shows("   0.100000000000000\n", &|| gdisp!(long: 0.1));
    shows("step 1\n", &|| gdisp!("step 1"));
    shows("", &|| gdisp!(data[..0]));
    shows("   1   2\n", &|| gdisp!(&data[1..3]));
    shows("   1   2\n   3   4\n", &|| gdisp!([[1u8, 2], [3, 4]]));
    shows("   3   4\n", &|| gdisp!([[1u8, 2], [3, 4]][1..]));
    shows("   0   2\n   1   3\n", &|| {
        gdisp!(View::col_major(&data, [2, 2]))
    });
    shows("    6    7\n   10   11\n", &|| {
        gdisp!(View::row_major(&data, [3, 4]).tile([1, 2], [2, 2]))
    });
    // SAFETY: elements 8, 4 and 0 are within `data`.
    let backwards = unsafe { View::from_raw(data.as_ptr().add(8), [3], [-4]) };
    shows("   8   4   0\n", &|| gdisp!(backwards));
    shows("    1.5000\n", &|| gdisp!(f16::from_bits(0x3E00)));
    shows("   1.5000000\n", &|| gdisp!(long: bf16::from_bits(0x3FC0)));
    shows("   1.0000 - 0.5000i\n", &|| {
        gdisp!(Complex {
            re: 1.0f32,
            im: -0.5
        })
    });
    shows(
        "<4x4 i32 view reaches past its data: check its shape and origin>\n",
        &|| {
            gdisp!(View::row_major(&data, [4, 4]));
        },
    );
}

#[test]
fn a_long_slice_is_summarised_whole() {
    let mut x = vec![1.0f32; 200_000];
    x[199_990] = f32::INFINITY;
    let shown = text(1, || gdisp!(x[..]));
    assert!(
        shown.ends_with("mean 1; no NaN; 1 Inf, first at 199990\n"),
        "{shown}"
    );
}

#[test]
fn two_threads_show_two_intact_tiles() {
    let shown = text(2, || gdisp!([[thread::thread_idx_x(); 4]; 4]));
    assert_eq!(
        shown,
        "   0   0   0   0\n".repeat(4) + &"   1   1   1   1\n".repeat(4)
    );
}

#[test]
fn gdbg_folds_the_zeros_of_a_local_array() {
    let shown = text(1, || {
        let local: [i32; 4096] = std::array::from_fn(|n| if n < 15 { n as i32 + 1 } else { 0 });
        gdbg!(&local);
    });
    let expected = "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0 <repeats 4081 times>]";
    let squeeze = |text: &str| {
        text.split_whitespace()
            .collect::<String>()
            .replace(",]", "]")
    };
    assert!(squeeze(&shown).ends_with(&squeeze(expected)), "{shown}");
}
