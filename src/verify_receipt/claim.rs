//! Whether an accepted claim still stands.

use std::path::Path;

use jiff::Timestamp;

use crate::error::wording::some_of;
use crate::error::{Code, Diagnostics, Problem};
use crate::evidence::ClaimPredicate;
use crate::workspace::Tree;

/// When the oldest test run that it cites ended.
pub(super) fn tested_at(claim: &ClaimPredicate) -> Timestamp {
    claim.test_evidence.iter().map(|run| run.finished_at).fold(claim.finished_at, Timestamp::min)
}

/// A claim speaks for the files that it seals, so a change elsewhere is only a warning.
pub(super) fn judge(
    receipt: &Path,
    claim: &ClaimPredicate,
    root: &Path,
    tree: &Tree,
) -> Diagnostics {
    let (name, mut diagnostics) = (receipt.display(), Diagnostics::default());
    let broken = claim.broken_seals(root, tree);
    let again = "run the tests again, and have a new claim accepted";
    if !broken.is_empty() {
        let message = format!("{name} names files that have changed since: {}", some_of(broken));
        diagnostics.problems.push(Problem::new(Code::StaleReceipt, message).hint(again));
    } else if claim.tree.sha256 != tree.digest() {
        let message = format!("the files that {name} names are intact, and others have changed");
        diagnostics.warnings.push(Problem::new(Code::StaleReceipt, message).hint(again));
    }

    if !claim.known_failures.is_empty() {
        let message = format!("{name} admits failing tests: {}", some_of(&claim.known_failures));
        diagnostics.warnings.push(Problem::new(Code::KnownFailures, message));
    }
    if !claim.changed_tests.is_empty() {
        let tests = claim.changed_tests.iter().map(|it| format!("{} ({})", it.test, it.reason));
        let message = format!("{name} admits changed tests: {}", some_of(tests));
        let hint = "decide whether these tests may change";
        diagnostics.warnings.push(Problem::new(Code::ProtectedChange, message).hint(hint));
    }

    let counts = || claim.test_evidence.iter().map(|run| run.tests);
    let fault = if claim.files.is_empty() {
        "names no file"
    } else if counts().any(|counts| counts.failed > 0) {
        "cites a run in which tests failed"
    } else if counts().all(|counts| counts.passed == 0) {
        "cites no test that passed"
    } else {
        return diagnostics;
    };
    diagnostics.problems.push(Problem::new(Code::NotProved, format!("{name} {fault}")).hint(again));
    diagnostics
}
