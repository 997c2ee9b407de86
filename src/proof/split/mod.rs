//! `split = true`: under `--shard`, a node runs one part of its test files, through `focus`.
//!
//! `lister` reads from the command how to list them, and `listing` does so. The first shard gets
//! every file that the change touches, so that a test which moved is seen on both sides of one run.

mod lister;
mod listing;
mod patterns;
mod record;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::conventions::Role;
use crate::digest::Digest;
use crate::error::Result;
use crate::lab::Side;
use crate::plan::{Node, Part, Shard};
use crate::proof::node::focus::{as_variable, from_cwd};
use crate::proof::node::prover::NodeProver;
use crate::review::conventional_role;
use crate::workspace::ChangeKind;
use lister::ListFormat;
pub(crate) use lister::Lister;
use listing::{Listing, folder_of, list, paths_on};
pub(crate) use record::{PartRecord, gap_in_parts};

pub(crate) const RED_MAY_BE_ANYWHERE: &str =
    "the test that `--require-red` asks for may be in any file";

/// What a shard is to run of a node that has `split`.
pub(crate) enum Share {
    /// With the node that runs just this part.
    Part(Box<Node>, PartRecord),
    /// For this reason it is not split, and the first shard runs all of it.
    NotSplit(&'static str),
    /// The other shards have all its files.
    Nothing,
}

pub(crate) fn share_of(prover: &mut NodeProver<'_>, shard: Shard) -> Result<Share> {
    let (node, request) = (prover.node, prover.request);
    let folder = request.workspace.root().join(node.cwd.as_str());
    let lister = match Lister::of_node(node, &folder) {
        Ok(lister) => lister,
        Err(why) => return Ok(Share::NotSplit(why)),
    };
    let listing = match list(prover, &lister, Side::Head)? {
        Ok(listing) => listing,
        Err(why) => return Ok(Share::NotSplit(why)),
    };
    let by_folder = matches!(lister, Lister::Command(ListFormat::GoFolders, _));
    let (parts, has_a_changed_file) = divide(prover, &listing, shard.count, by_folder)?;
    if request.options.require_red && !has_a_changed_file {
        return Ok(Share::NotSplit(RED_MAY_BE_ANYWHERE));
    }
    let on_base = paths_on(prover, Side::Before);
    let fits = |part: &BTreeSet<String>| part.is_empty() || as_variable(part).is_some();
    if !parts.iter().all(fits) {
        return Ok(Share::NotSplit("`$PROOFGATE_TESTS` cannot hold the names of its test files"));
    } else if parts.first().is_none_or(|first| first.is_disjoint(&on_base)) {
        return Ok(Share::NotSplit("it has no test file that the base has too"));
    }
    let Some(files) = parts.get(shard.index - 1).filter(|files| !files.is_empty()) else {
        return Ok(Share::Nothing);
    };
    let mut before = files & &on_base;
    if shard.is_first() && may_have_lost_a_file(prover, &listing, &on_base) {
        match list(prover, &lister, Side::Before)? {
            Ok(earlier) => {
                before.extend(earlier.into_keys().filter(|it| !listing.contains_key(it)))
            }
            Err(_) => return Ok(Share::NotSplit("the base's test files cannot be listed")),
        }
    }
    let (Some(head), Some(before)) = (as_variable(files), as_variable(&before)) else {
        return Ok(Share::NotSplit("`$PROOFGATE_TESTS` cannot hold the names of its test files"));
    };
    let listed_tests = files.iter().map(|file| listing[file]).sum();
    let part = node.of_part(Part { head, before, is_first: shard.is_first() }, listed_tests);
    let record = PartRecord {
        files: files.clone(),
        listed: listing.len(),
        listing: Digest::of_json(&listing.keys().collect::<Vec<_>>()),
        must_pass: Vec::new(),
    };
    Ok(Share::Part(part.into(), record))
}

/// Files that must run in one shard.
#[derive(Default)]
struct FileGroup {
    files: Vec<String>,
    /// On the base, so that an edit leaves the other shards their files and their stored results.
    bytes: u64,
    is_changed: bool,
}

/// The files of each part, and whether the change touches any. The largest group goes first, each
/// onto the lightest part. Only the files and the base decide, which every job sees alike.
fn divide(
    prover: &NodeProver<'_>,
    listing: &Listing,
    count: usize,
    by_folder: bool,
) -> Result<(Vec<BTreeSet<String>>, bool)> {
    let (node, request) = (prover.node, prover.request);
    let folder = request.workspace.root().join(node.cwd.as_str());
    let key = |file: &str| if by_folder { folder_of(file).to_owned() } else { file.to_owned() };
    let mut groups = BTreeMap::<String, FileGroup>::new();
    let mut old_sizes = BTreeMap::new();
    if let Ok(change) = request.change {
        for file in &change.files {
            let Some(name) = from_cwd(&file.path, node) else { continue };
            let is_listed = listing.contains_key(name);
            if is_listed {
                old_sizes
                    .insert(name, change.old_bytes(&file.path)?.map_or(0, |it| it.len() as u64));
            }
            if is_listed || by_folder && name.ends_with(".go") && file.kind != ChangeKind::Modified
            {
                groups.entry(key(name)).or_default().is_changed = true;
            }
        }
    }
    for file in listing.keys() {
        let size = || folder.join(file).symlink_metadata().map_or(0, |status| status.len());
        let group = groups.entry(key(file)).or_default();
        group.bytes += old_sizes.get(file.as_str()).copied().unwrap_or_else(size);
        group.files.push(file.clone());
    }
    let mut groups: Vec<_> = groups.into_values().filter(|it| !it.files.is_empty()).collect();
    groups.sort_by_key(|group| Reverse(group.bytes));
    let has_a_changed_file = groups.iter().any(|group| group.is_changed);
    let mut parts = vec![BTreeSet::new(); count.min(groups.len())];
    let mut loads: BTreeSet<_> = (0..parts.len()).map(|index| (0, index)).collect();
    for FileGroup { files, bytes, is_changed } in groups {
        let Some((load, lightest)) = loads.pop_first() else { break };
        loads.insert((load + bytes, lightest));
        parts[if is_changed { 0 } else { lightest }].extend(files);
    }
    Ok((parts, has_a_changed_file))
}

/// Whether the base may run a file that the head does not: one that was deleted, or that a setting
/// or a skip now keeps from being listed. If not, the base's own listing is spared.
fn may_have_lost_a_file(
    prover: &NodeProver<'_>,
    head: &Listing,
    on_base: &BTreeSet<String>,
) -> bool {
    let request = prover.request;
    if !request.plan.reviews_tests_of(prover.node) || request.syntax.is_none() {
        return false;
    }
    let extension = |path: &str| path.rsplit('.').next().map(str::to_owned);
    let extensions: BTreeSet<_> = head.keys().map(|file| extension(file)).collect();
    let folders: BTreeSet<_> = head.keys().map(|file| folder_of(file)).collect();
    let on_head = paths_on(prover, Side::Head);
    let may_hold_tests = |path: &&String| {
        let is_alike = extensions.contains(&extension(path));
        let is_package_file = path.ends_with("__init__.py") || path.ends_with("conftest.py");
        !is_package_file
            && (conventional_role(path, &|_| false) == Role::Test
                || is_alike && (folders.contains(folder_of(path)) || !on_head.contains(*path)))
    };
    on_base.iter().filter(|path| !head.contains_key(*path)).any(|path| may_hold_tests(&path))
}
