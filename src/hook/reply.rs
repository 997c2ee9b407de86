//! What the hook answers, before it is put in a host's dialect.

use std::path::Path;

use super::block::Block;
use crate::error::{Code, Error, Problem};
use crate::proof::ReviewItem;

/// How every block's reason begins. JSON escapes none of its characters.
pub(crate) const BLOCK_HEADLINE: &str = "proofgate: the work is not done yet.";

/// A reply, and all that the review found on the way to it.
#[derive(Debug)]
pub(crate) struct Response {
    pub(crate) reply: Reply,
    pub(crate) review: Vec<ReviewItem>,
}

#[derive(Debug)]
pub(crate) enum Reply {
    Silent,
    /// Something for the person to know that casts no doubt on the work.
    Remark(String),
    /// The agent may stop, and the person is told this.
    Unverified(Problem),
    Block(Block),
}

impl Reply {
    /// The reply when the hook itself has failed.
    pub(crate) fn fault(error: &Error) -> Self {
        let first = error.problems().into_iter().next();
        Self::Unverified(
            first.unwrap_or_else(|| Problem::new(Code::NotVerified, "the hook failed")),
        )
    }

    /// Says that it is about the checkout at `root`, which the agent has left. A failure names its own folder.
    pub(super) fn place_in(&mut self, root: &Path) {
        let place = |text: &mut String| text.insert_str(0, &format!("in {}, ", root.display()));
        match self {
            Self::Silent => {}
            Self::Remark(remark) => place(remark),
            Self::Unverified(doubt) => place(&mut doubt.message),
            Self::Block(block) => {
                block.rule_changes.iter_mut().for_each(place);
                for item in &mut block.questioned {
                    item.finding.file = root.join(&item.finding.file).display().to_string();
                }
            }
        }
    }
}

impl From<Reply> for Response {
    fn from(reply: Reply) -> Self {
        Self { reply, review: Vec::new() }
    }
}

impl Response {
    /// Two checkouts' responses as one. A block stands before any notice.
    #[must_use]
    pub(super) fn together_with(mut self, other: Self) -> Self {
        self.review.extend(other.review);
        let reply = match (self.reply, other.reply) {
            (Reply::Block(mut block), Reply::Block(more)) => {
                block.failures.extend(more.failures);
                block.rule_changes.extend(more.rule_changes);
                block.questioned.extend(more.questioned);
                block.is_last &= more.is_last;
                block.is_repeated |= more.is_repeated;
                Reply::Block(block)
            }
            (Reply::Unverified(mut doubt), Reply::Unverified(more)) => {
                doubt.message = format!("{}; {}", doubt.message, more.message);
                Reply::Unverified(doubt)
            }
            (Reply::Unverified(mut doubt), Reply::Remark(remark))
            | (Reply::Remark(remark), Reply::Unverified(mut doubt)) => {
                doubt.message = format!("{}; {remark}", doubt.message);
                Reply::Unverified(doubt)
            }
            (Reply::Remark(remark), Reply::Remark(more)) => {
                Reply::Remark(format!("{remark}; {more}"))
            }
            (block @ Reply::Block(_), _) | (_, block @ Reply::Block(_)) => block,
            (Reply::Silent, reply) | (reply, Reply::Silent) => reply,
        };
        Self { reply, review: self.review }
    }
}
