//! What the test runners are told on one side of a change: by their settings, and by each node's
//! command, its variables and the scripts that it starts.
//!
//! Settings may be code, so all of it is read as words and never evaluated.

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use serde_json::Value;

use super::imports::{ModuleName, Modules, module_of};
use super::runner_settings::part_of;
use super::side_files::{SideFiles, folder_of, joined, name_of};
use crate::conventions::{KnownRunner, PYTEST, RUNNERS, Role, SettingsFile};
use crate::plan::{Node, parse_settings};
use crate::workspace::TreePath;

const PACKAGE_TOOLS: [&str; 9] =
    ["npm", "pnpm", "yarn", "bun", "turbo", "nx", "lerna", "run-s", "npm-run-all"];
/// Words with which a package tool runs the scripts of other packages.
#[rustfmt::skip]
const FOR_EACH_PACKAGE: [&str; 12] = [
    "-r", "--recursive", "--filter", "-F", "--workspaces", "--workspace", "-w", "-ws", "workspaces", "turbo", "nx", "lerna",
];
/// Programs that take their commands from a file.
const RECIPE_FILES: [(&str, &str); 5] = [
    ("make", "Makefile"),
    ("just", "justfile"),
    ("task", "Taskfile.yml"),
    ("tox", "tox.ini"),
    ("nox", "noxfile.py"),
];

pub(crate) struct RunnerOptions<'a> {
    files: &'a SideFiles<'a>,
    settings: Vec<SettingsText>,
    /// Each package's folder, and its `scripts`.
    scripts: OnceLock<Vec<(&'a str, Value)>>,
}

/// One runner's part of a settings file.
struct SettingsText {
    runner: &'static KnownRunner,
    folder: String,
    text: String,
}

/// One program with its arguments.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CommandWords {
    folder: String,
    words: Vec<String>,
}

/// One start of a test runner.
#[derive(Clone)]
pub(super) struct RunnerCall {
    pub(super) runner: &'static KnownRunner,
    pub(super) folder: String,
    pub(super) arguments: Vec<String>,
}

impl RunnerCall {
    pub(super) fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|word| is_flag(word, flag))
    }

    pub(super) fn values_of(&self, flags: &[&str]) -> impl Iterator<Item = &str> {
        values_of_flags(&self.arguments, flags).collect::<Vec<_>>().into_iter()
    }
}

/// A word by which a runner is told to load code, such as `./setup.ts` or `support.plugin`.
struct LoadedName {
    runner: &'static KnownRunner,
    folder: String,
    word: String,
}

impl<'a> RunnerOptions<'a> {
    pub(crate) fn read(files: &'a SideFiles<'a>) -> Self {
        let mut settings = Vec::new();
        for path in files.paths() {
            let parts = SettingsFile::at(path);
            if parts.is_empty() || !is_own(path) {
                continue;
            }
            let text = files.text(path);
            for SettingsFile { runner, key } in parts {
                if !runner.choosing_flags.is_empty() || !runner.loading_keys.is_empty() {
                    let text = key.map_or(text.clone(), |key| text_of_part(path, &text, key));
                    settings.push(SettingsText { runner, folder: folder_of(path).into(), text });
                }
            }
        }
        Self { files, settings, scripts: OnceLock::new() }
    }

    /// Whether the node may run only the tests that an earlier run or git points at.
    pub(crate) fn chooses_tests(&self, node: &Node) -> bool {
        let commands = self.commands_of(node);
        let named = self.named_settings(&commands);
        let mut settings = self.settings.iter().chain(named.iter().map(|(_, settings)| settings));
        commands.iter().any(CommandWords::chooses_tests)
            || settings.any(SettingsText::chooses_tests)
    }

    /// The files that the runners of `nodes` are told to load. `conftest.py` can name some too, and
    /// is read `with_conftests`.
    pub(super) fn loaded_files(&self, nodes: &[&Node], with_conftests: bool) -> HashSet<&'a str> {
        let commands: BTreeSet<_> = nodes.iter().flat_map(|node| self.commands_of(node)).collect();
        let (named_files, mut more): (Vec<_>, Vec<_>) =
            self.named_settings(&commands).into_iter().unzip();
        if with_conftests {
            let conftests = self.files.paths().filter(|path| name_of(path) == "conftest.py");
            more.extend(conftests.map(|path| SettingsText {
                runner: &PYTEST,
                folder: folder_of(path).to_owned(),
                text: self.files.text(path),
            }));
        }
        let mut names: Vec<_> = commands.iter().flat_map(CommandWords::loaded_names).collect();
        names.extend(self.settings.iter().chain(&more).flat_map(SettingsText::loaded_names));

