//! Runs jobs in a scratch copy, and finds out whether the copy is what they tested.

use std::collections::BTreeSet;
use std::sync::PoisonError;

use super::bench::{Bench, from_top};
use super::heads_build::BuildProducts;
use super::overlays::Overlays;
use super::reads::Reads;
use super::tripwire::{Opening, Tripwire};
use super::{
    Caveat, CopyUsed, Edit, Job, JobKind, Lab, RunPlace, Side, Trial, Tried, Unusable, Variant,
};
use super::{bytecode, reinstall, toolchains};
use crate::error::{Error, Result};
use crate::process::{Overlay, Runner};
use crate::workspace::{MissingSubmodule, TreePath, Workspace};

/// One go at a variant.
struct WatchedTry {
    tried: Tried,
    /// What was opened among the head's files meanwhile.
    openings: BTreeSet<Opening>,
    /// The differing files that the jobs never read in the copy. Sorted.
    unread: Vec<TreePath>,
}

/// Holds one copy for one caller from trial to trial, so that its build stays warm. The copy goes with it.
#[derive(Default)]
pub(crate) struct ReservedCopy {
    bench: Option<Bench>,
    /// Whether its copy must be a new one, in which nothing has been built.
    starts_cold: bool,
}

impl ReservedCopy {
    pub(crate) fn new(starts_cold: bool) -> Self {
        Self { bench: None, starts_cold }
    }
}

