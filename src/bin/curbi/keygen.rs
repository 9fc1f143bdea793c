//! `curbi keygen`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use curbi_decisions::Printable;
use curbi_decisions::log::{PrivateKey, PublicKey};

use crate::terminal::{self, Status};

/// Make an Ed25519 key pair for signing a log's checkpoints
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curbi keygen audit.key")]
pub struct Args {
    /// The private key's file; the public key goes to KEY.pub. Neither may exist
    key: PathBuf,
}

pub fn run(Args { key }: &Args) -> Result<Status> {
    ensure!(key != Path::new("-"), "a private key is never printed; name a file for it");
    PrivateKey::create(key)?;
    terminal::print(|out| {
        writeln!(out, "private key: {}", Printable(key.display()))?;
        writeln!(out, "public key: {}", Printable(PublicKey::path_beside(key).display()))
    })?;
    Ok(Status::Yes)
}
