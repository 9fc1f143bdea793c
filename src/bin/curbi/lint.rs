//! `curbi lint`.

use std::path::PathBuf;

use anyhow::Result;
use curbi_decisions::{Printable, Timestamp};
use time::OffsetDateTime;

use crate::terminal::{self, Status};

/// Find mistakes in a policy that compiles, and say how to mend them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curbi lint policy.yaml")]
pub struct Args {
    /// The policy, in JSON or YAML
    policy: PathBuf,
    /// The time to date calibrations by, in RFC 3339 [default: the clock's]
    #[arg(long, value_name = "TIME")]
    now: Option<Timestamp>,
}

pub fn run(args: &Args) -> Result<Status> {
    let now = args.now.as_ref().map_or_else(OffsetDateTime::now_utc, Timestamp::instant);
    let found = terminal::read_policy(&args.policy)?.lint(now)?;
    let file = Printable(args.policy.display());
    terminal::print(|out| match found.as_slice() {
        [] => writeln!(out, "{file}: no findings"),
        lints => lints.iter().try_for_each(|lint| writeln!(out, "{file}: {lint}")),
    })?;
    Ok(Status::yes_if(found.is_empty()))
}
