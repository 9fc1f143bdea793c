//! `curbi conformance`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use curbi_decisions::conformance::{self, MAX_FILE_BYTES, Report};

use crate::terminal::{self, Status};

/// Replay conformance vectors, and show where any differs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curbi conformance vectors/*.json")]
pub struct Args {
    /// Vector files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut report = Report::default();
    for path in &args.files {
        let replayed = conformance::replay(&terminal::read(path, MAX_FILE_BYTES)?);
        report.merge(replayed.with_context(|| format!("{} is not a vector file", path.display()))?);
    }
    terminal::print_line(&report)?;
    Ok(Status::yes_if(report.is_pass()))
}
