//! The system calls behind isolation. Each error says which step the kernel refused.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::libc;
use nix::mount::{MsFlags, mount, umount};
use nix::sched::{CloneFlags, unshare};
use nix::sys::socket::{AddressFamily, SockFlag, SockProtocol, SockType, socket};
use nix::unistd::{getegid, geteuid};

use crate::os::During;

const NONE: Option<&str> = None;
const INERT: MsFlags = MsFlags::MS_NOSUID.union(MsFlags::MS_NODEV).union(MsFlags::MS_NOEXEC);

/// Follows a file or a folder, should it be moved.
#[derive(Debug)]
pub(crate) struct PathHandle(File);

impl PathHandle {
    /// Opens anything, a FIFO or an unreadable file too, without touching it.
    pub(crate) fn open(path: &Path) -> Option<Self> {
        File::options().read(true).custom_flags(libc::O_PATH).open(path).ok().map(Self)
    }

    /// A link to where it is now.
    pub(crate) fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }
}

/// Enters namespaces with only a loopback interface, in which each of `hidden` is empty.
pub(crate) fn isolate(hidden: impl Iterator<Item = PathBuf>) -> Result<Ids, String> {
    close_inherited_files()?;
    let ids = enter()?;
    cover(hidden)?;
    raise_loopback().during("bring the loopback interface up")?;
    Ok(ids)
}

/// A socket or a key that proofgate's caller left open would be a way around the namespaces.
fn close_inherited_files() -> Result<(), String> {
    let entries = fs::read_dir("/proc/self/fd").during("list the open files")?;
    let open: Vec<RawFd> =
        entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > libc::STDERR_FILENO) {
        let _the_listing_is_closed_already = nix::unistd::close(descriptor);
    }
    Ok(())
}

/// The id maps under which a command is the user that it would be without isolation.
pub(crate) struct Ids {
    users: String,
    groups: String,
}

impl Ids {
    /// Once init has mounted /proc, it is the keeper's too.
    pub(crate) fn give_to_init(&self) -> Result<(), String> {
        self.write("/proc/1")
    }

    fn write(&self, process: &str) -> Result<(), String> {
        fs::write(format!("{process}/uid_map"), &self.users).during("map the user id")?;
        fs::write(format!("{process}/gid_map"), &self.groups).during("map the group id")
    }
}

/// Enters new mount, network and IPC namespaces, with a new process table for the next child.
fn enter() -> Result<Ids, String> {
    let (user, group) = (geteuid(), getegid());
    let all = CloneFlags::CLONE_NEWNS
        | CloneFlags::CLONE_NEWNET
        | CloneFlags::CLONE_NEWIPC
        | CloneFlags::CLONE_NEWPID;
    // Root keeps every id, or it would lose the files of other users, such as a CI job's checkout.
    let ids = if user.is_root() && unshare(all).is_ok() {
        // From its own user namespace root has no say over this network, so low ports are opened to all.
        let _read_only_in_containers =
            fs::write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
        Ids { users: unchanged("uid_map")?, groups: unchanged("gid_map")? }
    } else {
        unshare(all | CloneFlags::CLONE_NEWUSER).during("create the namespaces")?;
        fs::write("/proc/self/setgroups", "deny").during("give up changing groups")?;
        // Only root keeps its capabilities when it starts a program, and init needs them.
        Ids { users: format!("0 {user} 1"), groups: format!("0 {group} 1") }.write("/proc/self")?;
        Ids { users: format!("{user} 0 1"), groups: format!("{group} 0 1") }
    };
    // No mount may spread to the machine.
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE)
        .during("make the mounts private")?;
    Ok(ids)
}

/// Enters new namespaces of these `kinds`, with a user namespace if that is what allows it.
pub(super) fn enter_as_the_same_user(kinds: CloneFlags) -> io::Result<()> {
    let (user, group) = (geteuid(), getegid());
    // In a user namespace, root would lose its access to the files of other users.
    if user.is_root() {
        return Ok(unshare(kinds)?);
    }
    unshare(kinds | CloneFlags::CLONE_NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// A map that passes on every id of this process's own map as it is.
fn unchanged(map: &str) -> Result<String, String> {
    let own = fs::read_to_string(format!("/proc/self/{map}")).during("read the id map")?;
    let range = |line: &str| {
        let mut fields = line.split_whitespace();
        let (first, count) = (fields.next()?, fields.last()?);
        Some(format!("{first} {first} {count}\n"))
    };
    Ok(own.lines().filter_map(range).collect())
}

/// Mounts an empty, read-only file or folder over each of `places`.
fn cover(places: impl Iterator<Item = PathBuf>) -> Result<(), String> {
    // The covers are made over /proc, the one folder that is sure to exist and to hold no place.
    let (workshop, file, folder) = ("/proc", Path::new("/proc/file"), Path::new("/proc/folder"));
    let make = || {
        mount(Some("tmpfs"), workshop, Some("tmpfs"), INERT, NONE)?;
        File::create(file)?;
        fs::create_dir(folder)?;
        let read_only = INERT | MsFlags::MS_REMOUNT | MsFlags::MS_RDONLY;
        io::Result::Ok(mount(NONE, workshop, NONE, read_only, NONE)?)
    };
    make().during("make the covers")?;
    for place in places {
        let cover = if place.is_dir() { folder } else { file };
        mount(Some(cover), &place, NONE, MsFlags::MS_BIND, NONE)
            .during(&format!("hide {}", place.display()))?;
    }
    umount(workshop).during("put the covers' source away")
}

/// Asks by netlink, as the ioctl for it has no safe wrapper.
pub(super) fn raise_loopback() -> io::Result<()> {
    const LOOPBACK_INDEX: u32 = 1;
    let up = libc::IFF_UP.to_ne_bytes();
    let request = [
        // nlmsghdr: length, type, flags, and no sequence number or sender
        &32_u32.to_ne_bytes()[..],
        &libc::RTM_NEWLINK.to_ne_bytes(),
        &((libc::NLM_F_REQUEST | libc::NLM_F_ACK) as u16).to_ne_bytes(),
        &[0; 8],
        // ifinfomsg: any family and type, the interface, its flags, and which of them to change
        &[0; 4],
        &LOOPBACK_INDEX.to_ne_bytes(),
        &up,
        &up,
    ];
    let (family, route) = (AddressFamily::Netlink, SockProtocol::NetlinkRoute);
    let mut kernel = File::from(socket(family, SockType::Raw, SockFlag::SOCK_CLOEXEC, route)?);
    kernel.write_all(&request.concat())?;
    // The answer is a header and a negated errno.
    let mut answer = [0; 20];
    kernel.read_exact(&mut answer)?;
    let [.., a, b, c, d] = answer;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}

/// Init's part: shows the new process table, then gives up all power over the namespaces.
pub(crate) fn seal_namespaces() -> Result<(), String> {
    mount(Some("proc"), "/proc", Some("proc"), INERT, NONE).during("mount /proc")?;
    unshare(CloneFlags::CLONE_NEWUSER).during("create a user namespace")
}
