//! How to learn which test files a node's whole command would run, read from that command.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::patterns::FilePatterns;
use crate::plan::Node;
use crate::read;
use crate::syntax::shell::{self, Step};

const FILES: [&str; 2] = ["$PROOFGATE_TESTS", "${PROOFGATE_TESTS}"];
/// The starts of flags that choose no tests, so that `focus` may have them beyond `positive`'s.
#[rustfmt::skip]
const HARMLESS_FLAGS: [&str; 11] = [
    "--runTestsByPath", "--reporter", "--outputFile", "--test-reporter", "--ci", "--run", "--verbose", "-v",
    "-json", "-count", "--coverage",
];
/// Where a package's script finds its programs, also in a workspace.
const SCRIPTS_PATH: &str = r#"PATH="$PWD/node_modules/.bin:$PWD/../node_modules/.bin:$PWD/../../node_modules/.bin:$PATH"; "#;

pub(crate) enum Lister {
    /// The runner lists them, by this command.
    Command(ListFormat, String),
    Patterns(FilePatterns),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ListFormat {
    /// A line for each test, as `tests/test_fee.py::test_tenth`.
    PytestIds,
    /// A line for each file's absolute path.
    Paths,
    /// The same as the `file` keys of indented JSON.
    JsonPaths,
    /// A line for each package's folder.
    GoFolders,
}

impl Lister {
    /// Gives why the node cannot be split. `folder` is where its commands run.
    pub(crate) fn of_node(node: &Node, folder: &Path) -> Result<Self, &'static str> {
        if node.red.is_some() && !node.reports_each_change() {
            return Err("its `red` is a claim about all its tests");
        }
        Self::of(&node.positive, node.focus.as_deref().ok_or("it has no `focus`")?, folder)
    }

    fn of(positive: &str, focus: &str, folder: &Path) -> Result<Self, &'static str> {
        const UNKNOWN: &str = "its runner has no known way to list its test files";
        let package = read::text(&folder.join("package.json"), 1 << 20).unwrap_or_default();
        let scripts = &serde_json::from_str::<Value>(&package).unwrap_or_default()["scripts"];
        let (whole, has_pre_script) = with_its_script(positive.trim(), scripts);
        let (focused, _) = with_its_script(focus.trim(), scripts);
        if whole.replace("&&", "").contains(['|', ';', '&', '\n', '`', '(', '#', '<', '>']) {
            return Err("its command is more than steps joined by `&&`");
        }
        let (start, runner, rest) = at_the_runner(&whole).ok_or(UNKNOWN)?;
        let earlier_steps = start.rsplit_once("&&").map(|(steps, _)| steps);
        if rest.contains("&&")
            || earlier_steps.is_some_and(|it| shell::analyze(it).steps.iter().any(Step::is_test))
        {
            return Err("its command runs more than one runner's tests");
        }
        let arguments = shlex::split(rest).ok_or(UNKNOWN)?;
        let focused_rest = focused.strip_prefix(start).filter(|it| runs_as(it, &arguments, runner));
        if focused_rest.is_none() {
            return Err("its `focus` is not `positive` with other files");
        }
        // A pattern cannot show the files that an earlier step would write.
        let patterns = |patterns: Option<FilePatterns>| match patterns {
            Some(patterns) if earlier_steps.is_none() && !has_pre_script => {
                Ok(Self::Patterns(patterns))
            }
            Some(_) | None => Err(UNKNOWN),
        };
        let (format, command) = match runner {
            "pytest" => (
                ListFormat::PytestIds,
                format!("{} --collect-only --verbosity=-1", positive.trim()),
            ),
            "jest" => (ListFormat::Paths, format!("{} --listTests", positive.trim())),
            "vitest" if !has_pre_script => {
                let rest = if arguments.first().is_some_and(|it| it == "run") {
                    rest.replacen("run", "", 1)
                } else {
                    rest.to_owned()
                };
                let command = format!("{SCRIPTS_PATH}{start} list {rest} --filesOnly --json");
                (ListFormat::JsonPaths, command)
            }
            "go" => (ListFormat::GoFolders, go_list(start, &arguments).ok_or(UNKNOWN)?),
            "unittest" => return patterns(FilePatterns::of_unittest(&arguments)),
            "node" => return patterns(FilePatterns::of_node(&arguments)),
            _ => return Err(UNKNOWN),
        };
        Ok(Self::Command(format, command))
    }
}

/// `jest --ci` for `npm test -- --ci`, and whether a script such as `pretest` runs first.
fn with_its_script(command: &str, scripts: &Value) -> (String, bool) {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        let quiet = "(?: --silent| -s)?";
        let pattern =
            format!(r"\b(?:npm|pnpm|yarn){quiet}(?: run)?{quiet} (\w[\w:.-]*)(?: --(?: |$))?");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let call = CALL.captures_iter(command).last().and_then(|call| {
        Some((call.get(0)?.range(), scripts[&call[1]].as_str()?, format!("pre{}", &call[1])))
    });
    match call {
        Some((range, script, pre_script)) => (
            format!("{}{script} {}", &command[..range.start], command[range.end..].trim_start()),
            scripts[pre_script].is_string(),
        ),
        None => (command.to_owned(), false),
    }
}

