//! How a Python project says that it is tested: in tox, hatch, nox or a Makefile.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::invocation::Invocation;
use crate::init::project::ProjectFolder;
use crate::init::stack::tasks;
use crate::syntax::shell::Script;

/// `{posargs:tests}`, hatch's `{args:tests}` and `{env:RUNNER:pytest}`, which stand for their default.
static WITH_A_DEFAULT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\{(?:(?:pos)?args(?::|\b)|env:\w+:)([^{}]*)\}| \[\]"));
static NOX_RUN: LazyLock<Regex> = LazyLock::new(|| regex(r"session\.run\(([^)]*)\)"));
static PYTHON_STRING: LazyLock<Regex> = LazyLock::new(|| regex(r#""([^"]*)"|'([^']*)'"#));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is fixed")
}

#[derive(Default)]
pub(super) struct DeclaredTests {
    pub(super) invocations: Vec<Invocation>,
    pub(super) variables: Vec<(String, String)>,
    /// Requirements, as pip takes them.
    pub(super) dependencies: Vec<String>,
    pub(super) left_out: Vec<String>,
}

impl DeclaredTests {
    /// From the first tool whose settings start a known runner.
    pub(super) fn of(project: &ProjectFolder, pyproject: &Value) -> Self {
        let mut left_out = Vec::new();
        for read in [tox_ini, tox_toml, hatch, nox, makefile] {
            let mut declared = read(project, pyproject);
            left_out.append(&mut declared.left_out);
            if !declared.invocations.is_empty() {
                return Self { left_out, ..declared };
            }
        }
        Self { left_out, ..Self::default() }
    }

    fn running(
        tool: &str,
        project: &ProjectFolder,
        lines: impl IntoIterator<Item = String>,
    ) -> Self {
        let mut declared = Self::default();
        for line in lines {
            let line = WITH_A_DEFAULT.replace_all(&line, "$1").replace("{toxinidir}/", "");
            for command in Script::read(&line).commands {
                let (command, words) = (command.text(), command.words);
                if words.is_empty() {
                    declared.left_out.push(format!("{tool}'s command `{line}`"));
                }
                // tox runs `pypy: pytest` in some environments only, so it is a last resort.
                let is_conditional = words.first().is_some_and(|word| word.ends_with(':'));
                match Invocation::parse(&words, project) {
                    Some(found) if declared.invocations.contains(&found) => {}
                    Some(found) if !is_conditional || declared.invocations.is_empty() => {
                        let unknown = found.unknown.iter();
                        declared
                            .left_out
                            .extend(unknown.map(|it| format!("{tool}'s argument `{it}`")));
                        declared.invocations.push(found);
                    }
                    _ if is_a_chore(&words) => {}
                    _ => declared.left_out.push(format!("{tool}'s command `{command}`")),
                }
            }
        }
        declared
    }

    fn beside(mut self, what: &str, names: Vec<&str>) -> Self {
        self.left_out.extend((!names.is_empty()).then(|| format!("{what} {}", names.join(", "))));
        self
    }
}

/// Whether the command checks nothing.
fn is_a_chore(words: &[String]) -> bool {
    let chores = ["coverage", "coveralls", "codecov", "pip", "echo", "rm", "mkdir", "--version"];
    words.is_empty()
        || words.iter().any(|word| chores.contains(&word.as_str()))
            && !words.iter().any(|word| word == "run")
}

fn tox_ini(project: &ProjectFolder, pyproject: &Value) -> DeclaredTests {
    let legacy = pyproject["tool"]["tox"]["legacy_tox_ini"].as_str().unwrap_or_default();
    let text = [&project.text("tox.ini"), &project.text("setup.cfg"), legacy].join("\n");
    let text = text.replace("\\\n", " ");
    let values = |key| ini_lines(&text, "[testenv]", key);
    let is_plain = |line: &String| !line.contains(['{', ':']);
    let variable = |line: String| {
        let (name, value) = line.split_once('=')?;
        let name = name.trim();
        let is_a_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_a_name.then(|| (name.to_owned(), value.trim().to_owned()))
    };
    let others =
        text.lines().filter_map(|it| it.trim_end().strip_prefix("[testenv:")?.strip_suffix(']'));
    DeclaredTests {
        variables: [values("setenv"), values("set_env")]
            .concat()
            .into_iter()
            .filter(is_plain)
            .filter_map(variable)
            .collect(),
        dependencies: values("deps").into_iter().filter(is_plain).collect(),
        ..DeclaredTests::running("tox", project, values("commands"))
    }
    .beside("tox's environments", others.collect())
}

/// The lines of the value of `key` in `section`.
fn ini_lines(text: &str, section: &str, key: &str) -> Vec<String> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
    let lines = lines.skip_while(|line| line.trim_end() != section).skip(1);
    let mut lines = lines.take_while(|line| !line.starts_with('['));
    let first = lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix('='));
    let further = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let lines = first.into_iter().chain(further).filter_map(|line| line.split(" #").next());
    lines.map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

