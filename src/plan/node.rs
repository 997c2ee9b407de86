//! One claim, with the plan's defaults applied.

use std::ffi::OsString;
use std::time::Duration;

use serde::Serialize;

use super::file::{NodeFile, PlanFile, RedFile};
use super::values::{OneOrMany, Switch};
use super::{Env, Gate, Id, NodeId, Period, RelativePath, Shell, Tests, UnitFiles};
use crate::digest::Digest;
use crate::process::Environment;
use crate::workspace::{Globs, TreePath};

const DEFAULT_TIMEOUT: Period = Period(Duration::from_secs(5 * 60));
const DEFAULT_OUTPUT_LIMIT: u64 = 64 << 20;

/// The keys whose change makes an earlier verdict worthless. Stored states hold their digest.
const CONTRACT_KEYS: [&str; 16] = [
    "evidence",
    "positive",
    "negative",
    "negative_exit",
    "tests",
    "red",
    "focus",
    "split",
    "dependencies",
    "cwd",
    "shell",
    "env",
    "silent",
    "isolate",
    "write_scopes",
    "gate",
];
const CONTRACT_DEFAULTS: [&str; 3] = ["shell", "env", "isolate"];

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub(crate) id: NodeId,
    pub(crate) evidence: String,
    /// A node from a v6 or v7 document, which has no commands.
    pub(crate) exempt: bool,
    pub(crate) positive: String,
    pub(crate) negative: Option<Negative>,
    pub(crate) tests: Option<Tests>,
    pub(crate) red: Option<Red>,
    /// Runs only the test files in `$PROOFGATE_TESTS`: paths from `cwd`, with a space between two.
    pub(crate) focus: Option<String>,
    pub(crate) split: bool,
    /// Present if this stands for one shard's part of the plan's node.
    pub(crate) part: Option<Part>,
    /// Sorted and distinct.
    pub(crate) dependencies: Vec<NodeId>,
    pub(crate) timeout: Period,
    pub(crate) output_limit: u64,
    pub(crate) cwd: RelativePath,
    pub(crate) shell: Shell,
    pub(crate) env: Env,
    pub(crate) silent: bool,
    pub(crate) isolate: bool,
    pub(crate) tools: Vec<String>,
    pub(crate) paths: Globs,
    pub(crate) files: Option<UnitFiles>,
    pub(crate) title: Option<String>,
    pub(crate) stage: Option<Id>,
    pub(crate) write_scopes: Vec<RelativePath>,
    pub(crate) requirement_ids: Vec<Id>,
    pub(crate) gate: Option<Gate>,
    /// The digest of what decides the node's verdict, as it is written.
    pub(crate) contract: Digest,
}

/// The test files that one shard runs of a node, as `$PROOFGATE_TESTS` holds them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Part {
    pub(crate) head: String,
    /// Those of the base.
    pub(crate) before: String,
    /// The first part has every test file that the change touches.
    pub(crate) is_first: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Negative {
    pub(crate) command: String,
    pub(crate) holds_on: HoldsOn,
}

#[derive(Debug, Clone)]
pub(crate) enum HoldsOn {
    Statuses(Vec<u8>),
    /// Coordinator's rule.
    AnyFailure,
}

#[derive(Debug, Clone)]
pub(crate) struct Red {
    pub(crate) without: Without,
    pub(crate) expect: Option<String>,
}

/// How to get the project without the change.
#[derive(Debug, Clone)]
pub(crate) enum Without {
    /// The base with the head's `keep` files, to prove one fix.
    Fix { keep: Globs },
    /// The same, as a standing report on every change.
    EachChange { keep: Globs },
    /// The head after this command.
    Break { command: String },
}

