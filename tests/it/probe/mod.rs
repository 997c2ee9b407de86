//! `run --probe`, with a suite that reads the code as text, and with real runners in `live`.

mod budget;
mod chance;
mod copies;
pub mod edited;
mod findings;
mod live;

use serde_json::{Value, json};

use crate::support::{Outcome, Repo};

/// Each `tests/test_*.py` holds lines of the form `# NAME: COMMAND`, and each of those is a test.
/// Every run is logged with its arguments.
const SUITE: &str = r#"echo "run $*" >> "$HOME/../tmp/runs"
if grep -q 'not code' ${CODE:-shop.py}; then echo 'SyntaxError'; exit 2; fi
[ $# = 0 ] && set -- tests/test_*.py
sed -n 's/^# //p' "$@" > "$TMPDIR/tests.$$"
echo "1..$(grep -c '' "$TMPDIR/tests.$$")"
status=0
while IFS=: read -r name check; do
    if (eval "$check"); then echo "ok - $name"; else echo "not ok - $name"; status=1; fi
done < "$TMPDIR/tests.$$"
rm "$TMPDIR/tests.$$"
exit $status"#;

const NODE: &str = r#"
[node.suite]
evidence = "The tests pass"
positive = "./suite"
focus = "./suite $PROOFGATE_TESTS"
tests = true
"#;

/// A change that adds a function with `calls`, one on each line from the second. `old` are the tests
/// that the base has, and `own` those that the change adds. `settings` go before the plan's node.
pub fn changed(settings: &str, calls: &[&str], old: &[&str], own: &[&str]) -> Repo {
    let repo = Repo::new();
    repo.script("suite", SUITE).write("proofgate.toml", format!("{settings}\n{NODE}"));
    repo.write("shop.py", "").write("tests/test_old.py", tests(&[&["old: true"], old].concat()));
    repo.commit().branch("change");
    let body: String = calls.iter().map(|call| format!("    {call}()\n")).collect();
    repo.write("shop.py", format!("def order():\n{body}")).write("tests/test_own.py", tests(own));
    repo
}

fn tests(checks: &[&str]) -> String {
    let lines: String = checks.iter().map(|check| format!("# {check}\n")).collect();
    lines + "def test_it():\n    assert order() == 1\n"
}

fn probe(repo: &Repo) -> Outcome {
    repo.json(["run", "--base", "main", "--probe=10m", "-j", "1"])
}

/// The lines of the `unnoticed_change` findings.
pub fn unnoticed(outcome: &Outcome) -> Vec<u64> {
    let review = outcome.value()["review"].take();
    let found = review.as_array().unwrap().iter().filter(|it| it["code"] == "unnoticed_change");
    found.map(|finding| finding["line"].as_u64().unwrap()).collect()
}

fn counts(noticed: usize, unnoticed: usize, unbuildable: usize, untried: usize) -> Value {
    let tried = noticed + unnoticed + unbuildable;
    json!({ "tried": tried, "noticed": noticed, "unnoticed": unnoticed, "unbuildable": unbuildable, "untried": untried })
}

/// How often the whole suite has run, in the root or in a copy.
fn whole_runs(repo: &Repo) -> usize {
    repo.read("../tmp/runs").lines().filter(|line| line.trim() == "run").count()
}
