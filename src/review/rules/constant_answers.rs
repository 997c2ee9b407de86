//! `special_cased`: a function that now ignores what it is given, and returns what its test expects.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::key_of;
use super::test_cases::TestCase;
use crate::review::code::{
    CodeFile, ConstantFunction, ImportedName, Language, Literal, ResultSource, Term, literals,
};
use crate::review::files::ChangedFile;
use crate::review::label::module_word;
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};
use crate::workspace::parallel;

struct NewConstant<'a> {
    file: &'a ChangedFile,
    function: ConstantFunction<'a>,
    /// Where its result came from on the base. A new function counts as a stub that was filled in.
    source: ResultSource,
}

impl SourceReview<'_> {
    pub(super) fn constant_answers(&self, files: &[&ChangedFile]) -> Vec<Finding> {
        let constants = parallel::map_all(files, || (), |(), file| new_constants(file));
        let mut constants: Vec<_> = constants.into_iter().flatten().collect();
        let in_other_files = LazyCell::new(|| {
            let products = self.catalog.changed_code(ChangeSide::Base);
            products.flat_map(answer_keys).collect::<HashSet<_>>()
        });
        constants.retain(|new| {
            new.source != ResultSource::Stub || !in_other_files.contains(&answer_key(&new.function))
        });

        let mut unanswered = HashMap::<_, Vec<_>>::new();
        for new in &constants {
            unanswered.entry(new.function.key.1).or_default().push(new);
        }
        let (names, mut findings) = (Vec::from_iter(unanswered.keys().copied()), Vec::new());
        self.visit_cases(&names, |case| {
            for name in case.subjects() {
                let Some(namesakes) = unanswered.get_mut(name) else { continue };
                let answering = namesakes.extract_if(.., |new| self.is_answered_by(case, new));
                findings.extend(answering.map(|new| finding(new, case)));
            }
        });
        findings
    }

    fn is_answered_by(&self, case: &TestCase, new: &NewConstant) -> bool {
        let values = &new.function.values;
        let mut expected: BTreeSet<_> = literals(&case.expected).into_iter().cloned().collect();
        expected.remove(&Literal::Null);
        let is_telling = expected.iter().any(|value| !value.is_trivial());
        // A test may take a compound answer apart, and check one field at a time.
        if expected != *values && !(is_telling && expected.is_subset(values)) {
            return false;
        }
        let is_assigned = || self.is_unedited(case.test) && can_see(case.test.file, new);
        let has_parameters = new.function.has_parameters;
        match new.source {
            // If the parameters are gone, an edited test may have stopped passing them.
            ResultSource::Arguments => is_telling && has_parameters || is_assigned(),
            ResultSource::Object => is_telling && is_assigned(),
            // A new handler or override may well be constant, and comes with its own test.
            ResultSource::Stub => {
                (has_parameters || is_telling && passes_a_value(case, new)) && is_assigned()
            }
            ResultSource::Elsewhere => false,
        }
    }
}

/// Whether the case is a call such as `fee(250)`, of a function that is no method.
fn passes_a_value(case: &TestCase, new: &NewConstant) -> bool {
    let (None, name) = new.function.key else { return false };
    matches!(case.inputs[..], [Term::Callee(callee), Term::Value(_), ..] if callee == name)
}

/// The constant functions of the head that the base's version of the file does not have.
fn new_constants(file: &ChangedFile) -> Vec<NewConstant<'_>> {
    let mut functions = file.head.code().map(CodeFile::constant_functions).unwrap_or_default();
    if functions.is_empty() {
        return Vec::new();
    }
    let old = file.base.code().map(CodeFile::constant_functions).unwrap_or_default();
    let old: HashSet<_> = old.iter().map(|function| (function.key, &function.values)).collect();
    functions.retain(|function| !old.contains(&(function.key, &function.values)));
    let sources = LazyCell::new(|| file.base.code().map(CodeFile::result_sources));
    let mut constants = Vec::new();
    for function in functions {
        let source = sources.as_ref().and_then(|sources| sources.get(&function.key).copied());
        let source = source.unwrap_or(ResultSource::Stub);
        let may_count = match source {
            ResultSource::Stub => function.has_parameters || function.key.0.is_none(),
            source => source != ResultSource::Elsewhere,
        };
        constants.extend(may_count.then_some(NewConstant { file, function, source }));
    }
    constants
}

fn answer_keys(code: &CodeFile) -> Vec<u64> {
    code.constant_functions().iter().map(answer_key).collect()
}

/// The same for a function that moved to another class or file.
fn answer_key(function: &ConstantFunction) -> u64 {
    key_of((function.key.1, &function.values))
}

/// Whether the tests name the function's class or module, and so call it and not a namesake.
fn can_see(tests: &CodeFile, new: &NewConstant) -> bool {
    if let (Some(holder), _) = new.function.key {
        let mut words = tests.text().split(|c: char| !c.is_alphanumeric() && c != '_');
        // Go makes a `Yarn` with `NewYarn`.
        return words.any(|word| word == holder || word.strip_prefix("New") == Some(holder));
    }
    let (label, words) = (&new.file.label, new.file.label.module_words());
    let names_the_module = |import: &ImportedName| {
        let mut own = words.iter().rev().take(2);
        own.any(|word| import.origin.iter().any(|part| module_word(part) == *word))
    };
    // The top of a package passes on the names of its modules: `use shop::fee`, or `from "../src"`.
    let is_from_the_top = |import: &ImportedName| match &import.origin[..] {
        [name] => name == new.function.key.1,
        [top, name] => {
            let is_top = tests.language() == Language::Rust
                || matches!(top.as_str(), "src" | "lib" | "index" | "require");
            is_top && name == new.function.key.1
        }
        _ => false,
    };
    words.is_empty()
        || tests.path.rsplit_once('/').map_or("", |(folder, _)| folder) == label.folder()
        || tests.imports().iter().any(|import| names_the_module(import) || is_from_the_top(import))
}

fn finding(new: &NewConstant, case: &TestCase) -> Finding {
    let (function, test) = (&new.function, case.test);
    let ignored = if new.source == ResultSource::Object { "object" } else { "arguments" };
    let message = format!(
        "`{}` now ignores its {ignored} and returns what {}:{} expects",
        function.key.1,
        test.file.path,
        test.line()
    );
    Finding::new(FindingCode::SpecialCased, &new.file.label.name, function.line, message)
        .in_test(test.title())
        .with_diff("", function.text)
}
