//! The order in which nodes run, and the workers that run them.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::error::wording::some_of;
use crate::error::{Code, Error, Exit, Result};
use crate::plan::{Node, NodeId, dependency_order};
use crate::process::Runner;
use crate::proof::context::{ProofRequest, RunContext};
use crate::proof::node::prover::NodeOutcome;
use crate::proof::schedule::waiver::apply_waiver;
use crate::proof::{Event, NodeReport, Objection, Verdict, node};

/// Nodes by their place in the running order.
struct Queue {
    ready: BTreeSet<usize>,
    /// How many dependencies each node still waits for.
    waiting_for: Vec<usize>,
    running: BTreeSet<usize>,
    done: Vec<Option<NodeOutcome>>,
    failed: bool,
    error: Option<Error>,
}

struct Schedule<'a> {
    context: &'a RunContext<'a>,
    nodes: Vec<&'a Node>,
    places: HashMap<&'a NodeId, usize>,
    dependents: Vec<Vec<usize>>,
    /// The nodes that are to run, if `--affected` leaves some out.
    affected: Option<&'a BTreeSet<NodeId>>,
    queue: Mutex<Queue>,
    progress: Condvar,
}

/// Each node's outcome, in running order.
pub(crate) fn prove_all<'a>(
    context: &'a RunContext<'a>,
    nodes: Vec<&'a Node>,
    affected: Option<&'a BTreeSet<NodeId>>,
    first_runner: Runner,
) -> Result<Vec<NodeOutcome>> {
    let request = &context.request;
    let schedule = Schedule::new(context, in_running_order(request, nodes), affected);
    (context.observer)(Event::Planned(&schedule.nodes));
    let workers = request.options.jobs.unwrap_or(request.plan.jobs).get().min(schedule.nodes.len());
    std::thread::scope(|scope| {
        for _ in 1..workers {
            scope.spawn(|| schedule.work(Runner::default()));
        }
        schedule.work(first_runner);
    });
    let queue = schedule.queue.into_inner().unwrap_or_else(PoisonError::into_inner);
    queue.error.map_or_else(|| Ok(queue.done.into_iter().flatten().collect()), Err)
}

/// Dependencies first; then the base's nodes, so that a new one cannot prepare the ground for them; then by id.
fn in_running_order<'a>(request: &ProofRequest<'_>, mut nodes: Vec<&'a Node>) -> Vec<&'a Node> {
    nodes.sort_by_key(|node| (is_new(request, node), &node.id));
    let ids: Vec<_> = nodes.iter().map(|node| &node.id).collect();
    let places = places(&nodes);
    let order = dependency_order(&ids, |id| &nodes[places[id]].dependencies);
    order.expect("a plan has no cycle").into_iter().map(|id| nodes[places[id]]).collect()
}

fn is_new(request: &ProofRequest<'_>, node: &Node) -> bool {
    request.base_plan().is_some_and(|base| !base.has_node(&node.id))
}

impl<'a> Schedule<'a> {
    fn new(
        context: &'a RunContext<'a>,
        nodes: Vec<&'a Node>,
        affected: Option<&'a BTreeSet<NodeId>>,
    ) -> Self {
        let places = places(&nodes);
        let (waiting_for, dependents) = edges(&nodes, &places);
        let queue = Queue {
            ready: unblocked(&waiting_for),
            waiting_for,
            running: BTreeSet::new(),
            done: nodes.iter().map(|_| None).collect(),
            failed: false,
            error: None,
        };
        Self {
            context,
            nodes,
            places,
            dependents,
            affected,
            queue: Mutex::new(queue),
            progress: Condvar::new(),
        }
    }

    fn work(&self, mut runner: Runner) {
        while let Some((place, settled)) = self.next() {
            let turn = Turn { schedule: self, place };
            let mut proved = match settled {
                Some(report) => Ok(report.into()),
                None => node::prove(self.context, self.nodes[place], &mut runner),
            };
            let request = &self.context.request;
            if let (Ok(outcome), Some(history)) = (&mut proved, request.history())
                && request.options.waivers
            {
                apply_waiver(&history.waivers, outcome);
            }
            turn.finish(proved);
        }
    }

