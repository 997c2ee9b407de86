//! What all the nodes of one run share.

use std::sync::OnceLock;

use super::history::BaseHistory;
use super::{KnownBaseline, Objection, Observer, ProofOptions};
use crate::change::{Change, ChangeSources};
use crate::error::Result;
use crate::lab::{Lab, LabSetup};
use crate::plan::{EarlierPlan, Node, Plan, Shard};
use crate::review::{ChangedLines, SourceReview};
use crate::store::Store;
use crate::workspace::{Scan, Workspace};

/// What the head is measured against.
#[derive(Clone, Copy)]
pub(crate) enum Against<'a> {
    Base(&'a BaseHistory),
    /// The start of an agent's session. Nothing runs on the base then.
    Baseline(KnownBaseline<'a>),
    /// The base of an agent's claim, whose own rules and waivers have no say here.
    Claim,
}

/// The changed files' content, and what parsing it shows.
#[derive(Clone, Copy)]
pub(crate) struct ChangeSyntax<'a> {
    pub(crate) sources: &'a ChangeSources<'a>,
    pub(crate) review: &'a SourceReview<'a>,
}

/// Parses `change`, and lends `work` the result. Nothing is parsed for a plan that never asks.
pub(crate) fn with_syntax<T>(
    change: Option<&Change<'_>>,
    plan: &Plan,
    options: &ProofOptions,
    work: impl FnOnce(Option<ChangeSyntax<'_>>) -> Result<T>,
) -> Result<T> {
    let is_asked_for = options.probe.is_some()
        || plan.reviews()
        || plan.nodes.values().any(Node::reads_the_change);
    let Some(change) = change.filter(|change| is_asked_for && !change.is_empty()) else {
        return work(None);
    };
    let sources = ChangeSources::read(change, plan)?;
    work(Some(ChangeSyntax { sources: &sources, review: &SourceReview::of(&sources) }))
}

/// What a run is asked to prove, and on which files.
#[derive(Clone, Copy)]
pub(crate) struct ProofRequest<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) store: &'a Store,
    pub(crate) plan: &'a Plan,
    pub(crate) options: &'a ProofOptions,
    /// The files as they were before any proof ran.
    pub(crate) scan: &'a Scan,
    pub(crate) against: Against<'a>,
    /// An objection if there is no base, or if nothing in this run asks for the change.
    pub(crate) change: Result<&'a Change<'a>, &'a Objection>,
    /// The change's syntax, if there is a change to read.
    pub(crate) syntax: Option<ChangeSyntax<'a>>,
}

pub(crate) struct RunContext<'a> {
    pub(crate) request: ProofRequest<'a>,
    pub(crate) observer: Observer<'a>,
    pub(crate) lab: Lab<'a>,
    /// Found for the first coverage report. An error says why they cannot be had.
    pub(crate) changed_lines: OnceLock<Result<Vec<ChangedLines>, String>>,
}

impl<'a> RunContext<'a> {
    pub(crate) fn open(request: ProofRequest<'a>, observer: Observer<'a>) -> Result<Self> {
        let ProofRequest { workspace, store, plan, options, scan, change, .. } = request;
        let lab = Lab::open(LabSetup {
            workspace,
            store,
            plan,
            scan,
            change: change.ok(),
            trusts_store: options.use_cache,
            deadline: options.deadline,
            hidden: &options.hidden,
        })?;
        Ok(Self { request, observer, lab, changed_lines: OnceLock::new() })
    }
}

impl<'a> ProofRequest<'a> {
    /// For a gate that is handed its change, and looks for no base itself.
    pub(crate) fn of_change(
        change: &'a Change<'a>,
        against: Against<'a>,
        store: &'a Store,
        plan: &'a Plan,
        options: &'a ProofOptions,
        syntax: Option<ChangeSyntax<'a>>,
    ) -> Self {
        let Change { workspace, scan, .. } = *change;
        Self { workspace, store, plan, options, scan, against, change: Ok(change), syntax }
    }

    pub(crate) fn change(&self) -> Result<&'a Change<'a>, Objection> {
        self.change.map_err(Objection::clone)
    }

    /// The shard, if it is one of several and the plan splits a node.
    pub(crate) fn split_shard(&self) -> Option<Shard> {
        let shard = self.options.shard?;
        (shard.count > 1 && self.plan.nodes.values().any(|node| node.split)).then_some(shard)
    }

    /// The first shard of a split plan reviews all that needs no run, so that it is held only once.
    pub(crate) fn leaves_the_review_to_another(&self) -> bool {
        self.split_shard().is_some_and(|shard| !shard.is_first())
    }

    pub(crate) fn history(&self) -> Option<&'a BaseHistory> {
        match self.against {
            Against::Base(history) => Some(history),
            Against::Baseline(_) | Against::Claim => None,
        }
    }

    pub(crate) fn base_plan(&self) -> Option<&'a EarlierPlan> {
        self.history()?.base_plan.as_ref()
    }

    /// Whether the base has this very node.
    pub(crate) fn has_landed(&self, node: &Node) -> bool {
        self.base_plan().is_some_and(|base| base.has_same_node(&node.id, self.plan))
    }
}
