//! What an output says of why tests failed, without what differs between two runs of one failure.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::formats::GoEvent;
use super::{Results, TestId, TestRunner};

fn any_of(patterns: &[&str]) -> Regex {
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
}

/// A runner's progress line or its word on a passing test. Adding a test changes these.
static PASSING: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^(?:[^ ]+ )?[.s]+(?: +\[ *[0-9]+%\])?$",
        r"^(?:ok|✓|✔|PASS|--- PASS:)[ \t]",
        r" \.\.\. ok$| PASSED(?: |$)",
    ])
});

/// The line with which a runner begins its account of one failure.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^_+ [^_ ].* _+$",             // pytest
        r"^(?:FAIL|ERROR): ",           // unittest
        r"^---- .* stdout ----$",       // cargo
        r"^thread '.*panicked at ",     // nextest, and cargo with --nocapture
        r"^(?:● |FAIL  |✖ |[0-9]+\) )", // jest, vitest, node, mocha
        r"^not ok\b",
    ])
});

/// A line that is past the account of a failure.
static PAST_THE_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^=+ .* =+$|^Ran [0-9]+ test",
        r"^(?:failures:|test result:|note: run with|stack backtrace:)",
        r"^(?:● Console$|Test Suites:|Test Files |Summary of all failing|[0-9]+ passing)",
        r"^(?:ok|✓|✔|▶|ℹ|PASS|FAIL|# Subtest:|# tests)[ \t]|^1\.\.[0-9]",
    ])
});

/// Lines that say where the code is or how far the run has come, and not what went wrong.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        // `at f (a.js:4:26)`, `❯ a.js:4:26` and `Test.run (node:test:796:25)`
        r"^(?:at|❯) .*(?::[0-9]+|\))|:[0-9]+:[0-9]+\)?$",
        // `12 | code`, and the marker below it
        r"^(?:> *)?[0-9]* *\|",
        r"^[-=_⎯─.~^ ]*(?:\[[0-9]+/[0-9]+\]⎯)?$",
        r"^(?:[^ ]+ +)?[.sxEF]+(?: +\[ *[0-9]+%\])?$",
        r"^(?:=== [A-Z]+|--- SKIP:|Compiling|Finished|# Subtest:|duration_ms:) |^type: '",
    ])
});

/// The parts of a line that two runs of one failure need not share.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r#"(?:/[0-9A-Za-z_.@+-]+)*/(?:tmp|temp|folders|proofgate-)[^ \t'":,)]*"#,
        r"[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ][0-9:.,]+|[0-9]{2}:[0-9]{2}:[0-9]{2}[.,0-9]*",
        r"[0-9][0-9.]* ?(?:ms|µs|ns|s|secs?|seconds)(?-u:\b)",
        // Addresses, UUIDs, cargo's hashes, and `id='140234…'` of a mock
        r"0x[0-9a-f]{6,}|0x[0-9a-f]*\.\.\.|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|-[0-9a-f]{16}(?-u:\b)|id='[0-9]+'",
        r"(?:line|pid|goroutine) [0-9]+|\(node:[0-9]+\)",
    ])
});

/// A line number or a port after its name, as in `a.py:12` and `localhost:40123`.
static POSITION: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[r"([./][0-9A-Za-z_-]+|localhost)(?::[0-9]+)+|^([^ :]+)(?::[0-9]+)+:"])
});

/// The sums with which a tool ends, which a new test or file changes.
static SUMS: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"[0-9]+ (?:source )?(?:tests?|examples?|items?|files?|passed|passing|skipped|total)(?-u:\b)",
        r"^1\.\.[0-9]+|^# [a-z_]+ [0-9.]+$|(?:[Tt]ests run|[Pp]assed|[Tt]otal): +[0-9]+",
    ])
});

pub(crate) fn is_about_a_pass(line: &str) -> bool {
    PASSING.is_match(line)
}

