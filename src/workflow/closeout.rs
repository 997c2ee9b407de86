//! Closeout: every proof afresh on the committed files, and all else that can stand in the way.

use std::collections::BTreeMap;

use serde::Serialize;

use super::clearance::{Clearance, Closed};
use super::conditions::{CloseoutInput, Terms};
use super::handle::{Home, Workflow};
use super::lifecycle::ObservedProof;
use super::mutation::{Guards, MutationRequest};
use super::schema::{Id, WorkflowState};
use super::{document, scope};
use crate::error::{Code, Diagnostics, Error, Exit, Problem, Result, wording};
use crate::plan::Plan;
use crate::proof::{ProofOptions, ProtectedMode, Run};
use crate::receipt::Publisher;
use crate::workspace::Tree;

pub(crate) struct CloseoutSettings {
    /// Only for Coordinator's documents.
    pub(crate) input: Option<CloseoutInput>,
    pub(crate) allow_dirty: bool,
    pub(crate) no_exempt: bool,
    pub(crate) options: ProofOptions,
}

pub(crate) enum Closing<'a> {
    Replayed(Closed),
    /// The run says why.
    Refused(Run),
    Cleared(Run, Clearance<'a>),
}

impl CloseoutSettings {
    /// A retry must be as strict as the first try. With no flag, the arguments are Coordinator's.
    fn request(&self, guards: Guards, publisher: &Publisher) -> MutationRequest {
        #[derive(Serialize)]
        struct CloseoutArguments<'a> {
            #[serde(flatten)]
            input: &'a CloseoutInput,
            #[serde(skip_serializing_if = "Option::is_none")]
            flags: Option<Flags<'a>>,
        }
        #[derive(Default, PartialEq, Serialize)]
        struct Flags<'a> {
            allow_dirty: bool,
            no_exempt: bool,
            base: Option<&'a str>,
            protected: Option<ProtectedMode>,
            accept_protected: &'a [String],
            // A request from before this flag keeps its digest.
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            approved_at: &'a [String],
            require_red: bool,
            signer: Option<String>,
        }
        let flags = Flags {
            allow_dirty: self.allow_dirty,
            no_exempt: self.no_exempt,
            base: self.options.target.as_deref(),
            protected: self.options.protected,
            accept_protected: &self.options.accept,
            approved_at: &self.options.approved_at,
            require_red: self.options.require_red,
            signer: publisher.signer.as_ref().map(|signer| signer.public().to_string()),
        };
        let flags = Some(flags).filter(|flags| *flags != Flags::default());
        MutationRequest::new(
            guards,
            "workflow-complete",
            &CloseoutArguments { input: self.input(), flags },
        )
    }

    fn input(&self) -> &CloseoutInput {
        self.input.as_ref().unwrap_or(CloseoutInput::none())
    }
}

impl<'a> Workflow<'a> {
    /// Finds all that stands in the way of a closeout. Nothing is stored.
    pub(crate) fn examine(
        &'a self,
        settings: &'a CloseoutSettings,
        guards: Guards,
        publisher: &'a Publisher,
        prove: impl FnOnce(&Plan, &ProofOptions) -> Result<Run>,
    ) -> Result<Closing<'a>> {
        let terms = self.terms(settings)?;
        let request = settings.request(guards, publisher);
        if let Some(first) = self.replay(&request)? {
            return self.replayed(first, publisher).map(Closing::Replayed);
        }

        let tree = self.workspace.scan(None)?.tree;
        let (mut state, _) = self.preview();
        state.reopen_for(tree.digest())?;
        let plan = self.plan()?;
        let dirt = self.dirt(&tree)?;
        let is_dirty = dirt.is_some();
        let mut diagnostics = Diagnostics::from(state.obstacles(terms));
        if settings.allow_dirty || !self.workspace.is_in_repository() {
            let hint = "the receipt records that no commit was proved";
            diagnostics.warnings.extend(dirt.map(|dirt| dirt.hint(hint)));
        } else {
            diagnostics.problems.extend(dirt);
        }
        diagnostics.problems.extend(exempt_nodes(plan).filter(|_| settings.no_exempt));
        let mut missing = self.missing_scopes(&state)?;

