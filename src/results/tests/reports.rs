//! Report files in every state, and how they combine with the console.

use super::*;

fn with_report(console: &str, xml: impl AsRef<[u8]>) -> Results {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, xml).unwrap();
    read(console.as_bytes(), Some(file.path()), true)
}

fn suite(cases: &str) -> String {
    format!("<testsuite name='any'>{cases}</testsuite>")
}

const ONE_PASS: &str = "<testcase classname='c' name='TestA'/>";

#[test]
fn an_absent_report_leaves_the_console_to_speak() {
    let results = read(b"1 passed in 0.01s\n", Some(Path::new("/nonexistent/report.xml")), true);
    assert_eq!(reading(&results), "Pass 1 0 0 unnamed");
}

#[test]
fn a_broken_report_spoils_a_passing_console() {
    let passing = "1 passed in 0.01s\n";
    assert_eq!(with_report(passing, "").outcome, Outcome::Incomplete);
    assert_eq!(with_report(passing, "<testsuite><testc").outcome, Outcome::Incomplete);
    for (xml, fault) in [
        ("all good".to_owned(), "it is not XML"),
        (
            "<html/>".to_owned(),
            "its root is neither JUnit's <testsuites> or <testsuite> nor TRX's <TestRun>",
        ),
        ("<testsuite>".repeat(200), "it nests deeper than 128 elements"),
    ] {
        let results = with_report(passing, xml);
        assert_eq!(results.outcome, Outcome::Unreadable);
        assert_eq!(results.report_fault.as_deref(), Some(fault));
    }
}

#[test]
fn totals_that_the_cases_do_not_bear_out_are_no_pass() {
    let claims =
        |totals: &str| with_report("", format!("<testsuite {totals}>{ONE_PASS}</testsuite>"));
    assert_eq!(claims("tests='1' errors='1'").outcome, Outcome::Fail);
    assert_eq!(with_report("", "<testsuite tests='2'/>").outcome, Outcome::Incomplete);
    assert_eq!(claims("tests='1'").outcome, Outcome::Pass);
}

#[test]
fn surefires_totals_may_count_the_attempts_of_a_test_that_passed() {
    let flaky = "<testcase classname='c' name='a'><flakyFailure/><flakyError/></testcase>";
    let report = |suites: String| with_report("", format!("<testsuites>{suites}</testsuites>"));
    let totals = |totals: &str, cases: &str| format!("<testsuite {totals}>{cases}</testsuite>");
    assert_eq!(
        reading(&report(totals("tests='3' failures='1' errors='1'", flaky))),
        "Pass 1 0 0 retried: +c::a"
    );
    assert_eq!(report(totals("failures='3'", flaky)).outcome, Outcome::Fail);
    let in_another_suite = totals("", flaky) + &totals("failures='1'", ONE_PASS);
    assert_eq!(report(in_another_suite).outcome, Outcome::Fail);
    let never_passed = "<testcase name='a'><failure/><rerunFailure/></testcase>";
    assert_eq!(report(totals("failures='1'", never_passed)).outcome, Outcome::Fail);
}

#[test]
fn a_folder_of_reports_adds_up() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("b")).unwrap();
    fs::write(folder.path().join("a.xml"), suite(ONE_PASS)).unwrap();
    fs::write(folder.path().join("b/b.xml"), suite("<testcase name='b'><error/></testcase>"))
        .unwrap();
    fs::write(folder.path().join("notes.txt"), "not a report").unwrap();
    assert_eq!(reading(&read(b"", Some(folder.path()), true)), "Fail 1 1 0: +c::TestA | -any::b");
}

#[test]
fn an_unknown_producer_covers_only_the_runs_that_it_describes() {
    let go = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tdemo\t0.1s\n";
    assert_eq!(reading(&with_report(go, suite(ONE_PASS))), "Pass 1 0 0: +c::TestA");
    assert_eq!(
        reading(&with_report("ok  \tdemo\t0.1s\n", suite(ONE_PASS))),
        "Pass 1 0 0: +c::TestA"
    );
    assert_eq!(
        reading(&with_report("1..1\nok 1 b\n", suite(ONE_PASS))),
        "Pass 2 0 0: +b | +c::TestA"
    );
    assert_eq!(with_report("1..1\nnot ok 1 b\n", suite(ONE_PASS)).outcome, Outcome::Fail);
}

