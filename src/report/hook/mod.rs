//! The hook's replies in each host's dialect, and what installing it did.

mod install;
mod long_suite;
mod notices;
mod reason;

use serde::Serialize;
use serde_json::{Value, json};

use super::run::cut;
use super::{Console, Page, Report, escape};
use crate::error::{Diagnostics, Exit};
use crate::hook::{Dialect, Reply, Response};
use crate::proof::ReviewItem;
pub(crate) use install::{InstallReport, InstructionsReport};
pub(crate) use long_suite::suggest_related_tests;
pub(crate) use notices::NoticesReport;

const LONGEST_NOTICE: usize = 1500;

/// Prints `reply`. A block is in the JSON, so the status is 0 unless only a failure reaches the person.
pub(crate) fn answer(console: &Console, dialect: Dialect, response: &Response) -> Exit {
    let reply = &response.reply;
    if console.is_json() {
        console.finish(&ReplyReport(reply, &response.review));
        return Exit::Success;
    }
    let object = match (reply, notice(reply)) {
        (_, Some(notice)) if dialect == Dialect::ClaudeSessionEnd => {
            console.note(Page::default().line(&notice));
            return Exit::Status(1);
        }
        (Reply::Block(block), _) => blocking(dialect, &reason::of(block)),
        (_, Some(notice)) => {
            if matches!(dialect, Dialect::Cursor | Dialect::Copilot) {
                console.note(Page::default().line(&notice));
            }
            telling(dialect, &notice)
        }
        (_, None) => return Exit::Success,
    };
    // Copilot reads its output line by line.
    console.raw((escape::json(&object.to_string()) + "\n").as_bytes());
    Exit::Success
}

fn blocking(dialect: Dialect, reason: &str) -> Value {
    match dialect {
        Dialect::Common | Dialect::Copilot | Dialect::ClaudeSessionEnd => {
            json!({ "decision": "block", "reason": reason })
        }
        Dialect::Cursor => json!({ "followup_message": reason }),
        Dialect::VsCode => json!({
            "decision": "block",
            "reason": reason,
            "hookSpecificOutput": { "hookEventName": "Stop", "decision": "block", "reason": reason },
        }),
    }
}

fn telling(dialect: Dialect, notice: &str) -> Value {
    match dialect {
        Dialect::Common | Dialect::VsCode | Dialect::ClaudeSessionEnd => {
            json!({ "systemMessage": notice })
        }
        Dialect::Copilot => json!({ "type": "progress", "message": notice }),
        // Its only reply to a stop sends the agent on, so the notice is left to its log of hooks.
        Dialect::Cursor => json!({}),
    }
}

/// One line for the person.
fn notice(reply: &Reply) -> Option<String> {
    let text = match reply {
        Reply::Silent | Reply::Block(_) => return None,
        Reply::Remark(remark) => format!("proofgate: {remark}"),
        Reply::Unverified(doubt) => {
            let place = doubt.location.as_ref().map(|place| format!("{place}: "));
            let (place, message) = (place.unwrap_or_default(), cut(&doubt.message, LONGEST_NOTICE));
            format!("proofgate: the work is not verified: {place}{message} (hint: {})", doubt.hint)
        }
    };
    Some(escape::terminal(&text))
}

/// The reply under `--json`, in no host's dialect.
struct ReplyReport<'a>(&'a Reply, &'a [ReviewItem]);

impl Report for ReplyReport<'_> {
    fn diagnostics(&self) -> Diagnostics {
        match self.0 {
            Reply::Unverified(doubt) => vec![doubt.clone()].into(),
            Reply::Silent | Reply::Remark(_) | Reply::Block(_) => Diagnostics::default(),
        }
    }

    fn exit(&self) -> Exit {
        if matches!(self.0, Reply::Block(_)) { Exit::NotProved } else { self.diagnostics().exit() }
    }

    fn json(&self) -> impl Serialize {
        match self.0 {
            Reply::Block(block) => {
                json!({ "decision": "block", "reason": reason::of(block), "review": self.1 })
            }
            allowed => json!({ "decision": "allow", "notice": notice(allowed), "review": self.1 }),
        }
    }

    fn page(&self, _: &mut Page) {}
}
