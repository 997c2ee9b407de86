//! How the working files differ from a commit, decided from their content.
//!
//! `git status` and `git diff` believe the index, which can be told to look away.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::git::{Blob, SUBMODULE_MODE};
use super::masks::is_false_change;
use super::{
    ChangeKind, Commit, Entry, FileChange, Git, Kind, Tree, TreePath, Workspace, parallel,
};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::read;

impl Workspace {
    /// What turned `commit` into `tree`, which is the workspace as it is now. Sorted by path.
    pub(crate) fn changes(&self, tree: &Tree, commit: &Commit) -> Result<Vec<FileChange>> {
        self.changes_among(tree, commit, |_| true)
    }

    /// Like [`Self::changes`], reading only the files that are `wanted`. Moved submodules are always listed.
    pub(crate) fn changes_among(
        &self,
        tree: &Tree,
        commit: &Commit,
        wanted: impl Fn(&TreePath) -> bool,
    ) -> Result<Vec<FileChange>> {
        let mut unmatched: HashMap<&TreePath, &Entry> = tree
            .entries()
            .iter()
            .filter(|entry| wanted(&entry.path))
            .map(|entry| (&entry.path, entry))
            .collect();
        let mut changes = Vec::new();
        if let Some(git) = self.git() {
            CommitComparison {
                root: &self.root,
                tree,
                wanted: &wanted,
                unmatched: &mut unmatched,
                changes: &mut changes,
            }
            .repository(git, &TreePath::default(), commit)?;
            git.explain(&mut changes, tree)?;
            self.explain_masks(&mut changes);
        }
        changes.extend(
            unmatched
                .into_keys()
                .map(|path| FileChange::new(path.clone(), ChangeKind::Added, None)),
        );
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    /// The files whose staged content is not their working content.
    pub(crate) fn unstaged(&self) -> Result<Vec<TreePath>> {
        let Some(git) = self.git() else { return Ok(Vec::new()) };
        let mut command = git.command();
        // `git commit -a` stages into an index of its own and names it to the hook. It is only read here.
        if let Some(index) = std::env::var_os("GIT_INDEX_FILE") {
            command.env("GIT_INDEX_FILE", git.top_level().join(index));
        }
        command.args([
            "ls-files",
            "-z",
            "--modified",
            "--others",
            "--exclude-per-directory=.gitignore",
        ]);
        let (listed, tracked) = (super::git::succeed(&mut command)?, git.tracked()?);
        let paths = super::git::records(&listed).map(TreePath::from_bytes);
        let is_tracked = |path: &TreePath| tracked.binary_search(path).is_ok();
        Ok(paths.filter(|path| !is_false_change(&self.root, path, is_tracked(path))).collect())
    }
}

struct CommitComparison<'a, 'tree> {
    root: &'a Path,
    tree: &'a Tree,
    wanted: &'a dyn Fn(&TreePath) -> bool,
    /// The tree's files that no commit has accounted for so far.
    unmatched: &'a mut HashMap<&'tree TreePath, &'tree Entry>,
    changes: &'a mut Vec<FileChange>,
}

impl CommitComparison<'_, '_> {
    /// Compares the repository at `prefix`, and its submodules at the commits that it records.
    fn repository(&mut self, git: &Git, prefix: &TreePath, commit: &Commit) -> Result<()> {
        let mut on_both_sides: Vec<(Blob, &Entry)> = Vec::new();
        let mut submodules = Vec::new();
        for blob in git.blobs(commit, None)? {
            let path = prefix.join(blob.path.as_bytes());
            if blob.mode == SUBMODULE_MODE {
                submodules.push(blob);
            } else if let Some(entry) = self.unmatched.remove(&path) {
                if !entry.is_masked {
                    on_both_sides.push((blob, entry));
                } else if git.show(commit, &blob.path)?.map(Digest::of) != Some(entry.digest) {
                    let earlier = Some(kind_of(&blob));
                    self.changes.push(FileChange::new(path, ChangeKind::Modified, earlier));
                }
            } else if (self.wanted)(&path) {
                self.changes.push(FileChange::new(path, ChangeKind::Removed, Some(kind_of(&blob))));
            }
        }
        if !submodules.is_empty() || git.top_level().join(".gitmodules").exists() {
            self.submodules(git, prefix, submodules)?;
        }

        // Where the disk shows no modes, the index has the ones that a commit would get.
        let gained_a_bit = on_both_sides
            .iter()
            .any(|(blob, entry)| (kind_of(blob), entry.kind) == (Kind::File, Kind::Executable));
        let plain = match gained_a_bit && git.shows_no_modes(self.tree, prefix)? {
            true => git.staged_as_plain()?,
            false => HashSet::new(),
        };
        let same_kind = |blob: &Blob, entry: &Entry| match entry.kind {
            Kind::Executable if plain.contains(&blob.path) => kind_of(blob) == Kind::File,
            kind => kind_of(blob) == kind,
        };

        let root = self.root;
        let identical = parallel::map(
            &on_both_sides,
            || (),
            |(), (blob, entry)| {
                let same = same_kind(blob, entry)
                    && blob_id(root, entry, blob.id.len())
                        .map_err(Error::io("read", entry.path.as_path()))?
                        == blob.id;
                Ok(same)
            },
        )?;
        let differing =
            on_both_sides.iter().zip(identical).filter(|(_, same)| !same).map(|(pair, _)| pair);
        let (maybe_filtered, mut modified): (Vec<_>, Vec<_>) =
            differing.partition(|(blob, entry)| same_kind(blob, entry) && entry.kind != Kind::Link);

        // Line-end conversion and LFS give one commit different bytes; git knows how to undo them.
        for batch in maybe_filtered.chunks(200) {
            let paths = batch.iter().map(|(blob, _)| blob.path.as_path().as_os_str());
            let ids = git.run(["hash-object", "--"].map(OsStr::new).into_iter().chain(paths))?;
            let mut ids = ids.split(|byte| *byte == b'\n');
            modified
                .extend(batch.iter().filter(|(blob, _)| ids.next() != Some(blob.id.as_bytes())));
        }
        self.changes.extend(modified.iter().map(|(blob, entry)| {
            FileChange::new(entry.path.clone(), ChangeKind::Modified, Some(kind_of(blob)))
        }));
        Ok(())
    }

