//! `curbi init`.

use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use curbi_decisions::starter::{Choices, Starter};
use curbi_decisions::{MAX_BYTES, Provider};

use crate::terminal::{self, Status};

const EXAMPLE: &str = "\
Example:
  curbi init request.json --operation billing.refund --permit eligible=true --permit fraud=false -o policy.yaml";

/// Write a first policy from a request that you already send to a model
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// The request's JSON body, in any provider's shape
    request: PathBuf,
    /// The operation to guard
    #[arg(long, default_value = "my.operation")]
    operation: String,
    /// An answer that must be sure before the operation is permitted; repeat it for each question
    #[arg(long, value_name = "QUESTION=OPTION", value_parser = question_and_option)]
    permit: Vec<(String, String)>,
    /// Who serves the model [default: known from its name]
    #[arg(long, value_name = "LABEL")]
    provider: Option<String>,
    /// The file to make, which must not exist [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn question_and_option(text: &str) -> Result<(String, String)> {
    let (question, option) = text.split_once('=').context("write it as QUESTION=OPTION")?;
    Ok((question.into(), option.into()))
}

pub fn run(args: Args) -> Result<Status> {
    let name = || args.request.display().to_string();
    let mut request = Vec::new();
    let mut text = terminal::decoded(terminal::open(&args.request)?).take(MAX_BYTES as u64 + 1);
    text.read_to_end(&mut request).with_context(name)?;
    let choices = Choices {
        provider: args.provider.map(Provider::new),
        operation: args.operation,
        permits: args.permit,
    };
    let starter = Starter::new(&request, choices).with_context(name)?;

    if let Some(path) = &args.output {
        ensure!(!path.exists(), "{} exists; name a new file", path.display());
        let written = File::create_new(path)
            .and_then(|mut file| file.write_all(starter.to_string().as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    } else {
        terminal::print(|out| write!(out, "{starter}"))?;
    }
    terminal::note(
        starter
            .next_steps(&args.output.unwrap_or_else(|| "policy.yaml".into()).display().to_string()),
    );
    Ok(Status::Yes)
}
