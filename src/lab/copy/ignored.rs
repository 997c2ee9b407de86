//! Which of the checkout's ignored files a copy gets: all that tests may need, and no build of the head.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::Path;

use super::dependencies::{self, can_be_shared, ignored_link};
use super::folder::PLACE_PREFIX;
use super::sync::{Files, Stamp, Wanted};
use crate::lab::toolchains::{self, has_extension};
use crate::process::interrupt;
use crate::read;
use crate::workspace::{Globs, TreePath, Workspace, keep_outermost};

/// Ignored paths on which no test depends, by the end of their names.
#[rustfmt::skip]
const CLUTTER: &[&str] = &[
    ".proofgate", ".idea", ".vscode", ".DS_Store", ".pyc", ".swp", "__pycache__", ".tsbuildinfo",
    ".cache", "_cache", "-cache", ".eslintcache", ".hypothesis", ".coverage", "htmlcov", ".nyc_output",
    ".gradle", ".next", ".turbo", ".nx", ".tox", ".nox", ".pnpm-store",
];

/// Larger ignored data is linked, and so cannot be written.
const ONE_PATH: Size = Size { bytes: 8 << 20, files: 1000 };
const ALL_PATHS: Size = Size { bytes: 64 << 20, files: 5000 };
/// A larger build is never brought.
const ONE_BUILD: Size = Size { bytes: 256 << 20, files: usize::MAX };

#[derive(Clone, Copy)]
struct Size {
    bytes: u64,
    files: usize,
}

/// All its paths start at the top level.
#[derive(Default)]
pub(in crate::lab) struct IgnoredFiles {
    /// All that was sorted, whatever became of it.
    pub(in crate::lab) outermost: Vec<TreePath>,
    /// What every copy gets, but for dependencies.
    pub(super) files: Files,
    pub(in crate::lab) dependency_folders: Vec<TreePath>,
    /// The outermost paths below which `files` has a link to the checkout.
    pub(in crate::lab) linked: Vec<TreePath>,
    /// Only a copy of the head's code may have these.
    pub(in crate::lab) builds: Vec<TreePath>,
    /// cargo's folders that the plan lists. They start a new copy's own.
    pub(super) cargo_builds: Vec<TreePath>,
    /// Those of `files` that the plan lists and that look built.
    pub(in crate::lab) listed_products: Vec<TreePath>,
    /// Those of `files` that came unasked, and that a generator may have written.
    pub(in crate::lab) possible_products: Vec<TreePath>,
}

struct Sorting<'a> {
    top_level: &'a Path,
    is_listed: &'a dyn Fn(&TreePath) -> bool,
    changed: Option<&'a [TreePath]>,
    may_link: bool,
    /// The folders that hold a file of the tree or a listed path, and so cannot be a link.
    real_folders: HashSet<&'a Path>,
    room: Size,
    sorted: IgnoredFiles,
}

impl IgnoredFiles {
    pub(super) fn sort(
        workspace: &Workspace,
        tree: &Files,
        mut ignored: Vec<TreePath>,
        listed: &Globs,
        changed: Option<&[TreePath]>,
        may_link: bool,
    ) -> Self {
        let top_level = workspace.top_level();
        let in_tree: HashSet<&Path> =
            tree.iter().flat_map(|(path, _)| path.as_path().ancestors()).collect();
        // The head's own run may have made these since the scan, as `uv run` makes `.venv`.
        let named = listed.patterns().iter().filter_map(|it| workspace.name_from_top(it));
        let installed =
            tree.iter().filter_map(|(path, _)| match path.as_path().file_name()?.to_str()? {
                "package.json" => TreePath::parse(path.as_path().with_file_name("node_modules")),
                "pyproject.toml" => TreePath::parse(path.as_path().with_file_name(".venv")),
                _ => None,
            });
        let is_ignored =
            |it: &TreePath| !in_tree.contains(it.as_path()) && top_level.join(it).exists();
        let named: Vec<_> = named.chain(installed).filter(is_ignored).collect();
        ignored.extend(named.iter().cloned());
        // Loose files such as `.env` come before the folders that may use up the room.
        ignored.sort_by_cached_key(|path| (top_level.join(path).is_dir(), path.clone()));
        ignored.dedup();

        let above_named = named.iter().flat_map(|path| path.as_path().ancestors().skip(1));
        let mut sorting = Sorting {
            top_level,
            is_listed: &|path| workspace.name_from_root(path).is_some_and(|it| listed.matches(it)),
            changed,
            may_link,
            real_folders: in_tree.iter().copied().chain(above_named).collect(),
            room: ALL_PATHS,
            sorted: Self::default(),
        };
        ignored.iter().for_each(|path| sorting.add(path, path));
        let mut sorted = Self { outermost: ignored, ..sorting.sorted };
        keep_outermost(&mut sorted.dependency_folders);
        sorted.linked.dedup();
        for products in [&mut sorted.listed_products, &mut sorted.possible_products] {
            products.retain(|path| !in_tree.contains(path.as_path()));
        }
        sorted
    }
}

