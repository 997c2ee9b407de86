//! What `verify-receipt` made of its receipts.

use serde::Serialize;
use serde_json::json;

use crate::error::wording::count;
use crate::error::{Diagnostics, Exit};
use crate::report::{Page, Report, Tone, review};
use crate::verify_receipt::{Coverage, Summary, Verification};

pub(crate) struct VerificationReport<'a>(pub(crate) &'a Verification);

impl Report for VerificationReport<'_> {
    fn diagnostics(&self) -> Diagnostics {
        self.0.diagnostics.clone()
    }

    fn json(&self) -> impl Serialize {
        let Verification { tree, receipts, nodes, review, .. } = self.0;
        let mut json = json!({ "tree": tree, "receipts": receipts, "nodes": nodes });
        if let Some(coverage) = &review.coverage {
            json["coverage"] = json!(coverage);
            json["review"] = json!(review.items);
        }
        json
    }

    fn page(&self, page: &mut Page) {
        let Verification { receipts, nodes, diagnostics, review, .. } = self.0;
        let width = receipts.iter().map(|receipt| receipt.file.len()).max().unwrap_or(0);
        for receipt in receipts {
            page.cell(Tone::Strong, &receipt.file, width).line(description(receipt));
        }
        let obstacles = diagnostics.problems.iter().map(|it| (it.code, it.hint.as_str()));
        review::choose_next_step(page, obstacles.collect(), &review.items);
        review::show_coverage(page, review);
        // The errors and warnings say what became of the findings that need approval.
        review::list(
            page,
            (Tone::Doubt, "finding"),
            &review.items,
            review::LISTED,
            "`--json` lists all",
        );
        page.end().diagnostics(diagnostics).end();
        if self.exit() != Exit::Success {
            let errors = count(diagnostics.problems.len(), "error");
            page.tone(Tone::Bad, "refused").line(format_args!(": {errors}")).next_step();
            return;
        }
        page.tone(Tone::Good, "verified");
        let Some(nodes) = nodes else {
            let claims = count(receipts.len(), "accepted claim");
            page.line(format_args!(": {claims}; no plan was checked"));
            return;
        };
        let waived = nodes.iter().filter(|node| node.standing == Coverage::Waived).count();
        let proved = count(nodes.len() - waived, "node");
        let waived = if waived == 0 { String::new() } else { format!(" and {waived} waived") };
        page.line(format_args!(": {proved} passed{waived} on these files"));
    }
}

/// "run 1/3 at 2026-09-01T09:00:00Z, signed by 1f2e3d4c5b6a".
fn description(receipt: &Summary) -> String {
    let shard = receipt.shard.map(|shard| format!(" {shard}")).unwrap_or_default();
    let signature =
        receipt.key.map_or("unsigned".into(), |key| format!("signed by {}", key.short()));
    format!("{}{shard} at {:.0}, {signature}", receipt.kind, receipt.finished_at)
}
