//! `curbi eval replay`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use curbi_decisions::eval::{self, Document, Session};

use super::calls::{self, BackendArgs, PolicyArgs};
use super::output::Plain;
use super::{keep, read_contract, read_report};
use crate::terminal::{self, Status};

/// Send a report's failing pairs again, to see whether they still fail
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curbi eval replay report.json --id option_order/t01/0")]
pub struct Args {
    /// What `fuzz` or `test --all` wrote with --output
    report: PathBuf,
    /// Send this pair, failing or not; may be repeated
    #[arg(long)]
    id: Vec<String>,
    /// The contract, in place of the one that the report names
    #[arg(short, long, value_name = "FILE")]
    contract: Option<PathBuf>,
    #[command(flatten)]
    backend: BackendArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    /// What standard output gets
    #[arg(short, long, value_enum, default_value_t, ignore_case = true)]
    format: Plain,
}

pub fn run(args: &Args) -> Result<Status> {
    let report = keep(read_report(&args.report)?);
    let contract = match &args.contract {
        Some(path) => read_contract(path)?,
        None => (report.contract_path().context("it names none").and_then(read_contract))
            .context("pass --contract, since the report's own cannot be used")?,
    };
    let contract = keep(args.policy.apply(contract, report.policy_path())?);
    let backend = args.backend.open(contract, Some(report.backend_name()))?;
    let (session, bar) = calls::with_bar(Session::default());
    let replay = eval::replay(report, contract, &backend, &args.id, &session);
    bar.finish_and_clear();
    let replay = keep(replay?);
    terminal::print(|out| replay.write(args.format.into(), out))?;
    Ok(Status::yes_if(replay.status() == eval::Status::Pass))
}
