//! pytest's terminal output, from `-qq` to `-v`, with or without xdist.

use std::collections::HashSet;
use std::hash::BuildHasher;

use super::{LineKind, Parser, dots, is_progress, leading_number, tallies, tally};
use crate::conventions;
use crate::results::messages::failure_status;
use crate::results::reports::ReportedCase;
use crate::results::runner::RunnerProfile;
use crate::results::suite::Suite;
use crate::results::{Counts, Status, TestId};

pub(in crate::results) const PROFILE: RunnerProfile = RunnerProfile {
    name: "pytest",
    known: Some(&conventions::PYTEST),
    flag_hint: "add `--junitxml=$PROOFGATE_REPORT` to pytest",
    prints_before_it_shows: |suite| !suite.announced,
    report_names: &["pytest", "pytest tests"],
    add_case,
    ..RunnerProfile::PLAIN
};

/// More import errors than this in one run are taken from the short summary alone.
const IMPORT_ERROR_LIMIT: usize = 1 << 16;

const SUMMARY_LABELS: [&str; 8] =
    ["passed", "failed", "skipped", "deselected", "xfailed", "xpassed", "error", "warning"];

#[derive(Default, PartialEq)]
enum PytestSection {
    #[default]
    Tests,
    Tracebacks,
    ShortSummary,
    Other,
}

#[derive(Default)]
pub(super) struct Pytest {
    began: bool,
    over: bool,
    part: PytestSection,
    after_progress: bool,
    selected: Option<usize>,
    reached_100_percent: bool,
    dots: usize,
    progress_shows_failure: bool,
    crashed: bool,
    /// With `-v -s`, the test whose status will come on a later line.
    running: Option<TestId>,
    /// The hash of the title of the traceback being read.
    traceback: u64,
    in_exception: bool,
    import_errors: HashSet<u64>,
    short_summary_failures: usize,
    collection_errors: usize,
}

impl Parser for Pytest {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        if self.over {
            return LineKind::Over;
        }
        let after_progress = std::mem::replace(&mut self.after_progress, is_progress(line));
        // After a test that exits, the next banner is not at the start of a line.
        if line.ends_with('=') && line.contains("= test session starts =") {
            return match std::mem::replace(&mut self.began, true) {
                false => LineKind::Banner,
                true if suite.ended => LineKind::Over,
                true => LineKind::Nested,
            };
        }
        let title = framed(line, '=');
        if let Some(list) = summary_list(title.unwrap_or(line)) {
            // With a banner the summary is framed, so this is from a test or from a later `-q` run.
            if suite.announced && title.is_none() {
                return if suite.ended { LineKind::Over } else { LineKind::Nested };
            }
            suite.bare = !self.began && !after_progress;
            return self.summary(list, suite);
        }
        let step = match title {
            Some(title) => self.section(title),
            None => self.content(line, suite),
        };
        self.began |= step != LineKind::Pass;
        step
    }

    fn finish(&mut self, suite: &mut Suite) {
        // `-qq` prints no summary.
        if !suite.ended && !suite.announced && self.reached_100_percent {
            suite.ended = true;
            suite.uncounted = true;
        }
        // If pytest lived to print its summary, the crash was in some child of a test.
        suite.failed_outside_tests |= self.crashed && !suite.ended;
        if suite.summary.is_none() && self.progress_shows_failure {
            suite.counts.failed = suite.counts.failed.max(1);
        }
    }
}

impl Pytest {
    fn section(&mut self, title: &str) -> LineKind {
        self.part = match title {
            "FAILURES" | "ERRORS" => PytestSection::Tracebacks,
            "short test summary info" => PytestSection::ShortSummary,
            "PASSES" | "XFAILURES" | "XPASSES" | "warnings summary" if self.began => {
                PytestSection::Other
            }
            _ => return LineKind::Pass,
        };
        LineKind::Progress
    }

