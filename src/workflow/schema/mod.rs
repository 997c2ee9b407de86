//! The schema-v8 document as types. `docs/advanced/state.md` describes it.
//!
//! These types are the stored format: what one release writes, every later one must read.

mod additions;
mod graph;
mod node;
mod scalar;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
pub(crate) use crate::plan::Id;
pub(crate) use additions::{Additions, Closeout, ContractOrigin, FORMAT, MutationAnswer, Rounds};
pub(crate) use graph::{
    GateMode, GateStatus, JudgeGate, LoopRound, LoopStatus, RuntimeGraph, Vote,
};
pub(crate) use node::{Attempt, NodeStatus, Proof, ProofPhase, ScopeEvidence, WorkflowNode};
use scalar::nullable;
pub(crate) use scalar::{Opaque, Scope, Text, Time, id_for};

pub(crate) const SCHEMA_VERSION: u64 = 8;
pub(crate) const MAX_BYTES: u64 = 64 << 20;
pub(crate) const MAX_NODES: usize = 10_000;
/// Older events and attempts are dropped.
pub(crate) const KEPT_EVENTS: usize = 512;
pub(crate) const KEPT_ATTEMPTS: usize = 32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WorkflowState {
    pub(crate) schema_version: u64,
    pub(crate) workflow_id: Id,
    pub(crate) task: Text,
    pub(crate) repository: Repository,
    pub(crate) status: WorkflowStatus,
    pub(crate) phase: Id,
    pub(crate) revision: u64,
    pub(crate) created_at: Time,
    pub(crate) updated_at: Time,
    pub(crate) nodes: BTreeMap<Id, WorkflowNode>,
    pub(crate) requirements: BTreeMap<Id, WorkflowRequirement>,
    pub(crate) blockers: Vec<Blocker>,
    pub(crate) events: Vec<WorkflowEvent>,
    /// By mutation id. These are not in-toto receipts.
    #[serde(rename = "receipts")]
    pub(crate) mutations: BTreeMap<Id, Mutation>,
    /// Version 6 lacks it; the loader demands it of the others.
    #[serde(default)]
    pub(crate) runtime_graph: RuntimeGraph,
    pub(crate) conventions: Conventions,
    #[serde(default, skip_serializing_if = "Opaque::is_absent")]
    decisions: Opaque,
    #[serde(default, skip_serializing_if = "Opaque::is_absent")]
    controller: Opaque,
    #[serde(default, skip_serializing_if = "Additions::is_empty")]
    pub(crate) proofgate: Additions,
}

impl WorkflowState {
    /// A workflow that follows a plan, before its first mutation.
    pub(crate) fn new(id: Id, repository: Repository, now: Time) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            task: Text::fitted(&format!("Prove the plan on {id}")),
            workflow_id: id,
            repository,
            status: WorkflowStatus::Planning,
            phase: id_for(WorkflowStatus::Planning.name()),
            revision: 0,
            created_at: now.clone(),
            updated_at: now,
            nodes: BTreeMap::new(),
            requirements: BTreeMap::new(),
            blockers: Vec::new(),
            events: Vec::new(),
            mutations: BTreeMap::new(),
            runtime_graph: RuntimeGraph::default(),
            conventions: Conventions { write_scope_case_sensitive: true, ..Conventions::default() },
            decisions: Opaque::default(),
            controller: Opaque::default(),
            proofgate: Additions { origin: ContractOrigin::Plan, ..Additions::default() },
        }
    }

    /// Whether the contracts live in a plan, of which the nodes here are only a record.
    pub(crate) fn follows_plan(&self) -> bool {
        self.proofgate.origin == ContractOrigin::Plan
    }

    pub(crate) fn active_blockers(&self) -> impl Iterator<Item = &Blocker> {
        self.blockers.iter().filter(|blocker| blocker.status == BlockerStatus::Active)
    }

    pub(crate) fn active_requirements(&self) -> impl Iterator<Item = &Id> {
        let requirements = self.requirements.iter();
        requirements.filter(|(_, it)| it.status == RequirementStatus::Active).map(|(id, _)| id)
    }

    /// UTF-8 with sorted keys, two-space indent and a final newline.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut value = serde_json::to_value(self).expect("a state's keys are strings");
        value.sort_all_objects();
        format!("{value:#}\n").into_bytes()
    }
}

/// Where the workflow began. It is a record only: proofs are bound to content, not to a folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Repository {
    pub(crate) path: Text<4096>,
    pub(crate) identity: Digest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WorkflowStatus {
    Planning,
    Running,
    Blocked,
    Completed,
    Aborted,
}

impl WorkflowStatus {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Planning => "planning",
            Self::Running => "running",
            Self::Blocked => "blocked",
            Self::Completed => "completed",
            Self::Aborted => "aborted",
        }
    }

    pub(crate) fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Aborted)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WorkflowRequirement {
    pub(crate) text: Text,
    pub(crate) source: Text<256>,
    pub(crate) status: RequirementStatus,
    #[serde(deserialize_with = "nullable")]
    pub(crate) evidence: Option<Text>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RequirementStatus {
    Active,
    Satisfied,
    Superseded,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Blocker {
    pub(crate) id: Id,
    /// Null blocks the whole workflow.
    #[serde(deserialize_with = "nullable")]
    pub(crate) node_id: Option<Id>,
    pub(crate) reason: Text,
    pub(crate) needed: Text,
    status: BlockerStatus,
    #[serde(deserialize_with = "nullable")]
    resolution: Option<Text>,
    at: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum BlockerStatus {
    Active,
    Resolved,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WorkflowEvent {
    pub(crate) id: Id,
    pub(crate) kind: Id,
    pub(crate) message: Text,
    #[serde(deserialize_with = "nullable")]
    pub(crate) node_id: Option<Id>,
    pub(crate) at: Time,
    pub(crate) revision: u64,
}

/// What a mutation id was used for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mutation {
    pub(crate) digest: Digest,
    pub(crate) revision: u64,
    pub(crate) at: Time,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Conventions {
    pub(crate) platform: Platform,
    pub(crate) write_scope_case_sensitive: bool,
    #[serde(default, skip_serializing_if = "Opaque::is_absent")]
    max_parallel: Opaque,
    #[serde(default, skip_serializing_if = "Opaque::is_absent")]
    reserve: Opaque,
    #[serde(default, skip_serializing_if = "Opaque::is_absent")]
    node_complexity_split_threshold: Opaque,
    #[serde(default, skip_serializing_if = "Opaque::is_absent")]
    dimension_complexity_split_threshold: Opaque,
    #[serde(default, skip_serializing_if = "Opaque::is_absent")]
    node_ambiguity_refine_threshold: Opaque,
    #[serde(default, skip_serializing_if = "Opaque::is_absent")]
    factor_ambiguity_refine_threshold: Opaque,
    #[serde(default, skip_serializing_if = "Opaque::is_absent")]
    max_refinement_depth: Opaque,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Platform {
    #[default]
    Posix,
    Nt,
}
