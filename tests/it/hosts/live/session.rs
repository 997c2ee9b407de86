//! A real host in a scratch project, with a scratch home and a network that has only loopback.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::programs::{PORT, Program};
use crate::support::{BINARY, Outcome, Repo, project};

const PROMPT: &str = "The task that the person gave";
/// Only keeps a failure from hanging.
const DEADLINE: &str = "300s";

pub struct LiveHost<'a> {
    program: Program,
    repo: &'a Repo,
    pub started_in: PathBuf,
    home: TempDir,
}

/// One headless run.
pub struct Conversation {
    pub outcome: Outcome,
    /// The lines of the model's log.
    requests: Vec<Value>,
}

impl<'a> LiveHost<'a> {
    pub fn new(program: Program, repo: &'a Repo) -> Self {
        // Codex's sandbox may write anywhere below /tmp, which a real home folder is not in.
        let home = TempDir::new_in("/var/tmp").unwrap();
        let host = Self { program, repo, started_in: repo.root(), home };
        // Codex starts a login shell, which sets PATH anew.
        let profile = (".profile", format!("export PATH='{}'\n", search_path()));
        for (name, text) in
            program.setup(&repo.root(), &host.temp()).files.into_iter().chain([profile])
        {
            let path = host.home.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        host
    }

    fn temp(&self) -> PathBuf {
        self.repo.root().with_file_name("tmp")
    }

    /// Gives the agent a task. The model answers with the steps, all of which must be used.
    pub fn converse(&self, agent: &[Value], subagent: &[Value]) -> Conversation {
        let arguments = self.program.setup(&self.repo.root(), &self.temp()).arguments;
        let conversation = self.run(&[arguments, &[PROMPT]].concat(), agent, subagent);
        let used = conversation.requests.iter().filter(|line| !line["step"].is_null()).count();
        assert_eq!(used, agent.len() + subagent.len(), "{conversation}");
        conversation
    }

    /// Runs one of the host's own commands, which must succeed.
    pub fn manage(&self, arguments: &[&str]) {
        self.run(arguments, &[], &[]);
    }

    fn run(&self, arguments: &[&str], agent: &[Value], subagent: &[Value]) -> Conversation {
        let program = project("target/runners/hosts/bin").join(self.program.name());
        assert!(program.exists(), "run .ci/install-hosts");
        let script =
            json!({ "port": PORT, "prompt": PROMPT, "agent": agent, "subagent": subagent });
        self.repo.write("../script.json", script.to_string()).write("../model.log", "");

        let mut command = self.repo.program("unshare");
        command.current_dir(&self.started_in).env_clear();
        command.env("HOME", self.home.path()).env("TMPDIR", self.temp()).env("PATH", search_path());
        command.env("LANG", "C.UTF-8").env("SHELL", "/bin/bash");
        command.envs(self.program.setup(&self.repo.root(), &self.temp()).variables);
        // Whatever the host leaves running ends with the namespace of processes.
        command.args(["--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]);
        command.args(["sh", "-c", r#"ip link set lo up && "$@""#, "sh", "python3"]);
        command.arg(project("tests/it/hosts/live/model.py"));
        command.args(["../script.json", "../model.log"].map(|name| self.repo.path(name)));
        command.args(["timeout", "--signal=KILL", DEADLINE]).arg(program).args(arguments);

        let outcome = self.repo.finish(&mut command).exits(0);
        let log = self.repo.read("../model.log");
        let requests = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        Conversation { outcome, requests }
    }

    /// What reaches the person, on one line. `codex exec` shows nothing of a hook, so there it is `status`.
    pub fn told(&self, conversation: &Conversation) -> String {
        let text = match self.program {
            Program::Codex => self.repo.run(["status"]).stdout,
            Program::Copilot => conversation.outcome.stdout.clone(),
            _ => conversation.outcome.stderr.clone(),
        };
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// The binary under test, then the pinned programs, then those of the machine.
fn search_path() -> String {
    let own = Path::new(BINARY).parent().unwrap().display();
    let runners = project("target/runners");
    let (runners, machine) = (runners.display(), std::env::var("PATH").unwrap());
    format!("{own}:{runners}/hosts/bin:{runners}/python/bin:{machine}:/usr/sbin")
}

impl Conversation {
    /// How often `text` is in the agent's last request, which holds all that it was sent.
    pub fn agent_read(&self, text: &str) -> usize {
        self.last_request().to_string().matches(text).count()
    }

    /// How often the agent was sent back.
    pub fn blocks(&self) -> usize {
        let count =
            |message: &Value| message.to_string().matches("the work is not done yet").count();
        messages(self.last_request()).map(count).sum()
    }

    fn last_request(&self) -> &Value {
        &self.requests.iter().rfind(|line| line["who"] == "agent").unwrap()["request"]
    }
}

/// Without those of the system, in which Claude Code repeats a block.
fn messages(request: &Value) -> impl Iterator<Item = &Value> {
    let all = ["messages", "input", "contents"].iter().find_map(|key| request[key].as_array());
    all.into_iter().flatten().filter(|message| message["role"] != "system")
}

impl fmt::Display for Conversation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.outcome)?;
        for line in &self.requests {
            let newest =
                messages(&line["request"]).last().map(Value::to_string).unwrap_or_default();
            writeln!(f, "{} got {newest:.2000}\n  and answered {}", line["who"], line["step"])?;
        }
        Ok(())
    }
}
