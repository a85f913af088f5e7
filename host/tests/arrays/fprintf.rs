use gprint_device::{Complex, View, gfprintf};

/// `expected; "format", arguments`
macro_rules! prints {
    ($expected:expr; $($call:tt)+) => {
        assert_eq!(crate::text(1, || gfprintf!($($call)+)), $expected)
    };
}

const NONE: [f64; 0] = [];

#[test]
fn the_format_repeats_over_values_in_column_order() {
    prints!("1 3\n2 4\n5 6\n"; "%d %d\n", [[1, 2], [3, 4]], 5u8, 6.0);
    prints!("1,2;3,"; "%d,%d;", View::col_major(&[1, 2, 3], [3, 1]));
    prints!("x = "; "x = %f\n");
    prints!("100% once\n"; "100%% once\n", 1, 2);
    prints!("1+2i 3-4i "; "%g%+gi ", [Complex { re: 1f32, im: 2.0 }, Complex { re: 3.0, im: -4.0 }]);
}

#[test]
fn an_empty_argument_is_one_blank_value() {
    prints!("[   ][7]"; "[%03d][%d]", NONE, 7);
    prints!("[  ]b"; "[%-2s]%s", "", "b");
}

#[test]
fn a_value_that_the_conversion_cannot_hold_takes_an_exponent() {
    prints!("1.500000e+00 |  2.5e-01"; "%-13i|%9.1X", 1.5, 0.25f32);
    prints!("-1.000000e+00 -1.000000e+00"; "%u %c", -1.0, -1);
    prints!("-9223372036854775808 8000000000000000"; "%d %x", i64::MIN as f64, -(i64::MIN as f64));
    prints!("1.844674e+19"; "%u", u64::MAX as f64);
    prints!("-1.600000e+01"; "%+x", -16);
}

#[test]
fn values_keep_their_own_types() {
    prints!(format!("{} {} 1 3.00", u64::MAX, i128::MIN); "%d %d %d %.2f", u64::MAX, i128::MIN, true, 3);
    prints!("1.5"; "%g", half::f16::from_bits(0x3E00));
}

#[test]
fn nan_and_inf_are_words() {
    prints!("NaN|+Inf|  -Inf|NaN  |Inf"; "%+f|%+e|%06d|%-5.1s|%X", -f64::NAN, f64::INFINITY,
        f32::NEG_INFINITY, f32::NAN, f64::INFINITY);
}

#[test]
fn strings_are_runs_of_codes() {
    prints!("Hi|-1.000000e+00|é😀|"; "%s|", [72, 105, -1, 0xE9, 0xD83D, 0xDE00]);
    prints!("a-😀-104 i"; "%c-%c-%d %s", "a😀", "hi");
    prints!("  äöü|00z|ab"; "%5.3s|%03c|%s", "äöüß", 'z', ['a', 'b']);
    prints!("100%s {}"; "%s", "100%s {}");
}

#[test]
fn stars_and_numbers_pick_values() {
    prints!("  1.50|2  |0.500000"; "%*.*f|%*d|%.*f", 6, 2, 1.5, -3, 2, -1, 0.5);
    prints!("a"; "a%*d", 4);
    prints!("world, hello, world"; "%2$s, %1$s, %2$s", "hello", "world");
    prints!("  2 1;  4 3;"; "%2$3d %1$d;", [1, 2, 3, 4]);
    prints!("  7"; "%3$*1$d", 3, "skipped", 7);
    prints!(" ".repeat(4095) + "1"; "%*d", u64::MAX, 1);
}

#[test]
fn formats_from_cuda_c_print_as_there() {
    let address = std::ptr::without_provenance::<f32>(0x7f00_1000);
    prints!("-5 8 0x7f001000 (nil)"; "%lld %zu %p %p", -5i64, 8usize, address, std::ptr::null::<u8>());
    prints!("ffffffff 4294967294 34 ff"; "%x %u %hhx %hhx", -1, -2, 0x1234, -1i8);
    prints!("0x1.8p+0 A 2.2 0017"; "%a %c %.1lf %#04o", 1.5f32, 65, 2.25, 15);
    prints!("7f001000"; "%llx", [address]);
}

#[test]
fn subtypes_show_a_floats_bits() {
    prints!("3ff0000000000000 3F800000 00000000"; "%bx %tX %tx", 1.0, 1.0, 0.0);
    prints!("7fa00001 ffc00002"; "%tx %tx", f32::from_bits(0x7FA0_0001), f32::from_bits(0xFFC0_0002));
}

#[test]
fn a_view_out_of_bounds_says_so_in_its_place() {
    prints!("<3-element i32 view reaches past its data: check its shape and origin> 9";
        "%d %d", View::row_major(&[1, 2], [3]), 9);
}
