//! Cited runs, as the ledger has them.

use super::ClaimCheck;
use crate::error::wording::some_of;
use crate::error::{Code, Diagnostics, Problem};
use crate::evidence::claim::Citation;
use crate::evidence::failures::{self, FailedTests, SeenRun, Sequel};
use crate::evidence::files::Found;
use crate::evidence::{CitedRun, Claim, CommandLine, Execution, Ledger, LedgerEntry, pass};
use crate::process::Secrets;
use crate::syntax::shell;

impl ClaimCheck<'_> {
    pub(super) fn recorded_all(&mut self, claim: &Claim, ledger: &Ledger) {
        let admitted = claim.known_failures();
        for (index, citation) in claim.citations().iter().enumerate() {
            let command = self.command(index, citation);
            let found = self.or_note(find(index, citation, ledger));
            match (found, &command) {
                (Some((entry, later)), _) => {
                    self.recorded(citation, command.as_ref(), entry, later, admitted)
                }
                (None, Some(command)) => {
                    let analysis = shell::analyze(command.as_str());
                    self.diagnostics.problems.extend(pass::objection_to_text(command, &analysis));
                }
                (None, None) => {}
            }
        }
        self.uncited_failures(ledger.entries(), admitted);
    }

    fn recorded(
        &mut self,
        citation: &Citation,
        cited: Option<&CommandLine>,
        entry: &LedgerEntry,
        later: &[LedgerEntry],
        admitted: &[String],
    ) {
        let LedgerEntry { id, execution } = entry;
        if let Some(session) = &self.verifier.executor.session
            && execution.session.as_ref() != Some(session)
        {
            let other = execution
                .session
                .as_ref()
                .map_or("no session".to_owned(), |it| format!("session `{it}`"));
            self.refuse(
                Code::OtherSession,
                format!("execution {id} belongs to {other}, not to `{session}`"),
            );
        }
        if let Some(cited) = cited.filter(|it| !execution.command.is_cited_by(it)) {
            let cited = CommandLine::new(&Secrets::new([]).mask(cited.as_str()));
            if !execution.command.is_cited_by(&cited) {
                self.refuse(
                    Code::CommandMismatch,
                    format!("execution {id} ran {}, not {cited}", execution.command),
                );
            }
        }
        if let Some(node) = &citation.node
            && execution.node.as_ref().is_none_or(|it| it.as_str() != node)
        {
            self.refuse(
                Code::CommandMismatch,
                format!("execution {id} is no run of node `{node:.80}`"),
            );
        }
        // A node's `cwd` is recorded as the plan spells it, which may be through a link.
        if let Some(cwd) = &citation.cwd
            && *cwd != execution.cwd
            && self.folder(cwd).as_ref() != Some(&execution.cwd)
        {
            let actual = if execution.cwd.is_empty() { "." } else { &execution.cwd };
            self.refuse(
                Code::CommandMismatch,
                format!("execution {id} ran in `{actual}`, not in `{cwd}`"),
            );
        }

        let is_pass = self.judge(citation, execution);
        let stale = (self.present.staleness(execution, later))
            .or_else(|| self.ignored_edit(execution))
            .or_else(|| self.present.contradiction(execution, later, admitted).filter(|_| is_pass));
        self.diagnostics.problems.extend(stale);
        self.runs.push(CitedRun::of(execution, Some(id)));
    }

    /// No tree holds an ignored file, so its time must tell.
    fn ignored_edit(&self, execution: &Execution) -> Option<Problem> {
        let is_newer =
            |file: &&Found| file.ignored_since.is_some_and(|it| it > execution.finished_at);
        let newer = some_of(self.sealed.values().filter(is_newer).map(|file| &file.path));
        let message = format!("{} ran before {newer} was changed", execution.command);
        (!newer.is_empty()).then(|| Problem::new(Code::StaleEvidence, message))
    }

    /// A failure on these files must have been answered by a pass, or be `admitted`.
    fn uncited_failures(&mut self, entries: &[LedgerEntry], admitted: &[String]) {
        // Otherwise it has been told already, as that of a cited run or as what takes a pass back.
        let is_told = |problem: &Problem| {
            [Code::TestsFailed, Code::ExecutionFailed, Code::StaleEvidence].contains(&problem.code)
        };
        if self.diagnostics.problems.iter().any(is_told) {
            return;
        }
        let root = self.verifier.executor.workspace.root();
        for (run, sequel) in failures::on_present_files(&self.present, root, entries) {
            let SeenRun { command, record, .. } = &run;
            let earlier = format!("{command} failed earlier on the same files ({record})");
            let describe = |failed: &FailedTests| {
                let colon = if failed.named.is_empty() { "" } else { ": " };
                format!(
                    "{command} failed on these very files ({record}){colon}{}",
                    some_of(&failed.named)
                )
            };
            if matches!(sequel, Sequel::Flaked) {
                self.flaked.extend(run.flaked(admitted));
            }
            let Diagnostics { problems, warnings } = &mut self.diagnostics;
            match sequel {
                Sequel::Flaked => warnings.push(Problem::new(Code::FlakyTest, earlier)),
                Sequel::PassedElsewhere => warnings.push(
                    Problem::new(Code::TestsFailed, earlier)
                        .hint("check why the same tests passed under another command"),
                ),
                Sequel::Stands(failed) => match failed.beyond(admitted, command) {
                    None => warnings.push(Problem::new(Code::KnownFailures, describe(&failed))),
                    Some(left) => problems.push(
                        Problem::new(Code::TestsFailed, describe(&left)).hint(way_forward(&left)),
                    ),
                },
            }
        }
    }
}

fn way_forward(failed: &FailedTests) -> String {
    let (what, flag) =
        if failed.has_unnamed { ("the command", "COMMAND") } else { ("each test", "TEST") };
    format!(
        "fix the code and run that command again; if you cannot, admit {what} in `known_failures`, \
         as `proofgate claim --known-failure {flag}` does"
    )
}

fn find<'a>(
    index: usize,
    citation: &Citation,
    ledger: &'a Ledger,
) -> Result<(&'a LedgerEntry, &'a [LedgerEntry]), Problem> {
    let Some(id) = citation.execution_id.as_deref().filter(|id| !id.trim().is_empty()) else {
        let problem = Problem::new(
            Code::MissingField,
            format!("`test_evidence[{index}]` has no `execution_id`"),
        );
        return Err(problem.hint(format!("{}, or use `--rerun`", Code::UnknownExecution.remedy())));
    };
    ledger.find(id).ok_or_else(|| {
        let why = if ledger.entries().is_empty() {
            "nothing has been recorded here"
        } else {
            "the ledger has no such id"
        };
        Problem::new(Code::UnknownExecution, format!("execution `{id:.80}` is unknown: {why}"))
    })
}
