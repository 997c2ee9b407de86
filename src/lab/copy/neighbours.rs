//! What the project uses from beside its repository, such as a dependency with `path = "../rates"`.
//!
//! The copy lies as deep as such paths climb, and has a link where each of them ends.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::sync::Wanted;
use crate::read;
use crate::workspace::{Globs, TreePath};

/// Files that name folders for a build.
static MANIFESTS: LazyLock<Globs> = LazyLock::new(|| {
    let names = [
        "**/{Cargo,pyproject}.toml",
        "**/go.{mod,work}",
        "**/{package,composer,deno,tsconfig*}.json",
        "**/{pnpm-workspace.yaml,.pnp.cjs,Gemfile,pom.xml,CMakeLists.txt,Makefile}",
        "**/{pytest.ini,setup.cfg,tox.ini,*requirements*.txt}",
        "**/*.{gradle,gradle.kts,sln,csproj,fsproj}",
    ];
    Globs::try_from(names.map(str::to_owned).to_vec()).expect("the patterns are fixed")
});

static CLIMBING_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)(\.\.[/\\])+[^\s"'`,;:*<>()]+"#).expect("it is valid"));

const MAX_MANIFEST: u64 = 32 << 20;
/// A folder with more entries, such as `/tmp`, is not searched for other checkouts.
const MOST_SIBLINGS: usize = 500;

/// Its paths start at the folder above the copy that stands for the highest one that any path reaches.
pub(super) struct Neighbours {
    /// Tools name things after the project's folder, so this ends with the checkout's own name.
    pub(super) place_of_the_copy: PathBuf,
    pub(super) links: Vec<(PathBuf, Wanted)>,
}

impl Neighbours {
    pub(super) fn find<'a>(
        top_level: &Path,
        files: impl IntoIterator<Item = &'a (TreePath, Wanted)>,
    ) -> Self {
        let Some(parent) = top_level.parent() else {
            return Self { place_of_the_copy: "root".into(), links: Vec::new() };
        };
        let mut named: BTreeSet<PathBuf> = other_checkouts(parent).collect();
        for (path, wanted) in files {
            let folder = || top_level.join(path).with_file_name("");
            match wanted {
                Wanted::Link(target) if target.is_relative() => {
                    named.extend(follow(folder(), target))
                }
                Wanted::Folder | Wanted::Link(_) => {}
                _ if path.as_path().file_name().is_some_and(|name| MANIFESTS.matches(name)) => {
                    let paths = climbing_paths(&top_level.join(path));
                    named.extend(paths.iter().filter_map(|path| follow(folder(), path)));
                }
                _ => {}
            }
        }
        // For `../../libs/rates`, that is `libs`.
        let branch_of = |path: &Path| {
            let off_the_way = path.ancestors().take_while(|it| !top_level.starts_with(it));
            off_the_way
                .last()
                .filter(|it| !it.starts_with(top_level) && it.exists())
                .map(Path::to_owned)
        };
        let branches: BTreeSet<PathBuf> = named.iter().filter_map(|path| branch_of(path)).collect();
        let above =
            branches.iter().filter_map(|branch| branch.parent()).fold(parent, std::cmp::min);
        let below = |path: &Path| path.strip_prefix(above).unwrap_or(path).to_owned();
        Self {
            place_of_the_copy: below(top_level),
            links: branches.iter().map(|it| (below(it), Wanted::Link(it.clone()))).collect(),
        }
    }
}

/// Code may reach these by a path that no manifest shows.
fn other_checkouts(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut siblings: Vec<_> = entries.take(MOST_SIBLINGS + 1).map(|entry| entry.path()).collect();
    if siblings.len() > MOST_SIBLINGS {
        siblings.clear();
    }
    siblings.into_iter().filter(|sibling| sibling.join(".git").exists())
}

fn climbing_paths(manifest: &Path) -> Vec<PathBuf> {
    let text = read::bytes(manifest, MAX_MANIFEST).unwrap_or_default();
    // .NET's projects write `..\Rates`.
    let as_path = |found: &[u8]| {
        let bytes: Vec<u8> = found.iter().map(|it| if *it == b'\\' { b'/' } else { *it }).collect();
        PathBuf::from(OsStr::from_bytes(&bytes))
    };
    CLIMBING_PATH.find_iter(&text).map(|found| as_path(found.as_bytes())).collect()
}

/// `None` if `path` climbs past the file system's root.
fn follow(mut folder: PathBuf, path: &Path) -> Option<PathBuf> {
    for step in path.components() {
        match step {
            Component::ParentDir if !folder.pop() => return None,
            Component::Normal(name) => folder.push(name),
            _ => {}
        }
    }
    Some(folder)
}
