//! The outcomes of one node's tests, as findings and as lists of what vanished.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;

use super::PassingOldTests;
use super::lists::TestRecord;
use super::old_files::OldFiles;
use super::outcome::{Doubt, HeadResult, OldResult, Rewrite, TestOutcome};
use crate::digest::Digest;
use crate::error::wording::{count, some_of};
use crate::process::Secrets;
use crate::proof::node::prover::NodeProver;
use crate::proof::{NodeReport, Objection};
use crate::results::{Status, TestId};
use crate::review::{Finding, FindingCode, RemovalCause, SourceKey, SourceReview};

/// The cause that a reviewer needs first, where tests are gone.
const FAILS_HERE: &str = "they would fail on the new code";

#[derive(Default)]
pub(crate) struct Delta {
    pub(crate) findings: Vec<Finding>,
    /// Under `tests.compare`, the tests that are gone or newly skipped. No policy ignores those.
    pub(crate) vanished: Vec<VanishedTests>,
    /// The digest of each one's text on the base, where syntax knows it.
    old_versions: Vec<(TestId, Digest)>,
    /// Each as "old id → new id", or with where it went.
    moved: Vec<String>,
    /// The head's ids of old tests that now use a new name or signature. They show no fix.
    pub(crate) of_new_api: HashSet<TestId>,
    /// For the identity of each `test_unchecked`, its tests, or their files where no test is known.
    pub(crate) unchecked: HashMap<Digest, Vec<TestId>>,
    /// The old tests that have an outcome. Syntax need not speak for them.
    pub(crate) examined: HashSet<SourceKey>,
    /// Present under `--probe`.
    pub(crate) passing_old: Option<PassingOldTests>,
}

/// Tests that are gone for one cause, or that are newly skipped.
pub(crate) struct VanishedTests {
    /// `None` for those that are skipped.
    pub(crate) cause: Option<String>,
    pub(crate) tests: Vec<TestId>,
}

