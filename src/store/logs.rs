//! The logs of a run: one folder, with a file for each command.

use std::path::PathBuf;

use super::{InUse, RecordId, Store, create_private, prune, records};
use crate::error::Result;

const LOGS: &str = "logs";
const KEPT_RUNS: usize = 20;

pub(crate) struct RunLogs {
    folder: PathBuf,
    /// While the run goes on.
    _in_use: Option<InUse>,
}

impl Store {
    /// A folder for a new run's logs. The oldest runs make room for it.
    pub(crate) fn new_logs(&self) -> Result<RunLogs> {
        let logs = self.folder(LOGS)?;
        self.make_room_for_logs();
        let folder = logs.join(RecordId::now().to_string());
        create_private(&folder)?;
        Ok(RunLogs { _in_use: Some(InUse::mark(&folder)), folder })
    }

    /// Makes the folder of `logs` again if it is gone, as after a command that runs `git clean -x`.
    pub(crate) fn restore(&self, logs: &RunLogs) -> Result<()> {
        if logs.folder.is_dir() {
            return Ok(());
        }
        self.folder(LOGS).and_then(|_| create_private(&logs.folder))
    }

    /// The slow part of [`Self::new_logs`], for a caller that can do it beside other work.
    pub(crate) fn make_room_for_logs(&self) {
        prune(&self.path.join(LOGS), KEPT_RUNS - 1);
    }

    /// The stored runs' logs, newest first.
    pub(crate) fn logs(&self) -> impl Iterator<Item = RunLogs> {
        records(&self.path.join(LOGS)).into_iter().map(|folder| RunLogs { folder, _in_use: None })
    }
}

impl RunLogs {
    /// Where the next log of that name goes. An earlier one moves to `NODE.STEP.1.log`, and so on.
    pub(crate) fn next(&self, node: &str, step: &str) -> PathBuf {
        let path = self.path(node, step);
        if path.exists() {
            let mut numbered =
                (1..).map(|number: u32| self.path(node, &format!("{step}.{number}")));
            let free = numbered.find(|path| !path.exists());
            let _otherwise_replaced = free.map(|free| std::fs::rename(&path, free));
        }
        path
    }

    pub(crate) fn path(&self, node: &str, step: &str) -> PathBuf {
        self.folder.join(format!("{node}.{step}.log"))
    }
}
