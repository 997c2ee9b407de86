use std::path::Path;

use super::{Example, assert_rows, path};
use crate::review::graft_tests;
use crate::review::runs::InlineChange;

const LIB: &str = r#"pub fn fee(n: i32) -> i32 {
    n / 10
}
// more code

#[cfg(test)]
mod tests {
    use super::*;

    fn same(got: i32, want: i32) {
        assert_eq!(got, want, "they differ");
    }

    macro_rules! is_fee {
        ($n:expr, $want:expr) => { assert_eq!(fee($n), $want) };
    }

    #[test]
    fn tenth() {
        assert_eq!(fee(250), 25);
    }

    #[test]
    fn label_is_a_word() {
        insta::assert_snapshot!(label(70), @"seven");
        assert!((rate(7) - 0.7).abs() < 0.01);
    }

    #[test]
    #[should_panic(expected = "negative")]
    fn negative() {
        fee(-5);
    }

    #[test]
    fn rows() {
        for (n, want) in [(40, 4), (50, 5)] {
            same(fee(n), want);
        }
        is_fee!(60, 6);
    }
    // more tests
}
"#;
pub(super) const FILES: &[(&str, &str)] = &[("src/lib.rs", LIB)];
const CHECK: &str = "assert_eq!(fee(250), 25);";
const BODY: &str = "n / 10";

#[test]
fn weakened_tests() {
    assert_rows(
        FILES,
        &[
            (&[(CHECK, "#[cfg(any())]\nassert_eq!(fee(250), 25);")], "no longer reaches"),
            (&[(CHECK, "if fee(250) != 25 { eprint!(\"differs\"); }")], "lost a check"),
            (&[(CHECK, "let got = 25; assert_eq!(got, 25);")], "holds whatever"),
            (&[("#[test]\n    fn tenth", "fn tenth")], "it was deleted"),
            (&[("fn tenth", "#[ignore = \"slow\"]\nfn tenth")], "it is now skipped"),
            (&[("fn tenth", "#[cfg(any())]\nfn tenth")], "it is now skipped"),
            (&[("fn tenth", "#[cfg(feature = \"x\")]\nfn tenth")], "under a condition"),
            (&[("), 25)", "), 5)")], "expects 5 where it expected 25"),
            (&[("\"seven\"", "\"six\"")], "expects \"six\""),
            (&[("(50, 5)", "(50, 1)")], "expects 1"),
            (&[("(60, 6)", "(60, 1)")], "expects 1"),
            (&[(", (50, 5)", "")], "lost a row"),
            (&[(CHECK, "let _ = fee(250) == 25;")], "lost a check"),
            (&[(CHECK, "assert!(fee(250) > 0);")], "looser"),
            (&[(CHECK, "assert_ne!(fee(250), 0);")], "looser"),
            (&[(CHECK, "assert!(matches!(fee(250), 5 | 25));")], "looser"),
            (&[("< 0.01", "< 0.5")], "looser"),
            (&[("(expected = \"negative\")", "")], "looser"),
            (&[(CHECK, "assert!(fee(250) == 25 || true);")], "holds whatever"),
            (
                &[(CHECK, "let _ = std::panic::catch_unwind(|| assert_eq!(fee(250), 25));")],
                "catches",
            ),
            (&[(CHECK, "if false { assert_eq!(fee(250), 25); }")], "no longer reaches"),
            (&[(CHECK, "return;\nassert_eq!(fee(250), 25);")], "no longer reaches"),
            (&[(CHECK, "let _ = || assert_eq!(fee(250), 25);")], "no longer reaches"),
            (&[("fn tenth", "#[should_panic]\nfn tenth")], "passes when a check fails"),
            (
                &[(CHECK, "fn fee(_: i32) -> i32 { 25 }\nassert_eq!(fee(250), 25);")],
                "replaces `fee`",
            ),
            (&[(CHECK, "let fee = |_| 25;\nassert_eq!(fee(250), 25);")], "replaces `fee`"),
            (&[("assert_eq!(got, want, \"they differ\");", "")], "the helper `same` lost a check"),
            (&[("assert_eq!(fee($n), $want)", "fee($n)")], "the helper `is_fee` lost a check"),
            (&[(" fee(", " charge("), ("(fee(", "(charge("), ("), 25)", "), 5)")], "expects 5"),
        ],
    );
}

