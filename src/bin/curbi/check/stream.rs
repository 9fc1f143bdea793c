//! A verdict for each line of standard input.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Context, Result};
use curbi_decisions::Gate;
use curbi_decisions::stream::{Line, MAX_LINE_BYTES, Reply};
use encoding_rs_io::DecodeReaderBytesBuilder;
use time::OffsetDateTime;

use super::outbox::Outbox;
use crate::terminal::Status;

/// How much input is read at once. Its replies leave together.
const INPUT_BUFFER: usize = 256 << 10;

pub fn run(gate: &Gate) -> Result<Status> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(io::stdin().lock());
    let mut input = BufReader::with_capacity(INPUT_BUFFER, text);
    let outbox = Outbox::start();
    let (mut line, mut replies) = (Vec::new(), Vec::new());
    let read = loop {
        match read_line(&mut input, &mut line) {
            Ok(true) if line.trim_ascii().is_empty() => {}
            Ok(true) => answer(gate, &line, &mut replies),
            ended => break ended,
        }
        // The next read may wait for a host that is itself waiting for these.
        if memchr::memchr(b'\n', input.buffer()).is_none()
            && !outbox.send(std::mem::take(&mut replies))?
        {
            break Ok(false);
        }
    };
    outbox.finish()?;
    read.context("cannot read standard input")?;
    Ok(Status::Yes)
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

fn answer(gate: &Gate, line: &[u8], replies: &mut Vec<u8>) {
    let line = Line::parse(line);
    match line.authorize(gate, OffsetDateTime::now_utc()) {
        Ok(verdict) => Reply::new(line.echo(), verdict.ruling()).write_line(replies),
        Err(error) => Reply::refusal(line.echo(), &error).write_line(replies),
    }
}
