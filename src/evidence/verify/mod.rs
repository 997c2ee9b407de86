//! Holds a claim to the files and the executions, and finds every problem at once.

mod recorded;
mod rerun;
mod rerun_node;
mod review;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::PathBuf;

use jiff::Timestamp;

use super::claim::Citation;
use super::files::{Files, Found};
use super::own_files::{self, FileId};
use super::stale_execution::PresentFiles;
use super::{
    CitedRun, ClaimPredicate, CommandLine, Execution, Executor, Ledger, LedgerEntry, Mode,
    Submitted,
};
use crate::change::{Before, Change};
use crate::digest::Digest;
use crate::error::wording::{count, some_of};
use crate::error::{Code, Diagnostics, Problem, Result};
use crate::plan::Plan;
use crate::process::Secrets;
use crate::proof::{ClaimReview, FlakedTests, ProtectedMode};
use crate::receipt::{Tool, TreeRecord};
use crate::store::Store;
use crate::workspace::{Base, ChangeKind, FileChange, Scan, TreePath};
use review::PassedRerun;

pub(crate) struct Verifier<'a> {
    pub(crate) executor: Executor<'a>,
    pub(crate) store: &'a Store,
    pub(crate) mode: Mode,
    /// The target against which the claim must list every change.
    pub(crate) base: Option<&'a str>,
    pub(crate) rerun: bool,
    /// For `[review]` and `[scratch]`. Evidence needs no plan.
    pub(crate) plan: Option<&'a Plan>,
    /// Digests of findings that a reviewer has allowed.
    pub(crate) accept: &'a [String],
    /// Revisions at which a reviewer approved the change.
    pub(crate) approved_at: &'a [String],
    /// `--protected`.
    pub(crate) protected: Option<ProtectedMode>,
    /// Files, such as keys, that an isolated node must not see.
    pub(crate) hidden: &'a [PathBuf],
    /// Gives the stop hook's baselines for a claim on the tree with this digest.
    pub(crate) find_baselines: &'a dyn Fn(Digest) -> Result<Vec<Before>>,
}

#[must_use]
pub(crate) enum ClaimVerdict {
    Accepted(Box<ClaimPredicate>),
    Refused {
        diagnostics: Diagnostics,
        /// The end of the output of each rerun that failed.
        outputs: Vec<(CommandLine, String)>,
        review: Box<ClaimReview>,
    },
    /// The mode asks for no check.
    NothingVerified,
}

