//! The findings that need no run, one file for each.

mod disarmed;
mod hollow;
mod remarks;
mod shared_mocks;
mod snapshots;
mod special_cased;
mod untested;
mod vanished;
mod weakened;

use super::{Finding, FindingCode};
use crate::review::code::Declared;

impl Finding {
    pub(super) fn about(test: Declared, code: FindingCode, message: impl Into<String>) -> Self {
        Self::new(code, &test.file.path, test.line(), message).in_test(test.title())
    }
}
