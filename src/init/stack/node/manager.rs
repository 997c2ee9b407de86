//! Node's package managers: how each runs a script and installs dependencies.

use serde_json::Value;

use crate::init::project::ProjectFolder;
use crate::init::stack::{shell_word, strings};
use crate::syntax::shell::Script;
use crate::syntax::yaml;

/// Node 25 and later come without Corepack, and older ones with a Yarn that is in its way.
const ENABLE_COREPACK: [&str; 2] = ["npm install --global --force corepack", "corepack enable"];

/// Each manager with the files of a project that uses it, and those that its install leaves.
const SIGNS: [(Manager, &[&str], &[&str]); 5] = [
    (Manager::Pnpm, &["pnpm-lock.yaml", "pnpm-workspace.yaml"], &["node_modules/.modules.yaml"]),
    (Manager::Yarn, &[".yarnrc.yml"], &["node_modules/.yarn-state.yml", ".pnp.cjs"]),
    (Manager::YarnClassic, &["yarn.lock"], &["node_modules/.yarn-integrity"]),
    (Manager::Bun, &["bun.lock", "bun.lockb", "bunfig.toml"], &[]),
    (Manager::Npm, &["package-lock.json"], &["node_modules/.package-lock.json"]),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manager {
    Npm,
    Pnpm,
    YarnClassic,
    Yarn,
    Bun,
}

impl Manager {
    pub(super) fn of(project: &ProjectFolder, package: &Value) -> Self {
        let has = |files: &[&str]| files.iter().any(|file| project.has(file));
        let in_use: Vec<_> = SIGNS.iter().filter(|(_, files, _)| has(files)).collect();
        // A project that changed its manager often keeps the old lock file.
        let installed = in_use.iter().find(|(.., records)| has(records));
        let found = installed.or(in_use.first()).map(|(manager, ..)| *manager);
        Self::declared(project, package).or(found).unwrap_or(Self::Npm)
    }

    fn declared(project: &ProjectFolder, package: &Value) -> Option<Self> {
        let engine = &package["devEngines"]["packageManager"]["name"];
        let declared = package["packageManager"].as_str().or(engine.as_str())?;
        match declared.split_once('@').unwrap_or((declared, "1.")) {
            ("npm", _) => Some(Self::Npm),
            ("pnpm", _) => Some(Self::Pnpm),
            ("bun", _) => Some(Self::Bun),
            ("yarn", version) if version.starts_with("1.") && !project.has(".yarnrc.yml") => {
                Some(Self::YarnClassic)
            }
            ("yarn", _) => Some(Self::Yarn),
            _ => None,
        }
    }

    pub(super) fn run(self, script: &str, flags: &str) -> String {
        let run = format!("run {}", shell_word(script));
        let short = if script == "test" { script } else { &run };
        match self {
            Self::Npm if flags.is_empty() => format!("npm {short}"),
            Self::Npm => format!("npm {short} --{flags}"),
            // pnpm 9 takes the flags after a bare `test` for its own.
            Self::Pnpm => format!("pnpm {run}{flags}"),
            Self::YarnClassic | Self::Yarn => format!("yarn {short}{flags}"),
            Self::Bun => format!("bun {run}{flags}"),
        }
    }

    /// Runs a part of a script, with the package's programs on PATH as the script has them.
    pub(super) fn inline(self, command: &str) -> String {
        let script = Script::read(command);
        let is_simple = script.is_chain && script.commands.len() == 1;
        let program = command.split(' ').next().unwrap_or_default();
        match self {
            Self::Yarn => format!("yarn exec \"{}\"", command.replace('"', "\\\"")),
            _ if is_simple && ["node", "npm", "npx", "pnpm", "yarn", "bun"].contains(&program) => {
                command.to_owned()
            }
            _ if is_simple => format!("PATH=\"$PWD/node_modules/.bin:$PATH\" {command}"),
            _ => format!("(PATH=\"$PWD/node_modules/.bin:$PATH\"; {command})"),
        }
    }

    /// Runs `script` in one package after another, so that their output is not mixed.
    pub(super) fn run_everywhere(self, script: &str, flags: &str) -> String {
        match self {
            // Yarn 1 cannot pass over a package that lacks the script, and Bun prefixes each line.
            Self::Npm | Self::YarnClassic | Self::Bun => {
                let separator = if flags.is_empty() { "" } else { " --" };
                format!("{} --workspaces --if-present{separator}{flags}", Self::Npm.run(script, ""))
            }
            Self::Pnpm => {
                format!("pnpm --recursive --workspace-concurrency=1 --no-bail run {script}{flags}")
            }
            Self::Yarn => {
                format!(
                    "yarn workspaces foreach --all --topological --exclude . run {script}{flags}"
                )
            }
        }
    }

    pub(super) fn execute(self) -> &'static str {
        match self {
            Self::Npm => "npx --no-install",
            Self::Pnpm => "pnpm exec",
            Self::YarnClassic | Self::Yarn => "yarn run",
            Self::Bun => "bun run",
        }
    }

    /// The commands that bring the manager and the dependencies to a CI machine.
    pub(super) fn install(self, project: &ProjectFolder, package: &Value) -> Vec<String> {
        let manager = match self {
            Self::Npm | Self::Bun => Vec::new(),
            // Corepack would choose the latest, which refuses an older lock file.
            Self::Pnpm if package["packageManager"].is_null() => {
                // The first line is enough, of a file that may have megabytes.
                let lock = project.text("pnpm-lock.yaml");
                let start = yaml::to_json(lock.lines().next().unwrap_or_default());
                // It is a number until format 6, and then a string.
                let format = start["lockfileVersion"].to_string();
                let version = match format.trim_matches('"').split('.').next() {
                    Some("5") => 7,
                    Some("6") => 8,
                    _ => 10,
                };
                vec![format!("npm install --global pnpm@{version}")]
            }
            Self::Pnpm | Self::YarnClassic | Self::Yarn => strings(&ENABLE_COREPACK),
        };
        let dependencies = match self {
            Self::Npm if project.has("package-lock.json") => "npm ci",
            Self::Npm => "npm install --no-package-lock",
            Self::Pnpm => "pnpm install --frozen-lockfile",
            Self::YarnClassic => "yarn install --frozen-lockfile",
            Self::Yarn => "yarn install --immutable",
            Self::Bun => "bun install --frozen-lockfile",
        };
        [manager, strings(&[dependencies])].concat()
    }

    /// The command that makes copied dependencies fit another manifest, and the lock file that it reads.
    /// `npm ci` would leave none at all if it failed.
    pub(super) fn reinstall(self) -> (&'static str, &'static str) {
        match self {
            Self::Npm => ("npm install --no-save --no-audit --prefer-offline", "package-lock.json"),
            Self::Pnpm => {
                ("CI=true pnpm install --frozen-lockfile --prefer-offline", "pnpm-lock.yaml")
            }
            Self::YarnClassic => ("yarn install --frozen-lockfile --prefer-offline", "yarn.lock"),
            Self::Yarn => ("yarn install --immutable", "yarn.lock"),
            Self::Bun => ("bun install --no-save", "bun.lock"),
        }
    }
}
