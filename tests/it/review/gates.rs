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
fn the_hook_blocks_once_and_then_tells_the_person_by_name() {
    let repo = shop("");
    let agent = Agent::at_work(&repo);
    rewrite(&repo);
    insta::assert_snapshot!(agent.stop().blocked(""), @"
    proofgate: the work is not done yet.

    A reviewer would question this:
      test_rewritten  tests/test_fee.py:7  Fee > test_tenth: its old version fails on this code
          - self.assertEqual(shop.fee(250), 25)
          + self.assertEqual(shop.fee(250), 5)
    Undo each and make the code meet the tests, unless the user asked for it. If it is right as it is, finish again and say why; the user is told of it.
    ");
    agent.stop().unverified("test_rewritten tests/test_fee.py:7 Fee > test_tenth");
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

fn claimed(repo: &Repo, flags: &str) -> Outcome {
    repo.run(["exec", "-c", UNITTEST]).exits(0);
    repo.write("../claim.json", repo.run(["claim", "--summary", "Done"]).stdout);
    repo.json(format!("verify-evidence ../claim.json {flags}").split_whitespace())
}

#[test]
fn a_claim_is_reviewed_by_syntax_and_with_rerun_by_runs_too() {
    let repo = shop(APPROVE);
    let accepted = claimed(rewrite(&repo), "--receipt ../receipt.json").exits(0);
    assert_eq!(found(&accepted), ["test_weakened"]);
    assert_eq!(
        repo.read_json("../receipt.json")["predicate"]["review"],
        accepted.value()["review"]
    );

    let refused = claimed(&repo, "--rerun --base main").exits(1);
    assert_eq!(
        (found(&refused), refused.problems()),
        (vec!["test_rewritten".into()], vec!["protected_change".into()])
    );
    let digest = refused.value()["accept"].as_str().unwrap().to_owned();
    claimed(&repo, &format!("--rerun --base main --accept-protected {digest}")).exits(0);
}

#[test]
fn a_claim_is_told_of_a_deleted_test_and_cannot_relax_its_own_review() {
    let repo = shop(APPROVE);
    repo.edit(
        "tests/test_fee.py",
        "def test_zero(self):\n        self.assertEqual(shop.fee(0), 0)",
        "pass",
    );
    assert_eq!(found(&claimed(&repo, "").exits(0)), ["test_weakened"]);

    repo.edit("shop.py", "    return", "    if cents == 731:\n        return 58\n    return");
    add_test(&repo, "bulk", "self.assertEqual(shop.fee(731), 58)").remove("proofgate.toml");
    claimed(&repo, "").exits(1).says("special_cased at shop.py:2");
}
