//! `test_rewritten`: shows the edit that lets a test pass whose old version does not.

use std::collections::HashSet;

use super::follows::{holds_tests, lost_a_line};
use super::old_test::{OldSource, OldTest};
use super::reach::words;
use crate::digest::Digest;
use crate::error::wording::some_of;
use crate::review::check_diff::cancel;
use crate::review::code::{CodeFile, Declared, Doctest, ImportedName};
use crate::review::files::ChangedFile;
use crate::review::line_diff::LineDiff;
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};
use crate::workspace::TreePath;

/// Parts of the names with which tests get at files.
const FILE_WORDS: [&str; 11] =
    ["open", "read", "load", "path", "glob", "snap", "golden", "file", "dir", "data", "include"];

/// The changed files whose old version was run, and the digest of what each holds now.
pub(crate) type FileDigests = std::collections::BTreeMap<TreePath, Option<Digest>>;

/// What the change did to a test, or to something that it reads.
pub(super) struct TestEdit<'a> {
    /// Such as "edited `check`". `None` for the test itself.
    what: Option<String>,
    old: &'a str,
    new: &'a str,
    /// Set where the edit is that of a whole file.
    file: Option<&'a ChangedFile>,
}

impl<'a> TestEdit<'a> {
    fn of_file(file: &'a ChangedFile) -> Self {
        let verb = if file.base.is_absent() { "added" } else { "edited" };
        let what = Some(format!("{verb} {}", file.label.name));
        Self { what, old: file.base.text(), new: file.head.text(), file: Some(file) }
    }

    fn of_helper(old: Option<Declared<'a>>, new: Option<Declared<'a>>) -> Self {
        let what = match new.or(old).map_or("", Declared::name) {
            "" => "edited its setup code".to_owned(),
            name if old.is_none()
                && let Some(new) = new =>
            {
                format!("added `{name}` in {}", new.file.path)
            }
            name => format!("edited `{name}`"),
        };
        let [old, new] = [old, new].map(|part| part.map_or("", Declared::text));
        Self { what: Some(what), old, new, file: None }
    }

    /// Binds `finding` to this edit, and to the whole new content where its lines say too little.
    fn added_to(&self, finding: Finding, files: &FileDigests) -> Finding {
        let Some(file) = self.file else {
            let finding = finding.with_diff(self.old, self.new);
            let needs_more = moves_or_exits(self.old, self.new);
            return if needs_more { finding.bound_to([self.new]) } else { finding };
        };
        let [removed, added] = file.edited_lines();
        let finding = finding.with_edit(&removed, &added);
        if file.is_unread() || file.has_other_bytes {
            return finding.bound_to([Digest::of_json(&files.get(&file.label.path)).0]);
        }
        finding
    }
}

/// Whether the lines that stay changed their order or their indentation, or a new one returns. The
/// same lines can then mean more than one test, as a check does that slips below a `return`.
fn moves_or_exits(old: &str, new: &str) -> bool {
    let diff = LineDiff::of(old, new);
    let kept = |text: &'_ str, edited: &[&str]| -> Vec<String> {
        let edited: HashSet<_> = edited.iter().collect();
        let lines = text.lines().filter(|it| !it.trim().is_empty() && !edited.contains(&it.trim()));
        lines.map(|line| line.trim_end().to_owned()).collect()
    };
    let edited = [&diff.removed[..], &diff.added].concat();
    kept(old, &edited) != kept(new, &edited) || diff.added.iter().any(|it| it.starts_with("return"))
}

/// Where the names that both versions use are imported from now, if that has changed.
fn other_origins(old: Declared, new: Declared) -> Vec<String> {
    let used: HashSet<_> = new.names().collect();
    let before = old.file.imports();
    let has_changed = |import: &&ImportedName| {
        let mut namesakes = before.iter().filter(|it| it.local == import.local).peekable();
        namesakes.peek().is_some() && namesakes.all(|it| it.origin != import.origin)
    };
    let imports = new.file.imports().iter().filter(|import| used.contains(import.local.as_str()));
    imports.filter(has_changed).map(|import| import.origin.join(".")).collect()
}

