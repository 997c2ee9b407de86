//! Answers a stop in one checkout. A block is its reply; all else goes to the session's notices.

use super::baseline::{Baseline, WorkState};
use super::check::StopCheck;
use super::claim_baselines::SessionHistory;
use super::decision::{Decision, StopFindings};
use super::gate::StopGate;
use super::judged::{Judged, StopInputs, StoppedWork};
use super::notices::Notices;
use super::partial_passes::PartialPasses;
use super::payload::Background;
use super::plan_text::PlanText;
use super::reply::{Reply, Response};
use super::rules::{self, StopRules};
use super::session::{Phase, SessionFolder, SessionRecord};
use super::tasks::SessionTasks;
use crate::change::Change;
use crate::error::{Error, Problem, Result};
use crate::workspace::{Scan, TreePath, Workspace};

const TEAMMATES_AT_WORK: &str = "the changes were not checked, since teammates are still running; `proofgate run` checks them now";

struct Stop<'a> {
    gate: &'a StopGate<'a>,
    session: &'a SessionFolder,
    plan: &'a Result<PlanText>,
    /// It leaves out the `claims`.
    workspace: Workspace,
    scan: Scan,
    claims: Vec<TreePath>,
    tasks: SessionTasks<'a>,
    /// Whether nothing that the agent started may still write files.
    is_quiet: bool,
    is_the_main_agents: bool,
}

pub(super) fn answer(
    gate: &StopGate<'_>,
    session: &SessionFolder,
    mut record: SessionRecord,
    plan: &Result<PlanText>,
    background: Background,
    is_the_main_agents: bool,
) -> Result<Response> {
    // Saved first, in case the host ends the hook.
    let was_resting = std::mem::replace(&mut record.phase, Phase::Working) != Phase::Working;
    if was_resting || background == Background::Subagents {
        session.save(&record)?;
    }
    if background == Background::Subagents {
        return Ok(Reply::Silent.into());
    }
    let (scan, claims) = gate.scan()?;
    SessionHistory::note_stop(session, scan.tree.digest())?;
    let tasks = SessionTasks {
        checkout: gate.checkout,
        counterparts: &gate.counterparts,
        session: gate.session,
        is_a_subagents: record.subagents.own_the_checkout,
    };
    let is_quiet = background == Background::Nothing && !record.subagents.are_running();
    let workspace = gate.without(&claims);
    Stop { gate, session, plan, workspace, scan, claims, tasks, is_quiet, is_the_main_agents }
        .answer(record, background)
}

