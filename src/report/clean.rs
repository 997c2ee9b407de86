//! The copies that earlier runs have kept.

use serde::Serialize;

use super::{Page, Report, Tone};
use crate::error::wording::count;

#[derive(Serialize)]
pub(crate) struct CleanReport {
    pub(crate) folder: String,
    pub(crate) removed: bool,
    pub(crate) copies: Vec<ListedCopy>,
}

#[derive(Serialize)]
pub(crate) struct ListedCopy {
    pub(crate) path: String,
    /// `None` for what a killed run left.
    pub(crate) checkout: Option<String>,
    pub(crate) bytes: u64,
}

impl Report for CleanReport {
    fn json(&self) -> impl Serialize {
        self
    }

    fn page(&self, page: &mut Page) {
        let megabytes = |bytes: u64| format!("{} MB", bytes.div_ceil(1_000_000));
        for copy in &self.copies {
            page.cell(Tone::Faint, megabytes(copy.bytes), "10000 MB".len())
                .line(copy.checkout.as_deref().unwrap_or("(left by a run that was killed)"));
        }
        let total = megabytes(self.copies.iter().map(|copy| copy.bytes).sum());
        let (folder, copies) = (&self.folder, count(self.copies.len(), "kept folder"));
        page.line(match (self.copies.is_empty(), self.removed) {
            (true, _) => format!("No copy is kept in {folder}."),
            (false, true) => format!("Removed {copies} from {folder}, {total} in all."),
            (false, false) => format!("Found {copies} in {folder}, {total} in all."),
        });
    }
}
