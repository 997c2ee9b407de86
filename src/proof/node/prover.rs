//! One node while it is being proved: runs its commands in the lab, and records them.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Instant;

use crate::conventions::installed_folder;
use crate::error::wording::{count, some_of};
use crate::error::{Code, Error, Problem, Result};
use crate::lab::{
    ALLOW_PROGRAMS, Caveat, CopyUsed, CoverageOutput, Job, JobKind, LOAD_FROM_THE_COPY, Log,
    Protection, Refusal, Trial, Tried, Unusable, Variant,
};
use crate::os::Confiner;
use crate::plan::Node;
use crate::process::{Ending, Runner};
use crate::proof::context::{ProofRequest, RunContext};
use crate::proof::delta::Delta;
use crate::proof::delta::base_list::BaseList;
use crate::proof::rules::is_flaky;
use crate::proof::rules::suite::Compared;
use crate::proof::rules::{Observed, ran_to_its_end};
use crate::proof::{
    BaselineStanding, CommandRecord, Event, FailureAge, NodeReport, Objection, ProofStep, Verdict,
};
use crate::results::{Test, TestId};
use crate::review::Finding;

/// Why proving a node ends early: its verdict is in, or proofgate cannot go on.
pub(crate) enum EarlyEnd {
    Objection(Objection),
    Error(Error),
}

impl From<Objection> for EarlyEnd {
    fn from(objection: Objection) -> Self {
        Self::Objection(objection)
    }
}

impl From<Error> for EarlyEnd {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// Keeps an objection as a value, for a caller that weighs it.
pub(crate) fn weigh<T>(outcome: Result<T, EarlyEnd>) -> Result<Result<T, Objection>> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(EarlyEnd::Objection(objection)) => Ok(Err(objection)),
        Err(EarlyEnd::Error(error)) => Err(error),
    }
}

/// All that proving one node found.
pub(crate) struct NodeOutcome {
    pub(crate) report: NodeReport,
    pub(crate) warnings: Vec<Problem>,
    /// Present against a session's baseline, if the node ran.
    pub(crate) standing: Option<BaselineStanding>,
    /// What the change did to the node's tests, if they were reviewed.
    pub(crate) delta: Option<Delta>,
    /// What `--probe` found of the changed lines.
    pub(crate) unnoticed: Vec<Finding>,
    /// What it found of the edited tests.
    pub(crate) weakened: Vec<Finding>,
    /// The tests that failed and passed on the same files.
    pub(crate) flaky: Vec<Finding>,
    /// A test that failed on the base passes now.
    pub(crate) mends_a_test: bool,
    /// The head's whole list of tests, to be stored if the files held still.
    pub(crate) tests: Option<Vec<Test>>,
    /// The node that ran in place of the plan's, if it was split.
    pub(crate) part: Option<Box<Node>>,
}

impl From<NodeReport> for NodeOutcome {
    fn from(report: NodeReport) -> Self {
        let (warnings, standing, delta, unnoticed, flaky, mends_a_test, tests) = Default::default();
        Self {
            report,
            warnings,
            standing,
            delta,
            unnoticed,
            weakened: Vec::new(),
            flaky,
            mends_a_test,
            tests,
            part: None,
        }
    }
}

impl NodeOutcome {
    /// An old failure is not the agent's to mend, and a reviewer may allow a comparison that is missing.
    /// Neither may hide what depends on the node.
    pub(crate) fn frees_dependents(&self) -> bool {
        self.report.verdict.lets_pass()
            || self.report.uncompared.is_some()
            || self.standing.iter().flat_map(|it| &it.failure).any(FailureAge::may_be_old)
    }
}

/// A command that has run.
pub(crate) struct Ran {
    pub(crate) observed: Observed,
    pub(crate) log: Log,
    pub(crate) coverage: Option<CoverageOutput>,
}

impl From<Trial> for Ran {
    fn from(Trial { ending, output, results, log, coverage, .. }: Trial) -> Self {
        Self { observed: Observed { ending, blank: output.is_blank(), results }, log, coverage }
    }
}

