use insta::assert_snapshot;
use serde_json::Value;

use super::{STATE, Workflow};
use crate::support::{Outcome, Repo, project};

const PLAIN: &str = "completion.json";
const WAIVER: &str = "completion-waiver.json";

fn sample(name: &str) -> String {
    std::fs::read_to_string(project("fixtures/workflow/coordinator").join(name)).unwrap()
}

/// The samples' workspace, with `document` and both inputs beside it.
fn workspace_with(document: &str) -> Repo {
    let repo = Repo::copy_of("workflow/coordinator/workspace");
    for input in [PLAIN, WAIVER] {
        repo.write(format!("../{input}"), sample(&format!("inputs/{input}")));
    }
    repo.write("../wf.json", sample(document));
    repo
}

/// What a closeout of `../wf.json` comes to: `completes`, or what stands in the way.
fn verdict(repo: &Repo, input: &str) -> String {
    let before = repo.read("../wf.json");
    let outcome = repo.ask(&format!("closeout --state ../wf.json --input ../{input}"));
    assert_eq!(repo.read("../wf.json"), before);
    assert!(!repo.path(STATE).exists());
    if outcome.status == 0 {
        return "completes".to_owned();
    }
    let outcome = outcome.exits(1);
    let mut causes = outcome.problems();
    causes.dedup();
    if causes.is_empty() {
        causes.extend(with_verdict(&outcome, "refuted").iter().map(|id| format!("{id} refuted")));
    }
    causes.join(", ")
}

