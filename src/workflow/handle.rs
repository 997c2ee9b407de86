//! One command's view of a workflow: its state as it was read, and where its contracts come from.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::file::StateFile;
use super::mutation::{Applied, MovedNodes, MutationRequest};
use super::outline::PlanOutline;
use super::schema::{Id, WorkflowState, WorkflowStatus};
use super::{document, load, scope};
use crate::digest::Digest;
use crate::error::{Code, Diagnostics, Problem, Result};
use crate::plan::Plan;
use crate::process::interrupt;
use crate::receipt::Publisher;
use crate::workspace::Workspace;

pub(crate) struct Workflow<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) home: Home<'a>,
    /// As it was read, or new.
    pub(super) state: WorkflowState,
    /// A document without nodes has none, nor has a plan's state on its own.
    plan: Option<Plan>,
    /// The plan's nodes, if the state follows one.
    pub(super) outline: Option<PlanOutline>,
}

pub(super) enum Home<'a> {
    Store(StateFile<'a>),
    /// A file that is only ever read.
    Document(PathBuf),
}

/// A mutation that is in the store.
#[derive(Debug)]
pub(crate) struct Committed {
    pub(crate) workflow: Id,
    pub(crate) applied: Applied,
    pub(crate) warnings: Vec<Problem>,
}

/// Where a workflow stands under the present plan and files.
pub(crate) struct Standing {
    pub(crate) id: Id,
    pub(crate) state: WorkflowState,
    pub(crate) closeout: Option<ClosedTree>,
    pub(crate) diagnostics: Diagnostics,
}

pub(crate) struct ClosedTree {
    pub(crate) tree: Digest,
    pub(crate) receipt: PathBuf,
    /// Whether the files are still that tree.
    pub(crate) current: bool,
}

impl<'a> Workflow<'a> {
    /// The stored workflow, or a new one. An imported one has its own contracts and needs no plan.
    pub(crate) fn open(
        workspace: &'a Workspace,
        file: StateFile<'a>,
        load_plan: impl FnOnce() -> Result<Plan>,
    ) -> Result<Self> {
        let state = read_or_begin(workspace, &file)?;
        let (plan, outline) = if state.follows_plan() {
            let plan = load_plan()?;
            let outline = PlanOutline::of(&plan)?;
            (Some(plan), Some(outline))
        } else {
            (own_plan(&state, &file.path(), Digest::of_json(&state))?, None)
        };
        Ok(Self { workspace, home: Home::Store(file), state, plan, outline })
    }

    pub(crate) fn of_document(workspace: &'a Workspace, path: &Path) -> Result<Self> {
        let (state, digest) = load::document(path)?;
        let plan = own_plan(&state, path, digest)?;
        Ok(Self { workspace, home: Home::Document(path.to_owned()), state, plan, outline: None })
    }

    pub(crate) fn id(&self) -> &Id {
        match &self.home {
            Home::Store(file) => file.id(),
            Home::Document(_) => &self.state.workflow_id,
        }
    }

    /// Whether its nodes are a plan's, and not those of one of Coordinator's documents.
    pub(crate) fn follows_plan(&self) -> bool {
        self.state.follows_plan()
    }

    /// What the engine proves.
    pub(crate) fn plan(&self) -> Result<&Plan> {
        self.plan.as_ref().ok_or_else(|| {
            Problem::new(Code::WorkflowIncomplete, "the workflow has no node")
                .hint("apply a plan to it in Coordinator")
                .into()
        })
    }

    /// The state as the next mutation would find it. Nothing is stored.
    pub(super) fn preview(&self) -> (WorkflowState, Vec<Problem>) {
        let mut state = self.state.clone();
        let warnings = self.follow_plan(&mut state);
        (state, warnings)
    }

    fn follow_plan(&self, state: &mut WorkflowState) -> Vec<Problem> {
        let outline = self.outline.as_ref().filter(|_| state.status != WorkflowStatus::Aborted);
        outline.map(|outline| state.follow(outline)).unwrap_or_default()
    }

    /// Writes nothing, not even a cache.
    pub(crate) fn standing(&self) -> Result<Standing> {
        let (state, warnings) = self.preview();
        let mut diagnostics = Diagnostics { warnings, problems: Vec::new() };
        let mut closeout = None;
        if let (Some(closed), Home::Store(file)) = (&state.proofgate.closeout, &self.home) {
            diagnostics.problems.extend(file.read_receipt(closed.receipt).err());
            let scan = file.store.scan_without_writing(self.workspace)?;
            let stale = file.staleness(closed, &scan.tree);
            let receipt = file.receipt_path(closed.receipt);
            closeout = Some(ClosedTree { tree: closed.tree, receipt, current: stale.is_none() });
            diagnostics.warnings.extend(stale);
        }
        Ok(Standing { id: self.id().clone(), state, closeout, diagnostics })
    }

