//! Which file of the tree a report means by a name. Where that can be several, it is none.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use super::formats::{CoverageFormat, CoverageReport};
use crate::read;
use crate::workspace::{Tree, TreePath, Workspace};

const MAX_GO_MOD_BYTES: u64 = 4 << 20;

/// Where the command that wrote a report ran.
pub(crate) struct CommandPlace<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) tree: &'a Tree,
    /// The node's folder, from the root.
    pub(crate) cwd: &'a Path,
    pub(crate) command: &'a str,
}

pub(super) struct PathResolver<'a> {
    place: &'a CommandPlace<'a>,
    /// Absolute, as all paths here are.
    cwd: PathBuf,
    /// The command has a `cd`, so its tool may have run anywhere.
    leaves_cwd: bool,
    by_file_name: HashMap<&'a OsStr, Vec<&'a TreePath>>,
    /// Each module's path, and its folder.
    go_modules: OnceCell<Vec<(String, PathBuf)>>,
}

impl<'a> PathResolver<'a> {
    pub(super) fn new(place: &'a CommandPlace<'a>) -> Self {
        let mut by_file_name = HashMap::<_, Vec<_>>::new();
        for path in place.tree.entries().iter().map(|entry| &entry.path) {
            let name = path.as_path().file_name().unwrap_or_default();
            by_file_name.entry(name).or_default().push(path);
        }
        let mut words = place.command.split(|c: char| c.is_whitespace() || "(;&".contains(c));
        Self {
            place,
            cwd: place.workspace.root().join(place.cwd).components().collect(),
            leaves_cwd: words.any(|word| word == "cd"),
            by_file_name,
            go_modules: OnceCell::new(),
        }
    }

    /// The files that `report` may mean by `name`. They need not be in the tree.
    pub(super) fn candidates(&self, report: &CoverageReport, name: &str) -> BTreeSet<PathBuf> {
        let path = Path::new(name.strip_prefix("file://").unwrap_or(name));
        let found = if path.is_absolute() {
            vec![self.in_this_workspace(path)]
        } else if report.format == CoverageFormat::GoProfile {
            self.by_go_module(path)
        } else if report.sources.is_empty() {
            self.by_relative_name(report, name)
        } else {
            let in_source = |source: &String| self.in_this_workspace(&Path::new(source).join(path));
            report.sources.iter().map(in_source).collect()
        };
        found.iter().filter_map(|path| path.canonicalize().ok()).collect()
    }

    /// A replayed commit runs in a copy, which its tools may see at the checkout's path.
    fn in_this_workspace(&self, path: &Path) -> PathBuf {
        let workspace = self.place.workspace;
        let checkout = workspace.original().filter(|original| original.is_covered);
        match checkout.and_then(|checkout| path.strip_prefix(&checkout.top_level).ok()) {
            Some(below) if !path.starts_with(workspace.top_level()) => {
                workspace.top_level().join(below)
            }
            _ => self.cwd.join(path),
        }
    }

    /// `example.com/shop/tax/rate.go` is `tax/rate.go` beside the `go.mod` of `example.com/shop`.
    fn by_go_module(&self, name: &Path) -> Vec<PathBuf> {
        let modules = self.go_modules.get_or_init(|| self.find_go_modules());
        let holds_it = |(module, folder): &&(String, PathBuf)| {
            name.strip_prefix(module).is_ok_and(|below| folder.join(below).is_file())
        };
        let mut holders: Vec<_> = modules.iter().filter(holds_it).collect();
        if !self.leaves_cwd && holders.iter().any(|(_, folder)| *folder == self.cwd) {
            holders.retain(|(_, folder)| *folder == self.cwd);
        }
        let file = |(module, folder): &(String, PathBuf)| {
            Some(folder.join(name.strip_prefix(module).ok()?))
        };
        holders.into_iter().filter_map(file).collect()
    }

    fn find_go_modules(&self) -> Vec<(String, PathBuf)> {
        let workspace = self.place.workspace;
        let above = workspace.root().ancestors().skip(1);
        let above = above.take_while(|folder| folder.starts_with(workspace.top_level()));
        let module = |folder: PathBuf| {
            let text = read::text(&folder.join("go.mod"), MAX_GO_MOD_BYTES).ok()?;
            let line = text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
            Some((line.split_whitespace().next()?.trim_matches('"').to_owned(), folder))
        };
        let folders = self.folders_with(Path::new("go.mod"));
        folders.into_iter().chain(above.map(Path::to_owned)).filter_map(module).collect()
    }

    /// Such a name starts where the tool ran or, for JaCoCo, at a root of sources.
    fn by_relative_name(&self, report: &CoverageReport, name: &str) -> Vec<PathBuf> {
        let path = without_dots(name);
        if path.starts_with("..") {
            return if self.leaves_cwd { Vec::new() } else { vec![self.cwd.join(path)] };
        }
        let mut starts = self.folders_with(&path);
        // The tree lacks a file that git ignores, and the report may mean that one.
        if self.cwd.join(&path).is_file() {
            starts.insert(self.cwd.clone());
        }
        if !self.leaves_cwd {
            if starts.iter().any(|start| start.starts_with(&self.cwd)) {
                starts.retain(|start| start.starts_with(&self.cwd));
            } else {
                starts.retain(|start| self.cwd.starts_with(start));
            }
        }
        if starts.len() > 1 {
            let fitting = fitting_starts(report, &starts);
            let is_usual = !self.leaves_cwd && report.format != CoverageFormat::Jacoco;
            if is_usual && fitting.contains(&self.cwd) {
                starts = BTreeSet::from([self.cwd.clone()]);
            } else if !fitting.is_empty() && report.files[name].records == 1 {
                starts = fitting;
            }
        }
        starts.iter().map(|start| start.join(&path)).collect()
    }

    /// The folders of the repository from which `path` leads to a file of the tree.
    fn folders_with(&self, path: &Path) -> BTreeSet<PathBuf> {
        let workspace = self.place.workspace;
        let namesakes = path.file_name().and_then(|name| self.by_file_name.get(name));
        let files = namesakes.into_iter().flatten().map(|file| workspace.root().join(file));
        let depth = path.components().count();
        files
            .filter(|file| file.ends_with(path))
            .filter_map(|file| file.ancestors().nth(depth).map(Path::to_owned))
            .filter(|folder| folder.starts_with(workspace.top_level()))
            .collect()
    }
}

/// Those of `starts` that hold each of the report's files that any of them holds. A report that
/// names `src/index.js` and `src/cart.js` is not about a package that has only the first.
fn fitting_starts(report: &CoverageReport, starts: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    /// So many names tell packages apart, and each costs a look at the disk for every start.
    const SAMPLE_SIZE: usize = 200;
    let mut fitting = starts.clone();
    for name in report.files.keys().step_by(report.files.len().div_ceil(SAMPLE_SIZE)) {
        let holders: BTreeSet<_> = starts.iter().filter(|it| it.join(name).is_file()).collect();
        if !holders.is_empty() {
            fitting.retain(|start| holders.contains(start));
        }
    }
    fitting
}

/// `src/a.js` for `./src/a.js`.
fn without_dots(name: &str) -> PathBuf {
    Path::new(name).components().filter(|part| *part != Component::CurDir).collect()
}
