//! Answers one event of a host in all the checkouts of its session.

use std::time::Instant;

use super::checkout::Checkout;
use super::gate::StopGate;
use super::host::Host;
use super::payload::{Background, EndReason, HostEvent, NoticeChannel, Payload, StartSource};
use super::reply::{Reply, Response};
use super::{predecessor, session, turns};
use crate::error::Result;

/// `host` is the one whose settings the hook was called from. The budget counts from `called_at`.
pub(crate) fn answer_in_all(
    mut checkouts: Vec<Checkout>,
    event: &HostEvent,
    payload: &Payload,
    host: Host,
    called_at: Instant,
) -> Response {
    let id = payload.session.as_str();
    let is_on_record = |it: &Checkout| session::is_on_record(&it.store, it.workspace.root(), id);
    if let HostEvent::End(_) = event {
        checkouts.retain(is_on_record);
    }
    // A work tree that was just entered goes first: it takes over from the record of the one that was left.
    checkouts.sort_by_cached_key(is_on_record);
    let gate_of = |checkout| StopGate {
        checkout,
        counterparts: counterparts(checkout, &checkouts),
        session: id,
        host,
        channel: payload.notices,
        called_at,
    };
    let gates: Vec<_> = checkouts.iter().map(gate_of).collect();

    let mut response = in_each(&gates, |gate| {
        if let HostEvent::Start(source) = event
            && *source != StartSource::New
            && !is_on_record(gate.checkout)
        {
            predecessor::take_over(gate.checkout, id, *source)?;
        }
        turns::answer(gate, event)
    });
    // A block hides any notice, and so does a subagent's stop. They wait for the end of the turn.
    let is_blocked = matches!(response.reply, Reply::Block(_));
    let ends_the_turn = match event {
        HostEvent::Stop(background) => *background != Background::Subagents,
        other => *other == HostEvent::End(EndReason::Other),
    };
    if ends_the_turn && !is_blocked {
        let all = matches!(event, HostEvent::End(_)) && payload.notices == NoticeChannel::AtEnd;
        let notices = in_each(&gates, |gate| Ok(gate.send_notices(all).into()));
        response = response.together_with(notices);
    }
    session::link(&checkouts, id);
    response
}

fn in_each(gates: &[StopGate<'_>], answer: impl Fn(&StopGate<'_>) -> Result<Response>) -> Response {
    let placed = |gate: &StopGate<'_>| {
        let mut response = answer(gate).unwrap_or_else(|error| Reply::fault(&error).into());
        if !gate.checkout.is_current {
            response.reply.place_in(gate.checkout.workspace.root());
        }
        response
    };
    gates.iter().map(placed).fold(Reply::Silent.into(), Response::together_with)
}

/// Those of `checkouts` that are other work trees of the same project.
fn counterparts<'a>(checkout: &Checkout, checkouts: &'a [Checkout]) -> Vec<&'a Checkout> {
    if checkouts.len() == 1 {
        return Vec::new();
    }
    let roots = checkout.workspace.counterparts();
    checkouts
        .iter()
        .filter(|other| roots.iter().any(|root| root == other.workspace.root()))
        .collect()
}
