//! The review of a change's tests, for a terminal and for a pull request's summary.

mod annotations;
mod sarif;
mod terminal;

use super::Tone;
use super::escape::{markdown_block, markdown_code, markdown_prose};
use crate::error::wording::cut;
use crate::proof::{Protected, ReviewItem};
pub(crate) use annotations::annotations;
pub(crate) use sarif::sarif;
pub(crate) use terminal::{
    ApprovalState, choose_next_step, counts_for_a_reviewer, list, show, show_coverage, test_name,
};

/// How many findings of a section a terminal lists, and a summary.
pub(super) const LISTED: usize = 20;
const LISTED_IN_SUMMARY: usize = 50;
const LONGEST_STATEMENT: usize = 400;

/// The findings that need a decision, then the rest, each with its heading.
fn sections<'a>(
    items: &'a [ReviewItem],
    protected: Option<&Protected>,
) -> impl Iterator<Item = (&'static str, Tone, &'a [ReviewItem])> {
    let (gated, others) = items.split_at(items.partition_point(|item| item.needs_approval));
    let gated = match is_approved(protected) {
        true => ("approved", Tone::Strong, gated),
        false => ("needs approval", Tone::Bad, gated),
    };
    [gated, ("worth a look", Tone::Doubt, others)]
        .into_iter()
        .filter(|(.., items)| !items.is_empty())
}

fn is_approved(protected: Option<&Protected>) -> bool {
    protected.is_some_and(|protected| protected.accepted)
}

/// Blocks of Markdown.
pub(crate) fn markdown(items: &[ReviewItem], protected: Option<&Protected>) -> Vec<String> {
    let mut blocks = Vec::new();
    for (heading, _, items) in sections(items, protected) {
        let (first, rest) = heading.split_at(1);
        blocks.push(format!("\n### {}{rest}\n", first.to_uppercase()));
        for item in items.iter().take(LISTED_IN_SUMMARY) {
            let finding = &item.finding;
            let test = finding
                .test
                .as_ref()
                .map(|test| format!("{}: ", markdown_code(test)))
                .unwrap_or_default();
            let (place, message) = (
                markdown_code(&item.place()),
                markdown_prose(&cut(finding.gist(), LONGEST_STATEMENT)),
            );
            let detail = if finding.detail.is_empty() {
                String::new()
            } else {
                markdown_block(&finding.detail.join("\n"))
            };
            blocks.push(format!("\n**`{}`** {place} {test}{message}\n{detail}", finding.code));
        }
        if let Some(others @ 1..) = items.len().checked_sub(LISTED_IN_SUMMARY) {
            blocks.push(format!("\nAnd {others} more; the receipt has them all.\n"));
        }
    }
    blocks
}
