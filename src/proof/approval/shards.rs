//! One approval for all the shards of a plan that splits a node.
//!
//! No shard sees what the others find. So the first holds all that needs no run and all the changed
//! test files, and its digest is that of a whole run. Where another shard may hold something too,
//! each offers the digest of the change itself.

use std::collections::HashSet;

use crate::change::old_runner_settings;
use crate::digest::Digest;
use crate::proof::NodeReport;
use crate::proof::context::ProofRequest;
use crate::proof::node::focus::is_plain_test_file;
use crate::workspace::{ChangeKind, FileChange, TreePath};

/// The digest that every shard takes. `None` if this run is no shard of a split plan.
pub(super) fn common_digest(request: &ProofRequest<'_>) -> Option<Digest> {
    request.split_shard()?;
    Some(Digest::of_json(&("all shards", request.change.ok()?.digest(), request.plan.digest)))
}

/// Whether this is the first shard, and the change leaves the tests of the others as they were.
pub(super) fn holds_every_edit(request: &ProofRequest<'_>, nodes: &[NodeReport]) -> bool {
    if request.leaves_the_review_to_another() {
        return false;
    }
    let (Ok(change), Some(syntax)) = (request.change, request.syntax) else { return true };
    let mut own = HashSet::new();
    for report in nodes {
        let node = &request.plan.nodes[&report.id];
        let in_cwd = |file: &String| {
            TreePath::parse(std::path::Path::new(node.cwd.as_str()).join(file).to_str()?)
        };
        own.extend(report.part.iter().flat_map(|part| &part.files).filter_map(in_cwd));
    }
    let Some(node) = request.plan.nodes.values().find(|node| node.split) else { return true };
    let is_its_own = |file: &FileChange| {
        (own.contains(&file.path) || file.kind == ChangeKind::Removed)
            && is_plain_test_file(&file.path, node, change, syntax, &[])
    };
    let mut of_tests = change.files.iter().filter(|file| syntax.review.is_test_file(&file.path));
    of_tests.all(is_its_own) && old_runner_settings(change).is_ok_and(|files| files.is_empty())
}
