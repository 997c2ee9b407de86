//! What the tests put in and expect back, for the rules that compare product code with that.

use aho_corasick::AhoCorasick;

use crate::review::code::{CodeFile, Declared, Purpose, Relation, Term};
use crate::review::{ChangeSide, SourceReview};

/// One check, or one row of a table.
pub(super) struct TestCase<'a> {
    pub(super) test: Declared<'a>,
    pub(super) inputs: Vec<Term<'a>>,
    pub(super) expected: Vec<Term<'a>>,
    pub(super) is_row: bool,
}

impl TestCase<'_> {
    /// The names whose result it may be about. A row serves all that its test calls.
    pub(super) fn subjects(&self) -> Vec<&str> {
        let mut names: Vec<_> = match self.is_row {
            true => self.test.names().collect(),
            false => self.inputs.iter().filter_map(Term::name).collect(),
        };
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl SourceReview<'_> {
    /// Looks through all the tests, changed or not, one file at a time, for those that hold a needle.
    pub(super) fn visit_cases(&self, needles: &[&str], mut visit: impl FnMut(&TestCase)) {
        if needles.is_empty() {
            return;
        }
        // Without a searcher, every text may hold a needle.
        let search = AhoCorasick::new(needles).ok();
        let mentions = |text: &str| search.as_ref().is_none_or(|search| search.is_match(text));
        for entry in self.catalog.entries() {
            self.catalog.visit_head_code(entry, mentions, |code| {
                self.cases_in(code, mentions).for_each(|case| visit(&case));
            });
        }
    }

    /// Whether the base has the test just as it is, so that it was not written for the change's code.
    pub(super) fn is_unedited(&self, test: Declared) -> bool {
        self.catalog.changed_file(&test.file.path).is_none_or(|file| {
            let mut old_tests = file.base.code().into_iter().flat_map(CodeFile::tests);
            old_tests
                .any(|old| old.name() == test.name() && old.fingerprint() == test.fingerprint())
        })
    }

    /// The cases of the file's tests whose text, or that of their support, `mentions` a needle.
    fn cases_in<'a>(
        &'a self,
        code: &'a CodeFile,
        mentions: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = TestCase<'a>> {
        let mut support = code.declarations().filter(|it| it.purpose() != Purpose::Test);
        let is_shared = support.any(|declared| mentions(declared.text()));
        let tests = code.tests();
        let tests = tests.filter(move |it| is_shared || it.is_generated() || mentions(it.text()));
        tests.flat_map(|test| {
            let mut checks = test.assertions(&self.catalog.helpers(ChangeSide::Head));
            checks.retain(|check| {
                check.relation.strictness() >= Relation::Near.strictness()
                    || matches!(check.relation, Relation::Truthy | Relation::Unknown)
            });
            let checks = checks.into_iter().map(|check| (check.subject, check.expected, false));
            let rows = test.rows().into_iter().map(|row| (row.inputs, row.expected, true));
            let cases = checks.chain(rows);
            cases.map(move |(inputs, expected, is_row)| TestCase { test, inputs, expected, is_row })
        })
    }
}
