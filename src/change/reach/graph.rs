//! Which code uses which, in the present files.
//!
//! The files from before the change are not needed: on the way from a test to a changed file, all
//! before the first changed one is as it was.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::javascript::JavaScriptFiles;
use super::python::PythonFiles;
use crate::change::SideFiles;
use crate::change::imports::{ImportStyle, pattern};
use crate::change::side_files::{joined, name_of};
use crate::conventions::Role;
use crate::workspace::parallel;

/// Words by which a test may get at any code: it starts a program, or reads whole folders.
#[rustfmt::skip]
const INDIRECT_USES: [&str; 23] = [
    "subprocess", "os.system", "pexpect", "script_runner", "pytester", "os.walk", "glob(", "listdir(", "iterdir(",
    "child_process", "execa", "tinyexec", "cross-spawn", "readdir", "globSync(",
    "exec.Command", "filepath.Walk", "parser.ParseDir", "packages.Load", "testscript",
    "Command::new", "cargo_bin", "read_dir(",
];
/// Words by which any code starts a program of its own project.
const OWN_PROGRAMS: [&str; 3] = ["sys.executable", "process.execPath", "Command(\"go\""];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Unit<'a> {
    File(&'a str),
    /// A top-level statement of a `conftest.py`, by its place.
    Statement(&'a str, usize),
    /// By its folder.
    Package(&'a str),
    /// What code uses whose imports cannot be read, such as `import_module(name)`.
    AnyCode,
}

/// What is used, and what uses it.
pub(super) type Use<'a> = (Unit<'a>, Unit<'a>);

pub(super) struct UseGraph<'a> {
    users: HashMap<Unit<'a>, Vec<Unit<'a>>>,
}

impl<'a> UseGraph<'a> {
    pub(super) fn of(files: &'a SideFiles<'a>) -> Self {
        let paths: Vec<_> = files.paths().filter(|path| is_code(path)).collect();
        let texts =
            parallel::map_all(&paths, || (), |(), path| without_comments(&files.text(path)));
        let code: Vec<_> = paths.iter().copied().zip(texts.iter().map(String::as_str)).collect();
        let (names, python) = (FileNames::of(&paths), PythonFiles::of(files, &code));
        let javascript = JavaScriptFiles::of(files);
        let uses_in = |(): &mut (), &(path, text): &(&'a str, &str)| {
            let used_by = |text: &str| {
                let mut used = match ImportStyle::of(path) {
                    Some(ImportStyle::Python) => python.used_by(path, text),
                    Some(ImportStyle::JavaScript) => javascript.used_by(path, text),
                    _ => Vec::new(),
                };
                used.extend(names.quoted_in(text).into_iter().map(Unit::File));
                let has_one_of = |words: &[&str]| words.iter().any(|word| text.contains(word));
                if has_one_of(&OWN_PROGRAMS) || serves_tests(path) && has_one_of(&INDIRECT_USES) {
                    used.push(Unit::AnyCode);
                }
                used
            };
            let mut uses = python.surroundings_of(path, text);
            uses.extend(javascript.package_of(path).map(|package| (Unit::File(path), package)));
            match python.fixtures.statements_of(path) {
                Some(statements) => {
                    for (user, text) in statements {
                        uses.extend(used_by(text).into_iter().map(|used| (used, user)));
                    }
                }
                None => uses.extend(used_by(text).into_iter().map(|it| (it, Unit::File(path)))),
            }
            uses
        };
        let mut graph = Self { users: HashMap::new() };
        graph.add(parallel::map_all(&code, || (), uses_in).into_iter().flatten());
        graph
    }

    pub(super) fn add(&mut self, uses: impl IntoIterator<Item = Use<'a>>) {
        uses.into_iter().for_each(|(used, user)| self.users.entry(used).or_default().push(user));
    }

    /// The `starts`, and all that uses them, directly or not.
    pub(super) fn reached_from(
        &self,
        starts: impl IntoIterator<Item = Unit<'a>>,
    ) -> HashSet<Unit<'a>> {
        let (mut pending, mut reached) = (Vec::from_iter(starts), HashSet::new());
        while let Some(unit) = pending.pop() {
            if reached.insert(unit) {
                pending.extend(self.users.get(&unit).into_iter().flatten());
            }
        }
        reached
    }
}

/// Sorted.
pub(super) fn files_among<'a>(units: &HashSet<Unit<'a>>) -> Vec<&'a str> {
    let path = |unit: &Unit<'a>| if let Unit::File(path) = unit { Some(*path) } else { None };
    let mut files: Vec<_> = units.iter().filter_map(path).collect();
    files.sort_unstable();
    files
}

/// Files of code by their names, without the extension: `worker.js` may be built from `worker.ts`.
struct FileNames<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> FileNames<'a> {
    fn of(paths: &[&'a str]) -> Self {
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        for path in paths {
            by_stem.entry(without_extension(name_of(path))).or_default().push(*path);
        }
        Self(by_stem)
    }

    /// Those that `text` names outside an import, as in `open("tools/report.py")`.
    fn quoted_in(&self, text: &str) -> Vec<&'a str> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"(?-u)((?:from|import|require)[ (]*["'])?([\w./@-]+)\.(?:py|[cm]?[jt]sx?|go|rs)["'`]"#,
            )
        });
        let mut named = Vec::new();
        for found in NAME.captures_iter(text).filter(|found| found.get(1).is_none()) {
            let ending = joined("", &found[2]);
            let mut alike = self.0.get(name_of(&ending)).cloned().unwrap_or_default();
            let ends_so = |path: &&str| without_extension(path).ends_with(&ending);
            if alike.iter().any(ends_so) {
                alike.retain(ends_so);
            }
            named.extend(alike);
        }
        named
    }
}

pub(super) fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

/// Whether the graph knows its language.
pub(super) fn is_code(path: &str) -> bool {
    path.ends_with(".rs") || ImportStyle::of(path).is_some_and(|style| style != ImportStyle::Java)
}

/// As `test_a.py`, `a_test.go`, `a.spec.ts` and `__tests__/a.js` are.
pub(super) fn is_named_as_a_test(path: &str) -> bool {
    let name = without_extension(name_of(path));
    let is_in_a_folder_of_tests = ImportStyle::of(path) == Some(ImportStyle::JavaScript)
        && path.split('/').any(|folder| matches!(folder, "test" | "__tests__"));
    if path.ends_with(".go") {
        return name.ends_with("_test");
    }
    let mut words = name.split(['.', '_', '-']);
    is_in_a_folder_of_tests
        || name.ends_with(".spec")
        || words.any(|word| matches!(word, "test" | "tests"))
}

pub(super) fn serves_tests(path: &str) -> bool {
    is_named_as_a_test(path)
        || name_of(path) == "conftest.py"
        || Role::by_folders(path).belongs_to_tests()
}

/// Without the lines that hold only a comment. `#![doc = ..]` and `//go:embed` are none.
pub(super) fn without_comments(text: &str) -> String {
    let is_comment = |line: &str| {
        ["# ", "// ", "/// ", "//! "].iter().any(|sign| line.trim_start().starts_with(sign))
    };
    text.split_inclusive('\n').filter(|line| !is_comment(line)).collect()
}
