//! One scratch copy that is turned into one variant after another.
//!
//! A new copy costs a checkout, all of `[scratch] copy` and a cold build. Between two trials a bench
//! only undoes what the last one did, and writes the files in which the two variants differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use super::restore::restore;
use super::stamps::{Stamps, Touched};
use super::{Edit, LabSetup, Scratch, Side, Variant, bytecode};
use crate::error::{Error, Result};
use crate::read;
use crate::workspace::TreePath;

/// The largest file whose content a bench keeps in memory.
const MAX_KEPT: u64 = 1 << 20;

/// The files in which a variant differs from the head, by path from the top level.
pub(super) type Departures = BTreeMap<TreePath, Departure>;

#[derive(PartialEq, Eq)]
pub(super) enum Departure {
    /// It is as before the change, which may mean absent.
    Earlier,
    Written(Vec<u8>),
}

pub(super) struct Bench {
    pub(super) scratch: Scratch,
    /// Holds the earlier version of each changed file, if the copy began on that side.
    earlier_files: Option<PathBuf>,
    /// Whose commit the copy's git is at.
    side: Side,
    pub(super) departures: Departures,
    /// The head's content of files that were written over. To fetch it from the root again would
    /// trip the watch of a trial on another bench.
    written_over: BTreeMap<TreePath, Vec<u8>>,
    /// From before the last trial. `None` until there was one.
    stamps: Option<Stamps>,
}

impl Bench {
    pub(super) fn new(lab: &LabSetup<'_>, variant: &Variant) -> Result<Self> {
        let copy = &lab.plan.scratch.copy;
        let Some(change) = lab.change.filter(|_| variant.needs_earlier_files()) else {
            let scratch = Scratch::of_head(lab.workspace, lab.scan, copy)?;
            return Ok(Self {
                scratch,
                earlier_files: None,
                side: Side::Head,
                departures: Departures::new(),
                written_over: BTreeMap::new(),
                stamps: None,
            });
        };
        let (scratch, departures) =
            (restore(change, copy)?, departures_of(&Side::Before.into(), lab));
        let earlier_files = scratch.folder.path().join("earlier");
        fs::create_dir(&earlier_files).map_err(Error::io("create", &earlier_files))?;
        let present = departures
            .keys()
            .filter(|path| scratch.top_level.join(path).symlink_metadata().is_ok());
        scratch.lay(&scratch.top_level, &earlier_files, present)?;
        Ok(Self {
            scratch,
            earlier_files: Some(earlier_files),
            side: Side::Before,
            departures,
            written_over: BTreeMap::new(),
            stamps: None,
        })
    }

    pub(super) fn can_hold(&self, variant: &Variant) -> bool {
        self.earlier_files.is_some() || !variant.needs_earlier_files()
    }

