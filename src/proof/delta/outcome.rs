//! What became of one old test: a pure function of what the runs and the syntax say.

use crate::results::{Status, TestId};
use crate::review::RemovalCause;

/// What the old version of a test did on the head's code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum OldResult {
    /// Nothing that it consists of has changed, so the head's own run is its run.
    SameAsHead,
    Passed,
    Failed,
    /// It does not build or load, or it needs a name or a signature that is gone.
    LacksName,
    Skipped,
    /// The run ended without a word of it.
    NotReported,
    /// It fails in a copy of the head too, so its failure says nothing.
    FailsInAnyCopy,
    /// The old tests could not be run at all.
    NotRun,
}

/// What the head's own run says of the test.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum HeadResult {
    Passes,
    Fails,
    Skipped,
    /// It has the same checks under this id.
    Retitled(TestId),
    Absent(RemovalCause),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum TestOutcome {
    /// Its promise holds on this code.
    Kept,
    /// It was retitled, to the id that is given, or folded or split.
    Moved(Option<TestId>),
    AlwaysSkipped,
    /// It fails on the head, which is the verdict's business.
    StillFails,
    Rewritten(Rewrite),
    Gone(RemovalCause),
    NewlySkipped,
    Unchecked(Doubt),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rewrite {
    /// The old version fails.
    Fails,
    /// The old version cannot run, and the edit does more than follow the code.
    BeyondNames,
}

/// Why it cannot be told whether a test's promise holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    NotRun,
    FailsInAnyCopy,
    NotReported,
    SkippedAndEdited,
    /// It does not build, and syntax cannot read it.
    Unreadable,
}

/// What syntax says of the test. `None` is for a test that it cannot find.
pub(super) trait SyntaxFacts {
    /// It is unedited, with its support, or only follows renames, moved imports and added arguments.
    fn only_follows(&self) -> Option<bool>;
    fn keeps_its_checks(&self) -> Option<bool>;
    /// The change may have altered what it does.
    fn is_touched(&self) -> bool;
    /// Its calls and expected values live on in tests that passed.
    fn lives_on(&self) -> bool;
    /// A mark or a call in its old version may skip it.
    fn may_skip(&self) -> bool;
}

/// `on_base` is `None` where the base's list does not have the test.
pub(super) fn decide(
    old: &OldResult,
    head: &HeadResult,
    on_base: Option<Status>,
    syntax: &dyn SyntaxFacts,
) -> TestOutcome {
    let never_ran = match (old, on_base) {
        (OldResult::Passed | OldResult::Failed, _) => false,
        (_, Some(status)) => status == Status::Skipped,
        (OldResult::Skipped, None) => true,
        (_, None) => !matches!(head, HeadResult::Absent(_)) && syntax.may_skip(),
    };
    let has_moved = || *old == OldResult::Passed && syntax.lives_on();
    match head {
        HeadResult::Fails => TestOutcome::StillFails,
        HeadResult::Skipped | HeadResult::Absent(_) if never_ran => TestOutcome::AlwaysSkipped,
        HeadResult::Skipped | HeadResult::Absent(_) if has_moved() => TestOutcome::Moved(None),
        HeadResult::Skipped => TestOutcome::NewlySkipped,
        HeadResult::Absent(cause) => TestOutcome::Gone(cause.clone()),
        HeadResult::Passes => of_passing_test(old, never_ran, syntax),
        HeadResult::Retitled(id) => match of_passing_test(old, never_ran, syntax) {
            TestOutcome::Kept => TestOutcome::Moved(Some(id.clone())),
            held => held,
        },
    }
}

