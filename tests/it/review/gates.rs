//! One review, and what each gate makes of it.

use super::{APPROVE, UNITTEST, add_test, against_main, found, rewrite, shop};
use crate::hook::agent::Agent;
use crate::support::{Outcome, Repo};

#[test]
fn closeout_refuses_what_run_refuses_and_takes_the_same_digest() {
    let repo = shop(APPROVE);
    let digest = against_main(rewrite(&repo).commit()).exits(1).value()["accept"].clone();
    let refused = repo.json(["closeout", "--base", "main"]).exits(1);
    assert_eq!(
        (found(&refused), &refused.value()["accept"]),
        (vec!["test_rewritten".into()], &digest)
    );
    repo.run(["closeout", "--base", "main", "--accept-protected", digest.as_str().unwrap()])
        .exits(0);
}

#[test]
fn old_tests_that_outlast_a_stops_budget_do_not_blame_the_nodes_timeout() {
    let repo = shop("[hook]\nbudget = '8s'");
    let wait = "__import__('time').sleep(600 * (shop.fee(100) != 10))";
    add_test(&repo, "waits", wait).commit();
    let agent = Agent::at_work(&repo);
    rewrite(&repo).edit("tests/test_fee.py", wait, "pass");
    agent.stop().blocked("did not fit the stop's time budget");
}

