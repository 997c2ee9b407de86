//! TAP 12 to 14, with subtests as node (indented) and vitest (in braces) print them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::mocha::add_unless_hook;
use super::node::add_node_entry;
use super::{LineKind, Parser, indented, number};
use crate::results::messages::{failure_status, is_script};
use crate::results::runner::RunnerProfile;
use crate::results::suite::Suite;
use crate::results::{Gap, Status, TestRunner};

pub(in crate::results) const PROFILE: RunnerProfile = RunnerProfile {
    name: "TAP",
    flag_hint: "make the runner print a plan and describe every TAP test point",
    failure_heading: Some("not ok "),
    prints_before_it_shows: |_| true,
    ..RunnerProfile::PLAIN
};

/// Subtests nested deeper than this leave the run cut short.
const DEPTH_LIMIT: usize = 32;
/// Points that may come before one with a lower number.
const EARLY_POINT_LIMIT: usize = 1 << 16;
/// The text of doubtful points that is kept.
const DOUBTFUL_LIMIT: usize = 4 << 20;
/// The name that points without a description share, so that one of them leaves a suite comparable.
const UNDESCRIBED: &str = "(no description)";

/// A measured time. A point's description is often an assertion's message, which may hold one.
static MEASURED_TIME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\d+\.\d{3,}( ?m?s\b)").expect("the pattern is valid"));

#[derive(Default)]
pub(super) struct Tap {
    began: bool,
    top: Level,
    subtests: Vec<Level>,
    /// The last point, kept until its diagnostics have been read.
    point: Option<Point>,
    /// The indentation of the YAML block being read.
    yaml: Option<usize>,
    /// The line after `error: |-` holds the message.
    message_follows: bool,
    /// The last point had a number.
    numbered: bool,
    /// Any program may print `ok`. Such lines wait here, until a plan or a number counts them in.
    doubtful: String,
    doubtful_points: usize,
    /// The run has ended, and the subtests of its last point follow in braces.
    in_last_braces: bool,
}

/// The points at one indentation.
#[derive(Default)]
struct Level {
    indent: usize,
    plan: Option<usize>,
    points: usize,
    /// Every number up to this one has been met.
    numbered_to: usize,
    /// The higher numbers that have been met.
    early: BTreeSet<usize>,
    failed: bool,
    /// The name of the subtest that is open below.
    child: String,
    /// That subtest's point came first, and a brace will close it.
    child_in_braces: bool,
    /// That point was not ok.
    child_not_ok: bool,
}

impl Level {
    fn count(&mut self, number: Option<usize>) {
        self.points += 1;
        if self.early.len() < EARLY_POINT_LIMIT {
            self.early.insert(number.unwrap_or(self.points));
        }
        while self.early.remove(&(self.numbered_to + 1)) {
            self.numbered_to += 1;
        }
    }

    /// Cuts the suite short unless each test of the plan reported once, in any order.
    fn close(&self, suite: &mut Suite) {
        if self.plan != Some(self.points) {
            suite.cut_short = true;
        } else if self.numbered_to < self.points {
            suite.cut_by(Gap {
                what: format!(
                    "TAP test {} of {} never reported",
                    self.numbered_to + 1,
                    self.points
                ),
                remedy: "give each test point a number of its own from 1 up, or none",
            });
        }
    }
}

struct Point {
    file: String,
    name: String,
    status: Status,
    indent: usize,
    is_test: bool,
}

impl Parser for Tap {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        let (indent, text) = indented(line);
        if !self.began && !begins_run(line) {
            self.doubt(line);
            return LineKind::Pass;
        }
        if self.diagnostics(indent, text, suite) {
            return LineKind::Pass;
        }
        let opens_braces =
            text == "{" && self.point.as_ref().is_some_and(|point| point.indent == indent);
        self.end_point(suite);
        if suite.ended {
            self.in_last_braces |= opens_braces;
            return self.epilogue(line, suite);
        }
        let began = std::mem::replace(&mut self.began, true);
        if is_version(line) {
            let is_another =
                began && (suite.announced || self.top.points > 0 || !self.subtests.is_empty());
            self.take_doubtful();
            return if is_another { LineKind::Nested } else { LineKind::Banner };
        }
        if is_bail_out(text) {
            suite.cut_short = true;
            return LineKind::Summary;
        } else if let Some(name) = text.strip_prefix("# Subtest: ") {
            self.level(indent, suite).child = name_of(name);
        } else if let Some(plan) = plan(text) {
            if indent == 0 && self.top.plan.is_some() {
                return LineKind::Nested;
            } else if indent == 0 && !self.may_be_plan_first() {
                self.count_in_doubtful(plan, suite);
            }
            self.level(indent, suite).plan = Some(plan);
        } else if opens_braces {
            self.level(indent, suite).child_in_braces = true;
            return LineKind::Pass;
        } else if text == "}" && self.awaits_brace(indent) {
            let failed = self.leave(indent, suite).unwrap_or_default();
            let level = self.level(indent, suite);
            level.child_in_braces = false;
            suite.failed_outside_tests |= level.child_not_ok && !failed;
        } else if let Some((_, number, rest)) = point(text) {
            match number {
                None if self.numbered => {
                    self.doubt(line);
                    return LineKind::Pass;
                }
                Some(number) if indent == 0 => {
                    self.count_in_doubtful(number.saturating_sub(1), suite)
                }
                None if indent == 0 => drop(self.take_doubtful()),
                _ => {}
            }
            self.read_point(indent, text, suite);
            if without_brace(rest).is_some() {
                return LineKind::Progress;
            }
        } else {
            return LineKind::Pass;
        }
        let is_over =
            |plan| plan == self.top.points || self.top.points > 0 && text.starts_with("1..");
        if indent == 0 && self.top.plan.is_some_and(is_over) {
            self.top.close(suite);
            return LineKind::Summary;
        }
        LineKind::Progress
    }

    fn finish(&mut self, suite: &mut Suite) {
        self.end_point(suite);
        if let Some(plan) = self.top.plan.filter(|plan| !suite.ended && *plan > self.top.points) {
            self.count_in_doubtful(plan, suite);
            suite.ended = self.top.points == plan;
            self.top.close(suite);
        }
        if suite.tests.iter().all(|test| test.id.name() == UNDESCRIBED) {
            suite.tests.clear();
        }
    }
}

