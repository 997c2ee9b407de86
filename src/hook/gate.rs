//! Moves a session's record through the host's events.
//!
//! A new baseline is taken only when the agent has no open failure: at the start, at a stop that found
//! nothing broken, and at the prompt that follows either. Then its own failures never count as old,
//! and the user's edits between turns are not blamed on it.

use std::time::{Duration, Instant};

use super::baseline::{Baseline, WorkState};
use super::check::StopCheck;
use super::claim_baselines::SessionHistory;
use super::decision::Decision;
use super::payload::{Background, PromptAuthor};
use super::plan_text::PlanText;
use super::rules::StopRules;
use super::session::{self, Phase, SessionFolder, SessionRecord, Told};
use super::tasks::SessionTasks;
use super::{Checkout, DEFAULT_BUDGET, Host, HostEvent, Reply, Response, budget};
use crate::error::{Error, Result};
use crate::evidence;
use crate::workflow::AttemptCounts;
use crate::workspace::{Scan, TreePath};

/// How long an event that holds up the person waits for another hook of its session.
const PROMPT_PATIENCE: Duration = Duration::from_secs(20);
const PLAN_ADOPTED: &str = "the plan changed between turns, and the stop hook now goes by it";
const TEAMMATES_AT_WORK: &str = "the changes were not checked, since teammates are still running; `proofgate run` checks them now";

/// Answers `event` in each of the session's checkouts, and tells each of the others.
pub(crate) fn answer_in_all(
    mut checkouts: Vec<Checkout>,
    event: &HostEvent,
    session: &str,
    host: Host,
    called_at: Instant,
) -> Response {
    if !matches!(event, HostEvent::Start(_) | HostEvent::Prompt(_) | HostEvent::Stop(_)) {
        return Reply::Silent.into();
    }
    // A work tree that was just entered goes first: it takes over from the record of the one that was left.
    checkouts
        .sort_by_cached_key(|it| session::is_on_record(&it.store, it.workspace.root(), session));
    let answer = |checkout: &Checkout| {
        let counterparts =
            if checkouts.len() > 1 { checkout.workspace.counterparts() } else { Vec::new() };
        let is_counterpart =
            |other: &&Checkout| counterparts.iter().any(|root| root == other.workspace.root());
        let counterparts = checkouts.iter().filter(is_counterpart).collect();
        let gate = StopGate { checkout, counterparts, session, host, called_at };
        let mut response = gate.answer(event).unwrap_or_else(|error| Reply::fault(&error).into());
        if !checkout.is_current {
            response.reply.place_in(checkout.workspace.root());
        }
        response
    };
    let response = checkouts.iter().map(answer).fold(Reply::Silent.into(), Response::together_with);
    session::link(&checkouts, session);
    response
}

/// The hook, in one checkout for one session.
struct StopGate<'a> {
    checkout: &'a Checkout,
    /// The session's other work trees of the same project.
    counterparts: Vec<&'a Checkout>,
    session: &'a str,
    /// Whose settings the hook was called from.
    host: Host,
    /// The budget counts from here.
    called_at: Instant,
}

