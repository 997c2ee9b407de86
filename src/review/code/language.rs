//! The languages that the review reads, and their parser.

use std::ops::ControlFlow;
use std::path::Path;

use tree_sitter::{ParseOptions, ParseState, Parser};

use super::languages::{go, java, javascript, python, rust};
use super::profile::Profile;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Python,
    JavaScript,
    TypeScript,
    /// TypeScript with JSX, which has a grammar of its own.
    Tsx,
    Go,
    Rust,
    Java,
}

impl Language {
    pub(super) const ALL: [Self; 7] = [
        Self::Python,
        Self::JavaScript,
        Self::TypeScript,
        Self::Tsx,
        Self::Go,
        Self::Rust,
        Self::Java,
    ];

    pub(crate) fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()? {
            "py" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "go" => Self::Go,
            "rs" => Self::Rust,
            "java" => Self::Java,
            _ => return None,
        })
    }

    /// Whether the language's conventions name `path` as a file of tests or of their helpers.
    pub(crate) fn names_test_file(self, path: &str) -> bool {
        self.profile().test_files.matches(path)
    }

    /// Whether `path` is code that nobody tests, such as a build script.
    pub(crate) fn names_tooling(self, path: &str) -> bool {
        self.profile().tooling_files.matches(path)
    }

    /// Whether a file named `stem` stands for its folder, as `__init__` and `mod` do.
    pub(crate) fn is_folder_module(self, stem: &str) -> bool {
        self.profile().folder_modules.matches(stem)
    }

    /// Whether other files see the helpers in `path` without importing them.
    pub(crate) fn shares_helpers(self, path: &str) -> bool {
        self.profile().shared_files.matches(path)
    }

    /// The names that `text` seems to define, found without parsing it.
    pub(crate) fn likely_definitions(self, text: &str) -> impl Iterator<Item = &str> {
        self.profile().definitions.captures(text)
    }

    /// Whether tests also live inside the files of product code.
    pub(crate) fn has_inline_tests(self) -> bool {
        self.profile().test_only_marks.is_used()
    }

    /// Whether a test is a function with a name, and not a call with a title.
    pub(crate) fn names_tests_by_function(self) -> bool {
        self.profile().tests_are_functions
    }

    /// Whether its tests wait for a build after each edit.
    pub(crate) fn is_compiled(self) -> bool {
        self.profile().idiom.is_compiled
    }

    /// Whether the two are one language to the review, as JavaScript and TypeScript are.
    pub(crate) fn has_the_profile_of(self, other: Self) -> bool {
        std::ptr::eq(self.profile(), other.profile())
    }

    pub(super) fn profile(self) -> &'static Profile {
        match self {
            Self::Python => &python::PROFILE,
            Self::JavaScript | Self::TypeScript | Self::Tsx => &javascript::PROFILE,
            Self::Go => &go::PROFILE,
            Self::Rust => &rust::PROFILE,
            Self::Java => &java::PROFILE,
        }
    }

    pub(super) fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
        }
        .into()
    }

    /// The tree may hold error nodes. `None` if the parser needs far more steps than the text has
    /// bytes, as its error recovery can on text that is no code.
    pub(crate) fn parse(self, text: &str) -> Option<tree_sitter::Tree> {
        self.parse_after(text, None)
    }

    /// `edited` is the tree of an earlier text that has been told of the edit.
    pub(super) fn parse_after(
        self,
        text: &str,
        edited: Option<&tree_sitter::Tree>,
    ) -> Option<tree_sitter::Tree> {
        let mut parser = Parser::new();
        parser.set_language(&self.grammar()).ok()?;
        // The parser reports once in a hundred steps.
        let mut reports_left = 100 + text.len() / 10;
        let mut progress = |_: &ParseState| {
            reports_left = reports_left.saturating_sub(1);
            if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        parser.parse_with_options(
            &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
            edited,
            Some(ParseOptions::new().progress_callback(&mut progress)),
        )
    }
}
