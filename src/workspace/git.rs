//! The one way to ask git. Nothing here changes the user's files, index or branches.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::TreePath;
use crate::error::{Code, Error, Problem, Result};
use crate::process::tool;

/// A commit's full id.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Commit(String);

impl Commit {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn short(&self) -> &str {
        &self.0[..12]
    }
}

impl TryFrom<String> for Commit {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        let well_formed =
            matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        if well_formed { Ok(Self(id)) } else { Err("a commit id is 40 or 64 hex digits") }
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// git, as seen from one folder of a work tree. Paths are relative to that folder.
#[derive(Debug, Clone)]
pub(crate) struct Git {
    folder: PathBuf,
    top_level: PathBuf,
    head: Option<Commit>,
    tracked: OnceLock<Vec<TreePath>>,
}

/// A file or submodule of a commit.
pub(super) struct Blob {
    pub(super) path: TreePath,
    pub(super) mode: u32,
    pub(super) id: String,
}

impl Blob {
    /// A record of `ls-tree -z`.
    fn parse(record: &[u8]) -> Option<Self> {
        let (header, path) = record.split_at(memchr::memchr(b'\t', record)?);
        let mut fields = str::from_utf8(header).ok()?.split(' ');
        let mode = u32::from_str_radix(fields.next()?, 8).ok()?;
        Some(Self { path: TreePath::from_bytes(&path[1..]), mode, id: fields.nth(1)?.to_owned() })
    }
}

/// The first with `rev-parse --end-of-options`.
const OLDEST_VERSION: (u32, u32) = (2, 30);
pub(super) const PLAIN_MODE: u32 = 0o100644;
pub(super) const SUBMODULE_MODE: u32 = 0o160000;
/// Only plans and settings files are read from a commit, and this is their limit on disk too.
const MAX_SHOWN: u64 = 16 << 20;

pub(super) fn top_level(directory: &Path) -> Option<&Path> {
    directory.ancestors().find(|folder| folder.join(".git").exists())
}

impl Git {
    pub(super) fn open(folder: &Path) -> Result<Option<Self>> {
        let Some(top_level) = top_level(folder) else { return Ok(None) };
        let mut git = Self {
            folder: folder.to_owned(),
            top_level: top_level.to_owned(),
            head: None,
            tracked: OnceLock::new(),
        };
        match git.resolve("HEAD") {
            // An older git answers as if there were no commit.
            Ok(None) => git.require_version()?,
            Ok(head) => git.head = head,
            Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::NotFound => {
                return Ok(None);
            }
            Err(Error::Git { message, .. })
                if message.contains("not a git repository")
                    || message.contains("invalid gitfile") =>
            {
                return Ok(None);
            }
            Err(Error::Git { message, .. }) if message.contains("safe.directory") => {
                return Err(foreign(top_level).into());
            }
            Err(error) => return git.require_version().and(Err(error)),
        }
        Ok(Some(git))
    }

    fn require_version(&self) -> Result<()> {
        let Ok(output) = start(tool::command("git").arg("--version")) else { return Ok(()) };
        let said = String::from_utf8_lossy(&output.stdout);
        let mut numbers = said
            .trim_start_matches("git version ")
            .split('.')
            .map_while(|part| part.trim().parse().ok());
        match numbers.next().zip(numbers.next()) {
            Some(version) if version < OLDEST_VERSION => {
                let (major, minor) = OLDEST_VERSION;
                let message =
                    format!("{} is too old: proofgate needs {major}.{minor} or later", said.trim());
                Err(Problem::new(Code::GitError, message).hint("put a newer git on `PATH`").into())
            }
            _ => Ok(()),
        }
    }

    /// The repository of the submodule at `path`, if it is checked out.
    pub(super) fn submodule(&self, path: &TreePath) -> Result<Option<Self>> {
        let folder = self.folder.join(path);
        if folder.join(".git").exists() { Self::open(&folder) } else { Ok(None) }
    }

    /// The same repository, seen from its top level.
    pub(super) fn at_top_level(&self) -> Self {
        let top_level = self.top_level.clone();
        Self {
            folder: top_level.clone(),
            top_level,
            head: self.head.clone(),
            tracked: OnceLock::new(),
        }
    }

    pub(crate) fn top_level(&self) -> &Path {
        &self.top_level
    }

    /// `None` before the first commit.
    pub(crate) fn head(&self) -> Option<&Commit> {
        self.head.as_ref()
    }

    /// `None` on a detached HEAD.
    pub(crate) fn branch(&self) -> Result<Option<String>> {
        let name = self.ask(["symbolic-ref", "-q", "HEAD"])?;
        Ok(name.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned()))
    }

    pub(crate) fn resolve(&self, revision: &str) -> Result<Option<Commit>> {
        let id = self.ask([
            "rev-parse",
            "-q",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])?;
        Ok(id.and_then(|id| id.try_into().ok()))
    }

    pub(crate) fn merge_base(&self, a: &Commit, b: &Commit) -> Result<Option<Commit>> {
        if a == b {
            return Ok(Some(a.clone()));
        }
        Ok(self.ask(["merge-base", a.as_str(), b.as_str()])?.and_then(|id| id.try_into().ok()))
    }

    /// Whether `ancestor`, which this clone may lack, is `commit` or lies behind it.
    pub(crate) fn descends_from(&self, commit: &Commit, ancestor: &Commit) -> Result<bool> {
        Ok(self.resolve(ancestor.as_str())?.is_some()
            && self.merge_base(commit, ancestor)?.as_ref() == Some(ancestor))
    }

