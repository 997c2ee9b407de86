//! Disks on which one file answers to several names, as on macOS.
//!
//! There `Café.py` may be listed in another case, or with its accent as a character of its own (NFD),
//! and git still calls it `Café.py`. The tree takes git's spelling, so that it is the same in every clone.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::{Git, TreePath, work_trees};
use crate::error::Result;
use crate::read;

const MAX_SETTINGS: u64 = 16 << 20;

/// How git compares names in one repository.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct NameRules {
    pub(super) ignores_case: bool,
    /// It reads each name as NFC.
    precomposes: bool,
}

impl Git {
    pub(super) fn name_rules(&self) -> Result<NameRules> {
        // `git init` writes these keys only on such a disk, which spares everyone else a process.
        let file = work_trees::repository(self.top_level()).map(|it| it.join("config"));
        let text = file.and_then(|it| read::bytes(&it, MAX_SETTINGS).ok()).unwrap_or_default();
        let text = String::from_utf8_lossy(&text).to_ascii_lowercase();
        if !text.contains("ignorecase") && !text.contains("precomposeunicode") {
            return Ok(NameRules::default());
        }
        let keys = r"^core\.(ignorecase|precomposeunicode)$";
        let found = self.ask(["config", "--type=bool", "--get-regexp", keys])?.unwrap_or_default();
        let is_on = |key| found.lines().rev().find_map(|it| it.strip_prefix(key)) == Some(" true");
        Ok(NameRules {
            ignores_case: is_on("core.ignorecase"),
            precomposes: is_on("core.precomposeunicode"),
        })
    }
}

impl NameRules {
    /// `path` as git would read it from the disk.
    pub(super) fn as_read(self, path: &Path) -> Cow<'_, Path> {
        match path.to_str() {
            Some(text) if self.precomposes && !text.is_ascii() => {
                Cow::Owned(text.nfc().collect::<String>().into())
            }
            _ => Cow::Borrowed(path),
        }
    }
}

/// Gives listed paths the spelling that git has for them, or will give them.
///
/// No setting is believed for this: on Linux, a test that is renamed to `TEST_a.py` no longer runs.
pub(super) struct Respeller<'a> {
    root: &'a Path,
    rules: NameRules,
    /// The last part of each tracked path, and of each folder above one, by its folded path.
    names: HashMap<String, &'a OsStr>,
    /// What [`Self::is_other_name`] has found.
    answers: HashMap<(PathBuf, PathBuf), bool>,
}

impl<'a> Respeller<'a> {
    /// `unmet` are the tracked paths that the disk does not list as git spells them.
    pub(super) fn new(root: &'a Path, rules: NameRules, unmet: &'a [TreePath]) -> Self {
        let paths = unmet.iter().flat_map(|path| path.as_path().ancestors());
        let names = paths.filter_map(|path| Some((fold(path), path.file_name()?))).collect();
        Self { root, rules, names, answers: HashMap::new() }
    }

    /// Says whether it changed `path`.
    pub(super) fn respell(&mut self, path: &mut TreePath) -> bool {
        let mut spelled = PathBuf::new();
        for part in path.as_path() {
            let listed = spelled.join(part);
            let for_git = match self.names.get(&fold(&listed)) {
                Some(name) => spelled.join(name),
                None => spelled.join(self.rules.as_read(Path::new(part))),
            };
            let is_alias = for_git != listed && self.is_other_name(&listed, &for_git);
            spelled = if is_alias { for_git } else { listed };
        }
        let spelled = TreePath::from_bytes(spelled.as_os_str().as_bytes());
        std::mem::replace(path, spelled) != *path
    }

    /// Whether `other` leads to the entry `listed`, and is no entry of its own as a hard link would be.
    fn is_other_name(&mut self, listed: &Path, other: &Path) -> bool {
        let paths = (self.root.join(listed), self.root.join(other));
        *self.answers.entry(paths).or_insert_with_key(|(listed, other)| {
            let inode = |path: &Path| path.symlink_metadata().ok().map(|status| status.ino());
            let has_no_entry = || {
                let entries = other.parent().and_then(|folder| folder.read_dir().ok());
                entries.is_some_and(|it| it.flatten().all(|entry| entry.path() != *other))
            };
            inode(other).is_some_and(|other| Some(other) == inode(listed)) && has_no_entry()
        })
    }
}

fn fold(path: &Path) -> String {
    path.to_string_lossy().to_lowercase().nfc().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No such disk can be had on Linux, so `aliases` stands in for what it would answer.
    fn respelled(listed: &str, unmet: &[&str], aliases: &[(&str, &str)]) -> String {
        let root = Path::new("/no such root");
        let unmet: Vec<_> = unmet.iter().filter_map(TreePath::parse).collect();
        let rules = NameRules { ignores_case: true, precomposes: true };
        let mut respeller = Respeller::new(root, rules, &unmet);
        let answer = |(listed, other): &(&str, &str)| ((root.join(listed), root.join(other)), true);
        respeller.answers.extend(aliases.iter().map(answer));
        let mut path = TreePath::parse(listed).unwrap();
        assert_eq!(respeller.respell(&mut path), path.to_string() != listed);
        path.to_string()
    }

    #[test]
    fn a_name_takes_gits_spelling_where_the_disk_answers_to_it() {
        let (composed, decomposed) = ("caf\u{e9}.py", "cafe\u{301}.py");
        let folder = ("Src", "src");
        assert_eq!(
            respelled("Src/A.py", &["src/a.py"], &[folder, ("src/A.py", "src/a.py")]),
            "src/a.py"
        );
        assert_eq!(respelled("Src/New.py", &["src/a.py"], &[folder]), "src/New.py");
        assert_eq!(respelled(decomposed, &[composed], &[(decomposed, composed)]), composed);
        assert_eq!(respelled(composed, &[decomposed], &[(composed, decomposed)]), decomposed);
        // A new file, as `git add` will name it.
        assert_eq!(respelled(decomposed, &[], &[(decomposed, composed)]), composed);

        assert_eq!(respelled("Src/A.py", &["src/a.py"], &[]), "Src/A.py");
        assert_eq!(respelled(decomposed, &[composed], &[]), decomposed);
    }
}
