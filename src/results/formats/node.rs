//! `node --test` and its spec reporter. Its TAP is read by the TAP parser.

use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::outline::Outline;
use super::{LineKind, Parser, has_precise_time, indented, number, without_time};
use crate::conventions;
use crate::read;
use crate::results::messages::{failure_status, is_script};
use crate::results::reports::{ReportedCase, nested_name};
use crate::results::runner::RunnerProfile;
use crate::results::suite::Suite;
use crate::results::{Counts, Gap, Status, TestId};

pub(in crate::results) const PROFILE: RunnerProfile = RunnerProfile {
    name: "node --test",
    known: Some(&conventions::NODE_TEST),
    flag_hint: "add `--test-reporter=tap` to `node --test`",
    failure_heading: Some("not ok "),
    prints_before_it_shows: |suite| !suite.announced,
    add_case,
    ..RunnerProfile::PLAIN
};

/// With one of these, node leaves tests out without a word, so a whole file may report none.
const FILTERS: [&str; 3] = ["--test-name-pattern", "--test-skip-pattern", "--test-only"];
/// How much of a file is searched for a test.
const SEARCH_LIMIT: u64 = 1 << 20;

/// A test at the margin, where no condition or helper function encloses it.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m-u)^(await )?(test|it|describe|suite|require\(.node:test.\))(\.(test|it|describe|suite|only))?\(";
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Default)]
pub(super) struct SpecReporter {
    began: bool,
    outline: Outline,
    /// A failure whose message may come next.
    failing: Option<TestId>,
    groups: usize,
    totals: Option<Counts>,
    /// Failures are listed again after the summary.
    repeating: bool,
}

impl Parser for SpecReporter {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        let (indent, text) = indented(line);
        if suite.ended {
            return self.epilogue(line);
        }
        if let Some(id) = self.failing.take() {
            suite.update(id, failure_status(text));
        }
        if text.as_bytes().first().is_none_or(u8::is_ascii) {
            return LineKind::Pass;
        }
        let step = match text.split_once(' ') {
            Some(("ℹ", total)) if indent == 0 => self.total(total, suite),
            Some((mark @ ("▶" | "✔" | "✖" | "﹣" | "⚠"), rest)) => {
                self.entry(indent, mark, rest, suite)
            }
            _ => LineKind::Pass,
        };
        self.began |= step != LineKind::Pass;
        step
    }
}

impl SpecReporter {
    fn entry(&mut self, indent: usize, mark: &str, text: &str, suite: &mut Suite) -> LineKind {
        let directive =
            text.rmatch_indices(") # ").next().and_then(|(at, _)| without_time(&text[..=at]));
        let timeless = directive.or_else(|| without_time(text));
        let title = timeless.unwrap_or(text);
        if mark == "▶" && timeless.is_none() {
            self.outline.enter(indent, title, suite.counts.failed);
            return LineKind::Pass;
        }
        let is_nodes = has_precise_time(text);
        if !is_nodes && !self.began && self.outline.name(indent, "").is_empty() {
            return LineKind::Pass;
        }
        if let Some(group) = self
            .outline
            .leave(indent)
            .filter(|group| group.indent == indent && group.title == title)
        {
            self.groups += 1;
            suite.failed_outside_tests |=
                mark == "✖" && directive.is_none() && suite.counts.failed == group.failures_before;
            return LineKind::Progress;
        }
        let status = match mark {
            _ if directive.is_some() => Status::Skipped,
            "✔" if timeless.is_some() => Status::Passed,
            "✖" => Status::Failed,
            "﹣" => Status::Skipped,
            _ => return LineKind::Pass,
        };
        let name = self.outline.name(indent, title);
        let failures = suite.counts.failed;
        match indent {
            0 => add_node_entry(suite, &name, status),
            _ => suite.add(suite.id("", &name), status),
        }
        self.failing = (suite.counts.failed > failures).then(|| suite.id("", &name));
        if is_nodes { LineKind::Progress } else { LineKind::Pass }
    }

