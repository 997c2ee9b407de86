//! What every change of a workflow shares: the mutation id, the revision, events and validation.

use std::collections::BTreeMap;

use serde::Serialize;

use super::schema::{
    Id, KEPT_EVENTS, MAX_BYTES, Mutation, MutationAnswer, NodeStatus, ProofPhase,
    RequirementStatus, Text, Time, WorkflowEvent, WorkflowState, WorkflowStatus, id_for,
};
use super::validate;
use crate::digest::Digest;
use crate::error::{Code, Error, Problem, Result, wording};

/// A caller's guards for one mutation.
#[derive(Debug)]
pub(crate) struct Guards {
    pub(crate) mutation_id: Option<Id>,
    pub(crate) expected_revision: Option<u64>,
}

/// One mutation as it was asked for.
#[derive(Debug)]
pub(crate) struct MutationRequest {
    guards: Guards,
    digest: Digest,
}

/// What a mutation did, now or when its id was first used.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Applied {
    pub(crate) revision: u64,
    pub(crate) answer: MutationAnswer,
    pub(crate) is_replay: bool,
}

impl MutationRequest {
    /// The digest is Coordinator's, so that an id which it recorded is known again.
    pub(crate) fn new(guards: Guards, command: &str, arguments: &impl Serialize) -> Self {
        #[derive(Serialize)]
        struct MutationInput<'a, T> {
            command: &'a str,
            #[serde(flatten)]
            arguments: T,
        }
        Self { guards, digest: Digest::of_json(&MutationInput { command, arguments }) }
    }

    /// The first answer if this is a retry, or nothing if the mutation is still to be made.
    pub(super) fn admit(&self, state: &WorkflowState) -> Result<Option<Applied>> {
        let known =
            self.guards.mutation_id.as_ref().and_then(|id| state.mutations.get_key_value(id));
        if let Some((id, Mutation { digest, revision, .. })) = known {
            if *digest != self.digest {
                let message =
                    format!("mutation {id} was used for other input, at revision {revision}");
                return Err(Problem::new(Code::MutationConflict, message).into());
            }
            // Coordinator records no answers.
            let answer = state.proofgate.answers.get(id).cloned();
            let answer = answer.unwrap_or_else(|| state.answer(BTreeMap::new()));
            return Ok(Some(Applied { revision: *revision, answer, is_replay: true }));
        }
        match self.guards.expected_revision {
            Some(expected) if expected != state.revision => {
                let (id, revision) = (&state.workflow_id, state.revision);
                let message = format!("workflow {id} is at revision {revision}, not {expected}");
                Err(Problem::new(Code::RevisionConflict, message).into())
            }
            _ => Ok(None),
        }
    }
}

/// The nodes that a transition moved, with their new status.
pub(super) type MovedNodes = BTreeMap<Id, NodeStatus>;

/// A state that passed validation, as bytes. Nothing else can be stored.
#[must_use]
pub(super) struct Sealed {
    state: WorkflowState,
    bytes: Vec<u8>,
}

impl Sealed {
    pub(super) fn new(state: WorkflowState) -> Result<Self> {
        let faults = validate::faults(&state);
        if !faults.is_empty() {
            let faults = wording::some_of(faults.iter().map(|fault| &fault.message));
            let message = format!("the step would leave the workflow invalid: {faults}");
            let hint = "nothing was saved; `proofgate check` validates the plan";
            return Err(Problem::new(Code::InvalidState, message).hint(hint).into());
        }
        let bytes = state.to_bytes();
        if bytes.len() as u64 > MAX_BYTES {
            let path = format!("the state of workflow {}", state.workflow_id).into();
            return Err(Error::TooLarge { path, limit: MAX_BYTES });
        }
        Ok(Self { state, bytes })
    }

    pub(super) fn state(&self) -> &WorkflowState {
        &self.state
    }

    pub(super) fn into_state(self) -> WorkflowState {
        self.state
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl WorkflowState {
    /// Opens the next revision. The transitions take their time and revision from here.
    pub(super) fn advance(&mut self, now: Time) {
        self.revision += 1;
        self.updated_at = now;
    }

    /// Closes the revision, remembering its answer under the request's mutation id.
    pub(super) fn seal(
        mut self,
        request: &MutationRequest,
        moved: MovedNodes,
    ) -> Result<(Sealed, Applied)> {
        let (revision, answer) = (self.revision, self.answer(moved));
        if let Some(id) = &request.guards.mutation_id {
            let mutation =
                Mutation { digest: request.digest, revision, at: self.updated_at.clone() };
            self.mutations.insert(id.clone(), mutation);
            self.proofgate.answers.insert(id.clone(), answer.clone());
        }
        self.events.drain(..self.events.len().saturating_sub(KEPT_EVENTS));
        Ok((Sealed::new(self)?, Applied { revision, answer, is_replay: false }))
    }

    fn answer(&self, moved: MovedNodes) -> MutationAnswer {
        MutationAnswer { status: self.status, moved, closeout: self.proofgate.closeout.clone() }
    }

    pub(super) fn record(&mut self, kind: &str, node: Option<&Id>, message: &str) {
        let position = Digest::of(format!("{} {}", self.revision, self.events.len()));
        self.events.push(WorkflowEvent {
            id: id_for(&format!("event-{}", position.short())),
            kind: id_for(kind),
            message: Text::fitted(message),
            node_id: node.cloned(),
            at: self.updated_at.clone(),
            revision: self.revision,
        });
    }

    /// Sets the status, and the phase to match.
    pub(super) fn enter(&mut self, status: WorkflowStatus) {
        self.status = status;
        self.phase = id_for(status.name());
    }

    /// Takes back proofgate's closeout, if there is one: the work has moved on from it.
    pub(super) fn resume(&mut self) {
        let Some(closeout) = self.proofgate.closeout.take() else { return };
        self.enter(WorkflowStatus::Running);
        for proof in self.nodes.values_mut().filter_map(|node| node.proof.as_mut()) {
            proof.phase = ProofPhase::NodeCompletion;
        }
        for id in &closeout.requirements {
            if let Some(requirement) = self.requirements.get_mut(id) {
                requirement.status = RequirementStatus::Active;
                requirement.evidence = None;
            }
        }
        let message = format!("it had been closed out on tree {}", closeout.tree.short());
        self.record("workflow_reopened", None, &message);
    }
}
