//! Makes a folder hold exactly the wanted files, and writes only those that differ.
//!
//! Nothing is believed of an earlier run but its fingerprints: a file stays only if `stat` shows it
//! untouched since it was written, from the same origin.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File, Metadata, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::dependencies::redirected;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::process::interrupt;
use crate::read;
use crate::workspace::{TreePath, entries_of, remove_folder};

/// By path from the top level.
pub(super) type Files = Vec<(TreePath, Wanted)>;

/// For the hash of a written file's [`Stamp`], the hash of its path and its origin.
pub(super) type Fingerprints = HashMap<u64, u64>;

/// What a path of the copy should be. A source is written with a new time, so that builds notice it.
#[derive(Clone)]
pub(super) enum Wanted {
    Folder,
    Link(PathBuf),
    /// A source, at the same path below `folder`.
    Hashed {
        folder: Arc<Path>,
        digest: Digest,
        is_executable: bool,
    },
    /// A source of the checkout that lies outside the root.
    Unhashed(Stamp),
    Written {
        content: Vec<u8>,
        is_executable: bool,
    },
    /// An ignored file of the checkout. It stays older than the sources, since it may be built from them.
    Ignored(Stamp),
    /// A text in which the copy's path takes the place of the checkout's.
    Redirected {
        text: Vec<u8>,
        is_executable: bool,
    },
}

/// What `stat` says of a file. No program can set the last of these.
#[derive(Clone, Copy, Hash)]
pub(super) struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    pub(super) fn of(status: &Metadata) -> Self {
        Self {
            inode: status.ino(),
            size: status.size(),
            modified: (status.mtime(), status.mtime_nsec()),
            changed: (status.ctime(), status.ctime_nsec()),
        }
    }
}

pub(super) struct Sync<'a> {
    pub(super) original: &'a Path,
    pub(super) copy: &'a Path,
    /// Before any source of this copy was written.
    pub(super) born: SystemTime,
    /// What HEAD has at a path, for a source that the head's own run has rewritten.
    pub(super) committed: &'a dyn Fn(&Path) -> Option<Vec<u8>>,
    /// Whether a folder that is not wanted may stay all the same.
    pub(super) lasts: &'a dyn Fn(&Path) -> bool,
    /// Hears of each path that is written or removed.
    pub(super) on_change: &'a dyn Fn(&Path),
}

impl Sync<'_> {
    /// Gives the fingerprints of the files as they now are.
    pub(super) fn make(
        &self,
        mut wanted: HashMap<&Path, &Wanted>,
        known: &Fingerprints,
    ) -> Result<Fingerprints> {
        let mut folders = folders_of(&mut wanted);
        let mut fingerprints = Fingerprints::new();
        let mut pending = vec![PathBuf::new()];
        while let Some(folder) = pending.pop() {
            interrupt::check()?;
            let absolute = self.copy.join(&folder);
            for entry in entries_of(&absolute).map_err(Error::io("read", &absolute))? {
                let (path, status) = (folder.join(entry.file_name()), entry.metadata());
                let Ok(status) = status else { continue };
                if status.is_dir() && folders.remove(&*path) {
                    pending.push(path);
                    continue;
                }
                let is_intact = match wanted.get(&*path) {
                    Some(Wanted::Link(target)) => {
                        entry.path().read_link().is_ok_and(|it| it == *target)
                    }
                    Some(file) => {
                        let (stamp, origin) = (hash(Stamp::of(&status)), origin(&path, file));
                        let is_known = known.get(&stamp) == Some(&origin);
                        fingerprints.extend(is_known.then_some((stamp, origin)));
                        is_known
                    }
                    None => status.is_dir() && (self.lasts)(&entry.path()),
                };
                if is_intact {
                    wanted.remove(&*path);
                } else {
                    self.remove(&path, status.is_dir())?;
                }
            }
        }

        for folder in folders.into_iter().collect::<BTreeSet<_>>() {
            let folder = self.copy.join(folder);
            fs::create_dir(&folder).map_err(Error::io("create", &folder))?;
        }
        for (path, file) in wanted {
            interrupt::check()?;
            (self.on_change)(path);
            let written = self.write(path, file).map_err(Error::io("copy", path))?;
            fingerprints.extend(written.map(|stamp| (hash(stamp), origin(path, file))));
        }
        Ok(fingerprints)
    }

    fn remove(&self, path: &Path, is_folder: bool) -> Result<()> {
        (self.on_change)(path);
        let absolute = self.copy.join(path);
        let removed = if is_folder { remove_folder(&absolute) } else { fs::remove_file(&absolute) };
        interrupt::check()?;
        removed.map_err(Error::io("remove", &absolute))
    }

    /// `None` if there is no file of the wanted content to remember.
    fn write(&self, path: &Path, wanted: &Wanted) -> io::Result<Option<Stamp>> {
        let (from, to) = (self.original.join(path), self.copy.join(path));
        // The kernel's own clock is coarse, and a build tool must see that a source is newer than its output.
        let (mut modified, mut is_as_wanted) = (SystemTime::now(), true);
        match wanted {
            Wanted::Folder => return Ok(None),
            Wanted::Link(target) => return symlink(target, to).map(|()| None),
            Wanted::Hashed { folder, digest, is_executable } => {
                let is_there = copy_if_there(&folder.join(path), &to)?;
                if !is_there || read::digest(&to)? != *digest {
                    match (self.committed)(path).filter(|content| Digest::of(content) == *digest) {
                        Some(content) => {
                            let _absent_or_read_only = fs::remove_file(&to);
                            fs::write(&to, content)?;
                        }
                        None if is_there => is_as_wanted = false,
                        None => return Ok(None),
                    }
                }
                set_executable(&to, *is_executable)?;
            }
            Wanted::Unhashed(_) | Wanted::Ignored(_) if !copy_if_there(&from, &to)? => {
                return Ok(None);
            }
            Wanted::Unhashed(_) => {}
            Wanted::Ignored(_) => {
                modified = from.metadata().and_then(|it| it.modified()).unwrap_or(self.born);
                modified = modified.min(self.born);
            }
            Wanted::Written { content, is_executable } => {
                fs::write(&to, content)?;
                set_executable(&to, *is_executable)?;
            }
            Wanted::Redirected { text, is_executable } => {
                fs::write(&to, redirected(text, self.original, self.copy))?;
                set_executable(&to, *is_executable)?;
            }
        }
        let file = File::open(&to)?;
        file.set_modified(modified)?;
        Ok(is_as_wanted.then_some(Stamp::of(&file.metadata()?)))
    }
}

