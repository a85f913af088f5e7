//! Every type that is supported without a derive or another crate's vectors.

use std::ptr::{self, NonNull};

use gprint_device::{Complex, Format, View, gdbg, gprintln, spec};
use half::{bf16, f16};

use crate::printed;

#[test]
fn integers() {
    macro_rules! each {
        ($($type:ty)*) => {$(
            for value in [<$type>::MIN, 0, 1, <$type>::MAX / 3, <$type>::MAX] {
                // The byte before it takes the value off its alignment.
                same!("{} {value} {value:?} {value:x} {value:X} {value:o} {value:b} {value:e} {value:E}", 1u8);
            }
        )*};
    }
    each!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
}

#[test]
fn floats() {
    for wide in [
        0.0,
        -0.0,
        0.1,
        -1.5,
        65504.0,
        1e-7,
        1e21,
        f64::MIN_POSITIVE,
        f64::INFINITY,
        f64::NAN,
    ] {
        same!("{0} {0:?} {0:.3} {0:e} {0:+9.1E}", wide);
        same!("{0} {0:?} {0:.3} {0:e} {0:+9.1E}", wide as f32);
        same!(
            "{0} {0:?} {0:8.3} {0:12.1e} {0:#x} {0:b} {0:o}",
            f16::from_f64(wide)
        );
        same!(
            "{0} {0:?} {0:8.3} {0:12.1E} {0:#X} {0:b} {0:o}",
            bf16::from_f64(wide)
        );
    }
}

#[test]
fn bools_chars_and_strings() {
    same!("{} {:?} {:>6} {:.1}", true, false, true, false);
    for c in ['a', '\'', '"', '\0', '\u{301}', char::MAX] {
        same!("{c} {c:?} {c:^3}");
    }
    let text = "100%s {} \u{1b}[0m ✓";
    for (end, _) in text.char_indices() {
        same!("{} {1} {1:?} {}{}", 1u8, &text[..end], 2u64);
    }
}

#[test]
fn pointers_and_references() {
    let mut data = [1u32, 2, 3];
    let unique = data.as_mut_ptr();
    let (shared, slice) = (&data[1], &data[..2]);
    same!(
        "{0:p} {0:?} {0:#p} {0:20p} {1:p}",
        unique,
        ptr::null::<u8>()
    );
    same!("{0} {0:p} {0:?} {1:p} {1:x}", shared, &shared);
    same!(
        "{0:p} {0:?} {1:?} {1:#?} {2:p}",
        slice,
        ptr::from_ref(slice),
        "text"
    );
    same!("{0:p} {0:?}", NonNull::from(shared));
    same!("{} {:?}", &mut 5, &mut &[&1]);
    same_debug!((unique, Some(unique)));
}

#[test]
fn arrays_slices_and_tuples() {
    let empty: [f32; 0] = [];
    same_debug!(
        empty,
        [1u8],
        [[1.25, 2.0], [3.0, -4.5]],
        ["a", "", "bc"],
        [(); 3]
    );
    same_debug!(
        &empty[..],
        &[10i16, -20, 30][1..],
        [&[1u8][..], &[], &[2, 3]]
    );
    same_debug!((), (1,), (1u8, 2.5, 'c', "d", (true, [7u64])));
    same_debug!((1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
}

#[test]
fn options_and_results() {
    for value in [None, Some(None), Some(Some(26u128))] {
        same_debug!((value, 7u8));
    }
    for value in [Ok(1u8), Err((2.5f64, [3u16; 5]))] {
        same_debug!([value, Ok(9), value]);
    }
    for value in [Ok("text"), Err(()), Ok("")] {
        same_debug!((value, Some(value), 7u8));
    }
}

#[test]
fn ranges() {
    let mut exhausted = 1..=2;
    exhausted.by_ref().for_each(drop);
    same_debug!(
        1..20,
        0.5..=1.25,
        'a'..,
        .."z",
        ..=(1, 2),
        ..,
        exhausted,
        [Some(3..4), None]
    );
}

#[test]
fn complex_numbers_and_views() {
    same_debug!(Complex {
        re: 1.25f32,
        im: -2.0
    });
    let data = [1, 2, 3, 4, 5, 6];
    let text = printed(|| gprintln!("{:02?} {}", View::col_major(&data, [2, 3]), 7));
    assert_eq!(text, "[[01, 03, 05], [02, 04, 06]] 7\n");
}

#[test]
fn generic_code_names_its_bounds() {
    fn show<A: Format, B: spec::Display + spec::Radix + spec::Exp>(a: A, b: B) {
        gprintln!("{a:?} {b} {b:x} {b:e}");
    }
    let text = printed(|| {
        show("a", 200u8);
        show([0.5], -1i16);
    });
    assert_eq!(text, "\"a\" 200 c8 2e2\n[0.5] -1 ffff -1e0\n");
}

#[test]
fn a_long_slice_or_string_is_cut_and_says_so() {
    const LIMIT: usize = 1 << 16;
    let bytes = vec![7u8; LIMIT + 5];
    same!("{:?}", &bytes[..LIMIT]);
    let text = printed(|| gprintln!("{:?} {}", bytes[..], 1));
    assert_eq!(
        text,
        format!("[{}... <5 more elements>] 1\n", "7, ".repeat(LIMIT))
    );

    // The limit falls inside a character.
    let long = "€".repeat(30_000);
    let text = printed(|| gprintln!("{} {}", *long, 1));
    assert_eq!(
        text,
        format!("{}... <24465 more bytes> 1\n", &long[..LIMIT - 1])
    );
}

#[test]
fn gdbg_folds_a_long_run() {
    let local: [i32; 4096] = std::array::from_fn(|at| if at < 15 { at as i32 + 1 } else { 0 });
    let text = printed(|| _ = gdbg!(local));
    let head: String = (1..=15).map(|value| format!("    {value},\n")).collect();
    let expected = format!("local = [\n{head}    0 <repeats 4081 times>,\n]\n");
    assert!(text.ends_with(&expected), "{text}");
}
