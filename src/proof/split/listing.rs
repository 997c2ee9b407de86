//! The test files that a node's whole command would run, on the head or on the base.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::lister::{ListFormat, Lister};
use crate::error::Result;
use crate::lab::{Job, JobKind, Side, Trial};
use crate::proof::ProofStep;
use crate::proof::node::focus::from_cwd;
use crate::proof::node::prover::NodeProver;
use crate::read;
use crate::workspace::ChangeKind;

/// Each file from the node's folder, with the number of its tests, or 0 where that is not known.
pub(super) type Listing = BTreeMap<String, usize>;

/// Gives why the files cannot be listed.
pub(super) fn list(
    prover: &mut NodeProver<'_>,
    lister: &Lister,
    side: Side,
) -> Result<Result<Listing, &'static str>> {
    const FAILED: &str = "its runner failed to list its test files";
    let folder = prover.request.workspace.root().join(prover.node.cwd.as_str());
    let paths = paths_on(prover, side);
    let listing = match lister {
        Lister::Patterns(patterns) => {
            let text_of = |path: &str| read::text(&folder.join(path), 1 << 20).unwrap_or_default();
            let chosen = patterns.choose(&(&paths | &ignored_paths(prover)), text_of);
            chosen.map(|files| files.into_iter().map(|file| (file, 0)).collect())
        }
        Lister::Command(format, command) => {
            let (lab, whole) = (&prover.context.lab, prover.positive(ProofStep::Positive));
            let job = Job { command, name: "list", kind: JobKind::Plain, ..whole };
            let (trial, folder) = match side {
                Side::Head => (Some(lab.in_place(job, prover.runner)?), folder),
                Side::Before => {
                    let mut tried = lab.on(&side.into(), &[job], prover.runner)?;
                    let Ok(copy) = tried.copy else { return Ok(Err(FAILED)) };
                    (tried.trials.pop(), copy.root.join(prover.node.cwd.as_str()))
                }
            };
            trial.and_then(|trial| read_output(*format, &trial, &folder, &paths)).ok_or(FAILED)
        }
    };
    Ok(listing.and_then(|listing: Listing| {
        if listing.keys().all(|file| paths.contains(file)) {
            Ok(listing)
        } else {
            Err("some of its test files are ignored, or lie outside its folder")
        }
    }))
}

/// The files below the node's folder, named from there.
pub(super) fn paths_on(prover: &NodeProver<'_>, side: Side) -> BTreeSet<String> {
    let name = |path| from_cwd(path, prover.node).map(str::to_owned);
    let entries = prover.request.scan.tree.entries().iter();
    let mut paths: BTreeSet<_> = entries.filter_map(|entry| name(&entry.path)).collect();
    if let (Side::Before, Ok(change)) = (side, prover.request.change) {
        for file in &change.files {
            match (file.kind, name(&file.path)) {
                (ChangeKind::Added, Some(name)) => drop(paths.remove(&name)),
                (ChangeKind::Removed, Some(name)) => drop(paths.insert(name)),
                _ => {}
            }
        }
    }
    paths
}

/// A runner does not ask git, so it would find a test in `dist` too.
fn ignored_paths(prover: &NodeProver<'_>) -> BTreeSet<String> {
    let root = prover.request.workspace.root();
    let folder = root.join(prover.node.cwd.as_str());
    let is_entered = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with('.') && name != "node_modules" && name != "site-packages"
    };
    let walk = |top| walkdir::WalkDir::new(root.join(top)).into_iter().filter_entry(is_entered);
    let entries = prover.request.scan.ignored.iter().flat_map(walk).flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    files
        .filter_map(|it| Some(it.path().strip_prefix(&folder).ok()?.to_str()?.to_owned()))
        .collect()
}

fn read_output(
    format: ListFormat,
    trial: &Trial,
    folder: &Path,
    paths: &BTreeSet<String>,
) -> Option<Listing> {
    if !trial.ending.is_success() {
        return None;
    }
    let output = trial.log.text();
    let below = |path: &str| Some(Path::new(path).strip_prefix(folder).ok()?.to_str()?.to_owned());
    let absolute = output.lines().map(str::trim).filter(|line| line.starts_with('/'));
    let files: Vec<String> = match format {
        ListFormat::PytestIds => return pytest_listing(&output),
        ListFormat::Paths => absolute.map(below).collect::<Option<_>>()?,
        ListFormat::JsonPaths => {
            let values = output.lines().filter_map(|it| it.trim().strip_prefix("\"file\": "));
            let path = |it: &str| serde_json::from_str::<String>(it.trim_end_matches(',')).ok();
            values.map(|value| below(&path(value)?)).collect::<Option<_>>()?
        }
        ListFormat::GoFolders => {
            let packages = absolute.map(|line| go_files(&below(line)?, paths));
            packages.collect::<Option<Vec<_>>>()?.concat()
        }
    };
    Some(files.into_iter().map(|file| (file, 0)).collect())
}

/// `None` unless the ids add up to the summary, as in `3/5 tests collected (2 deselected)`.
fn pytest_listing(output: &str) -> Option<Listing> {
    let ids = output.lines().skip_while(|it| !it.contains("::")).take_while(|it| !it.is_empty());
    let mut listing = Listing::new();
    for id in ids {
        *listing.entry(id.split_once("::")?.0.to_owned()).or_default() += 1;
    }
    let summary = output.lines().rfind(|line| line.contains(" collected"))?;
    let stated = summary.split(|it: char| !it.is_ascii_digit()).find(|it| !it.is_empty())?;
    (stated.parse() == Ok(listing.values().sum::<usize>())).then_some(listing)
}

/// A package without tests is still built and vetted, so one of its sources stands for it.
fn go_files(package: &str, paths: &BTreeSet<String>) -> Option<Vec<String>> {
    let below = paths.range(package.to_owned()..).take_while(|path| path.starts_with(package));
    let sources: Vec<_> =
        below.filter(|it| it.ends_with(".go") && folder_of(it) == package).collect();
    let tests: Vec<_> =
        sources.iter().copied().filter(|it| it.ends_with("_test.go")).cloned().collect();
    if tests.is_empty() { Some(vec![(*sources.first()?).clone()]) } else { Some(tests) }
}

pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
