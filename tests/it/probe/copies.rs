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
    repo.edit("suite", "tests/test_*.py", "tests/test_*.py $(ls dist/test_*)");
    repo.write(".gitignore", "dist").write("dist/test_built.py", "# built: true\n");
    assert_untried(probe(&repo), "did not run the same tests as the checkout");
}

#[test]
fn a_copy_that_fails_unaltered_shows_nothing() {
    let repo = changed("", &["pay"], &[], &["needy: test -d dist"]);
    repo.write(".gitignore", "dist").write("dist/file", "");
    assert_untried(probe(&repo), "a copy without a mutant failed needy");
    repo.run(["log", "suite", "--step", "probe"]).exits(0).says("not ok - needy");
}

#[test]
fn altered_code_deletes_nothing_and_a_refusal_that_fails_no_test_is_no_obstacle() {
    let wipes = "own: touch $HOME/log; grep -q confirm shop.py || { rm -r $HOME/.shop 2>/dev/null; false; }";
    let repo = changed("", &["confirm"], &[], &[wipes]);
    repo.write("../home/.shop/orders", "");
    assert_eq!(probe(&repo).node("suite")["probes"], counts(1, 0, 0, 0));
    assert!(repo.path("../home/.shop/orders").exists());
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
    assert_untried(probe(&repo), "asked for the checkout's shop.py");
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
    assert_eq!((repo.temp_files(), repo.kept_copies()), (vec!["runs".to_owned()], vec![]));
    let logs = walkdir::WalkDir::new(repo.path(".proofgate/logs")).into_iter().flatten();
    let names: Vec<_> = logs.map(|it| it.file_name().to_string_lossy().into_owned()).collect();
    assert_eq!(names.iter().filter(|name| name.contains(".probe.")).count(), 1, "{names:?}");
}