impl Stop<'_> {
    fn answer(&self, mut record: SessionRecord, background: Background) -> Result<Response> {
        let plan = self.plan.as_ref().ok();
        let started = self.tasks.started(&mut record);
        let work = StoppedWork {
            state: WorkState::of(&self.workspace, &self.scan, plan),
            owes_a_task: plan
                .is_some_and(|it| self.tasks.owes_a_task(&record.baseline, it, &started)),
            started,
        };
        let surroundings = record.baseline.changed_surroundings(&self.workspace, &self.scan);
        if record.baseline.is_at(work.state) && surroundings.is_empty() && !work.owes_a_task {
            record.forget_the_stops();
            self.session.save(&SessionRecord { phase: self.resting(Phase::Clear), ..record })?;
            Notices::update(self.session, Notices::owe_nothing)?;
            return Ok(Reply::Silent.into());
        }
        if background == Background::Teammates {
            return Ok(Reply::Remark(TEAMMATES_AT_WORK.into()).into());
        }
        let inputs = StopInputs { checkout: self.gate.checkout, scan: &self.scan, plan };
        record.judged.take_if(|judged| !judged.holds_for(&work, inputs));
        let Some(judged) = &record.judged else {
            let findings = self.check(&mut record, &work, surroundings)?;
            return self.conclude(record, work, findings);
        };
        if let Some(doubt) = judged.released.clone() {
            return self.release(record, work.state, doubt);
        }
        let findings = judged.findings.repeated();
        self.conclude(record, work, findings)
    }

    fn resting(&self, phase: Phase) -> Phase {
        if self.is_quiet { phase } else { Phase::Working }
    }

    /// Runs the proofs.
    fn check(
        &self,
        record: &mut SessionRecord,
        work: &StoppedWork,
        changed_surroundings: Vec<String>,
    ) -> Result<StopFindings> {
        let Self { session, plan, workspace, scan, .. } = self;
        let on_branch = if record.baseline.is_guess() {
            StopRules::changes_on_branch(workspace, scan, plan, session.blobs())?
        } else {
            None
        };
        let change = record.baseline.change(workspace, scan, session.blobs())?;
        let rules = StopRules::since(&record.baseline, &session.blobs(), plan, &change)?;
        let duties = self.tasks.duties(&rules.plan, &work.started)?;
        let check = |baseline: &mut Baseline, change: &Change<'_>| {
            StopCheck {
                store: &self.gate.checkout.store,
                claims: &self.claims,
                duties: &duties,
                rules: &rules,
                on_branch: on_branch.clone(),
                change,
                changed_surroundings: changed_surroundings.clone(),
                baseline,
                deadline: self.gate.called_at + rules::budget(&rules.plan).0,
            }
            .run()
        };
        let mut findings = check(&mut record.baseline, &change)?;

        if let Some(passes) = &record.baseline.partial_passes
            && findings.old.iter().any(|report| passes.nodes.contains(&report.id))
        {
            let mut earlier = record.baseline.earlier(&passes.since);
            // A session that goes on from another lacks these blobs.
            if let Ok(change) = earlier.change(workspace, scan, PartialPasses::blobs(session)) {
                findings.correct_old_failures(check(&mut earlier, &change)?);
            }
        }
        Ok(findings)
    }

    fn conclude(
        &self,
        mut record: SessionRecord,
        work: StoppedWork,
        findings: StopFindings,
    ) -> Result<Response> {
        let (session, host) = (self.session, self.gate.host);
        let blocks = record.blocks.remove(&host).unwrap_or(0);
        let asked = record.asked.entry(host).or_default();
        let (decision, review) = (findings.decide(blocks, asked), findings.review.clone());
        let state = work.state.with_tree(findings.tree);
        let judged = |earlier: Option<Judged>, findings| {
            let (checkout, plan) = (self.gate.checkout, self.plan.as_ref().ok());
            let inputs = StopInputs { checkout, scan: &self.scan, plan };
            earlier.or_else(|| Judged::new(StoppedWork { state, ..work }, findings, inputs))
        };
        record.released_under = None;
        let response = match decision {
            Decision::Accept(notice) => {
                Notices::accept(session, notice)?;
                self.accept(record, findings)?;
                Reply::Silent.into()
            }
            Decision::Block(block, doubt) => {
                *asked = findings.asked_beside(asked);
                record.blocks.insert(host, blocks + 1);
                record.subagents.parent_has_stopped &= !self.is_the_main_agents;
                record.judged = judged(record.judged, findings);
                // A block that is not counted could repeat for ever, so a failure here lets the agent stop.
                session.save(&record)?;
                let _only_if_no_stop_follows = Notices::update(session, |it| it.owe(doubt));
                Reply::Block(block).into()
            }
            Decision::Release(doubt) => {
                record.judged = judged(record.judged, findings);
                self.release(record, state, doubt)?
            }
            Decision::Void(doubt) => {
                session.save(&record)?;
                self.tell(doubt)
            }
        };
        Ok(Response { review, ..response })
    }

    fn accept(&self, mut record: SessionRecord, findings: StopFindings) -> Result<()> {
        let StopFindings { tree, standings, standings_of_parts, partial, duties, review, .. } =
            findings;
        let (part, whole) = (partial.into_keys().collect(), standings.keys().cloned().collect());
        let partial_passes = PartialPasses::after(&record.baseline, part, &whole, self.session)?;
        let rescanned =
            if tree == self.scan.tree.digest() { None } else { Some(self.gate.scan()?.0) };
        // What someone has edited since the proofs ended stays to be proved.
        let proved = rescanned.as_ref().filter(|after| after.tree.digest() == tree);
        let plan = self.plan.as_ref().map_err(|error| Error::Refused(error.problems()))?;
        SessionHistory::note_stop(self.session, tree)?;
        if review.iter().any(|item| item.needs_approval) {
            SessionHistory::keep(self.session, &record.baseline)?;
        }
        record.phase = self.resting(Phase::Clear);
        self.gate.move_baseline(
            self.session,
            record,
            proved.unwrap_or(&self.scan),
            plan,
            |baseline| {
                (baseline.standings, baseline.met) = (standings, duties);
                baseline.standings_of_parts = standings_of_parts;
                baseline.partial_passes = partial_passes;
            },
        )
    }

    /// Lets the agent stop with the work in `state` not verified.
    fn release(
        &self,
        mut record: SessionRecord,
        state: WorkState,
        doubt: Problem,
    ) -> Result<Response> {
        record.phase = self.resting(Phase::Unverified);
        record.released_under = Some(state);
        if let Some(judged) = &mut record.judged {
            judged.released = Some(doubt.clone());
        }
        self.session.save(&record)?;
        Ok(self.tell(doubt))
    }

    /// A doubt that cannot be stored is the reply itself.
    fn tell(&self, doubt: Problem) -> Response {
        match Notices::update(self.session, |notices| notices.owe(doubt.clone())) {
            Ok(()) => Reply::Silent.into(),
            Err(_) => Reply::Unverified(doubt).into(),
        }
    }
}