    fn total(&mut self, text: &str, suite: &mut Suite) -> LineKind {
        let Some((label, value)) = text.split_once(' ') else { return LineKind::Pass };
        let count = number(value);
        match (label, &mut self.totals, count) {
            ("tests", _, Some(_)) => self.totals = Some(Counts::default()),
            ("pass", Some(totals), Some(count)) => totals.passed = count,
            ("fail" | "cancelled", Some(totals), Some(count)) => totals.failed += count,
            ("skipped" | "todo", Some(totals), Some(count)) => totals.skipped += count,
            ("duration_ms", Some(totals), _) => {
                let totals = *totals;
                self.summary(totals, suite);
                return LineKind::Summary;
            }
            _ => return LineKind::Pass,
        }
        LineKind::Progress
    }

    /// node also counts files, and tests that have subtests. Its totals stand only when the
    /// listing was not all there.
    fn summary(&self, totals: Counts, suite: &mut Suite) {
        let seen = suite.counts;
        if seen.total().max(suite.tests.len()) + self.groups < totals.total() {
            suite.summary = Some(totals);
        } else {
            let failed = if totals.failed == 0 { 0 } else { seen.failed };
            suite.summary = Some(Counts { passed: seen.passed.min(totals.passed), failed, ..seen });
            suite.failed_outside_tests |= totals.failed > 0 && failed == 0 && !suite.build_failed;
        }
    }

    fn epilogue(&mut self, line: &str) -> LineKind {
        self.repeating |= line == "✖ failing tests:";
        let repeated = ["✖ ", "⚠ ", " ", "test at "].iter().any(|start| line.starts_with(start));
        if line.is_empty() || (self.repeating && repeated) {
            LineKind::Pass
        } else {
            LineKind::Over
        }
    }
}

/// Adds a top-level entry. node reports a file that declared no test, or exited before it could
/// report one, as a test named for the file; such a pass proves nothing.
pub(super) fn add_node_entry(suite: &mut Suite, name: &str, status: Status) {
    if is_file(name) && status.is_failure() {
        suite.add_unloaded(name);
    } else {
        suite.add(suite.id("", name), if is_file(name) { Status::Skipped } else { status });
    }
}

fn is_file(name: &str) -> bool {
    is_script(name) && (name.starts_with('/') || (name.contains("test") && !name.contains(' ')))
}

fn add_case(case: &ReportedCase, groups: &[&str], suite: &mut Suite) {
    if groups.is_empty() && (case.file.is_empty() || case.file.ends_with(&case.name)) {
        add_node_entry(suite, &case.name, case.status);
    } else {
        case.add_as(suite.id(&case.file, &nested_name(&[groups, &[&case.name]].concat())), suite);
    }
}

/// Cuts the run short if a file that has tests reported none. node's output is the same for a
/// helper in the `test` folder, so the file itself is asked.
pub(in crate::results) fn find_silent_file(suite: &mut Suite, root: &Path, commands: &[String]) {
    let mut words = commands.iter().flat_map(|command| command.split([' ', '=']));
    if words.any(|word| FILTERS.contains(&word)) {
        return;
    }
    let skipped = suite.tests.iter().filter(|test| test.status == Status::Skipped);
    let mut files = skipped.map(|test| test.id.name()).filter(|name| is_script(name));
    if let Some(file) = files.find(|file| has_tests(&root.join(file))) {
        let what = format!("{file} ended before any of its tests had reported");
        let remedy =
            "remove its `process.exit`; `--test-force-exit` ends a run that handles keep open";
        suite.cut_by(Gap { what, remedy });
    }
}

/// Where the file is not at hand, as with a recorded run, its name decides.
fn has_tests(file: &Path) -> bool {
    let mut source = Vec::new();
    match read::open(file).and_then(|file| file.take(SEARCH_LIMIT).read_to_end(&mut source)) {
        Ok(_) => DECLARATION.is_match(&source),
        Err(_) => file.file_stem().is_some_and(|stem| stem.as_encoded_bytes().ends_with(b".test")),
    }
}
