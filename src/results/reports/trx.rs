//! One TRX document, as `dotnet test` writes it for MSTest, NUnit and xUnit.

use std::collections::HashMap;
use std::sync::Arc;

use quick_xml::events::BytesStart;

use super::xml::{ReportFormat, attribute};
use crate::conventions;
use crate::results::runner::RunnerProfile;
use crate::results::suite::{NameContext, Suite, TEST_OVERHEAD};
use crate::results::{Status, TestRunner};

pub(in crate::results) const PROFILE: RunnerProfile = RunnerProfile {
    name: "TRX",
    known: Some(&conventions::DOTNET_TEST),
    flag_hint: "add `--logger trx --results-directory $PROOFGATE_REPORT` to `dotnet test`",
    ..RunnerProfile::PLAIN
};

pub(super) struct TrxDocument {
    suite: Suite,
    names: Arc<NameContext>,
    /// A test with data rows holds a result for each row.
    open: Vec<TrxResult>,
    /// Kept to the end, since the definitions that name their classes may come later.
    results: Vec<TrxResult>,
    /// Every result, also those that only hold others.
    listed: usize,
    /// The total in the summary, which older writers put before the results.
    declared: usize,
    /// The id of the `<UnitTest>` being read.
    definition: String,
    classes: HashMap<String, String>,
    in_run_info: bool,
    has_summary: bool,
    claims_failure: bool,
}

struct TrxResult {
    definition: String,
    name: String,
    status: Status,
    has_rows: bool,
}

impl TrxDocument {
    pub(super) fn new(names: &Arc<NameContext>) -> Self {
        Self {
            suite: Suite::new(TestRunner::Trx, names),
            names: Arc::clone(names),
            open: Vec::new(),
            results: Vec::new(),
            listed: 0,
            declared: 0,
            definition: String::new(),
            classes: HashMap::new(),
            in_run_info: false,
            has_summary: false,
            claims_failure: false,
        }
    }

    fn open_result(&mut self, tag: &BytesStart) {
        let status = match attribute(tag, "outcome").as_str() {
            "Passed" | "Warning" => Status::Passed,
            // `Error` is the schema's default, so a writer may leave it out.
            "Failed" | "Error" | "Timeout" | "" => Status::Failed,
            "NotExecuted" | "Inconclusive" | "NotRunnable" => Status::Skipped,
            _ => {
                self.suite.cut_short = true;
                Status::Skipped
            }
        };
        if let Some(parent) = self.open.last_mut() {
            parent.has_rows = true;
        }
        self.listed += 1;
        let (mut definition, mut name) = (attribute(tag, "testId"), attribute(tag, "testName"));
        if !self.names.afford(TEST_OVERHEAD + definition.len() + name.len()) {
            (definition, name) = Default::default();
        }
        self.open.push(TrxResult { definition, name, status, has_rows: false });
    }

    fn close_result(&mut self) {
        match self.open.pop() {
            Some(result) if result.has_rows => self.claims_failure |= result.status.is_failure(),
            Some(result) if result.name.is_empty() => *self.suite.counts.of(result.status) += 1,
            result => self.results.extend(result),
        }
    }

    fn define_class(&mut self, tag: &BytesStart) {
        // Older writers add the assembly after a comma.
        let class = attribute(tag, "className");
        let class = class.split(", ").next().unwrap_or_default();
        if self.names.afford(TEST_OVERHEAD + self.definition.len() + class.len()) {
            self.classes.insert(std::mem::take(&mut self.definition), class.to_owned());
        }
    }
}

impl ReportFormat for TrxDocument {
    fn open(&mut self, element: &str, tag: &BytesStart) {
        let count = |key| attribute(tag, key).parse::<usize>().unwrap_or_default();
        match element {
            "UnitTestResult" | "TestResultAggregation" => self.open_result(tag),
            "UnitTest" => self.definition = attribute(tag, "id"),
            "TestMethod" => self.define_class(tag),
            "RunInfo" => self.in_run_info = true,
            "ResultSummary" => {
                self.has_summary = true;
                match attribute(tag, "outcome").as_str() {
                    "Completed" | "Passed" | "Warning" | "Inconclusive" | "NotExecuted" => {}
                    "Failed" | "Error" => self.claims_failure = true,
                    _ => self.suite.cut_short = true,
                }
            }
            "Counters" => {
                self.claims_failure |= count("failed") > 0 || count("error") > 0;
                self.declared = count("total");
            }
            _ => {}
        }
    }

    fn close(&mut self, element: &str) {
        match element {
            "UnitTestResult" | "TestResultAggregation" => self.close_result(),
            "RunInfo" => self.in_run_info = false,
            _ => {}
        }
    }

    fn text(&mut self, text: &str) {
        // A crash of the test host leaves a whole report of the tests before it.
        self.suite.cut_short |= self.in_run_info && text.contains("test run was aborted");
    }

    fn finish(self: Box<Self>, is_cut: bool) -> Suite {
        let mut suite = self.suite;
        for result in &self.results {
            let class = self.classes.get(&result.definition).map_or("", String::as_str);
            // xUnit puts the class in the name, and MSTest does not.
            let own_name = result.name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.'));
            suite.add(suite.id(class, own_name.unwrap_or(&result.name)), result.status);
        }
        suite.cut_short |= is_cut || !self.has_summary || self.declared > self.listed;
        suite.failed_outside_tests |= self.claims_failure && suite.counts.failed == 0;
        suite
    }
}
