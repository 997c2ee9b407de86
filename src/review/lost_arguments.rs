//! Checks of a mock's calls that say less about the arguments than they did.

use std::collections::BTreeMap;

use super::check_diff::cancel;
use super::code::{CallCheck, Declared};

/// The old and the new text of each check that now lets an argument be anything.
///
/// A call that only has fewer arguments, as after a parameter was dropped, demands all that it has.
pub(super) fn lost_arguments<'a>(old: Declared<'a>, new: Declared<'a>) -> Vec<[&'a str; 2]> {
    let mut by_callee = BTreeMap::<_, [Vec<CallCheck>; 2]>::new();
    for (side, test) in [old, new].into_iter().enumerate() {
        for check in test.call_checks() {
            by_callee.entry(check.callee.clone()).or_default()[side].push(check);
        }
    }
    if by_callee.is_empty() || new.reads_of_recorded_arguments() > old.reads_of_recorded_arguments()
    {
        return Vec::new();
    }
    let loss = |[mut before, mut now]: [Vec<CallCheck<'a>>; 2]| {
        cancel(&mut before, &mut now, |check| check.text, |_, _| true);
        let demanded = |checks: &[CallCheck]| checks.iter().map(|it| it.demanded).sum::<usize>();
        let open = |checks: &[CallCheck]| checks.iter().map(|it| it.open).sum::<usize>();
        if demanded(&now) >= demanded(&before) || open(&now) <= open(&before) {
            return None;
        }
        let old = before.iter().max_by_key(|check| check.demanded)?;
        Some([old.text, now.iter().max_by_key(|check| check.open)?.text])
    };
    by_callee.into_values().filter_map(loss).collect()
}