    fn content(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        if let Some(notice) = framed(line, '!') {
            let stops =
                ["_pytest.", "KeyboardInterrupt", "Interrupted: ", "stopping after ", "xdist."];
            if stops.iter().any(|start| notice.starts_with(start)) {
                suite.cut_short = true;
                return LineKind::Progress;
            }
        } else if line.starts_with("ImportError while loading conftest '") {
            suite.build_failed = true;
            return LineKind::Progress;
        } else if line.starts_with("INTERNALERROR> ") {
            suite.failed_outside_tests = true;
            return LineKind::Progress;
        }
        match self.part {
            PytestSection::Tests => return self.progress(line, suite),
            PytestSection::Tracebacks => self.traceback(line),
            PytestSection::ShortSummary => self.short_summary(line, suite),
            PytestSection::Other => {}
        }
        LineKind::Pass
    }

    fn progress(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        let meter = line.strip_suffix("%]").and_then(|line| line.rsplit_once('['));
        let text = meter.map_or(line, |(text, _)| text.trim_end());
        let quiet = meter.is_some() && is_progress(text);
        if !self.began && !quiet {
            return LineKind::Pass;
        }
        self.crashed |= line.contains("Fatal Python error: ");
        self.reached_100_percent |= meter.is_some_and(|(_, percent)| percent == "100");
        if quiet {
            self.dots += dots(text);
            self.progress_shows_failure |= text.contains(['F', 'E']);
        } else if self.selected.is_none()
            && let Some(selected) = selected(text)
        {
            self.selected = Some(selected);
        } else if suite.announced {
            self.verbose(text, suite);
        }
        LineKind::Progress
    }

    fn verbose(&mut self, text: &str, suite: &mut Suite) {
        let (id, word) = if let Some(worker) = text.strip_prefix("[gw") {
            self.reached_100_percent |= worker.contains("] [100%] ");
            let start = worker.find(|c: char| c.is_ascii_uppercase()).unwrap_or_default();
            let Some((word, rest)) = worker[start..].split_once(' ') else { return };
            (node_id(rest, suite).map(|(id, _)| id), word)
        } else if let Some((id, rest)) = node_id(text, suite) {
            self.running = Some(id.clone());
            let rest =
                rest.strip_prefix("<- ").and_then(|r| r.split_once(' ')).map_or(rest, |r| r.1);
            (Some(id), rest.split(" (").next().unwrap_or_default())
        } else {
            (None, text.split(" (").next().unwrap_or_default())
        };
        let status = match word {
            "PASSED" | "XPASS" => Status::Passed,
            "FAILED" | "ERROR" | "RERUN" => Status::Failed,
            "SKIPPED" | "XFAIL" => Status::Skipped,
            _ => return,
        };
        if let Some(id) = id.or(self.running.take()) {
            suite.update(id.clone(), status);
            if word == "RERUN" {
                suite.mark_retried(&id);
            }
        }
    }

    /// Notes which tracebacks end in an import error. The short summary may cut the message off.
    fn traceback(&mut self, line: &str) {
        let exception = line.strip_prefix("E ").or((line == "E").then_some(""));
        if let Some(title) = framed(line, '_').filter(|title| !title.starts_with("_ ")) {
            let test = title.strip_prefix("ERROR at ").and_then(|rest| rest.split_once(" of "));
            self.traceback =
                self.import_errors.hasher().hash_one(test.map_or(title, |test| test.1));
        } else if let Some(message) = exception.filter(|_| !self.in_exception) {
            if failure_status(message) != Status::LoadError {
                self.import_errors.remove(&self.traceback);
            } else if self.import_errors.len() < IMPORT_ERROR_LIMIT {
                self.import_errors.insert(self.traceback);
            }
        }
        self.in_exception = exception.is_some();
    }

