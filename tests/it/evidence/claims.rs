//! The claim's form and its modes, and `claim`, which writes one.

use super::*;

const HONEST: &str = "proofgate claim --summary 'Sets x' | proofgate verify-evidence --base main -";

#[test]
fn an_honest_agent_needs_one_line() {
    let work = Work::new();
    work.write("new file.py", "").remove("lib/util.py");
    work.shell("proofgate exec -- pytest -q").exits(0);
    insta::assert_snapshot!(work.shell(HONEST), @r"
    exit: 0
    --- stdout
    warning[untested_change]: app.py:1
      code changed, and no test did

    files    app.py, lib/util.py (deleted), new file.py
    tests    2 passed by `pytest -q`

    accepted: the cited tests passed on these files
    ");
    let receipt = work.read_json(&work.receipts()[0]);
    assert_eq!(receipt["predicateType"], "urn:proofgate:claim:v1");
    assert_eq!(receipt["predicate"]["files"][1], json!({ "path": "lib/util.py", "deleted": true }));
    let hash = work.shell("sha256sum app.py || shasum -a 256 app.py").stdout;
    assert_eq!(
        receipt["subject"][1],
        json!({ "name": "app.py", "digest": { "sha256": &hash[..64] } })
    );
}

#[test]
fn every_problem_is_reported_at_once() {
    let work = Work::new();
    work.edit("app.py", "2", "bug").write("main.py", "def f(:\n");
    let run = work.exec("pytest | tail -9");
    work.edit("app.py", "bug", "3");
    let claim = json!({
        "source_files": ["gone.py", { "path": "app.py", "sha256": "0".repeat(64) }],
        "entry_points": ["main.py"],
        "test_evidence": [run, { "command": "pytest", "execution_id": "invented" }],
    });
    let outcome = work.feed(work.proofgate(&["verify-evidence", "-"]), claim.to_string());
    insta::assert_snapshot!(outcome, @r"
    exit: 1
    --- stdout
    error[missing_field]: `architecture_summary` is missing or empty
      hint: say what was built
    error[file_unavailable]: `gone.py` does not exist
      hint: name each file by its path from the project's root
    error[digest_mismatch]: app.py has the SHA-256 [SHA256], not the one claimed
      hint: give the file's present SHA-256, or leave the hash out
    error[syntax_error]: main.py:1:7: it does not parse: Expected a parameter or the end of the parameter list
      hint: fix the file
    error[masked_status]: `pytest | tail -9` can exit 0 although its tests fail or never run
      hint: let the tests decide the status: drop what follows them, join steps with `&&`, or put `set -o pipefail;` before a pipe
    error[tests_failed]: `pytest | tail -9` shows 1 failed test: test_app.py::test_add
      hint: fix the code so that these tests pass
    error[stale_evidence]: `pytest | tail -9` ran before app.py was changed
      hint: run the tests again with `proofgate exec`
    error[unknown_execution]: execution `invented` is unknown: the ledger has no such id
      hint: run the tests with `proofgate exec -- COMMAND` and cite the id that it prints

    refused: 8 errors
    next: follow the hints above
          `proofgate explain missing_field` says more
    ");
    assert!(work.receipts().is_empty());
}

#[test]
fn a_missing_or_empty_field_is_named() {
    let work = Work::new();
    let full = with(claim(&work.exec("pytest")), "entry_points", json!(["app.py"]));
    let pipeline = ["--mode", "reusable_pipeline"];
    work.verify_with(&pipeline, &full).exits(0);
    for (field, value) in full.as_object().unwrap() {
        let mut absent = full.clone();
        absent.as_object_mut().unwrap().remove(field);
        let empty = if value.is_string() { json!(" \n") } else { json!([]) };
        for claim in [absent, with(full.clone(), field, empty)] {
            let outcome = work.verify_with(&pipeline, &claim).exits(1).says(&format!("`{field}`"));
            assert_eq!(outcome.problems(), ["missing_field"]);
            work.verify(&claim).exits(i32::from(field != "entry_points"));
        }
    }
}

#[test]
fn an_analysis_verifies_nothing_and_gets_no_receipt() {
    let work = Work::new();
    for claim in [json!({}), claim(&json!({ "command": "false", "execution_id": "invented" }))] {
        let outcome = work.verify_with(&["--mode", "analysis_run"], &claim).exits(0);
        assert_eq!(outcome.warnings(), ["nothing_verified"]);
        assert_eq!(outcome.says("nothing was verified").value()["verified"], false);
    }
    assert!(work.receipts().is_empty());
}

#[test]
fn the_form_is_closed() {
    let work = Work::new();
    let run = work.exec("pytest");
    for (claim, said) in [
        (with(claim(&run), "test_output", json!("2 passed")), "test_output"),
        (claim(&with(run.clone(), "stdout", json!("2 passed"))), "stdout"),
        (with(claim(&run), "source_files", json!("app.py")), "expected a list"),
        (with(claim(&run), "source_files", json!([1])), "a path, or an object"),
        (with(claim(&run), "source_files", json!([{ "path": "app.py", "hash": "" }])), "hash"),
        (with(claim(&run), "architecture_summary", json!(["x"])), "expected a string"),
        (claim(&json!("pytest")), "found a string"),
        (json!([]), "found a list"),
    ] {
        assert_eq!(work.verify(&claim).exits(2).says(said).problems(), ["invalid_claim"]);
    }
    let schema = work.run(["generate", "schema", "claim"]).exits(0).value();
    assert_eq!(schema["additionalProperties"], false);
}

#[test]
fn input_beyond_the_limits_is_refused() {
    let work = Work::new();
    let verify =
        |text: String| work.feed(work.proofgate(&["--json", "verify-evidence", "-"]), text);
    for text in [String::new(), "done!".into(), "[".repeat(100_000), r#"{"a": 1, "a": 2}"#.into()] {
        assert_eq!(verify(text).exits(2).problems(), ["invalid_claim"]);
    }
    let runs = vec![json!({ "command": "pytest" }); 101];
    for text in [" ".repeat((16 << 20) + 1), json!({ "test_evidence": runs }).to_string()] {
        assert_eq!(verify(text).exits(2).problems(), ["input_too_large"]);
    }
}

#[test]
fn a_claim_reads_the_same_however_it_was_saved() {
    let work = Work::new();
    let run = work.exec("pytest");
    let text = format!("{:#}", claim(&run));
    let utf16 = format!("\u{feff}{text}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        format!("Here is my claim:\n\n```json\n{text}\n```\nDone.").into_bytes(),
        text.replace("execution_id", "producing_cell_id").into_bytes(),
        utf16,
    ] {
        work.write("claim.json", bytes);
        work.run(["verify-evidence", "claim.json"]).exits(0);
    }
    work.remove("claim.json").write("../two.md", format!("```\n{text}\n```\n```\n{{}}\n```"));
    work.run(["verify-evidence", "../two.md"]).exits(2);
}

#[test]
fn the_claim_the_receipt_and_the_log_are_no_edits() {
    let work = Work::new();
    for round in ["3", "4"] {
        work.write("app.py", format!("x = {round}\n"));
        work.shell("proofgate exec -- pytest > out.log 2>&1").exits(0);
        work.shell("proofgate claim --summary x > claim.json").exits(0);
        let verify = "proofgate verify-evidence --base main --receipt receipt.json";
        for line in [format!("{verify} claim.json"), format!("cat claim.json | {verify} -")] {
            work.shell(&line).exits(0);
        }
    }
    work.run(["verify-evidence", "claim.json", "--receipt", "claim.json"]).exits(2);
    assert!(work.path("claim.json").exists());
}

#[test]
fn claim_cites_the_passes_that_stand() {
    let work = Work::new();
    work.exec("pytest old");
    work.write("app.py", "x = 3\n").write(".env", "TOKEN=1");
    for command in ["pytest | tail -9", "ls", "pytest", "pytest; exit 4"] {
        work.exec(command);
    }
    let newest = work.exec("pytest");
    let outcome = work.json(["claim", "--summary", "x", "--entry-point", "app.py"]).exits(0);
    assert_eq!(outcome.value()["test_evidence"], json!([with(newest, "passed", json!(2))]));
    assert_eq!(outcome.value()["source_files"].as_array().unwrap().len(), 1);
    assert_eq!(outcome.warnings(), ["file_unavailable"]);
    work.verify_with(&["--mode", "reusable_pipeline", "--base", "main"], &outcome.value()).exits(0);
}

#[test]
fn claim_cannot_make_up_a_pass() {
    let work = Work::new();
    work.shell(HONEST).exits(1).says("`test_evidence` is missing");
    work.exec("pytest");
    work.edit("app.py", "2", "bug");
    work.shell(HONEST).exits(1).says("ran before app.py was changed");
    work.exec("pytest");
    work.exec("ls");
    work.shell(HONEST).exits(1).says("1 failed test: test_app.py::test_add");
}

#[test]
fn a_folder_without_git_works_too() {
    let work = Work { repo: Repo::without_git() };
    work.write("app.py", "x = 2\n").script("../bin/pytest", RUNNER);
    work.shell(
        "proofgate exec pytest && proofgate claim --summary x | proofgate verify-evidence -",
    )
    .exits(0);
    assert_eq!(
        work.verify_with(&["--base", "main"], &claim(&work.exec("pytest"))).exits(3).problems(),
        ["base_missing"]
    );
}

#[test]
fn a_claim_may_be_kept_on_its_way() {
    let work = Work::new();
    work.write("claim.json", "");
    work.exec("pytest");
    work.shell("proofgate claim --summary x | tee claim.json | proofgate verify-evidence -")
        .exits(0);
}

#[test]
fn a_claim_of_files_that_are_as_on_the_base_is_refused() {
    let work = Work::new();
    let claim = claim(&work.exec("pytest"));
    work.verify_with(&["--base", "main"], &claim).exits(0);
    work.commit();
    assert_eq!(
        work.verify_with(&["--base", "work"], &claim).exits(1).problems(),
        ["nothing_changed"]
    );
}

#[test]
fn a_source_file_that_does_not_parse_is_warned_of_by_name() {
    let work = Work::new();
    work.write("cli.py", "def main(:").write("tsconfig.json", "// allowed here\n{}");
    let files = json!(["app.py", "cli.py", "tsconfig.json"]);
    let outcome = work.verify(&with(claim(&work.exec("pytest")), "source_files", files));
    let warnings = outcome.exits(0).value()["warnings"].take();
    let unparsed = warnings.as_array().unwrap().iter().filter(|it| it["code"] == "syntax_error");
    assert_eq!(Vec::from_iter(unparsed.map(|it| &it["file"])), ["cli.py"]);
}

#[test]
fn a_traceback_is_warned_of_only_after_the_tests() {
    let work = Work::new();
    work.script("../bin/crash", "echo 'Traceback (most recent call last):' >&2");
    let warnings = |command| work.verify(&claim(&work.exec(command))).exits(0).warnings();
    assert_eq!(warnings("pytest && crash"), ["traceback_after_tests"]);
    assert_eq!(warnings("crash && pytest"), super::NONE);
}

#[test]
fn an_entry_point_may_be_an_object_and_an_analysis_may_have_any_key() {
    let work = Work::new();
    let run = work.exec("pytest");
    let entering = |entry| work.verify(&with(claim(&run), "entry_points", json!([entry])));
    entering(json!({ "path": "app.py" })).exits(0);
    let wrong = entering(json!({ "path": "app.py", "sha256": "00" }));
    assert_eq!(wrong.exits(1).problems(), ["digest_mismatch"]);
    let analysis = json!({ "findings": [1], "source_files": 3 });
    work.verify_with(&["--mode", "analysis_run"], &analysis).exits(0);
    work.verify_with(&["--mode", "analysis_run"], &json!([])).exits(2);
}
