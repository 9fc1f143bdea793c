//! `curbi log replay`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::log::{Comparison, Replay};

use super::{Files, print, print_fault};
use crate::terminal::{self, Status};

const EXAMPLES: &str = "\
Exit status: 0 every verdict is the same, 1 some are not or the log is not intact, 2 could not run.

Examples:
  curbi log replay verdicts.jsonl
  curbi log replay verdicts.jsonl --policy stricter.yaml";

/// Route every entry again, or show what another policy would have changed
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    log: Files,
    /// Route under this policy, not under the decisions that each entry stores
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let printed = if let Some(policy) = &args.policy {
        let gate = terminal::read_policy(policy)?.gate()?;
        let compared = args.log.reader(true)?.compare(&gate);
        compared
            .map(|found| print(&found, Comparison::to_json, args.json).map(|()| found.is_same()))
    } else {
        let replayed = args.log.reader(true)?.replay();
        replayed.map(|found| print(&found, Replay::to_json, args.json).map(|()| found.is_same()))
    };
    match printed {
        Ok(is_same) => Ok(Status::yes_if(is_same?)),
        Err(error) => print_fault(error, args.json),
    }
}