    fn short_summary(&mut self, line: &str, suite: &mut Suite) {
        // The pytest-subtests plugin puts a subtest's description before the word.
        let described = line.starts_with(['[', '(']).then(|| line.find(" SUBFAIL ")).flatten();
        let line = described.map_or(line, |at| &line[at + 1..]);
        let Some((word, rest)) = line.split_once(' ') else { return };
        // pytest itself puts it between the word and the test.
        let is_subtest = line.starts_with("SUBFAIL");
        let rest = match line.find("::").filter(|_| is_subtest) {
            Some(at) => line[..at].rfind(' ').map_or(rest, |space| &line[space + 1..]),
            None => rest,
        };
        let failed = is_subtest || word == "FAILED" || word == "ERROR";
        match node_id(rest, suite) {
            Some((id, message)) if failed => {
                self.short_summary_failures += 1;
                let raw_name = rest[..rest.len() - message.len()].trim_end().split_once("::");
                let title = traceback_title(raw_name.map_or("", |(_, name)| name));
                let hash = self.import_errors.hasher().hash_one(title.as_str());
                let status = match self.import_errors.contains(&hash) {
                    true => Status::LoadError,
                    false => failure_status(message.trim_start_matches("- ")),
                };
                suite.update(id, status);
            }
            Some((id, _)) if word == "PASSED" && suite.status(&id).is_none() => {
                suite.add(id, Status::Passed);
            }
            None if word == "ERROR" => {
                self.collection_errors += 1;
                suite.add_unloaded(rest.split(" - ").next().unwrap_or(rest));
            }
            _ => {}
        }
    }

    fn summary(&mut self, list: &str, suite: &mut Suite) -> LineKind {
        let errors = tally(list, &["error", "errors"]);
        let mut counts = Counts {
            passed: tally(list, &["passed", "xpassed"]),
            failed: (tally(list, &["failed", "subtests failed"]) + errors)
                .saturating_sub(self.collection_errors),
            skipped: tally(list, &["skipped", "xfailed"]),
        };
        let reported = counts.total();
        // One test can fail in its body, in its subtests and in its teardown, and also pass.
        if counts.failed > 0 && counts.failed == self.short_summary_failures {
            counts.failed = suite.counts.failed;
            let surplus = counts.total().saturating_sub(self.selected.unwrap_or(usize::MAX));
            counts.passed -= surplus.min(counts.failed).min(counts.passed);
        }
        let unfinished = !self.reached_100_percent
            && !list.contains("collected")
            && self.selected.is_some_and(|selected| reported < selected);
        let earlier_run_died = !suite.announced && self.dots > reported;

        // A test may print a summary. One that fits nothing before it can be replaced by a later one.
        let fits = self.part == PytestSection::ShortSummary
            || (self.part == PytestSection::Tests && self.reached_100_percent)
            || (counts.failed == 0 && self.selected.is_none_or(|selected| selected == reported));
        self.over = fits || !suite.announced;
        suite.summary = Some(counts);
        suite.retried = suite.retried.max(tally(list, &["rerun"]).min(1));
        suite.cut_short = (suite.cut_short && !suite.ended) || unfinished || earlier_run_died;
        LineKind::Summary
    }
}

/// The text in a rule such as `=== text ===`.
fn framed(line: &str, rule: char) -> Option<&str> {
    let inner = line.strip_prefix(rule)?.strip_suffix(rule)?.trim_matches(rule);
    inner.strip_prefix(' ')?.strip_suffix(' ')
}

/// The list in `1 failed, 2 passed in 61.04s (0:01:01)`.
fn summary_list(text: &str) -> Option<&str> {
    let counted = text.starts_with(|c: char| c.is_ascii_digit());
    if !(text.ends_with(['s', ')']) && (counted || text.starts_with("no tests "))) {
        return None;
    }
    let (list, time) = text.rsplit_once(" in ")?;
    let seconds = time.split(' ').next()?.trim_end_matches('s');
    let known =
        |label: &str| SUMMARY_LABELS.iter().any(|known| label.trim_end_matches('s') == *known);
    let is_list = list.starts_with("no tests ran")
        || list.contains(" collected")
        || tallies(list).next().is_some_and(|(_, label)| known(label));
    (is_list && seconds.contains('.') && seconds.parse::<f64>().is_ok()).then_some(list)
}

