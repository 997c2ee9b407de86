//! Protected changes: what a reviewer has said about them, and what that makes of a run.

mod approved_at;
mod concerns;
pub(super) mod review;
mod shards;

use serde::{Deserialize, Serialize};

use crate::change::Concern;
use crate::digest::Digest;
use crate::error::wording::{capped, some_of};
use crate::error::{Code, Diagnostics, Problem};
use crate::process::Secrets;
use crate::proof::context::ProofRequest;
use crate::proof::outcome::MAX_LISTED;
use crate::proof::{NodeReport, ProofOptions, Review, ReviewItem, Verdict};
use crate::workspace::{Commit, is_hosted_ci, is_reviewed_event};
pub(super) use approved_at::{Allowances, ApprovedCommits};
pub(crate) use concerns::rule_changes;
use concerns::{Concerns, counts, missing_comparison, vanished_by_cause};

/// Enough of a digest that no second change can be made to match, and few enough for a label.
const SHORTEST_ACCEPT: usize = 32;
/// How many changes get a message of their own.
const MAX_MESSAGES: usize = 100;
const ASKS_FOR_APPROVAL: &str = "`[review]` asks for approval of";
const ALLOWED: &str = "allowed by `--accept-protected`; the receipt records that";
const APPROVED: &str = "a reviewer approved this (`--approved-at`); the receipt records that";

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
    /// Whether all of them are allowed, by that digest or by `--approved-at`.
    pub(crate) accepted: bool,
    /// The commits that `--approved-at` named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) approved_at: Vec<Commit>,
    /// For people, a sentence for each edited rule and vanished test that still needs approval.
    #[serde(skip)]
    pub(crate) open: Vec<String>,
    /// The same for those that have it.
    #[serde(skip)]
    pub(crate) allowed: Vec<String>,
    /// Such as "2 rewritten tests": all that awaits approval or, if nothing does, has it.
    #[serde(skip)]
    pub(crate) counts: Vec<String>,
    #[serde(skip)]
    concerns: Vec<Concern>,
}

impl Protected {
    /// The label that allows these changes in the CI jobs that `init` writes.
    pub(crate) fn label(&self) -> String {
        label_of(self.digest)
    }

    pub(crate) fn short_digest(&self) -> String {
        shortened(self.digest)
    }
}

fn label_of(digest: Digest) -> String {
    format!("proofgate:{}", shortened(digest))
}

fn shortened(digest: Digest) -> String {
    digest.to_string()[..SHORTEST_ACCEPT].to_owned()
}

