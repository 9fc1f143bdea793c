//! `curbi log review`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::log::{Log, LogError, Reviewer};
use curbi_decisions::{Action, Printable, SimpleAction};

use crate::check::read_json;
use crate::terminal::{self, Status};

const EXAMPLES: &str = "\
Exit status: 0 recorded, 1 refused, 2 could not run. For an approval, 0 is the one permit: carry the action out.

Examples:
  curbi log review verdicts.jsonl 7 approve --by dana --arguments refund.json && pay
  curbi log review verdicts.jsonl 8 reject --by dana --note 'Sent twice' --label refund_eligible=ineligible";

/// Record that a person approves or rejects a hold
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The log's file or URL
    log: PathBuf,
    /// The hold's number, from `curbi log pending`
    entry: u64,
    /// What the person decides
    decision: Decision,
    /// Who decides
    #[arg(long, value_name = "NAME")]
    by: String,
    /// For an approval: all the arguments that the action will use, which must be those that were held
    #[arg(long, value_name = "FILE")]
    arguments: Option<PathBuf>,
    /// Why
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// The right answer to one of the hold's questions; may be repeated
    #[arg(long, value_name = "QUESTION=OPTION", value_parser = label)]
    label: Vec<(String, String)>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Decision {
    Approve,
    Reject,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (question, option) = text.split_once('=').ok_or("expected QUESTION=OPTION")?;
    Ok((question.into(), option.into()))
}

pub fn run(args: &Args) -> Result<Status> {
    let arguments = args.arguments.as_deref().map(read_json).transpose()?;
    let log = super::open_existing(&args.log)?;
    match record(&log, args, arguments.as_ref().map_or("{}", |json| json.get())) {
        Ok(told) => {
            // It is recorded, and the status must say so even if nothing can be printed.
            let _ = terminal::print_line(Printable(told));
            Ok(Status::Yes)
        }
        Err(LogError::Refused(refusal)) => {
            terminal::print_line(format!("REFUSED: {refusal}"))?;
            Ok(Status::No)
        }
        Err(error) => Err(error.into()),
    }
}

fn record(log: &Log, args: &Args, arguments: &str) -> Result<String, LogError> {
    let Args { entry, by, .. } = args;
    let reviewer = args.note.iter().fold(Reviewer::new(by), Reviewer::with_note);
    let reviewer =
        args.label.iter().fold(reviewer, |it, (question, label)| it.with_label(question, label));
    let hold = log.hold(*entry)?;
    let action = SimpleAction::new(hold.operation(), hold.subject()).with_arguments_json(arguments);
    let what = format!("{} for {} (entry {entry}) by {by}", action.operation(), action.subject());
    match args.decision {
        Decision::Approve => {
            log.approve(*entry, action, &reviewer).map(|_| format!("APPROVED {what}"))
        }
        Decision::Reject => log.reject(*entry, &reviewer).map(|_| format!("REJECTED {what}")),
    }
}
