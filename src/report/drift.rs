//! Each unit's drift, below the rest of `status`.

use serde::Serialize;

use super::{Page, Report, Tone};
use crate::drift::{self, BaselineState, Semantic, UnitStatus};
use crate::error::Diagnostics;
use crate::error::wording::count;

/// How many of a unit's moved files a terminal gets; `--json` has them all.
const SHOWN_FILES: usize = 20;

pub(crate) struct DriftReport<'a, R> {
    pub(crate) rest: R,
    pub(crate) units: &'a [UnitStatus],
    /// Whether a unit that is not in sync fails the command.
    pub(crate) check: bool,
}

impl<R: Report> DriftReport<'_, R> {
    fn own_findings(&self) -> Diagnostics {
        if self.check { drift::problems(self.units).into() } else { Diagnostics::default() }
    }
}

impl<R: Report> Report for DriftReport<'_, R> {
    fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = self.rest.diagnostics();
        diagnostics.extend(self.own_findings());
        diagnostics
    }

    fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct DriftJson<'a, Rest> {
            #[serde(flatten)]
            rest: Rest,
            units: Option<Vec<UnitJson<'a>>>,
        }
        #[derive(Serialize)]
        struct UnitJson<'a> {
            #[serde(flatten)]
            status: &'a UnitStatus,
            in_sync: bool,
        }
        let units =
            self.units.iter().map(|status| UnitJson { status, in_sync: status.is_in_sync() });
        DriftJson {
            rest: self.rest.json(),
            units: (!self.units.is_empty()).then(|| units.collect()),
        }
    }

    fn page(&self, page: &mut Page) {
        self.rest.page(page);
        if !self.units.is_empty() {
            page.end();
        }
        let id_width = self.units.iter().map(|unit| unit.id.as_str().len()).max().unwrap_or(0);
        self.units.iter().for_each(|unit| show(page, unit, id_width));
        let diagnostics = self.own_findings();
        if diagnostics != Diagnostics::default() {
            page.end().diagnostics(&diagnostics);
        }
        if !self.units.is_empty() {
            let in_sync = self.units.iter().filter(|unit| unit.is_in_sync()).count();
            let all = count(self.units.len(), "unit");
            page.end().line(format_args!("drift: {in_sync} of {all} in sync"));
        }
    }
}

fn show(page: &mut Page, unit: &UnitStatus, id_width: usize) {
    const WIDTH: usize = "unbaselined".len();
    let (tone, word) = match (unit.baseline, unit.semantic) {
        (_, Semantic::Verified) => (Tone::Good, "in sync"),
        (_, Semantic::Conflict) => (Tone::Bad, "conflict"),
        (BaselineState::Corrupt, _) => (Tone::Bad, "corrupt"),
        (_, Semantic::Failed) => (Tone::Bad, "broken"),
        (BaselineState::Unbaselined, _) => (Tone::Doubt, "unbaselined"),
        (BaselineState::Current, _) => (Tone::Doubt, "unverified"),
        (BaselineState::Drifted, _) => (Tone::Doubt, "drifted"),
    };
    page.cell(tone, word, WIDTH).cell(Tone::Strong, &unit.id, id_width).line(unit.summary());
    for fault in &unit.faults {
        page.cell(Tone::Plain, "", WIDTH).line(fault);
    }
    for moved in unit.moved.iter().take(SHOWN_FILES) {
        page.cell(Tone::Plain, "", WIDTH).cell(Tone::Faint, moved.role.name(), "manifest".len());
        page.line(format_args!("{} was {}", moved.name(), moved.change));
    }
    if let more @ 1.. = unit.moved.len().saturating_sub(SHOWN_FILES) {
        page.cell(Tone::Plain, "", WIDTH).tone(Tone::Faint, format_args!("and {more} more")).end();
    }
}
