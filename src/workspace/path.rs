//! The name of a file in a tree.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

/// A path below the root, joined by `/`. It is bytes, ordered as bytes, and need not be UTF-8.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TreePath(Box<[u8]>);

impl TreePath {
    /// `None` for a path that is absolute, climbs with `..` or names the root itself.
    pub(crate) fn parse(path: impl AsRef<Path>) -> Option<Self> {
        let mut parsed = Self::default();
        for component in path.as_ref().components() {
            match component {
                Component::Normal(name) => parsed = parsed.join(name.as_bytes()),
                Component::CurDir => {}
                _ => return None,
            }
        }
        Some(parsed).filter(|parsed| !parsed.0.is_empty())
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }

    pub(super) fn join(&self, rest: &[u8]) -> Self {
        if self.0.is_empty() {
            Self::from_bytes(rest)
        } else {
            Self([&self.0, &b"/"[..], rest].concat().into())
        }
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub(crate) fn as_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.0))
    }
}

impl AsRef<Path> for TreePath {
    fn as_ref(&self) -> &Path {
        self.as_path()
    }
}

impl fmt::Display for TreePath {
    /// Bytes that are not UTF-8 show as `\xNN`, so that two such names stay distinct.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .utf8_chunks()
            .try_for_each(|chunk| write!(f, "{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
    }
}

impl fmt::Debug for TreePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl serde::Serialize for TreePath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// `path` made absolute, with no link among the folders that lead to it. It need not exist.
pub(crate) fn resolve(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let mut folders = path.ancestors().skip(1);
    folders
        .find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)))
}

/// The user's home folder, with no link in its path.
pub(crate) fn real_home() -> Option<PathBuf> {
    std::env::home_dir()?.canonicalize().ok()
}

/// Sorts `paths`, and drops each that lies in another.
pub(crate) fn keep_outermost<P: AsRef<Path>>(paths: &mut Vec<P>) {
    paths.sort_by(|a, b| a.as_ref().cmp(b.as_ref()));
    paths.dedup_by(|inner, outer| inner.as_ref().starts_with(outer));
}

/// Where `text` names the absolute `path` or one below it. `/app` is not in `/usr/app` or `/apple`.
pub(crate) fn mentions_of<'a>(path: &'a Path, text: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let path = path.as_os_str().as_bytes();
    let is_in_a_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let ends = move |rest: &[u8]| match rest {
        // A full stop may end a sentence.
        [b'.', next, ..] | [next, ..] => !is_in_a_name(next),
        [] => true,
    };
    memchr::memmem::find_iter(text, path).filter(move |&start| {
        !text[..start].last().is_some_and(|byte| is_in_a_name(byte) || *byte == b'.')
            && ends(&text[start + path.len()..])
    })
}
