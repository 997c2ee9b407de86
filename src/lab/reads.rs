//! Which files of a copy a trial has read, told by their access times.
//!
//! Nobody else knows of the copy, so a read there is the trial's. On a `noatime` mount nothing counts
//! as read, which errs towards doubt.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::fcntl::AT_FDCWD;
use nix::sys::stat::{UtimensatFlags, utimensat};
use nix::sys::time::TimeSpec;

use crate::workspace::TreePath;

pub(super) struct Reads {
    /// The path that stands for each file: itself or, if the copy lacks it, its nearest folder.
    places: HashMap<TreePath, PathBuf>,
    /// The entries of those folders. Reading one shows that the trial looked there.
    neighbours: HashMap<PathBuf, Vec<PathBuf>>,
}

impl Reads {
    /// Marks `files`, below `top_level`, as unread. `around` must call what it is given with each path.
    pub(super) fn watch<'a>(
        top_level: &Path,
        files: impl IntoIterator<Item = &'a TreePath>,
        mut around: impl FnMut(&Path, &dyn Fn()),
    ) -> Self {
        let mut reads = Self { places: HashMap::new(), neighbours: HashMap::new() };
        for file in files {
            let path = top_level.join(file);
            let Some(place) = path.ancestors().find(|it| it.symlink_metadata().is_ok()) else {
                continue;
            };
            if place != path && !reads.neighbours.contains_key(place) {
                let entries = place.read_dir().into_iter().flatten().flatten();
                reads
                    .neighbours
                    .insert(place.to_owned(), entries.map(|entry| entry.path()).collect());
            }
            reads.places.insert(file.clone(), place.to_owned());
        }
        for path in reads.places.values().chain(reads.neighbours.values().flatten()) {
            let (never, unchanged) = (TimeSpec::new(0, 0), TimeSpec::UTIME_OMIT);
            around(path, &|| {
                let _then_it_is_gone =
                    utimensat(AT_FDCWD, path, &never, &unchanged, UtimensatFlags::NoFollowSymlink);
            });
        }
        reads
    }

    /// The watched files that have not been read since.
    pub(super) fn unread(self) -> Vec<TreePath> {
        let was_read =
            |path: &PathBuf| path.symlink_metadata().is_ok_and(|status| status.atime() > 0);
        let visited: HashMap<_, _> =
            self.neighbours.iter().filter(|(_, entries)| entries.iter().any(was_read)).collect();
        let unread = self
            .places
            .iter()
            .filter(|(_, place)| !was_read(place) && !visited.contains_key(place));
        let mut unread: Vec<_> = unread.map(|(file, _)| file.clone()).collect();
        unread.sort();
        unread
    }
}