/// Says that the run of `step` cannot be believed, because of `caveat`.
pub(crate) fn doubt(step: ProofStep, caveat: &Caveat) -> Objection {
    Objection::new(Code::BaseUnusable, step, format!("{} {caveat}", step.subject()))
        .hint(caveat.remedy())
}

pub(crate) struct NodeProver<'a> {
    pub(crate) context: &'a RunContext<'a>,
    pub(crate) request: &'a ProofRequest<'a>,
    pub(crate) node: &'a Node,
    pub(crate) runner: &'a mut Runner,
    pub(crate) report: NodeReport,
    pub(crate) compared: Compared,
    /// The base's list of tests, once a comparison has been made.
    pub(crate) base: Option<BaseList>,
    pub(crate) delta: Option<Delta>,
    /// The last thing that confinement refused to a run of this node.
    pub(crate) refusal: Option<Refusal>,
    /// The tests that were seen to fail and to pass on the same files.
    pub(crate) flaky: BTreeMap<TestId, Finding>,
    /// Why a failure counts although a retry passed.
    pub(crate) retry_refusal: Option<String>,
    warnings: Vec<Problem>,
}

impl<'a> NodeProver<'a> {
    pub(crate) fn new(context: &'a RunContext<'a>, node: &'a Node, runner: &'a mut Runner) -> Self {
        let report = NodeReport::new(node, Verdict::Proved);
        Self {
            context,
            request: &context.request,
            node,
            runner,
            report,
            compared: Compared::NotAsked,
            base: None,
            delta: None,
            refusal: None,
            flaky: BTreeMap::new(),
            retry_refusal: None,
            warnings: Vec::new(),
        }
    }

    pub(crate) fn finish(self, judged: Result<(), Objection>) -> NodeOutcome {
        let judged = judged.map_err(|objection| self.with_likeliest_remedy(objection));
        let mut mended = self.compared.made().into_iter().flat_map(|it| &it.mended);
        let mends_a_test = mended.any(|test| {
            !is_flaky(self.node.tests.as_ref(), test) && !self.flaky.contains_key(test)
        });
        let mends_a_test =
            mends_a_test || self.base.as_ref().is_some_and(|it| it.awaited_the_change);
        let Self { context, mut report, mut delta, warnings, flaky, retry_refusal, .. } = self;
        if let Some(delta) = &mut delta {
            delta.record_in(&mut report, &context.lab.secrets);
            delta.findings.iter_mut().for_each(|it| it.node = Some(report.id.to_string()));
        }
        if let Err(mut objection) = judged {
            if let Some(why) = retry_refusal
                && objection.blames_a_failure()
            {
                objection.message += &format!("; {why}");
            }
            report.failure_excerpt.take_if(|_| !objection.blames_a_failure());
            report.object(Objection {
                message: context.lab.secrets.mask(&objection.message),
                ..objection
            });
        }
        // Only the output that a reader may need goes into the receipt.
        let blamed = report.objection.as_ref().and_then(|objection| objection.step);
        for command in report.commands.iter_mut().chain(&mut report.review_commands) {
            let is_a_finding = command.step == ProofStep::Negative && command.ending.is_success();
            if command.step != ProofStep::Positive && Some(command.step) != blamed && !is_a_finding
            {
                command.output.result.clear();
            }
        }
        let flaky = flaky.into_values().collect();
        NodeOutcome { delta, flaky, mends_a_test, warnings, ..report.into() }
    }