impl Node {
    /// A node of a Coordinator document. Without `commands`, a positive and a negative, it is exempt.
    pub(crate) fn of_document(
        id: NodeId,
        evidence: &str,
        commands: Option<(&str, &str)>,
        dependencies: Vec<NodeId>,
    ) -> Self {
        let file =
            NodeFile { evidence: Some(evidence.to_owned()), dependencies, ..NodeFile::default() };
        Self {
            exempt: commands.is_none(),
            positive: commands.map(|(positive, _)| positive.to_owned()).unwrap_or_default(),
            negative: commands.map(|(_, negative)| Negative {
                command: negative.to_owned(),
                holds_on: HoldsOn::AnyFailure,
            }),
            contract: Digest::of_json(&(evidence, commands)),
            ..Self::resolve(id, file, &PlanFile::default(), &serde_json::Value::Null)
        }
    }

    /// A node that runs the tests which a claim cites, as `exec` does.
    pub(crate) fn of_citation(
        id: NodeId,
        argv: &[OsString],
        cwd: RelativePath,
        timeout: Period,
    ) -> Self {
        let words: Vec<_> = argv.iter().map(|word| word.to_string_lossy()).collect();
        let file = NodeFile {
            positive: shlex::try_join(words.iter().map(AsRef::as_ref)).ok(),
            tests: Some(Switch::Plain(true)),
            env: Env { inherit: Some(true), ..Env::default() },
            timeout: Some(timeout),
            cwd,
            ..NodeFile::default()
        };
        Self::resolve(id, file, &PlanFile::default(), &serde_json::Value::Null)
    }

    /// The node that runs only `part`, in which its runner has `listed_tests`. `min` and
    /// `must_pass` hold of all the parts together.
    pub(crate) fn of_part(&self, part: Part, listed_tests: usize) -> Self {
        let of_part = |rule: Tests| Tests {
            min: 0,
            must_pass: Vec::new(),
            listed_in_part: Some(listed_tests),
            ..rule
        };
        Self {
            positive: self.focus.clone().unwrap_or_default(),
            tests: self.tests.clone().map(of_part),
            part: Some(part),
            ..self.clone()
        }
    }

    /// Whether it is a part that has none of the changed test files.
    pub(crate) fn is_a_later_part(&self) -> bool {
        self.part.as_ref().is_some_and(|part| !part.is_first)
    }

    /// The files that its `red` takes for the tests.
    pub(crate) fn kept_files(&self) -> Option<&Globs> {
        match &self.red.as_ref()?.without {
            Without::Fix { keep } | Without::EachChange { keep } => Some(keep),
            Without::Break { .. } => None,
        }
    }

    pub(super) fn resolve(
        id: NodeId,
        mut file: NodeFile,
        defaults: &PlanFile,
        written: &serde_json::Value,
    ) -> Self {
        let tests = match file.tests {
            Some(Switch::Options(tests)) => {
                Some(Tests { compare: tests.compare || tests.allow_old_failures, ..tests })
            }
            Some(Switch::Plain(on)) => on.then(Tests::default),
            None => (file.red.is_some() && file.negative.is_none()).then(Tests::default),
        };
        let holds_on = HoldsOn::Statuses(match file.negative_exit {
            None => vec![1],
            Some(OneOrMany::One(status)) => vec![status],
            Some(OneOrMany::Many(statuses)) => statuses,
        });
        file.dependencies.sort();
        file.dependencies.dedup();
        Self {
            contract: contract_digest(written, &id),
            id,
            evidence: file.evidence.unwrap_or_default(),
            exempt: false,
            positive: file.positive.unwrap_or_default(),
            negative: file.negative.map(|command| Negative { command, holds_on }),
            tests,
            red: file.red.map(Red::from),
            focus: file.focus,
            split: file.split,
            part: None,
            dependencies: file.dependencies,
            timeout: file.timeout.or(defaults.timeout).unwrap_or(DEFAULT_TIMEOUT),
            output_limit: file
                .output_limit
                .or(defaults.output_limit)
                .map_or(DEFAULT_OUTPUT_LIMIT, |size| size.0),
            cwd: file.cwd,
            shell: file.shell.or_else(|| defaults.shell.clone()).unwrap_or_default(),
            env: file.env.over(&defaults.env),
            silent: file.silent,
            isolate: file.isolate.unwrap_or(defaults.isolate),
            tools: file.tools,
            paths: file.paths,
            files: file.files,
            title: file.title,
            stage: file.stage,
            write_scopes: file.write_scopes,
            requirement_ids: file.requirement_ids,
            gate: file.gate,
        }
    }

