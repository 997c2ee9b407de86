//! What `hook install` and `hook uninstall` did.

use serde::Serialize;
use serde_json::json;

use crate::error::Diagnostics;
use crate::hook::Host;
use crate::hook::install::{Action, SettingsChange};
use crate::report::{Page, Report, Tone};

pub(crate) struct InstallReport {
    pub(crate) host: Host,
    pub(crate) installed: bool,
    pub(crate) edits: Vec<SettingsChange>,
    pub(crate) diagnostics: Diagnostics,
}

impl Report for InstallReport {
    fn diagnostics(&self) -> Diagnostics {
        self.diagnostics.clone()
    }

    fn json(&self) -> impl Serialize {
        json!({ "host": self.host, "installed": self.installed, "files": self.edits })
    }

    fn page(&self, page: &mut Page) {
        for edit in &self.edits {
            let (tone, word) = match edit.action {
                Action::Created => (Tone::Good, "created"),
                Action::Updated => (Tone::Good, "updated"),
                Action::Removed => (Tone::Good, "removed"),
                Action::Unchanged => (Tone::Faint, "unchanged"),
            };
            page.cell(tone, word, "unchanged".len()).line(edit.path);
        }
        page.diagnostics(&self.diagnostics);
        if self.installed {
            page.hint(0, self.host.profile().next_step);
        }
    }
}
