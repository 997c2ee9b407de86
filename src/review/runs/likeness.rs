//! Whether an edited test still makes all its old checks. That asks more than that none is weaker:
//! a check of another input is no weaker, and is not the same.

use crate::review::SourceReview;
use crate::review::check_diff::{CheckDiff, cancel, share_literals};
use crate::review::code::{TableRow, Term};
use crate::review::gains::Gains;
use crate::review::other_value::other_value;

impl SourceReview<'_> {
    /// Names and the signatures of calls may differ. Rows are left to [`Self::dropped_rows`].
    pub(super) fn keeps_checks<'a>(&'a self, diff: &CheckDiff<'a>, gains: &Gains<'a>) -> bool {
        let (mut lost, mut gained) = (diff.lost.clone(), diff.gained.clone());
        cancel(
            &mut lost,
            &mut gained,
            |_| (),
            |old, new| {
                self.is_same_case([&old.subject, &old.expected], [&new.subject, &new.expected])
            },
        );
        lost.iter().all(|check| gains.has_check(check))
            && self.weakenings_without_rows(diff, gains).is_empty()
    }

    /// The rows that have no successor. One that only gained or lost a column has one.
    pub(super) fn dropped_rows<'a>(&self, diff: &CheckDiff<'a>) -> Vec<TableRow<'a>> {
        let (mut lost, mut gained) = (diff.lost_rows.clone(), diff.gained_rows.clone());
        cancel(
            &mut lost,
            &mut gained,
            |_| (),
            |old, new| {
                old.inputs.len() != new.inputs.len()
                    && self.is_same_case([&old.inputs, &old.expected], [&new.inputs, &new.expected])
            },
        );
        lost
    }

    /// Each side is the inputs and the expected value.
    fn is_same_case(&self, old: [&[Term]; 2], new: [&[Term]; 2]) -> bool {
        share_literals(old[0], new[0]) && other_value(old[1], new[1], &self.renames).is_none()
    }
}
