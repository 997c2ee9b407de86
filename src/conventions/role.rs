//! What a file is for, as far as its path says. A plan may say otherwise, and then it is right.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Product,
    /// Tests, and what supports them.
    Test,
    /// Read by tests and not run, even if it is code.
    TestData,
    /// Code that nobody tests, such as an example or a release script.
    Tooling,
    /// Another project's code.
    Vendored,
}

/// Folders that mean the same among the sources, as in `shop/tests` or `src/__mocks__`.
const RESERVED_FOLDERS: [(Role, &[&str]); 3] = [
    (Role::Vendored, &["node_modules", "site-packages"]),
    (Role::TestData, &["testdata", "__fixtures__", "__snapshots__"]),
    (Role::Test, &["test", "tests", "__tests__", "e2e", "__mocks__", "testutil", "test_utils"]),
];

/// Words that a product may use for its own parts: `vendor/` is other people's code, but
/// `src/vendor/` may be about the shop's vendors.
#[rustfmt::skip]
const ORDINARY_FOLDERS: [(Role, &[&str]); 3] = [
    (Role::Vendored, &["vendor", "third_party"]),
    (Role::Test, &["spec", "fixtures"]),
    (Role::Tooling, &[
        "examples", "example", "_examples", "docs", "benches", "bench", "benchmarks", "fuzz", "scripts", "dist",
    ]),
];

/// Folders below which the product's sources lie.
const SOURCE_ROOTS: [&str; 6] = ["src", "lib", "app", "internal", "pkg", "cmd"];
/// A folder with one of these starts a project of its own, wherever it lies.
const MANIFESTS: [&str; 5] =
    ["package.json", "go.mod", "Cargo.toml", "pyproject.toml", "composer.json"];

const JVM_LANGUAGES: [&str; 5] = ["java", "kotlin", "scala", "groovy", "resources"];
const JVM_EXTENSIONS: [&str; 4] = [".java", ".kt", ".scala", ".groovy"];
/// How the name of a JVM package starts, as in `com/example`.
const TOP_DOMAINS: [&str; 6] = ["com", "org", "net", "io", "dev", "edu"];

impl Role {
    /// `by_name` is what the file's language makes of its name, as `Test` for `a_test.go`.
    /// `has_file` says whether the project holds a path, and is asked only where that matters.
    pub(crate) fn of(path: &str, by_name: Option<Self>, has_file: &dyn Fn(&str) -> bool) -> Self {
        let source_set = jvm_source_set(path);
        let outer = source_set.map_or(path, |(module, _)| module);
        let by_folder: Vec<_> = meaningful_folders(outer, has_file).map(|(_, role)| role).collect();
        let by_name = match (source_set, by_name) {
            // `src/main/java/SpeedTest.java` is no test: the build never looks for one there.
            (Some((_, "main")), Some(Self::Test)) => None,
            (Some((_, set)), _) if is_test_set(set) => Some(Self::Test),
            (Some((_, "jmh")), _) => Some(Self::Tooling),
            // `tasks.py` is a build script, but `shop/tasks.py` is a module of its package.
            (_, Some(Self::Tooling)) if is_in_python_package(path, has_file) => None,
            (_, by_name) => by_name,
        };
        [Self::Vendored, Self::TestData, Self::Test, Self::Tooling]
            .into_iter()
            .find(|role| by_folder.contains(role) || by_name == Some(*role))
            .unwrap_or(Self::Product)
    }

    /// For a caller that knows neither the file's language nor the files around it.
    pub(crate) fn by_folders(path: &str) -> Self {
        Self::of(path, None, &|_| false)
    }

    pub(crate) fn belongs_to_tests(self) -> bool {
        matches!(self, Self::Test | Self::TestData)
    }
}

/// The virtual environment or the `node_modules` that the file at `path` shows to be there.
pub(crate) fn installed_folder(path: &str) -> Option<&str> {
    let installed = match path.strip_suffix("/pyvenv.cfg") {
        Some(environment) => environment,
        None => &path[..path.find("node_modules/")? + "node_modules".len()],
    };
    // A test's fixture may have such a folder on purpose.
    let parent = &installed[..installed.rfind('/').map_or(0, |slash| slash + 1)];
    (Role::by_folders(parent) == Role::Product).then_some(installed)
}

/// True of `docs/conf.py`, and not of `src/docs/page.ts`.
pub(crate) fn is_documentation(path: &str) -> bool {
    meaningful_folders(path, &|_| false).any(|(name, _)| name == "docs")
}

