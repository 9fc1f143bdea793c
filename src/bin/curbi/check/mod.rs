//! `curbi check`.

mod outbox;
mod single;
mod stream;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::terminal::{self, Status};

const EXAMPLES: &str = "\
Examples:
  curbi check --policy policy.yaml --operation billing.refund --subject A-1 \\
      --provider fastino --request request.json --response response.json
  curbi check --policy policy.yaml --stream < cases.jsonl

Exit status: 0 permitted (or the stream ended), 1 held, 2 could not run.";

/// Decide whether an action may go ahead on a model's answer
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The policy, in JSON or YAML
    #[arg(long, value_name = "FILE")]
    policy: PathBuf,
    /// Judge JSON lines from standard input, one verdict a line, in order
    #[arg(long, conflicts_with = "case")]
    stream: bool,
    /// Print the verdict as JSON, as a stream always does
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    case: Option<single::Case>,
}

pub fn run(args: &Args) -> Result<Status> {
    let policy_on_stdin = usize::from(args.policy == Path::new("-"));
    let others_on_stdin = args.case.as_ref().map_or(1, single::Case::bodies_on_stdin);
    ensure!(
        policy_on_stdin + others_on_stdin <= 1,
        "only one input can be standard input; name a file for the others"
    );

    let gate = terminal::read_policy(&args.policy)?.gate()?;
    match &args.case {
        Some(case) => single::run(&gate, case, args.json),
        None => stream::run(&gate),
    }
}
