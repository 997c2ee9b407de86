//! `proofgate explain`.

use super::Context;
use crate::error::wording::nearest;
use crate::error::{Code, Exit, Problem, Result};
use crate::report::explain::{Explanation, ManualPage, Topics};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A code from the output, or a page of the manual [default: list them all]
    code: Option<String>,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let Some(typed) = args.code else { return Ok(context.console.finish(&Topics)) };
    let name = without_label(&typed).to_lowercase().replace('-', "_");
    let codes: Vec<_> = Explanation::by_area().into_iter().flat_map(|(_, codes)| codes).collect();
    if let Some(explanation) = codes.iter().find(|it| it.code == name) {
        return Ok(context.console.finish(explanation));
    }
    if let Some(page) = ManualPage::ALL.iter().find(|page| page.name.replace('-', "_") == name) {
        return Ok(context.console.text(page.text));
    }

    let known = codes.iter().map(|it| it.code).chain(ManualPage::ALL.iter().map(|it| it.name));
    let guess = nearest(&name, known).map(|near| format!("did you mean `{near}`? "));
    Err(Problem::new(Code::Usage, format!("there is no code or page `{typed}`"))
        .hint(format!("{}`proofgate explain` lists them all", guess.unwrap_or_default()))
        .into())
}

/// People paste `error[timeout]:` from the output, and `reference/ci.md#shards` from a link in a page.
fn without_label(typed: &str) -> &str {
    let start = typed.rfind(['[', '/']).map_or(0, |at| at + 1);
    typed[start..].split([']', '.', '#']).next().unwrap_or_default().trim()
}
