//! Cited runs, run again.

use std::path::PathBuf;

use super::{ClaimCheck, PassedRerun};
use crate::error::{Code, Problem, Result};
use crate::evidence::claim::Citation;
use crate::evidence::{CitedRun, CommandLine, Execution, pass};
use crate::process::{Ending, Secrets};
use crate::store::{Output, OutputLog};
use crate::syntax::shell;
use crate::workspace::{Scan, TempFolder, Tree};

/// The lines of a failed rerun that are shown.
const TAIL_LINES: usize = 20;

impl ClaimCheck<'_> {
    pub(super) fn rerun_all(&mut self, citations: &[Citation], scan: &Scan) -> Result<()> {
        let mut tree = self.present.tree.clone();
        for (index, citation) in citations.iter().enumerate() {
            let Some(command) = self.command(index, citation) else { continue };
            let cwd = citation.cwd.as_deref().unwrap_or_default();
            if let Some(node) = &citation.node {
                tree = self.rerun_node(citation, &command, node, scan, tree)?;
            } else if let Some(problem) =
                pass::objection_to_text(&command, &shell::analyze(command.as_str()))
            {
                self.diagnostics.problems.push(problem);
            } else if let Some(folder) = self.folder(cwd) {
                tree = self.rerun(citation, &command, &folder, &tree)?;
            } else {
                let problem = Problem::new(
                    Code::FileUnavailable,
                    format!("`{cwd}` is not a folder inside the root"),
                );
                self.diagnostics.problems.push(problem.hint("correct the `cwd` of the cited run"));
            }
        }
        Ok(())
    }

    fn rerun(
        &mut self,
        citation: &Citation,
        command: &CommandLine,
        folder: &str,
        before: &Tree,
    ) -> Result<Tree> {
        let executor = &self.verifier.executor;
        let cwd: PathBuf = executor.workspace.root().join(folder).components().collect();
        let (temp, secrets) = (TempFolder::new()?, Secrets::new([]));
        let mut log = OutputLog::create(&temp.path().join("output"), &secrets)?;
        let (execution, after, results) =
            executor
                .run(command, command.argv(), &cwd, before, &mut |_, bytes| log.write(bytes))?;
        let (output, _) = log.finish()?;
        if self.judge_rerun(citation, &execution, &output) {
            self.reruns.push(PassedRerun {
                node: None,
                command: command.clone(),
                cwd: folder.to_owned(),
                results,
            });
        }
        Ok(after)
    }

    /// Whether its tests passed.
    pub(super) fn judge_rerun(
        &mut self,
        citation: &Citation,
        execution: &Execution,
        output: &Output,
    ) -> bool {
        let unavailable = match execution.ending {
            Ending::Timeout => Some((Code::Timeout, "raise `--timeout`, or find what hangs")),
            Ending::OutputOverflow => Some((Code::OutputOverflow, "make the command quieter")),
            Ending::ContainmentLost => {
                Some((Code::ContainmentLost, Code::ContainmentLost.remedy()))
            }
            Ending::IsolationMissing { .. } => {
                Some((Code::IsolationMissing, Code::IsolationMissing.remedy()))
            }
            _ => None,
        };
        if let Some((code, hint)) = unavailable {
            let message = format!("{} {}", execution.command, execution.ending);
            self.diagnostics.problems.push(Problem::new(code, message).hint(hint));
        }
        let is_pass = unavailable.is_none() && self.judge(citation, execution);
        if !is_pass {
            self.outputs.push((execution.command.clone(), output.tail(TAIL_LINES).to_owned()));
        }
        self.diagnostics.problems.extend(execution.disturbance());
        self.runs.push(CitedRun::of(execution, None));
        is_pass
    }
}
