//! Sandboxes, and what sets macOS apart.

mod litter;
#[cfg(target_os = "linux")]
mod masks;
mod names;
#[cfg(target_os = "linux")]
mod refused_calls;

use crate::support::{Outcome, Repo};

const PLAN: &str = "protect = ['.env.*', '.claude/**', 'deploy']\n[node.suite]\nevidence = 'The tests pass'\n\
                    positive = 'sh run-tests.sh'\ntests = { compare = true }\nred = { keep = ['tests'] }\n";
const RUN_TESTS: [&str; 4] = ["exec", "--", "sh", "run-tests.sh"];

/// `fixtures/calc` with a plan and these files on `main`, and an uncommitted fix with its test on a branch.
fn fixed_calc(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::copy_of("calc");
    for (path, content) in files {
        repo.write(path, content);
    }
    repo.write("proofgate.toml", PLAN).commit().branch("work");
    repo.edit("calc.sh", "/ 3", "/ 2");
    repo.write("tests/half.sh", "test_halves() { [ \"$(half 6)\" = 3 ]; }\n");
    repo
}

/// Drafts a claim of the work so far, and has it verified.
fn verify_claim(repo: &Repo) -> Outcome {
    repo.write("../claim.json", repo.run(["claim", "--summary", "Half is half"]).stdout);
    repo.run(["verify-evidence", "../claim.json"])
}

fn digest(repo: &Repo) -> String {
    repo.run(["tree"]).exits(0).stdout
}
