//! The faults of a plan that its types alone do not rule out.

use std::collections::{BTreeMap, BTreeSet};

use super::file::{NodeFile, PlanFile};
use super::graph::{self, Waits};
use super::values::{OneOrMany, Switch};
use super::{Env, MAX_NODES, Node, NodeId, Plan, Shell, Without};
use crate::error::{Code, Problem, wording};
use crate::syntax::document::{Document, MAX_FAULTS};
use crate::syntax::shell;
use crate::workspace::parallel;

/// Below the 128 KiB that Linux allows one argument.
const MAX_COMMAND: usize = 120 * 1024;

struct Faults<'a> {
    document: Option<&'a Document>,
    found: Vec<Problem>,
}

impl Faults<'_> {
    fn add(&mut self, path: &[&str], problem: impl FnOnce() -> Problem) {
        if self.found.len() < MAX_FAULTS {
            let problem = if let ["node", id, ..] = path { problem().node(id) } else { problem() };
            self.found.push(Problem {
                location: self.document.map(|document| document.locate(path)),
                ..problem
            });
        }
    }

    fn invalid(&mut self, path: &[&str], message: impl Into<String>) {
        self.add(path, || Problem::new(Code::InvalidValue, message));
    }

    /// Whether the key is written, even with a value that has been refused.
    fn is_written(&self, path: &[&str]) -> bool {
        self.document.is_some_and(|document| document.contains(path))
    }
}

/// Keys that are missing, blank or at odds. Unless `decoded_whole`, a key that is written and has no
/// value has been reported already.
pub(super) fn keys(file: &PlanFile, document: &Document, decoded_whole: bool) -> Vec<Problem> {
    let mut faults = Faults { document: Some(document), found: Vec::new() };
    for (id, node) in &file.node {
        node_keys(id.as_str(), node, decoded_whole, &mut faults);
        env_keys(&["node", id.as_str(), "env"], &node.env, &mut faults);
    }
    env_keys(&["env"], &file.env, &mut faults);
    for (id, _) in file.requirement.iter().filter(|(_, requirement)| is_blank(&requirement.text)) {
        faults.invalid(
            &["requirement", id.as_str(), "text"],
            format!("requirement `{id}` has no text"),
        );
    }
    let mut waived = BTreeSet::new();
    for (index, waiver) in file.waiver.iter().enumerate() {
        if is_blank(&waiver.reason) {
            faults.invalid(
                &["waiver", &index.to_string(), "reason"],
                "a waiver must give its reason",
            );
        }
        if !waived.insert(&waiver.node) {
            faults.invalid(
                &["waiver", &index.to_string(), "node"],
                format!("node `{}` has two waivers", waiver.node),
            );
        }
    }
    if file.node.is_empty() && (decoded_whole || !document.contains(&["node"])) {
        faults.add(&["node"], || {
            Problem::new(Code::NoNodes, "the plan has no nodes, so it would prove nothing")
        });
    }
    faults.found
}

