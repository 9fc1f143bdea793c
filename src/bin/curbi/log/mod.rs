//! `curbi log`.

mod checkpoint;
mod draw;
mod export;
mod import;
mod index;
mod label;
mod pending;
mod replay;
mod review;
mod rotate;
mod show;
mod verify;

use std::fmt::Display;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use curbi_decisions::log::{Log, LogError, Reader, Source};
use curbi_decisions::{InvalidTimestamp, Timestamp};
use indicatif::{ProgressBar, ProgressStyle};
use time::OffsetDateTime;

use crate::terminal::{self, Status};

const EXAMPLES: &str = "\
`curbi check --log LOG` writes a log: a file, or a database named by a postgres:// URL.

Examples:
  curbi log verify verdicts.jsonl
  curbi log show verdicts.jsonl --subject A-1
  curbi log pending verdicts.jsonl";

/// Verify, read and replay a log, review its holds, and label its verdicts
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Verify(verify::Args),
    Checkpoint(checkpoint::Args),
    Rotate(rotate::Args),
    Replay(replay::Args),
    Show(Box<show::Args>),
    Pending(pending::Args),
    Review(review::Args),
    Draw(draw::Args),
    Label(label::Args),
    Index(index::Args),
    Export(export::Args),
    Import(import::Args),
}

pub fn run(args: &Args) -> Result<Status> {
    match &args.command {
        Command::Verify(args) => verify::run(args).or_else(print_fault(args.json)),
        Command::Checkpoint(args) => checkpoint::run(args).or_else(note_fault),
        Command::Rotate(args) => rotate::run(args),
        Command::Replay(args) => replay::run(args).or_else(print_fault(args.json)),
        Command::Show(args) => show::run(args).or_else(note_fault),
        Command::Pending(args) => pending::run(args),
        Command::Review(args) => review::run(args),
        Command::Draw(args) => draw::run(args),
        Command::Label(args) => label::run(args),
        Command::Index(args) => index::run(args).or_else(print_fault(false)),
        Command::Export(args) => export::run(args).or_else(note_fault),
        Command::Import(args) => import::run(args).or_else(print_fault(false)),
    }
}

/// Opens a log for `curbi check`.
pub fn open(path: &Path) -> Result<Log> {
    ensure!(path != Path::new("-"), "a log cannot be standard output; name a file for it");
    Ok(Log::open_reporting(path, note_torn)?)
}

/// Opens a log for the commands that start none.
pub fn open_existing(path: &Path) -> Result<Log> {
    Ok(Log::open_existing_reporting(path, note_torn)?)
}

fn note_torn(aside: &Path) {
    terminal::note(format_args!(
        "note: the log's last line was torn, as by a crash, and is set aside in {}",
        aside.display()
    ));
}

/// The files of the commands that read.
#[derive(clap::Args)]
struct Files {
    /// The log's files, oldest first, or its URL; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

impl Files {
    /// A reader that draws a bar, if `shows_progress`, until it is dropped.
    fn reader(&self, shows_progress: bool) -> Result<Reader<'static>> {
        let source = |path: &PathBuf| match path.to_str() {
            Some("-") => Ok(Source::stream("standard input", io::stdin())),
            _ => Source::file(path),
        };
        let sources = self.files.iter().map(source).collect::<Result<Vec<_>, _>>()?;
        let bar = match sources.iter().map(Source::size).sum() {
            _ if !shows_progress => ProgressBar::hidden(),
            Some(total) => terminal::progress(total).with_message("reading"),
            None => terminal::progress(0).with_style(ProgressStyle::with_template("read {bytes}")?),
        };
        Ok(Reader::new(sources).with_progress(move |bytes| bar.set_position(bytes)))
    }
}

/// RFC 3339, or a date for its start in UTC.
fn instant(text: &str) -> Result<OffsetDateTime, InvalidTimestamp> {
    let time: Timestamp = text.parse().or_else(|_| format!("{text}T00:00:00Z").parse())?;
    Ok(time.instant())
}

/// Reads a key or a checkpoint. A shell may have saved one as UTF-16.
fn read_small<T, E>(path: &Path, parse: impl FnOnce(Vec<u8>) -> Result<T, E>) -> Result<T>
where
    E: std::error::Error + Send + Sync + 'static,
{
    let mut text = Vec::new();
    terminal::decoded(terminal::read(path, 1 << 16)?.as_slice()).read_to_end(&mut text)?;
    ensure!(!text.is_empty(), "{}: is empty; did the command that wrote it fail?", path.display());
    parse(text).with_context(|| path.display().to_string())
}

/// Prints a result as JSON or as text.
fn print<T: Display>(result: &T, to_json: fn(&T) -> String, as_json: bool) -> Result<()> {
    terminal::print_line(if as_json { to_json(result) } else { result.to_string() })
}

/// Prints the items that come before the first error, and returns whether there were any.
fn print_each<T>(
    items: impl Iterator<Item = Result<T, LogError>>,
    mut write: impl FnMut(&mut dyn Write, T) -> io::Result<()>,
) -> Result<bool> {
    let (mut has_any, mut failure) = (false, None);
    let items = items.map_while(|item| item.map_err(|error| failure = Some(error)).ok());
    terminal::print(|out| items.inspect(|_| has_any = true).try_for_each(|item| write(out, item)))?;
    Ok(failure.map_or(Ok(has_any), Err)?)
}

/// A log that is not intact is an answer, no. Any other error means that the command could not run.
fn print_fault(as_json: bool) -> impl Fn(Error) -> Result<Status> {
    move |error| {
        let Some(LogError::Fault(fault)) = error.downcast_ref() else { return Err(error) };
        let text = if as_json { fault.to_json() } else { format!("FAILED: {fault}") };
        terminal::print_line(text).map(|()| Status::No)
    }
}

/// The same, for a command whose standard output is meant for something else.
fn note_fault(error: Error) -> Result<Status> {
    let Some(LogError::Fault(fault)) = error.downcast_ref() else { return Err(error) };
    terminal::note(format_args!("FAILED: {fault}"));
    Ok(Status::No)
}