impl Verifier<'_> {
    pub(crate) fn verify(&self, submitted: &Submitted) -> Result<ClaimVerdict> {
        if self.mode == Mode::AnalysisRun {
            return Ok(ClaimVerdict::NothingVerified);
        }
        let (workspace, claim) = (self.executor.workspace, &submitted.claim);
        // The store's cache of digests is a record too.
        let scan = if self.rerun { workspace.scan(None)? } else { self.store.scan(workspace)? };
        let (is_output, is_receipt) =
            (own_files::output_files(), own_files::receipt_copies(self.store));
        let claims = own_files::claim_files(workspace, &scan.tree);
        let is_own_file = |path: &TreePath| {
            let full = workspace.root().join(path);
            workspace.leaves_out(path) && scan.tree.get(path).is_none()
                || scan.tree.get(path).is_some_and(|entry| entry.digest == submitted.digest)
                || submitted.file.is_some_and(|file| FileId::of(&full) == Some(file))
                || claims.contains(path)
                || is_output(&full)
                || !self.rerun && is_receipt(&full)
        };
        let mut check = ClaimCheck {
            verifier: self,
            present: PresentFiles {
                store: self.store,
                tree: &scan.tree,
                is_own_file: &is_own_file,
            },
            diagnostics: claim.missing_fields(self.mode).into(),
            sealed: BTreeMap::new(),
            entry_points: Vec::new(),
            unchecked: BTreeSet::new(),
            runs: Vec::new(),
            outputs: Vec::new(),
            reruns: Vec::new(),
            flaked: Vec::new(),
        };

        let ledger = if self.rerun { Ok(Ledger::default()) } else { Ledger::load(self.store)? };
        let base = self.base.map(|target| workspace.base(Some(target))).transpose()?;
        let base = base.and_then(|base| check.or_note(base));
        let since =
            |base: &Base| Change::since(Before::Commit(base.commit.clone()), workspace, &scan);
        let change = base.as_ref().map(since).transpose()?;
        let files = Files::new(workspace, &scan.tree);
        check.files(submitted, &files, change.as_ref().map(|change| &change.files[..]))?;
        if let Some((base, change)) = base.as_ref().zip(change.as_ref()) {
            let entries = ledger.as_ref().map(Ledger::entries).unwrap_or_default();
            check.unchanged(submitted, base, &change.files);
            check.unclaimed(submitted, base, change.files.clone(), &files, entries);
        }
        match check.or_note(ledger) {
            Some(_) if self.rerun => check.rerun_all(claim.citations(), &scan)?,
            Some(ledger) => check.recorded_all(claim, &ledger),
            None => {}
        }

        let ClaimCheck {
            mut diagnostics,
            sealed,
            entry_points,
            unchecked,
            runs,
            outputs,
            reruns,
            flaked,
            ..
        } = check;
        let admitted = claim
            .changed_tests()
            .iter()
            .map(|it| it.test.trim())
            .filter(|name| !name.is_empty())
            .collect();
        let review = self.review(admitted, &scan, reruns, flaked, &mut diagnostics)?;
        diagnostics.problems.dedup();
        if !diagnostics.problems.is_empty() {
            return Ok(ClaimVerdict::Refused { diagnostics, outputs, review: Box::new(review) });
        }
        let secrets = self.plan.map_or_else(|| Secrets::new([]), Plan::secrets);
        Ok(ClaimVerdict::Accepted(Box::new(ClaimPredicate {
            tool: Tool::current(),
            mode: self.mode,
            finished_at: Timestamp::now(),
            rerun: self.rerun,
            tree: TreeRecord::of(&scan),
            commit: workspace.head().cloned(),
            base,
            session: self.executor.session.clone(),
            claim_sha256: submitted.digest,
            architecture_summary: secrets.mask(claim.summary()),
            files: sealed.values().map(Found::seal).collect(),
            entry_points,
            unchecked: unchecked.into_iter().collect(),
            test_evidence: runs,
            review: review.review.items,
            protected: review.protected,
            known_failures: claim.known_failures().iter().map(|it| secrets.mask(it)).collect(),
            changed_tests: claim.changed_tests().iter().map(|it| it.masked(&secrets)).collect(),
            warnings: diagnostics.warnings,
        })))
    }

    /// The files as the claim's session found them, oldest first. Their tests are old too.
    fn baselines(&self, scan: &Scan) -> Result<Vec<Before>> {
        // The hook sees the files without the claims.
        let claims = own_files::claim_files(self.executor.workspace, &scan.tree);
        (self.find_baselines)(scan.tree.without(|path| claims.contains(path)).digest())
    }
}

/// A verification under way.
struct ClaimCheck<'a> {
    verifier: &'a Verifier<'a>,
    present: PresentFiles<'a>,
    diagnostics: Diagnostics,
    sealed: BTreeMap<TreePath, Found>,
    entry_points: Vec<String>,
    unchecked: BTreeSet<String>,
    runs: Vec<CitedRun>,
    outputs: Vec<(CommandLine, String)>,
    reruns: Vec<PassedRerun>,
    flaked: Vec<FlakedTests>,
}

