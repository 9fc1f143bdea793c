//! One verdict, from files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use curbi_decisions::stream::{Echo, Reply};
use curbi_decisions::{
    Body, Exchange, Gate, MAX_BYTES, Next, Printable, Provider, Ruling, SimpleAction, Timestamp,
};
use time::OffsetDateTime;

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
    /// Who answered: typesafe, fastino, openai, openrouter, cloudflare, microsoft, perplexity or compatible:NAME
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
    pub fn bodies_on_stdin(&self) -> usize {
        [&self.request, &self.response].into_iter().filter(|&path| path == Path::new("-")).count()
    }
}

pub fn run(gate: &Gate, case: &Case, as_json: bool) -> Result<Status> {
    let request = terminal::read(&case.request, MAX_BYTES)?;
    let response = terminal::read(&case.response, MAX_BYTES)?;
    let now = case.now.clone().unwrap_or_else(|| OffsetDateTime::now_utc().into());
    let received_at = case.received_at.clone().unwrap_or_else(|| now.clone());
    let provider = Provider::new(&case.provider);
    let exchange =
        Exchange::new(provider, Body::bytes(&request), Body::bytes(&response), received_at);

    let action = SimpleAction::new(&case.operation, &case.subject);
    let verdict = gate.authorize(action, &[exchange], now.instant())?;
    terminal::print(|out| {
        if as_json { write_json(verdict.ruling(), out) } else { write_text(verdict.ruling(), out) }
    })?;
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
    Ok(())
}
