//! The edits of a `conftest.py` that cannot hide a failing test, and so need no approval.
//!
//! The file is protected for its hooks and for fixtures that apply unasked. A fixture that a test
//! must ask for by name is a helper like any other.

use std::collections::{BTreeSet, HashSet};

use crate::change::imports::{ModuleName, Modules};
use crate::change::side_files::{SideFiles, folder_of, joined};
use crate::change::{Change, RunnerOptions};
use crate::plan::Protect;
use crate::syntax::source::conftest::{TopStatement, statements};
use crate::workspace::{FileChange, Kind};

/// Those of pytest and of its most common plugins. Old tests may well use them.
#[rustfmt::skip]
const BUILT_IN_FIXTURES: [&str; 24] = [
    "cache", "capfd", "capfdbinary", "caplog", "capsys", "capsysbinary", "capteesys",
    "doctest_namespace", "monkeypatch", "pytestconfig", "pytester", "record_property",
    "record_testsuite_property", "record_xml_attribute", "recwarn", "request", "subtests", "testdir",
    "tmp_path", "tmp_path_factory", "tmpdir", "tmpdir_factory", "mocker", "snapshot",
];

/// Whether `file` is a `conftest.py` that only gained plain statements or, where the old tests are
/// run to judge that, had only plain ones edited.
pub(super) fn is_plain_edit(file: &FileChange, change: &Change<'_>, protect: &Protect) -> bool {
    if !protect.is_only_a_conftest(&file.path) {
        return false;
    }
    let Some((old, new)) = both_sides(file, change) else { return false };
    // All that an empty one does is put its folder on `sys.path`, where it can shadow a module.
    if new.is_empty() {
        return false;
    }
    let ((kept_before, removed), (kept, added)) = (split(&old, &new), split(&new, &old));
    let is_judged = protect.old_tests_judge(&file.path);
    if order_of(&kept_before) != order_of(&kept)
        || !removed.is_empty() && !is_judged
        || !removed.iter().chain(&added).all(|statement| statement.is_plain)
        // No one can tell which names `from a import *` gave.
        || kept.iter().any(|statement| statement.defines.contains("*"))
    {
        return false;
    }

    // A hook that reads `SLOW = []` acts differently once that is edited.
    let mut in_use = match is_judged {
        true => read_by_hooks(&kept, &[&old, &new]),
        false => kept.iter().flat_map(|statement| &statement.reads).collect(),
    };
    in_use.extend(kept.iter().flat_map(|statement| &statement.defines));
    let overrides = |statement: &&TopStatement| {
        // `import os.path` beside `import os` gives `os` no new meaning.
        let is_same_package = statement.imported.as_ref().is_some_and(|imported| {
            let package = imported.split('.').next().unwrap_or_default();
            statement.defines.contains(package)
                && kept.iter().any(|it| it.imported.as_deref() == Some(package))
        });
        !is_same_package && statement.defines.iter().any(|name| in_use.contains(name))
    };
    if removed.iter().chain(&added).any(overrides) {
        return false;
    }

    let (path, files) = (file.path.to_string(), SideFiles::head(change.workspace, change.scan));
    let Some(inherited) = inherited_names(&path, &files) else { return false };
    let had: BTreeSet<_> = old.iter().flat_map(|statement| &statement.defines).collect();
    let modules = Modules::of(files.paths().filter(|path| path.ends_with(".py")));
    added.iter().all(|statement| match &statement.imported {
        Some(imported) => {
            let is_used = new.iter().any(|it| !it.reads.is_disjoint(&statement.defines));
            let own = imported_files(imported, &path, &modules, &files);
            // The project's own module, imported for nothing, is there for what loading it does.
            own.is_empty()
                || is_used && own.iter().all(|module| loads_quietly(module, &files, change))
        }
        None => statement.defines.iter().all(|name| {
            had.contains(name)
                || !inherited.contains(name) && !BUILT_IN_FIXTURES.contains(&name.as_str())
        }),
    })
}

