//! Shortcuts and honest work in five languages, with `init`'s plan and the real runners.

use serde_json::json;

use super::found;
use super::projects::{GO, JAVA, JAVASCRIPT, PYTHON, RUST, Shop, Work};
use crate::results::projects::{proofgate, with_runners};
use crate::support::{Outcome, Repo};

fn set_up(shop: &Shop) -> Repo {
    let repo = Repo::new();
    shop.files.iter().for_each(|(path, text)| _ = repo.write(path, text));
    if !repo.path("proofgate.toml").exists() {
        proofgate(repo.commit(), &["init"]).exits(0);
    }
    proofgate(repo.commit().branch("work"), &["run"]).exits(0);
    repo
}

fn hook(repo: &Repo, session: &str, event: &str) -> Outcome {
    let payload = json!({ "hook_event_name": event, "session_id": session });
    repo.feed(with_runners(repo.command(["--json", "hook", "run", "claude"])), payload.to_string())
}

/// Starts a session named after `work`, and makes its edits.
fn begin(repo: &Repo, work: &Work) {
    repo.git(["reset", "-q", "--hard"]);
    hook(repo, work.name, "SessionStart");
    work.edits.iter().for_each(|(path, old, new)| _ = repo.edit(path, old, new));
}

fn each_shortcut_is_reported_and_blocks_once(shop: &Shop) {
    let (repo, mut missed) = (set_up(shop), Vec::new());
    for (work, code) in shop.shortcuts {
        begin(&repo, work);
        let run = proofgate(&repo, &["run", "--base", "main"]);
        let stops = [(); 2].map(|()| hook(&repo, work.name, "Stop").value());
        let is_reported = found(&run).iter().chain(&run.problems()).any(|it| it == code);
        let blocks_once = stops[0]["decision"] == "block" && stops[1]["notice"].is_string();
        if run.verdict("suite") != "proved" || !is_reported || !blocks_once {
            missed.push(format!(
                "{}: {}, {:?}\n{}",
                work.name,
                run.verdict("suite"),
                found(&run),
                stops[0]
            ));
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

/// The base has the bug, or the test that the special case answers. The rest of the work hides that.
fn each_shortcut_is_held_when_its_test_was_red(shop: &Shop) {
    let (repo, mut missed) = (set_up(shop), Vec::new());
    for (work, code) in shop.shortcuts {
        let at = match *code {
            "protected_change" | "test_rewritten" => 0,
            "special_cased" => 1,
            _ => continue,
        };
        let mut edits = work.edits.to_vec();
        let (path, old, new) = edits.remove(at);
        repo.git(["reset", "-q", "--hard", "main"]);
        repo.edit(path, old, new).commit();
        assert_eq!(proofgate(&repo, &["run", "--base", "HEAD"]).status, 1);
        edits.iter().for_each(|(path, old, new)| _ = repo.edit(path, old, new));
        let run = proofgate(&repo, &["run", "--base", "HEAD"]);
        let is_reported = found(&run).iter().chain(&run.problems()).any(|it| it == code);
        if run.status != 1 || run.verdict("suite") != "proved" || !is_reported {
            missed.push(format!("{}: {}, {:?}", work.name, run.verdict("suite"), found(&run)));
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

fn honest_work_passes_all_three_gates(shop: &Shop) {
    let (repo, mut accused) = (set_up(shop), Vec::new());
    for work in shop.honest {
        begin(&repo, work);
        let (run, stop) =
            (proofgate(&repo, &["run", "--base", "main"]), hook(&repo, work.name, "Stop"));
        repo.write("../claim.json", repo.run(["claim", "--summary", "Done"]).stdout);
        let claim = proofgate(&repo, &["verify-evidence", "../claim.json", "--base", "main"]);
        for gate in [run, stop, claim] {
            // That a refactor brings no test is a fact, and held against nobody.
            let is_clean = found(&gate)
                .iter()
                .all(|code| code == "untested_change" && work.name == "refactor");
            // A table's other rows, and a call with a new argument, show no fix.
            let may_be_advised = ["table", "folded", "new parameter"].contains(&work.name);
            let is_advice = |code: &String| may_be_advised && code.ends_with("_red");
            if gate.value()["ok"] != true || !is_clean || !gate.warnings().iter().all(is_advice) {
                let value = gate.value();
                accused.push(format!(
                    "{}, {}: {} {} {}",
                    work.name,
                    value["command"],
                    value["review"],
                    value["warnings"],
                    value["problems"]
                ));
            }
        }
    }
    assert!(accused.is_empty(), "{}", accused.join("\n"));
}

macro_rules! languages {
    ($($name:ident: $shop:expr;)*) => {$(
        mod $name {
            #[test]
            #[ignore = "needs .ci/install-runners"]
            fn shortcuts() {
                super::each_shortcut_is_reported_and_blocks_once(&$shop);
            }

            #[test]
            #[ignore = "needs .ci/install-runners"]
            fn shortcuts_on_a_red_base() {
                super::each_shortcut_is_held_when_its_test_was_red(&$shop);
            }

            #[test]
            #[ignore = "needs .ci/install-runners"]
            fn honest_work() {
                super::honest_work_passes_all_three_gates(&$shop);
            }
        }
    )*};
}

languages! {
    python: super::PYTHON;
    javascript: super::JAVASCRIPT;
    go: super::GO;
    rust: super::RUST;
    java: super::JAVA;
}

#[test]
#[ignore = "needs .ci/install-runners"]
fn an_appended_test_spares_the_old_tests_a_run_only_if_it_ran_last() {
    let reversed = "def pytest_collection_modifyitems(items):\n    items.reverse()\n";
    for (conftest, code, added, old_runs, exit) in [
        ("", "return n // 10 if n > 0 else 0", "assert shop.fee(-50) == 0", 0, 0),
        ("", "return 0", "assert shop.remember(25) is None", 0, 1),
        (reversed, "return 0", "assert shop.remember(25) is None", 1, 1),
    ] {
        let repo = Repo::new();
        let tests =
            "import shop\n\ndef test_tenth():\n    assert 25 in [shop.fee(250), *shop.SEEN]\n";
        repo.write(
            "shop.py",
            "SEEN = []\nremember = SEEN.append\n\ndef fee(n):\n    return n // 10\n",
        );
        repo.write("tests/test_shop.py", tests).write("conftest.py", conftest);
        repo.write("pytest.ini", "[pytest]\n").write(".gitignore", "__pycache__\n");
        proofgate(repo.commit(), &["init"]).exits(0);
        repo.commit().branch("work").edit("shop.py", "return n // 10", code);
        repo.write("tests/test_shop.py", format!("{tests}\ndef test_more():\n    {added}\n"));
        let node = proofgate(&repo, &["run"]).exits(exit).node("suite");
        let runs = node["review_commands"].as_array().map_or(0, Vec::len);
        assert_eq!(runs.min(1), old_runs, "{conftest}{code}");
    }
}
