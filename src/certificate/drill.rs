//! Shows that drift can be seen: edits each side of each unit in a copy, and checks the classifier's answer.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::drift::{self, BaselineState, Semantic, UnitBaseline, UnitStatus};
use crate::error::{Error, Result};
use crate::lab::ProjectCopy;
use crate::plan::{NodeId, Plan};
use crate::receipt::{self, Role, Unit};
use crate::workspace::{Kind, Scan, Workspace};

/// The least edit: it leaves a spec's includes in place, and any encoding valid.
const BLANK_LINES: &[u8] = b"\n\n";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Plant {
    unit: NodeId,
    /// The first release planted one edit in each unit, and recorded neither its kind nor its class.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    edit: Option<PlantedEdit>,
    pub(super) file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    semantic: Option<Semantic>,
    /// The classifier named each edited file, and gave the unit the right class.
    pub(super) detected: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum PlantedEdit {
    Spec,
    Include,
    Code,
    Tests,
    BothSides,
}

impl PlantedEdit {
    const ALL: [Self; 5] = [Self::Spec, Self::Include, Self::Code, Self::Tests, Self::BothSides];

    /// The files to edit, unless `unit` has none of some role that it takes.
    fn files<'a>(self, unit: &'a Unit, root: &Path) -> Option<Vec<&'a String>> {
        let first = |role| {
            // A recorded path that was not UTF-8 names no file.
            let found = unit.files.iter().find(|(path, file)| {
                file.role == role && file.kind != Kind::Link.name() && root.join(path).is_file()
            });
            found.map(|(path, _)| path)
        };
        Some(match self {
            Self::Spec => vec![first(Role::Spec)?],
            Self::Include => vec![first(Role::Include)?],
            Self::Code => vec![first(Role::Code)?],
            Self::Tests => vec![first(Role::Tests)?],
            Self::BothSides => vec![
                first(Role::Spec).or_else(|| first(Role::Include))?,
                first(Role::Code).or_else(|| first(Role::Tests))?,
            ],
        })
    }
}

/// One round for each kind of edit, in all units at once. The copy has no store, so nothing is cached.
pub(super) fn plant_drift(workspace: &Workspace, plan: &Plan, scan: &Scan) -> Result<Vec<Plant>> {
    if plan.nodes.values().all(|node| node.files.is_none()) {
        return Ok(Vec::new());
    }
    let scratch = ProjectCopy::of_the_tree(workspace, scan)?;
    let copy = Workspace::open(scratch.root())?;
    let (root, untouched) = (copy.root(), copy.scan(None)?.tree);
    let before = receipt::units(plan.nodes.values(), root, &untouched);

    let mut plants = Vec::new();
    for edit in PlantedEdit::ALL {
        let targets: Vec<_> = before
            .iter()
            .filter_map(|(id, unit)| Some((id, unit, edit.files(unit, root)?)))
            .collect();
        let edited: BTreeSet<&String> =
            targets.iter().flat_map(|(.., files)| files).copied().collect();
        if edited.is_empty() {
            continue;
        }
        change_each(&edited, root, |file| file.write_all(BLANK_LINES))?;
        let after = receipt::units(plan.nodes.values(), root, &copy.scan(Some(&untouched))?.tree);
        change_each(&edited, root, |file| {
            file.set_len(file.metadata()?.len().saturating_sub(BLANK_LINES.len() as u64))
        })?;
        for (id, unit, files) in targets {
            let baseline = UnitBaseline::Recorded { unit: unit.clone(), proved: true };
            let status = drift::classify(id.clone(), &after[id], Some(&baseline));
            let is_named =
                |file: &&String| status.moved.iter().any(|it| it.path.as_ref() == Some(*file));
            plants.push(Plant {
                unit: id.clone(),
                edit: Some(edit),
                file: files[0].clone(),
                semantic: Some(status.semantic),
                detected: files.iter().all(is_named) && has_right_class(&status, unit, &edited),
            });
        }
    }
    Ok(plants)
}

fn change_each(
    paths: &BTreeSet<&String>,
    root: &Path,
    change: fn(&mut File) -> io::Result<()>,
) -> Result<()> {
    paths.iter().map(|path| root.join(path)).try_for_each(|path| {
        let apply = || {
            let writable = path.metadata()?.permissions().mode() | 0o200;
            fs::set_permissions(&path, Permissions::from_mode(writable))?;
            change(&mut OpenOptions::new().append(true).open(&path)?)
        };
        apply().map_err(Error::io("write", &path))
    })
}

/// Units share files, so an edit that was meant for another unit may have reached this one's other side.
fn has_right_class(status: &UnitStatus, unit: &Unit, edited: &BTreeSet<&String>) -> bool {
    if !unit.faults.is_empty() {
        // Its class is that of its fault, which another condition reports.
        return !status.is_in_sync();
    }
    let reached = |side: fn(Role) -> bool| {
        unit.files.iter().any(|(path, file)| side(file.role) && edited.contains(path))
    };
    let is_conflict = reached(Role::is_spec_side) && reached(Role::is_derived);
    let semantic = if is_conflict { Semantic::Conflict } else { Semantic::Unknown };
    (status.baseline, status.semantic) == (BaselineState::Drifted, semantic)
}
