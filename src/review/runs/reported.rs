//! Which tests of the changed files a run has reported.

use std::collections::{HashMap, HashSet};

use super::titles::{TitleFit, TitleReading};
use crate::results::{Status, Test, TestId};
use crate::review::code::Declared;
use crate::review::{ChangeSide, SourceReview};

impl SourceReview<'_> {
    /// Each of `reported` that names a test of a changed file, with that test as `side` has it.
    pub(in crate::review) fn reported_in_changed_files<'t>(
        &self,
        reported: &'t [Test],
        side: ChangeSide,
    ) -> Vec<(Declared<'_>, &'t Test)> {
        let mut found = Vec::new();
        if !self.catalog.changed_code(side).any(|code| code.tests().next().is_some()) {
            return found;
        }
        for test in reported.iter().filter(|test| test.status != Status::LoadError) {
            let (id, readings) = (&test.id, TitleReading::all(&test.id));
            // Most tests of a long suite are in no changed file, and their own need not be parsed.
            let changed = self.changed_candidates(side, &readings);
            if changed.is_empty() {
                continue;
            }
            let matched = |entry| {
                let found = self.match_in(entry, side, id, &readings)?;
                (found.fit > TitleFit::Any).then_some((entry, found.tests))
            };
            // Where the runner names the file, a namesake in another file is another test.
            let matches: Vec<_> = match self.named_candidates(side, id, &readings) {
                Some(mut named) => named.find_map(matched).into_iter().collect(),
                None => changed.into_iter().filter_map(matched).collect(),
            };
            for (_, tests) in matches.into_iter().filter(|(entry, _)| entry.is_changed()) {
                found.extend(tests.into_iter().map(|declared| (declared, test)));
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
