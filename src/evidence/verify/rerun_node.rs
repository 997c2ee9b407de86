//! A cited node's positive, run again as the plan runs it.

use super::{ClaimCheck, PassedRerun, Verifier};
use crate::error::{Code, Problem, Result};
use crate::evidence::CommandLine;
use crate::evidence::claim::Citation;
use crate::evidence::execution::RecordedTests;
use crate::evidence::plan_run::{PlanRun, PositiveRun};
use crate::lab::{Job, JobKind, Lab, LabSetup};
use crate::plan::{Node, Plan};
use crate::process::Runner;
use crate::proof::ProofStep;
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
        let trial = lab.in_place(job, &mut Runner::default())?;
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
