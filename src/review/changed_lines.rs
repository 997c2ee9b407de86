//! The lines that a change added to the product or edited there, as `git diff` shows them, in any language.

use std::collections::{HashMap, HashSet};

use imara_diff::{Algorithm, Diff, InternedInput};

use super::code::{Language, decode};
use super::label::FileLabel;
use super::{FileBytes, SourceReview};
use crate::workspace::TreePath;

/// The extensions of languages that the review does not parse, and that coverage tools measure.
#[rustfmt::skip]
const OTHER_CODE: [&str; 25] = [
    "c", "cc", "cpp", "cxx", "m", "mm", "cs", "fs", "vb", "kt", "scala", "groovy", "clj", "rb", "php",
    "swift", "dart", "ex", "erl", "hs", "lua", "pl", "zig", "vue", "svelte",
];
/// A line that more removed files have than this, such as `}`, does not tell which of them moved.
const MAX_HOLDERS: usize = 16;

pub(crate) struct ChangedLines {
    pub(crate) path: TreePath,
    /// Counted from 1, in order, and never empty.
    pub(crate) lines: Vec<usize>,
    /// Whether its name shows it to be code, and not a document or data.
    pub(crate) is_code: bool,
}

impl SourceReview<'_> {
    /// Tests inside a product file are left out, and so are the lines that a renamed file kept.
    pub(crate) fn changed_product_lines(&self) -> Vec<ChangedLines> {
        let sources = self.catalog.sources;
        let parsed = self.catalog.changed.iter().map(|file| &file.label);
        let labels = parsed.chain(&self.catalog.changed_unread);
        let (removed, present): (Vec<_>, Vec<_>) = labels
            .filter(|label| label.is_product_in_any_language())
            .partition(|label| sources.head_digest(&label.path).is_none());
        let removed = RemovedFiles::new(
            removed.iter().filter_map(|label| text_of(sources.base_bytes(&label.path))).collect(),
        );
        let changed_lines = |label: &FileLabel| {
            let new = text_of(sources.head_bytes(&label.path))?;
            let mut lines = match text_of(sources.base_bytes(&label.path)) {
                Some(old) => added_lines(&old, &new),
                None => added_lines(removed.origin_of(&new).unwrap_or_default(), &new),
            };
            if let Some(code) = self.catalog.changed_file(&label.name).and_then(|it| it.head.code())
            {
                let of_tests: HashSet<_> = code.test_lines().collect();
                lines.retain(|line| !of_tests.contains(line));
            }
            let path = label.path.clone();
            (!lines.is_empty()).then(|| ChangedLines { is_code: is_code(&path), path, lines })
        };
        present.into_iter().filter_map(changed_lines).collect()
    }
}

fn text_of(bytes: FileBytes) -> Option<String> {
    match bytes {
        FileBytes::Present(bytes) => Some(decode(&bytes)),
        FileBytes::Absent | FileBytes::TooLarge | FileBytes::Unreadable => None,
    }
}

fn is_code(path: &TreePath) -> bool {
    let extension = path.as_path().extension().unwrap_or_default();
    // TypeScript's declarations hold nothing that runs.
    Language::of(path.as_path()).is_some() && !path.as_bytes().ends_with(b".d.ts")
        || OTHER_CODE.iter().any(|known| extension == *known)
}

fn added_lines(old: &str, new: &str) -> Vec<usize> {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    diff.hunks().flat_map(|hunk| hunk.after).map(|index| index as usize + 1).collect()
}

/// The texts of the files that the change removed, among which a new file may have its origin.
struct RemovedFiles {
    texts: Vec<String>,
    /// For each line, the indexes of the texts that have it.
    holders: HashMap<String, Vec<usize>>,
}

impl RemovedFiles {
    fn new(texts: Vec<String>) -> Self {
        let mut holders = HashMap::<_, Vec<_>>::new();
        for (index, text) in texts.iter().enumerate() {
            for line in distinct_lines(text) {
                holders.entry(line.to_owned()).or_default().push(index);
            }
        }
        Self { texts, holders }
    }

    /// The text that is most like `new`, if it has at least half of its lines.
    fn origin_of(&self, new: &str) -> Option<&str> {
        let lines = distinct_lines(new);
        let mut votes = HashMap::<usize, usize>::new();
        let holders = lines.iter().filter_map(|line| self.holders.get(*line));
        for index in holders.filter(|holders| holders.len() <= MAX_HOLDERS).flatten() {
            *votes.entry(*index).or_default() += 1;
        }
        let (likeliest, _) = votes.into_iter().max_by_key(|&(index, votes)| (votes, index))?;
        let origin = &self.texts[likeliest];
        let shared = distinct_lines(origin).intersection(&lines).count();
        (2 * shared >= lines.len()).then_some(origin.as_str())
    }
}

fn distinct_lines(text: &str) -> HashSet<&str> {
    text.lines().filter(|line| !line.trim().is_empty()).collect()
}
