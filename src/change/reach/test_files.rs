//! The files that a runner takes for tests, by its documented patterns, its settings and its arguments.
//!
//! Given a file by name, a runner also runs one that the node leaves out, such as a test of a live service.

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use super::graph::{is_named_as_a_test, without_comments};
use super::javascript::is_javascript;
use super::{ReachSearch, below};
use crate::change::runner_options::{RunnerCall, words};
use crate::change::side_files::{folder_of, joined, name_of};
use crate::conventions::{GO_TEST, NODE_TEST, PYTEST, SettingsFile};

/// The beginnings of options whose value may be a path, and is not one of tests.
#[rustfmt::skip]
const VALUED: [&str; 18] = [
    "--cov", "-coverp", "--ignore", "--deselect", "--root", "--basetemp", "--junit", "--conf", "--dir", "--output",
    "--import", "--require", "--loader", "--env-file", "--test-reporter", "--project", "--mode", "--exclude",
];
const SHORT_VALUED: [&str; 6] = ["-k", "-m", "-p", "-c", "-r", "-t"];
/// Words of pytest's settings and arguments with which no file's name or imports tell what it runs.
/// Django finds models, views and migrations by its settings.
const UNTOLD: [&str; 6] = ["doctest", "--pyargs", "pytest11", "usefixtures", "DJANGO", "--ds"];
const NOT_SEARCHED: [&str; 6] = ["*.egg", ".*", "build", "dist", "node_modules", "venv"];
const NODE_PATTERNS: &str = "{test,test-*,*.test,*-test,*_test}.*";

pub(super) fn of_pytest<'a>(search: &ReachSearch<'a>, call: &RunnerCall) -> Option<Vec<&'a str>> {
    let files = search.files;
    let settings = pytest_settings(search, call);
    let setting = |key: &str, default: &[&str]| match values_of(&settings, key) {
        values if values.is_empty() => default.iter().map(ToString::to_string).collect(),
        values => values,
    };
    let mut call = call.clone();
    call.arguments.extend(setting("addopts", &[]));
    let is_untold = |text: &str| UNTOLD.iter().any(|word| text.contains(word));
    let leaves_files_out = |path: &str| {
        name_of(path) == "conftest.py"
            && ["collect_ignore", "ignore_collect", "collect_file"]
                .iter()
                .any(|it| files.text(path).contains(it))
    };
    if is_untold(&settings)
        || is_untold(&call.arguments.join(" "))
        || call.has("-c")
        || uses_django(search)
        || files.paths().any(leaves_files_out)
    {
        return None;
    }

    let mut places = operands(search, &call)?;
    if places.is_empty() {
        places = setting("testpaths", &[]);
    }
    let ignored: Vec<_> =
        call.values_of(&["--ignore", "--ignore-glob"]).map(str::to_owned).collect();
    let (ignored, searched) = (paths_below(&call.folder, &ignored)?, searched(&call, &places)?);
    let names = globs(setting("python_files", &["test_*.py", "*_test.py"]))?;
    let not_searched = globs(setting("norecursedirs", &NOT_SEARCHED))?;
    let is_collected = |path: &&str| {
        let inside = below(&call.folder, path).unwrap_or(path);
        let is_passed_over = inside
            .match_indices('/')
            .map(|(end, _)| &inside[..end])
            .any(|folder| not_searched.is_match(folder) || not_searched.is_match(name_of(folder)));
        let has_the_name = names.is_match(name_of(path)) || names.is_match(inside);
        let is_found =
            has_the_name && searched.is_match(path) && !ignored.is_match(path) && !is_passed_over;
        path.ends_with(".py") && (is_found || places.iter().any(|place| place == inside))
    };
    Some(files.paths().filter(is_collected).collect())
}

/// Whether pytest-cov is at work, whose threshold a part of the tests would miss.
pub(super) fn measures_coverage(search: &ReachSearch<'_>, call: &RunnerCall) -> bool {
    let added = || values_of(&pytest_settings(search, call), "addopts");
    call.runner == &PYTEST && (call.has("--cov") || added().iter().any(|word| word == "--cov"))
}

/// The text of the files in which pytest may find its settings.
fn pytest_settings(search: &ReachSearch<'_>, call: &RunnerCall) -> String {
    let is_in_force = |path: &&str| {
        SettingsFile::at(path).iter().any(|it| it.runner == &PYTEST)
            && below(folder_of(path), &joined(&call.folder, "file")).is_some()
    };
    let paths = search.files.paths().filter(is_in_force);
    paths.map(|path| without_comments(&search.files.text(path)) + "\n").collect()
}

pub(super) fn of_unittest<'a>(search: &ReachSearch<'a>, call: &RunnerCall) -> Option<Vec<&'a str>> {
    let files = search.files;
    let takes_a_value = |word: &str| ["-s", "-p", "-t", "-k"].contains(&word);
    let names_tests = call.arguments.iter().enumerate().any(|(at, word)| {
        !word.starts_with('-')
            && word != "discover"
            && (at == 0 || !takes_a_value(&call.arguments[at - 1]))
    });
    let start = joined(&call.folder, call.values_of(&["-s"]).next().unwrap_or_default());
    let names = globs([call.values_of(&["-p"]).next().unwrap_or("test*.py")])?;
    let is_discovered = |path: &&str| {
        let Some(inside) = below(&start, path) else { return false };
        let mut folders = inside.match_indices('/').map(|(end, _)| joined(&start, &inside[..end]));
        names.is_match(name_of(path)) && folders.all(|it| files.has(&joined(&it, "__init__.py")))
    };
    let tests: Vec<_> = files.paths().filter(is_discovered).collect();
    // A package or a module may bring tests from elsewhere, as doctests.
    let mut loaders =
        files.paths().filter(|it| name_of(it) == "__init__.py").chain(tests.iter().copied());
    if names_tests
        || uses_django(search)
        || loaders.any(|it| files.text(it).contains("def load_tests"))
    {
        return None;
    }
    Some(tests)
}

