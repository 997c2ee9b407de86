//! What would have become of past commits: a line for each as it is judged, and the sums.

use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;
use std::time::Duration;

use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::json;

use super::run::{activity, cut, live_line, tail};
use super::{Console, Page, Report, Tone};
use crate::error::wording::{count, some_of};
use crate::error::{Diagnostics, Error, Exit};
use crate::plan::Plan;
use crate::proof::{Event, Verdict, only_names_findings};
use crate::replay::{CommitOutcome, JudgedCommit, MergedCommit};

const OUTCOME_WIDTH: usize = "needs approval".len();
const INDENT: usize = 4;
/// Of a commit's findings, and of its problems.
const SHOWN: usize = 3;
const TAIL_LINES: usize = 6;

pub(crate) struct ReplayProgress<'a> {
    console: &'a Console,
    live: ProgressBar,
}

impl<'a> ReplayProgress<'a> {
    pub(crate) fn new(console: &'a Console, commits: usize) -> Self {
        let is_watched = std::io::stderr().is_terminal();
        Self { console, live: if is_watched { live_line(commits) } else { ProgressBar::hidden() } }
    }

    pub(crate) fn begin(&self, merged: &MergedCommit) {
        self.live.set_prefix(format!("{} ", merged.commit.short()));
        self.live.set_message("checking out");
    }

    pub(crate) fn show(&self, event: &Event<'_>) {
        if let Event::Running(node, step) = event {
            self.live.set_message(format!("{node}: {}", activity(*step)));
        }
    }

    pub(crate) fn finish(&self, judged: &JudgedCommit) {
        self.live.suspend(|| self.console.show(&lines_of(judged)));
        self.live.inc(1);
    }
}

impl Drop for ReplayProgress<'_> {
    fn drop(&mut self) {
        self.live.finish_and_clear();
    }
}

fn label(outcome: CommitOutcome) -> (Tone, &'static str) {
    match outcome {
        CommitOutcome::Passed => (Tone::Good, "passed"),
        CommitOutcome::NeedsApproval => (Tone::Doubt, "needs approval"),
        CommitOutcome::Failed => (Tone::Bad, "failed"),
        CommitOutcome::Unverified => (Tone::Doubt, "unverified"),
    }
}

fn lines_of(judged: &JudgedCommit) -> Page {
    let (tone, outcome) = label(judged.outcome);
    let mut page = Page::default();
    page.cell(tone, outcome, OUTCOME_WIDTH)
        .cell(Tone::Strong, judged.merged.commit.short(), 0)
        .cell(Tone::Faint, format_args!("{:>6.1}s", judged.duration.as_secs_f64()), 0)
        .line(cut(&judged.merged.subject, 72));

    let indent = " ".repeat(INDENT);
    for node in judged.nodes.iter().filter(|node| node.verdict != Verdict::Blocked) {
        let Some(objection) = &node.objection else { continue };
        page.line(format_args!("{indent}{} {}: {}", objection.reason, node.id, objection.message));
        let output = tail(node).unwrap_or_default();
        let lines: Vec<_> = output.lines().collect();
        page.quote(INDENT, &lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n"));
        // The lines below then give the likelier cause.
        if !judged.may_predate_the_plan && judged.unfit_dependencies.is_empty() {
            page.hint(INDENT, &objection.hint);
        }
    }
    let problems: Vec<_> =
        judged.diagnostics.problems.iter().filter(|it| !only_names_findings(it)).collect();
    for problem in problems.iter().take(SHOWN) {
        page.line(format_args!("{indent}{}: {}", problem.code, cut(&problem.message, 200)));
        if judged.nodes.is_empty() {
            page.hint(INDENT, &problem.hint);
        }
    }
    for item in judged.review.iter().take(SHOWN) {
        let test = item.finding.test_name().map(|test| format!(" {test}")).unwrap_or_default();
        let finding =
            format!("{} {}{test}: {}", item.finding.code, item.place(), item.finding.gist());
        page.text(&indent).tone(Tone::Faint, cut(&finding, 200)).end();
    }
    let unshown = |all: usize| all.saturating_sub(SHOWN);
    let more = unshown(problems.len()) + unshown(judged.review.len());
    if more > 0 {
        page.text(&indent).tone(Tone::Faint, format_args!("and {more} more; see --json")).end();
    }
    let may_lack_some = judged.outcome == CommitOutcome::Unverified;
    if may_lack_some && !judged.unfit_dependencies.is_empty() {
        let files = some_of(&judged.unfit_dependencies);
        page.line(format_args!("{indent}the installed dependencies do not fit its {files}"));
    }
    if let Some(failure) = &judged.failed_install
        && may_lack_some
    {
        page.line(format_args!("{indent}{}", cut(failure, 200)));
    }
    for id in &judged.later_nodes {
        page.line(format_args!("{indent}`{id}` did not run, since its folder came later"));
    }
    if judged.may_predate_the_plan {
        let doubt = "the plan's command ran no test, so the commit may be older than that command";
        page.line(format_args!("{indent}{doubt}"));
    }
    page
}

pub(crate) struct ReplayReport<'a> {
    pub(crate) plan: &'a Plan,
    /// Oldest first.
    pub(crate) commits: Vec<JudgedCommit>,
    /// What kept the other commits from being judged.
    pub(crate) interrupt: Option<Error>,
}

