//! `test_weakened`, for new setup code that replaces what the tests of other files check.

use std::collections::HashSet;

use crate::review::code::{Assertion, Declared, Term};
use crate::review::files::ChangedFile;
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};

impl SourceReview<'_> {
    pub(in crate::review) fn shared_mocks(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for file in &self.catalog.changed {
            let [before, now] = [ChangeSide::Base, ChangeSide::Head].map(|it| replaced(file, it));
            let mut seen: HashSet<_> = before.into_iter().map(|(_, name)| name).collect();
            for (setup, name) in now.into_iter().filter(|(_, name)| seen.insert(name.clone())) {
                let calls_it = |check: &Assertion| check.subject.contains(&Term::Callee(&name));
                let mut tests = self.old_tests_with_check(&name, calls_it);
                let Some(test) = tests.find(|test| test.file.path != setup.file.path) else {
                    continue;
                };
                let place = format!("{}:{}", test.file.path, test.line());
                let message = format!("new setup code replaces `{name}`, which {place} checks");
                findings.push(
                    Finding::new(
                        FindingCode::TestWeakened,
                        &setup.file.path,
                        setup.line(),
                        message,
                    )
                    .with_diff("", setup.text()),
                );
            }
        }
        findings
    }
}

/// The names that the file's setup code replaces for other files too.
fn replaced(file: &ChangedFile, side: ChangeSide) -> Vec<(Declared<'_>, String)> {
    let Some(code) = file.code(side) else { return Vec::new() };
    let language = code.language();
    let is_shared = language.shares_helpers(&code.path) || code.tests().next().is_none();
    // JavaScript's runners load each file of tests afresh, and the others share one process.
    let runs_on_load = |setup: &Declared| {
        language.names_tests_by_function() && setup.name().is_empty() && setup.alters_imports()
    };
    let setups = code.setups().filter(|setup| is_shared || runs_on_load(setup));
    setups.flat_map(|it| it.overwritten_names().into_iter().map(move |name| (it, name))).collect()
}
