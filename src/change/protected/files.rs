//! Changes to the files that `protect` names.

use std::collections::BTreeMap;

use serde_json::Value;

use super::conftest::is_plain_edit;
use super::keys::{differences, look_up};
use super::{Concern, Replaced};
use crate::change::Change;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::plan::{Protect, parse_settings};
use crate::read;
use crate::workspace::{FileChange, Globs, Kind, Scan, TreePath, Workspace};

/// The protected files that a `.gitignore` keeps out of the tree, with their content.
pub(crate) type HiddenFiles = BTreeMap<String, Option<Digest>>;

pub(crate) fn hidden_files(workspace: &Workspace, scan: &Scan, protected: &Globs) -> HiddenFiles {
    let content = |path: &TreePath| read::digest(&workspace.root().join(path)).ok();
    let hidden = workspace.ignored_matches(scan, protected);
    hidden.iter().map(|path| (path.to_string(), content(path))).collect()
}

/// What `change` did to protected files.
///
/// `hidden_before` is known only for an agent's session. Against a commit, every hidden file is a concern.
pub(crate) fn file_edits(
    change: &Change<'_>,
    protect: &Protect,
    hidden_before: Option<&HiddenFiles>,
) -> Result<Vec<Concern>> {
    let mut concerns = Vec::new();
    let files = change.files_with_plan();
    for file in &files {
        match &file.submodule_commit {
            Some(commit) if protect.files.reaches_into(file.path.as_path()) => {
                let description = format!("the submodule {} is now at {commit}", file.path);
                let replaced = Replaced::File(file.path.clone());
                concerns.push(Concern::described(description).replacing(replaced));
            }
            None if protect.files.matches(&file.path) && !is_plain_edit(file, change, protect) => {
                concerns.extend(edits_of(file, change, protect)?)
            }
            Some(_) | None => {}
        }
    }
    for link in protected_links(change.workspace, change.scan, &protect.files) {
        let behind = files.iter().filter(|file| link.leads_to(&file.path));
        for FileChange { path, kind, .. } in
            behind.filter(|file| !protect.files.matches(&file.path))
        {
            let description =
                format!("{path}, which the protected {} leads to, was {kind}", link.path);
            let content = change.scan.tree.get(path).map(|entry| entry.digest);
            let replaced = Replaced::File(path.clone());
            concerns.push(Concern::of_content(description, content).replacing(replaced));
        }
    }
    for (path, content) in hidden_files(change.workspace, change.scan, &protect.files) {
        let what = match hidden_before {
            None => "hidden from git by a .gitignore",
            Some(before) if before.get(&path) == Some(&content) => continue,
            Some(_) => "was written where git ignores it",
        };
        let concern = Concern::of_content(format!("{path} is protected, and {what}"), content);
        concerns.push(concern.replacing(Replaced::Uncommitted));
    }
    Ok(concerns)
}

/// A program that opens a protected link reads its target, so the target is protected too.
pub(in crate::change) struct ProtectedLink<'a> {
    path: &'a TreePath,
    target: TreePath,
}

impl ProtectedLink<'_> {
    pub(in crate::change) fn leads_to(&self, path: &TreePath) -> bool {
        path.as_path().starts_with(&self.target)
    }
}

pub(in crate::change) fn protected_links<'a>(
    workspace: &Workspace,
    scan: &'a Scan,
    protected: &Globs,
) -> Vec<ProtectedLink<'a>> {
    let links = scan.tree.entries().iter().filter(|entry| entry.kind == Kind::Link);
    let follow = |path: &'a TreePath| {
        let target = workspace.root().join(path).canonicalize().ok()?;
        Some(ProtectedLink { path, target: workspace.tree_path(&target)? })
    };
    links.map(|link| &link.path).filter(|path| protected.matches(path)).filter_map(follow).collect()
}

fn edits_of(file: &FileChange, change: &Change<'_>, protect: &Protect) -> Result<Vec<Concern>> {
    let path = &file.path;
    // A file that is too large or does not parse is protected whole.
    if let Some(keys) = protect.keys_of(path)
        && let Some(before) = parsed(path, change.old_bytes(path))?
        && let Ok(Some(after)) = parsed(path, change.new_bytes(path))
    {
        let mut concerns = Vec::new();
        for key in keys {
            differences(path, key, look_up(&before, key), look_up(&after, key), &mut concerns);
        }
        return Ok(concerns);
    }
    let content = change.scan.tree.get(path).map(|entry| (entry.kind.name(), entry.digest));
    // The identity leaves out git's settings, so that an approval holds in any clone.
    let concern = Concern::of_content(format!("{path} was {}", file.kind), content);
    Ok(vec![Concern {
        description: file.to_string(),
        replaced: Replaced::File(path.clone()),
        ..concern
    }])
}

/// One side of a settings file: null if that side lacks it, and `None` if it cannot be parsed.
fn parsed(path: &TreePath, content: Result<Option<Vec<u8>>>) -> Result<Option<Value>> {
    match content {
        Ok(Some(bytes)) => Ok(parse_settings(path, &bytes)),
        Ok(None) => Ok(Some(Value::Null)),
        Err(Error::TooLarge { .. }) => Ok(None),
        Err(error) => Err(error),
    }
}
