//! What a person reads: each fact once, the outcome last, and `explain` for the rest.

use crate::review::{APPROVE, add_test, rewrite, shop};
use crate::support::Repo;

fn last_lines(text: &str) -> &str {
    text.trim_end().rsplit("\n\n").next().unwrap()
}

#[test]
fn a_failure_comes_before_an_approval_as_the_next_step() {
    let repo = shop(APPROVE);
    add_test(rewrite(&repo), "wrong", "self.assertEqual(shop.fee(100), -1)");
    repo.edit("proofgate.toml", "[review]", "[review]\nignore = ['loose_end']");
    let text = repo.run(["run", "--base", "main"]).exits(1).stdout;
    assert!(
        last_lines(&text).starts_with("failed: 1 failing test in `suite`; approval is"),
        "{text}"
    );
    assert!(last_lines(&text).contains("next: fix the code"), "{text}");
    assert_eq!(text.matches("fix the code").count(), 1, "{text}");
    assert_eq!(text.matches("--accept-protected").count(), 1, "{text}");
}

#[test]
fn a_removed_test_is_named_once() {
    let repo = shop(APPROVE);
    repo.edit("tests/test_fee.py", "def test_tenth", "def tenth")
        .write("shop.py", repo.read("shop.py") + "RATE = 1\n");
    let text = repo.run(["run", "--base", "main"]).exits(1).stdout;
    assert_eq!(text.matches("test_tenth").count(), 1, "{text}");
    assert!(!text.contains("never_red"), "{text}");
    assert!(last_lines(&text).starts_with("needs approval: 1 removed test"), "{text}");
}

#[test]
fn an_environment_that_git_does_not_ignore_is_named_as_the_cause() {
    let repo = shop(APPROVE);
    repo.edit("proofgate.toml", "'python3 -m", "'. env/activate && python3 -m");
    repo.commit().git(["branch", "-f", "main"]);
    repo.write("env/pyvenv.cfg", "").write("env/activate", "");
    repo.run(["run", "--base", "main"]).exits(3).says("next: add env/ to .gitignore");
}

#[test]
fn a_ci_log_says_when_each_step_starts_and_only_v_shows_the_details() {
    let repo = shop(APPROVE);
    rewrite(&repo);
    let step = "suite  running the old tests on the new code\n";
    let in_ci = repo.finish(repo.command(["run", "--base", "main"]).env("CI", "true"));
    assert!(!in_ci.says(step).stdout.contains("receipt"));

    let plain = repo.run(["run", "--base", "main"]).stdout;
    let verbose = repo.run(["run", "--base", "main", "-v"]).stdout;
    for detail in [step, "results are cached", "receipt: .proofgate/receipts/"] {
        assert!(
            verbose.contains(detail) && !plain.contains(detail),
            "{detail}\n{plain}\n{verbose}"
        );
    }
    assert_eq!(last_lines(&plain), last_lines(&verbose));
}

#[test]
fn explain_takes_a_code_as_people_paste_it() {
    let repo = Repo::without_git();
    let entry = repo.run(["explain", "test_rewritten"]).exits(0);
    insta::assert_snapshot!(entry, @r"
    exit: 0
    --- stdout
    test_rewritten
      A test was changed to fit the new code, on which its old version fails. It
      needs a reviewer's approval if the plan lists it under `approve` in
      `[review]`, and is a warning otherwise.

    Example
      A change lets a price fall below zero, and edits `assert discount(10, 30) ==
      0` to expect -20. Every test passes, but the code no longer does what the old
      test asked of it.

    What to do
      If the old behaviour was right, restore the test and fix the code. If the new
      behaviour is intended, have a reviewer approve the change, with a review of
      the pull request or with the `--accept-protected DIGEST` that the run prints.

    When it is a false alarm
      Most rewritten tests are intended, since behaviour does change. The finding
      only makes sure that someone sees it. It can also follow from a reshaped
      interface, where the old test cannot run and its edit does more than update
      names.
    ");
    for pasted in ["needs approval[test_rewritten]:", "Test-Rewritten"] {
        assert_eq!(repo.run(["explain", pasted]).stdout, entry.stdout);
    }
    repo.run(["explain", "test_rewriten"]).exits(2).says("did you mean `test_rewritten`?");
    repo.run(["explain", "reference/plan.md#nodes"]).exits(0).says("# The plan");
}

#[test]
fn each_code_and_page_that_explain_lists_has_its_own_entry() {
    let repo = Repo::without_git();
    let topics = repo.json(["explain"]).exits(0).value();
    let codes = topics["codes"].as_array().unwrap().iter().map(|it| &it["code"]);
    let names: Vec<_> = codes.chain(topics["pages"].as_array().unwrap()).collect();
    let distinct: std::collections::HashSet<_> = names.iter().map(|it| it.to_string()).collect();
    assert_eq!(distinct.len(), names.len());
    for name in ["uncovered_change", "protected_change", "scope_mismatch", "unknown_evidence"] {
        assert_eq!(repo.json(["explain", name]).exits(0).value()["code"], name);
    }
}