/// The folders on `path` whose names say what is in them.
fn meaningful_folders<'a>(
    path: &'a str,
    has_file: &'a dyn Fn(&str) -> bool,
) -> impl Iterator<Item = (&'a str, Role)> {
    let role_in = |table: &[(Role, &[&str])], name: &str| {
        table.iter().find(|(_, names)| names.contains(&name)).map(|(role, _)| *role)
    };
    path.match_indices('/').filter_map(move |(end, _)| {
        let (parent, name) = path[..end].rsplit_once('/').unwrap_or(("", &path[..end]));
        if let Some(role) = role_in(&RESERVED_FOLDERS, name) {
            return Some((name, role));
        }
        let role = role_in(&ORDINARY_FOLDERS, name)?;
        if is_among_sources(parent, path, has_file) { None } else { Some((name, role)) }
    })
}

/// Whether what `folder` holds is named by the project for its own ends. `file` lies below it.
fn is_among_sources(folder: &str, file: &str, has_file: &dyn Fn(&str) -> bool) -> bool {
    let mut folder = folder;
    while !folder.is_empty() {
        let holds = |name: &str| has_file(&format!("{folder}/{name}"));
        let (parent, name) = folder.rsplit_once('/').unwrap_or(("", folder));
        if MANIFESTS.into_iter().any(holds) {
            return false;
        }
        // `tests/vendor` holds the tests of `src/vendor`.
        if SOURCE_ROOTS.contains(&name)
            || matches!(name, "test" | "tests")
            || is_jvm_source(file) && TOP_DOMAINS.contains(&name)
            || holds("__init__.py")
        {
            return true;
        }
        folder = parent;
    }
    false
}

fn is_in_python_package(path: &str, has_file: &dyn Fn(&str) -> bool) -> bool {
    let folder = path.rsplit_once('/').map(|(folder, _)| folder);
    path.ends_with(".py") && folder.is_some_and(|it| has_file(&format!("{it}/__init__.py")))
}

fn is_jvm_source(path: &str) -> bool {
    JVM_EXTENSIONS.iter().any(|extension| path.ends_with(extension))
}

/// `("api/", "main")` for `api/src/main/java/com/example/A.java`. The rest is a package's name.
fn jvm_source_set(path: &str) -> Option<(&str, &str)> {
    path.match_indices("src/").find_map(|(start, src)| {
        let module = &path[..start];
        let (set, rest) = path[start + src.len()..].split_once('/')?;
        let (language, _) = rest.split_once('/')?;
        // Any project may have a `src/admin/resources` or a `src/parsers/java`.
        let is_source_set = JVM_LANGUAGES.contains(&language)
            && (set == "main" || is_test_set(set) || is_jvm_source(path));
        (is_source_set && (module.is_empty() || module.ends_with('/'))).then_some((module, set))
    })
}

/// `test`, `testFixtures`, `integrationTest` or Maven's `it`.
fn is_test_set(set: &str) -> bool {
    set == "it" || set.starts_with("test") || set.ends_with("Test") || set.ends_with("-test")
}

#[cfg(test)]
mod tests {
    use super::Role::{self, *};

    #[test]
    fn a_folders_name_counts_only_outside_the_sources() {
        let has_file = |path: &str| ["shop/__init__.py", "src/api/go.mod"].contains(&path);
        for (path, by_name, role) in [
            ("src/main/java/com/example/Shop.java", None, Product),
            ("api/src/main/java/com/acme/test/Exam.java", None, Product),
            ("src/main/kotlin/acme/vendor/scripts/Run.kt", None, Product),
            ("src/main/java/SpeedTest.java", Some(Test), Product),
            ("src/com/example/Shop.java", None, Product),
            ("com/example/Shop.java", None, Product),
            ("src/test/java/com/example/vendor/Help.java", None, Test),
            ("src/integrationTest/resources/rates.csv", None, Test),
            ("examples/pets/src/main/java/Pet.java", None, Tooling),
            ("shop/docs/render.py", None, Product),
            ("shop/spec/parse.py", None, Product),
            ("shop/tasks.py", Some(Tooling), Product),
            ("shop/tests/help.py", None, Test),
            ("tasks.py", Some(Tooling), Tooling),
            ("docs/render.py", None, Tooling),
            ("tools/scripts/release.py", None, Tooling),
            ("spec/help.js", None, Test),
            ("src/scripts/menu.js", None, Product),
            ("src/__tests__/help.js", None, Test),
            ("internal/vendor/list.go", None, Product),
            ("internal/a/testdata/a.go", None, TestData),
            ("tests/vendor/test_list.py", Some(Test), Test),
            ("vendor/a/a_test.go", Some(Test), Vendored),
            ("src/api/vendor/a/a.go", None, Vendored),
            ("src/node_modules/a/test/a.js", None, Vendored),
            ("docs", None, Product),
        ] {
            assert_eq!(Role::of(path, by_name, &has_file), role, "{path}");
        }
    }
}
