//! What a file of JavaScript or TypeScript uses.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::below;
use super::graph::{Unit, serves_tests};
use crate::change::SideFiles;
use crate::change::imports::{ImportStyle, ModuleName, Modules, module_of, pattern};
use crate::change::side_files::{folder_of, joined, name_of};

const BUILD_FOLDERS: [&str; 3] = ["dist", "build", "out"];

pub(super) struct JavaScriptFiles<'a> {
    files: &'a SideFiles<'a>,
    modules: Modules<'a>,
    /// The folder of each of the project's own packages, by its name.
    packages: HashMap<String, &'a str>,
    /// The text of every `package.json`, which has the names of other people's packages.
    manifests: String,
}

impl<'a> JavaScriptFiles<'a> {
    pub(super) fn of(files: &'a SideFiles<'a>) -> Self {
        let (mut packages, mut manifests) = (HashMap::new(), String::new());
        for path in files.paths().filter(|path| name_of(path) == "package.json") {
            let manifest: Value = serde_json::from_str(&files.text(path)).unwrap_or_default();
            packages.extend(manifest["name"].as_str().map(|it| (it.to_owned(), folder_of(path))));
            for key in ["dependencies", "devDependencies", "peerDependencies"] {
                manifests += &manifest[key].to_string();
            }
        }
        let modules = Modules::of(files.paths().filter(|path| is_javascript(path)));
        Self { files, modules, packages, manifests }
    }

    /// The package through whose name other files may import this one.
    pub(super) fn package_of(&self, path: &str) -> Option<Unit<'a>> {
        if !is_javascript(path) || serves_tests(path) {
            return None;
        }
        let around = self.packages.values().filter(|folder| below(folder, path).is_some());
        around.max_by_key(|folder| folder.len()).map(|folder| Unit::Package(folder))
    }

    pub(super) fn used_by(&self, path: &str, text: &str) -> Vec<Unit<'a>> {
        // An import, or another relative path, as in `require.resolve("./worker")`.
        static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"(?-u:\b)(?:from|import|require)[ \t\r\n(]*["']([^"' \n]+)["']|["'](\.\.?/[^"' \n]*)["']"#,
            )
        });
        static COMPUTED: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"(?-u:\b)(?:import|require)\([ \t\r\n]*(?:[^"' \t\r\n)]|["'][^"'\n]*["'] *\+)|import\.meta\.glob|require\.context|autoload"#,
            )
        });
        let mut used = Vec::new();
        for found in SPECIFIER.captures_iter(text) {
            match found.get(1) {
                Some(import) => used.extend(self.imported(folder_of(path), import.as_str())),
                None => used.extend(self.beside(&joined(folder_of(path), &found[2]))),
            }
        }
        if COMPUTED.is_match(text) {
            used.push(Unit::AnyCode);
        }
        used
    }

    fn imported(&self, folder: &str, specifier: &str) -> Vec<Unit<'a>> {
        let specifier = specifier.split('?').next().unwrap_or_default();
        if specifier.starts_with('.') {
            let path = joined(folder, specifier);
            let mut found = self.beside(&path);
            found.extend(self.sources_of(&path));
            if found.is_empty() && !self.files.has(&path) {
                found.push(Unit::AnyCode);
            }
            return found;
        }
        let length = if specifier.starts_with('@') { 2 } else { 1 };
        let package = specifier.split('/').take(length).collect::<Vec<_>>().join("/");
        if let Some(folder) = self.packages.get(&package) {
            return vec![Unit::Package(folder)];
        }
        if specifier.starts_with("node:") || self.manifests.contains(&format!("\"{package}\"")) {
            return Vec::new();
        }
        // An alias: `@/cart` and `src/cart` may mean any `cart`, and `#db` may mean anything.
        let rest = specifier.split_once('/').map(|(_, rest)| rest);
        let endings = rest.into_iter().chain([specifier]);
        let mut found: Vec<_> = endings.flat_map(|ending| self.ending_in(ending)).collect();
        let is_an_asset = specifier.contains('.') && !is_javascript(specifier);
        if found.is_empty() && specifier.starts_with(['@', '#', '~', '$']) && !is_an_asset {
            found.push(Unit::AnyCode);
        }
        found
    }

    /// `a.ts` for `a.js` or `a`, and the package for the folder of one.
    fn beside(&self, path: &str) -> Vec<Unit<'a>> {
        let name = ModuleName::Exact(module_of(path).to_owned());
        let files = self.modules.find(&name, self.files).into_iter().map(Unit::File);
        let package = self.packages.values().find(|folder| **folder == path);
        files.chain(package.map(|folder| Unit::Package(folder))).collect()
    }

    /// `src/a/b.ts` for `dist/a/b.js`. A bundle that has no such source may hold any code.
    fn sources_of(&self, path: &str) -> Vec<Unit<'a>> {
        let mut parts = path.split('/').skip_while(|folder| !BUILD_FOLDERS.contains(folder));
        let Some(build) = parts.next() else { return Vec::new() };
        let mut sources = self.ending_in(&parts.collect::<Vec<_>>().join("/"));
        sources
            .retain(|it| !matches!(it, Unit::File(path) if path.split('/').any(|it| it == build)));
        if sources.is_empty() { vec![Unit::AnyCode] } else { sources }
    }

    fn ending_in(&self, ending: &str) -> Vec<Unit<'a>> {
        self.modules.ending_in(module_of(ending)).into_iter().map(Unit::File).collect()
    }
}

pub(super) fn is_javascript(path: &str) -> bool {
    ImportStyle::of(path) == Some(ImportStyle::JavaScript)
}
