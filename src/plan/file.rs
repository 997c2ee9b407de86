//! The plan as it is written. The doc comments here become the JSON Schema's descriptions.

use std::collections::BTreeMap;
use std::num::NonZero;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::exclusions::Exclusions;
use super::trust::{CertificateRules, Trust, Waiver};
use super::values::{OneOrMany, Switch};
use super::{Id, NodeId, Period, Protect, RelativePath, Shell, Size};
use crate::review::FindingCode;
use crate::workspace::Globs;

/// What must be proved.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "proofgate plan", !default)]
pub(crate) struct PlanFile {
    /// The JSON Schema that an editor should check this file against.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// The claims, by id.
    pub(super) node: BTreeMap<NodeId, NodeFile>,
    /// How long each command may run; "5m" if absent.
    pub(super) timeout: Option<Period>,
    /// How much each command may print; "64MiB" if absent.
    pub(super) output_limit: Option<Size>,
    /// What runs each command; /bin/sh if absent.
    pub(super) shell: Option<Shell>,
    /// The variables that each command gets beyond the allowlist.
    pub(super) env: Env,
    /// Whether commands run in Linux namespaces.
    pub(super) isolate: bool,
    /// How many nodes may run at once; 1 if absent.
    pub(super) jobs: Option<NonZero<usize>>,
    /// What changes merge into; "auto" if absent.
    pub(super) base: Option<String>,
    /// Files, and keys as `FILE#dotted.key`, that a change may touch only with a reviewer's consent.
    pub(super) protect: Protect,
    /// Files that the proofs may write to.
    pub(super) may_change: Globs,
    pub(super) scratch: ScratchSettings,
    pub(super) hook: Hook,
    pub(super) review: Option<ReviewPolicy>,
    /// What the work must achieve, by id. Nodes name them in `requirement_ids`.
    pub(super) requirement: BTreeMap<Id, Requirement>,
    pub(super) trust: Trust,
    pub(super) certificate: CertificateRules,
    pub(super) waiver: Vec<Waiver>,
}

/// One claim: a sentence, a positive proof and at least one of `negative`, `tests` and `red`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Node", !default, extend("required" = ["evidence", "positive"]))]
pub(super) struct NodeFile {
    /// What the node proves, in a sentence.
    pub(super) evidence: Option<String>,
    /// A command that exits 0 when the claim is true.
    pub(super) positive: Option<String>,
    /// A command that looks for the failure, and exits 1 when it finds none.
    pub(super) negative: Option<String>,
    /// The statuses with which `negative` holds; 1 if absent.
    pub(super) negative_exit: Option<OneOrMany<u8>>,
    /// The positive's own test results must show that tests ran and none failed.
    pub(super) tests: Option<Switch<Tests>>,
    pub(super) red: Option<RedFile>,
    /// A command that runs only the test files in `$PROOFGATE_TESTS`, and names each test as `positive` does.
    pub(super) focus: Option<String>,
    /// `--shard I/N` divides the node's test files, through `focus`.
    pub(super) split: bool,
    /// Nodes that must be proved first.
    pub(super) dependencies: Vec<NodeId>,
    pub(super) timeout: Option<Period>,
    pub(super) output_limit: Option<Size>,
    /// The folder that the commands run in; the root if absent.
    pub(super) cwd: RelativePath,
    pub(super) shell: Option<Shell>,
    /// Added to the plan's `env`.
    pub(super) env: Env,
    /// The positive succeeds without printing anything.
    pub(super) silent: bool,
    pub(super) isolate: Option<bool>,
    /// Programs whose content `--reuse` compares.
    pub(super) tools: Vec<String>,
    /// The files that concern this node, for `--affected`.
    pub(super) paths: Globs,
    pub(super) files: Option<UnitFiles>,
    pub(super) title: Option<String>,
    pub(super) stage: Option<Id>,
    /// Files and folders that must change between `start` and `complete`.
    pub(super) write_scopes: Vec<RelativePath>,
    pub(super) requirement_ids: Vec<Id>,
    pub(super) gate: Option<Gate>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tests {
    /// The fewest tests that must pass.
    pub(crate) min: usize,
    /// Tests that must run and pass.
    pub(crate) must_pass: Vec<String>,
    /// Run the suite on the base too, to find regressions and vanished tests.
    pub(crate) compare: bool,
    /// Fail only on tests that do not fail on the base. Implies `compare`.
    pub(crate) allow_old_failures: bool,
    /// Tests that neither refute nor count as red.
    pub(crate) flaky: Vec<String>,
    /// How often a failed run is repeated, to tell a flaky test from a broken one.
    #[serde(skip_serializing_if = "is_zero")]
    pub(crate) retries: u8,
    /// Set for one part of a split node, which need pass no test: the fewest that it must report.
    #[serde(skip)]
    pub(crate) listed_in_part: Option<usize>,
}

/// The positive must fail without the change.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Red", !default)]
pub(super) struct RedFile {
    /// The head's files to lay over the base: usually the tests.
    pub(super) keep: Globs,
    /// Report on every change that touches `keep`, instead of proving one fix.
    pub(super) each_change: bool,
    /// A command that undoes the change in a copy of the head.
    #[serde(rename = "break")]
    pub(super) break_command: Option<String>,
    /// Text that the failing output must hold.
    pub(super) expect: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Env {
    /// Variables to pass on. A name may end in `*`.
    pub(crate) pass: Vec<String>,
    /// Variables to set. Values are not expanded.
    pub(crate) set: BTreeMap<String, String>,
    /// Pass on the whole environment.
    pub(crate) inherit: Option<bool>,
}

/// How to make a copy of the project ready to run in.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ScratchSettings {
    /// Ignored paths to copy in although they look built or are large, such as `target`.
    pub(crate) copy: Globs,
    /// How to install dependencies there, when its manifests are not those that the copied ones fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) install: Option<Reinstall>,
    /// A command to run there first.
    pub(crate) setup: Option<String>,
    /// Whether commands in a copy see it at the root's own path too, where the kernel allows; true if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) overlay: Option<bool>,
    /// Whether a copy has links to your `node_modules` and Python environment, and no files of its own; true if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) share: Option<bool>,
    /// More paths that a run in a copy may write, such as `~/.cache/shop`. `/` turns confinement off.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) writable: Vec<String>,
    /// Whether altered code may connect to servers that it did not start.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) network: bool,
}

/// A command that installs dependencies into a copy, and the files that name them.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reinstall {
    /// The command. If it fails, the copy goes on with the dependencies that it has.
    pub(crate) run: String,
    /// The manifests and lock files whose change calls for it.
    pub(crate) when: Globs,
}

