//! `curbi log replay`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::log::{Comparison, Replay};

use super::{Files, print};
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
    pub json: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    if let Some(policy) = &args.policy {
        let gate = terminal::read_policy(policy)?.gate()?;
        let found = args.log.reader(true)?.compare(&gate)?;
        print(&found, Comparison::to_json, args.json).map(|()| Status::yes_if(found.is_same()))
    } else {
        let found = args.log.reader(true)?.replay()?;
        print(&found, Replay::to_json, args.json).map(|()| Status::yes_if(found.is_same()))
    }
}
