//! One verdict, from files.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use curbi_decisions::flow::{self, Resolver};
use curbi_decisions::stream::{Echo, Reply};
use curbi_decisions::{
    Body, Exchange, Gate, MAX_BYTES, Next, Printable, Provider, Resolution, Ruling, SimpleAction,
    Timestamp,
};
use serde_json::value::RawValue;
use time::OffsetDateTime;

use super::Args;
use crate::terminal::{self, Status};

#[derive(clap::Args)]
#[group(id = "case")]
#[command(next_help_heading = "One verdict")]
pub struct Case {
    /// The operation that is about to be done
    #[arg(long, required = false, required_unless_present = "stream")]
    operation: String,
    /// What it is done to, such as the order's id
    #[arg(long, required = false, required_unless_present = "stream")]
    subject: String,
    /// A JSON object of everything else that the deed uses, such as the amount
    #[arg(long, value_name = "FILE")]
    arguments: Option<PathBuf>,
    /// Who answered: typesafe, fastino, openai, openrouter, cloudflare, microsoft, perplexity, google, vercel or compatible:NAME
    #[arg(long, value_name = "LABEL", required = false, required_unless_present = "stream")]
    provider: String,
    /// The request's body, exactly as it was sent
    #[arg(long, value_name = "FILE", required = false, required_unless_present = "stream")]
    request: PathBuf,
    /// The response's body, exactly as it was received
    #[arg(long, value_name = "FILE", required = false, required_unless_present = "stream")]
    response: PathBuf,
    /// When the response arrived, in RFC 3339 [default: --now]
    #[arg(long, value_name = "TIME")]
    received_at: Option<Timestamp>,
    /// The time of the verdict, in RFC 3339 [default: the clock's]
    #[arg(long, value_name = "TIME")]
    now: Option<Timestamp>,
}

impl Case {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.request, &self.response].into_iter().chain(&self.arguments)
    }

    fn action(&self) -> Result<SimpleAction> {
        let action = SimpleAction::new(&self.operation, &self.subject);
        Ok(match &self.arguments {
            Some(path) => action.with_arguments_json(read_json(path)?.get()),
            None => action,
        })
    }
}

/// What a stream's line would tell Flow.
#[derive(clap::Args)]
#[group(requires = "resolve", conflicts_with = "stream")]
pub struct ForFlow {
    /// For one verdict: JSON that describes the action to Flow [default: its operation]
    #[arg(long, value_name = "FILE")]
    action: Option<PathBuf>,
    /// For one verdict: JSON that tells Flow the circumstances
    #[arg(long, value_name = "FILE")]
    context: Option<PathBuf>,
    /// For one verdict: JSON with the facts for and against the action
    #[arg(long, value_name = "FILE")]
    evidence: Option<PathBuf>,
}

impl ForFlow {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.action, &self.context, &self.evidence].into_iter().flatten()
    }

    fn read(&self) -> Result<flow::Case> {
        let parts: [(_, fn(_, &RawValue) -> _); 3] = [
            (&self.action, flow::Case::action),
            (&self.context, flow::Case::context),
            (&self.evidence, flow::Case::evidence),
        ];
        parts.into_iter().try_fold(flow::Case::new(), |case, (path, add)| match path {
            Some(path) => Ok(add(case, &read_json(path)?)),
            None => Ok(case),
        })
    }
}

pub fn read_json(path: &Path) -> Result<Box<RawValue>> {
    let text = terminal::decoded(terminal::open(path)?).take(MAX_BYTES as u64);
    let json = serde_json::from_reader(io::BufReader::new(text));
    json.with_context(|| format!("{}: not JSON of at most {} MiB", path.display(), MAX_BYTES >> 20))
}

pub fn run(gate: &Gate, resolver: Option<&Resolver>, case: &Case, args: &Args) -> Result<Status> {
    let request = terminal::read(&case.request, MAX_BYTES)?;
    let response = terminal::read(&case.response, MAX_BYTES)?;
    let now = case.now.clone().unwrap_or_else(|| OffsetDateTime::now_utc().into());
    let received_at = case.received_at.clone().unwrap_or_else(|| now.clone());
    let provider = Provider::new(&case.provider);
    let exchange =
        Exchange::new(provider, Body::bytes(&request), Body::bytes(&response), received_at);

    let action = case.action()?;
    let mut verdict = gate.authorize(action, &[exchange], now.instant())?;
    let for_flow = args.for_flow.read()?.now(now.instant());
    // A log that cannot be opened should cost no call to Flow.
    let log = args.open_log()?;
    if let Some(resolver) = resolver {
        verdict = resolver.resolve(verdict, &for_flow);
    }
    if let Some(log) = log {
        verdict = log.submit(verdict).wait()?;
    }
    let write = if args.json { write_json } else { write_text };
    terminal::print(|out| write(verdict.ruling(), out))?;
    Ok(Status::yes_if(verdict.is_permitted()))
}

fn write_json(ruling: &Ruling, out: &mut dyn Write) -> io::Result<()> {
    let mut line = Vec::new();
    Reply::new(Echo::default(), ruling).write_line(&mut line);
    out.write_all(&line)
}

fn write_text(ruling: &Ruling, out: &mut dyn Write) -> io::Result<()> {
    let verdict = if ruling.next() == Next::Proceed { "PERMITTED" } else { "HELD" };
    writeln!(
        out,
        "{verdict} {} for {}",
        Printable(ruling.operation()),
        Printable(ruling.subject())
    )?;
    writeln!(out, "{ruling}")?;
    for receipt in ruling.receipts() {
        write!(out, "  {}: {}", Printable(receipt.question_id()), receipt.outcome())?;
        receipt.reasons().iter().try_for_each(|reason| write!(out, ", {reason}"))?;
        writeln!(out, ", receipt {}", receipt.digest())?;
    }
    if let Some(entry) = ruling.entry() {
        writeln!(out, "  logged as entry {entry}")?;
    }
    match ruling.resolution().and_then(Resolution::reference) {
        Some(reference) => writeln!(out, "  Flow's reference: {}", Printable(reference)),
        None => Ok(()),
    }
}
