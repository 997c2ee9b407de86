//! Which files a host reads. Some read one only where another is absent, and a new file must hide none.

use std::path::Path;

use super::{MAX_BYTES, instructions};
use crate::hook::Host;
use crate::read;

/// The files that may hold one of the hook's two parts.
pub(super) struct Candidates {
    /// The one that the host reads in this project.
    pub(super) read: &'static str,
    pub(super) all: Vec<&'static str>,
}

pub(super) fn settings(root: &Path, host: Host) -> Candidates {
    let (usual, preferred) = (host.profile().settings, host.profile().hook_files);
    let read = first_present(root, preferred).unwrap_or(usual);
    Candidates { read, all: [preferred, &[usual]].concat() }
}

pub(super) fn instructions(root: &Path, host: Host) -> Candidates {
    let (own, fallbacks) = (host.profile().instructions, host.profile().fallback_instructions);
    let read =
        if has_own_file(root, own) { own } else { first_present(root, fallbacks).unwrap_or(own) };
    Candidates { read, all: [&[own], fallbacks].concat() }
}

fn first_present(root: &Path, names: &[&'static str]) -> Option<&'static str> {
    names.iter().copied().find(|name| root.join(name).exists())
}

/// Whether the project has a file `name` that an earlier `install` did not make.
/// Claude Code also reads its file in `.claude`.
fn has_own_file(root: &Path, name: &str) -> bool {
    let path = root.join(name);
    let is_ours = || read::text(&path, MAX_BYTES).is_ok_and(|text| instructions::are_all_of(&text));
    root.join(".claude").join(name).exists() || path.is_symlink() || path.exists() && !is_ours()
}
