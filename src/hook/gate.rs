//! The hook in one checkout for one session: what all its events need.

use std::time::Instant;

use super::baseline::Baseline;
use super::checkout::Checkout;
use super::host::Host;
use super::notices::Notices;
use super::payload::NoticeChannel;
use super::plan_text::PlanText;
use super::reply::Reply;
use super::session::{self, PROMPT_PATIENCE, SessionFolder, SessionRecord};
use crate::error::Result;
use crate::evidence;
use crate::workspace::{Scan, TreePath, Workspace};

pub(super) struct StopGate<'a> {
    pub(super) checkout: &'a Checkout,
    /// The session's other work trees of the same project.
    pub(super) counterparts: Vec<&'a Checkout>,
    pub(super) session: &'a str,
    /// Whose settings the hook was called from.
    pub(super) host: Host,
    pub(super) channel: NoticeChannel,
    /// The budget counts from here.
    pub(super) called_at: Instant,
}

impl StopGate<'_> {
    /// The files without the claims, and the claims. Writing one changes nothing that a proof sees.
    pub(super) fn scan(&self) -> Result<(Scan, Vec<TreePath>)> {
        let Checkout { workspace, store, .. } = self.checkout;
        let mut scan = store.scan(workspace)?;
        let claims = evidence::claim_files(workspace, &scan.tree);
        if !claims.is_empty() {
            scan.tree = scan.tree.without(|path| claims.contains(path));
        }
        Ok((scan, claims))
    }

    /// The workspace, with the files `claims` left out.
    pub(super) fn without(&self, claims: &[TreePath]) -> Workspace {
        let mut workspace = self.checkout.workspace.clone();
        for claim in claims {
            workspace.leave_out(&self.checkout.workspace.root().join(claim));
        }
        workspace
    }

    /// Starts the record anew, with the present files as its baseline. `known` adds what is known of them.
    pub(super) fn move_baseline(
        &self,
        session: &SessionFolder,
        mut record: SessionRecord,
        scan: &Scan,
        plan: &PlanText,
        known: impl FnOnce(&mut Baseline),
    ) -> Result<()> {
        let mut blobs = session.blobs();
        record.baseline = Baseline::take(&self.checkout.workspace, scan, plan, &mut blobs)?;
        known(&mut record.baseline);
        record.forget_the_stops();
        session.save(&record)?;
        blobs.sweep();
        Ok(())
    }

    /// The notices that were not sent yet, or `all`. One that cannot be marked as sent is sent again.
    pub(super) fn send_notices(&self, all: bool) -> Reply {
        let (root, store) = (self.checkout.workspace.root(), &self.checkout.store);
        let reply = Notices::load(&session::folder_of(store, root, self.session)).send(all);
        if !matches!(reply, Reply::Silent)
            && let Ok(session) = SessionFolder::open(store, root, self.session, PROMPT_PATIENCE)
        {
            let _sent_again = Notices::update(&session, |notices| notices.send(all));
        }
        reply
    }
}
