//! The output cap, the timeout and the bound on memory.

use super::*;

#[test]
fn the_cap_is_exact() {
    // Around the size of a pipe and of a frame, and on both streams together.
    for limit in [2, 65_536, 200_001] {
        for (size, verdict) in [(limit, "proved"), (limit + 1, "unavailable output_overflow")] {
            let script = format!("printf x >&2; head -c {} /dev/zero | tr '\\0' x", size - 1);
            let repo = repo_running(&script, &format!("output_limit = {limit}"));
            assert_eq!(repo.json(["run"]).verdict("it"), verdict, "{size} of {limit}");
            assert_eq!(log(&repo), "x".repeat(limit));
        }
    }
}

#[test]
fn a_byte_too_many_after_exit_0_overflows() {
    let child = "trap 'printf 5; exit' TERM; echo $$ >> ../pids; sleep 300 & wait";
    for (limit, verdict) in [(5, "proved"), (4, "unavailable output_overflow")] {
        let keys = format!("output_limit = {limit}");
        let repo = repo_running("printf 1234; sh ../child & lingering 1", &keys);
        assert_eq!(repo.write("../child", child).json(["run"]).verdict("it"), verdict);
    }
}

#[test]
fn an_endless_flood_is_ended() {
    let repo = repo_running("../linger & lingering 1; yes", "output_limit = '1MiB'");
    assert_eq!(repo.json(["run"]).exits(3).verdict("it"), "unavailable output_overflow");
    assert_all_dead(&repo, 1);
}

#[test]
fn overflow_is_reported_ahead_of_a_later_error() {
    let script = "trap 'kill -KILL $PPID' TERM; echo too long; ../linger & wait";
    let repo = repo_running(script, "output_limit = 4");
    assert_eq!(repo.json(["run"]).exits(3).verdict("it"), "unavailable output_overflow");
}

#[test]
fn a_timeout_stands_however_the_command_takes_it() {
    for script in [
        "../linger",
        "trap 'echo done; exit 0' TERM; ../linger & wait",
        "exec > /dev/null 2>&1; ../linger",
        "echo $$ >> ../pids; kill -STOP $$",
        "../linger & while :; do echo busy; sleep 0.001; done",
    ] {
        let repo = repo_running(script, "timeout = '0.3s'");
        assert_eq!(repo.json(["run"]).exits(3).verdict("it"), "unavailable timeout", "{script}");
        assert!(recorded(&repo).into_iter().all(is_dead), "{script}");
    }
}

#[test]
fn a_negative_that_exits_1_at_its_timeout_does_not_hold() {
    let repo = repo_running("echo done", "timeout = '2s'");
    repo.edit("proofgate.toml", "test -e failure", r#"trap "exit 1" TERM; ../linger & wait $!"#)
        .commit();
    assert_eq!(repo.json(["run"]).exits(3).verdict("it"), "unavailable timeout");
}

#[test]
fn the_next_command_is_untouched_by_a_timeout() {
    let repo = repo_running("while :; do echo stale; sleep 0.001; done", "timeout = '0.2s'");
    repo.write("proofgate.toml", repo.read("proofgate.toml") + &node("next", ""));
    let outcome = repo.write("../next.sh", "echo fresh").json(["run"]).exits(3);
    assert_eq!(outcome.verdict("next"), "proved");
    assert_eq!(outcome.node("next")["commands"][0]["output"]["result"], "fresh\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_flood_does_not_stay_in_memory() {
    const FLOOD: usize = 40 << 20;
    let script = format!(
        "parent=$(sed -n 's/^PPid:[[:space:]]*//p' /proc/$PPID/status)
         peaks() {{ grep -h VmHWM /proc/$PPID/status /proc/$parent/status > ../$1; }}
         peaks before; head -c {FLOOD} /dev/zero; peaks after"
    );
    let repo = repo_running(&script, "tests = true");
    assert_eq!(repo.json(["run"]).node("it")["commands"][0]["output"]["bytes"], FLOOD);
    let bytes = |file| -> usize {
        let peaks = repo.read(file);
        peaks.split_whitespace().filter_map(|word| word.parse::<usize>().ok()).sum::<usize>() << 10
    };
    let (before, after) = (bytes("../before"), bytes("../after"));
    assert!(before > 0 && after < before + FLOOD / 4, "{before} to {after}");
}
