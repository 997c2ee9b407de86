//! Which files a host reads. Some read one only where another is absent, and a new file must hide none.

use std::path::Path;

use super::{MAX_BYTES, instructions};
use crate::hook::Host;
use crate::read;

/// The files that may hold one of the hook's two parts.
pub(super) struct Candidates {
    /// The one that the host reads in this project.
    pub(super) read: &'static str,
    pub(super) others: Vec<&'static str>,
}

impl Candidates {
    /// The first of `preferred` that exists, else `usual`.
    fn choose(root: &Path, preferred: &[&'static str], usual: &'static str) -> Self {
        let read = preferred.iter().copied().find(|name| root.join(name).exists()).unwrap_or(usual);
        let all = preferred.iter().copied().chain([usual]);
        Self { read, others: all.filter(|name| *name != read).collect() }
    }
}

pub(super) fn settings(root: &Path, host: Host) -> Candidates {
    Candidates::choose(root, host.profile().hook_files, host.profile().settings)
}

pub(super) fn instructions(root: &Path, host: Host) -> Candidates {
    let (own, fallbacks) = (host.profile().instructions, host.profile().fallback_instructions);
    if has_own_file(root, own) {
        Candidates { read: own, others: fallbacks.to_vec() }
    } else {
        Candidates::choose(root, fallbacks, own)
    }
}

/// Whether the project has a file `name` that an earlier `install` did not make.
/// Claude Code also reads its file in `.claude`.
fn has_own_file(root: &Path, name: &str) -> bool {
    let path = root.join(name);
    let is_ours = || read::text(&path, MAX_BYTES).is_ok_and(|text| instructions::are_all_of(&text));
    root.join(".claude").join(name).exists() || path.is_symlink() || path.exists() && !is_ours()
}
