//! Finds the projects that an event of an agent's host concerns.

use std::path::{Path, PathBuf};

use super::{Context, Project};
use crate::error::Result;
use crate::hook::{self, Checkout, Host, Payload};
use crate::plan::Plan;

/// Those that the payload's directories are in, and every other one in which its session was seen.
pub(super) fn of_session(
    context: &Context,
    host: Host,
    payload: &Payload,
) -> Result<Vec<Checkout>> {
    let mut search = CheckoutSearch { context, session: &payload.session, found: Vec::new() };
    for directory in &payload.directories {
        search.enter(directory)?;
    }
    if let Some(started_in) =
        host.profile().project_variable.and_then(std::env::var_os).map(PathBuf::from)
    {
        match search.found.is_empty() {
            true => search.enter(&started_in)?,
            false => search.add(search.on_record_around(&started_in)?, false),
        }
    }
    let mut next = 0;
    while let Some(Checkout { workspace, store, .. }) = search.found.get(next) {
        let linked = hook::linked_roots(store, workspace.root(), search.session);
        for root in workspace.counterparts().into_iter().chain(linked) {
            if search.found.iter().all(|known| known.workspace.root() != root) {
                // A checkout that can no longer be opened must not keep the present one from being proved.
                search.add(search.on_record(&root).ok().flatten(), false);
            }
        }
        next += 1;
    }
    Ok(search.found)
}

struct CheckoutSearch<'a> {
    context: &'a Context,
    session: &'a str,
    found: Vec<Checkout>,
}

impl CheckoutSearch<'_> {
    fn add(&mut self, project: Option<Project>, is_current: bool) {
        let Some(Project { workspace, store, plan_path }) = project else { return };
        if self.found.iter().all(|known| known.workspace.root() != workspace.root()) {
            self.found.push(Checkout { workspace, store, plan_path, is_current });
        }
    }

    /// A root that knows the session comes before the nearest plan, which the agent can remove or add.
    fn enter(&mut self, directory: &Path) -> Result<()> {
        let project = match (self.on_record_around(directory)?, surviving(directory)) {
            (None, Some(directory)) => {
                let project = self.with_counterparts_plan(self.context.project_at(&directory)?);
                project.plan_path.is_some().then_some(project)
            }
            (known, _) => known,
        };
        self.add(project, true);
        Ok(())
    }

    /// The nearest root at or above `directory`, within its repository, that knows the session.
    fn on_record_around(&self, directory: &Path) -> Result<Option<Project>> {
        for root in surviving(directory).iter().flat_map(|directory| directory.ancestors()) {
            let project = self.on_record(root)?;
            if project.is_some() || root.join(".git").exists() {
                return Ok(project);
            }
        }
        Ok(None)
    }

    fn on_record(&self, root: &Path) -> Result<Option<Project>> {
        if !self.knows_the_session(root) {
            return Ok(None);
        }
        let project = self.context.project_in(root)?;
        let plan_path = project.plan_path.or_else(|| plan_in(root));
        Ok(Some(self.with_counterparts_plan(Project { plan_path, ..project })))
    }

    fn knows_the_session(&self, root: &Path) -> bool {
        self.context
            .store_of(root)
            .is_ok_and(|store| hook::is_on_record(&store, root, self.session))
    }

    /// A plan that is not committed is in no new work tree, and still judges the work there.
    fn with_counterparts_plan(&self, project: Project) -> Project {
        let plan_path = project.plan_path.or_else(|| {
            let mut roots = project.workspace.counterparts().into_iter();
            let plan =
                roots.find_map(|root| plan_in(&root).filter(|_| self.knows_the_session(&root)))?;
            let tracked = project.workspace.git()?.tracked().ok()?;
            let was_removed =
                tracked.iter().any(|path| Some(path.as_path().as_os_str()) == plan.file_name());
            (!was_removed).then_some(plan)
        });
        Project { plan_path, ..project }
    }
}

fn plan_in(root: &Path) -> Option<PathBuf> {
    Plan::find(root).ok().flatten().filter(|plan| plan.parent() == Some(root))
}

/// The agent may have removed the folder that it was in.
fn surviving(directory: &Path) -> Option<PathBuf> {
    directory.ancestors().find_map(|folder| folder.canonicalize().ok())
}
