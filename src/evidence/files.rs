//! The files that a claim names: which they are, whether they may be named, and their hashes.

use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::claim::DescribedFile;
use super::secrets::SecretFiles;
use crate::digest::Digest;
use crate::error::{Code, Diagnostics, Location, Problem, Result};
use crate::read;
use crate::syntax::source::{self, Syntax, SyntaxError, Unchecked};
use crate::workspace::{Tree, TreePath, Workspace};

/// A file as it was when a claim was accepted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SealedFile {
    pub(crate) path: String,
    /// Of the content, or of a symbolic link's text, as in the tree. A deleted file has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) sha256: Option<Digest>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) deleted: bool,
}

impl SealedFile {
    /// Whether the file is still as it was sealed.
    pub(crate) fn is_intact(&self, root: &Path, tree: &Tree) -> bool {
        let Some(path) = TreePath::parse(&self.path) else { return false };
        let path = spelled(tree, &self.path).unwrap_or(path);
        let now =
            tree.get(&path).map_or_else(|| digest_on_disk(root, &path), |it| Ok(Some(it.digest)));
        now.is_ok_and(|now| now == self.sha256)
    }
}

/// A file that may be claimed.
pub(super) struct Found {
    pub(super) path: TreePath,
    /// `None` if it does not exist.
    pub(super) digest: Option<Digest>,
    /// Where its content is, which differs for a link.
    real: PathBuf,
    /// When it last changed, if it is ignored and so no tree vouches for it.
    pub(super) ignored_since: Option<Timestamp>,
}

impl Found {
    pub(super) fn seal(&self) -> SealedFile {
        SealedFile {
            path: self.path.to_string(),
            sha256: self.digest,
            deleted: self.digest.is_none(),
        }
    }

    /// Parses it, and gives its language if that could not be done.
    pub(super) fn check_syntax(&self, diagnostics: &mut Diagnostics) -> Option<String> {
        let content = read::bytes(&self.real, source::MAX_BYTES as u64);
        let why =
            match content.map(|it| (it.trim_ascii().is_empty(), source::check(&self.real, &it))) {
                Ok((true, _)) => "it is empty".to_owned(),
                Ok((_, Syntax::Valid)) => return None,
                Ok((_, Syntax::Invalid(error))) => {
                    diagnostics.problems.push(self.syntax_error(error));
                    return None;
                }
                Ok((_, Syntax::Unchecked(why))) => why.to_string(),
                Err(_) => Unchecked::TooLarge.to_string(),
            };
        let language = source::language_name(&self.real);
        let message = format!("the syntax of {} ({language}) was not checked: {why}", self.path);
        diagnostics.warnings.push(Problem::new(Code::SyntaxUnchecked, message));
        Some(language)
    }

    /// Why a source file does not parse. That is only a warning: it may be a template or a fixture.
    pub(super) fn syntax_warning(&self) -> Option<Problem> {
        let path = self.path.to_string();
        let allows_comments = path.ends_with(".json")
            && ["tsconfig", "jsconfig", ".vscode/", "devcontainer"]
                .iter()
                .any(|it| path.contains(it));
        let content = read::bytes(&self.real, source::MAX_BYTES as u64).ok()?;
        match source::check(&self.real, &content) {
            Syntax::Invalid(_) if allows_comments || content.trim_ascii().is_empty() => None,
            Syntax::Invalid(error) => Some(self.syntax_error(error)),
            Syntax::Valid | Syntax::Unchecked(_) => None,
        }
    }

    fn syntax_error(&self, SyntaxError { line, column, message }: SyntaxError) -> Problem {
        let place = Location { file: self.path.to_string(), line, column };
        Problem::new(Code::SyntaxError, format!("it does not parse: {message}")).at(place)
    }
}

pub(super) struct Files<'a> {
    workspace: &'a Workspace,
    tree: &'a Tree,
    secrets: SecretFiles<'a>,
}

impl<'a> Files<'a> {
    pub(super) fn new(workspace: &'a Workspace, tree: &'a Tree) -> Self {
        Self { workspace, tree, secrets: SecretFiles::find(workspace.root(), tree) }
    }

    /// One of `source_files`. `was_removed` knows the deletions that git's history need not show.
    pub(super) fn source(
        &self,
        file: &DescribedFile,
        was_removed: impl Fn(&TreePath) -> Result<bool>,
    ) -> Result<Result<Found, Problem>> {
        let found = match self.named(&file.path) {
            Ok(found) => found,
            Err(problem) => return Ok(Err(problem)),
        };
        Ok(match (found.digest, &file.sha256) {
            (Some(_), _) if file.deleted => Err(Problem::new(
                Code::DigestMismatch,
                format!("{} is claimed as deleted, but it exists", found.path),
            )
            .hint("delete it, or leave `deleted` out")),
            (Some(digest), Some(claimed)) if !self.has_digest(&found, claimed) => {
                let message =
                    format!("{} has the SHA-256 {digest}, not the one claimed", found.path);
                Err(Problem::new(Code::DigestMismatch, message))
            }
            (None, Some(_)) if !file.deleted => Err(unavailable(&file.path, MISSING)),
            // Without git there is no history, and the claim says no more than that it is absent.
            (None, _)
                if !(file.deleted && self.workspace.git().is_none()
                    || was_removed(&found.path)?) =>
            {
                Err(unavailable(&file.path, MISSING))
            }
            _ => Ok(found),
        })
    }

