//! Parts of a plan: named nodes, shards, and the nodes that a change affects.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Node, NodeId, Plan};
use crate::error::{Error, Result};
use crate::workspace::TreePath;

/// Part `index` of `count`, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl Shard {
    pub(crate) fn is_first(self) -> bool {
        self.index == 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        });
        parsed
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("a shard is I/N with I from 1 to N, such as 2/3")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

type Edges<'a> = BTreeMap<&'a NodeId, Vec<&'a NodeId>>;

impl Plan {
    /// The nodes that a person named, and all that they depend on.
    pub(crate) fn select(&self, names: &[impl AsRef<str>]) -> Result<BTreeSet<NodeId>> {
        let unknown: Vec<_> =
            names.iter().filter_map(|name| self.node(name.as_ref()).err()).collect();
        if !unknown.is_empty() {
            return Err(Error::Refused(unknown));
        }
        let named = names.iter().filter_map(|name| Some(&self.nodes.get(name.as_ref())?.id));
        Ok(reach(named, &self.dependencies()).into_iter().cloned().collect())
    }

    /// One shard's nodes. Nodes that are connected by dependencies stay together. Every shard has
    /// those with `split`, and what they depend on.
    pub(crate) fn shard(&self, shard: Shard) -> BTreeSet<NodeId> {
        let mut neighbours = self.dependents();
        self.dependencies()
            .into_iter()
            .for_each(|(id, dependencies)| neighbours.entry(id).or_default().extend(dependencies));
        let mut placed = BTreeSet::new();
        let mut groups = Vec::new();
        for id in self.nodes.keys() {
            if !placed.contains(id) {
                let group = reach([id], &neighbours);
                placed.extend(group.iter().copied());
                groups.push(group);
            }
        }
        let split = self.nodes.values().filter(|node| node.split).map(|node| &node.id);
        let shared = reach(split, &self.dependencies());
        groups.retain(|group| !group.is_subset(&shared));
        // The largest group first, each onto the lightest shard.
        groups.sort_by_key(|group| Reverse(group.len()));
        let mut loads: BTreeSet<(usize, usize)> =
            (1..=shard.count.min(groups.len())).map(|index| (0, index)).collect();
        let mut own: BTreeSet<_> = shared.into_iter().cloned().collect();
        // The first shard also runs the changed test files, so whole nodes start at the last.
        let place = if own.is_empty() { shard.index } else { shard.count + 1 - shard.index };
        for group in groups {
            let Some((load, index)) = loads.pop_first() else { break };
            loads.insert((load + group.len(), index));
            if index == place {
                own.extend(group.into_iter().cloned());
            }
        }
        own
    }

    /// The nodes whose `paths` match a changed file or that are `edited` themselves, their
    /// dependents, and the nodes without `paths`.
    pub(crate) fn affected(
        &self,
        changed: &[&TreePath],
        edited: impl Fn(&NodeId) -> bool,
    ) -> BTreeSet<NodeId> {
        // `paths` may name only a node's code. An edit of its tests concerns it all the same.
        let concerns = |node: &Node, path: &TreePath| {
            node.paths.matches(path) || node.kept_files().is_some_and(|keep| keep.matches(path))
        };
        let is_touched =
            |node: &&Node| edited(&node.id) || changed.iter().any(|path| concerns(node, path));
        let touched = self.nodes.values().filter(is_touched);
        let unscoped =
            self.nodes.values().filter(|node| node.paths.is_empty()).map(|node| &node.id);
        reach(touched.map(|node| &node.id), &self.dependents())
            .into_iter()
            .chain(unscoped)
            .cloned()
            .collect()
    }

    fn dependencies(&self) -> Edges<'_> {
        self.nodes.values().map(|node| (&node.id, node.dependencies.iter().collect())).collect()
    }

    fn dependents(&self) -> Edges<'_> {
        let mut dependents = Edges::new();
        for node in self.nodes.values() {
            node.dependencies
                .iter()
                .for_each(|dependency| dependents.entry(dependency).or_default().push(&node.id));
        }
        dependents
    }
}

fn reach<'a>(
    from: impl IntoIterator<Item = &'a NodeId>,
    edges: &Edges<'a>,
) -> BTreeSet<&'a NodeId> {
    let mut pending: Vec<_> = from.into_iter().collect();
    let mut reached = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(edges.get(id).into_iter().flatten());
        }
    }
    reached
}