impl Delta {
    pub(super) fn of(
        prover: &NodeProver<'_>,
        syntax: &SourceReview<'_>,
        files: &OldFiles<'_>,
        outcomes: &[(TestRecord<'_>, TestOutcome)],
    ) -> Self {
        let (mut delta, digests) = (Self::default(), files.digests());
        let mut vanished = BTreeMap::<Option<String>, Vec<TestId>>::new();
        let mut doubts = BTreeMap::<Doubt, Vec<&TestRecord>>::new();
        let mut rewritten = HashSet::new();
        let is_protected = prover.node.protects_its_tests();
        let policy = prover.request.plan.review.as_ref();
        let holds_rewrites = policy.is_some_and(|it| it.needs_approval(FindingCode::TestRewritten));
        for (record, outcome) in outcomes {
            if record.old == OldResult::LacksName {
                delta.of_new_api.insert(record.head_id.clone());
            }
            let (test, id) = (&record.test, &record.test.id);
            delta.examined.extend(test.key());
            // A row's id holds its values, so an edit of those makes the old id vanish.
            let is_an_edited_row =
                matches!(outcome, TestOutcome::Gone(RemovalCause::CasesDropped { .. }))
                    && record.old == OldResult::Failed;
            let outcome = match is_an_edited_row && holds_rewrites {
                true => &TestOutcome::Rewritten(Rewrite::Fails),
                false => outcome,
            };
            let (cause, lost_id) = match outcome {
                TestOutcome::Kept | TestOutcome::StillFails if *id != record.head_id => {
                    delta.moved.push(format!("{id} → {}", record.head_id));
                    continue;
                }
                TestOutcome::Kept | TestOutcome::AlwaysSkipped | TestOutcome::StillFails => {
                    continue;
                }
                TestOutcome::Moved(Some(to)) => {
                    delta.moved.push(format!("{id} → {to}"));
                    continue;
                }
                TestOutcome::Moved(None) => {
                    delta.moved.push(format!("{id} → its checks are in other tests"));
                    continue;
                }
                // Its title is gone, and with a failing old version that is no move.
                TestOutcome::Rewritten(Rewrite::Fails)
                    if is_protected
                        && !holds_rewrites
                        && matches!(record.head, HeadResult::Retitled(_)) =>
                {
                    (Some(FAILS_HERE.to_owned()), id)
                }
                TestOutcome::Rewritten(rewrite) => {
                    // The rows of one test share a finding.
                    if test.key().is_none_or(|key| rewritten.insert(key)) {
                        let fact = rewritten_fact(*rewrite, record);
                        delta.findings.push(syntax.rewritten(test, fact, &digests));
                    }
                    continue;
                }
                TestOutcome::Unchecked(doubt) => {
                    // Their finding is about several tests, so the policy cannot take one out later.
                    let is_excluded = (policy.zip(test.file())).is_some_and(|(policy, file)| {
                        policy.exclude.name_the_test(file, &test.title())
                    });
                    if !is_excluded {
                        doubts.entry(*doubt).or_default().push(record);
                    }
                    continue;
                }
                TestOutcome::Gone(cause) => (Some(removal_cause(cause, record)), id),
                TestOutcome::NewlySkipped => (None, &record.head_id),
            };
            if is_protected {
                vanished.entry(cause).or_default().push(lost_id.clone());
                delta.old_versions.extend(test.digest().map(|digest| (lost_id.clone(), digest)));
            } else {
                let has_failed = record.old == OldResult::Failed;
                delta.findings.push(syntax.lost(test, cause.is_none(), has_failed, &digests));
            }
        }
        for (doubt, records) in doubts {
            delta.add_doubt(prover, files, doubt, &records);
        }
        delta.passing_old =
            prover.request.options.probe.map(|_| PassingOldTests::of(files, outcomes));
        delta.findings.sort();
        delta.findings.dedup_by(|a, b| (a.identity, a.line) == (b.identity, b.line));
        // Those that are skipped come last.
        let skipped = vanished.remove_entry(&None);
        let groups = vanished.into_iter().chain(skipped);
        delta.vanished = groups.map(|(cause, tests)| VanishedTests { cause, tests }).collect();
        delta
    }

    fn add_doubt(
        &mut self,
        prover: &NodeProver<'_>,
        files: &OldFiles<'_>,
        doubt: Doubt,
        records: &[&TestRecord],
    ) {
        let refused = prover.refusal.as_ref().map(|it| format!("a run {it}: {}", it.remedy()));
        let (cause, hint) = match doubt {
            // The run's own objection says more, and has its own finding.
            Doubt::NotRun => return,
            Doubt::FailsInAnyCopy => (
                "what passes in the root fails in any copy",
                refused.as_deref().unwrap_or("give the copy what it lacks, with `[scratch]`"),
            ),
            Doubt::NotReported => ("the run of the old tests ended without a result", ""),
            Doubt::SkippedAndEdited => {
                ("the old version is skipped, and its checks were edited", "")
            }
            Doubt::Unreadable => ("the old version does not build, and cannot be read as code", ""),
        };
        let tests = some_of(records.iter().map(|record| &record.test.id));
        let message = format!(
            "{} could not be checked, since {cause}: {tests}",
            count(records.len(), "test")
        );
        let file = records.iter().find_map(|record| record.test.file());
        let finding = unchecked(prover, files, file, cause, &message, hint);
        self.unchecked
            .insert(finding.identity, records.iter().map(|it| it.test.id.clone()).collect());
        self.findings.push(finding);
    }

    /// Says that the old tests could not be run at all.
    pub(super) fn add_unchecked(
        &mut self,
        prover: &NodeProver<'_>,
        files: &OldFiles<'_>,
        objection: &Objection,
    ) {
        let paths = files.used_paths();
        let Objection { message, hint, .. } = prover.with_likeliest_remedy(objection.clone());
        let message =
            format!("the old tests could not be checked ({}): {message}", some_of(&paths));
        let hint = hint.replace("NODE", prover.node.id.as_str());
        let finding = unchecked(prover, files, None, "not run", &message, &hint);
        let whole_files = paths.iter().map(|path| TestId::new("", &path.to_string()));
        self.unchecked.insert(finding.identity, whole_files.collect());
        self.findings.push(finding);
    }

    /// Puts what moved and what vanished in the node's report.
    pub(crate) fn record_in(&self, report: &mut NodeReport, secrets: &Secrets) {
        if report.change.is_none() && self.vanished.is_empty() {
            return;
        }
        let change = report.change.get_or_insert_default();
        let names = |tests: &mut dyn Iterator<Item = &TestId>| -> Vec<String> {
            let mut tests: Vec<_> = tests.collect();
            tests.sort();
            tests.into_iter().map(|test| secrets.mask(&test.to_string())).collect()
        };
        let (gone, skipped): (Vec<_>, Vec<_>) =
            self.vanished.iter().partition(|group| group.cause.is_some());
        change.moved = self.moved.iter().map(|moved| secrets.mask(moved)).collect();
        change.removed = names(&mut gone.iter().flat_map(|group| &group.tests));
        change.newly_skipped = names(&mut skipped.iter().flat_map(|group| &group.tests));
        change.old_versions = (self.old_versions.iter())
            .map(|(test, digest)| (secrets.mask(&test.to_string()), *digest))
            .collect();
        change.removed_by_cause = (gone.iter())
            .filter_map(|group| Some((group.cause.clone()?, names(&mut group.tests.iter()))))
            .collect();
    }
}

/// Nobody knows what the edit did, so an approval is for all that the node's test files hold now.
fn unchecked(
    prover: &NodeProver<'_>,
    files: &OldFiles<'_>,
    file: Option<&str>,
    cause: &str,
    message: &str,
    hint: &str,
) -> Finding {
    let digests = files.digests();
    let first = digests.keys().next().map(ToString::to_string).unwrap_or_default();
    let message = if hint.is_empty() { message.to_owned() } else { format!("{message}; {hint}") };
    let code = FindingCode::TestUnchecked;
    let content: Vec<_> = digests.iter().collect();
    Finding {
        identity: Digest::of_json(&(code, &prover.node.id, cause, content)),
        ..Finding::new(code, file.unwrap_or(&first), 1, message)
    }
}

fn rewritten_fact(rewrite: Rewrite, record: &TestRecord) -> &'static str {
    match rewrite {
        Rewrite::Fails if record.on_base.is_some_and(Status::is_failure) => {
            "it was changed to pass: its old version fails on the new code, as it did before"
        }
        Rewrite::Fails => "it was changed to fit the new code, on which its old version fails",
        Rewrite::BeyondNames => {
            "its old version cannot run on this code, and more than names changed"
        }
    }
}

/// Where syntax cannot say why a test is gone, the file that its runner names stands for the cause.
fn removal_cause(cause: &RemovalCause, record: &TestRecord) -> String {
    match (cause, record.test.id.suite()) {
        _ if record.old == OldResult::Failed => FAILS_HERE.to_owned(),
        (RemovalCause::Unknown, Some(suite)) => format!("from {suite}"),
        _ => cause.to_string(),
    }
}

/// "the test a is gone", or "3 tests are gone (a.py was deleted): a, b, c".
pub(crate) fn vanishing(tests: &[impl Display], what: &str, cause: Option<&str>) -> String {
    match (tests, cause) {
        ([test], Some(FAILS_HERE)) => {
            format!("the test {test} is {what}, and would fail on the new code")
        }
        ([test], _) => format!("the test {test} is {what}"),
        (_, Some(cause)) => {
            format!("{} tests are {what} ({cause}): {}", tests.len(), some_of(tests))
        }
        (_, None) => format!("{} tests are {what}: {}", tests.len(), some_of(tests)),
    }
}