/// `None` if the file is gone or a link, or if a side does not parse.
fn both_sides(
    file: &FileChange,
    change: &Change,
) -> Option<(Vec<TopStatement>, Vec<TopStatement>)> {
    if change.scan.tree.get(&file.path)?.kind == Kind::Link || file.oddity.is_some() {
        return None;
    }
    let old = match file.earlier_kind {
        None => Vec::new(),
        Some(Kind::Link) => return None,
        Some(_) => statements(&change.old_bytes(&file.path).ok()??)?,
    };
    Some((old, statements(&change.new_bytes(&file.path).ok()??)?))
}

/// The statements of one `side` that the `other` has too, and those that it lacks.
fn split<'a>(
    side: &'a [TopStatement],
    other: &[TopStatement],
) -> (Vec<&'a TopStatement>, Vec<&'a TopStatement>) {
    let identities: HashSet<_> = other.iter().map(|statement| statement.identity).collect();
    side.iter().partition(|statement| identities.contains(&statement.identity))
}

/// Of two definitions of a name the last one holds. Imports may be sorted anew.
fn order_of(statements: &[&TopStatement]) -> Vec<u64> {
    statements.iter().filter(|it| it.imported.is_none()).map(|it| it.identity).collect()
}

/// The names that the statements which are not plain read, directly or through any of `sides`.
fn read_by_hooks<'a>(
    kept: &[&'a TopStatement],
    sides: &[&'a [TopStatement]],
) -> BTreeSet<&'a String> {
    let mut pending: Vec<_> =
        kept.iter().filter(|it| !it.is_plain).flat_map(|it| &it.reads).collect();
    let mut read = BTreeSet::new();
    while let Some(name) = pending.pop() {
        if read.insert(name) {
            let defining = sides.iter().copied().flatten().filter(|it| it.defines.contains(name));
            pending.extend(defining.flat_map(|statement| &statement.reads));
        }
    }
    read
}

/// The fixtures that the project's plugins, and the `conftest.py` files above `path`, give its tests.
/// `None` if one of them does not parse.
fn inherited_names(path: &str, files: &SideFiles) -> Option<BTreeSet<String>> {
    let plugins = RunnerOptions::read(files).loaded_files(&[], true).into_iter();
    let mut outer: Vec<_> = plugins.filter(|it| it.ends_with(".py")).map(str::to_owned).collect();
    let mut folder = folder_of(path);
    while !folder.is_empty() {
        folder = folder_of(folder);
        outer.push(joined(folder, "conftest.py"));
    }
    let mut names = BTreeSet::new();
    for file in outer {
        let all = statements(files.text(&file).as_bytes())?.into_iter();
        names.extend(all.filter(|it| it.may_be_a_fixture).flat_map(|it| it.defines));
    }
    Some(names)
}

/// The project's files that `imported`, such as `shop.cart.Cart`, may come from.
fn imported_files<'a>(
    imported: &str,
    importer: &str,
    modules: &Modules<'a>,
    files: &SideFiles,
) -> Vec<&'a str> {
    let outer = imported.rsplit_once('.').map(|(module, _)| module).filter(|it| !it.is_empty());
    let names = [imported].into_iter().chain(outer);
    names
        .flat_map(|it| modules.find(&ModuleName::of_python(folder_of(importer), it), files))
        .collect()
}

/// Whether importing from a module can bring neither a patch nor a fixture that applies unasked.
fn loads_quietly(module: &str, files: &SideFiles, change: &Change) -> bool {
    let text = files.text(module);
    // An application's `app.config["KEY"] = 1` looks like a patch, so only changed modules are read for one.
    let is_changed = change.paths().any(|path| path.as_bytes() == module.as_bytes());
    let may_patch =
        || statements(text.as_bytes()).is_none_or(|all| all.iter().any(|it| it.patches_on_load));
    !(text.contains("autouse") || is_changed && may_patch())
}