    /// Writes the files of `variant`. An [`Edit::Command`] is the caller's to run.
    pub(super) fn turn_into(&mut self, variant: &Variant, lab: &LabSetup<'_>) -> Result<()> {
        let (scratch, wanted) = (&self.scratch, departures_of(variant, lab));
        let Touched { created, altered } = self.touched();
        for path in created.iter().map(|path| scratch.top_level.join(path)) {
            let _gone_with_its_folder =
                fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            bytecode::forget(&path);
        }
        let either_departs = self.departures.keys().chain(wanted.keys());
        let differing = either_departs.filter(|path| self.departures.get(path) != wanted.get(path));
        for path in differing.chain(&altered).collect::<BTreeSet<_>>() {
            match (wanted.get(path), &self.earlier_files) {
                (Some(Departure::Earlier), Some(earlier_files)) => {
                    scratch.lay_over_top(earlier_files, [path])?
                }
                (Some(Departure::Written(content)), _) => {
                    if !self.departures.contains_key(path) && !altered.contains(path) {
                        let file = scratch.top_level.join(path);
                        let heads =
                            read::bytes(&file, MAX_KEPT).ok().filter(|_| !file.is_symlink());
                        self.written_over.extend(heads.map(|content| (path.clone(), content)));
                    }
                    scratch.write(path, content)?
                }
                (None, _) if let Some(heads) = self.written_over.get(path) => {
                    scratch.write(path, heads)?
                }
                _ => self.take_from_head(path, lab)?,
            }
            bytecode::forget(&scratch.top_level.join(path));
        }
        if variant.side != self.side {
            let commit = match variant.side {
                Side::Before => lab.change.and_then(|change| change.before.commit()),
                Side::Head => lab.workspace.head(),
            };
            if let (Some(git), Some(commit), true) =
                (lab.workspace.git(), commit, scratch.top_level.join(".git").is_dir())
            {
                git.point_checkout_at(commit, &scratch.top_level)?;
            }
        }
        self.stamps = Some(Stamps::take(&scratch.top_level));
        (self.side, self.departures) = (variant.side, wanted);

        // Carried after the stamps were taken, these leave with the trial's other new files.
        for edit in &variant.edits {
            if let Edit::Carry(paths) = edit {
                paths.iter().try_for_each(|path| {
                    self.scratch.carry(lab.workspace.root(), path, lab.scan)
                })?;
            }
        }
        Ok(())
    }

    /// What commands have done to the files since [`Self::turn_into`].
    fn touched(&self) -> Touched {
        self.stamps
            .as_ref()
            .map(|stamps| stamps.touched(&self.scratch.top_level))
            .unwrap_or_default()
    }

    /// The files that `[scratch] copy` brought, outside installed dependencies. From the top level.
    pub(super) fn carried_files(&self, lab: &LabSetup<'_>) -> Vec<&TreePath> {
        let files = self.stamps.iter().flat_map(Stamps::files);
        files.filter(|path| self.as_carried(path, lab).is_some()).collect()
    }

    fn take_from_head(&self, path: &TreePath, lab: &LabSetup<'_>) -> Result<()> {
        match self.as_carried(path, lab) {
            Some(carried) => self.scratch.carry(lab.workspace.root(), &carried, lab.scan),
            None => self.scratch.lay_over_top(&self.scratch.original, [path]),
        }
    }

    /// `path` from the root, if it is one that `[scratch] copy` brings.
    fn as_carried(&self, path: &TreePath, lab: &LabSetup<'_>) -> Option<TreePath> {
        let path = path.as_path().strip_prefix(lab.workspace.root_from_top()).ok()?;
        let is_carried = self.scratch.carried.iter().any(|folder| path.starts_with(folder));
        TreePath::parse(path).filter(|path| is_carried && lab.scan.tree.get(path).is_none())
    }
}

fn departures_of(variant: &Variant, lab: &LabSetup<'_>) -> Departures {
    let mut departures = Departures::new();
    if let (Side::Before, Some(change)) = (variant.side, lab.change) {
        let inside =
            change.files_with_plan().into_iter().filter_map(|file| from_top(&file.path, lab));
        departures
            .extend(inside.chain(change.outside.clone()).map(|path| (path, Departure::Earlier)));
    }
    for edit in &variant.edits {
        match edit {
            Edit::TakeFromHead(paths) => {
                for path in paths.iter().filter_map(|path| from_top(path, lab)) {
                    departures.remove(&path);
                }
            }
            Edit::TakeFromBefore(paths) => {
                let paths = paths.iter().filter_map(|path| from_top(path, lab));
                departures.extend(paths.map(|path| (path, Departure::Earlier)));
            }
            Edit::Write(path, content) => {
                departures.extend(
                    from_top(path, lab).map(|path| (path, Departure::Written(content.clone()))),
                );
            }
            Edit::Command(_) | Edit::Carry(_) => {}
        }
    }
    departures
}

/// The name from the top level of `path`, which starts at the root.
pub(super) fn from_top(path: &TreePath, lab: &LabSetup<'_>) -> Option<TreePath> {
    TreePath::parse(lab.workspace.root_from_top().join(path))
}
