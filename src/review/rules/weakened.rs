//! `test_weakened`, for tests and helpers that are still there.

use std::collections::{HashMap, HashSet};

use crate::error::wording::count;
use crate::review::check_diff::{CheckDiff, cancel};
use crate::review::code::{Declared, Purpose, Skip};
use crate::review::files::ChangedFile;
use crate::review::weakening::Weakening;
use crate::review::{ChangeSide, Finding, FindingCode, SourceReview};
use crate::workspace::parallel;

impl SourceReview<'_> {
    pub(in crate::review) fn weakened(&self) -> Vec<Finding> {
        let diffs = self.check_diffs();
        if diffs.is_empty() {
            return Vec::new();
        }
        let gains = self.gains(&diffs);
        let all = parallel::map_all(&diffs, || (), |(), diff| self.weakenings(diff, &gains));
        // What a helper lost is said once, and not again for each test that calls it.
        let is_at_fault =
            |weakenings: &[Weakening]| weakenings.iter().any(|found| found.helper.is_none());
        let at_fault: HashSet<_> = diffs
            .iter()
            .zip(&all)
            .filter(|(_, found)| is_at_fault(found))
            .map(|(diff, _)| diff.old)
            .collect();
        let mut findings = Vec::new();
        for (diff, mut weakenings) in diffs.iter().zip(all) {
            weakenings
                .retain(|found| found.helper.is_none_or(|helper| !at_fault.contains(&helper)));
            findings.extend(finding(diff, &weakenings));
        }
        findings
    }

    /// For each test and each helper whose checks the change may have touched.
    pub(in crate::review) fn check_diffs(&self) -> Vec<CheckDiff<'_>> {
        let files = self.catalog.changed.iter();
        let unsettled: HashSet<_> =
            files.filter(|file| support_differs(file)).map(|file| &file.label.name).collect();
        let is_touched = |&(old, new): &(Declared, Declared)| {
            let differs = old.fingerprint() != new.fingerprint() || old.marks() != new.marks();
            (differs || old.is_generated() || unsettled.contains(&old.file.path))
                && old.skip() != Skip::Always
                && new.skip() != Skip::Always
        };
        let mut pairs: Vec<_> = self.kept_tests().filter(is_touched).collect();
        pairs.extend(self.catalog.changed.iter().flat_map(edited_helpers));
        parallel::map_all(&pairs, || (), |(), &(old, new)| self.check_diff(old, new))
    }
}

fn support(file: &ChangedFile, side: ChangeSide) -> Vec<Declared<'_>> {
    let declarations = file.code(side).into_iter().flat_map(|code| code.declarations());
    declarations.filter(|declared| declared.purpose() != Purpose::Test).collect()
}

/// Whether something differs that any test of the file may read: a helper, or where a name is
/// imported from. In a test module inside product code, a new import can also hide the real name.
fn support_differs(file: &ChangedFile) -> bool {
    let fingerprints = |side| -> Vec<_> {
        support(file, side)
            .into_iter()
            .map(|declared| (declared.name(), declared.fingerprint()))
            .collect()
    };
    let imports = |side| file.code(side).into_iter().flat_map(|code| code.imports());
    let origins: HashMap<_, _> =
        imports(ChangeSide::Base).map(|import| (&import.local, &import.origin)).collect();
    fingerprints(ChangeSide::Base) != fingerprints(ChangeSide::Head)
        || imports(ChangeSide::Head).any(|import| {
            origins.get(&import.local).map_or(!file.label.is_test, |old| **old != import.origin)
        })
}

fn edited_helpers(file: &ChangedFile) -> Vec<(Declared<'_>, Declared<'_>)> {
    let [mut base, mut head] = [ChangeSide::Base, ChangeSide::Head].map(|side| {
        let mut support = support(file, side);
        support.retain(|declared| declared.is_function() || declared.purpose() == Purpose::Setup);
        // A benchmark promises nothing.
        support.retain(|declared| !declared.name().to_ascii_lowercase().starts_with("bench"));
        support
    });
    cancel(&mut base, &mut head, |helper| (helper.name(), helper.fingerprint()), |_, _| true);
    cancel(&mut base, &mut head, |helper| (helper.groups(), helper.name()), |_, _| true)
}

fn finding(diff: &CheckDiff, weakenings: &[Weakening]) -> Option<Finding> {
    let (first, rest) = weakenings.split_first()?;
    let (old, new) = (diff.old, diff.new);
    let more = match rest.len() {
        0 => String::new(),
        more => format!(", and {}", count(more, "more change")),
    };
    let (code, kind) = (FindingCode::TestWeakened, &first.kind);
    let in_file =
        |who: &str| Finding::new(code, &new.file.path, new.line(), format!("{who} {kind}{more}"));
    let finding = match (new.purpose(), new.name()) {
        (Purpose::Test, _) => Finding::about(new, code, format!("it {kind}{more}"))
            .with_diff(first.old_text, first.new_text),
        (_, "") => in_file("the setup code"),
        (_, name) => in_file(&format!("the helper `{name}`")).bound_to([name]),
    };
    // The edit may be in a constant that the check reads, and not in the test's own text.
    let finding = match finding.with_diff(old.text(), new.text()) {
        blank if blank.detail.is_empty() => blank.with_diff(old.file.text(), new.file.text()),
        shown => shown,
    };
    let checks = diff.gained.iter().map(|check| &check.expected);
    let values = checks
        .chain(diff.gained_rows.iter().map(|row| &row.expected))
        .map(|terms| format!("{terms:?}"));
    Some(finding.bound_to(weakenings.iter().map(|found| found.kind.to_string())).bound_to(values))
}
