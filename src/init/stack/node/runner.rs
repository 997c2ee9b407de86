//! Node's test runners: how a script starts each, and the flags that it needs.

use crate::conventions::{AVA, BUN, JEST, KnownRunner, MOCHA, NODE_TEST, PLAYWRIGHT, UVU, VITEST};
use crate::init::project::ProjectFolder;
use crate::init::stack::RunDetail;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NodeRunner {
    Jest,
    Vitest,
    Mocha,
    Ava,
    Uvu,
    Playwright,
    /// `node --test`.
    BuiltIn,
    /// `bun test`.
    Bun,
    /// tape and tap, whose usual output names every test.
    AsItIs,
    /// A program of the package's own, whose output has no known form.
    HomeMade,
}

/// The runners that are a program and a package of their own: the package, and the command.
pub(super) const PACKAGED: [(NodeRunner, &str, &str); 6] = [
    (NodeRunner::Vitest, "vitest", "vitest"),
    (NodeRunner::Jest, "jest", "jest"),
    (NodeRunner::Mocha, "mocha", "mocha"),
    (NodeRunner::Ava, "ava", "ava"),
    (NodeRunner::Uvu, "uvu", "uvu"),
    (NodeRunner::Playwright, "@playwright/test", "playwright test"),
];

impl NodeRunner {
    /// The runner that a command's `words` start, and the place of its first argument.
    pub(super) fn started_by(words: &[String]) -> Option<(Self, usize)> {
        let names: Vec<_> = words.iter().map(|word| program(word)).collect();
        let after = |command: &str| {
            let wanted: Vec<_> = command.split(' ').collect();
            Some(names.windows(wanted.len()).position(|it| it == wanted)? + wanted.len())
        };
        let packaged = PACKAGED.iter().filter_map(|(it, _, command)| Some((*it, after(command)?)));
        let others = [
            (Self::Jest, "react-scripts test"),
            (Self::Jest, "craco test"),
            (Self::Bun, "bun test"),
            (Self::BuiltIn, "--test"),
            (Self::AsItIs, "tape"),
            (Self::AsItIs, "tap"),
        ];
        packaged
            .min_by_key(|(_, at)| *at)
            .or_else(|| others.iter().find_map(|(it, command)| Some((*it, after(command)?))))
    }

    /// What makes it run once and name every test. `shares_report`: several runs would overwrite
    /// one `$PROOFGATE_REPORT`.
    pub(super) fn flags(self, shares_report: bool) -> &'static [&'static str] {
        match self {
            Self::Jest => &["--ci", "--verbose", "--reporters=default"],
            Self::Vitest if shares_report => &["--run", "--reporter=verbose"],
            Self::Vitest => &[
                "--run",
                "--reporter=default",
                "--reporter=junit",
                "--outputFile.junit=\"$PROOFGATE_REPORT\"",
            ],
            Self::Mocha => &["--reporter tap", "--forbid-only", "--no-bail"],
            Self::Ava => &["--tap"],
            Self::Bun => &["--reporter=junit", "--reporter-outfile=\"$PROOFGATE_REPORT\""],
            Self::Playwright => &["--forbid-only", "--reporter=dot,junit"],
            Self::Uvu | Self::BuiltIn | Self::AsItIs | Self::HomeMade => &[],
        }
    }

    /// Flags that watch, stop early, write snapshots, leave out tests or send the results elsewhere.
    #[rustfmt::skip]
    pub(super) fn unwanted_flags(self) -> Vec<&'static str> {
        let own: &[&str] = match self {
            Self::Jest => &[
                "--watch", "--watchAll", "--bail", "-b", "--updateSnapshot", "-u", "--shard", "--json",
            ],
            Self::Vitest => &["--watch", "-w", "--ui", "--bail", "--update", "-u", "--shard", "--outputFile"],
            Self::Mocha => &["--watch", "-w", "--bail", "-b", "-R"],
            Self::Ava => &["--watch", "-w", "--fail-fast", "--update-snapshots", "-u", "-t"],
            Self::Uvu => &["--bail", "-b"],
            Self::Playwright => &[
                "--ui", "--headed", "--max-failures", "-x", "--update-snapshots", "-u", "--shard",
            ],
            Self::BuiltIn => &["--watch", "--test-only", "--test-shard", "--test-update-snapshots"],
            Self::Bun => &["--watch", "--bail", "--only", "--update-snapshots", "-u"],
            Self::AsItIs | Self::HomeMade => &[],
        };
        [own, self.known().map_or(&[], |runner| runner.choosing_flags)].concat()
    }

    /// What comes before its command. Playwright has no flag for the report's path.
    pub(super) fn preamble(self) -> &'static str {
        match self {
            Self::Playwright => "export PLAYWRIGHT_JUNIT_OUTPUT_FILE=\"$PROOFGATE_REPORT\" && ",
            _ => "",
        }
    }

    pub(super) fn variables(self) -> &'static [(&'static str, &'static str)] {
        match self {
            // Otherwise each browser's run of a test has the same name, and a retry leaves no mark.
            Self::Playwright => &[
                ("CI", "true"),
                ("PLAYWRIGHT_JUNIT_INCLUDE_PROJECT_IN_TEST_NAME", "1"),
                ("PLAYWRIGHT_JUNIT_INCLUDE_RETRIES", "1"),
            ],
            _ => &[("CI", "true")],
        }
    }

    pub(super) fn shows(self) -> RunDetail {
        match self {
            Self::Uvu => RunDetail::Counts,
            Self::HomeMade => RunDetail::ExitStatus,
            _ => RunDetail::Names,
        }
    }

    /// Whether several runs of it can name their tests without a report.
    pub(super) fn names_tests_on_the_console(self) -> bool {
        !matches!(self, Self::Bun | Self::Playwright | Self::Uvu)
    }

    /// What stands before the files of a `focus`. `None` if it cannot be given them.
    pub(super) fn before_files(self, project: &ProjectFolder) -> Option<&'static str> {
        match self {
            Self::Jest => Some(" --runTestsByPath"),
            Self::Mocha if has_mocha_spec(project) => None,
            Self::Mocha | Self::Vitest | Self::BuiltIn | Self::Bun | Self::Playwright => Some(""),
            // AVA puts the file in a test's name only when it runs several.
            Self::Ava | Self::Uvu | Self::AsItIs | Self::HomeMade => None,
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
            Self::Uvu => Some(&UVU),
            Self::Playwright => Some(&PLAYWRIGHT),
            Self::Bun => Some(&BUN),
            Self::BuiltIn => Some(&NODE_TEST),
            Self::AsItIs | Self::HomeMade => None,
        }
    }
}

/// `mocha` for `node_modules/mocha/bin/_mocha.js`.
fn program(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word).trim_start_matches('_');
    name.trim_end_matches(".js").trim_end_matches(".mjs")
}

/// Whether mocha's settings name files, which it runs beside any that it is given.
fn has_mocha_spec(project: &ProjectFolder) -> bool {
    let sets_spec = |file: &str| project.text(file).replace(['"', '\'', ' '], "").contains("spec:");
    !project.manifest("package.json")["mocha"]["spec"].is_null()
        || project.matching(&[".mocharc.*"]).into_iter().any(sets_spec)
}
