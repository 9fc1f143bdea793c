//! `curbi eval test` and `curbi eval fuzz`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::value_parser;
use curbi_decisions::eval::{self, Mode, Options, PropertyName, Session};
use curbi_decisions::html;

use super::calls::{self, BackendArgs, DatasetArgs, HealthArgs, PolicyArgs};
use super::output::Output;
use super::{keep, read_contract, source};
use crate::terminal::{self, Status};

#[derive(clap::Args)]
pub struct Args {
    /// The contract, in YAML or JSON
    contract: PathBuf,
    #[command(flatten)]
    dataset: DatasetArgs,
    #[command(flatten)]
    backend: BackendArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    output: Output,
    /// Run only this property; may be repeated
    #[arg(short, long, value_name = "NAME")]
    property: Vec<PropertyName>,
    /// What the properties' random choices follow from
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(..=i64::MAX.unsigned_abs()))]
    seed: Option<u64>,
    /// Look for the simplest form of each failing pair
    #[arg(long, overrides_with = "no_minimize")]
    minimize: bool,
    /// Save the calls that minimizing takes
    #[arg(long)]
    no_minimize: bool,
    /// How many calls may be under way at once
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    max_concurrency: Option<u16>,
    #[command(flatten)]
    health: HealthArgs,
    /// Reuse the answers in the .partial file of an interrupted run
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
}

pub fn run(args: Args, mode: Mode) -> Result<Status> {
    let contract = args.policy.apply(read_contract(&args.contract)?, None)?;
    let (dataset, path) = args.dataset.read(&contract)?.with_context(|| {
        format!("{}: names no dataset; add `dataset`, or pass --dataset", args.contract.display())
    })?;
    let backend = args.backend.open(&contract, None)?;
    args.output
        .check(contract.files().into_iter().chain([path]).chain(args.resume.clone()), None)?;
    if mode == Mode::Test && !args.property.is_empty() {
        terminal::note("note: properties run only with --all");
    }
    let options = Options {
        mode,
        properties: args.property,
        seed: args.seed,
        minimize: (args.minimize || args.no_minimize).then_some(args.minimize),
        max_concurrency: args.max_concurrency.map(usize::from),
        skip_healthcheck: args.health.no_healthcheck,
    };
    let session = match &args.resume {
        Some(path) => Session::resume(source(path)?)?,
        None => Session::default(),
    };
    let (session, bar) = calls::with_bar(session.saving_beside(args.output.file.as_deref()));
    let session = keep(session);
    ctrlc::set_handler(|| interrupt(session)).context("cannot listen for Ctrl-C")?;

    let report = eval::evaluate(&contract, dataset, &backend, &options, session);
    bar.finish_and_clear();
    let status = match report {
        Ok(report) => args.output.deliver(keep(report), html::report),
        Err(eval::Error::Interrupted) => Ok(Status::Interrupted),
        Err(error) => Err(error.into()),
    };
    let status = status.unwrap_or_else(|error| terminal::report(&error));
    session.close(matches!(status, Status::Yes | Status::No))?.iter().for_each(terminal::note);
    Ok(status)
}

/// The first Ctrl-C waits for the calls under way, which are paid for. A second does not.
fn interrupt(session: &Session) {
    if session.is_stopped() {
        std::process::exit(Status::Interrupted as i32);
    }
    session.stop();
    terminal::note("stopping after the calls under way; Ctrl-C again stops at once");
}
