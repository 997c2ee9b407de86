//! The text runner of Python's unittest, which Django's shares.

use super::{LineKind, Parser, dots, is_progress, leading_number, number};
use crate::conventions;
use crate::results::messages::failure_status;
use crate::results::runner::RunnerProfile;
use crate::results::suite::Suite;
use crate::results::{Counts, Status, TestId};

pub(in crate::results) const PROFILE: RunnerProfile = RunnerProfile {
    name: "unittest",
    known: Some(&conventions::UNITTEST),
    flag_hint: "add `-v` to unittest, and `-b` if tests print",
    prints_before_it_shows: |_| true,
    ..RunnerProfile::PLAIN
};

const RULE_WIDTH: usize = 70;

#[derive(Default)]
pub(super) struct Unittest {
    began: bool,
    previous: Previous,
    /// The dots in the row of progress that came just before a rule.
    dots: usize,
    /// With `-v`, the last test to start. It passed unless a later line says otherwise.
    running: Option<(ListedItem, Status)>,
    /// No status has followed that test's name yet.
    awaiting_status: bool,
    /// The failure whose traceback is being read.
    failing: Option<(ListedItem, Status)>,
    in_traceback: bool,
    failure_blocks: usize,
    unloaded: usize,
    ran: Option<usize>,
}

#[derive(Default)]
enum Previous {
    #[default]
    Other,
    Progress(usize),
    DoubleRule,
    Rule,
    /// A test's name; its docstring and its status follow.
    Name(ListedItem),
}

/// What unittest lists as if it were a test.
enum ListedItem {
    Test(TestId),
    /// `setUpClass` and the like.
    Fixture,
    Unloaded(String),
}

impl Parser for Unittest {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        if suite.ended {
            return LineKind::Over;
        }
        if line.is_empty() {
            return LineKind::Pass;
        }
        if let Some(ran) = self.ran.take()
            && let Some(details) = verdict(line)
        {
            self.summary(ran, line.starts_with("FAILED"), details, suite);
            return LineKind::Summary;
        }
        let previous = std::mem::take(&mut self.previous);
        if let Some(rule) = rule(line) {
            if let Previous::Progress(dots) = previous {
                self.dots = dots;
            }
            self.previous = rule;
        } else if let Some((ran, _)) = line.strip_prefix("Ran ").and_then(leading_number) {
            let backed = matches!(previous, Previous::Rule);
            self.ran = (backed || !self.began).then_some(ran);
            suite.bare = !backed && !self.began;
        } else if matches!(previous, Previous::DoubleRule) && self.failure_header(line, suite) {
            self.began = true;
            return LineKind::Progress;
        } else if self.failing.is_some() {
            self.traceback(line);
        } else if is_progress(line) {
            self.previous = Previous::Progress(dots(line));
        } else if self.verbose(line, previous, suite) {
            self.began = true;
            return LineKind::Progress;
        }
        LineKind::Pass
    }

    fn finish(&mut self, suite: &mut Suite) {
        self.end_failure(suite);
    }
}

impl Unittest {
    /// Reads `name (place) ... status`, and says whether a test started.
    fn verbose(&mut self, line: &str, previous: Previous, suite: &mut Suite) -> bool {
        let has_dots = |text: &str| text.contains(" ... ") || text.ends_with(" ...");
        let started = match (entry(line, suite), previous) {
            (Some((entry, "")), _) => {
                self.previous = Previous::Name(entry);
                return false;
            }
            (Some((entry, rest)), _) if rest.starts_with(" ...") => Some(entry),
            (_, Previous::Name(entry)) if has_dots(line) => Some(entry),
            _ => None,
        };
        let began = started.is_some();
        if let Some(entry) = started {
            self.end_test(suite);
            self.running = Some((entry, Status::Passed));
        }
        let statuses = ["ok", "FAIL", "ERROR", "'", "\"", "expected failure", "unexpected success"];
        self.awaiting_status = (began || self.awaiting_status)
            && !statuses.iter().any(|status| line.ends_with(status));
        if let Some((_, status)) = &mut self.running {
            let skipped =
                if began { line.contains(" ... skipped ") } else { line.starts_with("skipped '") };
            if skipped
                || line == "expected failure"
                || (began && line.ends_with(" expected failure"))
            {
                *status = Status::Skipped;
            } else if began && (line.ends_with(" ... FAIL") || line.ends_with(" ... ERROR")) {
                *status = Status::Failed;
            }
        }
        began
    }