impl Sorting<'_> {
    /// `path` is the ignored `outermost`, or lies in it.
    fn add(&mut self, path: &TreePath, outermost: &TreePath) {
        let absolute = self.top_level.join(path);
        let Ok(status) = absolute.symlink_metadata() else { return };
        let name = path.as_path().file_name().unwrap_or_default().to_string_lossy();
        let is_listed = (self.is_listed)(path);
        let is_mavens = name == "target" && absolute.with_file_name("pom.xml").exists();
        if !is_listed && (is_clutter(&name) || is_mavens) {
            return;
        }
        let is_installed = absolute.is_dir()
            && (can_be_shared(&absolute)
                || absolute.ends_with("vendor") && absolute.join("autoload.php").exists()
                || is_listed && absolute.ancestors().take(2).any(dependencies::holds_installs));
        if is_installed {
            self.sorted.dependency_folders.push(path.clone());
        } else if path.as_path().ancestors().any(|it| is_a_cargo_build(&self.top_level.join(it))) {
            self.sorted.cargo_builds.extend(is_listed.then(|| path.clone()));
        } else if status.file_type().is_socket() {
            self.link(path, outermost);
        } else if name.starts_with(".env")
            && let Some(settings) = naming_the_checkout(self.top_level, path)
        {
            self.sorted.files.push((path.clone(), settings));
        } else if is_listed {
            let files = whole(self.top_level, path);
            let products = files.iter().filter(|(path, wanted)| {
                matches!(wanted, Wanted::Ignored(_))
                    && toolchains::looks_built(self.top_level, path)
            });
            self.sorted.listed_products.extend(products.map(|(path, _)| path.clone()));
            self.sorted.files.extend(files);
        } else if name.ends_with(".log") {
            // The tests may expect its folder.
            let folder = path.as_path().parent().and_then(TreePath::parse);
            self.sorted.files.extend(folder.map(|folder| (folder, Wanted::Folder)));
        } else if path == outermost && self.may_be_built_from_the_change(path, &status) {
            self.sorted.builds.extend(measure(&absolute, ONE_BUILD).map(|_| path.clone()));
        } else {
            self.add_data(path, outermost, &status);
        }
    }

    fn add_data(&mut self, path: &TreePath, outermost: &TreePath, status: &Metadata) {
        let absolute = self.top_level.join(path);
        let most = Size {
            bytes: ONE_PATH.bytes.min(self.room.bytes),
            files: ONE_PATH.files.min(self.room.files),
        };
        let is_a_checkout = absolute.join(".git").exists();
        if let Some(size) = measure(&absolute, most).filter(|_| !is_a_checkout) {
            self.room =
                Size { bytes: self.room.bytes - size.bytes, files: self.room.files - size.files };
            let files = whole(self.top_level, path);
            let products = files.iter().filter(|(path, wanted)| {
                matches!(wanted, Wanted::Ignored(_)) && toolchains::may_be_generated(path)
            });
            self.sorted.possible_products.extend(products.map(|(path, _)| path.clone()));
            let is_a_socket = |(_, wanted): &(_, Wanted)| matches!(wanted, Wanted::Link(to) if to.starts_with(self.top_level));
            self.sorted
                .linked
                .extend(files.iter().filter(|it| is_a_socket(it)).map(|(path, _)| path.clone()));
            self.sorted.files.extend(files);
            return;
        }
        // One level stays a real folder, so that tests can add files to `tmp` or `data`.
        let entries = absolute.read_dir().into_iter().flatten().flatten();
        let must_be_real = self.real_folders.contains(path.as_path());
        let entries: Vec<_> =
            entries.take(if must_be_real { usize::MAX } else { most.files + 1 }).collect();
        let may_be_real = path == outermost && !is_a_checkout && entries.len() <= most.files;
        if status.is_dir() && (must_be_real || may_be_real) {
            self.sorted.files.push((path.clone(), Wanted::Folder));
            for inner in
                entries.iter().filter_map(|it| TreePath::parse(path.as_path().join(it.file_name())))
            {
                self.add(&inner, outermost);
            }
        } else if self.may_link {
            // Following a link marks it as read, so a build under an unusual name is still noticed.
            self.sorted
                .possible_products
                .extend(toolchains::may_be_generated(path).then(|| path.clone()));
            self.link(path, outermost);
        }
    }

    fn link(&mut self, path: &TreePath, outermost: &TreePath) {
        self.sorted.files.push((path.clone(), Wanted::Link(self.top_level.join(path))));
        let holds_sources = self.real_folders.contains(outermost.as_path());
        self.sorted.linked.push(if holds_sources { path } else { outermost }.clone());
    }

    /// `dist` always may be. So may `fees.js` if `fees.ts` changed, and `_speedups.so` if any C file did.
    fn may_be_built_from_the_change(&self, path: &TreePath, status: &Metadata) -> bool {
        let path = path.as_path();
        if status.is_dir() {
            return toolchains::is_a_build_folder(path);
        }
        let is_a_program = path.extension().is_none() && status.permissions().mode() & 0o100 != 0;
        let is_compiled =
            has_extension(path, toolchains::COMPILED) || status.is_file() && is_a_program;
        if !is_compiled && !has_extension(path, toolchains::CODE) {
            return false;
        }
        let Some(changed) = self.changed else { return is_compiled };
        changed.iter().map(TreePath::as_path).any(|source| {
            is_compiled && has_extension(source, toolchains::COMPILED_FROM)
                || stem(source) == stem(path) && source.extension() != path.extension()
        })
    }
}