fn tox_toml(project: &ProjectFolder, pyproject: &Value) -> DeclaredTests {
    let own_file = project.manifest("tox.toml");
    let tox = if own_file.is_null() { &pyproject["tool"]["tox"] } else { &own_file };
    let base = &tox["env_run_base"];
    // A table in a command is a substitution, such as that of the extra arguments.
    let words = |word: &Value| texts(if word.is_object() { &word["default"] } else { word });
    let line = |command: &Value| joined(items(command).flat_map(words));
    let others = tox["env"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    DeclaredTests {
        dependencies: texts(&base["deps"]),
        ..DeclaredTests::running("tox", project, items(&base["commands"]).map(line))
    }
    .beside("tox's environments", others.collect())
}

fn hatch(project: &ProjectFolder, pyproject: &Value) -> DeclaredTests {
    let own_file = project.manifest("hatch.toml");
    let hatch = if own_file.is_null() { &pyproject["tool"]["hatch"] } else { &own_file };
    let declared = |name: &str| {
        let environment = &hatch["envs"][name];
        let scripts = &environment["scripts"];
        let script =
            if name == "default" { None } else { scripts.get("run") }.or(scripts.get("test"));
        let lines = match script {
            Some(script) => texts(script),
            None if name == "hatch-test" && !environment.is_null() => {
                let arguments = ["extra-args", "default-args"].map(|key| texts(&environment[key]));
                vec![format!("pytest {}", joined(arguments.concat()))]
            }
            None => return None,
        };
        let dependencies =
            ["dependencies", "extra-dependencies"].map(|key| texts(&environment[key]));
        Some(DeclaredTests {
            dependencies: dependencies.concat(),
            ..DeclaredTests::running("hatch", project, lines)
        })
    };
    ["hatch-test", "test", "tests", "default"].into_iter().find_map(declared).unwrap_or_default()
}

fn nox(project: &ProjectFolder, _: &Value) -> DeclaredTests {
    let text = project.text("noxfile.py");
    let sessions =
        text.split("\ndef ").skip(1).filter_map(|function| function.split_once("(session"));
    let (tests, others): (Vec<_>, Vec<_>) =
        sessions.partition(|(name, _)| ["test", "tests", "unit", "pytest"].contains(name));
    let line = |call: regex::Captures<'_>| {
        let arguments = call[1].split("env=").next().unwrap_or_default();
        let strings = PYTHON_STRING.captures_iter(arguments);
        joined(strings.map(|found| found.extract::<1>().1[0].to_owned()))
    };
    let lines = tests.iter().flat_map(|(_, body)| NOX_RUN.captures_iter(body)).map(line);
    DeclaredTests::running("nox", project, lines)
        .beside("nox's sessions", others.iter().map(|(name, _)| *name).collect())
}

fn makefile(project: &ProjectFolder, _: &Value) -> DeclaredTests {
    DeclaredTests::running("make", project, tasks::make_lines(project, Some("test")))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// One string, or a list of them.
fn texts(value: &Value) -> Vec<String> {
    items(value).chain([value]).filter_map(Value::as_str).map(str::to_owned).collect()
}

fn joined(words: impl IntoIterator<Item = String>) -> String {
    words
        .into_iter()
        .map(|word| crate::init::stack::shell_word(&word))
        .collect::<Vec<_>>()
        .join(" ")
}
