//! `curbi eval run`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use curbi_decisions::eval::{self, Input, Object};

use super::calls::{BackendArgs, HealthArgs, PolicyArgs};
use super::output::Plain;
use super::read_contract;
use crate::terminal::{self, Status};

/// Ask about one input, and say what the contract's policy does with the answer
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  curbi eval run examples/eval/contract.yaml 'The lamp arrived broken'"
)]
pub struct Args {
    /// The contract, in YAML or JSON
    contract: PathBuf,
    /// What to ask about
    input: String,
    /// Read INPUT as a JSON object
    #[arg(long)]
    input_json: bool,
    /// The id that the backend is sent
    #[arg(long, default_value = "runtime")]
    id: String,
    #[command(flatten)]
    backend: BackendArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    /// What standard output gets
    #[arg(short, long, value_enum, default_value_t, ignore_case = true)]
    format: Plain,
    #[command(flatten)]
    health: HealthArgs,
}

pub fn run(args: &Args) -> Result<Status> {
    let contract = args.policy.apply(read_contract(&args.contract)?, None)?;
    let input = if args.input_json {
        Input::Object(Object::parse(&args.input).context("--input-json needs a JSON object")?)
    } else {
        Input::from(&*args.input)
    };
    let backend = args.backend.open(&contract, None)?;
    let (asked, skip_healthcheck) = ((&*args.id, &input), args.health.no_healthcheck);
    let routed = eval::run(&contract, &backend, asked, skip_healthcheck, args.format.into())?;
    terminal::print_line(routed)?;
    Ok(Status::Yes)
}