    fn end_test(&mut self, suite: &mut Suite) {
        if let Some((ListedItem::Test(id), status)) = self.running.take() {
            suite.add(id, status);
        }
    }

    fn failure_header(&mut self, line: &str, suite: &mut Suite) -> bool {
        let Some(("FAIL" | "ERROR" | "UNEXPECTED SUCCESS", name)) = line.split_once(": ") else {
            return false;
        };
        let Some((entry, _)) = entry(name, suite) else { return false };
        self.end_test(suite);
        self.end_failure(suite);
        self.failing = Some((entry, Status::Failed));
        self.failure_blocks += 1;
        true
    }

    /// The last exception of a chain decides.
    fn traceback(&mut self, line: &str) {
        if line.starts_with("Traceback (") {
            self.in_traceback = true;
        } else if !line.starts_with(' ')
            && std::mem::take(&mut self.in_traceback)
            && let Some((_, status)) = &mut self.failing
        {
            *status = failure_status(line);
        }
    }

    fn end_failure(&mut self, suite: &mut Suite) {
        match self.failing.take() {
            Some((ListedItem::Test(id), status)) => suite.update(id, status),
            Some((ListedItem::Fixture, Status::LoadError)) => suite.build_failed = true,
            Some((ListedItem::Fixture, _)) => suite.failed_outside_tests = true,
            Some((ListedItem::Unloaded(module), _)) => {
                self.unloaded += 1;
                suite.add_unloaded(&module);
            }
            None => {}
        }
    }

    fn summary(&mut self, ran: usize, failed: bool, details: &str, suite: &mut Suite) {
        self.end_test(suite);
        self.end_failure(suite);
        let sum = |labels: &[&str]| -> usize {
            let parts = details.split(", ").filter_map(|part| part.split_once('='));
            parts.filter(|(label, _)| labels.contains(label)).filter_map(|(_, n)| number(n)).sum()
        };
        // Subtests and fixtures count as failures and skips, but not as tests that ran.
        let ran = ran.saturating_sub(self.unloaded);
        let failures = sum(&["failures", "errors", "unexpected successes"]).max(failed.into());
        let failed = if failures == self.failure_blocks { suite.counts.failed } else { failures };
        // An earlier run that ended without a summary leaves more tests than this one ran.
        suite.cut_short |= self.awaiting_status || self.dots.max(suite.counts.passed) > ran;
        let rest = ran.saturating_sub(failed);
        let seen_passing =
            if suite.counts.total() == ran { suite.counts.passed } else { self.dots };
        let passed =
            rest.saturating_sub(sum(&["skipped", "expected failures"])).max(seen_passing).min(rest);
        suite.summary = Some(Counts { passed, failed, skipped: rest - passed });
    }
}

fn rule(line: &str) -> Option<Previous> {
    let made_of = |byte| line.len() == RULE_WIDTH && line.bytes().all(|b| b == byte);
    made_of(b'-').then_some(Previous::Rule).or(made_of(b'=').then_some(Previous::DoubleRule))
}

/// The list in `FAILED (failures=1, skipped=2)`, which may be empty.
fn verdict(line: &str) -> Option<&str> {
    let (word, details) = line.split_once(" (").unwrap_or((line, ")"));
    details.strip_suffix(')').filter(|_| ["OK", "FAILED", "NO TESTS RAN"].contains(&word))
}

/// The entry in `test_x (module.Class.test_x)`, and what follows. Before Python 3.11 the
/// brackets end at the class.
fn entry<'a>(text: &'a str, suite: &Suite) -> Option<(ListedItem, &'a str)> {
    let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    let (name, rest) = text.split_at(text.find(|c| !in_name(c)).filter(|&end| end > 0)?);
    let (place, rest) = rest.strip_prefix(" (")?.split_once(')')?;
    if !place.chars().all(in_name) {
        return None;
    }
    let entry = if place.starts_with("unittest.loader._FailedTest") {
        ListedItem::Unloaded(name.to_owned())
    } else if ["setUpClass", "tearDownClass", "setUpModule", "tearDownModule"].contains(&name) {
        ListedItem::Fixture
    } else {
        let owner = place.strip_suffix(name).and_then(|owner| owner.strip_suffix('.'));
        let is_class = |last: &str| owner.is_some() || last.starts_with(char::is_uppercase);
        ListedItem::Test(match owner.unwrap_or(place).rsplit_once('.') {
            Some((module, class)) if is_class(class) => {
                suite.id(module, &format!("{class}::{name}"))
            }
            _ => suite.id(place, name),
        })
    };
    Some((entry, rest))
}
