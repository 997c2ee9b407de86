//! The tests that a change edited and that pass in both versions, of which a probe asks more.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::FileDigests;
use crate::error::wording::some_of;
use crate::results::{Status, Test, TestId};
use crate::review::code::{CodeFile, Declared, Purpose};
use crate::review::finding::as_runners_spell_it;
use crate::review::subjects::SubjectAlteration;
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};
use crate::workspace::TreePath;

/// The most tests in unchanged files that stand for the edited helpers which they call.
const MAX_HELPER_USERS: usize = 32;

/// The old and the new version of a test.
type Versions<'a> = (Declared<'a>, Declared<'a>);

pub(crate) struct EditedTest<'a> {
    pub(in crate::review) old: Declared<'a>,
    pub(in crate::review) new: Declared<'a>,
    /// The runner's names for the old version, one for each row or subtest.
    pub(crate) old_ids: BTreeSet<TestId>,
}

/// What a change did to the tests of one node.
#[derive(Default)]
pub(crate) struct ChangedTests<'a> {
    /// In the order of their files and lines.
    pub(crate) edited: Vec<EditedTest<'a>>,
    /// The passing tests of the head that the change added or edited.
    pub(crate) own: BTreeSet<TestId>,
    /// The files of `own`.
    pub(crate) own_files: BTreeSet<TreePath>,
}

impl EditedTest<'_> {
    pub(crate) fn title(&self) -> String {
        as_runners_spell_it(&self.new.file.path.to_string(), &self.new.title())
    }

    pub(crate) fn old_file(&self) -> Option<TreePath> {
        TreePath::parse(&self.old.file.path)
    }

    /// Otherwise the edit is in something that it reads, such as a helper.
    pub(crate) fn has_an_edit_of_its_own(&self) -> bool {
        self.old.fingerprint() != self.new.fingerprint()
    }
}

