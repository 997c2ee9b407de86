//! `hook install` and `hook uninstall`.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{Agent, HOSTS, assert_holds, project};
use crate::support::Repo;

const CLAUDE: &str = ".claude/settings.json";

fn hook(repo: &Repo, action: &str, host: &str) -> Value {
    repo.json(["hook", action, host]).exits(0).value()["files"].take()
}

/// The handler of the stop event, as the host finds it.
fn stop_handler(repo: &Repo, host: &str) -> Value {
    let (file, pointer) = match host {
        "claude" => (CLAUDE, "/hooks/Stop/0/hooks/0"),
        "codex" => (".codex/hooks.json", "/hooks/Stop/0/hooks/0"),
        "gemini" => (".gemini/settings.json", "/hooks/AfterAgent/0/hooks/0"),
        "droid" => (".factory/settings.json", "/hooks/Stop/0/hooks/0"),
        "cursor" => (".cursor/hooks.json", "/hooks/stop/0"),
        _ => (".github/hooks/proofgate.json", "/hooks/agentStop/0"),
    };
    repo.read_json(file).pointer(pointer).unwrap().clone()
}

#[test]
fn each_host_gets_a_command_that_blocks_and_a_timeout_above_the_budget() {
    for host in HOSTS {
        let repo = project("hook.budget = '20m'");
        hook(&repo, "install", host);
        let handler = stop_handler(&repo, host);
        let (command, timeout, expected) = match host {
            "copilot" => ("bash", "timeoutSec", 1260),
            "gemini" => ("command", "timeout", 1_260_000),
            _ => ("command", "timeout", 1260),
        };
        assert_eq!(handler[timeout], expected, "{host}");

        repo.write("cases/b", "bad");
        let (agent, mut shell) = (Agent::new(&repo, host), repo.program("sh"));
        shell.args(["-c", handler[command].as_str().unwrap()]);
        agent.read(repo.feed(shell, agent.stop_payload().to_string())).blocked("b");
    }
}

#[test]
fn installing_twice_changes_nothing_and_uninstalling_leaves_nothing() {
    for host in HOSTS {
        let repo = project("");
        for (action, expected) in [
            ("install", "created"),
            ("install", "unchanged"),
            ("uninstall", "removed"),
            ("uninstall", "unchanged"),
        ] {
            let files = hook(&repo, action, host);
            assert_eq!([&files[0]["action"], &files[1]["action"]], [expected; 2], "{host}");
        }
        assert_eq!(repo.git(["clean", "-ndx"]), "", "{host}");
    }
}

