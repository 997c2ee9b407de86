//! The test runners and formats that can be read.

use std::fmt;

use super::formats::{self, FORMATS};
use super::reports::{self, ReportedCase};
use super::suite::Suite;
use crate::conventions::KnownRunner;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TestRunner {
    Pytest,
    Unittest,
    CargoTest,
    Nextest,
    GoTest,
    Jest,
    Vitest,
    Mocha,
    NodeTest,
    Uvu,
    /// TAP from any other producer.
    Tap,
    /// JUnit XML from any other producer.
    Junit,
    /// The report of `dotnet test`.
    Trx,
}

/// What is known about a runner, beside the parser of its console output.
pub(super) struct RunnerProfile {
    pub(super) name: &'static str,
    /// Its row among the runners. `None` for a format that many runners write.
    pub(super) known: Option<&'static KnownRunner>,
    /// What makes it count and name every test.
    pub(super) flag_hint: &'static str,
    /// What starts the line that opens its account of one failure.
    pub(super) failure_heading: Option<&'static str>,
    /// Whether in this run its tests can print before its own first recognisable line.
    pub(super) prints_before_it_shows: fn(&Suite) -> bool,
    /// What it calls the outermost suite of its JUnit report.
    pub(super) report_names: &'static [&'static str],
    /// Adds a `<testcase>` of that report, given the names of the `<testsuite>` elements around it.
    pub(super) add_case: fn(&ReportedCase, &[&str], &mut Suite),
}

impl RunnerProfile {
    /// A producer of JUnit XML with no habits of its own. Other profiles state how they differ.
    pub(super) const PLAIN: Self = Self {
        name: "JUnit",
        known: None,
        flag_hint: "make the runner write a named <testcase> for every test",
        failure_heading: None,
        prints_before_it_shows: |_| false,
        report_names: &[],
        add_case: ReportedCase::add_plainly,
    };
}

impl TestRunner {
    pub(super) fn profile(self) -> &'static RunnerProfile {
        match self {
            Self::Pytest => &formats::pytest::PROFILE,
            Self::Unittest => &formats::unittest::PROFILE,
            Self::CargoTest => &formats::cargo::PROFILE,
            Self::Nextest => &formats::nextest::PROFILE,
            Self::GoTest => &formats::go::PROFILE,
            Self::Jest => &formats::jest::PROFILE,
            Self::Vitest => &formats::vitest::PROFILE,
            Self::Mocha => &formats::mocha::PROFILE,
            Self::NodeTest => &formats::node::PROFILE,
            Self::Uvu => &formats::uvu::PROFILE,
            Self::Tap => &formats::tap::PROFILE,
            Self::Junit => &RunnerProfile::PLAIN,
            Self::Trx => &reports::TRX_PROFILE,
        }
    }

    /// The runner that one simple command starts.
    pub(super) fn started_by(command: &str) -> Option<Self> {
        let words: Vec<_> = command.split_whitespace().collect();
        let (program, arguments) = match words.as_slice() {
            [_python, "-m", module, arguments @ ..] => (*module, arguments),
            [path, arguments @ ..] => (path.rsplit('/').next()?, arguments),
            [] => return None,
        };
        let known = KnownRunner::started_by(program, arguments)?;
        let runners = FORMATS.iter().map(|format| format.runner);
        runners.chain([Self::Trx]).find(|runner| runner.profile().known == Some(known))
    }

    /// The extensions of the source files that it runs. Empty where any runner may be behind a format.
    pub(crate) fn source_extensions(self) -> &'static [&'static str] {
        self.profile().known.map_or(&[], |known| known.extensions)
    }

    /// The runner that gives a suite of its JUnit report this name.
    pub(super) fn of_report(name: &str) -> Option<Self> {
        let mut runners = FORMATS.iter().map(|format| format.runner);
        runners.find(|runner| runner.profile().report_names.contains(&name))
    }
}

impl fmt::Display for TestRunner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.profile().name)
    }
}
