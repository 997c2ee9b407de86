//! A copy of the project that is moved from one past commit to the next, and stands in for the root.
//!
//! Every command in it is confined like any other run in a copy.

use std::path::Path;

use super::confine::Limits;
use super::copy::{CopyContents, Dependencies, EarlierFiles, Lifetime, ProjectCopy};
use super::installs::{DependencyNeeds, calls_for_an_install};
use super::launch::Site;
use super::overlays::Overlays;
use super::stock::changed_files;
use super::{Job, JobKind, LOAD_FROM_THE_COPY, Lab, Side, Trial, Variant};
use crate::change::{Before, Change};
use crate::error::wording::some_of;
use crate::error::{Code, Error, Problem, Result};
use crate::plan::Plan;
use crate::process::{Environment, Overlay, Runner};
use crate::workspace::{Commit, OriginalCheckout, Scan, TreePath, Workspace};

pub(crate) struct PastCheckout<'a> {
    workspace: &'a Workspace,
    scan: &'a Scan,
    plan: &'a Plan,
    contents: CopyContents,
    copy: ProjectCopy,
    /// Whether the kernel allows overlays, once that has been tried.
    can_mount: std::cell::OnceCell<bool>,
}

/// How well the dependencies in the copy suit a commit.
#[derive(Default)]
pub(crate) struct DependencyFit {
    /// The commit asks for other dependencies than the working files do.
    pub(crate) names_others: bool,
    /// The manifests whose dependencies were not installed for it.
    pub(crate) unfit: Vec<TreePath>,
    /// How their install failed.
    pub(crate) failed_install: Option<String>,
}

impl<'a> PastCheckout<'a> {
    /// Holds nothing until it is moved.
    pub(crate) fn new(workspace: &'a Workspace, scan: &'a Scan, plan: &'a Plan) -> Result<Self> {
        let settings = &plan.scratch;
        let may_link = Limits::new(workspace, settings).protects(workspace.top_level());
        let contents = CopyContents::new(workspace, scan, &settings.copy, None, may_link)?;
        let may_share = may_link && settings.setup.is_none() && settings.share != Some(false);
        let dependencies = if may_share { Dependencies::Shared } else { Dependencies::Own };
        let copy = ProjectCopy::take(&contents, dependencies, Lifetime::Single)?;
        Ok(Self { workspace, scan, plan, contents, copy, can_mount: Default::default() })
    }

    /// Makes it hold the files of `commit`, ready for a comparison with `parent`. `install` runs a command there, and says how that failed.
    pub(crate) fn move_to(
        &mut self,
        [commit, parent]: [&Commit; 2],
        mut install: impl FnMut(&Workspace, &str) -> Result<Option<String>>,
    ) -> Result<(Workspace, DependencyFit)> {
        let change = Change::since(Before::Commit(commit.clone()), self.workspace, self.scan)?;
        let changed = changed_files(&change);
        let earlier = EarlierFiles::stage(&change, &changed)?;
        let needs =
            DependencyNeeds::of(self.workspace, self.plan, &earlier, &Vec::from_iter(&changed));
        // The parent's copy takes its dependencies from this one, and can install only over real files.
        let is_a_manifest = |path: &TreePath| calls_for_an_install(self.plan, path);
        let manifests = self.workspace.changes_among(&self.scan.tree, parent, is_a_manifest)?;
        let installs = needs.digest.is_some() || manifests.iter().any(|it| is_a_manifest(&it.path));
        if installs && self.copy.dependencies == Dependencies::Shared {
            self.copy = ProjectCopy::take(&self.contents, Dependencies::Own, Lifetime::Single)?;
        }

        let Self { workspace, scan, plan, contents, copy, can_mount } = self;
        let open = |copy: &ProjectCopy| {
            let mut original = describe(workspace, scan, contents, copy, &changed);
            let mounts = || {
                let overlays = cover(&original, &copy.top_level, &Environment::inherited());
                overlays.is_ok_and(|overlays| Overlay::can_mount(&overlays.mounts))
            };
            original.is_covered =
                plan.scratch.overlay != Some(false) && *can_mount.get_or_init(mounts);
            stand_in(copy.root(), original)
        };
        let variant = Variant::from(Side::Before);
        let departures = variant.departures(&changed, |_| None);
        let lay = |copy: &mut ProjectCopy| {
            copy.turn_into(&variant, &departures, contents, Some(&earlier))
        };
        let has_setup = plan.scratch.setup.is_some();
        let mut unfit =
            needs.meet(copy, has_setup, lay, |copy, command| install(&open(copy)?, command))?;

        let failed_install =
            copy.installed.as_ref().and_then(|installed| installed.failure.clone());
        if failed_install.is_some() {
            unfit.extend(needs.installs.iter().flat_map(|install| install.covers.clone()));
            unfit.sort();
            unfit.dedup();
        }
        let unfit = unfit.iter().filter_map(|path| workspace.name_from_root(path)).collect();
        Ok((
            open(copy)?,
            DependencyFit { names_others: !needs.manifests.is_empty(), unfit, failed_install },
        ))
    }
}