impl ClaimCheck<'_> {
    fn or_note<T>(&mut self, checked: Result<T, Problem>) -> Option<T> {
        checked.map_err(|problem| self.diagnostics.problems.push(problem)).ok()
    }

    fn refuse(&mut self, code: Code, message: String) {
        self.diagnostics.problems.push(Problem::new(code, message));
    }

    fn files(
        &mut self,
        submitted: &Submitted,
        files: &Files,
        changes: Option<&[FileChange]>,
    ) -> Result<()> {
        let workspace = self.verifier.executor.workspace;
        let was_removed = |path: &TreePath| match (changes, workspace.git().zip(workspace.head())) {
            (Some(changes), _) => Ok(changes.binary_search_by(|it| it.path.cmp(path)).is_ok()),
            (None, Some((git, head))) => {
                let last_touch = ["rev-list", "-1", head.as_str(), "--"].map(OsStr::new);
                Ok(!git.run(last_touch.into_iter().chain([path.as_path().as_os_str()]))?.is_empty())
            }
            (None, None) => Ok(false),
        };
        for mut file in submitted.claim.files() {
            // After `claim | tee claim.json` it lists itself, and no file can hold its own hash.
            let entry = TreePath::parse(&file.path).and_then(|it| self.present.tree.get(&it));
            if entry.is_some_and(|entry| entry.digest == submitted.digest) {
                file.sha256 = None;
            }
            let found = self.or_note(files.source(&file, was_removed)?);
            self.sealed.extend(found.map(|found| (found.path.clone(), found)));
        }
        for file in submitted.claim.entries().collect::<BTreeSet<_>>() {
            let Some(found) = self.or_note(files.entry_point(&file)?) else { continue };
            self.unchecked.extend(found.check_syntax(&mut self.diagnostics));
            self.entry_points.push(found.path.to_string());
            self.sealed.insert(found.path.clone(), found);
        }
        let sources =
            self.sealed.values().filter(|it| !self.entry_points.contains(&it.path.to_string()));
        self.diagnostics.warnings.extend(sources.filter_map(Found::syntax_warning));
        Ok(())
    }

    /// Passing tests on files that the work never touched show no work.
    fn unchanged(&mut self, submitted: &Submitted, base: &Base, changes: &[FileChange]) {
        // No base has an ignored file.
        let differs = |file: &Found| {
            let is_changed = changes.binary_search_by(|it| it.path.cmp(&file.path)).is_ok();
            (is_changed || file.ignored_since.is_some()) && !(self.present.is_own_file)(&file.path)
        };
        if self.diagnostics.problems.is_empty() && !self.sealed.values().any(differs) {
            let names = some_of(submitted.claim.files().map(|file| file.path));
            self.refuse(
                Code::NothingChanged,
                format!("no claimed file differs from {}: {names}", base.target),
            );
        }
    }

    fn unclaimed(
        &mut self,
        submitted: &Submitted,
        base: &Base,
        mut changes: Vec<FileChange>,
        files: &Files,
        entries: &[LedgerEntry],
    ) {
        // A file that was named and refused has its own problem.
        let named: BTreeSet<_> =
            submitted.claim.files().filter_map(|it| TreePath::parse(it.path)).collect();
        changes.retain(|FileChange { path, kind, .. }| {
            let is_claimed = self.sealed.contains_key(path) || named.contains(path);
            !(is_claimed
                || (self.present.is_own_file)(path)
                || *kind == ChangeKind::Added && is_test_log(path, entries))
        });
        let (claimable, others): (Vec<_>, Vec<_>) =
            changes.iter().partition(|it| files.at(it.path.clone()).is_ok());
        let list = |changes: &[&FileChange]| {
            some_of(changes.iter().map(|it| format!("{} ({})", it.path, it.kind)))
        };
        if !claimable.is_empty() {
            let number = count(claimable.len(), "change");
            let message = format!(
                "the claim leaves out {number} since {}: {}",
                base.target,
                list(&claimable)
            );
            self.refuse(Code::UnclaimedChange, message);
        }
        if !others.is_empty() {
            let message = format!("some changes cannot be claimed: {}", list(&others));
            let hint = "review these secrets or links yourself";
            self.diagnostics.warnings.push(Problem::new(Code::UnclaimedChange, message).hint(hint));
        }
    }

    fn command(&mut self, index: usize, citation: &Citation) -> Option<CommandLine> {
        let command = citation.command.as_deref().filter(|it| !it.trim().is_empty());
        let missing = || {
            Problem::new(Code::MissingField, format!("`test_evidence[{index}]` has no `command`"))
        };
        self.or_note(command.map(CommandLine::new).ok_or_else(missing))
    }

    /// The cited folder as an execution spells it, if it is one inside the root.
    fn folder(&self, cwd: &str) -> Option<String> {
        let root = self.verifier.executor.workspace.root();
        let real = root.join(cwd).canonicalize().ok().filter(|it| it.is_dir())?;
        Some(real.strip_prefix(root).ok()?.to_string_lossy().into_owned())
    }

    /// What any run must show, recorded or not.
    fn judge(&mut self, citation: &Citation, execution: &Execution) -> bool {
        let objections = execution.objections(self.verifier.executor.workspace.root());
        let (is_pass, counts) = (objections.is_empty(), execution.tests.counts);
        self.diagnostics.problems.extend(objections);
        self.diagnostics.warnings.extend(execution.late_crash());
        if let Some(claimed) =
            citation.passed.filter(|claimed| is_pass && *claimed != counts.passed)
        {
            self.refuse(
                Code::CountMismatch,
                format!("{} shows {counts}, not {claimed} passed", execution.command),
            );
        }
        is_pass
    }
}

/// Whether `path` is where the output of `proofgate exec -- TESTS` was sent.
pub(super) fn is_test_log(path: &TreePath, entries: &[LedgerEntry]) -> bool {
    let name = path.to_string();
    entries
        .iter()
        .any(|entry| entry.execution.outputs.contains(&name) && entry.execution.ran_tests())
}
