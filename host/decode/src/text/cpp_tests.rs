//! The text of C and C++ where they give no oracle: gprint's own forms, wrong formats and damage.

use gprint_wire::types::{CUT, UNREAD};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::template::{CUT_TEXT_MARK, MAX_TEXT_BYTES};
use super::{printf, stdformat};
use crate::util::ByteReader;
use crate::value::{Type, decode};

/// An argument's type and value, as on the wire.
type Argument = (Vec<u8>, Vec<u8>);

fn int(value: i32) -> Argument {
    (vec![8], value.to_le_bytes().into())
}

fn long(value: u64) -> Argument {
    (vec![4], value.to_le_bytes().into())
}

fn float(value: f32) -> Argument {
    (vec![13], value.to_le_bytes().into())
}

fn byte(value: u8) -> Argument {
    (vec![48], vec![value])
}

fn string(text: &str) -> Argument {
    (
        vec![49],
        [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat(),
    )
}

fn unread(address: u64) -> Argument {
    (vec![49], [UNREAD, address].map(u64::to_le_bytes).concat())
}

/// The first `count` elements of a string or slice of `len`.
fn cut(ty: &[u8], len: u64, count: u32, sent: &[u8]) -> Argument {
    (
        ty.into(),
        [&(CUT | len).to_le_bytes()[..], &count.to_le_bytes(), sent].concat(),
    )
}

fn name(text: &str) -> Vec<u8> {
    [&[text.len() as u8, 0], text.as_bytes()].concat()
}

fn record(type_name: &str, fields: &[(&str, Argument)]) -> Argument {
    let mut ty = [vec![36], name(type_name), vec![1, fields.len() as u8, 0]].concat();
    let mut bytes = Vec::new();
    for (field, (inner, value)) in fields {
        ty.extend([&name(field)[..], inner].concat());
        bytes.extend(value);
    }
    (ty, bytes)
}

fn float2(x: f32, y: f32) -> Argument {
    let (ty, bytes) = record("float2", &[("x", float(x)), ("y", float(y))]);
    ([vec![41, 128], ty].concat(), bytes)
}

fn sign(value: i32) -> Argument {
    let ty = [
        vec![50],
        name("Sign"),
        vec![8, 1, 0],
        name("Minus"),
        vec![0xFF; 8],
    ];
    (ty.concat(), int(value).1)
}

fn split(arguments: &[Argument]) -> (Vec<Type>, Vec<u8>) {
    let types = arguments
        .iter()
        .map(|(ty, _)| Type::parse(&mut ByteReader::new(ty)).unwrap());
    (
        types.collect(),
        arguments
            .iter()
            .flat_map(|argument| argument.1.clone())
            .collect(),
    )
}

fn c(format: &str, arguments: &[Argument]) -> String {
    let ((types, payload), mut out) = (split(arguments), String::new());
    let program = printf::Program::compile(format, &types);
    program.render(format, &types, &payload, &mut out).unwrap();
    // A format that is given at run time prints the same.
    let (types, payload) = split(&[&[string(format)], arguments].concat());
    let mut dynamic = String::new();
    printf::render_dynamic(&types, &payload, &mut dynamic).unwrap();
    assert_eq!(dynamic, out);
    out
}

fn cpp(format: &str, arguments: &[Argument]) -> String {
    let ((types, payload), mut out) = (split(arguments), String::new());
    let program = stdformat::Program::compile(format, &types).unwrap();
    program.render(&types, &payload, &mut out).unwrap();
    out
}

#[test]
fn a_wrong_printf_says_why_and_keeps_its_arguments() {
    let arguments = [int(-5000), float(1.5), string("a")];
    for (format, fault) in [
        ("%d %d", "`%d` takes an integer, and argument 2 is not one"),
        ("%f", "`%f` takes a floating-point number, and argument 1"),
        ("%s", "`%s` takes a string, and argument 1"),
        ("%d %f %s %d", "the format needs an argument 4"),
        ("%d %*s", "`*` takes an integer, and argument 2"),
        (
            "%*f",
            "argument 1 is a width or precision above the limit of 4096",
        ),
        ("%n", "unknown conversion `%n`"),
        ("50%", "the format ends inside `%`"),
    ] {
        let text = c(format, &arguments);
        let start = format!("<gprint: printf({format:?}, -5000, 1.5, \"a\"): {fault}");
        assert!(text.starts_with(&start) && text.ends_with(">\n"), "{text}");
    }
    let ((types, payload), mut out) = (split(&[unread(0), int(1)]), String::new());
    printf::render_dynamic(&types, &payload, &mut out).unwrap();
    assert_eq!(
        out,
        "<gprint: printf(\"\", 1): the format is a null pointer>\n"
    );
}

#[test]
fn printf_shows_all_of_a_value_that_c_leaves_undefined() {
    assert_eq!(
        c("%d %x", &[long(1 << 40), long(1 << 40)]),
        "1099511627776 10000000000"
    );
    assert_eq!(c("%ld %llx", &[int(-1), unread(0xAB)]), "-1 ab");
    assert_eq!(c("%2$d", &[unread(0), int(7), int(8)]), "7");
}

#[test]
fn bytes_become_text_only_when_the_message_is_whole() {
    let bytes = [byte(0xC3), byte(0xA9), byte(0xFF)];
    assert_eq!(c("%c%c%c", &bytes), "é\u{FFFD}");
    assert_eq!(cpp("{}{}{}", &bytes), "é\u{FFFD}");
    assert_eq!(c("%lc", &[int(0x65E5)]), "日");
}

#[test]
fn null_and_cut_strings_say_so() {
    assert_eq!(
        c("%s %d %p", &[unread(0), int(7), unread(16)]),
        "(null) 7 0x10"
    );
    assert_eq!(cpp("{} {}", &[unread(0), int(7)]), "(null) 7");
    let text = [cut(&[49], 10, 3, b"abc")];
    assert_eq!(c("%1$s|%1$.2s", &text), "abc... <7 more bytes>|ab");
    assert_eq!(cpp("{0}|{0:.2}", &text), "abc... <7 more bytes>|ab");
    for sent in 2..6 {
        let text = [cut(&[49], 10, sent, &"é🦀".as_bytes()[..sent as usize])];
        assert_eq!(c("%s", &text), "é... <8 more bytes>");
    }
    assert_eq!(
        cpp("{}", &[cut(&[34, 1], 5, 2, &[1, 2])]),
        "[1, 2, ... <3 more elements>]"
    );
    assert_eq!(c("%.*s", &[int(1 << 20), string("abc")]), "abc");
}

#[test]
fn a_spec_goes_to_the_numbers_that_it_suits() {
    let fields = [
        ("at", float2(1.0, 0.25)),
        ("age", int(12)),
        ("tag", string("a")),
        ("sign", sign(-1)),
    ];
    let particle = [record("Particle", &fields)];
    let text = |at, age| format!("Particle {{ at: {at}, age: {age}, tag: \"a\", sign: Minus }}");
    assert_eq!(cpp("{}", &particle), text("(1, 0.25)", "12"));
    assert_eq!(cpp("{:.1f}", &particle), text("(1.0, 0.2)", "12"));
    assert_eq!(cpp("{:#x}", &particle), text("(1, 0.25)", "0xc"));
    assert_eq!(cpp("{:5}", &[float2(1.0, 0.25)]), "(    1,  0.25)");
    let complex = (vec![39, 13], float2(1.0, 0.5).1);
    assert_eq!(cpp("{0} {0:.1f}", &[complex]), "(1+0.5i) (1.0+0.5i)");
    let by_columns = [
        &[2u64, 2].map(u64::to_le_bytes).concat()[..],
        &[0, 1, 2, 3, 4],
    ]
    .concat();
    assert_eq!(
        cpp("{:02}", &[(vec![40, 2, 1], by_columns)]),
        "[[01, 03], [02, 04]]"
    );
    let half = (vec![11], half::f16::from_f32(0.1).to_le_bytes().into());
    assert_eq!(cpp("{0} {0:.3}", &[half]), "0.099975586 0.1");
}

#[test]
fn an_enum_is_its_name_or_else_its_number() {
    let signs = [sign(-1), sign(3)];
    assert_eq!(cpp("{0:>6} {0:d} {1}", &signs), " Minus -1 3");
    assert_eq!(c("%d %d", &signs), "-1 3");
    let (types, payload) = split(&signs);
    assert_eq!(
        format!("{:?}", decode(&types, &payload).unwrap()),
        "[Minus, 3]"
    );
}

#[test]
fn a_value_is_kept_where_std_format_would_throw() {
    assert_eq!(
        cpp("{:{}}", &[int(7), int(-2)]),
        "<gprint: a width or precision of -2 is outside 0 to 4096>7"
    );
    assert_eq!(
        cpp("{:c}", &[int(300)]),
        "<gprint: no char has this code>300"
    );
}

#[test]
fn an_assert_reports_as_in_rust() {
    let report = stdformat::assert_report("p == P{1}\0step {}", Some(1));
    assert_eq!(
        cpp(&report, &[int(8), string("a"), float(1.5)]),
        "assertion `p == P{1}` failed: step 8\n  left: \"a\"\n right: 1.5"
    );
    assert_eq!(
        stdformat::assert_report("i < n\0", None),
        "assertion `i < n` failed"
    );
}

#[test]
fn endless_text_is_cut_and_says_so() {
    let empty = [&[34, 33][..], &[0; 8], &[1]].concat();
    let text = cpp("{::4096}", &[(empty, long(1 << 60).1)]);
    assert!(text.ends_with(CUT_TEXT_MARK) && text.len() < 2 * MAX_TEXT_BYTES);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// A dump may hold any format with any types and bytes.
    #[test]
    fn nothing_panics(
        conversions in r"(%[-+ 0#]?[0-9*]{0,2}(\.[0-9*]{0,2})?[hl]?[dxcspfegab]|é){1,3}",
        fields in r"(\{[0-3]?:(.?[<^>])?[+#0]?(\{\}|[0-9])?(\.\{\}|\.[0-9])?n?\??[a-gmpsxP]?(:[sx])?\}){1,2}",
        picks in prop::array::uniform4(0..9usize),
        noise in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..3),
    ) {
        let all = [int(3), long(9), float(0.5), byte(65), string("aé"), unread(0), float2(1.0, 2.0), sign(-1), cut(&[34, 48], 5, 2, b"ab")];
        let (types, mut payload) = split(&picks.map(|pick| all[pick].clone()));
        for (index, byte) in noise {
            *index.get_mut(&mut payload) = byte;
        }
        let mut out = String::new();
        printf::Program::compile(&conversions, &types).render(&conversions, &types, &payload, &mut out);
        if let Some(program) = stdformat::Program::compile(&fields, &types) {
            program.render(&types, &payload, &mut out);
        }
    }
}
