//! What a caller asks of a run, and hears from it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Instant;

use super::{NodeReport, ProofStep, ProtectedMode};
use crate::digest::Digest;
use crate::plan::{Node, NodeId, Shard};
use crate::probe::{ProbeBudget, ProbeProgress};
use crate::results::Counts;
use crate::workspace::is_reviewed_event;

#[derive(Debug, Clone)]
pub(crate) struct ProofOptions {
    /// Exactly the nodes to prove, if not all. A dependency that is not among them does not block.
    pub(crate) only: Option<BTreeSet<NodeId>>,
    /// `--shard`, for the nodes that have `split`. `only` has its nodes.
    pub(crate) shard: Option<Shard>,
    /// Leave out the nodes that the change since the base does not affect.
    pub(crate) affected: bool,
    /// In place of the plan's `jobs`.
    pub(crate) jobs: Option<NonZero<usize>>,
    pub(crate) fail_fast: bool,
    /// No command runs past this.
    pub(crate) deadline: Option<Instant>,
    pub(crate) use_cache: bool,

    /// Whether to look for a base at all, for its rules and the target's waivers.
    pub(crate) uses_base: bool,
    /// `--base`.
    pub(crate) target: Option<String>,
    /// Take the plan for the base's own, whichever one the base has.
    pub(crate) plan_has_landed: bool,
    pub(crate) protected: Option<ProtectedMode>,
    /// Digests, or their beginnings, of protected changes that a reviewer has allowed.
    pub(crate) accept: Vec<String>,
    /// Revisions at which a reviewer approved the change.
    pub(crate) approved_at: Vec<String>,
    pub(crate) require_red: bool,
    pub(crate) waivers: bool,
    /// `--probe`.
    pub(crate) probe: Option<ProbeBudget>,

    /// The newest earlier report for each node and digest of inputs, for `--reuse`.
    pub(crate) earlier: HashMap<(NodeId, Digest), NodeReport>,
    /// Nodes whose positive and `tests` the caller has seen hold on this tree. Their negative still runs.
    pub(crate) passed_already: BTreeMap<NodeId, Option<Counts>>,
    /// Nodes whose positive the caller has replaced with one that runs only some of their tests.
    pub(crate) narrowed: BTreeSet<NodeId>,
    /// Files, such as keys, that an isolated node must not see.
    pub(crate) hidden: Vec<PathBuf>,
}

impl ProofOptions {
    /// On a push or in a merge queue the change has been reviewed, and nobody could approve it now.
    pub(super) fn protected_mode(&self) -> ProtectedMode {
        match self.protected {
            Some(mode) => mode,
            None if is_reviewed_event() => ProtectedMode::Report,
            None => ProtectedMode::Fail,
        }
    }

    pub(super) fn chooses(&self, node: &NodeId) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(node))
    }
}

impl Default for ProofOptions {
    /// Everything, afresh.
    fn default() -> Self {
        Self {
            only: None,
            shard: None,
            affected: false,
            jobs: None,
            fail_fast: false,
            deadline: None,
            use_cache: false,
            uses_base: true,
            target: None,
            plan_has_landed: false,
            protected: None,
            accept: Vec::new(),
            approved_at: Vec::new(),
            require_red: false,
            waivers: false,
            probe: None,
            earlier: HashMap::new(),
            passed_already: BTreeMap::new(),
            narrowed: BTreeSet::new(),
            hidden: Vec::new(),
        }
    }
}

pub(crate) enum Event<'a> {
    /// The nodes, in running order.
    Planned(&'a [&'a Node]),
    Running(&'a NodeId, ProofStep),
    Finished(&'a NodeReport),
    Probing(ProbeProgress),
}

/// Called from the workers' threads.
pub(crate) type Observer<'a> = &'a (dyn Fn(Event<'_>) + Sync);
