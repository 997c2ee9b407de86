//! The files that a command writes for others to read: the receipt, and reports for CI.

use std::path::{Path, PathBuf};

use super::signing::SigningArgs;
use super::{Context, Project};
use crate::error::{Code, Diagnostics, Error, Problem, Result};
use crate::plan::FILE_NAMES;
use crate::proof::Run;
use crate::read;
use crate::receipt::{Publisher, key};
use crate::report::{Page, review, run};
use crate::store::Store;
use crate::workspace::write::{self, Access};
use crate::workspace::{Workspace, resolve};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct ReceiptArgs {
    /// Write the receipt here too. An older file there is removed first
    #[arg(long, value_name = "FILE")]
    receipt: Option<PathBuf>,
    #[command(flatten)]
    signing: SigningArgs,
}

impl ReceiptArgs {
    /// Comes before all that can fail, so that an old receipt is never taken for this command's.
    pub(super) fn clear(&self, inputs: &[&PathBuf], context: &Context) -> Result<()> {
        let Some(path) = &self.receipt else { return Ok(()) };
        may_replace("--receipt", path, inputs, context)?;
        write::remove(path)
    }

    /// Comes before the proofs, so that a bad key costs no run.
    pub(super) fn publisher(self, project: &mut Project) -> Result<Publisher> {
        self.receipt.iter().for_each(|path| project.workspace.leave_out(path));
        Ok(Publisher { copy: self.receipt, signer: self.signing.signer(&mut project.workspace)? })
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct CiReportArgs {
    /// Write a JUnit XML report, with a test case for each node
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the review's findings as SARIF
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Write the report for a reviewer as Markdown, as GitHub's job summary has it
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

/// A report that was asked for: its flag, its place, and what makes its text.
type ReportFile<'a> = (&'static str, &'a PathBuf, ReportText);
type ReportText = fn(&Run) -> String;

impl CiReportArgs {
    fn files(&self) -> Vec<ReportFile<'_>> {
        let sarif = |run: &Run| review::sarif(&run.review, run.protected.as_ref());
        let kinds: [(_, _, ReportText); 3] = [
            ("--junit", &self.junit, run::junit),
            ("--sarif", &self.sarif, sarif),
            ("--markdown", &self.markdown, run::markdown),
        ];
        kinds
            .into_iter()
            .filter_map(|(flag, path, text)| Some((flag, path.as_ref()?, text)))
            .collect()
    }

    /// Clears the receipt's place and the reports', or none.
    pub(super) fn clear_with(
        &self,
        receipt: &ReceiptArgs,
        inputs: &[&PathBuf],
        context: &Context,
    ) -> Result<()> {
        let files = self.files();
        for (index, (flag, path, _)) in files.iter().enumerate() {
            if receipt.receipt.as_ref().is_some_and(|other| is_same_file(path, other)) {
                return Err(refuse(flag, path, "where the receipt goes"));
            }
            if files[..index].iter().any(|(_, other, _)| is_same_file(path, other)) {
                return Err(refuse(flag, path, "where another report goes"));
            }
            may_replace(flag, path, inputs, context)?;
        }
        receipt.clear(inputs, context)?;
        files.iter().try_for_each(|(_, path, _)| write::remove(path))
    }

    pub(super) fn leave_out(&self, project: &mut Project) {
        self.files().iter().for_each(|(_, path, _)| project.workspace.leave_out(path));
    }

    /// Writes the reports around `commit`, so that none stands for a command that then fails.
    pub(super) fn write_around<T>(
        &self,
        run: &Run,
        context: &Context,
        commit: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let files = self.files();
        let written = files.iter().try_for_each(|(_, path, text)| {
            write::replace(path, text(run).as_bytes(), Access::Everyone)
        });
        let committed = written.and_then(|()| commit()).inspect_err(|_| {
            files.iter().for_each(|(_, path, _)| drop(write::remove(path)));
        })?;
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            context
                .console
                .to_the_runner(&review::annotations(&run.review, run.protected.as_ref()));
        }
        let summary = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty());
        if let Some(path) = summary
            && let Err(error) = write::append(Path::new(&path), run::markdown(run).as_bytes())
        {
            let hint = "check GITHUB_STEP_SUMMARY; the verdict stands without the summary";
            let warnings = error.problems().into_iter().map(|problem| problem.hint(hint)).collect();
            let diagnostics = Diagnostics { warnings, ..Diagnostics::default() };
            context.console.note(Page::default().diagnostics(&diagnostics));
        }
        Ok(committed)
    }
}

/// Refuses an output whose `path` is something that must not be lost.
fn may_replace(flag: &str, path: &Path, inputs: &[&PathBuf], context: &Context) -> Result<()> {
    let is_a_plan = FILE_NAMES.iter().any(|plan| path.ends_with(plan))
        || context.named_plan().is_some_and(|plan| is_same_file(plan, path));
    let what = if inputs.iter().any(|input| is_same_file(input, path)) {
        "an input of this command"
    } else if is_a_plan {
        "a plan"
    } else if path.metadata().is_ok_and(|found| !found.is_file()) {
        "not a regular file"
    } else if key::is_in(path) {
        "a key"
    } else if Store::keeps(path, context.named_store()) {
        "one of the store's own files"
    } else if is_kept_by_git(path) {
        "one of git's files or tracked by it, and neither a receipt nor a report"
    } else {
        return Ok(());
    };
    Err(refuse(flag, path, what))
}

fn is_kept_by_git(path: &Path) -> bool {
    let is_tracked = || {
        let workspace = Workspace::open(resolve(path)?.parent()?).ok()?;
        Some(workspace.git()?.tracked().ok()?.contains(&workspace.tree_path(path)?))
    };
    let is_internal = resolve(path).is_some_and(|path| path.iter().any(|part| part == ".git"));
    path.exists() && !is_an_output(path) && (is_internal || is_tracked() == Some(true))
}

/// A statement and an envelope both name in-toto, though an envelope may do so after its payload.
fn is_an_output(path: &Path) -> bool {
    let marks = [
        "https://in-toto.io/Statement/",
        "application/vnd.in-toto+json",
        "<testsuites",
        "sarif-2.1.0.json",
    ];
    let is_data = |text: &str| text.starts_with(['{', '<']);
    let is_markdown =
        |text: &str| text.lines().last().is_some_and(|it| it.starts_with(run::LAST_LINE));
    read::text(path, 1 << 30).is_ok_and(|text| {
        is_markdown(&text) || is_data(&text) && marks.iter().any(|mark| text.contains(mark))
    })
}

/// Neither need exist.
fn is_same_file(a: &Path, b: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().ok().or_else(|| resolve(path));
    real(a).is_some_and(|a| real(b) == Some(a))
}

fn refuse(flag: &str, path: &Path, what: &str) -> Error {
    Problem::new(Code::Usage, format!("`{flag}` names {}, which is {what}", path.display()))
        .hint("name a file that proofgate may replace")
        .into()
}
