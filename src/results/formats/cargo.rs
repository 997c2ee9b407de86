//! `cargo test`: one run for each test binary, and cargo's own errors around them.

use super::{LineKind, Parser, indented, leading_number, tally};
use crate::conventions;
use crate::results::runner::RunnerProfile;
use crate::results::suite::Suite;
use crate::results::{Counts, Status, TestId};

pub(in crate::results) const PROFILE: RunnerProfile = RunnerProfile {
    name: "cargo test",
    known: Some(&conventions::CARGO_TEST),
    flag_hint: "run `cargo test` without `-q` and `--nocapture`",
    failure_heading: Some("---- "),
    ..RunnerProfile::PLAIN
};

#[derive(Default)]
pub(super) struct Cargo {
    /// The crate, for unit tests, or the file of an integration test.
    target: String,
    announced: Option<usize>,
    /// A test whose own output came before its status.
    running: Option<TestId>,
    /// The failed test whose captured output is being read.
    captured: Option<TestId>,
    in_failure_list: bool,
    /// cargo reported this binary as failed, and stops there unless it was told to go on.
    stopped: bool,
}

impl Parser for Cargo {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        if line.is_empty() {
            self.in_failure_list = false;
            return LineKind::Pass;
        }
        // After a crash, cargo's error follows the name of the test on the same line.
        let error =
            self.announced.and_then(|_| line.split_once(" ... ")).map_or(line, |(_, rest)| rest);
        if error.starts_with("error: test failed, ") || error.starts_with("error: doctest failed, ")
        {
            self.stopped = true;
            suite.cut_short |= self.announced.is_some() && !suite.ended;
            suite.failed_outside_tests |= suite.summary.is_none_or(|counts| counts.failed == 0);
            return LineKind::Summary;
        }
        let (target, announced) = (target(line), announced(line));
        let next_binary = target.is_some() || announced.is_some();
        if suite.ended {
            let all_ran = line.starts_with("error: ") && line.ends_with(" failed:");
            self.stopped &= !(next_binary || all_ran);
            return LineKind::Over;
        }
        if next_binary && self.announced.is_some() {
            return LineKind::Nested;
        }
        if let Some(target) = target {
            target.clone_into(&mut self.target);
        } else if announced.is_some() {
            self.announced = announced;
            return LineKind::Banner;
        } else if let Some(list) = line.strip_prefix("test result: ") {
            return self.summary(list, suite);
        } else if self.announced.is_some() {
            self.content(line, suite);
        } else if line.starts_with("error: could not compile ")
            || line.starts_with("error: failed to run custom build command ")
        {
            suite.build_failed = true;
            return LineKind::Summary;
        } else if line.starts_with("  Executable ") && line.ends_with(')') {
            // `--no-run` lists the binaries that it built.
            return LineKind::Summary;
        }
        LineKind::Pass
    }

    fn finish(&mut self, suite: &mut Suite) {
        suite.cut_short |= self.stopped;
    }
}

impl Cargo {
    fn content(&mut self, line: &str, suite: &mut Suite) {
        if let Some(name) = line.strip_prefix("    ").filter(|_| self.in_failure_list) {
            self.end_running(Status::Passed, suite);
            suite.update(self.id(name, suite), Status::Failed);
        } else if line == "failures:" {
            self.in_failure_list = true;
        } else if let Some(name) =
            line.strip_prefix("---- ").and_then(|l| l.strip_suffix(" stdout ----"))
        {
            self.captured = Some(self.id(name, suite));
        } else if let Some(id) = &self.captured {
            if line.starts_with("Couldn't compile the test.") {
                suite.update(id.clone(), Status::LoadError);
            }
        } else if let Some((name, rest)) =
            line.strip_prefix("test ").and_then(|l| l.split_once(" ..."))
        {
            // trybuild prints a line like this for each file, from inside one test.
            if !name.ends_with(".rs") && !name.contains(".rs [") {
                self.end_running(Status::Passed, suite);
                self.running = Some(self.id(name, suite));
                self.read_status(rest.trim_start(), suite);
            }
        } else {
            self.read_status(line, suite);
        }
    }

    fn read_status(&mut self, text: &str, suite: &mut Suite) {
        match text.split([',', '<', '(']).next().unwrap_or_default().trim_end() {
            "ok" => self.end_running(Status::Passed, suite),
            "FAILED" => self.end_running(Status::Failed, suite),
            "ignored" => self.end_running(Status::Skipped, suite),
            _ => {}
        }
    }

    fn end_running(&mut self, status: Status, suite: &mut Suite) {
        if let Some(id) = self.running.take() {
            suite.add(id, status);
        }
    }

    fn id(&self, name: &str, suite: &Suite) -> TestId {
        // A doctest is `file - item (line 3) - compile fail`.
        if let Some((place, _)) = name.split_once("(line ")
            && let Some((file, item)) = place.split_once(" - ")
        {
            return suite.id(file, if item.is_empty() { "(crate docs)" } else { item.trim_end() });
        }
        rust_id(&self.target, name.trim_end_matches(" - should panic"), suite)
    }

    fn summary(&mut self, list: &str, suite: &mut Suite) -> LineKind {
        let Some((verdict @ ("ok" | "FAILED"), list)) = list.split_once(". ") else {
            return LineKind::Pass;
        };
        let counts = Counts {
            passed: tally(list, &["passed"]),
            failed: tally(list, &["failed"]),
            skipped: tally(list, &["ignored", "measured"]),
        };
        // A summary of some other number of tests was printed by a test.
        if self.announced.is_some_and(|announced| announced != counts.total())
            || !list.contains("filtered out")
        {
            return LineKind::Pass;
        }
        self.end_running(Status::Passed, suite);
        suite.bare = self.announced.is_none();
        suite.failed_outside_tests |= verdict == "FAILED" && counts.failed == 0;
        suite.summary = Some(counts);
        LineKind::Summary
    }
}

/// The module path goes with the suite, so that a test moved to another module keeps its name.
pub(super) fn rust_id(target: &str, path: &str, suite: &Suite) -> TestId {
    match path.rsplit_once("::") {
        Some((module, name)) if target.is_empty() => suite.id(module, name),
        Some((module, name)) => suite.id(&format!("{target}::{module}"), name),
        None => suite.id(target, path),
    }
}

/// The target in `Running unittests src/lib.rs (target/debug/deps/demo-8348ca7a)`.
fn target(line: &str) -> Option<&str> {
    let (3..=5, text) = indented(line) else { return None };
    if let Some(name) = text.strip_prefix("Doc-tests ") {
        return Some(name);
    }
    let (source, binary) = text.strip_prefix("Running ")?.strip_suffix(')')?.split_once(" (")?;
    if source.starts_with("unittests") {
        Some(binary.rsplit('/').next()?.rsplit_once('-')?.0)
    } else {
        Some(source)
    }
}

fn announced(line: &str) -> Option<usize> {
    let (count, noun) = leading_number(line.strip_prefix("running ")?)?;
    (noun == "test" || noun == "tests").then_some(count)
}
