//! What people and CI services read.

use std::process::Stdio;

use super::{bad, calc, fix_half, good, node, suite};
use crate::support::Repo;

/// A node of each verdict that `run` gives by itself.
fn mixed() -> Repo {
    let blocked = good("waits") + "dependencies = ['wrong']\n";
    let others = node("quiet", "test -d .", "test -e absent")
        + &node("lost", "sh lost.sh", "test -e absent");
    let repo = Repo::with_plan(
        &(good("right") + &node("wrong", "sh wrong.sh", "ls -d .") + &blocked + &others),
    );
    repo.write("wrong.sh", "echo 'it is <wrong>'; exit 1").write("lost.sh", "exit 127").commit();
    repo
}

fn summary(repo: &Repo) -> String {
    repo.finish(repo.command(["run"]).env("GITHUB_STEP_SUMMARY", "../summary.md"));
    repo.redact(&repo.read("../summary.md"))
}

#[test]
fn the_terminal_has_a_line_for_each_node_and_detail_under_failures() {
    insta::assert_snapshot!(mixed().run(["run"]), @r"
    exit: 1
    --- stdout
    lost   no answer ([TOOK])
    quiet  not proved ([TOOK])
    right  check passed ([TOOK])
    wrong  failed ([TOOK])
    waits  not run (waits for wrong)

    error[launch_failed]: lost: the command exited 127: a program in it was not found
      it must show: It holds
      $ sh lost.sh
      hint: install the program, or correct its name, `cwd` or PATH

    error[blank_output]: quiet: the command exited 0 and printed nothing
      it must show: It holds
      $ test -d .
      hint: make the command print what it checked, or set `silent = true` if silence is how it succeeds

    error[positive_failed]: wrong: the command exited 1
      it must show: It holds
      $ sh wrong.sh
      │ it is <wrong>
      $ ls -d .
      │ .
      hint: fix what the output shows
      hint: `proofgate log wrong` shows the whole output

    failed: `lost` gave no answer; `quiet` did not pass; `wrong` did not pass
    next: follow the hints above
          `proofgate explain launch_failed` says more
    ");
}

#[test]
fn junit_has_a_case_for_each_node_and_each_problem() {
    let repo = mixed();
    repo.edit("proofgate.toml", "[node.right]", "timeout = 99\n[node.right]");
    repo.run(["run", "--base", "main", "--junit", "../junit.xml"]).exits(1);
    let times = regex::Regex::new(r#" time="[\d.]+""#).unwrap();
    insta::assert_snapshot!(repo.redact(&times.replace_all(&repo.read("../junit.xml"), "")), @r#"
    <?xml version="1.0" encoding="UTF-8"?>
    <testsuites name="proofgate" tests="6" failures="3" errors="2" skipped="0">
      <testsuite name="proofgate" tests="6" failures="3" errors="2" skipped="0">
        <testcase classname="proofgate" name="lost">
          <error type="launch_failed" message="the command exited 127: a program in it was not found">It holds
    $ sh lost.sh 
    hint: install the program, or correct its name, `cwd` or PATH</error>
        </testcase>
        <testcase classname="proofgate" name="quiet">
          <failure type="blank_output" message="the command exited 0 and printed nothing">It holds
    $ test -d . 
    hint: make the command print what it checked, or set `silent = true` if silence is how it succeeds</failure>
        </testcase>
        <testcase classname="proofgate" name="right">
          <system-out>It holds</system-out>
        </testcase>
        <testcase classname="proofgate" name="wrong">
          <failure type="positive_failed" message="the command exited 1">It holds
    $ sh wrong.sh 
    it is &lt;wrong&gt;
    hint: fix what the output shows</failure>
        </testcase>
        <testcase classname="proofgate" name="waits">
          <error type="dependency_not_proved" message="waits for wrong">It holds
    hint: prove the dependency first</error>
        </testcase>
        <testcase classname="proofgate.run" name="protected_change: the plan: `timeout` was set to 99">
          <failure type="protected_change" message="the plan: `timeout` was set to 99">hint: undo the change, or have a reviewer approve it with `--accept-protected [DIGEST]`</failure>
        </testcase>
      </testsuite>
    </testsuites>
    "#);
}

#[test]
fn the_summary_leads_with_what_needs_a_decision() {
    let keys = "tests = { compare = true }\nred = { keep = ['tests/**'], each_change = true }";
    let repo = calc(&(suite("suite", keys) + &node("wrong", "sh wrong.sh", "ls -d .")));
    repo.write("../summary.md", "An earlier step wrote this.\n")
        .write("wrong.sh", "echo no; exit 1");
    fix_half(&repo).edit("tests/add.sh", "test_adds_zero", "test_renamed");
    insta::assert_snapshot!(summary(&repo), @r"
    An earlier step wrote this.
    ## proofgate: failed

    ### Needs approval

    What follows could hide a failure. **If it is intended, run again with `--accept-protected [DIGEST]`.**

    - node `suite`\: the test tests/add\.sh\:\:test\_adds\_zero is gone

    ### `wrong`: failed

    `positive_failed`: the command exited 1

    ```text
    $ sh wrong.sh 
    no
    ```

    Next: fix what the output shows

    ### Tests

    In `suite`, 1 test fails without this change, and so tests it:

    - ` tests/half.sh::test_halves `

    In `suite`, 1 new test passes without this change too:

    - ` tests/add.sh::test_renamed `

    | Node | Result | What it must show | Details |
    |---|---|---|---|
    | `suite` | ✅ 3 tests passed | The tests pass |  |
    | `wrong` | ❌ failed | It holds |  |

    Compared with `[HASH]`. `proofgate explain CODE` says what a code means.

    <!-- proofgate report: held -->
    ");
}

const HOSTILE: &str = "\x1b]0;title\x07\x1b[2J\x08\u{9b}31m\u{202e}\n::error::forged\n  ::stop-commands::x\n\
                       a\r::set-output name=a::b\n##[error]forged\n```\n# heading\n</failure>]]><img src=x>\0\n";

/// The same text as a command's output, as a test's name and as a claim.
fn hostile() -> Repo {
    let repo = Repo::new();
    let name = "::error::x | `y` <b>z</b> [link](u) ##[error]";
    repo.write("output", format!("1..1\nnot ok 1 - {name}\n{HOSTILE}"));
    let plan = serde_json::json!({ "node": { "a": {
        "evidence": format!("{name}\n{}", HOSTILE.replace('\0', "")), "positive": "cat output", "tests": true,
    }}});
    repo.write("proofgate.json", plan.to_string()).commit();
    repo
}

#[test]
fn output_cannot_act_on_a_terminal_or_a_ci_log() {
    let repo = hostile();
    for arguments in
        [&["run"][..], &["run", "--json"], &["log", "a"], &["log", "a", "--json"], &["check"]]
    {
        let outcome = repo.run(arguments).says("forged");
        for line in outcome.stdout.split('\n').chain(outcome.stderr.split('\n')) {
            assert!(!line.trim_start().starts_with("::") && !line.contains("##["), "{line:?}");
            assert!(!line.contains(|c: char| c.is_control() || c == '\u{202e}'), "{line:?}");
        }
    }
}

#[test]
fn output_cannot_leave_its_element_or_its_code_block() {
    let repo = hostile();
    repo.run(["run", "--junit", "../junit.xml"]).exits(1);
    let junit = repo.read("../junit.xml");
    assert_eq!(junit.matches('<').count(), 9, "{junit}");
    assert!(!junit.contains(|c: char| c.is_control() && c != '\n'));

    let summary = summary(&repo);
    let parts: Vec<_> = summary.split("\n````").collect();
    let [before, block, after] = parts[..] else { panic!("{summary}") };
    assert!(block.contains("\n```\n# heading"));
    let outside = regex::Regex::new(r"[^\\](<[a-z/]|\]\()|\n# heading").unwrap();
    assert!(!outside.is_match(before) && !outside.is_match(after), "{summary}");
}

#[test]
fn a_comment_notifies_nobody() {
    let repo = Repo::with_plan(&good("a").replace("It holds", "Ask @someone about #12"));
    assert!(summary(&repo).contains(r"Ask \@&#8203;someone about \#&#8203;12"));
}

#[test]
fn colour_is_for_those_who_want_it() {
    let repo = Repo::with_plan(&good("a"));
    let is_coloured = |variables: &[(&str, &str)]| {
        repo.finish(repo.command(["run"]).envs(variables.iter().copied())).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_terminal_shows_the_node_that_is_running() {
    use std::io::Read;
    let positive = "until test -e ../seen; do sleep 0.01; done; ls";
    let repo = Repo::with_plan(&node("slow", positive, "test -e absent"));
    let size = nix::pty::Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 };
    let terminal = nix::pty::openpty(&size, None).unwrap();
    let mut command = repo.command(["run"]);
    let run =
        command.env("TERM", "xterm").stderr(terminal.slave).stdout(Stdio::piped()).spawn().unwrap();
    drop(command);

    let (mut screen, mut shown) = (std::fs::File::from(terminal.master), Vec::new());
    while !String::from_utf8_lossy(&shown).contains("slow: running its command") {
        let mut piece = [0; 256];
        let count = screen.read(&mut piece).unwrap();
        shown.extend(&piece[..count]);
    }
    repo.write("../seen", "");
    assert!(run.wait_with_output().unwrap().stdout.starts_with(b"slow  check passed"));
}

#[test]
fn a_closed_pipe_changes_neither_the_exit_nor_the_receipt() {
    let repo = Repo::with_plan(&(good("a") + &bad("b")));
    for (arguments, exit) in [
        ("run", 1),
        ("run --json", 1),
        ("log b", 0),
        ("generate completions zsh", 0),
        ("--help", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = repo.finish(repo.command(arguments.split(' ')).stdout(writer)).exits(exit);
        assert_eq!(outcome.stderr, "");
    }
    assert_eq!(repo.receipts().len(), 2);
}

#[test]
fn log_shows_the_newest_output_of_each_command() {
    let repo = Repo::with_plan(&(node("a", "cat word", "grep other word -c") + &good("b")));
    assert_eq!(repo.json(["log", "a"]).exits(2).problems(), ["no_log"]);
    assert!(!repo.path(".proofgate").exists());
    repo.write("word", "old\n").run(["run"]).exits(0);
    repo.write("word", "new\n").run(["run", "a"]).exits(0);
    repo.run(["run", "b"]).exits(0);

    assert_eq!(repo.run(["log", "a"]).stdout, "── positive\nnew\n── negative\n0\n");
    assert_eq!(repo.json(["log", "a", "--step", "negative"]).value()["logs"][0]["output"], "0\n");
    assert_eq!(repo.json(["log", "a", "--step", "red"]).exits(2).problems(), ["no_log"]);
    assert_eq!(repo.json(["log", "c"]).exits(2).problems(), ["unknown_node"]);
    repo.run(["log", "../a"]).exits(2);
}

#[test]
fn a_pre_commit_run_warns_when_staged_and_working_files_differ() {
    let repo = Repo::with_plan(&good("a"));
    repo.write("code", "staged").git(["add", "code"]);
    let warnings = || repo.json(["run", "--warn-unstaged"]).exits(0).warnings();
    assert!(warnings().is_empty());
    repo.write("code", "working");
    assert_eq!(warnings(), ["staged_differs"]);
}
