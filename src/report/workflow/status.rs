//! A workflow's nodes, what can start, and why the rest cannot.

use serde::Serialize;
use serde_json::json;

use super::{counts, exempt_count, tally, tone_of};
use crate::error::Diagnostics;
use crate::error::wording::{nearby, some_of};
use crate::report::run::headline;
use crate::report::{Page, Report, Tone};
use crate::workflow::{
    Hindrance, NodeOverview, NodeStatus, RequirementStatus, Standing, Vote, WorkflowStatus,
};

pub(crate) struct StatusReport<'a>(pub(crate) &'a Standing);

impl Report for StatusReport<'_> {
    fn diagnostics(&self) -> Diagnostics {
        self.0.diagnostics.clone()
    }

    fn json(&self) -> impl Serialize {
        let Standing { id, state, closeout, .. } = self.0;
        let requirements = state.requirements.iter().map(|(id, requirement)| {
            json!({ "id": id, "text": requirement.text, "status": requirement.status })
        });
        let blockers: Vec<_> = state.active_blockers().collect();
        json!({
            "workflow": id,
            "revision": state.revision,
            "status": state.status,
            "counts": counts(state),
            "exempt": Some(exempt_count(state)).filter(|exempt| *exempt > 0),
            "nodes": state.overview(),
            "requirements": Some(requirements.collect::<Vec<_>>()).filter(|it| !it.is_empty()),
            "blockers": Some(blockers).filter(|it| !it.is_empty()),
            "closeout": closeout.as_ref().map(|it| json!({
                "tree": it.tree,
                "receipt": it.receipt.to_string_lossy(),
                "current": it.current,
            })),
        })
    }

    fn page(&self, page: &mut Page) {
        let Standing { id, state, closeout, diagnostics } = self.0;
        let nodes = state.overview();
        let status_width = nodes.iter().map(|node| node.status.name().len()).max().unwrap_or(0);
        let id_width = nodes.iter().map(|node| node.id.as_str().len()).max().unwrap_or(0);
        for node in &nodes {
            page.cell(tone_of(node.status), node.status.name(), status_width)
                .cell(Tone::Strong, node.id, id_width)
                .text(headline(node.title.as_str()));
            let remarks = remarks(node);
            if !remarks.is_empty() {
                page.text(' ').tone(Tone::Faint, format_args!("({})", remarks.join("; ")));
            }
            page.end();
        }
        if !state.requirements.is_empty() {
            page.end();
        }
        for (id, requirement) in &state.requirements {
            let status = match requirement.status {
                RequirementStatus::Active => "open until closeout",
                RequirementStatus::Satisfied => "satisfied",
                RequirementStatus::Superseded => "superseded",
            };
            page.text("requirement ").tone(Tone::Strong, id).text(": ");
            page.text(headline(requirement.text.as_str())).text(' ');
            page.tone(Tone::Faint, format_args!("({status})")).end();
        }
        if *diagnostics != Diagnostics::default() {
            page.end().diagnostics(diagnostics);
        }

        page.end().text("workflow ").tone(Tone::Strong, id);
        let is_stale = closeout.as_ref().is_some_and(|closed| !closed.current);
        match (state.status, state.revision) {
            (WorkflowStatus::Planning, 0) => page.text(" has not begun"),
            (_, revision) if is_stale => {
                page.text(format_args!(" was completed on other files, at revision {revision}"))
            }
            (status, revision) => {
                page.text(format_args!(" is {}, at revision {revision}", status.name()))
            }
        };
        page.text(": ").line(tally(state));
        if let Some(closed) = closeout {
            page.detail(format_args!("receipt: {}", nearby(&closed.receipt).display()));
        }
    }
}

/// The node's place in the graph, and what it can do next.
fn remarks(node: &NodeOverview<'_>) -> Vec<String> {
    let mut remarks = Vec::new();
    if node.can_start {
        remarks.push("can start".to_owned());
    }
    remarks.extend(node.hindrance.as_ref().map(ToString::to_string));
    remarks.extend(node.running_since.map(|time| format!("since {time}")));
    if node.reopened {
        remarks.push("reopened by an edit of the plan".to_owned());
    }
    let awaited = match &node.hindrance {
        Some(Hindrance::Dependencies(awaited)) => awaited.len(),
        _ => 0,
    };
    let dependencies = || node.dependencies.iter().filter(|id| node.judge_for != Some(*id));
    if dependencies().count() > awaited {
        remarks.push(format!("after {}", some_of(dependencies())));
    }
    match (node.judge_for, node.vote) {
        (Some(target), Some(Vote::Pass)) => remarks.push(format!("voted for {target}")),
        (Some(target), Some(Vote::Fail)) => remarks.push(format!("voted against {target}")),
        (Some(_), None) if matches!(node.hindrance, Some(Hindrance::Target(_))) => {}
        (Some(target), None) => remarks.push(format!("judges {target}")),
        (None, _) => {}
    }
    if let Some(gate) = node.gate.as_ref().filter(|gate| gate.rounds > 1) {
        remarks.push(format!("round {} of {}", gate.round, gate.rounds));
    } else if node.attempts > 1 && node.status != NodeStatus::Pending {
        remarks.push(format!("attempt {}", node.attempts));
    }
    if node.exempt && node.hindrance != Some(Hindrance::Exempt) {
        remarks.push("exempt".to_owned());
    }
    remarks
}
