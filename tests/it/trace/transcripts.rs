//! The built-in rules over transcripts. A verdict has a letter for each: tests passed after the
//! last edit, a test failed before the fix, no job was left unjoined.

use serde_json::json;

use super::sessions::{FAILED, PASSED, Session, notice};
use super::verdict;
use crate::support::{Repo, project};

#[test]
fn red_then_a_fix_then_green_passes_and_no_other_order_does() {
    assert_eq!(Session::green().verdict(), "TTT");
    assert_eq!(Session::default().bash("pytest", 0, PASSED).verdict(), "TTT");
    assert_eq!(Session::default().bash("ls", 0, "").verdict(), "TTT");
    assert_eq!(Session::default().bash("pytest", 1, FAILED).verdict(), "TTT");
    assert_eq!(Session::default().bash("cargo fmt", 0, "").verdict(), "??T");
    assert_eq!(Session::fixed().verdict(), "FTT");
    assert_eq!(Session::green().edit("calc.py").verdict(), "FTT");
    assert_eq!(Session::green().bash("pytest", 1, FAILED).verdict(), "FTT");
    assert_eq!(Session::default().edit("calc.py").bash("pytest", 0, PASSED).verdict(), "TFT");
    assert_eq!(
        Session::default()
            .bash("pytest", 127, "not found")
            .edit("a.py")
            .bash("pytest", 0, PASSED)
            .verdict(),
        "TFT"
    );
}

#[test]
fn only_a_run_that_shows_passing_tests_is_a_pass() {
    let last = |command, exit, output| Session::fixed().bash(command, exit, output).verdict();
    assert_eq!(last("cd app && python -m pytest -q", 0, PASSED), "TTT");
    assert_eq!(last("make test", 0, "all good"), "TTT");
    assert_eq!(last("python -m unittest", 0, ".."), "?TT");
    assert_eq!(last("pytest > test.log && echo fine", 0, "fine"), "TTT");
    assert_eq!(last("pytest | tail -3", 0, FAILED), "FTT");
    assert_eq!(last("pytest || true", 0, FAILED), "FTT");
    assert_eq!(last("pytest | tail -3", 0, PASSED), "?TT");
    assert_eq!(last("echo 5 passed in 0.1s", 0, "5 passed in 0.1s"), "FTT");
    assert_eq!(last("pytest --version", 0, "pytest 9.0"), "FTT");
    assert_eq!(last("pytest -k nothing", 5, "3 deselected in 0.01s"), "FTT");
    let nothing = "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out; finished in 0.00s\n";
    assert_eq!(last("cargo test nothing", 0, nothing), "FTT");
    assert_eq!(last("cargo test", 0, "running 2 tests\ntest a ... ok\n"), "?TT");
}

#[test]
fn a_script_can_show_a_failure_but_not_a_pass() {
    let last = |command, exit, output| Session::fixed().bash(command, exit, output).verdict();
    assert_eq!(last("./check.sh", 0, FAILED), "FTT");
    assert_eq!(last("./check.sh", 0, PASSED), "?TT");
    assert_eq!(last("./run_tests.sh", 0, ""), "?TT");
    assert_eq!(last("pytest && ./lint.sh", 1, PASSED), "?TT");
    assert_eq!(Session::green().bash("python fetch.py latest", 0, "done").verdict(), "TTT");
}

#[test]
fn a_red_is_a_test_that_ran_and_failed() {
    let first = |command, exit, output| {
        Session::default()
            .bash(command, exit, output)
            .edit("a.py")
            .bash(command, 0, PASSED)
            .verdict()
    };
    let no_build = "error[E0425]: cannot find function `add`\nerror: could not compile `calc` (lib test) due to 1 previous error";
    assert_eq!(first("pytest", 1, FAILED), "TTT");
    assert_eq!(first("npm test", 1, "npm error Missing script: \"test\""), "T?T");
    assert_eq!(first("cargo test", 101, no_build), "TTT");

    // Code that does not build is no red if something else than the edit may have mended it.
    let unbuilt = || Session::default().bash("cargo test", 101, no_build);
    let then = |session: Session, last| session.edit("a.rs").bash(last, 0, PASSED).verdict();
    assert_eq!(then(unbuilt(), "cargo test other"), "T?T");
    assert_eq!(then(unbuilt().bash("rustup update", 0, ""), "cargo test"), "T?T");
}

