//! The files whose hash must not be shown: a short secret can be guessed from it.

use std::fs;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::own_files::FileId;
use crate::conventions::Role;
use crate::read;
use crate::workspace::Tree;

const NAMES: [&str; 8] = [
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    ".netrc",
    ".pgpass",
    ".git-credentials",
    ".htpasswd",
];
const FOLDERS: [&str; 8] =
    [".ssh", ".aws", ".gnupg", ".docker", ".kube", ".azure", ".config/gcloud", ".config/gh"];
const KEY_ENDINGS: [&str; 4] = [".pem", ".key", ".p12", ".pfx"];
const TEMPLATE_ENDINGS: [&str; 4] = [".example", ".sample", ".template", ".dist"];
const MAX_INSPECTED: u64 = 1 << 20;

pub(super) struct SecretFiles<'a> {
    root: &'a Path,
    /// So that another name for one, by a symbolic or a hard link, is known too.
    known: Vec<FileId>,
}

impl<'a> SecretFiles<'a> {
    /// Looks in the tree, and among the root's own files, where an ignored `.env` is.
    pub(super) fn find(root: &'a Path, tree: &Tree) -> Self {
        let in_root =
            fs::read_dir(root).into_iter().flatten().flatten().map(|it| it.file_name().into());
        let paths =
            tree.entries().iter().map(|entry| entry.path.as_path().to_owned()).chain(in_root);
        let secrets = paths.filter(|path| is_named_secret(root, path)).map(|path| root.join(path));
        // `.env` is often a link to `.env.example`, which stays what it is.
        let is_template = |path: &Path| {
            path.canonicalize()
                .is_ok_and(|it| ends_with_any(&it.to_string_lossy(), &TEMPLATE_ENDINGS))
        };
        let secrets = secrets.filter(|path| path.is_file() && !is_template(path));
        Self { root, known: secrets.filter_map(|path| FileId::of(&path)).collect() }
    }

    /// `path` is from the root.
    pub(super) fn holds(&self, path: &Path) -> bool {
        is_named_secret(self.root, path)
            || FileId::of(&self.root.join(path)).is_some_and(|file| self.known.contains(&file))
    }
}

fn is_named_secret(root: &Path, path: &Path) -> bool {
    let text = path.to_string_lossy();
    let folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfc().collect::<String>().to_lowercase()
    };
    let (folder, name) = folded.rsplit_once('/').unwrap_or(("", &folded));
    let is_in = |folders: &[&str]| {
        let folder = format!("/{folder}/");
        folders.iter().any(|it| {
            folder.match_indices(it).any(|(at, it)| {
                folder[..at].ends_with('/') && folder[at + it.len()..].starts_with('/')
            })
        })
    };
    let content = || read::text(&root.join(path), MAX_INSPECTED).map(|text| text.to_lowercase());
    if NAMES.contains(&name) || folder.contains('.') && is_in(&FOLDERS) {
        true
    } else if name.ends_with(".env") || name.starts_with(".env.") {
        !ends_with_any(name, &TEMPLATE_ENDINGS)
    } else if ends_with_any(name, &KEY_ENDINGS) {
        let is_public =
            |text: String| text.contains("-----begin ") && !text.contains("private key");
        !Role::by_folders(&folded).belongs_to_tests() && !content().is_ok_and(is_public)
    } else if name == ".npmrc" || name == ".pypirc" {
        let is_credential = |line: &str| {
            (line.contains("_auth") || line.contains("password")) && !line.contains("${")
        };
        !content().is_ok_and(|text| !text.lines().any(is_credential))
    } else {
        false
    }
}

fn ends_with_any(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}
