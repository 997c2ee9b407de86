//! Protected changes: what the base has a say in, and a reviewer can allow.

pub(super) mod review;
mod shards;

use serde::{Deserialize, Serialize};

use crate::change::{Change, Concern, protected};
use crate::digest::Digest;
use crate::error::wording::{capped, some_of};
use crate::error::{Code, Diagnostics, Problem, Result};
use crate::process::Secrets;
use crate::proof::context::ProofRequest;
use crate::proof::delta::vanishing;
use crate::proof::history::BaseHistory;
use crate::proof::outcome::MAX_LISTED;
use crate::proof::{NodeReport, ProofOptions, Review, ReviewItem, Verdict};
use crate::workspace::{is_hosted_ci, is_reviewed_event};

/// Enough of a digest that no second change can be made to match, and few enough for a label.
const SHORTEST_ACCEPT: usize = 32;
/// How many changes get a message of their own.
const MAX_MESSAGES: usize = 100;
const ASKS_FOR_APPROVAL: &str = "`[review]` asks for approval of";
const ALLOWED: &str = "allowed by `--accept-protected`; the receipt records that";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ProtectedMode {
    Fail,
    Report,
}

/// The protected changes of a run, and what became of them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Protected {
    pub(crate) changes: Vec<String>,
    /// What `--accept-protected` takes to allow exactly these changes.
    pub(crate) digest: Digest,
    pub(crate) mode: ProtectedMode,
    pub(crate) accepted: bool,
    /// How many of the `changes` are edits of the plan or of protected files.
    #[serde(skip)]
    pub(crate) edited_rules: usize,
}

/// The changes to the base's rules, and what stands in the way of knowing them.
pub(crate) fn rule_changes(
    request: &ProofRequest<'_>,
    history: &BaseHistory,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Concern>> {
    let ProofRequest { workspace, plan, options, scan, .. } = *request;
    match (&history.base, &history.base_plan) {
        _ if !options.uses_base => {}
        (Ok(_), _) if request.leaves_the_review_to_another() => {}
        (Ok(_), Some(rules)) if rules.written.is_null() => {
            let description = "the base's plan does not parse, so every rule may have changed";
            return Ok(vec![Concern::of_content(description.to_owned(), scan.tree.digest())]);
        }
        (Ok(base), Some(rules)) => {
            let protect = &rules.protect;
            let change = match request.change {
                Ok(whole) => whole,
                Err(_) => &Change::of_protected(&base.commit, workspace, scan, &protect.files)?,
            };
            let files = protected::file_edits(change, protect, None)?;
            return Ok([protected::plan_edits(rules, plan), files].concat());
        }
        (Ok(_), None) if plan.is_document() => {}
        (Ok(base), None) if plan.hides_one_in(workspace, &base.commit)? => {
            let description = "this plan is new, and hides the base's plan in a folder above";
            return Ok(vec![Concern::of_content(description.to_owned(), plan.digest)]);
        }
        (Ok(base), None) => {
            let message = format!(
                "the base ({}) has no plan yet, so edits of the plan need no approval",
                base.target
            );
            diagnostics.warnings.push(Problem::new(Code::NoBasePlan, message));
        }
        (Err(missing), _)
            if options.target.is_some()
                || options.affected
                || options.protected == Some(ProtectedMode::Fail) =>
        {
            diagnostics.problems.push(missing.clone());
        }
        (Err(missing), _) if workspace.head().is_some() => {
            diagnostics.warnings.push(missing.clone())
        }
        (Err(_), _) => {}
    }
    Ok(Vec::new())
}

/// Adds what the nodes and the review found to the `rule_changes`, and reports them all as the mode
/// and the reviewer say.
pub(crate) fn settle(
    request: &ProofRequest<'_>,
    secrets: &Secrets,
    rule_changes: Vec<Concern>,
    review: &Review,
    nodes: &mut [NodeReport],
    diagnostics: &mut Diagnostics,
) -> Option<Protected> {
    let options = request.options;
    let uncompared: Vec<_> =
        nodes.iter().filter_map(|node| missing_comparison(node, request)).collect();
    let gated = review.concerns();
    let vanished: Vec<_> = nodes.iter().flat_map(vanished_tests).collect();
    let digest = Concern::digest_of(&[&rule_changes[..], &vanished, &gated, &uncompared].concat());
    let own = Approval::of(digest, options);
    let approval = match shards::common_digest(request).map(|it| Approval::of(it, options)) {
        Some(common) if common.accepted => common,
        Some(common) if !own.accepted && !shards::holds_every_edit(request, nodes) => common,
        Some(_) | None => own,
    };
    for node in nodes.iter_mut().filter(|node| node.uncompared.is_some() && node.waiver.is_none()) {
        approval.settle_comparison(node, diagnostics);
    }

    let mask = |text: &String| secrets.mask(text);
    let described =
        |concerns: &[Concern]| concerns.iter().map(|it| mask(&it.description)).collect::<Vec<_>>();
    // Each kind is cut on its own, so that a flood of one hides none of the others.
    let vanished: Vec<_> = nodes.iter().flat_map(vanished_by_cause).collect();
    let kinds = [described(&rule_changes), vanished];
    let first = |limit| -> Vec<_> {
        kinds.iter().flat_map(|kind| capped(kind.clone(), limit, "more protected change")).collect()
    };
    let (mut changes, mut messages) = (first(MAX_LISTED), first(MAX_MESSAGES));
    if !gated.is_empty() {
        messages.push(asking_for(review.items.iter().filter(|item| item.needs_approval)));
    }
    let list = if approval.stops_the_run() {
        &mut diagnostics.problems
    } else {
        &mut diagnostics.warnings
    };
    let hint = approval.hint(options);
    list.extend(
        messages.iter().map(|message| Problem::new(Code::ProtectedChange, message).hint(&hint)),
    );

    changes.extend(capped(described(&gated), MAX_LISTED, "more finding"));
    changes.extend(described(&uncompared));
    let Approval { digest, mode, accepted } = approval;
    (!changes.is_empty()).then_some(Protected {
        changes,
        digest,
        mode,
        accepted,
        edited_rules: rule_changes.len(),
    })
}

fn asking_for<'a>(items: impl Iterator<Item = &'a ReviewItem>) -> String {
    let places = some_of(items.map(|item| format!("{} at {}", item.finding.code, item.place())));
    format!("{ASKS_FOR_APPROVAL} {places}")
}

