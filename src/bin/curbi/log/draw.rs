//! `curbi log draw`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use curbi_decisions::log::{DrawOptions, History};
use time::OffsetDateTime;

use super::instant;
use crate::terminal::{self, Status};

const EXAMPLES: &str = "\
It prints a CSV sheet. Fill in its label column, and give it to `curbi log label`.
Label every row: one without a label counts as wrong when a threshold is certified.

Examples:
  curbi log draw verdicts.jsonl --question refund_eligible --size 300 > sheet.csv
  curbi log draw verdicts.jsonl --question refund_eligible --owed > sheet.csv";

/// Draw verdicts at random, to be labelled
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The log's file or URL
    log: PathBuf,
    /// The question that is to be labelled
    #[arg(long, value_name = "ID")]
    question: String,
    /// How many verdicts
    #[arg(long, value_name = "N", required_unless_present = "owed")]
    size: Option<NonZeroUsize>,
    /// Only those judged at this time or later: RFC 3339, or a date [default: since the previous draw]
    #[arg(long, value_name = "TIME", value_parser = instant)]
    since: Option<OffsetDateTime>,
    /// Draw nothing, and print the sheet of those that were drawn before and have no label
    #[arg(long, conflicts_with_all = ["size", "since"])]
    owed: bool,
    /// An archive that is no longer where `curbi log rotate` put it; may be repeated
    #[arg(long, value_name = "FILE")]
    archive: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Result<Status> {
    let sheet = if let Some(size) = args.size {
        let mut options = DrawOptions::new(&args.question, size);
        (options.since, options.archives) = (args.since, args.archive.clone());
        let (draw, sheet) = super::open_existing(&args.log)?.draw(&options)?;
        terminal::note(format_args!("drew {} of {}", draw.entries.len(), draw.among));
        sheet
    } else {
        History::read(&args.log, &args.archive, |_| {})?.owed(&args.question)?
    };
    terminal::print(|out| sheet.write_csv(out))
        .context("the sheet is lost; --owed prints it again")?;
    Ok(Status::Yes)
}
