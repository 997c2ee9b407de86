//! What `hook install` and `hook uninstall` did, and what `hook instructions` prints.

use serde::Serialize;
use serde_json::json;

use crate::error::Diagnostics;
use crate::hook::Host;
use crate::hook::install::{Action, Installation};
use crate::report::{Page, Report, Tone};

pub(crate) struct InstallReport {
    pub(crate) host: Host,
    pub(crate) installed: bool,
    pub(crate) installation: Installation,
}

impl InstallReport {
    fn hints(&self) -> Vec<String> {
        if !self.installed {
            return Vec::new();
        }
        let unruled = self.installation.allowed.left_out.iter().map(|command| {
            format!("approve `{command}` when asked: its `*` would let a rule allow any command")
        });
        self.host.profile().next_steps.iter().map(ToString::to_string).chain(unruled).collect()
    }
}

impl Report for InstallReport {
    fn diagnostics(&self) -> Diagnostics {
        Diagnostics { warnings: self.installation.warnings.clone(), ..Diagnostics::default() }
    }

    fn json(&self) -> impl Serialize {
        json!({
            "host": self.host,
            "installed": self.installed,
            "files": self.installation.files,
            "allowed": self.installation.allowed.rules,
            "next_steps": self.hints(),
        })
    }

    fn page(&self, page: &mut Page) {
        for edit in &self.installation.files {
            let (tone, word) = match edit.action {
                Action::Created => (Tone::Good, "created"),
                Action::Updated => (Tone::Good, "updated"),
                Action::Removed => (Tone::Good, "removed"),
                Action::Unchanged => (Tone::Faint, "unchanged"),
            };
            page.cell(tone, word, "unchanged".len()).line(edit.path.display());
        }
        for rule in &self.installation.allowed.rules {
            page.cell(Tone::Good, "allowed", "unchanged".len()).line(rule);
        }
        page.diagnostics(&self.diagnostics());
        for hint in self.hints() {
            page.hint(0, hint);
        }
    }
}

/// `None` if the agent needs none.
pub(crate) struct InstructionsReport(pub(crate) Option<&'static str>);

impl Report for InstructionsReport {
    fn json(&self) -> impl Serialize {
        json!({ "instructions": self.0 })
    }

    fn page(&self, page: &mut Page) {
        for line in self.0.unwrap_or_default().lines() {
            page.line(line);
        }
    }
}
