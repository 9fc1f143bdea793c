//! `curbi eval validate`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::eval;

use super::calls::{DatasetArgs, PolicyArgs};
use super::read_contract;
use crate::terminal::{self, Status};

/// Check a contract, its backends' settings and its dataset, without calling anything
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curbi eval validate examples/eval/contract.yaml")]
pub struct Args {
    /// The contract, in YAML or JSON
    contract: PathBuf,
    #[command(flatten)]
    dataset: DatasetArgs,
    #[command(flatten)]
    policy: PolicyArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let contract = args.policy.apply(read_contract(&args.contract)?, None)?;
    let dataset = args.dataset.read(&contract)?.map(|(dataset, _)| dataset);
    let validated = eval::validate(&contract, dataset.as_ref())?;
    terminal::print_line(validated)?;
    Ok(Status::Yes)
}