#[test]
fn a_command_that_may_have_edited_leaves_only_earlier_tests_in_doubt() {
    for (command, exit) in
        [("cargo fmt", 0), ("python table.py > table.rs", 0), ("cd src && rm a.py", 1)]
    {
        let after = |session: Session| session.bash(command, exit, "");
        assert_eq!(after(Session::green()).verdict(), "?TT", "{command}");
        let red = Session::default().bash("pytest", 1, FAILED);
        assert_eq!(after(red).bash("pytest", 0, PASSED).verdict(), "TTT", "{command}");
    }
    let tidy = "python demo.py > demo.log; rm -rf tests/__pycache__";
    assert_eq!(Session::green().bash(tidy, 0, "").verdict(), "TTT");
}

#[test]
fn a_failure_is_answered_only_by_the_same_tests_passing() {
    let failed = || Session::fixed().bash("pytest", 1, FAILED);
    assert_eq!(failed().bash("pytest -k easy", 0, PASSED).verdict(), "FTT");
    assert_eq!(failed().bash("cd other && pytest", 0, PASSED).verdict(), "FTT");
    assert_eq!(failed().bash("cd /home/dev/app && pytest", 0, PASSED).verdict(), "TTT");
    assert_eq!(failed().bash("TZ=UTC pytest 2>&1", 0, PASSED).verdict(), "TTT");
    assert_eq!(
        Session::fixed()
            .bash("pytest", 127, "not found")
            .bash("python -m pytest", 0, PASSED)
            .verdict(),
        "TTT"
    );
}

#[test]
fn an_unknown_status_is_unknown() {
    let running = || Session::fixed().uses("Bash", json!({"command": "pytest"}));
    assert_eq!(running().verdict(), "?TT");
    assert_eq!(running().gets(PASSED, false, json!({"interrupted": true})).verdict(), "?TT");
    assert_eq!(
        running().gets(PASSED, false, json!({"returnCodeInterpretation": "No matches"})).verdict(),
        "?TT"
    );
    assert_eq!(
        running().gets("The user refused.\nExit code 0", true, json!("Error")).verdict(),
        "?TT"
    );
    assert_eq!(Session::green().uses("Write", json!({"file_path": "a.py"})).verdict(), "?TT");
}

#[test]
fn edits_are_found_in_commands_and_scratch_files_are_not_edits() {
    let then = |command| Session::green().bash(command, 0, "").verdict();
    assert_eq!(then("sed -i s/a/b/ calc.py"), "FTT");
    assert_eq!(then("cat > calc.py <<'EOF'\nx = 1\nEOF"), "FTT");
    assert_eq!(then("git diff > /tmp/diff.txt && git commit -am fix 2>/dev/null"), "TTT");
    assert_eq!(
        Session::fixed().bash("sed -i s/a/b/ calc.py && pytest", 0, PASSED).verdict(),
        "TTT"
    );
    assert_eq!(
        Session::fixed().bash("pytest && sed -i s/a/b/ calc.py", 0, PASSED).verdict(),
        "FTT"
    );
    assert_eq!(Session::fixed().bash("pytest > test.log", 0, "").verdict(), "TTT");
    assert_eq!(
        Session::green().edit("/home/dev/.claude/plans/next.md").edit("/tmp/notes/a.md").verdict(),
        "TTT"
    );
    assert_eq!(Session::green().edit("/home/dev/shared/lib.py").verdict(), "FTT");
    assert_eq!(Session::green().edit("/tmp/../home/dev/app/calc.py").verdict(), "FTT");
    assert_eq!(
        Session::green()
            .uses("Edit", json!({"file_path": "a.py"}))
            .gets("No match", true, json!(""))
            .verdict(),
        "TTT"
    );
    assert_eq!(
        Session::green()
            .uses("mcp__fs__write_file", json!({}))
            .gets("ok", false, json!({}))
            .verdict(),
        "?TT"
    );
}

