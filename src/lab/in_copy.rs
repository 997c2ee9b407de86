//! Runs jobs in a copy, and finds out whether the copy is what they tested.

use super::barrier::Barrier;
use super::copy::{Departure, Departures, Dependencies, EarlierFiles, Lifetime, ProjectCopy};
use super::heads_build::BuildProducts;
use super::installs::DependencyNeeds;
use super::launch::Site;
use super::python::Uv;
use super::toolchains;
use super::{
    Caveat, CopyUsed, Edit, Job, JobKind, Lab, Refusal, Side, Trial, Tried, Unusable, Variant,
};
use crate::error::{Error, Result};
use crate::process::Runner;
use crate::workspace::{TreePath, Workspace};

/// Holds one new copy for one caller from trial to trial, so that its build stays warm. The copy goes with it.
#[derive(Default)]
pub(crate) struct ReservedCopy(Option<ProjectCopy>);

/// A copy that holds a variant. Its paths start at the top level.
struct ReadyCopy<'a> {
    copy: &'a mut ProjectCopy,
    uv: Uv,
    earlier: Option<&'a EarlierFiles>,
    /// The files in which it is not as the head.
    differing: Vec<TreePath>,
    /// The manifests whose dependencies it lacks.
    unfit: Vec<TreePath>,
}

