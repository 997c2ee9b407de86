//! Which tests of the changed files a run has reported.

use std::collections::{HashMap, HashSet};

use super::titles::{TitleFit, TitleReading};
use crate::results::{Status, Test, TestId};
use crate::review::catalog::CatalogEntry;
use crate::review::code::Declared;
use crate::review::{ChangeSide, SourceReview};

impl SourceReview<'_> {
    /// Each of `reported` that names a test of a changed file, with that test as `side` has it.
    pub(in crate::review) fn reported_in_changed_files<'t>(
        &self,
        reported: &'t [Test],
        side: ChangeSide,
    ) -> Vec<(Declared<'_>, &'t Test)> {
        let has_tests = |entry: &&CatalogEntry| {
            entry.is_changed()
                && self.catalog.code(entry, side).is_some_and(|it| it.tests().next().is_some())
        };
        if !self.catalog.changed_code(side).any(|code| code.tests().next().is_some()) {
            return Vec::new();
        }
        let changed: Vec<_> = self.catalog.entries().iter().filter(has_tests).collect();
        let mut by_suite = HashMap::new();
        let mut found = Vec::new();
        for test in reported.iter().filter(|test| test.status != Status::LoadError) {
            let id = &test.id;
            let named = by_suite.entry(id.suite()).or_insert_with(|| {
                let files = id.suite().and_then(|suite| self.files_of(suite));
                files.map(|files| if files.iter().any(has_tests) { files } else { Vec::new() })
            });
            if named.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            let readings = TitleReading::all(id);
            let mut matches = named.as_ref().unwrap_or(&changed).iter().filter_map(|entry| {
                let found = self.match_in(entry, side, id, &readings)?;
                (found.fit > TitleFit::Any).then_some((entry, found))
            });
            // Where the runner names the file, a namesake in another file is another test.
            let most = if named.is_some() { 1 } else { usize::MAX };
            for (_, matched) in matches.by_ref().take(most).filter(|(it, _)| it.is_changed()) {
                found.extend(matched.tests.into_iter().map(|declared| (declared, test)));
            }
        }
        found
    }

    /// Those of `reported` that lie in changed files as `side` has them, by file.
    pub(crate) fn by_changed_file<'t>(
        &self,
        reported: &'t [Test],
        side: ChangeSide,
    ) -> HashMap<&str, HashSet<&'t TestId>> {
        let mut files = HashMap::<_, HashSet<_>>::new();
        for (declared, test) in self.reported_in_changed_files(reported, side) {
            files.entry(declared.file.path.as_str()).or_default().insert(&test.id);
        }
        files
    }
}