impl Tap {
    /// Reads a line that follows the last point of the plan.
    fn epilogue(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        if self.in_last_braces && (line == "{" || line.starts_with(' ')) {
            let fails = |(ok, _, rest): (bool, _, &str)| {
                !ok && !split_directive(rest).1.starts_with("todo")
            };
            suite.failed_outside_tests |= point(line.trim_start()).is_some_and(fails);
            return LineKind::Pass;
        }
        let fails_past_the_plan = matches!(point(line), Some((false, None, _)));
        suite.cut_short |= is_bail_out(line) || fails_past_the_plan;
        if line.starts_with("# ") && !begins_run(line) { LineKind::Pass } else { LineKind::Over }
    }

    /// Keeps `line` if it could be a top-level point.
    fn doubt(&mut self, line: &str) {
        // Go's line for a package is `ok`, two spaces and a tab.
        if point(line).is_some()
            && !line.starts_with("ok  \t")
            && self.doubtful.len() < DOUBTFUL_LIMIT
        {
            self.doubtful.extend([line, "\n"]);
            self.doubtful_points += 1;
        }
    }

    fn take_doubtful(&mut self) -> (usize, String) {
        (std::mem::take(&mut self.doubtful_points), std::mem::take(&mut self.doubtful))
    }

    /// The doubtful lines were points if they make up exactly the `expected` count.
    fn count_in_doubtful(&mut self, expected: usize, suite: &mut Suite) {
        let (count, lines) = self.take_doubtful();
        if self.top.points + count == expected {
            for line in lines.lines() {
                self.read_point(0, line, suite);
                self.end_point(suite);
            }
        }
    }

    /// Whether only a bare `ok`, as any tool prints, came before a plan. It counts if no point follows.
    fn may_be_plan_first(&self) -> bool {
        self.top.points == 0 && self.doubtful.lines().all(|line| line == "ok")
    }

    fn awaits_brace(&self, indent: usize) -> bool {
        let mut levels = std::iter::once(&self.top).chain(&self.subtests);
        levels.any(|level| level.indent == indent && level.child_in_braces)
    }

    /// Reads what a point has to say for itself, and says whether the line was that.
    fn diagnostics(&mut self, indent: usize, text: &str, suite: &mut Suite) -> bool {
        let Some(point) = &mut self.point else { return false };
        let mut message = None;
        match self.yaml {
            None if text == "---" && indent > 0 => self.yaml = Some(indent),
            // mocha prints the error without YAML.
            None if indent == 2 && point.status == Status::Failed && !begins_run(text) => {
                point.status = failure_status(text);
                return false;
            }
            None => return false,
            Some(block) if text == "..." && indent == block => self.yaml = None,
            Some(block) => match text.split_once(": ") {
                _ if std::mem::take(&mut self.message_follows) => message = Some(text),
                Some(("error", "|-")) => self.message_follows = true,
                Some(("error" | "message", text)) => message = Some(text),
                Some(("type", "'suite'")) if indent == block => point.is_test = false,
                Some(("duration_ms", _)) => suite.runner = TestRunner::NodeTest,
                _ => {}
            },
        }
        if let Some(message) = message.filter(|_| point.status == Status::Failed) {
            point.status = failure_status(message);
        }
        true
    }