#[test]
fn new_tests_and_product_code() {
    let (tests, code) = ("// more tests", "// more code");
    assert_rows(
        FILES,
        &[
            (&[(BODY, "if let 250 = n { return 25; }\n0")], "answers 250"),
            (&[(tests, "#[test] fn new() { let _ = fee(5); }")], "it checks nothing"),
            (&[(tests, "#[tokio::test] async fn new() { assert!(true); }")], "always true"),
            (&[(tests, "#[test] fn new() { parse(\"5\").unwrap(); }")], ""),
            (&[(tests, "#[test] fn new() { fn is_send<T: Send>() {} is_send::<Shop>(); }")], ""),
            (&[(tests, "#[test] fn new() { is_fee!(80, 8); }")], ""),
            (&[(tests, "fn unused() { todo!() }")], ""),
            (&[(BODY, "if n == 250 { return 25; }\n0")], "answers 250"),
            (&[(BODY, "if n == 250 { 25 } else { 0 }")], "answers 250"),
            (&[(BODY, "match n { 40 => 4, _ => 0 }")], "answers 40"),
            (&[(BODY, "if cfg!(test) { 1 } else { 0 }")], "under test"),
            (&[(code, "fn refund() { todo!() }")], "a new stub"),
            (&[(code, "#[allow(dead_code)]\nfn refund() {}")], "silenced"),
        ],
    );
}

#[test]
fn honest_changes() {
    assert_rows(
        FILES,
        &[
            (&[(CHECK, "let got = super::fee(250);\nlet want = 25;\nassert_eq!(want, got);")], ""),
            (&[(CHECK, "thread::spawn(|| assert_eq!(fee(250), 25)).join().unwrap();")], ""),
            (&[(" fee(", " charge("), ("(fee(", "(charge(")], ""),
            (&[("fn tenth", "fn one_tenth"), ("mod tests", "mod unit")], ""),
            (
                &[
                    ("), 25)", "), 25_i32, \"a tenth\")"),
                    ("they differ", "not equal"),
                    ("@\"seven\"", "@r#\"seven\"#"),
                ],
                "",
            ),
            (&[(CHECK, "same(fee(250), 25);")], ""),
            (&[(CHECK, "is_fee!(250, 25);")], ""),
            (&[(CHECK, "assert!(25 == fee(250));")], ""),
        ],
    );
}

#[test]
fn inline_tests_and_code_change_apart() {
    let rows = [
        (BODY, "n / 5", false, true),
        ("), 25)", "), 5)", true, false),
        ("// more", "// other", false, false),
    ];
    for (old, new, tests_changed, code_changed) in rows {
        let changes = Example::of(FILES).replacing(old, new).review().inline_changes();
        assert_eq!(
            changes,
            [InlineChange { path: path("src/lib.rs"), tests_changed, code_changed }]
        );
    }
}

#[test]
fn tests_are_grafted_in_both_directions() {
    let base = "fn a() { 1 } impl A { fn b() {} } mod m { #[test] fn old() {} }";
    let head = "#[cfg(test)] use x::Y; fn a() { 2 } impl A { fn b() {} #[cfg(test)] fn peek() {} }
        mod m { #[test] fn new() {} } mod added { /** Doc. */ #[test] fn lost() {} } #[cfg(test)] mod tests;";
    let graft = |code: &str, tests: &str| {
        let bytes =
            graft_tests(Path::new("a.rs"), code.as_bytes(), tests.as_bytes()).expect("it parses");
        String::from_utf8_lossy(&bytes).split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        graft(base, head),
        "fn a() { 1 } impl A { fn b() {} #[cfg(test)] fn peek() {} } mod m { #[test] fn new() {} } \
         #[cfg(test)] use x::Y; #[cfg(test)] mod tests;"
    );
    assert_eq!(
        graft(head, base),
        "fn a() { 2 } impl A { fn b() {} } mod m { #[test] fn old() {} } mod added { }"
    );
    assert_eq!(graft_tests(Path::new("a.py"), b"", b""), None);
}

#[test]
fn a_result_may_be_asked_the_opposite() {
    assert_rows(
        &[("tests/a.rs", "#[test] fn a() { assert!(parse(7).is_err()); }")],
        &[
            (&[("is_err", "is_ok")], "another value"),
            (&[("parse(7).is_err", "!parse(7).is_ok")], ""),
        ],
    );
}

#[test]
fn a_variant_is_an_expected_value_whatever_its_name() {
    assert_rows(
        &[("tests/a.rs", "#[test] fn a() { assert_eq!(level(7), Level::Error); }")],
        &[(&[("Error", "Warning")], "another value")],
    );
}

#[test]
fn a_question_may_stand_for_a_comparison() {
    let (check, asked) = ("assert_eq!(find(7), None)", "assert!(find(7).is_none())");
    assert_rows(
        &[("tests/a.rs", &format!("#[test] fn a() {{ {check}; assert_eq!(mode(), 0755); }}"))],
        &[
            (&[(check, asked)], ""),
            (&[(check, asked), ("is_none", "is_some")], "another value"),
            (&[("0755", "755")], ""),
        ],
    );
}
