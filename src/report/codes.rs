//! The manual's page of reason codes.

use crate::error::Code;
use crate::review::FindingCode;

const INTRO: &str = "# Reason codes

A code is a node's `reason`, or the `code` of a problem or a warning. The exit is the status that it leads \
to as a problem; a warning leaves the status alone. A message usually has a more exact hint than the \
remedy here.
";

const FINDINGS: &str = "
## Findings

These are the codes of the [review](review.md). A finding changes the exit only if the plan lists it under \
`approve`.

| Code | Meaning |
|---|---|
";

pub(crate) fn manual() -> String {
    let mut page = INTRO.to_owned();
    for (area, codes) in Code::BY_AREA {
        page += &format!("\n## {area}\n\n| Code | Exit | Meaning | Remedy |\n|---|---|---|---|\n");
        page.extend(codes.iter().copied().map(row));
    }
    page += FINDINGS;
    page.extend(FindingCode::ALL.iter().map(|code| format!("| `{code}` | {} |\n", code.meaning())));
    page
}

fn row(code: Code) -> String {
    let exit = match code {
        Code::Interrupted => "130, 143".to_owned(),
        _ if code.meaning().starts_with("Warning:") => String::new(),
        _ => code.exit().status().to_string(),
    };
    format!("| `{code}` | {exit} | {} | {} |\n", code.meaning(), code.remedy())
}