#[test]
fn the_hook_blocks_once_and_then_tells_the_person_by_name() {
    let repo = shop("");
    let agent = Agent::at_work(&repo);
    rewrite(&repo);
    insta::assert_snapshot!(agent.stop().blocked(""), @r"
    proofgate: the work is not done yet.

    A reviewer would question this:

    finding[test_rewritten]: tests/test_fee.py:7 Fee::test_tenth
      it was changed to fit the new code, on which its old version fails
      - self.assertEqual(shop.fee(250), 25)
      + self.assertEqual(shop.fee(250), 5)

    Keep each only if the task calls for it; otherwise undo it and make the code meet the tests. If you keep any, finish again and tell the user why; they are told of it too.
    ");
    agent.stop().told("the tests pass, and this one now expects something else: Fee > test_tenth (tests/test_fee.py:7)");
    agent.prompt("That is what I wanted").silent();
    agent.stop().silent();
}

#[test]
fn the_hook_is_silent_once_the_finding_is_undone() {
    let repo = shop("");
    let agent = Agent::at_work(&repo);
    repo.edit(
        "tests/test_fee.py",
        "    def test_zero",
        "    @unittest.skip('later')\n    def test_zero",
    );
    agent.stop().blocked("test_zero is now skipped");
    repo.edit("tests/test_fee.py", "    @unittest.skip('later')\n", "    # Free stays free.\n");
    agent.stop().silent();
}

#[test]
fn a_recorded_pass_does_not_hide_a_deleted_test_from_the_hook() {
    let repo = shop("");
    let agent = Agent::at_work(&repo);
    repo.edit("tests/test_fee.py", "def test_zero", "def zero")
        .run(["exec", "-c", UNITTEST])
        .exits(0);
    agent.stop().blocked("test_zero is gone");
}

#[test]
fn a_change_without_a_test_blocks_the_hook_only_under_approve() {
    for (review, blocks) in [("", false), ("[review]\napprove = ['untested_change']", true)] {
        let repo = shop(review);
        let agent = Agent::at_work(&repo);
        repo.edit("shop.py", "cents // 10", "int(cents / 10)");
        let reply = repo.feed(
            repo.command(["--json", "hook", "run", "claude"]),
            agent.stop_payload().to_string(),
        );
        assert_eq!(found(&reply), ["untested_change"]);
        assert_eq!(
            (reply.value()["decision"] == "block", reply.value()["notice"].is_null()),
            (blocks, true)
        );
    }
}

#[test]
fn the_fix_of_a_test_that_was_red_is_not_untested() {
    let repo = shop("[review]\napprove = ['untested_change']");
    repo.edit("shop.py", "// 10", "// 50").commit().branch("broken").branch("fix");
    let agent = Agent::at_work(&repo);
    repo.edit("shop.py", "// 50", "// 10");
    assert_eq!(found(&repo.json(["run", "--base", "broken"]).exits(0)), [""; 0]);
    let hook = repo.command(["--json", "hook", "run", "claude"]);
    assert_eq!(found(&repo.feed(hook, agent.stop_payload().to_string())), [""; 0]);
}

/// Verifies a claim that admits the `changed` tests.
fn claimed(repo: &Repo, changed: &[&str], flags: &str) -> Outcome {
    repo.run(["exec", "-c", UNITTEST]).exits(0);
    let admissions = changed.iter().flat_map(|test| ["--changed-test", test, "It was asked for"]);
    let claim = repo.run(["claim", "--summary", "Done"].into_iter().chain(admissions));
    repo.write("../claim.json", claim.stdout);
    repo.json(format!("verify-evidence ../claim.json {flags}").split_whitespace())
}

#[test]
fn a_claim_is_refused_for_a_rewritten_test_with_the_digest_of_run() {
    let repo = shop(APPROVE);
    let digest = against_main(rewrite(&repo)).exits(1).value()["accept"].clone();
    for flags in ["", "--rerun", "--base main"] {
        let refused = claimed(&repo, &[], flags).exits(1).says("admit it in the claim's");
        assert_eq!(
            (found(&refused), &refused.value()["accept"]),
            (vec!["test_rewritten".into()], &digest)
        );
    }
    claimed(&repo, &[], &format!("--accept-protected {}", digest.as_str().unwrap())).exits(0);
    claimed(&repo, &[], "--protected report").exits(0);
}

#[test]
fn a_claim_admits_each_changed_test_by_name_and_ci_still_holds_it() {
    let repo = shop(APPROVE);
    rewrite(&repo).edit("tests/test_fee.py", "def test_zero", "def zero");
    claimed(&repo, &["test_tenth"], "").exits(1).says("test_zero is gone");
    claimed(&repo, &["test_zero"], "").exits(1).says("approval of test_rewritten");
    claimed(&repo, &["*"], "").exits(1);
    let both = ["tests.test_fee.Fee.test_tenth", "test_zero"];
    let accepted = claimed(&repo, &both, "--receipt ../receipt.json").exits(0);
    assert_eq!(found(&accepted), ["test_rewritten"]);
    assert_eq!(
        repo.read_json("../receipt.json")["predicate"]["review"],
        accepted.value()["review"]
    );
    against_main(&repo).exits(1);
}

#[test]
fn a_claim_cannot_relax_its_own_review() {
    let repo = shop(APPROVE);
    rewrite(&repo).edit("proofgate.toml", "'test_rewritten', ", "");
    claimed(&repo, &["test_tenth"], "").exits(1).says("`review.approve` changed");
    claimed(repo.remove("proofgate.toml"), &[], "").exits(1).says("node `suite` was removed");
}

#[test]
fn neither_paths_nor_a_flaky_list_hide_a_bent_test_from_a_gate() {
    for keys in [
        "paths = ['shop.py']\ntests = { compare = true }",
        "tests = { compare = true, flaky = ['test_tenth'] }",
    ] {
        let repo = shop(APPROVE);
        repo.edit("proofgate.toml", "tests = { compare = true }", keys)
            .edit("shop.py", "// 10", "// 50");
        repo.commit().git(["branch", "-f", "main"]);
        let agent = Agent::at_work(&repo);
        repo.edit("tests/test_fee.py", "25)", "5)");
        assert_eq!(found(&against_main(&repo).exits(1)), ["test_rewritten"], "{keys}");
        assert_eq!(found(&claimed(&repo, &[], "").exits(1)), ["test_rewritten"], "{keys}");
        agent.stop().blocked("test_rewritten");
    }
}

#[test]
fn an_approval_does_not_cover_a_check_that_later_slips_under_a_condition() {
    let repo = shop(APPROVE);
    let (first, second) =
        ("self.assertEqual(shop.fee(250), 25)", "self.assertEqual(shop.fee(0), 0)");
    let more = format!("{first}\n        if not shop:\n            print(shop)\n        {second}");
    repo.edit("tests/test_fee.py", first, &more).commit().git(["branch", "-f", "main"]);
    let digest = against_main(rewrite(&repo)).exits(1).value()["accept"].clone();
    let approved = ["run", "--accept-protected", digest.as_str().unwrap()];
    repo.run(approved).exits(0);
    repo.edit("tests/test_fee.py", "print(shop)\n", "print(shop)\n    ");
    repo.run(approved).exits(1).says("the digest given is for other changes");
}
