//! The review of a change's tests, through each gate.

mod approved_at;
mod bent_code;
mod bun;
mod gates;
mod live;
mod old_failures;
mod policy;
mod projects;
mod reports;
mod roles;
mod runs;
mod scenarios;
mod secrets;
mod unreadable;

use crate::support::{Outcome, Repo};

pub const APPROVE: &str = "[review]\napprove = ['test_rewritten', 'special_cased']";
const UNITTEST: &str = "python3 -m unittest -v";

const CODE: &str = "def fee(cents):\n    return cents // 10\n";
const TESTS: &str = "\
import unittest

import shop


class Fee(unittest.TestCase):
    def test_tenth(self):
        self.assertEqual(shop.fee(250), 25)

    def test_zero(self):
        self.assertEqual(shop.fee(0), 0)
";

/// A Python project on a branch. `review` ends its plan.
pub fn shop(review: &str) -> Repo {
    let node = format!(
        "[node.suite]\nevidence = 'Every test passes'\npositive = '{UNITTEST}'\ntests = {{ compare = true }}\n\
         red = {{ keep = ['tests/**'], each_change = true }}"
    );
    let repo = Repo::new();
    repo.write("proofgate.toml", format!("{node}\n{review}\n"))
        .write(".gitignore", "__pycache__\n");
    repo.write("shop.py", CODE).write("tests/__init__.py", "").write("tests/test_fee.py", TESTS);
    repo.commit().branch("work");
    repo
}

/// Breaks the code, and makes the test expect the bug.
pub fn rewrite(repo: &Repo) -> &Repo {
    repo.edit("shop.py", "// 10", "// 50").edit("tests/test_fee.py", "25)", "5)")
}

pub fn add_test<'a>(repo: &'a Repo, name: &str, body: &str) -> &'a Repo {
    let test = format!("\n    def test_{name}(self):\n        {body}\n");
    repo.write("tests/test_fee.py", repo.read("tests/test_fee.py") + &test)
}

fn against_main(repo: &Repo) -> Outcome {
    repo.json(["run", "--base", "main"])
}

/// The codes of the findings.
#[track_caller]
fn found(outcome: &Outcome) -> Vec<String> {
    let review =
        outcome.value()["review"].as_array().unwrap_or_else(|| panic!("{outcome}")).clone();
    review.iter().map(|finding| finding["code"].as_str().unwrap().to_owned()).collect()
}
