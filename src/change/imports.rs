//! Which files import which, found by patterns and without a parser.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::side_files::{SideFiles, folder_of, joined, name_of};
use crate::review::code::Language;
use crate::workspace::parallel;

/// How a file names the files that it uses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ImportStyle {
    Python,
    JavaScript,
    Go,
    Java,
}

/// A module, as an import names it.
pub(super) enum ModuleName {
    /// From the root, as `./a` gives it.
    Exact(String),
    /// From some source root or alias, as `shop.cart` and `@/cart` give it.
    Ending(String),
}

impl ModuleName {
    /// `shop.cart` or `..cart`, as a file in `folder` writes it.
    pub(super) fn of_python(folder: &str, dotted: &str) -> Self {
        let name = dotted.trim_start_matches('.');
        let path = name.replace('.', "/");
        match dotted.len() - name.len() {
            0 => Self::Ending(path),
            dots => Self::Exact(joined(folder, &("../".repeat(dots - 1) + &path))),
        }
    }
}

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

impl ImportStyle {
    pub(super) fn of(path: &str) -> Option<Self> {
        match Language::of(Path::new(path)) {
            Some(Language::Python) => Some(Self::Python),
            Some(Language::JavaScript | Language::TypeScript | Language::Tsx) => {
                Some(Self::JavaScript)
            }
            Some(Language::Go) => Some(Self::Go),
            Some(Language::Java) => Some(Self::Java),
            Some(Language::Rust) => None,
            None => match path.rsplit('.').next()? {
                "vue" | "svelte" | "astro" => Some(Self::JavaScript),
                "kt" | "scala" | "groovy" => Some(Self::Java),
                _ => None,
            },
        }
    }

    fn imports(self, path: &str, text: &str) -> Vec<ModuleName> {
        static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"(?-u:\b)(?:from|import|require)[ \t\r\n(]*["'`]([^"'`\n]+)["'`]"#)
        });
        static GO_PATH: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?m)^(?:import|\t)[ A-Za-z0-9_.]*"([^"\n]+)"\r?$"#));
        let folder = folder_of(path);
        match self {
            Self::Python => python_imports(folder, text),
            Self::JavaScript => {
                let name = |specifier: &str| match specifier.split_once('/') {
                    _ if specifier.starts_with('.') => {
                        Some(ModuleName::Exact(module_of(&joined(folder, specifier)).to_owned()))
                    }
                    Some((_alias, rest)) => Some(ModuleName::Ending(module_of(rest).to_owned())),
                    None => None,
                };
                SPECIFIER.captures_iter(text).filter_map(|found| name(&found[1])).collect()
            }
            // The files of a package use each other without an import.
            Self::Go => GO_PATH
                .captures_iter(text)
                .map(|found| ModuleName::Ending(name_of(&found[1]).to_owned()))
                .chain([ModuleName::Exact(folder.to_owned())])
                .collect(),
            // So do Java's, where a file is named for its class.
            Self::Java => {
                let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
                let classes: BTreeSet<_> =
                    words.filter(|word| word.starts_with(char::is_uppercase)).collect();
                classes.into_iter().map(|name| ModuleName::Ending(name.to_owned())).collect()
            }
        }
    }
}

pub(super) fn python_imports(folder: &str, text: &str) -> Vec<ModuleName> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^[ \t]*(?:from +([^ \n]+) +)?import[ \t]*(\([^)]*\)|[ \t][^\n#;]*)")
    });
    let module = |dotted: &str| ModuleName::of_python(folder, dotted);
    let mut modules = Vec::new();
    for found in IMPORT.captures_iter(text) {
        let items = found[2].split([',', '(', ')']).filter_map(|it| it.split_whitespace().next());
        match found.get(1).map(|from| from.as_str()) {
            // In `from a import b`, `b` may be a module too.
            Some(from) => {
                let dot = if from.ends_with('.') { "" } else { "." };
                modules.push(module(from));
                modules.extend(items.map(|item| module(&format!("{from}{dot}{item}"))));
            }
            None => modules.extend(items.map(module)),
        }
    }
    modules
}

/// `a/b` for `a/b.py`, `a/b/__init__.py`, `a/b/index.ts` and `a/b/c.go`.
pub(super) fn module_of(path: &str) -> &str {
    let stem = match (ImportStyle::of(path), path.rsplit_once('.')) {
        (Some(ImportStyle::Go), _) => return folder_of(path),
        (Some(_), Some((stem, _))) => stem,
        _ => path,
    };
    if matches!(name_of(stem), "__init__" | "index") { folder_of(stem) } else { stem }
}

/// Files by the modules that they are.
pub(super) struct Modules<'a> {
    by_module: HashMap<&'a str, Vec<&'a str>>,
    by_last_word: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Modules<'a> {
    pub(super) fn of(paths: impl Iterator<Item = &'a str>) -> Self {
        let mut modules = Self { by_module: HashMap::new(), by_last_word: HashMap::new() };
        for path in paths {
            modules.by_module.entry(module_of(path)).or_default().push(path);
            modules.by_last_word.entry(name_of(module_of(path))).or_default().push(path);
        }
        modules
    }

    /// The files whose module is `ending`, from any folder.
    pub(super) fn ending_in(&self, ending: &str) -> Vec<&'a str> {
        let ends_so = |path: &&str| {
            let start = module_of(path).strip_suffix(ending);
            start.is_some_and(|start| start.is_empty() || start.ends_with('/'))
        };
        self.by_last_word
            .get(name_of(ending))
            .into_iter()
            .flatten()
            .copied()
            .filter(ends_so)
            .collect()
    }

    /// The files that `name` may mean.
    pub(super) fn find(&self, name: &ModuleName, files: &SideFiles) -> Vec<&'a str> {
        let ending = match name {
            ModuleName::Exact(module) => {
                return self.by_module.get(module.as_str()).cloned().unwrap_or_default();
            }
            ModuleName::Ending(ending) => ending.as_str(),
        };
        // `import json` does not mean `shop/json.py`.
        let is_inside_a_package = |path: &str| {
            let root = module_of(path).strip_suffix(ending).unwrap_or_default();
            path.ends_with(".py") && !root.is_empty() && files.has(&format!("{root}__init__.py"))
        };
        self.ending_in(ending).into_iter().filter(|path| !is_inside_a_package(path)).collect()
    }
}

/// For each file of one `style`, the others that import it. This reads them all.
pub(super) fn importers<'a>(
    files: &SideFiles<'a>,
    style: ImportStyle,
) -> HashMap<&'a str, Vec<&'a str>> {
    let paths: Vec<_> = files.paths().filter(|path| ImportStyle::of(path) == Some(style)).collect();
    let modules = Modules::of(paths.iter().copied());
    let imported_by = |(): &mut (), path: &&str| -> BTreeSet<&'a str> {
        let names = style.imports(path, &files.text(path));
        names.iter().flat_map(|name| modules.find(name, files)).collect()
    };
    let mut importers = HashMap::<_, Vec<_>>::new();
    for (importer, imported) in paths.iter().zip(parallel::map_all(&paths, || (), imported_by)) {
        for path in imported.into_iter().filter(|path| path != importer) {
            importers.entry(path).or_default().push(*importer);
        }
    }
    importers
}
