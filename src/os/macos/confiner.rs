//! Confines a command with `sandbox-exec`, which needs no privilege.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::sandbox_profile::{SandboxProfile, ports_with_a_server};
use crate::os::{Confinement, Servers};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

pub(crate) struct Confiner;

impl Confiner {
    /// What a system needs to have one.
    pub(crate) const NEEDS: &str = "`sandbox-exec`, which does not work inside another sandbox";

    /// Tries a profile with every kind of rule, since Apple promises nothing about their language.
    pub(crate) fn find() -> Option<Self> {
        let folder = || vec!["/private/tmp".into()];
        let confinement = Confinement {
            writable: folder(),
            unreadable: vec!["/private/etc/hosts".into()],
            servers: Servers::Own { socket_folders: folder() },
        };
        let profile = SandboxProfile::new(&confinement, &[1].into());
        let mut trial = Command::new(SANDBOX_EXEC);
        trial.args(["-p", &profile.text]).args(profile.definitions()).args(["--", "/usr/bin/true"]);
        trial.output().is_ok_and(|output| output.status.success()).then_some(Self)
    }

    /// The command line that runs `argv` within `confinement`. `folder` lasts until it has started.
    pub(crate) fn wrap(
        &self,
        confinement: &Confinement,
        argv: Vec<OsString>,
        folder: &Path,
    ) -> io::Result<Vec<OsString>> {
        let taken_ports = match confinement.servers {
            Servers::Any => BTreeSet::new(),
            Servers::Own { .. } => taken_ports(),
        };
        let (profile, file) =
            (SandboxProfile::new(confinement, &taken_ports), folder.join("confinement"));
        fs::write(&file, &profile.text)?;
        let start = [SANDBOX_EXEC.into(), "-f".into(), file.into()].into_iter();
        Ok(start.chain(profile.definitions()).chain(["--".into()]).chain(argv).collect())
    }

    /// Whether `files` can be made unreadable. A profile holds 64 KiB of paths, and the other rules need some.
    pub(crate) fn can_refuse_reading(&self, _folder: &Path, files: &[PathBuf]) -> bool {
        files.iter().map(|file| file.as_os_str().len()).sum::<usize>() <= 32 << 10
    }

    /// What a command can still connect to under [`Servers::Own`].
    pub(crate) fn still_reachable(&self) -> Option<String> {
        // Every Mac has some port taken, if only by Bonjour, so an empty list is one that was withheld.
        let servers = match taken_ports().is_empty() {
            true => "any server of this machine",
            false => "servers of this machine that start meanwhile",
        };
        Some(format!("{servers}, and macOS's own services"))
    }

    /// No stage of proofgate's is needed here.
    pub(crate) fn serve(_role: &str) -> Option<io::Result<()>> {
        None
    }
}

fn taken_ports() -> BTreeSet<u16> {
    let listed = Command::new("/usr/sbin/netstat").arg("-an").output();
    ports_with_a_server(&String::from_utf8_lossy(&listed.map(|it| it.stdout).unwrap_or_default()))
}
