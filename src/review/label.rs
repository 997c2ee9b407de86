//! What a file's path says about it.

use std::path::Path;

use super::Sources;
use super::code::Language;
use crate::workspace::TreePath;

const TEST_FOLDERS: [&str; 8] =
    ["test", "tests", "__tests__", "spec", "e2e", "__mocks__", "testutil", "test_utils"];
/// What is in these is read by tests and not run, even if it is code.
const DATA_FOLDERS: [&str; 3] = ["testdata", "__fixtures__", "__snapshots__"];
const SNAPSHOT_ENDINGS: [&str; 4] = [".snap", ".snapshot", ".ambr", ".golden"];
/// Among the tests, data in a folder or a file of such a name is stored output.
const SNAPSHOT_WORDS: [&str; 5] = ["snapshot", "snapshots", "golden", "goldens", "expected"];
const TOOLING_FOLDERS: [&str; 9] = [
    "examples",
    "example",
    "_examples",
    "docs",
    "benches",
    "bench",
    "benchmarks",
    "scripts",
    "dist",
];
const VENDOR_FOLDERS: [&str; 2] = ["node_modules", "vendor"];

#[derive(Clone)]
pub(super) struct FileLabel {
    pub(super) path: TreePath,
    /// The path as text.
    pub(super) name: String,
    /// `None` for data, and for code in a language that is not read.
    pub(super) language: Option<Language>,
    pub(super) is_test: bool,
}

impl FileLabel {
    /// `None` for a file that is not reviewed.
    pub(super) fn of(path: TreePath, sources: &dyn Sources) -> Option<Self> {
        let name = path.to_string();
        if is_below(&name, &VENDOR_FOLDERS) || sources.is_excluded(&path) {
            return None;
        }
        let is_data = is_below(&name, &DATA_FOLDERS) || is_snapshot(&name);
        let language = Language::of(path.as_path()).filter(|_| !is_data);
        let is_test = sources.is_test(&path).unwrap_or_else(|| {
            is_data
                || is_below(&name, &TEST_FOLDERS)
                || language.is_some_and(|language| language.names_test_file(&name))
        });
        Some(Self { path, name, language, is_test })
    }

    pub(super) fn is_product(&self) -> bool {
        !self.is_test
            && !is_below(&self.name, &TOOLING_FOLDERS)
            && self.language.is_some_and(|language| !language.names_tooling(&self.name))
    }

    pub(super) fn folder(&self) -> &str {
        self.name.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// The file's name without its last extension.
    pub(super) fn stem(&self) -> &str {
        let file = self.name.rsplit('/').next().unwrap_or_default();
        file.rsplit_once('.').map_or(file, |(stem, _)| stem)
    }

    /// The path as imports and test runners spell it: `crates/a/src/b/mod.rs` is `crates a b`.
    pub(super) fn module_words(&self) -> Vec<String> {
        let is_folder =
            self.language.is_some_and(|language| language.is_folder_module(self.stem()));
        let parts = self.folder().split('/').chain((!is_folder).then(|| self.stem()));
        parts.filter(|part| !matches!(*part, "" | "src")).map(module_word).collect()
    }
}

/// A crate named `a-b` is `a_b` in code.
pub(super) fn module_word(part: &str) -> String {
    part.replace('-', "_")
}

pub(super) fn is_snapshot(path: &str) -> bool {
    let is_test_data = (is_below(path, &TEST_FOLDERS) || is_below(path, &DATA_FOLDERS))
        && Language::of(Path::new(path)).is_none();
    let mut words = path.split(['/', '.', '_', '-']);
    SNAPSHOT_ENDINGS.iter().any(|ending| path.ends_with(ending))
        || is_test_data && words.any(|word| SNAPSHOT_WORDS.contains(&word))
}

fn is_below(path: &str, folders: &[&str]) -> bool {
    path.rsplit('/').skip(1).any(|folder| folders.contains(&folder))
}
