//! One session, from an assigned red test to an accepted claim, with every message that it gets.

use super::Agent;
use crate::support::Repo;

const PLAN: &str = r#"
[node.suite]
evidence = "The tests pass"
positive = "sh run-tests.sh"
tests.must_pass = ["test_halves"]
"#;
const TEST: &str = r#"test_halves() { [ "$(half 6)" = 3 ]; }"#;

#[test]
fn from_a_red_test_to_an_accepted_claim() {
    let repo = Repo::copy_of("calc");
    repo.write("proofgate.toml", PLAN).write("tests/half.sh", TEST);
    repo.script("quick", "echo 1..1; . ./calc.sh; [ $(add 1 0) = 1 ] && echo ok - adds zero")
        .commit();
    let agent = Agent::at_work(&repo);
    let shell = |line: &str| repo.finish(repo.program("sh").args(["-c", line]));
    let claim =
        || shell("proofgate claim --summary Halves | proofgate verify-evidence --base main -");

    repo.edit("tests/half.sh", "{ [", "{ return 77; [");
    insta::assert_snapshot!(repo.redact(&agent.stop().blocked("")), @r"
    proofgate: the work is not done yet.

    `suite` fails [required_test_missing]: `must_pass` names tests that did not run and pass: test_halves
      │ test_adds passed
      │ test_adds_zero passed
      │ test_halves <skipped/>
      hint: these tests must run: restore any that is gone or skipped, and fix the code so that they pass
      to reproduce, in [ROOT]:
        proofgate exec -c 'sh run-tests.sh'
      whole output: proofgate log suite --step positive

    Fix the cause without weakening a test, then finish again.
    ");

    repo.write("tests/half.sh", TEST).edit("calc.sh", "$1 / 3", "$1 / 4");
    insta::assert_snapshot!(repo.redact(&agent.stop().blocked("")), @r#"
    proofgate: the work is not done yet.

    `suite` fails [tests_failed]: 1 test failed: tests/half.sh::test_halves
      note: `must_pass` asks for test_halves, which must run and pass even if it did not before; any other failure is old
      │ test_adds passed
      │ test_adds_zero passed
      │ test_halves <failure message="wrong value"/>
      hint: fix the code so that these tests pass
      to reproduce, in [ROOT]:
        proofgate exec -c 'sh run-tests.sh'
      whole output: proofgate log suite --step positive

    Fix the cause without weakening a test, then finish again.
    "#);
    shell("proofgate exec -- ./quick").exits(0);
    insta::assert_snapshot!(claim(), @r"
    exit: 1
    --- stdout
    error[tests_failed]: `sh run-tests.sh` failed on these very files (node `suite`): tests/half.sh::test_halves

    refused: 1 error
    next: fix the code and run that command again; if you cannot, admit each test in `known_failures`, as `proofgate claim --known-failure TEST` does
          `proofgate explain tests_failed` says more
    ");
    agent.stop().blocked("the last time");
    insta::assert_snapshot!(repo.redact(&agent.stop().unverified("")), @"proofgate: the work is not verified: after 3 blocks, `suite` fails (1 test failed: tests/half.sh::test_halves) (hint: `proofgate log suite --step positive` shows the output; read the change with `git diff [HASH]`)");

    agent.prompt("Half of 6 is 3").silent();
    repo.edit("calc.sh", "$1 / 4", "$1 / 2");
    shell("proofgate exec -c 'sh run-tests.sh'").exits(0);
    insta::assert_snapshot!(claim(), @r"
    exit: 0
    --- stdout
    files    calc.sh
    tests    3 passed by `sh run-tests.sh`

    accepted: the cited tests passed on these files
    ");
    agent.stop().silent();
}
