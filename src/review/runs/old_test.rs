//! One old test as syntax knows it, and the questions that its outcome may turn on.

use std::collections::{HashMap, HashSet};

use super::{PassingTests, RemovalCause};
use crate::digest::Digest;
use crate::results::{Test, TestId};
use crate::review::code::{Declared, Doctest, Skip};
use crate::review::{ChangeSide, SourceReview};
use crate::workspace::TreePath;

/// A file's name, and the place of a test among its declarations on the base.
pub(crate) type SourceKey = (String, usize);

pub(crate) struct OldTest<'a> {
    pub(crate) id: TestId,
    pub(super) source: OldSource<'a>,
    review: &'a SourceReview<'a>,
}

pub(super) enum OldSource<'a> {
    /// With whether the id names one row or subtest of it.
    Test(Declared<'a>, bool),
    Doctest(Doctest<'a>),
    /// Its language is not parsed, or a macro makes it.
    Unknown,
}

impl<'a> SourceReview<'a> {
    pub(crate) fn old_test(&'a self, id: &TestId) -> OldTest<'a> {
        let source = match self.find_test(id, ChangeSide::Base) {
            Some((test, case)) => OldSource::Test(test, !case.is_empty()),
            None => self
                .find_doctest(id, ChangeSide::Base)
                .map_or(OldSource::Unknown, OldSource::Doctest),
        };
        OldTest { id: id.clone(), source, review: self }
    }

    /// The tests that `files` had on the base, each with the id of its new version among `head`.
    /// Their own ids are made of their files and titles, since no runner has named them.
    pub(crate) fn old_tests_in<'t>(
        &'a self,
        files: &[TreePath],
        head: &'t [Test],
    ) -> Vec<(OldTest<'a>, Option<&'t Test>)> {
        let reported: HashMap<_, _> =
            self.reported_in_changed_files(head, ChangeSide::Head).into_iter().collect();
        let files = files.iter().filter_map(|path| self.catalog.changed_file(&path.to_string()));
        let tests = files.filter_map(|file| file.base.code()).flat_map(|code| code.tests());
        let with_successor = |test: Declared<'a>| {
            let id = TestId::new(&test.file.path, &test.title());
            let on_head = self.successor(test).and_then(|new| reported.get(&new).copied());
            (OldTest { id, source: OldSource::Test(test, false), review: self }, on_head)
        };
        tests.filter(|test| test.skip() != Skip::Always).map(with_successor).collect()
    }
}

impl<'a> OldTest<'a> {
    pub(crate) fn key(&self) -> Option<SourceKey> {
        match &self.source {
            OldSource::Test(test, _) => Some((test.file.path.clone(), test.index)),
            OldSource::Doctest(_) | OldSource::Unknown => None,
        }
    }

    /// Its name with those of its groups, and without a row's parameters if syntax knows it.
    pub(crate) fn title(&self) -> String {
        match &self.source {
            OldSource::Test(test, _) => test.title(),
            OldSource::Doctest(_) | OldSource::Unknown => self.id.name().to_owned(),
        }
    }

    /// Of its text, if syntax knows it.
    pub(crate) fn digest(&self) -> Option<Digest> {
        match &self.source {
            OldSource::Test(test, _) => Some(Digest::of(test.text())),
            OldSource::Doctest(doctest) => Some(Digest::of(doctest.examples.join("\n"))),
            OldSource::Unknown => None,
        }
    }

    /// The file that held it, if syntax knows.
    pub(crate) fn file(&self) -> Option<&'a str> {
        match &self.source {
            OldSource::Test(test, _) => Some(&test.file.path),
            OldSource::Doctest(doctest) => Some(&doctest.file.path),
            OldSource::Unknown => None,
        }
    }

    /// Why the head's source keeps it from running, if it does so anew.
    pub(crate) fn cause_of_absence(&self) -> Option<RemovalCause> {
        let file = self.file()?.to_owned();
        match self.versions() {
            Some((old, new)) => {
                (new.skip() > old.skip()).then_some(RemovalCause::NoLongerRun { file })
            }
            None => Some(RemovalCause::TestsDeleted { file }),
        }
    }

    /// Whether a mark or a call in its old version may skip it.
    pub(crate) fn may_skip(&self) -> bool {
        matches!(self.source, OldSource::Test(test, _) if test.skip() != Skip::Never)
    }

    /// Whether it uses a name that the change took away, or a function that now needs more arguments.
    /// `missing` has the names that the run's output calls undefined.
    pub(crate) fn needs_what_is_gone(&self, missing: &[String]) -> bool {
        match &self.source {
            OldSource::Test(test, _) => self.review.needs_what_is_gone(*test, missing),
            OldSource::Doctest(doctest) => self.review.doctest_needs_what_is_gone(doctest),
            OldSource::Unknown => false,
        }
    }

    /// Whether it is unedited, with its support, or only follows renames, moved imports and added
    /// arguments. `None` if syntax cannot read it.
    pub(crate) fn only_follows(&self) -> Option<bool> {
        match &self.source {
            OldSource::Test(..) => {
                Some(self.versions().is_some_and(|(old, new)| self.review.only_follows(old, new)))
            }
            OldSource::Doctest(doctest) => Some(self.review.doctest_follows(doctest, &self.id)),
            OldSource::Unknown => None,
        }
    }

    /// Whether its new version makes the same checks, whatever else was edited.
    pub(crate) fn keeps_its_checks(&self) -> Option<bool> {
        match self.versions() {
            Some((old, new)) => Some(self.review.keeps_its_cases(old, new)),
            None => self.only_follows(),
        }
    }

    /// Whether syntax sees an edit of it, or of something that it may read.
    pub(crate) fn is_edited(&self) -> Option<bool> {
        match (&self.source, self.versions()) {
            (_, Some((old, new))) => Some(!self.review.edits_of(old, new).is_empty()),
            (OldSource::Test(..), None) => Some(true),
            (OldSource::Doctest(_), None) => self.only_follows().map(|follows| !follows),
            (OldSource::Unknown, None) => None,
        }
    }

    /// Whether it uses a helper in one of `files` that the change edited.
    pub(crate) fn uses_an_edit_in(&self, files: &HashSet<String>) -> bool {
        let Some((old, new)) = self.versions() else { return false };
        let catalog = &self.review.catalog;
        let after = new.reach(&catalog.helpers(ChangeSide::Head));
        let kept: HashSet<_> = after.iter().map(|part| part.fingerprint()).collect();
        let before = old.reach(&catalog.helpers(ChangeSide::Base));
        before.iter().any(|it| files.contains(&it.file.path) && !kept.contains(&it.fingerprint()))
    }

    /// Whether its calls and expected values live on in the `passing` tests.
    pub(crate) fn lives_on(&self, passing: &PassingTests<'a>) -> bool {
        match self.source {
            // Of two tests with one title, syntax cannot tell which one the runner has lost.
            OldSource::Test(test, _) if has_a_namesake(test) => false,
            OldSource::Test(test, is_one_case) => self.review.lives_on(test, is_one_case, passing),
            OldSource::Doctest(_) | OldSource::Unknown => false,
        }
    }

    pub(super) fn versions(&self) -> Option<(Declared<'a>, Declared<'a>)> {
        let OldSource::Test(old, _) = self.source else { return None };
        Some((old, self.review.successor(old)?))
    }
}

fn has_a_namesake(test: Declared) -> bool {
    let mut others = test.file.tests().filter(|other| *other != test && !other.is_shadowed());
    others.any(|other| other.name() == test.name() && other.groups() == test.groups())
}