#[test]
fn a_flat_file_as_it_is_written() {
    let repo = project("");
    insta::assert_snapshot!(repo.run(["hook", "install", "cursor"]), @r"
    exit: 0
    --- stdout
    created    .cursor/hooks.json
    created    AGENTS.md
    hint: open the root in Cursor as a trusted workspace
    hint: approve each `proofgate exec` when asked: a rule for all of them would allow any command
    ");
    let short =
        json!([{ "type": "command", "command": "proofgate hook run cursor", "timeout": 120 }]);
    let stop = json!([{
        "type": "command", "command": "proofgate hook run cursor", "timeout": 360, "loop_limit": null,
    }]);
    let hooks = json!({ "sessionStart": short, "beforeSubmitPrompt": short, "stop": stop });
    assert_eq!(
        repo.read(".cursor/hooks.json"),
        format!("{:#}\n", json!({ "version": 1, "hooks": hooks }))
    );
}

#[test]
fn all_else_comes_back_byte_for_byte() {
    let settings = "{\n\t// mine\n\t\"model\":   \"caf\\u00e9\",\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t\
                    { \"hooks\": [{ \"type\": \"command\", \"command\": \"say 'hook run claude'\" }] }\n\
                    \t\t]\n\t},\n\t\"limit\": 1.50\n}";
    let plain = "{\n    \"model\": \"m\"\n}\n";
    for (settings, notes) in [
        (settings.to_owned(), "# Notes\n"),
        (format!("\u{feff}{}", settings.replace('\n', "\r\n")), "\u{feff}# Notes\r\n\r\n"),
        (plain.to_owned(), "no newline"),
    ] {
        let repo = project("");
        repo.write(CLAUDE, &settings).write("CLAUDE.md", notes);
        hook(&repo, "install", "claude");
        let installed = repo.read(CLAUDE);
        assert_eq!(installed.matches("proofgate hook run claude").count(), 6);
        settings.lines().for_each(|line| assert_holds(&installed, line));
        assert!(repo.read("CLAUDE.md").starts_with(notes));
        hook(&repo, "uninstall", "claude");
        assert_eq!((repo.read(CLAUDE), repo.read("CLAUDE.md").as_str()), (settings, notes));
    }
}

#[test]
fn an_edited_entry_keeps_its_edits_and_its_neighbours() {
    let repo = project("hook.budget = '1h'");
    let own = json!({ "type": "command", "command": "'/opt/my tools/proofgate' hook run claude" });
    let other = json!({ "type": "command", "command": "notify" });
    repo.write(CLAUDE, json!({ "hooks": { "Stop": [{ "hooks": [own, other] }] } }).to_string());
    hook(&repo, "install", "claude");
    let handler = stop_handler(&repo, "claude");
    assert_eq!((&handler["command"], &handler["timeout"]), (&own["command"], &json!(3660)));
    hook(&repo, "uninstall", "claude");
    assert_eq!(repo.read_json(CLAUDE), json!({ "hooks": { "Stop": [{ "hooks": [other] }] } }));
}

#[test]
fn hosts_share_an_instruction_file() {
    let repo = project("");
    repo.write("AGENTS.md", "# Notes\n");
    symlink("AGENTS.md", repo.path("CLAUDE.md")).unwrap();
    let hosts = ["codex", "claude", "cursor"];
    hosts.iter().for_each(|host| drop(hook(&repo, "install", host)));
    repo.write("AGENTS.md", repo.read("AGENTS.md") + "\nMore.\n");
    for host in hosts {
        assert_eq!(repo.read("AGENTS.md").matches("When you stop").count(), 1);
        hook(&repo, "uninstall", host);
    }
    assert_eq!(repo.read("AGENTS.md"), "# Notes\n\nMore.\n");
    assert!(repo.path("CLAUDE.md").is_symlink());
}

#[test]
fn a_file_that_cannot_be_merged_is_refused_and_nothing_is_written() {
    let deep = "[".repeat(100_000);
    let cases: [(&str, &[u8]); 8] = [
        (CLAUDE, b"{ \"hooks\": "),
        (CLAUDE, b"[]"),
        (CLAUDE, b"{ \"hooks\": [] }"),
        (CLAUDE, b"{ \"hooks\": { \"Stop\": {} } }"),
        (CLAUDE, b"{ \"hooks\": {}, \"hooks\": {} }"),
        (CLAUDE, deep.as_bytes()),
        ("CLAUDE.md", b"\xff\xfea\0"),
        ("CLAUDE.md", b"<!-- proofgate:begin claude -->\nmy own text"),
    ];
    for (file, content) in cases {
        let repo = project("");
        repo.write(file, content).commit();
        assert_eq!(
            repo.json(["hook", "install", "claude"]).exits(2).problems(),
            ["invalid_settings"]
        );
        assert_eq!(repo.git(["status", "--porcelain"]), "");
    }
}

#[test]
fn a_link_out_of_the_project_is_not_followed() {
    let repo = project("");
    symlink("../tmp", repo.path(".claude")).unwrap();
    repo.run(["hook", "install", "claude"]).exits(2).says("leads out of the project");
    assert!(!repo.path("../tmp/settings.json").exists());
}

#[test]
fn gemini_is_not_blocked_where_proofgate_is_missing() {
    let repo = Repo::new();
    let installed =
        repo.finish(repo.command(["--json", "hook", "install", "gemini"]).env("PATH", "/none"));
    assert_eq!(installed.exits(0).warnings(), ["no_plan", "launch_failed"]);
    let handler = stop_handler(&repo, "gemini");
    let mut shell = repo.program("/bin/sh");
    repo.finish(shell.env("PATH", "/none").args(["-c", handler["command"].as_str().unwrap()]))
        .exits(1);
}

#[test]
fn agents_md_is_not_hidden_behind_a_new_claude_md() {
    let repo = project("");
    hook(&repo, "install", "claude");
    repo.write("AGENTS.md", "# Notes\n");
    for _ in 0..2 {
        hook(&repo, "install", "claude");
        assert!(!repo.path("CLAUDE.md").exists());
        assert_eq!(repo.read("AGENTS.md").matches("proofgate verify-evidence").count(), 1);
    }
    // Once the project has a CLAUDE.md of its own, that is the one that is read.
    repo.write("CLAUDE.md", "# Mine\n");
    hook(&repo, "install", "claude");
    assert_holds(&repo.read("CLAUDE.md"), "When you stop");
    assert_eq!(repo.read("AGENTS.md"), "# Notes\n");
}

#[test]
fn droids_hook_goes_into_the_file_that_droid_reads() {
    let repo = project("");
    hook(&repo, "install", "droid");
    let own = "{\n  \"PreToolUse\": []\n}\n";
    repo.write(".factory/hooks.json", own);
    hook(&repo, "install", "droid");
    let handler = &repo.read_json(".factory/hooks.json")["Stop"][0]["hooks"][0];
    assert_eq!(handler["command"], "proofgate hook run droid");
    assert!(!repo.path(".factory/settings.json").exists());
    hook(&repo, "uninstall", "droid");
    assert_eq!(repo.read(".factory/hooks.json"), own);
}

#[test]
fn an_earlier_install_gains_the_events_that_it_lacks() {
    let (earlier, fresh) = (project(""), project(""));
    hook(&fresh, "install", "claude");
    let mut settings = fresh.read_json(CLAUDE);
    for event in ["SubagentStart", "SubagentStop", "SessionEnd"] {
        settings["hooks"].as_object_mut().unwrap().remove(event).unwrap();
    }
    earlier.write(CLAUDE, format!("{settings:#}"));
    assert_eq!(hook(&earlier, "install", "claude")[0]["action"], "updated");
    assert_eq!(earlier.read_json(CLAUDE), fresh.read_json(CLAUDE));
}
