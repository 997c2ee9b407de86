//! The JUnit report of `bun test`, whose `classname` holds a test's groups and not its file.

use super::case::{ReportedCase, nested_name};
use crate::results::suite::Suite;

/// `groups` are the file, and then each `describe` around the case. `is_first` is within the file.
pub(super) fn add_case(case: &ReportedCase, groups: &[&str], is_first: bool, suite: &mut Suite) {
    let (outermost, groups) = groups.split_first().unwrap_or((&"", &[]));
    let file = if case.file.is_empty() { outermost } else { case.file.as_str() };
    if is_first && case.failed() && case.name == "(unhandled error)" {
        return suite.add_unloaded(file);
    }
    // Without elements for the groups, the class names them, the innermost first.
    let mut titles = match groups {
        [] => case.class.rsplit(" > ").collect(),
        _ => groups.to_vec(),
    };
    titles.push(&case.name);
    case.add_as(suite.id(file, &nested_name(&titles)), suite);
}