    /// The files and submodules below the folder in which two commits differ.
    pub(crate) fn differing(&self, a: &Commit, b: &Commit) -> Result<Vec<TreePath>> {
        let flags =
            ["diff-tree", "-r", "-z", "--name-only", "--relative", "--ignore-submodules=none"];
        let listed = self.run(flags.into_iter().chain([a.as_str(), b.as_str()]))?;
        Ok(records(&listed).map(TreePath::from_bytes).collect())
    }

    /// The content of `path` in `commit`, if it is a file there. Links within the commit are not followed.
    pub(crate) fn show(&self, commit: &Commit, path: &TreePath) -> Result<Option<Vec<u8>>> {
        let mut object = std::ffi::OsString::from(format!("{commit}:./"));
        object.push(path.as_path());
        let mut command = self.command();
        command.args(["cat-file", "blob"]).arg(object);
        let output =
            tool::output_up_to(&mut command, Stdio::null(), MAX_SHOWN + 1).map_err(cannot_run)?;
        if output.stdout.len() as u64 > MAX_SHOWN {
            return Err(Error::TooLarge { path: path.as_path().to_owned(), limit: MAX_SHOWN });
        }
        if output.status.success() {
            return Ok(Some(output.stdout));
        }
        // git fails alike for a missing path and a missing object, and only the first is an answer.
        let is_there = self.blobs(commit, Some(path))?.iter().any(|blob| blob.path == *path);
        if is_there { Err(failure(&command, &output)) } else { Ok(None) }
    }

    /// What the index lists, as of the first call.
    pub(crate) fn tracked(&self) -> Result<&[TreePath]> {
        if let Some(tracked) = self.tracked.get() {
            return Ok(tracked);
        }
        let listed = self.run(["ls-files", "-z", "--cached"])?;
        Ok(self.tracked.get_or_init(|| records(&listed).map(TreePath::from_bytes).collect()))
    }

    /// The commit that the index records for each submodule.
    pub(super) fn staged_submodules(&self) -> Result<HashMap<TreePath, String>> {
        let listed = self.run(["ls-files", "-z", "--stage"])?;
        let parse = |record: &[u8]| {
            let (header, path) = record.split_at(memchr::memchr(b'\t', record)?);
            let id = str::from_utf8(header.strip_prefix(b"160000 ")?).ok()?.split(' ').next()?;
            Some((TreePath::from_bytes(&path[1..]), id.to_owned()))
        };
        Ok(records(&listed).filter_map(parse).collect())
    }

    pub(super) fn blobs(&self, commit: &Commit, only: Option<&TreePath>) -> Result<Vec<Blob>> {
        let arguments = ["ls-tree", "-r", "-z", commit.as_str(), "--"].map(OsStr::new);
        let listed =
            self.run(arguments.into_iter().chain(only.map(|path| path.as_path().as_os_str())))?;
        Ok(records(&listed).filter_map(Blob::parse).collect())
    }

    /// A git command in this folder, safe from replace refs, hooks and monitors.
    pub(super) fn command(&self) -> Command {
        let mut command = tool::command("git");
        command.current_dir(&self.folder).envs([("LC_ALL", "C"), ("GIT_TERMINAL_PROMPT", "0")]);
        command.args(["--no-replace-objects", "--no-optional-locks", "--literal-pathspecs"]);
        command.args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"]);
        command
    }

    /// The output of a command that must succeed.
    pub(crate) fn run<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<Vec<u8>> {
        succeed(self.command().args(arguments))
    }

    /// The trimmed output of a command for which exit 1 means "none".
    pub(super) fn ask<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<Option<String>> {
        let mut command = self.command();
        let output = start(command.args(arguments))?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())),
            Some(1) => Ok(None),
            _ => Err(failure(&command, &output)),
        }
    }
}

pub(super) fn succeed(command: &mut Command) -> Result<Vec<u8>> {
    let output = start(command)?;
    if output.status.success() { Ok(output.stdout) } else { Err(failure(command, &output)) }
}

fn start(command: &mut Command) -> Result<Output> {
    tool::output(command).map_err(cannot_run)
}

pub(super) fn cannot_run(source: io::Error) -> Error {
    Error::io("run", Path::new("git"))(source)
}

/// A repository's settings can run commands, so whether to trust it stays the user's decision.
fn foreign(top_level: &Path) -> Problem {
    let path = top_level.to_string_lossy();
    let word = shlex::try_quote(&path).unwrap_or_default();
    Problem::new(Code::GitError, format!("git refuses {path}, which belongs to another user"))
        .hint(format!("if you trust it, run `git config --global --add safe.directory {word}`"))
}

fn failure(command: &Command, output: &Output) -> Error {
    let is_setting =
        |argument: &std::borrow::Cow<'_, str>| argument.starts_with('-') || argument.contains('=');
    let arguments: Vec<_> =
        command.get_args().map(OsStr::to_string_lossy).skip_while(is_setting).take(6).collect();
    let message =
        String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
    Error::Git { arguments: arguments.join(" "), message }
}

/// The records of `-z` output.
pub(super) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_survives_a_listing_and_no_damage_panics() {
        let mut rng = fastrand::Rng::with_seed(1);
        let id = "0123456789".repeat(4);
        for _ in 0..2000 {
            let letter = |_| b"a \t\n\"\\\xff-"[rng.usize(..8)];
            let name: Vec<u8> = (0..6).map(letter).collect();
            let mut record = [format!("100755 blob {id}\t").as_bytes(), &name].concat();
            let blob = Blob::parse(&record).unwrap();
            assert_eq!((blob.path.as_bytes(), blob.mode, &blob.id), (&name[..], 0o100755, &id));

            let at = rng.usize(..record.len());
            record[at] = rng.u8(..);
            record.truncate(rng.usize(at..=record.len()));
            for blob in records(&record).filter_map(Blob::parse) {
                assert!(blob.path.as_bytes().len() < record.len());
            }
        }
    }
}
