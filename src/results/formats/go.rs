//! `go test`: plain, `-v` and `-json`.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::{LineKind, Parser, without_time};
use crate::conventions;
use crate::results::runner::RunnerProfile;
use crate::results::suite::Suite;
use crate::results::{Gap, Status, Test};

pub(in crate::results) const PROFILE: RunnerProfile = RunnerProfile {
    name: "go test",
    known: Some(&conventions::GO_TEST),
    flag_hint: "add `-json -count=1` to `go test`",
    ..RunnerProfile::PLAIN
};

/// Packages whose JSON events may be interleaved.
const OPEN_PACKAGE_LIMIT: usize = 256;

/// One package's test binary.
#[derive(Default)]
struct Package {
    running: usize,
    failures: usize,
    /// It printed the `PASS` or `FAIL` that follows its last test.
    concluded: bool,
    /// Go printed `ok` for it, which it does only for a package that has a test binary.
    called_ok: bool,
    cached: bool,
    /// The binary exited with 0 in the middle of a test.
    exited: bool,
}

impl Package {
    fn start(&mut self, test: &str) {
        // A benchmark starts like a test and gets no result.
        self.running += usize::from(!test.starts_with("Benchmark"));
    }

    fn result(&mut self, status: Status) {
        self.running = self.running.saturating_sub(1);
        self.failures += usize::from(status == Status::Failed);
    }

    fn end(&self, ok: bool, suite: &mut Suite) {
        suite.cut_short |= self.running > 0 || !(ok || self.concluded);
        suite.failed_outside_tests |= !ok && self.failures == 0;
        // A replay says nothing about this run.
        suite.uncounted |= self.cached;
    }
}

/// Plain and `-v` output, a package at a time.
#[derive(Default)]
pub(super) struct GoText {
    package: Package,
    verbose: bool,
}

impl Parser for GoText {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        if suite.ended {
            return LineKind::Over;
        }
        if let Some(test) = line.strip_prefix("=== RUN   ") {
            self.package.start(test);
            self.verbose = true;
            return LineKind::Banner;
        }
        if let Some((test, status)) = result_line(line) {
            self.package.result(status);
            self.package.concluded = false;
            suite.add(suite.id("", test), status);
            return LineKind::Progress;
        }
        if let Some((verdict @ ("ok  \t" | "FAIL\t" | "?   \t"), rest)) = line.split_at_checked(5) {
            self.end(verdict, rest, suite);
            return LineKind::Summary;
        }
        self.package.concluded |= line == "PASS" || line == "FAIL";
        LineKind::Pass
    }

    fn finish(&mut self, suite: &mut Suite) {
        // A test binary that is run directly prints no line for its package.
        suite.ended |= self.package.concluded && self.package.running == 0;
        skip_hollow_parents(suite);
    }
}

impl GoText {
    fn end(&mut self, verdict: &str, rest: &str, suite: &mut Suite) {
        let name = rest.split(['\t', ' ']).next().unwrap_or_default();
        if did_not_build(rest) {
            return suite.add_unloaded(name);
        }
        let ok = verdict != "FAIL\t";
        let empty = verdict == "?   \t" || rest.ends_with("[no tests to run]");
        self.package.cached = rest.contains("\t(cached)") && !empty;
        self.package.end(ok, suite);
        suite.uncounted |= !self.verbose && !empty;
        suite.move_to(name);
    }
}

/// The parts of `--- PASS: TestA (0.00s)`, which may follow a test's unfinished line.
fn result_line(line: &str) -> Option<(&str, Status)> {
    if line.starts_with('{') {
        return None;
    }
    let (_, result) = without_time(line)?.rsplit_once("--- ")?;
    let (word, test) = result.split_once(": ")?;
    Some((test, status(&word.to_ascii_lowercase())?))
}

fn status(action: &str) -> Option<Status> {
    match action {
        "pass" => Some(Status::Passed),
        "fail" => Some(Status::Failed),
        "skip" => Some(Status::Skipped),
        _ => None,
    }
}

fn did_not_build(line: &str) -> bool {
    line.ends_with(" [build failed]") || line.ends_with(" [setup failed]")
}

