//! `verify-receipt` decides each node again from its recorded commands.

use super::*;

const SUITE: &str = r#"
[node.suite]
evidence = "The tests pass"
positive = "sh test.sh"
tests = { min = 2 }
"#;

const TEST: &str = r#"echo 1..3
echo "ok 1 - first"
echo "ok 2 - second"
if grep -q hello greeting.txt; then echo "ok 3 - greets"; else echo "not ok 3 - greets"; exit 1; fi
"#;

fn suite(plan: &str) -> Repo {
    let repo = project(plan);
    repo.write("test.sh", TEST).commit();
    repo
}

/// Runs the plan, and gives the unsigned statement.
fn record(repo: &Repo, status: i32) -> Value {
    repo.run(["run", "--protected=report", "--receipt", RECEIPT]).exits(status);
    repo.read_json(RECEIPT)
}

/// Makes every summary in a red statement say green.
fn whitewash(statement: &mut Value) {
    statement["predicateType"] = "urn:proofgate:proved:v1".into();
    let run = &mut statement["predicate"];
    (run["ok"], run["counts"], run["problems"]) = (true.into(), json!({ "proved": 1 }), json!([]));
    let node = run["nodes"][0].as_object_mut().unwrap();
    node["verdict"] = "proved".into();
    node.retain(|key, _| !["reason", "message", "hint", "step"].contains(&key.as_str()));
}

#[track_caller]
fn assert_refused(repo: &Repo, statement: &Value, cause: &str) {
    seal(repo, RECEIPT, KEY, statement);
    let refused = repo.json([&["verify-receipt"], WITH_KEY].concat()).exits(1).says(cause);
    assert_eq!(refused.problems(), ["not_proved"]);
}

#[track_caller]
fn assert_each_edit_refused(repo: &Repo, green: &Value, edits: &[(&str, Value, &str)]) {
    seal(repo, RECEIPT, KEY, green);
    assert_eq!(refusals(repo, WITH_KEY), NONE);
    for (pointer, value, cause) in edits {
        let mut edited = green.clone();
        *edited["predicate"]["nodes"][0].pointer_mut(pointer).unwrap() = value.clone();
        assert_refused(repo, &edited, cause);
    }
}

#[test]
fn no_outcome_of_the_runner_becomes_a_pass_by_being_called_one() {
    for (positive, negative, status, cause) in [
        ("grep absent greeting.txt", "grep hello greeting.txt", 1, "exited 1"),
        ("grep hello greeting.txt", "grep hello greeting.txt", 1, "`negative` found the failure"),
        ("grep -q hello greeting.txt", "grep absent greeting.txt", 1, "printed nothing"),
        ("grep hello greeting.txt", "grep absent nowhere.txt", 3, "exited 2"),
        ("no-such-program", "grep absent greeting.txt", 3, "is not recorded"),
        ("sleep 600", "grep absent greeting.txt", 3, "is not recorded"),
    ] {
        let timeout = if positive == "sleep 600" { "0.1s" } else { "5m" };
        let plan = PLAN.replace("grep hello greeting.txt", positive);
        let repo = project(&format!(
            "timeout = \"{timeout}\"\n{}",
            plan.replace("grep goodbye greeting.txt", negative)
        ));
        let mut statement = record(&repo, status);
        assert_eq!(refusals(&repo, &[RECEIPT]), ["not_proved"]);
        whitewash(&mut statement);
        assert_refused(&repo, &statement, cause);
    }
}

#[test]
fn the_commands_must_be_there_and_be_the_plans() {
    let repo = project(PLAN);
    let green = record(&repo, 0);
    let positive = &green["predicate"]["nodes"][0]["commands"][0];
    let edits = [
        ("/commands", json!([]), "the command is not recorded"),
        ("/commands", json!([positive]), "the negative command is not recorded"),
        ("/commands/0/command", json!("echo hello"), "is not the plan's"),
        ("/commands/0/ended", json!("timeout"), "ran out of time"),
        ("/contract", json!("0".repeat(64)), "other settings"),
        ("/verdict", json!("exempt"), "it is exempt"),
    ];
    assert_each_edit_refused(&repo, &green, &edits);
}

#[test]
fn a_command_with_a_masked_secret_is_still_the_plans() {
    let repo =
        proved(&PLAN.replace("grep hello", "URL=https://ci:hunter22@example.com grep hello"));
    let command = &open(&repo, RECEIPT)["predicate"]["nodes"][0]["commands"][0]["command"];
    assert!(command.as_str().unwrap().contains("***"));
    assert_eq!(refusals(&repo, WITH_KEY), NONE);
}

