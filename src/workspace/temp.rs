//! A private folder outside the workspace that does not outlast its use.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::os;
use crate::process::interrupt;

const PREFIX: &str = "proofgate-scratch-";
const SHORT_PREFIX: &str = "pgate~";
/// Old enough that its maker has had the time to lock it.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct TempFolder {
    path: PathBuf,
    /// Held while the folder is in use. The system releases it when proofgate is killed.
    _lock: File,
}

impl TempFolder {
    /// The first one that a process makes also clears away the abandoned ones.
    pub(crate) fn new() -> Result<Self> {
        static CLEARED: Once = Once::new();
        CLEARED.call_once(|| Self::remove_abandoned(&parent()));
        Self::create(parent(), PREFIX)
    }

    /// One to be a command's TMPDIR. A socket's path has at most 104 bytes, so this must be short.
    pub(crate) fn with_a_short_path() -> Result<Self> {
        let (usual, shortest) = (parent(), Path::new("/tmp"));
        let is_long = usual.canonicalize().is_ok_and(|path| path.as_os_str().len() > 40);
        if is_long
            && !os::forbids_programs(shortest)
            && let Ok(folder) = Self::create(shortest.into(), SHORT_PREFIX)
        {
            Self::remove_abandoned(shortest);
            return Ok(folder);
        }
        Self::create(usual, SHORT_PREFIX)
    }

    fn create(parent: PathBuf, prefix: &str) -> Result<Self> {
        let create = || -> io::Result<Self> {
            let mut builder = tempfile::Builder::new();
            builder.prefix(prefix).permissions(Permissions::from_mode(0o700));
            let path = builder.tempdir_in(parent.canonicalize()?)?.keep();
            let lock = File::open(&path)?;
            let _unsupported_on_some_mounts = lock.try_lock();
            Ok(Self { path, _lock: lock })
        };
        create().map_err(|source| Error::NoTempFolder { parent, source })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Removes this user's folders that a killed proofgate left behind.
    fn remove_abandoned(parent: &Path) {
        let is_abandoned = |entry: &fs::DirEntry| -> io::Result<bool> {
            let status = entry.metadata()?;
            Ok(status.is_dir()
                && status.uid() == nix::unistd::geteuid().as_raw()
                && status.modified()?.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)
                && File::open(entry.path())?.try_lock().is_ok())
        };
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if [PREFIX, SHORT_PREFIX].iter().any(|prefix| name.starts_with(prefix))
                && is_abandoned(&entry).unwrap_or(false)
            {
                let _else_a_later_run_does = remove_folder(&entry.path());
            }
        }
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        let _else_a_later_run_does = remove_folder(&self.path);
    }
}

/// As for `mktemp`, an empty TMPDIR is an unset one.
pub(crate) fn parent() -> PathBuf {
    Some(std::env::temp_dir()).filter(|it| !it.as_os_str().is_empty()).unwrap_or("/tmp".into())
}

/// Removes `folder` with all that it holds. After Ctrl-C it gives up within a second.
pub(crate) fn remove_folder(folder: &Path) -> io::Result<()> {
    static INTERRUPTED_AT: OnceLock<Instant> = OnceLock::new();
    let (mut pending, mut emptied) = (vec![folder.to_owned()], Vec::new());
    while let Some(folder) = pending.pop() {
        if interrupt::check().is_err()
            && INTERRUPTED_AT.get_or_init(Instant::now).elapsed() > PATIENCE
        {
            return Err(io::ErrorKind::Interrupted.into());
        }
        // A test may have put a link in a folder's place.
        if !folder.symlink_metadata()?.is_dir() {
            fs::remove_file(folder)?;
            continue;
        }
        for entry in entries_of(&folder)? {
            match entry.file_type()?.is_dir() {
                true => pending.push(entry.path()),
                false => fs::remove_file(entry.path())?,
            }
        }
        emptied.push(folder);
    }
    emptied.iter().rev().try_for_each(fs::remove_dir)
}

/// Also gives the owner back the use of `folder`. Tests of permissions leave folders closed, as do
/// Go's module cache and overlayfs.
pub(crate) fn entries_of(folder: &Path) -> io::Result<Vec<fs::DirEntry>> {
    let mode = folder.symlink_metadata()?.mode();
    if mode & 0o700 != 0o700 {
        fs::set_permissions(folder, Permissions::from_mode(mode | 0o700))?;
    }
    fs::read_dir(folder)?.collect()
}

/// A temporary file without a name, which is gone once it is closed.
pub(crate) fn unnamed_file() -> std::io::Result<std::fs::File> {
    tempfile::tempfile_in(parent())
}
