//! The command that runs only some of a node's tests.

use std::collections::BTreeSet;

use serde_json::Value;

use super::graph::without_extension;
use super::{ReachSearch, RelatedTests, below, test_files};
use crate::change::runner_options::RunnerCall;
use crate::change::side_files::{joined, name_of};
use crate::conventions::{GO_TEST, JEST, UNITTEST};
use crate::plan::{Node, fits_a_focus};

const POSIX_SHELLS: [&str; 3] = ["sh", "bash", "dash"];
/// `calc/a_test.go` becomes `./calc/`.
const GO_PACKAGES: &str = r"$(printf '%s\n' $PROOFGATE_TESTS | sed 's|^|./|; s|[^/]*$||')";

/// Through the node's `focus` or, without one, its own command with other paths.
pub(super) fn for_files(
    search: &ReachSearch<'_>,
    calls: &[RunnerCall],
    files: &BTreeSet<&str>,
) -> Option<RelatedTests> {
    let node = search.node;
    let from_cwd = |path: &&str| Some(below(&joined("", node.cwd.as_str()), path)?.to_owned());
    let names: Vec<_> = files.iter().map(from_cwd).collect::<Option<_>>()?;
    let shell = node.shell.argv("").next().map(name_of)?;
    if !fits_a_focus(&names) || !POSIX_SHELLS.contains(&shell) {
        return None;
    }
    let focus = match (&node.focus, calls) {
        (Some(focus), _) => focus.clone(),
        (None, [call]) if call.runner == &UNITTEST => return by_module_names(node, call, names),
        (None, [call]) => with_other_operands(search, call)?,
        (None, _) => return None,
    };
    let of_kind = |are_added: bool| {
        let names = files.iter().zip(&names).filter(|(path, _)| search.is_added(path) == are_added);
        names.map(|(_, name)| name.as_str()).collect::<Vec<_>>().join(" ")
    };
    let (mut list, added) = (of_kind(false), of_kind(true));
    if !added.is_empty() {
        // The side before the change lacks them, and a runner refuses a file that is not there.
        list += &format!(" $(echo $(ls {added} 2>/dev/null))");
    }
    let mut variables = format!("PROOFGATE_TESTS=\"{list}\"");
    if calls.iter().any(|call| test_files::measures_coverage(search, call)) {
        variables += " PYTEST_ADDOPTS=\"${PYTEST_ADDOPTS-} --no-cov\"";
    }
    Some(RelatedTests { command: format!("export {variables}; {focus}"), names })
}

pub(super) fn for_packages(node: &Node, names: Vec<String>) -> Option<RelatedTests> {
    let subcommand = ["cargo test", "cargo nextest run"];
    let subcommand = subcommand.into_iter().find(|it| node.positive.matches(it).count() == 1)?;
    let words = node.positive.split(' ').filter(|word| !matches!(*word, "--workspace" | "--all"));
    let packages: String = names.iter().map(|name| format!(" -p {name}")).collect();
    let command = words.collect::<Vec<_>>().join(" ");
    Some(RelatedTests {
        command: command.replace(subcommand, &format!("{subcommand}{packages}")),
        names,
    })
}

/// Discovery takes no paths, but `-k` keeps the tests of some modules.
fn by_module_names(node: &Node, call: &RunnerCall, names: Vec<String>) -> Option<RelatedTests> {
    if call.has("-k") || !ends_in_the_runner(&node.positive, call) {
        return None;
    }
    let pattern = |name: &String| format!(" -k '*{}.*'", without_extension(name_of(name)));
    let patterns: String = names.iter().map(pattern).collect();
    Some(RelatedTests { command: format!("{}{patterns}", node.positive.trim_end()), names })
}

/// `pytest -q $PROOFGATE_TESTS` for `pytest -q tests`.
fn with_other_operands(search: &ReachSearch<'_>, call: &RunnerCall) -> Option<String> {
    let command = test_script(search).unwrap_or_else(|| search.node.positive.clone());
    if !ends_in_the_runner(&command, call) {
        return None;
    }
    let operands = test_files::operands(search, call)?;
    let is_an_operand = |word: &str| operands.iter().any(|it| it == word.trim_matches(['"', '\'']));
    let mut words: Vec<_> = command.trim_end().split(' ').collect();
    let runner =
        words.iter().rposition(|it| call.runner.programs().any(|name| name == name_of(it)))?;
    let mut arguments = words.split_off(runner + 1);
    // Where a word is also an option's value, it is not known which one to drop.
    if arguments.extract_if(.., |word| is_an_operand(word)).count() != operands.len() {
        return None;
    }
    words.extend(arguments);
    words.push(match call.runner {
        runner if runner == &GO_TEST => GO_PACKAGES,
        runner if runner == &JEST => "--runTestsByPath $PROOFGATE_TESTS",
        _ => "$PROOFGATE_TESTS",
    });
    Some(words.join(" "))
}

/// The script that a plain `npm test` runs, unless others run around it.
fn test_script(search: &ReachSearch<'_>) -> Option<String> {
    let words: Vec<_> = search.node.positive.split_whitespace().collect();
    let (["npm" | "pnpm" | "yarn", "test"] | [_, "run", "test"]) = words[..] else { return None };
    let manifest = search.files.text(&joined(search.node.cwd.as_str(), "package.json"));
    let scripts = &serde_json::from_str::<Value>(&manifest).ok()?["scripts"];
    if !scripts["pretest"].is_null() || !scripts["posttest"].is_null() {
        return None;
    }
    Some(format!("PATH=\"$PWD/node_modules/.bin:$PATH\"; {}", scripts["test"].as_str()?))
}

/// Whether further words would go to the runner.
fn ends_in_the_runner(command: &str, call: &RunnerCall) -> bool {
    let last = command.trim_end().rsplit([';', '&', '|', '\n']).next().unwrap_or_default();
    let is_the_runner = |word: &str| call.runner.programs().any(|name| name == name_of(word));
    last.split(' ').any(is_the_runner) && !last.contains(['<', '>', '(', ')', '#', '`'])
}