/// Whether `problem` stands for findings, and so says nothing to a reader who sees those.
pub(crate) fn only_names_findings(problem: &Problem) -> bool {
    problem.message.starts_with(ASKS_FOR_APPROVAL)
}

/// A concern for each test, so that a digest is of exactly these.
fn vanished_tests(node: &NodeReport) -> Vec<Concern> {
    let Some(change) = &node.change else { return Vec::new() };
    let removed = change.removed.iter().map(|test| (test, "is gone"));
    let skipped = change.newly_skipped.iter().map(|test| (test, "is now skipped"));
    let describe =
        |(test, what)| Concern::described(format!("node `{}`: the test {test} {what}", node.id));
    removed.chain(skipped).map(describe).collect()
}

/// The same for people: a sentence for each cause.
fn vanished_by_cause(node: &NodeReport) -> Vec<String> {
    let Some(change) = &node.change else { return Vec::new() };
    let mut groups: Vec<_> = change
        .removed_by_cause
        .iter()
        .map(|(cause, tests)| (tests, "gone", Some(&cause[..])))
        .collect();
    // A reused report has lost the causes.
    if groups.is_empty() {
        groups.push((&change.removed, "gone", None));
    }
    groups.push((&change.newly_skipped, "now skipped", None));
    let groups = groups.into_iter().filter(|(tests, ..)| !tests.is_empty());
    groups
        .map(|(tests, what, cause)| {
            format!("node `{}`: {}", node.id, vanishing(tests, what, cause))
        })
        .collect()
}

/// Nobody knows what the change did to the tests, so an approval is for this very change.
fn missing_comparison(node: &NodeReport, request: &ProofRequest<'_>) -> Option<Concern> {
    let (Some(cause), None) = (&node.uncompared, &node.waiver) else { return None };
    let what = format!("node `{}` was not compared with the base", node.id);
    let concern = Concern::of_content(what, request.change.ok()?.digest());
    Some(Concern { description: format!("{}: {cause}", concern.description), ..concern })
}

/// What the reviewer has said about the concerns that have this digest.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Approval {
    digest: Digest,
    mode: ProtectedMode,
    accepted: bool,
}

impl Approval {
    fn of(digest: Digest, options: &ProofOptions) -> Self {
        let matches = |given: &String| {
            given.len() >= SHORTEST_ACCEPT
                && digest.to_string().starts_with(&given.to_ascii_lowercase())
        };
        Self {
            digest,
            mode: options.protected_mode(),
            accepted: options.accept.iter().any(matches),
        }
    }

    fn stops_the_run(&self) -> bool {
        self.mode == ProtectedMode::Fail && !self.accepted
    }

    /// Proves a node that lacks only its comparison, or says how a reviewer can allow that.
    fn settle_comparison(&self, node: &mut NodeReport, diagnostics: &mut Diagnostics) {
        let Some(objection) = node.objection.take() else { return };
        let hint = match (self.accepted, self.mode) {
            (true, _) => ALLOWED,
            // A merge queue would otherwise stop for good what the pull request's reviewer allowed.
            (false, ProtectedMode::Report) if is_reviewed_event() => {
                "the change has been reviewed; the receipt records this"
            }
            (false, _) => {
                let hint = format!(
                    "{}; or, since the head's own proofs hold, {}",
                    objection.hint,
                    self.offer("this change")
                );
                node.objection = Some(objection.hint(hint));
                return;
            }
        };
        node.verdict = Verdict::Proved;
        let message =
            format!("`{}` was not compared with the base: {}", node.id, objection.message);
        diagnostics
            .warnings
            .push(Problem::new(Code::BaseUnusable, message).hint(hint).node(&node.id));
    }

    fn hint(&self, options: &ProofOptions) -> String {
        let offer = self.offer("these changes");
        match self.mode {
            _ if self.accepted => ALLOWED.to_owned(),
            ProtectedMode::Report => {
                format!("under `--protected fail`, as on a pull request, {offer}")
            }
            ProtectedMode::Fail if options.accept.is_empty() => format!("undo them, or {offer}"),
            ProtectedMode::Fail
                if options.accept.iter().all(|given| given.len() < SHORTEST_ACCEPT) =>
            {
                format!("the digest given has fewer than {SHORTEST_ACCEPT} digits; {offer}")
            }
            ProtectedMode::Fail => {
                format!("the digest given is for other changes; after a new look, {offer}")
            }
        }
    }

    fn offer(&self, what: &str) -> String {
        let digest = self.digest.to_string();
        let mut offer =
            format!("a reviewer can allow exactly {what} with `--accept-protected {digest}`");
        if is_hosted_ci() {
            let label = &digest[..SHORTEST_ACCEPT];
            offer += &format!("; the job that `init` writes takes the label `proofgate:{label}`");
        }
        offer
    }
}
