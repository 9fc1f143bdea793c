//! `curbi flow`, and the options of every command that calls Flow.

use std::time::Duration;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use curbi_decisions::flow::{Outcome, Resolver, Settings};

use crate::redact::Secrets;
use crate::terminal::{self, Status};

const HELP: &str = "The key is read from FLOW_API_KEY, and another address from FLOW_RESOLVER_URL.

Example:
  curbi flow outcome fl_1 wrong --notes 'The parcel turned up.'";

/// Talk to Flow, the service that gives held actions a second judgment
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Tell Flow how one of its judgments turned out
    #[command(after_help = HELP)]
    Outcome {
        /// Flow's id for the judgment: `resolver.reference` in the resolution
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        reference: String,
        /// How the judgment turned out
        #[arg(ignore_case = true)]
        outcome: Outcome,
        /// What happened; secrets are removed before it is sent
        #[arg(long, value_name = "TEXT")]
        notes: Option<String>,
        #[command(flatten)]
        connection: Connection,
    },
}

/// The options of every command that calls Flow.
#[derive(clap::Args)]
pub struct Connection {
    /// The deadline for a whole call to Flow [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    flow_timeout: Option<Duration>,
    #[command(flatten)]
    secrets: Secrets,
}

impl Connection {
    /// The environment's key and address, with these options.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::from_env();
        settings.timeout = self.flow_timeout.unwrap_or(settings.timeout);
        settings.redactor = self.secrets.redactor();
        settings
    }
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

pub fn run(args: Args) -> Result<Status> {
    let Command::Outcome { reference, outcome, notes, connection } = args.command;
    let resolver = Resolver::new(connection.settings())?;
    let reply = resolver.report_outcome(&reference, outcome, notes.as_deref())?;
    terminal::print_line(reply)?;
    Ok(Status::Yes)
}
