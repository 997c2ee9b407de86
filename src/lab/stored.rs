//! Each node's test results, stored by the content that they are of, to spare a later run on the base.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::time::SystemTime;

use super::{LabSetup, Side};
use crate::change::{Before, RunnerOptions, SideFiles};
use crate::digest::{Digest, Hasher};
use crate::error::Result;
use crate::plan::{Node, NodeId};
use crate::process::Secrets;
use crate::read;
use crate::results::{Status, Test, TestId};
use crate::store::{self, Store};
use crate::workspace::{Commit, Tree, write};

const FOLDER: &str = "results";
const KEPT: usize = 256;
const MAX_BYTES: u64 = 256 << 20;
/// Part of each key. A version that reads test output differently must not meet these entries.
const FORMAT: &str = concat!("results-4 ", env!("CARGO_PKG_VERSION"));

/// A test's suite, name and status.
type StoredTest = (String, String, Status);

pub(crate) struct StoredResults<'a> {
    store: &'a Store,
    /// What each side holds. `None` where that cannot be named, as with uncommitted edits outside the root.
    head: Option<Digest>,
    before: Option<Digest>,
    earlier: HashMap<NodeId, Vec<Test>>,
    /// The nodes that may run only some of their tests, as `pytest --last-failed` does.
    partial: HashSet<NodeId>,
    is_trusted: bool,
}

impl<'a> StoredResults<'a> {
    /// Reads the earlier side's results now, before any proof can write to the store.
    pub(super) fn open(lab: &LabSetup<'a>) -> Result<Self> {
        let LabSetup { workspace, store, scan, .. } = *lab;
        let mut stored = Self {
            store,
            head: None,
            before: None,
            earlier: HashMap::new(),
            partial: HashSet::new(),
            is_trusted: false,
        };
        let nodes: Vec<_> =
            lab.plan.nodes.values().filter(|node| lab.plan.reviews_tests_of(node)).collect();
        if nodes.is_empty() {
            return Ok(stored);
        }
        stored.partial = choosing_tests(lab, &nodes);
        // A plan says how tests are judged, not what they do.
        let plan_places = lab.plan.places(workspace);
        let content = |tree: &Tree, commit: Option<&Commit>| -> Result<Digest> {
            let outside = commit.map(|commit| workspace.digest_outside(commit)).transpose()?;
            let outside = outside.filter(|_| workspace.root() != workspace.top_level());
            Ok(Digest::of_json(&(
                tree.without(|path| plan_places.contains(path)).digest(),
                outside,
            )))
        };
        let uncommitted_outside =
            workspace.head().map(|head| workspace.changes_outside(head)).transpose()?;
        if uncommitted_outside.is_none_or(|paths| paths.is_empty()) {
            stored.head = Some(content(&scan.tree, workspace.head())?);
        }
        let Some(change) = lab.change.filter(|change| !change.is_empty()) else {
            return Ok(stored);
        };
        stored.before = match (&change.before, change.earlier_tree()?) {
            (Before::Commit(commit), Some(tree)) => Some(content(&tree, Some(commit))?),
            (Before::Snapshot(_), Some(tree)) if stored.head.is_some() => {
                Some(content(&tree, workspace.head())?)
            }
            _ => None,
        };
        stored.is_trusted = lab.trusts_store && !store.is_tracked(workspace, &scan.tree);
        if stored.is_trusted
            && let Some(before) = stored.before
        {
            let load = |node: &Node| {
                Some((node.id.clone(), stored.load(key(node, Side::Before, before))?))
            };
            stored.earlier = nodes.into_iter().filter_map(load).collect();
        }
        Ok(stored)
    }

    /// The node's tests, as a run on the earlier files reported them.
    pub(crate) fn earlier(&self, node: &Node) -> Option<&[Test]> {
        self.earlier.get(&node.id).map(Vec::as_slice)
    }

    /// The same for a node that may be one part of the plan's. The tests of the whole serve too,
    /// if each names its file.
    pub(crate) fn earlier_in_part(&self, node: &Node) -> Option<Vec<Test>> {
        let Some(part) = &node.part else { return self.earlier(node).map(<[Test]>::to_vec) };
        if !self.is_trusted {
            return None;
        }
        self.load(key(node, Side::Before, self.before?)).or_else(|| {
            let files: HashSet<_> = part.before.split(' ').collect();
            let mut tests = self.earlier(node)?.to_vec();
            tests.retain(|test| test.id.suite().is_some_and(|suite| files.contains(suite)));
            let named: HashSet<_> = tests.iter().filter_map(|test| test.id.suite()).collect();
            (named.len() == files.len()).then_some(tests.clone())
        })
    }

