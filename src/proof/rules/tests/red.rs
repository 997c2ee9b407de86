use super::{check, node, observed, results};
use crate::error::Code::{self, *};
use crate::proof::rules::red::{self, Clues, Witnesses};
use crate::proof::{Objection, ProofStep};
use crate::results::TestId;

const SUITE: &str = "red = { keep = ['tests/**'] }";
const FLAKY: &str = "red = { keep = ['tests/**'] }\ntests = { flaky = ['f'] }";
const SCRIPT: &str = "red = { keep = ['tests/**'] }\nnegative = 'grep -r TODO .'";
const EXPECT: &str = "red = { keep = ['tests/**'], expect = 'boom' }\ntests = { flaky = ['f'] }";

/// The witnesses' names, joined by spaces.
fn shown(judged: Result<Witnesses, red::NoRed>, step: ProofStep) -> Result<String, Code> {
    let witnesses = judged.map_err(Objection::from).map_err(|objection| {
        assert_eq!(objection.step, Some(step), "{objection:?}");
        objection.reason
    })?;
    Ok(witnesses.iter().map(TestId::name).collect::<Vec<_>>().join(" "))
}

fn judge(keys: &str, head: &str, without: &str) -> Result<String, Code> {
    let clues = Clues {
        expected_text: without.contains("boom"),
        load_error: without.contains("ImportError"),
    };
    shown(red::judge(&node(keys), &results(head), &observed(without), clues), ProofStep::Red)
}

fn by(witnesses: &str) -> Result<String, Code> {
    Ok(witnesses.to_owned())
}

#[test]
fn a_witness_fails_without_the_change_and_passes_with_it() {
    let rows = [
        (("0 +a +b", "1 +a -b"), by("b")),
        (("0 +a +b", "0 -a -b"), by("a b")),
        (("0 +a +b", "1 ImportError +a -b"), by("b")),
        (("0 +a +f", "1 -a -f"), by("a")),
        (("0 + +", "1 + -b"), by("b")),
        (("0 +a +b", "0 +a +b"), Err(NeverRed)),
        (("0 +a +b", "0 +a ~b"), Err(NeverRed)),
        (("0 +a +b", "0 hello"), Err(NeverRed)),
        (("0 +a +f", "1 +a -f"), Err(NeverRed)),
        (("0 +a", "1 +a -b"), Err(NeverRed)),
        (("0 +a ~b", "1 +a -b"), Err(NeverRed)),
        (("0 + ~b", "1 + -b"), Err(NeverRed)),
        (("1 + -b", "1 + -b"), Err(NeverRed)),
        (("1 +b -b", "1 +b -b"), Err(NeverRed)),
        (("0 +a +b", "timeout +a -b"), Err(Timeout)),
    ];
    check(&rows, |(head, without)| judge(FLAKY, head, without));
}

#[test]
fn a_suite_that_fails_for_another_cause_is_the_wrong_red() {
    let rows = [
        ("1 hello", Err(WrongRed)),
        ("1 +a", Err(WrongRed)),
        ("127", Err(WrongRed)),
        ("1 @pytest/continue.v", Err(WrongRed)),
        ("0 @pytest/continue.v", Err(WrongRed)),
        ("1 @jest/import-inside.plain", Err(WrongRed)),
        ("1 @mocha/build-error.plain -gone", Err(WrongRed)),
        ("1 @jest/import-inside.plain -gone", Err(WrongRed)),
        ("1 @mocha/build-error.plain -", Err(WrongRed)),
        ("1 ImportError -", Err(WrongRed)),
    ];
    check(&rows, |without| judge(SUITE, "0 +a", without));
}

#[test]
fn an_unnamed_failure_counts_unless_it_may_be_an_excused_one() {
    let rows = [
        ((SUITE, "0 + +", "1 + -"), by("")),
        ((SUITE, "0 +a +b", "1 -gone -"), by("")),
        ((SUITE, "1 +a -b", "1 + -"), Err(ResultsUnreadable)),
        ((FLAKY, "0 +a +f", "1 + -"), Err(ResultsUnreadable)),
        ((FLAKY, "0 +a +f", "1 +a +f"), Err(WrongRed)),
    ];
    check(&rows, |(keys, head, without)| judge(keys, head, without));
}

#[test]
fn a_script_is_red_by_its_status() {
    let rows = [
        ("1 hello", by("")),
        ("signal", by("")),
        ("0 hello", Err(NeverRed)),
        ("126", Err(WrongRed)),
        ("127", Err(WrongRed)),
        ("1 ImportError", Err(WrongRed)),
        ("1 +a", Err(WrongRed)),
    ];
    check(&rows, |without| judge(SCRIPT, "0 hello", without));
}

#[test]
fn expect_names_the_cause_and_makes_no_pass_red() {
    let rows = [
        ("1 boom -a", by("a")),
        ("1 boom ImportError", by("")),
        ("127 boom", by("")),
        ("1 -a", Err(WrongRed)),
        ("0 boom +a", Err(NeverRed)),
        ("1 boom +a -f", Err(NeverRed)),
    ];
    check(&rows, |without| judge(EXPECT, "0 +a +f", without));
}

#[test]
fn what_fails_in_a_copy_of_the_head_too_is_no_witness() {
    let rows = [
        (("a b", "0 +a +b"), by("a b")),
        (("a b", "1 +a -b"), by("a")),
        (("a b", "0 +a ~b"), by("a")),
        (("a b", "1 + -b"), by("a")),
        (("a", "0 hello"), by("a")),
        (("a", "1 hello"), Err(BaseUnusable)),
        (("a", "1 -a +b"), Err(BaseUnusable)),
        (("a", "0 +b"), Err(BaseUnusable)),
        (("a", "timeout +a"), Err(Timeout)),
        (("", "0 hello"), by("")),
        (("", "0 + +"), by("")),
        (("", "1 hello"), Err(BaseUnusable)),
        (("", "0 + -"), Err(BaseUnusable)),
        (("", "0 @pytest/continue.v"), Err(BaseUnusable)),
    ];
    check(&rows, |(witnesses, control)| {
        let witnesses = witnesses.split_whitespace().map(|name| TestId::new("", name)).collect();
        shown(red::confirm(&node(SUITE), witnesses, &observed(control)), ProofStep::Control)
    });
}
