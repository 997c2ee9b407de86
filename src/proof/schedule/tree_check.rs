//! What the proofs did to the files that they were proving.

use std::collections::HashSet;

use crate::digest::Digest;
use crate::error::wording::{count, some_of};
use crate::error::{Code, Diagnostics, Problem, Result};
use crate::proof::context::ProofRequest;
use crate::workspace::{ChangeKind, TreePath};

pub(crate) struct TreeCheck<'a> {
    request: &'a ProofRequest<'a>,
    /// The protected files that a `.gitignore` hid before any proof ran.
    hidden_before: HashSet<TreePath>,
}

impl<'a> TreeCheck<'a> {
    pub(crate) fn before_proofs(request: &'a ProofRequest<'a>) -> Self {
        let hidden = request.workspace.ignored_matches(request.scan, &request.plan.protect.files);
        Self { request, hidden_before: hidden.into_iter().collect() }
    }

    /// Scans again, reports what differs, and gives the new digest.
    pub(crate) fn after_proofs(self, diagnostics: &mut Diagnostics) -> Result<Digest> {
        let ProofRequest { workspace, plan, scan, .. } = *self.request;
        let after = workspace.scan(Some(&scan.tree))?;
        let base_protects = |path: &TreePath| {
            self.request.base_plan().is_some_and(|base| base.protect.files.matches(path))
        };
        let hidden = workspace.ignored_matches(&after, &plan.protect.files);
        let hidden = hidden.into_iter().filter(|path| !self.hidden_before.contains(path));
        let changes = after
            .tree
            .changes_since(&scan.tree)
            .into_iter()
            .map(|change| (change.path, change.kind));
        let (harmless, harmful): (Vec<_>, Vec<_>) = changes
            .chain(hidden.map(|path| (path, ChangeKind::Added)))
            .filter(|(path, _)| !plan.may_change.matches(path))
            .partition(|(path, kind)| {
                *kind == ChangeKind::Added
                    && !plan.protect.files.matches(path)
                    && !base_protects(path)
            });

        if !harmful.is_empty() {
            let files = some_of(harmful.iter().map(|(path, kind)| format!("{path} was {kind}")));
            diagnostics
                .problems
                .push(Problem::new(Code::TreeChanged, format!("while the commands ran, {files}")));
        }
        if !harmless.is_empty() {
            let message = format!(
                "the commands left {}: {}",
                count(harmless.len(), "new file"),
                some_of(harmless.iter().map(|(path, _)| path))
            );
            diagnostics.warnings.push(Problem::new(Code::NewFiles, message));
        }
        // Generators and formatters write the same bytes again, so this cannot fail the run.
        let rewritten: Vec<_> = after
            .tree
            .rewritten_since(&scan.tree)
            .filter(|path| !plan.may_change.matches(path))
            .collect();
        if !rewritten.is_empty() {
            let message = format!(
                "the commands may have run on other content of {}: written to, and now as before",
                some_of(rewritten)
            );
            diagnostics.warnings.push(Problem::new(Code::FilesRewritten, message));
        }
        Ok(after.tree.digest())
    }
}
