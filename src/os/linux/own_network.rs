//! Keeps a command to the servers that it starts: by a network namespace or, failing that, by port.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::ops::RangeInclusive;

use nix::sched::CloneFlags;

use super::namespaces;

/// Gives this process a network that has only a loopback interface.
pub(super) fn enter() -> io::Result<()> {
    namespaces::enter_as_the_same_user(CloneFlags::CLONE_NEWNET)?;
    namespaces::raise_loopback()
}

/// The ports from which the kernel chooses for a server that asks for any.
pub(super) fn ports_given_out() -> RangeInclusive<u16> {
    let range = fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range").unwrap_or_default();
    let mut ends = range.split_whitespace().filter_map(|end| end.parse().ok());
    ends.next().zip(ends.next()).map_or(32768..=60999, |(first, last)| first..=last)
}

/// Those of [`ports_given_out`] on which no server of this machine listens now.
pub(super) fn free_ports() -> impl Iterator<Item = u16> {
    const LISTENING: &str = "0A";
    const BOUND_UDP: &str = "07";
    let mut taken: HashSet<u16> = HashSet::new();
    for table in ["tcp", "tcp6", "udp", "udp6"] {
        // A row is `0: 0100007F:1F90 00000000:0000 0A …`.
        for row in fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default().lines() {
            if let [_, local, _, LISTENING | BOUND_UDP, ..] =
                row.split_whitespace().collect::<Vec<_>>()[..]
                && let Some((_, port)) = local.rsplit_once(':')
            {
                taken.extend(u16::from_str_radix(port, 16));
            }
        }
    }
    ports_given_out().filter(move |port| !taken.contains(port))
}
