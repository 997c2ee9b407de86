//! The review of a change's tests, for a terminal and for a pull request's summary.

mod annotations;
mod sarif;

use super::{Page, Tone};
use crate::error::wording::cut;
use crate::proof::{Protected, Review, ReviewItem};
pub(crate) use annotations::annotations;
pub(crate) use sarif::sarif;

/// How many findings of a section a terminal lists.
pub(super) const LISTED: usize = 20;
pub(super) const LONGEST_STATEMENT: usize = 400;

/// The findings that need a decision, then the rest, each with its heading.
fn sections<'a>(
    items: &'a [ReviewItem],
    protected: Option<&Protected>,
) -> impl Iterator<Item = (&'static str, Tone, &'a [ReviewItem])> {
    let (gated, others) = items.split_at(items.partition_point(|item| item.needs_approval));
    let (held, approved) =
        gated.split_at(gated.partition_point(|item| item.awaits_approval(protected)));
    [
        ("needs approval", Tone::Bad, held),
        ("approved", Tone::Strong, approved),
        ("worth a look", Tone::Doubt, others),
    ]
    .into_iter()
    .filter(|(.., items)| !items.is_empty())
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