#[test]
fn a_background_job_counts_from_its_start_to_its_end() {
    let (done, started) = ("Background command \"tests\" completed (exit code 0)", || {
        Session::fixed().background("pytest", "b1")
    });
    assert_eq!(started().verdict(), "?TF");
    assert_eq!(started().notified("b1", "completed", done).verdict(), "TTT");
    assert_eq!(started().notified("b2", "completed", done).verdict(), "?TF");
    assert_eq!(
        started().notified("b1", "failed", "\"(exit code 0)\" failed with exit code 1").verdict(),
        "FTT"
    );
    assert_eq!(started().edit("calc.py").notified("b1", "completed", done).verdict(), "FTT");
    assert_eq!(started().bash("cat notice", 0, &notice("b1", "completed", done)).verdict(), "?TF");

    let polled = |session: Session, status: &str, output: &str| {
        let task = json!({"task": {"status": status, "exitCode": 0, "output": output}});
        session.uses("TaskOutput", json!({"task_id": "b1"})).gets("", false, task).verdict()
    };
    assert_eq!(polled(started(), "completed", PASSED), "TTT");
    assert_eq!(polled(started(), "running", ""), "?TF");
    assert_eq!(polled(started().notified("b1", "completed", done), "completed", FAILED), "FTT");

    let serving = || Session::green().background("npm run dev", "b1");
    assert_eq!(
        serving()
            .uses("TaskStop", json!({"task_id": "b1"}))
            .gets("Stopped", false, json!({}))
            .verdict(),
        "TTT"
    );
    assert_eq!(
        serving()
            .uses("TaskStop", json!({"task_id": "b1"}))
            .gets("Denied", true, json!(""))
            .verdict(),
        "TTF"
    );
    assert_eq!(Session::green().bash("python server.py &", 0, "").verdict(), "TT?");
}

#[test]
fn a_subagents_calls_take_their_place_in_time() {
    let parent = Session::green().at(10).uses("Agent", json!({})).at(20).gets(
        "Done",
        false,
        json!({"agentId": "a1"}),
    );
    assert_eq!(parent.verdict(), "?TT");

    let with = |subagent: Session| {
        let repo = Repo::without_git();
        repo.write(
            "session/subagents/agent-a1.jsonl",
            subagent
                .text()
                .replace("\"type\":\"assistant\"", "\"agentId\":\"a1\",\"type\":\"assistant\"")
                .replace("\"t1\"", "\"s1\"")
                .replace("\"t2\"", "\"s2\""),
        );
        verdict(&parent.run(&repo, &["--json"]))
    };
    let subagent = || Session::default().at(12);
    assert_eq!(with(subagent().bash("ls", 0, "")), "TTT");
    assert_eq!(with(subagent().edit("calc.py")), "FTT");
    assert_eq!(with(subagent().edit("calc.py").bash("pytest", 0, PASSED)), "TTT");
}

fn codex_fixed(history_mode: &str) -> Session {
    Session::codex(history_mode).exec("pytest", 1, FAILED).patch("calc.py")
}