/// `-json` output, until every package that began has ended.
#[derive(Default)]
pub(super) struct Json {
    open: HashMap<String, Package>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(in crate::results) struct GoEvent<'a> {
    pub(in crate::results) action: &'a str,
    #[serde(default)]
    pub(in crate::results) package: &'a str,
    #[serde(default, borrow)]
    pub(in crate::results) test: Cow<'a, str>,
    #[serde(default, borrow)]
    pub(in crate::results) output: Cow<'a, str>,
}

impl<'a> GoEvent<'a> {
    pub(in crate::results) fn parse(line: &'a str) -> Option<Self> {
        let may_be_one = line.starts_with("{\"") && line.contains("\"Action\":");
        may_be_one.then(|| serde_json::from_str(line).ok())?
    }
}

impl Parser for Json {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind {
        if suite.ended {
            return LineKind::Over;
        }
        let Some(event) = GoEvent::parse(line) else { return LineKind::Pass };
        suite.build_failed |= event.action == "build-fail";
        if event.action.starts_with("build-") {
            return LineKind::Pass;
        }
        if !self.open.contains_key(event.package) {
            if self.open.len() == OPEN_PACKAGE_LIMIT {
                suite.cut_short = true;
                return LineKind::Progress;
            }
            self.open.insert(event.package.to_owned(), Package::default());
        }
        self.event(&event, suite);
        if self.open.is_empty() { LineKind::Summary } else { LineKind::Progress }
    }

    fn finish(&mut self, suite: &mut Suite) {
        skip_hollow_parents(suite);
    }
}

impl Json {
    fn event(&mut self, event: &GoEvent, suite: &mut Suite) {
        let Some(package) = self.open.get_mut(event.package) else { return };
        let output = event.output.trim_end();
        match (status(event.action), event.test.is_empty()) {
            (Some(status), false) => {
                if !package.exited {
                    package.result(status);
                    suite.add(suite.id(event.package, &event.test), status);
                }
            }
            (Some(status), true) => {
                if suite.status(&suite.id("", event.package)).is_none() {
                    package.end(status != Status::Failed, suite);
                    if package.called_ok && !package.concluded {
                        suite.cut_by(never_concluded(event.package));
                    }
                }
                self.open.remove(event.package);
            }
            (None, false) if event.action == "run" => package.start(&event.test),

            (None, false) => {
                // When a test exits with 0, Go takes the package's `ok` for that test's pass.
                package.exited = output
                    .strip_prefix("ok  \t")
                    .is_some_and(|rest| rest.starts_with(event.package));
            }
            (None, true) if did_not_build(output) => suite.add_unloaded(event.package),
            (None, true) => {
                // Older versions of Go join it to a line that `TestMain` left unfinished.
                package.concluded |= output.ends_with("PASS") || output == "FAIL";
                package.called_ok |= output.starts_with("ok  \t");
                package.cached |= output.starts_with("ok  \t")
                    && output.contains("\t(cached)")
                    && !output.ends_with("[no tests to run]");
            }
        }
    }
}

/// Go calls a package `ok` whenever its binary exits with 0.
fn never_concluded(package: &str) -> Gap {
    Gap {
        what: format!("the tests of {package} exited without running to their end"),
        remedy: "let its `TestMain` call `m.Run()`, and use `t.Skip` for tests that cannot run here",
    }
}

/// Go passes a test whose subtests were all skipped.
fn skip_hollow_parents(suite: &mut Suite) {
    type Key<'a> = (Option<&'a str>, &'a str);
    fn key(test: &Test) -> Key<'_> {
        (test.id.suite(), test.id.name())
    }
    fn parents(test: &Test) -> impl Iterator<Item = Key<'_>> {
        let (package, name) = key(test);
        name.match_indices('/').take(16).map(move |(at, _)| (package, &name[..at]))
    }
    let (skipped, ran): (Vec<_>, Vec<_>) =
        suite.tests.iter().partition(|test| test.status == Status::Skipped);
    let mut hollow: HashSet<Key> = skipped.into_iter().flat_map(parents).collect();
    let leaves: Vec<_> = ran.into_iter().filter(|test| !hollow.contains(&key(test))).collect();
    for parent in leaves.into_iter().flat_map(parents) {
        hollow.remove(&parent);
    }
    let is_hollow = |test: &Test| test.status == Status::Passed && hollow.contains(&key(test));
    let places: Vec<_> = (0..suite.tests.len()).filter(|&at| is_hollow(&suite.tests[at])).collect();
    places.into_iter().for_each(|place| suite.set_status(place, Status::Skipped));
}
