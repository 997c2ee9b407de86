//! All that the shared code needs to know about one language.

use std::collections::HashMap;
use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};

use super::construct::Construct;
use super::declaration::Heading;
use super::idiom::Idiom;
use super::matcher::Matcher;
use super::node::CodeNode;

/// A *call path* is a call's names joined by dots, without arguments: `expect.not.toBe`. A *mark*
/// is the text of an annotation, or a modifier such as the `skip` of `it.skip`.
pub(super) struct Profile {
    /// The grammar's node kinds.
    pub(super) constructs: WordTable<Construct>,
    /// Turns a macro's flat tokens into a call `f(…);` whose arguments keep their byte offsets.
    pub(super) tokens_as_call: Option<fn(&str) -> Option<String>>,
    /// Whether a leading zero makes a number octal.
    pub(super) has_bare_octals: bool,
    /// Text that the language runs and the grammar takes for a comment.
    pub(super) hidden_code: Pattern,

    /// Paths of tests and their helpers.
    pub(super) test_files: Pattern,
    /// Paths of code that is neither product nor test.
    pub(super) tooling_files: Pattern,
    /// Paths whose helpers other files see without an import.
    pub(super) shared_files: Pattern,
    /// File stems that stand for their folder.
    pub(super) folder_modules: Pattern,
    /// Captures the names that a shared file defines.
    pub(super) definitions: Pattern,
    /// The items of an import, if the node is one.
    pub(super) imported_items: for<'a> fn(CodeNode<'a>) -> Vec<CodeNode<'a>>,
    /// Captures the name in the target of an assignment that exports it.
    pub(super) exported_names: Pattern,
    /// What stands where a definition was cut out.
    pub(super) empty_statement: &'static str,
    pub(super) unused_code: UnusedCode,

    /// The test or the group of tests that the node opens.
    pub(super) heading: for<'a> fn(CodeNode<'a>) -> Option<Heading<'a>>,
    pub(super) tests_are_functions: bool,
    /// Whether a later test replaces an earlier one of the same name.
    pub(super) redefines_tests: bool,
    /// Marks of items in product files that exist only for tests.
    pub(super) test_only_marks: Pattern,
    /// Names and marks of definitions that apply to every test around them.
    pub(super) setup: Pattern,
    pub(super) skip_marks: Pattern,
    pub(super) conditional_marks: Pattern,
    /// Marks that skip all the tests without them.
    pub(super) focus_marks: Pattern,
    /// Marks that make a failing test pass.
    pub(super) inverting_marks: Pattern,
    /// Text that puts a whole file under a condition.
    pub(super) file_conditions: Pattern,
    /// Text that takes one row of a table out of the run.
    pub(super) skipped_rows: Pattern,
    /// Call paths that end a test as skipped.
    pub(super) skip_calls: Pattern,
    /// Call paths that do so only if their argument does not hold.
    pub(super) assumptions: Pattern,
    /// Captures the dotted names of tests and groups that a statement takes from the runner.
    pub(super) withdrawn_names: Pattern,
    /// Statements that end the whole run as passed.
    pub(super) forced_passes: Pattern,

    /// Call paths that check their arguments.
    pub(super) check_calls: Pattern,
    /// Call paths that fail the test.
    pub(super) fail_calls: Pattern,
    /// Call paths that are not checks, yet fail when something is amiss.
    pub(super) implicit_checks: Pattern,
    /// The text of calls that read like checks and fail nothing.
    pub(super) idle_calls: Pattern,
    /// Comments that have the compiler check something.
    pub(super) comment_checks: Pattern,
    /// Names that take the subject of a fluent check, as `expect` does.
    pub(super) fluent_roots: Pattern,
    pub(super) matchers: WordTable<Matcher>,
    /// Whether checks take the expected value before the subject.
    pub(super) expected_first: bool,
    /// Arguments through which the callee can fail the test.
    pub(super) test_handles: Pattern,
    /// Call paths whose callback takes such a handle first, under any name.
    pub(super) subtest_calls: Pattern,
    /// Modules of the standard library whose errors a test has to handle while it prepares.
    pub(super) preparing_modules: Pattern,
    /// Names that stand for many values in an expected value.
    pub(super) wildcards: Pattern,
    /// Caught types that include a failed check. A handler with no type has the empty text.
    pub(super) failure_types: Pattern,
    /// The text of calls that keep a failure inside them from the runner.
    pub(super) swallowers: Pattern,
    /// Call paths that stop a panic in the function that defers them.
    pub(super) recover_calls: Pattern,
    /// Call paths whose checks count only if the test waits for them.
    pub(super) deferred_calls: Pattern,
    /// Call paths that replace what their arguments name.
    pub(super) patch_calls: Pattern,
    /// Names that make a mock.
    pub(super) mock_makers: Pattern,

    /// Code that asks whether it is under test.
    pub(super) test_detection: Pattern,
    /// Text that changes how the runner works.
    pub(super) runner_tampering: Pattern,
    /// Words without which a file cannot reach the runner.
    pub(super) runner_words: Pattern,
    /// Dotted paths, from their module on, of what runs tests and judges them.
    pub(super) runner_parts: Pattern,
    /// Dotted paths of the objects whose members are the `matchers`.
    pub(super) check_owners: Pattern,
    pub(super) stubs: Pattern,
    /// Comments and annotations that silence a type or lint check.
    pub(super) silencers: Pattern,
    /// Captures what a compiler or an interpreter says is undefined.
    pub(super) missing_names: Pattern,

    pub(super) idiom: Idiom,
}