impl<'a> SourceReview<'a> {
    /// `passing_old` are the old tests of the changed files that pass on the head's code.
    pub(crate) fn changed_tests(
        &'a self,
        passing_old: &[TestId],
        head: &[Test],
    ) -> ChangedTests<'a> {
        let edited: HashMap<_, _> =
            self.kept_tests().filter(|&(old, new)| !self.edits_of(old, new).is_empty()).collect();
        let new_versions: HashSet<_> = edited.values().collect();
        let mut own = self.reported_in_changed_files(head, ChangeSide::Head);
        let reported: HashSet<_> = own.iter().map(|(test, _)| *test).collect();
        let unreported = edited.iter().filter(|(_, new)| !reported.contains(*new));
        let unreported = unreported.map(|(old, new)| (*old, *new)).collect();
        own.retain(|(test, _)| self.is_new(*test) || new_versions.contains(test));
        let mut old_ids = HashMap::<_, BTreeSet<_>>::new();
        for id in passing_old {
            if let Some((old, _)) = self.find_test(id, ChangeSide::Base)
                && let Some(new) = edited.get(&old)
            {
                old_ids.entry((old, *new)).or_default().insert(id.clone());
            }
        }
        let users = self.users_of_edited_helpers(head).into_iter();
        let users = users.map(|(test, reported)| ((test, test), reported));
        for ((old, new), reported) in users.chain(self.found_by_title(unreported, head)) {
            old_ids.entry((old, new)).or_default().insert(reported.id.clone());
            own.push((new, reported));
        }
        own.retain(|(_, reported)| reported.status == Status::Passed);
        let passing: HashSet<_> = own.iter().map(|(test, _)| *test).collect();
        let mut edited: Vec<_> = (old_ids.into_iter())
            .filter(|((_, new), _)| passing.contains(new))
            .map(|((old, new), old_ids)| EditedTest { old, new, old_ids })
            .collect();
        edited.sort_by_key(|test| (&test.new.file.path, test.new.index));
        ChangedTests {
            edited,
            own: own.iter().map(|(_, reported)| reported.id.clone()).collect(),
            own_files: passing.iter().filter_map(|it| TreePath::parse(&it.file.path)).collect(),
        }
    }

    /// Whether a probe may find an edited test.
    pub(crate) fn edits_old_test_code(&self) -> bool {
        self.catalog.changed.iter().any(|file| !file.base.is_absent() && file.tests_differ())
    }

    /// Where a helper makes the groups, a test's own title is all that syntax knows of its name.
    fn found_by_title<'t>(
        &self,
        mut tests: Vec<Versions<'a>>,
        head: &'t [Test],
    ) -> Vec<(Versions<'a>, &'t Test)> {
        tests.retain(|(old, new)| {
            !new.file.language().names_tests_by_function()
                && !new.name().is_empty()
                && old.name() == new.name()
        });
        tests.sort_by_key(|(_, new)| (Reverse(new.name().len()), &new.file.path, new.index));
        let with_its_source = |reported: &'t Test| {
            let versions =
                tests.iter().find(|(_, new)| reported.id.name().ends_with(new.name()))?;
            self.find_test(&reported.id, ChangeSide::Head)
                .is_none()
                .then_some((*versions, reported))
        };
        head.iter().filter_map(with_its_source).collect()
    }

    /// Those of `head` that lie in unchanged files, and call a helper that the change edited.
    fn users_of_edited_helpers<'t>(&'a self, head: &'t [Test]) -> Vec<(Declared<'a>, &'t Test)> {
        let (catalog, side) = (&self.catalog, ChangeSide::Head);
        let helpers = |side| {
            let all = catalog.changed_code(side).flat_map(CodeFile::declarations);
            all.filter(|it| it.purpose() == Purpose::Helper && it.is_function())
        };
        let kept: HashSet<_> = helpers(side).map(|it| (it.name(), it.fingerprint())).collect();
        let edited: HashSet<_> = helpers(ChangeSide::Base)
            .filter(|it| !kept.contains(&(it.name(), it.fingerprint())))
            .map(Declared::name)
            .collect();
        if edited.is_empty() {
            return Vec::new();
        }
        let mut users = Vec::new();
        for entry in catalog.entries().iter().filter(|it| it.label.is_test && !it.is_changed()) {
            if users.len() < MAX_HELPER_USERS
                && super::words(catalog.text(entry, side)).any(|word| edited.contains(word))
            {
                let tests = catalog.code(entry, side).into_iter().flat_map(CodeFile::tests);
                users.extend(tests.filter(|test| {
                    test.names().any(|name| edited.contains(name))
                        && !self.edits_of(*test, *test).is_empty()
                }));
            }
        }
        users.truncate(MAX_HELPER_USERS);
        let with_its_source = |reported: &'t Test| {
            // Finding a test parses its file, so the name must fit first.
            users.iter().find(|user| reported.id.name().contains(user.name()))?;
            let (test, _) = self.find_test(&reported.id, side)?;
            users.contains(&test).then_some((test, reported))
        };
        head.iter().filter_map(with_its_source).collect()
    }

    /// Says that `test` passes under `alteration`, and its old version fails. So it is with `others`.
    pub(crate) fn weakened_under(
        &self,
        test: &EditedTest<'_>,
        others: &[&EditedTest<'_>],
        alteration: &SubjectAlteration<'_>,
    ) -> Finding {
        let (file, name) = (alteration.subject.file, alteration.subject.name());
        let (altered, line) = file.code.broken_by(&alteration.breakage);
        let likewise = match others {
            [] => String::new(),
            _ => format!(" (likewise {})", some_of(others.iter().map(|it| it.title()))),
        };
        let message = format!(
            "it passes, and its old version fails, if `{name}` at {}:{line} {}{likewise}",
            file.path, alteration.breakage.effect
        );
        let finding = Finding::about(test.new, FindingCode::TestWeakened, message);
        let detail = finding.clone().with_diff(file.code.text(), &altered).detail;
        // An approval is for the edit of the test, whichever alteration has shown the loss.
        let edits = self.edits_of(test.old, test.new);
        let finding = self.bound_to_edits(finding, test.old, &edits, &FileDigests::new());
        Finding { detail, ..finding }
    }
}
