//! The claim that the diff and the ledger support.

use super::claim::{Citation, DescribedFile, MAX_CITATIONS, SourceFile};
use super::files::Files;
use super::stale_execution::PresentFiles;
use super::verify::is_test_log;
use super::{ChangedTest, Claim, Ledger, LedgerEntry, SessionId, own_files};
use crate::change::{Before, Change};
use crate::error::wording::some_of;
use crate::error::{Code, Problem, Result};
use crate::store::Store;
use crate::workspace::{ChangeKind, FileChange, TreePath, Workspace};

/// How far back a run is looked for. One that is older is all but surely stale.
const RECENT: usize = 200;

pub(crate) struct Draft<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) store: &'a Store,
    pub(crate) session: Option<SessionId>,
    /// The target that was named, which must then exist.
    pub(crate) base: Option<&'a str>,
    pub(crate) summary: String,
    pub(crate) entry_points: Vec<String>,
    pub(crate) known_failures: Vec<String>,
    pub(crate) changed_tests: Vec<ChangedTest>,
}

impl Draft<'_> {
    /// The claim, and warnings of what it lacks. Judging it is left to the verifier.
    pub(crate) fn write(self) -> Result<(Claim, Vec<Problem>)> {
        let scan = self.store.scan_without_writing(self.workspace)?;
        let tree = &scan.tree;
        let ledger = Ledger::load(self.store)??;
        let is_output = own_files::output_files();
        let is_receipt = own_files::receipt_copies(self.store);
        let claims = own_files::claim_files(self.workspace, tree);
        let is_own_file = |path: &TreePath| {
            let full = self.workspace.root().join(path);
            claims.contains(path) || is_output(&full) || is_receipt(&full)
        };
        let present = PresentFiles { store: self.store, tree, is_own_file: &is_own_file };

        let (files, mut warnings) = (Files::new(self.workspace, tree), Vec::new());
        let (mut sources, mut left_out) = (Vec::new(), Vec::new());
        for FileChange { path, kind, .. } in
            Change::since(self.before()?, self.workspace, &scan)?.files
        {
            if is_own_file(&path)
                || kind == ChangeKind::Added && is_test_log(&path, ledger.entries())
            {
                continue;
            }
            match files.at(path.clone()) {
                Ok(found) => sources.push(SourceFile::Described(DescribedFile {
                    path: path.to_string(),
                    sha256: found.digest.map(|digest| digest.to_string()),
                    deleted: found.digest.is_none(),
                })),
                Err(why) => left_out.push(format!("{path} {why}")),
            }
        }
        if !left_out.is_empty() {
            let problem =
                Problem::new(Code::FileUnavailable, format!("left out: {}", some_of(left_out)));
            warnings.push(problem.hint("mention these changes in the summary"));
        }
        if sources.is_empty() {
            let problem = Problem::new(Code::MissingField, "no file differs from the base");
            warnings.push(
                problem.hint(
                    "if the work is committed on this branch, name its start with `--base REV`",
                ),
            );
        }

        let (mut cited, newest) = self.passes(&present, ledger.entries());
        if cited.is_empty() {
            let problem = Problem::new(
                Code::NoTests,
                "no recorded run shows tests passing on the present files",
            );
            warnings.push(problem.hint("run them with `proofgate exec -- COMMAND`"));
            // The verifier will say what is wrong with it.
            cited.extend(newest);
        }
        let claim = Claim {
            source_files: Some(sources),
            entry_points: Some(Vec::from_iter(self.entry_points.into_iter().map(SourceFile::Path)))
                .filter(|it| !it.is_empty()),
            architecture_summary: Some(self.summary),
            test_evidence: Some(cited.into_iter().rev().map(cite).collect()),
            known_failures: Some(self.known_failures).filter(|it| !it.is_empty()),
            changed_tests: Some(self.changed_tests).filter(|it| !it.is_empty()),
        };
        Ok((claim, warnings))
    }

    /// The base, else HEAD.
    fn before(&self) -> Result<Before> {
        match self.workspace.base(self.base)? {
            Ok(base) => Ok(Before::Commit(base.commit)),
            Err(problem) if self.base.is_some_and(|target| target != "auto") => Err(problem.into()),
            Err(_) => Ok(self.workspace.head().cloned().into()),
        }
    }

    /// The passes that stand, one for each command and newest first; and the newest attempt.
    fn passes<'a>(
        &self,
        present: &PresentFiles,
        entries: &'a [LedgerEntry],
    ) -> (Vec<&'a LedgerEntry>, Option<&'a LedgerEntry>) {
        let is_ours =
            |entry: &LedgerEntry| self.session.is_none() || entry.execution.session == self.session;
        let ours =
            entries.iter().enumerate().rev().filter(|(_, entry)| is_ours(entry)).take(RECENT);
        let (mut tried, mut passes) = (Vec::<&LedgerEntry>::new(), Vec::new());
        for (index, entry) in ours {
            let (run, later) = (&entry.execution, &entries[index + 1..]);
            if tried.iter().any(|it| run.is_repeated_by(&it.execution)) {
                continue;
            }
            tried.push(entry);
            if passes.len() < MAX_CITATIONS
                && run.objections(self.workspace.root()).is_empty()
                && present.staleness(run, later).is_none()
                && present.contradiction(run, later, &self.known_failures).is_none()
            {
                passes.push(entry);
            }
        }
        (passes, tried.iter().find(|it| it.execution.ran_tests()).or(tried.first()).copied())
    }
}

fn cite(LedgerEntry { id, execution }: &LedgerEntry) -> Citation {
    Citation {
        command: Some(execution.command.as_str().to_owned()),
        execution_id: Some(id.to_string()),
        cwd: Some(execution.cwd.clone()).filter(|cwd| !cwd.is_empty()),
        node: execution.node.as_ref().map(ToString::to_string),
        passed: Some(execution.tests.counts.passed),
    }
}