    /// The node's positive, as `step`.
    pub(crate) fn positive(&self, step: ProofStep) -> Job<'a> {
        let node = self.node;
        let has_tests = node.tests.is_some() || node.red.is_some();
        let kind = if has_tests { JobKind::Tests } else { JobKind::Plain };
        let test_files = node.part.as_ref().map(|part| match step {
            ProofStep::Base | ProofStep::OldTests => part.before.as_str(),
            _ => part.head.as_str(),
        });
        Job {
            node,
            command: &node.positive,
            name: step.name(),
            kind,
            test_files,
            time_limit: None,
            quarantine: None,
        }
    }

    pub(crate) fn negative<'name>(&self, name: &'name str) -> Option<Job<'name>>
    where
        'a: 'name,
    {
        let command = &self.node.negative.as_ref()?.command;
        Some(Job {
            node: self.node,
            command,
            name,
            kind: JobKind::Plain,
            test_files: None,
            time_limit: None,
            quarantine: None,
        })
    }

    pub(crate) fn run_in_place(&mut self, step: ProofStep, job: Job<'_>) -> Result<Ran> {
        (self.context.observer)(Event::Running(&self.node.id, step));
        let trial = self.context.lab.in_place(job, self.runner)?;
        Ok(self.record(step, trial))
    }

    /// Runs `job` on `variant`. It is an objection if the copy was not what the job tested.
    pub(crate) fn run_in_copy(
        &mut self,
        step: ProofStep,
        variant: &Variant,
        job: Job<'_>,
    ) -> Result<(Ran, CopyUsed), EarlyEnd> {
        (self.context.observer)(Event::Running(&self.node.id, step));
        let Tried { edit, setup, mut trials, copy } =
            self.context.lab.on(variant, &[job], self.runner)?;
        self.warn_if_unconfined();
        let edit = edit.map(|trial| self.record(ProofStep::Break, trial).observed.ending);
        let setup = setup.map(|trial| self.record(ProofStep::Setup, trial).observed.ending);
        let ran = trials.pop().map(|trial| self.record(step, trial));
        let objection = match copy {
            Ok(copy) => return Ok((ran.expect("a copy that was used ran its job"), copy)),
            Err(Unusable::NoCopy(error)) => {
                let hint = match &error {
                    Error::Refused(problems) if !problems.is_empty() => &problems[0].hint,
                    _ => "check the free space in TMPDIR, and that the clone is whole",
                };
                Objection::new(
                    Code::BaseUnusable,
                    None,
                    format!("no copy of the project could be made: {error}"),
                )
                .hint(hint)
            }
            Err(Unusable::EditFailed) => self.helper_failed(ProofStep::Break, edit, Code::WrongRed),
            Err(Unusable::SetupFailed) => {
                self.helper_failed(ProofStep::Setup, setup, Code::BaseUnusable)
            }
            Err(Unusable::EditChangedNothing) => Objection::new(
                Code::NeverRed,
                ProofStep::Break,
                "the `break` command changed no file",
            )
            .hint("make it undo the change as the code is now"),
            Err(Unusable::ReadTheHead(files)) => {
                let (subject, files) = (step.subject(), some_of(files));
                let message = format!(
                    "{subject} asked for the checkout's {files}, so it did not test the copy"
                );
                Objection::new(Code::BaseUnusable, step, message).hint(LOAD_FROM_THE_COPY)
            }
        };
        Err(objection.into())
    }

    fn warn_if_unconfined(&mut self) {
        let is_news = !self.warnings.iter().any(|warning| warning.code == Code::NotConfined);
        if is_news && matches!(self.context.lab.protection(), Protection::Unavailable) {
            let message = "this system cannot confine a run in a copy, so it only got a home folder of its own";
            let hint = format!("it needs {}", Confiner::NEEDS);
            self.warn(Problem::new(Code::NotConfined, message).hint(hint));
        }
    }

    /// A command that only prepares the copy has not succeeded.
    fn helper_failed(&self, step: ProofStep, ending: Option<Ending>, reason: Code) -> Objection {
        let ending = ending.expect("a command that failed has run");
        ran_to_its_end(self.node, step, &ending).err().unwrap_or_else(|| {
            Objection::new(reason, step, format!("{} {ending}", step.subject()))
                .hint("correct that command")
        })
    }

    fn record(&mut self, step: ProofStep, trial: Trial) -> Ran {
        if trial.swept > 0 {
            let (subject, id, left) =
                (step.subject(), &self.node.id, count(trial.swept, "process"));
            let message = format!("{subject} of `{id}` left {left} running, now ended");
            self.warnings.push(Problem::new(Code::ProcessesSwept, message).node(id));
        }
        let in_home = self.context.lab.cause_of_own_home(&self.node.id);
        if let Some(refusal) = trial.refusal.as_ref().or(in_home.as_ref())
            && self.refusal.as_ref() != Some(refusal)
        {
            let mut message = format!("{} {refusal}", step.subject());
            if in_home.as_ref() == Some(refusal) {
                message += ", so it ran again with a home folder of its own";
            }
            self.warn(Problem::new(Code::ConfinementRefused, message).hint(refusal.remedy()));
            self.refusal = Some(refusal.clone());
        }
        let commands = match step {
            ProofStep::OldTests => &mut self.report.review_commands,
            _ => &mut self.report.commands,
        };
        commands.push(CommandRecord {
            step,
            command: trial.command.clone(),
            ending: trial.ending.clone(),
            started_at: trial.started_at,
            duration_ms: crate::proof::milliseconds(trial.duration),
            output: trial.output.clone(),
            swept: trial.swept,
        });
        trial.into()
    }

    /// Marks `objection` as one that a reviewer may allow: only the comparison with the base is missing.
    pub(crate) fn leave_uncompared(&mut self, objection: Objection) -> Objection {
        // Without the list of changed files, no digest could name what is allowed.
        if self.request.change.is_ok() {
            self.report.uncompared = Some(self.context.lab.secrets.mask(&objection.message));
            // What was allowed for one run is nothing for `--reuse`.
            self.report.inputs = None;
        }
        objection
    }

    /// On a `noexec` mount, after a refusal, or once a stop's time is up, the usual advice cannot help.
    pub(crate) fn with_likeliest_remedy(&self, objection: Objection) -> Objection {
        let is_late = self.request.options.deadline.is_some_and(|end| Instant::now() >= end);
        if let Some(step @ (ProofStep::Base | ProofStep::OldTests)) = objection.step
            && objection.reason == Code::Timeout
            && is_late
        {
            let message = format!("{} did not fit the stop's time budget", step.subject());
            return Objection { message, ..objection }
                .hint("`proofgate run` has no such budget, and `budget` in `[hook]` raises it");
        }
        let is_about_a_copy = objection.reason == Code::BaseUnusable && objection.step.is_some();
        let unignored = || {
            let mut paths = self.request.change.ok()?.paths();
            paths.find_map(|path| installed_folder(path.as_path().to_str()?))
        };
        match &self.refusal {
            _ if !is_about_a_copy => objection,
            _ if let Some(folder) = unignored() => objection.hint(format!(
                "add {folder}/ to .gitignore: it counts as part of the change, so the old code lacks it"
            )),
            _ if self.context.lab.forbids_programs() => objection.hint(ALLOW_PROGRAMS),
            Some(refusal) => objection.hint(refusal.remedy()),
            None => objection,
        }
    }

    /// For a gate at which nobody can approve a missing list. The old tests' own run has decided.
    pub(crate) fn warn_if_uncompared(&mut self) {
        if let Compared::Impossible(Objection { message, hint, .. }) = self.compared.clone() {
            let message = format!("the tests from before the change were not listed: {message}");
            self.warn(Problem::new(Code::NotReviewed, message).hint(hint));
        }
    }

    /// Warns of an objection that is only advice.
    pub(crate) fn advise(&mut self, objection: Objection) {
        let Objection { reason, message, hint, .. } = self.with_likeliest_remedy(objection);
        self.warn(Problem::new(reason, message).hint(hint));
    }

    /// Warns about this node, whose id goes before the message.
    pub(crate) fn warn(&mut self, problem: Problem) {
        let id = &self.node.id;
        self.warnings
            .push(Problem { message: format!("`{id}`: {}", problem.message), ..problem }.node(id));
    }

    pub(crate) fn names(&self, tests: impl IntoIterator<Item = impl Display>) -> Vec<String> {
        tests.into_iter().map(|test| self.context.lab.secrets.mask(&test.to_string())).collect()
    }

    pub(crate) fn note(&mut self, note: &str) {
        if !self.report.notes.iter().any(|known| known == note) {
            self.report.notes.push(note.to_owned());
        }
    }
}
