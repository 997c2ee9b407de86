//! `--probe`: once the nodes have run, asks their suites about the edited tests and the changed lines.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::time::{Duration, Instant};

use crate::error::wording::some_of;
use crate::error::{Code, Problem, Result};
use crate::lab::Protection;
use crate::os::Confiner;
use crate::plan::Node;
use crate::probe::{self, NodeEdits, ProbeBudget, ProbeLimits, Probed, RootRun};
use crate::proof::context::RunContext;
use crate::proof::coverage::worth_probing;
use crate::proof::node::focus;
use crate::proof::node::prover::NodeOutcome;
use crate::proof::{Event, ProofStep, Verdict};
use crate::review::{EditedTest, SourceReview};
use crate::workspace::TreePath;

/// Adds the counts and the findings to `outcomes`, and gives a warning for each thing in the way.
pub(super) fn probe_change(
    context: &RunContext<'_>,
    budget: ProbeBudget,
    outcomes: &mut [NodeOutcome],
) -> Result<Vec<Problem>> {
    let request = &context.request;
    let nothing_probed =
        |cause: &str| Problem::new(Code::NotProbed, format!("nothing was probed: {cause}"));
    if request.leaves_the_review_to_another() && outcomes.iter().all(|it| !may_probe(context, it)) {
        return Ok(Vec::new());
    }
    if let Err(objection) = request.change {
        return Ok(vec![nothing_probed(&objection.message).hint(&objection.hint)]);
    }
    let node_of = |outcome: &NodeOutcome| &request.plan.nodes[&outcome.report.id];
    let has_a_suite = |outcome: &NodeOutcome| may_probe(context, outcome);
    let started = Instant::now();
    let files = request.syntax.map(|syntax| syntax.review.alterable_files()).unwrap_or_default();
    let files = worth_probing(files, request.plan, outcomes);
    let suites = outcomes.iter().filter(|outcome| has_a_suite(outcome));
    let root_runs: Vec<_> =
        suites.map(|outcome| root_run(context, node_of(outcome), outcome)).collect();

    let probed = if files.is_empty() && !root_runs.iter().any(RootRun::has_an_edited_test) {
        Probed::default()
    } else if root_runs.is_empty() {
        let hint = "set `tests = true` on the node that runs the tests";
        return Ok(vec![nothing_probed("no node that ran has `tests`").hint(hint)]);
    } else if matches!(context.lab.protection(), Protection::Unavailable) {
        let hint = format!(
            "it needs {}; on a machine where mutated code can do no harm, set `writable = [\"/\"]` under `[scratch]`",
            Confiner::NEEDS
        );
        return Ok(vec![nothing_probed("this system cannot confine mutated code").hint(hint)]);
    } else {
        let cores = || std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        let copies = request.options.jobs.unwrap_or_else(cores);
        let limits = ProbeLimits { budget, started, deadline: request.options.deadline, copies };
        let observer = |progress| (context.observer)(Event::Probing(progress));
        probe::probe(&context.lab, &files, root_runs, &limits, &observer)?
    };
    for outcome in outcomes.iter_mut().filter(|outcome| has_a_suite(outcome)) {
        let id = &outcome.report.id;
        let own = probed.findings.iter().filter(|found| found.node.as_deref() == Some(id.as_str()));
        outcome.unnoticed.extend(own.cloned());
        outcome.weakened.extend(probed.edits.findings.get(id).into_iter().flatten().cloned());
        let counts = probed.counts.get(id).copied().unwrap_or_default();
        if (counts.tried > 0 || counts.edited_tests.is_some_and(|edited| edited.tried > 0))
            && let Some(reachable) = context.lab.still_reachable()
        {
            outcome
                .report
                .notes
                .push(format!("on this system, mutated code can still reach {reachable}"));
        }
        outcome.report.probes = Some(counts);
    }
    Ok(warnings(&probed)
        .into_iter()
        .chain(request.syntax.and_then(|it| unread(it.review)))
        .collect())
}

