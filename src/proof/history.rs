//! The commits that have a say in a run: the base with its rules, and the target with its waivers.

use super::{Objection, ProofOptions, ProtectedMode};
use crate::change::{Before, Change};
use crate::error::{Code, Problem, Result};
use crate::plan::{EarlierPlan, Node, Plan, Waiver};
use crate::workspace::{Base, Scan, Workspace};

pub(crate) struct BaseHistory {
    pub(crate) base: Result<Base, Problem>,
    pub(crate) base_plan: Option<EarlierPlan>,
    /// From the target's tip.
    pub(crate) waivers: Vec<Waiver>,
    /// The base is missing only because these files will be the first commit, so no test is old.
    pub(crate) is_first_commit: bool,
}

impl BaseHistory {
    pub(crate) fn read(workspace: &Workspace, plan: &Plan, options: &ProofOptions) -> Result<Self> {
        if !options.uses_base {
            let base = Err(Problem::new(Code::BaseMissing, "this command does not use the base"));
            return Ok(Self { base, base_plan: None, waivers: Vec::new(), is_first_commit: false });
        }
        let base = workspace.base(Self::target(workspace, plan, options)?.as_deref())?;
        let (mut base_plan, mut waivers) = (None, Vec::new());
        if options.plan_has_landed {
            base_plan = Some(EarlierPlan::from(plan));
        } else if !plan.is_document()
            && let Ok(base) = &base
        {
            base_plan = EarlierPlan::read(workspace, &base.commit, plan)?;
            waivers = if base.tip == base.commit {
                base_plan.as_ref().map(|target| target.waivers.clone())
            } else {
                EarlierPlan::read(workspace, &base.tip, plan)?.map(|target| target.waivers)
            }
            .unwrap_or_default();
        }
        let is_first_commit = match workspace.git() {
            Some(git) if options.target.is_none() => git.has_no_commits()?,
            _ => false,
        };
        Ok(Self { base, base_plan, waivers, is_first_commit })
    }

    /// How the head differs from the base, if anything in this run will ask.
    pub(crate) fn change<'a>(
        &self,
        workspace: &'a Workspace,
        scan: &'a Scan,
        plan: &Plan,
        options: &ProofOptions,
    ) -> Result<Change<'a>, Objection> {
        let base = self.base.as_ref().map_err(|missing| Objection::from(missing.clone()))?;
        if !(options.affected
            || options.require_red
            || options.probe.is_some()
            || plan.reviews()
            || plan.nodes.values().any(Node::reads_the_change))
        {
            return Err(Objection::new(Code::BaseMissing, None, "no node needs the base"));
        }
        match Change::since(Before::Commit(base.commit.clone()), workspace, scan) {
            Ok(change) => Ok(change.setting_aside(&plan.places(workspace))),
            Err(error) => Err(Objection::new(Code::BaseUnusable, None, error.to_string())
                .hint("check that the clone is whole")),
        }
    }

    /// Where protected changes fail, a change cannot pick its own judge by editing `base`.
    fn target(
        workspace: &Workspace,
        plan: &Plan,
        options: &ProofOptions,
    ) -> Result<Option<String>> {
        if options.target.is_none()
            && options.protected_mode() == ProtectedMode::Fail
            && plan.base.is_some()
            && let Ok(usual) = workspace.base(None)?
            && let Some(rules) = EarlierPlan::read(workspace, &usual.commit, plan)?
        {
            return Ok(rules.target().map(str::to_owned));
        }
        Ok(options.target.as_ref().or(plan.base.as_ref()).cloned())
    }
}
