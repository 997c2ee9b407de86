//! The session that a command in an agent's shell belongs to.

use crate::hook::agent::Agent;
use crate::hook::project;
use crate::support::Repo;

/// The hosts and their sessions, in the order in which the hook saw them.
type Started = &'static [(&'static str, &'static str)];

/// Runs the tests with `variables`, and gives those of `sessions` whose claim cites that run.
fn owners<'a>(repo: &Repo, variables: &str, sessions: &[&'a str]) -> Vec<&'a str> {
    let script = format!("{variables} proofgate exec ./suite");
    repo.finish(repo.program("sh").args(["-c", &script])).exits(0);
    let cites = |session: &&str| {
        let claim = repo.run(["claim", "--summary", "x", "--session", session]).value();
        !claim["test_evidence"].as_array().unwrap().is_empty()
    };
    sessions.iter().copied().filter(cites).collect()
}

#[test]
fn a_run_belongs_to_the_session_that_the_hook_sees() {
    let cases: [(Started, &str, &[&str]); 9] = [
        // A subagent of Codex.
        (&[], "CODEX_SESSION_ID=a CODEX_THREAD_ID=b", &["a"]),
        // One host that was started from the shell of another.
        (&[("claude", "a"), ("codex", "b")], "CLAUDE_CODE_SESSION_ID=a CODEX_SESSION_ID=b", &["b"]),
        (&[("codex", "b"), ("claude", "a")], "CLAUDE_CODE_SESSION_ID=a CODEX_SESSION_ID=b", &["a"]),
        (&[("claude", "a"), ("gemini", "b")], "CLAUDE_CODE_SESSION_ID=a GEMINI_CLI=1", &["b"]),
        // Two hosts side by side.
        (&[("claude", "a"), ("gemini", "b")], "CLAUDE_CODE_SESSION_ID=a", &["a"]),
        (&[("copilot", "a"), ("copilot", "b")], "COPILOT_AGENT_SESSION_ID=a", &["a"]),
        // A subagent of Copilot, with the hook and without it.
        (&[("copilot", "a")], "COPILOT_AGENT_SESSION_ID=b", &["a"]),
        (&[], "COPILOT_AGENT_SESSION_ID=b", &[]),
        (&[("gemini", "a")], "GEMINI_CLI=1 PROOFGATE_SESSION=b", &["b"]),
    ];
    for (started, variables, expected) in cases {
        let repo = project("");
        for (host, session) in started {
            Agent::new(&repo, host).named(session).start().silent();
        }
        assert_eq!(owners(&repo, variables, &["a", "b"]), expected, "{started:?} {variables}");
    }
}
