//! Whether a node's failure is the agent's, or was there when its session began.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::time::Instant;

use crate::error::wording::some_of;
use crate::error::{Code, Result};
use crate::lab::{Edit, Side, Tried, Unusable, Variant};
use crate::plan::NodeId;
use crate::proof::node::BothSides;
use crate::proof::node::prover::{NodeOutcome, NodeProver, Ran};
use crate::proof::node::suite;
use crate::proof::rules::is_flaky;
use crate::proof::rules::old_failure::{BaselineResult, Failure, OTHERWISE, inexcusable};
use crate::proof::rules::suite::{Compared, not_passed};
use crate::proof::{Objection, ProofStep, delta};
use crate::results::Status;

/// What a session has found out about its baseline so far.
#[derive(Clone, Copy)]
pub(crate) struct KnownBaseline<'a> {
    pub(crate) results: &'a BTreeMap<NodeId, BaselineResult>,
    /// The nodes that the baseline's plan lacks. They must hold.
    pub(crate) new_nodes: &'a BTreeSet<NodeId>,
    /// The nodes that are the agent's task, so that no failure of theirs is old.
    pub(crate) required: &'a BTreeSet<NodeId>,
}

/// A node's result beside the baseline's.
pub(crate) struct BaselineStanding {
    pub(crate) now: BaselineResult,
    /// `None` if the node passes.
    pub(crate) failure: Option<FailureAge>,
    /// How the node stands on the baseline, if this run has settled that.
    pub(crate) learned: Option<BaselineResult>,
}

pub(crate) enum FailureAge {
    Old,
    /// The same fails on the baseline, and for this reason that does not show the failure to be old.
    Doubtful(String),
    /// With how it compares to the baseline, unless the node simply passed there.
    New(Option<String>),
}

impl FailureAge {
    /// Whether the node is taken further as if nothing new had failed.
    pub(crate) fn may_be_old(&self) -> bool {
        matches!(self, Self::Old | Self::Doubtful(_))
    }

    /// Of the failure `now`, if `before` is how the node really stands on the baseline.
    fn beside(before: &BaselineResult, now: &Failure) -> Self {
        let BaselineResult::Fails(earlier) = before else { return Self::New(None) };
        match now.beyond(earlier) {
            Some(how) => Self::New(Some(how)),
            None => now.other_cause(earlier).map_or(Self::Old, Self::Doubtful),
        }
    }

    fn unknown(Unknown(cause): Unknown) -> Self {
        Self::New(Some(format!("whether it failed before your change is unknown: {cause}")))
    }
}

/// How a node stands in a copy.
struct CopyResult {
    result: BaselineResult,
    /// Why a failure there may be the copy's own.
    caveat: Option<String>,
}

/// Why it cannot be told how a node stands on the baseline.
struct Unknown(String);

pub(crate) fn against_baseline(
    mut prover: NodeProver<'_>,
    head: &BothSides,
    known: KnownBaseline<'_>,
) -> Result<NodeOutcome> {
    let mut judged = head.judge(prover.node, &Compared::NotAsked);
    let mut standing =
        BaselineStanding { now: result_of(&prover, head, None), failure: None, learned: None };
    let is_required = known.required.contains(&prover.node.id);
    if let BaselineResult::Fails(now) = &standing.now {
        suite::quote_a_failure(&mut prover, &head.positive, &Compared::NotAsked);
        let age = if is_required {
            FailureAge::New(Some(
                "this node is your task: it must hold, even if it failed before".into(),
            ))
        } else {
            let (age, learned) = age_of(&mut prover, head, now, known)?;
            standing.learned = learned;
            held_to_must_pass(age, &prover, head, judged.as_ref().err())
        };
        standing.failure = Some(age);
    } else if is_required && let Some(objection) = evasion(&mut prover, head, known)? {
        standing.failure = Some(FailureAge::New(None));
        judged = Err(objection);
    }
    if standing.failure.as_ref().is_some_and(FailureAge::may_be_old)
        && let Some(objection) = inexcusable(prover.node, &head.positive.observed)
    {
        standing.failure = Some(FailureAge::New(Some(
            "the tests failed before too, but that does not explain this".into(),
        )));
        judged = Err(objection);
    }
    if standing.failure.as_ref().is_none_or(FailureAge::may_be_old)
        && let Some(results) = &head.positive.observed.results
    {
        prover.delta = delta::of(&mut prover, results)?;
        prover.warn_if_uncompared();
    }
    Ok(NodeOutcome { standing: Some(standing), ..prover.finish(judged) })
}

