//! How arguments are matched with placeholders, and the options.

use std::cell::Cell;

use gprint_device::gprintln;

use crate::printed;

#[test]
fn literal_text() {
    assert_eq!(printed(|| gprintln!()), "\n");
    same!("hi");
    same!("{{}} {{{}}} }}{{", 1);
    same!(
        "é\t\0\u{1F980} \
           continued"
    );
    same!(r#"raw "{}" \n"#, 2,);
    same!(concat!("a", 1, 'b', 2.5, true, "{}", stringify!(c)), 4);
}

#[test]
fn built_in_macros_make_a_format() {
    same!(
        concat!(
            file!(),
            ":",
            line!(),
            ":",
            column!(),
            " {} ",
            module_path!()
        ),
        1
    );
    same!(concat!(env!("CARGO_PKG_NAME"), cfg!(test), -1, "{}"), 2);
    same!(include_str!(concat!("included", ".txt")), 3);
    same!(file!());
    let text = printed(|| gprint_device::gfprintf!(concat!(line!(), " %d\n"), 4));
    assert_eq!(text, format!("{} 4\n", line!() - 1));
}

#[test]
fn positional_named_and_captured_arguments() {
    let (x, größe, r#type) = (255, 2, 3);
    same!("{1} {} {0} {} {1}", 'a', 'b');
    same!("{a} {} {b} {a}", 0, b = 2, a = 1);
    // std permits this too, with a warning.
    assert_eq!(printed(|| gprintln!("{} {1} {}", 0, named = 1)), "0 1 1\n");
    same!("{x} {x:#x} {größe} {type}");
    same!("{x} {}", x, x = x + 1);
    same!("{fn}", r#fn = 1);
    same!("{} {}", x == 255, x >= 3);
    same!("{ } {0 } {x :>4 }", 1);
}

#[test]
fn self_is_captured() {
    #[derive(Debug, gprint_device::Format)]
    struct Unit;
    impl Unit {
        fn show(&self) {
            same!("{self:?}");
        }
    }
    Unit.show();
}

#[test]
fn counts_from_arguments() {
    let (width, precision, x) = (9, 2, 1.0f64 / 3.0);
    same!("{:.*} {}", 3, x, 'z');
    same!("{1:.*} {}", 3, x);
    same!("{x:.*} {:width$.*}", 1, 4, x);
    same!("{:1$} {0:<1$.1$} {1}", x, 6);
    same!("{1:0$} {1:00$}", 5, 7);
    same!("{x:width$.precision$} {x:^w$.p$e}", w = 12, p = 0);
    same!("{0:0$}", 4);
    same!("{:1$}", x, &30);
}

#[test]
fn fill_alignment_and_flags() {
    same!(
        "{0:<6}|{0:^6}|{0:>6}|{0:6}|{0:06}|{0:<06}|{0:+}|{0:-}|{0:00}",
        -42
    );
    same!(
        "{0:*<6}|{0:é^6}|{0:}>6}|{0:{<6}|{0:<<6}|{0: >6}|{0:0<6}|{0::^6}",
        "ab"
    );
    same!(
        "{0:#b} {0:#o} {0:#x} {0:#X} {0:#010b} {0:+#08x} {0:e} {0:.1E}",
        -100i8
    );
    same!(
        "{0:.0} {0:8.3} {0:+08.2} {0:e} {0:12.4E} {0:?} {0:.2?}",
        2.5f32
    );
    same!("{0:.2}|{0:5.1}|{0:?}|{0:9.2?}", "añb\"\n");
    same!("{0:x?} {0:#X?} {0:02x?}", [10u8, 255]);
}

#[test]
fn a_wrapper_macro_passes_on_its_captures() {
    macro_rules! wrapper {
        ($format:literal $(, $argument:expr)*) => {
            gprintln!($format $(, $argument)*)
        };
    }
    let x = 3;
    assert_eq!(printed(|| wrapper!("{x} {}", x + 1)), "3 4\n");
}

#[test]
fn arguments_are_borrowed_and_evaluated_once_in_order() {
    let calls = Cell::new(0);
    let next = || calls.replace(calls.get() + 1);
    let owned = String::from("kept");
    let text = printed(|| {
        gprintln!(
            "{1} {0} {1} {2} {3}",
            next(),
            next(),
            *owned,
            owned.clone().as_str()
        )
    });
    assert_eq!((text.as_str(), calls.get()), ("1 0 1 kept kept\n", 2));
}

#[test]
fn a_variable_may_have_any_name() {
    let (record, operand0, gprint_operand0, out) = (1, 2, 3, 4);
    same!("{record} {operand0} {gprint_operand0} {out}");
}
