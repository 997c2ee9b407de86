//! The files that git does not track, and those beside the repository.

use super::*;

#[test]
fn ignored_files_come_along_without_a_list() {
    with_and_without_namespaces(|| {
        let repo = calc("", ".env\nfixtures\nlocal_settings.py\n*.log\n");
        repo.write(".env", "RATE=3").write("fixtures/a/rates", "").write("local_settings.py", "");
        repo.write("logs/app.log", "");
        let needs = "test -f .env && test -f fixtures/a/rates && test -f local_settings.py && echo >> logs/app.log";
        assert_eq!(prove(fix_half(&repo, needs)).exits(0).warnings(), [""; 0]);
    });
}

#[test]
fn a_path_in_an_env_file_leads_to_the_copy() {
    let repo = calc("overlay = false", ".env\n");
    repo.write(".env", format!("CODE='{}'\n", repo.path("calc.sh").display()));
    assert_eq!(prove(fix_half(&repo, ". ./.env && . $CODE")).exits(0).warnings(), [""; 0]);
}

#[test]
fn a_plan_in_a_subfolder_gets_the_ignored_files_above_it() {
    let repo = calc("", ".env\n");
    std::fs::create_dir(repo.path("part")).unwrap();
    repo.git(["mv", "calc.sh", "tests", "run-tests.sh", "proofgate.toml", "part"]);
    repo.write("shared/rates", "").write(".env", "").commit().edit("part/calc.sh", "/ 3", "/ 2");
    let test = "test_halves() { cat ../.env ../shared/rates && [ $(half 6) = 3 ]; }\n";
    repo.write("part/tests/half.sh", test).run(["-C", "part", "run", "--require-red"]).exits(0);
}

#[test]
fn large_data_can_be_read_and_added_to_but_not_changed() {
    with_and_without_namespaces(|| {
        let repo = calc("", "data\n");
        repo.write("data/small", "");
        std::fs::File::create(repo.path("data/large")).unwrap().set_len(1 << 30).unwrap();
        let on_the_base = "[ $(half 6) = 3 ] || echo >> data/large || true";
        let outcome = prove(fix_half(
            &repo,
            &format!("test -s data/large && touch data/small data/$$ && {on_the_base}"),
        ));
        outcome.exits(0).says("kept from writing to the checkout's data/large");
        assert_eq!(repo.path("data/large").metadata().unwrap().len(), 1 << 30);
    });
}

#[test]
fn no_build_of_the_head_stands_in_for_the_bases() {
    // A build's usual folder, an unusual one, and a file that is named after its source.
    for (built, said) in [
        ("dist/calc.sh", "lacks the ignored dist"),
        ("compiled/calc.sh", "used the checkout's build (compiled/calc.sh)"),
        ("calc.js", "lacks the ignored calc.js"),
    ] {
        let repo = calc("", "dist\ncompiled\ncalc.js\n");
        repo.edit("proofgate.toml", "compare = true", "allow_old_failures = true");
        repo.edit("run-tests.sh", "${CALC_SOURCE:-.}/calc.sh", &format!("./{built}"));
        repo.edit("run-tests.sh", "status=0", &format!("test -e {built} || exit 1; status=0"))
            .commit();
        repo.edit("calc.sh", "+", "-").write(built, repo.read("calc.sh"));
        repo.run(["run", "--base", "HEAD"]).exits(3).says(said);
    }
}

#[test]
fn what_a_manifest_names_beside_the_repository_is_there_and_cannot_be_written() {
    with_and_without_namespaces(|| {
        let repo = Repo::new();
        let inner = repo.path("apps/shop");
        let calc = calc("", "");
        calc.write("package.json", r#"{"dependencies": {"rates": "file:../../libs/rates"}}"#)
            .commit();
        repo.git(["clone", "-q", calc.root().to_str().unwrap(), "apps/shop"]);
        repo.write("libs/rates/table", "whole").edit("apps/shop/calc.sh", "/ 3", "/ 2");
        let test = "test_halves() { grep -q whole ../../libs/rates/table || return 77; [ $(half 6) = 3 ] || ! rm -f ../../libs/rates/table 2>/dev/null; [ $(half 6) = 3 ]; }\n";
        repo.write("apps/shop/tests/half.sh", test);
        repo.finish(repo.command(["run", "--require-red"]).current_dir(inner)).exits(0);
        assert_eq!(repo.read("libs/rates/table"), "whole");
    });
}

#[test]
fn a_file_whose_filter_fails_is_done_without_unless_a_test_reads_it() {
    for (first, exit) in [("true", 0), ("cat logo.png", 3)] {
        let repo = calc("", "");
        for (key, value) in [("clean", "cat"), ("smudge", "false"), ("required", "true")] {
            repo.git(["config", &format!("filter.big.{key}"), value]);
        }
        repo.write(".gitattributes", "*.png filter=big\n").write("logo.png", "old").commit();
        let outcome = prove(fix_half(repo.write("logo.png", "new"), first)).exits(exit);
        assert_eq!(outcome.stdout.contains("git lfs fetch"), exit == 3, "{outcome}");
    }
}