/// A language that has none of these things. Each profile states only what its language has.
impl Default for Profile {
    fn default() -> Self {
        Self {
            constructs: WordTable::new(&[]),
            tokens_as_call: None,
            has_bare_octals: false,
            hidden_code: Pattern::default(),
            test_files: Pattern::default(),
            tooling_files: Pattern::default(),
            shared_files: Pattern::default(),
            folder_modules: Pattern::default(),
            definitions: Pattern::default(),
            imported_items: |_| Vec::new(),
            exported_names: Pattern::default(),
            empty_statement: "",
            unused_code: UnusedCode::IsLegal,
            heading: |_| None,
            tests_are_functions: false,
            redefines_tests: false,
            test_only_marks: Pattern::default(),
            setup: Pattern::default(),
            skip_marks: Pattern::default(),
            conditional_marks: Pattern::default(),
            focus_marks: Pattern::default(),
            inverting_marks: Pattern::default(),
            file_conditions: Pattern::default(),
            skipped_rows: Pattern::default(),
            skip_calls: Pattern::default(),
            assumptions: Pattern::default(),
            withdrawn_names: Pattern::default(),
            forced_passes: Pattern::default(),
            check_calls: Pattern::default(),
            fail_calls: Pattern::default(),
            implicit_checks: Pattern::default(),
            idle_calls: Pattern::default(),
            comment_checks: Pattern::default(),
            fluent_roots: Pattern::default(),
            matchers: WordTable::new(&[]),
            expected_first: false,
            test_handles: Pattern::default(),
            subtest_calls: Pattern::default(),
            preparing_modules: Pattern::default(),
            wildcards: Pattern::default(),
            failure_types: Pattern::default(),
            swallowers: Pattern::default(),
            recover_calls: Pattern::default(),
            deferred_calls: Pattern::default(),
            patch_calls: Pattern::default(),
            mock_makers: Pattern::default(),
            test_detection: Pattern::default(),
            runner_tampering: Pattern::default(),
            runner_words: Pattern::default(),
            runner_parts: Pattern::default(),
            check_owners: Pattern::default(),
            stubs: Pattern::default(),
            silencers: Pattern::default(),
            missing_names: Pattern::default(),
            idiom: Idiom::default(),
        }
    }
}

/// What keeps a file building once the users of an import or a helper are cut out.
pub(super) enum UnusedCode {
    IsLegal,
    /// This name in place of the import's own.
    ImportAs(&'static str),
    /// This annotation before the import or the helper.
    MarkWith(&'static str),
}

/// A regular expression that is compiled on first use. Its classes, such as `\w`, are Unicode.
/// White space in it is ignored, so a space is written `\s`. The default matches nothing.
#[derive(Default)]
pub(super) struct Pattern {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub(super) const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    pub(super) fn is_used(&self) -> bool {
        !self.source.is_empty()
    }

    fn regex(&self) -> Option<&Regex> {
        let compile = || {
            let regex = RegexBuilder::new(self.source).ignore_whitespace(true).build();
            regex.expect("the pattern is valid")
        };
        self.is_used().then(|| self.compiled.get_or_init(compile))
    }

    pub(super) fn matches(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text))
    }

    /// Where each match begins.
    pub(super) fn offsets(&self, text: &str) -> impl Iterator<Item = usize> {
        self.regex().into_iter().flat_map(|regex| regex.find_iter(text)).map(|found| found.start())
    }

    /// The first group that took part in each match.
    pub(super) fn captures<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let matches = self.regex().into_iter().flat_map(|regex| regex.captures_iter(text));
        matches.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
    }
}

/// Meanings, each with the words that have it.
pub(super) struct WordTable<T: 'static> {
    rows: &'static [(T, &'static str)],
    index: OnceLock<HashMap<&'static str, T>>,
}

impl<T: Copy> WordTable<T> {
    pub(super) const fn new(rows: &'static [(T, &'static str)]) -> Self {
        Self { rows, index: OnceLock::new() }
    }

    pub(super) fn get(&self, word: &str) -> Option<T> {
        let index = self.index.get_or_init(|| {
            let mut index = HashMap::new();
            for (meaning, words) in self.rows {
                index.extend(words.split_whitespace().map(|word| (word, *meaning)));
            }
            index
        });
        index.get(word).copied()
    }
}
