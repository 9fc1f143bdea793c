//! `curbi eval check`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::Result;
use curbi_decisions::data::Column;
use curbi_decisions::eval::{self, Contract, Traffic};
use curbi_decisions::{Printable, html, log};

use super::output::Output;
use super::{keep, read_contract, source};
use crate::calibrate::history;
use crate::terminal::{self, Status};

/// Hold production records against the contract's production gates, without calling anything
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  curbi eval check examples/eval/contract.yaml -d examples/eval/production.jsonl"
)]
pub struct Args {
    /// The contract, in YAML or JSON
    contract: PathBuf,
    /// The records: JSON lines, a JSON array, CSV, a report or a receipt log
    #[arg(short, long, value_name = "FILE")]
    dataset: PathBuf,
    /// Earlier records, or an earlier check's JSON, to measure drift from
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// The files' own name for a field, such as outcome=gold; may be repeated
    #[arg(long = "column", value_name = "FIELD=NAME")]
    columns: Vec<Column>,
    /// An archive of the log that is no longer where `curbi log rotate` put it; may be repeated
    #[arg(long, value_name = "FILE")]
    archive: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Result<Status> {
    let contract = read_contract(&args.contract)?;
    let read = |path: &Path| read(path, args, &contract).map(keep);
    let (records, baseline) =
        (read(&args.dataset)?, args.baseline.as_deref().map(read).transpose()?);
    let earlier_check =
        args.baseline.as_deref().filter(|_| baseline.is_some_and(Traffic::is_from_a_check));
    let earlier_records = args.baseline.clone().filter(|_| earlier_check.is_none());
    let inputs = contract.files().into_iter().chain([args.dataset.clone()]).chain(earlier_records);
    args.output.check(inputs.chain(args.archive.clone()), earlier_check)?;
    let check = eval::check(&contract, records, baseline)?;
    // A result that goes to a file or a program may be read by nobody.
    if let Some(note) = check.pooled_models().filter(|_| !io::stdout().is_terminal()) {
        terminal::note(Printable(note));
    }
    args.output.deliver(&check, html::check)
}

fn read(path: &Path, args: &Args, contract: &Contract) -> Result<Traffic> {
    if !log::is_log(path) {
        return Ok(Traffic::read(source(path)?.with_columns(args.columns.clone()), contract)?);
    }
    let history = history(path, if path == args.dataset { &args.archive } else { &[] })?;
    let (traffic, question) = (Traffic::read_log(&history, contract)?, contract.decision().name());
    if !history.draws().iter().any(|draw| draw.question == question) {
        terminal::note(format_args!(
            "only the labels of drawn verdicts count; run curbi log draw LOG --question {question} --size N"
        ));
    }
    Ok(traffic)
}