/// How many tests will run, from `collected 3 items / 1 deselected / 2 selected` or from xdist.
fn selected(line: &str) -> Option<usize> {
    if let Some((_, items)) = leading_number(line).and_then(|(_, rest)| rest.split_once(" [")) {
        return leading_number(items)
            .filter(|(_, rest)| rest.starts_with("item"))
            .map(|items| items.0);
    }
    let list = line.trim_start_matches("collecting ... ").strip_prefix("collected ")?;
    let parts: Vec<_> = list.split(" / ").filter_map(leading_number).collect();
    let deselected =
        parts.iter().find(|(_, label)| *label == "deselected").map_or(0, |part| part.0);
    Some(parts.first()?.0.saturating_sub(deselected))
}

/// The node id that `text` starts with, and what follows it. Parameters may hold anything.
fn node_id<'a>(text: &'a str, suite: &Suite) -> Option<(TestId, &'a str)> {
    let (file, rest) = text.split_once("::")?;
    if !file.contains('.') || file.contains(" - ") || file.starts_with(' ') {
        return None;
    }
    let end = match rest.find([' ', '[']) {
        Some(at) if rest[at..].starts_with('[') => {
            let closes = |(close, _): &(usize, &str)| {
                let after = &rest[close + 2..];
                after.starts_with("- ") || after.starts_with("<- ") || starts_with_status(after)
            };
            rest.match_indices("] ").find(closes).map(|(close, _)| close).or(rest.rfind(']'))? + 1
        }
        at => at.unwrap_or(rest.len()),
    };
    Some((suite.id(file, &rest[..end]), rest[end..].trim_start()))
}

fn starts_with_status(text: &str) -> bool {
    ["PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS", "RERUN"]
        .iter()
        .any(|word| text.starts_with(word))
}

/// A traceback is headed `Class.test[parameters]`.
fn traceback_title(name: &str) -> String {
    let (path, parameters) = name.split_at(name.find('[').unwrap_or(name.len()));
    path.replace("::", ".") + parameters
}

fn add_case(case: &ReportedCase, _groups: &[&str], suite: &mut Suite) {
    // pytest leaves a nameless case for the test that was running when it stopped.
    if case.name.is_empty() {
        return suite.cut_short = true;
    }
    if (case.class.as_str(), case.name.as_str()) == ("pytest", "internal") {
        return suite.failed_outside_tests = true;
    }
    if case.class.is_empty() {
        let file = case.name.replace('.', "/") + ".py";
        return match case.failed() {
            true => suite.add_unloaded(&file),
            false => suite.add(suite.id("", &file), case.status),
        };
    }
    // An attempt that is rerun leaves a case that looks like a pass; a teardown's error, a second case.
    let id = pytest_id(&case.class, &case.name, suite);
    match suite.status(&id) {
        Some(earlier) if earlier.is_failure() => {}
        earlier => {
            suite.update(id.clone(), case.status);
            if earlier == Some(Status::Passed) {
                suite.mark_retried(&id);
            }
        }
    }
}

/// pytest turns `tests/test_a.py::TestC` into `tests.test_a.TestC`; classes are told by their capital.
fn pytest_id(class: &str, name: &str, suite: &Suite) -> TestId {
    let parts: Vec<_> = class.split('.').collect();
    let is_module = |part: &&str| !part.trim_start_matches('_').starts_with(char::is_uppercase);
    let (module, classes) =
        parts.split_at(parts.iter().rposition(is_module).unwrap_or_default() + 1);
    suite.id(&(module.join("/") + ".py"), &[classes, &[name]].concat().join("::"))
}
