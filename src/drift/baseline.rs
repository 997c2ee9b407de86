//! The record that a unit is compared with.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::{Error, Result};
use crate::plan::{Node, NodeId, Plan};
use crate::receipt::{Receipt, RunPredicate, Unit};
use crate::store::Store;

#[derive(Debug, Clone)]
pub(crate) enum UnitBaseline {
    /// The receipt that would hold it is damaged in this way.
    Corrupt(String),
    Recorded {
        unit: Unit,
        /// Whether the run proved the node on these files.
        proved: bool,
    },
}

impl UnitBaseline {
    /// What `run` recorded of `node`, if it ran it as a unit.
    pub(crate) fn of(node: &Node, run: &RunPredicate) -> Option<Self> {
        let unit = run.units.get(&node.id)?.clone();
        let Some(report) = run.nodes.iter().find(|report| report.id == node.id) else {
            return Some(Self::Corrupt("the receipt has the unit without its node".to_owned()));
        };
        let proved = run.diagnostics.problems.is_empty() && report.recheck(node, || true).is_ok();
        Some(Self::Recorded { unit, proved })
    }
}

/// The baseline of each unit that has one, and the name of its receipt.
///
/// A damaged receipt hides the older ones: it may have recorded a failure.
pub(super) fn find(
    plan: &Plan,
    store: &Store,
    since: Option<&Path>,
) -> Result<BTreeMap<NodeId, (String, UnitBaseline)>> {
    let mut wanted: Vec<&Node> = plan.nodes.values().filter(|node| node.files.is_some()).collect();
    let mut found = BTreeMap::new();
    for path in since.map_or_else(|| store.receipts(), |since| vec![since.to_owned()]) {
        if wanted.is_empty() && since.is_none() {
            break;
        }
        let run = match Receipt::read(&path).and_then(|receipt| receipt.run()) {
            Err(absent @ Error::Unreadable { .. }) if since.is_some() => return Err(absent),
            Ok(None) => continue,
            Ok(Some(run)) => Ok(run),
            Err(damage) => Err(UnitBaseline::Corrupt(damage.to_string())),
        };
        wanted.retain(|node| {
            let baseline = match &run {
                Ok(run) => UnitBaseline::of(node, run),
                Err(corrupt) => Some(corrupt.clone()),
            };
            let Some(baseline) = baseline else { return true };
            found.insert(node.id.clone(), (path.display().to_string(), baseline));
            false
        });
    }
    Ok(found)
}
