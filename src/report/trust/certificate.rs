//! A certificate, condition by condition.

use std::path::Path;

use serde::Serialize;
use serde_json::json;

use crate::certificate::{Condition, Predicate};
use crate::error::wording::{count, nearby};
use crate::error::{Diagnostics, Exit};
use crate::report::run::{RunReport, show_details};
use crate::report::{Page, Report, Tone};

pub(crate) struct CertificateReport<'a> {
    pub(crate) run: RunReport<'a>,
    pub(crate) predicate: &'a Predicate,
    /// With a history, where the certificate went; `None` inside if the day already had one.
    pub(crate) filed: Option<Option<&'a Path>>,
}

impl CertificateReport<'_> {
    fn unmet(&self) -> Diagnostics {
        let Predicate { run, certificate } = self.predicate;
        let problems = certificate.unmet.iter().flat_map(|it| certificate.problems(*it, run));
        problems.collect::<Vec<_>>().into()
    }
}

impl Report for CertificateReport<'_> {
    fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = self.run.diagnostics();
        diagnostics.extend(self.unmet());
        diagnostics
    }

    fn exit(&self) -> Exit {
        if self.predicate.certificate.green { Exit::Success } else { Exit::NotProved }
    }

    fn json(&self) -> impl Serialize {
        let mut keys = json!(self.run.json());
        keys["certificate"] = json!(self.predicate.certificate);
        keys["history"] = json!(self.filed.flatten().map(Path::to_string_lossy));
        keys
    }

    fn page(&self, page: &mut Page) {
        let certificate = &self.predicate.certificate;
        show_details(page, self.run.run, self.run.plan);
        page.end();
        for condition in Condition::ALL {
            let is_met = !certificate.unmet.contains(&condition);
            let (tone, word) = if is_met { (Tone::Good, "met") } else { (Tone::Bad, "unmet") };
            page.cell(tone, word, "unmet".len()).line(condition.sentence());
        }
        if certificate.green {
            page.end().tone(Tone::Good, "green").line(": every condition is met");
        } else {
            let unmet = count(certificate.unmet.len(), "unmet condition");
            let counts = certificate.scan_ok && self.filed.flatten().is_some();
            let night = if counts { "; it counts towards a streak" } else { "" };
            page.end().diagnostics(&self.unmet());
            page.end().tone(Tone::Bad, "red").line(format_args!(": {unmet}{night}"));
        }
        if let Some(receipt) = self.run.receipt {
            page.tone(Tone::Faint, format_args!("certificate: {}", nearby(receipt).display()))
                .end();
        }
        if let Some(filed) = self.filed {
            let place = filed.map_or("today's first certificate stays".to_owned(), |path| {
                nearby(path).display().to_string()
            });
            page.tone(Tone::Faint, format_args!("history: {place}")).end();
        }
    }
}
