//! A run as Markdown, for the reviewer of a pull request: the job's summary, and its comment.

use super::conclusion::outcome;
use super::{change, headline, remarks, result_of, tail};
use crate::error::wording::cut;
use crate::error::{Code, Exit, Problem};
use crate::proof::{NodeReport, Protected, ProtectedMode, ReviewItem, Run, Verdict};
use crate::report::escape::{markdown_block, markdown_code, markdown_prose, markdown_text};
use crate::report::review::LONGEST_STATEMENT;
use crate::workspace::is_hosted_ci;

/// GitHub drops a summary above 1 MiB, and other commands of the step may write to it too.
const MAX_BYTES: usize = 512 * 1024;
const LISTED_FINDINGS: usize = 50;
const LISTED_TESTS: usize = 100;

/// How a report's last line starts. The word after it tells a CI job whether to comment.
pub(crate) const LAST_LINE: &str = "<!-- proofgate report: ";

pub(crate) fn markdown(run: &Run) -> String {
    let protected = run.protected.as_ref();
    let items = &run.review.items;
    let (gated, advice) = items.split_at(items.partition_point(|item| item.needs_approval));
    let (held, approved) =
        gated.split_at(gated.partition_point(|item| item.awaits_approval(protected)));
    // The protected changes have their own sections.
    let [errors, warnings] = [&run.diagnostics.problems, &run.diagnostics.warnings]
        .map(|all| all.iter().filter(|it| it.code != Code::ProtectedChange).collect::<Vec<_>>());

    let is_held = run.diagnostics.problems.len() > errors.len();
    let (_, outcome) = outcome(run);
    let mut blocks = vec![format!("## proofgate: {outcome}\n")];
    if let Some(protected) = protected.filter(|it| !held.is_empty() || !it.open.is_empty()) {
        if !run.only_needs_approval() {
            blocks.push(heading(if is_held { "Needs approval" } else { "Would need approval" }));
        }
        blocks.push(format!("\n{}\n", how_to_approve(protected)));
        blocks.extend(changes(held, &protected.open));
    }
    blocks.extend(run.nodes.iter().filter_map(objection));
    blocks.extend(section("Errors", problems(&errors)));
    blocks.extend(section("Worth a look", changes(advice, &[])));
    if let Some(protected) = protected {
        blocks.extend(section("Approved", changes(approved, &protected.allowed)));
    }
    blocks.extend(section("Tests", tests(run)));
    blocks.extend(section("Warnings", problems(&warnings)));
    if !run.nodes.is_empty() {
        blocks.push(
            "\n| Node | Result | What it must show | Details |\n|---|---|---|---|\n".to_owned(),
        );
        blocks.extend(run.nodes.iter().map(row));
    }

    let has_a_waiver = run.nodes.iter().any(|node| node.waiver.is_some());
    let state = match run.exit() {
        _ if is_held => "held",
        Exit::Success if items.is_empty() && protected.is_none() && !has_a_waiver => "quiet",
        Exit::Success => "noted",
        _ => "failed",
    };
    format!("{}{}\n{LAST_LINE}{state} -->\n", within_the_limit(blocks), footer(run))
}

fn within_the_limit(blocks: Vec<String>) -> String {
    let mut text = String::new();
    for block in blocks {
        if text.len() + block.len() > MAX_BYTES {
            return text + "\nThe rest is too long to show here. The receipt has it all.\n";
        }
        text.push_str(&block);
    }
    text
}

fn heading(title: &str) -> String {
    format!("\n### {title}\n")
}

fn section(title: &str, blocks: Vec<String>) -> impl Iterator<Item = String> {
    (!blocks.is_empty()).then(|| heading(title)).into_iter().chain(blocks)
}

fn how_to_approve(protected: &Protected) -> String {
    let why = match protected.approved_at.is_empty() {
        true => "What follows could hide a failure",
        false => "What follows could hide a failure, and no approval so far covers it",
    };
    let how = match protected.mode {
        ProtectedMode::Report => return format!("{why}. This run only reports it."),
        ProtectedMode::Fail if is_hosted_ci() => {
            // On GitLab, neither starts a pipeline.
            let then =
                std::env::var_os("GITLAB_CI").map_or("", |_| ", and then run a new pipeline");
            format!("give an approving review, or add the label `{}`{then}", protected.label())
        }
        ProtectedMode::Fail => {
            format!("run again with `--accept-protected {}`", protected.short_digest())
        }
    };
    format!("{why}. **If it is intended, {how}.**")
}

