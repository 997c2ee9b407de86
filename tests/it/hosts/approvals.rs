//! What `hook install` allows, and what it leaves to the person.

use serde_json::json;

use crate::hook::agent::{Agent, HOSTS};
use crate::hook::project;

const CLAUDE: &str = ".claude/settings.json";

#[test]
fn claude_code_may_run_only_the_commands_that_a_stop_runs() {
    let repo = project(
        r#"
        hook.nodes = ["suite", "again", "quoted", "glob", "own-env"]
        [node]
        again = { evidence = "e", positive = "./suite", tests = true }
        quoted = { evidence = "e", positive = "(ls 'a')", negative = "test -e a" }
        glob = { evidence = "e", positive = "ls cases/*", negative = "test -e a" }
        own-env = { evidence = "e", positive = "./own", tests = true, env.set.A = "b" }
        deploy = { evidence = "e", positive = "./deploy", tests = true }
        "#,
    );
    insta::assert_snapshot!(repo.run(["hook", "install", "claude"]), @r"
    exit: 0
    --- stdout
    created    .claude/settings.json
    created    CLAUDE.md
    allowed    Bash(proofgate claim *)
    allowed    Bash(proofgate verify-evidence -)
    allowed    Bash(proofgate log *)
    allowed    Bash(proofgate exec -c './suite')
    allowed    Bash(proofgate exec -c '\(ls '\\''a'\\''\)')
    hint: start a new session of Claude Code in the root, and trust the folder
    hint: a session that is started in a subfolder runs no project hook; the plugin works there too
    hint: approve `proofgate exec -c 'ls cases/*'` when asked: its `*` would let a rule allow any command
    ");
    let reported = repo.json(["hook", "install", "claude"]).value()["allowed"].take();
    assert_eq!(repo.read_json(CLAUDE)["permissions"], json!({ "allow": reported }));
}

#[test]
fn the_command_that_a_block_names_is_allowed() {
    let repo = project("");
    repo.run(["hook", "install", "claude"]).exits(0);
    let agent = Agent::at_work(&repo);
    repo.write("cases/b", "bad");
    let reason = agent.stop().blocked("b");
    let command = reason.lines().map(str::trim).find(|line| line.starts_with("proofgate exec"));
    let allowed = repo.read_json(CLAUDE)["permissions"]["allow"].take();
    assert!(allowed.as_array().unwrap().contains(&json!(format!("Bash({})", command.unwrap()))));
}

#[test]
fn uninstalling_takes_the_rules_of_every_plan_and_leaves_the_persons() {
    let repo = project("");
    let own =
        json!({ "permissions": { "allow": ["Bash(proofgate exec *)"], "deny": ["Read(.env)"] } });
    repo.write(CLAUDE, format!("{own:#}"));
    repo.run(["hook", "install", "claude"]).exits(0);
    repo.edit("proofgate.toml", "./suite", "sh suite");
    repo.run(["hook", "install", "claude"]).exits(0).says("Bash(proofgate exec -c 'sh suite')");
    repo.run(["hook", "uninstall", "claude"]).exits(0);
    assert_eq!(repo.read(CLAUDE), format!("{own:#}"));
}

#[test]
fn rules_that_are_no_list_are_refused() {
    let repo = project("");
    repo.write(CLAUDE, r#"{ "permissions": { "allow": "all" } }"#).commit();
    assert_eq!(repo.json(["hook", "install", "claude"]).exits(2).problems(), ["invalid_settings"]);
    assert_eq!(repo.git(["status", "--porcelain"]), "");
}

#[test]
fn each_host_that_asks_for_trust_gets_a_word_on_it() {
    for host in HOSTS.into_iter().filter(|host| *host != "droid") {
        project("").run(["hook", "install", host]).exits(0).says("trust");
    }
}
