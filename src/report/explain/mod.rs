//! What `explain` says of a code, and the manual's page of all codes.

mod manual_page;

use serde::Serialize;
use serde_json::json;

use super::{Page, Report, Tone};
use crate::error::Code;
use crate::review::FindingCode;
use crate::trace;
pub(crate) use manual_page::ManualPage;

const REFERENCE_INTRO: &str = "# Codes

Each finding, error and warning has a code, which the output shows in brackets. In JSON it is the `code` of a \
finding, a problem or a warning, or the `reason` of a node. `proofgate explain CODE` prints the entry that this page has \
for it. A message usually comes with a more exact hint than the advice here.
";

/// All that is known of one code.
#[derive(Debug, Serialize)]
pub(crate) struct Explanation {
    pub(crate) code: &'static str,
    meaning: String,
    /// What it does to the exit status.
    effect: String,
    example: Option<&'static str>,
    remedy: String,
    false_alarm: Option<&'static str>,
}

impl Explanation {
    /// Every code, under the headings of the manual.
    pub(crate) fn by_area() -> Vec<(&'static str, Vec<Self>)> {
        let findings = FindingCode::ALL.iter().copied().map(Self::of_finding).collect();
        let mut areas = vec![("Findings", findings)];
        for (area, codes) in Code::BY_AREA {
            areas.push((area, codes.iter().copied().map(Self::of_reason).collect()));
        }
        areas.push(("Why a trace is unavailable", trace::reasons().map(Self::of_trace).collect()));
        areas
    }

    fn of_finding(code: FindingCode) -> Self {
        let listed = match code {
            FindingCode::TestUnchecked => "it or `test_rewritten`",
            _ => "it",
        };
        Self {
            code: code.as_str(),
            meaning: sentence(code.meaning()),
            effect: format!(
                "It needs a reviewer's approval if the plan lists {listed} under `approve` in `[review]`, and is a warning otherwise."
            ),
            example: Some(code.example()),
            remedy: sentence(code.remedy()),
            false_alarm: Some(code.false_alarm()),
        }
    }

    fn of_reason(code: Code) -> Self {
        let warning = code.meaning().strip_prefix("Warning: ");
        let effect = match (code, warning) {
            (_, Some(_)) => "It is a warning, which leaves the exit status alone.".to_owned(),
            (Code::Interrupted, _) => "The exit status is 130 or 143.".to_owned(),
            _ => format!("As an error, it gives the exit status {}.", code.exit().status()),
        };
        Self {
            code: code.name(),
            meaning: sentence(warning.unwrap_or(code.meaning())),
            effect,
            example: Some(code.example()),
            remedy: sentence(code.remedy()),
            false_alarm: code.false_alarm(),
        }
    }

    fn of_trace((code, meaning): (&'static str, &'static str)) -> Self {
        let unavailable = Self::of_reason(Code::TraceUnavailable);
        Self { code, meaning: sentence(meaning), example: None, ..unavailable }
    }

    fn parts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let parts = [
            ("Example", self.example),
            ("What to do", Some(&self.remedy[..])),
            ("When it is a false alarm", self.false_alarm),
        ];
        parts.into_iter().filter_map(|(heading, text)| Some((heading, text?)))
    }
}

impl Report for Explanation {
    fn json(&self) -> impl Serialize {
        self
    }

    fn page(&self, page: &mut Page) {
        page.tone(Tone::Strong, self.code).end();
        page.paragraph(2, &format!("{} {}", self.meaning, self.effect));
        for (heading, text) in self.parts() {
            page.end().tone(Tone::Strong, heading).end().paragraph(2, text);
        }
    }
}

/// All that `explain` knows.
pub(crate) struct Topics;

impl Report for Topics {
    fn json(&self) -> impl Serialize {
        let areas = Explanation::by_area();
        let codes: Vec<_> = areas.into_iter().flat_map(|(_, codes)| codes).collect();
        let pages: Vec<_> = ManualPage::ALL.iter().map(|page| page.name).collect();
        json!({ "codes": codes, "pages": pages })
    }

    fn page(&self, page: &mut Page) {
        for (area, codes) in Explanation::by_area() {
            let names: Vec<_> = codes.iter().map(|it| it.code).collect();
            page.tone(Tone::Strong, area).end().paragraph(2, &names.join(", ")).end();
        }
        page.tone(Tone::Strong, "Pages of the manual").end();
        let width = ManualPage::ALL.iter().map(|it| it.name.len()).max().unwrap_or(0);
        for manual_page in ManualPage::ALL {
            page.text("  ").cell(Tone::Plain, manual_page.name, width).line(manual_page.title());
        }
        page.end().line("`proofgate explain NAME` shows any of these.");
    }
}

/// The manual's page of codes, as Markdown.
pub(crate) fn reference() -> String {
    let mut text = REFERENCE_INTRO.to_owned();
    for (area, codes) in Explanation::by_area() {
        text += &format!("\n## {area}\n");
        for it in codes {
            text += &format!("\n### `{}`\n\n{} {}\n\n", it.code, it.meaning, it.effect);
            text.extend(it.parts().map(|(heading, part)| format!("- **{heading}:** {part}\n")));
        }
    }
    text
}

/// The tables hold phrases, so that a hint can quote them.
fn sentence(phrase: &str) -> String {
    if phrase.starts_with("proofgate") {
        return format!("{phrase}.");
    }
    let (first, rest) = phrase.split_at(phrase.ceil_char_boundary(1));
    format!("{}{rest}.", first.to_uppercase())
}
