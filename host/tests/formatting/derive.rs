//! `#[derive(Format)]` against `#[derive(Debug)]`.

use std::cell::Cell;
use std::marker::PhantomData;
use std::time::Duration;

use gprint_device::{Format, gprintln};

use crate::printed;

#[derive(Clone, Copy, Debug, Format)]
struct Point {
    x: f32,
    y: i16,
}

#[test]
fn structs() {
    #[derive(Debug, Format)]
    struct Unit;
    #[derive(Debug, Format)]
    struct Braces {}
    #[derive(Debug, Format)]
    struct Parentheses();
    #[derive(Debug, Format)]
    struct One(u8);
    #[derive(Debug, Format)]
    struct Nested<'a>(Point, [Point; 2], &'a str, Option<Unit>);

    let point = Point { x: 1.25, y: -26 };
    same_debug!(Unit, Braces {}, Parentheses(), One(1), point);
    same_debug!(Nested(point, [point; 2], "a\nb", Some(Unit)));
}

#[test]
fn raw_and_unusual_names() {
    #[derive(Debug, Format)]
    struct r#Größe {
        r#type: u8,
        out: u8,
    }
    #[derive(Debug, Format)]
    enum Keyword {
        r#Match { r#fn: u8, field0: u8, out: u8 },
    }
    same_debug!(
        Größe { r#type: 1, out: 2 },
        Keyword::Match {
            r#fn: 1,
            field0: 2,
            out: 3
        }
    );
}

#[test]
fn packed_structs() {
    #[derive(Clone, Copy, Debug, Format)]
    #[repr(C, packed(2))]
    struct Packed(u8, u64, Point);
    same_debug!(Packed(1, u64::MAX, Point { x: 0.5, y: 3 }));
}