impl Lab<'_> {
    /// Runs `jobs`, which are of one node, in order on `variant`.
    pub(crate) fn on(
        &self,
        variant: &Variant,
        jobs: &[Job<'_>],
        runner: &mut Runner,
    ) -> Result<Tried> {
        let mut reserved = ReservedCopy::default();
        let tried = self.in_reserved_copy(&mut reserved, variant, jobs, runner)?;
        self.idle_benches.lock().unwrap_or_else(PoisonError::into_inner).extend(reserved.bench);
        Ok(tried)
    }

    /// Like [`Self::on`], in a copy that nobody else gets afterwards.
    pub(crate) fn in_reserved_copy(
        &self,
        reserved: &mut ReservedCopy,
        variant: &Variant,
        jobs: &[Job<'_>],
        runner: &mut Runner,
    ) -> Result<Tried> {
        let shared = self.root_use.read().unwrap_or_else(PoisonError::into_inner);
        let first = self.attempt(reserved, variant, jobs, runner)?;
        drop(shared);
        if first.openings.is_empty() {
            return Ok(first.tried);
        }
        // Another node or an editor may have opened them. Only what happens twice counts.
        let _alone = self.root_use.write().unwrap_or_else(PoisonError::into_inner);
        let mut second = self.attempt(reserved, variant, jobs, runner)?;
        second.openings.retain(|opening| first.openings.contains(opening));
        Ok(second.weigh_openings())
    }

    fn attempt(
        &self,
        reserved: &mut ReservedCopy,
        variant: &Variant,
        jobs: &[Job<'_>],
        runner: &mut Runner,
    ) -> Result<WatchedTry> {
        match self.bench_for(variant, reserved) {
            Ok(bench) => self.attempt_on(reserved.bench.insert(bench), variant, jobs, runner),
            Err(error @ Error::Interrupted { .. }) => Err(error),
            Err(error) => Ok(Tried::unusable(Unusable::NoCopy(error)).into()),
        }
    }

    fn bench_for(&self, variant: &Variant, reserved: &mut ReservedCopy) -> Result<Bench> {
        let known = reserved.bench.take().filter(|bench| bench.can_hold(variant)).or_else(|| {
            let mut idle = self.idle_benches.lock().unwrap_or_else(PoisonError::into_inner);
            idle.iter()
                .position(|bench| !reserved.starts_cold && bench.can_hold(variant))
                .map(|at| idle.swap_remove(at))
        });
        let mut bench = match known {
            Some(bench) => bench,
            None => {
                let bench = Bench::new(&self.setup, variant)?;
                for path in &bench.scratch.carried {
                    self.bytecode.seed(
                        &self.setup.workspace.root().join(path),
                        &bench.scratch.root().join(path),
                    );
                }
                bench
            }
        };
        bench.turn_into(variant, &self.setup)?;
        Ok(bench)
    }

    fn attempt_on(
        &self,
        bench: &Bench,
        variant: &Variant,
        jobs: &[Job<'_>],
        runner: &mut Runner,
    ) -> Result<WatchedTry> {
        let scratch = &bench.scratch;
        let mut tried = Tried::unusable(Unusable::EditChangedNothing);
        let mut differing: Vec<TreePath> = bench.departures.keys().cloned().collect();
        for edit in &variant.edits {
            let Edit::Command(command) = edit else { continue };
            let job = Job { command, name: "break", kind: JobKind::Plain, ..jobs[0] };
            let (trial, edited) = self.edit_by(job, bench, runner)?;
            if !tried.edit.insert(trial).ending.is_success() {
                return Ok(Tried { copy: Err(Unusable::EditFailed), ..tried }.into());
            } else if edited.is_empty() {
                return Ok(tried.into());
            }
            differing.extend(edited);
        }
        // No command reads the plan, so it is nothing to watch.
        let plan_files: Vec<_> =
            self.plan_places.iter().filter_map(|path| from_top(path, &self.setup)).collect();
        let overlays = self.overlays(bench, &differing, jobs[0]);
        differing.retain(|path| !plan_files.contains(path));

        let place =
            RunPlace::Copy { scratch, overlays: overlays.as_ref().map_or(&[], |it| &it.mounts) };
        if let Some(command) = reinstall::command_due(&self.setup, scratch, &differing)? {
            // Without a network it fails, and the head's dependencies will usually do.
            let job = Job { command, name: "install", kind: JobKind::Setup, ..jobs[0] };
            self.run(job, place, runner)?;
        }
        let products = BuildProducts::of(bench, &self.setup);
        // With its bytecode in place, Python would not read a source.
        differing.iter().for_each(|path| bytecode::forget(&scratch.top_level.join(path)));
        let reads = Reads::watch(&scratch.top_level, differing.iter().chain(&products.carried));
        let mut watched = differing.clone();
        if variant.side == Side::Head && variant.needs_earlier_files() {
            // The head's code is meant to run here, and of a test that it deleted it has no version.
            watched.retain(|path| scratch.original.join(path).symlink_metadata().is_ok());
        }
        let needs_a_watch = overlays.is_none() && !watched.is_empty();
        let tripwire =
            needs_a_watch.then(|| Tripwire::set(self.setup.workspace, self.setup.scan, &watched));

        if let Some(command) = &self.setup.plan.scratch.setup {
            let job = Job { command, name: "setup", kind: JobKind::Setup, ..jobs[0] };
            if !tried.setup.insert(self.run(job, place, runner)?).ending.is_success() {
                return Ok(Tried { copy: Err(Unusable::SetupFailed), ..tried }.into());
            }
        }
        for job in jobs {
            tried.trials.push(self.run(*job, place, runner)?);
        }

        let unread = reads.unread();
        let mut caveats: Vec<_> = products.caveat(bench, &differing, &unread).into_iter().collect();
        caveats.extend(self.what_it_lacked(bench, variant, &tried.trials));
        let openings = match tripwire {
            None => BTreeSet::new(),
            Some(Some(tripwire)) => tripwire.tripped(),
            Some(None) => {
                let is_in_doubt = |path: &&TreePath| {
                    toolchains::may_be_a_source(path.as_path())
                        && unread.binary_search(path).is_ok()
                };
                let in_doubt: Vec<_> = differing.iter().filter(is_in_doubt).cloned().collect();
                caveats.extend((!in_doubt.is_empty()).then_some(Caveat::Unwatched(in_doubt)));
                self.named_in_output(&differing, &tried.trials)
            }
        };
        let from_root = |path: &TreePath| {
            TreePath::parse(path.as_path().strip_prefix(self.setup.workspace.root_from_top()).ok()?)
        };
        let (root, unread_below) = (scratch.root().to_owned(), unread.iter().filter_map(from_root));
        tried.copy = Ok(CopyUsed { root, caveats, unread: unread_below.collect() });
        Ok(WatchedTry { tried, openings, unread })
    }

    /// Runs a command that edits the copy, and gives the files that it changed, from the top level.
    fn edit_by(
        &self,
        job: Job<'_>,
        bench: &Bench,
        runner: &mut Runner,
    ) -> Result<(Trial, Vec<TreePath>)> {
        let copied = Workspace::open(bench.scratch.root())?;
        let before = copied.scan(None)?.tree;
        let overlays = self.overlays(bench, &[], job);
        let place = RunPlace::Copy {
            scratch: &bench.scratch,
            overlays: overlays.as_ref().map_or(&[], |it| &it.mounts),
        };
        let trial = self.run(job, place, runner)?;
        let edited = copied.scan(Some(&before))?.tree.changes_since(&before);
        Ok((trial, edited.iter().filter_map(|file| from_top(&file.path, &self.setup)).collect()))
    }

    /// `None` where the plan or the kernel does not allow them.
    fn overlays(&self, bench: &Bench, differing: &[TreePath], job: Job<'_>) -> Option<Overlays> {
        if self.setup.plan.scratch.overlay == Some(false) || self.can_mount.get() == Some(&false) {
            return None;
        }
        let overlays = Overlays::prepare(
            &bench.scratch.top_level,
            &bench.scratch.original,
            differing,
            &job.node.env.environment(),
        )
        .ok()?;
        self.can_mount.get_or_init(|| Overlay::can_mount(&overlays.mounts)).then_some(overlays)
    }

    fn what_it_lacked(&self, bench: &Bench, variant: &Variant, trials: &[Trial]) -> Vec<Caveat> {
        let missing =
            bench.scratch.missing_submodules.iter().filter(|_| variant.side == Side::Before);
        let missing: Vec<_> = missing
            .map(|(MissingSubmodule::Removed(path) | MissingSubmodule::CommitAbsent(path))| {
                path.clone()
            })
            .collect();
        let was_refused = |trial: &Trial| {
            ["Permission denied", "failed to map segment"].iter().any(|it| trial.log.holds(it))
        };
        let forbidden = self.forbids_programs() && trials.iter().any(was_refused);
        let submodules = (!missing.is_empty()).then_some(Caveat::LacksSubmodules(missing));
        submodules.into_iter().chain(forbidden.then_some(Caveat::ProgramsForbidden)).collect()
    }

    /// Without a watch, a traceback that names one of the head's files still shows that it was opened.
    fn named_in_output(&self, differing: &[TreePath], trials: &[Trial]) -> BTreeSet<Opening> {
        let top_level = self.setup.workspace.top_level();
        let is_named = |path: &std::path::Path| {
            trials.iter().any(|trial| trial.log.holds(&path.to_string_lossy()))
        };
        if !is_named(&top_level.join("")) {
            return BTreeSet::new();
        }
        differing
            .iter()
            .filter(|file| is_named(&top_level.join(file)))
            .cloned()
            .map(Opening::Of)
            .collect()
    }
}

impl From<Tried> for WatchedTry {
    fn from(tried: Tried) -> Self {
        Self { tried, openings: BTreeSet::new(), unread: Vec::new() }
    }
}

impl WatchedTry {
    /// A trial that read its own version of a file was hardly the one that opened the head's.
    fn weigh_openings(self) -> Tried {
        let Self { mut tried, openings, unread } = self;
        let (mut instead, mut besides) = (Vec::new(), Vec::new());
        for opening in openings {
            match opening {
                Opening::Of(file) if unread.binary_search(&file).is_ok() => instead.push(file),
                Opening::Of(file) | Opening::FarFrom(file) => besides.push(file),
            }
        }
        match &mut tried.copy {
            Ok(_) if !instead.is_empty() => tried.copy = Err(Unusable::ReadTheHead(instead)),
            Ok(copy) if !besides.is_empty() => {
                copy.caveats.insert(0, Caveat::HeadWasOpened(besides))
            }
            Ok(_) | Err(_) => {}
        }
        tried
    }
}
