//! Every reason code, with the exit that it leads to. Hints, `explain` and the manual quote this table.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Exit;

macro_rules! codes {
    ($($area:literal {
        $(
            #[doc = $meaning:literal] $variant:ident = $name:literal, $exit:ident,
            remedy: $remedy:literal, example: $example:literal $(, false_alarm: $false_alarm:literal)?;
        )*
    })*) => {
        /// The names are public: a released one never changes.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub(crate) enum Code {
            $($(#[serde(rename = $name)] $variant,)*)*
        }

        impl Code {
            /// The codes as the manual groups them.
            pub(crate) const BY_AREA: &[(&str, &[Self])] = &[$(($area, &[$(Self::$variant),*])),*];

            pub(crate) fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)*)* }
            }

            /// The exit when this is a problem; a warning leaves the exit alone.
            pub(crate) fn exit(self) -> Exit {
                match self { $($(Self::$variant => Exit::$exit,)*)* }
            }

            pub(crate) fn meaning(self) -> &'static str {
                match self { $($(Self::$variant => $meaning.trim_start(),)*)* }
            }

            pub(crate) fn remedy(self) -> &'static str {
                match self { $($(Self::$variant => $remedy,)*)* }
            }

            pub(crate) fn example(self) -> &'static str {
                match self { $($(Self::$variant => $example,)*)* }
            }

            pub(crate) fn false_alarm(self) -> Option<&'static str> {
                match self { $($(Self::$variant => None $(.or(Some($false_alarm)))?,)*)* }
            }
        }
    };
}

