//! `curbi log verify`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::log::{Checkpoint, PublicKey, Verified};

use super::{Files, print, read_small};
use crate::terminal::{self, Status};

const EXAMPLES: &str = "\
Exit status: 0 intact, 1 not intact, 2 could not run.

Examples:
  curbi log verify verdicts.jsonl
  curbi log verify 2026.jsonl verdicts.jsonl --checkpoint checkpoint.json --key audit.key.pub";

/// Check that no line was changed, added, removed or moved
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    log: Files,
    /// Also check that the log still holds all that this checkpoint signed
    #[arg(long, value_name = "FILE", requires = "key")]
    checkpoint: Option<PathBuf>,
    /// The public key of the checkpoint's signer
    #[arg(long, value_name = "FILE", requires = "checkpoint")]
    key: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let signed = match (&args.checkpoint, &args.key) {
        (Some(checkpoint), Some(key)) => Some((
            read_small(checkpoint, Checkpoint::from_json)?,
            read_small(key, PublicKey::from_pem)?,
        )),
        _ => None,
    };
    let reader = args.log.reader(true)?;
    let verified = match &signed {
        Some((checkpoint, key)) => reader.verify_against(checkpoint, key)?,
        None => reader.verify()?,
    };
    print(&verified, Verified::to_json, args.json)?;
    if let Some((checkpoint, _)) = signed.filter(|_| !args.json) {
        let (signed_at, last) = (checkpoint.signed_at(), checkpoint.head().entries());
        terminal::print_line(format!("signed up to entry {last}, at {signed_at}"))?;
    }
    Ok(Status::Yes)
}