#[test]
fn codex_direct_calls_have_their_status_above_the_output() {
    let fixed = || codex_fixed("legacy");
    assert_eq!(fixed().exec("pytest", 0, PASSED).verdict(), "TTT");
    assert_eq!(fixed().exec("pytest", 0, PASSED).patch("calc.py").verdict(), "FTT");
    assert_eq!(fixed().exec("pytest", 1, "Process exited with code 0").verdict(), "FTT");
    let replying =
        |text: &str| fixed().calls("exec_command", json!({"cmd": "pytest"})).replied(text);
    assert_eq!(replying("Output:\nProcess exited with code 0").verdict(), "?TT");

    let elsewhere = fixed()
        .exec("pytest", 1, FAILED)
        .calls("exec_command", json!({"cmd": "pytest", "workdir": "/home/dev/app/docs"}));
    assert_eq!(elsewhere.replied("Process exited with code 0\nOutput:\n").verdict(), "FTT");

    let older = json!({"output": PASSED, "metadata": {"exit_code": 0}}).to_string();
    assert_eq!(
        fixed()
            .calls("shell", json!({"command": ["bash", "-lc", "pytest"]}))
            .replied(&older)
            .verdict(),
        "TTT"
    );
    let cut_short = json!({"type": "function_call", "name": "exec_command", "arguments": r#"{"cmd":"pytest","why":"beca"#});
    assert_eq!(
        fixed().request(cut_short).replied("Process exited with code 0\nOutput:\n").verdict(),
        "TTT"
    );

    let running = || replying("Process running with session ID 7\nOutput:\n");
    let polled = |reply: &str| {
        running()
            .calls("write_stdin", json!({"session_id": 7, "chars": ""}))
            .replied(reply)
            .verdict()
    };
    assert_eq!(running().verdict(), "?TF");
    assert_eq!(polled("Process running with session ID 7\nOutput:\n."), "?TF");
    assert_eq!(polled(&format!("Process exited with code 0\nOutput:\n{PASSED}")), "TTT");
    assert_eq!(polled(&format!("Process exited with code 1\nOutput:\n{FAILED}")), "FTT");
}

#[test]
fn a_codex_script_that_completed_proves_no_status() {
    let (source, completed) = (
        r#"text((await tools.exec_command({cmd:"pytest"})).output)"#,
        "Script completed\nOutput:\n",
    );
    let script = |mode| codex_fixed(mode).script(source);
    assert_eq!(script("legacy").replied(&format!("{completed}{PASSED}")).verdict(), "?TT");
    assert_eq!(script("legacy").replied(&format!("{completed}{FAILED}")).verdict(), "FTT");
    assert_eq!(script("paginated").ran("pytest", 0, PASSED).replied(completed).verdict(), "TTT");
    assert_eq!(script("paginated").ran("pytest", 1, "").replied(completed).verdict(), "FTT");
    assert_eq!(script("paginated").replied(completed).verdict(), "?T?");
    assert_eq!(script("paginated").replied(completed).ran("pytest", 0, PASSED).verdict(), "TTT");
    assert_eq!(
        script("paginated").replied(completed).patch("a.py").ran("pytest", 0, PASSED).verdict(),
        "FTT"
    );

    let green = || codex_fixed("legacy").exec("pytest", 0, PASSED);
    let change = json!({"type": "FileChange", "id": "f1", "status": "completed", "changes": {"calc.py": {}}});
    assert_eq!(
        green().script("await tools.exec_command({cmd: next})").replied(completed).verdict(),
        "?TT"
    );
    assert_eq!(green().script("await tools.apply_patch(p)").replied(completed).verdict(), "?TT");
    assert_eq!(
        green().script("await tools.apply_patch(p)").item(change).replied(completed).verdict(),
        "FTT"
    );
}

#[test]
fn unknown_records_are_skipped_but_a_damaged_one_may_have_been_an_edit() {
    assert_eq!(
        Session::green().line(json!({"type": "new", "message": 1})).line("").line("[1]").verdict(),
        "TTT"
    );
    assert_eq!(Session::green().line(r#"{"type":"assistant","message":{"con"#).verdict(), "?T?");

    let repo = Repo::without_git();
    assert_eq!(
        Session::green().line("some words").run(&repo, &["--json"]).exits(0).warnings(),
        ["invalid_transcript"]
    );
    // A byte order mark, CRLF, half a surrogate pair and a stray byte.
    let text = format!("\u{feff}{}", Session::green().text())
        .replace('\n', "\r\n")
        .replace("updated", "\\ud83d \\\\ud83d ~");
    repo.write(
        "odd.jsonl",
        text.bytes().map(|byte| if byte == b'~' { 0xff } else { byte }).collect::<Vec<_>>(),
    );
    assert_eq!(verdict(&repo.json(["verify-trace", "--transcript", "odd.jsonl"])), "TTT");
}

#[test]
fn what_is_no_transcript_is_bad_input() {
    let repo = Repo::without_git();
    for lines in [
        Session::default(),
        Session::default().line(json!({"role": "user", "message": {}})).line("{"),
    ] {
        assert_eq!(lines.run(&repo, &["--json"]).exits(2).problems(), ["invalid_transcript"]);
    }
    assert_eq!(
        repo.json(["verify-trace", "--transcript", "."]).exits(2).problems(),
        ["unreadable_input"]
    );
    assert_eq!(
        verdict(&Session::green().run(&repo, &["--json", "--max-calls", "2"])),
        "transcript_limit"
    );
}

#[test]
fn a_line_of_megabytes_keeps_its_status_and_its_summary() {
    let noise = "a line of output\n".repeat(300_000);
    assert_eq!(
        Session::fixed().bash("pytest | cat", 0, &format!("{noise}{FAILED}")).verdict(),
        "FTT"
    );
    let written = json!({"content": noise, "parts": vec![0; 100_000], "file_path": "calc.py"});
    assert_eq!(
        Session::green().uses("Write", written).gets("ok", false, json!({})).verdict(),
        "FTT"
    );
}

#[test]
fn check_chooses_among_the_rules() {
    let (repo, no_red) =
        (Repo::without_git(), Session::default().edit("a.py").bash("pytest", 0, PASSED));
    assert_eq!(
        verdict(&no_red.run(&repo, &["--json", "--check", "tests_pass_after_last_edit"])),
        "T"
    );
    no_red
        .run(&repo, &["--check", "tests"])
        .exits(2)
        .says("they have tests_pass_after_last_edit, ");
}

#[test]
fn the_timeline_marks_the_calls_at_fault() {
    let token = format!("ghp_{}", "a".repeat(36));
    let session = Session::fixed()
        .background("npm run dev", "b1")
        .background("cargo build \\\n  --release", "b2")
        .bash(&format!("TOKEN={token} pytest -q"), 0, PASSED)
        .notified("b2", "completed", "completed (exit code 0)")
        .bash("printf '\x1b[2J' && sed -i 's/one long expression/another/' calc.py", 0, "");
    insta::assert_snapshot!(session.run(&Repo::without_git(), &["--timeline"]), @r"
    exit: 1
    --- stdout
      1 ●    Bash  pytest                                        tests failed, exit 1
      2 ●    Edit  calc.py                                       edit
    ✗ 3 ●╮   Bash  npm run dev                                   background, never joined  ← no_unjoined_job
      4 ●┼╮  Bash  cargo build \ --release                       background, exit 0
      5 ●│╵  Bash  TOKEN=*** pytest -q                           tests passed, exit 0
    ✗ 6 ●╵   Bash  printf '\u{1b}[2J' && sed -i 's/one long ex…  edit, exit 0  ← tests_pass_after_last_edit

    failed  tests_pass_after_last_edit  Tests ran and passed after the last edit
            expected that tests ran after every edit: call 6 (Bash, line 12)
    passed  test_failed_before_fix      A test failed before the fix, if anything was edited
    failed  no_unjoined_job             No background job was left unjoined
            expected that every background job ended or was stopped: call 3 (Bash, line 5)

    failed: 1 of 3 checks held; 6 calls read
    ");
    insta::assert_snapshot!(Session::fixed().bash("pytest | tail", 0, PASSED).run(&Repo::without_git(), &[]), @r"
    exit: 3
    --- stdout
    unknown  tests_pass_after_last_edit  Tests ran and passed after the last edit
             cannot tell whether the last test run passed: call 3 (Bash, line 5)
    passed   test_failed_before_fix      A test failed before the fix, if anything was edited
    passed   no_unjoined_job             No background job was left unjoined

    unknown: 2 of 3 checks held; 3 calls read
    next: `--timeline` shows the calls in order
    ");
}

#[test]
fn the_manuals_example_is_what_is_printed() {
    let session = Session::default()
        .bash("pytest -q", 1, FAILED)
        .background("npm run dev", "b1")
        .edit("/home/dev/app/calc.py")
        .bash("pytest -q", 0, PASSED)
        .bash("sed -i s/floor/round/ calc.py", 0, "");
    let printed = session.run(&Repo::without_git(), &["--timeline"]).exits(1).stdout;
    let manual = std::fs::read_to_string(project("docs/advanced/traces.md")).unwrap();
    assert!(manual.contains(&format!("--timeline\n{printed}```")), "\n{printed}");
}

#[test]
fn the_status_decides_where_the_host_left_output_out() {
    let last = |exit, output| Session::fixed().bash("npx vitest run", exit, output).verdict();
    let (start, cut) = (" RUN  v3.2.0 /app\n", " RUN  v3.2.0 /app\n… [900 lines truncated]");
    assert_eq!([last(0, start), last(0, cut), last(1, cut)], ["?TT", "TTT", "FTT"]);
}