fn node_keys(id: &str, node: &NodeFile, decoded_whole: bool, faults: &mut Faults<'_>) {
    let refused = |faults: &Faults<'_>, key: &[&str]| {
        !decoded_whole && faults.is_written(&[&["node", id], key].concat())
    };
    if node.evidence.as_deref().map_or(!refused(faults, &["evidence"]), is_blank) {
        faults.add(&["node", id, "evidence"], || {
            Problem::new(Code::BlankEvidence, format!("node `{id}` has no evidence sentence"))
        });
    }
    if node.positive.as_deref().map_or(!refused(faults, &["positive"]), is_blank) {
        let problem =
            Problem::new(Code::MissingKey, format!("node `{id}` has no `positive` command"));
        faults.add(&["node", id, "positive"], || {
            problem.hint("add a command that exits 0 when the claim is true")
        });
    }
    let has_tests = node
        .tests
        .as_ref()
        .map_or(refused(faults, &["tests"]), |tests| !matches!(tests, Switch::Plain(false)));
    let has_negative = node.negative.is_some() || refused(faults, &["negative"]);
    // `each_change` only reports, so with `tests = false` it would leave the positive on its own.
    let has_red = node
        .red
        .as_ref()
        .map_or(refused(faults, &["red"]), |red| !red.each_change || node.tests.is_none());
    if !(has_tests || has_negative || has_red) {
        faults.add(&["node", id], || {
            Problem::new(Code::NoNegativeProof, format!("node `{id}` has no negative proof"))
        });
    }
    if node.negative.as_deref().is_some_and(is_blank) {
        faults.add(&["node", id, "negative"], || {
            Problem::new(Code::NoNegativeProof, format!("the `negative` of node `{id}` is blank"))
        });
    }

    if let Some(focus) = &node.focus {
        let path = ["node", id, "focus"];
        if is_blank(focus) {
            faults.invalid(&path, format!("the `focus` of node `{id}` is blank"));
        } else if !has_tests && node.red.is_none() && !refused(faults, &["red"]) {
            faults.invalid(&path, "`focus` needs `tests` or `red`");
        }
    }

    let has_focus = node.focus.is_some() || refused(faults, &["focus"]);
    let counts_tests = has_tests || node.tests.is_none() && node.red.is_some() && !has_negative;
    if node.split && !(has_focus && counts_tests) {
        faults.invalid(&["node", id, "split"], "`split` needs `focus` and `tests`");
    }

    if let Some(written) = &node.negative_exit {
        let statuses = match written {
            OneOrMany::One(status) => std::slice::from_ref(status),
            OneOrMany::Many(statuses) => statuses,
        };
        if !has_negative {
            faults.invalid(
                &["node", id, "negative_exit"],
                "`negative_exit` needs a `negative` command",
            );
        } else if statuses.is_empty()
            || statuses.iter().any(|status| matches!(status, 0 | 126 | 127))
        {
            let message = "`negative_exit` needs a status other than 0 (the failure was found), 126 and 127 (nothing ran)";
            faults.invalid(&["node", id, "negative_exit"], message);
        }
    }

    if let Some(red) = &node.red {
        let has_keep = !red.keep.is_empty() || refused(faults, &["red", "keep"]);
        let has_break = red
            .break_command
            .as_deref()
            .map_or(refused(faults, &["red", "break"]), |command| !is_blank(command));
        if has_keep == has_break || has_keep && red.break_command.is_some() {
            faults.invalid(
                &["node", id, "red"],
                "`red` needs either `keep` files or a `break` command",
            );
        } else if red.each_change && (has_break || red.expect.is_some()) {
            faults.invalid(
                &["node", id, "red"],
                "`each_change` goes with `keep` alone, not with `break` or `expect`",
            );
        }
        if red.expect.as_deref().is_some_and(|text| is_blank(text) || text.contains('\n')) {
            faults.invalid(
                &["node", id, "red", "expect"],
                "`expect` must be some text from one line of the output",
            );
        }
    }
    if node.write_scopes.iter().any(|scope| scope.as_str().is_empty()) {
        faults.invalid(
            &["node", id, "write_scopes"],
            "a write scope is a file or folder below the root, not the root",
        );
    }
}

fn env_keys(path: &[&str], env: &Env, faults: &mut Faults<'_>) {
    for name in env
        .pass
        .iter()
        .chain(env.set.keys())
        .filter(|name| name.is_empty() || name.contains(['=', '\0']))
    {
        faults.invalid(path, format!("`{name}` is not the name of a variable"));
    }
    for (name, _) in env.set.iter().filter(|(_, value)| value.contains('\0')) {
        faults.invalid(path, format!("the value of `{name}` holds a NUL character"));
    }
}

fn is_blank(text: &str) -> bool {
    text.chars().all(|character| {
        character.is_whitespace() || matches!(character, '\u{200b}'..='\u{200d}' | '\u{feff}')
    })
}

/// Commands that cannot prove anything, and names that lead nowhere or in a circle.
pub(super) fn plan(plan: &Plan, document: Option<&Document>) -> Vec<Problem> {
    let mut faults = Faults { document, found: Vec::new() };
    if plan.nodes.len() > MAX_NODES {
        let message = format!("the plan has {} nodes; the limit is {MAX_NODES}", plan.nodes.len());
        faults.add(&["node"], || Problem::new(Code::InputTooLarge, message));
        return faults.found;
    }
    if plan.nodes.is_empty() && document.is_none() {
        faults.add(&[], || {
            Problem::new(Code::NoNodes, "the document has no nodes")
                .hint("apply a plan to it first")
        });
    }
    let nodes: Vec<&Node> = plan.nodes.values().filter(|node| !node.exempt).collect();
    let found = parallel::map_all(&nodes, || (), |(), node| command_faults(node));
    for (node, found) in nodes.iter().zip(found) {
        for (key, problem) in found {
            faults.add(&["node", node.id.as_str(), key], || problem);
        }
    }
    references(plan, &mut faults);
    for cycle in graph::cycles(&waits(plan)) {
        let names: Vec<&str> =
            cycle.iter().take(12).chain(cycle.first()).map(|id| id.as_str()).collect();
        let message = format!("nodes wait for each other: {}", names.join(" → "));
        faults.add(&["node", names[0], "dependencies"], || {
            Problem::new(Code::DependencyCycle, message)
        });
    }
    faults.found
}

