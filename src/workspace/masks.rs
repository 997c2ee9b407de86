//! Files that an agent's sandbox hides, as it does for a rule such as "never read `.env.*`".
//!
//! Such a file counts as what HEAD has, so the tree is the same inside the sandbox and outside it.
//! Hiding code or tests could make a suite pass, so those count as removed.

use std::cell::LazyCell;
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use nix::errno::Errno;

use super::changes::kind_of;
use super::git::SUBMODULE_MODE;
use super::litter::is_litter;
use super::oddities::Oddity;
use super::{ChangeKind, Entry, FileChange, TreePath, Workspace};
use crate::conventions::{RUNNERS, Role};
use crate::digest::Digest;
use crate::error::Result;
use crate::{os, read};

const KEY_EXTENSIONS: [&str; 5] = ["pem", "key", "p12", "pfx", "jks"];
/// Code that is in no row of the test runners.
const OTHER_CODE: [&str; 14] = [
    "sh", "bash", "java", "kt", "scala", "c", "cc", "cpp", "h", "php", "swift", "ex", "exs", "dart",
];

impl Workspace {
    /// The files and folders that something empty is mounted over.
    pub(super) fn mounted_masks(&self) -> Vec<TreePath> {
        let masks = os::masks_below(&self.root);
        masks
            .iter()
            .filter_map(|mask| TreePath::parse(mask.strip_prefix(&self.root).ok()?))
            .collect()
    }

    /// Marks the removals that are only the sandbox's doing.
    pub(super) fn explain_masks(&self, changes: &mut [FileChange]) {
        let mounted = LazyCell::new(|| self.mounted_masks());
        for change in changes.iter_mut().filter(|change| change.kind == ChangeKind::Removed) {
            if is_behind(&mounted, &change.path) || is_refused(&self.root.join(&change.path)) {
                change.oddity = Some(Oddity::Masked);
            }
        }
    }

    /// The files of HEAD that `masks` hide and that may count as unchanged.
    pub(super) fn committed_behind(&self, masks: &[TreePath]) -> Result<Vec<Entry>> {
        let Some((git, head)) = self.git().zip(self.head()) else { return Ok(Vec::new()) };
        // A sandbox also masks its placeholders, and then no commit needs to be read.
        if masks.is_empty() || !git.tracked()?.iter().any(|path| is_behind(masks, path)) {
            return Ok(Vec::new());
        }
        let mut blobs = git.blobs(head, None)?;
        blobs.retain(|blob| {
            blob.mode != SUBMODULE_MODE
                && is_behind(masks, &blob.path)
                && !may_decide_tests(&blob.path)
        });
        let paths: Vec<_> = blobs.iter().map(|blob| &blob.path).collect();
        let mut entries = Vec::new();
        git.visit_contents(head, &paths, |index, content| {
            let (path, kind) = (paths[index].clone(), kind_of(&blobs[index]));
            entries.push(Entry {
                is_masked: true,
                ..Entry::new(path, kind, Digest::of_reader(content)?)
            });
            Ok(())
        })?;
        Ok(entries)
    }
}

/// Whether the file at `path` below `folder` is no work of anyone's, although git lists it as new or changed.
pub(super) fn is_false_change(folder: &Path, path: &TreePath, is_tracked: bool) -> bool {
    let file = folder.join(path);
    let is_device = file.symlink_metadata().is_ok_and(|it| it.file_type().is_char_device());
    let is_masked = is_refused(&file) || is_device && os::masks_below(folder).contains(&file);
    match is_tracked {
        true => is_masked && !may_decide_tests(path),
        false => is_masked || is_litter(folder, path),
    }
}

/// How the sandbox of macOS refuses a read. A file's own permissions give `EACCES`.
pub(super) fn is_refusal(error: &io::Error) -> bool {
    error.raw_os_error() == Some(Errno::EPERM as i32)
}

fn is_refused(file: &Path) -> bool {
    read::open(file).is_err_and(|error| is_refusal(&error))
}

pub(super) fn is_behind(masks: &[TreePath], path: &TreePath) -> bool {
    masks.iter().any(|mask| path.as_path().starts_with(mask))
}

/// True of `calc.py`, `tests/cases.json` and `pytest.ini`; not of `tests/.env` or `deploy/keys.json`.
fn may_decide_tests(path: &TreePath) -> bool {
    let text = path.to_string();
    let name = text.rsplit('/').next().unwrap_or_default();
    let extension = Path::new(name).extension().and_then(|it| it.to_str()).unwrap_or_default();
    let is_code = OTHER_CODE.contains(&extension)
        || RUNNERS.iter().any(|runner| runner.extensions.contains(&extension));
    let is_secret = name.starts_with(".env") || KEY_EXTENSIONS.contains(&extension);
    let is_for_tests = Role::by_folders(&text).belongs_to_tests() || extension == "snap";
    is_code || is_runner_settings(name) || is_for_tests && !is_secret
}

fn is_runner_settings(name: &str) -> bool {
    RUNNERS.iter().flat_map(|runner| runner.settings).any(|setting| {
        let file = setting.split('#').next().unwrap_or_default();
        file.strip_suffix('*').map_or(name == file, |stem| name.starts_with(stem))
    })
}
