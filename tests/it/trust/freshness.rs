//! A receipt is about the present files, or it is stale.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn a_stale_receipt_names_the_files_that_differ() {
    let repo = proved(PLAN);
    repo.write("greeting.txt", "hello again\n").write("new.txt", "");
    insta::assert_snapshot!(repo.run([&["verify-receipt"], WITH_KEY].concat()), @r"
    exit: 1
    --- stdout
    ../receipt.json  run at [TIME], signed by [HASH]

    error[stale_receipt]: since ../receipt.json was written, greeting.txt was changed, new.txt was added

    refused: 1 error
    next: run `proofgate run` again on the present files
          `proofgate explain stale_receipt` says more
    ");
}

#[test]
fn any_one_file_of_the_tree_makes_it_stale() {
    let files = ["plugins/loaded_by_name.py", "data/table.csv", "lib/native.so", "Cargo.lock"];
    let repo = project(PLAN);
    files.iter().fold(&repo, |repo, file| repo.write(file, "old"));
    repo.run(["run", "--key", KEY, "--receipt", RECEIPT]).exits(0);
    for file in files {
        repo.write(file, "new");
        assert_eq!(refusals(&repo, WITH_KEY), ["stale_receipt"], "{file}");
        repo.write(file, "old");
    }
    assert_eq!(refusals(&repo, WITH_KEY), NONE);
    std::fs::set_permissions(repo.path(files[0]), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(refusals(&repo, WITH_KEY), ["stale_receipt"]);
}

#[test]
fn a_receipt_verifies_in_a_clone_and_not_in_another_project() {
    let repo = proved(PLAN);
    repo.git(["clone", "-q", ".", "../clone"]);
    let in_the_clone = [WITH_KEY, &["-C", "../clone"]].concat();
    assert_eq!(refusals(&repo, &in_the_clone), NONE);

    repo.write("../clone/downloads/log.txt", "");
    repo.run([&["verify-receipt"], &in_the_clone[..]].concat()).exits(1).says("downloads/log.txt");
    assert_eq!(refusals(&repo, &[&in_the_clone[..], &["--without", "downloads"]].concat()), NONE);

    repo.write("../clone/greeting.txt", "hello from elsewhere\n");
    let hidden = ["--without", "downloads", "--without", "greeting.txt"];
    assert_eq!(refusals(&repo, &[&in_the_clone[..], &hidden].concat()), ["stale_receipt"]);
}

#[test]
fn a_runs_own_files_in_the_workspace_do_not_make_it_stale() {
    let repo = project(PLAN);
    keygen(&repo, "ci.pem");
    repo.run(["run", "--key", "ci.pem", "--receipt", "out/r.json", "--junit", "junit.xml"])
        .exits(0);
    let stored = repo.receipts()[0].display().to_string();
    assert_eq!(refusals(&repo, &["out/r.json", "--public-key", "ci.pem.pub"]), NONE);
    assert_eq!(refusals(&repo, &[&stored, "--public-key", "ci.pem.pub"]), NONE);

    // A clone with the receipt committed, and the key fetched beside it.
    repo.git(["add", "out/r.json"]);
    repo.git(["commit", "-q", "-m", "receipt"]);
    repo.git(["clone", "-q", ".", "../clone"]);
    repo.write("../clone/fetched.pub", repo.read("ci.pem.pub"));
    let arguments = ["-C", "../clone", "out/r.json", "--public-key", "fetched.pub"];
    assert_eq!(refusals(&repo, &arguments), NONE);
}

#[test]
fn a_public_key_that_the_run_saw_does_not_make_it_stale() {
    let repo = project(PLAN);
    repo.write("copy.pub", repo.read(PUBLIC));
    repo.run(["run", "--key", KEY, "--receipt", RECEIPT]).exits(0);
    assert_eq!(refusals(&repo, &[RECEIPT, "--public-key", "copy.pub"]), NONE);
}

#[test]
fn a_file_that_the_run_left_out_counts_once_it_is_tracked() {
    let repo = project(PLAN);
    repo.write("vendor/code.py", "unproved");
    repo.run(["run", "--store", "vendor", "--receipt", RECEIPT]).exits(0);
    repo.git(["add", "vendor/code.py"]);
    assert_eq!(refusals(&repo, &[RECEIPT]), ["stale_receipt"]);
}

#[test]
fn files_that_the_proofs_made_may_be_there_or_not() {
    let repo = proved(&PLAN.replace("grep hello", "echo 1 > coverage.txt; grep hello"));
    assert_eq!(refusals(&repo, WITH_KEY), NONE);
    repo.write("coverage.txt", "2");
    assert_eq!(refusals(&repo, WITH_KEY), ["stale_receipt"]);
    repo.remove("coverage.txt");
    assert_eq!(refusals(&repo, WITH_KEY), NONE);
}

#[test]
fn a_receipt_for_a_weaker_plan_on_the_same_tree_is_stale() {
    let repo = project(PLAN);
    repo.write("../weak.toml", PLAN.replace("grep hello", "grep h"));
    repo.run(["run", "--plan", "../weak.toml", "--key", KEY, "--receipt", RECEIPT]).exits(0);
    assert_eq!(refusals(&repo, WITH_KEY), ["stale_receipt"]);
    assert_eq!(refusals(&repo, &[WITH_KEY, &["--plan", "../weak.toml"]].concat()), NONE);
}

#[test]
fn a_closeouts_receipt_verifies() {
    let repo = project(PLAN);
    repo.run(["closeout", "--key", KEY, "--receipt", RECEIPT]).exits(0);
    assert_eq!(refusals(&repo, WITH_KEY), NONE);
}

#[test]
fn a_receipt_for_a_workflow_document_is_checked_against_that_document() {
    let repo = Repo::copy_of("workflow/coordinator/workspace");
    let document = crate::support::project("fixtures/workflow/coordinator/v8-completed.json");
    let state = ["--state", document.to_str().unwrap()];
    repo.run([&["run", "--receipt", RECEIPT], &state[..]].concat()).exits(0);
    assert_eq!(refusals(&repo, &[&[RECEIPT], &state[..]].concat()), NONE);
    assert_eq!(repo.json(["verify-receipt", RECEIPT]).exits(2).problems(), ["no_plan"]);
}

#[test]
fn a_tool_is_compared_by_content_wherever_it_lies() {
    let repo =
        project(&(PLAN.replace("grep hello", "checker && grep hello") + "tools = [\"checker\"]\n"));
    repo.script("../one/checker", "true").script("../two/checker", "true");
    repo.script("../swapped/checker", "exit 0");
    let reused = |folder: &str| {
        let path = format!("{}:{}", repo.path(folder).display(), std::env::var("PATH").unwrap());
        let mut run = repo.command(["run", "--json", "--reuse", "--key", KEY]);
        repo.finish(run.env("PATH", path)).exits(0).node("greeting")["reused"] == true
    };
    assert_eq!(["../one", "../two", "../swapped"].map(reused), [false, true, false]);
}
