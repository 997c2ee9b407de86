//! The programs that run coding agents: one row for each, with all that differs between them.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Host {
    /// Claude Code
    #[value(alias = "claude-code")]
    Claude,
    /// Codex
    Codex,
    /// Gemini CLI
    Gemini,
    /// Cursor
    Cursor,
    /// GitHub Copilot
    Copilot,
    /// Factory Droid
    #[value(alias = "factory", alias = "factory-droid")]
    Droid,
}

/// The form of a reply. It follows the payload, since some hosts also run the hooks of others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Claude Code's, which Codex, Gemini CLI and Droid share.
    Common,
    Cursor,
    Copilot,
    /// Copilot's hooks, run by VS Code.
    VsCode,
    /// At the end of a session Claude Code prints only the standard error of a hook that fails.
    ClaudeSessionEnd,
}

/// The events that the hook listens to, whatever a host calls them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum EventKind {
    Start,
    Prompt,
    Stop,
    SubagentStart,
    SubagentStop,
    End,
}

pub(crate) struct HostProfile {
    /// As on the command line.
    pub(crate) name: &'static str,
    /// The dialect to use when no payload says otherwise.
    pub(crate) dialect: Dialect,
    /// The variable that names the folder in which the host was started.
    pub(crate) project_variable: Option<&'static str>,
    /// The variables that give the agent's shell the session's id. The first that is set counts.
    pub(super) session_variables: &'static [&'static str],
    /// For a host without those: a variable that is set in its shells, at best to the session's id.
    pub(super) shell_marker: Option<&'static str>,
    /// The events that `install` asks for, by the host's names.
    pub(super) events: &'static [(EventKind, &'static str)],
    pub(super) settings: &'static str,
    /// Whether the host reads `settings` only at the top of the repository, wherever it is started.
    pub(super) reads_at_top: bool,
    /// Whether `settings` takes rules that allow single commands.
    pub(super) takes_allow_rules: bool,
    /// Files that the host reads in place of `settings` if they exist. They list the events at their top.
    pub(super) hook_files: &'static [&'static str],
    pub(super) handler: HandlerFormat,
    pub(super) instructions: &'static str,
    /// Files that the host reads where `instructions` does not exist.
    pub(super) fallback_instructions: &'static [&'static str],
    /// What the person must do or know after `install`.
    pub(crate) next_steps: &'static [&'static str],
}

/// How a host's settings describe a hook.
pub(super) struct HandlerFormat {
    /// Whether an event lists its handlers directly, in a file with a `version`, and not in groups.
    pub(super) is_flat: bool,
    pub(super) command_key: &'static str,
    pub(super) command_suffix: &'static str,
    pub(super) timeout_key: &'static str,
    pub(super) timeout_unit: Duration,
    /// For the end of a session, which the person waits for.
    pub(super) end_timeout: Duration,
    /// A key that is set to null, so that the host does not limit the blocks.
    pub(super) block_limit_key: Option<&'static str>,
}

const COMMON_HANDLER: HandlerFormat = HandlerFormat {
    is_flat: false,
    command_key: "command",
    command_suffix: "",
    timeout_key: "timeout",
    timeout_unit: Duration::from_secs(1),
    end_timeout: Duration::from_secs(30),
    block_limit_key: None,
};

const COMMON_EVENTS: &[(EventKind, &str)] = &[
    (EventKind::Start, "SessionStart"),
    (EventKind::Prompt, "UserPromptSubmit"),
    (EventKind::Stop, "Stop"),
    (EventKind::SubagentStart, "SubagentStart"),
    (EventKind::SubagentStop, "SubagentStop"),
    (EventKind::End, "SessionEnd"),
];

/// Where a rule can only name how a command begins.
const APPROVE_EACH_EXEC: &str =
    "approve each `proofgate exec` when asked: a rule for all of them would allow any command";

const CLAUDE: HostProfile = HostProfile {
    name: "claude",
    dialect: Dialect::Common,
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    session_variables: &["CLAUDE_CODE_SESSION_ID"],
    shell_marker: None,
    events: COMMON_EVENTS,
    settings: ".claude/settings.json",
    reads_at_top: false,
    takes_allow_rules: true,
    hook_files: &[],
    handler: COMMON_HANDLER,
    instructions: "CLAUDE.md",
    fallback_instructions: &["AGENTS.md", ".claude/AGENTS.md"],
    next_steps: &[
        "start a new session of Claude Code in the root, and trust the folder",
        "a session that is started in a subfolder runs no project hook; the plugin works there too",
    ],
};

