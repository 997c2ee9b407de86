//! What a file's path says about it.

use std::path::Path;

use super::code::Language;
use super::{FileBytes, Sources};
use crate::conventions::Role;
use crate::workspace::TreePath;

const SNAPSHOT_ENDINGS: [&str; 4] = [".snap", ".snapshot", ".ambr", ".golden"];
/// Among the tests, data in a folder or a file of such a name is stored output.
const SNAPSHOT_WORDS: [&str; 5] = ["snapshot", "snapshots", "golden", "goldens", "expected"];

#[derive(Clone)]
pub(super) struct FileLabel {
    pub(super) path: TreePath,
    /// The path as text.
    pub(super) name: String,
    /// `None` for data, and for code in a language that is not read.
    pub(super) language: Option<Language>,
    pub(super) is_test: bool,
    role: Role,
}

impl FileLabel {
    /// `None` for a file that is not reviewed.
    pub(super) fn of(path: TreePath, sources: &dyn Sources) -> Option<Self> {
        if sources.is_excluded(&path) {
            return None;
        }
        let name = path.to_string();
        let has_file = |file: &str| {
            let file = TreePath::parse(file);
            file.is_some_and(|file| !matches!(sources.head_bytes(&file), FileBytes::Absent))
        };
        let role = match (conventional_role(&name, &has_file), sources.is_test(&path)) {
            (Role::TestData, _) => Role::TestData,
            (_, Some(true)) => Role::Test,
            // A new node needs no approval, so calling a test its code must not hide that test.
            (Role::Tooling | Role::Vendored, Some(false)) => Role::Product,
            (Role::Vendored, None) => return None,
            (role, _) => role,
        };
        let language = if role == Role::TestData { None } else { Language::of(path.as_path()) };
        Some(Self { path, name, language, is_test: role.belongs_to_tests(), role })
    }

    pub(super) fn is_product(&self) -> bool {
        self.is_product_in_any_language() && self.language.is_some()
    }

    /// Also true of documents and data.
    pub(super) fn is_product_in_any_language(&self) -> bool {
        self.role == Role::Product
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

/// The role that a file has by its folders and, in its language, by its name.
pub(crate) fn conventional_role(path: &str, has_file: &dyn Fn(&str) -> bool) -> Role {
    let by_name = match Language::of(Path::new(path)) {
        Some(language) if language.names_test_file(path) => Some(Role::Test),
        Some(language) if language.names_tooling(path) => Some(Role::Tooling),
        None if is_snapshot(path) => Some(Role::TestData),
        _ => None,
    };
    Role::of(path, by_name, has_file)
}

pub(super) fn is_snapshot(path: &str) -> bool {
    let is_test_data =
        || Language::of(Path::new(path)).is_none() && Role::by_folders(path).belongs_to_tests();
    let mut words = path.split(['/', '.', '_', '-']);
    SNAPSHOT_ENDINGS.iter().any(|ending| path.ends_with(ending))
        || words.any(|word| SNAPSHOT_WORDS.contains(&word)) && is_test_data()
}
