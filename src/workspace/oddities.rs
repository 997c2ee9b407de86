//! Settings with which git calls a checkout clean although its files are not the commit's.
//!
//! Anyone who can edit a file can set them too. So only the one that takes nothing away is believed,
//! and the others are named beside the difference that they cause.

use std::collections::HashSet;
use std::fmt;

use super::git::records;
use super::{ChangeKind, Commit, FileChange, Git, Kind, Tree, TreePath, Workspace};
use crate::error::Result;

/// Why git's status does not show a difference.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Oddity {
    Sparse,
    NoLinks,
    NoModes,
    Masked,
}

impl fmt::Display for Oddity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sparse => {
                "it is outside the sparse checkout; `git sparse-checkout disable` brings it back"
            }
            Self::NoLinks => {
                "core.symlinks=false made this link a file; clone with `-c core.symlinks=true`"
            }
            Self::NoModes => {
                "its executable bit differs, which core.fileMode=false hides from git; `chmod` it"
            }
            Self::Masked => {
                "a sandbox hides it, and the tests may need it; let the sandbox read it"
            }
        })
    }
}

impl Git {
    fn setting_is(&self, name: &str, value: bool) -> Result<bool> {
        Ok(self.ask(["config", "--type=bool", name])? == Some(value.to_string()))
    }

    /// Whether every file looks executable and git is told to expect that, as on a Windows drive
    /// under WSL. `prefix` is the repository's place in `tree`.
    pub(super) fn shows_no_modes(&self, tree: &Tree, prefix: &TreePath) -> Result<bool> {
        let is_plain = |path: &TreePath| {
            tree.get(&prefix.join(path.as_bytes())).is_some_and(|entry| entry.kind == Kind::File)
        };
        Ok(!self.tracked()?.iter().any(is_plain) && self.setting_is("core.fileMode", false)?)
    }

    /// The files that the index holds without an executable bit.
    pub(super) fn staged_as_plain(&self) -> Result<HashSet<TreePath>> {
        let listed = self.run(["ls-files", "-z", "--stage"])?;
        let plain = records(&listed).filter(|record| record.starts_with(b"100644 "));
        let paths = plain.filter_map(|record| record.splitn(2, |byte| *byte == b'\t').nth(1));
        Ok(paths.map(TreePath::from_bytes).collect())
    }

    /// The files that a sparse checkout leaves out.
    fn left_out_as_sparse(&self) -> Result<HashSet<TreePath>> {
        if !self.setting_is("core.sparseCheckout", true)? {
            return Ok(HashSet::new());
        }
        let listed = self.run(["ls-files", "-z", "-t"])?;
        let skipped = records(&listed).filter_map(|record| record.strip_prefix(b"S "));
        Ok(skipped.map(TreePath::from_bytes).collect())
    }

    /// Names the setting behind each of `changes` that has one. git is asked only about likely ones.
    pub(super) fn explain(&self, changes: &mut [FileChange], tree: &Tree) -> Result<()> {
        let suspect = |change: &FileChange| match (
            change.earlier_kind?,
            tree.get(&change.path).map(|entry| entry.kind),
        ) {
            (_, None) => Some(Oddity::Sparse),
            (Kind::Link, Some(Kind::File | Kind::Executable)) => Some(Oddity::NoLinks),
            (Kind::File, Some(Kind::Executable)) | (Kind::Executable, Some(Kind::File)) => {
                Some(Oddity::NoModes)
            }
            _ => None,
        };
        let any = |oddity| changes.iter().any(|change| suspect(change) == Some(oddity));
        let sparse = if any(Oddity::Sparse) { self.left_out_as_sparse()? } else { HashSet::new() };
        let no_links = any(Oddity::NoLinks) && self.setting_is("core.symlinks", false)?;
        let no_modes = any(Oddity::NoModes) && self.setting_is("core.fileMode", false)?;
        for change in changes {
            change.oddity = suspect(change).filter(|oddity| match oddity {
                Oddity::Sparse => sparse.contains(&change.path),
                Oddity::NoLinks => no_links,
                Oddity::NoModes => no_modes,
                Oddity::Masked => false,
            });
        }
        Ok(())
    }
}

impl Workspace {
    /// Whether every file looks executable, so that a faithful copy has to as well.
    pub(crate) fn shows_no_modes(&self, tree: &Tree) -> Result<bool> {
        self.git().map_or(Ok(false), |git| git.shows_no_modes(tree, &TreePath::default()))
    }

    /// How this checkout can differ from another of the same commit, as advice to whoever compares them.
    pub(crate) fn peculiarity(
        &self,
        tree: &Tree,
        other: Option<&Commit>,
    ) -> Result<Option<String>> {
        let Some((git, head)) = self.git().zip(self.head()) else { return Ok(None) };
        let changes = self.changes(tree, head)?;
        if let Some(odd) = changes.iter().find(|change| change.oddity.is_some()) {
            return Ok(Some(odd.to_string()));
        }
        if other != Some(head) || changes.iter().any(|change| change.kind != ChangeKind::Added) {
            return Ok(None);
        }
        let listed = git.run(["ls-files", "-z", "--eol"])?;
        let converted = records(&listed).find_map(|record| {
            let (ends, path) = record.split_at(memchr::memchr(b'\t', record)?);
            ends.starts_with(b"i/lf    w/crlf").then(|| TreePath::from_bytes(&path[1..]))
        });
        Ok(if let Some(path) = converted {
            Some(format!(
                "the commit is the same, but git gave {path} CRLF line ends here; \
                 clone with `-c core.autocrlf=false`, or prove in this clone"
            ))
        } else if self.shows_no_modes(tree)? {
            Some("the commit is the same, but every file looks executable here (core.fileMode=false); \
                  use a clone on a Linux file system, or prove in this one".to_owned())
        } else {
            changes.is_empty().then(|| {
                "the commit is the same, so the run had uncommitted edits, or a checkout with other \
                 line ends (core.autocrlf), modes or links; run the proofs again".to_owned()
            })
        })
    }
}
