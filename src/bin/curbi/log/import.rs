//! `curbi log import`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::log::MissingArchives;

use super::Files;
use crate::terminal::{self, Status};

const EXAMPLE: &str = "\
Stop the files' writers first. The files stay as they are.

Example:
  curbi log import postgres://agent@db/shop 2026.jsonl verdicts.jsonl";

/// Copy a chain into PostgreSQL, with its permits and holds
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// A log that is new, or ends somewhere on this chain
    url: PathBuf,
    #[command(flatten)]
    log: Files,
    /// Record in the chain that older archives are forgotten: what they permitted can be permitted again
    #[arg(long)]
    without_archives: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let missing =
        if args.without_archives { MissingArchives::Forget } else { MissingArchives::Refuse };
    let imported = args.log.reader(true)?.import(&args.url, missing)?;
    terminal::print_line(imported).map(|()| Status::Yes)
}
