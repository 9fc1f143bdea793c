//! What the commands that call a backend share.

use std::path::{Path, PathBuf};

use anyhow::Result;
use curbi_decisions::data::Column;
use curbi_decisions::eval::{Backend, Commands, Contract, Dataset, Progress, Session};
use indicatif::ProgressBar;

use crate::terminal;

#[derive(clap::Args)]
pub struct BackendArgs {
    /// One of the contract's `backends`
    #[arg(short, long, value_name = "NAME")]
    backend: Option<String>,
    /// Let a `command` backend run its program
    #[arg(long)]
    allow_command: bool,
}

impl BackendArgs {
    /// Opens the backend named here, or else `otherwise`, or else the default one.
    pub fn open(&self, contract: &Contract, otherwise: Option<&str>) -> Result<Backend> {
        let commands = if self.allow_command { Commands::Allowed } else { Commands::Refused };
        Ok(Backend::open(contract, self.backend.as_deref().or(otherwise), commands)?)
    }
}

#[derive(clap::Args)]
pub struct PolicyArgs {
    /// Send a vendor the question as this gate's policy words it
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl PolicyArgs {
    /// Words the contract by the policy named here, or else by `otherwise`.
    pub fn apply(&self, contract: Contract, otherwise: Option<&Path>) -> Result<Contract> {
        match self.policy.as_deref().or(otherwise) {
            Some(path) => Ok(contract.worded_by(&terminal::read_policy(path)?)?),
            None => Ok(contract),
        }
    }
}

#[derive(clap::Args)]
pub struct DatasetArgs {
    /// Cases as .jsonl, .json or .csv, in place of the contract's dataset
    #[arg(short, long, value_name = "FILE")]
    dataset: Option<PathBuf>,
    /// The dataset's own name for a field, such as expected=gold; may be repeated
    #[arg(long = "column", value_name = "FIELD=NAME")]
    columns: Vec<Column>,
}

impl DatasetArgs {
    /// The dataset named here, or else the contract's if it has one, with its path.
    pub fn read(self, contract: &Contract) -> Result<Option<(Dataset, PathBuf)>> {
        let Some(path) = self.dataset.or_else(|| contract.dataset_path()) else { return Ok(None) };
        let source = super::source(&path)?.with_columns(self.columns);
        Ok(Some((Dataset::read(source, contract.decision())?, path)))
    }
}

#[derive(clap::Args)]
pub struct HealthArgs {
    /// Check the backend's health first (the default)
    #[arg(long, overrides_with = "no_healthcheck")]
    healthcheck: bool,
    /// Ask without checking the backend's health
    #[arg(long)]
    pub no_healthcheck: bool,
}

/// Gives `session` a bar, which the caller clears before it prints.
pub fn with_bar(session: Session) -> (Session, ProgressBar) {
    let bar = terminal::progress(0);
    let drawn = bar.clone();
    let session = session.on_progress(move |Progress { stage, done, total, .. }| {
        if done == 0 {
            drawn.set_message(stage);
            drawn.set_length(total as u64);
            drawn.reset();
        }
        drawn.set_position(done as u64);
    });
    (session, bar)
}
