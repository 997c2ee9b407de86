//! A cited node's positive, run again as the plan runs it.

use super::{ClaimCheck, PassedRerun, Verifier};
use crate::error::{Code, Problem, Result};
use crate::evidence::CommandLine;
use crate::evidence::claim::Citation;
use crate::evidence::execution::RecordedTests;
use crate::evidence::plan_run::{PlanRun, PositiveRun};
use crate::lab::{Job, JobKind, Lab, LabSetup, Trial};
use crate::plan::{Node, Plan};
use crate::process::Runner;
use crate::proof::{self, FlakedTests, Leftovers, ProofStep};
use crate::results::Results;
use crate::workspace::{Scan, Tree};

impl<'a> ClaimCheck<'a> {
    /// Runs the node `name` on the tree `before`, and gives the tree after it.
    pub(super) fn rerun_node(
        &mut self,
        citation: &Citation,
        command: &CommandLine,
        name: &str,
        scan: &Scan,
        before: Tree,
    ) -> Result<Tree> {
        let Some((plan, node)) = self.or_note(self.cited_node(citation, command, name)) else {
            return Ok(before);
        };
        let Verifier { executor, store, hidden, .. } = self.verifier;
        let workspace = executor.workspace;
        let lab = Lab::open(LabSetup {
            workspace,
            store,
            plan,
            scan,
            change: None,
            trusts_store: false,
            deadline: None,
            hidden,
        })?;
        let job = Job {
            node,
            command: &node.positive,
            name: ProofStep::Positive.name(),
            kind: JobKind::Tests,
            test_files: None,
            time_limit: Some(executor.timeout),
            quarantine: None,
        };
        let first = lab.in_place(job, &mut Runner::default())?;
        let trial = self.passing_retry(&lab, job, &first, &before)?.unwrap_or(first);
        let after = workspace.scan(Some(&before))?.tree;
        let results = trial.results.as_ref().expect("a job of tests has results");
        let session = executor.session.clone();
        let run = PlanRun { workspace, plan, session, before: &before, after: &after };
        let execution = run.execution(PositiveRun {
            node,
            command: &trial.command,
            ending: &trial.ending,
            output: &trial.output,
            started_at: trial.started_at,
            duration: trial.duration,
            tests: RecordedTests::of(results, Vec::new(), &lab.secrets),
        });
        if self.judge_rerun(citation, &execution, &trial.output) {
            self.reruns.push(PassedRerun {
                node: Some(node.id.clone()),
                command: command.clone(),
                cwd: node.cwd.as_str().to_owned(),
                results: results.clone(),
            });
        }
        Ok(after)
    }

    /// A repetition of `first` that passes on the same files. The review decides whether that counts.
    fn passing_retry(
        &mut self,
        lab: &Lab<'_>,
        job: Job<'_>,
        first: &Trial,
        before: &Tree,
    ) -> Result<Option<Trial>> {
        let node = job.node;
        let has_failed = |results: &&Results| !proof::worth_a_retry(node, results).is_empty();
        let Some(results) = first.results.as_ref().filter(has_failed) else { return Ok(None) };
        let leftovers =
            Leftovers::since(self.verifier.executor.workspace, before, first.started_at)?;
        for _ in 0..node.retries() {
            let job = Job { name: ProofStep::Retry.name(), ..job };
            let again = lab.in_place(job, &mut Runner::default())?;
            let later = again.results.iter();
            let recovered = later.flat_map(|later| proof::recovered(node, results, later));
            let names: Vec<_> = recovered.map(|test| test.to_string()).collect();
            if again.ending.is_success() && !names.is_empty() {
                if !leftovers.that_may_decide().is_empty() {
                    break;
                }
                let node = Some(node.id.clone());
                self.flaked.push(FlakedTests { node, names, is_of_a_retry: true });
                return Ok(Some(again));
            }
        }
        Ok(None)
    }

    /// The plan's node `name`, if it runs what the claim says.
    fn cited_node(
        &self,
        citation: &Citation,
        command: &CommandLine,
        name: &str,
    ) -> Result<(&'a Plan, &'a Node), Problem> {
        let mismatch = |message: String| {
            Problem::new(Code::CommandMismatch, message)
                .hint("verify with the plan that ran, or run it again and make a new claim")
        };
        let plan = self.verifier.plan;
        let node = plan.and_then(|plan| plan.nodes.values().find(|it| it.id.as_str() == name));
        let Some((plan, node)) = plan.zip(node) else {
            return Err(mismatch(format!("there is no plan with a node `{name:.80}`")));
        };
        let masked = |text: &str| CommandLine::new(&plan.secrets().mask(text));
        let (positive, cited) = (masked(&node.positive), masked(command.as_str()));
        if !positive.is_cited_by(&cited) {
            return Err(mismatch(format!("node `{name}` runs {positive}, not {cited}")));
        }
        match &citation.cwd {
            Some(cwd) if self.folder(cwd) != self.folder(node.cwd.as_str()) => {
                Err(mismatch(format!("node `{name}` does not run in `{cwd:.200}`")))
            }
            _ => Ok((plan, node)),
        }
    }
}
