//! Which lines count as changed, and how the uncovered ones are shown.

use serde_json::json;

use super::*;

#[test]
fn a_run_of_untested_lines_is_one_finding_in_every_report() {
    let repo = shop("");
    repo.write("reports/suite", without_the_branch("lib/fee.rb"));
    insta::assert_snapshot!(repo.run(["run"]), @r"
    exit: 0
    --- stdout
    suite  1 test passed ([TOOK])

    patch coverage: 3 of 5 changed lines ran (60%)

    warning[uncovered_change]: lib/fee.rb:7
      no test runs lines 7 to 9
      + log(n)
      + return n / 10

    passed: 1 warning
    ");

    let mut command = repo.command(["run", "--sarif", "../found.sarif"]);
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", repo.path("../summary.md"));
    repo.finish(&mut command)
        .exits(0)
        .says("::warning file=lib/fee.rb,line=7,endLine=9,title=uncovered_change::");
    let summary = repo.read("../summary.md");
    assert!(summary.contains("**Patch coverage:** 3 of 5 changed lines ran"), "{summary}");
    assert!(summary.contains("**`uncovered_change`** ` lib/fee.rb:7 `"), "{summary}");
    let place = &repo.read_json("../found.sarif")["runs"][0]["results"][0]["locations"][0];
    let region = json!({ "startLine": 7, "startColumn": 1, "endLine": 9, "endColumn": 18 });
    assert_eq!(place["physicalLocation"]["region"], region);

    let outcome = repo.json(["run", "--receipt", "../receipt.json"]).exits(0);
    let share = json!({ "lines": 5, "ran": 3, "not_measured": [], "waits_for": [] });
    assert_eq!(outcome.value()["coverage"], share);
    assert_eq!(repo.read_json("../receipt.json")["predicate"]["coverage"], share);
    assert_eq!(
        outcome.node("suite")["coverage"]["files"]["lib/fee.rb"],
        json!({ "changed": [[4, 12]], "ran": [5, 6, 11], "missed": [7, 9] })
    );
}

#[test]
fn a_line_that_ran_or_is_unchanged_parts_two_findings() {
    let repo = shop("");
    repo.edit("lib/fee.rb", "def fee(n)", "def fee(n = 0)");
    repo.write("reports/suite", lcov("lib/fee.rb", &[7], &[1, 2, 5, 6, 9, 11]));
    assert_eq!(
        uncovered(&repo.json(["run"])),
        ["lib/fee.rb:1-1", "lib/fee.rb:5-6", "lib/fee.rb:9-11"]
    );
}

#[test]
fn a_bracket_or_a_comment_is_no_finding() {
    let repo = shop("");
    repo.write("a.c", "if (n) {\n  // Why.\n  go();\n}\nstop();\n/* Done. */\n}\n");
    repo.write("reports/suite", lcov("a.c", &[1, 5], &[2, 3, 4, 6, 7]));
    assert_eq!(uncovered(&repo.json(["run"])), ["a.c:3-3"]);
}

#[test]
fn a_renamed_file_and_new_line_ends_change_no_line() {
    let repo = shop("");
    repo.commit().git(["branch", "-f", "main"]);
    let moved = NEW_FEE.replace("  0\n", "  1\n").replace('\n', "\r\n");
    repo.remove("lib/fee.rb").write("lib/price.rb", moved);
    repo.write("reports/suite", lcov("lib/price.rb", &[], &[1, 2, 5, 6, 7, 9, 11]));
    assert_eq!(uncovered(&repo.json(["run"])), ["lib/price.rb:11-11"]);
}

#[test]
fn only_the_product_counts() {
    let repo = shop("review.exclude = ['lib/**']");
    let rust = "fn fee() {}\n#[cfg(test)]\nmod tests {\n    fn help() {}\n}\n";
    repo.write("src/lib.rs", rust).write("tests/help.rb", "help\n").write("scripts/a.rb", "go\n");
    let files = ["src/lib.rs", "tests/help.rb", "scripts/a.rb", "lib/fee.rb"];
    repo.write("reports/suite", files.map(|file| lcov(file, &[], &[1, 4, 7])).concat());
    let outcome = repo.json(["run"]).exits(0);
    assert_eq!(uncovered(&outcome), ["src/lib.rs:1-1"]);
    assert_eq!(outcome.value()["coverage"]["lines"], 1);
}

#[test]
fn code_that_the_report_leaves_out_is_named() {
    let repo = shop(APPROVE);
    repo.write("lib/tax.rb", "TAX = 1\n").write("README.md", "A shop.\n");
    repo.write("reports/suite", lcov("lib/fee.rb", &[5], &[]));
    let outcome =
        repo.json(["run"]).exits(0).says("not measured: lib/tax.rb (in no coverage report)");
    assert_eq!(outcome.warnings(), ["not_measured"]);
    assert_eq!(outcome.value()["coverage"]["not_measured"], json!(["lib/tax.rb"]));
}

#[test]
fn approval_is_of_these_very_lines() {
    let repo = shop(APPROVE);
    repo.write("reports/suite", without_the_branch("lib/fee.rb"));
    let held = repo.json(["run"]).exits(1);
    assert_eq!(held.problems(), ["protected_change"]);
    let digest = held.value()["accept"].as_str().unwrap().to_owned();
    repo.run(["run", "--accept-protected", &digest]).exits(0);
    repo.edit("lib/fee.rb", "n / 10", "n / 5").run(["run", "--accept-protected", &digest]).exits(1);
}

#[test]
fn a_script_may_write_the_report_for_a_node_without_tests() {
    let plan = "[node.suite]\nevidence = 'It passes'\npositive = './check'\nnegative = 'grep -q BUG lib/fee.rb'";
    let repo = shop_with(plan);
    repo.script("check", "cp reports/suite \"$PROOFGATE_COVERAGE\" && echo fine");
    repo.write("reports/suite", without_the_branch("lib/fee.rb"));
    assert_eq!(uncovered(&repo.json(["run"]).exits(0)), ["lib/fee.rb:7-9"]);
}