    fn read_point(&mut self, indent: usize, text: &str, suite: &mut Suite) {
        let Some((ok, number, rest)) = point(text) else { return };
        let opened = without_brace(rest);
        let opens_braces = opened.is_some();
        // Subtests may go without numbers below a point that has one.
        self.numbered = number.is_some() && !opens_braces;
        let (name, directive) = split_directive(opened.unwrap_or(rest));
        let excused = directive.starts_with("todo") || (ok && directive.starts_with("skip"));
        let status = match ok {
            _ if excused => Status::Skipped,
            true => Status::Passed,
            false => Status::Failed,
        };
        let children_failed = self.leave(indent, suite);
        let level = self.level(indent, suite);
        level.count(number);
        level.child_in_braces = opens_braces;
        level.failed |= status == Status::Failed;
        level.child = name;
        level.child_not_ok = opens_braces && status == Status::Failed;
        suite.failed_outside_tests |= status == Status::Failed && children_failed == Some(false);

        let path =
            std::iter::once(&self.top).chain(&self.subtests).map(|level| level.child.as_str());
        let mut path: Vec<_> = path.filter(|name| !name.is_empty()).collect();
        let file = if path.len() > 1 && is_script(path[0]) { path.remove(0) } else { "" };
        self.point = Some(Point {
            file: file.to_owned(),
            name: path.join(" > "),
            status,
            indent,
            is_test: !opens_braces && children_failed.is_none(),
        });
        if !opens_braces {
            self.level(indent, suite).child.clear();
        }
    }

    fn end_point(&mut self, suite: &mut Suite) {
        let Some(point) = self.point.take().filter(|point| point.is_test) else { return };
        let may_be_file = suite.runner == TestRunner::NodeTest || point.status.is_failure();
        if point.indent == 0 && may_be_file && is_script(&point.name) {
            add_node_entry(suite, &point.name, point.status);
        } else if point.name.is_empty() && !point.status.is_failure() {
            // A failure stays unnamed, or one on the base would excuse any other.
            suite.add(suite.id("", UNDESCRIBED), point.status);
        } else {
            add_unless_hook(suite, &point.file, &point.name, point.status);
        }
    }

    /// Closes the subtests below `indent`. If there were any, says whether one of them failed.
    fn leave(&mut self, indent: usize, suite: &mut Suite) -> Option<bool> {
        let inside = self.subtests.partition_point(|level| level.indent <= indent);
        let closed = self.subtests.drain(inside..).map(|level| {
            level.close(suite);
            level.failed
        });
        closed.reduce(|any, failed| any || failed)
    }

    fn level(&mut self, indent: usize, suite: &mut Suite) -> &mut Level {
        self.leave(indent, suite);
        if indent > self.subtests.last().map_or(0, |level| level.indent) {
            if self.subtests.len() < DEPTH_LIMIT {
                self.subtests.push(Level { indent, ..Level::default() });
            } else {
                suite.cut_short = true;
            }
        }
        self.subtests.last_mut().unwrap_or(&mut self.top)
    }
}

fn begins_run(line: &str) -> bool {
    is_version(line)
        || is_bail_out(line)
        || line.starts_with("# Subtest: ")
        || plan(line).is_some()
        || point(line).is_some_and(|(_, number, _)| number.is_some())
}

fn is_version(line: &str) -> bool {
    line.starts_with("TAP version ") || line.starts_with("TAP Version ")
}

fn is_bail_out(text: &str) -> bool {
    text.get(.."Bail out!".len()).is_some_and(|start| start.eq_ignore_ascii_case("Bail out!"))
}

/// The description of a point whose subtests follow in braces. A time may follow the brace.
fn without_brace(description: &str) -> Option<&str> {
    description.strip_suffix(" {").or_else(|| Some(description.split_once(" { # time=")?.0))
}

fn plan(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("1..")?;
    number(rest.split_once(" #").map_or(rest, |(count, _)| count))
}

/// Whether a point is ok, its number, and its description with the space before it.
fn point(text: &str) -> Option<(bool, Option<usize>, &str)> {
    let (ok, text) = text.strip_prefix("not ").map_or((true, text), |text| (false, text));
    let rest = text.strip_prefix("ok").filter(|rest| rest.is_empty() || rest.starts_with(' '))?;
    let end = rest.bytes().skip(1).position(|byte| byte == b' ').map_or(rest.len(), |at| at + 1);
    let number = number(rest[..end].trim_start());
    let rest = if number.is_some() { &rest[end..] } else { rest };
    Some((
        ok,
        number,
        rest.strip_prefix(" -").filter(|r| r.is_empty() || r.starts_with(' ')).unwrap_or(rest),
    ))
}

/// A description, and its directive in lower case. mocha leaves a `#` in a title unescaped.
fn split_directive(text: &str) -> (String, String) {
    let lower = text.to_ascii_lowercase();
    let directive_at = |(at, _): (usize, &str)| {
        let directive = lower[at + 2..].trim_start();
        ["skip", "todo", "time="]
            .iter()
            .any(|word| directive.starts_with(word))
            .then_some((at, directive))
    };
    let (end, directive) =
        lower.match_indices(" #").find_map(directive_at).unwrap_or((text.len(), ""));
    (name_of(text[..end].trim()), directive.to_owned())
}

/// A description as a name that is the same in each run.
fn name_of(description: &str) -> String {
    let name = MEASURED_TIME.replace_all(description, "N$1");
    name.replace("\\#", "#").replace("\\\\", "\\")
}
