//! `curbi eval report`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use curbi_decisions::html;

use super::output::Output;
use super::{keep, read_contract, read_report};
use crate::terminal::Status;

/// Show a saved report, or judge its answers under another contract without calling anything
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curbi eval report report.json -f markdown")]
pub struct Args {
    /// What `test` or `fuzz` wrote with --output
    report: PathBuf,
    /// Judge the answers by this contract's gates
    #[arg(short, long, value_name = "FILE")]
    contract: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut report = read_report(&args.report)?;
    let made_from = [report.contract_path(), report.dataset_path(), report.policy_path()];
    let mut inputs: Vec<_> = made_from.into_iter().flatten().map(Path::to_owned).collect();
    if let Some(path) = &args.contract {
        let contract = read_contract(path)?;
        inputs.extend(contract.files());
        report = report.under(&contract)?;
    }
    args.output.check(inputs, Some(&args.report))?;
    args.output.deliver(keep(report), html::report)
}
