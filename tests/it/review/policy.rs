//! `[review]`, and the plans that have none.

use super::{APPROVE, against_main, found, rewrite, shop};
use crate::support::Repo;

#[test]
fn a_plan_from_before_gains_warnings_and_keeps_its_exit() {
    let outcome = rewrite(&shop("")).json(["run", "--base", "main", "--require-red"]).exits(0);
    assert_eq!(found(&outcome), ["test_rewritten"]);
    assert!(outcome.value()["accept"].is_null());
}

#[test]
fn an_approval_survives_a_shift_of_lines_and_no_other_edit() {
    let repo = shop(APPROVE);
    let digest = against_main(rewrite(&repo)).exits(1).value()["accept"].clone();
    let allowed =
        || repo.run(["run", "--base", "main", "--accept-protected", digest.as_str().unwrap()]);
    repo.edit("tests/test_fee.py", "import shop\n", "import shop\n\n# Fees.\n");
    allowed().exits(0).says("approved[test_rewritten]");
    repo.edit("shop.py", "// 50", "// 125").edit("tests/test_fee.py", ", 5)", ", 2)");
    allowed().exits(1).says("the digest given is for other changes");
}

#[test]
fn findings_can_be_ignored_and_files_excluded() {
    for (review, codes) in [
        ("", &["test_rewritten", "loose_end"][..]),
        ("[review]\nignore = ['loose_end']", &["test_rewritten"]),
        ("[review]\nignore = ['test_rewritten']", &["test_weakened", "loose_end"]),
        ("[review]\nexclude = ['tests']", &["loose_end", "untested_change"]),
        (
            "[review]\napprove = ['test_weakened']",
            &["test_weakened", "test_rewritten", "loose_end"],
        ),
    ] {
        let repo = shop(review);
        rewrite(&repo).write("refund.py", "def refund(cents):\n    raise NotImplementedError\n");
        assert_eq!(found(&against_main(&repo)), codes, "{review}");
    }
}

#[test]
fn a_table_alone_reviews_a_node_that_compares_nothing() {
    for (review, codes) in [("", &[][..]), ("[review]", &["test_rewritten", "test_weakened"])] {
        let repo = shop(review);
        repo.edit(
            "proofgate.toml",
            "{ compare = true }\nred = { keep = ['tests/**'], each_change = true }",
            "true",
        );
        repo.commit().git(["branch", "-f", "main"]);
        rewrite(&repo).edit("tests/test_fee.py", "def test_zero", "def zero");
        assert_eq!(found(&against_main(&repo).exits(0)), codes);
    }
}

#[test]
fn an_unknown_finding_is_refused_with_the_known_ones() {
    let repo = Repo::with_plan(
        "[review]\napprove = ['test_rewriten']\n[node.a]\nevidence = 'e'\npositive = 'pytest'\ntests = true",
    );
    repo.run(["check"]).exits(2).says("test_rewritten");
}

#[test]
fn reuse_does_not_lose_a_finding() {
    let repo = shop(APPROVE);
    rewrite(&repo);
    for _ in 0..2 {
        repo.run(["run", "--base", "main", "--reuse"]).exits(1).says("test_rewritten");
    }
}

#[test]
fn a_file_that_cannot_be_read_as_code_is_named() {
    let repo = shop(APPROVE);
    repo.write("broken.py", "))) def ((( ::: class\n".repeat(20))
        .write("huge.py", "x = 1\n".repeat(3 << 20));
    let outcome = against_main(&repo)
        .exits(1)
        .says("not reviewed: broken.py")
        .says("huge.py (it is too large)");
    assert_eq!(outcome.warnings(), ["not_reviewed"; 2]);
}

#[test]
fn one_test_can_be_excluded() {
    for (entry, exit) in [
        ("tests/test_fee.py::test_tenth", 1),
        ("tests/test_fee.py::*::test_tenth", 0),
        ("tests/*.py::Fee::test_tenth", 0),
        ("tests/test_fee.py::Fee::test_zero", 1),
        ("tests/test_fee.py::tenth", 1),
        ("tests/test_other.py::Fee::test_tenth", 1),
        ("tests/test_fee.py::", 2),
    ] {
        let repo = shop(&format!("{APPROVE}\nexclude = ['{entry}']"));
        let outcome = against_main(rewrite(&repo)).exits(exit);
        assert!(exit != 0 || found(&outcome).is_empty(), "{outcome}");
    }
}

#[test]
fn an_excluded_test_still_cannot_vanish() {
    let repo = shop(&format!("{APPROVE}\nexclude = ['tests/test_fee.py::Fee::test_zero']"));
    repo.edit("tests/test_fee.py", "def test_zero", "def zero");
    against_main(&repo).exits(1).says("test_zero is gone");
}