    /// The first answer, if `request` is a retry.
    pub(super) fn replay(&self, request: &MutationRequest) -> Result<Option<Committed>> {
        Ok(request.admit(&self.state)?.map(|applied| self.committed(applied, Vec::new())))
    }

    pub(super) fn committed(&self, applied: Applied, warnings: Vec<Problem>) -> Committed {
        Committed { workflow: self.id().clone(), applied, warnings }
    }

    /// Applies `change` to the latest state, which others may have moved since it was read.
    pub(super) fn mutate<'p>(
        &self,
        request: &MutationRequest,
        change: impl FnOnce(&mut WorkflowState) -> Result<Transition<'p>>,
    ) -> Result<Committed> {
        let mut warnings = Vec::new();
        let follow_and_change = |state: &mut WorkflowState| {
            if !state.is_same_workflow(&self.state) {
                return Err(overtaken("the workflow was replaced").into());
            }
            warnings = self.follow_plan(state);
            change(state)
        };
        let applied = match &self.home {
            Home::Store(file) => commit(self.workspace, file, request, follow_and_change)?,
            Home::Document(_) => {
                // The change is made in memory, to be validated like any other, and then dropped.
                let mut state = self.state.clone();
                state.advance(Timestamp::now().into());
                let Transition { moved, .. } = { follow_and_change }(&mut state)?;
                Applied { revision: self.state.revision, ..state.seal(request, moved)?.1 }
            }
        };
        Ok(self.committed(applied, warnings))
    }
}

/// What a transition did, and the receipt that commits with it.
#[derive(Default)]
pub(super) struct Transition<'p> {
    pub(super) moved: MovedNodes,
    pub(super) receipt: Option<(Vec<u8>, &'p Publisher)>,
}

impl From<MovedNodes> for Transition<'_> {
    fn from(moved: MovedNodes) -> Self {
        Self { moved, receipt: None }
    }
}

/// The one way to change a stored state: lock, read, admit, change, validate, rename.
pub(super) fn commit<'p>(
    workspace: &Workspace,
    file: &StateFile<'_>,
    request: &MutationRequest,
    change: impl FnOnce(&mut WorkflowState) -> Result<Transition<'p>>,
) -> Result<Applied> {
    let locked = file.lock()?;
    let mut state = read_or_begin(workspace, file)?;
    if let Some(first) = request.admit(&state)? {
        return Ok(first);
    }
    state.advance(Timestamp::now().into());
    let Transition { moved, receipt } = change(&mut state)?;
    let (sealed, applied) = state.seal(request, moved)?;
    interrupt::check()?;
    match receipt {
        Some((bytes, publisher)) => {
            publisher
                .publish_before(&bytes, file.store, || locked.commit(&sealed, Some(&bytes)))?;
        }
        None => locked.commit(&sealed, None)?,
    }
    Ok(applied)
}

pub(super) fn overtaken(what: &str) -> Problem {
    Problem::new(Code::RevisionConflict, format!("{what} while this command ran"))
        .hint("run it again")
}

fn read_or_begin(workspace: &Workspace, file: &StateFile<'_>) -> Result<WorkflowState> {
    match file.read()? {
        Some(state) => Ok(state),
        None => Ok(WorkflowState::new(
            file.id().clone(),
            scope::repository(workspace.root())?,
            Timestamp::now().into(),
        )),
    }
}

fn own_plan(state: &WorkflowState, path: &Path, digest: Digest) -> Result<Option<Plan>> {
    let has_proofs = !state.nodes.is_empty() && !state.follows_plan();
    has_proofs.then(|| document::plan_of(state, path, digest)).transpose()
}

impl WorkflowState {
    /// Whether both take their contracts from the same place.
    fn is_same_workflow(&self, other: &Self) -> bool {
        let contract = |state: &'_ Self, id: &Id| {
            state.nodes.get(id).map(|node| (node.positive.clone(), node.negative.clone()))
        };
        self.follows_plan() == other.follows_plan()
            && (self.follows_plan()
                || other.nodes.keys().all(|id| contract(self, id) == contract(other, id)))
    }
}
