//! Every reason code, with its meaning, the exit it leads to and what usually mends it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Exit;

macro_rules! codes {
    ($($area:literal {
        $(#[doc = $meaning:literal] $variant:ident = $name:literal, $exit:ident, $remedy:literal;)*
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
        }
    };
}

codes! {
    "Usage and files" {
        /// The command line is wrong
        Usage = "usage", BadInput, "see `proofgate --help`";
        /// A named file is missing, is not a regular file, or is not text
        UnreadableInput = "unreadable_input", BadInput, "check the path, and save the file as UTF-8";
        /// An input is past its limit of size or nesting
        InputTooLarge = "input_too_large", BadInput, "make it smaller; docs/limits.md lists each limit";
        /// A file does not parse
        InvalidSyntax = "invalid_syntax", BadInput, "correct the TOML or JSON at the place given";
        /// A file has a key that proofgate does not know
        UnknownKey = "unknown_key", BadInput, "remove the key or correct its spelling";
        /// A required key is absent
        MissingKey = "missing_key", BadInput, "add the key";
        /// A value has the wrong type, or is out of range
        InvalidValue = "invalid_value", BadInput, "correct the value";
        /// The file to be created is already there
        AlreadyExists = "already_exists", BadInput, "move the file away first; proofgate overwrites nothing";
        /// proofgate could not read or write for its own work
        IoError = "io_error", Unverified, "check free space and permissions; `--store DIR` moves the store";
        /// A git command failed
        GitError = "git_error", Unverified, "run the git command yourself to see what it needs";
        /// Another process holds the store's lock
        StoreLocked = "store_locked", Unverified, "wait for the other proofgate process to end, then try again";
        /// Something in the store is damaged
        StoreCorrupt = "store_corrupt", Unverified, "move the damaged file out of the store";
        /// Ctrl-C or TERM ended the command
        Interrupted = "interrupted", Unverified, "run it again";
    }
    "Plans" {
        /// No plan was found
        NoPlan = "no_plan", BadInput, "run `proofgate init`, or name a plan with `--plan FILE`";
        /// The plan has no nodes
        NoNodes = "no_nodes", BadInput, "add a `[node.NAME]` table, or start from `proofgate init`";
        /// A node has no `evidence` sentence
        BlankEvidence = "blank_evidence", BadInput, "say in one sentence what the node proves";
        /// A node has none of `negative`, `tests` and `red`
        NoNegativeProof = "no_negative_proof", BadInput, "add `tests = true` for a test suite, `red` for a fix, or a `negative` command that looks for the failure";
        /// A node depends on one that does not exist
        UnknownDependency = "unknown_dependency", BadInput, "name a node of this plan";
        /// Nodes wait for each other
        DependencyCycle = "dependency_cycle", BadInput, "remove one dependency of the cycle";
        /// A command's status cannot vary
        VacuousProof = "vacuous_proof", BadInput, "write a command whose exit status depends on what it checks";
        /// A named node does not exist
        UnknownNode = "unknown_node", BadInput, "`proofgate check` lists the nodes";
        /// `init` found no project that it knows
        UnknownStack = "unknown_stack", BadInput, "write proofgate.toml yourself; docs/plan.md shows how";
        /// The store has no such output
        NoLog = "no_log", BadInput, "`proofgate run` stores a log for each node that it runs";
    }
    "Nodes" {
        /// The positive command failed
        PositiveFailed = "positive_failed", NotProved, "fix what the output shows";
        /// The results show a failed test, whatever the exit status
        TestsFailed = "tests_failed", NotProved, "fix the code so that these tests pass";
        /// A test passes on the base and fails on the head
        TestRegressed = "test_regressed", NotProved, "fix the code: the change broke what these tests check";
        /// The positive and the negative both succeed, or both fail
        ProofInconclusive = "proof_inconclusive", NotProved, "finish the work, so that the positive succeeds and the negative finds nothing";
        /// The positive succeeded and printed nothing
        BlankOutput = "blank_output", NotProved, "make the command print what it checked, or set `silent = true` if silence is how it succeeds";
        /// No test ran and passed
        NoTests = "no_tests", NotProved, "run a command that executes at least one test; check its filters and skips";
        /// The run was cut short
        TestsIncomplete = "tests_incomplete", NotProved, "the run ended before all its tests reported; look for a test that exits the process";
        /// The output lacks the counts or names that are needed
        ResultsUnreadable = "results_unreadable", NotProved, "make the runner print its results, or write JUnit XML to $PROOFGATE_REPORT";
        /// Fewer tests than `min` passed, or one of `must_pass` did not
        RequiredTestMissing = "required_test_missing", NotProved, "restore the tests that `min` or `must_pass` asks for";
        /// Nothing fails without the change
        NeverRed = "never_red", NotProved, "add a test that fails without the change";
        /// The run without the change failed, but not by a test that ran
        WrongRed = "wrong_red", NotProved, "make a test fail by running, or name the expected failure in `red.expect`";
        /// A command ran out of time
        Timeout = "timeout", Unverified, "raise the node's `timeout`, or find what hangs";
        /// A command printed more than its limit
        OutputOverflow = "output_overflow", Unverified, "raise the node's `output_limit`, or make the command quieter";
        /// A command could not start, or exited 126 or 127
        LaunchFailed = "launch_failed", Unverified, "install the program, or correct its name, `cwd` or PATH";
        /// The negative died by a signal
        Killed = "killed", Unverified, "find what sent the signal; running out of memory is the usual cause";
        /// The negative exited with a status that means neither found nor not found
        NegativeError = "negative_error", Unverified, "a negative holds on exit 1; fix the command, or list the status in `negative_exit`";
        /// A command broke away from its supervisor
        ContainmentLost = "containment_lost", Unverified, "the command stopped or killed its parent, or left a process that cannot be killed; change that";
        /// The kernel refused the namespaces
        IsolationMissing = "isolation_missing", Unverified, "allow unprivileged namespaces on this machine, or remove `isolate`";
        /// There is no base, or the clone lacks it
        BaseMissing = "base_missing", Unverified, "name the branch that the change will merge into with `--base REV`";
        /// A run in a scratch copy could not work, or reached the head's code
        BaseUnusable = "base_unusable", Unverified, "make the command work in a fresh copy of the repository with `[scratch]` `setup`, `copy` or `share = false`";
        /// A dependency is not proved, so the node did not run
        DependencyNotProved = "dependency_not_proved", NotProved, "prove the dependency first";
        /// An earlier failure stopped the run
        NotRun = "not_run", NotProved, "run it without `--fail-fast`";
    }
    "Runs" {
        /// A file changed or vanished while the proofs ran
        TreeChanged = "tree_changed", NotProved, "stop the proofs from writing to it, or list it under `may_change`";
        /// The change edits a rule of the base, removes or skips a test, or has a finding under `approve`
        ProtectedChange = "protected_change", NotProved, "undo the change, or have a reviewer allow it with `--accept-protected DIGEST`";
        /// Warning: a commit that `--approved-at` names is missing, or cannot show what needed approval there
        ApprovalUnusable = "approval_unusable", NotProved, "have the change approved again as it is now";
        /// Warning: a changed file could not be parsed, or the base's tests could not run on the head's code
        NotReviewed = "not_reviewed", NotProved, "read it yourself; list generated files under `exclude` in `[review]`";
        /// Warning: `--probe` could not try some edited tests or changed lines
        NotProbed = "not_probed", NotProved, "the tests must pass in a copy and load its code; see `[scratch]`, and `proofgate log NODE --step probe`";
        /// Warning: a node's coverage report is missing or broken
        CoverageUnreadable = "coverage_unreadable", NotProved, "make the command write LCOV, Cobertura XML, JaCoCo XML or a Go profile to $PROOFGATE_COVERAGE; docs/recipes.md has the flags";
        /// Warning: no coverage report says whether a changed file ran
        NotMeasured = "not_measured", NotProved, "no test may load it: add one, or make the coverage tool include the file; `exclude` in `[review]` leaves it out";
        /// Warning: a run in a copy failed after it was kept from writing outside that copy
        ConfinementRefused = "confinement_refused", NotProved, "if old code can do no harm there, list the path under `writable` in `[scratch]`";
        /// Warning: the system cannot confine a run in a copy
        NotConfined = "not_confined", NotProved, "use a system that can, or a machine on which old code can do no harm";
        /// Warning: a test is gone that was skipped on the base
        SkippedTestRemoved = "skipped_test_removed", NotProved, "check that it was meant to go: it may run where a copy cannot show that";
        /// Warning: the base has no plan
        NoBasePlan = "no_base_plan", NotProved, "merge the plan; from then on the base's rules apply";
        /// Warning: the proofs left new files
        NewFiles = "new_files", NotProved, "add them to .gitignore or to `may_change`";
        /// Warning: a file was written to while the proofs ran, and ended as it began
        FilesRewritten = "files_rewritten", NotProved, "if a tool writes the same bytes again on purpose, list the file under `may_change`";
        /// Warning: a command left processes running, which were ended
        ProcessesSwept = "processes_swept", NotProved, "nothing, if the tool leaves a daemon on purpose";
        /// Warning: a test that is listed as flaky failed
        FlakyTest = "flaky_test", NotProved, "make the test reliable";
        /// Warning: the runner retried a test
        TestRetried = "test_retried", NotProved, "make the test pass at the first attempt";
        /// Warning: tests fail that fail on the base too
        OldFailures = "old_failures", NotProved, "fix the code that they check, then remove `allow_old_failures`";
        /// Warning: the staged files are not the working files
        StagedDiffers = "staged_differs", NotProved, "stage or stash the rest: the proofs ran on the working files, not on what is staged";
    }
    "Workflows" {
        /// The store has no such workflow
        NoWorkflow = "no_workflow", BadInput, "`proofgate start NODE` begins one";
        /// A workflow document breaks the schema's rules
        InvalidState = "invalid_state", BadInput, "restore the document from a good copy";
        /// A workflow document has a schema version that is too old or too new
        UnsupportedState = "unsupported_state", BadInput, "upgrade proofgate; it reads schema versions 6 to 8";
        /// The node or the workflow cannot take that step now
        InvalidTransition = "invalid_transition", NotProved, "`proofgate status` shows what each node can do next";
        /// A write scope is as it was at `start`
        ScopeUnchanged = "scope_unchanged", NotProved, "make the change that the node is for, then complete it";
        /// A write scope does not exist
        ScopeMissing = "scope_missing", NotProved, "create or restore the path: the node is to write it";
        /// A write scope holds or passes through a link or a special file
        UnsafePath = "unsafe_path", NotProved, "use a plain file or folder inside the root";
        /// The proofs contradict the outcome that was asked for
        ProofMismatch = "proof_mismatch", NotProved, "the proofs say the opposite; complete the node the other way";
        /// The mutation id was used for other input
        MutationConflict = "mutation_conflict", NotProved, "use a new `--mutation-id` for new input";
        /// The workflow is not at the expected revision
        RevisionConflict = "revision_conflict", NotProved, "read the revision from `proofgate status`, then try again";
        /// A node, gate, requirement or blocker is still open
        WorkflowIncomplete = "workflow_incomplete", NotProved, "`proofgate status` shows what is left";
        /// There are uncommitted changes
        DirtyTree = "dirty_tree", NotProved, "commit or stash them; `--allow-dirty` proves the working files instead";
        /// A node of an old document has no proofs
        ExemptNode = "exempt_node", NotProved, "give the node proofs in a plan";
        /// Warning: a completed node's contract was edited
        NodeReopened = "node_reopened", NotProved, "complete the node again under its new contract";
    }
    "Claims" {
        /// The claim is not a JSON object of the right shape
        InvalidClaim = "invalid_claim", BadInput, "give one JSON object; `proofgate claim --summary TEXT` prints one";
        /// The claim lacks a field that the mode needs
        MissingField = "missing_field", NotProved, "add the field; `proofgate claim --summary TEXT` fills in all of them";
        /// A claimed file is missing, outside the root, special, or a secret
        FileUnavailable = "file_unavailable", NotProved, "name regular files inside the root, and leave out secrets";
        /// A claimed hash is not the file's
        DigestMismatch = "digest_mismatch", NotProved, "give the file's present SHA-256, or leave the hash out";
        /// An entry point does not parse; for another claimed file this is a warning
        SyntaxError = "syntax_error", NotProved, "fix the file";
        /// Warning: an entry point is in a language that is not parsed
        SyntaxUnchecked = "syntax_unchecked", NotProved, "let a cited test load the entry point";
        /// The ledger has no such execution
        UnknownExecution = "unknown_execution", NotProved, "run the tests with `proofgate exec -- COMMAND` and cite the id that it prints";
        /// The execution belongs to another session
        OtherSession = "other_session", NotProved, "run the tests again in this session with `proofgate exec`";
        /// The execution ran another command
        CommandMismatch = "command_mismatch", NotProved, "cite the command exactly as it was run";
        /// The cited command failed
        ExecutionFailed = "execution_failed", NotProved, "fix the failure and run the command again with `proofgate exec`";
        /// The claimed number of passed tests is not the run's
        CountMismatch = "count_mismatch", NotProved, "give the count that the run reported, or leave `passed` out";
        /// Files changed after the cited run, or a later run on the same tree failed
        StaleEvidence = "stale_evidence", NotProved, "run the tests again with `proofgate exec`";
        /// The cited command hides its tests' status
        MaskedStatus = "masked_status", NotProved, "run the test command by itself, so that its status is the status";
        /// The ledger was edited
        LedgerCorrupt = "ledger_corrupt", NotProved, "move the ledger out of the store and run the tests again, or use `--rerun`";
        /// The claim leaves out changed files
        UnclaimedChange = "unclaimed_change", NotProved, "add the files to `source_files`";
        /// No claimed file differs from the base
        NothingChanged = "nothing_changed", NotProved, "claim the files that the work changed; if it is already in the base, give `--base` the commit before it";
        /// Warning: the claim admits that tests fail
        KnownFailures = "known_failures", NotProved, "decide whether the work may stand while they fail";
        /// Warning: a traceback follows the passing tests
        TracebackAfterTests = "traceback_after_tests", NotProved, "read the end of the output: something crashed that no test noticed";
        /// Warning: this mode checks nothing
        NothingVerified = "nothing_verified", NotProved, "use `--mode codebase_change` to check files and tests";
    }
    "Hooks" {
        /// The host's settings file cannot be merged into
        InvalidSettings = "invalid_settings", BadInput, "correct the host's settings file; it was left as it was";
        /// The host runs the hook only when it is started in the project, which is a subfolder of the repository
        HookInSubfolder = "hook_in_subfolder", BadInput, "start the host in that folder, or keep a plan at the top";
        /// The hook's input is not the host's payload
        InvalidPayload = "invalid_payload", BadInput, "`hook run` expects the host's JSON payload on standard input";
        /// The agent stopped, and its work is not verified
        NotVerified = "not_verified", Unverified, "run `proofgate run` to see where the work stands";
    }
    "Traces" {
        /// A rule file has a fault
        InvalidRules = "invalid_rules", BadInput, "correct the rule file; docs/traces.md describes it";
        /// The file is no transcript of a known host
        InvalidTranscript = "invalid_transcript", BadInput, "give a Claude Code or Codex transcript in JSON Lines";
        /// The calls break a rule
        TraceFailed = "trace_failed", NotProved, "look at the calls that the check names";
        /// The trace is missing, damaged or cannot decide a rule
        TraceUnavailable = "trace_unavailable", Unverified, "record the trace again; doubtful evidence is never a pass";
    }
    "Receipts and certificates" {
        /// A key cannot be read
        InvalidKey = "invalid_key", BadInput, "give an Ed25519 key in PEM form; `proofgate keygen` makes one";
        /// The file is no receipt, or contradicts itself
        InvalidReceipt = "invalid_receipt", BadInput, "give a receipt that proofgate wrote";
        /// There is no receipt to compare with
        NoReceipt = "no_receipt", BadInput, "`proofgate run` writes one";
        /// The signer failed, or its signature does not verify
        SigningFailed = "signing_failed", Unverified, "check the signer and its public key; no receipt was written";
        /// A signature is required, and the receipt has none
        Unsigned = "unsigned", NotProved, "sign it with `--key FILE` or `--signer CMD`";
        /// The signature does not match the receipt
        BadSignature = "bad_signature", NotProved, "the receipt was edited after signing; get it again from the run";
        /// No trusted key signed the receipt
        UntrustedKey = "untrusted_key", NotProved, "sign with a key that `--public-key` or the target's `[trust]` names";
        /// The key or the receipt is revoked
        Revoked = "revoked", NotProved, "run the proofs again and sign with a current key";
        /// The receipt is older than `max_age`
        Expired = "expired", NotProved, "run the proofs again";
        /// The receipt is for other files or another plan
        StaleReceipt = "stale_receipt", NotProved, "run the proofs again on the present files";
        /// The receipt records a run that did not pass
        NotProved = "not_proved", NotProved, "fix what the receipt records, then run the proofs again";
        /// The receipts do not cover the plan
        NodesMissing = "nodes_missing", NotProved, "give the receipts of all shards, or run the whole plan";
        /// A unit's files have moved since it was proved
        Drifted = "drifted", NotProved, "bring spec, code and tests into line, then run the node";
        /// A unit's files or includes cannot be resolved
        InvalidUnit = "invalid_unit", NotProved, "correct the unit's `files` or includes";
        /// A tracked file belongs to no unit
        UnownedFile = "unowned_file", NotProved, "add it to a node's `files` or to `[certificate] unowned`";
        /// A waiver lets a node through that is not proved
        Waived = "waived", NotProved, "fix the node before its waiver expires";
        /// A waiver has run out
        WaiverExpired = "waiver_expired", NotProved, "fix the node, and remove the waiver";
        /// A planted drift went unnoticed
        DriftUndetected = "drift_undetected", NotProved, "give a node `files` that exist, so that drift can be seen";
        /// The history lacks seven consecutive nightly certificates
        StreakTooShort = "streak_too_short", NotProved, "certify every night with `--history DIR`";
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
