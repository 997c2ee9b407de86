//! The certificate: a whole project is proved, accounted for and in sync, and has been for a week.

mod conditions;
mod drill;
mod history;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::drift::{self, UnitBaseline, UnitStatus};
use crate::error::{Error, Result};
use crate::plan::{EarlierPlan, NodeId, Plan, Trust};
use crate::proof::Run;
use crate::public_key::PublicKey;
use crate::read;
use crate::receipt::{self, PredicateType, RunPredicate, Statement, Subject};
use crate::workspace::{ChangeKind, FileChange, Workspace};
pub(crate) use conditions::{Condition, FEWEST_NIGHTS};
use drill::Plant;
pub(crate) use history::NightlyHistory;
use history::Streak;

/// A run's predicate with one more key.
#[derive(Debug, Serialize)]
pub(crate) struct Predicate {
    #[serde(flatten)]
    pub(crate) run: RunPredicate,
    pub(crate) certificate: Certificate,
}

/// What a certificate adds to a run. Readers recompute the three verdicts from the facts below them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Certificate {
    pub(crate) green: bool,
    /// Whether every condition but the streak is met, so that this night counts towards one.
    pub(crate) scan_ok: bool,
    pub(crate) unmet: Vec<Condition>,

    /// The plan's path from the top of the repository, which may hold several.
    project: String,
    uncommitted: Vec<String>,
    pub(crate) units: Vec<UnitStatus>,
    unowned: Vec<String>,
    /// The nodes that the plan or the target has a waiver for, in force or not.
    waivers: BTreeSet<NodeId>,
    planted: Vec<Plant>,
    pub(crate) streak: Streak,
}

pub(crate) struct CertifyRequest<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) plan: &'a Plan,
    /// The key that will sign.
    pub(crate) key: PublicKey,
    pub(crate) history: Option<&'a NightlyHistory>,
    pub(crate) nights: usize,
    pub(crate) artifacts: &'a [PathBuf],
}

impl Certificate {
    /// The one in `receipt`, if that is a certificate.
    pub(crate) fn of(receipt: &receipt::Receipt) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Addition {
            certificate: Option<Certificate>,
        }
        Ok(receipt.statement::<Addition>()?.predicate.certificate)
    }
}

impl CertifyRequest<'_> {
    /// The certificate, green or red, that `run` earns.
    pub(crate) fn issue(&self, run: &Run) -> Result<Statement<Predicate>> {
        let Self { workspace, plan, .. } = *self;
        let Statement { mut subject, predicate: mut record, .. } =
            Statement::of_run("certify", run, plan, workspace);
        subject.extend(self.artifact_subjects()?);
        let target = match &run.base {
            Some(base) => EarlierPlan::read(workspace, &base.tip, plan)?.unwrap_or_default(),
            None => EarlierPlan::default(),
        };
        let (changes, outside) = match workspace.head() {
            Some(head) => {
                (workspace.changes(&run.scan.tree, head)?, workspace.changes_outside(head)?)
            }
            None => Default::default(),
        };
        let inside = changes.iter().map(FileChange::to_string);
        let outside = outside.iter().map(|path| format!("{path} differs, outside the root"));
        let project = self.project(&record);
        let trust = Trust {
            keys: target.trust.keys.into_iter().chain([self.key]).collect(),
            revoked: [&target.trust.revoked[..], &plan.trust.revoked].concat(),
            max_age: None,
        };

        let mut certificate = Certificate {
            green: false,
            scan_ok: false,
            unmet: Vec::new(),
            uncommitted: inside.chain(outside).collect(),
            units: self.units(run, &record)?,
            unowned: self.unowned(run, &record, &changes),
            waivers: plan.waivers.iter().chain(&target.waivers).map(|it| it.node.clone()).collect(),
            planted: drill::plant_drift(workspace, plan, &run.scan)?,
            streak: match self.history {
                Some(history) => {
                    history.streak(self.nights, &record, &project, &trust, workspace)?
                }
                None => Streak::without_history(self.nights),
            },
            project,
        };
        certificate.unmet = certificate.unmet_by(&record);
        certificate.scan_ok = certificate.counts_as_a_night(&record);
        certificate.green = certificate.unmet.is_empty();
        record.ok = certificate.green;
        let predicate_type = if record.ok { PredicateType::Proved } else { PredicateType::Report };
        Ok(Statement::new(predicate_type, subject, Predicate { run: record, certificate }))
    }

    /// Hashed after the proofs, since one of them may be what builds the file.
    fn artifact_subjects(&self) -> Result<Vec<Subject>> {
        let subject = |path: &PathBuf| {
            let digest = read::digest(path)
                .map_err(|source| Error::Unreadable { path: path.clone(), source })?;
            Ok(Subject::new(path.file_name().unwrap_or_default().to_string_lossy(), digest))
        };
        self.artifacts.iter().map(subject).collect()
    }

    fn project(&self, record: &RunPredicate) -> String {
        let root = self.workspace.root();
        let folder = self.workspace.git().and_then(|git| root.strip_prefix(git.top_level()).ok());
        folder.unwrap_or("".as_ref()).join(&record.plan.file).display().to_string()
    }

    /// The units as the commands left them, against what this run recorded of them.
    fn units(&self, run: &Run, record: &RunPredicate) -> Result<Vec<UnitStatus>> {
        let after = self.workspace.scan(Some(&run.scan.tree))?.tree;
        let units = receipt::units(self.plan.nodes.values(), self.workspace.root(), &after);
        let status = |(id, unit)| {
            let baseline = UnitBaseline::of(&self.plan.nodes[&id], record);
            drift::classify(id, &unit, baseline.as_ref())
        };
        Ok(units.into_iter().map(status).collect())
    }

    /// The plan needs no owner, and a file that is not committed is another condition's concern.
    fn unowned(&self, run: &Run, record: &RunPredicate, changes: &[FileChange]) -> Vec<String> {
        // A unit whose node was blocked is not in the record, and still owns its files.
        let unrecorded =
            self.plan.nodes.values().filter(|node| !record.units.contains_key(&node.id));
        let unrecorded = receipt::units(unrecorded, self.workspace.root(), &run.scan.tree);
        let units = record.units.values().chain(unrecorded.values());
        let owned: HashSet<&String> = units.flat_map(|unit| unit.files.keys()).collect();
        let plans = self.plan.places(self.workspace);
        let added = changes.iter().filter(|it| it.kind == ChangeKind::Added).map(|it| &it.path);
        let exempt: HashSet<_> = added.chain(&plans).collect();
        let paths = run.scan.tree.entries().iter().map(|entry| &entry.path);
        paths
            .filter(|path| !exempt.contains(path) && !self.plan.certificate.unowned.matches(path))
            .map(ToString::to_string)
            .filter(|path| !owned.contains(path))
            .collect()
    }
}