impl StopGate<'_> {
    fn answer(&self, event: &HostEvent) -> Result<Response> {
        let Checkout { workspace, store, plan_path, .. } = self.checkout;
        let is_stop = matches!(event, HostEvent::Stop(_));
        let patience = if is_stop { DEFAULT_BUDGET.0 } else { PROMPT_PATIENCE };
        let session = SessionFolder::open(store, workspace.root(), self.session, patience)?;
        let plan = PlanText::read(plan_path.as_deref());
        let record = match session.load() {
            Some(record) => record,
            None => self.first_record(&session, is_stop, plan.as_ref().map_err(again)?)?,
        };
        let rested = !is_stop && record.phase != Phase::Working;
        let _noted_again_at_the_next_event = SessionHistory::note_head(&session, workspace, rested);
        match event {
            // A resumed or compacted session keeps what it owes.
            HostEvent::Start(_) => Ok(Reply::Silent.into()),
            HostEvent::Prompt(PromptAuthor::Person) => {
                Ok(self.prompt(&session, record, plan.ok().as_ref())?.into())
            }
            // Without the plan, the baseline stays.
            HostEvent::Prompt(PromptAuthor::Host) => {
                Ok(self.prompt(&session, record, None)?.into())
            }
            HostEvent::Stop(background) => self.stop(&session, record, &plan, *background),
            HostEvent::SubagentStart(_) | HostEvent::SubagentStop { .. } | HostEvent::End(_) => {
                Ok(Reply::Silent.into())
            }
        }
    }

    /// The files as they are make a baseline only if the agent cannot have been at them yet.
    fn first_record(
        &self,
        session: &SessionFolder,
        is_stop: bool,
        plan: &PlanText,
    ) -> Result<SessionRecord> {
        let Checkout { workspace, store, .. } = self.checkout;
        let mut earlier = self.counterparts.iter().filter_map(|it| session::peek(it, self.session));
        let origin = earlier.find(|origin| is_stop || origin.phase != Phase::Clear);
        let (blobs, finished) = (&mut session.blobs(), || AttemptCounts::of_finished(store));
        let (baseline, phase, attempts) = match origin {
            Some(origin) => {
                (origin.baseline.for_work_tree(workspace, plan, blobs)?, Phase::Working, finished())
            }
            None if is_stop => (
                Baseline::guess(workspace, workspace.head(), plan, blobs)?,
                Phase::Working,
                finished(),
            ),
            None => (
                Baseline::take(workspace, &self.scan()?.0, plan, blobs)?,
                Phase::Clear,
                AttemptCounts::of_all(store),
            ),
        };
        let record = SessionRecord::new(baseline, phase, Some(attempts));
        session.save(&record)?;
        Ok(record)
    }

    /// The files without the claims, and the claims. Writing one changes nothing that a proof sees.
    fn scan(&self) -> Result<(Scan, Vec<TreePath>)> {
        let Checkout { workspace, store, .. } = self.checkout;
        let mut scan = store.scan(workspace)?;
        let claims = evidence::claim_files(workspace, &scan.tree);
        if !claims.is_empty() {
            scan.tree = scan.tree.without(|path| claims.contains(path));
        }
        Ok((scan, claims))
    }

    /// Starts the record anew, with the present files as its baseline. `known` adds what is known of them.
    fn move_baseline(
        &self,
        session: &SessionFolder,
        record: SessionRecord,
        scan: &Scan,
        plan: &PlanText,
        known: impl FnOnce(&mut Baseline),
    ) -> Result<()> {
        let mut blobs = session.blobs();
        let mut baseline = Baseline::take(&self.checkout.workspace, scan, plan, &mut blobs)?;
        known(&mut baseline);
        session.save(&SessionRecord::new(baseline, record.phase, record.attempts))?;
        blobs.sweep();
        Ok(())
    }

    fn prompt(
        &self,
        session: &SessionFolder,
        mut record: SessionRecord,
        plan: Option<&PlanText>,
    ) -> Result<Reply> {
        let before = std::mem::replace(&mut record.phase, Phase::Working);
        record.blocks.clear();
        // Saved first: if the rest fails, what the agent does next must not pass for the person's.
        session.save(&record)?;
        let Some(plan) = plan else { return Ok(Reply::Silent) };
        let is_other_plan = plan.digest() != record.baseline.plan_digest();
        let person_edited_plan =
            record.told.as_ref().is_some_and(|told| told.state.plan != Some(plan.digest()));
        match before {
            Phase::Clear => {
                let (scan, _) = self.scan()?;
                let state = WorkState::of(&self.checkout.workspace, &scan, Some(plan));
                if !record.baseline.is_at(state) {
                    self.move_baseline(session, record, &scan, plan, |_| {})?;
                }
            }
            Phase::Unverified if person_edited_plan && plan.parse().is_ok() => {
                record.baseline.adopt(plan, &mut session.blobs())?;
                session.save(&record)?;
            }
            Phase::Unverified | Phase::Working => return Ok(Reply::Silent),
        }
        Ok(if is_other_plan { Reply::Remark(PLAN_ADOPTED.into()) } else { Reply::Silent })
    }

    fn stop(
        &self,
        session: &SessionFolder,
        mut record: SessionRecord,
        plan: &Result<PlanText>,
        background: Background,
    ) -> Result<Response> {
        // Saved first, in case the host ends the hook.
        if std::mem::replace(&mut record.phase, Phase::Working) != Phase::Working {
            session.save(&record)?;
        }
        if background == Background::Subagents {
            return Ok(Reply::Silent.into());
        }
        let resting =
            |phase| if background == Background::Nothing { phase } else { Phase::Working };
        let (scan, claims) = self.scan()?;
        SessionHistory::note_stop(session, scan.tree.digest())?;
        let mut workspace = self.checkout.workspace.clone();
        claims
            .iter()
            .for_each(|claim| workspace.leave_out(&self.checkout.workspace.root().join(claim)));
        let state = WorkState::of(&workspace, &scan, plan.as_ref().ok());
        let tasks = SessionTasks {
            checkout: self.checkout,
            counterparts: &self.counterparts,
            session: self.session,
        };
        let started = tasks.started(&mut record);
        let owes_a_task =
            plan.as_ref().is_ok_and(|plan| tasks.owes_a_task(&record.baseline, plan, &started));
        if record.baseline.is_at(state) && !owes_a_task {
            session.save(&SessionRecord::new(
                record.baseline,
                resting(Phase::Clear),
                record.attempts,
            ))?;
            return Ok(Reply::Silent.into());
        }
        if background == Background::Teammates {
            return Ok(Reply::Remark(TEAMMATES_AT_WORK.into()).into());
        }
        if let Some(told) =
            record.told.as_ref().filter(|told| told.state == state && told.started == started)
        {
            let reminder = Reply::Unverified(told.doubt.clone());
            session.save(&SessionRecord { phase: resting(Phase::Unverified), ..record })?;
            return Ok(reminder.into());
        }

        let on_branch = if record.baseline.is_guess() {
            StopRules::changes_on_branch(&workspace, &scan, plan, session)?
        } else {
            None
        };
        let change = record.baseline.change(&workspace, &scan, session.blobs())?;
        let rules = StopRules::since(&record.baseline, &session.blobs(), plan, &change)?;
        let duties = tasks.duties(&rules.plan, &started)?;
        let outcome = StopCheck {
            store: &self.checkout.store,
            claims: &claims,
            duties: &duties,
            rules: &rules,
            on_branch,
            change: &change,
            baseline: &mut record.baseline,
            deadline: self.called_at + budget(&rules.plan).0,
        }
        .run()?;
        let (tree, rule_digest) = (outcome.tree, outcome.rule_digest);
        let review = outcome.review.clone();
        let blocks = record.blocks.remove(&self.host).unwrap_or(0);
        record.told = None;
        let reply = match outcome.decide(blocks, record.challenged, &record.questioned) {
            Decision::Accept { standings, reservation } => {
                let rescanned =
                    (tree != state.tree).then(|| self.scan()).transpose()?.map(|(scan, _)| scan);
                // What someone has edited since the proofs ended stays to be proved.
                let proved = rescanned.as_ref().filter(|after| after.tree.digest() == tree);
                let plan = plan.as_ref().map_err(again)?;
                SessionHistory::note_stop(session, tree)?;
                if review.iter().any(|item| item.needs_approval) {
                    SessionHistory::keep(session, &record.baseline)?;
                }
                record.phase = resting(Phase::Clear);
                self.move_baseline(session, record, proved.unwrap_or(&scan), plan, |baseline| {
                    (baseline.standings, baseline.met) = (standings, duties);
                })?;
                return Ok(Response {
                    reply: reservation.map_or(Reply::Silent, Reply::Unverified),
                    review,
                });
            }
            Decision::Block(block) => {
                record.blocks.insert(self.host, blocks + 1);
                record.challenged = rule_digest;
                record.questioned.extend(block.questioned.iter().map(|item| item.finding.identity));
                Reply::Block(block)
            }
            Decision::Release(doubt) => {
                record.phase = resting(Phase::Unverified);
                record.told =
                    Some(Told { state: state.with_tree(tree), started, doubt: doubt.clone() });
                Reply::Unverified(doubt)
            }
            Decision::Void(doubt) => Reply::Unverified(doubt),
        };
        // A block that is not counted could repeat for ever, so a failure here lets the agent stop.
        session.save(&record)?;
        Ok(Response { reply, review })
    }
}

/// An error that is only borrowed, to be returned.
fn again(error: &Error) -> Error {
    Error::Refused(error.problems())
}
