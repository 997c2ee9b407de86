//! Build products and caches, which can stand between a run and the sources that it is said to test.

use serde_json::json;

use super::{against_main, append, calc, fix_half, land, suite};
use crate::support::Repo;

const BOTH: &str = "tests = { compare = true }\nred = { keep = ['tests/**'], each_change = true }";
const BUILD: &str = "mkdir -p dist && cp calc.sh dist";

/// The tests load the ignored `dist/calc.sh`.
fn built(scratch: &str, keys: &str) -> Repo {
    let repo = calc(&format!("{scratch}\n{}", suite("a", keys)));
    land(repo.write(".gitignore", "dist\n").edit("run-tests.sh", "${CALC_SOURCE:-.}", "dist"));
    repo
}

fn build(repo: &Repo) -> &Repo {
    repo.finish(repo.program("sh").args(["-c", BUILD])).exits(0);
    repo
}

#[test]
fn a_copied_build_of_the_head_is_named_and_shows_nothing() {
    let repo = built("scratch.copy = ['dist']", BOTH);
    let outcome =
        against_main(build(fix_half(&repo))).exits(0).says("the checkout's build (dist/calc.sh)");
    assert_eq!(outcome.warnings(), ["base_unusable"]);
    assert_eq!(outcome.node("a")["change"]["pass_either_way"], json!([]));

    let repo = built("scratch.copy = ['dist']", "tests = { allow_old_failures = true }");
    against_main(build(repo.edit("calc.sh", "+", "-"))).exits(3).says("never read its own calc.sh");
}

#[test]
fn a_copied_build_that_setup_renews_is_the_copys_own() {
    let repo = built(&format!("scratch = {{ copy = ['dist'], setup = '{BUILD}' }}"), BOTH);
    let outcome = build(fix_half(&repo)).json(["run", "--require-red"]).exits(0);
    assert_eq!(outcome.warnings(), [""; 0]);
}

/// Two tests skip themselves without the build in `out`.
fn with_skipping_tests() -> Repo {
    let repo = calc(&suite("a", BOTH));
    let test =
        |name: &str| format!("test_{name}() {{ [ -e out/catalog ] || return 77; add 1 1; }}\n");
    land(repo.write(".gitignore", "out\n").write("tests/built.sh", test("one") + &test("two")));
    repo
}

#[test]
fn a_test_that_the_bases_copy_skips_cannot_vanish() {
    type Cheat = fn(&Repo) -> &Repo;
    let cheats: [(Cheat, &str); 3] = [
        (|repo| repo.edit("tests/built.sh", "test_two", "# two"), "test_two is gone"),
        (|repo| repo.remove("tests/built.sh"), "2 tests are gone (from tests/built.sh)"),
        (|repo| repo.edit("tests/built.sh", "() {", "() { return 77;"), "2 tests are now skipped"),
    ];
    for (cheat, said) in cheats {
        let repo = with_skipping_tests();
        against_main(cheat(repo.write("out/catalog", ""))).exits(1).says(said).says("one of: out");
    }
}

#[test]
fn removing_a_test_that_is_skipped_anywhere_is_only_told() {
    let outcome =
        against_main(with_skipping_tests().remove("tests/built.sh")).exits(0).says("test_two");
    assert!(outcome.warnings().contains(&"skipped_test_removed".to_owned()));
}

#[test]
fn the_bases_build_never_lands_in_a_shared_cargo_folder() {
    let shared = "'SHARED'";
    for (variable, file, text) in [
        ("CARGO_BUILD_TARGET_DIR", "notes", String::new()),
        ("CARGO_BUILD_BUILD_DIR", "notes", String::new()),
        ("UNUSED", ".cargo/config", format!("build = {{ target-dir = {shared} }}")),
        ("UNUSED", ".cargo/config.toml", format!("[build]\nbuild-dir = {shared}")),
    ] {
        let repo = Repo::new();
        let folder = repo.root().with_file_name("shared").display().to_string();
        repo.write(file, text.replace("SHARED", &folder));
        repo.write(
            "Cargo.toml",
            "[package]\nname = 'demo'\nedition = '2021'\n[lib]\ndoctest = false",
        );
        repo.write("src/lib.rs", "#[test] fn doubles() { assert_eq!(3 * 2, 6); }");
        repo.write(".gitignore", "target\nCargo.lock\n");
        let plan =
            "[node.a]\nevidence = 'e'\npositive = 'cargo test --offline'\ntests.compare = true";
        repo.write("proofgate.toml", format!("env.pass = ['CARGO_*']\n{plan}")).commit();
        repo.edit("src/lib.rs", "* 2", "* 3");
        for _ in 0..2 {
            let outcome = repo.finish(repo.command(["--json", "run"]).env(variable, &folder));
            assert_eq!(outcome.verdict("a"), "refuted test_regressed", "{variable} {file}");
        }
    }
}

/// The suite imports `calc.py`, and a dependency that lies outside the root.
fn python_project() -> Repo {
    let repo = Repo::new();
    repo.write("../site/dependency.py", "").write("calc.py", "def add(a, b): return a + b\n");
    let check = "import calc, dependency; print('1..1'); print('ok' if calc.add(1, 2) == 3 else 'not ok', '- adds')";
    repo.write("check.py", check).write(".gitignore", "__pycache__\n");
    let node = "[node.a]\nevidence = 'e'\npositive = 'PYTHONPATH=../site python3 -v check.py'\ntests = true";
    repo.write("proofgate.toml", node).commit();
    repo
}

#[test]
fn python_compiles_a_dependency_once() {
    let repo = python_project();
    let compiled = || {
        repo.run(["run"]).exits(0);
        let log = repo.run(["log", "a"]).stdout;
        ["dependency", "calc"].map(|name| {
            log.lines().any(|line| line.starts_with("# created") && line.contains(name))
        })
    };
    assert_eq!(compiled(), [true, true]);
    assert_eq!(compiled(), [false, false]);
    append(&repo, "calc.py", "# a remark\n");
    assert_eq!(compiled(), [false, true]);
}

#[test]
fn old_bytecode_of_the_projects_own_files_never_runs() {
    for (ci, command) in [("", "run"), ("true", "run"), ("", "closeout --allow-dirty")] {
        let repo = python_project();
        let run = || {
            let mut run = repo.command(command.split(' '));
            repo.finish(if ci.is_empty() { &mut run } else { run.env("CI", ci) })
        };
        repo.run(["run"]).exits(0);
        repo.finish(repo.program("python3").args(["-c", "import calc"])).exits(0);
        // The same size and time, which is all that Python compares.
        let time = repo.path("calc.py").metadata().unwrap().modified().unwrap();
        repo.edit("calc.py", "+", "-");
        std::fs::File::open(repo.path("calc.py")).unwrap().set_modified(time).unwrap();
        run().exits(1).says("1 test failed");
    }
}

#[test]
fn a_test_that_copies_skip_cannot_be_rewritten_unseen() {
    let repo = with_skipping_tests();
    land(repo.write("out/catalog", "").edit("tests/built.sh", "add 1 1", "[ $(half 6) = 2 ]"));
    repo.edit("calc.sh", "/ 3", "/ 6").edit("tests/built.sh", "= 2", "= 1");
    assert_eq!(against_main(&repo).value()["review"][0]["code"], "test_rewritten");
}
