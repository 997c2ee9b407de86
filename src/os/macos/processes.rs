//! Processes, through libproc and `sysctl`. The calls follow XNU's `bsd/kern/proc_info.c` and `kern_sysctl.c`.
//!
//! The crates that wrap them need Apple's SDK to build, and a sandbox cannot start the setuid `ps`.

#![allow(unsafe_code, reason = "calls that only fill a buffer of ours")]

use std::io;
use std::mem::MaybeUninit;
use std::path::PathBuf;
use std::ptr;

use nix::libc::{self, c_int};
use nix::sys::signal::Signal;
use nix::unistd::{Pid, getsid};

use crate::os::Process;

/// macOS gives every orphan to launchd.
pub(crate) fn adopt_orphans() -> bool {
    false
}

/// macOS has no such setting.
pub(crate) fn keep_memory_private() {}

/// macOS has no such setting. A supervisor that is not stopped still sees its lifeline close.
pub(crate) fn signal_at_parents_death(_signal: Signal) {}

pub(crate) fn own_executable() -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// Only [`processes`] can tell.
pub(crate) fn children() -> Option<Vec<Pid>> {
    None
}

/// This user's living processes. Empty where a sandbox refuses the list.
pub(crate) fn processes() -> Vec<Process> {
    // Pids end at 99,999, so this holds them all.
    let mut pids: Vec<libc::pid_t> = vec![0; 100_000];
    let bytes = size_of_val(pids.as_slice()) as c_int;
    // SAFETY: it writes at most `bytes` bytes, which `pids` has.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), bytes) };
    pids.truncate(usize::try_from(count).unwrap_or(0));
    pids.into_iter().filter(|pid| *pid > 0).map(Pid::from_raw).filter_map(describe).collect()
}

fn describe(pid: Pid) -> Option<Process> {
    let mut info = MaybeUninit::<libc::proc_bsdinfo>::zeroed();
    let bytes = size_of_val(&info) as c_int;
    // SAFETY: it writes at most `bytes` bytes, and any bytes make a valid `proc_bsdinfo`.
    let (written, info) = unsafe {
        let buffer = info.as_mut_ptr().cast();
        let written = libc::proc_pidinfo(pid.as_raw(), libc::PROC_PIDTBSDINFO, 0, buffer, bytes);
        (written, info.assume_init())
    };
    if written != bytes {
        return None;
    }
    Some(Process {
        pid,
        parent: Pid::from_raw(info.pbi_ppid.cast_signed()),
        session: getsid(Some(pid)).ok()?,
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        is_dead: info.pbi_status == libc::SZOMB,
    })
}

/// A process's arguments and then its variables, each with a zero byte after it.
///
/// System Integrity Protection withholds the variables of a restricted program.
pub(crate) fn environment_of(process: Pid) -> Vec<u8> {
    // The kernel refuses a buffer larger than its limit for arguments and variables together.
    // SAFETY: it takes no pointer.
    let limit = unsafe { libc::sysconf(libc::_SC_ARG_MAX) };
    let mut strings = vec![0_u8; usize::try_from(limit).unwrap_or(0)];
    let mut length = strings.len();
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, process.as_raw()];
    // SAFETY: `name` has three parts. It writes at most `length` bytes, and sets nothing.
    let status = unsafe {
        let buffer = strings.as_mut_ptr().cast();
        libc::sysctl(name.as_mut_ptr(), 3, buffer, &raw mut length, ptr::null_mut(), 0)
    };
    strings.truncate(if status == 0 { length } else { 0 });
    strings
}
