//! `curbi completions`.

use anyhow::Result;
use clap_complete::Shell;

use crate::terminal::{self, Status};

/// Print a script that completes curbi's commands and flags in a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  curbi completions bash > ~/.local/share/bash-completion/completions/curbi"
)]
pub struct Args {
    /// The shell to write it for
    shell: Shell,
}

pub fn run(args: &Args, mut command: clap::Command) -> Result<Status> {
    // The generator panics if its output is closed, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "curbi", &mut script);
    terminal::print(|out| out.write_all(&script))?;
    Ok(Status::Yes)
}
