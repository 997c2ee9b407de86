//! Whether a test now puts in something else, so that the same check may well expect another value.

use super::check_diff::CheckDiff;
use crate::review::code::{Assertion, Declared, Literal, SetupStep, literals};

/// Each array has the old test first, and then the new one.
pub(super) struct TestInputs<'a> {
    /// The steps at which their values first differ.
    first_other_steps: [Option<SetupStep<'a>>; 2],
    fed_values: [Vec<Literal>; 2],
}

impl<'a> TestInputs<'a> {
    pub(super) fn of(diff: &CheckDiff<'a>) -> Self {
        let [old, new] = [diff.old, diff.new].map(Declared::setup_steps);
        let same = old.iter().zip(&new).take_while(|(old, new)| old.values == new.values).count();
        Self {
            first_other_steps: [old, new].map(|steps| steps.into_iter().nth(same)),
            fed_values: [diff.old.fed_values(&diff.lost), diff.new.fed_values(&diff.gained)],
        }
    }

    pub(super) fn make_another_case(&self, checks: [&Assertion; 2]) -> bool {
        let mut steps = self.first_other_steps.iter().zip(checks);
        steps.any(|(step, check)| step.as_ref().is_some_and(|step| step.precedes(check)))
            || self.are_expected_back(checks)
    }

    /// Whether the checks differ only in values that the test puts in, and that changed alike.
    fn are_expected_back(&self, checks: [&Assertion; 2]) -> bool {
        let [old, new] = checks.map(|check| literals(&check.expected));
        let [was_fed, is_fed] = &self.fed_values;
        let follows = |(old, new): (&&Literal, &&Literal)| {
            old == new || is_only_in(old, was_fed, is_fed) && is_only_in(new, is_fed, was_fed)
        };
        // A helper's expected value is an argument, so it is among what the test hands on.
        checks.iter().all(|check| check.helper.is_none())
            && checks[0].relation == checks[1].relation
            && old != new
            && old.len() == new.len()
            && old.iter().zip(&new).all(follows)
    }
}

fn is_only_in(value: &Literal, these: &[Literal], others: &[Literal]) -> bool {
    !value.is_trivial() && these.contains(value) && !others.contains(value)
}
