//! Every kind of finding, with its meaning. SARIF, the plan's schema and the manual quote this table.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! findings {
    ($(#[doc = $meaning:literal] $variant:ident = $name:literal;)*) => {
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
        }
    };
}

findings! {
    /// The old version of an edited test fails on this code
    TestRewritten = "test_rewritten";
    /// The old version of a changed test could not be run or read
    TestUnchecked = "test_unchecked";
    /// A test checks less than it did, or expects something else
    TestWeakened = "test_weakened";
    /// A new test checks nothing, or only a tautology or its own mock
    TestHollow = "test_hollow";
    /// A new test did not run
    TestNotRun = "test_not_run";
    /// New code is made to fit a test, gets around its checks, asks whether it is under test, or cannot be read
    SpecialCased = "special_cased";
    /// A new stub, or a new comment that silences a type or lint check
    LooseEnd = "loose_end";
    /// Code changed, and no test did
    UntestedChange = "untested_change";
    /// A changed line can be altered and every test still passes
    UnnoticedChange = "unnoticed_change";
    /// A test failed and passed on the same files
    TestFlaky = "test_flaky";
    /// A coverage report shows that no test runs these changed lines
    UncoveredChange = "uncovered_change";
}

impl fmt::Display for FindingCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
