//! A run as a Markdown summary, for the reviewer of a pull request.

use super::conclusion::{outcome, reasons};
use super::{change, headline, remarks, tail};
use crate::error::Problem;
use crate::proof::{NodeReport, Run, Verdict};
use crate::report::escape::{markdown_block, markdown_code, markdown_prose, markdown_text};
use crate::report::review;

/// GitHub drops a summary above 1 MiB, and other commands of the step may write to it too.
const MAX_BYTES: usize = 512 * 1024;
const LISTED: usize = 100;

pub(crate) fn markdown(run: &Run) -> String {
    let mut blocks = vec![format!("## proofgate {}: {}\n", outcome(run).1, reasons(run))];
    blocks.extend(review::markdown(&run.review.items, run.protected.as_ref()));
    if let Some(coverage) = &run.review.coverage {
        blocks.push(format!("\n**Patch coverage:** {}\n", markdown_prose(&coverage.to_string())));
    }
    blocks.extend(run.nodes.iter().filter_map(changes));
    blocks.extend(problems("Errors", &run.diagnostics.problems));
    blocks.extend(run.nodes.iter().filter_map(objection));
    blocks.extend(problems("Warnings", &run.diagnostics.warnings));
    if !run.nodes.is_empty() {
        blocks.push("\n| Node | Verdict | Claim | |\n|---|---|---|---|\n".to_owned());
        blocks.extend(run.nodes.iter().map(row));
    }

    let mut summary = String::new();
    for block in blocks {
        if summary.len() + block.len() > MAX_BYTES {
            summary.push_str("\nThe rest is too long for a summary; the receipt has it all.\n");
            break;
        }
        summary.push_str(&block);
    }
    let base = run.base.as_ref().map(|base| format!(", base `{}`", base.commit.short()));
    summary
        + &format!("\nTree `{}`{}\n\n", run.scan.tree.digest().short(), base.unwrap_or_default())
}

fn row(node: &NodeReport) -> String {
    let mark = match node.verdict {
        Verdict::Proved => "✅",
        Verdict::Refuted => "❌",
        Verdict::Inconclusive | Verdict::Unavailable | Verdict::Blocked => "⚠️",
        Verdict::Exempt | Verdict::Unaffected => "➖",
    };
    format!(
        "| `{}` | {mark} {} | {} | {} |\n",
        node.id,
        node.verdict,
        markdown_text(&headline(&node.evidence)),
        markdown_text(&[remarks(node), node.notes.clone()].concat().join("; ")),
    )
}

fn changes(node: &NodeReport) -> Option<String> {
    let groups = Some(change::groups(node.change.as_ref()?)).filter(|groups| !groups.is_empty())?;
    let mut block = format!("\n**`{}`: {}**\n\n| | Test |\n|---|---|\n", node.id, "");
    for group in groups {
        let rest = group.tests.len().saturating_sub(LISTED);
        let more = (rest > 0).then(|| format!("and {rest} more"));
        for test in group.tests.iter().take(LISTED).map(|test| markdown_code(test)).chain(more) {
            block += &format!("| {} | {test} |\n", group.phrase());
        }
    }
    Some(block)
}

fn objection(node: &NodeReport) -> Option<String> {
    let objection = node.objection.as_ref().filter(|_| node.verdict != Verdict::Blocked)?;
    let output = node.blamed().map(|command| {
        markdown_block(&format!("$ {}\n{}", command.command, tail(node).unwrap_or_default())) + "\n"
    });
    Some(format!(
        "\n### `{}` is {} (`{}`)\n\nWhy: {}\n\n{}Next: {}\n",
        node.id,
        node.verdict,
        objection.reason,
        markdown_prose(&objection.message),
        output.unwrap_or_default(),
        markdown_prose(&objection.hint),
    ))
}

fn problems(title: &str, problems: &[Problem]) -> Vec<String> {
    let heading = (!problems.is_empty()).then(|| format!("\n### {title}\n\n"));
    let items = problems.iter().enumerate().map(|(index, problem)| {
        let item = format!("- `{}`: {}\n", problem.code, markdown_prose(&problem.message));
        match problems.get(index + 1) {
            Some(next) if next.hint == problem.hint => item,
            _ => format!("{item}  - Next: {}\n", markdown_prose(&problem.hint)),
        }
    });
    heading.into_iter().chain(items).collect()
}
