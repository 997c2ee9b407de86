//! Asks go or cargo which packages use which.

use std::collections::HashMap;

use serde::Deserialize;

use super::graph::{Unit, UseGraph, is_named_as_a_test};
use super::{AskRunner, ReachSearch, below, test_files};
use crate::change::runner_options::RunnerCall;
use crate::change::side_files::{folder_of, joined, name_of};

const GO_FORMAT: &str = r#"{{.Dir}}|{{.ImportPath}}|{{join .Imports " "}}|{{join .TestImports " "}} {{join .XTestImports " "}}"#;

/// Adds the uses between Go's packages. Gives one file for each package that `call` builds: a test
/// if it has one, and one from before the change if it can.
pub(super) fn link_go<'a>(
    search: &ReachSearch<'a>,
    call: &RunnerCall,
    graph: &mut UseGraph<'a>,
    ask: AskRunner<'_>,
) -> Option<Vec<&'a str>> {
    // A list such as `$(go list ./... | grep -v e2e)` is not known without running it.
    if search.node.positive.contains("grep") {
        return None;
    }
    let is_workspace = search.files.has(&joined(&call.folder, "go.work"));
    let packages = if is_workspace { "$(go list -m -f '{{.Path}}/...')" } else { "./..." };
    let tags = call.arguments.iter().skip_while(|word| word.trim_start_matches('-') != "tags");
    let tags =
        tags.skip(1).take_while(|word| word.chars().all(|it| it.is_alphanumeric() || it == '_'));
    let tags = tags.map(String::as_str).collect::<Vec<_>>().join(",");
    let output = ask(&format!("go list -e -tags '{tags}' -f '{GO_FORMAT}' {packages}"))?;

    let mut by_folder = HashMap::<_, Vec<_>>::new();
    for path in search.files.paths().filter(|path| path.ends_with(".go")) {
        by_folder.entry(folder_of(path)).or_default().push(path);
    }
    let mut listed = HashMap::new();
    for line in output.lines() {
        if let [folder, name, imports, test_imports] = line.split('|').collect::<Vec<_>>()[..] {
            let (folder, files) = by_folder.get_key_value(search.path_of(folder)?.as_str())?;
            listed.insert(name, (Unit::Package(folder), files, imports, test_imports));
        }
    }
    let own = |names: &str| -> Vec<Unit<'a>> {
        names.split(' ').filter_map(|name| Some(listed.get(name)?.0)).collect()
    };
    let (places, mut built) = (test_files::places(search, call)?, Vec::new());
    for &(package, files, imports, test_imports) in listed.values() {
        let first =
            *files.iter().min_by_key(|it| (!is_named_as_a_test(it), search.is_added(it)))?;
        for path in files {
            let user = if is_named_as_a_test(path) { Unit::File(first) } else { package };
            graph.add([(Unit::File(path), user)]);
        }
        graph.add(own(imports).into_iter().map(|used| (used, package)));
        graph.add(own(test_imports).into_iter().chain([package]).map(|it| (it, Unit::File(first))));
        if places.is_match(first) {
            built.push(first);
        }
    }
    Some(built)
}

#[derive(Deserialize)]
struct CargoMetadata {
    packages: Vec<CargoPackage>,
    workspace_default_members: Vec<String>,
}

#[derive(Deserialize)]
struct CargoPackage {
    id: String,
    name: String,
    manifest_path: String,
    dependencies: Vec<CargoDependency>,
}

#[derive(Deserialize)]
struct CargoDependency {
    /// Absolute.
    path: Option<String>,
}

/// Adds the uses between the members of a cargo workspace. Gives those that `call` tests, with their names.
pub(super) fn link_cargo<'a>(
    search: &ReachSearch<'a>,
    call: &RunnerCall,
    graph: &mut UseGraph<'a>,
    ask: AskRunner<'_>,
) -> Option<Vec<(Unit<'a>, String)>> {
    if ["-p", "--package", "--exclude", "--manifest-path"].iter().any(|flag| call.has(flag)) {
        return None;
    }
    let output = ask("cargo metadata --no-deps --offline --format-version 1")?;
    let metadata: CargoMetadata = output.lines().find_map(|it| serde_json::from_str(it).ok())?;
    let manifests = search.files.paths().filter(|path| name_of(path) == "Cargo.toml");
    let folders: Vec<_> = manifests.map(folder_of).collect();
    let package_around = |path: &str| {
        let around = folders.iter().filter(|folder| below(folder, path).is_some());
        around.max_by_key(|folder| folder.len()).map(|folder| Unit::Package(folder))
    };
    let sources = search.files.paths().filter(|path| path.ends_with(".rs"));
    graph.add(sources.filter_map(|path| Some((Unit::File(path), package_around(path)?))));

    let mut tested = Vec::new();
    for member in metadata.packages {
        let package = package_around(&search.path_of(&member.manifest_path)?)?;
        let used = member.dependencies.iter().filter_map(|it| search.path_of(it.path.as_ref()?));
        graph.add(
            used.filter_map(|it| Some((package_around(&joined(&it, "Cargo.toml"))?, package))),
        );
        if call.has("--workspace")
            || call.has("--all")
            || metadata.workspace_default_members.contains(&member.id)
        {
            tested.push((package, member.name));
        }
    }
    Some(tested)
}
