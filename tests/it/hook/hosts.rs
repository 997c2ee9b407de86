//! Each host's protocol.

use serde_json::json;

use super::{Agent, HOSTS, project, runs};

#[test]
fn each_host_goes_red_blocked_fixed_allowed() {
    for host in HOSTS {
        let repo = project("");
        let agent = Agent::new(&repo, host);
        agent.start().silent();
        agent.prompt("Change b").silent();
        assert_eq!(runs(&repo), 0, "{host}: taking the baseline runs no proof");

        repo.write("cases/b", "bad");
        agent.stop().blocked("1 test failed: b");
        repo.write("cases/b", "good, and better");
        agent.stop().silent();
        assert_eq!(runs(&repo), 3, "{host}: red, the baseline, green");
    }
}

#[test]
fn each_host_is_let_go_after_three_blocks() {
    for host in HOSTS {
        let repo = project("");
        let agent = Agent::new(&repo, host);
        agent.start().silent();
        repo.write("cases/b", "bad");
        super::assert_holds(&agent.insist(), "`suite` fails (1 test failed: b)");
    }
}

#[test]
fn the_reason_has_the_failure_the_output_and_the_command() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    repo.write("cases/b", "bad");
    let reason = agent.stop().blocked("").replace(repo.root().to_str().unwrap(), "[ROOT]");
    insta::assert_snapshot!(reason, @r"
    proofgate: the work is not done yet.

    `suite` fails [tests_failed]: 1 test failed: b
      │ 1..3
      │ ok - a
      │ not ok - b
      │ ok - c
      hint: fix the code so that these tests pass
      to reproduce, in [ROOT]:
        proofgate exec -c './suite'
      whole output: proofgate log suite --step positive

    Fix the cause without weakening a test, then finish again.
    ");
    // The run on the baseline came later, and must not have taken its place.
    repo.run(["log", "suite", "--step", "positive"]).exits(0).says("not ok - b");
}

#[test]
fn the_reason_stays_short_and_inert() {
    let nodes = (1..=9).map(|number| {
        format!(
            "[node.n{number}]\nevidence = 'e'\npositive = './noisy'\nnegative = 'test -e bad'\n"
        )
    });
    let repo = project(&nodes.collect::<String>());
    let noise = r"printf '\033[31m%0900d\007\n' $(seq 60); echo the-end; exit 1";
    repo.script("noisy", &format!("test -e bad || exec echo fine\n{noise}")).commit();
    let agent = Agent::at_work(&repo);
    repo.write("bad", "");
    let reason = agent.stop().blocked("Also failing: n4, n5, n6, n7, n8, n9");
    assert_eq!(reason.matches("the-end").count(), 3);
    assert!(reason.len() < 6000 && !reason.contains(['\x1b', '\x07']), "{reason}");
}

#[test]
fn cursor_running_claudes_hook_too_gets_its_own_dialect_and_three_blocks() {
    let repo = project("");
    let agent = Agent::new(&repo, "cursor");
    agent.start().silent();
    repo.write("cases/b", "bad");
    let through_claude = || agent.read(agent.call("claude", agent.stop_payload().to_string()));
    for _ in 0..3 {
        through_claude().blocked("b");
        agent.stop().blocked("b");
    }
    through_claude().unverified("after 3 blocks");
    agent.stop().unverified("after 3 blocks");
}

#[test]
fn vs_code_gets_the_block_where_it_looks_for_it() {
    let repo = project("");
    let agent = Agent::new(&repo, "gemini");
    repo.write("cases/b", "bad");
    let payload = agent.payload("Stop", json!({ "stop_hook_active": false }));
    let reply = agent.call("copilot", payload.to_string()).exits(0).value();
    assert_eq!(reply["hookSpecificOutput"]["decision"], "block");
    assert_eq!(reply["hookSpecificOutput"]["reason"], reply["reason"]);
}

#[test]
fn other_events_and_aborted_turns_are_left_alone() {
    let repo = project("");
    repo.write("cases/b", "bad");
    let (claude, cursor) = (Agent::new(&repo, "claude"), Agent::new(&repo, "cursor"));
    claude.send(&claude.payload("PreToolUse", json!({ "tool_name": "Bash" }))).silent();
    cursor.send(&cursor.payload("stop", json!({ "status": "aborted" }))).silent();
    assert!(!repo.path(".proofgate").exists());
}

#[test]
fn text_cut_within_a_surrogate_pair_does_not_switch_the_gate_off() {
    let repo = project("");
    let agent = Agent::new(&repo, "gemini");
    repo.write("cases/b", "bad");
    let payload = agent.stop_payload().to_string();
    let payload = payload.replace("\"Done\"", r#""\ud83d""#).replace("\"Go\"", r#""\ud83d""#);
    agent.read(agent.call("gemini", format!("\u{feff}{payload}"))).blocked("b");
}

#[test]
fn json_gives_one_object_in_no_dialect() {
    let repo = project("");
    let agent = Agent::at_work(&repo);
    let stop = || {
        let command = repo.command(["hook", "run", "claude", "--json"]);
        repo.feed(command, agent.stop_payload().to_string()).exits(0).value()
    };
    let allowed = stop();
    assert_eq!((&allowed["ok"], &allowed["decision"]), (&json!(true), &json!("allow")));
    repo.write("cases/b", "bad");
    let blocked = stop();
    assert_eq!((&blocked["ok"], &blocked["decision"]), (&json!(false), &json!("block")));
}

#[test]
fn a_tool_event_of_copilot_is_none_of_the_hooks_business() {
    let repo = project("");
    let agent = Agent::new(&repo, "copilot");
    agent.send(&agent.payload("", json!({ "toolName": "bash", "toolArgs": "{}" }))).silent();
}
