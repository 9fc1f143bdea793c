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
    let (mut is_empty, mut failure) = (true, None);
    terminal::print(|out| {
        let mut holds =
            log.pending().map_while(|hold| hold.map_err(|error| failure = Some(error)).ok());
        holds.try_for_each(|hold| {
            is_empty = false;
            if args.json {
                writeln!(out, "{}", hold.to_summary_json())
            } else {
                writeln!(out, "{hold}")
            }
        })
    })?;
    failure.map_or(Ok(()), Err)?;
    if is_empty && !args.json {
        terminal::note("no hold awaits a review");
    }
    Ok(Status::Yes)
}