impl Lab<'_> {
    /// Runs `jobs`, which are of one node, in order on `variant`.
    pub(crate) fn on(
        &self,
        variant: &Variant,
        jobs: &[Job<'_>],
        runner: &mut Runner,
    ) -> Result<Tried> {
        let mut held = None;
        let tried = self.try_in(&mut held, Lifetime::Kept, variant, jobs, runner);
        self.put_back(held);
        tried
    }

    /// Like [`Self::on`], in a copy that nobody else gets afterwards.
    pub(crate) fn in_reserved_copy(
        &self,
        reserved: &mut ReservedCopy,
        variant: &Variant,
        jobs: &[Job<'_>],
        runner: &mut Runner,
    ) -> Result<Tried> {
        self.try_in(&mut reserved.0, Lifetime::Single, variant, jobs, runner)
    }

    fn try_in(
        &self,
        held: &mut Option<ProjectCopy>,
        lifetime: Lifetime,
        variant: &Variant,
        jobs: &[Job<'_>],
        runner: &mut Runner,
    ) -> Result<Tried> {
        let tried = match self.make_ready(held, lifetime, variant, jobs[0], runner) {
            Ok(ready) => self.run_jobs(ready, variant, jobs, runner)?,
            Err(error @ Error::Interrupted { .. }) => return Err(error),
            Err(error) => return Ok(Tried::unusable(Unusable::NoCopy(error))),
        };
        let Some(copy) = held else { return Ok(tried) };
        let mut failed =
            tried.setup.iter().chain(&tried.trials).filter(|it| !it.ending.is_success());
        if failed.any(|trial| trial.log.holds("No space left on device")) {
            copy.spoil();
        }
        let folders = &self.contents()?.ignored.dependency_folders;
        let wrote_to_dependencies = |trial: &Trial| matches!(&trial.refusal, Some(Refusal::WriteToCheckout(path)) if folders.iter().any(|it| path.starts_with(it)));
        // In a replay, the workspace's own dependencies are links, of which no copy can be made.
        let can_own =
            copy.dependencies == Dependencies::Shared && self.setup.workspace.original().is_none();
        if can_own && tried.trials.iter().any(wrote_to_dependencies) {
            self.stop_sharing();
            return self.try_in(held, lifetime, variant, jobs, runner);
        }
        // A control must not get a home folder that the run which it speaks for did not have.
        let is_a_control = variant.side == Side::Head && variant.edits.is_empty();
        if !is_a_control && self.limits.own_homes.grant_after(jobs[0], &tried.trials) {
            return self.try_in(held, lifetime, variant, jobs, runner);
        }
        Ok(tried)
    }

    /// Writes the files of `variant`, and installs the dependencies that they ask for.
    fn make_ready<'c>(
        &'c self,
        held: &'c mut Option<ProjectCopy>,
        lifetime: Lifetime,
        variant: &Variant,
        job: Job<'_>,
        runner: &mut Runner,
    ) -> Result<ReadyCopy<'c>> {
        let (workspace, contents) = (self.setup.workspace, self.contents()?);
        let earlier = self.earlier_files(variant)?;
        let departures = variant.departures(self.changed(), |path| workspace.name_from_top(path));
        let needs = self.dependency_needs(variant, &departures, earlier);
        let (dependencies, uv) = self.dependencies_for(variant, &needs)?;
        let copy = match held.take().filter(|copy| copy.dependencies == dependencies) {
            Some(copy) => held.insert(copy),
            None => held.insert(self.take_copy(dependencies, lifetime)?),
        };
        let lay = |copy: &mut ProjectCopy| copy.turn_into(variant, &departures, contents, earlier);
        let install = |copy: &ProjectCopy, command: &str| {
            let job =
                Job { command, name: "install", kind: JobKind::Setup, time_limit: None, ..job };
            Ok(self.run(job, Some(&copy.site(uv, &Barrier::None)), runner)?.failure())
        };
        let unfit = needs.meet(copy, self.has_setup(), lay, install)?;
        Ok(ReadyCopy { copy, uv, earlier, differing: departures.into_keys().collect(), unfit })
    }

    fn dependency_needs(
        &self,
        variant: &Variant,
        departures: &Departures,
        earlier: Option<&EarlierFiles>,
    ) -> DependencyNeeds {
        let is_the_heads_code = variant.side == Side::Head && variant.has_the_heads_build();
        let Some(earlier) = earlier.filter(|_| !is_the_heads_code) else {
            return DependencyNeeds::default();
        };
        let taken = departures.iter().filter(|(_, it)| matches!(it, Departure::Earlier));
        let taken: Vec<_> = taken.map(|(path, _)| path).collect();
        DependencyNeeds::of(self.setup.workspace, self.setup.plan, earlier, &taken)
    }

    fn run_jobs(
        &self,
        mut ready: ReadyCopy<'_>,
        variant: &Variant,
        jobs: &[Job<'_>],
        runner: &mut Runner,
    ) -> Result<Tried> {
        let workspace = self.setup.workspace;
        let mut tried = Tried::unusable(Unusable::EditChangedNothing);
        for edit in &variant.edits {
            let Edit::Command(command) = edit else { continue };
            let job = Job { command, name: "break", kind: JobKind::Plain, ..jobs[0] };
            let (trial, edited) = self.edit_by(job, &ready, variant, runner)?;
            if !tried.edit.insert(trial).ending.is_success() {
                return Ok(Tried { copy: Err(Unusable::EditFailed), ..tried });
            } else if edited.is_empty() {
                return Ok(tried);
            }
            self.edited_by_commands().extend(edited.iter().cloned());
            ready.differing.extend(edited);
        }
        let barrier = self.barrier(ready.copy, &ready.differing, variant, jobs[0])?;
        // No command reads the plan.
        let is_the_plan = |path: &TreePath| {
            workspace.name_from_root(path).is_some_and(|it| self.plan_places.contains(&it))
        };
        ready.differing.retain(|path| !is_the_plan(path));

        let top_level = ready.copy.top_level.clone();
        let places = [workspace.top_level(), &top_level];
        let products = BuildProducts::of(self.contents()?, variant, places, &ready.differing);
        let reads = ready.copy.watch_reads(ready.differing.iter().chain(products.files()));
        let site = ready.copy.site(ready.uv, &barrier);
        if let Some(command) = &self.setup.plan.scratch.setup {
            let job = Job { command, name: "setup", kind: JobKind::Setup, ..jobs[0] };
            if !tried.setup.insert(self.run(job, Some(&site), runner)?).ending.is_success() {
                return Ok(Tried { copy: Err(Unusable::SetupFailed), ..tried });
            }
        }
        for job in jobs {
            tried.trials.push(self.run(*job, Some(&site), runner)?);
        }

        let unread = reads.unread();
        let is_unread = |path: &TreePath| unread.binary_search(path).is_ok();
        let named = barrier.named_in_output(workspace.top_level(), &ready.differing, &tried.trials);
        // A trial that read its own version of a file may only have printed the head's path.
        let (instead, besides): (Vec<_>, Vec<_>) = named.into_iter().partition(is_unread);
        if !instead.is_empty() {
            return Ok(Tried { copy: Err(Unusable::ReadTheHead(instead)), ..tried });
        }
        let mut caveats =
            Vec::from_iter((!besides.is_empty()).then_some(Caveat::HeadWasOpened(besides)));
        caveats.extend(products.caveat(places, &unread));
        caveats.extend(self.what_it_lacked(&ready, variant, &tried.trials, &is_unread));
        if matches!(barrier, Barrier::None) {
            let mut in_doubt = ready.differing.clone();
            in_doubt.retain(|path| toolchains::may_be_a_source(path.as_path()) && is_unread(path));
            caveats.extend((!in_doubt.is_empty()).then_some(Caveat::Unwatched(in_doubt)));
        }
        if variant.side == Side::Before
            && variant.edits.is_empty()
            && tried.trials.iter().any(Trial::has_failed)
        {
            let way = self.way_to_unreadable_files(&barrier, &top_level, jobs);
            caveats.extend(way.map(Caveat::LeadsToTheHead));
        }
        let read_what_differs = !ready.differing.iter().all(is_unread);
        let unread = unread.iter().filter_map(|path| workspace.name_from_root(path)).collect();
        tried.copy =
            Ok(CopyUsed { root: ready.copy.root().to_owned(), caveats, unread, read_what_differs });
        Ok(tried)
    }

    /// Runs a command that edits the copy, and gives the files that it changed, from the top level.
    fn edit_by(
        &self,
        job: Job<'_>,
        ready: &ReadyCopy<'_>,
        variant: &Variant,
        runner: &mut Runner,
    ) -> Result<(Trial, Vec<TreePath>)> {
        let copied = Workspace::open(ready.copy.root())?;
        let before = copied.scan(None)?.tree;
        let barrier = self.barrier(ready.copy, &ready.differing, variant, job)?;
        let trial = self.run(job, Some(&ready.copy.site(ready.uv, &barrier)), runner)?;
        let edited = copied.scan(Some(&before))?.tree.changes_since(&before);
        let from_top =
            edited.iter().filter_map(|file| self.setup.workspace.name_from_top(&file.path));
        Ok((trial, from_top.collect()))
    }

    fn what_it_lacked(
        &self,
        ready: &ReadyCopy<'_>,
        variant: &Variant,
        trials: &[Trial],
        is_unread: &dyn Fn(&TreePath) -> bool,
    ) -> Vec<Caveat> {
        let mut caveats = Vec::new();
        let mut add = |files: Vec<TreePath>, caveat: fn(Vec<TreePath>) -> Caveat| {
            caveats.extend((!files.is_empty()).then(|| caveat(files)));
        };
        if let Some(EarlierFiles { gaps, .. }) = ready.earlier {
            if variant.side == Side::Before {
                add(gaps.removed_submodules.clone(), Caveat::LacksSubmodules);
            }
            let mut unfiltered = gaps.unfiltered.clone();
            unfiltered.retain(|path| ready.differing.contains(path) && !is_unread(path));
            add(unfiltered, Caveat::Unfiltered);
        }
        add(ready.unfit.clone(), Caveat::HeadsDependencies);
        let was_refused = |trial: &Trial| {
            ["Permission denied", "failed to map segment"].iter().any(|it| trial.log.holds(it))
        };
        if trials.iter().any(|it| !it.ending.is_success() && was_refused(it))
            && self.forbids_programs()
        {
            caveats.push(Caveat::ProgramsForbidden);
        }
        caveats.extend(trials.iter().find_map(|trial| trial.refusal.clone()).map(Caveat::Refused));
        caveats
    }
}

impl ProjectCopy {
    fn site<'a>(&'a self, uv: Uv, barrier: &'a Barrier) -> Site<'a> {
        Site { top_level: &self.top_level, folder: self.folder(), temp: self.temp(), barrier, uv }
    }
}
