//! `curbi log show`.

use std::io::{self, IsTerminal};

use anyhow::Result;
use curbi_decisions::log::{Counts, Event, Filter, HoldReason, OutcomeFilter};
use time::OffsetDateTime;

use super::{Files, instant, print, print_each};
use crate::terminal::{self, Status};

const EXAMPLES: &str = "\
It stops at the first line that is not intact, with exit status 1.

Examples:
  curbi log show verdicts.jsonl --subject A-1
  curbi log show verdicts.jsonl --since 2026-11-01 --outcome held --count";

/// List a log's verdicts and reviews, a line each, or count them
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
    /// Only those held for this reason, such as below_threshold, contradicted, unusable or repeat
    #[arg(long)]
    #[expect(clippy::doc_markdown, reason = "it is shown as help")]
    reason: Option<HoldReason>,
    /// Count them by next step, operation and reason, and list none
    #[arg(long)]
    count: bool,
    /// Print each verdict and review whole, as it is stored, or the counts as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut filter = Filter::default();
    (filter.subject, filter.operation) = (args.subject.clone(), args.operation.clone());
    (filter.since, filter.until) = (args.since, args.until);
    (filter.outcome, filter.reason) = (args.outcome, args.reason);

    // A bar would be drawn through the lines.
    let shows_progress = args.count || !io::stdout().is_terminal();
    let mut counts = Counts::default();
    let has_any = print_each(args.log.reader(shows_progress)?.events(filter), |out, event| {
        match (&event, args.count, args.json) {
            (Event::Verdict(entry), true, _) => counts.add(entry),
            (Event::Review(review), true, _) => counts.add_review(review),
            (Event::Verdict(entry), _, true) => writeln!(out, "{}", entry.as_json())?,
            (Event::Review(review), _, true) => writeln!(out, "{}", review.as_json())?,
            (event, false, false) => writeln!(out, "{event}")?,
            _ => {}
        }
        Ok(())
    })?;
    if args.count {
        print(&counts, Counts::to_json, args.json)?;
    } else if !has_any {
        terminal::note("no entries match");
    }
    Ok(Status::Yes)
}