/// Settings such as `DATABASE=/home/ann/shop/dev.db` must lead to the copy's file.
fn naming_the_checkout(top_level: &Path, path: &TreePath) -> Option<Wanted> {
    let text = read::bytes(&top_level.join(path), ONE_PATH.bytes).ok()?;
    let names_it = !dependencies::paths_within(&text, top_level).is_empty();
    names_it.then_some(Wanted::Redirected { text, is_executable: false })
}

/// `orders` for `orders.proto`, `orders_pb2.py` and `orders.cpython-313.so`.
fn stem(path: &Path) -> Option<&str> {
    path.file_name().and_then(OsStr::to_str)?.split('.').next()?.split("_pb").next()
}

fn is_clutter(name: &str) -> bool {
    name == "coverage"
        || name.starts_with(PLACE_PREFIX)
        || CLUTTER.iter().any(|end| name.ends_with(end))
}

fn is_a_cargo_build(folder: &Path) -> bool {
    folder.join(".rustc_info.json").exists()
        || folder.ends_with("target") && folder.with_file_name("Cargo.toml").exists()
}

/// Whether its tool notices by itself that a source has changed, so that `folder` may outlast a run.
pub(super) fn is_a_safe_cache(folder: &Path) -> bool {
    folder.ends_with("__pycache__") || is_a_cargo_build(folder)
}

/// `None` if it is larger than `most`.
fn measure(path: &Path, most: Size) -> Option<Size> {
    let mut size = Size { bytes: 0, files: 0 };
    for entry in walkdir::WalkDir::new(path).follow_root_links(false).into_iter().flatten() {
        let status = entry.metadata().ok().filter(Metadata::is_file);
        size = Size { bytes: size.bytes + status.map_or(0, |it| it.len()), files: size.files + 1 };
        if size.bytes > most.bytes || size.files > most.files {
            return None;
        }
    }
    Some(size)
}

/// All that lies at the ignored `path`.
pub(super) fn whole(top_level: &Path, path: &TreePath) -> Files {
    let walk = walkdir::WalkDir::new(top_level.join(path)).follow_root_links(false).into_iter();
    let entries = walk.filter_entry(|entry| entry.file_name() != "__pycache__").flatten();
    let mut files = Files::new();
    for entry in entries.take_while(|_| interrupt::check().is_ok()) {
        let inner = entry.path().strip_prefix(top_level).ok().and_then(TreePath::parse);
        let (Some(inner), Ok(status)) = (inner, entry.metadata()) else { continue };
        let wanted = match status.file_type() {
            kind if kind.is_dir() => Some(Wanted::Folder),
            kind if kind.is_file() => Some(Wanted::Ignored(Stamp::of(&status))),
            kind if kind.is_symlink() => ignored_link(top_level, &inner, path),
            kind if kind.is_socket() => Some(Wanted::Link(entry.into_path())),
            _ => None,
        };
        files.extend(wanted.map(|wanted| (inner, wanted)));
    }
    files
}
