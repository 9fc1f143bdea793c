//! `curbi`: arguments in, text out. The logic lives in the library.

mod calibrate;
mod check;
mod completions;
mod conformance;
mod eval;
mod flow;
mod init;
mod keygen;
mod lint;
mod log;
mod monitor;
mod redact;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

const AFTER_HELP: &str = "\
Example:
  curbi check --policy policy.yaml --operation billing.refund --subject A-1 \\
      --arguments refund.json --provider fastino --request request.json --response response.json

Exit status: 0 yes (permitted, passed, intact), 1 no, 2 could not run.";

/// Decides whether an agent may act on a decision model's answer, and leaves a receipt
#[derive(Parser)]
#[command(name = "curbi", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Check(Box<check::Args>),
    Lint(lint::Args),
    Eval(Box<eval::Args>),
    Calibrate(calibrate::Args),
    Monitor(monitor::Args),
    Log(log::Args),
    Keygen(keygen::Args),
    Flow(flow::Args),
    Redact(redact::Args),
    Conformance(conformance::Args),
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(usage) if terminal::without_passwords(&usage) == usage.to_string() => usage.exit(),
        Err(usage) => {
            terminal::note(usage);
            return terminal::Status::CouldNotRun.into();
        }
    };
    let result = match command {
        Command::Init(args) => init::run(args),
        Command::Check(args) => check::run(&args),
        Command::Lint(args) => lint::run(&args),
        Command::Calibrate(args) => calibrate::run(&args),
        Command::Monitor(args) => monitor::run(&args),
        Command::Log(args) => log::run(&args),
        Command::Keygen(args) => keygen::run(&args),
        Command::Completions(args) => completions::run(&args, Cli::command()),
        Command::Conformance(args) => conformance::run(&args),
        Command::Eval(args) => eval::run(*args),
        Command::Redact(args) => redact::run(args),
        Command::Flow(args) => flow::run(args),
    };
    result.unwrap_or_else(|error| terminal::report(&error)).into()
}
