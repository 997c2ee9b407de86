//! The reader on real runners' output from `fixtures/`, whole, joined and damaged.

mod causes;
mod limits;
mod properties;
mod reports;
mod tap;
mod tasks;
mod uvu;

use std::fs;
use std::path::{Path, PathBuf};

use super::*;

/// The folder that the recorded runs were in.
const ROOT: &str = "/srv/example";

/// A recorded run.
struct Sample {
    name: String,
    console: Vec<u8>,
    report: Option<PathBuf>,
    exit_ok: bool,
    /// Its row of `index.tsv`.
    columns: Vec<String>,
}

impl Sample {
    fn results(&self) -> Results {
        read(&self.console, self.report.as_deref(), self.exit_ok)
    }
}

fn samples(folder: &str) -> Vec<Sample> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(folder);
    let sample = |row: &str| {
        let columns: Vec<_> = row.split('\t').map(str::to_owned).collect();
        let name = columns[0].clone();
        let (console, report) = match (folder.join(&name).exists(), name.ends_with(".xml")) {
            (true, true) => (None, Some(name.clone())),
            (true, false) => (Some(name.clone()), None),
            (false, _) => (Some(format!("{name}.txt")), Some(format!("{name}.xml"))),
        };
        Sample {
            name,
            console: console.map(|file| fs::read(folder.join(file)).unwrap()).unwrap_or_default(),
            report: report.map(|file| folder.join(file)).filter(|path| path.exists()),
            exit_ok: columns[2] == "0",
            columns,
        }
    };
    fs::read_to_string(folder.join("index.tsv")).unwrap().lines().skip(1).map(sample).collect()
}

fn all_samples() -> Vec<Sample> {
    ["test-output", "runner-modes"].into_iter().flat_map(samples).collect()
}

fn read(console: &[u8], report: Option<&Path>, exit_ok: bool) -> Results {
    let mut reader = Reader::new(Path::new(ROOT));
    reader.feed(console);
    reader.finish(report, exit_ok)
}

/// Everything about `results`, as `fixtures/runner-modes/index.tsv` writes it.
fn reading(results: &Results) -> String {
    let Counts { passed, failed, skipped } = results.counts;
    let mut text = format!("{:?} {passed} {failed} {skipped}", results.outcome);
    let facts = [
        (results.failed_outside_tests, " outside"),
        (results.build_failed, " build"),
        (results.cut_short, " cut"),
        (!results.all_named(), " unnamed"),
        (!results.failures_named(), " unnamed-failures"),
        (results.retried > 0, " retried"),
    ];
    text.extend(facts.into_iter().filter(|(holds, _)| *holds).map(|(_, fact)| fact));
    for (index, test) in results.tests.iter().enumerate() {
        let mark = match test.status {
            Status::Passed => '+',
            Status::Failed => '-',
            Status::Skipped => '~',
            Status::LoadError => '!',
        };
        text += &format!("{}{mark}{}", if index == 0 { ": " } else { " | " }, test.id);
    }
    text
}

#[test]
fn every_decidable_run_gets_its_label() {
    let decidable = |sample: &Sample| sample.columns[11] == "yes";
    let samples: Vec<_> = samples("test-output").into_iter().filter(decidable).collect();
    assert!(samples.len() > 150);
    for sample in samples {
        let expected = match sample.columns[6].as_str() {
            _ if sample.console.is_empty() && sample.report.is_none() => Outcome::Unreadable,
            "pass" => Outcome::Pass,
            "fail" => Outcome::Fail,
            "error" => Outcome::BuildError,
            "no-tests" => Outcome::NoTests,
            _ => Outcome::Incomplete,
        };
        assert_eq!(sample.results().outcome, expected, "{}", sample.name);
    }
}

#[test]
fn only_nextest_hides_an_early_exit() {
    let is_false_green =
        |sample: &Sample| sample.columns[6] != "pass" && sample.results().outcome == Outcome::Pass;
    let names: Vec<_> =
        samples("test-output").into_iter().filter(is_false_green).map(|s| s.name).collect();
    assert_eq!(names, ["cargo-nextest/exit0-midway.txt", "cargo-nextest/exit0-midway.xml"]);
}

#[test]
fn every_mode_gives_its_counts_facts_and_names() {
    for sample in samples("runner-modes") {
        assert_eq!(reading(&sample.results()), sample.columns[3], "{}", sample.name);
    }
}

#[test]
fn missing_counts_name_the_flag() {
    let go = read(b"ok  \texample.com/demo\t0.006s\n", None, true);
    assert_eq!(go.flag_hint(), "add `-json -count=1` to `go test`");
    let pytest = read(b"...   [100%]\n", None, true);
    assert_eq!(pytest.flag_hint(), "add `--junitxml=$PROOFGATE_REPORT` to pytest");
    assert_eq!([go.outcome, pytest.outcome], [Outcome::Unreadable; 2]);
}

#[test]
fn older_unittest_names_the_same_tests() {
    let rule = "-".repeat(70);
    let text = format!("test_a (pkg.test_m.Demo) ... ok\n\n{rule}\nRan 1 test in 0.001s\n\nOK\n");
    assert_eq!(
        reading(&read(text.as_bytes(), None, true)),
        "Pass 1 0 0: +pkg.test_m::Demo::test_a"
    );
}

#[test]
fn lone_summaries_add_up() {
    let results = read(b"1 failed in 0.10s\n3 passed in 0.10s\n", None, true);
    assert_eq!(reading(&results), "Fail 3 1 0 unnamed unnamed-failures");
}

#[test]
fn unrecognised_output_gets_the_flag_of_the_commands_runner() {
    let hint = |command| {
        Reader::new(Path::new(ROOT))
            .of_commands([command].into_iter())
            .finish(None, true)
            .flag_hint()
    };
    assert!(hint("node_modules/.bin/mocha -R json").ends_with("to mocha"));
    assert!(hint("python3 -m pytest -p no:terminal").ends_with("to pytest"));
    assert!(hint("dotnet test").contains("--logger trx"));
    assert!(hint("sh mochaccino.sh jest").starts_with("let the runner"));
}

#[test]
fn a_node_file_that_has_tests_must_report_one() {
    let root = tempfile::tempdir().unwrap();
    let outcome = |source: &str, command| {
        let file = root.path().join("db.js");
        fs::write(&file, source).unwrap();
        let mut reader = Reader::new(root.path()).of_commands([command].into_iter());
        let timed = "  ---\n  duration_ms: 1\n  ...";
        reader.feed(format!("ok 1 - {}\n{timed}\nok 2 - a\n1..2\n", file.display()).as_bytes());
        reader.finish(None, true).outcome
    };
    let tests = "after(() => process.exit(0))\ntest('stores', () => {})\n";
    assert_eq!(outcome(tests, "node --test"), Outcome::Incomplete);
    assert_eq!(outcome(tests, "node --test --test-name-pattern=a"), Outcome::Pass);
    assert_eq!(outcome("exports.check = name =>\n  test(name)\n", "node --test"), Outcome::Pass);
}
