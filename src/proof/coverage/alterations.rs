//! Spares `--probe` the alterations whose outcome the coverage shows already.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use super::patch_coverage;
use crate::plan::Plan;
use crate::proof::node::prover::NodeOutcome;
use crate::review::code::{Alteration, Operator, decode};
use crate::review::{AlterableFile, FindingCode};

/// `files` with only the alterations that some test may notice.
pub(in crate::proof) fn worth_probing(
    mut files: Vec<AlterableFile>,
    plan: &Plan,
    outcomes: &[NodeOutcome],
) -> Vec<AlterableFile> {
    let coverage = patch_coverage(plan, outcomes.iter().map(|it| &it.report));
    let Some(coverage) = coverage.filter(|_| coverage_may_answer(plan)) else { return files };
    for file in &mut files {
        let path = file.path.to_string();
        file.may_be_unloaded = coverage.leaves_out(&path);
        drop_answered(file, |line| coverage.has_run(&path, line));
    }
    files.retain(|file| !file.alterations.is_empty());
    files
}

/// Whether `uncovered_change` counts for as much as the `unnoticed_change` that it stands in for.
fn coverage_may_answer(plan: &Plan) -> bool {
    plan.review.as_ref().is_none_or(|policy| {
        !policy.ignore.contains(&FindingCode::UncoveredChange)
            && (policy.needs_approval(FindingCode::UncoveredChange)
                || !policy.needs_approval(FindingCode::UnnoticedChange))
    })
}

fn drop_answered(file: &mut AlterableFile, has_run: impl Fn(usize) -> Option<bool>) {
    let text = decode(&file.source);
    let source: Vec<_> = text.lines().collect();
    // A condition whose branch no test enters never holds as it is.
    let is_unnoticed = |it: &&Alteration| {
        has_run(it.line) == Some(false)
            || it.operator == Operator::Falsify
                && start_of_branch(it, &source).and_then(&has_run) == Some(false)
    };
    let unnoticed: HashSet<_> =
        file.alterations.iter().filter(is_unnoticed).map(|it| it.line).collect();
    // Reports list only the first line of a statement, and that speaks for the others.
    let speakers: HashMap<_, _> =
        file.alterations.iter().filter_map(|it| Some((it.line, it.moot_after?))).collect();
    file.alterations.retain(|it| {
        let mut chain = successors(Some(it.line), |line| speakers.get(line).copied());
        // A trap asks only whether a test comes here.
        let is_known_to_spring = it.operator == Operator::Trap && has_run(it.line) == Some(true);
        !is_known_to_spring && !chain.any(|line| unnoticed.contains(&line))
    });
}

/// The first line of code after a condition, if it is indented below it.
fn start_of_branch(condition: &Alteration, source: &[&str]) -> Option<usize> {
    let indentation = |text: &str| text.len() - text.trim_start().len();
    let is_code = |text: &str| {
        text.contains(char::is_alphanumeric)
            && !["#", "//", "/*", "* "].iter().any(|mark| text.trim_start().starts_with(mark))
    };
    let mut later = (1..).zip(source).skip(condition.lines.end - 1);
    let (line, text) = later.find(|(_, text)| is_code(text))?;
    (indentation(text) > indentation(source.get(condition.lines.start - 1)?)).then_some(line)
}
