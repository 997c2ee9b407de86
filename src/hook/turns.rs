//! Moves a session's record through the host's events.
//!
//! A new baseline is taken only when no agent has an open failure: at the start, at a stop that found
//! nothing broken, and at the person's prompt that follows either. Then an agent's own failures never
//! count as old, and the person's edits between turns are not blamed on it.

use super::baseline::{Baseline, WorkState};
use super::checkout::Checkout;
use super::claim_baselines::SessionHistory;
use super::gate::StopGate;
use super::notices::Notices;
use super::payload::{Background, HostEvent, NoticeChannel, PromptAuthor};
use super::plan_text::PlanText;
use super::reply::{Reply, Response};
use super::rules::DEFAULT_BUDGET;
use super::session::{self, PROMPT_PATIENCE, Phase, SessionFolder, SessionRecord};
use super::{predecessor, stop};
use crate::error::{Code, Error, Problem, Result};
use crate::workflow::AttemptCounts;

const PLAN_ADOPTED: &str = "the plan changed between turns, and the stop hook now goes by it";

pub(super) fn answer(gate: &StopGate<'_>, event: &HostEvent) -> Result<Response> {
    let Checkout { workspace, store, plan_path, is_current } = gate.checkout;
    let patience = if is_a_stop(event) { DEFAULT_BUDGET.0 } else { PROMPT_PATIENCE };
    let session = SessionFolder::open(store, workspace.root(), gate.session, patience)?;
    let plan = PlanText::read(plan_path.as_deref());
    let (mut record, left_over) = match (session.load(), &plan) {
        (Some(record), _) => (record, None),
        (None, Ok(plan)) => first_record(gate, &session, event, plan)?,
        (None, Err(error)) => return Err(Error::Refused(error.problems())),
    };
    if *is_current && !is_of_a_subagent(event) {
        record.subagents.own_the_checkout = false;
    }
    let is_the_persons = matches!(
        event,
        HostEvent::Start(_) | HostEvent::Prompt(PromptAuthor::Person) | HostEvent::End(_)
    );
    let rested = is_the_persons && record.phase != Phase::Working;
    let has_committed = SessionHistory::note_head(&session, workspace, rested).unwrap_or(false);
    let has_read_them = *event == HostEvent::Prompt(PromptAuthor::Person)
        && gate.channel != NoticeChannel::Unreliable;
    if has_committed || has_read_them {
        let _forgotten_later = Notices::update(&session, Notices::forget_sent);
    }

    let response = match event {
        // A resumed or compacted session keeps what it owes.
        HostEvent::Start(_) => Reply::Silent.into(),
        HostEvent::Prompt(PromptAuthor::Person) => {
            prompt(gate, &session, record, plan.ok().as_ref())?.into()
        }
        // The host wakes the agent for what ran in the background, so no edit since is the person's.
        HostEvent::Prompt(PromptAuthor::Host) => {
            record.subagents.parent_has_stopped = false;
            go_on(&session, record)?
        }
        HostEvent::Stop(background) => {
            record.subagents.parent_has_stopped = *background != Background::Subagents;
            stop::answer(gate, &session, record, &plan, *background, true)?
        }
        HostEvent::SubagentStart(_) if !is_current => Reply::Silent.into(),
        HostEvent::SubagentStart(id) => {
            record.subagents.start(id);
            go_on(&session, record)?
        }
        HostEvent::SubagentStop { id, can_block } => {
            record.subagents.stop(id);
            if *is_current && *can_block && record.subagents.has_the_last_word() {
                stop::answer(gate, &session, record, &plan, Background::Nothing, false)?
            } else if *is_current {
                go_on(&session, record)?
            } else {
                session.save(&record)?;
                Reply::Silent.into()
            }
        }
        HostEvent::End(_) => end(gate, &session, record)?,
    };
    Ok(response.together_with(left_over.map_or(Reply::Silent, Reply::Unverified).into()))
}

fn is_a_stop(event: &HostEvent) -> bool {
    matches!(event, HostEvent::Stop(_) | HostEvent::SubagentStop { .. })
}

fn is_of_a_subagent(event: &HostEvent) -> bool {
    matches!(event, HostEvent::SubagentStart(_) | HostEvent::SubagentStop { .. })
}

