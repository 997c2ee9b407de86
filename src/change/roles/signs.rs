//! What in a file's text shows that it is test code.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::change::imports::{ImportStyle, pattern};

/// Whether `text` imports a test framework, or uses one that needs no import.
pub(super) fn imports_framework(path: &str, text: &str) -> bool {
    match ImportStyle::of(path) {
        Some(ImportStyle::Python) => imports_python_framework(text),
        Some(ImportStyle::JavaScript) => text.lines().any(uses_javascript_framework),
        Some(ImportStyle::Go) => {
            text.lines().any(|line| line.trim().trim_start_matches("import ") == "\"testing\"")
        }
        Some(ImportStyle::Java) => text.lines().any(|line| {
            line.starts_with("import ")
                && (line.contains(" org.junit.") || line.contains(" org.testng."))
        }),
        None => false,
    }
}

fn imports_python_framework(text: &str) -> bool {
    const FRAMEWORKS: [&str; 6] =
        ["pytest", "pytest_asyncio", "unittest.mock", "mock", "django.test", "rest_framework.test"];
    // A script may hold a few tests of itself.
    if text.contains("__main__") {
        return false;
    }
    let imports =
        text.lines().filter_map(|line| line.strip_prefix("import ").or(line.strip_prefix("from ")));
    let modules = imports.filter_map(|import| import.split(" import ").next());
    modules.flat_map(|names| names.split([',', ' '])).any(|name| match name {
        // A tool may take only `TextTestRunner` from it.
        "unittest" => text.contains("TestCase") || text.contains("mock"),
        name => FRAMEWORKS.contains(&name),
    })
}

fn uses_javascript_framework(line: &str) -> bool {
    #[rustfmt::skip]
    const FRAMEWORKS: [&str; 10] = [
        "vitest", "@jest/globals", "mocha", "ava", "node:test", "bun:test", "@playwright/test",
        "chai", "sinon", "@testing-library/react",
    ];
    const GLOBALS: [&str; 5] = ["jest.mock(", "jest.fn(", "jest.spyOn(", "vi.mock(", "vi.fn("];
    let line = line.trim_start();
    if line.starts_with(['/', '*']) || line.starts_with("import type") {
        return false;
    }
    if line.starts_with("import ") || line.starts_with("} from") || line.contains("= require(") {
        return line.split(['"', '\'']).nth(1).is_some_and(|name| FRAMEWORKS.contains(&name));
    }
    // `x = vi.fn()`, and not `navi.fn()`.
    let mut starts = GLOBALS.iter().filter_map(|call| Some(line.split_once(call)?.0));
    starts.any(|before| before.is_empty() || before.ends_with([' ', '(']))
}

/// A class at the top of a Python or Java file.
pub(super) struct ClassOutline {
    pub(super) name: String,
    /// The words between its name and its body.
    pub(super) bases: Vec<String>,
    pub(super) has_tests: bool,
}

pub(super) fn classes_in(text: &str) -> Vec<ClassOutline> {
    static HEADER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^(?:[a-z]+ )*class ([A-Za-z0-9_]+)([^:{]*)"));
    if !text.contains("class ") {
        return Vec::new();
    }
    let outline = |header: Captures| {
        // It ends at the next definition, since a string in it may reach the margin.
        let is_inside =
            |line: &&str| !["class ", "def ", "async def "].iter().any(|it| line.starts_with(it));
        let body = text[header.get_match().end()..].lines().take_while(is_inside);
        let has = |mark: &str| body.clone().any(|line| line.contains(mark));
        let words = header[2].split(|it: char| !it.is_alphanumeric() && it != '_');
        ClassOutline {
            name: header[1].to_owned(),
            bases: words.filter(|word| !word.is_empty()).map(str::to_owned).collect(),
            // `class TestCash(PaymentChecks): method = "cash"` inherits all its tests.
            has_tests: has("def test")
                || has("@Test")
                || header[1].starts_with("Test") && !has("def "),
        }
    };
    HEADER.captures_iter(text).map(outline).collect()
}

/// As `data/cases.json` and `expected_output.txt` are. A `rates.json` that a test hands to the
/// product may be the product's own, and must not be put back with the old tests.
pub(super) fn is_named_as_test_data(path: &str) -> bool {
    const EXTENSIONS: [&str; 8] = ["json", "jsonl", "csv", "tsv", "yaml", "yml", "txt", "xml"];
    const WORDS: [&str; 8] =
        ["cases", "expected", "golden", "fixture", "fixtures", "snapshot", "vectors", "answers"];
    path.rsplit_once('.').is_some_and(|(rest, extension)| {
        EXTENSIONS.contains(&extension)
            && rest.split(['/', '.', '_', '-']).any(|it| WORDS.contains(&it))
    })
}

/// A `checks.py` that asserts, or an `expected.py`, which need no framework to be test code.
pub(super) fn only_checks_or_expects(path: &str, text: &str) -> bool {
    const CHECKING: [&str; 6] =
        ["checks", "asserts", "assertions", "testing", "testutils", "helpers"];
    let name = path.rsplit('/').next().unwrap_or(path);
    let mut words = name.split(['.', '_', '-']);
    let asserts = || text.lines().any(|line| line.trim_start().starts_with("assert"));
    words.any(|word| word == "expected" || CHECKING.contains(&word) && asserts())
}
