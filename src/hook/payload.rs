//! What a host sends on standard input.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::host::{Dialect, EventKind, Host};
use super::reply::BLOCK_HEADLINE;
use crate::digest::Digest;
use crate::error::{Code, Problem, Result};
use crate::read;

const MAX_BYTES: u64 = 64 << 20;
/// How the prompts begin that hosts write themselves, as when a background subagent has ended.
const NOTIFICATION_TAGS: [&str; 4] =
    ["<task-notification", "<teammate-message", "<system_notification", "<subagent_notification"];

#[derive(Debug)]
pub(crate) struct Payload {
    /// The host that runs the hook. Copilot and Cursor also run the one that was installed for Claude Code.
    pub(crate) sender: Host,
    pub(crate) dialect: Dialect,
    pub(crate) notices: NoticeChannel,
    /// `None` for one that is of no concern to the hook.
    pub(crate) event: Option<HostEvent>,
    /// Empty if the host gave none. For a subagent's event it is the parent's.
    pub(crate) session: String,
    /// Where the agent works, which for a subagent may be its own work tree. Cursor can have several.
    pub(crate) directories: Vec<PathBuf>,
    /// Of the whole text.
    pub(super) digest: Digest,
}

/// When a notice in a reply reaches the person.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NoticeChannel {
    /// In the reply to a start, a prompt or the main agent's stop. None shows one at a subagent's stop.
    AtOnce,
    /// Only in the reply to [`HostEvent::End`]: `claude -p` prints no other.
    AtEnd,
    /// Never, as in Cursor, or perhaps not: `codex exec` cannot be told from the Codex that shows them.
    Unreliable,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum HostEvent {
    Start(StartSource),
    Prompt(PromptAuthor),
    Stop(Background),
    /// A subagent begins, or is given more work. It can come more than once for one subagent.
    SubagentStart(SubagentId),
    /// It can come more than once for one subagent, and without a start.
    SubagentStop {
        id: SubagentId,
        /// Copilot sends a subagent's stop twice, and ignores a block at the first.
        can_block: bool,
    },
    End(EndReason),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StartSource {
    New,
    /// The session is resumed or has been compacted, and keeps its id.
    Resume,
    /// `/clear`: the same person goes on under a new id. The payload does not name the old one.
    Clear,
    /// A copy of a session under a new id. The payload does not name the old one.
    Fork,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PromptAuthor {
    Person,
    /// The host wakes the agent with a notification of its own.
    Host,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum EndReason {
    /// A start with [`StartSource::Clear`] follows.
    Clear,
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SubagentId(String);

/// What the agent leaves running when it stops, if the host says. The later ones weigh more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Background {
    Nothing,
    /// Such as a dev server. It defers nothing, though it may still write files.
    Processes,
    /// Other agents, which may be at work or only idle, so no further stop is sure to come.
    Teammates,
    /// The agent only waits for them, and stops again when they have ended.
    Subagents,
}

impl Background {
    fn of_task(task: &RawValue) -> Self {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct HostTask {
            r#type: String,
            status: Option<String>,
        }
        let task: HostTask = serde_json::from_str(task.get()).unwrap_or_default();
        let is_running = matches!(task.status.as_deref(), None | Some("running" | "pending"));
        match task.r#type.as_str() {
            "subagent" | "workflow" if is_running => Self::Subagents,
            "teammate" if is_running => Self::Teammates,
            _ => Self::Processes,
        }
    }
}

/// The keys of all hosts together.
#[derive(Deserialize)]
struct Keys {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    source: Option<serde_json::Value>,
    /// Raw, because a host may cut its text within a surrogate pair.
    prompt: Option<Box<RawValue>>,
    background_tasks: Option<Vec<Box<RawValue>>>,
    #[serde(alias = "agentId")]
    agent_id: Option<SubagentId>,
    agent_type: Option<String>,
    reason: Option<serde_json::Value>,

    // Cursor
    conversation_id: Option<String>,
    workspace_roots: Option<Vec<PathBuf>>,
    status: Option<String>,

    // Copilot, which spells them in snake case for a hook in Claude Code's settings
    #[serde(rename = "sessionId")]
    copilot_session: Option<String>,
    timestamp: Option<IgnoredAny>,
    #[serde(alias = "stopReason")]
    stop_reason: Option<IgnoredAny>,
    #[serde(alias = "agentName")]
    agent_name: Option<IgnoredAny>,
    #[serde(alias = "parentAgentId")]
    parent_agent_id: Option<String>,
    #[serde(rename = "toolName")]
    tool: Option<IgnoredAny>,
}

impl Payload {
    /// `installed_for` is the host that the hook's command names.
    pub(crate) fn read(installed_for: Host) -> Result<Self> {
        if std::io::stdin().is_terminal() {
            return Err(invalid("standard input is a terminal").into());
        }
        Ok(Self::parse(installed_for, &read::argument(Path::new("-"), MAX_BYTES)?)?)
    }

    fn parse(installed_for: Host, text: &str) -> Result<Self, Problem> {
        if !text.trim_start().starts_with('{') {
            return Err(invalid("it is not a JSON object"));
        }
        let keys: Keys = serde_json::from_str(text).map_err(invalid)?;
        let sender = keys.sender(installed_for);
        let event = keys.event(sender)?;
        let dialect = match sender {
            Host::Claude if matches!(event, Some(HostEvent::End(_))) => Dialect::ClaudeSessionEnd,
            Host::Copilot if keys.is_from_vs_code() => Dialect::VsCode,
            _ => sender.profile().dialect,
        };
        let notices = match sender {
            Host::Claude if is_set("CLAUDE_CODE_SESSION_ATTENDED", "0") => NoticeChannel::AtEnd,
            Host::Codex | Host::Cursor => NoticeChannel::Unreliable,
            _ => NoticeChannel::AtOnce,
        };
        let session = keys.session().unwrap_or_default().to_owned();
        let cwd = keys.cwd.filter(|cwd| !cwd.as_os_str().is_empty());
        let roots = keys.workspace_roots.filter(|roots| !roots.is_empty());
        let directories = roots.unwrap_or_else(|| vec![cwd.unwrap_or_else(|| ".".into())]);
        Ok(Self { sender, dialect, notices, event, session, directories, digest: Digest::of(text) })
    }
}

impl Keys {
    fn sender(&self, installed_for: Host) -> Host {
        if self.conversation_id.is_some() && self.workspace_roots.is_some() {
            Host::Cursor
        } else if installed_for == Host::Claude && self.timestamp.is_some() {
            // Claude Code's own payloads have no time.
            Host::Copilot
        } else {
            installed_for
        }
    }

    /// Copilot's own program names the event only for a hook in Claude Code's settings.
    fn is_from_vs_code(&self) -> bool {
        self.hook_event_name.is_some() && self.stop_reason.is_none() && !is_set("COPILOT_CLI", "1")
    }

    fn session(&self) -> Option<&str> {
        let own = self
            .conversation_id
            .as_ref()
            .or(self.session_id.as_ref())
            .or(self.copilot_session.as_ref());
        // Copilot sends a subagent's prompt and stop as those of a session with the subagent's id.
        match (&self.agent_id, &self.parent_agent_id) {
            (Some(SubagentId(id)), Some(parent)) if own == Some(id) => Some(parent),
            _ => own.map(String::as_str),
        }
    }

    fn kind(&self, sender: Host) -> Result<Option<EventKind>, Problem> {
        let Some(name) = &self.hook_event_name else { return self.unnamed_kind() };
        let mut all_events = Host::value_variants().iter().flat_map(|host| host.profile().events);
        let Some((kind, _)) = all_events.find(|(_, known)| known == name) else { return Ok(None) };
        // Claude Code's settings ask for events that mean something else in the other hosts that read them.
        let is_wanted = sender.profile().events.iter().any(|(wanted, _)| wanted == kind);
        Ok(is_wanted.then_some(*kind))
    }

    /// Copilot does not name its events.
    fn unnamed_kind(&self) -> Result<Option<EventKind>, Problem> {
        Ok(Some(match (self.stop_reason.is_some(), self.agent_name.is_some()) {
            (true, true) => EventKind::SubagentStop,
            (true, false) => EventKind::Stop,
            (false, true) => EventKind::SubagentStart,
            _ if self.prompt.is_some() => EventKind::Prompt,
            _ if self.source.is_some() => EventKind::Start,
            _ if self.tool.is_some() || self.reason.is_some() => return Ok(None),
            _ => return Err(invalid("it names no event")),
        }))
    }

    fn event(&self, sender: Host) -> Result<Option<HostEvent>, Problem> {
        let Some(kind) = self.kind(sender)? else { return Ok(None) };
        Ok(match (kind, self.agent_id.clone()) {
            (EventKind::Start, _) => Some(HostEvent::Start(self.start_source())),
            (EventKind::Prompt | EventKind::SubagentStart, Some(id)) => {
                Some(HostEvent::SubagentStart(id))
            }
            (EventKind::Prompt, None) => self.prompt_author().map(HostEvent::Prompt),
            // An agent that was cut off has not said that it is done.
            (EventKind::Stop, _) if matches!(self.status.as_deref(), Some("aborted" | "error")) => {
                None
            }
            (EventKind::Stop, Some(id)) if self.parent_agent_id.is_some() => {
                Some(HostEvent::SubagentStop { id, can_block: false })
            }
            (EventKind::Stop, _) => Some(HostEvent::Stop(self.background())),
            // Claude Code's own agents, such as the one that suggests a prompt, have no type.
            (EventKind::SubagentStop, _) if self.agent_type.as_deref() == Some("") => None,
            (EventKind::SubagentStop, Some(id)) => {
                Some(HostEvent::SubagentStop { id, can_block: true })
            }
            (EventKind::SubagentStart | EventKind::SubagentStop, None) => None,
            (EventKind::End, _) if self.reason == Some("clear".into()) => {
                Some(HostEvent::End(EndReason::Clear))
            }
            (EventKind::End, _) => Some(HostEvent::End(EndReason::Other)),
        })
    }

    fn source(&self) -> Option<&str> {
        self.source.as_ref()?.as_str()
    }

    fn start_source(&self) -> StartSource {
        match self.source() {
            Some("resume" | "compact") => StartSource::Resume,
            Some("clear") => StartSource::Clear,
            Some("fork") => StartSource::Fork,
            _ => StartSource::New,
        }
    }

    /// `None` for a block's reason, which Gemini CLI and Copilot send as a prompt.
    fn prompt_author(&self) -> Option<PromptAuthor> {
        let json = self.prompt.as_ref().map_or("", |prompt| prompt.get());
        let text = json.trim_start_matches('"').trim_start_matches("\\n").trim_start();
        // Only some builds of Claude Code say so themselves.
        let is_marked = matches!(self.source(), Some("system" | "poll_event"));
        if is_marked || NOTIFICATION_TAGS.iter().any(|tag| text.starts_with(tag)) {
            Some(PromptAuthor::Host)
        } else if text.contains(BLOCK_HEADLINE) {
            None
        } else {
            Some(PromptAuthor::Person)
        }
    }

    fn background(&self) -> Background {
        let tasks = self.background_tasks.iter().flatten().map(|task| Background::of_task(task));
        tasks.max().unwrap_or(Background::Nothing)
    }
}

fn is_set(variable: &str, value: &str) -> bool {
    std::env::var_os(variable).is_some_and(|set| set == value)
}

fn invalid(cause: impl std::fmt::Display) -> Problem {
    Problem::new(Code::InvalidPayload, format!("the payload cannot be read: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sender, the session and the event. The payloads are shortened from those of the real hosts.
    fn read(installed_for: Host, keys: &str) -> (Host, String, Option<HostEvent>) {
        let payload = Payload::parse(installed_for, &format!("{{{keys}}}")).unwrap();
        (payload.sender, payload.session, payload.event)
    }

    fn child() -> SubagentId {
        SubagentId("child".into())
    }

    #[test]
    fn claude_codes_events() {
        let stopped = HostEvent::SubagentStop { id: child(), can_block: true };
        for (name, keys, expected) in [
            ("SessionStart", r#""source":"startup""#, Some(HostEvent::Start(StartSource::New))),
            ("SessionStart", r#""source":"compact""#, Some(HostEvent::Start(StartSource::Resume))),
            ("SessionStart", r#""source":"clear""#, Some(HostEvent::Start(StartSource::Clear))),
            ("SessionStart", r#""source":"fork""#, Some(HostEvent::Start(StartSource::Fork))),
            ("SessionEnd", r#""reason":"clear""#, Some(HostEvent::End(EndReason::Clear))),
            ("SessionEnd", r#""reason":"other""#, Some(HostEvent::End(EndReason::Other))),
            ("SubagentStart", r#""agent_id":"child""#, Some(HostEvent::SubagentStart(child()))),
            ("SubagentStop", r#""agent_id":"child","agent_type":"Explore""#, Some(stopped)),
            ("SubagentStop", r#""agent_id":"child","agent_type":"""#, None),
            (
                "UserPromptSubmit",
                r#""prompt":"<task-notification>\n<task-id>child""#,
                Some(HostEvent::Prompt(PromptAuthor::Host)),
            ),
            (
                "UserPromptSubmit",
                r#""prompt":"What is a <task-notification>?""#,
                Some(HostEvent::Prompt(PromptAuthor::Person)),
            ),
        ] {
            let keys = format!(r#""session_id":"s","hook_event_name":"{name}",{keys}"#);
            assert_eq!(read(Host::Claude, &keys), (Host::Claude, "s".into(), expected), "{keys}");
        }
    }

    #[test]
    fn copilots_subagent_belongs_to_the_parents_session_in_both_spellings() {
        let started = || Some(HostEvent::SubagentStart(child()));
        let stopped = |can_block| Some(HostEvent::SubagentStop { id: child(), can_block });
        let own = [
            (r#""sessionId":"s","agentName":"a""#, started()),
            (r#""sessionId":"child","prompt":"p""#, started()),
            (r#""sessionId":"child","stopReason":"end_turn""#, stopped(false)),
            (r#""sessionId":"s","agentName":"a","stopReason":"end_turn""#, stopped(true)),
        ];
        for (keys, expected) in own {
            let keys = format!(r#"{keys},"timestamp":1,"agentId":"child","parentAgentId":"s""#);
            assert_eq!(read(Host::Copilot, &keys), (Host::Copilot, "s".into(), expected), "{keys}");
        }
        let through_claude = [
            (r#""sessionId":"s","agentName":"a""#, started()),
            (r#""session_id":"child","hook_event_name":"UserPromptSubmit""#, started()),
            (r#""session_id":"child","hook_event_name":"Stop""#, stopped(false)),
            (r#""session_id":"s","hook_event_name":"SubagentStop""#, stopped(true)),
            (r#""session_id":"s","hook_event_name":"SessionEnd""#, None),
        ];
        for (keys, expected) in through_claude {
            let keys =
                format!(r#"{keys},"timestamp":"t","agent_id":"child","parent_agent_id":"s""#);
            assert_eq!(read(Host::Claude, &keys), (Host::Copilot, "s".into(), expected), "{keys}");
        }
    }
}
