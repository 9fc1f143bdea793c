//! `curbi eval diff`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::eval::{self, Baseline, Contract};
use curbi_decisions::html;

use super::output::Output;
use super::{keep, read_contract, source};
use crate::terminal::Status;

/// Compare two reports, and hold the change against the contract's regression gates
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  curbi eval diff old.json new.json -c examples/eval/contract.yaml"
)]
pub struct Args {
    /// The report of the model in use
    baseline: PathBuf,
    /// The report of the model that may replace it
    candidate: PathBuf,
    /// The contract with the gates; without one, only new errors fail
    #[arg(short, long, value_name = "FILE")]
    contract: Option<PathBuf>,
    /// Compare accuracy for each value of this metadata key; may be repeated
    #[arg(short, long, value_name = "KEY")]
    segment_by: Vec<String>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Result<Status> {
    let baseline = keep(Baseline::read(source(&args.baseline)?)?);
    let contract = args.contract.as_deref().map(read_contract).transpose()?;
    let reports = [args.baseline.clone(), args.candidate.clone()];
    args.output.check(contract.iter().flat_map(Contract::files).chain(reports), None)?;
    let diff = eval::diff(baseline, source(&args.candidate)?, contract.as_ref(), &args.segment_by)?;
    args.output.deliver(keep(diff), html::diff)
}
