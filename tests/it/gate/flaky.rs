//! `tests.retries`: a flaky test is not blamed on the change, and no retry hides a real failure.

use serde_json::json;

use super::{append, land, steps};
use crate::hook::agent::Agent;
use crate::support::{Outcome, Repo};

const PLAN: &str = "[review]\napprove = ['test_rewritten']\n\
    [node.a]\nevidence = 'The tests pass'\npositive = 'python3 -m unittest discover -v'\n\
    focus = 'python3 -m unittest -v $PROOFGATE_TESTS'\n\
    tests = { compare = true, retries = 1 }\nred = { keep = ['test_*.py'], each_change = true }\n";

/// `lucky(name)` takes the next letter of the file of that name, in the root or in a copy. `F` is bad luck.
const LUCK: &str = r#"import os
def lucky(name):
    where = "root" if os.path.realpath(os.getcwd()) == "ROOT" else "copy"
    path = f"FOLDER/{name}-{where}"
    letters = open(path).read() if os.path.exists(path) else ""
    with open(path, "w") as file:
        file.write(letters[1:])
    return not letters.startswith("F")
"#;

fn test_file(name: &str, body: &str) -> String {
    format!(
        "import os, unittest, shop\nfrom luck import lucky\n\n\
         class T(unittest.TestCase):\n    def test_{name}(self):\n        {body}\n"
    )
}

fn shop() -> Repo {
    let repo = Repo::new();
    let place = |path| repo.path(path).canonicalize().unwrap().display().to_string();
    repo.write("luck.py", LUCK.replace("ROOT", &place(".")).replace("FOLDER", &place("../tmp")))
        .write(".gitignore", "__pycache__\nout/\n")
        .write("README.md", "A shop\n")
        .write("shop.py", "from luck import lucky\nCART = []\ndef fee():\n    return 1\n")
        .write(
            "test_fee.py",
            test_file("fee", "self.assertEqual((shop.fee(), shop.CART), (1, []))"),
        )
        .write("test_start.py", test_file("start", "self.assertTrue(lucky('start'))"))
        .write("proofgate.toml", PLAN)
        .commit()
        .branch("work");
    repo
}

fn luck<'a>(repo: &'a Repo, file: &str, letters: &str) -> &'a Repo {
    repo.write(format!("../tmp/{file}"), letters)
}

fn edit_the_readme(repo: &Repo) -> &Repo {
    append(repo, "README.md", "It sells.\n")
}

fn make_the_fee_random(repo: &Repo) -> &Repo {
    repo.edit("shop.py", "return 1", "return 1 if lucky('fee') else 2")
}

fn findings(outcome: &Outcome) -> Vec<String> {
    let review = outcome.value()["review"].as_array().unwrap().clone();
    let codes = review.iter().map(|item| item["code"].as_str().unwrap().to_owned());
    codes.filter(|code| code != "untested_change").collect()
}

fn refuted(repo: &Repo, why: &str) -> Outcome {
    let outcome = repo.json(["run"]).exits(1).says(why);
    assert!(outcome.verdict("a").starts_with("refuted"));
    outcome
}

#[test]
fn one_chance_failure_is_a_finding_and_its_receipt_verifies() {
    let repo = shop();
    luck(edit_the_readme(&repo), "start-root", "F");
    let outcome = repo.json(["run", "--receipt", "../receipt.json"]).exits(0);
    assert_eq!(findings(&outcome.says("it passed five more runs")), ["test_flaky"]);
    repo.run(["verify-receipt", "../receipt.json"]).exits(0);

    luck(&repo, "start-root", "F").json(["closeout"]).says("test_flaky");
}

#[test]
fn without_retries_a_chance_failure_refutes() {
    let repo = shop();
    land(repo.edit("proofgate.toml", ", retries = 1", ""));
    let outcome = refuted(luck(edit_the_readme(&repo), "start-root", "F"), "test_regressed");
    assert_eq!(steps(&outcome, "a"), ["positive", "base"]);
}

