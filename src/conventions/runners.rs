//! One row for each test runner. How its output is read is in `results`.

use std::collections::HashMap;
use std::sync::LazyLock;

type Words = &'static [&'static str];

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct KnownRunner {
    /// Each is a program, then the argument that makes it run tests, if it needs one.
    pub(crate) commands: Words,
    /// Of the source files that it runs.
    pub(crate) extensions: Words,
    /// As `protect` spells them: a file of its own, or `FILE#KEY` for its part of a shared one.
    pub(crate) settings: Words,
    /// The variables from which it takes more flags.
    pub(crate) variables: Words,
    /// Flags that choose tests by earlier runs or by git. Its settings may have keys of these names.
    pub(crate) choosing_flags: Words,
    /// Flags whose value is code that it loads beside the tests.
    pub(crate) loading_flags: Words,
    /// The same for keys of its settings.
    pub(crate) loading_keys: Words,
}

const PLAIN: KnownRunner = KnownRunner {
    commands: &[],
    extensions: &[],
    settings: &[],
    variables: &[],
    choosing_flags: &[],
    loading_flags: &[],
    loading_keys: &[],
};

/// What every runner on Node has from Node itself.
const ON_NODE: KnownRunner = KnownRunner {
    extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
    variables: &["NODE_OPTIONS"],
    loading_flags: &["--require", "-r", "--import", "--loader", "--experimental-loader"],
    ..PLAIN
};

#[rustfmt::skip]
pub(crate) const PYTEST: KnownRunner = KnownRunner {
    commands: &["pytest", "py.test"],
    extensions: &["py"],
    settings: &[
        "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml",
        "pyproject.toml#tool.pytest", "setup.cfg#tool:pytest", "tox.ini#pytest",
    ],
    variables: &["PYTEST_ADDOPTS", "PYTEST_PLUGINS"],
    choosing_flags: &[
        "--lf", "--last-failed", "--sw", "--stepwise", "--sw-skip", "--stepwise-skip", "--picked",
        "--testmon", "--testmon-forceselect", "--testmon-nocollect",
    ],
    loading_flags: &["-p", "PYTEST_PLUGINS"],
    loading_keys: &["pytest_plugins"],
};

pub(crate) const UNITTEST: KnownRunner =
    KnownRunner { commands: &["unittest"], extensions: &["py"], ..PLAIN };

#[rustfmt::skip]
pub(crate) const JEST: KnownRunner = KnownRunner {
    commands: &["jest"],
    settings: &["package.json#jest", "jest.config.*"],
    choosing_flags: &[
        "--onlyChanged", "-o", "--onlyFailures", "-f", "--changedSince", "--lastCommit",
        "--changedFilesWithAncestor", "--findRelatedTests",
    ],
    loading_flags: &["--setupFiles", "--setupFilesAfterEnv", "--globalSetup", "--testEnvironment", "--env"],
    loading_keys: &[
        "setupFiles", "setupFilesAfterEnv", "globalSetup", "globalTeardown", "testEnvironment",
        "snapshotSerializers", "snapshotResolver", "testRunner", "testSequencer", "runner",
        "resolver", "transform", "reporters", "preset",
    ],
    ..ON_NODE
};

#[rustfmt::skip]
pub(crate) const VITEST: KnownRunner = KnownRunner {
    commands: &["vitest"],
    settings: &["vitest.config.*", "vitest.workspace.*", "vite.config.*"],
    choosing_flags: &["--changed"],
    loading_flags: &["--environment"],
    loading_keys: &["setupFiles", "globalSetup", "environment", "snapshotSerializers", "runner", "reporters"],
    ..ON_NODE
};

pub(crate) const MOCHA: KnownRunner = KnownRunner {
    commands: &["mocha"],
    settings: &["package.json#mocha", ".mocharc.*"],
    variables: &["NODE_OPTIONS", "MOCHA_OPTIONS"],
    loading_flags: &["--require", "-r", "--file", "--import", "--loader"],
    loading_keys: &["require", "file", "import", "loader"],
    ..ON_NODE
};

pub(crate) const AVA: KnownRunner = KnownRunner {
    commands: &["ava"],
    settings: &["package.json#ava", "ava.config.*"],
    loading_keys: &["require"],
    ..ON_NODE
};

pub(crate) const NODE_TEST: KnownRunner = KnownRunner {
    commands: &["node --test"],
    choosing_flags: &["--test-rerun-failures"],
    loading_flags: &["--require", "-r", "--import", "--loader", "--test-global-setup"],
    ..ON_NODE
};

pub(crate) const BUN: KnownRunner = KnownRunner {
    commands: &["bun test"],
    settings: &["bunfig.toml#test"],
    choosing_flags: &["--changed"],
    loading_flags: &["--preload", "--require", "-r"],
    loading_keys: &["preload"],
    ..ON_NODE
};

pub(crate) const DENO: KnownRunner = KnownRunner {
    commands: &["deno test"],
    settings: &["deno.json#test"],
    loading_flags: &["--preload", "--import"],
    ..ON_NODE
};

const JASMINE: KnownRunner = KnownRunner {
    commands: &["jasmine"],
    settings: &["jasmine.json"],
    loading_flags: &["--require", "--helper"],
    loading_keys: &["requires", "helpers"],
    ..ON_NODE
};

pub(crate) const UVU: KnownRunner = KnownRunner { commands: &["uvu"], ..ON_NODE };

