//! A plan's passing run as the evidence of a claim.

use super::*;

const NODE: &str = "[node.suite]\nevidence = 'e'\npositive = 'pytest'\ntests = true\n";

fn with_plan(plan: &str) -> Work {
    let work = Work::new();
    work.write("proofgate.toml", plan);
    work
}

fn draft(work: &Work) -> Value {
    work.run(["claim", "--summary", "x"]).value()
}

#[test]
fn a_passing_run_or_closeout_backs_a_claim_until_an_edit() {
    for command in ["run", "closeout --allow-dirty", "run --junit out.xml --receipt out.json"] {
        let work = with_plan(NODE);
        work.shell(&format!("proofgate {command}")).exits(0);
        let claim = draft(&work);
        let cited = work.verify(&claim).exits(0).value()["test_evidence"].clone();
        assert_eq!((&cited[0]["node"], &cited[0]["tests"]["passed"]), (&json!("suite"), &json!(2)));
        work.write("lib/util.py", "y = 2\n");
        assert_eq!(work.verify(&claim).says("util.py was changed").problems(), ["stale_evidence"]);
    }
}

#[test]
fn its_record_has_a_session_and_cannot_be_edited() {
    let work = with_plan(NODE);
    work.shell("PROOFGATE_SESSION=a proofgate run").exits(0);
    let drafted = draft(&work);
    work.verify_with(&["--session", "a"], &drafted).exits(0);
    assert_eq!(work.verify_with(&["--session", "b"], &drafted).problems(), ["other_session"]);
    let other_node = with(drafted["test_evidence"][0].clone(), "node", json!("other"));
    assert_eq!(work.problems(&other_node), ["command_mismatch"]);
    work.edit(".proofgate/ledger/00000000.jsonl", "\"passed\":2", "\"passed\":9");
    assert_eq!(work.verify(&drafted).problems(), ["ledger_corrupt"]);
}

#[test]
fn a_later_failure_takes_the_pass_back() {
    for runner in [RUNNER, "exit 1"] {
        let work = with_plan(NODE);
        work.shell("proofgate run").exits(0);
        let claim = draft(&work);
        work.write("../home/outage", "").script("../bin/pytest", runner);
        // A closeout that is refused leaves no receipt.
        work.shell("proofgate closeout --allow-dirty").exits(1);
        assert_eq!(work.verify(&claim).problems(), ["stale_evidence"]);
        work.verify(&draft(&work)).exits(1).says("execution_failed");
    }
}

#[test]
fn one_nodes_pass_does_not_answer_anothers_failure() {
    let node = |id: &str| format!("{}env.set.MODE = '{id}'\n", NODE.replace("suite", id));
    let work = with_plan(&(node("a") + &node("b")));
    work.edit("../bin/pytest", r#"-e "$HOME/outage""#, r#""$MODE" = a"#);
    work.shell("proofgate run a; proofgate run b").exits(0);
    assert_eq!(work.verify(&draft(&work)).problems(), ["tests_failed"]);
}

#[test]
fn a_node_that_proves_no_tests_now_backs_nothing() {
    let cites_nothing = |work: &Work| assert_eq!(draft(work)["test_evidence"], json!([]));
    for (plan, status) in [
        (NODE.replace("tests = true", "negative = 'grep absent app.py'"), 0),
        (format!("{NODE}negative = 'grep x app.py'"), 1),
        (NODE.replace("'pytest'", "'pytest && echo >> app.py'"), 1),
    ] {
        let work = with_plan(&plan);
        work.shell("proofgate run").exits(status);
        cites_nothing(&work);
    }
    let work = with_plan(NODE);
    work.shell("proofgate run && rm -r .proofgate/ledger").exits(0);
    assert_eq!(work.shell("proofgate --json run --reuse").exits(0).node("suite")["reused"], true);
    cites_nothing(&work);
}

#[test]
fn printed_results_back_nothing_in_a_plan_either() {
    for positive in ["cat ../old.log", "cat ../old.log && noop"] {
        let work = with_plan(&NODE.replace("pytest", positive));
        work.script("../bin/noop", "");
        work.shell("pytest > ../old.log; proofgate run").exits(0);
        assert_eq!(work.verify(&draft(&work)).problems(), ["no_tests"], "{positive}");
    }
}

#[test]
fn a_store_that_cannot_take_the_record_fails_no_run() {
    let work = with_plan(NODE);
    work.shell("proofgate run && rm -r .proofgate/ledger && touch .proofgate/ledger").exits(0);
    work.shell("proofgate run").exits(0);
}

#[test]
fn a_rerun_has_the_nodes_folder_shell_variables_and_report() {
    let work = with_plan(
        r#"[node.suite]
        evidence = "e"
        positive = "report | cat"
        tests = true
        cwd = "lib"
        shell = "env FROM_SHELL=1 bash -o pipefail"
        env.set.MODE = "plan""#,
    );
    work.script(
        "../bin/report",
        r#"[ -e util.py ] && [ "$MODE$FROM_SHELL$STRAY" = plan1 ] && ! grep -q bug ../app.py || exit 1
        echo '<testsuite><testcase name="a"/></testsuite>' > "$PROOFGATE_REPORT"; echo done"#,
    );
    work.shell("proofgate run && proofgate claim --summary x > ../claim.json").exits(0);
    work.shell("proofgate verify-evidence ../claim.json").exits(0);
    let rerun = || work.shell("STRAY=1 proofgate verify-evidence --rerun ../claim.json");
    work.shell("rm -r .proofgate").exits(0);
    rerun().exits(0).says("1 passed by `report | cat` in lib/ (node `suite`)");
    work.edit("app.py", "2", "bug");
    rerun().exits(1).says("execution_failed");
    work.edit("proofgate.toml", "report | cat", "report");
    rerun().exits(1).says("node `suite` runs `report`, not `report | cat`");
}
