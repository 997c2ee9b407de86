//! Runs a node's commands, in the root or on another version of the files.
//!
//! It knows no verdicts: it says what happened, and whether a copy was what it claimed to be.

mod barrier;
mod bytecode;
mod caveat;
mod confine;
mod copy;
mod coverage_output;
mod heads_build;
mod in_copy;
mod installs;
mod job;
mod launch;
mod log;
mod overlays;
mod own_version;
mod past;
mod python;
mod quarantine;
mod reads;
mod stock;
mod stored;
mod toolchains;
mod variant;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use crate::change::Change;
use crate::error::Result;
use crate::os;
use crate::plan::{NodeId, Plan};
use crate::process::{Isolation, Runner, Secrets};
use crate::store::{RunLogs, Store};
use crate::workspace::{Scan, TempFolder, TreePath, Workspace};
pub(crate) use bytecode::{Bytecode, PREFIX_VARIABLE as BYTECODE_VARIABLE};
pub(crate) use caveat::{ALLOW_PROGRAMS, Caveat, LOAD_FROM_THE_COPY};
use confine::Limits;
pub(crate) use confine::{PrivateCaches, Protection, Refusal};
pub(crate) use copy::{ProjectCopy, kept_copies, place_for_copies};
pub(crate) use coverage_output::CoverageOutput;
pub(crate) use in_copy::ReservedCopy;
pub(crate) use job::{Job, JobKind, Trial};
pub(crate) use log::Log;
pub(crate) use past::{DependencyFit, PastCheckout};
pub(crate) use quarantine::Quarantine;
use stock::CopyStock;
pub(crate) use stored::StoredResults;
pub(crate) use variant::{CopyUsed, Edit, Side, Tried, Unusable, Variant};

/// What a lab works on, and within which bounds.
pub(crate) struct LabSetup<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) store: &'a Store,
    pub(crate) plan: &'a Plan,
    /// The head's files.
    pub(crate) scan: &'a Scan,
    /// Without it there is no [`Side::Before`].
    pub(crate) change: Option<&'a Change<'a>>,
    /// Whether results and bytecode from the store, and copies that earlier runs kept, may be used.
    pub(crate) trusts_store: bool,
    /// No command runs past this.
    pub(crate) deadline: Option<Instant>,
    /// Files, such as keys, that an isolated node must not see.
    pub(crate) hidden: &'a [PathBuf],
}

/// Shared by the workers of one run.
pub(crate) struct Lab<'a> {
    setup: LabSetup<'a>,
    pub(crate) secrets: Secrets,
    pub(crate) stored: StoredResults<'a>,
    plan_places: Vec<TreePath>,
    /// Chosen when first needed, since that checks every compiled file, and some labs run nothing.
    bytecode: OnceLock<Bytecode>,
    isolation: Isolation,
    logs: RunLogs,
    temp: TempFolder,
    limits: Limits,
    stock: CopyStock,
    /// Whether the kernel allows overlays, once that has been tried.
    can_mount: OnceLock<bool>,
}

impl<'a> Lab<'a> {
    pub(crate) fn open(setup: LabSetup<'a>) -> Result<Self> {
        // The store's folder must exist before it can be hidden.
        let logs = setup.store.new_logs()?;
        let hidden = setup.hidden.iter().cloned().chain([setup.store.path().to_owned()]);
        Ok(Self {
            secrets: setup.plan.secrets(),
            stored: StoredResults::open(&setup)?,
            plan_places: setup.plan.places(setup.workspace),
            bytecode: OnceLock::new(),
            limits: Limits::new(setup.workspace, &setup.plan.scratch),
            stock: CopyStock::default(),
            can_mount: OnceLock::new(),
            isolation: Isolation::hiding(hidden),
            logs,
            temp: TempFolder::new()?,
            setup,
        })
    }

    /// Runs `job` on the workspace's own files.
    pub(crate) fn in_place(&self, job: Job<'_>, runner: &mut Runner) -> Result<Trial> {
        match self.setup.workspace.original() {
            Some(original) => self.at_a_past_commit(original, job, runner),
            None => self.run(job, None, runner),
        }
    }

    /// The head's ignored builds, which only a copy with [`Edit::HeadsBuild`] has. From the top level.
    pub(crate) fn products_left_behind(&self) -> &[TreePath] {
        self.contents().map_or(&[], |contents| &contents.ignored.builds)
    }

    /// Whether the plan has a command run before each job in a copy.
    fn has_setup(&self) -> bool {
        self.setup.plan.scratch.setup.is_some()
    }

    /// Whether copies lie on a `noexec` mount.
    pub(crate) fn forbids_programs(&self) -> bool {
        place_for_copies(Some(self.setup.workspace.checkout()))
            .is_ok_and(|place| os::forbids_programs(&place))
    }

    pub(crate) fn protection(&self) -> Protection {
        self.limits.protection()
    }

    /// The refusal after which the runs of `node` in copies got a home folder of their own.
    pub(crate) fn cause_of_own_home(&self, node: &NodeId) -> Option<Refusal> {
        self.limits.own_homes.of_node(node)
    }

    /// What mutated code can connect to, since this system cannot prevent it.
    pub(crate) fn still_reachable(&self) -> Option<String> {
        self.limits.still_reachable()
    }

    pub(crate) fn private_caches(&self) -> Result<PrivateCaches> {
        PrivateCaches::for_tree(&self.setup.scan.tree)
    }
}
