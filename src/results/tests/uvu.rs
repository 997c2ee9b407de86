//! uvu's console output.

use super::*;

fn run(groups: &str, total: usize, passed: usize) -> String {
    let summary = format!(
        "\n  Total:     {total}\n  Passed:    {passed}\n  Skipped:   1\n  Duration:  1ms\n"
    );
    reading(&read(format!("a.js\n{groups}{summary}").as_bytes(), None, true))
}

#[test]
fn counts_every_test_and_names_the_failures() {
    assert_eq!(run("• •   (2 / 2)\n", 2, 2), "Pass 2 0 1 unnamed");
    assert_eq!(
        run(" fees  • ✘   (1 / 2)\n\n   FAIL  fees  \"rounds\"\n    Expected\n", 2, 1),
        "Fail 1 1 1 unnamed: -fees > rounds"
    );
}

#[test]
fn tests_that_never_ran_are_no_pass() {
    assert!(run("•   (1 / 1)\n  (0 / 2)\n", 3, 1).starts_with("Fail 1 2 1"));
    assert_eq!(read("•   (1 / 1)\n".as_bytes(), None, true).outcome, Outcome::Incomplete);
}