/// The lines of `output` that say why it failed, but for those about the tests that are `left_out`.
///
/// Where the runner marks its account of each failure, only those accounts count.
pub(crate) fn failure_cause(
    output: &str,
    results: Option<&Results>,
    left_out: &[&TestId],
) -> Vec<String> {
    let mut lines = plain_lines(output, results, left_out);
    // `pytest -rA` heads what passing tests printed as it does failures.
    let mut is_among_passes = false;
    lines.retain(|line| {
        if line.starts_with("==") {
            is_among_passes = line.contains("= PASSES =");
            return true;
        }
        !is_among_passes
    });
    let marks_failures = |runner: &TestRunner| {
        use TestRunner::{GoTest, Junit, Tap, Trx};
        !matches!(runner, GoTest | Junit | Tap | Trx)
    };
    let has_accounts = results.is_some_and(|it| it.runners.iter().all(marks_failures))
        && results.is_some_and(Results::counted)
        && lines.iter().any(|line| HEADING.is_match(line.trim()));
    let has_pytest_errors = lines.iter().any(|line| line.starts_with("E "));

    let mut cause = Vec::new();
    let mut account = Account { is_read: !has_accounts, ..Account::default() };
    for line in &lines {
        let text = line.trim();
        if HEADING.is_match(text) && !text.starts_with("● Console") {
            let is_read = !left_out.iter().any(|test| names(text, test));
            let quotes_source = has_pytest_errors && text.starts_with('_');
            account = Account { is_read, quotes_source, ..Account::default() };
            // `ERROR: no database` is no heading unless a runner wrote it.
            if has_accounts || text.starts_with("not ok") {
                continue;
            }
        } else if PAST_THE_FAILURE.is_match(text) {
            account = Account { is_read: !has_accounts, ..Account::default() };
        }
        if let Some(text) = account.telling(line) {
            let text = VARYING.replace_all(text, "…");
            let text = POSITION.replace_all(&text, "$1$2");
            let text =
                if has_accounts { Cow::from(&*text) } else { SUMS.replace_all(&text, "…") };
            cause.push(text.into_owned());
        }
    }
    cause
}

/// How far the account of one failure has been read.
#[derive(Default)]
struct Account {
    is_read: bool,
    /// pytest prints the functions around its `E` lines, and an edit of those is no other failure.
    quotes_source: bool,
    /// Within a frame of a Python traceback, its indentation.
    frame: Option<usize>,
    has_statement: bool,
}

impl Account {
    /// The part of `line` that tells one failure from another.
    ///
    /// Of the quoted code only the first failing statement does: two checks may both say `False is not true`.
    fn telling<'a>(&mut self, line: &'a str) -> Option<&'a str> {
        let (text, indent) = (line.trim(), line.len() - line.trim_start().len());
        if !self.is_read {
            return None;
        }
        if text.starts_with("File \"") {
            self.frame = Some(indent);
            return None;
        }
        self.frame.take_if(|frame| indent <= *frame);
        self.quotes_source &= !text.contains("- Captured ");
        let statement = match text.strip_prefix('>') {
            _ if self.frame.is_some() => Some(text),
            Some(code) if self.quotes_source => Some(code),
            Some(marked) => marked.split_once(" | ").map(|(_number, code)| code),
            None => None,
        };
        if let Some(statement) = statement {
            let is_first = !std::mem::replace(&mut self.has_statement, true);
            return is_first.then(|| statement.trim());
        }
        let is_source = self.quotes_source && !line.starts_with("E ");
        (!is_source && !is_about_a_pass(text) && !INCIDENTAL.is_match(text)).then_some(text)
    }
}

/// The lines of `output`. Of the events of `go test -json`, what the failed tests and the build printed.
fn plain_lines<'a>(
    output: &'a str,
    results: Option<&Results>,
    left_out: &[&TestId],
) -> Vec<Cow<'a, str>> {
    let tests = results.iter().flat_map(|results| &results.tests);
    let failed = tests.filter(|test| test.status.is_failure() && !left_out.contains(&&test.id));
    let failed: HashSet<_> = failed.map(|test| test.id.name()).collect();
    let plain = |line: &'a str| match GoEvent::parse(line) {
        Some(event) if failed.contains(&*event.test) || event.action == "build-output" => {
            Some(event.output)
        }
        Some(_) => None,
        None => Some(line.into()),
    };
    output.lines().filter_map(plain).collect()
}

/// Whether `heading` holds the last part of the name of `test`, and not as part of a longer word.
fn names(heading: &str, test: &TestId) -> bool {
    let own = test.name().rsplit(" > ").next().unwrap_or_default();
    let own = own.rsplit("::").next().unwrap_or_default();
    let is_in_a_word =
        |next: Option<char>| next.is_some_and(|it| it.is_alphanumeric() || it == '_');
    heading.match_indices(own).any(|(at, _)| {
        !is_in_a_word(heading[..at].chars().next_back())
            && !is_in_a_word(heading[at + own.len()..].chars().next())
    })
}
