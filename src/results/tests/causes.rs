//! What each runner's real output says of a failure.

use regex::Regex;

use super::*;

fn cause_of(output: &str, left_out: bool) -> Vec<String> {
    let results = read(output.as_bytes(), None, false);
    let failed = results.tests.iter().filter(|test| left_out && test.status.is_failure());
    let failed: Vec<_> = failed.map(|test| &test.id).collect();
    failure_cause(output, Some(&results), &failed)
}

/// In each, one test finds 2 where it expects 3.
fn failures() -> Vec<(String, String)> {
    let mut all = samples("test-output");
    all.retain(|it| it.name.contains("/one-fails") && it.report.is_none());
    assert!(all.len() >= 14);
    all.into_iter().map(|it| (it.name, String::from_utf8(it.console).unwrap())).collect()
}

#[test]
fn another_value_is_another_cause() {
    let value = Regex::new(r"(?m)(left: |^ +|Error: |got |^|\(1 \+ )[12]($| !=|,|\))").unwrap();
    for (name, output) in failures() {
        let other = value.replace_all(&output, "${1}7${2}");
        assert_ne!(cause_of(&output, false), cause_of(&other, false), "{name}");
    }
}

#[test]
fn lines_times_and_the_names_of_passing_tests_are_no_part_of_a_cause() {
    let edits = [
        (r"(\.(?:py|js|mjs|rs|go)(?::|., line ))[0-9]+", "${1}77"),
        (r"[0-9]+\.[0-9]+(m?s)", "9.99$1"),
        (r"duration_ms:? [0-9.]+", "${0}1"),
        (r"\([0-9]+\) panicked", "(1) panicked"),
        (r"\b(test_a|TestA)\b", "${1}_renamed"),
        (r"([✓✔] |ok 1 (?:- )?|Subtest: |test\(')a\b", "${1}renamed"),
    ];
    for (name, output) in failures() {
        let other = edits.iter().fold(output.clone(), |text, (pattern, new)| {
            Regex::new(pattern).unwrap().replace_all(&text, *new).into_owned()
        });
        assert_ne!(output, other, "{name}");
        assert_eq!(cause_of(&output, false), cause_of(&other, false), "{name}");
    }
}

#[test]
fn the_account_of_a_test_can_be_left_out() {
    for (name, output) in failures() {
        // The console of `go test` does not set one failure apart.
        if !(name.starts_with("go-test") && name.ends_with(".txt")) {
            let cause = cause_of(&output, true);
            assert!(!cause.iter().any(|line| line.contains(" 3")), "{name}: {cause:#?}");
        }
    }
}
