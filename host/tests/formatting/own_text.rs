//! A type's own text: by the derive's format, by its own code in the kernel, and by `format_args!`.

use std::cell::Cell;
use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;

use gprint_device::{Format, ViaDebug, ViaDisplay, gdbg, gprintln};

use crate::printed;

#[derive(Debug, Format)]
#[gprint(format = "({x}, {type:+.digits$}) {{{tags:02x?}}}")]
struct Point<T> {
    x: T,
    r#type: f32,
    digits: usize,
    tags: [u8; 2],
}

impl<T: Display> Display for Point<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (x, y, digits, tags) = (&self.x, self.r#type, self.digits, self.tags);
        write!(f, "({x}, {y:+.digits$}) {{{tags:02x?}}}")
    }
}

#[test]
fn a_derived_format_prints_as_write_would() {
    let point = |x| Point {
        x,
        r#type: 0.125,
        digits: 2,
        tags: [1, 171],
    };
    same!("{0} {0:*>40.1} {0:?} {0:#?}", point('\0'));
    let nested = Point {
        x: point('a'),
        r#type: 1.0,
        digits: 0,
        tags: [0; 2],
    };
    same!("{nested}");
}

#[test]
fn each_variant_has_its_own_format() {
    #[derive(Format)]
    enum State<'a, 'b, T> {
        Idle,
        #[gprint(format = "{2:#x} of {}")]
        Busy(&'a str, #[gprint(skip)] (), T),
        #[gprint(format = "{by:>4}: {ones:e}")]
        Failed {
            by: &'b str,
            #[gprint(with = |bits: &u8| bits.count_ones(), as = u32)]
            ones: u8,
        },
    }
    #[derive(Format)]
    enum Padded {
        #[gprint(format = "{0}")]
        Short(u8),
        #[gprint(format = "{0}")]
        Long(u64),
    }
    let text = printed(|| {
        for state in [
            State::Idle,
            State::Busy("a", (), 255),
            State::Failed { by: "b", ones: 7 },
        ] {
            gprintln!("{state} {state:?}");
        }
        gprintln!("{} {}", Padded::Short(1), Padded::Long(2));
    });
    let expected =
        "Idle Idle\n0xff of a Busy(\"a\", 255, ..)\n   b: 3e0 Failed { by: \"b\", ones: 3 }\n1 2\n";
    assert_eq!(text, expected);
}

#[test]
fn a_phantom_field_asks_nothing_of_its_parameter() {
    struct Opaque;
    #[derive(Format)]
    struct Tagged<'a, T>(u8, PhantomData<&'a T>, PhantomData<T>);
    let text = printed(|| gprintln!("{:?}", Tagged::<Opaque>(1, PhantomData, PhantomData)));
    let (first, second) = (PhantomData::<&Opaque>, PhantomData::<Opaque>);
    assert_eq!(text, format!("Tagged(1, {first:?}, {second:?})\n"));
}

/// It has std's traits, and none of gprint's.
#[derive(Debug)]
struct Celsius(f32);

impl Display for Celsius {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)?;
        f.write_str("°C")
    }
}

#[test]
fn options_reach_a_wrapper_among_the_arguments() {
    let (t, w) = (Celsius(21.55), 9);
    let text = printed(|| {
        gprintln!(
            "{0} {0:?} {0:*>w$.2$} {1:?} {1:#.1?} {3:02x?}",
            ViaDisplay(&t),
            ViaDebug(&t),
            3,
            ViaDebug(&[10])
        );
    });
    assert_eq!(text, format!("{t} {t} {t:*>w$.3} {t:?} {t:#.1?} [0a]\n"));
    let text = printed(|| _ = gdbg!(ViaDebug(&t)));
    assert!(
        text.ends_with(&format!("ViaDebug(&t) = {t:#?}\n")),
        "{text}"
    );
}

#[test]
fn a_wrapper_in_a_variable_or_a_field_prints_without_options() {
    #[derive(Format)]
    struct Probe {
        #[gprint(with = ViaDebug, as = ViaDebug<'_, Celsius>)]
        at: Celsius,
    }
    let (probe, shown) = (Probe { at: Celsius(1.5) }, ViaDisplay(&Celsius(2.0)));
    let text = printed(|| gprintln!("{probe:?} {shown:9.3} {:?}", Some(&shown)));
    assert_eq!(text, "Probe { at: Celsius(1.5) } 2°C Some(2°C)\n");
}

#[test]
fn long_text_is_cut_and_says_so() {
    let long = "€".repeat(30_000);
    let text = printed(|| gprintln!("{} {}", ViaDisplay(&long), 1));
    assert_eq!(
        text,
        format!("{}... <24465 more bytes> 1\n", &long[..65_535])
    );
}

#[test]
fn format_args_as_an_argument() {
    let (x, w) = (1.5f32, 8);
    same!(
        "{} {} {0:?}",
        format_args!("{x:.2} {{{}}} {y:#x}", 'a', y = 255),
        2
    );
    same!(
        "{a:w$.1}|{}",
        format_args!("[{}]", format_args!("{x:w$}")),
        a = format_args!("ab")
    );
    fn forward(arguments: fmt::Arguments<'_>) {
        same!("{arguments} {arguments:>20?} {:?}", Some(arguments));
    }
    forward(format_args!("{} {x:?}", Celsius(x)));
}

#[test]
fn the_host_formats_format_args_among_the_arguments() {
    #[derive(Format)]
    struct NoDebug(u8);
    let calls = Cell::new(0);
    let next = || calls.replace(calls.get() + 1);
    let text = printed(|| {
        gprintln!(
            "{2} {1} {1} {0}",
            next(),
            format_args!("{:?}", NoDebug(next())),
            next()
        )
    });
    assert_eq!(text, "2 NoDebug(1) NoDebug(1) 0\n");
}

#[test]
fn an_error_of_the_type_s_own_code_is_marked() {
    for len in [4, 250, 600] {
        let start = "a".repeat(len);
        let failing = fmt::from_fn(|f| f.write_str(&start).and(Err(fmt::Error)));
        let text = printed(|| gprintln!("[{}]", ViaDisplay(&failing)));
        assert_eq!(text, format!("[{start}... <formatting failed>]\n"));
    }
}
