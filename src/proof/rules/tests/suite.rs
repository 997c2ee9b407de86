use std::path::Path;

use super::{HOLDS, check, ending, node, observed, reason, results};
use crate::error::Code::*;
use crate::proof::Objection;
use crate::proof::rules::suite::{self, Compared, Excused};
use crate::results::{Comparison, Reader, compare};

/// `rule` is the value of `tests`. `base` is what the base does if the rules ask for it.
fn judge(rule: &str, head: &str, base: &str) -> Result<Excused, Objection> {
    let (node, ending, head) =
        (node(&format!("tests = {rule}")), observed(head).ending, results(head));
    let rule = node.tests.as_ref().unwrap();
    let comparison = suite::wants_the_base(rule, &head).then(|| {
        suite::inventory(&node, observed(base)).map(|base| compare(&base.tests, &head.tests))
    });
    let compared = comparison.map_or(Compared::NotAsked, |it| {
        it.map_or_else(Compared::Impossible, |made| Compared::Made(made.into()))
    });
    suite::judge(rule, &ending, &head, &compared)
}

#[test]
fn tests_must_run_to_their_end_and_none_fail() {
    let rows = [
        ("0 +a ~b", HOLDS),
        ("0 + +", HOLDS),
        ("1 +a -b", Some(TestsFailed)),
        ("0 +a -b", Some(TestsFailed)),
        ("0 +a -", Some(TestsFailed)),
        ("1 @jest/import-inside.plain", Some(TestsFailed)),
        ("0 @node/after-hook.tap", Some(TestsFailed)),
        ("0 @mocha/build-error.plain", Some(TestsFailed)),
        ("1 @pytest/continue.v", Some(PositiveFailed)),
        ("1 +a", Some(PositiveFailed)),
        ("1 hello", Some(PositiveFailed)),
        ("1 +a ...", Some(PositiveFailed)),
        ("0 ~a", Some(NoTests)),
        ("5 @mocha/zero.plain", Some(NoTests)),
        ("0 +a ...", Some(TestsIncomplete)),
        ("0 ...", Some(TestsIncomplete)),
        ("0 hello", Some(ResultsUnreadable)),
        ("0", Some(ResultsUnreadable)),
    ];
    check(&rows, |head| reason(judge("true", head, "")));
}

#[test]
fn a_flaky_test_excuses_only_itself() {
    let rows = [
        ("1 +a -b", HOLDS),
        ("0 +a -b", HOLDS),
        ("1 @jest/import-inside.plain", HOLDS),
        ("1 +a -b -c", Some(TestsFailed)),
        ("1 +a +b", Some(PositiveFailed)),
        ("signal +a -b", Some(PositiveFailed)),
        ("1 @node/after-hook.tap -b", Some(PositiveFailed)),
        ("1 @mocha/build-error.plain +a -b", Some(PositiveFailed)),
        ("1 -b", Some(NoTests)),
        ("1 +a -b ...", Some(TestsIncomplete)),
        ("1 +a -b -", Some(ResultsUnreadable)),
    ];
    check(&rows, |head| reason(judge("{ flaky = ['*b'] }", head, "")));
}

#[test]
fn an_excused_failure_does_not_stand_in_for_missing_counts() {
    let mut reader = Reader::new(Path::new("/srv/example"));
    reader.feed(b"ok  \texample.com/demo\t0.006s\n1..2\nok 1 a\nnot ok 2 b\n");
    let rule = node("tests = { flaky = ['b'] }").tests.unwrap();
    let judged =
        suite::judge(&rule, &ending("1"), &reader.finish(None, false), &Compared::NotAsked);
    assert_eq!(reason(judged), Some(ResultsUnreadable));
}

#[test]
fn no_tests_says_what_became_of_them() {
    let message = |head| judge("{ flaky = ['f'] }", head, "").unwrap_err().message;
    assert_eq!(message("0 @mocha/zero.plain"), "no test ran");
    assert_eq!(
        message("1 ~a ~b -f"),
        "no test passed: 3 tests skipped, flaky or failing from before"
    );
}

#[test]
fn min_and_must_pass_count_only_passes() {
    let rows = [
        (("{ min = 2 }", "0 +a +b"), HOLDS),
        (("{ min = 2 }", "0 +a +b +c"), HOLDS),
        (("{ min = 2 }", "0 +a ~b"), Some(RequiredTestMissing)),
        (("{ must_pass = ['a'] }", "0 +a ~b"), HOLDS),
        (("{ must_pass = ['a'] }", "0 +a +"), HOLDS),
        (("{ must_pass = ['a'] }", "0 +b"), Some(RequiredTestMissing)),
        (("{ must_pass = ['a'] }", "0 ~a +b"), Some(RequiredTestMissing)),
        (("{ must_pass = ['a', 'b'] }", "0 +a"), Some(RequiredTestMissing)),
        (("{ must_pass = ['a'] }", "0 + +b"), Some(ResultsUnreadable)),
        (("{ must_pass = ['a*'], flaky = ['f'] }", "1 +a1 -f"), HOLDS),
        (("{ must_pass = ['a*'], flaky = ['a2'] }", "1 +a1 -a2"), Some(RequiredTestMissing)),
    ];
    check(&rows, |(rule, head)| reason(judge(rule, head, "")));
}