    pub(crate) fn retries(&self) -> u8 {
        self.tests.as_ref().map_or(0, |tests| tests.retries)
    }

    /// Whether its verdict may depend on what the change is.
    pub(crate) fn reads_the_change(&self) -> bool {
        self.needs_base() || self.retries() > 0
    }

    /// Whether its tests are listed beside the base's.
    pub(crate) fn compares_tests(&self) -> bool {
        self.protects_its_tests() || self.reports_each_change()
    }

    /// Whether a test of it that is gone or newly skipped is a protected change.
    pub(crate) fn protects_its_tests(&self) -> bool {
        self.tests.as_ref().is_some_and(|tests| tests.compare)
    }

    /// Whether `path` is among its `paths` or, without any, below its `cwd`.
    pub(crate) fn has_in_its_part(&self, path: &TreePath) -> bool {
        if self.paths.is_empty() {
            path.as_path().starts_with(self.cwd.as_str())
        } else {
            self.paths.matches(path)
        }
    }

    pub(crate) fn reports_each_change(&self) -> bool {
        self.red.as_ref().is_some_and(|red| matches!(red.without, Without::EachChange { .. }))
    }

    /// Whether proving it involves the base.
    pub(crate) fn needs_base(&self) -> bool {
        self.protects_its_tests()
            || self.red.as_ref().is_some_and(|red| !matches!(red.without, Without::Break { .. }))
    }
}

impl From<RedFile> for Red {
    fn from(file: RedFile) -> Self {
        let without = match file.break_command {
            Some(command) => Without::Break { command },
            None if file.each_change => Without::EachChange { keep: file.keep },
            None => Without::Fix { keep: file.keep },
        };
        Self { without, expect: file.expect }
    }
}

impl Env {
    fn over(self, defaults: &Self) -> Self {
        Self {
            pass: defaults.pass.iter().cloned().chain(self.pass).collect(),
            set: defaults.set.clone().into_iter().chain(self.set).collect(),
            inherit: self.inherit.or(defaults.inherit),
        }
    }

    pub(crate) fn inherits(&self) -> bool {
        self.inherit == Some(true)
    }

    pub(crate) fn environment(&self) -> Environment {
        let mut environment = if self.inherits() {
            Environment::inherited()
        } else {
            Environment::allowlist(&self.pass)
        };
        self.set.iter().for_each(|(name, value)| environment.set(name, value));
        environment
    }
}

/// Whether there are `names`, and `$PROOFGATE_TESTS` can hold them unquoted.
pub(crate) fn fits_a_focus(names: &[impl AsRef<str>]) -> bool {
    /// So many bytes fit in one variable, with room to spare.
    const MAX_BYTES: usize = 64 * 1024;
    let is_one_plain_word = |name: &str| {
        !name.starts_with('-') && name.chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c))
    };
    !names.is_empty()
        && names.iter().all(|name| is_one_plain_word(name.as_ref()))
        && names.iter().map(|name| name.as_ref().len() + 1).sum::<usize>() <= MAX_BYTES
}

fn contract_digest(plan: &serde_json::Value, id: &NodeId) -> Digest {
    fn pick<'a>(table: &'a serde_json::Value, keys: &[&'a str]) -> impl Serialize {
        keys.iter()
            .filter_map(|key| Some((*key, table.get(key)?)))
            .collect::<std::collections::BTreeMap<_, _>>()
    }
    Digest::of_json(&(
        pick(&plan["node"][id.as_str()], &CONTRACT_KEYS),
        pick(plan, &CONTRACT_DEFAULTS),
    ))
}
