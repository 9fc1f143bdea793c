//! `curbi eval validate`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::data::Column;
use curbi_decisions::eval::{self, Dataset};

use super::calls::PolicyArgs;
use super::{read_contract, source};
use crate::terminal::{self, Status};

/// Check a contract, its backends' settings and its dataset, without calling anything
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curbi eval validate examples/eval/contract.yaml")]
pub struct Args {
    /// The contract, in YAML or JSON
    contract: PathBuf,
    /// Cases as .jsonl, .json or .csv, in place of the contract's dataset
    #[arg(short, long, value_name = "FILE")]
    dataset: Option<PathBuf>,
    /// The dataset's own name for a field, such as expected=gold; may be repeated
    #[arg(long = "column", value_name = "FIELD=NAME")]
    columns: Vec<Column>,
    #[command(flatten)]
    policy: PolicyArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let contract = args.policy.apply(read_contract(&args.contract)?, None)?;
    let dataset = match args.dataset.or_else(|| contract.dataset_path()) {
        Some(path) => {
            Some(Dataset::read(source(&path)?.with_columns(args.columns), contract.decision())?)
        }
        None => None,
    };
    let validated = eval::validate(&contract, dataset.as_ref())?;
    terminal::print(|out| writeln!(out, "{validated}"))?;
    Ok(Status::Yes)
}
