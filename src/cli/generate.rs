//! `proofgate generate`.

use std::io;
use std::path::Path;

use clap::{CommandFactory, Subcommand, ValueEnum};
use clap_mangen::Man;

use super::{Cli, Context};
use crate::error::{Error, Exit, Result};
use crate::evidence::Claim;
use crate::plan::PlanFile;
use crate::report::explain;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(Debug, Subcommand)]
enum What {
    /// Completions for a shell
    Completions { shell: clap_complete::Shell },
    /// The man page, with every command
    Man,
    /// A JSON Schema, for editors and agents
    Schema { of: SchemaKind },
    /// What `explain` says of every code, as Markdown
    Codes,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum SchemaKind {
    Plan,
    Claim,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut bytes = Vec::new();
    match args.what {
        What::Completions { shell } => {
            clap_complete::generate(shell, &mut Cli::command(), "proofgate", &mut bytes);
        }
        What::Man => {
            man_page(&mut bytes).map_err(Error::io("render", Path::new("the man page")))?
        }
        What::Codes => bytes = explain::reference().into_bytes(),
        What::Schema { of } => {
            let schema = match of {
                SchemaKind::Plan => schemars::schema_for!(PlanFile),
                SchemaKind::Claim => schemars::schema_for!(Claim),
            };
            bytes = format!("{:#}\n", schema.as_value()).into_bytes();
        }
    }
    Ok(context.console.text(&String::from_utf8_lossy(&bytes)))
}

/// One page: clap would refer to a page of its own for each command.
fn man_page(page: &mut Vec<u8>) -> io::Result<()> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let commands: Vec<_> = cli.get_subcommands().cloned().collect();
    let top = Man::new(cli);
    top.render_title(page)?;
    top.render_name_section(page)?;
    top.render_synopsis_section(page)?;
    top.render_options_section(page)?;
    commands.into_iter().try_for_each(|command| man_section("proofgate", command, page))?;
    top.render_extra_section(page)
}

fn man_section(parent: &str, command: clap::Command, page: &mut Vec<u8>) -> io::Result<()> {
    let name = format!("{parent} {}", command.get_name());
    let inner: Vec<_> = command.get_subcommands().cloned().collect();
    let said_once = |option: clap::Arg| {
        let is_common = option.is_global_set() || option.get_id() == "help";
        if is_common { option.hide(true) } else { option }
    };
    let man = Man::new(command.mut_args(said_once));
    let mut section = Vec::new();
    man.render_synopsis_section(&mut section)?;
    man.render_description_section(&mut section)?;
    man.render_options_section(&mut section)?;
    page.extend(format!(".SH \"{}\"\n", name.to_uppercase()).bytes());
    page.extend(String::from_utf8_lossy(&section).replace("\n.SH ", "\n.SS ").bytes());
    inner.into_iter().try_for_each(|command| man_section(&name, command, page))
}
