//! `curbi eval`.

mod calls;
mod check;
mod diff;
mod output;
mod replay;
mod report;
mod run;
mod test;
mod validate;

use std::path::Path;

use anyhow::Result;
use curbi_decisions::eval::{Contract, Mode, Report};

use crate::terminal::{Status, source};

/// Measure a decision model: on labelled cases, under fuzzing, against a baseline, in production
#[derive(clap::Args)]
#[command(version, after_help = "Example:\n  curbi eval test examples/eval/contract.yaml")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(args_override_self = true)]
enum Command {
    Validate(validate::Args),
    /// Ask a model about labelled cases, and hold its answers against the contract's gates
    #[command(
        after_help = "Example:\n  curbi eval test examples/eval/contract.yaml -o report.json"
    )]
    Test {
        #[command(flatten)]
        args: test::Args,
        /// Run the contract's properties too, as `fuzz` does
        #[arg(long)]
        all: bool,
    },
    /// Change each case in ways that should not matter, and see whether the answer changes
    #[command(after_help = "Example:\n  curbi eval fuzz examples/eval/contract.yaml --seed 7")]
    Fuzz(test::Args),
    Report(report::Args),
    Replay(replay::Args),
    Diff(diff::Args),
    Check(check::Args),
    Run(run::Args),
}

pub fn run(args: Args) -> Result<Status> {
    match args.command {
        Command::Validate(args) => validate::run(args),
        Command::Test { args, all } => test::run(args, if all { Mode::All } else { Mode::Test }),
        Command::Fuzz(args) => test::run(args, Mode::Fuzz),
        Command::Report(args) => report::run(&args),
        Command::Replay(args) => replay::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Run(args) => run::run(&args),
    }
}

fn read_contract(path: &Path) -> Result<Contract> {
    Ok(Contract::read(source(path)?)?)
}

fn read_report(path: &Path) -> Result<Report> {
    Ok(Report::read(source(path)?)?)
}

/// Keeps `value` until the process ends, which frees a million cases at once and not one by one.
fn keep<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
