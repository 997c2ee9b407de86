//! The variables of a project's `.env` files. Its commands load them, so they can print them too.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::read;

const MAX_BYTES: u64 = 1 << 20;
/// `.env.example` holds placeholders such as `password`, which must stay readable in a log.
const TEMPLATES: [&str; 6] = ["example", "sample", "template", "tpl", "dist", "schema"];

/// Like the environment, they belong to the whole process: no text may be masked without them.
static VARIABLES: Mutex<BTreeSet<(String, String)>> = Mutex::new(BTreeSet::new());

/// Whether `path` is named like `.env`, `.env.local` or `test.env`.
pub(crate) fn is_env_file(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    let name = &bytes[memchr::memrchr(b'/', bytes).map_or(0, |slash| slash + 1)..];
    let is_template = |word: &[u8]| TEMPLATES.iter().any(|it| it.as_bytes() == word);
    (name.ends_with(b".env") || name.starts_with(b".env."))
        && !name.split(|byte| *byte == b'.').any(is_template)
}

/// From here on, [`super::Secrets`] also masks the secrets in `files`.
pub(crate) fn learn(files: impl IntoIterator<Item = PathBuf>) {
    for bytes in files.into_iter().filter_map(|file| read::bytes(&file, MAX_BYTES).ok()) {
        let found = parse(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'));
        VARIABLES.lock().unwrap_or_else(PoisonError::into_inner).extend(found);
    }
}

pub(super) fn variables() -> BTreeSet<(String, String)> {
    VARIABLES.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Loaders disagree: to dotenvy `KEY=pa$word` is `pa` and `KEY=two words` an error, while Node's
/// takes both as they stand. So each line also counts as it is written.
fn parse(text: &str) -> Vec<(String, String)> {
    let as_written = text.lines().filter_map(|line| {
        let (name, value) = line.trim().split_once('=')?;
        let (name, value) = (name.trim_start_matches("export ").trim(), value.trim());
        let value = match value.chars().next()? {
            quote @ ('"' | '\'' | '`') => value[1..].split(quote).next()?,
            _ => value.split(" #").next()?,
        };
        (!name.starts_with('#')).then(|| (name.to_owned(), value.to_owned()))
    });
    // Each item takes at least a line, also one that is an error.
    let loaded = dotenvy::from_read_iter(text.as_bytes()).take(text.lines().count()).flatten();
    loaded.chain(as_written).collect()
}
