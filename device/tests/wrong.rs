//! A wrong format or type is a compile error at the user's line.
//!
//! `TRYBUILD=overwrite` rewrites the expected messages.

#[test]
fn wrong_calls_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/wrong/*.rs");
}
