//! What every command shares: its input, its output, its progress bar and its exit status.

use std::error::Error;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use curbi_decisions::data::Source;
pub use curbi_decisions::decoded;
use curbi_decisions::log::{LogError, name_of};
use curbi_decisions::{PolicyFile, Printable};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// Permitted, passed or intact.
    Yes = 0,
    No = 1,
    CouldNotRun = 2,
    Interrupted = 130,
}

impl Status {
    pub fn yes_if(condition: bool) -> Self {
        if condition { Self::Yes } else { Self::No }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    ensure!(!path.is_dir(), "{}: is a folder; name a file in it", path.display());
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    Ok(Box::new(file))
}

/// The same for a file of data.
pub fn source(path: &Path) -> Result<Source> {
    Ok(Source::new(path, open(path)?))
}

/// Reads a file, but no more of it than shows that it is over `limit`.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes);
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

/// Reads a policy from a file, or from standard input for `-`.
pub fn read_policy(path: &Path) -> Result<PolicyFile> {
    Ok(PolicyFile::from_reader(path, open(path)?)?)
}

/// Writes a result to standard output. A reader that has gone away is no error, so that the exit
/// status still tells the result: `curbi check … | true` must not turn a hold into a yes.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// The same for a result of one line, or of several without a last line feed.
pub fn print_line(result: impl Display) -> Result<()> {
    print(|out| writeln!(out, "{result}"))
}

/// Prints a result as text, or as JSON. The text has its `notes`; beside JSON they go to standard error.
pub fn print_noting(
    result: impl Display + Serialize,
    notes: impl FnOnce() -> Vec<String>,
    json: bool,
) -> Result<()> {
    print_line(if json { serde_json::to_string(&result)? } else { result.to_string() })?;
    if json {
        notes().iter().map(Printable).for_each(note);
    }
    Ok(())
}

/// Writes a message to standard error, with control characters escaped line by line.
pub fn note(message: impl Display) {
    let mut stderr = io::stderr().lock();
    for line in without_passwords(&message).lines() {
        // There is nowhere left to report that standard error is closed.
        let _ = writeln!(stderr, "{}", Printable(line));
    }
}

/// A message may quote any argument, even a database's URL that was given in the wrong place.
pub fn without_passwords(message: impl Display) -> String {
    let arguments = std::env::args_os().filter_map(|argument| argument.into_string().ok());
    arguments.fold(message.to_string(), |message, argument| {
        let option = argument.strip_prefix("--").and_then(|option| option.split_once('='));
        match option.map_or(argument.as_str(), |(_, value)| value) {
            url if url.contains("postgres") && url.contains(['@', '=']) => {
                message.replace(url, &name_of(url).to_string_lossy())
            }
            _ => message,
        }
    })
}

/// Shows why a command could not run.
pub fn report(error: &anyhow::Error) -> Status {
    let next_step = error.chain().find_map(next_step).unwrap_or_default();
    note(format_args!("error: {error:#}{next_step}"));
    Status::CouldNotRun
}

/// What to do about the system's refusal. Our own errors say that themselves.
fn next_step(error: &(dyn Error + 'static)) -> Option<&'static str> {
    let refusal: &io::Error = match error.downcast_ref() {
        Some(LogError::Io { cause, .. }) => cause,
        _ => error.downcast_ref()?,
    };
    match refusal.kind() {
        // Making a folder where a file is fails as "already exists".
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::AlreadyExists => {
            Some("; check its name and its folder")
        }
        ErrorKind::IsADirectory => Some("; name a file in it"),
        ErrorKind::PermissionDenied => Some("; check its permissions and its folder's"),
        _ => None,
    }
}

/// A bar on standard error, drawn only on a terminal and cleared when dropped.
pub fn progress(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% · {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear)
}
