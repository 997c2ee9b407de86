//! Spares `--probe` the alterations whose outcome the coverage shows already.

use super::patch_coverage;
use crate::coverage::PatchCoverage;
use crate::plan::Plan;
use crate::proof::node::prover::NodeOutcome;
use crate::review::AlterableFile;
use crate::review::code::{Alteration, Operator, decode};

/// `files` with only the alterations that some test may notice.
pub(in crate::proof) fn worth_probing(
    mut files: Vec<AlterableFile>,
    plan: &Plan,
    outcomes: &[NodeOutcome],
) -> Vec<AlterableFile> {
    let Some(coverage) = patch_coverage(plan, outcomes.iter().map(|it| &it.report)) else {
        return files;
    };
    for file in &mut files {
        let (path, text) = (file.path.to_string(), decode(&file.source));
        let source: Vec<_> = text.lines().collect();
        file.alterations.retain(|it| !is_answered(it, &coverage, &path, &source));
    }
    files.retain(|file| !file.alterations.is_empty());
    files
}

fn is_answered(
    alteration: &Alteration,
    coverage: &PatchCoverage,
    path: &str,
    source: &[&str],
) -> bool {
    let has_run = |line| coverage.has_run(path, line);
    match (has_run(alteration.line), alteration.operator) {
        (Some(false), _) => true,
        // A trap asks only whether a test comes here.
        (Some(true), Operator::Trap) => true,
        // A condition whose branch no test enters never holds as it is.
        (_, Operator::Falsify) => branch_lines(alteration, source).find_map(has_run) == Some(false),
        _ => false,
    }
}

/// The lines after a condition that are indented below it.
fn branch_lines(condition: &Alteration, source: &[&str]) -> impl Iterator<Item = usize> {
    let indentation = |line: usize| source.get(line - 1)?.find(|c: char| !c.is_whitespace());
    let own = indentation(condition.lines.start);
    (condition.lines.end..=source.len())
        .take_while(move |line| indentation(*line).is_none_or(|it| Some(it) > own))
}
