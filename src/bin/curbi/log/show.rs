//! `curbi log show`.

use std::io::{self, IsTerminal};

use anyhow::Result;
use curbi_decisions::log::{Counts, Filter, HoldReason, OutcomeFilter};
use curbi_decisions::{InvalidTimestamp, Timestamp};
use time::OffsetDateTime;

use super::{Files, note_fault, print};
use crate::terminal::{self, Status};

const EXAMPLES: &str = "\
It stops at the first line that is not intact, with exit status 1.

Examples:
  curbi log show verdicts.jsonl --subject A-1
  curbi log show verdicts.jsonl --since 2026-11-01 --outcome held --count";

/// List a log's entries, a line each, or count them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    log: Files,
    /// Only this subject
    #[arg(long)]
    subject: Option<String>,
    /// Only this operation
    #[arg(long)]
    operation: Option<String>,
    /// Only those judged at this time or later: RFC 3339, or a date for its start in UTC
    #[arg(long, value_name = "TIME", value_parser = instant)]
    since: Option<OffsetDateTime>,
    /// Only those judged before this time
    #[arg(long, value_name = "TIME", value_parser = instant)]
    until: Option<OffsetDateTime>,
    /// Only permitted or held; or a next step, such as refuse; or a guard's outcome, such as deny
    #[arg(long)]
    outcome: Option<OutcomeFilter>,
    /// Only those that the gate held for this reason, such as below_threshold, contradicted or unusable
    #[arg(long)]
    #[expect(clippy::doc_markdown, reason = "it is shown as help")]
    reason: Option<HoldReason>,
    /// Count them by next step, operation and reason, and list none
    #[arg(long)]
    count: bool,
    /// Print each entry whole, as it is stored, or the counts as JSON
    #[arg(long)]
    json: bool,
}

fn instant(text: &str) -> Result<OffsetDateTime, InvalidTimestamp> {
    let time: Timestamp = text.parse().or_else(|_| format!("{text}T00:00:00Z").parse())?;
    Ok(time.instant())
}

pub fn run(args: &Args) -> Result<Status> {
    let mut filter = Filter::default();
    (filter.subject, filter.operation) = (args.subject.clone(), args.operation.clone());
    (filter.since, filter.until) = (args.since, args.until);
    (filter.outcome, filter.reason) = (args.outcome, args.reason);

    // A bar would be drawn through the lines.
    let shows_progress = args.count || !io::stdout().is_terminal();
    let (mut counts, mut failure) = (Counts::default(), None);
    let entries = args.log.reader(shows_progress)?.matching(filter);
    let entries = entries.map_while(|entry| entry.map_err(|error| failure = Some(error)).ok());
    terminal::print(|out| {
        entries.inspect(|entry| counts.add(entry)).try_for_each(|entry| match args {
            Args { count: true, .. } => Ok(()),
            Args { json: true, .. } => writeln!(out, "{}", entry.as_json()),
            _ => writeln!(out, "{entry}"),
        })
    })?;
    if let Some(error) = failure {
        return note_fault(error);
    }
    if args.count {
        print(&counts, Counts::to_json, args.json)?;
    } else if counts.entries == 0 {
        terminal::note("no entries match");
    }
    Ok(Status::Yes)
}