/// The findings, and then the `sentences` about what is no finding.
fn changes(findings: &[ReviewItem], sentences: &[String]) -> Vec<String> {
    let mut blocks: Vec<_> = findings.iter().take(LISTED_FINDINGS).map(finding).collect();
    if let Some(others @ 1..) = findings.len().checked_sub(LISTED_FINDINGS) {
        blocks.push(format!("\nThere are {others} more. The receipt has them all.\n"));
    }
    blocks.extend(list(sentences.iter().map(|sentence| markdown_prose(sentence))));
    blocks
}

fn finding(item: &ReviewItem) -> String {
    let finding = &item.finding;
    let test = finding.test_name().map(|test| format!(" {}", markdown_code(&test)));
    let edit =
        (!finding.detail.is_empty()).then(|| markdown_block("diff", &finding.detail.join("\n")));
    format!(
        "\n**`{}`** {}{}: {}\n{}",
        finding.code,
        markdown_code(&item.place()),
        test.unwrap_or_default(),
        markdown_prose(&cut(finding.gist(), LONGEST_STATEMENT)),
        edit.unwrap_or_default(),
    )
}

fn list(items: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    items
        .enumerate()
        .map(|(index, item)| format!("{}- {item}\n", if index == 0 { "\n" } else { "" }))
}

/// A hint that several problems share follows the last of them.
fn problems(problems: &[&Problem]) -> Vec<String> {
    let item = |(index, problem): (usize, &&Problem)| {
        let item = format!("`{}`: {}", problem.code, markdown_prose(&problem.message));
        match problems.get(index + 1) {
            Some(next) if next.hint == problem.hint => item,
            _ => format!("{item}\n  - Next: {}", markdown_prose(&problem.hint)),
        }
    };
    list(problems.iter().enumerate().map(item)).collect()
}

fn objection(node: &NodeReport) -> Option<String> {
    let objection = node.objection.as_ref().filter(|_| node.verdict != Verdict::Blocked)?;
    let output = node.blamed().map(|command| {
        let said = format!("$ {}\n{}", command.command, tail(node).unwrap_or_default());
        markdown_block("text", &said) + "\n"
    });
    let waived = if node.waiver.is_some() { " (waived)" } else { "" };
    Some(format!(
        "{}\n`{}`: {}\n\n{}Next: {}\n",
        heading(&format!("`{}`: {}{waived}", node.id, result_of(node).1)),
        objection.reason,
        markdown_prose(&objection.message),
        output.unwrap_or_default(),
        markdown_prose(&objection.hint),
    ))
}

/// What the change did to the tests, without what another section says.
fn tests(run: &Run) -> Vec<String> {
    let mut rows = Vec::new();
    for node in &run.nodes {
        for group in change::news(node, &run.review.items) {
            rows.push(format!("\nIn `{}`, {}:\n", node.id, group.phrase()));
            let rest = group.tests.len().saturating_sub(LISTED_TESTS);
            let more = (rest > 0).then(|| format!("and {rest} more"));
            let tests = group.tests.iter().take(LISTED_TESTS).map(|test| markdown_code(test));
            rows.extend(list(tests.chain(more)));
        }
    }
    let coverage = run.review.coverage.as_ref().filter(|it| it.has_changed_code());
    let coverage = coverage.map(|coverage| markdown_prose(&coverage.to_string()));
    rows.extend(coverage.map(|coverage| format!("\n**Patch coverage:** {coverage}\n")));
    rows
}

fn row(node: &NodeReport) -> String {
    let mark = match node.verdict {
        Verdict::Proved => "✅",
        Verdict::Refuted => "❌",
        Verdict::Inconclusive | Verdict::Unavailable | Verdict::Blocked => "⚠️",
        Verdict::Exempt | Verdict::Unaffected => "➖",
    };
    let mut details = remarks(node);
    details.extend(node.probes.map(|probes| probes.to_string()));
    details.extend(node.notes.iter().filter(|note| !NodeReport::is_routine(note)).cloned());
    format!(
        "| `{}` | {mark} {} | {} | {} |\n",
        node.id,
        result_of(node).1,
        markdown_text(&headline(&node.evidence)),
        markdown_text(&details.join("; ")),
    )
}

fn footer(run: &Run) -> String {
    let mut sentences = Vec::new();
    sentences
        .extend(run.base.as_ref().map(|base| format!("Compared with `{}`.", base.commit.short())));
    let approved = run.protected.iter().flat_map(|protected| &protected.approved_at);
    let approved: Vec<_> = approved.map(|commit| format!("`{}`", commit.short())).collect();
    if !approved.is_empty() {
        sentences.push(format!("A reviewer approved {}.", approved.join(" and ")));
    }
    if !run.review.items.is_empty() || run.exit() != Exit::Success {
        sentences.push("`proofgate explain CODE` says what a code means.".to_owned());
    }
    if sentences.is_empty() { String::new() } else { format!("\n{}\n", sentences.join(" ")) }
}
