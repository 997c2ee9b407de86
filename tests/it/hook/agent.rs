//! A stand-in for a host: it sends payloads in the host's shape, and reads replies as the host does.

use std::cell::Cell;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Outcome, Repo};

pub const HOSTS: [&str; 6] = ["claude", "codex", "gemini", "cursor", "copilot", "droid"];

pub struct Agent<'a> {
    repo: &'a Repo,
    host: &'static str,
    session: String,
    pub cwd: PathBuf,
    blocks: Cell<u32>,
}

#[derive(Debug, PartialEq)]
pub enum Answer {
    Silent,
    Blocked(String),
    /// What the person is shown.
    Told(String),
}

impl<'a> Agent<'a> {
    pub fn new(repo: &'a Repo, host: &'static str) -> Self {
        Self { repo, host, session: "one".into(), cwd: repo.root(), blocks: Cell::new(0) }
    }

    pub fn named(self, session: &str) -> Self {
        Self { session: session.into(), ..self }
    }

    /// Claude Code, in its first turn.
    #[track_caller]
    pub fn at_work(repo: &'a Repo) -> Self {
        let agent = Self::new(repo, "claude");
        agent.start().silent();
        agent.prompt("Make it better").silent();
        agent
    }

    pub fn start(&self) -> Answer {
        self.send(&match self.host {
            "cursor" => self.payload("sessionStart", json!({ "is_background_agent": false })),
            "copilot" => self.payload("", json!({ "source": "new", "initialPrompt": "Hello" })),
            _ => self.payload("SessionStart", json!({ "source": "startup" })),
        })
    }

    pub fn prompt(&self, text: &str) -> Answer {
        let event = match self.host {
            "gemini" => "BeforeAgent",
            "cursor" => "beforeSubmitPrompt",
            _ => "UserPromptSubmit",
        };
        self.send(&self.payload(event, json!({ "prompt": text })))
    }

    pub fn stop(&self) -> Answer {
        let answer = self.send(&self.stop_payload());
        match &answer {
            Answer::Blocked(reason) => {
                self.blocks.set(self.blocks.get() + 1);
                if self.host == "gemini" {
                    self.prompt(reason).silent();
                }
            }
            _ => self.blocks.set(0),
        }
        answer
    }

    pub fn stop_payload(&self) -> Value {
        let (blocks, active) = (self.blocks.get(), self.blocks.get() > 0);
        let (event, keys) = match self.host {
            "gemini" => (
                "AfterAgent",
                json!({ "prompt": "Go", "prompt_response": "Done", "stop_hook_active": active }),
            ),
            "cursor" => ("stop", json!({ "status": "completed", "loop_count": blocks })),
            "copilot" => ("", json!({ "stopReason": "end_turn", "stop_hook_active": active })),
            "droid" => ("Stop", json!({ "stop_hook_active": active })),
            "codex" => {
                ("Stop", json!({ "stop_hook_active": active, "last_assistant_message": null }))
            }
            _ => (
                "Stop",
                json!({ "stop_hook_active": active, "last_assistant_message": "Done", "background_tasks": [] }),
            ),
        };
        self.payload(event, keys)
    }

    pub fn payload(&self, event: &str, keys: Value) -> Value {
        let (session, cwd) = (&self.session, &self.cwd);
        let mut payload = match self.host {
            "claude" | "droid" => json!({
                "session_id": session, "transcript_path": "/none.jsonl", "cwd": cwd,
                "prompt_id": "p", "permission_mode": "default", "hook_event_name": event,
            }),
            "codex" => json!({
                "session_id": session, "turn_id": "t", "transcript_path": null, "cwd": cwd,
                "hook_event_name": event, "model": "m", "permission_mode": "default",
            }),
            "gemini" => json!({
                "session_id": session, "transcript_path": "/none.json", "cwd": cwd,
                "hook_event_name": event, "timestamp": "2026-01-01T00:00:00.000Z",
            }),
            "cursor" => json!({
                "conversation_id": session, "generation_id": "g", "session_id": session, "cwd": "",
                "hook_event_name": event, "cursor_version": "1", "workspace_roots": [cwd],
                "user_email": null, "transcript_path": null,
            }),
            _ => json!({ "sessionId": session, "timestamp": 1_767_225_600_000_u64, "cwd": cwd }),
        };
        payload.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        payload
    }

    pub fn send(&self, payload: &Value) -> Answer {
        self.read(self.call(self.host, payload.to_string()))
    }

    /// Runs the hook of `host`, away from the project: only the payload may say where that is.
    pub fn call(&self, host: &str, input: impl Into<Vec<u8>>) -> Outcome {
        let mut command = self.repo.command(["hook", "run", host]);
        command.current_dir(self.repo.path("../home"));
        self.repo.feed(command, input)
    }

    pub fn read(&self, outcome: Outcome) -> Answer {
        let outcome = outcome.exits(0);
        if outcome.stdout.is_empty() && outcome.stderr.is_empty() {
            return Answer::Silent;
        }
        assert_eq!(outcome.stdout.lines().count(), 1, "{outcome}");
        let reply = outcome.value();
        let keys: Vec<_> = reply.as_object().unwrap().keys().map(String::as_str).collect();
        let text = |key: &str| reply[key].as_str().unwrap().to_owned();
        match (self.host, keys.as_slice()) {
            ("cursor", ["followup_message"]) => Answer::Blocked(text("followup_message")),
            ("cursor", []) => Answer::Told(outcome.stderr),
            ("cursor", _) => panic!("Cursor would not understand\n{outcome}"),
            (_, ["decision", "reason"]) if text("decision") == "block" => {
                Answer::Blocked(text("reason"))
            }
            ("copilot", ["type", "message"]) if text("type") == "progress" => {
                Answer::Told(text("message"))
            }
            ("claude" | "codex" | "gemini" | "droid", ["systemMessage"]) => {
                Answer::Told(text("systemMessage"))
            }
            _ => panic!("{} would not understand\n{outcome}", self.host),
        }
    }

    /// Stops until the hook lets go, which takes three blocks. Gives what the person is told.
    #[track_caller]
    pub fn insist(&self) -> String {
        for _ in 0..3 {
            self.stop().blocked("");
        }
        self.stop().unverified("after 3 blocks")
    }
}

impl Answer {
    #[track_caller]
    pub fn silent(self) {
        assert_eq!(self, Self::Silent);
    }

    #[track_caller]
    pub fn blocked(self, part: &str) -> String {
        match self {
            Self::Blocked(reason) if reason.contains(part) => reason,
            other => panic!("not blocked with {part:?}: {other:#?}"),
        }
    }

    /// A notice that casts no doubt on the work.
    #[track_caller]
    pub fn told(self, part: &str) -> String {
        match self {
            Self::Told(text) if !text.contains("not verified") && text.contains(part) => text,
            other => panic!("not told {part:?}: {other:#?}"),
        }
    }

    #[track_caller]
    pub fn unverified(self, part: &str) -> String {
        match self {
            Self::Told(text) if text.contains("not verified") && text.contains(part) => text,
            other => panic!("not let go as unverified with {part:?}: {other:#?}"),
        }
    }
}