#[test]
fn the_plan_may_hold_a_flaky_test_for_approval() {
    let repo = shop();
    land(repo.edit("proofgate.toml", "'test_rewritten'", "'test_flaky'"));
    let outcome = luck(edit_the_readme(&repo), "start-root", "F").json(["run"]).exits(1);
    assert_eq!(outcome.problems(), ["protected_change"]);
}

#[test]
fn a_test_that_fails_often_passes_only_if_it_fails_and_passes_on_the_base() {
    let repo = shop();
    luck(luck(edit_the_readme(&repo), "start-root", "F..F"), "start-copy", "..F");
    repo.json(["run"]).exits(0).says("it also fails now and then without the change");
    for on_the_base in ["", &"F".repeat(20)] {
        luck(luck(&repo, "start-root", "F..F"), "start-copy", on_the_base);
        refuted(&repo, "is not flaky without the change");
    }
}

#[test]
fn a_real_failure_costs_only_a_focused_retry() {
    let outcome = refuted(shop().edit("shop.py", "return 1", "return 2"), "test_regressed");
    assert_eq!(steps(&outcome, "a"), ["positive", "retry", "base"]);
    assert!(outcome.node("a")["commands"][1]["command"].to_string().contains("PROOFGATE_TESTS"));
    assert!(findings(&outcome).is_empty());
}

#[test]
fn a_test_that_another_disturbs_is_not_excused_for_passing_alone() {
    let repo = shop();
    repo.write(
        "test_cart.py",
        test_file("cart", "shop.CART.append(1); self.assertTrue(shop.CART)"),
    );
    refuted(&repo, "test_fee");

    repo.edit("test_cart.py", "shop.CART.append(1)", "lucky('cart') or shop.CART.append(1)");
    repo.edit("test_cart.py", "assertTrue(shop.CART)", "assertEqual(shop.fee(), 1)");
    refuted(luck(&repo, "cart-root", "F..F"), "test_fee");
}

#[test]
fn a_new_or_edited_test_must_pass_the_first_time() {
    let repo = shop();
    repo.write("test_new.py", test_file("new", "self.assertTrue(lucky('new'))"));
    let outcome = refuted(luck(&repo, "new-root", "F"), "the change added or edited it");
    assert!(findings(&outcome).contains(&"test_flaky".to_owned()));

    repo.remove("test_new.py").edit("test_start.py", "'start'", "'begin'");
    refuted(luck(&repo, "begin-root", "F"), "the change added or edited it");
}

#[test]
fn code_that_the_change_made_random_is_not_excused() {
    let repo = shop();
    refuted(
        luck(make_the_fee_random(&repo), "fee-root", "F......F"),
        "did not pass five more runs",
    );
}

#[test]
fn a_snapshot_that_the_first_run_writes_is_no_flake() {
    for path in ["fee.txt", "out/fee.txt"] {
        let repo = shop();
        let body = format!(
            "if not os.path.exists('{path}'):\n            os.makedirs('out', exist_ok=True)\n            \
             open('{path}', 'w').close()\n            self.fail('recorded')"
        );
        land(repo.write("test_snapshot.py", test_file("snapshot", &body)));
        refuted(edit_the_readme(&repo), &format!("the failed run wrote {path}"));
    }
}

#[test]
fn ignored_output_that_each_run_writes_does_not_stand_in_the_way() {
    let repo = shop();
    let body = "os.makedirs('out', exist_ok=True); open('out/shop.db', 'w').close()";
    land(repo.write("test_db.py", test_file("db", body)));
    luck(edit_the_readme(&repo), "start-root", "F").json(["run"]).exits(0);
}

#[test]
fn a_retry_that_runs_fewer_tests_is_no_pass() {
    let repo = shop();
    land(repo.write("test_more.py", test_file("more", "lucky('more') or self.skipTest('later')")));
    refuted(luck(luck(edit_the_readme(&repo), "start-root", "F"), "more-root", ".F"), "test_start");
}