/// Runs `touch`, which changes only what `stat` says of the file at `path`, and keeps its fingerprint.
pub(super) fn restamp(fingerprints: &mut Fingerprints, path: &Path, touch: &dyn Fn()) {
    let stamp = || path.symlink_metadata().ok().map(|status| hash(Stamp::of(&status)));
    let origin = stamp().and_then(|before| fingerprints.remove(&before));
    touch();
    fingerprints.extend(stamp().zip(origin));
}

/// Takes the folders out of `wanted`, and gives them with all the others that its files need.
fn folders_of<'a>(wanted: &mut HashMap<&'a Path, &Wanted>) -> HashSet<&'a Path> {
    let mut folders = HashSet::new();
    for (path, entry) in wanted.iter() {
        let above = path.ancestors().skip(usize::from(!matches!(entry, Wanted::Folder)));
        for folder in above.filter(|folder| !folder.as_os_str().is_empty()) {
            if !folders.insert(folder) {
                break;
            }
        }
    }
    // A link gives way to a folder, as when the base tracks a file in what is now an ignored folder.
    wanted.retain(|path, entry| {
        !(matches!(entry, Wanted::Folder | Wanted::Link(_)) && folders.contains(path))
    });
    let files: Vec<&Path> = wanted.keys().copied().filter(|path| folders.contains(path)).collect();
    for file in files {
        wanted.retain(|path, _| *path == file || !path.starts_with(file));
        folders.retain(|folder| !folder.starts_with(file));
    }
    folders
}

/// A build that runs beside us may remove its files, and a sandbox may refuse to show some.
fn copy_if_there(from: &Path, to: &Path) -> io::Result<bool> {
    if read::open(from).is_err() {
        return Ok(false);
    }
    fs::copy(from, to).map(|_| true)
}

fn set_executable(file: &Path, is_executable: bool) -> io::Result<()> {
    let mode = file.metadata()?.mode();
    if (mode & 0o100 != 0) == is_executable {
        return Ok(());
    }
    let mode = if is_executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 };
    fs::set_permissions(file, Permissions::from_mode(mode))
}

fn origin(path: &Path, wanted: &Wanted) -> u64 {
    let content = match wanted {
        Wanted::Folder | Wanted::Link(_) => 0,
        Wanted::Hashed { digest, is_executable, .. } => hash((digest, is_executable)),
        Wanted::Unhashed(stamp) | Wanted::Ignored(stamp) => hash(stamp),
        Wanted::Written { content: bytes, is_executable }
        | Wanted::Redirected { text: bytes, is_executable } => hash((bytes, is_executable)),
    };
    hash((path, std::mem::discriminant(wanted), content))
}

/// Another build of proofgate may hash otherwise, and then only writes every file again.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