/// Also gives how the node stands on the baseline, if that is now settled.
fn age_of(
    prover: &mut NodeProver<'_>,
    head: &BothSides,
    now: &Failure,
    known: KnownBaseline<'_>,
) -> Result<(FailureAge, Option<BaselineResult>)> {
    let id = &prover.node.id;
    if known.new_nodes.contains(id) {
        return Ok((FailureAge::New(None), Some(BaselineResult::Passes { tests: None })));
    }
    let stored = known.results.get(id).filter(|result| result.is_comparable());
    match stored.map(|before| FailureAge::beside(before, now)) {
        // A service that was down at an earlier stop may be up again, so the baseline runs anew.
        None | Some(FailureAge::Doubtful(_)) => {}
        Some(age) => return Ok((age, None)),
    }
    let change = prover.request.change;
    if change.is_ok_and(|change| change.is_empty() && change.before.commit().is_some()) {
        return Ok((FailureAge::Old, Some(BaselineResult::Fails(now.clone()))));
    }

    let CopyResult { result, caveat } = match result_in_copy(prover, Side::Before, ProofStep::Base)?
    {
        Ok(before) => before,
        Err(unknown) => return Ok((FailureAge::unknown(unknown), None)),
    };
    let age = match (FailureAge::beside(&result, now), caveat) {
        (FailureAge::New(_), Some(caveat)) => {
            return Ok((FailureAge::unknown(Unknown(caveat)), None));
        }
        (_, Some(caveat)) => FailureAge::Doubtful(caveat),
        (age @ FailureAge::New(_), None) => age,
        (age, None) => fault_of_the_copy(prover, head, now, &result)?.unwrap_or(age),
    };
    let is_settled = !matches!(age, FailureAge::Doubtful(_)) && result.is_settled_beside(now);
    Ok((age, is_settled.then_some(result)))
}

/// What the failure `now` is instead of old, if copying may be why the baseline fails as `before` says.
fn fault_of_the_copy(
    prover: &mut NodeProver<'_>,
    head: &BothSides,
    now: &Failure,
    before: &BaselineResult,
) -> Result<Option<FailureAge>> {
    const NO_WORKING_COPY: &str = "the command does not work in a copy; see `[scratch]`";
    // What fails only in the copy was either fixed by the agent, or is broken by copying.
    if let BaselineResult::Fails(earlier) = before
        && now.is_less_than(earlier)
    {
        let control = match result_in_copy(prover, Side::Head, ProofStep::Control)? {
            Ok(control) => control.result,
            Err(unknown) => return Ok(Some(FailureAge::unknown(unknown))),
        };
        match control {
            BaselineResult::Fails(copied) if copied.beyond(now).is_some() => {
                return Ok(Some(FailureAge::unknown(Unknown(NO_WORKING_COPY.into()))));
            }
            BaselineResult::Fails(copied)
                if now.beyond(&copied).is_none() && now.other_cause(&copied).is_none() => {}
            _ => return Ok(Some(FailureAge::Doubtful(NO_WORKING_COPY.into()))),
        }
    }
    lack_of_ignored_files(prover, head, now)
}

/// A test may say the same when it lacks a build as when the code is wrong.
fn lack_of_ignored_files(
    prover: &mut NodeProver<'_>,
    head: &BothSides,
    now: &Failure,
) -> Result<Option<FailureAge>> {
    let (lab, rule) = (&prover.context.lab, prover.node.tests.as_ref());
    let left_behind = lab.products_left_behind();
    if left_behind.is_empty() {
        return Ok(None);
    }
    let lacking = some_of(left_behind.iter());
    let tests = head.positive.observed.results.iter().flat_map(|results| &results.tests);
    let failed = tests.filter(|test| test.status.is_failure() && !is_flaky(rule, &test.id));
    let failed: HashSet<_> = failed.map(|test| &test.id).collect();
    let mut earlier = lab.stored.earlier(prover.node).into_iter().flatten();
    if let Some(test) = earlier.find(|it| it.status == Status::Passed && failed.contains(&it.id)) {
        return Ok(Some(FailureAge::Doubtful(format!(
            "{} passed on the baseline's files in an earlier run, and their copy lacks {lacking}",
            lab.secrets.mask(&test.id.to_string())
        ))));
    }
    // The head's build cannot show the baseline to fail, but it can show it to pass.
    let with_them = Side::Before.with(Edit::HeadsBuild);
    let Ok(CopyResult { result, .. }) = result_in_copy(prover, with_them, ProofStep::Base)? else {
        return Ok(None);
    };
    Ok(match FailureAge::beside(&result, now) {
        FailureAge::Old => None,
        FailureAge::New(None) => Some(FailureAge::New(None)),
        _ => Some(FailureAge::Doubtful(format!("they fail in this way only without {lacking}"))),
    })
}

