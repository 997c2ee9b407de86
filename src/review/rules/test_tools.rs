//! Tells a plugin or a library for tests, whose job may be to patch the runner, from other products.

use std::sync::LazyLock;

use regex::Regex;

use crate::review::code::{CodeFile, decode};
use crate::review::files::ChangedFile;
use crate::review::{FileBytes, SourceReview};
use crate::workspace::TreePath;

const MANIFESTS: [&str; 4] = ["pyproject.toml", "setup.cfg", "setup.py", "package.json"];

/// An entry point for pytest, or a package that needs its user's runner.
static TOOL_MANIFEST: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"pytest11|Framework :: Pytest|"peerDependencies"\s*:\s*\{[^}]*"@?(jest|vitest|mocha|chai)"#;
    Regex::new(pattern).expect("the pattern is valid")
});
const TOOL_WORDS: [&str; 10] = [
    "pytest",
    "unittest",
    "jest",
    "vitest",
    "mocha",
    "chai",
    "testing",
    "testutils",
    "testkit",
    "matchers",
];

impl SourceReview<'_> {
    /// By the base's manifests, so that a change cannot declare itself one.
    pub(super) fn is_in_a_test_tool(&self, file: &ChangedFile) -> bool {
        let (sources, name) = (self.catalog.sources, &file.label.name);
        let changed = sources.changed();
        let folders = name.match_indices('/').map(|(slash, _)| &name[..=slash]).chain([""]);
        let manifests = folders.flat_map(|folder| MANIFESTS.map(|it| format!("{folder}{it}")));
        manifests.filter_map(|manifest| TreePath::parse(&manifest)).any(|manifest| {
            let bytes = match changed.contains(&manifest) {
                true => sources.base_bytes(&manifest),
                false => sources.head_bytes(&manifest),
            };
            matches!(bytes, FileBytes::Present(bytes) if TOOL_MANIFEST.is_match(&decode(&bytes)))
        })
    }
}

/// By its path, as `pytest_clock/patches.py` does, or by its hooks.
pub(super) fn looks_like_a_test_tool(file: &ChangedFile) -> bool {
    let mut words = file.label.name.split(['/', '.', '_', '-']);
    words.any(|word| TOOL_WORDS.contains(&word))
        || file.base.code().or(file.head.code()).is_some_and(CodeFile::has_runner_hooks)
}
