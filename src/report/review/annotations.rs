//! Findings as GitHub Actions shows them on a pull request's lines.

use super::LONGEST_STATEMENT;
use crate::error::wording::cut;
use crate::proof::{Protected, Review};
use crate::report::escape;

/// GitHub shows no more than this many errors from one step, and as many warnings.
const SHOWN: usize = 10;

/// A workflow command for each finding.
pub(crate) fn annotations(review: &Review, protected: Option<&Protected>) -> String {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        review.items.iter().partition(|item| item.awaits_approval(protected));
    let mut commands = String::new();
    for (level, items) in [("error", errors), ("warning", warnings)] {
        for (index, item) in items.iter().enumerate().take(SHOWN) {
            let finding = &item.finding;
            let mut lines = vec![cut(&item.statement(), LONGEST_STATEMENT)];
            lines.extend(finding.detail.iter().cloned());
            if index + 1 == SHOWN && items.len() > SHOWN {
                lines.push(format!("The job's summary has {} more.", items.len() - SHOWN));
            }
            let text: Vec<_> = lines.iter().map(|line| data(line)).collect();
            let file = property(&review.root.join(&finding.file).to_string_lossy());
            let (line, code) = (finding.line, finding.code);
            let end = finding.end_line.map(|end| format!(",endLine={end}")).unwrap_or_default();
            commands += &format!(
                "::{level} file={file},line={line}{end},title={code}::{}\n",
                text.join("%0A")
            );
        }
    }
    commands
}

/// Text on one line that cannot end the command or start another.
fn data(text: &str) -> String {
    escape::terminal(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
