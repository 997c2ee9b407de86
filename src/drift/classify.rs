//! The classifier: a pure function from a unit and its baseline to their standing.

use serde::{Deserialize, Serialize};

use super::UnitBaseline;
use crate::error::wording::some_of;
use crate::error::{Code, Problem};
use crate::plan::NodeId;
use crate::receipt::{FaultKind, Role, Unit};
use crate::workspace::ChangeKind;

/// How the files stand to their baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BaselineState {
    Current,
    Drifted,
    Unbaselined,
    Corrupt,
}

/// Whether spec, code and tests are known to agree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Semantic {
    Verified,
    Unknown,
    /// Both sides moved, and nothing says which is right.
    Conflict,
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct UnitStatus {
    pub(crate) id: NodeId,
    pub(crate) baseline: BaselineState,
    pub(crate) semantic: Semantic,
    /// The receipt that the baseline is from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) since: Option<String>,
    pub(crate) moved: Vec<DriftedFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) faults: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct DriftedFile {
    pub(crate) role: Role,
    /// Absent for the manifest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) path: Option<String>,
    pub(crate) change: ChangeKind,
}

/// The first row that fits decides.
pub(crate) fn classify(id: NodeId, unit: &Unit, baseline: Option<&UnitBaseline>) -> UnitStatus {
    use BaselineState::{Corrupt, Current, Drifted, Unbaselined};
    use Semantic::{Conflict, Failed, Unknown, Verified};

    let mut faults: Vec<String> = unit.faults.iter().map(|fault| fault.message.clone()).collect();
    let mut moved = Vec::new();
    match baseline {
        Some(UnitBaseline::Recorded { unit: before, .. }) => moved = movements(before, unit),
        Some(UnitBaseline::Corrupt(damage)) => faults.push(damage.clone()),
        None => {}
    }
    let has_moved = |side: fn(Role) -> bool| moved.iter().any(|moved| side(moved.role));
    let (baseline, semantic) = match baseline {
        _ if unit.has_fault(FaultKind::Invalid) => (Corrupt, Failed),
        _ if unit.has_fault(FaultKind::BrokenInclude) => (Drifted, Failed),
        None => (Unbaselined, Unknown),
        Some(UnitBaseline::Corrupt(_)) => (Corrupt, Failed),
        _ if unit.has_fault(FaultKind::Missing) => (Drifted, Failed),
        Some(UnitBaseline::Recorded { proved: true, .. })
            if moved.is_empty() && faults.is_empty() =>
        {
            (Current, Verified)
        }
        _ if moved.is_empty() => (Current, Unknown),
        _ if has_moved(Role::is_spec_side) && has_moved(Role::is_derived) => (Drifted, Conflict),
        _ => (Drifted, Unknown),
    };
    UnitStatus { id, baseline, semantic, since: None, moved, faults }
}

fn movements(before: &Unit, now: &Unit) -> Vec<DriftedFile> {
    let mut moved = Vec::new();
    for (path, file) in &now.files {
        let change = match before.files.get(path) {
            None => ChangeKind::Added,
            Some(old) if (&old.kind, old.sha256) != (&file.kind, file.sha256) => {
                ChangeKind::Modified
            }
            Some(_) => continue,
        };
        moved.push(DriftedFile { role: file.role, path: Some(path.clone()), change });
    }
    for (path, file) in before.files.iter().filter(|(path, _)| !now.files.contains_key(*path)) {
        moved.push(DriftedFile {
            role: file.role,
            path: Some(path.clone()),
            change: ChangeKind::Removed,
        });
    }
    if before.definition != now.definition {
        moved.push(DriftedFile { role: Role::Manifest, path: None, change: ChangeKind::Modified });
    }
    moved
}

impl UnitStatus {
    pub(crate) fn is_in_sync(&self) -> bool {
        (self.baseline, self.semantic) == (BaselineState::Current, Semantic::Verified)
    }

    /// Where it stands, to follow its name in a sentence.
    pub(crate) fn summary(&self) -> &'static str {
        match (self.baseline, self.semantic) {
            (_, Semantic::Verified) => "is proved on these files",
            (_, Semantic::Failed) => "cannot be checked",
            (_, Semantic::Conflict) => "has changed on both sides",
            (BaselineState::Unbaselined, _) => "is in no receipt",
            (BaselineState::Current, _) => "is unchanged, and not proved",
            _ => "has changed since its last run",
        }
    }

    pub(super) fn problem(&self) -> Option<Problem> {
        if self.is_in_sync() {
            return None;
        }
        let id = &self.id;
        let problem = if self.faults.is_empty() {
            let moved = some_of(self.moved.iter().map(DriftedFile::name));
            let message = format!("`{id}` {}: {moved}", self.summary());
            let problem = Problem::new(Code::Drifted, message.trim_end_matches([':', ' ']));
            match self.semantic {
                Semantic::Conflict => problem.hint(format!(
                    "decide whether the spec or the code is right, then run `proofgate run {id}`"
                )),
                _ if self.moved.is_empty() => {
                    problem.hint(format!("`proofgate run {id}` proves it"))
                }
                _ => problem,
            }
        } else {
            Problem::new(Code::InvalidUnit, format!("`{id}`: {}", some_of(&self.faults)))
                .hint("fix what is named, then run the node")
        };
        Some(problem.node(id))
    }
}

impl DriftedFile {
    pub(crate) fn name(&self) -> &str {
        self.path.as_deref().unwrap_or("the node in the plan")
    }
}
