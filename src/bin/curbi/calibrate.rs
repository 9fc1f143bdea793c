//! `curbi calibrate`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use curbi_decisions::calibrate::{Sample, Samples, Target};
use curbi_decisions::data::{Column, check_output};
use curbi_decisions::log::{self, History};
use curbi_decisions::{PolicyFile, Printable, Timestamp, compile_decision_policy, html};
use time::OffsetDateTime;

use crate::terminal::{self, Status};

/// Find the lowest act_at that labelled answers can vouch for, and write it into a policy
///
/// The guarantee: with the given confidence, at least the given share of the answers that authorize
/// an operation are right, for each operation. Exits 0 with a threshold, and 1 with none.
#[derive(clap::Args)]
#[expect(clippy::doc_markdown, reason = "this is help text, not Markdown")]
#[command(after_help = "Examples:\n  curbi calibrate answers.csv --accuracy 0.97\n  \
    curbi calibrate report.json --accuracy 0.97 --policy policy.yaml --question refund_eligible --write")]
pub struct Args {
    /// Labelled answers: .jsonl, .json or .csv, a report of `curbi eval test`, production records, or a log's file or URL
    data: PathBuf,
    /// The least share of the answers acted on that must be right, such as 0.97
    #[arg(long, value_name = "A")]
    accuracy: f64,
    /// How sure that guarantee must be
    #[arg(long, value_name = "C", default_value_t = 0.95)]
    confidence: f64,
    /// Count only the answers that this policy would act on, for each of its operations
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The decision that the data answers [default: the policy's only one]
    #[arg(long, value_name = "ID", requires = "policy")]
    question: Option<String>,
    /// The file's own name for a field, such as expected=gold; may be repeated
    #[arg(long = "column", value_name = "FIELD=NAME")]
    columns: Vec<Column>,
    /// Leave out the rows without a label, which otherwise count as wrong. Only if chance alone
    /// chose which were labelled
    #[arg(long)]
    labelled_at_random: bool,
    /// Write the threshold and its calibration into the policy
    #[arg(long, requires = "policy")]
    write: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Also write a self-contained page with the plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// A log's archive that is no longer where `curbi log rotate` put it; may be repeated
    #[arg(long, value_name = "FILE")]
    archive: Vec<PathBuf>,
    /// The time to date undated data and a log's age limit by, in RFC 3339 [default: the clock's]
    #[arg(long, value_name = "TIME")]
    now: Option<Timestamp>,
}

pub fn run(args: &Args) -> Result<Status> {
    let target = Target::new(args.accuracy, args.confidence)?;
    check_files(args)?;
    let now = args.now.as_ref().map_or_else(OffsetDateTime::now_utc, Timestamp::instant);
    let samples = read(args, now)?;
    let samples = if args.labelled_at_random { samples.labelled_at_random()? } else { samples };
    let calibration = samples.calibrate(target);

    // The policy comes last, so that a command that could not run has not changed it.
    if let Some(path) = &args.html {
        html::calibration(calibration.leading()).save(path)?;
    }
    let written = match args.policy.as_ref().filter(|_| args.write) {
        Some(path) if calibration.act_at().is_none() => Some((path, None)),
        Some(path) => Some((path, Some(calibration.write(path, now)?))),
        None => None,
    };
    terminal::print_noting(&calibration, || calibration.leading().notes(), args.json)?;
    if let Some((path, lints)) = written {
        let file = Printable(path.display());
        let done = if lints.is_some() { "wrote act_at and calibration" } else { "not changed" };
        terminal::note(format_args!("{file}: {done}"));
        for lint in lints.iter().flatten() {
            terminal::note(format_args!("{file}: {lint}"));
        }
    }
    Ok(Status::yes_if(calibration.act_at().is_some()))
}

fn read(args: &Args, now: OffsetDateTime) -> Result<Samples> {
    let policy = args.policy.as_deref().map(terminal::read_policy).transpose()?;
    if log::is_log(&args.data) {
        let policy =
            policy.context("a log holds many questions and wordings; add --policy FILE")?;
        let question = question(args, &policy)?;
        let history = history(&args.data, &args.archive)?;
        return Ok(Samples::read_log(&history, &policy, &question, now)?);
    }
    let data = terminal::source(&args.data)?.with_columns(args.columns.clone());
    Ok(Samples::from(match &policy {
        Some(policy) => Sample::read_for_file(data, policy, &question(args, policy)?)?,
        None => Sample::read(data)?,
    }))
}

/// Reads a log, with a bar for the part that takes longest.
pub fn history(log: &Path, archives: &[PathBuf]) -> Result<History> {
    let size = |file: &Path| file.metadata().map_or(0, |found| found.len());
    let bar = terminal::progress(size(log) + archives.iter().map(|file| size(file)).sum::<u64>());
    Ok(History::read(log, archives, |bytes| bar.set_position(bytes))?)
}

fn check_files(args: &Args) -> Result<()> {
    if args.policy.as_deref() == Some(Path::new("-")) {
        ensure!(!args.write, "--write needs the policy's file, not standard input");
        ensure!(args.data != Path::new("-"), "only one file can come from standard input");
    }
    if let Some(page) = &args.html {
        check_output(page, args.policy.iter().chain(&args.archive).chain([&args.data]))?;
    }
    Ok(())
}

/// Only compiles the policy: what lint would refuse is often just what calibrating mends.
fn question(args: &Args, file: &PolicyFile) -> Result<String> {
    file.lint(OffsetDateTime::now_utc())?;
    let policy = compile_decision_policy(file.to_json()?)?;
    let known: Vec<_> = policy.questions().collect();
    match (args.question.as_deref(), known.as_slice()) {
        (Some(question), _) if known.contains(&question) => Ok(question.to_owned()),
        (None, [only]) => Ok((*only).to_owned()),
        (Some(question), _) => {
            bail!("the policy has no decision {question:?}; it has {}", known.join(", "))
        }
        (None, _) => bail!("name a decision with --question; the policy has {}", known.join(", ")),
    }
}
