//! The rest of the repository, when the root is only a folder of it.
//!
//! Those files are no part of the tree, but a proof can load them. Here git is believed, since
//! hashing a whole monorepo for one package's plan would cost more than its proofs.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::git::records;
use super::masks::is_false_change;
use super::{Commit, TreePath, Workspace};
use crate::digest::{Digest, Hasher};
use crate::error::Result;

const IGNORE_RULES: &str = "--exclude-per-directory=.gitignore";

impl Workspace {
    /// A digest of what `commit` holds outside the root.
    pub(crate) fn digest_outside(&self, commit: &Commit) -> Result<Digest> {
        let mut hasher = Hasher::default();
        let Some(git) = self.git().map(|git| git.at_top_level()) else {
            return Ok(hasher.finish());
        };
        // Each folder on the way to the root, without the entry that leads there.
        let mut folder = PathBuf::from(".");
        for step in self.root.strip_prefix(git.top_level()).into_iter().flatten() {
            let listing = ["ls-tree", "-z", commit.as_str()].map(Into::into);
            let listed = git.run(listing.into_iter().chain([folder.join("")]))?;
            folder.push(step);
            let leads_there = |record: &&[u8]| {
                let path = record.splitn(2, |byte| *byte == b'\t').last().map(TreePath::from_bytes);
                path == TreePath::parse(&folder)
            };
            records(&listed)
                .filter(|record| !leads_there(record))
                .for_each(|record| hasher.field(record));
        }
        Ok(hasher.finish())
    }

    /// The files outside the root that may differ from `commit`, named from git's top level.
    pub(crate) fn changes_outside(&self, commit: &Commit) -> Result<Vec<TreePath>> {
        let git = self.git().filter(|git| git.top_level() != self.root);
        let Some((git, head)) = git.map(|git| git.at_top_level()).zip(self.head()) else {
            return Ok(Vec::new());
        };
        let status = git.run(["status", "--porcelain", "-z", "--no-renames", "-uall"])?;
        let uncommitted = records(&status).filter_map(|record| {
            let (state, path) = record.split_at_checked("XY ".len())?;
            let file = TreePath::from_bytes(path);
            // A staged change, with a letter in the first place, is real whatever the disk shows.
            let is_false = matches!(state[0], b' ' | b'?')
                && is_false_change(git.top_level(), &file, state != b"?? ");
            (!is_false).then_some(path)
        });
        let difference =
            git.run(["diff-tree", "-r", "-z", "--name-only", commit.as_str(), head.as_str()])?;
        let paths: BTreeSet<_> =
            uncommitted.chain(records(&difference)).map(TreePath::from_bytes).collect();
        let is_foreign = |path: &TreePath| {
            let path = git.top_level().join(path);
            !path.starts_with(&self.root)
                && !self.is_linked_work_tree(&path)
                && !self.own_outside.iter().any(|own| path.starts_with(own))
        };
        Ok(paths.into_iter().filter(is_foreign).collect())
    }

    /// The files outside the root that git tracks or would, named from its top level.
    pub(crate) fn files_outside(&self) -> Result<Vec<TreePath>> {
        let mut files = self.listed_outside(&["--cached", "--recurse-submodules"])?;
        files.extend(self.listed_outside(&["--others", IGNORE_RULES])?);
        Ok(files)
    }

    /// The outermost ignored paths outside the root, named from git's top level.
    pub(crate) fn ignored_outside(&self) -> Result<Vec<TreePath>> {
        let mut ignored =
            self.listed_outside(&["--others", "--ignored", "--directory", IGNORE_RULES])?;
        super::keep_outermost(&mut ignored);
        Ok(ignored)
    }

    fn listed_outside(&self, flags: &[&str]) -> Result<Vec<TreePath>> {
        let Some(git) = self.git().filter(|git| git.top_level() != self.root) else {
            return Ok(Vec::new());
        };
        let listed = git.at_top_level().run(["ls-files", "-z"].iter().chain(flags))?;
        let paths = records(&listed).filter_map(|path| TreePath::parse(TreePath::from_bytes(path)));
        let root = self.root_from_top();
        Ok(paths.filter(|it| !it.as_path().starts_with(root) && !root.starts_with(it)).collect())
    }
}