    pub(super) fn entry_point(&self, file: &DescribedFile) -> Result<Result<Found, Problem>> {
        Ok(self.source(file, |_| Ok(false))?.and_then(|found| match found.digest {
            None => Err(unavailable(&file.path, MISSING)),
            Some(_) if !found.real.is_file() => Err(unavailable(&file.path, SPECIAL)),
            Some(_) => Ok(found),
        }))
    }

    /// A link's hash may be given for its text or for what it leads to.
    fn has_digest(&self, found: &Found, claimed: &str) -> bool {
        let claimed = claimed.trim();
        let Ok(claimed) = claimed.strip_prefix("sha256:").unwrap_or(claimed).parse() else {
            return false;
        };
        let is_link = found.real != self.workspace.root().join(&found.path);
        found.digest == Some(claimed)
            || is_link && read::digest(&found.real).is_ok_and(|it| it == claimed)
    }

    fn named(&self, name: &str) -> Result<Found, Problem> {
        let root = self.workspace.root();
        let path = spelled(self.tree, name).or_else(|| self.workspace.tree_path(&root.join(name)));
        // Both names count: one may be a link that leads out of a secret folder.
        let path = match path {
            Some(_) if TreePath::parse(name).is_some_and(|it| self.secrets.holds(it.as_path())) => {
                Err(SECRET)
            }
            Some(path) => self.at(path),
            None if root.join(name).canonicalize().is_ok_and(|it| it == root) => Err(SPECIAL),
            None => Err(OUTSIDE),
        };
        path.map_err(|why| unavailable(name, why))
    }

    /// The file at `path`, or why it cannot be claimed.
    pub(super) fn at(&self, path: TreePath) -> Result<Found, &'static str> {
        let (root, in_tree) = (self.workspace.root(), self.tree.get(&path));
        let full = root.join(&path);
        if self.secrets.holds(path.as_path()) {
            return Err(SECRET);
        } else if path.as_path().iter().any(|part| part == ".git") {
            return Err("belongs to git");
        }
        let Ok(status) = full.symlink_metadata() else {
            let digest = digest_on_disk(root, &path).map_err(|_| UNREADABLE)?;
            return Ok(Found { path, digest, real: full, ignored_since: None });
        };
        let real = full.canonicalize().map_err(|_| "is a link that leads nowhere")?;
        if self.secrets.holds(real.strip_prefix(root).map_err(|_| OUTSIDE)?) {
            return Err(SECRET);
        } else if !(real.is_file() || real.is_dir() && status.is_symlink()) {
            return Err(SPECIAL);
        }
        let (digest, ignored_since) = match in_tree {
            Some(entry) => (Some(entry.digest), None),
            None => (digest_on_disk(root, &path).map_err(|_| UNREADABLE)?, changed_at(&status)),
        };
        Ok(Found { path, digest, real, ignored_since })
    }
}

/// When a file was last written or renamed. No program can set this.
pub(super) fn changed_at(file: &Metadata) -> Option<Timestamp> {
    Timestamp::new(file.ctime(), file.ctime_nsec() as i32).ok()
}

const MISSING: &str = "does not exist";
const OUTSIDE: &str = "is outside the root";
const SPECIAL: &str = "is not a regular file";
const SECRET: &str = "may hold a secret";
const UNREADABLE: &str = "cannot be read";

fn unavailable(name: &str, why: &str) -> Problem {
    let name = &name[..name.floor_char_boundary(500)];
    let hint = match why {
        SECRET => "leave it out of the claim",
        _ => "name each file by its path from the project's root",
    };
    Problem::new(Code::FileUnavailable, format!("`{name}` {why}")).hint(hint)
}

/// The file that reports spell `name`, because its own name is not UTF-8.
fn spelled(tree: &Tree, name: &str) -> Option<TreePath> {
    let paths = name.contains("\\x").then(|| tree.entries().iter().map(|entry| &entry.path))?;
    paths
        .filter(|path| str::from_utf8(path.as_bytes()).is_err())
        .find(|it| it.to_string() == name)
        .cloned()
}

/// What the tree would hold for `path`; `None` if nothing is there.
fn digest_on_disk(root: &Path, path: &TreePath) -> io::Result<Option<Digest>> {
    let full = root.join(path);
    match full.symlink_metadata() {
        Ok(it) if it.is_symlink() => Ok(Some(Digest::of(full.read_link()?.as_os_str().as_bytes()))),
        Ok(_) => read::open_beneath(root, path.as_path()).and_then(Digest::of_reader).map(Some),
        Err(it) if matches!(it.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