    /// The node's tests, as an earlier run on the present files reported them.
    pub(crate) fn on_head(&self, node: &Node) -> Option<Vec<Test>> {
        if self.is_trusted { self.load(key(node, Side::Head, self.head?)) } else { None }
    }

    /// As [`Self::earlier`], for a node that the plan does not have.
    pub(crate) fn on_earlier_files(&self, node: &Node) -> Option<Vec<Test>> {
        if self.is_trusted { self.load(key(node, Side::Before, self.before?)) } else { None }
    }

    /// Stores the whole list of the node's tests on one side, unless its runner chose only some.
    pub(crate) fn keep(&self, node: &Node, side: Side, tests: &[Test], secrets: &Secrets) {
        let content = match side {
            Side::Before => self.before,
            Side::Head => self.head,
        };
        let Some(content) = content else { return };
        if self.partial.contains(&node.id) {
            return;
        }
        let record = |test: &Test| -> StoredTest {
            (test.id.suite().unwrap_or_default().to_owned(), test.id.name().to_owned(), test.status)
        };
        let records: Vec<_> = tests.iter().map(record).collect();
        // A secret must not be stored, and under a masked name its test would seem to be gone.
        let holds_a_secret = |text: &String| secrets.mask(text) != *text;
        if records.iter().any(|(suite, name, _)| holds_a_secret(suite) || holds_a_secret(name)) {
            return;
        }
        let bytes = serde_json::to_vec(&records).expect("it is a list");
        let _only_a_cache = self.store.folder(FOLDER).and_then(|folder| {
            store::prune_unused(&folder, KEPT - 1);
            write::replace_cache(&folder.join(key(node, side, content).to_string()), &bytes)
        });
    }

    fn load(&self, key: Digest) -> Option<Vec<Test>> {
        let path = self.store.path().join(FOLDER).join(key.to_string());
        let records: Vec<StoredTest> =
            serde_json::from_slice(&read::bytes(&path, MAX_BYTES).ok()?).ok()?;
        let _in_use_so_pruned_last =
            fs::File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        let test = |(suite, name, status): StoredTest| Test {
            id: TestId::new(&suite, &name),
            status,
            retried: false,
        };
        Some(records.into_iter().map(test).collect())
    }
}

/// Those of `nodes` whose runner, on either side, chooses tests by earlier runs or by git.
fn choosing_tests(lab: &LabSetup<'_>, nodes: &[&Node]) -> HashSet<NodeId> {
    let head = SideFiles::head(lab.workspace, lab.scan);
    let before =
        lab.change.map(|change| SideFiles::before(change, |it| change.old_bytes(it).ok()?));
    let sides: Vec<_> = before.iter().chain([&head]).map(RunnerOptions::read).collect();
    let choosing = nodes.iter().filter(|node| sides.iter().any(|side| side.chooses_tests(node)));
    choosing.map(|node| node.id.clone()).collect()
}

/// All that the node's results are taken to depend on. Ignored files and services are no part of it.
fn key(node: &Node, side: Side, content: Digest) -> Digest {
    let mut hasher = Hasher::default();
    hasher.field(FORMAT);
    hasher.field(content.0);
    hasher.field(node.cwd.as_str());
    hasher.field([u8::from(node.isolate)]);
    node.shell.argv(&node.positive).for_each(|word| hasher.field(word));
    if let Some(part) = &node.part {
        hasher.field(if side == Side::Before { &part.before } else { &part.head });
    }
    // These differ between a terminal, an agent's hook and two CI jobs, and no test's existence does by them.
    let incidental = ["TERM", "SHELL", "TMPDIR", "RUNNER_TEMP"];
    let environment = node.env.environment();
    // A job's tools often lie in its temporary folder, which is another on each runner of one's own.
    let job_temp = environment.get("RUNNER_TEMP").and_then(OsStr::to_str).filter(|it| it.len() > 1);
    for (name, value) in
        environment.iter().filter(|(name, _)| !incidental.iter().any(|it| name == it))
    {
        hasher.field(name.as_bytes());
        match job_temp.zip(value.to_str()) {
            Some((temp, value)) => hasher.field(value.replace(temp, "$RUNNER_TEMP")),
            None => hasher.field(value.as_bytes()),
        }
    }
    hasher.finish()
}