/// The files as they are make a baseline only if no agent of the session can have been at them yet.
///
/// Also gives what an earlier session left unverified in them.
fn first_record(
    gate: &StopGate<'_>,
    session: &SessionFolder,
    event: &HostEvent,
    plan: &PlanText,
) -> Result<(SessionRecord, Option<Problem>)> {
    let Checkout { workspace, store, .. } = gate.checkout;
    let has_worked = is_a_stop(event)
        || matches!(event, HostEvent::Prompt(PromptAuthor::Host) | HostEvent::End(_));
    let mut earlier = gate.counterparts.iter().filter_map(|it| session::peek(it, gate.session));
    let origin = earlier.find(|origin| has_worked || origin.phase != Phase::Clear);
    let (blobs, mut left_over) = (&mut session.blobs(), None);
    let at_work =
        |baseline| SessionRecord::new(baseline, Phase::Working, AttemptCounts::of_finished(store));
    let mut record = match origin {
        Some(origin) => at_work(origin.baseline.for_work_tree(workspace, plan, blobs)?),
        None if has_worked => at_work(Baseline::guess(workspace, workspace.head(), plan, blobs)?),
        None => {
            let (scan, _) = gate.scan()?;
            left_over = predecessor::left_unverified(gate.checkout, scan.tree.digest());
            let baseline = Baseline::take(workspace, &scan, plan, blobs)?;
            SessionRecord::new(baseline, Phase::Clear, AttemptCounts::of_all(store))
        }
    };
    record.subagents.own_the_checkout = is_of_a_subagent(event) && !gate.counterparts.is_empty();
    session.save(&record)?;
    Ok((record, left_over))
}

/// Notes that an agent is at work, or has been since the last stop.
fn go_on(session: &SessionFolder, record: SessionRecord) -> Result<Response> {
    session.save(&SessionRecord { phase: Phase::Working, ..record })?;
    Ok(Reply::Silent.into())
}

fn prompt(
    gate: &StopGate<'_>,
    session: &SessionFolder,
    mut record: SessionRecord,
    plan: Option<&PlanText>,
) -> Result<Reply> {
    let before = std::mem::replace(&mut record.phase, Phase::Working);
    record.blocks.clear();
    record.subagents.parent_has_stopped = false;
    // The person may have started a service, so what failed is tried again if it is to decide anything.
    record.baseline.standings.retain(|_, result| result.passes());
    record.judged.take_if(|it| it.released.is_none() && it.findings.has_a_failure());
    // Saved first: if the rest fails, what the agent does next must not pass for the person's.
    session.save(&record)?;
    let Some(plan) = plan else { return Ok(Reply::Silent) };
    let is_other_plan = plan.digest() != record.baseline.plan_digest();
    let person_edited_plan =
        record.released_under.is_some_and(|then| then.plan != Some(plan.digest()));
    match before {
        Phase::Clear => {
            let (workspace, (scan, _)) = (&gate.checkout.workspace, gate.scan()?);
            if !record.baseline.is_at(WorkState::of(workspace, &scan, Some(plan)))
                || !record.baseline.changed_surroundings(workspace, &scan).is_empty()
            {
                gate.move_baseline(session, record, &scan, plan, |_| {})?;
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

/// A session can end in a turn, as at a limit on turns or while a subagent runs.
fn end(
    gate: &StopGate<'_>,
    session: &SessionFolder,
    mut record: SessionRecord,
) -> Result<Response> {
    record.subagents.stop_all();
    // That also makes it the session that was active last, from which the next takes over.
    session.save(&record)?;
    if record.phase == Phase::Working && Notices::load(session.path()).owed().is_none() {
        let (scan, claims) = gate.scan()?;
        let workspace = gate.without(&claims);
        if !record.baseline.change(&workspace, &scan, session.blobs())?.is_empty() {
            SessionHistory::note_stop(session, scan.tree.digest())?;
            let doubt = Problem::new(
                Code::NotVerified,
                "the session ended with changes that no stop has checked",
            );
            Notices::update(session, |it| it.owe(doubt.hint("run `proofgate run`")))?;
        }
    }
    Ok(Reply::Silent.into())
}