impl ReplayReport<'_> {
    fn with_outcome(&self, outcome: CommitOutcome) -> usize {
        self.commits.iter().filter(|commit| commit.outcome == outcome).count()
    }

    fn duration(&self) -> Duration {
        self.commits.iter().map(|commit| commit.duration).sum()
    }

    fn show_review(&self, page: &mut Page) {
        let mut codes: BTreeMap<String, usize> = BTreeMap::new();
        for item in self.commits.iter().flat_map(|commit| &commit.review) {
            *codes.entry(item.finding.code.to_string()).or_default() += 1;
        }
        let found: Vec<_> = codes.iter().map(|(code, number)| format!("{number} {code}")).collect();
        let found = if found.is_empty() { "none".to_owned() } else { found.join(", ") };
        page.line(format_args!("findings: {found}"));

        let is_shown_by_a_test = |commit: &&JudgedCommit| {
            let mut changes = commit.nodes.iter().filter_map(|node| node.change.as_ref());
            changes.any(|change| !change.fail_without.is_empty() || change.unnamed_fail_without)
        };
        let shown = count(self.commits.iter().filter(is_shown_by_a_test).count(), "commit");
        page.line(format_args!("tests: {shown} came with a test that fails without the change"));
    }
}

impl Report for ReplayReport<'_> {
    fn diagnostics(&self) -> Diagnostics {
        self.interrupt.as_ref().map(Error::problems).unwrap_or_default().into()
    }

    fn exit(&self) -> Exit {
        self.interrupt.as_ref().map_or(Exit::Success, Error::exit)
    }

    fn json(&self) -> impl Serialize {
        let commit = |judged: &JudgedCommit| {
            let unfit: Vec<_> = judged.unfit_dependencies.iter().map(ToString::to_string).collect();
            json!({
                "commit": judged.merged.commit,
                "base": judged.merged.parent,
                "subject": judged.merged.subject,
                "outcome": judged.outcome,
                "review": judged.review,
                "accept": judged.accept,
                "unfit_dependencies": unfit,
                "later_nodes": judged.later_nodes,
                "duration_ms": judged.duration.as_millis(),
                "problems": judged.diagnostics.problems,
                "warnings": judged.diagnostics.warnings,
                "nodes": judged.nodes,
            })
        };
        let counts = BTreeMap::from(CommitOutcome::ALL.map(|it| (it, self.with_outcome(it))));
        json!({
            "counts": counts,
            "duration_ms": self.duration().as_millis(),
            "commits": self.commits.iter().map(commit).collect::<Vec<_>>(),
        })
    }

    fn page(&self, page: &mut Page) {
        if self.interrupt.is_some() {
            page.end().diagnostics(&self.diagnostics());
        } else if self.commits.is_empty() {
            page.line("nothing to replay: there is no commit with a parent to compare it with");
            page.hint(0, "make another commit, name another range or, in a shallow clone, run `git fetch --unshallow`");
            return;
        }
        let [passed, approval, failed, unverified] =
            CommitOutcome::ALL.map(|outcome| self.with_outcome(outcome));
        self.show_review(page.end());
        let total = self.duration().as_secs_f64();
        let each = total / self.commits.len().max(1) as f64;
        page.line(format_args!("cost: {total:.1}s in all, {each:.1}s for a commit"));
        let nodes = self.commits.iter().flat_map(|commit| &commit.nodes);
        super::hook::suggest_related_tests(page, self.plan, nodes);

        let unfit = self.commits.iter().filter(|it| !it.unfit_dependencies.is_empty()).count();
        if unfit > 0 {
            let commits = count(unfit, "commit");
            page.line(format_args!(
                "dependencies: {commits} asked for others, and ran with those of your checkout"
            ));
            match self.commits.iter().find_map(|it| it.failed_install.as_ref()) {
                Some(failure) => page.hint(2, format!("see why {}", cut(failure, 200))),
                None => {
                    let files = self.commits.iter().flat_map(|it| &it.unfit_dependencies);
                    let files = some_of(BTreeSet::from_iter(files));
                    page.hint(
                        2,
                        format!("if the tests need them, cover {files} in `[scratch] install`"),
                    )
                }
            };
        }

        page.end().tone(Tone::Strong, count(self.commits.len(), "commit")).line(format_args!(
            ": {passed} passed, {approval} needed approval, {failed} failed, {unverified} unverified"
        ));
        // A commit without nodes has shown a hint of its own.
        if passed + approval == 0 && self.commits.iter().any(|it| !it.nodes.is_empty()) {
            page.tone(Tone::Strong, "next:");
            page.line(
                " see first that `proofgate run` passes, with the tests' dependencies installed",
            );
        }
    }
}
