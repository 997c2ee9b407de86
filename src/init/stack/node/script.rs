//! A package's test script, taken apart into the builds, test runs and checks that it chains.

use serde_json::Value;

use super::call::RunnerCall;
use super::coverage::{self, CoverageFlags};
use super::manager::Manager;
use super::playwright;
use super::runner::NodeRunner;
use crate::init::project::ProjectFolder;
use crate::init::stack::shell_word;
use crate::syntax::shell::Script;

/// Scripts that call one another more deeply than this probably do so in a circle.
const DEEPEST: usize = 4;
#[rustfmt::skip]
const CHECKERS: [&str; 15] = [
    "lint", "eslint", "oxlint", "stylelint", "standard", "xo", "biome", "prettier", "typecheck", "types",
    "typescript", "tsd", "noEmit", "flow", "check",
];
/// Words in the names of scripts that run the same tests in another way.
const VARIANTS: [&str; 9] =
    ["watch", "update", "debug", "ui", "cov", "coverage", "ci", "travis", "report"];

/// One way to run tests, which becomes a node.
pub(super) struct TestCommand {
    pub(super) runner: NodeRunner,
    /// The folder of the workspace's package that it runs in: empty, or ending in a slash.
    pub(super) member: String,
    pub(super) whole: String,
    pub(super) focused: Option<String>,
    /// The paths and globs of its tests, if it names any.
    pub(super) places: Vec<String>,
}

impl TestCommand {
    /// `start` makes a command of the flags for `call`.
    pub(super) fn new(
        call: &RunnerCall,
        project: &ProjectFolder,
        start: impl Fn(&str) -> String,
    ) -> Self {
        let CoverageFlags { whole, focused } = coverage::flags(call, project);
        let tests = Self {
            runner: call.runner,
            member: String::new(),
            whole: start(&(whole + &call.flags(false))),
            focused: call.focus_flags(project, false).map(|flags| start(&(focused + &flags))),
            places: call.places(),
        };
        tests.after(call.runner.preamble())
    }

    /// Whether it may run tests in `folder`. `node --test "scripts/**/*.test.ts"` runs none in `web`.
    pub(super) fn may_reach(&self, folder: &str) -> bool {
        let folder = format!("{folder}/");
        let reaches = |place: &String| {
            let fixed = place.split(['*', '?', '[', '{', '$']).next().unwrap_or_default();
            let fixed = fixed.trim_start_matches(['.', '/']);
            folder.starts_with(fixed) || fixed.starts_with(&folder)
        };
        self.places.is_empty() || self.places.iter().any(reaches)
    }

    /// `steps` are empty, or end in ` && `.
    pub(super) fn after(self, steps: &str) -> Self {
        let focused = self.focused.map(|focused| format!("{steps}{focused}"));
        Self { whole: format!("{steps}{}", self.whole), focused, ..self }
    }
}

/// What a package's scripts ask for.
#[derive(Default)]
pub(super) struct ScriptedWork {
    pub(super) tests: Vec<TestCommand>,
    /// Each lint or type check: its name and its command.
    pub(super) checks: Vec<(String, String)>,
    pub(super) left_out: Vec<String>,
    /// The commands that come before the tests, each followed by ` && `.
    pub(super) build: String,
    /// The only runner of the `test` script, if that is run whole with flags for it.
    pub(super) whole: Option<RunnerCall>,
    /// Whether it runs the tests of a workspace's packages.
    pub(super) tests_members: bool,
}

/// One command of a chain.
struct ScriptLink {
    /// The script that it calls, and the further arguments.
    call: Option<(String, String)>,
    /// The command, or that script's text with those arguments.
    text: String,
}

pub(super) struct PackageScripts<'a> {
    pub(super) project: &'a ProjectFolder,
    pub(super) scripts: &'a Value,
    pub(super) manager: Manager,
}

