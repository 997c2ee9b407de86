//! What a change did to the tests: the part that plain CI cannot tell a reviewer.

use crate::error::Code;
use crate::error::wording::count;
use crate::proof::{NewApiTest, NodeReport, ReviewItem, TestChanges};
use crate::report::{Page, Tone};
use crate::review::FindingCode;

/// How many tests of each kind a terminal lists. `--json` has more.
const LISTED: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    FailsWithout,
    NewApi,
    PassesEitherWay,
    Regressed,
    Removed,
    Skipped,
    Moved,
}

/// The tests that the change did one thing to.
pub(super) struct Group {
    pub(super) effect: Effect,
    pub(super) tests: Vec<String>,
}

impl Group {
    /// "2 tests fail without this change".
    pub(super) fn phrase(&self) -> String {
        let (noun, one, many) = match self.effect {
            Effect::FailsWithout => (
                "test",
                "fails without this change, and so tests it",
                "fail without this change, and so test it",
            ),
            Effect::NewApi => {
                ("new test", "cannot run on the old code", "cannot run on the old code")
            }
            Effect::PassesEitherWay => {
                ("new test", "passes without this change too", "pass without this change too")
            }
            Effect::Regressed => ("test", "fails since this change", "fail since this change"),
            Effect::Removed => ("test", "was removed", "were removed"),
            Effect::Skipped => ("test", "is now skipped", "are now skipped"),
            Effect::Moved => ("test", "was renamed or moved", "were renamed or moved"),
        };
        let number = self.tests.len();
        format!("{} {}", count(number, noun), if number == 1 { one } else { many })
    }
}

pub(super) fn groups(change: &TestChanges) -> Vec<Group> {
    let with_name = |NewApiTest { test, needs }: &NewApiTest| match needs {
        Some(name) => format!("{test} (it needs {name})"),
        None => test.clone(),
    };
    let groups = [
        (Effect::FailsWithout, change.fail_without.clone()),
        (Effect::NewApi, change.new_api.iter().map(with_name).collect()),
        (Effect::PassesEitherWay, change.pass_either_way.clone()),
        (Effect::Regressed, change.regressed.clone()),
        (Effect::Removed, change.removed.clone()),
        (Effect::Skipped, change.newly_skipped.clone()),
        (Effect::Moved, change.moved.clone()),
    ];
    let present = groups.into_iter().filter(|(_, tests)| !tests.is_empty());
    present.map(|(effect, tests)| Group { effect, tests }).collect()
}

/// The groups, less what a failure, a request for approval or one of the `findings` says already.
pub(super) fn news(node: &NodeReport, findings: &[ReviewItem]) -> Vec<Group> {
    let hollow = findings.iter().filter(|item| item.finding.code == FindingCode::TestHollow);
    let hollow: Vec<_> =
        hollow.filter_map(|item| item.finding.test_name()).map(|it| format!("::{it}")).collect();
    let mut groups = node.change.as_ref().map(groups).unwrap_or_default();
    for group in &mut groups {
        match group.effect {
            Effect::Removed | Effect::Skipped => group.tests.clear(),
            Effect::Regressed if node.reason() == Some(Code::TestRegressed) => group.tests.clear(),
            Effect::PassesEitherWay => {
                group.tests.retain(|test| !hollow.iter().any(|name| test.ends_with(name)));
            }
            _ => {}
        }
    }
    groups.retain(|group| !group.tests.is_empty());
    groups
}

pub(super) fn show(page: &mut Page, node: &NodeReport, findings: &[ReviewItem]) {
    let shown = match &node.change {
        Some(change) if page.is_verbose() => groups(change),
        _ => news(node, findings),
    };
    for group in shown {
        page.end().tone(Tone::Strong, &node.id).text(": ").line(group.phrase());
        // Moves ask nothing of the reader, so one example will do.
        let listed = if group.effect == Effect::Moved { 1 } else { LISTED };
        for test in group.tests.iter().take(listed) {
            page.text("  ").line(test);
        }
        if let Some(rest @ 1..) = group.tests.len().checked_sub(listed) {
            page.line(format_args!("  and {rest} more; see `--json`"));
        }
    }
}
