//! `curbi eval test` and `curbi eval fuzz`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::value_parser;
use curbi_decisions::eval::{self, Dataset, LARGEST_SEED, Mode, Options, PropertyName, Session};
use curbi_decisions::html;
use indicatif::ProgressBar;

use super::calls::{self, BackendArgs, HealthArgs};
use super::output::Output;
use super::{keep, read_contract, source};
use crate::terminal::{self, Status};

#[derive(clap::Args)]
pub struct Args {
    /// The contract, in YAML or JSON
    contract: PathBuf,
    /// Cases as .jsonl, .json or .csv, in place of the contract's dataset
    #[arg(short, long, value_name = "FILE")]
    dataset: Option<PathBuf>,
    #[command(flatten)]
    backend: BackendArgs,
    #[command(flatten)]
    output: Output,
    /// Run only this property; may be repeated
    #[arg(short, long, value_name = "NAME")]
    property: Vec<PropertyName>,
    /// What the properties' random choices follow from
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(..=LARGEST_SEED))]
    seed: Option<u64>,
    /// Look for the simplest form of each failing pair
    #[arg(long, overrides_with = "no_minimize")]
    minimize: bool,
    /// Save the calls that minimizing takes
    #[arg(long)]
    no_minimize: bool,
    /// How many calls may be under way at once
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    max_concurrency: Option<u16>,
    #[command(flatten)]
    health: HealthArgs,
    /// Reuse the answers in the .partial file of an interrupted run
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
}

pub fn run(args: Args, mode: Mode) -> Result<Status> {
    let contract = read_contract(&args.contract)?;
    let path = args.dataset.or_else(|| contract.dataset_path()).with_context(|| {
        format!("{}: names no dataset; add `dataset`, or pass --dataset", args.contract.display())
    })?;
    let dataset = Dataset::read(source(&path)?, contract.decision())?;
    let backend = args.backend.open(&contract, None)?;
    args.output
        .check(contract.files().into_iter().chain([path]).chain(args.resume.clone()), None)?;
    if mode == Mode::Test && !args.property.is_empty() {
        terminal::note("note: properties run only with --all");
    }
    let options = Options {
        mode,
        properties: args.property,
        seed: args.seed,
        minimize: (args.minimize || args.no_minimize).then_some(args.minimize),
        max_concurrency: args.max_concurrency.map(usize::from),
        skip_healthcheck: args.health.no_healthcheck,
    };
    let session = match &args.resume {
        Some(path) => Session::resume(source(path)?)?,
        None => Session::default(),
    };
    let rescue = Rescue::new(session, args.output.file.as_deref())?;

    let report = eval::evaluate(&contract, dataset, &backend, &options, &rescue.session);
    rescue.bar.finish_and_clear();
    let (error, is_cut_short) = match report {
        Ok(report) => match args.output.deliver(keep(report), html::report) {
            Ok(status) => return Ok(status),
            Err(error) => (error, false),
        },
        Err(eval::Error::Interrupted) => return Ok(rescue.save(Status::Interrupted)),
        Err(error @ eval::Error::KeyRefused { .. }) => (error.into(), true),
        Err(error) => (error.into(), false),
    };
    let status = terminal::report(&error);
    Ok(if is_cut_short || rescue.session.answers() > 0 { rescue.save(status) } else { status })
}

/// Keeps the answers of a run that does not end in a report.
struct Rescue {
    session: Session,
    bar: ProgressBar,
    partial: PathBuf,
}

impl Rescue {
    /// The first Ctrl-C waits for the calls under way, which are paid for. A second does not.
    fn new(session: Session, output: Option<&Path>) -> Result<Arc<Self>> {
        let (session, bar) = calls::with_bar(session);
        // Nothing can be kept beside a device, such as /dev/stdout.
        let output = output.filter(|path| path.is_file() || !path.exists());
        let partial = output.unwrap_or(Path::new("curbi-eval")).with_added_extension("partial");
        let rescue = Arc::new(Self { session, bar, partial });
        let handler = Arc::clone(&rescue);
        let on_interrupt = move || {
            handler.bar.finish_and_clear();
            if handler.session.is_stopped() {
                std::process::exit(handler.save(Status::Interrupted) as i32);
            }
            handler.session.stop();
            terminal::note("stopping after the calls under way; Ctrl-C again stops at once");
        };
        ctrlc::set_handler(on_interrupt).context("cannot listen for Ctrl-C")?;
        Ok(rescue)
    }

    /// Gives `status`, unless the answers cannot be saved.
    fn save(&self, status: Status) -> Status {
        let (answers, partial) = (self.session.answers(), self.partial.display());
        // An earlier run's answers are worth more than none.
        if answers > 0 || !self.partial.exists() {
            if let Err(error) = self.session.save(&self.partial) {
                return terminal::report(&error.into());
            }
            terminal::note(format_args!(
                "kept {answers} answers; to go on, add --resume {partial}"
            ));
        }
        status
    }
}
