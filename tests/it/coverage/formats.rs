//! The four formats, folders of reports, and broken ones.

use super::*;

const COBERTURA: &str = r#"<?xml version="1.0" ?>
<!DOCTYPE coverage SYSTEM "coverage-04.dtd">
<coverage line-rate="0.6">
  <sources><source>ROOT/lib</source></sources>
  <packages><package name="."><classes>
    <class name="fee" filename="fee.rb">
      <methods><method name="rebate"><lines><line number="4" hits="0"/><line number="12" hits="0"/></lines></method></methods>
      <lines><line number="5" hits="1.2e+06"/><line number="6" hits="1" branch="true"><conditions/></line></lines>
    </class>
    <class name="fee$1" filename="fee.rb">
      <methods/>
      <lines><line number="6" hits="0"/><line number="7" hits="0"/><line number="9" hits="0"/></lines>
    </class>
  </classes></package></packages>
</coverage>
"#;

const JACOCO: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?><!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report name="shop"><package name="lib"><class name="lib/Fee" sourcefilename="fee.rb"><method name="rebate" desc="(I)I" line="5"/></class><sourcefile name="fee.rb"><line nr="5" mi="0" ci="2" mb="0" cb="0"/><line nr="6" mi="1" ci="3" mb="1" cb="1"/><line nr="7" mi="2" ci="0" mb="0" cb="0"/><line nr="9" mi="4" ci="0" mb="0" cb="0"/></sourcefile></package></report>"#;

/// The blocks come twice, as from two packages' tests.
const GO_PROFILE: &str = "\
mode: set
example.com/shop/lib/fee.rb:5.14,6.13 1 0
example.com/shop/lib/fee.rb:6.13,9.20 2 0
example.com/shop/lib/fee.rb:12.1,12.3 0 0
example.com/shop/lib/fee.rb:5.14,6.13 1 1
example.com/shop/lib/fee.rb:6.13,9.20 2 0
";

/// With the records of LCOV 2 and of coverage.py.
const LCOV: &str = "\
SF:ROOT/lib/fee.rb
VER:1
FN:5,12,rebate
FNL:0,5,12
DA:5,1,Bq1VJm6yN5Z2sbdNUrzLzw
DA:6,1
BRDA:6,0,jump to line 7,-
DA:7,0
DA:9,0
end_of_record
";

fn run_with(report: impl AsRef<[u8]>) -> Outcome {
    let repo = shop(APPROVE);
    repo.write("reports/suite", report).json(["run"])
}

#[test]
fn each_format_gives_the_same_lines() {
    let repo = shop("");
    repo.write("go.mod", "module example.com/shop // The shop.\n");
    for report in [COBERTURA, JACOCO, GO_PROFILE, LCOV] {
        let report = report.replace("ROOT", repo.root().to_str().unwrap());
        for text in [format!("\u{feff}{}", report.replace('\n', "\r\n")), report] {
            let outcome = repo.write("reports/suite", &text).json(["run"]).exits(0);
            assert_eq!(uncovered(&outcome), ["lib/fee.rb:7-9"], "{text}");
            assert_eq!(
                outcome.value()["coverage"]["lines"],
                4 + usize::from(text.contains("mode"))
            );
        }
    }
}

#[test]
fn a_folders_reports_add_up_and_its_other_files_are_passed_over() {
    let repo = shop("");
    repo.write("reports/suite/lcov-report/index.html", "<!doctype html><html>")
        .write("reports/suite/clover.xml", "<coverage clover='3'><project><line num='1'/>")
        .write("reports/suite/final.json", "{}");
    let outcome = repo.json(["run"]).exits(0).says("no file in the folder is LCOV");
    assert_eq!(outcome.warnings(), ["coverage_unreadable"]);

    repo.write("reports/suite/unit/lcov.info", without_the_branch("lib/fee.rb"));
    assert_eq!(uncovered(&repo.json(["run"])), ["lib/fee.rb:7-9"]);
    repo.write("reports/suite/e2e", with_the_branch("lib/fee.rb"));
    repo.run(["run"]).says("5 of 5 changed lines ran (100%)");

    // The broken one may be that of the tests which run the lines.
    repo.write("reports/suite/e2e", "SF:lib/fee.rb\nDA:5,1\n");
    assert!(uncovered(&repo.json(["run"]).says("e2e: it ends in the middle")).is_empty());
}

#[test]
fn a_broken_report_is_a_warning_and_accuses_nothing() {
    let cut_off = |report: &str| report[..report.rfind("<line").unwrap()].to_owned();
    for (report, cause) in [
        (String::new(), "it is empty"),
        ("{\"total\": 1}".to_owned(), "it is not LCOV, Cobertura XML, JaCoCo XML or a Go profile"),
        ("SF:lib/fee.rb\nDA:7,0\n".to_owned(), "it ends in the middle"),
        ("SF:lib/fee.rb\nDA:seven,0\nend_of_record\n".to_owned(), "line 2 is faulty"),
        ("TN:\nDA:7,0\n".to_owned(), "no `SF:` line names its file"),
        ("mode: set\nlib/fee.rb:9.1,7.1 1 0\n".to_owned(), "line 2 is faulty"),
        (cut_off(COBERTURA), "it ends in the middle"),
        (cut_off(JACOCO), "it ends in the middle"),
        (COBERTURA.replace("\"9\"", "\"-9\""), "line 12 is faulty: `number` is not a number"),
    ] {
        let outcome = run_with(&report).exits(0).says(cause);
        assert_eq!(outcome.warnings(), ["coverage_unreadable"], "{report}");
        assert_eq!((outcome.verdict("suite"), uncovered(&outcome)), ("proved".to_owned(), vec![]));
    }
}

#[test]
fn a_report_that_is_missing_huge_or_a_pipe_is_refused_at_once() {
    for (write, cause) in [
        (": $PROOFGATE_COVERAGE", "wrote nothing"),
        ("mkfifo $PROOFGATE_COVERAGE", "not a regular file"),
        (
            "echo TN: > $PROOFGATE_COVERAGE; dd of=$PROOFGATE_COVERAGE bs=1048576 seek=513 count=0",
            "larger than the limit of 512 MiB",
        ),
    ] {
        let plan = node("suite", "").replace("cp -R", &format!("{write}; :"));
        let outcome = shop_with(&plan).json(["run"]).exits(0).says(cause);
        assert_eq!(outcome.warnings(), ["coverage_unreadable"]);
    }
}
