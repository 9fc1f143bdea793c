//! `curbi log checkpoint`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::log::{Checkpoint, PrivateKey};
use time::OffsetDateTime;

use super::{Files, read_small};
use crate::terminal::{self, Status};

const EXAMPLE: &str = "\
Keep the checkpoint where the log's writers cannot reach it.

Example:
  curbi log checkpoint verdicts.jsonl --key audit.key > checkpoint.json";

/// Verify a log, and sign its length and head
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    #[command(flatten)]
    log: Files,
    /// The private key, from `curbi keygen`
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
}

pub fn run(args: &Args) -> Result<Status> {
    let key = read_small(&args.key, PrivateKey::from_pem)?;
    let verified = args.log.reader(true)?.verify()?;
    let checkpoint = Checkpoint::sign(&verified, &key, OffsetDateTime::now_utc());
    terminal::print_line(checkpoint.to_json())?;
    Ok(Status::Yes)
}
