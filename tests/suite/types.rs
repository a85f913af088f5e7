//! Every type, from the device, against std's `format!`.

use gprint::Value;

use crate::harness::*;

const NUMBERS: [u32; 5] = [1, 171, 0, u32::MAX, 65_536];

#[test]
fn integers() {
    shared(|| assert_agrees_with_std(2, 40, &kernel!(types::integers())));
}

#[test]
fn floats() {
    shared(|| assert_agrees_with_std(2, 40, &kernel!(types::floats())));
}

#[test]
fn booleans_characters_and_strings() {
    shared(|| {
        assert_agrees_with_std(
            1,
            40,
            &kernel!(types::texts(pinned("größe ≠ 🦀".as_bytes()))),
        )
    });
}

#[test]
fn the_format_grammar() {
    shared(|| assert_agrees_with_std(1, 40, &kernel!(types::grammar())));
}

#[test]
fn pointers_and_references() {
    shared(|| assert_agrees_with_std(1, 40, &kernel!(types::pointers(pinned(&NUMBERS)))));
}

#[test]
fn tuples_arrays_options_results_and_ranges() {
    shared(|| assert_agrees_with_std(1, 40, &kernel!(types::composites(pinned(&NUMBERS)))));
}

#[test]
fn plain_data_of_core() {
    shared(|| assert_agrees_with_std(1, 40, &kernel!(types::core_types())));
}

#[test]
fn errors_of_core() {
    shared(|| assert_agrees_with_std(1, 40, &kernel!(types::errors())));
}

#[test]
fn function_and_trait_object_pointers() {
    shared(|| {
        let numbers = pinned(&NUMBERS);
        let out = capture(1, 1, &kernel!(types::other_pointers(numbers)));
        let text = out.text();
        let (function, object) = text.split_once('\n').unwrap();
        let forms: Vec<_> = function.split(' ').collect();
        assert_eq!(forms, [forms[0]; 3]);
        let start = format!(
            "Pointer {{ addr: {:p}, metadata: DynMetadata(0x",
            &numbers[0]
        );
        assert!(object.starts_with(&start), "{object}");
    });
}

#[test]
fn derived_formats_format_args_and_built_in_macros() {
    shared(|| {
        assert_agrees_with_std(
            1,
            40,
            &kernel!(types::formats_on_the_host(pinned(&NUMBERS))),
        )
    });
}

/// In a new context, since an earlier kernel may have enlarged the stack of a shared one.
#[test]
fn text_that_the_kernel_formats() {
    isolated(|| assert_agrees_with_std(1, 40, &kernel!(types::formats_in_the_kernel())));
}

#[test]
fn text_and_a_panic_from_a_kernel_with_a_large_frame() {
    isolated(|| {
        let (rig, out) = Rig::capturing(builder());
        let outcome = rig.run(1, 1, &kernel!(types::formats_above_a_large_frame(30)));
        assert_eq!(out.text(), "Some(900)\n");
        let report = if cfg!(rust_cuda) {
            "gindex!"
        } else {
            "900 is no zero"
        };
        assert_contains(outcome.unwrap_err(), &[report]);
    });
}

#[test]
fn glam_and_vek() {
    shared(|| assert_agrees_with_std(1, 40, &kernel!(types::vectors())));
}

#[test]
fn derived_structs_and_enums() {
    shared(|| assert_agrees_with_std(1, 40, &kernel!(types::derived(pinned(&NUMBERS)))));
}

#[test]
fn forty_arguments() {
    shared(|| {
        let kernel = kernel!(types::forty_arguments());
        assert_agrees_with_std(1, 40, &kernel);
        let values = capture(1, 1, &kernel).records()[0].values();
        assert_eq!(values, (0..40).map(Value::U32).collect::<Vec<_>>());
    });
}

#[test]
fn values_that_other_loggers_get_wrong() {
    shared(|| {
        let out = capture(1, 1, &kernel!(types::pitfalls()));
        let expected = "1 18446744073709551615 -9223372036854775808 4\n1 0.1 0.50\n1.5 1.5\n255 0xff\n100%s {}\n";
        assert_text(&out.text(), expected);
        let typed = [
            Value::U64(1),
            Value::U64(u64::MAX),
            Value::I64(i64::MIN),
            Value::U8(4),
        ];
        assert_eq!(out.records()[0].values(), typed);
    });
}

#[test]
fn slices_and_strings_past_the_limit_are_cut_and_marked() {
    const LIMIT: usize = 65_536;
    shared(|| {
        let text: String = ('a'..='z').cycle().take(LIMIT + 5).collect();
        let (bytes, kept) = (pinned(text.as_bytes()), &text[..LIMIT]);
        let list = format!("{:?}", kept.as_bytes());
        let whole = capture(1, 1, &kernel!(types::long_values(&bytes[..LIMIT])));
        assert_text(&whole.text(), &format!("{list}\n{kept}\n"));
        let cut = capture(1, 1, &kernel!(types::long_values(bytes)));
        let list = list.trim_end_matches(']');
        assert_text(
            &cut.text(),
            &format!("{list}, ... <5 more elements>]\n{kept}... <5 more bytes>\n"),
        );
    });
}