/// Those of `node --test`.
pub(super) fn of_node<'a>(search: &ReachSearch<'a>, call: &RunnerCall) -> Option<Vec<&'a str>> {
    let places = operands(search, call)?;
    let (searched, names) = (searched(call, &places)?, globs([NODE_PATTERNS])?);
    let is_given = places.iter().any(|place| NODE_TEST.runs(place));
    let is_a_test = |path: &&str| {
        let mut folders = below(&call.folder, folder_of(path)).unwrap_or_default().split('/');
        NODE_TEST.runs(path)
            && searched.is_match(path)
            && !path.contains("node_modules/")
            && (is_given || names.is_match(name_of(path)) || folders.any(|it| it == "test"))
    };
    let tests: Vec<_> = search.files.paths().filter(is_a_test).collect();
    // Whether it finds TypeScript unasked depends on its version.
    let typed = tests.iter().filter(|path| path.ends_with("ts") || path.ends_with('x')).count();
    (is_given || typed == 0 || typed == tests.len()).then_some(tests)
}

/// The likely ones of a runner that can be asked which it runs.
pub(super) fn by_name<'a>(search: &ReachSearch<'a>, call: &RunnerCall) -> Option<Vec<&'a str>> {
    let places = places(search, call)?;
    let is_a_test =
        |path: &&str| is_javascript(path) && is_named_as_a_test(path) && places.is_match(path);
    Some(search.files.paths().filter(is_a_test).collect())
}

/// The paths in which `call` is told to look for tests.
pub(super) fn places(search: &ReachSearch<'_>, call: &RunnerCall) -> Option<GlobSet> {
    let mut places = operands(search, call)?;
    if call.runner == &GO_TEST {
        let is_whole_workspace = call.has("list");
        if places.is_empty() && !is_whole_workspace {
            return None;
        }
        let files_of = |package: &String| match package.strip_suffix("...") {
            Some(folder) => folder.to_owned(),
            None => format!("{package}/*.go"),
        };
        places = places.iter().map(files_of).collect();
    }
    searched(call, &places)
}

/// The arguments that are paths or patterns of tests. `None` if one names a single test, or is not known.
pub(super) fn operands(search: &ReachSearch<'_>, call: &RunnerCall) -> Option<Vec<String>> {
    let mut operands = Vec::new();
    for (at, word) in call.arguments.iter().enumerate() {
        let option = at.checked_sub(1).map_or("", |before| call.arguments[before].as_str());
        let is_a_value = VALUED.iter().any(|start| option.starts_with(start))
            || SHORT_VALUED.contains(&option)
            || search.node.positive.contains(&format!("{option}={word}"));
        // `go test` and `vitest run`, beside a folder of that name.
        let is_a_subcommand = at == 0 && (call.runner == &GO_TEST || word == "run");
        if is_a_value || is_a_subcommand || word.starts_with('-') || word.contains("PROOFGATE_") {
            continue;
        }
        if word.contains("::") || word.starts_with('$') && word.len() > 1 {
            return None;
        }
        let path = joined(&call.folder, word.trim_end_matches("..."));
        let exists = search.files.paths().any(|it| it == path || below(&path, it).is_some());
        if word.starts_with('/') {
            continue;
        } else if word.ends_with("*.") {
            // The rest of `*.{js,ts}` is in other words.
            return None;
        } else if exists || word.contains('*') {
            operands.push(word.clone());
        }
    }
    Some(operands)
}

fn uses_django(search: &ReachSearch<'_>) -> bool {
    let is_a_sign = |path: &str| match name_of(path) {
        "manage.py" => true,
        "conftest.py" => search.files.text(path).contains("django"),
        _ => false,
    };
    search.node.env.set.contains_key("DJANGO_SETTINGS_MODULE")
        || search.files.paths().any(is_a_sign)
}

/// With no `places`, a runner searches its folder.
fn searched(call: &RunnerCall, places: &[String]) -> Option<GlobSet> {
    let everywhere = [String::new()];
    paths_below(&call.folder, if places.is_empty() { &everywhere } else { places })
}

/// Matches each of `places` in `folder`, and all below it.
fn paths_below(folder: &str, places: &[String]) -> Option<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for place in places {
        let path = joined(folder, place);
        for pattern in [joined(&path, "**"), path] {
            set.add(GlobBuilder::new(&pattern).literal_separator(true).build().ok()?);
        }
    }
    set.build().ok()
}

fn globs(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Option<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        set.add(Glob::new(pattern.as_ref()).ok()?);
    }
    set.build().ok()
}

/// The words of `key = ...` in TOML or INI, up to the next key or section.
fn values_of(settings: &str, key: &str) -> Vec<String> {
    let key_of = |line: &'_ str| {
        let name = line.split_once('=')?.0.trim_end();
        name.starts_with(char::is_alphabetic).then(|| name.rsplit('.').next().map(str::to_owned))?
    };
    let mut lines = settings.lines().skip_while(|line| key_of(line).as_deref() != Some(key));
    let first = lines.next().and_then(|line| Some(line.split_once('=')?.1));
    let rest = lines.take_while(|line| key_of(line).is_none() && !line.starts_with('['));
    let lines = first.into_iter().chain(rest).filter_map(|line| line.split(" #").next());
    lines.flat_map(words).map(str::to_owned).collect()
}
