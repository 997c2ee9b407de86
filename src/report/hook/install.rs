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
            page.hint(0, next_step(self.host));
        }
    }
}

fn next_step(host: Host) -> &'static str {
    match host {
        Host::Claude => "start a new session of Claude Code in the root",
        Host::Codex => "start Codex in the root and trust the hook in `/hooks`, or it is skipped",
        Host::Gemini => "start a new session of Gemini CLI in the root; it warns of the new hook",
        Host::Droid => "start a new session of Droid in the root",
        Host::Cursor => "open the root in Cursor as a trusted workspace",
        Host::Copilot => {
            "start a new session; the cloud agent needs proofgate, and the hook on the default branch"
        }
    }
}
