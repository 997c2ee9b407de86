//! The plugins in `plugins/`. `UPDATE_DOCS=1 cargo test` rewrites their hooks.

use std::fs;

use serde_json::{Value, json};

use super::call;
use crate::hook::agent::Agent;
use crate::hook::{project, runs};
use crate::support::{self, Repo};

const PLUGINS: [(&str, &str); 2] =
    [("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")];

fn read(path: &str) -> Value {
    serde_json::from_slice(&fs::read(support::project(path)).unwrap()).unwrap()
}

/// The command of the plugin's handler number `index` for `event`.
fn command(host: &str, event: &str, index: usize) -> Value {
    read(&format!("plugins/{host}/hooks/hooks.json"))["hooks"][event][0]["hooks"][index]["command"]
        .take()
}

#[test]
fn each_plugin_has_the_hooks_that_install_writes() {
    for (host, settings) in PLUGINS {
        // A plugin cannot know the budget, so it leaves room for a long one.
        let repo = project("hook.budget = '1h'");
        repo.run(["hook", "install", host]).exits(0);
        let mut hooks = repo.read_json(settings)["hooks"].take();
        for groups in hooks.as_object_mut().unwrap().values_mut() {
            let command = &mut groups[0]["hooks"][0]["command"];
            *command = format!("{} --plugin", command.as_str().unwrap()).into();
        }
        let instructions = format!("proofgate hook instructions {host}");
        let at_start = hooks["SessionStart"][0]["hooks"].as_array_mut().unwrap();
        at_start.push(json!({ "type": "command", "command": instructions }));

        let (path, expected) =
            (format!("plugins/{host}/hooks/hooks.json"), json!({ "hooks": hooks }));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(support::project(&path), format!("{expected:#}\n")).unwrap();
        }
        assert_eq!(read(&path), expected, "run `UPDATE_DOCS=1 cargo test`");
        let manifest = read(&format!("plugins/{host}/.{host}-plugin/plugin.json"));
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn with_a_project_hook_too_each_stop_is_answered_once_whichever_comes_first() {
    for (host, _) in PLUGINS {
        let repo = project("");
        let agent = Agent::new(&repo, host);
        agent.start().silent();
        repo.write("cases/b", "bad");
        let (plugin, own) = (command(host, "Stop", 0), json!(format!("proofgate hook run {host}")));
        let payload = agent.stop_payload();
        for (first, second) in [(&plugin, &own), (&own, &plugin), (&own, &plugin)] {
            call(&repo, &agent, first, &payload).blocked("b");
            let before = runs(&repo);
            call(&repo, &agent, second, &payload).silent();
            assert_eq!(runs(&repo), before);
        }
        call(&repo, &agent, &plugin, &payload).unverified("after 3 blocks");
        call(&repo, &agent, &own, &payload).silent();
    }
}

#[test]
fn a_plugin_answers_each_stop_where_the_projects_hook_does_not_run() {
    let repo = project("");
    repo.run(["hook", "install", "claude"]).exits(0);
    repo.commit().write("cases/b", "bad");
    let mut agent = Agent::new(&repo, "claude");
    agent.cwd = repo.path("cases");
    for _ in 0..2 {
        call(&repo, &agent, &command("claude", "Stop", 0), &agent.stop_payload()).blocked("b");
    }
}

#[test]
fn a_plugin_leaves_a_project_without_a_plan_alone() {
    let repo = Repo::new();
    let agent = Agent::new(&repo, "claude");
    for (event, index) in [("SessionStart", 0), ("SessionStart", 1), ("Stop", 0)] {
        let payload = agent.payload(event, json!({}));
        call(&repo, &agent, &command("claude", event, index), &payload).silent();
    }
    assert!(!repo.path(".proofgate").exists());
}

#[test]
fn a_plugin_gives_the_instructions_that_the_project_lacks() {
    let repo = project("");
    let instructions = || repo.run(["hook", "instructions", "codex"]).exits(0).stdout;
    let given = instructions();
    assert!(given.starts_with("When you stop"), "{given}");
    repo.run(["hook", "install", "codex"]).exits(0);
    assert!(repo.read("AGENTS.md").contains(&given));
    assert_eq!(instructions(), "");
}
