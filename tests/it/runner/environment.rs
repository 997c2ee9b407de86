//! The variables that a command gets.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::*;

const OURS: [&str; 11] = [
    "CI",
    "LC_PAPER",
    "https_proxy",
    "SSL_CERT_FILE",
    "GOPATH",
    "APP_HOST",
    "APP_PORT",
    "PYTEST_ADDOPTS",
    "GITHUB_ENV",
    "GIT_INDEX_FILE",
    "PROOFGATE_SIGNER_PIN",
];
const ALLOWED: &str = "CI LC_PAPER https_proxy SSL_CERT_FILE GOPATH";

/// Which of [`OURS`] reach a node with these keys.
fn reaching(keys: &str) -> String {
    let repo = repo_running("env | tee ../env", keys);
    repo.finish(repo.command(["run"]).envs(OURS.map(|name| (name, "x")))).exits(0);
    let seen = repo.read("../env");
    let is_seen = |name: &&str| seen.lines().any(|line| line == format!("{name}=x"));
    OURS.into_iter().filter(is_seen).collect::<Vec<_>>().join(" ")
}

#[test]
fn only_the_allowlist_passes_by_default() {
    assert_eq!(reaching(""), ALLOWED);
}

#[test]
fn pass_adds_names_and_prefixes() {
    assert_eq!(reaching("env.pass = ['APP_HOST', 'UNSET']"), format!("{ALLOWED} APP_HOST"));
    assert_eq!(reaching("env.pass = ['APP_*']"), format!("{ALLOWED} APP_HOST APP_PORT"));
}

#[test]
fn inherit_passes_all_but_what_is_withheld() {
    let all = format!("{ALLOWED} APP_HOST APP_PORT PYTEST_ADDOPTS GITHUB_ENV");
    assert_eq!(reaching("env.inherit = true"), all);
    assert_eq!(reaching("env.pass = ['GIT_INDEX_FILE', 'PROOFGATE_*']"), ALLOWED);
}

#[test]
fn set_wins_over_ours_and_a_node_over_the_plan() {
    let repo = repo_running(r#"echo "$TZ|$BOTH|$PLAN|$PASSED""#, "env.set.BOTH = 'a=b $HOME'");
    let defaults = "env = { pass = ['PASSED'], set = { TZ = 'UTC', BOTH = 'plan', PLAN = 'p' } }\n";
    repo.write("proofgate.toml", format!("{defaults}{}", repo.read("proofgate.toml"))).commit();
    repo.finish(repo.command(["run"]).env("TZ", "Asia/Tokyo").env("PASSED", "yes")).exits(0);
    assert_eq!(log(&repo), "UTC|a=b $HOME|p|yes\n");
}

#[test]
fn a_value_passes_byte_for_byte() {
    let repo = repo_running(r#"printf %s "$BLOB" > ../blob; echo done"#, "env.pass = ['BLOB']");
    let blob = b"\xff\n=".repeat(30_000);
    repo.finish(repo.command(["run"]).env("BLOB", OsStr::from_bytes(&blob))).exits(0);
    assert!(fs::read(repo.path("../blob")).unwrap() == blob);
}

#[test]
fn a_failure_says_how_to_pass_a_variable() {
    let repo = repo_running(r#"echo "${DATABASE_URL:?}""#, "");
    repo.write("failure", "");
    repo.finish(repo.command(["run"]).env("DATABASE_URL", "x")).exits(1).says("env = { pass =");
}

#[test]
fn the_hint_about_variables_appears_only_where_one_may_be_the_cause() {
    for (positive, is_hinted) in [
        ("test -n \"$DATABASE\"", true),
        ("sh needs.sh", true),
        ("ls none", false),
        ("test -z \"$HOME\"", false),
    ] {
        let repo = Repo::with_plan(&format!(
            "[node.a]\nevidence = 'e'\npositive = '{positive}'\nnegative = 'test ! -e none'"
        ));
        repo.write("needs.sh", "echo 'cannot connect to DATABASE'; exit 1");
        let run = repo.finish(repo.command(["run"]).env("DATABASE", "here")).exits(1);
        assert_eq!(run.stdout.contains("did not get DATABASE; `env = { pass"), is_hinted, "{run}");
        assert_eq!(run.stdout.contains("env = {"), is_hinted, "{run}");
    }
}