        let mut loaded: HashSet<_> = named_files.into_iter().collect();
        loaded.retain(|path| SettingsFile::at(path).is_empty());
        let may_be_named = |path: &&str| names.iter().any(|name| name.runner.runs(path));
        let modules = Modules::of(self.files.paths().filter(may_be_named));
        loaded.extend(names.iter().flat_map(|name| name.files(&modules, self.files)));
        loaded
    }

    /// The runners that the node starts. `None` if there is none, or it is not known where they run or on what.
    pub(super) fn runner_calls(&self, node: &Node) -> Option<Vec<RunnerCall>> {
        let commands = self.commands_of(node);
        let mentions =
            |words: &[&str]| commands.iter().any(|it| words.iter().any(|word| it.mentions(word)));
        let is_recursive = commands.iter().any(|it| {
            it.runner().is_none() && FOR_EACH_PACKAGE.iter().any(|word| it.mentions(word))
        });
        let in_force = commands.iter().filter(|it| is_recursive || it.folder == node.cwd.as_str());
        let call = |command: &CommandWords| {
            let (runner, arguments) = command.runner()?;
            Some(RunnerCall {
                runner,
                folder: joined("", &command.folder),
                arguments: arguments.to_vec(),
            })
        };
        let calls: Vec<_> = in_force.filter_map(call).collect();
        let is_elsewhere = mentions(&["cd", "--prefix", "--cwd", "--directory", "-C"]);
        (!calls.is_empty() && !is_elsewhere && !self.chooses_tests(node)).then_some(calls)
    }

    /// The words of each command that the node leads to.
    pub(super) fn command_lines(&self, node: &Node) -> Vec<String> {
        self.commands_of(node).iter().map(|command| command.words.join(" ")).collect()
    }

    /// The node's command and variables, and the scripts and recipes that they lead to.
    fn commands_of(&self, node: &Node) -> BTreeSet<CommandWords> {
        let (cwd, environment) = (node.cwd.as_str(), node.env.environment());
        let mut pending = vec![(cwd.to_owned(), node.positive.clone())];
        for name in RUNNERS.iter().flat_map(|runner| runner.variables) {
            if let Some(value) = environment.get(name) {
                pending.push((cwd.to_owned(), format!("{name}={}", value.display())));
            }
        }
        let (mut commands, mut seen) = (BTreeSet::new(), HashSet::new());
        while let Some((folder, text)) = pending.pop() {
            for line in text.replace("\\\n", " ").split([';', '&', '|', '\n']) {
                let words = words(line).map(str::to_owned).collect();
                let command = CommandWords { folder: folder.clone(), words };
                let started = self.started_by(&command).into_iter();
                pending.extend(started.filter(|script| seen.insert(script.clone())));
                commands.insert(command);
            }
        }
        commands
    }

    /// The folder and the text of each script that `command` may start.
    fn started_by(&self, command: &CommandWords) -> Vec<(String, String)> {
        let recipes = RECIPE_FILES.iter().filter(|(program, _)| command.mentions(program));
        let is_script = |word: &&str| word.ends_with(".sh") || !name_of(word).contains('.');
        let scripts = command.words.iter().map(String::as_str).filter(is_script);
        let files = recipes.map(|(_, file)| *file).chain(scripts);
        let mut started: Vec<_> = files
            .filter_map(|file| self.files.get(&joined(&command.folder, file)))
            .map(|path| (command.folder.clone(), self.files.text(path)))
            .collect();
        if PACKAGE_TOOLS.iter().any(|tool| command.mentions(tool)) {
            // Those of every package: `pnpm -r test` runs them all.
            for (folder, scripts) in self.scripts() {
                let named = command.words.iter().filter_map(|word| scripts[word].as_str());
                started.extend(named.map(|script| ((*folder).to_owned(), script.to_owned())));
            }
        }
        started
    }

    fn scripts(&self) -> &[(&'a str, Value)] {
        let scripts_in = |path: &'a str| {
            let package: Value = serde_json::from_str(&self.files.text(path)).ok()?;
            Some((folder_of(path), package.get("scripts")?.clone()))
        };
        let is_package = |path: &&str| name_of(path) == "package.json" && is_own(path);
        self.scripts
            .get_or_init(|| self.files.paths().filter(is_package).filter_map(scripts_in).collect())
    }

    /// The files that `commands` give their runners as settings, as in `jest --config ci/unit.js`.
    fn named_settings(&self, commands: &BTreeSet<CommandWords>) -> Vec<(&'a str, SettingsText)> {
        let mut named = Vec::new();
        for command in commands {
            let Some((runner, arguments)) = command.runner() else { continue };
            let values = values_of_flags(arguments, &["-c", "--config"]);
            for path in values.filter_map(|it| self.files.get(&joined(&command.folder, it))) {
                let (folder, text) = (folder_of(path).to_owned(), self.files.text(path));
                named.push((path, SettingsText { runner, folder, text }));
            }
        }
        named
    }
}