/// No baseline excuses a test under `must_pass`, whatever keeps it from passing.
fn held_to_must_pass(
    age: FailureAge,
    prover: &NodeProver<'_>,
    head: &BothSides,
    objection: Option<&Objection>,
) -> FailureAge {
    let results = head.positive.observed.results.as_ref();
    let owed = some_of(prover.node.tests.iter().flat_map(|rule| not_passed(rule, results)));
    let note =
        format!("`must_pass` asks for {owed}, which must run and pass even if it did not before");
    let says_so_itself = objection.is_some_and(|it| it.reason == Code::RequiredTestMissing);
    match age {
        age if owed.is_empty() => age,
        _ if says_so_itself => FailureAge::New(None),
        FailureAge::Old => FailureAge::New(Some(format!("{note}; any other failure is old"))),
        FailureAge::Doubtful(_) => FailureAge::New(Some(note)),
        FailureAge::New(Some(how)) if how == OTHERWISE => FailureAge::New(Some(note)),
        FailureAge::New(Some(how)) => FailureAge::New(Some(format!("{note}; beside that, {how}"))),
        FailureAge::New(None) => FailureAge::New(None),
    }
}

/// Whether a required node passes only because the tests that it failed on the baseline no longer run.
fn evasion(
    prover: &mut NodeProver<'_>,
    head: &BothSides,
    known: KnownBaseline<'_>,
) -> Result<Option<Objection>> {
    let id = &prover.node.id;
    let has_changed = prover.request.change.is_ok_and(|change| !change.is_empty());
    if !has_changed || prover.node.tests.is_none() || known.new_nodes.contains(id) {
        return Ok(None);
    }
    let Some(results) = &head.positive.observed.results else { return Ok(None) };
    let before = match known.results.get(id) {
        Some(result) => result.clone(),
        None => match result_in_copy(prover, Side::Before, ProofStep::Base)? {
            Ok(CopyResult { result, caveat: None }) => result,
            Ok(_) | Err(_) => return Ok(None),
        },
    };
    Ok(match before {
        BaselineResult::Fails(earlier) => earlier.evaded_by(results),
        BaselineResult::Passes { .. } => None,
    })
}

fn result_in_copy(
    prover: &mut NodeProver<'_>,
    variant: impl Into<Variant>,
    step: ProofStep,
) -> Result<Result<CopyResult, Unknown>> {
    let unknown = |cause: &str| Ok(Err(Unknown(cause.to_owned())));
    let deadline = prover.request.options.deadline;
    let is_late = || deadline.is_some_and(|deadline| Instant::now() >= deadline);
    if is_late() {
        return unknown("the time ran out");
    }
    let negative_name = format!("{}-negative", step.name());
    let jobs: Vec<_> =
        [prover.positive(step)].into_iter().chain(prover.negative(&negative_name)).collect();
    let Tried { trials, copy, .. } =
        prover.context.lab.on(&variant.into(), &jobs, prover.runner)?;
    let mut ran = trials.into_iter().map(Ran::from);
    match (copy, ran.next()) {
        _ if is_late() => unknown("the time ran out"),
        (Ok(copy), Some(positive)) => {
            let sides = BothSides { positive, negative: ran.next() };
            let result = result_of(prover, &sides, Some(&copy.root));
            let caveat = match copy.caveats.first() {
                Some(caveat) if !result.passes() => {
                    Some(format!("the run in a copy {caveat}; {}", caveat.remedy()))
                }
                Some(_) | None => None,
            };
            Ok(Ok(CopyResult { result, caveat }))
        }
        (Err(Unusable::NoCopy(error)), _) => unknown(&error.to_string()),
        // Through an editable install, the copy would fail by the very change that it is to excuse.
        (Err(Unusable::ReadTheHead(files)), _) => {
            unknown(&format!("the run in a copy asked for the present {}", some_of(files)))
        }
        (Err(Unusable::SetupFailed | Unusable::EditFailed | Unusable::EditChangedNothing), _)
        | (Ok(_), None) => unknown("`[scratch] setup` failed in a copy"),
    }
}

/// `copy` is the root of the copy that they ran in, if any.
fn result_of(prover: &NodeProver<'_>, sides: &BothSides, copy: Option<&Path>) -> BaselineResult {
    let positive = &sides.positive.observed;
    let Err(objection) = sides.judge(prover.node, &Compared::NotAsked) else {
        let counted = prover.node.tests.as_ref().and(positive.results.as_ref());
        let counts = counted.map(|results| results.counts).or(prover.report.tests);
        return BaselineResult::Passes { tests: counts.map(|counts| counts.passed) };
    };
    let blamed = match objection.step {
        Some(ProofStep::Negative) => sides.negative.as_ref().unwrap_or(&sides.positive),
        _ => &sides.positive,
    };
    let roots = copy.into_iter().chain([prover.request.workspace.root()]);
    let output =
        roots.fold(blamed.log.text(), |text, root| text.replace(&*root.to_string_lossy(), "."));
    let negative = sides.negative.as_ref().map(|negative| &negative.observed.ending);
    let secrets = &prover.context.lab.secrets;
    BaselineResult::Fails(Failure::of(
        prover.node,
        &objection,
        positive,
        negative,
        secrets,
        &output,
    ))
}