        // The proofs run even if the closeout is lost, so that one report shows all that is wrong.
        let mut run = prove(plan, &settings.options)?;
        if missing.is_empty() {
            missing = self.missing_scopes(&state)?;
        }
        diagnostics.problems.extend(missing);
        if run.scan.tree.digest() != tree.digest() {
            let message = "the files changed just before the proofs began";
            diagnostics
                .problems
                .push(Problem::new(Code::TreeChanged, message).hint("run it again"));
        }
        let proofs = successes(&run);
        // A requirement whose node gave no answer is not known to be broken, and must not turn exit 3 into 1.
        let is_refuted = run.nodes.iter().any(|node| node.exit() == Exit::NotProved);
        let list = if is_refuted { &mut diagnostics.problems } else { &mut diagnostics.warnings };
        list.extend(unmet_requirements(terms, &proofs));
        diagnostics.warnings.extend(unheeded_waivers(plan, &proofs));
        run.diagnostics.extend(diagnostics);
        if run.exit() != Exit::Success {
            return Ok(Closing::Refused(run));
        }
        let clearance = Clearance { workflow: self, publisher, request, terms, proofs, is_dirty };
        Ok(Closing::Cleared(run, clearance))
    }

    fn terms(&'a self, settings: &'a CloseoutSettings) -> Result<Terms<'a>> {
        if let Home::Document(path) = &self.home {
            document::refuse_plan_state(&self.state, path)?;
        }
        match (&self.outline, &settings.input) {
            (None, _) => Ok(Terms::Coordinator(settings.input())),
            (Some(outline), None) => Ok(Terms::Plan(outline)),
            (Some(_), Some(_)) => {
                Err(Problem::new(Code::Usage, "`--input` is for Coordinator's documents")
                    .hint(
                        "leave it out: a plan's requirements are satisfied by their nodes' proofs",
                    )
                    .into())
            }
        }
    }

    /// How `tree` differs from what would merge.
    fn dirt(&self, tree: &Tree) -> Result<Option<Problem>> {
        let message = match (self.workspace.git(), self.workspace.head()) {
            (None, _) if self.workspace.is_in_repository() => {
                let message = "git is not on PATH or cannot read this repository, so nothing shows that the files are committed";
                let hint =
                    "make `git status` work; `--allow-dirty` proves the working files instead";
                return Ok(Some(Problem::new(Code::DirtyTree, message).hint(hint)));
            }
            (None, _) => {
                "this is no git repository, so the proofs run on the working files".to_owned()
            }
            (Some(_), None) => "nothing is committed yet".to_owned(),
            (Some(_), Some(head)) => {
                let (inside, outside) =
                    (self.workspace.changes(tree, head)?, self.workspace.changes_outside(head)?);
                let inside = inside.iter().map(|it| match it.oddity {
                    Some(oddity) => format!("{} ({oddity})", it.path),
                    None => format!("{} ({})", it.path, it.kind),
                });
                let outside = outside.iter().map(|path| format!("{path} (outside the root)"));
                let listed: Vec<String> = inside.chain(outside).collect();
                if listed.is_empty() {
                    return Ok(None);
                }
                let count = wording::count(listed.len(), "uncommitted change");
                format!("{count}: {}", wording::some_of(listed))
            }
        };
        Ok(Some(Problem::new(Code::DirtyTree, message)))
    }

    fn missing_scopes(&self, state: &WorkflowState) -> Result<Vec<Problem>> {
        let code = if state.follows_plan() { Code::ScopeMissing } else { Code::WorkflowIncomplete };
        let mut problems = Vec::new();
        for (id, scope) in state.promised_scopes() {
            match scope::exists(self.workspace.root(), scope) {
                Ok(true) => {}
                Ok(false) => problems.push(
                    Problem::new(code, format!("{scope}, a scope of {id}, does not exist"))
                        .hint(Code::ScopeMissing.remedy())
                        .node(id),
                ),
                Err(Error::Refused(unsafe_paths)) => {
                    problems.extend(unsafe_paths.into_iter().map(|it| it.node(id)));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(problems)
    }
}

/// What `--no-exempt` objects to.
pub(crate) fn exempt_nodes(plan: &Plan) -> Option<Problem> {
    let exempt: Vec<&Id> = plan.nodes.values().filter(|it| it.exempt).map(|it| &it.id).collect();
    let message =
        format!("`--no-exempt` refuses nodes without proofs: {}", wording::some_of(&exempt));
    (!exempt.is_empty()).then(|| Problem::new(Code::ExemptNode, message))
}

fn successes(run: &Run) -> BTreeMap<Id, ObservedProof> {
    let observed = run.nodes.iter().filter_map(|it| Some((it.id.clone(), ObservedProof::of(it)?)));
    observed.filter(|(_, observed)| observed.succeeded).collect()
}

fn unmet_requirements(terms: Terms<'_>, proofs: &BTreeMap<Id, ObservedProof>) -> Vec<Problem> {
    let Terms::Plan(plan) = terms else { return Vec::new() };
    let unmet = plan.requirements.iter().filter_map(|(id, requirement)| {
        let unproved: Vec<&Id> =
            requirement.nodes.iter().filter(|node| !proofs.contains_key(*node)).collect();
        let message =
            format!("requirement {id} does not hold without {}", wording::some_of(&unproved));
        let problem = Problem::new(Code::WorkflowIncomplete, message);
        (!unproved.is_empty()).then(|| problem.hint("get each of its nodes proved"))
    });
    unmet.collect()
}

/// A waiver lets a change merge. It does not make its node true, and a closeout says that all are.
fn unheeded_waivers(plan: &Plan, proofs: &BTreeMap<Id, ObservedProof>) -> Vec<Problem> {
    let waived = plan.waivers.iter().map(|waiver| &waiver.node);
    let warn = |id| {
        Problem::new(Code::Waived, format!("`{id}` has a waiver, but a closeout takes none"))
            .hint("fix the node; until then, let `proofgate run` gate the merge")
            .node(id)
    };
    waived.filter(|id| !proofs.contains_key(*id)).map(warn).collect()
}