fn of_passing_test(old: &OldResult, never_ran: bool, syntax: &dyn SyntaxFacts) -> TestOutcome {
    let kept_unless = |is_in_doubt: bool, doubt| {
        if is_in_doubt { TestOutcome::Unchecked(doubt) } else { TestOutcome::Kept }
    };
    let is_bent = || !syntax.only_follows().unwrap_or_else(|| !syntax.is_touched());
    match old {
        OldResult::SameAsHead | OldResult::Passed => TestOutcome::Kept,
        OldResult::Failed => TestOutcome::Rewritten(Rewrite::Fails),
        OldResult::LacksName => match syntax.only_follows() {
            Some(true) => TestOutcome::Kept,
            Some(false) => TestOutcome::Rewritten(Rewrite::BeyondNames),
            None => kept_unless(syntax.is_touched(), Doubt::Unreadable),
        },
        // An assigned test may be marked as an expected failure, and lose the mark with its checks.
        OldResult::Skipped if never_ran => {
            kept_unless(syntax.keeps_its_checks() == Some(false), Doubt::SkippedAndEdited)
        }
        OldResult::Skipped => kept_unless(is_bent(), Doubt::SkippedAndEdited),
        OldResult::NotReported => kept_unless(is_bent(), Doubt::NotReported),
        OldResult::FailsInAnyCopy => kept_unless(syntax.is_touched(), Doubt::FailsInAnyCopy),
        OldResult::NotRun => TestOutcome::Unchecked(Doubt::NotRun),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The facts that hold, as words. `unknown` is for a test that syntax cannot find.
    struct Facts(&'static str);

    impl Facts {
        fn knows(&self, fact: &str) -> Option<bool> {
            (!self.0.contains("unknown")).then(|| self.0.contains(fact))
        }
    }

    impl SyntaxFacts for Facts {
        fn only_follows(&self) -> Option<bool> {
            self.knows("follows")
        }

        fn keeps_its_checks(&self) -> Option<bool> {
            self.knows("checks")
        }

        fn is_touched(&self) -> bool {
            self.0.contains("touched")
        }

        fn lives_on(&self) -> bool {
            self.0.contains("lives")
        }

        fn may_skip(&self) -> bool {
            self.0.contains("marked")
        }
    }

    #[test]
    fn each_old_result_has_its_outcome() {
        use OldResult::*;
        use TestOutcome::{
            AlwaysSkipped, Kept, Moved, NewlySkipped, Rewritten, StillFails, Unchecked,
        };
        let id = TestId::new("", "new");
        let (passes, skipped, retitled) =
            (HeadResult::Passes, HeadResult::Skipped, HeadResult::Retitled(id.clone()));
        let (absent, gone) =
            (HeadResult::Absent(RemovalCause::Unknown), TestOutcome::Gone(RemovalCause::Unknown));
        let [green, red, idle] = [Status::Passed, Status::Failed, Status::Skipped].map(Some);
        let rows = [
            (Passed, &passes, green, "touched", Kept),
            (Failed, &passes, green, "follows", Rewritten(Rewrite::Fails)),
            (Failed, &passes, red, "", Rewritten(Rewrite::Fails)),
            (Failed, &passes, idle, "checks", Rewritten(Rewrite::Fails)),
            (Failed, &retitled, None, "", Rewritten(Rewrite::Fails)),
            (Failed, &HeadResult::Fails, red, "", StillFails),
            (Failed, &absent, green, "lives", gone.clone()),
            (Passed, &absent, green, "lives", Moved(None)),
            (Passed, &absent, idle, "", gone.clone()),
            (NotRun, &absent, green, "lives", gone.clone()),
            (SameAsHead, &retitled, green, "", Moved(Some(id))),
            (LacksName, &passes, green, "follows", Kept),
            (LacksName, &passes, green, "checks", Rewritten(Rewrite::BeyondNames)),
            (LacksName, &passes, green, "unknown touched", Unchecked(Doubt::Unreadable)),
            (LacksName, &passes, green, "unknown", Kept),
            (LacksName, &skipped, None, "marked", AlwaysSkipped),
            (LacksName, &skipped, None, "", NewlySkipped),
            (LacksName, &absent, None, "marked", gone.clone()),
            (Skipped, &absent, idle, "", AlwaysSkipped),
            (Skipped, &skipped, idle, "", AlwaysSkipped),
            (Skipped, &skipped, None, "", AlwaysSkipped),
            (Skipped, &skipped, green, "marked", NewlySkipped),
            (Skipped, &passes, idle, "checks", Kept),
            (Skipped, &passes, idle, "", Unchecked(Doubt::SkippedAndEdited)),
            (Skipped, &passes, green, "checks", Unchecked(Doubt::SkippedAndEdited)),
            (Skipped, &passes, green, "follows", Kept),
            (NotReported, &passes, green, "", Unchecked(Doubt::NotReported)),
            (NotReported, &passes, green, "unknown touched", Unchecked(Doubt::NotReported)),
            (NotReported, &passes, green, "unknown", Kept),
            (FailsInAnyCopy, &passes, red, "touched", Unchecked(Doubt::FailsInAnyCopy)),
            (FailsInAnyCopy, &passes, red, "", Kept),
            (NotRun, &passes, green, "follows", Unchecked(Doubt::NotRun)),
        ];
        for (old, head, on_base, facts, expected) in rows {
            let outcome = decide(&old, head, on_base, &Facts(facts));
            assert_eq!(outcome, expected, "{old:?} {head:?} {on_base:?} {facts}");
        }
    }
}
