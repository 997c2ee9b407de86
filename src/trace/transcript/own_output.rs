//! What proofgate's own commands say of the tests that they ran.

use std::sync::LazyLock;

use regex::Regex;

use crate::trace::call::TestResult;

/// What the output of `run`, `closeout` or `certify` shows. It quotes a runner only in parts.
pub(super) struct PlanRun {
    pub(super) failed_tests: usize,
    /// A failure was let through, so exit 0 does not mean that every test passed.
    has_waiver: bool,
    /// No node ran and passed, as when the change affects none.
    proved_nothing: bool,
}

impl PlanRun {
    pub(super) fn read(output: &str) -> Self {
        static FAILED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^\S+  +(?:[a-z ]+; )?(\d+) tests? failed, \d+ passed")
                .expect("a valid pattern")
        });
        let failures = FAILED.captures_iter(output).filter_map(|line| line[1].parse().ok());
        let reasons = output.lines().rev().find_map(|line| line.strip_prefix("passed: "));
        let counts = output.split_once("\"counts\":").and_then(|(_, rest)| rest.split('}').next());
        Self {
            failed_tests: failures.fold(0, usize::saturating_add),
            has_waiver: reasons.is_some_and(|reasons| reasons.contains("waived")),
            proved_nothing: reasons.is_some_and(|reasons| reasons.contains("no check ran"))
                || counts.is_some_and(|counts| !counts.contains("proved")),
        }
    }

    /// `status` is the command's own, if that is known.
    pub(super) fn result(&self, status: Option<i64>) -> Option<TestResult> {
        match status {
            Some(0) if self.has_waiver || self.failed_tests > 0 => None,
            Some(0) if self.proved_nothing => Some(TestResult::Empty),
            Some(0) => Some(TestResult::Passed),
            _ if self.failed_tests > 0 => Some(TestResult::Failed),
            Some(1) => Some(TestResult::Failed),
            Some(2 | 126 | 127) => Some(TestResult::Empty),
            _ => None,
        }
    }
}

/// Whether `command`, a step that runs tests, proves a plan.
pub(super) fn proves_a_plan(command: &str) -> bool {
    command.split(' ').next().is_some_and(|path| path.rsplit('/').next() == Some("proofgate"))
}

/// Whether `command` ends with `proofgate exec` saying that tests passed. It has read the results
/// itself, also those of a script or a report, and warns if they are no pass.
pub(super) fn exec_saw_a_pass(command: &str, output: &str) -> bool {
    static EXEC: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\bproofgate\b.*\bexec\b").expect("a valid pattern"));
    static PASS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[0-9a-f]{12} exited 0: [1-9]\d* passed").expect("a valid pattern")
    });
    let mut said = output.lines().filter_map(|line| line.strip_prefix("proofgate: execution "));
    EXEC.is_match(command)
        && said.next_back().is_some_and(|line| PASS.is_match(line) && !line.contains("failed"))
        && !output.lines().any(|line| line.starts_with("warning["))
}
