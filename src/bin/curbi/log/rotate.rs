//! `curbi log rotate`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use curbi_decisions::Printable;
use curbi_decisions::log::rotate;

use crate::terminal::{self, Status};

/// Move the entries so far to an archive, while writers carry on
#[derive(clap::Args)]
#[command(after_help = "Example:\n  curbi log rotate verdicts.jsonl 2026.jsonl")]
pub struct Args {
    /// The log
    file: PathBuf,
    /// A new name on the same file system
    archive: PathBuf,
}

pub fn run(Args { file, archive }: &Args) -> Result<Status> {
    ensure!(archive != Path::new("-"), "an archive cannot be standard output; name a file for it");
    let rotation = rotate(file, archive)?;
    if let Some(aside) = &rotation.set_aside {
        super::note_torn(aside);
    }
    let (file, archive) = (Printable(file.display()), Printable(archive.display()));
    let last = rotation.head.entries();
    terminal::print_line(format!("{archive} ends at entry {last}; {file} carries the chain on"))?;
    Ok(Status::Yes)
}
