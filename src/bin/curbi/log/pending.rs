//! `curbi log pending`.

use std::path::PathBuf;

use anyhow::Result;

use crate::terminal::{self, Status};

/// List the holds that await a person's review, oldest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curbi log pending verdicts.jsonl")]
pub struct Args {
    /// The log's file or URL
    log: PathBuf,
    /// Print a line of JSON for each
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let log = super::open_existing(&args.log)?;
    let has_any = super::print_each(log.pending(), |out, hold| {
        writeln!(out, "{}", if args.json { hold.to_summary_json() } else { hold.to_string() })
    })?;
    if !has_any && !args.json {
        terminal::note("no hold awaits a review");
    }
    Ok(Status::Yes)
}
