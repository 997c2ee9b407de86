//! The changed lines of product code, each with the alteration that a probe makes to it.

use std::collections::BTreeMap;

use super::files::{ChangedFile, NotReviewed};
use super::hunks::Hunks;
use super::{FileBytes, SourceReview};
use crate::review::code::{Alteration, CodeFile, FormerCode, Novelty, Rewrite, decode};
use crate::workspace::TreePath;

pub(crate) struct AlterableFile {
    pub(crate) path: TreePath,
    /// As the head has it.
    pub(crate) source: Vec<u8>,
    /// Never empty.
    pub(crate) alterations: Vec<Alteration>,
    /// The coverage reports leave it out, as many do a file that no test loads.
    pub(crate) may_be_unloaded: bool,
}

impl SourceReview<'_> {
    /// In the order of their names.
    pub(crate) fn alterable_files(&self) -> Vec<AlterableFile> {
        let mut former = FormerCode::default();
        let mut edited = Vec::new();
        for file in self.catalog.changed.iter().filter(|file| file.label.is_product()) {
            let hunks = Hunks::of(file.base.text(), file.head.text());
            file.base.code().into_iter().for_each(|base| former.add(base, &hunks.removed));
            edited.push((file, hunks));
        }
        let alterable = |(file, hunks): (&ChangedFile, _)| {
            let (path, code) = (file.label.path.clone(), file.head.code()?);
            let added_lines = &added_lines(&hunks, file.base.code(), code);
            let rewrite = Rewrite::new(added_lines, &former);
            let alterations = Some(code.alterations(rewrite)).filter(|it| !it.is_empty())?;
            match self.catalog.sources.head_bytes(&path) {
                // Under `may_change`, a proof may have rewritten it since it was parsed.
                FileBytes::Present(source) if decode(&source) == code.text() => {
                    Some(AlterableFile { path, source, alterations, may_be_unloaded: false })
                }
                _ => None,
            }
        };
        edited.into_iter().filter_map(alterable).collect()
    }

    /// The changed files of product code that could not be read at all.
    pub(crate) fn unalterable_files(&self) -> Vec<NotReviewed> {
        let is_unread = |file: &&ChangedFile| file.label.is_product() && file.head.code().is_none();
        self.catalog
            .changed
            .iter()
            .filter(is_unread)
            .filter_map(ChangedFile::not_reviewed)
            .collect()
    }

    /// The changed files that hold tests and no product code.
    pub(crate) fn own_test_files(&self) -> Vec<&TreePath> {
        let has_tests = |file: &&ChangedFile| {
            file.label.is_test && file.head.code().is_some_and(|code| code.tests().next().is_some())
        };
        self.catalog.changed.iter().filter(has_tests).map(|file| &file.label.path).collect()
    }
}

fn added_lines(
    hunks: &Hunks,
    base: Option<&CodeFile>,
    head: &CodeFile,
) -> BTreeMap<usize, Novelty> {
    let (old, new) = (base.map(CodeFile::code_lines).unwrap_or_default(), head.code_lines());
    let mut lines = BTreeMap::new();
    for hunk in &hunks.runs {
        let replaced = old.range(hunk.replaced.clone()).count();
        let novelty = Novelty::of(replaced, new.range(hunk.added.clone()).count());
        lines.extend(hunk.added.clone().map(|line| (line, novelty)));
    }
    lines
}
