//! `curbi log index`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::log::{Archives, rebuild_index};

use super::note_torn;
use crate::terminal::{self, Status};

const EXAMPLES: &str = "\
Writers rebuild a lost or damaged index by themselves, unless an archive has been moved.

Examples:
  curbi log index verdicts.jsonl /backup/2025.jsonl /backup/2026.jsonl
  curbi log index verdicts.jsonl --without-archives";

/// Rebuild the index by which a log remembers its permits and holds
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The log's file or URL
    log: PathBuf,
    /// Its archives that are no longer where `curbi log rotate` put them, in any order
    #[arg(value_name = "ARCHIVE")]
    archives: Vec<PathBuf>,
    /// Record in the chain that older archives are forgotten: what they permitted can be permitted again
    #[arg(long)]
    without_archives: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let archives = if args.without_archives { Archives::Only } else { Archives::All };
    let indexed = rebuild_index(&args.log, archives(&args.archives), note_torn)?;
    terminal::print(|out| {
        write!(out, "indexed the log up to entry {}", indexed.head().entries())?;
        match indexed.starts_after() {
            Some(start) => writeln!(out, ", without the entries up to {}", start.entries()),
            None => writeln!(out),
        }
    })?;
    Ok(Status::Yes)
}
