//! `test_hollow`: a new test that cannot tell right from wrong.

use std::sync::LazyLock;

use regex::Regex;

use crate::review::code::{Assertion, Declared, Relation, Skip, Term};
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};
use crate::workspace::parallel;

/// Words of titles which say that running to the end is the whole point.
static ONLY_RUNS: LazyLock<Regex> = LazyLock::new(|| {
    let denial = "no|not|never|without|(does|do|should|must|wo)n ?t";
    let mishap = "panic|rais|throw|crash|error|fail|hang|deadlock|exception|overflow|leak|warn";
    let pattern = format!(r"(?-u)\b(({denial}) (an? )?({mishap})|smoke|compiles|race\b)");
    Regex::new(&pattern).expect("the pattern is valid")
});

impl SourceReview<'_> {
    pub(in crate::review) fn hollow(&self) -> Vec<Finding> {
        let tests: Vec<_> = self.new_tests().collect();
        let judge = |(): &mut (), &test: &Declared| {
            let finding = Finding::about(test, FindingCode::TestHollow, self.hollowness(test)?);
            Some(finding.with_diff("", test.text()))
        };
        parallel::map_all(&tests, || (), judge).into_iter().flatten().collect()
    }

    /// Why a test of the head checks nothing, if that is so.
    pub(in crate::review) fn hollowness(&self, test: Declared) -> Option<&'static str> {
        let helpers = self.catalog.helpers(ChangeSide::Head);
        let checks = test.assertions(&helpers);
        let counts = |check: &Assertion| check.is_live() && !is_mirror(check, test);
        // An `unwrap` in a test that has checks only prepares for them.
        let explicit: Vec<_> =
            checks.iter().filter(|check| check.relation != Relation::Implicit).collect();
        if test.skip() == Skip::Always {
            return None;
        }
        let live: Vec<_> = explicit.iter().copied().filter(|check| counts(check)).collect();
        if !live.is_empty() {
            let why = "it checks only the mock that it put in place of its subject";
            return test.checks_only_its_stubs(&live).then_some(why);
        }
        if explicit.iter().any(|check| check.defusal.is_some()) {
            return Some("none of its checks can fail it");
        }
        let checks_afterwards = || {
            let mut setups = test.setups().filter(|setup| setup.tears_down());
            setups.any(|setup| setup.assertions(&helpers).iter().any(Assertion::is_live))
        };
        let only_runs =
            ONLY_RUNS.is_match(&as_words(test.name())) || test.file.path.contains("bench");
        if only_runs || checks.iter().any(counts) || checks_afterwards() {
            None
        } else if explicit.is_empty() {
            Some("it checks nothing")
        } else {
            Some("its assertion is always true")
        }
    }
}

/// Whether both sides of a check are the same call, and the test does nothing else.
fn is_mirror(check: &Assertion, test: Declared) -> bool {
    let calls = check.subject.iter().filter_map(Term::callee).count();
    check.mirrors && check.helper.is_none() && test.calls_outside(check) <= calls
}

/// `TestNoPanic` and `test_no_panic` as `test no panic`.
fn as_words(title: &str) -> String {
    let (mut words, mut previous) = (String::new(), ' ');
    for c in title.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            words.push(' ');
        }
        words.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    words
}