pub(crate) const PLAYWRIGHT: KnownRunner = KnownRunner {
    commands: &["playwright test"],
    settings: &["playwright.config.*"],
    choosing_flags: &["--last-failed", "--only-changed"],
    loading_keys: &["globalSetup", "globalTeardown"],
    ..ON_NODE
};

#[rustfmt::skip]
pub(crate) const CARGO_TEST: KnownRunner = KnownRunner {
    commands: &["cargo test"],
    extensions: &["rs"],
    settings: &[
        "Cargo.toml#test", "Cargo.toml#lib.test", "Cargo.toml#lib.doctest", "Cargo.toml#lib.harness",
        "Cargo.toml#package.autotests",
    ],
    ..PLAIN
};

pub(crate) const NEXTEST: KnownRunner = KnownRunner {
    commands: &["cargo nextest"],
    extensions: &["rs"],
    settings: &["nextest.toml"],
    choosing_flags: &["--rerun"],
    ..PLAIN
};

pub(crate) const GO_TEST: KnownRunner =
    KnownRunner { commands: &["go test"], extensions: &["go"], ..PLAIN };

pub(crate) const DOTNET_TEST: KnownRunner =
    KnownRunner { commands: &["dotnet test"], extensions: &["cs", "fs", "vb"], ..PLAIN };

pub(crate) const RSPEC: KnownRunner = KnownRunner {
    commands: &["rspec"],
    extensions: &["rb"],
    settings: &[".rspec"],
    variables: &["SPEC_OPTS"],
    choosing_flags: &["--only-failures", "--next-failure"],
    loading_flags: &["--require", "-r"],
    ..PLAIN
};

const CTEST: KnownRunner =
    KnownRunner { commands: &["ctest"], choosing_flags: &["--rerun-failed"], ..PLAIN };

/// Those of which no more is known than that they run tests.
#[rustfmt::skip]
const OTHERS: KnownRunner = KnownRunner {
    commands: &[
        "nose2", "nosetests", "doctest", "tox", "nox", "tap", "phpunit", "pest", "bats", "prove",
        "gotestsum", "ginkgo", "behave", "swift test", "mix test", "zig test", "dart test",
        "flutter test", "bazel test", "bazelisk test", "sbt test", "stack test", "cabal test",
        "lein test", "rake test", "rails test", "composer test", "meson test", "forge test",
        "hatch test", "ng test", "dune test", "manage.py test", "django test",
    ],
    // Of mix, and of the tools that run a workspace's scripts.
    choosing_flags: &["--failed", "--stale", "--affected", "--since"],
    ..PLAIN
};

#[rustfmt::skip]
pub(crate) const RUNNERS: [&KnownRunner; 19] = [
    &PYTEST, &UNITTEST, &JEST, &VITEST, &MOCHA, &AVA, &NODE_TEST, &BUN, &DENO, &JASMINE, &PLAYWRIGHT,
    &UVU, &CARGO_TEST, &NEXTEST, &GO_TEST, &DOTNET_TEST, &RSPEC, &CTEST, &OTHERS,
];

impl KnownRunner {
    /// The runner that `program` is, given `arguments`.
    pub(crate) fn started_by(program: &str, arguments: &[&str]) -> Option<&'static Self> {
        RUNNERS.into_iter().find(|runner| {
            runner.commands.iter().any(|command| match command.split_once(' ') {
                Some((name, needed)) => name == program && arguments.contains(&needed),
                None => *command == program,
            })
        })
    }

    /// `go` for `go test`.
    pub(crate) fn programs(&self) -> impl Iterator<Item = &'static str> {
        self.commands.iter().filter_map(|command| command.split(' ').next())
    }

    pub(crate) fn runs(&self, path: &str) -> bool {
        path.rsplit_once('.').is_some_and(|(_, extension)| self.extensions.contains(&extension))
    }
}

/// One runner's settings in one file.
#[derive(Clone, Copy)]
pub(crate) struct SettingsFile {
    pub(crate) runner: &'static KnownRunner,
    /// A dotted key or an INI section. `None` if all of the file is the runner's.
    pub(crate) key: Option<&'static str>,
}

impl SettingsFile {
    /// The settings that a file at `path` may hold. A `package.json` serves several runners.
    pub(crate) fn at(path: &str) -> Vec<Self> {
        // It is asked of every file of a tree, so names are looked up and not tried in turn.
        static BY_STEM: LazyLock<HashMap<&str, Vec<(&str, SettingsFile)>>> = LazyLock::new(|| {
            let mut by_stem = HashMap::<_, Vec<_>>::new();
            for runner in RUNNERS {
                for entry in runner.settings {
                    let (name, key) = entry
                        .split_once('#')
                        .map_or((*entry, None), |(name, key)| (name, Some(key)));
                    by_stem
                        .entry(stem(name))
                        .or_default()
                        .push((name, SettingsFile { runner, key }));
                }
            }
            by_stem
        });
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_named = |pattern: &str| match pattern.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name == pattern,
        };
        let alike = BY_STEM.get(stem(name)).into_iter().flatten();
        alike.filter(|(pattern, _)| is_named(pattern)).map(|(_, settings)| *settings).collect()
    }
}

/// `jest` for `jest.config.js`, and `mocharc` for `.mocharc.yml`.
fn stem(name: &str) -> &str {
    name.split('.').find(|part| !part.is_empty()).unwrap_or_default()
}