impl CommandWords {
    fn mentions(&self, program: &str) -> bool {
        self.words.iter().any(|word| name_of(word) == program)
    }

    /// The last runner that it names, and what follows: `tox -- pytest -q` ends in pytest.
    fn runner(&self) -> Option<(&'static KnownRunner, &[String])> {
        let words: Vec<_> = self.words.iter().map(String::as_str).collect();
        (0..words.len()).rev().find_map(|at| {
            let runner = KnownRunner::started_by(name_of(words[at]), &words[at + 1..])?;
            Some((runner, &self.words[at + 1..]))
        })
    }

    /// A short flag means too many things, as in `mkdir -p`, unless the runner is named beside it.
    fn flags_for(&self, runner: &KnownRunner, flags: &[&'static str]) -> Vec<&'static str> {
        let mut names = runner.programs().chain(runner.variables.iter().copied());
        let is_named = names.any(|name| self.mentions(name));
        flags.iter().copied().filter(|flag| is_named || flag.starts_with("--")).collect()
    }

    fn chooses_tests(&self) -> bool {
        let passes_flags_on = PACKAGE_TOOLS.iter().any(|tool| self.mentions(tool));
        let has_flag_of = |runner: &&KnownRunner| {
            let flags = match passes_flags_on {
                true => runner.choosing_flags.to_vec(),
                false => self.flags_for(runner, runner.choosing_flags),
            };
            self.words.iter().any(|word| flags.iter().any(|flag| is_flag(word, flag)))
        };
        // As in `pytest $(git diff --name-only)`.
        let asks_git = self.mentions("git") && (self.mentions("diff") || self.mentions("status"));
        asks_git || RUNNERS.iter().any(has_flag_of)
    }

    fn loaded_names(&self) -> Vec<LoadedName> {
        let name = |runner, word: &str| LoadedName {
            runner,
            folder: self.folder.clone(),
            word: word.to_owned(),
        };
        let mut names = Vec::new();
        for runner in RUNNERS {
            let flags = self.flags_for(runner, runner.loading_flags);
            names.extend(values_of_flags(&self.words, &flags).map(|word| name(runner, word)));
        }
        // `mocha checks/fee.js` names a file of tests, and `pytest --doctest-modules shop.py` does not.
        if let Some((runner, arguments)) = self.runner()
            && !self.words.iter().any(|word| word.contains("doctest") || word == "related")
        {
            let may_take_a_value = |word: &str| word.starts_with("--") && word != "--test";
            for (at, word) in arguments.iter().enumerate() {
                if runner.runs(word) && (at == 0 || !may_take_a_value(&arguments[at - 1])) {
                    names.push(name(runner, word));
                }
            }
        }
        names
    }
}

impl SettingsText {
    fn chooses_tests(&self) -> bool {
        let is_set = |key| values_of_key(&self.text, key).any(|value| value.trim() != "false");
        self.runner.choosing_flags.iter().any(|flag| {
            words(&self.text).any(|word| is_flag(word, flag))
                || flag.strip_prefix("--").is_some_and(is_set)
        })
    }

    fn loaded_names(&self) -> Vec<LoadedName> {
        let all: Vec<_> = words(&self.text).map(str::to_owned).collect();
        let mut found: Vec<_> = values_of_flags(&all, self.runner.loading_flags).collect();
        let values = self.runner.loading_keys.iter().flat_map(|it| values_of_key(&self.text, it));
        for word in values.flat_map(words) {
            // `testEnvironment: "node"` names no file, but `pytest_plugins = "support"` does.
            if word.contains(['/', '.']) || self.runner == &PYTEST {
                found.push(word);
            }
            // `setupFiles: [...shared]`, after `const shared = ["./setup.ts"]`.
            let of_variable = values_of_key(&self.text, word.trim_start_matches('.'));
            found.extend(of_variable.flat_map(words).filter(|word| word.contains(['/', '.'])));
        }
        let name = |word: &str| LoadedName {
            runner: self.runner,
            folder: self.folder.clone(),
            word: word.to_owned(),
        };
        found.into_iter().map(name).collect()
    }
}

impl LoadedName {
    fn files<'a>(&self, modules: &Modules<'a>, files: &SideFiles) -> Vec<&'a str> {
        let word = self.word.trim_start_matches("<rootDir>").trim_start_matches("$PWD");
        let is_dotted = self.runner.runs(".py") && !word.ends_with(".py");
        let word = if is_dotted { word.replace('.', "/") } else { word.to_owned() };
        let find = |name: ModuleName| {
            let mut found = modules.find(&name, files);
            found.retain(|path| self.runner.runs(path) && !path.ends_with(".go"));
            found
        };
        let beside = find(ModuleName::Exact(module_of(&joined(&self.folder, &word)).to_owned()));
        // The path may start elsewhere, by `rootDir` or `PYTHONPATH`. Then only one file may fit.
        let elsewhere = find(ModuleName::Ending(module_of(&joined("", &word)).to_owned()));
        let is_a_path = is_dotted || self.runner.runs(&word) || self.word.starts_with(['.', '<']);
        if beside.is_empty() && elsewhere.len() == 1 && is_a_path { elsewhere } else { beside }
    }
}

