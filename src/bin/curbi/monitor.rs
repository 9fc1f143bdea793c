//! `curbi monitor`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::data::check_output;
use curbi_decisions::log::Log;
use curbi_decisions::monitor::Monitor;
use curbi_decisions::{Timestamp, html};
use time::OffsetDateTime;

use crate::calibrate::history;
use crate::terminal::{self, Status};

/// Raise an alarm if a log's labels show that a certified decision has broken its promise
///
/// Run it as often as you like: while the promise holds, the chance that a decision ever raises an
/// alarm is at most 5%. Exits 0 with no alarm, and 1 with one.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curbi monitor verdicts.jsonl --policy policy.yaml --withdraw")]
pub struct Args {
    /// The log's file or URL
    log: PathBuf,
    /// The policy that the hosts run
    #[arg(long, value_name = "FILE")]
    policy: PathBuf,
    /// Have every gate on this log hold the permits of each decision in alarm, until it is
    /// calibrated again
    #[arg(long)]
    withdraw: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Also write a self-contained page with the evidence over time
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// An archive that is no longer where `curbi log rotate` put it; may be repeated
    #[arg(long, value_name = "FILE")]
    archive: Vec<PathBuf>,
    /// The time of a withdrawal, in RFC 3339 [default: the clock's]
    #[arg(long, value_name = "TIME")]
    now: Option<Timestamp>,
}

pub fn run(args: &Args) -> Result<Status> {
    if let Some(page) = &args.html {
        check_output(page, args.archive.iter().chain([&args.log, &args.policy]))?;
    }
    let gate = terminal::read_policy(&args.policy)?.gate()?;
    let mut monitor = Monitor::read(&history(&args.log, &args.archive)?, &gate)?;
    if args.withdraw && monitor.has_alarm() {
        let now = args.now.as_ref().map_or_else(OffsetDateTime::now_utc, Timestamp::instant);
        monitor.withdraw(&Log::open_existing(&args.log)?, &gate, now)?;
    }
    if let Some(path) = &args.html {
        html::monitor(&monitor).save(path)?;
    }
    terminal::print_noting(&monitor, || monitor.notes(), args.json)?;
    Ok(Status::yes_if(!monitor.has_alarm()))
}