impl PackageScripts<'_> {
    pub(super) fn work(&self) -> ScriptedWork {
        let mut called = vec!["test".to_owned()];
        let links = self.chain("test", "", 0, &mut called);
        let runs = |link: &&ScriptLink| link.runner().is_some() || link.tests_members();
        let own = ScriptLink::calling("test", "", self.text("test"));
        let mut work = ScriptedWork::default();
        match links.iter().rposition(|link| runs(&link)) {
            _ if own.can_stay_whole()
                && links.iter().filter(runs).count() <= 1
                && !self.ends_in_a_call() =>
            {
                work.tests.extend(self.test_command(&own, ""));
                work.whole = RunnerCall::ending(&own.text);
            }
            Some(last) => {
                for (at, link) in links.iter().enumerate() {
                    self.add(link, at < last, &mut work);
                }
            }
            None => {
                if let Some(script) = test_script(self.scripts) {
                    work.left_out.push(format!("the `test` script, `{script}`"));
                }
                if let Some(link) = self.likely_script() {
                    called.extend(link.call.iter().map(|(name, _)| name.clone()));
                    work.tests.extend(self.test_command(&link, ""));
                }
            }
        }
        let has_playwright = work.tests.iter().any(|it| it.runner == NodeRunner::Playwright);
        if !has_playwright
            && let Some(link) = self.playwright_script()
            && (work.tests.is_empty() || playwright::can_run(self.project))
        {
            called.extend(link.call.iter().map(|(name, _)| name.clone()));
            work.tests.extend(self.test_command(&link, ""));
            work.whole = None;
        }
        let is_another_suite = |name: &&str| {
            (name.starts_with("test") || name.contains("e2e"))
                && !is_variant(name)
                && !called.iter().any(|it| it == name)
                && !work.whole.as_ref().is_some_and(|call| self.only_filters(name, call))
        };
        let others: Vec<_> = self.names().filter(is_another_suite).collect();
        work.left_out.extend(others.iter().map(|name| format!("the script `{name}`")));
        work
    }

    /// Whether the script `name` runs a part of the tests that the `test` script's `call` runs.
    fn only_filters(&self, name: &str, call: &RunnerCall) -> bool {
        let is_a_path = |word: &str| {
            !word.starts_with('-')
                && word.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c))
        };
        let added = self.text(name).strip_prefix(&format!("{} ", self.text("test")));
        matches!(call.runner, NodeRunner::Jest | NodeRunner::Vitest)
            && !call.chooses_files()
            && added.is_some_and(|added| added.split_whitespace().all(is_a_path))
    }

    fn add(&self, link: &ScriptLink, precedes_tests: bool, work: &mut ScriptedWork) {
        let command = self.command(link, "");
        if link.tests_members() {
            work.tests_members = true;
        } else if let Some(tests) = self.test_command(link, &work.build) {
            work.tests.push(tests);
        } else if let Some(name) = link.check_name() {
            work.checks.push((name, format!("{}{command}", work.build)));
        } else if precedes_tests {
            work.build += &format!("{command} && ");
        } else {
            let shown = if link.call.is_some() { &command } else { &link.text };
            work.left_out.push(format!("`{shown}`, of the `test` script"));
        }
    }

    /// The commands that running the script `name` comes to. It adds to the scripts that were `called`.
    fn chain(
        &self,
        name: &str,
        arguments: &str,
        depth: usize,
        called: &mut Vec<String>,
    ) -> Vec<ScriptLink> {
        let mut links = Vec::new();
        let main = format!("{}{arguments}", self.text(name));
        for text in [self.text(&format!("pre{name}")), &main, self.text(&format!("post{name}"))] {
            for link in commands(text).iter().flat_map(|it| self.links_of(it)) {
                let (Some((inner, arguments)), ..DEEPEST) = (&link.call, depth) else {
                    links.push(link);
                    continue;
                };
                called.push(inner.clone());
                let within = self.chain(inner, arguments, depth + 1, called);
                let runs = within.iter().filter(|it| it.runner().is_some() || it.tests_members());
                match (runs.count(), link.can_stay_whole()) {
                    (0, _) | (1, true) => links.push(link),
                    _ => links.extend(within),
                }
            }
        }
        links
    }

    /// A command, as the scripts that it calls if it calls any.
    fn links_of(&self, command: &str) -> Vec<ScriptLink> {
        let inline = ScriptLink { call: None, text: command.to_owned() };
        let script = Script::read(command);
        if script.commands.len() != 1 {
            return vec![inline];
        }
        let words = script.last_words().iter().map(String::as_str);
        let words: Vec<_> = words.filter(|it| !["-s", "--silent"].contains(it)).collect();
        let call =
            |name: &str, arguments: &str| ScriptLink::calling(name, arguments, self.text(name));
        let links = match words[..] {
            _ if inline.tests_members() => Vec::new(),
            ["npm-run-all" | "run-s" | "run-p", ref patterns @ ..] => {
                let named = |pattern: &&str| {
                    let pattern = (*pattern).to_owned();
                    self.names().filter(move |name| match pattern.split_once('*') {
                        Some((start, _)) => name.starts_with(start),
                        None => *name == pattern,
                    })
                };
                patterns.iter().flat_map(named).map(|name| call(name, "")).collect()
            }
            ["npm" | "pnpm" | "yarn" | "bun", "run" | "run-script", name, ref rest @ ..]
            | ["node", "--run", name, ref rest @ ..]
            | ["npm" | "pnpm" | "yarn", name, ref rest @ ..]
                if !self.text(name).is_empty() && matches!(rest, [] | ["--", ..]) =>
            {
                let arguments = rest.iter().skip(1).map(|it| format!(" {}", shell_word(it)));
                vec![call(name, &arguments.collect::<String>())]
            }
            _ => Vec::new(),
        };
        if links.is_empty() { vec![inline] } else { links }
    }

    /// Flags would then go to the package manager, though the script that it calls is named for a runner.
    fn ends_in_a_call(&self) -> bool {
        let script = Script::read(self.text("test"));
        let last = script.commands.last().map(|command| command.text()).unwrap_or_default();
        self.links_of(&last).iter().any(|link| link.call.is_some())
    }

    /// For a package whose `test` script leads to no known runner.
    fn likely_script(&self) -> Option<ScriptLink> {
        let is_likely = |name: &&str| {
            (name.contains("test") || name.contains("unit"))
                && !is_variant(name)
                && !name.contains("e2e")
        };
        let mentioned = self.text("test").split([' ', '"', '\'']);
        let names = mentioned.chain(["test:unit"]).chain(self.names().filter(is_likely));
        names
            .map(|name| ScriptLink::calling(name, "", self.text(name)))
            .find(|it| it.runner().is_some_and(|runner| runner != NodeRunner::Playwright))
    }

    /// Of the scripts that start Playwright the shortest, since the others choose some of its tests.
    fn playwright_script(&self) -> Option<ScriptLink> {
        let links = self.names().map(|name| ScriptLink::calling(name, "", self.text(name)));
        links
            .filter(|link| link.runner() == Some(NodeRunner::Playwright))
            .min_by_key(|link| link.text.len())
    }

    fn test_command(&self, link: &ScriptLink, build: &str) -> Option<TestCommand> {
        let call = RunnerCall::ending(&link.text)?;
        // A script that is run by its text loses those that its manager would run around it.
        let stands_alone = link.call.iter().all(|(name, _)| {
            ["pre", "post"].iter().all(|when| self.text(&format!("{when}{name}")).is_empty())
        });
        let mut rewritten = call.rewritten.clone();
        if stands_alone || rewritten.is_some() {
            let text = rewritten.as_deref().unwrap_or(&link.text);
            rewritten = coverage::wrapped(text, &call, self.project).or(rewritten);
        }
        let mut tests = TestCommand::new(&call, self.project, |flags| match &rewritten {
            Some(text) => self.manager.inline(&format!("{text}{flags}")),
            None => self.command(link, flags),
        });
        if starts(&Script::read(&link.text), &["cd"]) {
            tests.focused = None;
        }
        Some(tests.after(build))
    }

    fn command(&self, link: &ScriptLink, flags: &str) -> String {
        match &link.call {
            Some((name, arguments)) => self.manager.run(name, &format!("{arguments}{flags}")),
            None => self.manager.inline(&format!("{}{flags}", link.text)),
        }
    }

    fn text(&self, name: &str) -> &str {
        self.scripts[name].as_str().unwrap_or_default()
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.scripts.as_object().into_iter().flatten().map(|(name, _)| name.as_str())
    }
}