/// Each with the key that it is about.
fn command_faults(node: &Node) -> Vec<(&'static str, Problem)> {
    let id = node.id.as_str();
    let negative = node.negative.as_ref().map(|negative| ("negative", &negative.command));
    let focus = node.focus.as_ref().map(|command| ("focus", command));
    let breaking = node.red.as_ref().and_then(|red| {
        if let Without::Break { command } = &red.without { Some(("red", command)) } else { None }
    });
    let fault = |key, command: &str| {
        if command.len() > MAX_COMMAND || command.contains('\0') {
            let limit = wording::size(MAX_COMMAND as u64);
            let message = format!(
                "a command may have {limit} and no NUL character; put this one in a script"
            );
            return Some(Problem::new(Code::InvalidValue, message));
        }
        let is_a_proof = key != "red" && !is_blank(command);
        let status = is_a_proof.then(|| constant_status(&node.shell, command))??;
        let message =
            format!("the {key} of node `{id}` always exits {status}, whatever the files hold");
        Some(Problem::new(Code::VacuousProof, message))
    };
    let commands =
        [("positive", &node.positive)].into_iter().chain(negative).chain(focus).chain(breaking);
    commands.filter_map(|(key, command)| Some((key, fault(key, command)?))).collect()
}

/// A shell's options, such as `-e`, bear on the status, so they are part of what is analysed.
fn constant_status(shell: &Shell, command: &str) -> Option<u8> {
    if *shell == Shell::default() {
        shell::constant_status(command)
    } else {
        shell::constant_status(&shlex::try_join(shell.argv(command)).ok()?)
    }
}

fn references(plan: &Plan, faults: &mut Faults<'_>) {
    let check = |faults: &mut Faults<'_>, path: &[&str], named: &NodeId, code: Code, what: &str| {
        if !plan.nodes.contains_key(named) && !faults.is_written(&["node", named.as_str()]) {
            let problem = || {
                Problem::new(code, format!("{what} `{named}`, which is no node"))
                    .hint("name a node of this plan")
            };
            faults.add(path, || plan.suggest(named.as_str(), problem()));
        }
    };
    let mut judged: BTreeMap<&NodeId, &NodeId> = BTreeMap::new();
    for node in plan.nodes.values() {
        let id = node.id.as_str();
        for dependency in &node.dependencies {
            check(
                faults,
                &["node", id, "dependencies"],
                dependency,
                Code::UnknownDependency,
                &format!("node `{id}` depends on"),
            );
        }
        for requirement in &node.requirement_ids {
            if !faults.is_written(&["requirement", requirement.as_str()]) {
                let problem = Problem::new(
                    Code::InvalidValue,
                    format!("the plan has no requirement `{requirement}`"),
                );
                faults.add(&["node", id, "requirement_ids"], || {
                    problem.hint(format!("add `[requirement.{requirement}]` with its `text`"))
                });
            }
        }
        let Some(gate) = &node.gate else { continue };
        let path = ["node", id, "gate", "judges"];
        if gate.judges.is_empty() {
            faults.invalid(&path, "a gate needs a judge");
        }
        for judge in &gate.judges {
            check(faults, &path, judge, Code::UnknownNode, &format!("node `{id}` is judged by"));
            if let Some(other) = judged.insert(judge, &node.id) {
                faults.invalid(&path, format!("`{judge}` already judges `{other}`"));
            } else if plan.nodes.get(judge).is_some_and(|judge| judge.gate.is_some()) {
                faults.invalid(
                    &path,
                    format!("`{judge}` has a gate of its own, so it cannot be a judge"),
                );
            }
        }
    }
    for node in plan.hook.nodes.iter().flatten() {
        check(faults, &["hook", "nodes"], node, Code::UnknownNode, "the hook proves");
    }
    for node in &plan.hook.require {
        check(faults, &["hook", "require"], node, Code::UnknownNode, "the hook requires");
    }
    if plan.hook.nodes.as_ref().is_some_and(Vec::is_empty) {
        faults.invalid(&["hook", "nodes"], "with no nodes, the hook would prove nothing");
    }
    for (index, waiver) in plan.waivers.iter().enumerate() {
        check(
            faults,
            &["waiver", &index.to_string(), "node"],
            &waiver.node,
            Code::UnknownNode,
            "a waiver names",
        );
    }
}

/// A judge waits for its target, and whatever else depends on the target waits for its judges.
fn waits(plan: &Plan) -> Waits<'_> {
    let judges_of = |id: &NodeId| {
        plan.nodes.get(id).and_then(|node| node.gate.as_ref()).map_or(&[][..], |gate| &gate.judges)
    };
    let mut waits: Waits<'_> =
        plan.nodes.values().map(|node| (&node.id, node.dependencies.iter().collect())).collect();
    for node in plan.nodes.values() {
        for judge in judges_of(&node.id).iter().filter(|judge| **judge != node.id) {
            waits.entry(judge).or_default().push(&node.id);
        }
        let panels =
            node.dependencies.iter().map(judges_of).filter(|judges| !judges.contains(&node.id));
        waits.entry(&node.id).or_default().extend(panels.flatten());
    }
    waits
}
