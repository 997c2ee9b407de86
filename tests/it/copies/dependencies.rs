//! Installed dependencies are shared, and what leads to the project's own code leads into the copy.

use std::os::unix::fs::symlink;

use super::*;

fn with_a_package(scratch: &str) -> Repo {
    let repo = calc(scratch, "node_modules\n");
    repo.write("package.json", r#"{"dependencies": {"rates": "1"}}"#).commit();
    repo.write("node_modules/rates/table", "whole");
    repo
}

#[test]
fn packages_are_links_unless_the_plan_wants_files() {
    for (scratch, is_a_link) in
        [("", true), ("copy = ['node_modules']", true), ("share = false", false)]
    {
        let repo = with_a_package(scratch);
        prove(fix_half(&repo, "cat node_modules/rates/table")).exits(0);
        let [copy] = &repo.kept_copies()[..] else { panic!("{:?}", repo.kept_copies()) };
        assert_eq!(copy.join("node_modules/rates").is_symlink(), is_a_link, "{scratch}");
    }
}

#[test]
fn a_workspaces_links_lead_to_the_copy() {
    with_and_without_namespaces(|| {
        let repo = with_a_package("");
        repo.edit("run-tests.sh", "${CALC_SOURCE:-.}", "./node_modules/@shop/calc").commit();
        std::fs::create_dir(repo.path("node_modules/@shop")).unwrap();
        symlink(repo.root(), repo.path("node_modules/@shop/calc")).unwrap();
        assert_eq!(prove(fix_half(&repo, "true")).exits(0).warnings(), [""; 0]);
    });
}

#[test]
fn tests_that_write_among_the_packages_get_packages_of_their_own() {
    with_and_without_namespaces(|| {
        let repo = with_a_package("");
        let outcome = prove(fix_half(&repo, "half 6 >> node_modules/rates/written")).exits(0);
        assert_eq!(outcome.warnings(), [""; 0]);
        assert_eq!(repo.read("node_modules/rates/written"), "3\n");
    });
}

#[test]
fn an_install_runs_only_for_other_manifests_and_changes_only_the_copy() {
    let install =
        "install = { run = 'cp package.json node_modules/rates/table', when = ['package.json'] }";
    let repo = with_a_package(install);
    repo.write("package.json", r#"{"dependencies": {"rates": "2"}}"#);
    repo.write("tests/rates.sh", "test_new_rates() { grep -q whole node_modules/rates/table; }\n");
    prove(&repo).exits(0);
    assert_eq!(repo.read("node_modules/rates/table"), "whole");
}

#[test]
fn a_failure_with_the_heads_dependencies_is_not_old() {
    for install in
        ["", "install = { run = 'rm -r node_modules; ls absent', when = ['package.json'] }"]
    {
        let repo = with_a_package(install);
        repo.edit("proofgate.toml", "compare = true", "allow_old_failures = true");
        repo.write("tests/rates.sh", "test_rates() { grep -q whole node_modules/rates/table; }\n")
            .commit();
        repo.write("package.json", r#"{"dependencies": {"rates": "2"}}"#)
            .write("node_modules/rates/table", "");
        repo.run(["run", "--base", "HEAD"]).exits(3).says("ran with the checkout's dependencies");
    }
}

/// Its test loads `shop.py` in a Python that starts elsewhere, through an editable install in `environment`.
fn with_an_editable_install(environment: &str) -> Repo {
    let repo = calc("", ".venv\n__pycache__\n");
    repo.finish(repo.program("python3").args(["-m", "venv", "--without-pip", environment]))
        .exits(0);
    let python = std::fs::read_dir(repo.path(environment).join("lib")).unwrap().next().unwrap();
    let record = python.unwrap().path().join("site-packages/shop.pth");
    repo.write(record, repo.root().to_str().unwrap()).write("shop.py", "FEE = 1\n").commit();
    let bin = repo.path(environment).canonicalize().unwrap().join("bin");
    repo.script(&format!("{environment}/bin/fee"), "").edit(
        &format!("{environment}/bin/fee"),
        "/bin/sh",
        &format!("{}/python3\nimport shop; print(shop.FEE)", bin.display()),
    );
    repo.write("shop.py", "FEE = 2\n")
        .write("tests/fee.sh", "test_fee() { [ \"$(cd / && fee 2>/dev/null)\" = 2 ]; }\n");
    repo
}

#[test]
fn an_editable_install_leads_to_the_copy() {
    with_and_without_namespaces(|| {
        for environment in [".venv", "../environment"] {
            let repo = with_an_editable_install(environment);
            let bin = repo.path(environment).canonicalize().unwrap().join("bin");
            let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
            repo.finish(repo.command(["run", "--require-red"]).env("PATH", path)).exits(0);
        }
    });
}
