//! `proofgate clean`.

use super::Context;
use crate::error::{Exit, Result};
use crate::lab::{kept_copies, place_for_copies};
use crate::report::clean::{CleanReport, ListedCopy};
use crate::workspace::Workspace;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Only show where they are, and how large
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let here = std::env::current_dir().unwrap_or_default();
    let checkout = Some(Workspace::default_root(&here)).filter(|root| root.join(".git").exists());
    let place = place_for_copies(checkout)?;
    let mut copies = Vec::new();
    for copy in kept_copies(&place) {
        let checkout = copy.checkout().map(|path| path.display().to_string());
        copies.push(ListedCopy {
            path: copy.path.display().to_string(),
            checkout,
            bytes: copy.bytes(),
        });
        if !args.dry_run {
            copy.remove()?;
        }
    }
    let folder = place.display().to_string();
    Ok(context.console.finish(&CleanReport { folder, removed: !args.dry_run, copies }))
}