/// What becomes of the findings about a change's tests.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Review", !default)]
pub(crate) struct ReviewPolicy {
    /// The findings that need a reviewer's approval, as protected changes do. The rest are warnings.
    pub(crate) approve: Vec<FindingCode>,
    /// The findings that are not reported.
    pub(crate) ignore: Vec<FindingCode>,
    /// The files that are not reviewed, and single tests as `path::name`.
    pub(crate) exclude: Exclusions,
}

/// The stop gate for coding agents.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(!default)]
pub(crate) struct Hook {
    /// The nodes to prove at a stop; all if absent.
    pub(crate) nodes: Option<Vec<NodeId>>,
    /// The nodes that must hold at a stop, even if they failed before the agent began.
    pub(crate) require: Vec<NodeId>,
    /// How long a stop may wait for them.
    pub(crate) budget: Option<Period>,
    /// Also probe the edited tests and the changed lines, as `run --probe` does, within the budget.
    pub(crate) probe: bool,
    /// Which tests a stop runs; "all" if absent.
    pub(crate) scope: Option<HookScope>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum HookScope {
    /// Every test of each node.
    All,
    /// Only the tests that the change can reach.
    Related,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Requirement {
    pub(crate) text: String,
    /// Where it comes from, such as a ticket.
    pub(crate) source: Option<String>,
}

/// The files that must agree with each other, for drift.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct UnitFiles {
    pub(crate) spec: Globs,
    pub(crate) code: Globs,
    pub(crate) tests: Globs,
}

/// Nodes that must pass before this one counts as done in a workflow.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Gate {
    pub(crate) judges: Vec<NodeId>,
    /// How many attempts the node has; 1 if absent.
    #[serde(default = "one_round")]
    pub(crate) rounds: NonZero<u8>,
}

fn is_zero(number: &u8) -> bool {
    *number == 0
}

fn one_round() -> NonZero<u8> {
    NonZero::<u8>::MIN
}

impl ReviewPolicy {
    /// A test that could not be checked may have been rewritten.
    pub(crate) fn needs_approval(&self, code: FindingCode) -> bool {
        self.approve.contains(&code)
            || code == FindingCode::TestUnchecked
                && self.approve.contains(&FindingCode::TestRewritten)
    }
}