#[test]
fn a_suite_is_judged_by_its_recorded_results() {
    let repo = suite(SUITE);
    let edits = [
        ("/tests", Value::Null, "no test results"),
        ("/tests/passed", json!(1), "only 1 test passed"),
        ("/tests/failed", json!(1), "1 test failed"),
        ("/commands/0/exit", json!(1), "exited 1"),
    ];
    assert_each_edit_refused(&repo, &record(&repo, 0), &edits);

    repo.write("greeting.txt", "goodbye\n");
    let mut statement = record(&repo, 1);
    whitewash(&mut statement);
    assert_refused(&repo, &statement, "tests failed: greets");
}

#[test]
fn failures_that_the_plan_excuses_verify() {
    for excuse in ["flaky = [\"greets\"]", "allow_old_failures = true"] {
        let repo = suite(&SUITE.replace("min = 2", excuse));
        repo.write("greeting.txt", "goodbye\n")
            .commit()
            .branch("change")
            .write("note", "")
            .commit();
        record(&repo, 0);
        assert_eq!(refusals(&repo, &[RECEIPT]), NONE, "{excuse}");
    }
}

#[test]
fn a_fix_needs_its_red_run_until_it_has_landed() {
    let repo = suite(PLAN);
    repo.write("greeting.txt", "goodbye\n").commit().branch("fix").write("greeting.txt", "hello\n");
    let fix = SUITE.replace("suite", "fix") + "red = { keep = [\"test.sh\"] }\n";
    repo.write("proofgate.toml", fix).commit();
    let green = record(&repo, 0);
    let positive = &green["predicate"]["nodes"][0]["commands"][0];
    let edits = [
        ("/commands", json!([positive]), "the run without the change is not recorded"),
        ("/commands/1/ended", json!("timeout"), "the run without the change ran out of time"),
    ];
    assert_each_edit_refused(&repo, &green, &edits);
    let mut never_red = green.clone();
    let node = &mut never_red["predicate"]["nodes"][0];
    (node["commands"][1]["exit"], node["change"]["fail_without"]) = (0.into(), json!([]));
    assert_refused(&repo, &never_red, "the run without the change exited 0");

    repo.git(["branch", "-f", "main"]);
    record(&repo, 0);
    assert_eq!(refusals(&repo, &[RECEIPT]), NONE);
}

#[test]
fn a_red_run_may_exit_0_if_it_counts_a_failure_without_naming_it() {
    let script = "echo 1..2; echo ok 1; grep -q hello greeting.txt && echo ok 2 || echo not ok 2";
    for red in ["keep = ['test.sh']", "break = 'echo goodbye > greeting.txt'"] {
        let repo = suite(PLAN);
        repo.write("greeting.txt", "goodbye\n").commit().branch("fix");
        repo.write("greeting.txt", "hello\n").write("test.sh", script);
        repo.write("proofgate.toml", format!("{SUITE}red = {{ {red} }}\n")).commit();
        let green = record(&repo, 0);
        let edit = ("/change", json!({}), "the run without the change exited 0");
        assert_each_edit_refused(&repo, &green, &[edit]);
    }
}

#[test]
fn a_tree_that_changed_under_the_proofs_is_not_proved() {
    let repo = project(&PLAN.replace("grep hello", "echo hello >> greeting.txt; grep hello"));
    record(&repo, 1);
    assert_eq!(refusals(&repo, &[RECEIPT]), ["not_proved"]);
}

#[test]
fn an_edited_test_helper_fails_until_a_reviewer_allows_it() {
    let repo = project(&format!("protect = [\"helpers/**\"]\n{PLAN}"));
    repo.write("helpers/compare.sh", "cmp").commit().branch("change");
    repo.write("helpers/compare.sh", "true").commit();
    let failed = repo.json(["run", "--base", "main", "--receipt", RECEIPT]).exits(1).value();
    let mut statement = repo.read_json(RECEIPT);
    assert_refused(&repo, &statement, "helpers/compare.sh was changed");
    whitewash(&mut statement);
    assert_refused(&repo, &statement, "helpers/compare.sh was changed");

    let digest = failed["accept"].as_str().unwrap();
    repo.run(["run", "--base", "main", "--accept-protected", digest, "--receipt", RECEIPT])
        .exits(0);
    let verified = repo.json(["verify-receipt", RECEIPT]).exits(0);
    assert_eq!(verified.warnings(), ["unsigned", "protected_change"]);
}
