//! proofgate where the kernel refuses some calls.

use nix::libc;
use seccompiler::{SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompRule};

use super::*;
use crate::support::{Calls, refusing};

/// What Codex's default sandbox refuses, and `socket`, which it allows for Unix sockets alone.
fn socket_calls() -> Calls {
    use libc::*;
    #[rustfmt::skip]
    let calls = [
        SYS_socket, SYS_connect, SYS_accept, SYS_accept4, SYS_bind, SYS_listen, SYS_getpeername, SYS_getsockname,
        SYS_shutdown, SYS_sendto, SYS_sendmmsg, SYS_recvmmsg, SYS_getsockopt, SYS_setsockopt,
    ];
    calls.map(|call| (call, Vec::new())).into()
}

/// Subreapers, namespaces and inotify.
fn calls_that_macos_lacks() -> Calls {
    use libc::*;
    let option = |option: c_int| {
        let (size, value) = (SeccompCmpArgLen::Dword, option.try_into().unwrap());
        SeccompRule::new(vec![SeccompCondition::new(0, size, SeccompCmpOp::Eq, value).unwrap()])
            .unwrap()
    };
    let options = [PR_SET_CHILD_SUBREAPER, PR_SET_PDEATHSIG, PR_SET_DUMPABLE].map(option);
    let calls =
        [SYS_unshare, SYS_setns, SYS_mount, SYS_inotify_init1].map(|call| (call, Vec::new()));
    calls.into_iter().chain([(SYS_prctl, options.into())]).collect()
}

/// Has this test program run the tests whose names hold one of `names`, without what macOS lacks.
fn pass_with_what_macos_has(names: &[&str]) {
    refusing(calls_that_macos_lacks(), || {
        let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
        // It stops a supervisor, which only the signal at a parent's death can wake.
        tests.args(["--skip", "killing_proofgate_ends_everything"]);
        // With no subreaper its group is orphaned, so the kernel ends the child before any sweep.
        tests.args(["--skip", "a_stopped_child"]);
        let output = tests.args(names).output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{said}");
        for name in names {
            assert!(said.contains(&format!("test {name}")), "no test of {name} ran:\n{said}");
        }
    });
}

#[test]
fn without_a_subreaper_the_receipt_says_so() {
    refusing(calls_that_macos_lacks(), || {
        let repo = fixed_calc(&[]);
        repo.run(["run", "--base", "main"]).exits(0);
        assert_eq!(
            repo.read_json(&repo.receipts()[0])["predicate"]["containment"],
            "process_group"
        );
    });
}

#[test]
fn commands_are_bounded_with_what_macos_has() {
    pass_with_what_macos_has(&[
        "runner::containment",
        "runner::detached",
        "runner::interrupts",
        "runner::limits",
    ]);
}

#[test]
fn the_main_scenarios_pass_with_what_macos_has() {
    pass_with_what_macos_has(&[
        "copies::ignored",
        "copies::kept",
        "evidence::changed_tests",
        "evidence::exec",
        "gate::compare",
        "gate::red",
        "hook::agreement",
        "hook::rules",
        "probe::findings",
        "review::gates",
        "workflow::closeout",
    ]);
}

#[test]
fn a_claim_and_a_run_need_no_socket_call() {
    refusing(socket_calls(), || {
        let repo = fixed_calc(&[]);
        repo.run(RUN_TESTS).exits(0);
        verify_claim(&repo).exits(0);
        assert_eq!(repo.json(["run", "--base", "main"]).exits(0).verdict("suite"), "proved");
    });
}

#[test]
fn a_command_larger_than_the_socket_arrives_whole() {
    refusing(socket_calls(), || {
        let repo = Repo::new();
        let mut command = repo.command(["exec", "-c", "echo ${#LARGE_0} ${#LARGE_3}"]);
        command.envs((0..4).map(|index| (format!("LARGE_{index}"), "x".repeat(100_000))));
        repo.finish(&mut command).exits(0).says("100000 100000\n");
    });
}