const CODEX: HostProfile = HostProfile {
    name: "codex",
    dialect: Dialect::Common,
    project_variable: None,
    // A subagent has a thread of its own. Older versions name only the thread.
    session_variables: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    shell_marker: None,
    events: COMMON_EVENTS,
    settings: ".codex/hooks.json",
    reads_at_top: false,
    takes_allow_rules: false,
    hook_files: &[],
    // Codex warns at each start of a longer one.
    handler: HandlerFormat { end_timeout: Duration::from_secs(3), ..COMMON_HANDLER },
    instructions: "AGENTS.md",
    fallback_instructions: &[],
    next_steps: &[
        "start Codex in the root or below it",
        "trust the folder, and the hook in `/hooks`; until then Codex skips it without a word",
    ],
};

const GEMINI: HostProfile = HostProfile {
    name: "gemini",
    dialect: Dialect::Common,
    project_variable: Some("GEMINI_PROJECT_DIR"),
    session_variables: &[],
    shell_marker: Some("GEMINI_CLI"),
    events: &[
        (EventKind::Start, "SessionStart"),
        (EventKind::Prompt, "BeforeAgent"),
        (EventKind::Stop, "AfterAgent"),
        (EventKind::End, "SessionEnd"),
    ],
    settings: ".gemini/settings.json",
    reads_at_top: false,
    takes_allow_rules: false,
    hook_files: &[],
    handler: HandlerFormat {
        // Gemini CLI blocks on any status above 1, such as the shell's for a program that is not installed.
        command_suffix: " || exit 1",
        timeout_unit: Duration::from_millis(1),
        ..COMMON_HANDLER
    },
    instructions: "GEMINI.md",
    fallback_instructions: &[],
    next_steps: &[
        "start a new session of Gemini CLI in the root, and trust the folder; it warns of the new hook",
        "a session that is started in a subfolder runs no project hook",
        APPROVE_EACH_EXEC,
    ],
};

const CURSOR: HostProfile = HostProfile {
    name: "cursor",
    dialect: Dialect::Cursor,
    project_variable: None,
    session_variables: &[],
    shell_marker: None,
    events: &[
        (EventKind::Start, "sessionStart"),
        (EventKind::Prompt, "beforeSubmitPrompt"),
        (EventKind::Stop, "stop"),
    ],
    settings: ".cursor/hooks.json",
    reads_at_top: false,
    takes_allow_rules: false,
    hook_files: &[],
    // Cursor's own limit counts over the whole conversation, and would end the gate with it.
    handler: HandlerFormat { is_flat: true, block_limit_key: Some("loop_limit"), ..COMMON_HANDLER },
    instructions: "AGENTS.md",
    fallback_instructions: &[],
    next_steps: &["open the root in Cursor as a trusted workspace", APPROVE_EACH_EXEC],
};

const COPILOT: HostProfile = HostProfile {
    name: "copilot",
    dialect: Dialect::Copilot,
    project_variable: None,
    session_variables: &[],
    shell_marker: Some("COPILOT_AGENT_SESSION_ID"),
    // Its `sessionEnd` comes after each turn of a headless run, even while a subagent works.
    events: &[
        (EventKind::Start, "sessionStart"),
        (EventKind::Prompt, "userPromptSubmitted"),
        (EventKind::Stop, "agentStop"),
        (EventKind::SubagentStart, "subagentStart"),
        (EventKind::SubagentStop, "subagentStop"),
    ],
    settings: ".github/hooks/proofgate.json",
    reads_at_top: true,
    takes_allow_rules: false,
    hook_files: &[],
    handler: HandlerFormat {
        is_flat: true,
        command_key: "bash",
        timeout_key: "timeoutSec",
        ..COMMON_HANDLER
    },
    instructions: ".github/copilot-instructions.md",
    fallback_instructions: &[],
    next_steps: &[
        "start a new session and trust the folder; until then `copilot -p` skips the hook without a word",
        APPROVE_EACH_EXEC,
        "the cloud agent needs proofgate, and the hook on the default branch",
    ],
};

const DROID: HostProfile = HostProfile {
    name: "droid",
    dialect: Dialect::Common,
    project_variable: Some("FACTORY_PROJECT_DIR"),
    session_variables: &[],
    shell_marker: None,
    events: &[
        (EventKind::Start, "SessionStart"),
        (EventKind::Prompt, "UserPromptSubmit"),
        (EventKind::Stop, "Stop"),
    ],
    settings: ".factory/settings.json",
    reads_at_top: false,
    takes_allow_rules: false,
    hook_files: &[".factory/hooks.json", ".factory/hooks/hooks.json"],
    handler: COMMON_HANDLER,
    instructions: "AGENTS.md",
    fallback_instructions: &[],
    next_steps: &["start a new session of Droid in the root", APPROVE_EACH_EXEC],
};

impl Host {
    pub(crate) fn profile(self) -> &'static HostProfile {
        match self {
            Self::Claude => &CLAUDE,
            Self::Codex => &CODEX,
            Self::Gemini => &GEMINI,
            Self::Cursor => &CURSOR,
            Self::Copilot => &COPILOT,
            Self::Droid => &DROID,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        self.profile().name
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
