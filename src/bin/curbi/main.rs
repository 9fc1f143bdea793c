//! `curbi`: arguments in, text out. The logic lives in the library.

mod calibrate;
mod check;
mod conformance;
mod eval;
mod flow;
mod keygen;
mod lint;
mod log;
mod redact;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::terminal::Status;

/// Decides whether an agent may act on a decision model's answer, and leaves a receipt.
#[derive(Parser)]
#[command(name = "curbi", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(Box<check::Args>),
    Lint(lint::Args),
    Calibrate(calibrate::Args),
    Log(log::Args),
    Keygen(keygen::Args),
    Conformance(conformance::Args),
    Eval(Box<eval::Args>),
    Redact(redact::Args),
    Flow(flow::Args),
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Check(args) => check::run(&args),
        Command::Lint(args) => lint::run(&args),
        Command::Calibrate(args) => calibrate::run(&args),
        Command::Log(args) => log::run(&args),
        Command::Keygen(args) => keygen::run(&args),
        Command::Conformance(args) => conformance::run(&args),
        Command::Eval(args) => eval::run(*args),
        Command::Redact(args) => redact::run(args),
        Command::Flow(args) => flow::run(args),
    };
    result.unwrap_or_else(|error| terminal::report(&error)).into()
}
