//! Files that a sandbox hides behind a mount. Where there are no namespaces, no sandbox can do that.

use super::*;

const NULL: &str = "mount --bind /dev/null";
const EMPTY: &str = "mount -t tmpfs none";

/// Runs proofgate after the shell commands `mounts`, in a namespace of its own.
fn masked(repo: &Repo, mounts: &str, arguments: &[&str]) -> Option<Outcome> {
    let in_namespace = |script: &str| {
        let mut command = repo.program("unshare");
        repo.finish(command.args(["-rm", "sh", "-c", script, "sh"]).args(arguments))
    };
    (in_namespace(mounts).status == 0)
        .then(|| in_namespace(&format!("{mounts} && exec proofgate \"$@\"")))
}

#[test]
fn hidden_secrets_are_no_change_inside_the_sandbox_or_across_it() {
    let secrets = [".env.test", "deploy/keys.json", "tests/server.pem"];
    let repo = fixed_calc(&secrets.map(|path| (path, "secret")));
    let mounts = format!("{NULL} .env.test && {EMPTY} deploy && {NULL} tests/server.pem");
    let Some(outcome) = masked(&repo, &mounts, &["run", "--base", "main"]) else { return };
    outcome.exits(0);
    let tree = &repo.read_json(&repo.receipts()[0])["predicate"]["tree"];
    assert_eq!(tree["masked"], serde_json::json!(secrets));
    assert_eq!(tree["sha256"], digest(&repo).trim());

    masked(&repo, &mounts, &RUN_TESTS).unwrap().exits(0);
    verify_claim(&repo).exits(0);
    masked(repo.commit(), &mounts, &["closeout", "--base", "main"]).unwrap().exits(0);
}

#[test]
fn a_mask_hides_no_edit() {
    let repo = fixed_calc(&[(".env.test", "MODE=strict")]);
    let mount = format!("{NULL} .env.test");
    let Some(outcome) = masked(repo.write(".env.test", "MODE=lax"), &mount, &RUN_TESTS) else {
        return;
    };
    outcome.exits(0);
    verify_claim(&repo).exits(1).says(".env.test was changed");
    let outcome = masked(repo.commit(), &mount, &["run", "--base", "main"]).unwrap();
    outcome.exits(1).says(".env.test was changed");
}

#[test]
fn hidden_tests_and_code_count_as_removed() {
    let failing = ("tests/wrong.sh", "test_wrong() { false; }\n");
    for (path, content) in
        [failing, ("tests/cases.json", "[1]"), ("pytest.ini", "[pytest]"), ("a.py", "a")]
    {
        let repo = fixed_calc(&[(path, content)]);
        let mount = format!("{NULL} {path}");
        let Some(outcome) = masked(repo.commit(), &mount, &RUN_TESTS) else { return };
        outcome.exits(0);
        verify_claim(&repo).exits(1).says(&format!("{path} was added"));
        masked(&repo, &mount, &["closeout"]).unwrap().exits(1).says("a sandbox hides it");
    }
}

#[test]
fn a_file_that_is_missing_from_a_volume_is_removed() {
    let repo = fixed_calc(&[("deploy/keys.json", "{}")]);
    let mount = "mount --bind deploy deploy";
    if let Some(outcome) =
        masked(repo.remove("deploy/keys.json"), mount, &["run", "--base", "main"])
    {
        outcome.exits(1).says("deploy/keys.json was removed");
    }
}
