//! Where copies lie, and which of them are kept for a later run.
//!
//! A folder is locked while a run uses it. Its label is written when the run is done with it and
//! removed when the next one starts, so one that a killed run left has none and is never used again.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::Lifetime;
use super::sync::Fingerprints;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::process::interrupt;
use crate::workspace::{remove_folder, temp_parent, write};
use crate::{os, read};

pub(super) const PLACE_PREFIX: &str = "proofgate-copies-";
const LIMIT_VARIABLE: &str = "PROOFGATE_COPIES_LIMIT";
const USUAL_LIMIT: u64 = 10 << 30;
const MOST_KEPT: usize = 32;
/// macOS deletes single files from its temporary folder once they have gone unused for three days.
const LONGEST_LIFE: Duration = Duration::from_secs(2 * 24 * 3600);
/// With less room than this, a build in the copy may have been cut short.
const LEAST_ROOM: u64 = 64 << 20;
const LABEL: &str = "label";
const FINGERPRINTS: &str = "fingerprints";

#[derive(Serialize, Deserialize)]
struct Label {
    checkout: PathBuf,
    born: SystemTime,
    used: SystemTime,
    bytes: u64,
}

pub(super) struct CopyFolder {
    locked: KeptCopy,
    checkout: PathBuf,
    born: SystemTime,
    pub(super) lifetime: Lifetime,
    pub(super) fingerprints: Fingerprints,
}

/// A copy's folder that no other process is using.
pub(crate) struct KeptCopy {
    pub(crate) path: PathBuf,
    label: Option<Label>,
    _lock: File,
}

impl CopyFolder {
    /// Copies of one `kind` can stand in for each other.
    pub(super) fn take(checkout: &Path, kind: Digest, lifetime: Lifetime) -> Result<Self> {
        let place = place_for_copies(Some(checkout))?;
        let prefix = format!("{}-", &kind.to_string()[..8]);
        let take = || -> io::Result<Self> {
            let _no_one_else_chooses = lock(&place)?;
            let fits = |copy: &KeptCopy| {
                copy.label.as_ref().is_some_and(|it| it.checkout == checkout && it.is_current())
            };
            let kept = match lifetime {
                Lifetime::Kept => idle_copies(&place, &prefix).into_iter().find(fits),
                Lifetime::Single => None,
            };
            let mut locked = match kept {
                Some(kept) => kept,
                None => {
                    let mut name = tempfile::Builder::new();
                    let path = name.prefix(&prefix).rand_bytes(4).tempdir_in(&place)?.keep();
                    KeptCopy { _lock: lock(&path)?, path, label: None }
                }
            };
            let (mut born, mut fingerprints) = (SystemTime::now(), Fingerprints::new());
            if let Some(label) = locked.label.take() {
                fs::remove_file(locked.path.join(LABEL))?;
                (born, fingerprints) = (label.born, read_fingerprints(&locked.path));
            }
            Ok(Self { locked, checkout: checkout.to_owned(), born, lifetime, fingerprints })
        };
        take().map_err(|source| Error::NoTempFolder { parent: place.clone(), source })
    }

    pub(super) fn path(&self) -> &Path {
        &self.locked.path
    }

    pub(super) fn born(&self) -> SystemTime {
        self.born
    }

    fn label(&self) -> Result<Label> {
        let pairs = self.fingerprints.iter().flat_map(|(stamp, origin)| [stamp, origin]);
        let bytes: Vec<u8> = pairs.flat_map(|number| number.to_le_bytes()).collect();
        write::replace_cache(&self.path().join(FINGERPRINTS), &bytes)?;
        let (checkout, used) = (self.checkout.clone(), SystemTime::now());
        let label = Label { checkout, born: self.born, used, bytes: size_of(self.path()) };
        let text = serde_json::to_vec(&label).unwrap_or_default();
        write::replace_cache(&self.path().join(LABEL), &text).map(|()| label)
    }
}

impl Drop for CopyFolder {
    fn drop(&mut self) {
        let place = self.path().parent().unwrap_or(self.path());
        let free = free_bytes(place);
        let limit =
            std::env::var(LIMIT_VARIABLE).ok().and_then(|it| parse_size::parse_size(it).ok());
        let limit = limit.unwrap_or(USUAL_LIMIT).min(free);
        let is_worth_keeping =
            self.lifetime == Lifetime::Kept && free >= LEAST_ROOM && interrupt::check().is_ok();
        let label = is_worth_keeping.then(|| self.label().ok()).flatten();
        let mut room = label.and_then(|label| limit.checked_sub(label.bytes));
        if room.is_none() {
            let _else_a_later_run_does = self.locked.remove();
            room = Some(limit);
        }
        for (index, copy) in kept_copies(place).into_iter().enumerate() {
            let label = copy.label.as_ref().filter(|it| it.is_current() && index + 1 < MOST_KEPT);
            match room.zip(label).and_then(|(room, label)| room.checked_sub(label.bytes)) {
                Some(left) => room = Some(left),
                None => drop(copy.remove()),
            }
        }
    }
}

