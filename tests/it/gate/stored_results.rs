//! Results that are stored by content, and stand in for a run on the base.

use super::{HALF_TEST, against_main, append, calc, fix_half, land, steps, suite};
use crate::support::Repo;

const COMPARE: &str = "tests = { compare = true }";
const FRESH: [&str; 2] = ["positive", "base"];

/// A base that has been run.
fn proved(keys: &str) -> Repo {
    let repo = calc(&suite("a", keys));
    repo.run(["run"]);
    repo
}

#[test]
fn a_run_on_the_same_files_spares_the_bases() {
    let repo = proved(COMPARE);
    repo.write("notes", "").remove("run-tests.sh").git(["checkout", "run-tests.sh"]);
    let outcome = against_main(fix_half(&repo)).exits(0).says("results are cached");
    assert_eq!(steps(&outcome, "a"), ["positive"]);
    assert_eq!(against_main(repo.edit("calc.sh", "+", "-")).verdict("a"), "refuted test_regressed");
}

#[test]
fn a_test_with_a_secret_in_its_name_is_neither_stored_nor_gone() {
    let repo = calc(&suite("a", COMPARE));
    land(repo.edit("run-tests.sh", r#"name=\"$name"#, r#"name=\"ftp://me:hunter2@$name"#));
    repo.run(["run"]).exits(0);
    let outcome =
        against_main(append(&repo, "tests/add.sh", HALF_TEST).edit("calc.sh", "/ 3", "/ 2"));
    assert_eq!(steps(&outcome.exits(0), "a"), FRESH);
}

#[test]
fn the_base_runs_once_for_many_pushes() {
    let repo = calc(&suite("a", COMPARE));
    assert_eq!(steps(&against_main(fix_half(&repo)), "a"), FRESH);
    assert_eq!(steps(&against_main(repo.write("notes", "")), "a"), ["positive"]);
}

#[test]
fn a_vanished_test_has_the_same_digest_either_way() {
    let accept = |repo: Repo| {
        let outcome = against_main(repo.edit("tests/add.sh", "test_adds()", "# ()")).exits(1);
        (steps(&outcome, "a").len(), outcome.value()["accept"].clone())
    };
    let (stored, fresh) = (accept(proved(COMPARE)), accept(calc(&suite("a", COMPARE))));
    assert_eq!((stored.0, fresh.0, stored.1), (1, 2, fresh.1));
}

#[test]
fn a_test_that_the_machine_took_away_is_not_laid_to_the_change() {
    let repo = calc(&suite("a", COMPARE));
    land(append(&repo, "tests/add.sh", "test_service() { [ -e $HOME/service ] || return 77; }\n"));
    repo.write("../home/service", "").run(["run"]).exits(0);
    let outcome = against_main(repo.remove("../home/service").write("notes", "")).exits(0);
    assert_eq!(steps(&outcome, "a"), FRESH);
}

#[test]
fn a_stored_failure_excuses_nothing() {
    let repo = calc(&suite("a", "tests = { allow_old_failures = true }"));
    land(append(
        &repo,
        "tests/add.sh",
        "test_up() { [ ! -e $HOME/outage ] && [ $(add 2 2) = 4 ] || [ -e never ]; }\n",
    ));
    repo.write("../home/outage", "").run(["run"]).exits(0);
    repo.remove("../home/outage").edit(
        "calc.sh",
        "$(($1 + $2))",
        "$(($1 + $2 + $2 / 2 * ($1 - 1)))",
    );
    assert_eq!(against_main(&repo).verdict("a"), "refuted test_regressed");
}

#[test]
fn other_files_variables_or_commands_have_other_results() {
    let repo = proved(&format!("{COMPARE}\nenv.pass = ['MODE']"));
    fix_half(&repo);
    let outcome = repo.finish(repo.command(["--json", "run"]).env("MODE", "slow"));
    assert_eq!(steps(&outcome, "a"), FRESH);
    repo.edit("proofgate.toml", "sh run-tests.sh", "sh run-tests.sh --all");
    assert_eq!(steps(&repo.json(["run"]), "a"), FRESH);
}

#[test]
fn closeout_and_signed_runs_use_none() {
    let repo = proved(COMPARE);
    fix_half(&repo).commit().run(["keygen", "--out", "../key"]).exits(0);
    assert_eq!(steps(&repo.json(["run", "--key", "../key"]).exits(0), "a"), FRESH);
    assert_eq!(steps(&repo.json(["closeout"]).exits(0), "a"), FRESH);
}

#[test]
fn neither_a_proof_nor_a_commit_can_plant_them() {
    let forge = "for file in .proofgate/results/*; do echo [] > $file; done";
    let repo = proved(COMPARE);
    repo.write("tests/add.sh", format!("test_forges() {{ {forge}; }}\n"));
    against_main(&repo).exits(1).says("2 tests are gone");

    repo.write("tests/add.sh", HALF_TEST.replace("= 3", "= 2")).git([
        "add",
        "-f",
        ".proofgate/results",
    ]);
    against_main(repo.commit()).exits(1).says("2 tests are gone");
}
