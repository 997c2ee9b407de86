//! The plan as it was before the work: the base's rules, and the target's keys and waivers.

use serde_json::Value;

use super::{FILE_NAMES, NodeId, Plan, PlanFile, Protect, Trust, Waiver, parse_document};
use crate::error::{Error, Result};
use crate::workspace::{Commit, TreePath, Workspace};

/// It is read as far as it can be: an old plan with a fault must not stop the change that mends it.
#[derive(Debug, Default)]
pub(crate) struct EarlierPlan {
    /// Null if the file does not parse.
    pub(crate) written: Value,
    pub(crate) protect: Protect,
    pub(crate) trust: Trust,
    pub(crate) waivers: Vec<Waiver>,
}

impl EarlierPlan {
    /// What `commit` has in the place of `plan`, if anything.
    pub(crate) fn read(
        workspace: &Workspace,
        commit: &Commit,
        plan: &Plan,
    ) -> Result<Option<Self>> {
        let Some(git) = workspace.git() else { return Ok(None) };
        let mut unreadable = None;
        for path in plan.places(workspace) {
            let document = match git.show(commit, &path) {
                Ok(None) => continue,
                Ok(Some(bytes)) => parse_document(path.as_path(), &bytes).ok(),
                Err(Error::TooLarge { .. }) => None,
                Err(error) => return Err(error),
            };
            let Some(document) = document else {
                unreadable = Some(Self::default());
                continue;
            };
            let (file, faults) = document.decode::<PlanFile>();
            let Plan { written, protect, trust, waivers, .. } = Plan::resolve(
                &plan.path,
                plan.digest,
                file.unwrap_or_default(),
                document.to_json(),
            );
            // Half a `[trust]` could have lost its revocations, so a faulty plan trusts and waives nothing.
            let (trust, waivers) =
                if faults.is_empty() { (trust, waivers) } else { Default::default() };
            return Ok(Some(Self { written, protect, trust, waivers }));
        }
        Ok(unreadable)
    }

    /// Its `base` setting.
    pub(crate) fn target(&self) -> Option<&str> {
        self.written["base"].as_str()
    }

    pub(crate) fn has_node(&self, id: &NodeId) -> bool {
        !self.written["node"][id.as_str()].is_null()
    }

    /// Whether the node is written here just as it is in `plan`.
    pub(crate) fn has_same_node(&self, id: &NodeId, plan: &Plan) -> bool {
        self.has_node(id) && self.written["node"][id.as_str()] == plan.written["node"][id.as_str()]
    }
}

impl From<&Plan> for EarlierPlan {
    /// Keys and waivers count only as a commit has them, so they are left out.
    fn from(plan: &Plan) -> Self {
        Self { written: plan.written.clone(), protect: plan.protect.clone(), ..Self::default() }
    }
}

impl Plan {
    /// What `commit` has in this plan's place, which must be without faults.
    pub(crate) fn as_of(&self, workspace: &Workspace, commit: &Commit) -> Result<Option<Self>> {
        let Some(git) = workspace.git() else { return Ok(None) };
        // A link holds only a path, and where it leads comes last.
        for place in self.places(workspace).iter().rev() {
            if let Some(bytes) = git.show(commit, place)? {
                return Self::parse(&workspace.root().join(place), &bytes).map(Some);
            }
        }
        Ok(None)
    }

    /// Whether `commit` has a plan in a folder above the root, which a run from here would have found.
    pub(crate) fn hides_one_in(&self, workspace: &Workspace, commit: &Commit) -> Result<bool> {
        let Some(git) = workspace.git() else { return Ok(false) };
        let above = workspace.root().ancestors().skip(1);
        for folder in above.take_while(|folder| folder.starts_with(git.top_level())) {
            let outer = Workspace::open(folder)?;
            for (git, name) in
                FILE_NAMES.iter().filter_map(|it| outer.git().zip(TreePath::parse(it)))
            {
                if git.show(commit, &name)?.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Where a commit may hold this plan: at its path, in the other format, or where its link leads.
    pub(crate) fn places(&self, workspace: &Workspace) -> Vec<TreePath> {
        let is_usual =
            self.path.file_name().is_some_and(|name| FILE_NAMES.iter().any(|usual| name == *usual));
        let siblings =
            FILE_NAMES.iter().filter(|_| is_usual).map(|name| self.path.with_file_name(name));
        let mut places = Vec::new();
        for path in [self.path.clone()].into_iter().chain(siblings).chain(self.path.canonicalize())
        {
            places.extend(workspace.tree_path(&path).filter(|place| !places.contains(place)));
        }
        places
    }
}