/// Adds what the nodes and the review found to the `rule_changes`, and reports them all as the mode
/// and the reviewers say.
pub(crate) fn settle(
    request: &ProofRequest<'_>,
    secrets: &Secrets,
    rule_changes: &[Concern],
    allowances: &Allowances,
    review: &Review,
    nodes: &mut [NodeReport],
    diagnostics: &mut Diagnostics,
) -> Option<Protected> {
    let concerns = Concerns::of(request, rule_changes, review, nodes);
    let approval = concerns.approval(request, nodes);
    let was_seen = |concern: &Concern| allowances.of(concern.identity).is_some();
    for node in nodes.iter_mut().filter(|node| node.uncompared.is_some() && node.waiver.is_none()) {
        let was_seen = missing_comparison(node, request).is_some_and(|it| was_seen(&it));
        approval.settle_comparison(node, was_seen, diagnostics);
    }

    let described = |concerns: &[Concern], is_wanted: &dyn Fn(&Concern) -> bool| -> Vec<_> {
        let wanted = concerns.iter().filter(|concern| is_wanted(concern));
        wanted.map(|concern| secrets.mask(&concern.description)).collect()
    };
    // Each kind is cut on its own, so that a flood of one hides none of the others.
    let sentences = |is_wanted: &dyn Fn(&Concern) -> bool, limit| -> Vec<_> {
        let vanished = nodes.iter().flat_map(|node| vanished_by_cause(node, is_wanted)).collect();
        let kinds = [described(rule_changes, is_wanted), vanished];
        kinds.into_iter().flat_map(|kind| capped(kind, limit, "more protected change")).collect()
    };
    let (mut open, mut allowed) = (Vec::new(), Vec::new());
    for seen in [false, true] {
        let is_wanted = |concern: &Concern| was_seen(concern) == seen;
        let mut messages = sentences(&is_wanted, MAX_MESSAGES);
        let list = if seen || approval.accepted { &mut allowed } else { &mut open };
        list.extend(messages.iter().cloned());

        let gated = review.items.iter().filter(|item| item.needs_approval);
        let gated: Vec<_> = gated.filter(|item| item.approved_at.is_some() == seen).collect();
        if !gated.is_empty() {
            messages.push(asking_for(gated.into_iter()));
        }
        let list = match !seen && approval.stops_the_run() {
            true => &mut diagnostics.problems,
            false => &mut diagnostics.warnings,
        };
        let hint = if seen { APPROVED.to_owned() } else { approval.hint(request.options) };
        list.extend(messages.iter().map(|it| Problem::new(Code::ProtectedChange, it).hint(&hint)));
    }

    let mut changes = sentences(&|_| true, MAX_LISTED);
    changes.extend(capped(described(&concerns.findings, &|_| true), MAX_LISTED, "more finding"));
    changes.extend(described(&concerns.uncompared, &|_| true));
    let accepted = approval.accepted || concerns.all().iter().all(was_seen);
    let counts = counts(rule_changes, review, nodes, |it| accepted || allowances.of(it).is_none());
    (!changes.is_empty()).then(|| Protected {
        changes,
        digest: approval.digest,
        mode: approval.mode,
        accepted,
        approved_at: allowances.commits.clone(),
        open,
        allowed,
        counts,
        concerns: concerns.all(),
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

/// Whether `warning` is of a protected change that a reviewer has approved.
pub(crate) fn is_approved(warning: &Problem) -> bool {
    [ALLOWED, APPROVED].contains(&warning.hint.as_str())
}

/// What the reviewer has said about the concerns that have this digest.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Approval {
    digest: Digest,
    mode: ProtectedMode,
    accepted: bool,
    /// Of uncovered lines only: the commits that `--approved-at` named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    approved_at: Vec<Commit>,
    /// The identities of the findings that needed approval there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    seen: Vec<Digest>,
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
            approved_at: Vec::new(),
            seen: Vec::new(),
        }
    }

    fn stops_the_run(&self) -> bool {
        self.mode == ProtectedMode::Fail && !self.accepted
    }

    /// Proves a node that lacks only its comparison, or says how a reviewer can allow that.
    fn settle_comparison(
        &self,
        node: &mut NodeReport,
        was_seen: bool,
        diagnostics: &mut Diagnostics,
    ) {
        let Some(objection) = node.objection.take() else { return };
        let hint = match (self.accepted, self.mode) {
            (true, _) => ALLOWED,
            _ if was_seen => APPROVED,
            // A merge queue would otherwise stop for good what the pull request's reviewer allowed.
            (false, ProtectedMode::Report) if is_reviewed_event() => {
                "the change has been reviewed; the receipt records this"
            }
            (false, _) => {
                let hint = format!(
                    "{}; or, since the new code passes its own checks, {}",
                    objection.hint,
                    self.offer("the change")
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
        let offer = self.offer("it");
        match self.mode {
            _ if self.accepted => ALLOWED.to_owned(),
            ProtectedMode::Report => {
                format!("on a pull request, or under `--protected fail`, {offer}")
            }
            ProtectedMode::Fail if options.accept.is_empty() && !options.approved_at.is_empty() => {
                format!("no approval so far covers this; undo it, or {offer}")
            }
            ProtectedMode::Fail if options.accept.is_empty() => {
                format!("undo the change, or {offer}")
            }
            ProtectedMode::Fail
                if options.accept.iter().all(|given| given.len() < SHORTEST_ACCEPT) =>
            {
                format!("the digest given has fewer than {SHORTEST_ACCEPT} digits; {offer}")
            }
            ProtectedMode::Fail => {
                format!("the digest given is for other changes than this one; undo it, or {offer}")
            }
        }
    }

    fn offer(&self, what: &str) -> String {
        match is_hosted_ci() {
            // The label holds the digest too, for a job that `init` did not write.
            true => format!(
                "have a reviewer approve {what}, with a review or the label `{}`",
                label_of(self.digest)
            ),
            false => format!(
                "have a reviewer approve {what} with `--accept-protected {}`",
                shortened(self.digest)
            ),
        }
    }
}