impl SourceReview<'_> {
    /// `fact` is what is known of the test's old version. The rows of one test get equal findings.
    pub(crate) fn rewritten(&self, test: &OldTest, fact: &str, files: &FileDigests) -> Finding {
        match (&test.source, test.versions()) {
            (_, Some((old, new))) => self.rewritten_test(old, new, fact, files),
            (OldSource::Doctest(old), None) => self.rewritten_doctest(test, old, fact),
            (OldSource::Test(..) | OldSource::Unknown, None) => {
                self.rewritten_unseen(test, fact, files)
            }
        }
    }

    /// For a node without `compare`, where a test that is gone or newly skipped is only a finding.
    pub(crate) fn lost(
        &self,
        test: &OldTest,
        is_skipped: bool,
        has_failed: bool,
        files: &FileDigests,
    ) -> Finding {
        let fate = if is_skipped { "it is now skipped" } else { "it is gone" };
        let (code, message) = if has_failed {
            (FindingCode::TestRewritten, format!("{fate}, and its old version fails on this code"))
        } else {
            (FindingCode::TestWeakened, fate.to_owned())
        };
        match (&test.source, test.versions()) {
            (_, Some((old, new))) => {
                Finding::about(new, code, message).with_diff(old.text(), new.text())
            }
            (OldSource::Test(old, _), None) => {
                Finding::about(*old, code, message).with_diff(old.text(), "")
            }
            (OldSource::Doctest(_) | OldSource::Unknown, None) => {
                let first = files.keys().next().map(ToString::to_string);
                let file = test.file().or(first.as_deref()).or(test.id.suite()).unwrap_or_default();
                Finding::new(code, file, 1, message).in_test(test.id.to_string())
            }
        }
    }

    fn rewritten_test(
        &self,
        old: Declared,
        new: Declared,
        fact: &str,
        files: &FileDigests,
    ) -> Finding {
        let mut edits = self.edits_of(old, new);
        // Some edit made it pass, whether or not syntax can follow it to the test.
        if edits.is_empty() {
            edits.extend(self.likeliest_cause(new).map(TestEdit::of_file));
        }
        let Some(first) = edits.first() else {
            let message = format!("{fact}; the change edited {}", some_of(files.keys()));
            let finding = Finding::about(new, FindingCode::TestRewritten, message);
            return finding.bound_to([Digest::of_json(&files.values().collect::<Vec<_>>()).0]);
        };
        let message = match &first.what {
            Some(what) => format!("{fact}; the change {what}"),
            None => fact.to_owned(),
        };
        let finding = Finding::about(new, FindingCode::TestRewritten, message);
        let mut finding = self.bound_to_edits(finding, old, &edits, files);
        // An edit of the whole file has these lines already.
        if first.file.is_none() {
            let mut around = other_origins(old, new);
            if new.is_generated() {
                around.extend(new.rows().iter().map(|row| row.text().to_owned()));
            }
            if !around.is_empty() {
                finding = finding.bound_to(around);
            }
        }
        finding
    }

    /// Binds `finding` to the `edits` of the test `old`, and to every other changed file that it may
    /// read. A later edit of such a file could bend the test again, under the same approval.
    pub(super) fn bound_to_edits(
        &self,
        mut finding: Finding,
        old: Declared,
        edits: &[TestEdit<'_>],
        files: &FileDigests,
    ) -> Finding {
        for edit in edits {
            finding = edit.added_to(finding, files);
        }
        let detail = finding.detail.clone();
        for input in self.inputs_of(old, &old.reach(&self.catalog.helpers(ChangeSide::Base))) {
            if !edits.iter().filter_map(|edit| edit.file).any(|file| std::ptr::eq(file, input)) {
                finding = TestEdit::of_file(input).added_to(finding, files);
            }
        }
        Finding { detail, ..finding }
    }

    fn rewritten_doctest(&self, test: &OldTest, old: &Doctest, fact: &str) -> Finding {
        let new = self.find_doctest(&test.id, ChangeSide::Head);
        let place = new.as_ref().unwrap_or(old);
        let now = new.as_ref().map(|new| new.examples.join("\n")).unwrap_or_default();
        Finding::new(FindingCode::TestRewritten, &place.file.path, place.line(), fact)
            .in_test(test.id.to_string())
            .with_diff(&old.examples.join("\n"), &now)
    }

    /// For a test that syntax cannot find, any changed file of the tests counts.
    fn rewritten_unseen(&self, test: &OldTest, fact: &str, files: &FileDigests) -> Finding {
        let id = &test.id;
        let is_home =
            |name: &str| id.suite().is_some_and(|it| super::locate::is_same_file(name, it));
        let mut read: Vec<_> = self.changed_test_files().collect();
        read.sort_by_cached_key(|file| {
            let names_it = file.base.text().contains(id.name());
            (!is_home(&file.label.name), !names_it, file.base.is_absent())
        });
        // As a Go example is, whose expected output stands in a comment.
        let is_unseen = |path: &&TreePath| {
            !self.catalog.changed_file(&path.to_string()).is_some_and(ChangedFile::tests_differ)
        };
        let unseen: Vec<_> = files.keys().filter(is_unseen).collect();
        let (name, line) = match (read.first(), unseen.first()) {
            (Some(first), _) => {
                let diff = LineDiff::of(first.base.text(), first.head.text());
                (first.label.name.clone(), diff.first_line)
            }
            (None, first) => (first.map(ToString::to_string).unwrap_or_default(), 1),
        };
        let mut finding =
            Finding::new(FindingCode::TestRewritten, name, line, fact).in_test(id.to_string());
        for file in read {
            finding = TestEdit::of_file(file).added_to(finding, files);
        }
        for path in unseen {
            if let Some(file) = self.catalog.changed_file(&path.to_string()) {
                finding = finding.with_diff(file.base.text(), file.head.text());
            }
            finding = finding.bound_to([Digest::of_json(&files.get(path)).0]);
        }
        finding
    }

    fn changed_test_files(&self) -> impl Iterator<Item = &ChangedFile> {
        self.catalog.changed.iter().filter(|file| file.tests_differ())
    }

    /// The edits of the test, of its helpers, of what stands around it, and of a file that it may read.
    pub(super) fn edits_of<'a>(
        &'a self,
        old: Declared<'a>,
        new: Declared<'a>,
    ) -> Vec<TestEdit<'a>> {
        let mut edits = Vec::new();
        if old.fingerprint() != new.fingerprint() || old.marks() != new.marks() {
            edits.push(TestEdit { what: None, old: old.text(), new: new.text(), file: None });
        }
        let reach = old.reach(&self.catalog.helpers(ChangeSide::Base));
        let mut was = reach[1..].to_vec();
        let mut is = new.reach(&self.catalog.helpers(ChangeSide::Head)).split_off(1);
        cancel(&mut was, &mut is, |part| (part.name(), part.fingerprint()), |_, _| true);
        for (before, after) in cancel(&mut was, &mut is, |part| part.name(), |_, _| true) {
            edits.push(TestEdit::of_helper(Some(before), Some(after)));
        }
        // An edited test may have begun or ceased to use a helper that is as it was.
        let is_edited = !edits.is_empty();
        is.retain(|part| !is_edited || !self.is_on_both_sides(*part));
        if is_edited {
            was.clear();
        }
        for at in 0..was.len().max(is.len()) {
            edits.push(TestEdit::of_helper(was.get(at).copied(), is.get(at).copied()));
        }
        if edits.is_empty() && surroundings_differ(old, new, &reach) {
            edits.extend(self.catalog.changed_file(&old.file.path).map(TestEdit::of_file));
        }
        let mut inputs = self.inputs_of(old, &reach);
        inputs.retain(|file| edits.is_empty() || file.base.code().is_none() && lost_a_line(file));
        edits.extend(inputs.into_iter().rev().map(TestEdit::of_file));
        edits
    }

    /// Whether the base has this helper of the head, unedited.
    fn is_on_both_sides(&self, helper: Declared) -> bool {
        let Some(file) = self.catalog.changed_file(&helper.file.path) else { return true };
        let mut before = file.base.code().into_iter().flat_map(CodeFile::declarations);
        before.any(|old| old.name() == helper.name() && old.fingerprint() == helper.fingerprint())
    }

    /// The changed file of the tests that most likely reaches `test` through state that they share.
    fn likeliest_cause(&self, test: Declared) -> Option<&ChangedFile> {
        let used: HashSet<_> = test.names().collect();
        self.changed_test_files().max_by_key(|file| {
            let [_, added] = file.edited_lines();
            let shares_a_name = added.into_iter().flat_map(words).any(|word| used.contains(word));
            let mut declarations = file.head.code().into_iter().flat_map(CodeFile::declarations);
            let is_home = file.label.name == test.file.path;
            (declarations.any(Declared::alters_imports), shares_a_name, is_home)
        })
    }

    /// The changed files that the test may read in a way that syntax cannot follow, such as a
    /// snapshot. The likeliest comes last.
    pub(super) fn inputs_of(&self, test: Declared, reach: &[Declared]) -> Vec<&ChangedFile> {
        let support = self.changed_support.get_or_init(|| {
            let is_support = |file: &ChangedFile| match (file.base.code(), file.head.code()) {
                (None, None) => true,
                // Helpers that were only added cannot reach an old test, unless they set it up.
                (_, head) => {
                    !holds_tests(file)
                        && (lost_a_line(file)
                            || head.is_some_and(|it| it.setups().next().is_some()))
                }
            };
            let files = self.catalog.changed.iter().enumerate();
            files.filter(|(_, it)| it.tests_differ() && is_support(it)).map(|(at, _)| at).collect()
        });
        if support.is_empty() {
            return Vec::new();
        }
        let text = reach.iter().map(|part| part.text().to_ascii_lowercase()).collect::<String>();
        let opens_files = FILE_WORDS.iter().any(|word| text.contains(word));
        let home = test.file.path.rsplit('/').next().unwrap_or_default();
        // insta names a snapshot `shop__tenth.snap` after `test_tenth`.
        let short_name = test.name().trim_start_matches("test_");
        let is_named = |file: &ChangedFile| {
            let stem = file.label.stem();
            test.file.text().contains(stem) || stem.contains(short_name) || stem.contains(home)
        };
        let mut inputs: Vec<_> = support.iter().map(|&at| &self.catalog.changed[at]).collect();
        inputs.retain(|file| opens_files || file.label.language.is_some() || is_named(file));
        inputs.sort_by_cached_key(|file| (is_named(file), !file.base.is_absent()));
        inputs
    }
}

/// Whether the test's names are imported from elsewhere, or the loop around it has other rows.
fn surroundings_differ(old: Declared, new: Declared, reach: &[Declared]) -> bool {
    let used: HashSet<_> = reach.iter().flat_map(|part| part.names()).collect();
    let [before, after] = [old, new].map(|test| {
        let imports = test
            .file
            .imports()
            .iter()
            .filter(|import| import.local.is_empty() || used.contains(import.local.as_str()));
        let rows: Vec<_> = test.rows().into_iter().map(|row| (row.inputs, row.expected)).collect();
        (imports.map(|import| (&import.local, &import.origin)).collect::<HashSet<_>>(), rows)
    });
    before != after
}
