//! A kernel that refuses some calls, as a container or a sandbox does.

use std::collections::BTreeMap;

use nix::libc;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter, SeccompRule};

/// A call is refused if one of its rules matches, or if it has none.
pub type Calls = BTreeMap<i64, Vec<SeccompRule>>;

/// Runs `test` in a thread whose calls, and those of all that it starts, fail with `EPERM`.
pub fn refusing(calls: Calls, test: impl FnOnce() + Send) {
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

pub fn without_landlock(test: impl FnOnce() + Send) {
    refusing([(libc::SYS_landlock_create_ruleset, Vec::new())].into(), test);
}

pub fn without_namespaces(test: impl FnOnce() + Send) {
    refusing([(libc::SYS_unshare, Vec::new())].into(), test);
}
