//! Reads the workspace into a [`Tree`], on all cores.

use std::fs::File;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, openat, readlinkat};
use nix::sys::stat::{FileStat, Mode, SFlag, fstatat};

use super::listing::Listing;
use super::litter::is_litter;
use super::tree::Stamp;
use super::work_trees::is_checkout;
use super::{Entry, Globs, Kind, Tree, TreePath, Workspace, masks, parallel};
use crate::digest::{Digest, Hasher};
use crate::error::{Error, Result};

const SECOND_NS: i64 = 1_000_000_000;

/// Installed or generated code, where an ignored file that matches `protect` is to be expected.
const DEPENDENCY_FOLDERS: &[&str] = &[
    "node_modules",
    "site-packages",
    "vendor",
    "target",
    "build",
    "dist",
    "venv",
    ".venv",
    ".tox",
    ".nox",
    ".eggs",
    ".yarn",
    ".next",
    ".cache",
    ".gradle",
    ".direnv",
    ".pixi",
    "__pycache__",
    ".proofgate",
];

/// The tree, and what was seen around it.
#[derive(Debug)]
pub(crate) struct Scan {
    pub(crate) tree: Tree,
    /// The `.gitignore` files that took effect and that git does not track: they can hide code.
    pub(crate) untracked_ignore_files: Vec<TreePath>,
    /// Whether a later scan would be quicker from this tree than from the one this scan was given.
    pub(crate) learned: bool,
    /// The outermost ignored files and folders.
    pub(crate) ignored: Vec<TreePath>,
    /// The linked work trees that were left out although no `.gitignore` excludes them.
    pub(crate) work_trees: Vec<TreePath>,
    /// The sockets, pipes and devices that no `.gitignore` excludes.
    pub(crate) special_files: Vec<TreePath>,
}

impl Workspace {
    /// Hashes every file, except those that `known` has and `stat` shows to be untouched since.
    pub(crate) fn scan(&self, known: Option<&Tree>) -> Result<Scan> {
        self.read_files(self.list()?, known)
    }

    /// Like [`Self::scan`], and loads the known tree while the files are listed.
    pub(crate) fn scan_after(&self, load: impl FnOnce() -> Option<Tree> + Send) -> Result<Scan> {
        let (listing, known) = parallel::both(|| self.list(), load);
        self.read_files(listing?, known.as_ref())
    }

    fn read_files(&self, listing: Listing, known_tree: Option<&Tree>) -> Result<Scan> {
        let root = File::open(&self.root).map_err(Error::io("open", &self.root))?;
        let now_ns = i64::try_from(jiff::Timestamp::now().as_nanosecond()).unwrap_or(0);
        let known = known_tree.map_or(&[][..], Tree::entries);
        let readings = parallel::map(&listing.files, FileReader::default, |reader, path| {
            match reader.read(&root, path, known, now_ns) {
                Ok(Some(reading)) => Ok(Found::File(reading)),
                Ok(None) => Ok(Found::Special),
                Err(error) if matches!(error.kind(), NotFound | NotADirectory) => {
                    Ok(Found::Nothing)
                }
                Err(error) if masks::is_refusal(&error) => Ok(Found::Masked),
                Err(source) => {
                    Err(Error::TreeUnreadable { path: path.as_path().to_owned(), source })
                }
            }
        })?;
        let (mut learned, mut all_known, mut masks) = (false, true, listing.masks);
        let (mut entries, mut special_files) = (Vec::with_capacity(readings.len()), Vec::new());
        for (path, found) in listing.files.into_iter().zip(readings) {
            match found {
                Found::File(Reading { kind, digest, stamp, hashed }) => {
                    learned |= hashed && stamp.is_some();
                    all_known &= !hashed;
                    entries.push(Entry { stamp, ..Entry::new(path, kind, digest) });
                }
                Found::Masked => masks.push(path),
                Found::Special => special_files.push(path),
                Found::Nothing => {}
            }
        }
        let masked = self.committed_behind(&masks)?;
        if !masked.is_empty() {
            all_known = false;
            entries.extend(masked);
            entries.sort_by(|a, b| a.path.cmp(&b.path));
        }
        let scan = Scan {
            tree: match known_tree.filter(|_| all_known && entries.len() == known.len()) {
                Some(same) => Tree::same_as(same, entries),
                None => Tree::new(entries),
            },
            untracked_ignore_files: listing.untracked_ignore_files,
            learned,
            ignored: listing.ignored,
            work_trees: listing.work_trees,
            special_files,
        };
        self.learn_secrets(&scan);
        Ok(scan)
    }

