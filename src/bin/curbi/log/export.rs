//! `curbi log export`.

use std::io::ErrorKind;

use anyhow::Result;
use curbi_decisions::log::LogError;

use super::Files;
use crate::terminal::{self, Status};

/// Check a log and print its lines, which are a log's file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curbi log export postgres://agent@db/shop > verdicts.jsonl")]
pub struct Args {
    #[command(flatten)]
    log: Files,
}

pub fn run(args: &Args) -> Result<Status> {
    let (reader, mut failure) = (args.log.reader(false)?, None);
    terminal::print(|out| {
        failure = reader.export(out).err();
        Ok(())
    })?;
    match failure {
        None => Ok(Status::Yes),
        Some(LogError::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => {
            Ok(Status::Yes)
        }
        Some(error) => Err(error.into()),
    }
}
