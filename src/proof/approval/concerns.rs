//! What in a run needs a reviewer's approval.

use std::collections::BTreeMap;

use super::{Approval, ProtectedMode, shards};
use crate::change::{Change, Concern, Replaced, protected};
use crate::digest::Digest;
use crate::error::wording::count;
use crate::error::{Code, Diagnostics, Problem, Result};
use crate::proof::context::ProofRequest;
use crate::proof::delta::vanishing;
use crate::proof::history::BaseHistory;
use crate::proof::{NodeReport, Review};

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

/// All that a reviewer must allow in one run.
pub(super) struct Concerns {
    rule_changes: Vec<Concern>,
    vanished: Vec<Concern>,
    pub(super) findings: Vec<Concern>,
    pub(super) uncompared: Vec<Concern>,
}

impl Concerns {
    pub(super) fn of(
        request: &ProofRequest<'_>,
        rule_changes: &[Concern],
        review: &Review,
        nodes: &[NodeReport],
    ) -> Self {
        Self {
            rule_changes: rule_changes.to_vec(),
            vanished: nodes.iter().flat_map(vanished_tests).collect(),
            findings: review.concerns(),
            uncompared: nodes.iter().filter_map(|it| missing_comparison(it, request)).collect(),
        }
    }

    /// In the order that the digest has them.
    pub(super) fn all(&self) -> Vec<Concern> {
        [&self.rule_changes[..], &self.vanished, &self.findings, &self.uncompared].concat()
    }

    /// What `--accept-protected` says about them.
    pub(super) fn approval(&self, request: &ProofRequest<'_>, nodes: &[NodeReport]) -> Approval {
        let own = Approval::of(Concern::digest_of(&self.all()), request.options);
        match shards::common_digest(request).map(|it| Approval::of(it, request.options)) {
            Some(common) if common.accepted => common,
            Some(common) if !own.accepted && !shards::holds_every_edit(request, nodes) => common,
            Some(_) | None => own,
        }
    }
}

/// A concern for each test, so that a digest is of exactly these.
fn vanished_tests(node: &NodeReport) -> Vec<Concern> {
    let Some(change) = &node.change else { return Vec::new() };
    let removed = change.removed.iter().map(|test| vanished_test(node, test, "gone"));
    let skipped = change.newly_skipped.iter().map(|test| vanished_test(node, test, "now skipped"));
    removed.chain(skipped).collect()
}

fn vanished_test(node: &NodeReport, test: &str, what: &str) -> Concern {
    let old = node.change.as_ref().and_then(|change| change.old_versions.get(test));
    Concern::described(format!("node `{}`: the test {test} is {what}", node.id))
        .replacing(old.map_or(Replaced::AnyChangedFile, |digest| Replaced::Test(*digest)))
}

/// The same for people: a sentence for each cause.
pub(super) fn vanished_by_cause(
    node: &NodeReport,
    is_wanted: &dyn Fn(&Concern) -> bool,
) -> Vec<String> {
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
    let sentence = |(tests, what, cause): (&Vec<String>, &str, Option<&str>)| {
        let tests: Vec<_> =
            tests.iter().filter(|test| is_wanted(&vanished_test(node, test, what))).collect();
        (!tests.is_empty())
            .then(|| format!("node `{}`: {}", node.id, vanishing(&tests, what, cause)))
    };
    groups.into_iter().filter_map(sentence).collect()
}

/// Nobody knows what the change did to the tests, so an approval is for this very change.
pub(super) fn missing_comparison(node: &NodeReport, request: &ProofRequest<'_>) -> Option<Concern> {
    let (Some(cause), None) = (&node.uncompared, &node.waiver) else { return None };
    let what = format!("node `{}` was not compared with the base", node.id);
    let concern = Concern::of_content(what, request.change.ok()?.digest())
        .replacing(Replaced::AnyChangedFile);
    Some(Concern { description: format!("{}: {cause}", concern.description), ..concern })
}

/// How many concerns there are of each kind, among those whose identity `is_wanted`.
pub(super) fn counts(
    rule_changes: &[Concern],
    review: &Review,
    nodes: &[NodeReport],
    is_wanted: impl Fn(Digest) -> bool,
) -> Vec<String> {
    let gated = review.items.iter().filter(|item| item.needs_approval);
    let mut kinds: Vec<_> = gated.map(|it| (it.finding.code.noun(), it.finding.identity)).collect();
    for (node, change) in nodes.iter().filter_map(|node| Some((node, node.change.as_ref()?))) {
        let identity = |test, what| vanished_test(node, test, what).identity;
        kinds.extend(change.removed.iter().map(|it| ("removed test", identity(it, "gone"))));
        let skipped = change.newly_skipped.iter();
        kinds.extend(skipped.map(|it| ("skipped test", identity(it, "now skipped"))));
    }
    let mut numbers: BTreeMap<&str, usize> = BTreeMap::new();
    for (noun, _) in kinds.into_iter().filter(|(_, identity)| is_wanted(*identity)) {
        *numbers.entry(noun).or_default() += 1;
    }
    let mut counts: Vec<_> =
        numbers.into_iter().map(|(noun, number)| count(number, noun)).collect();
    if let edits @ 1.. = rule_changes.iter().filter(|it| is_wanted(it.identity)).count() {
        counts.push(format!("{} of the plan or protected files", count(edits, "edit")));
    }
    counts
}
