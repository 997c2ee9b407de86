//! The order of nodes that wait for each other, and their cycles.
//!
//! Nothing here recurses, since a chain may be 10,000 nodes deep.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use super::NodeId;

/// What each node waits for. An id that is no key waits for nothing.
pub(super) type Waits<'a> = BTreeMap<&'a NodeId, Vec<&'a NodeId>>;

/// Each of `nodes` after those that it `waits_for`, and else in the order given. An id that is not
/// among them is not waited for. The error has the nodes that a cycle holds up.
pub(crate) fn dependency_order<Id: Copy + Eq + Hash, Awaited: IntoIterator<Item = Id>>(
    nodes: &[Id],
    waits_for: impl Fn(Id) -> Awaited,
) -> Result<Vec<Id>, Vec<Id>> {
    let places: HashMap<Id, usize> = nodes.iter().copied().zip(0..).collect();
    let mut unmet = vec![0_usize; nodes.len()];
    let mut followers = vec![Vec::new(); nodes.len()];
    for (place, id) in nodes.iter().enumerate() {
        for awaited in waits_for(*id).into_iter().filter_map(|id| places.get(&id)) {
            unmet[place] += 1;
            followers[*awaited].push(place);
        }
    }
    let mut ready: BTreeSet<usize> = (0..nodes.len()).filter(|place| unmet[*place] == 0).collect();
    let mut order = Vec::with_capacity(nodes.len());
    while let Some(place) = ready.pop_first() {
        order.push(nodes[place]);
        for &follower in &followers[place] {
            unmet[follower] -= 1;
            if unmet[follower] == 0 {
                ready.insert(follower);
            }
        }
    }
    if order.len() == nodes.len() {
        Ok(order)
    } else {
        Err(nodes.iter().zip(unmet).filter(|(_, left)| *left > 0).map(|(id, _)| *id).collect())
    }
}

/// Cycles that share no node, each in waiting order. There is one if the graph has any.
pub(super) fn cycles<'a>(waits: &Waits<'a>) -> Vec<Vec<&'a NodeId>> {
    let mut cycles = Vec::new();
    let mut finished = HashSet::new();
    for start in waits.keys() {
        let mut path = vec![(*start, 0)];
        let mut depths = HashMap::from([(*start, 0)]);
        while let Some((node, next)) = path.last_mut() {
            let awaited = waits
                .get(*node)
                .and_then(|awaited| awaited.get(*next))
                .filter(|_| !finished.contains(*node));
            *next += 1;
            match awaited.map(|awaited| (*awaited, depths.get(awaited).copied())) {
                None => {
                    finished.insert(*node);
                    path.pop();
                }
                Some((awaited, _)) if finished.contains(awaited) => {}
                Some((_, Some(depth))) => {
                    let cycle: Vec<_> = path.drain(depth..).map(|(node, _)| node).collect();
                    finished.extend(cycle.iter().copied());
                    cycles.push(cycle);
                }
                Some((awaited, None)) => {
                    depths.insert(awaited, path.len());
                    path.push((awaited, 0));
                }
            }
        }
    }
    cycles
}
