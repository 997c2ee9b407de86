//! Test results that a command prints without having produced them, as `cat old.log && ./noop` does.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;

use super::listener::{feed, modified};
use crate::read;
use crate::results::Reader;
use crate::syntax::shell::Step;

/// How much of a printed file is looked at.
const MAX_BYTES: u64 = 64 << 20;

/// Where such results may come from, as seen before the command runs.
pub(super) struct ReplayedOutput {
    source: String,
    /// A file that a script may write anew before it is printed, and when it was last written.
    unless_renewed: Option<(PathBuf, Option<SystemTime>)>,
}

impl ReplayedOutput {
    pub(super) fn find(steps: &[Step], cwd: &Path) -> Vec<Self> {
        let sure = |source: &str| Self { source: source.to_owned(), unless_renewed: None };
        let (mut said, mut found) = (String::new(), Vec::new());
        for (index, step) in steps.iter().enumerate() {
            match step {
                Step::Say { text } => said.push_str(text),
                Step::Show { path } if is_own_log(path, &steps[..index]) => {}
                Step::Show { path: None } if !steps.iter().any(Step::is_test) => {
                    found.push(sure("files that it does not name"));
                }
                Step::Show { path: path @ Some(name) } => {
                    let file = cwd.join(name);
                    if read::open(&file).is_ok_and(|it| shows_a_pass(it.take(MAX_BYTES), cwd)) {
                        let is_named = steps.iter().any(|step| step.written() == Some(path));
                        let unless_renewed = (!is_named).then(|| (file.clone(), modified(&file)));
                        found.push(Self { source: name.clone(), unless_renewed });
                    }
                }
                _ => {}
            }
        }
        if shows_a_pass(said.as_bytes(), cwd) {
            found.push(sure("its own text"));
        }
        found
    }

    /// The source, if the command has not replaced it meanwhile.
    pub(super) fn confirm(self) -> Option<String> {
        let is_old = self.unless_renewed.is_none_or(|(file, before)| modified(&file) == before);
        is_old.then_some(self.source)
    }

    /// The same, for one that was only looked for after a command that began at `start`.
    pub(super) fn confirm_after(self, start: Timestamp) -> Option<String> {
        let written_at = self.unless_renewed.and_then(|(_, written_at)| written_at);
        let written_at = written_at.and_then(|time| Timestamp::try_from(time).ok());
        written_at.is_none_or(|time| time < start).then_some(self.source)
    }
}

fn is_own_log(shown: &Option<String>, earlier: &[Step]) -> bool {
    earlier.iter().any(|step| matches!(step, Step::Log { path, appends: false } if path == shown))
}

fn shows_a_pass(text: impl Read, cwd: &Path) -> bool {
    let mut reader = Reader::new(cwd);
    feed(&mut reader, text).is_ok() && reader.finish(None, true).counts.passed > 0
}
