//! A script's call of a test runner: which of its arguments stay, and which are added.

use super::runner::NodeRunner;
use crate::init::project::ProjectFolder;
use crate::init::stack::FOCUSED_FILES;
use crate::syntax::shell::Script;

/// Options whose value is the next word. After any other option, a word may be a path of tests.
#[rustfmt::skip]
const VALUED: [&str; 29] = [
    "--config", "--env", "--environment", "--import", "--loader", "--maxWorkers", "--reporter",
    "--require", "--test-reporter", "--testTimeout", "--timeout", "--ui", "-R", "-c", "-r", "-t",
    "--changed", "--changedSince", "--only-changed", "--shard", "--test-shard", "--outputFile",
    "--outputFile.junit", "--reporter-outfile", "--test-rerun-failures", "--project", "--workers",
    "--pool", "--mode",
];
/// Options that take every word up to the next option.
const GREEDY: [&str; 2] = ["--reporters", "--findRelatedTests"];

pub(super) struct RunnerCall {
    pub(super) runner: NodeRunner,
    /// The script without the arguments that must go, if it has any.
    pub(super) rewritten: Option<String>,
    /// Those that stay: each option with its values, and each other word alone.
    arguments: Vec<Vec<String>>,
}

impl RunnerCall {
    /// The call that `text` ends in, which is the command that gets any further arguments.
    pub(super) fn ending(text: &str) -> Option<Self> {
        let script = Script::read(text);
        let words = script.last_words();
        let (runner, mut start) = NodeRunner::started_by(words)?;
        // Node takes its options on either side of `--test`.
        let is_dropped_early =
            |at: &usize| runner == NodeRunner::BuiltIn && is_unwanted(runner, &words[*at..=*at]);
        let mut dropped: Vec<_> = (0..start).filter(is_dropped_early).collect();
        let mut arguments = Vec::new();
        while start < words.len() {
            let end = start + argument_length(runner, &words[start..]);
            if is_unwanted(runner, &words[start..end]) {
                dropped.extend(start..end);
            } else {
                arguments.push(words[start..end].to_vec());
            }
            start = end;
        }
        let rewritten = (!dropped.is_empty()).then(|| script.without(&dropped));
        Some(Self { runner, rewritten, arguments })
    }

    /// The runner's flags that the script does not give already, each behind a space.
    pub(super) fn flags(&self, shares_report: bool) -> String {
        let is_given = |flag: &str| self.arguments.iter().any(|it| is_same_argument(it, flag));
        let missing = self.runner.flags(shares_report).iter().filter(|flag| !is_given(flag));
        missing.map(|flag| format!(" {flag}")).collect()
    }

    /// The flags with which it runs only the files of a `focus`.
    pub(super) fn focus_flags(
        &self,
        project: &ProjectFolder,
        shares_report: bool,
    ) -> Option<String> {
        // Further paths would add to those that the script has, not replace them.
        if self.chooses_files() {
            return None;
        }
        let before_files = self.runner.before_files(project)?;
        let is_given = self.arguments.iter().any(|it| is_same_argument(it, before_files.trim()));
        let before_files = if is_given { "" } else { before_files };
        Some(format!("{}{before_files} {FOCUSED_FILES}", self.flags(shares_report)))
    }

    pub(super) fn chooses_files(&self) -> bool {
        self.arguments.iter().map(|argument| argument[0].as_str()).any(|word| {
            let is_operand =
                !word.starts_with('-') && (self.runner, word) != (NodeRunner::Vitest, "run");
            is_operand || word.starts_with("--spec") || word.starts_with("--testPathPattern")
        })
    }

    /// The paths and globs outside of which it runs no test. Empty if it may look anywhere, as
    /// jest and vitest do, whose operands are only filters.
    pub(super) fn places(&self) -> Vec<String> {
        if !matches!(self.runner, NodeRunner::BuiltIn | NodeRunner::Mocha | NodeRunner::Ava) {
            return Vec::new();
        }
        let operands = self.arguments.iter().map(|it| &it[0]).filter(|it| !it.starts_with('-'));
        operands.cloned().collect()
    }

    /// Whether the script gives the runner `option`, and does not turn it off with `=false`.
    pub(super) fn has(&self, option: &str) -> bool {
        let is_on = |argument: &Vec<String>| !argument.join("=").ends_with("=false");
        self.arguments.iter().any(|it| is_same_option(&it[0], option) && is_on(it))
    }

    /// Whether the script names a reporter. Beside another, it would print each test twice.
    pub(super) fn names_a_reporter(&self) -> bool {
        self.arguments.iter().any(|argument| argument[0].starts_with("--reporter"))
    }
}

/// How many of `words` belong to the first.
fn argument_length(runner: NodeRunner, words: &[String]) -> usize {
    let is_one_of = |options: &[&str]| options.iter().any(|it| is_same_option(&words[0], it));
    let mut values = words[1..].iter().take_while(|word| !word.starts_with('-'));
    if !words[0].starts_with('-') || words[0].contains('=') {
        1
    } else if is_one_of(&GREEDY) {
        1 + values.count()
    } else {
        // jest's `--onlyChanged` has no value, and Playwright's `--only-changed` may have one.
        let is_switch = runner == NodeRunner::Jest && is_one_of(&["--onlyChanged"]);
        let is_valued = is_one_of(&VALUED) && !is_switch;
        // As in `--bail 1` and `--watch false`.
        let is_setting =
            |word: &str| word.parse::<u32>().is_ok() || ["true", "false"].contains(&word);
        1 + usize::from(values.next().is_some_and(|next| is_valued || is_setting(next)))
    }
}

fn is_unwanted(runner: NodeRunner, argument: &[String]) -> bool {
    let has_name = |flag: &&str| is_same_option(&argument[0], flag);
    let added = runner.flags(false);
    if added.iter().any(has_name) {
        // One of the flags that are added may stay, but not with another value.
        return !added.iter().any(|flag| is_same_argument(argument, flag));
    }
    if runner == NodeRunner::Vitest && ["watch", "dev"].contains(&argument[0].as_str()) {
        return true;
    }
    let is_turned_off = argument.join("=").ends_with("=false");
    !is_turned_off && runner.unwanted_flags().iter().any(has_name)
}

/// True of `--reporter tap` and `--reporter=tap`.
fn is_same_argument(argument: &[String], flag: &str) -> bool {
    argument.join("=") == flag.replace(' ', "=")
}

/// True of `--only-changed=main` and `--onlyChanged`, since most runners take either spelling.
fn is_same_option(word: &str, flag: &str) -> bool {
    let name = |text: &str| {
        let name = text.split(['=', ' ']).next().unwrap_or(text);
        match name.strip_prefix("--") {
            Some(long) => format!("--{}", long.replace('-', "").to_ascii_lowercase()),
            None => name.to_owned(),
        }
    };
    name(word) == name(flag)
}
