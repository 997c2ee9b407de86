//! Whether an execution shows tests passing. The tree is not looked at here.

use std::path::{Component, Path, PathBuf};

use super::{CommandLine, Execution};
use crate::error::wording::{count, some_of};
use crate::error::{Code, Problem};
use crate::process::Ending;
use crate::results::Outcome;
use crate::syntax::shell::{self, Analysis, Step, TestStatus};

impl Execution {
    /// Everything that keeps it from being a pass of the tests in `root`.
    pub(crate) fn objections(&self, root: &Path) -> Vec<Problem> {
        let (command, analysis) = (&self.command, shell::analyze(self.command.as_str()));
        let mut problems = Vec::from_iter(objection_to_text(command, &analysis));
        if self.node.is_some() {
            // A node has a shell of its own, such as `bash -o pipefail`, and its results decide.
            problems.retain(|problem| problem.code != Code::MaskedStatus);
        }
        if let Some(dir) = foreign_dir(&analysis, root, &self.cwd) {
            let message =
                format!("{command} runs its tests in {}, outside the root", dir.display());
            problems.push(
                Problem::new(Code::CommandMismatch, message).hint("run this project's tests"),
            );
        }
        if !self.ending.is_success() {
            problems
                .push(Problem::new(Code::ExecutionFailed, format!("{command} {}", self.ending)));
        }
        if analysis.status != TestStatus::NoTests {
            let hint =
                "a pipe may have cut the results: drop it, or keep them whole with `| tee FILE |`";
            let may_be_cut =
                |code| command.has_pipe() && [Code::NoTests, Code::TestsIncomplete].contains(&code);
            problems.extend(self.objection_to_results().map(|problem| {
                if may_be_cut(problem.code) && self.tests.recited_from.is_none() {
                    problem.hint(hint)
                } else {
                    problem
                }
            }));
        }
        problems
    }

    /// A warning if something crashed after its tests had passed.
    pub(crate) fn late_crash(&self) -> Option<Problem> {
        let message = format!("{} printed a traceback after its tests had passed", self.command);
        self.late_traceback.then(|| Problem::new(Code::TracebackAfterTests, message))
    }

    /// Whether it ran tests in `root` that failed, did not load or crashed.
    pub(super) fn shows_a_failure(&self, root: &Path) -> bool {
        let has_failed = match self.tests.outcome {
            Outcome::Fail | Outcome::BuildError => true,
            Outcome::Incomplete => !self.ending.is_success() && self.ending != Ending::Timeout,
            Outcome::Pass | Outcome::NoTests | Outcome::Unreadable => false,
        };
        has_failed
            && self.ran_tests()
            && foreign_dir(&shell::analyze(self.command.as_str()), root, &self.cwd).is_none()
    }

    /// Whether its output holds a test runner's results, good or bad, that it can have produced.
    pub(crate) fn ran_tests(&self) -> bool {
        self.tests.outcome != Outcome::Unreadable
            && shell::analyze(self.command.as_str()).status != TestStatus::NoTests
    }

    /// Whether someone could take it for a test run.
    pub(crate) fn looks_like_tests(&self) -> bool {
        let steps = || shell::analyze(self.command.as_str()).steps;
        self.tests.outcome != Outcome::Unreadable || steps().iter().any(Step::is_test)
    }

    /// Whether a test is known to have failed in it.
    pub(super) fn failed_tests(&self) -> bool {
        self.tests.counts.failed > 0 && self.ran_tests()
    }

    /// Whether `other` ran the same command in the same folder. Two nodes may share a command and
    /// differ in their variables, so a node's run repeats only its own.
    pub(super) fn is_repeated_by(&self, other: &Self) -> bool {
        self.cwd == other.cwd
            && self.command.is_same(&other.command)
            && (other.node.is_none() || other.node == self.node)
    }

    fn objection_to_results(&self) -> Option<Problem> {
        let (command, tests, exited_0) = (&self.command, &self.tests, self.ending.is_success());
        let problem = |code, what: &str| Some(Problem::new(code, format!("{command} {what}")));
        match tests.outcome {
            Outcome::Pass => {
                let source = tests.recited_from.as_ref()?;
                problem(
                    Code::NoTests,
                    &format!("prints results from {source}, which no test of its own produced"),
                )
                .map(|it| it.hint("run the tests alone, and print nothing beside them"))
            }
            Outcome::Fail if tests.counts.failed > 0 => {
                let names = some_of(&tests.failures);
                let colon = if names.is_empty() { "" } else { ": " };
                let failed = count(tests.counts.failed, "failed test");
                problem(Code::TestsFailed, &format!("shows {failed}{colon}{names}"))
            }
            // The status has said all that is known.
            Outcome::Fail | Outcome::Unreadable if !exited_0 => None,
            Outcome::Fail => problem(Code::TestsFailed, "shows a failure outside any test"),
            Outcome::BuildError => problem(Code::TestsFailed, "could not build or load its tests"),
            Outcome::Incomplete => problem(Code::TestsIncomplete, "ended before its tests did"),
            Outcome::NoTests => problem(Code::NoTests, &format!("ran no test ({})", tests.counts)),
            Outcome::Unreadable => {
                let hint = tests.hint.as_deref().unwrap_or(Code::ResultsUnreadable.remedy());
                problem(Code::NoTests, "printed no count of passed tests").map(|it| it.hint(hint))
            }
        }
    }
}

/// What is wrong with a command before it has run.
pub(super) fn objection_to_text(command: &CommandLine, analysis: &Analysis) -> Option<Problem> {
    match analysis.status {
        TestStatus::Keeps | TestStatus::Unknown => None,
        TestStatus::Masks => {
            let message = format!("{command} can exit 0 although its tests fail or never run");
            let hint = "let the tests decide the status: drop what follows them, join steps with `&&`, \
                        or put `set -o pipefail;` before a pipe";
            Some(Problem::new(Code::MaskedStatus, message).hint(hint))
        }
        TestStatus::NoTests => Some(
            Problem::new(Code::NoTests, format!("{command} cannot run a test, whatever it prints"))
                .hint("cite a command that runs the tests"),
        ),
    }
}

/// The folder outside `root` in which the command runs its tests, if it runs none inside.
fn foreign_dir(analysis: &Analysis, root: &Path, cwd: &str) -> Option<PathBuf> {
    let mut foreign = None;
    let has_runner = analysis.steps.iter().any(Step::is_test);
    for step in analysis.steps.iter().filter(|step| step.is_test() || !has_runner) {
        if let Step::Test { command, dir } | Step::Opaque { command, dir } = step {
            let dir = root.join(cwd).join(dir.as_ref()?);
            let dir = dir.canonicalize().unwrap_or_else(|_| without_parents(&dir));
            // A runner may be started elsewhere and reach in: by a path, or as a workspace's does.
            let mut paths = command.split([' ', '=']).map(|word| without_parents(&dir.join(word)));
            if dir.starts_with(root)
                || root.starts_with(&dir) && dir.join(".git").exists()
                || paths.any(|path| path.starts_with(root))
            {
                return None;
            }
            foreign = Some(dir);
        }
    }
    foreign
}

fn without_parents(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

#[cfg(test)]
mod tests;
