//! Flags and patterns that would check nothing, and so pass in silence.

use crate::error::{Code, Diagnostics, Problem};
use crate::plan::{Node, Without};
use crate::proof::context::ProofRequest;

pub(crate) fn find(request: &ProofRequest<'_>) -> Diagnostics {
    let mut diagnostics = Diagnostics::default();
    let options = request.options;
    if options.require_red
        && !request.plan.nodes.values().any(|node| tests_this_change(request, node))
        && !request.change.is_ok_and(|change| change.files.is_empty())
    {
        let message = "`--require-red` is given, but no node's `red` runs for this change";
        let hint = "add `red = { keep = [\"tests/**\"], each_change = true }` to the suite's node";
        diagnostics.problems.push(Problem::new(Code::NeverRed, message).hint(hint));
    }
    if options.require_red || options.affected {
        let unused = request.plan.nodes.values().filter(|node| has_unused_paths(request, node));
        diagnostics.warnings.extend(unused.map(|node| {
            let message = format!("the `paths` of `{}` match no file", node.id);
            Problem::new(Code::InvalidValue, message)
                .hint(
                    "correct them, or no change will concern the node; patterns start at the root",
                )
                .node(&node.id)
        }));
    }
    diagnostics
}

fn tests_this_change(request: &ProofRequest<'_>, node: &Node) -> bool {
    node.red.as_ref().is_some_and(|red| {
        matches!(red.without, Without::EachChange { .. }) || !request.has_landed(node)
    })
}

fn has_unused_paths(request: &ProofRequest<'_>, node: &Node) -> bool {
    let files = request.scan.tree.entries().iter().map(|entry| &entry.path);
    let changed = request.change.into_iter().flat_map(|change| change.paths());
    !node.paths.is_empty() && !files.chain(changed).any(|path| node.paths.matches(path))
}