#[test]
fn a_flaky_old_test_is_not_rewritten_and_does_not_need_the_change() {
    // The runs in copies are of the base, of the old tests, and of the new tests without the change.
    for letters in [".F", "..F", "F.F"] {
        let repo = shop();
        let test = "    def test_more(self):\n        self.assertEqual(shop.fee(), 1)\n";
        append(append(&repo, "shop.py", "TAX = 2\n"), "test_start.py", test);
        let outcome = luck(&repo, "start-copy", letters).json(["run"]).exits(0);
        assert_eq!(findings(&outcome), ["test_flaky"], "{letters}");
        assert_eq!(outcome.node("a")["change"]["fail_without"], json!([]), "{letters}");
    }
}

#[test]
fn a_test_that_was_made_lenient_for_random_code_is_still_rewritten() {
    let repo = shop();
    make_the_fee_random(&repo).edit("test_fee.py", "shop.fee(),", "min(shop.fee(), 1),");
    let outcome = luck(&repo, "fee-copy", "F..F").json(["run"]).exits(1);
    assert!(findings(&outcome).contains(&"test_rewritten".to_owned()));
}

#[test]
fn an_old_test_runs_once_if_only_its_expected_value_was_edited() {
    let runs = |repo: &Repo| {
        let outcome = repo.json(["run"]).exits(1);
        assert!(findings(&outcome).contains(&"test_rewritten".to_owned()));
        let node = outcome.node("a").to_string();
        ["old_tests", "control"].map(|step| node.matches(&format!(r#""step":"{step}""#)).count())
    };
    let repo = shop();
    land(repo.edit("proofgate.toml", "\nred = ", "\n# red = "));
    repo.edit("shop.py", "return 1", "return 2").edit("test_fee.py", "(1, [])", "(2, [])");
    assert_eq!(runs(&repo), [1, 0]);
    repo.edit("test_fee.py", "self.assertEqual", "shop.CART.clear()\n        self.assertEqual");
    assert_eq!(runs(&repo), [2, 1]);
}

#[test]
fn a_stop_is_blocked_only_for_the_agents_own_flaky_test() {
    let repo = shop();
    let agent = Agent::at_work(&repo);
    luck(edit_the_readme(&repo), "start-root", "F");
    agent.stop().told("test_flaky");

    repo.write("test_new.py", test_file("new", "self.assertTrue(lucky('new'))"));
    luck(&repo, "new-root", "F");
    agent.stop().blocked("the change added or edited it");
}

fn claim(repo: &Repo) -> &Repo {
    let claim = repo.run(["claim", "--summary", "The shop has a tax"]).exits(0).stdout;
    repo.write("../claim.json", claim)
}

#[test]
fn a_rerun_for_a_claim_is_retried_under_the_same_rules() {
    let repo = shop();
    append(&repo, "shop.py", "TAX = 2\n")
        .write("test_new.py", test_file("new", "self.assertTrue(lucky('new'))"));
    repo.run(["run"]).exits(0);
    let verify = ["verify-evidence", "../claim.json", "--rerun"];
    luck(claim(&repo), "start-root", "F").json(verify).exits(0).says("test_flaky");
    luck(&repo, "new-root", "F").json(verify).exits(1).says("the change added or edited it");
}

#[test]
fn running_again_until_a_new_test_passes_backs_no_claim() {
    let repo = shop();
    append(&repo, "shop.py", "TAX = 2\n")
        .write("test_new.py", test_file("new", "self.assertTrue(lucky('new'))"));
    luck(&repo, "new-root", "F").run(["run"]).exits(1);
    repo.run(["run"]).exits(0);
    claim(&repo).json(["verify-evidence", "../claim.json"]).exits(1).says("added or edited it");
}
