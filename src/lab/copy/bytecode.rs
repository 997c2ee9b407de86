//! Python's bytecode for a copy. It lies in a folder of the copy's own, since shared packages cannot be written.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::lab::bytecode::{beside, compiled_in, may_be_cut_short, mirror};
use crate::workspace::TreePath;

/// Clears `prefix` of what a full disk has cut short, and links into it what
/// `heads_cache` has of Python's own library and of the `shared` folders.
pub(super) fn borrow(
    prefix: &Path,
    heads_cache: &Path,
    original: &Path,
    copy: &Path,
    shared: &[TreePath],
) -> io::Result<()> {
    let is_on_the_way = |path: &Path| original.starts_with(path) || copy.starts_with(path);
    let link = |path: &Path, target: &Path| {
        let link = mirror(prefix, path);
        let _from_an_earlier_run = fs::remove_file(&link);
        fs::create_dir_all(link.parent().unwrap_or(prefix))?;
        // The copy may have compiled them itself, before the head had.
        if link.is_dir() { Ok(()) } else { symlink(target, link) }
    };
    fs::create_dir_all(mirror(prefix, copy))?;
    for entry in walkdir::WalkDir::new(prefix).into_iter().flatten() {
        if entry.metadata().is_ok_and(|status| status.is_file() && may_be_cut_short(status.len())) {
            fs::remove_file(entry.path())?;
        }
    }
    for folder in original.ancestors().skip(1).chain(copy.ancestors().skip(1)) {
        for entry in mirror(heads_cache, folder).read_dir().into_iter().flatten().flatten() {
            let path = folder.join(entry.file_name());
            if !is_on_the_way(&path) {
                link(&path, &entry.path())?;
            }
        }
    }
    for folder in shared {
        let compiled = mirror(heads_cache, &original.join(folder));
        if compiled.is_dir() {
            link(&copy.join(folder), &compiled)?;
        }
    }
    // Through an overlay, the checkout's path shows the copy's files.
    link(original, &mirror(prefix, copy))
}

/// Removes the bytecode of a file or a folder in a copy. Python trusts it by a size and a whole second.
pub(super) fn forget(path: &Path, prefix: &Path) {
    let below_prefix = mirror(prefix, path);
    if path.is_dir() {
        let _there_may_be_none = fs::remove_dir_all(&below_prefix);
    }
    let compiled = compiled_in(below_prefix.parent().unwrap_or(prefix), path);
    compiled.into_iter().chain(beside(path)).for_each(|file| drop(fs::remove_file(file)));
}
