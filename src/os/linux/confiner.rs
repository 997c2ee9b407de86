//! Confines a command with Landlock, which needs no privilege and no namespace.
//!
//! This binary starts first, restricts itself and then becomes the command.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use landlock::AccessNet;

use super::landlock_rules::{self, kernel_refuses, kernel_refuses_unix_sockets};
use super::own_network;
use crate::os::{Confinement, Servers, own_executable};

const CONFINE: &str = "__confine";
const TRY_NAMESPACE: &str = "__try-network";

pub(crate) struct Confiner {
    /// Whether a command can get a network of its own, once that has been tried.
    has_namespaces: OnceLock<bool>,
}

/// What the first stage reads from its file: records of one letter, a path and a zero byte.
#[derive(Default)]
struct Orders {
    confinement: Confinement,
    wants_namespace: bool,
}

impl Confiner {
    /// What a system needs to have one.
    pub(crate) const NEEDS: &str = "Linux 5.19 with Landlock turned on";

    pub(crate) fn find() -> Option<Self> {
        landlock_rules::can_restrict().then(|| Self { has_namespaces: OnceLock::new() })
    }

    /// The command line that runs `argv` within `confinement`. `folder` lasts until it has started.
    pub(crate) fn wrap(
        &self,
        confinement: &Confinement,
        argv: Vec<OsString>,
        folder: &Path,
    ) -> io::Result<Vec<OsString>> {
        let wants_namespace = confinement.servers != Servers::Any && self.has_namespaces();
        let file = folder.join("confinement");
        fs::write(&file, Orders { confinement: confinement.clone(), wants_namespace }.to_bytes())?;
        Ok([own_executable()?.into(), CONFINE.into(), file.into()]
            .into_iter()
            .chain(argv)
            .collect())
    }

    /// Whether files in `folder` can be made unreadable. Landlock only allows, so all else must be listed.
    pub(crate) fn can_refuse_reading(&self, folder: &Path, _files: &[PathBuf]) -> bool {
        folder.ancestors().all(|folder| folder.read_dir().is_ok())
    }

    /// What a command can still connect to under [`Servers::Own`].
    pub(crate) fn still_reachable(&self) -> Option<String> {
        let mut reachable = Vec::new();
        if !self.has_namespaces() {
            let ports = own_network::ports_given_out();
            let some_ports = format!("ports {} to {} of other hosts", ports.start(), ports.end());
            match (kernel_refuses(AccessNet::ConnectTcp), kernel_refuses(AccessNet::ConnectSendUdp))
            {
                (true, true) => reachable.push(some_ports),
                (true, false) => reachable.extend([some_ports, "any UDP server".to_owned()]),
                (false, _) => reachable.push("the whole network".to_owned()),
            }
        }
        if !kernel_refuses_unix_sockets() {
            reachable.push("Unix sockets such as Docker's".to_owned());
        }
        (!reachable.is_empty()).then(|| reachable.join(", and "))
    }

    fn has_namespaces(&self) -> bool {
        *self.has_namespaces.get_or_init(|| {
            let trial =
                |program| Command::new(program).arg(TRY_NAMESPACE).stdin(Stdio::null()).output();
            own_executable().and_then(trial).is_ok_and(|ended| ended.status.success())
        })
    }

    /// Runs this process as the first stage of a confined command, if `role` says so.
    pub(crate) fn serve(role: &str) -> Option<io::Result<()>> {
        match role {
            TRY_NAMESPACE => Some(own_network::enter()),
            CONFINE => Some(become_the_command()),
            _ => None,
        }
    }
}

fn become_the_command() -> io::Result<()> {
    let mut arguments = std::env::args_os().skip(2);
    let (file, program) = arguments.next().zip(arguments.next()).ok_or(io::ErrorKind::NotFound)?;
    let Orders { confinement, wants_namespace } = Orders::from_bytes(&fs::read(file)?);
    let cannot = |error: &dyn std::fmt::Display| {
        io::Error::other(format!("cannot confine the command: {error}"))
    };
    if wants_namespace {
        own_network::enter().map_err(|error| cannot(&error))?;
    }
    let limits_ports = confinement.servers != Servers::Any && !wants_namespace;
    landlock_rules::restrict(&confinement, limits_ports).map_err(|error| cannot(&error))?;
    let error = Command::new(&program).args(arguments).exec();
    Err(io::Error::other(format!("{}: {error}", program.display())))
}

impl Orders {
    fn to_bytes(&self) -> Vec<u8> {
        let Confinement { writable, unreadable, servers } = &self.confinement;
        let mut records: Vec<(u8, &Path)> = Vec::new();
        records.extend(writable.iter().map(|path| (b'w', &**path)));
        records.extend(unreadable.iter().map(|path| (b'r', &**path)));
        if let Servers::Own { socket_folders } = servers {
            records.push((if self.wants_namespace { b'n' } else { b'p' }, Path::new("")));
            records.extend(socket_folders.iter().map(|path| (b's', &**path)));
        }
        let record =
            |(letter, path): (u8, &Path)| [&[letter], path.as_os_str().as_bytes(), b"\0"].concat();
        records.into_iter().flat_map(record).collect()
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let mut orders = Self::default();
        for (letter, path) in bytes.split(|byte| *byte == 0).filter_map(<[u8]>::split_first) {
            let (path, confinement) = (OsStr::from_bytes(path).into(), &mut orders.confinement);
            match (letter, &mut confinement.servers) {
                (b'w', _) => confinement.writable.push(path),
                (b'r', _) => confinement.unreadable.push(path),
                (b's', Servers::Own { socket_folders }) => socket_folders.push(path),
                (_, servers) => {
                    *servers = Servers::Own { socket_folders: Vec::new() };
                    orders.wants_namespace = *letter == b'n';
                }
            }
        }
        orders
    }
}
