//! Whether the two versions of a test contradict each other.

use super::OldTest;
use crate::review::SourceReview;
use crate::review::code::{Assertion, Declared, Relation, literals, names};

impl SourceReview<'_> {
    /// Whether all that the change did to `test` is to expect other values, as in `fee(200) == 20`
    /// and `fee(200) == 25`. Where the new version passes, the old one then cannot.
    pub(crate) fn only_expects_other_values(&self, test: &OldTest<'_>) -> bool {
        let Some((old, new)) = test.versions() else { return false };
        let diff = self.check_diff(old, new);
        let (lost, gained) = (&diff.lost, &diff.gained);
        !lost.is_empty()
            && lost.len() == gained.len()
            && lost.iter().zip(gained).all(|(old, new)| contradicts(old, new))
            && text_without(old, lost) == text_without(new, gained)
            && self.edits_of(old, new).len() == 1
    }
}

fn contradicts(old: &Assertion, new: &Assertion) -> bool {
    let is_a_plain_comparison = |check: &Assertion| {
        check.relation == Relation::Equal
            && check.is_live()
            && !check.is_conditional
            && check.helper.is_none()
    };
    is_a_plain_comparison(old)
        && is_a_plain_comparison(new)
        && old.subject == new.subject
        && names(&old.expected) == names(&new.expected)
        && literals(&old.expected) != literals(&new.expected)
}

fn text_without(test: Declared, checks: &[Assertion]) -> String {
    checks.iter().fold(test.text().to_owned(), |text, check| text.replacen(check.text(), "", 1))
}