codes! {
    "Usage and files" {
        /// The command line is wrong
        Usage = "usage", BadInput,
            remedy: "see `proofgate --help`",
            example: "A flag is misspelt, as in `--bse main`.";
        /// A named file is missing, is not a regular file, or is not text
        UnreadableInput = "unreadable_input", BadInput,
            remedy: "check the path, and save the file as UTF-8",
            example: "`--plan plans/ci.toml` names a file that is not there.";
        /// An input is past its limit of size or nesting
        InputTooLarge = "input_too_large", BadInput,
            remedy: "make it smaller; `proofgate explain limits` lists each limit",
            example: "A generated plan is larger than proofgate reads.";
        /// A file does not parse
        InvalidSyntax = "invalid_syntax", BadInput,
            remedy: "correct the TOML or JSON at the place given",
            example: "A command in the plan lacks its closing quote.";
        /// A file has a key that proofgate does not know
        UnknownKey = "unknown_key", BadInput,
            remedy: "remove the key or correct its spelling",
            example: "The plan says `postive` in place of `positive`.";
        /// A required key is absent
        MissingKey = "missing_key", BadInput,
            remedy: "add the key",
            example: "A node has no `positive` command.";
        /// A value has the wrong type, or is out of range
        InvalidValue = "invalid_value", BadInput,
            remedy: "correct the value",
            example: "The plan says `timeout = \"soon\"`.";
        /// The file to be created is already there
        AlreadyExists = "already_exists", BadInput,
            remedy: "move the file away first; proofgate overwrites nothing",
            example: "`proofgate init` runs in a project that has a plan.";
        /// proofgate could not read or write for its own work
        IoError = "io_error", Unverified,
            remedy: "check free space and permissions; `--store DIR` keeps logs and receipts elsewhere",
            example: "The disk is full when the receipt is written.";
        /// A git command failed
        GitError = "git_error", Unverified,
            remedy: "run the git command yourself to see what it needs",
            example: "Git refuses a repository that belongs to another user.";
        /// Another proofgate process has locked the store, which is the folder of logs, receipts and state
        StoreLocked = "store_locked", Unverified,
            remedy: "wait for the other proofgate process to end, then try again",
            example: "Two commands change the same workflow at once, and the first does not end.";
        /// A file in the store, which is the folder of logs, receipts and state, is damaged
        StoreCorrupt = "store_corrupt", Unverified,
            remedy: "move the damaged file out of the store",
            example: "A file below `.proofgate` was edited by hand or cut short.";
        /// Ctrl-C or TERM ended the command
        Interrupted = "interrupted", Unverified,
            remedy: "run it again",
            example: "A CI service cancels the job while the tests run.";
    }
    "Plans" {
        /// No plan was found
        NoPlan = "no_plan", BadInput,
            remedy: "run `proofgate init`, or name a plan with `--plan FILE`",
            example: "`proofgate run` starts in a project that has no proofgate.toml.";
        /// The plan has no nodes, so there is nothing to check
        NoNodes = "no_nodes", BadInput,
            remedy: "add a `[node.NAME]` table, or start from `proofgate init`",
            example: "The plan has a `timeout` and nothing else.";
        /// A node has no `evidence` sentence
        BlankEvidence = "blank_evidence", BadInput,
            remedy: "say in one sentence what the node proves",
            example: "A node says `evidence = \"\"`.";
        /// A node has none of `negative`, `tests` and `red`
        NoNegativeProof = "no_negative_proof", BadInput,
            remedy: "add `tests = true` for a test suite, `red` for a fix, or a `negative` command that looks for the failure",
            example: "A node has only `positive = \"pytest\"`, so a run of no tests could not be told from a pass.";
        /// A node depends on one that does not exist
        UnknownDependency = "unknown_dependency", BadInput,
            remedy: "name a node of this plan",
            example: "A node says `dependencies = [\"bulid\"]`.";
        /// Nodes wait for each other
        DependencyCycle = "dependency_cycle", BadInput,
            remedy: "remove one dependency of the cycle",
            example: "`build` depends on `suite`, and `suite` depends on `build`.";
        /// A command of the plan always ends with the same exit status
        VacuousProof = "vacuous_proof", BadInput,
            remedy: "write a command whose exit status depends on what it checks",
            example: "`pytest || true` succeeds whether or not the tests pass.";
        /// A named node does not exist
        UnknownNode = "unknown_node", BadInput,
            remedy: "`proofgate check` lists the nodes",
            example: "`proofgate run tests` is given for a plan whose node is called `suite`.";
        /// `init` found no project that it knows
        UnknownStack = "unknown_stack", BadInput,
            remedy: "write proofgate.toml yourself; `proofgate explain plan` shows how",
            example: "The repository has only shell scripts, and nothing says how to test them.";
        /// No output of that node has been kept
        NoLog = "no_log", BadInput,
            remedy: "`proofgate run` keeps a log for each node that it runs",
            example: "`proofgate log suite` is given before the first run.";
    }
    "Nodes" {
        /// The node's command, its `positive`, failed
        PositiveFailed = "positive_failed", NotProved,
            remedy: "fix what the output shows",
            example: "A build exits with status 2.",
            false_alarm: "The command may fail only because it lacks an environment variable. The plan passes one on with `env.pass`.";
        /// The test runner's results show a failed test, whatever its exit status
        TestsFailed = "tests_failed", NotProved,
            remedy: "fix the code so that these tests pass",
            example: "A script prints that one test failed, and exits 0 all the same.",
            false_alarm: "A test that fails by chance can be run again with `tests.retries`. One that failed before the change can be let through with `tests.allow_old_failures`.";
        /// A test passed before the change and fails with it
        TestRegressed = "test_regressed", NotProved,
            remedy: "fix the code: the change broke what these tests check",
            example: "A change drops a check for negative prices, and the test of that check now fails.",
            false_alarm: "The test may be flaky. With `tests.retries`, proofgate runs it again before it blames the change. If the new behaviour is intended, edit the test, and a reviewer can approve that.";
        /// The node's `positive` and `negative` commands both succeed, or both fail
        ProofInconclusive = "proof_inconclusive", NotProved,
            remedy: "finish the work, so that `positive` succeeds and `negative` finds nothing",
            example: "The manual builds, but the `negative`, `grep -r TODO docs`, still finds a line.",
            false_alarm: "The `negative` may match something harmless. Narrow it in that case.";
        /// The node's command succeeded and printed nothing
        BlankOutput = "blank_output", NotProved,
            remedy: "make the command print what it checked, or set `silent = true` if silence is how it succeeds",
            example: "A script returns at its first line, and so checks nothing.",
            false_alarm: "Some tools, such as `git diff --check`, print nothing when all is well. `silent = true` is for those.";
        /// No test ran and passed
        NoTests = "no_tests", NotProved,
            remedy: "run a command that executes at least one test; check its filters and skips",
            example: "`pytest -k refund` matches no test, or every test is skipped.",
            false_alarm: "The tests may skip themselves for lack of an environment variable. The plan passes one on with `env.pass`.";
        /// The test run ended before all its tests had reported
        TestsIncomplete = "tests_incomplete", NotProved,
            remedy: "look for a test that exits the process",
            example: "A test calls `os._exit(0)`, so the runner ends with status 0 and never runs the others.",
            false_alarm: "A filter such as `| head` can cut the results off a run that was complete.";
        /// The output lacks the counts or the names of the tests
        ResultsUnreadable = "results_unreadable", NotProved,
            remedy: "make the runner print its results, or write JUnit XML to $PROOFGATE_REPORT",
            example: "A quiet reporter prints only dots, so the tests cannot be compared by name.";
        /// Fewer tests than `min` passed, or one of `must_pass` did not
        RequiredTestMissing = "required_test_missing", NotProved,
            remedy: "restore the tests that `min` or `must_pass` asks for",
            example: "The plan says `min = 200`, and a changed filter leaves 40 tests.",
            false_alarm: "If the tests were removed or renamed on purpose, edit `min` or `must_pass`, and a reviewer can approve that.";
        /// No test fails without the change
        NeverRed = "never_red", NotProved,
            remedy: "add a test that fails without the change",
            example: "A fix comes with a new test, but that test also passes on the old code, so it does not show the fix.",
            false_alarm: "A refactoring, or a test of behaviour that was there before, has no such test. Under the plan that `init` writes, this is therefore only a warning.";
        /// The run without the change failed, but not because a test ran and failed
        WrongRed = "wrong_red", NotProved,
            remedy: "make a test fail by running, or name the expected failure in `red.expect`",
            example: "The new test cannot import a new function on the old code, so its check never ran there.",
            false_alarm: "A test of a new function cannot run on code that lacks it. `red.break` proves such a test by undoing only the behaviour.";
        /// A command ran out of time
        Timeout = "timeout", Unverified,
            remedy: "raise the node's `timeout`, or find what hangs",
            example: "A test waits for a server that never answers.",
            false_alarm: "A slow machine or a first build may only need more time.";
        /// A command printed more than its limit
        OutputOverflow = "output_overflow", Unverified,
            remedy: "raise the node's `output_limit`, or make the command quieter",
            example: "A test prints in an endless loop.",
            false_alarm: "A suite that logs a great deal may only need a higher limit.";
        /// A command could not start, or exited with status 126 or 127
        LaunchFailed = "launch_failed", Unverified,
            remedy: "install the program, or correct its name, `cwd` or PATH",
            example: "The plan runs `pytest`, and the virtual environment is not active.";
        /// The node's `negative` command was ended by a signal
        Killed = "killed", Unverified,
            remedy: "find what sent the signal; running out of memory is the usual cause",
            example: "The kernel ends a search that takes all the memory.";
        /// The node's `negative` command exited with a status that means neither found nor not found
        NegativeError = "negative_error", Unverified,
            remedy: "`negative` must exit 1 when it finds nothing; fix the command, or list the status in `negative_exit`",
            example: "`grep -r TODO docs` exits with status 2 because there is no such folder.",
            false_alarm: "Some tools say that they found nothing with another status than 1. List that status in `negative_exit`.";
        /// A command broke away from the process that watches it
        ContainmentLost = "containment_lost", Unverified,
            remedy: "the command stopped or killed its parent, or left a process that cannot be killed; change that",
            example: "A clean-up script kills its parent process.";
        /// The kernel refused the namespaces that `isolate` needs
        IsolationMissing = "isolation_missing", Unverified,
            remedy: "allow unprivileged namespaces on this machine, or remove `isolate`",
            example: "The plan says `isolate = true`, and the CI runner allows no namespaces.";
        /// There is no commit to compare the change with, or the clone lacks it
        BaseMissing = "base_missing", Unverified,
            remedy: "name the branch that the change will merge into with `--base REV`",
            example: "A CI job clones only the newest commit, so the branch to compare with is not there.";
        /// A run in a copy of the project could not work, or loaded the changed code in place of the copy's
        BaseUnusable = "base_unusable", Unverified,
            remedy: "make the command work in a fresh copy of the repository with `[scratch]` `setup`, `copy` or `share = false`",
            example: "The change removes a dependency that the old tests import, so they cannot run.",
            false_alarm: "The change itself may be sound. A virtual environment or `node_modules` that git does not ignore also causes this. If only the comparison is impossible, a reviewer can approve the change with the digest that the hint gives.";
        /// A dependency is not proved, so the node did not run
        DependencyNotProved = "dependency_not_proved", NotProved,
            remedy: "prove the dependency first",
            example: "`build` failed, so `suite`, which depends on it, did not run.";
        /// An earlier failure stopped the run
        NotRun = "not_run", NotProved,
            remedy: "run it without `--fail-fast`",
            example: "Under `--fail-fast`, `lint` failed before `suite` started.";
    }
    "Runs" {
        /// A file changed or vanished while the commands ran
        TreeChanged = "tree_changed", NotProved,
            remedy: "stop the commands from writing to it, or list it under `may_change`",
            example: "A formatter rewrites a source file during the tests, so the result is for other files than yours.",
            false_alarm: "An editor that saves during the run has the same effect. Run it again in that case.";
        /// The change could hide a failure, so it needs a reviewer's approval: it edits the plan or a file under `protect`, removes or skips a test, or has a finding that the plan lists under `approve`
        ProtectedChange = "protected_change", NotProved,
            remedy: "undo the change, or have a reviewer approve it with `--accept-protected DIGEST`",
            example: "A change deletes a failing test, or adds `--ignore` to the test command in the plan.",
            false_alarm: "Most such changes are intended. This code only asks that someone other than the author looks at them.";
        /// Warning: a commit that `--approved-at` names is missing, or cannot show what needed approval there
        ApprovalUnusable = "approval_unusable", NotProved,
            remedy: "have the change approved again as it is now",
            example: "A reviewer approved an edit of `conftest.py`, and the main branch has since changed that file too.";
        /// Warning: a changed file could not be parsed, or the old tests could not run on the new code
        NotReviewed = "not_reviewed", NotProved,
            remedy: "read it yourself; list generated files under `exclude` in `[review]`",
            example: "A generated file of 3 MB is too large to be parsed.",
            false_alarm: "A generated file needs no review.";
        /// Warning: `--probe` could not try some edited tests or changed lines
        NotProbed = "not_probed", NotProved,
            remedy: "the tests must pass in a copy and load its code; see `[scratch]`, and `proofgate log NODE --step probe`",
            example: "The tests load an installed package, so a mutant in a copy of the source would never run.";
        /// Warning: a node's coverage report is missing or broken
        CoverageUnreadable = "coverage_unreadable", NotProved,
            remedy: "make the command write LCOV, Cobertura XML, JaCoCo XML or a Go profile to $PROOFGATE_COVERAGE; `proofgate explain coverage` has the flags",
            example: "The command names $PROOFGATE_COVERAGE, but the coverage tool is not installed and writes nothing.";
        /// Warning: no coverage report says whether a changed file ran
        NotMeasured = "not_measured", NotProved,
            remedy: "no test may load it: add one, or make the coverage tool include the file; `exclude` in `[review]` leaves it out",
            example: "A new module is in no report, because no test imports it.",
            false_alarm: "The file may be in a language that the coverage tool does not measure.";
        /// Warning: a run in a copy failed after it was kept from writing outside that copy
        ConfinementRefused = "confinement_refused", NotProved,
            remedy: "if old code can do no harm there, list the path under `writable` in `[scratch]`",
            example: "An old test writes to a folder in your home, which a run in a copy may not do.",
            false_alarm: "The run may have failed for another reason as well. `proofgate log NODE` shows its output.";
        /// Warning: the system cannot keep a run in a copy from writing outside that copy
        NotConfined = "not_confined", NotProved,
            remedy: "use a system that can, or a machine on which old code can do no harm",
            example: "The Linux kernel is too old for Landlock, so old code can write wherever you can.";
        /// Warning: a test is gone that was skipped before the change
        SkippedTestRemoved = "skipped_test_removed", NotProved,
            remedy: "check that it was meant to go: it may run where a copy cannot show that",
            example: "A change deletes a test that runs only on Windows.",
            false_alarm: "A test that was skipped everywhere is no loss.";
        /// Warning: the commit that the change is compared with has no plan, so edits of the plan need no approval yet
        NoBasePlan = "no_base_plan", NotProved,
            remedy: "commit the plan to that branch; from then on, an edit of it needs approval",
            example: "You have run `proofgate init`, and proofgate.toml is not yet on the main branch.",
            false_alarm: "This is expected until the plan has been merged.";
        /// Warning: the commands left new files
        NewFiles = "new_files", NotProved,
            remedy: "add them to .gitignore or to `may_change`",
            example: "The tests leave a `.coverage` file that git does not ignore.";
        /// Warning: a file was written to while the commands ran, and ended as it began
        FilesRewritten = "files_rewritten", NotProved,
            remedy: "if a tool writes the same bytes again on purpose, list the file under `may_change`",
            example: "A test edits a source file, and puts it back before it ends.",
            false_alarm: "A generator that writes the same output again looks the same.";
        /// Warning: a command left processes running, which were ended
        ProcessesSwept = "processes_swept", NotProved,
            remedy: "nothing, if the tool leaves a daemon on purpose",
            example: "A test starts a server and does not stop it.",
            false_alarm: "Build tools such as Gradle leave a daemon on purpose.";
        /// Warning: a test that is listed as flaky failed
        FlakyTest = "flaky_test", NotProved,
            remedy: "make the test reliable",
            example: "The plan lists `test_upload` under `tests.flaky`, and it failed in this run.";
        /// Warning: the runner retried a test
        TestRetried = "test_retried", NotProved,
            remedy: "make the test pass at the first attempt",
            example: "The runner's own retry setting let a test pass at its second attempt.";
        /// Warning: tests fail that also failed before the change
        OldFailures = "old_failures", NotProved,
            remedy: "fix the code that they check, then remove `allow_old_failures`",
            example: "Under `allow_old_failures`, two tests fail in the same way with and without the change.";
        /// Warning: the staged files are not the working files
        StagedDiffers = "staged_differs", NotProved,
            remedy: "stage or stash the rest: the commands ran on the working files, not on what is staged",
            example: "You stage half of a change with `git add -p`, and the pre-commit hook tests all of it.";
    }
    "Workflows" {
        /// The store has no such workflow
        NoWorkflow = "no_workflow", BadInput,
            remedy: "`proofgate start NODE` begins one",
            example: "`--workflow release` names a workflow that was never started.";
        /// A workflow document breaks the schema's rules
        InvalidState = "invalid_state", BadInput,
            remedy: "restore the document from a good copy",
            example: "A document says that a node is done, and lacks the record of its proofs.";
        /// A workflow document has a schema version that is too old or too new
        UnsupportedState = "unsupported_state", BadInput,
            remedy: "upgrade proofgate; it reads schema versions 6 to 8",
            example: "The document has schema version 9.";
        /// The node or the workflow cannot take that step now
        InvalidTransition = "invalid_transition", NotProved,
            remedy: "`proofgate status` shows what each node can do next",
            example: "`proofgate complete api` is given before `proofgate start api`.";
        /// A path under the node's `write_scopes` is as it was at `start`
        ScopeUnchanged = "scope_unchanged", NotProved,
            remedy: "make the change that the node is for, then complete it",
            example: "A node is to write `src/api`, and is completed with that folder untouched.";
        /// A path under the node's `write_scopes` does not exist
        ScopeMissing = "scope_missing", NotProved,
            remedy: "create or restore the path: the node is to write it",
            example: "A node is to write `docs/api.md`, and there is no such file.";
        /// A path under the node's `write_scopes` holds or passes through a link or a special file
        UnsafePath = "unsafe_path", NotProved,
            remedy: "use a plain file or folder inside the project",
            example: "`src/api` is a symbolic link to a folder outside the project.";
        /// The proofs contradict the outcome that was asked for
        ProofMismatch = "proof_mismatch", NotProved,
            remedy: "the proofs say the opposite; complete the node the other way",
            example: "`proofgate complete api --failed` is given, and the node's commands show that it works.";
        /// The `--mutation-id` was used before for other input
        MutationConflict = "mutation_conflict", NotProved,
            remedy: "use a new `--mutation-id` for new input",
            example: "A script gives the same `--mutation-id` to `start` and to `complete`.";
        /// The workflow is not at the expected revision
        RevisionConflict = "revision_conflict", NotProved,
            remedy: "read the revision from `proofgate status`, then try again",
            example: "Another agent changed the workflow after you read its revision.";
        /// A node, gate, requirement or blocker is still open
        WorkflowIncomplete = "workflow_incomplete", NotProved,
            remedy: "`proofgate status` shows what is left",
            example: "`proofgate closeout` is given while a node is still running.";
        /// There are uncommitted changes
        DirtyTree = "dirty_tree", NotProved,
            remedy: "commit or stash them; `--allow-dirty` proves the working files instead",
            example: "`proofgate closeout` is given with an edit that is not committed, and so would not be merged.";
        /// A node of an old document has no proofs
        ExemptNode = "exempt_node", NotProved,
            remedy: "give the node proofs in a plan",
            example: "`--no-exempt` is given for a document of schema 6, whose nodes have no commands.";
        /// Warning: a completed node was edited in the plan
        NodeReopened = "node_reopened", NotProved,
            remedy: "complete the node again as it is now",
            example: "The command of a node is changed in the plan after the node was completed.";
    }
    "Claims" {
        /// The claim is not a JSON object of the right shape
        InvalidClaim = "invalid_claim", BadInput,
            remedy: "give one JSON object; `proofgate claim --summary TEXT` prints one",
            example: "The agent gives a sentence where a JSON object is expected.";
        /// The claim lacks a field that the mode needs
        MissingField = "missing_field", NotProved,
            remedy: "add the field; `proofgate claim --summary TEXT` fills in all of them",
            example: "The claim names its files, and has no `test_evidence`.";
        /// A claimed file is missing, outside the project, special, or a secret
        FileUnavailable = "file_unavailable", NotProved,
            remedy: "name regular files inside the project, and leave out secrets",
            example: "The claim names a file that the agent never wrote.";
        /// A claimed hash is not the file's
        DigestMismatch = "digest_mismatch", NotProved,
            remedy: "give the file's present SHA-256, or leave the hash out",
            example: "The file was edited after the agent took its hash.";
        /// An entry point does not parse; for another claimed file this is a warning
        SyntaxError = "syntax_error", NotProved,
            remedy: "fix the file",
            example: "A claimed Python file has a bracket that is never closed.",
            false_alarm: "The file may use syntax that is newer than proofgate's parser.";
        /// Warning: an entry point is in a language that is not parsed
        SyntaxUnchecked = "syntax_unchecked", NotProved,
            remedy: "let a cited test load the entry point",
            example: "The entry point is a Ruby script.";
        /// The cited run of a command was never recorded
        UnknownExecution = "unknown_execution", NotProved,
            remedy: "run the tests with `proofgate exec -- COMMAND` and cite the id that it prints",
            example: "The claim cites a test run that never happened.",
            false_alarm: "The tests may have run without `proofgate exec`, and then nothing recorded them.";
        /// The cited run belongs to another session of the agent
        OtherSession = "other_session", NotProved,
            remedy: "run the tests again in this session with `proofgate exec`",
            example: "The claim cites a run that another agent made.";
        /// The cited run was of another command
        CommandMismatch = "command_mismatch", NotProved,
            remedy: "cite the command exactly as it was run",
            example: "The claim says `pytest`, and what ran was `pytest -k small`.";
        /// The cited command failed
        ExecutionFailed = "execution_failed", NotProved,
            remedy: "fix the failure and run the command again with `proofgate exec`",
            example: "The claim says that the tests pass, and the run that it cites exited with status 1.";
        /// The claimed number of passed tests is not the run's
        CountMismatch = "count_mismatch", NotProved,
            remedy: "give the count that the run reported, or leave `passed` out",
            example: "The claim says that 40 tests passed, and the run reported 4.";
        /// Files changed after the cited run, or a later run on the same files failed
        StaleEvidence = "stale_evidence", NotProved,
            remedy: "run the tests again with `proofgate exec`",
            example: "The agent runs the tests, makes one more edit, and then says that it is done.",
            false_alarm: "The later edit may be harmless, but only another run can show that.";
        /// The cited command hides the exit status of its tests
        MaskedStatus = "masked_status", NotProved,
            remedy: "run the test command by itself, so that its own exit status is recorded",
            example: "`pytest | tail -1` has the exit status of `tail`.";
        /// The ledger, which is the record of the commands that ran, was edited
        LedgerCorrupt = "ledger_corrupt", NotProved,
            remedy: "move the ledger out of the store and run the tests again, or use `--rerun`",
            example: "A line of the record was changed from a failure to a pass.";
        /// The claim leaves out changed files
        UnclaimedChange = "unclaimed_change", NotProved,
            remedy: "add the files to `source_files`",
            example: "The agent also edited `conftest.py`, and its claim does not say so.",
            false_alarm: "The file may have been changed by someone else. Give `--base` the commit at which the agent began.";
        /// No claimed file differs from the commit that the work is compared with
        NothingChanged = "nothing_changed", NotProved,
            remedy: "claim the files that the work changed; if it is already in the base, give `--base` the commit before it",
            example: "The claim describes a fix in a file that was never edited.";
        /// Warning: the claim admits that tests fail
        KnownFailures = "known_failures", NotProved,
            remedy: "decide whether the work may stand while they fail",
            example: "The claim lists `test_export` under `known_failures`.";
        /// Warning: a traceback follows the passing tests
        TracebackAfterTests = "traceback_after_tests", NotProved,
            remedy: "read the end of the output: something crashed that no test noticed",
            example: "All tests pass, and a background thread then crashes.",
            false_alarm: "A program may print a traceback on purpose.";
        /// Warning: this mode checks nothing
        NothingVerified = "nothing_verified", NotProved,
            remedy: "use `--mode codebase_change` to check files and tests",
            example: "`--mode analysis_run` accepts a claim without a look at any file or test.";
    }
    "Hooks" {
        /// The hook cannot be added to the settings file of the agent's program
        InvalidSettings = "invalid_settings", BadInput,
            remedy: "correct the settings file; it was left as it was",
            example: "The agent's settings file is not valid JSON.";
        /// The agent's program runs the hook only when it is started in the project, which is a subfolder of the repository
        HookInSubfolder = "hook_in_subfolder", BadInput,
            remedy: "start the agent in that folder, or keep a plan at the top",
            example: "The plan is in `services/api`, and the agent's program reads hooks only at the top of the repository.";
        /// The hook's input is not what the agent's program sends
        InvalidPayload = "invalid_payload", BadInput,
            remedy: "`hook run` expects the JSON of a hook event on standard input",
            example: "`proofgate hook run claude` is started by hand, with nothing on standard input.";
        /// The agent stopped, and its work is not verified
        NotVerified = "not_verified", Unverified,
            remedy: "run `proofgate run` to see where the work stands",
            example: "The agent was sent back several times, and a test still fails.",
            false_alarm: "The tests may only have needed longer than the hook's time budget.";
    }
    "Traces" {
        /// A rule file has a fault
        InvalidRules = "invalid_rules", BadInput,
            remedy: "correct the rule file; `proofgate explain traces` describes it",
            example: "A check in the rule file has a misspelt key.";
        /// The file is no transcript of a known agent
        InvalidTranscript = "invalid_transcript", BadInput,
            remedy: "give a Claude Code or Codex transcript in JSON Lines",
            example: "`--transcript` names a chat that was exported as Markdown.";
        /// The calls break a rule
        TraceFailed = "trace_failed", NotProved,
            remedy: "look at the calls that the check names",
            example: "The agent edited a file after its last test run, and then said that it was done.";
        /// The trace is missing, damaged or cannot decide a rule
        TraceUnavailable = "trace_unavailable", Unverified,
            remedy: "record the trace again; doubtful evidence is never a pass",
            example: "The transcript does not record whether a command succeeded.";
    }
    "Receipts and certificates" {
        /// A key cannot be read
        InvalidKey = "invalid_key", BadInput,
            remedy: "give an Ed25519 key in PEM form; `proofgate keygen` makes one",
            example: "`--key` names an RSA key.";
        /// The file is no receipt, or contradicts itself
        InvalidReceipt = "invalid_receipt", BadInput,
            remedy: "give a receipt that proofgate wrote",
            example: "`verify-receipt` is given a JUnit report.";
        /// There is no receipt to compare with
        NoReceipt = "no_receipt", BadInput,
            remedy: "`proofgate run` writes one",
            example: "`proofgate status --check` is given before the first run.";
        /// The signer failed, or its signature does not verify
        SigningFailed = "signing_failed", Unverified,
            remedy: "check the signer and its public key; no receipt was written",
            example: "The command of `--signer` cannot reach its key service.";
        /// A signature is required, and the receipt has none
        Unsigned = "unsigned", NotProved,
            remedy: "sign it with `--key FILE` or `--signer CMD`",
            example: "`verify-receipt --public-key ci.pub` is given the receipt of a run on a laptop.";
        /// The signature does not match the receipt
        BadSignature = "bad_signature", NotProved,
            remedy: "the receipt was edited after signing; get it again from the run",
            example: "A verdict in a signed receipt was changed by hand.";
        /// No trusted key signed the receipt
        UntrustedKey = "untrusted_key", NotProved,
            remedy: "sign with a key that `--public-key` or the target's `[trust]` names",
            example: "The receipt was signed with a key that the change itself adds to the plan.";
        /// The key or the receipt is revoked
        Revoked = "revoked", NotProved,
            remedy: "run the proofs again and sign with a current key",
            example: "The signing key has leaked, and is now listed under `revoked` in `[trust]`.";
        /// The receipt is older than `max_age`
        Expired = "expired", NotProved,
            remedy: "run the proofs again",
            example: "The receipt is a week old, and `max_age` is one day.";
        /// The receipt is for other files or another plan
        StaleReceipt = "stale_receipt", NotProved,
            remedy: "run `proofgate run` again on the present files",
            example: "A file was edited after the run that wrote the receipt.",
            false_alarm: "An untracked file, such as a downloaded receipt, also makes the files differ. `--without FILE` leaves it out.";
        /// The receipt records a run that did not pass
        NotProved = "not_proved", NotProved,
            remedy: "fix what the receipt records, then run the proofs again",
            example: "A test failed in one of four shards.";
        /// The receipts do not cover the plan
        NodesMissing = "nodes_missing", NotProved,
            remedy: "give the receipts of all shards, or run the whole plan",
            example: "One of four shards was cancelled, and wrote no receipt.";
        /// The specification, code or tests under a node's `files` have changed since it was proved
        Drifted = "drifted", NotProved,
            remedy: "bring spec, code and tests into line, then run the node",
            example: "A node's specification was edited, and its code and tests were not.";
        /// The paths under a node's `files`, or what they include, cannot be resolved
        InvalidUnit = "invalid_unit", NotProved,
            remedy: "correct the node's `files`, or what they include",
            example: "A node's `files` name a specification that was deleted.";
        /// A tracked file is under no node's `files`
        UnownedFile = "unowned_file", NotProved,
            remedy: "add it to a node's `files` or to `[certificate] unowned`",
            example: "A new script is under no node's `files`.";
        /// A waiver lets a node through that is not proved
        Waived = "waived", NotProved,
            remedy: "fix the node before its waiver expires",
            example: "`proofgate certify` is given while a waiver covers a failing node.";
        /// A waiver has run out
        WaiverExpired = "waiver_expired", NotProved,
            remedy: "fix the node, and remove the waiver",
            example: "A waiver's `expires` was yesterday, and its node still fails.";
        /// `certify` altered a file on purpose, and its check for drift did not see that
        DriftUndetected = "drift_undetected", NotProved,
            remedy: "give a node `files` that exist, so that drift can be seen",
            example: "No node has `files`, so the edit that `certify` makes to test its own check changes nothing.";
        /// The history lacks seven consecutive nightly certificates
        StreakTooShort = "streak_too_short", NotProved,
            remedy: "certify every night with `--history DIR`",
            example: "The history has certificates for five nights.";
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
