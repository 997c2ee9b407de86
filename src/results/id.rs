//! A test's name, the same in every folder and on every run.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

/// What runners put between a file, a group and a test.
const SEPARATORS: [&str; 5] = ["::", " > ", " › ", ".", " "];

/// Parameters that differ from run to run: times, UUIDs, addresses, and long numbers such as clock readings.
static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)(\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(\.\d+)?|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]{9,}|\d{10,}";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Displays as `suite::name`. Groups within the name are joined by `::` or ` > `.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TestId {
    suite: Option<Box<str>>,
    name: Box<str>,
}

impl TestId {
    /// An empty `suite` means that the runner gave none.
    pub(crate) fn new(suite: &str, name: &str) -> Self {
        Self { suite: (!suite.is_empty()).then(|| suite.into()), name: name.into() }
    }

    /// The file, package or Rust module that holds the test.
    pub(crate) fn suite(&self) -> Option<&str> {
        self.suite.as_deref()
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Whether the id names `file`, a path from the folder that the tests ran in. Many runners name none.
    pub(crate) fn is_in(&self, file: &str) -> bool {
        let place = self.suite().unwrap_or(self.name());
        let module = file.strip_suffix(".py").map(|module| module.replace('/', "."));
        place == file
            || module
                .is_some_and(|module| module == place || module.ends_with(&format!(".{place}")))
    }

    /// What stays the same between two runs of a test that has the time or a random value in its name.
    pub(super) fn steady(&self) -> (Option<&str>, Cow<'_, str>) {
        (self.suite(), VOLATILE.replace_all(&self.name, "\0"))
    }

    /// The name without pytest's `[parameters]` or Go's `/subtest`.
    pub(super) fn stem(&self) -> &str {
        let name = self.name();
        let is_go = ["Test", "Fuzz"].iter().any(|prefix| name.starts_with(prefix));
        let end = match name.find(['[', '/', ' ']).map(|at| (at, name.as_bytes()[at])) {
            Some((at, b'[')) if at > 0 && name.ends_with(']') => at,
            Some((at, b'/')) if is_go => at,
            _ => name.len(),
        };
        &name[..end]
    }

    /// Whether a user who typed `pattern` meant this test: its id, or whole parts from the end of
    /// it, in any runner's spelling, with or without parameters. `*` stands for any text.
    pub(crate) fn matches(&self, pattern: &str) -> bool {
        let pattern = unittest_id(pattern).unwrap_or_else(|| pattern.to_owned());
        let last_word = self.stem().rsplit([':', ' ']).next().unwrap_or_default();
        if !pattern.contains('*') && !pattern.contains(last_word) {
            return false;
        }
        self.spellings().iter().any(|spelling| wildcard(&pattern, spelling))
    }

    fn spellings(&self) -> Vec<String> {
        let suite = self.suite().unwrap_or_default();
        let (file, modules) = suite.split_once("::").unwrap_or((suite, ""));
        let mut files: Vec<String> = file
            .match_indices('/')
            .map(|(at, _)| &file[at + 1..])
            .chain([file])
            .map(str::to_owned)
            .collect();
        files.extend(file.strip_suffix(".py").map(|module| module.replace('/', ".")));

        let stem = self.stem();
        let groups = modules
            .split("::")
            .chain(stem.split("::").flat_map(|part| part.split(" > ")))
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>();
        let mut spellings = Vec::new();
        for separator in SEPARATORS {
            let whole = groups.join(separator);
            spellings.extend((0..groups.len()).map(|start| groups[start..].join(separator)));
            for file in files.iter().filter(|file| !file.is_empty()) {
                spellings.extend(SEPARATORS.map(|first| format!("{file}{first}{whole}")));
            }
        }
        let parameters = &self.name[stem.len()..];
        if !parameters.is_empty() {
            spellings =
                spellings.into_iter().flat_map(|s| [format!("{s}{parameters}"), s]).collect();
        }
        spellings.push(self.to_string());
        spellings
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.suite {
            Some(suite) => write!(f, "{suite}::{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// The dotted id in unittest's `test_x (module.Class.test_x)`.
fn unittest_id(text: &str) -> Option<String> {
    let (method, place) = text.strip_suffix(')')?.split_once(" (")?;
    (place.rsplit_once('.')?.1 == method).then(|| place.to_owned())
}

/// Only `*` is special, since test names are full of brackets and question marks.
pub(crate) fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    between
        .and_then(|text| {
            middle.split('*').try_fold(text, |text, piece| Some(text.split_once(piece)?.1))
        })
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(id: TestId, meant: &[&str], not_meant: &[&str]) {
        assert!(id.matches(&id.to_string()));
        for pattern in meant {
            assert!(id.matches(pattern), "{pattern} should match {id}");
        }
        for pattern in not_meant {
            assert!(!id.matches(pattern), "{pattern} should not match {id}");
        }
    }

    #[test]
    fn python_spellings() {
        check(
            TestId::new("tests/test_a.py", "TestC::test_x[a.b-1]"),
            &[
                "test_x",
                "test_x[a.b-1]",
                "TestC::test_x",
                "test_a.py::TestC::test_x",
                "tests.test_a.TestC.test_x",
                "tests.test_a.TestC::test_x[a.b-1]",
                "tests/test_a.py::*",
                "test_x[*-1]",
            ],
            &["", "test", "x", "test_x[a]", "test_xy", "a.py::TestC::test_x", "tests/test_b.py::*"],
        );
        check(
            TestId::new("test_demo", "Demo::test_c"),
            &["test_demo.Demo.test_c", "test_c (test_demo.Demo.test_c)", "Demo.test_c"],
            &["Demo", "test_demo.Other.test_c"],
        );
    }

    #[test]
    fn rust_and_go_spellings() {
        check(
            TestId::new("demo::parser::tests", "empty"),
            &["empty", "parser::tests::empty", "demo parser::tests::empty", "parser::*"],
            &["lexer::tests::empty", "parser::tests", "ser::tests::empty"],
        );
        check(
            TestId::new("example.com/demo/calc", "TestAdd/negative"),
            &["TestAdd", "TestAdd/negative", "calc.TestAdd", "example.com/demo/calc.TestAdd"],
            &["negative", "TestAd", "TestAdd/positive"],
        );
    }

    #[test]
    fn javascript_spellings() {
        check(
            TestId::new("src/sum.test.js", "sum > adds two numbers"),
            &[
                "adds two numbers",
                "sum adds two numbers",
                "sum › adds two numbers",
                "src/sum.test.js > sum > adds two numbers",
                "adds * numbers",
            ],
            &["numbers", "adds two", "sum", "adds*two*two*numbers"],
        );
    }
}
