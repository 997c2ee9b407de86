//! A failure is old only if it is shown to be the same failure.

use super::{Agent, assert_holds, project};
use crate::support::Repo;

const OLD: &str = "as before the agent's change";
const IN_DOUBT: &str = "which does not show that this is old";

/// A unittest project whose one test expects a fee of 20. `settings` go before its node.
fn shop(settings: &str, fee: &str) -> Repo {
    let repo = Repo::new();
    let node = "[node.suite]\nevidence = 'e'\npositive = 'python3 -m unittest'\ntests = true";
    repo.write("proofgate.toml", format!("{settings}\n{node}"));
    repo.write(".gitignore", "__pycache__\n.env\n.venv\n");
    repo.write("shop.py", format!("import os\ndef fee():\n    return {fee}\n")).write(
        "test_shop.py",
        "import unittest, shop\nclass T(unittest.TestCase):\n    def test_fee(self):\n        self.assertEqual(shop.fee(), 20)\n",
    );
    repo.commit();
    repo
}

#[test]
fn the_same_message_is_old_wherever_its_lines_have_moved() {
    let repo = shop("", "21");
    let agent = Agent::at_work(&repo);
    repo.edit("test_shop.py", "import", "# A new first line.\nimport");
    repo.edit(
        "test_shop.py",
        "    def test_fee",
        "    def test_a(self):\n        pass\n    def test_fee",
    );
    agent.stop().unverified(OLD);
}

#[test]
fn another_value_blocks_once_and_never_becomes_old() {
    let repo = shop("", "21");
    let agent = Agent::at_work(&repo);
    repo.edit("shop.py", "21", "400");
    let reason = agent.stop().blocked(IN_DOUBT);
    assert_holds(
        &reason,
        "it says `AssertionError: 400 != 20`, where the baseline says `AssertionError: 21 != 20`",
    );
    assert!(!agent.stop().unverified("the agent may be the cause").contains(OLD));

    agent.prompt("Go on").silent();
    repo.write("notes", "");
    agent.stop().unverified("the agent may be the cause");
    repo.edit("shop.py", "400", "21");
    agent.stop().unverified(OLD);
}

#[test]
fn a_file_that_the_copy_lacks_excuses_no_wrong_value() {
    // No copy has what `.git` holds.
    let repo = shop("", "200 // int(open('.git/rate').read())");
    repo.write(".git/rate", "10");
    let agent = Agent::at_work(&repo);
    repo.edit("shop.py", "//", "*");
    agent.stop().blocked("AssertionError: 2000 != 20");
}

#[test]
fn a_build_that_the_copy_lacks_excuses_no_test_that_says_nothing() {
    let repo = project("");
    repo.write(".gitignore", "dist").write("dist/a.js", "");
    repo.edit("suite", "if grep", "if test $file != cases/a -o -e dist/a.js && grep").commit();
    let agent = Agent::at_work(&repo);
    repo.write("cases/a", "bad");
    agent.stop().blocked("1 test failed: a");
}

#[test]
fn what_failed_at_an_earlier_stop_excuses_nothing_later() {
    let repo = project("");
    repo.edit("suite", "if grep", "if test ! -e \"$HOME/down-${file#*/}\" && grep");
    repo.edit("suite", "$HOME/down", &repo.path("../home/down").to_string_lossy()).commit();
    repo.write("../home/down-a", "");
    let agent = Agent::at_work(&repo);
    repo.write("notes", "");
    agent.stop().unverified(OLD);

    repo.remove("../home/down-a").write("cases/a", "bad");
    assert!(!agent.stop().blocked("1 test failed: a").contains(IN_DOUBT));
}

#[test]
fn an_edit_of_an_ignored_env_file_is_proved_and_is_not_excused() {
    let repo = shop("scratch.copy = ['.env']", "int(open('.env').read()[4:])");
    repo.write(".env", "FEE=20");
    let agent = Agent::at_work(&repo);
    repo.write(".env", "FEE=40");
    agent.stop().blocked(".env changed, and the baseline can only run with what is there now");
    repo.write(".env", "FEE=20");
    agent.stop().silent();

    // Between turns it is the person's.
    repo.write(".env", "FEE=40");
    agent.prompt("Take notes").silent();
    repo.write("notes", "");
    agent.stop().unverified(OLD);
}

#[test]
fn a_package_that_was_replaced_casts_doubt_and_one_that_was_added_does_not() {
    let repo = shop("", "21");
    let package = |name: &str| format!(".venv/lib/python3.12/site-packages/{name}.dist-info");
    repo.write(".venv/pyvenv.cfg", "").write(package("rates-1.0"), "");
    let agent = Agent::at_work(&repo);
    repo.write(package("extra-1.0"), "").write("notes", "");
    agent.stop().unverified(OLD);

    repo.remove(&package("rates-1.0")).write(package("rates-2.0"), "");
    agent.stop().blocked("rates-1.0.dist-info changed");
}

#[test]
fn a_failure_is_not_old_if_the_agent_saw_the_baseline_pass() {
    let repo = project("");
    let down = repo.path("../home/down");
    repo.edit("suite", "if grep", &format!("if test ! -e {} && grep", down.display())).commit();
    let agent = Agent::at_work(&repo);
    repo.run(["exec", "-c", "./suite"]).exits(0);
    repo.write(down, "").write("notes", "");
    agent.stop().blocked("its last `exec` on the baseline's files passed");
}

#[test]
fn a_command_that_names_no_test_is_held_to_its_numbers_too() {
    let repo = Repo::with_plan(
        "[node.size]\nevidence = 'e'\npositive = 'echo too large: $(cat size) kB; grep -qx 1 size'\nnegative = 'test -s size'",
    );
    repo.write("size", "21").commit();
    let agent = Agent::at_work(&repo);
    repo.write("size", "400");
    agent.stop().blocked("it says `too large: 400 kB`");
}
