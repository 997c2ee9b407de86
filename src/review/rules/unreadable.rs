//! `special_cased`, for new product code that cannot be read and so could hide a special case.

use std::collections::HashSet;

use crate::digest::Digest;
use crate::review::files::{ChangedFile, FileVersion};
use crate::review::{FileBytes, Finding, FindingCode, SourceReview};

/// Syntax that the grammar lacks, such as a new keyword, spoils no more lines in a row than this.
const SHORT_ERROR_LINES: usize = 3;
/// How many new lines the longer errors of a file may hold.
const MAX_UNPARSED_LINES: usize = 10;

impl SourceReview<'_> {
    /// `was_removed` says whether the change took a file of that content from another place.
    pub(super) fn unreadable(
        &self,
        file: &ChangedFile,
        was_removed: impl Fn(&Digest) -> bool,
    ) -> Option<Finding> {
        let (line, cause) = match &file.head {
            FileVersion::Unread(cause) if file.is_newly_unreadable => (1, cause.to_string()),
            _ => {
                let errors = file.new_errors().into_iter();
                let long = errors.filter(|error| error.lines.clone().count() > SHORT_ERROR_LINES);
                let lines: Vec<_> = long.flat_map(|error| error.new_lines).collect();
                if lines.len() <= MAX_UNPARSED_LINES {
                    return None;
                }
                (lines[0], format!("{} new lines do not parse", lines.len()))
            }
        };
        if self.catalog.sources.head_digest(&file.label.path).is_some_and(|it| was_removed(&it)) {
            return None;
        }
        let message = format!(
            "new code could not be read for special cases, since {cause}; \
             list a generated file under `exclude` in `[review]`"
        );
        let finding = Finding::new(FindingCode::SpecialCased, &file.label.name, line, message);
        Some(self.bound_to_content(finding, file))
    }

    /// The digests of what they held.
    pub(super) fn removed_product_files(&self) -> HashSet<Digest> {
        let sources = self.catalog.sources;
        let labels = self.catalog.changed.iter().map(|file| &file.label);
        let removed =
            labels.filter(|it| it.is_product() && sources.head_digest(&it.path).is_none());
        let digests = removed.filter_map(|label| match sources.base_bytes(&label.path) {
            FileBytes::Present(bytes) => Some(Digest::of(bytes)),
            _ => None,
        });
        digests.collect()
    }
}