fn describe(
    workspace: &Workspace,
    scan: &Scan,
    contents: &CopyContents,
    copy: &ProjectCopy,
    differing: &[TreePath],
) -> OriginalCheckout {
    let files = scan.tree.entries().iter().filter_map(|entry| workspace.name_from_top(&entry.path));
    OriginalCheckout {
        top_level: workspace.top_level().to_owned(),
        files: files.collect(),
        differing: differing.to_vec(),
        brought: contents.ignored.outermost.clone(),
        shared: contents.shared_paths(copy.dependencies),
        is_covered: false,
        copy_folder: copy.folder().to_owned(),
        copy_temp: copy.temp().to_owned(),
    }
}

fn stand_in(root: &Path, mut original: OriginalCheckout) -> Result<Workspace> {
    let mut past = Workspace::open(root)?;
    let top_level = past.top_level().to_owned();
    original.brought.retain(|path| top_level.join(path).symlink_metadata().is_ok());
    // An old .gitignore may not know what was brought, which is still no part of the commit.
    original.brought.iter().for_each(|path| past.leave_out(&top_level.join(path)));
    Ok(past.standing_in_for(original))
}

/// Shows the copy at `top_level` at the path of the user's checkout.
pub(super) fn cover(
    original: &OriginalCheckout,
    top_level: &Path,
    env: &Environment,
) -> Result<Overlays> {
    Overlays::prepare(top_level, &original.top_level, &original.files, &original.shared, env)
        .map_err(Error::io("cover", &original.top_level))
}

impl Lab<'_> {
    /// It is an error if the command failed for being in a copy, since the commit may be sound.
    pub(super) fn at_a_past_commit(
        &self,
        original: &OriginalCheckout,
        job: Job<'_>,
        runner: &mut Runner,
    ) -> Result<Trial> {
        let barrier = self.barrier_at_a_past_commit(original, job)?;
        let site = Site {
            top_level: self.setup.workspace.top_level(),
            folder: &original.copy_folder,
            temp: &original.copy_temp,
            barrier: &barrier,
            uv: self.contents()?.uv(Dependencies::Shared),
        };
        let mut trials = [self.run(job, Some(&site), runner)?];
        if job.kind != JobKind::Setup && self.limits.own_homes.grant_after(job, &trials) {
            trials = [self.run(job, Some(&site), runner)?];
        }
        let read = barrier.named_in_output(&original.top_level, &original.differing, &trials);
        let [trial] = trials;
        let (message, hint) = match &trial.refusal {
            _ if job.kind == JobKind::Setup => return Ok(trial),
            _ if !read.is_empty() => {
                let message = format!(
                    "the run asked for {} in your checkout, not the commit's",
                    some_of(read)
                );
                (message, LOAD_FROM_THE_COPY.to_owned())
            }
            Some(refusal) => (format!("the run {refusal}"), refusal.remedy()),
            None => return Ok(trial),
        };
        Err(Problem::new(Code::BaseUnusable, message).hint(hint).into())
    }
}
