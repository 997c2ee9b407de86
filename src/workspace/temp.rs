//! A private folder outside the workspace that does not outlast its use.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use crate::error::{Error, Result};

const PREFIX: &str = "proofgate-scratch-";
/// Old enough that its maker has had the time to lock it.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

pub(crate) struct TempFolder {
    path: PathBuf,
    /// Held while the folder is in use. The system releases it when proofgate is killed.
    _lock: File,
}

impl TempFolder {
    /// The first one that a process makes also clears away the abandoned ones.
    pub(crate) fn new() -> Result<Self> {
        static CLEARED: Once = Once::new();
        CLEARED.call_once(Self::remove_abandoned);

        let parent = parent();
        let create = || -> io::Result<Self> {
            let mut builder = tempfile::Builder::new();
            builder.prefix(PREFIX).permissions(Permissions::from_mode(0o700));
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
    fn remove_abandoned() {
        let is_abandoned = |entry: &fs::DirEntry| -> io::Result<bool> {
            let status = entry.metadata()?;
            Ok(status.is_dir()
                && status.uid() == nix::unistd::geteuid().as_raw()
                && status.modified()?.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)
                && File::open(entry.path())?.try_lock().is_ok())
        };
        for entry in fs::read_dir(parent()).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX)
                && is_abandoned(&entry).unwrap_or(false)
            {
                remove(&entry.path());
            }
        }
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

/// As for `mktemp`, an empty TMPDIR is an unset one.
pub(super) fn parent() -> PathBuf {
    Some(std::env::temp_dir()).filter(|it| !it.as_os_str().is_empty()).unwrap_or("/tmp".into())
}

fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() {
        reopen_folders(folder, |_| true);
        let _best_effort = fs::remove_dir_all(folder);
    }
}

/// Gives the owner back the use of `top`, and of the folders below it that `enters` accepts.
/// Tests of permissions leave folders closed, as do Go's module cache and overlayfs.
pub(crate) fn reopen_folders(top: &Path, enters: impl Fn(&Path) -> bool) {
    let mut pending = vec![top.to_owned()];
    while let Some(folder) = pending.pop() {
        let mode = folder.symlink_metadata().map(|status| status.mode());
        if let Some(mode) = mode.ok().filter(|mode| mode & 0o700 != 0o700) {
            let _best_effort = fs::set_permissions(&folder, Permissions::from_mode(mode | 0o700));
        }
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let folders = entries.filter(|it| it.file_type().is_ok_and(|it| it.is_dir()));
        pending.extend(folders.map(|it| it.path()).filter(|it| enters(it)));
    }
}

/// A temporary file without a name, which is gone once it is closed.
pub(crate) fn unnamed_file() -> std::io::Result<std::fs::File> {
    tempfile::tempfile_in(parent())
}