impl Label {
    fn is_current(&self) -> bool {
        self.born.elapsed().is_ok_and(|age| age < LONGEST_LIFE) && self.checkout.exists()
    }
}

impl KeptCopy {
    /// `None` for what a killed run left.
    pub(crate) fn checkout(&self) -> Option<&Path> {
        self.label.as_ref().map(|label| &*label.checkout)
    }

    pub(crate) fn bytes(&self) -> u64 {
        size_of(&self.path)
    }

    pub(crate) fn remove(&self) -> Result<()> {
        // The label goes first, in case the rest is interrupted.
        let _may_have_none = fs::remove_file(self.path.join(LABEL));
        remove_folder(&self.path).map_err(Error::io("remove", &self.path))
    }
}

/// This user's folder for copies. `/var/tmp` is the second choice, since some programs refuse paths below `/var`.
pub(crate) fn place_for_copies(checkout: Option<&Path>) -> Result<PathBuf> {
    let (user, temp) = (nix::unistd::geteuid().as_raw(), temp_parent());
    let own_folder_in = |parent: &Path| -> io::Result<PathBuf> {
        let place = parent.canonicalize()?.join(format!("{PLACE_PREFIX}{user}"));
        if checkout.is_some_and(|checkout| place.starts_with(checkout)) {
            return Err(io::Error::other("it lies in the checkout"));
        }
        let created = DirBuilder::new().mode(0o700).create(&place);
        let status = place.symlink_metadata().map_err(|error| created.err().unwrap_or(error))?;
        if !status.is_dir() || status.uid() != user || status.mode() & 0o077 != 0 {
            return Err(io::Error::other(format!("{} is not this user's alone", place.display())));
        }
        // A sandbox may refuse to write there.
        tempfile::tempfile_in(&place).map(|_| place)
    };
    let lasting = Path::new("/var/tmp");
    if temp == Path::new("/tmp")
        && os::is_in_memory(&temp)
        && !os::forbids_programs(lasting)
        && let Ok(place) = own_folder_in(lasting)
    {
        return Ok(place);
    }
    own_folder_in(&temp)
        .or_else(|error| own_folder_in(lasting).map_err(|_| error))
        .map_err(|source| Error::NoTempFolder { parent: temp, source })
}

/// The copies in `place` that no run is using, the last used first.
pub(crate) fn kept_copies(place: &Path) -> Vec<KeptCopy> {
    lock(place).map(|_no_one_else_chooses| idle_copies(place, "")).unwrap_or_default()
}

fn idle_copies(place: &Path, prefix: &str) -> Vec<KeptCopy> {
    let mut copies = Vec::new();
    for entry in fs::read_dir(place).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes())
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && let Ok(handle) = File::open(&path)
            && handle.try_lock().is_ok()
        {
            let text = read::bytes(&path.join(LABEL), 1 << 16).unwrap_or_default();
            copies.push(KeptCopy {
                label: serde_json::from_slice(&text).ok(),
                path,
                _lock: handle,
            });
        }
    }
    copies.sort_by_key(|copy| std::cmp::Reverse(copy.label.as_ref().map(|label| label.used)));
    copies
}

/// Where a file system has no locks, no copy counts as idle, so none is shared.
fn lock(folder: &Path) -> io::Result<File> {
    let handle = File::open(folder)?;
    let _unsupported_on_some_mounts = handle.lock();
    Ok(handle)
}

fn read_fingerprints(folder: &Path) -> Fingerprints {
    let bytes = read::bytes(&folder.join(FINGERPRINTS), 1 << 30).unwrap_or_default();
    let pairs = bytes.as_chunks::<8>().0.as_chunks::<2>().0.iter();
    pairs.map(|[stamp, origin]| (u64::from_le_bytes(*stamp), u64::from_le_bytes(*origin))).collect()
}

fn size_of(folder: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()).map(|status| status.blocks() * 512).sum()
}

#[allow(clippy::useless_conversion, reason = "the counts have other widths on macOS")]
fn free_bytes(folder: &Path) -> u64 {
    let status = nix::sys::statvfs::statvfs(folder);
    status.map_or(0, |it| u64::from(it.blocks_available()) * u64::from(it.fragment_size()))
}