    /// The next node to prove, with its report if that needs no run. `None` when nothing is left.
    fn next(&self) -> Option<(usize, Option<NodeReport>)> {
        let mut queue = self.lock();
        loop {
            if queue.error.is_some() || queue.ready.is_empty() && queue.running.is_empty() {
                return None;
            }
            if let Some(place) =
                queue.ready.first().copied().filter(|place| self.may_start(*place, &queue))
            {
                queue.ready.remove(&place);
                queue.running.insert(place);
                return Some((place, self.settled(self.nodes[place], &queue)));
            }
            queue = self.progress.wait(queue).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// A new node does not run beside the base's either.
    fn may_start(&self, place: usize, queue: &Queue) -> bool {
        let is_new = |place: usize| is_new(&self.context.request, self.nodes[place]);
        !is_new(place) || queue.running.iter().all(|running| is_new(*running))
    }

    fn settled(&self, node: &Node, queue: &Queue) -> Option<NodeReport> {
        let blocked = |reason, message: String| {
            let mut report = NodeReport::new(node, Verdict::Blocked);
            report.object(Objection::new(reason, None, message));
            Some(report)
        };
        let outcome_of = |id: &NodeId| queue.done[*self.places.get(id)?].as_ref();
        let unproved: Vec<_> = node
            .dependencies
            .iter()
            .filter(|id| outcome_of(id).is_some_and(|outcome| !outcome.frees_dependents()))
            .collect();
        if node.exempt {
            Some(NodeReport::new(node, Verdict::Exempt))
        } else if self.affected.is_some_and(|affected| !affected.contains(&node.id)) {
            Some(NodeReport::new(node, Verdict::Unaffected))
        } else if !unproved.is_empty() {
            blocked(Code::DependencyNotProved, format!("waits for {}", some_of(unproved)))
        } else if queue.failed && self.context.request.options.fail_fast {
            blocked(Code::NotRun, "not run after a failure".to_owned())
        } else {
            None
        }
    }

    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A node's time as running. It ends on a panic too, or the other workers would wait for ever.
struct Turn<'a, 'b> {
    schedule: &'a Schedule<'b>,
    place: usize,
}

impl Turn<'_, '_> {
    fn finish(self, proved: Result<NodeOutcome>) {
        let queue = &mut *self.schedule.lock();
        match proved {
            Ok(proved) => {
                // The verdict of a node that a reviewer may allow is not known until all have run.
                if proved.report.uncompared.is_none() {
                    (self.schedule.context.observer)(Event::Finished(&proved.report));
                    queue.failed |= proved.report.exit() != Exit::Success;
                }
                queue.done[self.place] = Some(proved);
                release(
                    &self.schedule.dependents[self.place],
                    &mut queue.waiting_for,
                    &mut queue.ready,
                );
            }
            Err(error) => drop(queue.error.get_or_insert(error)),
        }
    }
}

impl Drop for Turn<'_, '_> {
    fn drop(&mut self) {
        self.schedule.lock().running.remove(&self.place);
        self.schedule.progress.notify_all();
    }
}

fn places<'a>(nodes: &[&'a Node]) -> HashMap<&'a NodeId, usize> {
    nodes.iter().enumerate().map(|(place, node)| (&node.id, place)).collect()
}

/// How many of `nodes` each one depends on, and which depend on it.
fn edges(nodes: &[&Node], places: &HashMap<&NodeId, usize>) -> (Vec<usize>, Vec<Vec<usize>>) {
    let (mut waiting_for, mut dependents) = (vec![0; nodes.len()], vec![Vec::new(); nodes.len()]);
    for (place, node) in nodes.iter().enumerate() {
        for dependency in node.dependencies.iter().filter_map(|id| places.get(id)) {
            waiting_for[place] += 1;
            dependents[*dependency].push(place);
        }
    }
    (waiting_for, dependents)
}

fn unblocked(waiting_for: &[usize]) -> BTreeSet<usize> {
    (0..waiting_for.len()).filter(|place| waiting_for[*place] == 0).collect()
}

fn release(dependents: &[usize], waiting_for: &mut [usize], ready: &mut BTreeSet<usize>) {
    for dependent in dependents {
        waiting_for[*dependent] -= 1;
        if waiting_for[*dependent] == 0 {
            ready.insert(*dependent);
        }
    }
}
