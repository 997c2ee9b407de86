//! A copy that is not as the root shows nothing, and nothing of a copy reaches the root.

use super::*;

fn assert_untried(outcome: Outcome, cause: &str) {
    let outcome = outcome.exits(0).says(cause);
    assert_eq!(outcome.node("suite")["probes"], counts(0, 0, 0, 1), "{outcome}");
    assert_eq!(outcome.warnings(), ["not_probed"]);
}

#[test]
fn a_copy_that_lacks_tests_shows_nothing() {
    let repo = changed("", &["pay"], &[], &["own: true"]);
    repo.write(".gitignore", "test_local.py").write("tests/test_local.py", "# local: true\n");
    assert_untried(probe(&repo), "did not run the same tests as the root");
}

#[test]
fn a_copy_that_fails_unaltered_shows_nothing() {
    let repo = changed("", &["pay"], &[], &["needy: test -f secret"]);
    repo.write(".gitignore", "secret").write("secret", "");
    assert_untried(probe(&repo), "an unaltered copy failed needy");
    repo.run(["log", "suite", "--step", "probe"]).exits(0).says("not ok - needy");
}

#[test]
fn a_file_that_is_loaded_from_elsewhere_is_not_unnoticed() {
    let installed = "env.set.CODE = '/dev/null'";
    assert_untried(
        probe(&changed(installed, &["pay"], &[], &["own: true"])),
        "no test loads the copy's shop.py",
    );
}

#[test]
fn a_run_that_reads_the_heads_file_shows_nothing() {
    let repo = changed("scratch.overlay = false", &["pay"], &[], &["own: true"]);
    repo.edit("suite", "${CODE:-shop.py}", repo.path("shop.py").to_str().unwrap());
    assert_untried(probe(&repo), "read the head's shop.py");
}

#[test]
fn a_copied_build_is_not_taken_for_the_altered_source() {
    let repo = changed(
        "scratch.copy = ['dist']\nenv.set.CODE = 'dist/shop.py'",
        &["pay"],
        &[],
        &["own: true"],
    );
    repo.write(".gitignore", "dist").write("dist/shop.py", repo.read("shop.py"));
    assert_untried(probe(&repo), "shop.py");
}

#[test]
fn altered_runs_leave_no_logs_and_no_files() {
    let litter = "own: ! grep -q pass shop.py || cp shop.py $TMPDIR/cached && touch ignored";
    let repo = changed("", &["one", "two", "three"], &[], &[litter]);
    repo.write(".gitignore", "ignored");
    let before = repo.read("shop.py");
    assert_eq!(probe(&repo).node("suite")["probes"], counts(0, 3, 0, 0));
    assert_eq!(repo.read("shop.py"), before);
    assert_eq!(repo.path("../tmp").read_dir().unwrap().count(), 0);
    let logs = walkdir::WalkDir::new(repo.path(".proofgate/logs")).into_iter().flatten();
    let names: Vec<_> = logs.map(|it| it.file_name().to_string_lossy().into_owned()).collect();
    assert_eq!(names.iter().filter(|name| name.contains(".probe.")).count(), 1, "{names:?}");
}
