//! Turns a [`Confinement`] into Landlock's rules. What an older kernel does not know stays allowed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, path_beneath_rules,
};

use super::own_network;
use crate::os::{Confinement, Servers};

/// Devices that hold no data of the user's, by the start of their names.
const DEVICES: [&str; 12] = [
    "null", "zero", "full", "random", "urandom", "ptmx", "pts", "mqueue", "dri", "nvidia", "kfd",
    "kvm",
];

pub(super) fn kernel_refuses(connection: AccessNet) -> bool {
    strict().handle_access(connection).is_ok()
}

pub(super) fn kernel_refuses_unix_sockets() -> bool {
    strict().handle_access(AccessFs::ResolveUnix).is_ok()
}

fn strict() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

/// Tries it on a thread of its own, since a seccomp filter may refuse any of the calls.
pub(super) fn can_restrict() -> bool {
    let restrict_a_thread = || -> Result<bool, RulesetError> {
        // Without `Refer`, no file can be moved to another folder, and every compiler does that.
        let rules = Ruleset::default().handle_access(AccessFs::Refer)?.create()?;
        Ok(rules.restrict_self()?.ruleset == RulesetStatus::FullyEnforced)
    };
    matches!(std::thread::spawn(restrict_a_thread).join(), Ok(Ok(true)))
}

/// Restricts this thread and whatever it starts. `limits_ports` is for lack of a network namespace.
pub(super) fn restrict(confinement: &Confinement, limits_ports: bool) -> Result<(), RulesetError> {
    let Confinement { writable, unreadable, servers } = confinement;
    let mut files = AccessFs::from_write(ABI::V3);
    if !unreadable.is_empty() {
        files |= AccessFs::ReadFile;
    }
    // A stale pid file must not end the user's own server.
    let mut rules = Ruleset::default().handle_access(files)?.scope(Scope::Signal)?;
    if *servers != Servers::Any {
        rules = rules.handle_access(AccessFs::ResolveUnix)?.scope(Scope::AbstractUnixSocket)?;
    }
    let connect = AccessNet::ConnectTcp | AccessNet::ConnectSendUdp;
    if limits_ports {
        rules = rules.handle_access(connect)?;
    }

    let mut rules = rules.create()?.add_rules(path_beneath_rules(writable, files))?;
    rules = rules.add_rules(path_beneath_rules(devices(), AccessFs::WriteFile))?;
    if !unreadable.is_empty() {
        rules = rules.add_rules(path_beneath_rules(all_but(unreadable), AccessFs::ReadFile))?;
    }
    if let Servers::Own { socket_folders } = servers {
        rules = rules.add_rules(path_beneath_rules(socket_folders, AccessFs::ResolveUnix))?;
    }
    if limits_ports {
        for port in own_network::free_ports() {
            rules = rules.add_rule(NetPort::new(port, connect))?;
        }
    }
    rules.restrict_self().map(drop)
}

fn devices() -> Vec<PathBuf> {
    let is_harmless = |name: &str| DEVICES.iter().any(|start| name.starts_with(start));
    let entries = Path::new("/dev").read_dir().into_iter().flatten().flatten();
    let harmless = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_harmless));
    let mut devices: Vec<_> = harmless.map(|entry| entry.path()).collect();
    // A browser writes its id maps there. Root could also write the kernel's settings.
    if !nix::unistd::geteuid().is_root() {
        devices.push("/proc".into());
    }
    devices
}

/// Paths that cover the whole file system except `files`: all else in each folder above one of them.
fn all_but(files: &[PathBuf]) -> Vec<PathBuf> {
    let left_out: HashSet<&Path> = files.iter().flat_map(|file| file.ancestors()).collect();
    let entries = left_out.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    // A rule on a link would be a rule on what it leads to.
    let entries = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
    entries.map(|entry| entry.path()).filter(|path| !left_out.contains(&**path)).collect()
}
