//! A workflow's nodes in the order of their links.

use std::collections::BTreeMap;

use super::schema::{Id, WorkflowNode};
use crate::plan::dependency_order;

/// Each node after those that `links` gives for it, else by id; or the nodes that a cycle holds up.
pub(super) fn of<'a>(
    nodes: &'a BTreeMap<Id, WorkflowNode>,
    links: impl Fn(&'a WorkflowNode) -> Vec<&'a Id>,
) -> Result<Vec<&'a Id>, Vec<&'a Id>> {
    dependency_order(&nodes.keys().collect::<Vec<_>>(), |id| links(&nodes[id]))
}
