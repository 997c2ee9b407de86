//! What the person is to be told of a session. It is kept, since a host may show it late or never.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::claim_baselines::sessions_in;
use super::decision::NoticeText;
use super::reply::{Reply, Response};
use super::session::{self, SessionFolder};
use crate::error::{Code, Problem, Result};
use crate::store::Store;
use crate::workspace::{Workspace, write};

const NOTICES: &str = "notices.json";
const MAX_ACCEPTED: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Notice {
    at: Timestamp,
    text: NoticeText,
    /// Whether it was in a reply to the main agent's stop.
    is_sent: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Notices {
    /// Of the stops that moved the baseline, oldest first. No later stop finds these things again.
    accepted: Vec<Notice>,
    /// Why the work since the baseline is not verified.
    owed: Option<Notice>,
}

impl Notice {
    fn new(text: NoticeText) -> Self {
        Self { at: Timestamp::now(), text, is_sent: false }
    }

    fn reply(&self) -> Reply {
        match self.text.clone() {
            NoticeText::Remark(remark) => Reply::Remark(remark),
            NoticeText::Unverified(doubt) => Reply::Unverified(doubt),
        }
    }

    fn is_of_old_failures(&self) -> bool {
        matches!(&self.text, NoticeText::Unverified(doubt) if doubt.code == Code::OldFailures)
    }
}

impl Notices {
    pub(super) fn load(folder: &Path) -> Self {
        session::load(&folder.join(NOTICES)).unwrap_or_default()
    }

    /// Writes only what `edit` has changed.
    pub(super) fn update<T>(
        session: &SessionFolder,
        edit: impl FnOnce(&mut Self) -> T,
    ) -> Result<T> {
        let stored = Self::load(session.path());
        let mut notices = stored.clone();
        let result = edit(&mut notices);
        if notices != stored {
            notices.save(session)?;
        }
        Ok(result)
    }

    fn save(&self, session: &SessionFolder) -> Result<()> {
        let bytes = serde_json::to_vec(self).expect("it has no map");
        write::replace_cache(&session.path().join(NOTICES), &bytes)
    }

    /// Notes a stop that moves the baseline. Even with no `text` it takes the place of earlier sessions' notices.
    pub(super) fn accept(session: &SessionFolder, text: Option<NoticeText>) -> Result<()> {
        let mut notices = Self::load(session.path());
        notices.owed = None;
        notices.accepted.retain(|notice| !notice.is_of_old_failures());
        notices.accepted.extend(text.map(Notice::new));
        notices.accepted.drain(..notices.accepted.len().saturating_sub(MAX_ACCEPTED));
        notices.save(session)
    }

    pub(super) fn owe(&mut self, doubt: Problem) {
        self.owed = Some(Notice::new(NoticeText::Unverified(doubt)));
    }

    pub(super) fn owe_nothing(&mut self) {
        self.owed = None;
    }

    pub(super) fn owed(&self) -> Option<&Problem> {
        match &self.owed.as_ref()?.text {
            NoticeText::Unverified(doubt) => Some(doubt),
            NoticeText::Remark(_) => None,
        }
    }

    /// The person has read those that were sent.
    pub(super) fn forget_sent(&mut self) {
        self.accepted.retain(|notice| !notice.is_sent);
    }

    /// One reply with those that were not sent yet, or with all. They count as sent from here on.
    pub(super) fn send(&mut self, all: bool) -> Reply {
        let mut response = Response::from(Reply::Silent);
        for notice in self.owed.iter_mut().chain(&mut self.accepted) {
            if !std::mem::replace(&mut notice.is_sent, true) || all {
                response = response.together_with(notice.reply().into());
            }
        }
        response.reply
    }
}

/// For each work tree of the project, the notices of the session that last had work judged there.
pub(crate) fn last_notices(workspace: &Workspace, store: &Store) -> Vec<(Timestamp, Reply)> {
    let own = last_in(workspace.root(), store);
    let mut all: Vec<_> = own.iter().map(|notice| (notice.at, notice.reply())).collect();
    for root in workspace.counterparts() {
        let Ok(store) = store.beside(workspace.root(), &root) else { continue };
        for notice in last_in(&root, &store) {
            let mut reply = notice.reply();
            reply.place_in(&root);
            all.push((notice.at, reply));
        }
    }
    all
}

fn last_in(root: &Path, store: &Store) -> Vec<Notice> {
    let written_at =
        |folder: &Path| folder.join(NOTICES).metadata().and_then(|it| it.modified()).ok();
    let folders = sessions_in(root, store).into_iter().map(|session| session.folder);
    let Some(newest) = folders.max_by_key(|folder| written_at(folder)) else { return Vec::new() };
    let Notices { mut accepted, owed } = Notices::load(&newest);
    accepted.extend(owed);
    accepted
}
