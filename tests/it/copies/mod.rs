//! Copies do no harm, match the checkout, and are kept between runs.

mod confinement;
mod dependencies;
mod ignored;
mod kept;
mod live;
#[cfg(target_os = "linux")]
mod network;

use crate::support::{Outcome, Repo};

const NODE: &str = "[node.a]\nevidence = 'The tests pass'\npositive = 'sh run-tests.sh'\n\
                    tests = { compare = true }\nred = { keep = ['tests/**'], each_change = true }\n";

/// `fixtures/calc` on `main`, with `scratch` settings and these `ignored` patterns. `half` is wrong in it.
fn calc(scratch: &str, ignored: &str) -> Repo {
    let repo = Repo::copy_of("calc");
    repo.write("proofgate.toml", format!("[scratch]\n{scratch}\n{NODE}"));
    repo.write(".gitignore", ignored).commit();
    repo
}

/// Mends `half`, and adds a test of that which must also get through `first`.
fn fix_half<'a>(repo: &'a Repo, first: &str) -> &'a Repo {
    let test = format!("test_halves() {{ {{ {first}; }} && [ \"$(half 6)\" = 3 ]; }}\n");
    repo.edit("calc.sh", "/ 3", "/ 2").write("tests/half.sh", test)
}

/// The fix is proved only if its test fails in a copy of the base, and passes in one of the head.
fn prove(repo: &Repo) -> Outcome {
    repo.json(["run", "--base", "HEAD", "--require-red"])
}

/// Runs `test` as this machine allows, and as on a hosted runner.
fn with_and_without_namespaces(test: impl Fn() + Sync) {
    test();
    #[cfg(target_os = "linux")]
    crate::support::without_namespaces(&test);
}