    /// Compares the files of the submodules that a commit `recorded`, and their commits where no file differs.
    fn submodules(&mut self, git: &Git, prefix: &TreePath, recorded: Vec<Blob>) -> Result<()> {
        let mut staged = git.staged_submodules()?;
        for blob in recorded {
            let (path, known) = (prefix.join(blob.path.as_bytes()), self.changes.len());
            let mut present = staged.remove(&blob.path);
            // One whose clone lacks the commit has only new files.
            if let Some(submodule) = git.submodule(&blob.path)? {
                present = submodule.head().map(Commit::to_string);
                if let Some(commit) = submodule.resolve(&blob.id)? {
                    self.repository(&submodule, &path, &commit)?;
                }
            }
            match present {
                _ if self.changes.len() > known => {}
                Some(id) if id != blob.id => self.submodule_moved(path, ChangeKind::Modified, id),
                _ if (self.wanted)(&path) && !self.root.join(&path).exists() => {
                    self.changes.push(FileChange::new(path, ChangeKind::Removed, None));
                }
                _ => {}
            }
        }
        for (path, id) in staged {
            self.submodule_moved(prefix.join(path.as_bytes()), ChangeKind::Added, id);
        }
        Ok(())
    }

    fn submodule_moved(&mut self, path: TreePath, kind: ChangeKind, id: String) {
        if !self.unmatched.keys().any(|new_file| new_file.as_path().starts_with(&path)) {
            self.changes.push(FileChange {
                submodule_commit: Some(id),
                ..FileChange::new(path, kind, None)
            });
        }
    }
}

pub(super) fn kind_of(blob: &Blob) -> Kind {
    match blob.mode {
        0o120000 => Kind::Link,
        mode if mode & 0o100 != 0 => Kind::Executable,
        _ => Kind::File,
    }
}

/// The id that git would give the file as it is, in a repository whose ids have `digits` hex digits.
fn blob_id(root: &Path, entry: &Entry, digits: usize) -> io::Result<String> {
    let path = root.join(&entry.path);
    let hash = if digits == 64 { hash_blob::<sha2::Sha256> } else { hash_blob::<sha1::Sha1> };
    if entry.kind == Kind::Link {
        let target = path.read_link()?.into_os_string();
        return hash(target.len() as u64, &mut target.as_bytes());
    }
    let mut file = read::open(&path)?;
    hash(file.metadata()?.len(), &mut file)
}

fn hash_blob<H: sha2::Digest>(length: u64, content: &mut dyn Read) -> io::Result<String> {
    let mut hasher = H::new_with_prefix(format!("blob {length}\0"));
    let mut buffer = [0; 32 * 1024];
    loop {
        match content.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}
