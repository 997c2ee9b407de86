//! The review of a change's tests, for a terminal and for a pull request's summary.

mod annotations;
mod sarif;

use super::escape::{markdown_block, markdown_code, markdown_prose};
use super::{Page, Tone};
use crate::error::wording::cut;
use crate::proof::{Protected, Review, ReviewItem};
pub(crate) use annotations::annotations;
pub(crate) use sarif::sarif;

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

pub(crate) fn show(page: &mut Page, items: &[ReviewItem], protected: Option<&Protected>) {
    for (heading, tone, items) in sections(items, protected) {
        page.end().tone(tone, heading).end();
        list(page, items, LISTED, "`--json` lists all");
    }
}

pub(crate) fn show_coverage(page: &mut Page, review: &Review) {
    if let Some(coverage) = &review.coverage {
        page.end().tone(Tone::Strong, "patch coverage").text(": ").line(coverage);
    }
}

/// The first `most` of `items`, each with the lines that it is about. `rest` says where the others are.
pub(crate) fn list(page: &mut Page, items: &[ReviewItem], most: usize, rest: &str) {
    let (shown, others) = items.split_at(items.len().min(most));
    let width = shown.iter().map(|item| item.finding.code.as_str().len()).max().unwrap_or(0);
    for item in shown {
        page.text("  ").cell(Tone::Strong, item.finding.code, width).cell(
            Tone::Plain,
            item.place(),
            0,
        );
        page.line(cut(&item.statement(), LONGEST_STATEMENT));
        for line in &item.finding.detail {
            page.text("      ").tone(Tone::Faint, line).end();
        }
    }
    if !others.is_empty() {
        page.line(format_args!("  and {} more; {rest}", others.len()));
    }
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