#[test]
fn compare_tells_a_regression_and_excuses_nothing() {
    let rows = [
        (("0 +a +b", "0 +a"), HOLDS),
        (("1 +a -f", "0 +a +f"), HOLDS),
        (("1 +a -b", "0 +a +b"), Some(TestRegressed)),
        (("1 +a -b", "1 +a -b"), Some(TestsFailed)),
        (("1 +a -b", "0 +a"), Some(TestsFailed)),
        (("1 +a -b", "timeout"), Some(TestsFailed)),
        (("0 +a", "timeout"), Some(BaseUnusable)),
        (("0 +a +", "0 +a"), Some(ResultsUnreadable)),
    ];
    check(&rows, |(head, base)| reason(judge("{ compare = true, flaky = ['f'] }", head, base)));
}

#[test]
fn an_old_failure_is_excused_as_often_as_the_base_had_it() {
    let import = "1 @jest/import-inside.plain";
    let rows = [
        (("1 +a -b", "1 +a -b"), HOLDS),
        (("1 +a -b -b", "1 +a -b -b"), HOLDS),
        ((import, import), HOLDS),
        ((import, "0 @jest/nested.plain"), Some(TestRegressed)),
        ((import, "0 +a"), Some(TestsFailed)),
        (("1 +a -b -b", "1 +a -b"), Some(TestsFailed)),
        (("1 +a -b -c", "1 +a -b"), Some(TestsFailed)),
        (("1 +a -b", "0 +a ~b"), Some(TestsFailed)),
        (("1 -a -b +c", "1 +a -b +c"), Some(TestRegressed)),
        (("1 -b", "1 -b"), Some(NoTests)),
        (("1 +a -", "1 +a -"), Some(ResultsUnreadable)),
        (("1 +a -b", "timeout"), Some(BaseUnusable)),
        (("1 +a", "timeout"), Some(PositiveFailed)),
        (("1 @pytest/continue.v", "1 @pytest/continue.v"), Some(PositiveFailed)),
    ];
    check(&rows, |(head, base)| reason(judge("{ allow_old_failures = true }", head, base)));
}

#[test]
fn only_a_whole_list_of_tests_is_worth_a_run_on_the_base() {
    let rows = [
        (("{ compare = true }", "0 +a"), true),
        (("{ compare = true }", "1 +a -b"), true),
        (("{ compare = true }", "0 +a +"), false),
        (("{ compare = true }", "0 +a ..."), false),
        (("{ compare = true }", "0 ~a"), false),
        (("{ compare = true }", "1 @pytest/continue.v"), false),
        (("true", "0 +a"), false),
    ];
    check(&rows, |(rule, head)| {
        suite::wants_the_base(&node(&format!("tests = {rule}")).tests.unwrap(), &results(head))
    });
}

#[test]
fn a_base_that_cannot_list_its_tests_is_unusable() {
    let rows = [
        ("0 +a", HOLDS),
        ("1 +a -b", HOLDS),
        ("0 @mocha/zero.plain", HOLDS),
        ("4 @mocha/zero.plain", HOLDS),
        ("5 @mocha/zero.plain", HOLDS),
        ("1 @mocha/zero.plain", Some(BaseUnusable)),
        ("0 hello", Some(BaseUnusable)),
        ("0 +a +", Some(BaseUnusable)),
        ("0 +a ...", Some(BaseUnusable)),
        ("1 @pytest/continue.v", Some(BaseUnusable)),
        ("127 +a", Some(BaseUnusable)),
        ("timeout +a", Some(BaseUnusable)),
    ];
    check(&rows, |base| reason(suite::inventory(&node("tests = true"), observed(base))));
}

#[test]
fn the_hint_is_for_the_runner_that_left_out_names() {
    let hint = |head| judge("{ allow_old_failures = true }", head, "").unwrap_err().hint;
    assert_eq!(
        hint("0 @jest/nested.plain @pytest/nested.s"),
        "add `--junitxml=$PROOFGATE_REPORT` to pytest"
    );
    assert_eq!(hint("1 +a -"), hint("0 +a +"));
    assert_ne!(hint("1 +a -"), hint("0 hello"));
}

#[test]
fn a_test_with_a_random_name_has_neither_moved_nor_gone() {
    let run = |uuid| results(&format!("0 +opens[{uuid}-9dad-41d1-80b4-00c04fd430c8]"));
    assert_eq!(compare(&run("6ba7b810").tests, &run("1f0e3dad").tests), Comparison::default());
}