#[test]
fn stray_bytes_and_utf16_are_read() {
    let printed =
        b"<testsuite><testcase name='a'><system-out>\xff & </system-out></testcase></testsuite>";
    assert_eq!(reading(&with_report("", printed)), "Pass 1 0 0: +a");
    let utf16 = format!("\u{feff}{}", suite(ONE_PASS));
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(reading(&with_report("", utf16)), "Pass 1 0 0: +c::TestA");
}

#[test]
fn the_count_of_tests_may_be_of_assertions_or_attempts() {
    let xml = format!("<testsuite tests='5'>{ONE_PASS}</testsuite>");
    assert_eq!(reading(&with_report("", xml)), "Pass 1 0 0: +c::TestA");
}

#[test]
fn a_retry_in_a_second_case_leaves_the_failure() {
    let xml =
        suite(&format!("<testcase classname='c' name='TestA'><failure/></testcase>{ONE_PASS}"));
    assert_eq!(reading(&with_report("", xml)), "Fail 1 1 0: -c::TestA | +c::TestA");
}

#[test]
fn names_are_read_in_the_declared_encoding() {
    for (encoding, name, expected) in [
        ("ISO-8859-1", &b"caf\xe9"[..], "café"),
        ("Shift_JIS", b"\x95\x5c", "表"),
        ("utf-16", "café".as_bytes(), "café"),
    ] {
        let start =
            format!("<?xml version='1.0' encoding='{encoding}'?><testsuite><testcase name='");
        let xml = [start.as_bytes(), name, b"'/></testsuite>"].concat();
        assert_eq!(reading(&with_report("", xml)), format!("Pass 1 0 0: +{expected}"));
    }
}

fn trx(results: &str, summary: &str) -> String {
    let definition =
        "<UnitTest id='1'><TestMethod className='Shop.Cart' name='Totals'/></UnitTest>";
    format!(
        "<TestRun><Results>{results}</Results><TestDefinitions>{definition}</TestDefinitions>{summary}</TestRun>"
    )
}

const TRX_PASS: &str = "<UnitTestResult testId='1' testName='Totals' outcome='Passed'/>";
const COMPLETED: &str = "<ResultSummary outcome='Completed'/>";

#[test]
fn trx_names_tests_by_class_and_counts_rows() {
    let rows = "<UnitTestResult testId='1' testName='Rows' outcome='Failed'><InnerResults>\
        <UnitTestResult testId='1' testName='Shop.Cart.Rows(1)' outcome='Failed'/>\
        <UnitTestResult testId='1' testName='Rows (2)' outcome='NotExecuted'/>\
        </InnerResults></UnitTestResult>";
    assert_eq!(
        reading(&with_report(
            "",
            trx(&format!("{TRX_PASS}{rows}"), "<ResultSummary outcome='Failed'/>")
        )),
        "Fail 1 1 1: +Shop.Cart::Totals | -Shop.Cart::Rows(1) | ~Shop.Cart::Rows (2)"
    );
}

#[test]
fn a_trx_summary_can_spoil_passing_results() {
    let aborted = "<RunInfo><Text>The active test run was aborted.</Text></RunInfo>";
    for (summary, outcome) in [
        (COMPLETED, Outcome::Pass),
        ("", Outcome::Incomplete),
        ("<ResultSummary outcome='Failed'/>", Outcome::Fail),
        ("<ResultSummary outcome='Aborted'/>", Outcome::Incomplete),
        (
            "<ResultSummary outcome='Completed'><Counters total='2'/></ResultSummary>",
            Outcome::Incomplete,
        ),
        (
            &format!("<ResultSummary outcome='Completed'>{aborted}</ResultSummary>"),
            Outcome::Incomplete,
        ),
    ] {
        assert_eq!(with_report("", trx(TRX_PASS, summary)).outcome, outcome, "{summary}");
    }
}

#[test]
fn attachments_beside_trx_reports_are_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("coverage.xml"), "<coverage/>").unwrap();
    assert_eq!(read(b"", Some(folder.path()), true).outcome, Outcome::Unreadable);
    fs::write(folder.path().join("run.trx"), trx(TRX_PASS, COMPLETED)).unwrap();
    assert_eq!(reading(&read(b"", Some(folder.path()), true)), "Pass 1 0 0: +Shop.Cart::Totals");
}
