//! One JUnit document.

use std::sync::Arc;

use quick_xml::events::BytesStart;

use super::bun;
use super::case::ReportedCase;
use super::xml::{ReportFormat, attribute};
use crate::results::suite::{NameContext, Suite};
use crate::results::{Counts, TestRunner};

pub(super) struct JunitDocument {
    suite: Suite,
    groups: Vec<SuiteElement>,
    case: Option<ReportedCase>,
    cases: usize,
    /// Some total has more failures than the attempts below it explain.
    claims_failure: bool,
    /// For each open `<testsuites>` or `<testsuite>`: its failures, and `flaky_attempts` before it.
    totals: Vec<(usize, usize)>,
    /// The failed attempts of tests that then passed, which Surefire counts as failures.
    flaky_attempts: usize,
    shows_failure: bool,
    /// node's own count of passes, from a comment.
    node_passes: Option<usize>,
    is_from_bun: bool,
}

/// A `<testsuite>`.
struct SuiteElement {
    name: String,
    declares_cases: bool,
    cases_before: usize,
}

impl JunitDocument {
    pub(super) fn new(names: &Arc<NameContext>) -> Self {
        Self {
            suite: Suite::new(TestRunner::Junit, names),
            groups: Vec::new(),
            case: None,
            cases: 0,
            claims_failure: false,
            totals: Vec::new(),
            flaky_attempts: 0,
            shows_failure: false,
            node_passes: None,
            is_from_bun: false,
        }
    }

    fn open_group(&mut self, element: &str, tag: &BytesStart) {
        let count = |key| attribute(tag, key).parse::<usize>().unwrap_or_default();
        let name = attribute(tag, "name");
        let failures = count("failures").saturating_add(count("errors"));
        self.totals.push((failures, self.flaky_attempts));
        if self.suite.runner == TestRunner::Junit && self.cases == 0 {
            self.suite.runner = TestRunner::of_report(&name).unwrap_or(TestRunner::Junit);
        }
        self.is_from_bun |= element == "testsuites" && name == "bun test";
        if element == "testsuite" {
            self.groups.push(SuiteElement {
                name,
                declares_cases: count("tests") > 0,
                cases_before: self.cases,
            });
        }
    }
}

impl ReportFormat for JunitDocument {
    fn open(&mut self, element: &str, tag: &BytesStart) {
        self.shows_failure |= element == "failure" || element == "error";
        match (&mut self.case, element) {
            (Some(case), _) => {
                self.flaky_attempts +=
                    usize::from(matches!(element, "flakyFailure" | "flakyError"));
                case.open(element, tag);
            }
            (None, "testcase") => self.case = Some(ReportedCase::new(tag)),
            (None, "failure" | "error") => self.suite.failed_outside_tests = true,
            (None, "testsuite" | "testsuites") => self.open_group(element, tag),
            (None, _) => {}
        }
    }

    fn comment(&mut self, text: &str) {
        match text.split_once(' ').and_then(|(label, count)| Some((label, count.parse().ok()?))) {
            Some(("pass", count)) => self.node_passes = Some(count),
            Some(("fail" | "cancelled", 1..)) => self.claims_failure = true,
            _ => {}
        }
    }

    fn close(&mut self, element: &str) {
        if self.case.is_none()
            && matches!(element, "testsuite" | "testsuites")
            && let Some((failures, attempts_before)) = self.totals.pop()
        {
            self.claims_failure |= failures > self.flaky_attempts - attempts_before;
        }
        if element == "testcase"
            && let Some(case) = self.case.take()
        {
            self.cases += 1;
            let groups: Vec<_> = self.groups.iter().map(|group| group.name.as_str()).collect();
            if self.is_from_bun {
                let is_first =
                    self.groups.first().is_some_and(|it| it.cases_before + 1 == self.cases);
                bun::add_case(&case, &groups, is_first, &mut self.suite);
            } else {
                case.add_to(&mut self.suite, &groups);
            }
        } else if let Some(case) = &mut self.case {
            case.close();
        } else if element == "testsuite"
            && let Some(group) = self.groups.pop()
        {
            // `tests=` may count assertions, attempts or subtests, so it says only that there were some.
            let missing = group.declares_cases && self.cases == group.cases_before;
            self.suite.cut_short |= missing && self.suite.runner == TestRunner::Junit;
        }
    }

    fn text(&mut self, text: &str) {
        if let Some(case) = &mut self.case {
            case.text(text);
        }
    }

    fn finish(mut self: Box<Self>, is_cut: bool) -> Suite {
        let suite = &mut self.suite;
        if let Some(case) = self.case.take().filter(ReportedCase::failed) {
            case.add_to(suite, &[]);
        }
        suite.cut_short |= is_cut;
        suite.failed_outside_tests |=
            self.claims_failure && !self.shows_failure && !suite.cut_short;
        // node writes a group without tests as a case that passed.
        if let Some(passes) = self.node_passes {
            suite.summary =
                Some(Counts { passed: suite.counts.passed.min(passes), ..suite.counts });
        }
        self.suite
    }
}