/// The text up to the end of the last step's runner, that runner, and its arguments.
fn at_the_runner(command: &str) -> Option<(&str, &str, &str)> {
    static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?:^|[ /])(?:(pytest|jest|vitest|unittest|go)(?:\.js|\.mjs)?(?: |$)|(node) (?:\S+ )*?--test(?: |$))";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let last_step = command.rfind("&&").map_or(0, |at| at + 1);
    let found = RUNNER.captures_at(command, last_step)?;
    let runner = found.get(1).or(found.get(2))?;
    let end = command[runner.end()..].find(' ').map_or(command.len(), |at| runner.end() + at);
    Some((&command[..end], runner.as_str(), &command[end..]))
}

/// Whether `focused`, the arguments of `focus`, take all the given files and choose among their
/// tests as the `whole` ones do. pytest's listing counts the tests, which shows that afterwards.
fn runs_as(focused: &str, whole: &[String], runner: &str) -> bool {
    let (flags, takes_the_files) = match focused.split_once("$(") {
        // Go is given the files' folders.
        Some((flags, inner)) if runner == "go" => {
            (flags, FILES.iter().any(|it| inner.contains(it)))
        }
        _ => (focused, focused.split_whitespace().any(|word| FILES.contains(&word))),
    };
    let is_harmless = |word: &String| {
        whole.contains(word)
            || FILES.contains(&word.as_str())
            || HARMLESS_FLAGS.iter().any(|flag| word.starts_with(flag))
    };
    takes_the_files
        && (runner == "pytest" || shlex::split(flags).is_some_and(|it| it.iter().all(is_harmless)))
}

fn go_list(start: &str, arguments: &[String]) -> Option<String> {
    let ("test", arguments) = arguments.split_first().map(|(it, rest)| (it.as_str(), rest))? else {
        return None;
    };
    // A flag's value in a word of its own, as in `-tags slow`, could not be told from a package.
    let (flags, packages): (Vec<_>, Vec<_>) = arguments.iter().partition(|it| it.starts_with('-'));
    if packages.is_empty() || !packages.iter().all(|it| it.starts_with("./")) {
        return None;
    }
    let tags = flags.into_iter().filter(|it| it.starts_with("-tags=") || *it == "-race");
    let words = shlex::try_join(tags.chain(packages).map(String::as_str)).ok()?;
    Some(format!("{start} list -f '{{{{.Dir}}}}' {words}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(positive: &str, focus: &str) -> Result<String, &'static str> {
        let folder = tempfile::tempdir().unwrap();
        let scripts = r#"{"scripts": {"test": "vitest run", "unit": "tsc && jest", "both": "jest && vitest"}}"#;
        std::fs::write(folder.path().join("package.json"), scripts).unwrap();
        let focus = focus.replace("FILES", "$PROOFGATE_TESTS");
        Lister::of(positive, &focus, folder.path()).map(|lister| match lister {
            Lister::Command(_, command) => {
                command.replace(SCRIPTS_PATH, "").split_whitespace().collect::<Vec<_>>().join(" ")
            }
            Lister::Patterns(_) => "patterns".to_owned(),
        })
    }

    #[test]
    fn each_runner_is_asked_in_its_own_way() {
        for (positive, focus, expected) in [
            (
                "uv run pytest tests",
                "uv run pytest -q FILES",
                "uv run pytest tests --collect-only --verbosity=-1",
            ),
            (
                "npm run unit -- --ci",
                "npm run unit -- --ci --runTestsByPath FILES",
                "npm run unit -- --ci --listTests",
            ),
            (
                "CI=1 npm test -- -c a.ts",
                "CI=1 npm test -- -c a.ts FILES",
                "CI=1 vitest list -c a.ts --filesOnly --json",
            ),
            (
                "go test -json ./...",
                "go test -json $(dirname FILES)",
                "go list -f '{{.Dir}}' ./...",
            ),
            ("node --test", "node --test FILES", "patterns"),
            ("python3 -m unittest discover -v", "python3 -m unittest -v FILES", "patterns"),
        ] {
            assert_eq!(listing(positive, focus).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn a_command_that_its_parts_would_not_add_up_to_has_no_listing() {
        for (positive, focus) in [
            ("cargo test", "cargo test FILES"),
            ("pytest && mypy", "pytest FILES"),
            ("mypy && pytest", "pytest FILES"),
            ("npm run both", "npm run both -- FILES"),
            ("pytest | tee log", "pytest FILES"),
            ("pytest", "pytest tests/test_a.py"),
            ("npx jest", "npx jest -t quick FILES"),
            ("MODE=a npx jest", "MODE=b npx jest FILES"),
            ("tsc && node --test", "tsc && node --test FILES"),
            ("go test -tags slow ./...", "go test -tags slow $(dirname FILES)"),
        ] {
            assert!(listing(positive, focus).is_err(), "{positive}");
        }
    }
}
