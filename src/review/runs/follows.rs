//! What syntax decides of an old test that does not build on the head's code, or lacks a name there.

use std::collections::HashSet;

use super::reach::words;
use crate::review::code::{CodeFile, Declared, NameChanges, Purpose};
use crate::review::files::ChangedFile;
use crate::review::{ChangeSide, Renames, SourceReview};
use crate::workspace::TreePath;

/// The change's renames, as one test may follow them.
pub(super) struct FollowedNames<'a> {
    pub(super) renames: &'a Renames,
    /// The helpers of the test's new version. A name of the product is not renamed to one of these.
    pub(super) helpers: HashSet<&'a str>,
}

impl NameChanges for FollowedNames<'_> {
    fn is_renamed(&self, old: &str, new: &str) -> bool {
        // `State::Pending` was not renamed to a `State::Done` that was there all along.
        let is_new_in_the_product = self.renames.fresh.contains(new) && !self.helpers.contains(new);
        self.renames.is_gone_helper(old)
            || self.renames.is_gone_parameter(old)
            || self.renames.is_gone_for_good(old) && is_new_in_the_product
    }

    fn has_left(&self, name: &str) -> bool {
        self.renames.is_gone(name)
    }

    fn is_new(&self, name: &str) -> bool {
        self.renames.fresh.contains(name)
    }

    fn needs_more_arguments(&self, name: &str) -> bool {
        self.renames.needs_more_arguments(name)
    }
}

impl SourceReview<'_> {
    /// Whether the test needs what the change took away: a name, or a function's shorter list of
    /// parameters. `missing` has the names that the run's output calls undefined.
    pub(super) fn needs_what_is_gone(&self, old: Declared, missing: &[String]) -> bool {
        // A name that is patched by its dotted path stands in a string.
        fn words_of(parts: Vec<Declared<'_>>) -> HashSet<&str> {
            parts.into_iter().flat_map(|part| words(part.text())).collect()
        }
        let before = words_of(old.reach(&self.catalog.helpers(ChangeSide::Base)));
        let new = self.successor(old);
        let after = new.map(|new| words_of(new.reach(&self.catalog.helpers(ChangeSide::Head))));
        before.into_iter().any(|word| {
            let is_missing = missing.iter().any(|name| name == word);
            let is_gone = self.renames.is_gone(word) || self.renames.is_gone_parameter(word);
            let is_dropped = after.as_ref().is_none_or(|after| !after.contains(word));
            is_gone && (is_missing || is_dropped) || self.renames.needs_more_arguments(word)
        })
    }

    /// Whether the test, with its helpers and its data, is unedited or only follows the code.
    pub(super) fn only_follows<'a>(&'a self, old: Declared<'a>, new: Declared<'a>) -> bool {
        let before = old.reach(&self.catalog.helpers(ChangeSide::Base));
        let after = new.reach(&self.catalog.helpers(ChangeSide::Head));
        let helpers = after[1..].iter().map(|part| part.name()).collect();
        let names = FollowedNames { renames: &self.renames, helpers };
        let stand_ins = |parts: &[Declared]| -> usize {
            parts.iter().map(|part| part.replaced_names().len()).sum()
        };
        let reads_edited_data = || {
            let is_edited_data =
                |file: &ChangedFile| file.base.code().is_none() && lost_a_line(file);
            self.inputs_of(old, &before).into_iter().any(is_edited_data)
        };
        (old == new || old.is_followed_by(new, &names))
            && support_follows(&before[1..], &after[1..], &before, &names)
            && stand_ins(&after) <= stand_ins(&before)
            && self.keeps_its_cases(old, new)
            && self.shared_setup_follows(old.file)
            && !reads_edited_data()
    }

    /// Whether the new version makes every check of the old one, on every row.
    pub(super) fn keeps_its_cases<'a>(&'a self, old: Declared<'a>, new: Declared<'a>) -> bool {
        let diff = self.check_diff(old, new);
        self.keeps_checks(&diff, &Default::default()) && self.dropped_rows(&diff).is_empty()
    }

    /// The same question for the setup code of files without tests, such as a `conftest.py`.
    fn shared_setup_follows(&self, home: &CodeFile) -> bool {
        let unfollowed = self.unfollowed_setup.get_or_init(|| {
            let is_support = |file: &&ChangedFile| file.label.is_test && !holds_tests(file);
            let support = self.catalog.changed.iter().filter(is_support);
            let unfollowed = support.filter(|file| !self.setup_follows(file));
            unfollowed.filter_map(|file| file.label.language).collect()
        });
        !unfollowed.iter().any(|language| language.has_the_profile_of(home.language()))
    }

    fn setup_follows(&self, file: &ChangedFile) -> bool {
        let [before, after] = [ChangeSide::Base, ChangeSide::Head]
            .map(|side| file.code(side).into_iter().flat_map(CodeFile::setups).collect::<Vec<_>>());
        let names = FollowedNames { renames: &self.renames, helpers: HashSet::new() };
        !file.is_unread() && support_follows(&before, &after, &before, &names)
    }

    /// Whether the change edits, adds or removes code that runs around the tests of one of `paths`.
    pub(crate) fn edits_setup_in(&self, paths: &[TreePath]) -> bool {
        let mut files =
            paths.iter().filter_map(|path| self.catalog.changed_file(&path.to_string()));
        files.any(|file| file.base.code().is_some() && !self.setup_follows(file))
    }
}

/// Whether each part in `before` has a follower in `after`, and the others there are helpers that
/// hide no name of the old `users`.
fn support_follows<'a>(
    before: &[Declared<'a>],
    after: &[Declared<'a>],
    users: &[Declared],
    names: &FollowedNames,
) -> bool {
    let mut added = after.to_vec();
    for &old in before {
        let is_follower = |new: &Declared<'a>| {
            old == *new
                || (old.name() == new.name() || names.is_renamed(old.name(), new.name()))
                    && old.is_followed_by(*new, names)
        };
        let Some(at) = added.iter().position(is_follower) else { return false };
        added.remove(at);
    }
    let used: HashSet<_> = users.iter().flat_map(|part| part.names()).collect();
    added.iter().all(|part| part.purpose() == Purpose::Helper && !used.contains(part.name()))
}

pub(super) fn holds_tests(file: &ChangedFile) -> bool {
    [file.base.code(), file.head.code()].into_iter().flatten().any(|it| it.tests().next().is_some())
}

/// Data that only grows, as a file of snapshots does for a new test, is as it was for the old tests.
pub(super) fn lost_a_line(file: &ChangedFile) -> bool {
    let hides_its_edit = file.is_unread() || file.has_other_bytes;
    !file.base.is_absent() && (hides_its_edit || !file.edited_lines()[0].is_empty())
}