/// Settings among fixtures or other people's code are not read by this project's runners.
pub(super) fn is_own(path: &str) -> bool {
    !matches!(Role::by_folders(path), Role::TestData | Role::Vendored)
}

/// The part at `key` of a shared file, or all of a file that does not parse.
fn text_of_part(path: &str, text: &str, key: &str) -> String {
    if !text.contains(key.rsplit('.').next().unwrap_or(key)) {
        return String::new();
    }
    match TreePath::parse(path).and_then(|path| parse_settings(&path, text.as_bytes())) {
        Some(settings) => {
            part_of(&settings, key).to_string().replace("\\n", " ").replace("\\t", " ")
        }
        None => text.to_owned(),
    }
}

/// Flags, paths and names, without the quotes and signs around them.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_inside = |it: char| it.is_alphanumeric() || "_-./@:$<>~*".contains(it);
    text.split(move |it| !is_inside(it)).filter(|word| !word.is_empty())
}

/// Runners take `--only-changed` for `--onlyChanged`.
fn is_flag(word: &str, flag: &str) -> bool {
    let letters = |text: &str| text.replace('-', "").to_ascii_lowercase();
    word == flag
        || word.starts_with("--") && flag.starts_with("--") && letters(word) == letters(flag)
}

fn values_of_flags<'w>(words: &'w [String], flags: &[&str]) -> impl Iterator<Item = &'w str> {
    let given = words.windows(2).filter(|pair| flags.iter().any(|flag| is_flag(&pair[0], flag)));
    given.map(|pair| pair[1].as_str())
}

/// What follows each `key:` or `key =` in JavaScript, JSON, YAML, TOML or Python.
fn values_of_key<'t>(text: &'t str, key: &str) -> impl Iterator<Item = &'t str> {
    text.match_indices(key).filter_map(move |(start, key)| {
        if key.is_empty() || text[..start].ends_with(|it: char| it.is_alphanumeric() || it == '_') {
            return None;
        }
        let after = text[start + key.len()..].trim_start_matches(['"', '\'', ' ', '+']);
        Some(first_value(after.strip_prefix([':', '='])?.trim_start()))
    })
}

/// `["a", "b"]` of `["a", "b"], other: 1`, or the lines of a YAML list.
fn first_value(text: &str) -> &str {
    if text.starts_with("- ") {
        let items = text.split_inclusive('\n').take_while(|it| it.trim_start().starts_with("- "));
        return &text[..items.map(str::len).sum()];
    }
    let mut depth = 0_usize;
    for (at, sign) in text.char_indices() {
        match sign {
            '[' | '(' | '{' => depth += 1,
            ']' | ')' | '}' | ',' | ';' | '\n' if depth == 0 => return &text[..at],
            ']' | ')' | '}' => depth -= 1,
            _ => {}
        }
    }
    text
}
