//! `start`, `complete` and `abort` against the files and the store.
//!
//! Each first asks the state that was read, so that a refusal costs no proof and takes no lock.

use serde_json::json;

use super::file::StateFile;
use super::handle::{self, Committed, Home, Workflow, overtaken};
use super::lifecycle::ObservedProof;
use super::mutation::{Guards, MutationRequest};
use super::schema::WorkflowNode;
use super::scope::{self, Readings};
use crate::error::{Code, Error, Problem, Result};
use crate::plan::Plan;
use crate::proof::{ProofOptions, ProtectedMode, Run};
use crate::workspace::Workspace;

pub(crate) enum Completion {
    Replayed(Committed),
    Accepted(Box<Run>, Committed),
    /// The run says why.
    Refused(Box<Run>),
}

impl Workflow<'_> {
    pub(crate) fn start(&self, id: &str, guards: Guards) -> Result<Committed> {
        let request = MutationRequest::new(guards, "start", &json!({ "node": id }));
        if let Some(first) = self.replay(&request)? {
            return Ok(first);
        }
        let readings = self.read_scopes(self.preview().0.startable(id)?)?;
        self.mutate(&request, |state| Ok(state.start(id, readings)?.into()))
    }

    /// Records that node `id` has `succeeded`, or has not, if `prove` shows the same.
    pub(crate) fn complete(
        &self,
        id: &str,
        succeeded: bool,
        guards: Guards,
        base: Option<String>,
        prove: impl FnOnce(&Plan, &ProofOptions) -> Result<Run>,
    ) -> Result<Completion> {
        let request = MutationRequest::new(
            guards,
            "complete",
            &json!({ "node": id, "succeeded": succeeded }),
        );
        if let Some(first) = self.replay(&request)? {
            return Ok(Completion::Replayed(first));
        }
        let (state, _) = self.preview();
        let node = state.completable(id)?;
        let read_scopes = || if succeeded { self.read_scopes(node) } else { Ok(Readings::new()) };
        // The change must be there before the proofs, or they could be what makes it.
        if succeeded {
            state.scope_evidence(node, &read_scopes()?)?;
        }

        let plan = self.plan()?;
        let options = ProofOptions {
            only: Some([node.id.clone()].into()),
            use_cache: true,
            uses_base: plan.node(id)?.reads_the_change(),
            target: base,
            // Whether a protected change may merge is for `run` and `closeout` to say.
            protected: Some(ProtectedMode::Report),
            ..ProofOptions::default()
        };
        let mut run = prove(plan, &options)?;
        let observed = run.nodes.first().and_then(ObservedProof::of);
        if !succeeded && observed.as_ref().is_some_and(|observed| observed.succeeded) {
            let problem =
                Problem::new(Code::ProofMismatch, format!("{id} has not failed: its proofs hold"));
            run.diagnostics.problems.push(problem.hint("complete it without `--failed`").node(id));
        }
        let observed =
            observed.filter(|it| it.succeeded == succeeded && run.diagnostics.problems.is_empty());
        let Some(observed) = observed else { return Ok(Completion::Refused(Box::new(run))) };

        let committed = read_scopes().and_then(|readings| {
            self.mutate(&request, |latest| {
                if latest.completable(id)?.open_attempt() != node.open_attempt() {
                    return Err(overtaken(&format!("{id} was started anew")).into());
                }
                Ok(latest.complete(id, &observed, &readings)?.into())
            })
        });
        match committed {
            Ok(committed) if committed.applied.is_replay => Ok(Completion::Replayed(committed)),
            Ok(committed) => Ok(Completion::Accepted(Box::new(run), committed)),
            Err(Error::Refused(problems)) => {
                run.diagnostics.problems.extend(problems);
                Ok(Completion::Refused(Box::new(run)))
            }
            Err(error) => Err(error),
        }
    }

    fn read_scopes(&self, node: &WorkflowNode) -> Result<Readings> {
        if node.write_scopes.is_empty() {
            return Ok(Readings::new());
        }
        let scan = match &self.home {
            Home::Store(file) => file.store.scan(self.workspace)?,
            Home::Document(_) => self.workspace.scan(None)?,
        };
        scope::read_all(self.workspace.root(), &scan.tree, &node.write_scopes)
    }
}

/// Needs no plan: a broken one may be the very reason to give up.
pub(crate) fn abort(
    workspace: &Workspace,
    file: &StateFile<'_>,
    reason: Option<&str>,
    guards: Guards,
) -> Result<Committed> {
    let missing =
        || Problem::new(Code::NoWorkflow, format!("there is no workflow {} to abort", file.id()));
    if !file.path().exists() {
        return Err(missing().into());
    }
    let request = MutationRequest::new(guards, "abort", &json!({ "reason": reason }));
    let applied =
        handle::commit(workspace, file, &request, |state| Ok(state.abort(reason)?.into()))?;
    Ok(Committed { workflow: file.id().clone(), applied, warnings: Vec::new() })
}