impl ScriptLink {
    fn calling(name: &str, arguments: &str, text: &str) -> Self {
        Self {
            call: Some((name.to_owned(), arguments.to_owned())),
            text: format!("{text}{arguments}"),
        }
    }

    fn runner(&self) -> Option<NodeRunner> {
        RunnerCall::ending(&self.text).map(|call| call.runner)
    }

    /// Whether it ends in a runner, none of whose arguments must go.
    fn can_stay_whole(&self) -> bool {
        RunnerCall::ending(&self.text).is_some_and(|call| call.rewritten.is_none())
    }

    fn tests_members(&self) -> bool {
        let spreaders = [
            "-r",
            "--recursive",
            "--filter",
            "-ws",
            "--workspaces",
            "workspaces",
            "lerna",
            "turbo",
            "nx",
        ];
        let script = Script::read(&self.text);
        let has = |wanted: &[&str]| {
            let words = script.commands.iter().flat_map(|command| &command.words);
            words.flat_map(|word| word.split('=')).any(|word| wanted.contains(&word))
        };
        self.runner().is_none() && has(&spreaders) && has(&["test"])
    }

    /// The name of its node, if it is a lint or type check that alters no file.
    fn check_name(&self) -> Option<String> {
        if self.text.contains("--fix") || self.text.contains("--write") {
            return None;
        }
        let checker = |text| words(text).find(|word| CHECKERS.contains(word));
        match &self.call {
            Some((name, _)) => checker(name).or(checker(&self.text)).map(|_| name.clone()),
            None => checker(&self.text).map(|word| word.replace("noEmit", "types")),
        }
    }
}

/// The parts of a script that can run alone.
fn commands(text: &str) -> Vec<String> {
    let script = Script::read(text);
    // Such commands depend on one another through the shell, so they stay together.
    if !script.is_chain || starts(&script, &["cd", "export", ".", "source", "set"]) {
        return vec![text.to_owned()];
    }
    script.commands.iter().map(|command| command.text()).collect()
}

fn starts(script: &Script, programs: &[&str]) -> bool {
    let mut first_words = script.commands.iter().filter_map(|command| command.words.first());
    first_words.any(|word| programs.contains(&word.as_str()))
}

/// `None` also for the one that `npm init` writes.
pub(in crate::init::stack) fn test_script(scripts: &Value) -> Option<&str> {
    scripts["test"].as_str().filter(|script| !script.is_empty() && !script.contains("exit 1"))
}

fn is_variant(name: &str) -> bool {
    words(name).any(|word| VARIANTS.contains(&word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}
