//! `--shards`: marks the nodes whose test files can be divided over the jobs.

use std::path::Path;

use crate::plan::{Node, Plan};
use crate::proof::Lister;

/// The `text` of the plan at `path`, with `split = true` in each node that can be split.
pub(in crate::init) fn with_split(path: &Path, mut text: String) -> String {
    let Ok(plan) = Plan::parse(path, text.as_bytes()) else { return text };
    for node in plan.nodes.values().filter(|node| can_be_split(&plan, node)) {
        let start = text.find(&format!("\n[node.{}]\n", node.id));
        if let Some(at) = start.and_then(|start| Some(start + text[start..].find("\ntests = ")?)) {
            text.insert_str(at, "\nsplit = true");
        }
    }
    text
}

/// What a person must do to the plan at `path` for each of the `shards` to have work.
pub(in crate::init) fn advice(path: &Path, shards: u8) -> Option<String> {
    let plan = Plan::load(path).ok()?;
    let mut unmarked = plan.nodes.values().filter(|it| !it.split && can_be_split(&plan, it));
    if let Some(Node { id, .. }) = unmarked.next() {
        return Some(format!(
            "add `split = true` to `[node.{id}]`, or one shard runs all its tests"
        ));
    }
    let has_work_for_all =
        plan.nodes.len() >= shards.into() || plan.nodes.values().any(|it| it.split);
    let advice = "split the suite into more nodes: its test files cannot be divided, so some shards have no work";
    (!has_work_for_all).then(|| advice.to_owned())
}

fn can_be_split(plan: &Plan, node: &Node) -> bool {
    let folder = plan.path.parent().unwrap_or(&plan.path).join(node.cwd.as_str());
    node.tests.is_some() && Lister::of_node(node, &folder).is_ok()
}
