//! `curbi check`.

mod outbox;
mod pipeline;
mod reload;
mod single;
mod stream;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use curbi_decisions::flow::Resolver;
use curbi_decisions::log::Log;

use self::reload::Reloading;
pub use self::single::read_json;
use crate::flow::Connection;
use crate::terminal::{self, Status};

const EXAMPLES: &str = "\
Exit status: 0 permitted (or the stream ended), 1 held, 2 could not run or could not log.

Examples:
  curbi check --policy policy.yaml --operation billing.refund --subject A-1 \\
      --arguments refund.json --provider fastino --request request.json --response response.json
  curbi check --policy policy.yaml --stream --log verdicts.jsonl < cases.jsonl";

const FLOW: &str = "A second judgment";

/// Decide whether an action may go ahead on a model's answer
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The policy, in JSON or YAML
    #[arg(long, value_name = "FILE")]
    policy: PathBuf,
    /// Judge JSON lines from standard input, one verdict a line, in order; SIGHUP reloads the policy
    #[arg(long, conflicts_with = "case")]
    stream: bool,
    /// Print the verdict as JSON, as a stream always does
    #[arg(long)]
    json: bool,
    /// Append each verdict to this log, a file or a postgres:// URL, and permit each action only once
    #[arg(long, value_name = "LOG")]
    log: Option<PathBuf>,
    #[command(flatten)]
    case: Option<single::Case>,
    /// Ask Flow about holds that are only doubt; its key is read from FLOW_API_KEY
    #[arg(long, help_heading = FLOW)]
    #[expect(clippy::doc_markdown, reason = "it is shown as help")]
    resolve: bool,
    /// How many calls to Flow may overlap in a stream
    #[arg(long, value_name = "N", default_value_t = 8, requires = "resolve", help_heading = FLOW)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=256))]
    flow_calls: u16,
    #[command(flatten, next_help_heading = FLOW)]
    connection: Connection,
    #[command(flatten, next_help_heading = FLOW)]
    for_flow: single::ForFlow,
}

pub fn run(args: &Args) -> Result<Status> {
    let bodies = args.case.iter().flat_map(single::Case::files);
    let inputs = bodies.chain(args.for_flow.files()).chain([&args.policy]);
    ensure!(
        inputs.filter(|&path| path == Path::new("-")).count() + usize::from(args.stream) <= 1,
        "only one input can be standard input; name a file for the others"
    );

    let gate = terminal::read_policy(&args.policy)?.gate()?;
    let resolver = args.resolve.then(|| Resolver::new(args.connection.settings())).transpose()?;
    if let Some(case) = &args.case {
        return single::run(&gate, resolver.as_ref(), case, args);
    }
    let policy = Reloading::start(&args.policy, gate)?;
    match (args.open_log()?, resolver) {
        (None, None) => stream::run(&policy),
        (log, resolver) => pipeline::run(&policy, log.as_ref(), resolver.as_ref(), args.flow_calls),
    }
}

impl Args {
    fn open_log(&self) -> Result<Option<Log>> {
        self.log.as_deref().map(crate::log::open).transpose()
    }
}
