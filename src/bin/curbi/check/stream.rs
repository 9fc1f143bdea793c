//! A verdict for each line of standard input.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Context, Result};
use curbi_decisions::stream::{Line, MAX_LINE_BYTES, Reply};
use time::OffsetDateTime;

use super::outbox::Outbox;
use super::reload::Reloading;
use crate::terminal::{Status, decoded};

/// How much input is read at once. Its replies leave together.
const INPUT_BUFFER: usize = 256 << 10;

/// The stream that waits for neither a log nor Flow, and so answers each line as it reads it.
pub fn run(policy: &Reloading) -> Result<Status> {
    let outbox = Outbox::start();
    let mut replies = Vec::new();
    let read = for_each_line(|line, is_last_waiting| {
        if let Some(line) = line.map(Line::parse) {
            let step = line.step(&policy.gate(), OffsetDateTime::now_utc());
            Reply::to(line.echo(), &step).write_line(&mut replies);
        }
        if is_last_waiting { outbox.send(std::mem::take(&mut replies)) } else { Ok(true) }
    });
    outbox.finish()?;
    read.map(|()| Status::Yes)
}

/// Gives each line to `take`, a blank one as `None`, for as long as that returns true.
///
/// It also says whether the line is the last that has arrived. The replies so far must then be sent
/// on their way, since the next read may wait for a host that is itself waiting for them.
pub fn for_each_line(mut take: impl FnMut(Option<&[u8]>, bool) -> Result<bool>) -> Result<()> {
    let mut input = BufReader::with_capacity(INPUT_BUFFER, decoded(io::stdin().lock()));
    let mut line = Vec::new();
    while read_line(&mut input, &mut line).context("cannot read standard input")? {
        let filled = Some(line.as_slice()).filter(|line| !line.trim_ascii().is_empty());
        if !take(filled, memchr::memchr(b'\n', input.buffer()).is_none())? {
            break;
        }
    }
    Ok(())
}

/// Reads the next line, if there is one. Of one that is too long, only enough is kept to show that.
fn read_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    line.shrink_to(INPUT_BUFFER);
    let length = input.take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', line)?;
    if line.pop_if(|last| *last == b'\n').is_none() && length > MAX_LINE_BYTES {
        input.skip_until(b'\n')?;
    }
    Ok(length > 0)
}