fn with_verdict(outcome: &Outcome, verdict: &str) -> Vec<String> {
    let nodes = outcome.value()["nodes"].as_array().unwrap().clone();
    let nodes = nodes.iter().filter(|node| node["verdict"] == verdict);
    nodes.map(|node| node["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_sample_gets_its_verdict() {
    const INCOMPLETE: &str = "workflow_incomplete";
    for (document, without_waiver, with_waiver) in [
        ("v6-done.json", "completes", INCOMPLETE),
        ("v7-gate-loop.json", INCOMPLETE, "completes"),
        ("v7-running.json", INCOMPLETE, INCOMPLETE),
        ("v8-planned.json", INCOMPLETE, INCOMPLETE),
        ("v8-midflight.json", INCOMPLETE, INCOMPLETE),
        ("v8-ready.json", "completes", INCOMPLETE),
        ("v8-completed.json", INCOMPLETE, INCOMPLETE),
        ("v8-gate-judging.json", INCOMPLETE, INCOMPLETE),
        ("v8-gate-loop.json", "completes", INCOMPLETE),
        ("v8-gate-dissent.json", "judge-shout refuted", INCOMPLETE),
        ("v8-split-superseded.json", "completes", INCOMPLETE),
        ("v8-superseded-obsolete.json", "bye refuted", INCOMPLETE),
        ("v8-legacy-exempt.json", INCOMPLETE, "completes"),
    ] {
        let repo = workspace_with(document);
        repo.accepts("check --state ../wf.json");
        repo.accepts("status --state ../wf.json");
        assert!(!repo.path(".proofgate").exists());
        assert_eq!(verdict(&repo, PLAIN), without_waiver, "{document}");
        assert_eq!(verdict(&repo, WAIVER), with_waiver, "{document} with the waiver");
        let completions = [without_waiver, with_waiver].into_iter().filter(|it| *it == "completes");
        assert_eq!(repo.receipts().len(), completions.count(), "{document}");
    }
}

#[test]
fn edits_of_the_greeting_get_their_verdicts() {
    for (document, replaced, deleted, appended) in [
        ("v8-ready.json", "greeting refuted", "workflow_incomplete", "completes"),
        ("v6-done.json", "completes", "workflow_incomplete", "completes"),
    ] {
        let repo = workspace_with(document);
        let greeting = repo.read("src/greeting.txt");
        assert_eq!(verdict(repo.write("src/greeting.txt", "hullo\n").commit(), PLAIN), replaced);
        assert_eq!(verdict(repo.remove("src/greeting.txt").commit(), PLAIN), deleted);
        assert_eq!(
            verdict(repo.write("src/greeting.txt", greeting + "more\n").commit(), PLAIN),
            appended
        );
    }
}

#[test]
fn a_workflow_in_midflight_is_shown_and_refused_in_full() {
    let repo = workspace_with("v8-midflight.json");
    assert_snapshot!(repo.show("status --state ../wf.json"), @r"
    exit: 0
    --- stdout
    failed   farewell  Write the farewell (can start)
    done     greeting  Write the greeting (attempt 2)
    running  docs      Document the greeting (since [TIME]; after greeting)
    blocked  review    Review the change (is blocked: No reviewer is free (needed: A reviewer); after docs, farewell)

    requirement R1: The workspace greets the reader (open until closeout)

    workflow wf-90ac16783fbc54c3689c is running, at revision 23: 1 done, 1 running, 1 blocked, 1 failed
    ");
    assert_snapshot!(repo.show("closeout --state ../wf.json"), @r"
    exit: 1
    --- stdout
    farewell  check passed ([TOOK])
    greeting  check passed ([TOOK])
    docs      check passed ([TOOK])
    review    check passed ([TOOK])

    error[workflow_incomplete]: requirement R1 has no evidence
      hint: give it under `requirements` in `--input FILE`
    error[workflow_incomplete]: docs is running
    error[workflow_incomplete]: farewell has failed
      hint: `proofgate status` shows what is left
    error[workflow_incomplete]: review is blocked: No reviewer is free (needed: A reviewer)
      hint: resolve the blocker in Coordinator
    error[workflow_incomplete]: no finished review covers greeting
      hint: finish a node of stage `review` that depends on the work, or give `review_waiver` in `--input FILE`

    failed: 5 errors
    next: follow the hints above
          `proofgate explain workflow_incomplete` says more
    ");
}

#[test]
fn an_old_document_with_work_in_flight_loads_and_is_unfinished() {
    let repo = workspace_with("v7-running.json");
    repo.refuses(
        "closeout --state ../wf.json --input ../completion-waiver.json",
        &["workflow_incomplete"],
    )
    .says("docs is running");
    repo.accepts("import ../wf.json");
    repo.refuses("complete docs", &["exempt_node"]).exits(1);
}

#[test]
fn replaced_nodes_and_outvoted_judges_are_rerun() {
    let repo = workspace_with("v8-gate-loop.json");
    let outcome = repo.accepts("closeout --state ../wf.json --input ../completion.json");
    assert_eq!(with_verdict(&outcome, "proved").len(), 6);
    assert_snapshot!(repo.show("status --state ../wf.json"), @r"
    exit: 0
    --- stdout
    skipped  greeting              Write the greeting (was replaced by greeting.iter-2; round 1 of 3)
    done     greeting.iter-2       Write the greeting [iteration 2] (round 2 of 3)
    done     judge-present         Judge that a greeting exists (voted for greeting)
    done     judge-present.iter-2  Judge that a greeting exists [iteration 2] (voted for greeting.iter-2)
    done     judge-wording         Judge the wording (voted against greeting)
    done     judge-wording.iter-2  Judge the wording [iteration 2] (voted for greeting.iter-2)

    requirement R1: The workspace greets the reader (open until closeout)

    workflow wf-5d0872fd57628ee6307e is running, at revision 27: 5 done, 1 skipped
    ");
}

#[test]
fn exempt_nodes_are_counted_apart_and_can_be_refused() {
    let repo = workspace_with("v8-legacy-exempt.json");
    let closeout = "closeout --state ../wf.json --input ../completion-waiver.json";
    repo.refuses(&format!("{closeout} --no-exempt"), &["exempt_node"]).exits(1).says("greeting");
    assert_snapshot!(repo.show(closeout), @r"
    exit: 0
    --- stdout
    greeting  not run (its workflow document gives it no commands)
    docs      check passed ([TOOK])

    workflow wf-c49fea7425fa7f869989 is closed out; ../wf.json was left as it is

    passed
    ");
    let receipt = repo.read_json(&repo.receipts()[0]);
    assert_eq!(receipt["predicateType"], "urn:proofgate:report:v1");
    assert_eq!(
        receipt["predicate"]["workflow"]["review_waiver"],
        "Text-only change, accepted without review"
    );
}

#[test]
fn run_and_check_take_a_document_for_a_plan() {
    let repo = workspace_with("v8-legacy-exempt.json");
    assert_snapshot!(repo.show("check --state ../wf.json"), @r"
    exit: 0
    --- stdout
    docs      negative  grep finds '^# Usage' in docs/usage.md
    greeting  exempt    Checked by reading the files

    valid: ../wf.json has 2 nodes; nothing was run
    ");
    repo.refuses("check --state ../wf.json --no-exempt", &["exempt_node"]).exits(1);
    assert!(!repo.path(".proofgate").exists());

    let run = repo.accepts("run --state ../wf.json");
    assert_eq!([run.verdict("greeting"), run.verdict("docs")], ["exempt", "proved"]);
    assert_eq!(repo.ask("run --state ../wf.json --no-exempt").exits(1).problems(), ["exempt_node"]);
    assert_eq!(repo.read_json(&repo.receipts()[1])["predicate"]["ok"], false);
    repo.remove("docs/usage.md");
    assert_eq!(
        repo.ask("run docs --state ../wf.json").exits(1).verdict("docs"),
        "refuted positive_failed"
    );
    assert_eq!(repo.read("../wf.json"), sample("v8-legacy-exempt.json"));
}

#[test]
fn an_output_that_names_an_input_is_refused_before_anything_is_removed() {
    let repo = workspace_with("v8-ready.json");
    repo.write("../old.json", "an earlier receipt");
    std::os::unix::fs::symlink("wf.json", repo.path("../link.json")).unwrap();
    for command in [
        "run --state ../wf.json --receipt ../repo/../wf.json",
        "run --state ../link.json --receipt ../old.json --junit ../wf.json",
        "closeout --state ../wf.json --receipt ../wf.json",
        "closeout --state ../wf.json --input ../completion.json --receipt ../old.json --junit ../completion.json",
    ] {
        repo.refuses(command, &["usage"]).exits(2).says("an input of this command");
        assert!(
            ["wf", "old", "completion"]
                .iter()
                .all(|name| repo.path(format!("../{name}.json")).exists())
        );
    }
}

#[test]
fn an_import_cannot_take_the_place_of_a_plan_unasked() {
    let repo = workspace_with("v6-done.json");
    repo.write("proofgate.toml", super::node("unmet", "")).commit().accepts("import ../wf.json");
    repo.refuses("closeout --input ../completion.json", &["usage"])
        .exits(2)
        .says("would not prove the plan");
    repo.ask("closeout --workflow plan").exits(1);
    repo.accepts("closeout --input ../completion.json --workflow main");
}

#[test]
fn a_negative_holds_on_any_ordinary_failure() {
    let repo = workspace_with("v8-ready.json");
    repo.edit("../wf.json", "! grep -qs '^# Usage' docs/usage.md", "grep -q x no-such-file");
    assert_eq!(verdict(&repo, PLAIN), "completes");
    repo.edit("../wf.json", "grep -q x no-such-file", "no-such-program");
    let outcome = repo.ask("closeout --state ../wf.json --input ../completion.json").exits(3);
    assert_eq!(outcome.verdict("docs"), "unavailable launch_failed");
    repo.edit("../wf.json", "no-such-program", "false");
    repo.refuses("closeout --state ../wf.json --input ../completion.json", &["vacuous_proof"])
        .exits(2);
}

#[test]
fn a_mutation_id_that_coordinator_recorded_is_known_again() {
    let repo = workspace_with("v8-completed.json");
    let retry = "closeout --state ../wf.json --mutation-id workflow-complete-017 --input";
    let answer = repo.remove("src/greeting.txt").accepts(&format!("{retry} ../{PLAIN}")).value();
    assert_eq!((&answer["replayed"], &answer["revision"]), (&true.into(), &17.into()));
    assert!(!repo.path(".proofgate").exists());
    repo.refuses(&format!("{retry} ../{WAIVER}"), &["mutation_conflict"]).exits(1);
}

#[test]
fn the_input_is_checked() {
    let repo = workspace_with("v8-ready.json");
    let closeout = "closeout --state ../wf.json --input ../completion.json";
    repo.edit("../completion.json", "R1", "R2");
    repo.refuses(closeout, &["workflow_incomplete"; 2])
        .says("R1 has no evidence")
        .says("R2, which is not");
    repo.edit("../completion.json", "summary", "sumary")
        .refuses(closeout, &["missing_key", "unknown_key"])
        .exits(2);
}

#[test]
fn a_document_and_its_input_in_the_root_are_not_dirt() {
    let repo = workspace_with("v8-ready.json");
    repo.write("wf.json", sample("v8-ready.json"))
        .write("input.json", repo.read("../completion.json"));
    repo.accepts("closeout --state wf.json --input input.json");
}

#[test]
fn the_upgrade_matches_coordinators_apart_from_the_assessments() {
    let repo = workspace_with("v6-done.json");
    assert_snapshot!(repo.show("import ../wf.json"), @r"
    exit: 0
    --- stdout
    imported wf-3f113397c2661c4a3a07 as workflow main: 4 done, 2 skipped; 6 exempt from proof
    state: .proofgate/workflows/main.json
    ");
    let without_assessments = |mut document: Value| {
        for node in document["nodes"].as_object_mut().unwrap().values_mut() {
            node["assessment"].take();
        }
        document
    };
    let expected = serde_json::from_str(&sample("expected/v6-done.upgraded.json")).unwrap();
    assert_eq!(without_assessments(repo.state()), without_assessments(expected));
    assert_eq!(repo.read("../wf.json"), sample("v6-done.json"));
    repo.refuses("import ../wf.json", &["already_exists"]).exits(2);
}

#[test]
fn an_imported_workflow_is_finished_here_and_keeps_its_planning_data() {
    let repo = workspace_with("v8-planned.json");
    repo.accepts("import ../wf.json");
    for (node, scope) in [("greeting", "src/greeting.txt"), ("docs", "docs/usage.md")] {
        repo.accepts(&format!("start {node}"));
        repo.write(scope, repo.read(scope) + "more\n").accepts(&format!("complete {node}"));
    }
    let closeout = "closeout --input ../completion.json";
    repo.commit().refuses(closeout, &["workflow_incomplete"; 2]).says("review is pending");
    repo.work_on("review").accepts(closeout);
    let (state, original) = (repo.state(), repo.read_json("../wf.json"));
    assert_eq!(
        [&state["status"], &state["requirements"]["R1"]["status"]],
        ["completed", "satisfied"]
    );
    assert_eq!(state["nodes"]["docs"]["spec"], original["nodes"]["docs"]["spec"]);
    assert_eq!(state["controller"], original["controller"]);

    repo.refuses(closeout, &["workflow_incomplete"]).says("already completed");
    repo.write("more.txt", "").commit().accepts(closeout);
}

#[test]
fn an_imported_loop_clones_its_next_round() {
    let repo = workspace_with("v8-gate-judging.json");
    repo.accepts("import ../wf.json");
    repo.accepts("start judge-wording.iter-2");
    repo.write("src/greeting.txt", "hello\n").accepts("complete judge-wording.iter-2 --failed");
    assert_eq!(repo.status_of("greeting.iter-2"), "skipped");
    repo.accepts("start greeting.iter-3");
    repo.write("src/greeting.txt", "hello, world\n").accepts("complete greeting.iter-3");
    repo.work_on("judge-present.iter-2.iter-3").work_on("judge-wording.iter-2.iter-3");
    assert_eq!(repo.state()["runtime_graph"]["loops"]["wording"]["status"], "passed");
    repo.accepts("closeout --input ../completion.json");
}

#[test]
fn bad_documents_are_refused_with_their_place() {
    let repo = workspace_with("v8-ready.json");
    repo.edit("../wf.json", "\"proof_exempt\": false", "\"proof_exempt\": true");
    assert_snapshot!(repo.show("status --state ../wf.json"), @r"
    exit: 2
    --- stderr
    error[invalid_state]: ../wf.json:155:5: `nodes.docs` is exempt, but has a proof or a proof command
    error[invalid_state]: ../wf.json:277:5: `nodes.greeting` is exempt, but has a proof or a proof command
    error[invalid_state]: ../wf.json:391:5: `nodes.review` is exempt, but has a proof or a proof command
      hint: restore the document from a good copy
    ");
    repo.refuses("import ../wf.json", &["invalid_state"; 3]).exits(2);
    for (text, code) in [
        (r#"{"schema_version": 9, "novel": []}"#, "unsupported_state"),
        (r#"{"schema_version": 5}"#, "unsupported_state"),
        ("[]", "invalid_state"),
        ("", "invalid_state"),
    ] {
        repo.write("../wf.json", text).refuses("closeout --state ../wf.json", &[code]).exits(2);
    }
    std::fs::File::create(repo.path("../wf.json")).unwrap().set_len((64 << 20) + 1).unwrap();
    repo.refuses("status --state ../wf.json", &["input_too_large"]).exits(2);
}
