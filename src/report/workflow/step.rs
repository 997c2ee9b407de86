//! What `start`, `complete` and `abort` did.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Both, tone_of};
use crate::error::wording::some_of;
use crate::error::{Diagnostics, Exit};
use crate::plan::Id;
use crate::report::run::{RunReport, show_details};
use crate::report::{Page, Report, Tone};
use crate::workflow::{Committed, NodeStatus, WorkflowStatus};

pub(crate) struct StepReport<'a> {
    pub(crate) committed: &'a Committed,
    /// The one that the command named. Any other that moved is then its gate's target.
    pub(crate) node: Option<&'a str>,
}

impl Report for StepReport<'_> {
    fn diagnostics(&self) -> Diagnostics {
        Diagnostics { warnings: self.committed.warnings.clone(), problems: Vec::new() }
    }

    fn json(&self) -> impl Serialize {
        StepJson::of(self.committed)
    }

    fn page(&self, page: &mut Page) {
        page.diagnostics(&self.diagnostics());
        show_step(page, self.committed, self.node);
    }
}

/// The end of a `complete` whose proofs ran.
pub(crate) struct CompletionReport<'a> {
    pub(crate) node: &'a str,
    pub(crate) run: RunReport<'a>,
    /// `None` if it was refused.
    pub(crate) committed: Option<&'a Committed>,
}

impl Report for CompletionReport<'_> {
    fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = self.run.diagnostics();
        diagnostics.warnings.extend(self.committed.iter().flat_map(|it| it.warnings.clone()));
        diagnostics
    }

    /// A failure that the proofs bear out is an accepted completion.
    fn exit(&self) -> Exit {
        if self.committed.is_some() { Exit::Success } else { self.run.exit() }
    }

    fn json(&self) -> impl Serialize {
        Both { first: self.committed.map(StepJson::of), second: self.run.json() }
    }

    fn page(&self, page: &mut Page) {
        show_details(page, self.run.run, self.run.plan);
        page.end();
        match self.committed {
            Some(committed) => StepReport { committed, node: Some(self.node) }.page(page),
            None => {
                page.tone(Tone::Bad, "refused");
                page.line(format_args!(": nothing was recorded for {}", self.node));
            }
        }
    }
}

/// What `--json` says of every accepted change.
#[derive(Serialize)]
pub(super) struct StepJson<'a> {
    workflow: &'a Id,
    revision: u64,
    status: WorkflowStatus,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    moved: &'a BTreeMap<Id, NodeStatus>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    replayed: bool,
}

impl<'a> StepJson<'a> {
    pub(super) fn of(Committed { workflow, applied, .. }: &'a Committed) -> Self {
        Self {
            workflow,
            revision: applied.revision,
            status: applied.answer.status,
            moved: &applied.answer.moved,
            replayed: applied.is_replay,
        }
    }
}

pub(super) fn show_step(page: &mut Page, committed: &Committed, node: Option<&str>) {
    let Committed { workflow, applied, .. } = committed;
    let moved = &applied.answer.moved;
    if applied.is_replay {
        page.tone(Tone::Doubt, "replayed").line(": nothing was done; this is the first answer");
    }
    match node.and_then(|node| moved.get_key_value(node)) {
        Some((id, status)) => {
            let remark = if *status == NodeStatus::Judging { "; its judges can start" } else { "" };
            show_move(page, id, *status).line(remark);
            for (target, status) in moved.iter().filter(|(other, _)| *other != id) {
                show_move(page, target, *status).line(gate_outcome(*status));
            }
        }
        None if moved.is_empty() => {}
        None => drop(page.line(format_args!("cancelled {}", some_of(moved.keys())))),
    }
    page.text("workflow ").tone(Tone::Strong, workflow).line(format_args!(
        " is {}, at revision {}",
        applied.answer.status.name(),
        applied.revision
    ));
}

fn show_move<'p>(page: &'p mut Page, id: &Id, status: NodeStatus) -> &'p mut Page {
    let verb = if status == NodeStatus::Failed { " has " } else { " is " };
    page.tone(Tone::Strong, id).text(verb).tone(tone_of(status), status.name())
}

/// What a target's status after a vote says about its gate.
fn gate_outcome(target: NodeStatus) -> &'static str {
    match target {
        NodeStatus::Judging => ": other judges have yet to vote",
        NodeStatus::Done => ": its judges passed it",
        NodeStatus::Failed => ": its judges rejected it in the last round",
        _ => ": its judges rejected it, and another round begins",
    }
}
