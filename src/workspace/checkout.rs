//! Checks a commit out elsewhere, as a repository that borrows the user's objects and writes none.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use super::git::{Blob, PLAIN_MODE, SUBMODULE_MODE, succeed};
use super::{Commit, Git, TreePath, write};
use crate::error::{Error, Result};

/// What a checkout lacks, although the user's project may have needed it.
#[derive(Debug, Default)]
pub(crate) struct Gaps {
    /// They are checked out, but their clones lack the commit, as a shallow one does.
    pub(crate) shallow_submodules: Vec<TreePath>,
    /// They have been removed since, so there is no clone to take them from.
    pub(crate) removed_submodules: Vec<TreePath>,
    /// These files are as git stores them, since their filter failed, as Git LFS does without the object.
    pub(crate) unfiltered: Vec<TreePath>,
}

impl Git {
    /// Makes `destination` a repository at `commit`, with its submodules, and writes only `paths` there.
    /// They start at the top level. `all_executable` makes it like a checkout on a disk that shows no modes.
    pub(crate) fn check_out(
        &self,
        commit: &Commit,
        paths: &[TreePath],
        destination: &Path,
        all_executable: bool,
    ) -> Result<Gaps> {
        let git = &self.at_top_level();
        git.lend_history(commit, destination, all_executable)?;
        let mut gaps = Gaps::default();
        if paths.is_empty() && !git.top_level().join(".gitmodules").exists() {
            return Ok(gaps);
        }
        let wanted: HashSet<&TreePath> = paths.iter().collect();
        let (submodules, mut files): (Vec<_>, Vec<_>) =
            git.blobs(commit, None)?.into_iter().partition(|blob| blob.mode == SUBMODULE_MODE);
        files.retain(|blob| wanted.contains(&blob.path));
        gaps.unfiltered = git.write_files(commit, &files, destination)?;
        for blob in files.iter().filter(|blob| all_executable && blob.mode == PLAIN_MODE) {
            let path = destination.join(&blob.path);
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755))
                .map_err(Error::io("write", &path))?;
        }

        for Blob { path, id, .. } in submodules {
            let Some(submodule) = git.submodule(&path)? else {
                // If its folder is there, the user has not checked it out either.
                gaps.removed_submodules
                    .extend((!git.top_level().join(&path).exists()).then_some(path));
                continue;
            };
            let Some(commit) = submodule.resolve(&id)? else {
                gaps.shallow_submodules.push(path);
                continue;
            };
            let inside = paths.iter().filter_map(|it| it.as_path().strip_prefix(&path).ok());
            let inside: Vec<_> = inside.filter_map(TreePath::parse).collect();
            let its =
                submodule.check_out(&commit, &inside, &destination.join(&path), all_executable)?;
            let from_top = |inner: TreePath| path.join(inner.as_bytes());
            gaps.shallow_submodules.extend(its.shallow_submodules.into_iter().map(from_top));
            gaps.removed_submodules.extend(its.removed_submodules.into_iter().map(from_top));
            gaps.unfiltered.extend(its.unfiltered.into_iter().map(from_top));
        }
        Ok(gaps)
    }

    fn lend_history(
        &self,
        commit: &Commit,
        destination: &Path,
        all_executable: bool,
    ) -> Result<()> {
        let git_folder = destination.join(".git");
        let format = if commit.as_str().len() == 64 {
            "--object-format=sha256"
        } else {
            "--object-format=sha1"
        };
        let mut init = self.command();
        init.env("GIT_DEFAULT_REF_FORMAT", "files")
            .args(["init", "-q", "--template=", format])
            .arg(destination);
        succeed(&mut init)?;
        borrow_history(self, commit, &git_folder)?;
        if all_executable {
            let mut configure = self.command();
            configure.args(["config", "--file"]).arg(git_folder.join("config"));
            succeed(configure.args(["core.fileMode", "false"]))?;
        }
        // `git archive` would drop export-ignore files, and a work tree would inherit a sparse checkout.
        succeed(self.index_command(destination).args(["read-tree", commit.as_str()])).map(drop)
    }

    /// Gives the files whose filter failed.
    fn write_files(
        &self,
        commit: &Commit,
        files: &[Blob],
        destination: &Path,
    ) -> Result<Vec<TreePath>> {
        let write = |files: &[Blob]| {
            let mut command = self.index_command(destination);
            command.args(["checkout-index", "--force", "--"]);
            succeed(command.args(files.iter().map(|blob| blob.path.as_path())))
        };
        if !files.is_empty() {
            self.fetch_differing_blobs(commit)?;
        }
        let mut unfiltered = Vec::new();
        for batch in files.chunks(200).filter(|batch| write(batch).is_err()) {
            for blob in batch {
                let Err(error) = write(std::slice::from_ref(blob)) else { continue };
                let stored = self.show(commit, &blob.path).ok().flatten().ok_or(error)?;
                write::replace_cache(&destination.join(&blob.path), &stored)?;
                unfiltered.push(blob.path.clone());
            }
        }
        Ok(unfiltered)
    }

    /// A command on the user's objects and settings, with the index and the files of `checkout`.
    fn index_command(&self, checkout: &Path) -> Command {
        let mut command = self.command();
        command.env("GIT_INDEX_FILE", checkout.join(".git/index")).arg("--work-tree").arg(checkout);
        for setting in
            ["core.sparseCheckout", "index.sparse", "core.splitIndex", "submodule.recurse"]
        {
            command.args(["-c", &format!("{setting}=false")]);
        }
        command
    }
}

/// Gives a new repository the commit, its history and the tags, for tests that ask git for a version.
fn borrow_history(git: &Git, commit: &Commit, git_folder: &Path) -> Result<()> {
    let common = git.run(["rev-parse", "--git-common-dir"])?;
    let common =
        git.top_level().join(OsStr::from_bytes(common.strip_suffix(b"\n").unwrap_or(&common)));
    let tags = git.run(["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"])?;
    let write = || -> io::Result<()> {
        fs::create_dir_all(git_folder.join("objects/info"))?;
        fs::write(
            git_folder.join("objects/info/alternates"),
            common.join("objects").as_os_str().as_bytes(),
        )?;
        fs::write(git_folder.join("packed-refs"), tags)?;
        if common.join("shallow").exists() {
            fs::copy(common.join("shallow"), git_folder.join("shallow"))?;
        }
        fs::write(git_folder.join("HEAD"), format!("{commit}\n"))
    };
    write().map_err(Error::io("write", git_folder))
}
