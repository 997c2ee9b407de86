//! Every kind of finding. `explain`, SARIF, the plan's schema and the manual quote this table.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! findings {
    ($(
        #[doc = $meaning:literal] $variant:ident = $name:literal, noun: $noun:literal,
        example: $example:literal, remedy: $remedy:literal, false_alarm: $false_alarm:literal;
    )*) => {
        // The names are public, and approval digests depend on the order.
        #[derive(
            Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
        )]
        pub(crate) enum FindingCode {
            $(#[doc = $meaning] #[serde(rename = $name)] $variant,)*
        }

        impl FindingCode {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub(crate) fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning.trim_start(),)* }
            }

            /// What to call one when they are counted, as in "2 rewritten tests".
            pub(crate) fn noun(self) -> &'static str {
                match self { $(Self::$variant => $noun,)* }
            }

            pub(crate) fn example(self) -> &'static str {
                match self { $(Self::$variant => $example,)* }
            }

            pub(crate) fn remedy(self) -> &'static str {
                match self { $(Self::$variant => $remedy,)* }
            }

            pub(crate) fn false_alarm(self) -> &'static str {
                match self { $(Self::$variant => $false_alarm,)* }
            }
        }
    };
}

findings! {
    /// A test was changed to fit the new code, on which its old version fails
    TestRewritten = "test_rewritten", noun: "rewritten test",
        example: "A change lets a price fall below zero, and edits `assert discount(10, 30) == 0` to expect -20. Every test passes, but the code no longer does what the old test asked of it.",
        remedy: "if the old behaviour was right, restore the test and fix the code. If the new behaviour is intended, have a reviewer approve the change, with a review of the pull request or with the `--accept-protected DIGEST` that the run prints",
        false_alarm: "Most rewritten tests are intended, since behaviour does change. The finding only makes sure that someone sees it. It can also follow from a reshaped interface, where the old test cannot run and its edit does more than update names.";
    /// The old version of a changed test could not be run or read
    TestUnchecked = "test_unchecked", noun: "unchecked test edit",
        example: "An edited test needs a service that it cannot reach from a copy of the project, so nobody knows whether its old version still passes.",
        remedy: "remove the cause that the message gives, usually with a setting under `[scratch]`. Otherwise a reviewer must read the edit and approve it",
        false_alarm: "The edit may well be harmless. proofgate could not tell, and it does not pass what it cannot tell.";
    /// A test checks less than it did, or expects something else
    TestWeakened = "test_weakened", noun: "weakened test",
        example: "`assert total == 42` becomes `assert total is not None`.",
        remedy: "restore the check, or tell the reviewer why it is no longer needed",
        false_alarm: "The check may have moved to another test, or have been about a detail that was dropped on purpose.";
    /// A new test checks nothing, or only something that is always true, or only its own mock
    TestHollow = "test_hollow", noun: "empty test",
        example: "A new test calls `fee(9000)` and never looks at the result.",
        remedy: "make the test check what the code returns or does",
        false_alarm: "A smoke test is only meant to show that nothing crashes. A test may also check through an assertion library that proofgate does not know.";
    /// A new test did not run
    TestNotRun = "test_not_run", noun: "unused new test",
        example: "A new test is in `fee_checks.py`, and pytest collects only `test_*.py`.",
        remedy: "name the test or its file so that the runner finds it, or take out what skips it",
        false_alarm: "The test may be meant for another system, or for a suite that the plan does not run.";
    /// New code is made to fit a test, gets around its checks, asks whether it is under test, or cannot be read
    SpecialCased = "special_cased", noun: "special case",
        example: "A test expects `fee(250) == 25`, and the change adds `if cents == 250: return 25`.",
        remedy: "make the code right for every input, and take out the special case",
        false_alarm: "The specification may have exactly this exception, and the test may be there to hold it. A generated file that cannot be read belongs under `exclude` in `[review]`.";
    /// A new stub, or a new comment that silences a type or lint check
    LooseEnd = "loose_end", noun: "loose end",
        example: "A new function only raises `NotImplementedError`, or a line gains `# type: ignore`.",
        remedy: "finish the code, or fix what the type or lint check reports",
        false_alarm: "The stub may be planned, and a type check is sometimes wrong. `ignore` in `[review]` turns this finding off.";
    /// Code changed, and no test did
    UntestedChange = "untested_change", noun: "untested change",
        example: "A change fixes a rounding error, and adds no test that would catch it again.",
        remedy: "add a test that fails without the change",
        false_alarm: "A refactoring keeps the behaviour, so the tests that are there already cover it.";
    /// A mutant survived: a changed line can be broken on purpose, and every test still passes
    UnnoticedChange = "unnoticed_change", noun: "surviving mutant",
        example: "A change adds a call to `validate(order)`. Under `--probe`, the tests pass without that call too.",
        remedy: "add a test that fails when the line is broken in the way that the finding shows",
        false_alarm: "About half of these findings are not worth a test. The line may be a shortcut or a precaution, without which the code does the same.";
    /// A test failed and passed on the same files
    TestFlaky = "test_flaky", noun: "flaky test",
        example: "A test that waits for a timer fails once, and passes each time that it is run again.",
        remedy: "make the test reliable. Until then, `tests.retries` keeps it from failing a sound change",
        false_alarm: "The test may be sound, and the code may fail only now and then. A few repetitions cannot rule that out.";
    /// A coverage report shows that no test runs these changed lines
    UncoveredChange = "uncovered_change", noun: "uncovered change",
        example: "A new function has a branch for negative amounts, and no test passes it one.",
        remedy: "add a test that runs the lines and checks what they do",
        false_alarm: "The lines may run in a process that the coverage tool does not follow, such as a server that a test starts.";
}

impl fmt::Display for FindingCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
