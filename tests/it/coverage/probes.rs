//! What a probe need not try once the coverage is known.

use super::*;

const ORDER: &str = "\
def order(n):
    pay()
    if (n > 9 or
            n.is_gift):
        # Rare.
        refund()
        notify()
    if n > 5:
        ship()
";

/// No test enters the first branch of `order`, and none notices anything.
fn order(settings: &str) -> Repo {
    let repo = crate::probe::changed(settings, &[], &[], &["loads: true"]);
    repo.write("shop.py", ORDER).write("lcov.info", lcov("shop.py", &[1, 2, 3, 8, 9], &[6, 7]));
    repo.edit("suite", "status=0", "status=0; cp lcov.info \"$PROOFGATE_COVERAGE\"");
    repo
}

fn probe(repo: &Repo) -> Outcome {
    repo.json(["run", "--probe=10m", "-j", "1"])
}

#[test]
fn a_probe_leaves_out_what_coverage_has_answered() {
    let outcome = probe(&order("")).exits(0);
    assert_eq!(uncovered(&outcome), ["shop.py:6-7"]);
    // Line 9 is all of its branch, so the condition speaks for it.
    assert_eq!(crate::probe::unnoticed(&outcome), [2, 8]);
    assert_eq!(outcome.node("suite")["probes"]["tried"], 2, "{outcome}");
}

#[test]
fn coverage_takes_no_line_from_a_plan_that_holds_only_the_unnoticed_ones() {
    for (settings, lines) in [
        ("review.approve = ['unnoticed_change']", &[2, 3, 8][..]),
        ("review.ignore = ['uncovered_change']", &[2, 3, 8]),
        ("review.approve = ['unnoticed_change', 'uncovered_change']", &[2, 8]),
    ] {
        assert_eq!(crate::probe::unnoticed(&probe(&order(settings))), lines, "{settings}");
    }
}

#[test]
fn a_file_that_no_report_has_is_probed_last() {
    let repo = order("");
    repo.write("cart.py", "def fill(n):\n    if n > 3:\n        restock()\n");
    let log =
        "for it in shop.py cart.py; do grep -lE 'False|pass' $it; done >> \"$HOME/../tmp/altered\"";
    repo.edit("suite", "status=0", &format!("{log}; status=0"));
    probe(&repo).exits(0);
    let altered = repo.read("../tmp/altered");
    let mut files: Vec<_> = altered.lines().collect();
    files.dedup();
    assert_eq!(files, ["shop.py", "cart.py"]);
}
