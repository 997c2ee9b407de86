//! What a file of Python uses.

use std::sync::LazyLock;

use regex::Regex;

use super::fixtures::Fixtures;
use super::graph::{Unit, Use};
use crate::change::SideFiles;
use crate::change::imports::{ModuleName, Modules, pattern, python_imports};
use crate::change::side_files::{folder_of, joined};

/// Calls that load code which no import names.
#[rustfmt::skip]
const LOADERS: [&str; 11] = [
    "import_module(", "__import__(", "iter_modules(", "walk_packages(", "spec_from_file_location(",
    "SourceFileLoader(", "runpy", "entry_points(", "import_string(", "lazy_loader", "alembic",
];

pub(super) struct PythonFiles<'a> {
    files: &'a SideFiles<'a>,
    modules: Modules<'a>,
    /// Whether some code extends `sys.path`, so that `import json` may mean `shop/json.py`.
    has_more_roots: bool,
    pub(super) fixtures: Fixtures<'a>,
}

impl<'a> PythonFiles<'a> {
    /// `code` has each file's path and text.
    pub(super) fn of(files: &'a SideFiles<'a>, code: &[(&'a str, &str)]) -> Self {
        let python = code.iter().filter(|(path, _)| path.ends_with(".py"));
        Self {
            files,
            modules: Modules::of(python.clone().map(|(path, _)| *path)),
            has_more_roots: python.clone().any(|(_, text)| text.contains("sys.path")),
            fixtures: Fixtures::of(python.copied()),
        }
    }

    pub(super) fn used_by(&self, path: &str, text: &str) -> Vec<Unit<'a>> {
        static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"#[^\n]*|\\\r?\n"));
        // As in `patch("shop.cart.total")` and `uvicorn.run("shop.web:app")`.
        static QUOTED: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?-u)["'](\w+(?:[.:]\w+)+)["']|importorskip\(["'](\w+)"#));
        // `try: import fast` and `import a; import b` get a line for each import.
        let statements = COMMENT.replace_all(text, " ").replace([';', ':'], "\n");
        let mut names = python_imports(folder_of(path), &statements);
        for found in QUOTED.captures_iter(text) {
            let dotted = found.get(1).or(found.get(2)).map_or("", |it| it.as_str());
            let ends = dotted.match_indices(['.', ':']).map(|(at, _)| at).chain([dotted.len()]);
            names.extend(ends.map(|end| ModuleName::of_python("", &dotted[..end])));
        }
        let mut used: Vec<_> = names.iter().flat_map(|it| self.find(it)).map(Unit::File).collect();
        if LOADERS.iter().any(|loader| text.contains(loader)) {
            used.push(Unit::AnyCode);
        }
        used
    }

    fn find(&self, name: &ModuleName) -> Vec<&'a str> {
        let found = self.modules.find(name, self.files);
        match name {
            ModuleName::Ending(ending) if found.is_empty() && self.has_more_roots => {
                self.modules.ending_in(ending)
            }
            _ => found,
        }
    }

    /// What the file uses without an import: the packages that hold it, and fixtures.
    pub(super) fn surroundings_of(&self, path: &'a str, text: &str) -> Vec<Use<'a>> {
        if !path.ends_with(".py") {
            return Vec::new();
        }
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let packages = folders.filter_map(|it| self.files.get(&joined(it, "__init__.py")));
        let mut uses = self.fixtures.uses_in(path, text);
        uses.extend(packages.map(|package| (Unit::File(package), Unit::File(path))));
        uses
    }
}