#[test]
fn enums() {
    #[derive(Debug, Format)]
    enum Never {}
    #[derive(Debug, Format)]
    #[repr(i16)]
    enum Code {
        Low = -5,
        High = 1000,
    }
    #[derive(Debug, Format)]
    enum Shape {
        Empty,
        Braces {},
        Pair(u8, u128),
        Placed { at: Point, code: Code },
    }
    #[derive(Debug, Format)]
    enum Token<'a> {
        End,
        Word(&'a str),
        Numbers(&'a [u16], u8),
    }

    let at = Point { x: -0.0, y: 1 };
    let placed = |code| Shape::Placed { at, code };
    same_debug!([
        Shape::Empty,
        Shape::Braces {},
        Shape::Pair(1, 2),
        placed(Code::Low),
        placed(Code::High)
    ]);
    same_debug!([
        Token::Word("w"),
        Token::End,
        Token::Numbers(&[1, 2], 3),
        Token::End
    ]);
    same_debug!((None::<Never>, Ok::<_, Never>(1u32), 2u8));
}

#[test]
fn an_enum_of_more_than_256_variants() {
    macro_rules! variants {
        ($($name:ident)*) => {
            #[derive(Debug, Format)]
            enum Wide { $($name,)* Last(u8) }
            same!("{:?}", [$(Wide::$name,)* Wide::Last(7)]);
        };
    }
    variants! {
        A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 B0 B1 B2 B3 B4 B5 B6 B7 B8 B9 C0 C1 C2 C3 C4 C5 C6 C7 C8 C9
        D0 D1 D2 D3 D4 D5 D6 D7 D8 D9 E0 E1 E2 E3 E4 E5 E6 E7 E8 E9 F0 F1 F2 F3 F4 F5 F6 F7 F8 F9
        G0 G1 G2 G3 G4 G5 G6 G7 G8 G9 H0 H1 H2 H3 H4 H5 H6 H7 H8 H9 I0 I1 I2 I3 I4 I5 I6 I7 I8 I9
        J0 J1 J2 J3 J4 J5 J6 J7 J8 J9 K0 K1 K2 K3 K4 K5 K6 K7 K8 K9 L0 L1 L2 L3 L4 L5 L6 L7 L8 L9
        M0 M1 M2 M3 M4 M5 M6 M7 M8 M9 N0 N1 N2 N3 N4 N5 N6 N7 N8 N9 O0 O1 O2 O3 O4 O5 O6 O7 O8 O9
        P0 P1 P2 P3 P4 P5 P6 P7 P8 P9 Q0 Q1 Q2 Q3 Q4 Q5 Q6 Q7 Q8 Q9 R0 R1 R2 R3 R4 R5 R6 R7 R8 R9
        S0 S1 S2 S3 S4 S5 S6 S7 S8 S9 T0 T1 T2 T3 T4 T5 T6 T7 T8 T9 U0 U1 U2 U3 U4 U5 U6 U7 U8 U9
        V0 V1 V2 V3 V4 V5 V6 V7 V8 V9 W0 W1 W2 W3 W4 W5 W6 W7 W8 W9 X0 X1 X2 X3 X4 X5 X6 X7 X8 X9
        Y0 Y1 Y2 Y3 Y4 Y5 Y6 Y7 Y8 Y9 Z0 Z1 Z2 Z3 Z4 Z5 Z6 Z7 Z8 Z9
    }
}

#[test]
fn generics() {
    #[derive(Debug, Format)]
    enum Either<L, R = u8> {
        Left(L),
        Right { value: R },
    }
    #[derive(Debug, Format)]
    struct Grid<T: Copy, const N: usize>([[T; N]; 2])
    where
        T: Default;
    #[derive(Debug, Format)]
    struct Borrows<'a, 'b, T: ?Sized>(&'a T, &'b T, Option<&'a T>);
    #[derive(Debug, Format)]
    struct Unsized<T: ?Sized>(u8, T);

    let (left, right) = (
        Either::<f64>::Left(0.25),
        Either::<&str, _>::Right { value: [1] },
    );
    same_debug!(left, right, Grid([[1u8, 2, 3]; 2]), Borrows("a", "b", None));
    let tail: &Unsized<[u16]> = &Unsized(1, [2, 3]);
    same_debug!(tail);
}

#[test]
fn a_parameter_needs_format_only_where_it_is_sent() {
    struct Opaque;
    trait Space {
        type Index;
    }
    impl Space for Opaque {
        type Index = u8;
    }
    #[derive(Format)]
    struct Tagged<T>(u8, #[gprint(skip)] PhantomData<T>);
    #[derive(Format)]
    struct Outer<'a, S: Space>(S::Index, &'a <S as Space>::Index, Tagged<S>, *const S);

    let value = Outer::<Opaque>(1, &2, Tagged(3, PhantomData), std::ptr::null());
    assert_eq!(
        printed(|| gprintln!("{value:?}")),
        "Outer(1, 2, Tagged(3, ..), 0x0)\n"
    );
}

/// A public type may hold a private one without a warning about its bounds.
#[derive(Debug, Format)]
pub struct Public<T>(Private<T>);

#[derive(Debug, Format)]
struct Private<T>(T);

#[test]
fn a_private_generic_field() {
    same_debug!(Public(Private(1)));
}

#[test]
fn skipped_and_converted_fields() {
    #[derive(Format)]
    struct Particle {
        id: u8,
        #[gprint(skip)]
        scratch: Cell<u8>,
        #[gprint(with = Duration::as_secs, as = u64)]
        age: Duration,
        #[gprint(as = str, with = String::as_str)]
        name: String,
        #[gprint(with = |hits| hits.get() > 0, as = bool)]
        hit: Cell<u32>,
    }
    #[derive(Format)]
    enum Step {
        Hidden {
            #[gprint(skip)]
            _state: Cell<u8>,
        },
        Timed(
            #[gprint(skip)] (),
            #[gprint(with = Duration::as_millis, as = u128)] Duration,
        ),
    }

    let age = Duration::from_secs(3);
    let particle = Particle {
        id: 1,
        scratch: Cell::new(2),
        age,
        name: "e".into(),
        hit: Cell::new(4),
    };
    assert_eq!(
        printed(|| gprintln!("{particle:?} {}", particle.scratch.get())),
        "Particle { id: 1, age: 3, name: \"e\", hit: true, .. } 2\n"
    );
    let steps = [
        Step::Hidden {
            _state: Cell::new(0),
        },
        Step::Timed((), age),
    ];
    assert_eq!(
        printed(|| gprintln!("{steps:?}")),
        "[Hidden { .. }, Timed(3000, ..)]\n"
    );
    assert_eq!(
        printed(|| gprintln!("{:#?}", steps[1])),
        "Timed(\n    3000,\n    ..\n)\n"
    );
}
