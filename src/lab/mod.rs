//! Runs a node's commands, in the root or on another version of the files.
//!
//! It knows no verdicts: it says what happened, and whether a copy was what it claimed to be.

mod bench;
mod bytecode;
mod caveat;
mod heads_build;
mod in_copy;
mod job;
mod launch;
mod log;
mod overlays;
mod past;
mod quarantine;
mod reads;
mod reinstall;
mod restore;
mod scratch;
mod stamps;
mod stored;
mod toolchains;
mod tripwire;
mod variant;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError, RwLock};
use std::time::Instant;

use crate::change::Change;
use crate::error::Result;
use crate::plan::Plan;
use crate::process::{Isolation, Runner, Secrets};
use crate::store::{RunLogs, Store};
use crate::workspace::{Scan, TempFolder, TreePath, Workspace};
use bench::Bench;
pub(crate) use bytecode::{Bytecode, PREFIX_VARIABLE as BYTECODE_VARIABLE};
pub(crate) use caveat::{ALLOW_PROGRAMS, Caveat, LOAD_FROM_THE_COPY};
pub(crate) use in_copy::ReservedCopy;
pub(crate) use job::{Job, JobKind, Trial};
use launch::RunPlace;
pub(crate) use log::Log;
pub(crate) use past::PastCheckout;
pub(crate) use quarantine::{PrivateCaches, Quarantine};
pub(crate) use scratch::Scratch;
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
    /// Whether results and bytecode from the store may be used.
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
    bytecode: Bytecode,
    isolation: Isolation,
    logs: RunLogs,
    temp: TempFolder,
    /// Shared by all that may read the root's files, and owned by a job that must be their only reader.
    root_use: RwLock<()>,
    idle_benches: Mutex<Vec<Bench>>,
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
            bytecode: Bytecode::choose(
                setup.workspace,
                setup.scan,
                Some(setup.store).filter(|_| setup.trusts_store),
            ),
            idle_benches: Mutex::default(),
            can_mount: OnceLock::new(),
            isolation: Isolation::hiding(hidden),
            logs,
            temp: TempFolder::new()?,
            root_use: RwLock::new(()),
            setup,
        })
    }

    /// Runs `job` on the user's own files.
    pub(crate) fn in_place(&self, job: Job<'_>, runner: &mut Runner) -> Result<Trial> {
        let _shared = self.root_use.read().unwrap_or_else(PoisonError::into_inner);
        self.run(job, RunPlace::Root, runner)
    }

    /// The ignored paths that copies lack, and that tests may look for.
    pub(crate) fn products_left_behind(&self) -> Vec<TreePath> {
        const MAX_BYTES: u64 = 256 << 20;
        let LabSetup { workspace, scan, plan, .. } = self.setup;
        let is_small = |path: &Path| {
            let sizes = walkdir::WalkDir::new(path)
                .into_iter()
                .flatten()
                .filter_map(|it| it.metadata().ok());
            sizes.map(|status| status.len()).try_fold(MAX_BYTES, u64::checked_sub).is_some()
        };
        let is_product = |path: PathBuf| toolchains::may_be_a_product(&path) && is_small(&path);
        let left = scan.ignored.iter().filter(|path| !plan.scratch.copy.matches(path));
        left.filter(|path| is_product(workspace.root().join(path))).cloned().collect()
    }

    /// Whether the plan has a command run before each job in a copy.
    pub(crate) fn has_setup(&self) -> bool {
        self.setup.plan.scratch.setup.is_some()
    }

    /// Whether copies lie on a `noexec` mount.
    pub(crate) fn forbids_programs(&self) -> bool {
        #[cfg(target_os = "linux")]
        return nix::sys::statvfs::statvfs(self.temp.path())
            .is_ok_and(|it| it.flags().contains(nix::sys::statvfs::FsFlags::ST_NOEXEC));
        #[cfg(not(target_os = "linux"))]
        false
    }
}
