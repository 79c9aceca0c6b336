//! What the language lacks gets one error, at the user's own tokens.

#[test]
fn each_is_one_error() {
    let cases = trybuild::TestCases::new();
    // A case that passes makes the others build, and not only check: one error needs that.
    cases.pass("tests/refused/control/accepted.rs");
    cases.compile_fail("tests/refused/*.rs");
}
