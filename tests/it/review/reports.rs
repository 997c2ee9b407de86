//! The review where people read it.

use serde_json::json;

use super::{APPROVE, add_test, rewrite, shop};
use crate::support::Repo;

fn with_two_findings() -> Repo {
    let repo = shop(APPROVE);
    add_test(rewrite(&repo), "large", "shop.fee(9000)");
    repo
}

#[test]
fn the_terminal_leads_with_what_needs_a_decision() {
    insta::assert_snapshot!(with_two_findings().run(["run", "--base", "main"]), @r"
    exit: 1
    --- stdout
    suite  3 tests passed ([TOOK])

    warning[test_hollow]: tests/test_fee.py:13 Fee::test_large
      it checks nothing
      + def test_large(self):
      + shop.fee(9000)

    needs approval[test_rewritten]: tests/test_fee.py:7 Fee::test_tenth
      it was changed to fit the new code, on which its old version fails
      - self.assertEqual(shop.fee(250), 25)
      + self.assertEqual(shop.fee(250), 5)

    needs approval: 1 rewritten test (compared with main)
    next: undo the change, or have a reviewer approve it with `--accept-protected [DIGEST]`
          `proofgate explain test_rewritten` says more
    ");
}

#[test]
fn github_gets_annotations_on_the_lines_and_a_summary() {
    let repo = with_two_findings();
    let mut command = repo.command(["run", "--base", "main"]);
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", repo.path("../summary.md"));
    let stdout = repo.finish(&mut command).exits(1).stdout;
    let commands: Vec<_> = stdout.lines().filter(|line| line.starts_with("::")).collect();
    assert_eq!(commands.len(), 2);
    assert!(commands[0].starts_with(
        "::error file=tests/test_fee.py,line=7,title=test_rewritten::Fee::test_tenth"
    ));
    assert!(
        commands[1].starts_with("::warning file=tests/test_fee.py,line=13,title=test_hollow::")
    );
    let summary = repo.read("../summary.md");
    let (decision, advice) = summary.split_once("### Worth a look").unwrap();
    assert!(decision.starts_with("## proofgate: needs approval\n"), "{summary}");
    assert!(decision.contains("approving review, or add the label `proofgate:"), "{summary}");
    assert!(decision.contains("```diff\n- self.assertEqual(shop.fee(250), 25)\n+ "), "{summary}");
    assert!(advice.contains("test_hollow") && !advice.contains("test_rewritten"), "{summary}");
}

#[test]
fn the_markdown_file_is_the_summary_and_its_last_line_says_what_it_holds() {
    let repo = shop(APPROVE);
    let state = || {
        repo.write("../summary.md", "");
        let mut command = repo.command(["run", "--markdown", "report.md"]);
        repo.finish(command.env("GITHUB_STEP_SUMMARY", "../summary.md"));
        let report = repo.read("report.md");
        assert_eq!(report, repo.read("../summary.md"));
        report.rsplit(' ').nth(1).unwrap().to_owned()
    };
    assert_eq!(state(), "quiet");
    add_test(&repo, "large", "shop.fee(9000)");
    assert_eq!(state(), "noted");
    repo.edit("shop.py", "// 10", "// 50");
    assert_eq!(state(), "failed");
    repo.edit("tests/test_fee.py", "25)", "5)");
    assert_eq!(state(), "held");
    repo.run(["run", "--markdown", "shop.py"]).exits(2).says("tracked");
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let repo = with_two_findings();
    repo.run(["run", "--sarif", "../out.sarif"]).exits(1);
    let run = repo.read_json("../out.sarif")["runs"][0].clone();
    let result = &run["results"][0];
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!(rule["id"], result["ruleId"]);
    for key in ["shortDescription", "fullDescription", "help"] {
        assert!(!rule[key]["text"].as_str().unwrap().is_empty());
    }
    assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
    let region = json!({ "startLine": 7, "startColumn": 1, "endLine": 7, "endColumn": 26 });
    assert_eq!(result["locations"][0]["physicalLocation"]["region"], region);
}

#[test]
fn sarif_json_and_the_receipt_hold_the_same_findings() {
    let repo = with_two_findings();
    let outcome = repo
        .json("run --base main --sarif review.sarif --receipt ../receipt.json".split(' '))
        .exits(1);
    let review = outcome.value()["review"].clone();
    assert_eq!(repo.read_json("../receipt.json")["predicate"]["review"], review);
    assert_eq!((&review[0]["file"], &review[0]["line"]), (&json!("tests/test_fee.py"), &json!(7)));

    let results = repo.read_json("review.sarif")["runs"][0]["results"].clone();
    let of = |index: usize| {
        [&results[index]["ruleId"], &results[index]["level"]]
            .map(|it| it.as_str().unwrap().to_owned())
    };
    assert_eq!([of(0), of(1)], [["test_rewritten", "error"], ["test_hollow", "warning"]]);
    assert_eq!(results[0]["locations"][0]["physicalLocation"]["region"]["startLine"], 7);
    repo.run(["run", "--sarif", "shop.py"]).exits(2).says("tracked");
    repo.run(["run", "--sarif", "../same", "--junit", "../same"]).exits(2);
}

#[test]
fn hostile_names_and_lines_stay_text() {
    let repo = shop("");
    let name = "a,b:%0A\n::error::[x](y)|`.py";
    repo.write(
        name,
        "def f():\n    raise NotImplementedError('\x1b[2J ##[error] ``` <b> {0} [x](y)')\n",
    );
    let mut command = repo.command(["run", "--sarif", "../out.sarif"]);
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", repo.path("../summary.md"));
    let stdout = repo.finish(&mut command).exits(0).stdout;
    let commands: Vec<_> =
        stdout.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    let start = r"::warning file=a%2Cb%3A%250A\n%3A%3Aerror%3A%3A[x](y)|`.py,line=";
    assert!(commands.len() == 2 && commands.iter().all(|line| line.starts_with(start)), "{stdout}");
    for text in [&stdout, &repo.read("../summary.md")] {
        assert!(!text.contains('\x1b') && !text.contains("##["), "{text}");
    }
    assert!(repo.read("../summary.md").contains("````diff\n"));
    let result = repo.read_json("../out.sarif")["runs"][0]["results"][0].clone();
    assert!(result["message"]["text"].as_str().unwrap().contains(r"{{0}} \[x\](y)"), "{result}");
    let uri = &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
    assert_eq!(uri, "a%2Cb%3A%250A%0A%3A%3Aerror%3A%3A%5Bx%5D%28y%29%7C%60.py");
}

#[test]
fn a_long_list_is_capped_and_says_where_the_rest_is() {
    let repo = shop("");
    (0..30).for_each(|index| {
        _ = add_test(&repo, &format!("idle_{index}"), &format!("shop.fee({index})"))
    });
    let stdout = repo
        .finish(repo.command(["run"]).env("GITHUB_ACTIONS", "true"))
        .says("and 10 more; `--json` lists all")
        .stdout;
    assert_eq!(
        (stdout.matches("warning[test_hollow]").count(), stdout.matches("::warning").count()),
        (20, 10)
    );
}
