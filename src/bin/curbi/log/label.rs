//! `curbi log label`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::data::Column;

use crate::terminal::{self, Status};

const EXAMPLES: &str = "\
An empty label is passed over. If any row is wrong, nothing is stored.

Examples:
  curbi log label verdicts.jsonl sheet.csv
  echo '{\"entry\": 7, \"question\": \"fraud\", \"label\": true}' | curbi log label verdicts.jsonl -";

/// Store the right answers to verdicts' questions
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The log's file or URL
    log: PathBuf,
    /// CSV or JSON lines with entry, question and label, such as the sheet from `curbi log draw`
    sheet: PathBuf,
    /// The sheet's own name for a column, such as label=verdict; may be repeated
    #[arg(long = "column", value_name = "FIELD=NAME")]
    columns: Vec<Column>,
    /// An archive that is no longer where `curbi log rotate` put it; may be repeated
    #[arg(long, value_name = "FILE")]
    archive: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Result<Status> {
    let sheet = terminal::source(&args.sheet)?.with_columns(args.columns.clone());
    let stored = super::open_existing(&args.log)?.label_from(sheet, &args.archive)?;
    terminal::print_line(format!("stored {stored} label{}", if stored == 1 { "" } else { "s" }))?;
    Ok(Status::Yes)
}
