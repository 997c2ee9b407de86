//! The positives that need not run, because the agent has run them through `proofgate exec`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::digest::Digest;
use crate::evidence::{Execution, Ledger};
use crate::plan::{Node, NodeId, Plan, Shell};
use crate::results::Counts;
use crate::store::Store;
use crate::workspace::TreePath;

/// Whether `exec` runs the node's commands as the plan does. It knows none of the node's settings.
pub(super) fn exec_can_run(node: &Node) -> bool {
    node.env.set.is_empty() && node.shell == Shell::default() && !node.isolate
}

/// How the agent is told to run `command`. An allow rule matches it only letter for letter.
pub(crate) fn exec_line(command: &str) -> String {
    format!("proofgate exec -c '{}'", command.trim().replace('\'', r"'\''"))
}

/// Those of `nodes` whose positive has passed on `tree`, with or without the files `claims`.
/// A ledger that cannot be read vouches for none.
pub(super) fn passes(
    store: &Store,
    root: &Path,
    plan: &Plan,
    nodes: &BTreeSet<NodeId>,
    tree: Digest,
    claims: &[TreePath],
) -> BTreeMap<NodeId, Option<Counts>> {
    let Ok(Ok(ledger)) = Ledger::load(store) else { return BTreeMap::new() };
    let trees = ledger.trees_like(tree, claims, store);
    let pass = |node: &Node| {
        let execution = &ledger.passing(&node.positive, node.cwd.as_str(), &trees)?.execution;
        let counts = node.tests.as_ref().map(|_| execution.tests.counts);
        (exec_can_run(node) && satisfies(execution, node, root)).then(|| (node.id.clone(), counts))
    };
    nodes.iter().filter_map(|id| pass(plan.nodes.get(id)?)).collect()
}

fn satisfies(execution: &Execution, node: &Node, root: &Path) -> bool {
    match &node.tests {
        // A record does not name the tests that passed.
        Some(tests) => {
            tests.must_pass.is_empty()
                && execution.tests.counts.passed >= tests.min
                && execution.objections(root).is_empty()
        }
        None => node.silent || !execution.blank,
    }
}
