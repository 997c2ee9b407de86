//! How each real host is pointed at the scripted model, and what it calls its tools.

use std::path::Path;

use serde_json::{Value, json};

/// Each run has a network of its own, so the port is always free.
pub const PORT: u16 = 8399;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Program {
    Claude,
    ClaudeInSandbox,
    Codex,
    Gemini,
    Copilot,
}

/// What a host needs to run with no account and no network.
pub struct Setup {
    pub variables: Vec<(&'static str, String)>,
    /// By their paths in the home folder.
    pub files: Vec<(&'static str, String)>,
    /// The prompt follows them.
    pub arguments: &'static [&'static str],
}

impl Program {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude | Self::ClaudeInSandbox => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
        }
    }

    /// With `root` as a trusted folder.
    pub fn setup(self, root: &Path, temp: &Path) -> Setup {
        let (root, url) = (root.to_str().unwrap(), format!("http://127.0.0.1:{PORT}"));
        match self {
            Self::Claude => claude(root, url, temp, false),
            Self::ClaudeInSandbox => claude(root, url, temp, true),
            Self::Codex => codex(root, &url),
            Self::Gemini => gemini(root, url),
            Self::Copilot => copilot(root, url),
        }
    }

    /// The step that runs `command` in the agent's shell, and waits for it.
    pub fn shell(self, command: &str) -> Value {
        match self {
            Self::Claude | Self::ClaudeInSandbox => tool("Bash", json!({ "command": command })),
            Self::Codex => tool("exec_command", json!({ "cmd": command, "yield_time_ms": 30_000 })),
            Self::Gemini => tool("run_shell_command", json!({ "command": command })),
            Self::Copilot => tool(
                "bash",
                json!({ "command": command, "description": "Run", "initial_wait": 120 }),
            ),
        }
    }

    /// The steps that hand a task to a subagent, as far from the agent as the host can put it.
    pub fn delegate(self) -> Vec<Value> {
        let task = "Do a part";
        match self {
            Self::Claude | Self::ClaudeInSandbox => vec![tool(
                "Agent",
                json!({ "description": task, "prompt": task, "run_in_background": true, "isolation": "worktree" }),
            )],
            Self::Codex => {
                let spawn = json!({ "task_name": "part", "message": task, "fork_turns": "none" });
                [("spawn_agent", spawn), ("wait_agent", json!({ "timeout_ms": 240_000 }))]
                    .map(|(name, input)| json!({ "namespace": "collaboration", "tool": name, "input": input }))
                    .into()
            }
            Self::Gemini => {
                vec![tool("invoke_agent", json!({ "agent_name": "generalist", "prompt": task }))]
            }
            Self::Copilot => vec![tool(
                "task",
                json!({ "name": "part", "description": task, "prompt": task, "agent_type": "general-purpose", "mode": "background" }),
            )],
        }
    }

    /// The step with which a subagent ends.
    pub fn hand_back(self) -> Value {
        match self {
            Self::Gemini => tool("complete_task", json!({ "result": { "response": "Done" } })),
            _ => say("Done"),
        }
    }
}

pub fn say(text: &str) -> Value {
    json!({ "say": text })
}

fn tool(name: &str, input: Value) -> Value {
    json!({ "tool": name, "input": input })
}

/// It may edit files and start subagents. Any other command needs a rule of `hook install`.
fn claude(root: &str, url: String, temp: &Path, sandbox: bool) -> Setup {
    let state = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": { "approved": ["dummy"] },
        "projects": { root: { "hasTrustDialogAccepted": true } },
    });
    let settings = json!({ "sandbox": { "enabled": sandbox, "failIfUnavailable": true } });
    Setup {
        variables: vec![
            ("ANTHROPIC_BASE_URL", url),
            ("ANTHROPIC_API_KEY", "dummy".into()),
            ("CLAUDE_CODE_TMPDIR", temp.display().to_string()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".into()),
        ],
        files: vec![
            (".claude.json", state.to_string()),
            (".claude/settings.json", settings.to_string()),
        ],
        arguments: &["--permission-mode", "acceptEdits", "--allowedTools=Agent", "-p"],
    }
}

/// Nobody is there to trust the hook in `/hooks`.
fn codex(root: &str, url: &str) -> Setup {
    let config = format!(
        r#"
        model = "gpt-5.5"
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false

        [features]
        multi_agent_v2 = true
        apps = false
        daemon_auto_start = false
        daemon_updates = false

        [model_providers.scripted]
        name = "scripted"
        base_url = "{url}/v1"
        env_key = "SCRIPTED_KEY"
        wire_api = "responses"

        [projects."{root}"]
        trust_level = "trusted"
        "#
    );
    Setup {
        variables: vec![("SCRIPTED_KEY", "dummy".into())],
        files: vec![(".codex/config.toml", config)],
        arguments: &["exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"],
    }
}

fn gemini(root: &str, url: String) -> Setup {
    let settings = json!({
        "security": { "auth": { "selectedType": "gemini-api-key" } },
        "privacy": { "usageStatisticsEnabled": false },
        "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
    });
    Setup {
        variables: vec![
            ("GOOGLE_GEMINI_BASE_URL", url),
            ("GEMINI_API_KEY", "dummy".into()),
            ("GEMINI_CLI_NO_RELAUNCH", "true".into()),
        ],
        files: vec![
            (".gemini/settings.json", settings.to_string()),
            (".gemini/trustedFolders.json", json!({ root: "TRUST_FOLDER" }).to_string()),
        ],
        arguments: &["--model", "gemini-2.5-pro", "--yolo", "-p"],
    }
}

fn copilot(root: &str, url: String) -> Setup {
    Setup {
        variables: vec![
            ("COPILOT_OFFLINE", "true".into()),
            ("COPILOT_AUTO_UPDATE", "false".into()),
            ("COPILOT_PROVIDER_TYPE", "anthropic".into()),
            ("COPILOT_PROVIDER_BASE_URL", url),
            ("COPILOT_PROVIDER_API_KEY", "dummy".into()),
            ("COPILOT_MODEL", "claude-sonnet-4.5".into()),
        ],
        files: vec![(".copilot/config.json", json!({ "trustedFolders": [root] }).to_string())],
        arguments: &["--allow-all-tools", "-p"],
    }
}
