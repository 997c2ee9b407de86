//! TAP as its specification allows it, and no further.

use super::*;

fn tap(text: &str) -> String {
    reading(&read(text.as_bytes(), None, true))
}

#[test]
fn tap_from_any_producer() {
    assert_eq!(tap("1..2\nok 1 a\nok 2 - b # skip no db\n"), "Pass 1 0 1: +a | ~b");
    assert_eq!(tap("1..2\nok\nok\n"), "Pass 2 0 0 unnamed");
    assert_eq!(tap("1..3\nok 1 a\nok 2 b\n"), "Incomplete 2 0 0 cut: +a | +b");
    assert_eq!(tap("ok 1 a\n1..2\n"), "Incomplete 1 0 0 cut: +a");
    assert_eq!(tap("1..1\nok 1 a\nnot ok 2 b\n"), "Fail 1 1 0 cut: +a | -b");
    assert_eq!(tap("1..2\nok 1 a\nBail out! no db\n"), "Incomplete 1 0 0 cut: +a");
    assert_eq!(tap("1..1\nok 1 a\nBail out!\n"), "Incomplete 1 0 0 cut: +a");
    assert_eq!(tap("1..0 # SKIP no db\n"), "NoTests 0 0 0");
    assert_eq!(tap("1..1\nnot ok 1 a # SKIP\n"), "Fail 0 1 0: -a");
    assert_eq!(tap("1..2\nok 1 a\nnot ok 2 b # TODO\n"), "Pass 1 0 1: +a | ~b");
    assert_eq!(tap("1..1\n    not ok 1 a\n    1..1\nok 1 group\n"), "Fail 0 1 0: -a");
}

#[test]
fn a_point_without_a_description_is_named_only_if_it_did_not_fail() {
    assert_eq!(tap("1..2\nok 1\nok 2 b\n"), "Pass 2 0 0: +(no description) | +b");
    assert_eq!(tap("1..2\nnot ok 1\nok 2 b\n"), "Fail 1 1 0 unnamed unnamed-failures: +b");
}

#[test]
fn a_measured_time_is_no_part_of_a_name() {
    assert_eq!(
        tap("1..1\nok 1 129.703892ms for 0.125 is below 1.5ms\n"),
        "Pass 1 0 0: +Nms for 0.125 is below 1.5ms"
    );
}

#[test]
fn each_number_reports_once_in_any_order() {
    assert_eq!(tap("1..3\nok 3 c\nok 1 a\nok 2 b\n"), "Pass 3 0 0: +c | +a | +b");
    for text in [
        "1..3\nok 1 a\nok 2 b\nok 2 b\n",
        "ok 1 a\nok 2 b\nok 4 d\n1..3\n",
        "1..1\n# Subtest: g\n    ok 1 a\n    ok 2 b\n    ok 0 b\n    1..3\nok 1 g\n",
    ] {
        let results = read(text.as_bytes(), None, true);
        assert_eq!(results.outcome, Outcome::Incomplete);
        assert_eq!(results.gap.unwrap().what, "TAP test 3 of 3 never reported");
    }
}

#[test]
fn points_need_no_numbers() {
    assert_eq!(tap("ok - a\nok - b\n1..2\n"), "Pass 2 0 0: +a | +b");
    assert_eq!(tap("not ok - a\nok - b\n1..2\n"), "Fail 1 1 0: -a | +b");
    assert_eq!(tap("ok - a\n1..1\nok - b\n1..1\n"), "Pass 2 0 0: +a | +b");
    assert_eq!(tap("ok\nok\n1..2\n"), "Pass 2 0 0 unnamed");
    assert_eq!(tap("1..4\nok 1 a\nok b\nok 3 c\nok d\n"), "Pass 4 0 0: +a | +b | +c | +d");
    assert_eq!(tap("ok - a\n1..2\n"), "Incomplete 0 0 0 cut");
    assert!(tap("ok - a\nbail out!\n1..1\n").starts_with("Incomplete"));
    assert!(tap("1..1\nok - a\nnot ok - b\n").starts_with("Incomplete"));
}

#[test]
fn a_printed_ok_is_no_point() {
    assert_eq!(tap("ok\n1..1\nok 1 a\n"), "Pass 1 0 0: +a");
    assert_eq!(tap("ok 1 a\nok then\nok 2 b\n1..2\n"), "Pass 2 0 0: +a | +b");
    assert_eq!(tap("ok so far\n1 passed in 0.01s\n"), "Pass 1 0 0 unnamed");
}

#[test]
fn only_an_open_brace_is_closed() {
    let printed =
        "# Subtest: g\n    ok 1 a\n{\n  \"x\": 1\n}\n    ok 2 b\n    1..2\nok 1 g\n1..1\n";
    assert_eq!(tap(printed), "Pass 2 0 0: +g > a | +g > b");
    assert_eq!(tap("1..1\nok 1 g {\n    ok a\n    1..1\n}\n"), "Pass 1 0 0: +g > a");
    assert_eq!(tap("1..1\nok 1 g\n{\n    1..1\n    not ok a\n}\n"), "Fail 1 0 0 outside: +g");
}

#[test]
fn the_version_may_follow_the_plan() {
    assert_eq!(tap("1..1\nTAP version 13\nok 1 a\n"), "Pass 1 0 0: +a");
    assert!(tap("TAP version 13\nTAP version 13\nok 1 a\n1..1\n").starts_with("Incomplete"));
}
