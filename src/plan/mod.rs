//! What must be proved, and which changes to that need a reviewer's consent.

mod earlier;
mod exclusions;
mod file;
#[cfg(test)]
mod fuzz;
mod graph;
mod id;
mod node;
mod protect;
mod select;
mod trust;
mod validate;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use crate::digest::Digest;
use crate::error::{Code, Error, Problem, Result, wording};
use crate::process::Secrets;
use crate::read;
use crate::syntax::document::{Document, Format, MAX_FAULTS};
use crate::workspace::Globs;
pub(crate) use earlier::EarlierPlan;
pub(crate) use file::{
    Env, Gate, Hook, HookScope, PlanFile, Requirement, ReviewPolicy, ScratchSettings, Tests,
    UnitFiles,
};
pub(crate) use graph::dependency_order;
pub(crate) use id::{Id, NodeId};
pub(crate) use node::{HoldsOn, Node, Part, Without, fits_a_focus};
pub(crate) use protect::{Protect, parse_settings};
pub(crate) use select::Shard;
pub(crate) use trust::{CertificateRules, Trust, Waiver};
pub(crate) use values::{Period, RelativePath, Shell, Size};

pub(crate) const FILE_NAMES: [&str; 2] = ["proofgate.toml", "proofgate.json"];
pub(crate) const MAX_BYTES: u64 = 16 << 20;
const MAX_NODES: usize = 10_000;

/// A plan without faults.
#[derive(Debug, Clone)]
pub(crate) struct Plan {
    /// Absolute.
    pub(crate) path: PathBuf,
    /// Of the file's bytes.
    pub(crate) digest: Digest,
    pub(crate) nodes: BTreeMap<NodeId, Node>,
    pub(crate) jobs: NonZero<usize>,
    pub(crate) base: Option<String>,
    pub(crate) protect: Protect,
    pub(crate) may_change: Globs,
    pub(crate) scratch: ScratchSettings,
    pub(crate) hook: Hook,
    pub(crate) review: Option<ReviewPolicy>,
    pub(crate) requirements: BTreeMap<Id, Requirement>,
    pub(crate) trust: Trust,
    pub(crate) certificate: CertificateRules,
    pub(crate) waivers: Vec<Waiver>,
    /// The file's content, to compare with the base's. Null for a workflow document's nodes.
    pub(crate) written: serde_json::Value,
}

impl Plan {
    /// The plan in `directory` or the nearest folder above it, but not beyond its repository.
    pub(crate) fn find(directory: &Path) -> Result<Option<PathBuf>> {
        for folder in directory.ancestors() {
            let mut found = FILE_NAMES
                .iter()
                .map(|name| folder.join(name))
                .filter(|path| path.symlink_metadata().is_ok());
            match (found.next(), found.next()) {
                (Some(_), Some(_)) => {
                    let message =
                        format!("{} holds both {}", folder.display(), FILE_NAMES.join(" and "));
                    return Err(Problem::new(Code::Usage, message)
                        .hint("keep one, or name one with `--plan FILE`")
                        .into());
                }
                (Some(path), None) => return Ok(Some(path)),
                _ if folder.join(".git").exists() => break,
                _ => {}
            }
        }
        Ok(None)
    }

    pub(crate) fn load(path: &Path) -> Result<Self> {
        Self::parse(path, &read::bytes(path, MAX_BYTES)?)
    }

    /// The plan that a file at `path` would be if it held `bytes`, or every fault in it.
    pub(crate) fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let document = parse_document(path, bytes)?;
        let (file, mut faults) = document.decode::<PlanFile>();
        let plan = file.map(|file| {
            faults.extend(validate::keys(&file, &document, faults.is_empty()));
            Self::resolve(path, Digest::of(bytes), file, document.to_json())
        });
        faults.extend(plan.iter().flat_map(|plan| validate::plan(plan, Some(&document))));
        faults.sort_by(|a, b| a.location.cmp(&b.location));
        faults.truncate(MAX_FAULTS);
        plan.filter(|_| faults.is_empty()).ok_or(Error::Refused(faults))
    }

    /// The plan that the workflow document at `path` amounts to.
    pub(crate) fn of_document(path: &Path, digest: Digest, nodes: Vec<Node>) -> Result<Self> {
        let nodes = nodes.into_iter().map(|node| (node.id.clone(), node)).collect();
        let plan = Self {
            nodes,
            ..Self::resolve(path, digest, PlanFile::default(), serde_json::Value::Null)
        };
        let faults = validate::plan(&plan, None);
        if faults.is_empty() { Ok(plan) } else { Err(Error::Refused(faults)) }
    }

    fn resolve(
        path: &Path,
        digest: Digest,
        mut file: PlanFile,
        written: serde_json::Value,
    ) -> Self {
        let nodes = std::mem::take(&mut file.node).into_iter();
        Self {
            path: std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
            digest,
            nodes: nodes
                .map(|(id, node)| (id.clone(), Node::resolve(id, node, &file, &written)))
                .collect(),
            jobs: file.jobs.unwrap_or(NonZero::<usize>::MIN),
            base: file.base,
            protect: file.protect,
            may_change: file.may_change,
            scratch: file.scratch,
            hook: file.hook,
            review: file.review,
            requirements: file.requirement,
            trust: file.trust,
            certificate: file.certificate,
            waivers: file.waiver,
            written,
        }
        .with_judged_folders()
    }

    /// Whether it stands for a workflow document, which has no counterpart in the base.
    pub(crate) fn is_document(&self) -> bool {
        self.written.is_null()
    }

    /// A plan at `path` with no nodes and no settings, for work that has none.
    pub(crate) fn empty(path: &Path) -> Self {
        Self::resolve(path, Digest::of(""), PlanFile::default(), serde_json::json!({}))
    }

    /// Whether a change's tests are reviewed.
    pub(crate) fn reviews(&self) -> bool {
        self.review.is_some() || self.nodes.values().any(Node::compares_tests)
    }

    /// Whether the review runs the tests of `node`.
    pub(crate) fn reviews_tests_of(&self, node: &Node) -> bool {
        node.compares_tests() || self.review.is_some() && node.tests.is_some()
    }

    /// What to mask in output: the secrets among proofgate's own variables and those that the nodes set.
    pub(crate) fn secrets(&self) -> Secrets {
        let variables = self.nodes.values().flat_map(|node| &node.env.set);
        let distinct: BTreeSet<_> =
            variables.map(|(name, value)| (name.as_str(), value.as_str())).collect();
        Secrets::new(distinct)
    }

    /// The node that a person named.
    pub(crate) fn node(&self, id: &str) -> Result<&Node, Problem> {
        self.nodes.get(id).ok_or_else(|| {
            self.suggest(
                id,
                Problem::new(Code::UnknownNode, format!("the plan has no node `{id}`")),
            )
        })
    }

    fn suggest(&self, id: &str, problem: Problem) -> Problem {
        match wording::nearest(id, self.nodes.keys().map(Id::as_str)) {
            Some(nearest) => problem.hint(format!("did you mean `{nearest}`?")),
            None => problem,
        }
    }
}

fn parse_document(path: &Path, bytes: &[u8]) -> Result<Document> {
    let shown = wording::nearby(path);
    Document::parse(&shown.to_string_lossy(), &read::decode(bytes, shown)?, Format::of(path))
        .map_err(Error::Refused)
}
