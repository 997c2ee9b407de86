//! `--reuse`: a node need not run again on exactly the inputs that it passed on.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::digest::{Digest, Hasher};
use crate::plan::Node;
use crate::process::{Environment, find_program};
use crate::proof::context::ProofRequest;
use crate::proof::{NodeReport, Verdict};
use crate::read;

/// The digest of all that a node's verdict is taken to depend on. `None` if a tool is missing.
pub(crate) fn inputs_of(request: &ProofRequest<'_>, node: &Node) -> Option<Digest> {
    let environment = &node.env.environment();
    let base = match &request.history()?.base {
        Ok(base) if depends_on_the_base(request, node) => Some(&base.commit),
        Ok(_) | Err(_) => None,
    };
    // Stored receipts hold this digest, so its bytes stay as they are, down to the `true`.
    let mut hasher = Hasher::default();
    hasher.update(
        Digest::of_json(&(
            env!("CARGO_PKG_VERSION"),
            (request.scan.tree.digest(), node.contract, node.timeout.0, node.output_limit),
            (base, true, request.options.require_red, &request.plan.scratch, &node.paths),
        ))
        .0,
    );
    // With `tools`, what PATH leads to is compared by content, so it may move.
    for (name, value) in
        environment.iter().filter(|(name, _)| *name != "PATH" || node.tools.is_empty())
    {
        hasher.field(name.as_bytes());
        hasher.field(value.as_bytes());
    }
    let cwd = request.workspace.root().join(node.cwd.as_str());
    for tool in &node.tools {
        hasher.field(tool);
        hasher.field(content_of(tool, &cwd, environment)?.0);
    }
    Some(hasher.finish())
}

/// Whether the base is among the node's inputs.
pub(crate) fn depends_on_the_base(request: &ProofRequest<'_>, node: &Node) -> bool {
    node.needs_base() || request.plan.reviews_tests_of(node)
}

/// The newest earlier report on these inputs, if it is a pass. A later failure cancels a pass.
pub(crate) fn earlier_pass(
    request: &ProofRequest<'_>,
    node: &Node,
    inputs: Digest,
) -> Option<NodeReport> {
    // A probe of edited tests needs the lists of tests, which a stored report does not hold.
    if request.options.probe.is_some()
        && node.tests.is_some()
        && request.syntax.is_some_and(|syntax| syntax.review.edits_old_test_code())
    {
        return None;
    }
    let earlier = request.options.earlier.get(&(node.id.clone(), inputs))?;
    // An approval is of every test that vanished, which a capped record no longer names.
    let is_whole = earlier.change.as_ref().is_none_or(|change| change.omitted.is_empty());
    // Nor does any record hold their old text, which `--approved-at` compares.
    let lost_tests = (earlier.change.as_ref())
        .is_some_and(|change| !change.removed.is_empty() || !change.newly_skipped.is_empty());
    let is_enough = is_whole && (!lost_tests || request.options.approved_at.is_empty());
    (earlier.verdict == Verdict::Proved && is_enough).then(|| NodeReport {
        reused: true,
        duration_ms: 0,
        probes: None,
        ..earlier.clone()
    })
}

fn content_of(tool: &str, cwd: &Path, environment: &Environment) -> Option<Digest> {
    let path = if tool.contains('/') {
        cwd.join(tool)
    } else {
        find_program(environment.get("PATH")?, tool, Some(cwd))?
    };
    read::digest(&path).ok()
}