/// Of a split node, the first shard probes, with all its tests.
fn may_probe(context: &RunContext<'_>, outcome: &NodeOutcome) -> bool {
    context.request.plan.nodes[&outcome.report.id].tests.is_some()
        && !matches!(outcome.report.verdict, Verdict::Exempt | Verdict::Unaffected)
        && !outcome.part.as_ref().is_some_and(|part| part.is_a_later_part())
}

/// Without this warning, such a change would read as one with no line to probe.
fn unread(review: &SourceReview<'_>) -> Option<Problem> {
    let files = review.unalterable_files();
    let named = files.iter().map(|unread| format!("{} ({})", unread.file, unread.reason));
    (!files.is_empty()).then(|| {
        Problem::new(Code::NotProbed, format!("not probed: {}", some_of(named)))
            .hint("a file must parse, be at most 1 MiB and nest less than 500 deep")
    })
}

fn root_run<'a>(context: &RunContext<'a>, node: &'a Node, outcome: &'a NodeOutcome) -> RootRun<'a> {
    let report = &outcome.report;
    let own_tests = context.request.syntax.map(|syntax| syntax.review.own_test_files());
    RootRun {
        node,
        counts: if outcome.frees_dependents() { report.tests } else { None },
        failed_tests: &report.failed_tests,
        duration: Duration::from_millis(
            report.command(ProofStep::Positive).map_or(0, |it| it.duration_ms),
        ),
        own_tests: focus::names_of(node, &own_tests.unwrap_or_default()),
        edits: edits_of(context, node, outcome),
    }
}

fn edits_of<'a>(
    context: &RunContext<'a>,
    node: &Node,
    outcome: &'a NodeOutcome,
) -> Option<NodeEdits<'a>> {
    let review = context.request.syntax?.review;
    let old = outcome.delta.as_ref()?.passing_old.as_ref()?;
    let tests = review.changed_tests(&old.ids, outcome.tests.as_ref()?);
    let old_files: BTreeSet<_> = tests.edited.iter().filter_map(EditedTest::old_file).collect();
    // A file of product code with tests inside it is none that `focus` takes.
    let focus_on = |files: &BTreeSet<TreePath>| {
        if node.focus.is_none() || !files.iter().all(|file| review.is_test_file(file)) {
            return None;
        }
        let names = files
            .iter()
            .map(|file| focus::from_cwd(file, node).map(str::to_owned))
            .collect::<Option<_>>()?;
        focus::as_variable(&names)
    };
    // Without an edited test, no old version will run.
    let old_files = if old_files.is_empty() { &tests.own_files } else { &old_files };
    let focus = focus_on(old_files).zip(focus_on(&tests.own_files)).map(<[_; 2]>::from);
    (!tests.own.is_empty()).then_some(NodeEdits { review, tests, old_tests: &old.variant, focus })
}

fn warnings(probed: &Probed) -> Vec<Problem> {
    let stages = [
        ("edited tests", "edited test", &probed.edits.obstacles, probed.edits.ran_out_of_time),
        ("lines", "changed line", &probed.obstacles, probed.ran_out_of_time),
    ];
    let mut warnings = Vec::new();
    for (some, each, obstacles, ran_out_of_time) in stages {
        for (id, obstacle) in obstacles {
            let message = format!("`{id}`: some {some} were not probed: {obstacle}");
            warnings.push(Problem::new(Code::NotProbed, message).node(id));
        }
        if ran_out_of_time {
            let message = format!("the budget ran out before every {each} was probed");
            let hint = "allow more, as with `proofgate run --probe=5m`, or give the node a `focus`";
            warnings.push(Problem::new(Code::NotProbed, message).hint(hint));
        }
    }
    if !probed.edits.without_a_subject.is_empty() {
        let tests = some_of(&probed.edits.without_a_subject);
        let message = format!("not probed: found no function of the product to mutate for {tests}");
        warnings.push(Problem::new(Code::NotProbed, message).hint("read the edit yourself"));
    }
    warnings
}
