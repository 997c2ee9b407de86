//! One alteration in its file.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use crate::error::wording::{cut, some_of};
use crate::lab::{Edit, Side, Variant};
use crate::review::code::{Alteration, Operator, altered};
use crate::review::{AlterableFile, Finding, FindingCode};
use crate::workspace::TreePath;

/// Ends a file so that no language can load it.
const NOT_CODE: &[u8] = b"\n) not code (\n";
/// Rust parses an item that it leaves out of the build, but looks up none of its attributes.
const NO_ATTRIBUTE: &[u8] = b"#[not_an_attribute] ";
const MAX_QUOTED_CHARACTERS: usize = 100;

/// What a suite loads or does not: a file, or the item in it that a `#[cfg]` on some line governs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct LoadUnit {
    path: TreePath,
    gate: Option<usize>,
}

impl fmt::Display for LoadUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path)?;
        self.gate.map_or(Ok(()), |line| write!(f, " under the `cfg` on line {line}"))
    }
}

pub(super) struct Target<'a> {
    pub(super) unit: LoadUnit,
    pub(super) file: &'a AlterableFile,
    pub(super) alteration: &'a Alteration,
    /// The rank of the target that makes this one moot if it goes unnoticed.
    pub(super) moot_after: Option<usize>,
}

impl<'a> Target<'a> {
    /// By operator, then by file and line. Files that may be unloaded get the time that is left.
    pub(super) fn ranked(files: impl Iterator<Item = &'a AlterableFile>) -> Vec<Self> {
        let mut all: Vec<_> =
            files.flat_map(|file| file.alterations.iter().map(move |it| (file, it))).collect();
        all.sort_by_key(|(file, it)| (file.may_be_unloaded, it.operator, &file.path, it.line));
        let ranks: HashMap<_, _> = all
            .iter()
            .enumerate()
            .map(|(rank, (file, it))| ((&file.path, it.line), rank))
            .collect();
        let target = |(file, alteration): (&'a AlterableFile, &'a Alteration)| {
            let moot_after = alteration.moot_after.and_then(|line| ranks.get(&(&file.path, line)));
            let unit = LoadUnit { path: file.path.clone(), gate: alteration.gate };
            Self { unit, file, alteration, moot_after: moot_after.copied() }
        };
        all.iter().copied().map(target).collect()
    }

    pub(super) fn shares_a_function_with(&self, other: &Self) -> bool {
        self.file.path == other.file.path && self.alteration.function == other.alteration.function
    }

    /// Takes out of `others` those for which a reviewer would write no second comment.
    pub(super) fn take_twins<'t>(&self, others: &mut Vec<&'t Self>) -> Vec<&'t Self> {
        let operator = self.alteration.operator;
        let is_alike = |other: &Self| other.alteration.operator == operator;
        let is_near = |other: &Self| is_alike(other) && other.shares_a_function_with(self);
        // Two conditions or statements are two gaps, but more are one weakly tested function.
        let are_one_gap = matches!(operator, Operator::Neutralise | Operator::Trap)
            || others.iter().filter(|it| is_near(it)).count() > 1;
        let reads_the_same =
            |other: &Self| other.alteration.original.trim() == self.alteration.original.trim();
        let is_twin = |other: &mut &Self| match is_near(other) {
            true => are_one_gap || reads_the_same(other),
            // What a trapped line says has no bearing on why no test reaches it.
            false => is_alike(other) && operator != Operator::Trap && reads_the_same(other),
        };
        others.extract_if(.., is_twin).collect()
    }

    /// It also stands for `twins`. `mask` hides secrets.
    pub(super) fn finding(&self, twins: &[&Self], mask: impl Fn(&str) -> String) -> Finding {
        let Alteration { operator, line, original, altered, .. } = self.alteration;
        let [original, altered] = [original, altered].map(|code| on_one_line(&mask(code)));
        let how = match operator {
            Operator::Falsify => "if this condition never holds",
            Operator::Force => "if this condition always holds",
            Operator::Omit => "without this statement",
            Operator::MoveBoundary => "with this boundary moved",
            Operator::Neutralise => "without this part of the condition",
            Operator::Trap => "if this line fails",
        };
        let places = twins.iter().map(|twin| match twin.file.path == self.file.path {
            true => format!("line {}", twin.alteration.line),
            false => format!("{}:{}", twin.file.path, twin.alteration.line),
        });
        let also = match twins {
            [] => String::new(),
            _ => format!(", and likewise on {}", some_of(places)),
        };
        let message =
            format!("every test passes {how}{also}: {} → {}", quoted(&original), quoted(&altered));
        let finding = Finding::new(FindingCode::UnnoticedChange, &self.file.path, *line, message);
        // An approval covers the twins too, and so no further one.
        twins.iter().fold(finding.with_edit(&[&original], &[&altered]), |finding, twin| {
            finding.with_edit(&[&on_one_line(&mask(&twin.alteration.original))], &[])
        })
    }
}

/// The head with all of `targets` altered.
pub(super) fn variant_with(targets: &[&Target<'_>]) -> Variant {
    let mut by_file = BTreeMap::new();
    for Target { file, alteration, .. } in targets {
        by_file.entry(&file.path).or_insert((&file.source, Vec::new())).1.push(*alteration);
    }
    let edits = by_file.into_iter().map(|(path, (source, alterations))| {
        Edit::Write(path.clone(), altered(source, &alterations))
    });
    Variant { side: Side::Head, edits: edits.collect() }
}

/// The head with the unit of `target` broken. A suite that passes on it does not load the copy's.
pub(super) fn variant_breaking(target: &Target<'_>) -> Variant {
    let source = &target.file.source;
    let broken = match target.unit.gate {
        None => [source, NOT_CODE].concat(),
        Some(line) => {
            let lines = source.split_inclusive(|byte| *byte == b'\n');
            let (before, after) = source.split_at(lines.take(line - 1).map(<[u8]>::len).sum());
            [before, NO_ATTRIBUTE, after].concat()
        }
    };
    Side::Head.with(Edit::Write(target.file.path.clone(), broken))
}

fn on_one_line(code: &str) -> String {
    code.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

fn quoted(code: &str) -> String {
    format!("`{}`", cut(code, MAX_QUOTED_CHARACTERS))
}