    /// The ignored files that `globs` match, outside dependency folders.
    pub(crate) fn ignored_matches(&self, scan: &Scan, globs: &Globs) -> Vec<TreePath> {
        if globs.is_empty() {
            return Vec::new();
        }
        let is_dependency = |path: &Path| {
            path.file_name().and_then(|name| name.to_str()).is_some_and(|name| DEPENDENCY_FOLDERS.contains(&name))
                // Another checkout, such as a linked work tree, has its own copy of every file.
                || is_checkout(path)
        };
        let mut found: Vec<TreePath> = scan
            .ignored
            .iter()
            .flat_map(|top| {
                let walk =
                    walkdir::WalkDir::new(self.root.join(top)).follow_root_links(false).into_iter();
                walk.filter_entry(|entry| {
                    entry.file_type().is_file() || !is_dependency(entry.path())
                })
                .flatten()
            })
            .filter(|entry| !entry.file_type().is_dir())
            .filter_map(|entry| TreePath::parse(entry.path().strip_prefix(&self.root).ok()?))
            .filter(|path| globs.matches(path) && scan.tree.get(path).is_none())
            .filter(|path| !is_litter(&self.root, path))
            .collect();
        found.sort();
        found
    }
}

enum Found {
    File(Reading),
    Masked,
    Special,
    Nothing,
}

struct Reading {
    kind: Kind,
    digest: Digest,
    stamp: Option<Stamp>,
    hashed: bool,
}

#[derive(Default)]
struct FileReader {
    buffer: Vec<u8>,
    /// Where in the known entries the next path probably is.
    cursor: usize,
}

impl FileReader {
    /// `None` for what git cannot hold either: a socket, a named pipe or a device.
    fn read(
        &mut self,
        root: &File,
        path: &TreePath,
        known: &[Entry],
        now_ns: i64,
    ) -> io::Result<Option<Reading>> {
        let status = fstatat(root, path.as_path(), AtFlags::AT_SYMLINK_NOFOLLOW)?;
        let kind = match SFlag::from_bits_truncate(status.st_mode) & SFlag::S_IFMT {
            SFlag::S_IFLNK => Kind::Link,
            SFlag::S_IFREG if status.st_mode & 0o100 != 0 => Kind::Executable,
            SFlag::S_IFREG => Kind::File,
            _ => return Ok(None),
        };
        let stamp = Stamp::of(&status);
        if let Some(entry) = self
            .look_up(known, path)
            .filter(|entry| entry.stamp == Some(stamp) && entry.kind == kind)
        {
            return Ok(Some(Reading {
                kind,
                digest: entry.digest,
                stamp: entry.stamp,
                hashed: false,
            }));
        }
        let digest = match kind {
            Kind::Link => Digest::of(readlinkat(root, path.as_path())?.as_bytes()),
            Kind::File | Kind::Executable => self.hash(root, path)?,
        };
        Ok(Some(Reading {
            kind,
            digest,
            stamp: stamp.is_settled(now_ns).then_some(stamp),
            hashed: true,
        }))
    }

    fn look_up<'a>(&mut self, known: &'a [Entry], path: &TreePath) -> Option<&'a Entry> {
        if known.get(self.cursor).is_none_or(|entry| entry.path != *path) {
            self.cursor = known.binary_search_by(|entry| entry.path.cmp(path)).ok()?;
        }
        self.cursor += 1;
        known.get(self.cursor - 1)
    }

    fn hash(&mut self, root: &File, path: &TreePath) -> io::Result<Digest> {
        // The file may have become a link or a pipe since `stat`.
        let flags = OFlag::O_RDONLY | OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
        let mut file = File::from(openat(root, path.as_path(), flags, Mode::empty())?);
        self.buffer.resize(128 * 1024, 0);
        let mut hasher = Hasher::default();
        loop {
            match file.read(&mut self.buffer) {
                Ok(0) => return Ok(hasher.finish()),
                Ok(count) => hasher.update(&self.buffer[..count]),
                Err(error) if error.raw_os_error() == Some(Errno::EINTR as i32) => {}
                Err(error) => return Err(error),
            }
        }
    }
}

impl Stamp {
    fn of(status: &FileStat) -> Self {
        let nanoseconds =
            |seconds: i64, fraction: i64| seconds.wrapping_mul(SECOND_NS).wrapping_add(fraction);
        Self {
            inode: status.st_ino,
            size: status.st_size.cast_unsigned(),
            modified_ns: nanoseconds(status.st_mtime, status.st_mtime_nsec),
            changed_ns: nanoseconds(status.st_ctime, status.st_ctime_nsec),
        }
    }

    /// A second edit within one tick of the file system's clock would leave the stamp as it is.
    fn is_settled(&self, now_ns: i64) -> bool {
        let whole_seconds_only = self.changed_ns % SECOND_NS == 0;
        let tick = if whole_seconds_only { 2 * SECOND_NS } else { SECOND_NS / 20 };
        self.changed_ns < now_ns - tick
    }
}
