//! Node's test runners: how a script starts each, and the flags that it needs.

use crate::conventions::{AVA, BUN, JEST, KnownRunner, MOCHA, NODE_TEST, VITEST};
use crate::init::project::ProjectFolder;
use crate::init::stack::FOCUSED_FILES;

/// Options whose value is the next word. After any other option, a word may be a path of tests.
const VALUED_OPTIONS: [&str; 16] = [
    "--config",
    "--env",
    "--environment",
    "--import",
    "--loader",
    "--maxWorkers",
    "--reporter",
    "--require",
    "--test-reporter",
    "--testTimeout",
    "--timeout",
    "--ui",
    "-R",
    "-c",
    "-r",
    "-t",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NodeRunner {
    Jest,
    Vitest,
    Mocha,
    Ava,
    /// `node --test`.
    BuiltIn,
    /// `bun test`.
    Bun,
    /// tape and tap, whose usual output names every test.
    AsItIs,
}

impl NodeRunner {
    /// Those that are a program, and a package, of their own.
    pub(super) fn programs() -> impl Iterator<Item = (&'static str, Self)> {
        let runners = [Self::Vitest, Self::Jest, Self::Mocha, Self::Ava].into_iter();
        runners.filter_map(|runner| Some((runner.known()?.programs().next()?, runner)))
    }

    /// The runner that `script` ends in, which is the command that gets any further arguments, and
    /// the arguments that the script gives it.
    pub(super) fn ending(script: &str) -> Option<(Self, Vec<String>)> {
        let words = shlex::split(script.rsplit(['&', ';', '|']).next()?)?;
        let position = |wanted: &str| words.iter().position(|word| word == wanted);
        let named = words.iter().enumerate().find_map(|(at, word)| Some((Self::named(word)?, at)));
        let (runner, at) = named
            .or_else(|| Some((Self::Jest, position("react-scripts").and(position("test"))?)))
            .or_else(|| {
                Some((
                    Self::Bun,
                    position("bun").map(|at| at + 1).filter(|at| position("test") == Some(*at))?,
                ))
            })
            .or_else(|| Some((Self::BuiltIn, position("--test")?)))
            .or_else(|| Some((Self::AsItIs, position("tape").or(position("tap"))?)))?;
        Some((runner, words[at + 1..].to_vec()))
    }

    fn named(path: &str) -> Option<Self> {
        let program = path.rsplit('/').next()?.trim_start_matches('_').trim_end_matches(".js");
        Self::programs().find(|(name, _)| *name == program).map(|(_, runner)| runner)
    }

    /// The flags with which it runs only the files of a `focus`, after a script's `arguments`.
    pub(super) fn focus_flags(
        self,
        project: &ProjectFolder,
        arguments: &[String],
    ) -> Option<String> {
        if self.may_choose_files(arguments) {
            return None;
        }
        let by_path = match self {
            Self::Jest => " --runTestsByPath",
            Self::Mocha if has_mocha_spec(project) => return None,
            Self::Mocha | Self::Vitest | Self::BuiltIn | Self::Bun => "",
            // AVA puts the file in a test's name only when it runs several.
            Self::Ava | Self::AsItIs => return None,
        };
        Some(format!("{}{by_path} {FOCUSED_FILES}", self.flags(false)))
    }

    /// Further paths would add to those that `arguments` hold, not replace them.
    fn may_choose_files(self, arguments: &[String]) -> bool {
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if VALUED_OPTIONS.contains(&word) {
                words.next();
                continue;
            }
            let is_operand = !word.starts_with('-') && (self, word) != (Self::Vitest, "run");
            if is_operand || word.starts_with("--spec") || word.starts_with("--testPathPattern") {
                return true;
            }
        }
        false
    }

    /// `shares_report`: several runs would overwrite one `$PROOFGATE_REPORT`.
    pub(super) fn flags(self, shares_report: bool) -> &'static str {
        match self {
            Self::Jest => " --ci --verbose --reporters=default",
            Self::Vitest if shares_report => " --run --reporter=verbose",
            Self::Vitest => {
                " --run --reporter=default --reporter=junit --outputFile.junit=\"$PROOFGATE_REPORT\""
            }
            Self::Mocha => " --reporter tap --forbid-only --no-bail",
            Self::Ava => " --tap",
            Self::Bun => " --reporter=junit --reporter-outfile=\"$PROOFGATE_REPORT\"",
            Self::BuiltIn | Self::AsItIs => "",
        }
    }

    pub(super) fn settings(self) -> &'static [&'static str] {
        self.known().map_or(&[], |runner| runner.settings)
    }

    fn known(self) -> Option<&'static KnownRunner> {
        match self {
            Self::Jest => Some(&JEST),
            Self::Vitest => Some(&VITEST),
            Self::Mocha => Some(&MOCHA),
            Self::Ava => Some(&AVA),
            Self::Bun => Some(&BUN),
            Self::BuiltIn => Some(&NODE_TEST),
            Self::AsItIs => None,
        }
    }
}

/// Whether mocha's settings name files, which it runs beside any that it is given.
fn has_mocha_spec(project: &ProjectFolder) -> bool {
    let sets_spec = |file: &str| project.text(file).replace(['"', '\'', ' '], "").contains("spec:");
    !project.manifest("package.json")["mocha"]["spec"].is_null()
        || project.matching(&[".mocharc.*"]).into_iter().any(sets_spec)
}
