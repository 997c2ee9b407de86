//! proofgate where the kernel refuses some calls.

use std::collections::BTreeMap;

use nix::libc;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter, SeccompRule};

use super::*;

/// A call is refused if one of its rules matches, or if it has none.
type Calls = BTreeMap<i64, Vec<SeccompRule>>;

/// Runs `test` in a thread whose calls, and those of all that it starts, fail with `EPERM`.
fn refusing(calls: Calls, test: impl FnOnce() + Send) {
    let refusal = SeccompAction::Errno(libc::EPERM.cast_unsigned());
    let machine = std::env::consts::ARCH.try_into().unwrap();
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, refusal, machine).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
            test();
        });
    });
}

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
