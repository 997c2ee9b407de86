//! The end of a closeout.

use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::Both;
use super::step::{StepJson, StepReport, show_step};
use crate::error::wording::nearby;
use crate::error::{Diagnostics, Exit};
use crate::plan::Id;
use crate::report::run::RunReport;
use crate::report::{Page, Report, Tone};
use crate::workflow::{Closed, Committed};

/// A closeout whose proofs ran.
pub(crate) struct CloseoutReport<'a> {
    pub(crate) workflow: &'a Id,
    /// What `--state` names.
    pub(crate) document: Option<&'a Path>,
    pub(crate) run: RunReport<'a>,
    /// `None` if it was refused.
    pub(crate) committed: Option<&'a Committed>,
}

impl Report for CloseoutReport<'_> {
    fn diagnostics(&self) -> Diagnostics {
        self.run.diagnostics()
    }

    fn exit(&self) -> Exit {
        self.run.exit()
    }

    fn json(&self) -> impl Serialize {
        let workflow = match self.committed {
            Some(committed) => json!(StepJson::of(committed)),
            None => json!({ "workflow": self.workflow }),
        };
        Both { first: workflow, second: self.run.json() }
    }

    fn page(&self, page: &mut Page) {
        self.run.page_with(page, |page| match (self.committed, self.document) {
            // Whoever has taken no step before has not asked for a workflow.
            (Some(committed), None) if committed.applied.revision == 1 && !page.is_verbose() => {}
            (Some(committed), None) => show_step(page, committed, None),
            (Some(_), Some(path)) => {
                page.text("workflow ").tone(Tone::Strong, self.workflow);
                page.line(format_args!(
                    " is closed out; {} was left as it is",
                    nearby(path).display()
                ));
            }
            (None, _) => drop(page.detail("neither the workflow's state nor a receipt was saved")),
        });
    }
}

/// A retry under the mutation id of a closeout that stands.
pub(crate) struct ReplayedCloseout<'a>(pub(crate) &'a Closed);

impl ReplayedCloseout<'_> {
    fn step(&self) -> StepReport<'_> {
        StepReport { committed: &self.0.committed, node: None }
    }
}

impl Report for ReplayedCloseout<'_> {
    fn diagnostics(&self) -> Diagnostics {
        self.step().diagnostics()
    }

    fn json(&self) -> impl Serialize {
        let Closed { committed, receipt } = self.0;
        let closed = json!({
            "tree": committed.applied.answer.closeout.as_ref().map(|closed| closed.tree),
            "receipt": receipt.as_deref().map(Path::to_string_lossy),
        });
        Both { first: StepJson::of(committed), second: closed }
    }

    fn page(&self, page: &mut Page) {
        self.step().page(page);
        if let Some(receipt) = &self.0.receipt {
            page.detail(format_args!("receipt: {}", nearby(receipt).display()));
        }
    }
}
