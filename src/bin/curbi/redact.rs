//! `curbi redact`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use curbi_decisions::redact::Redactor;

use crate::terminal::{self, Status};

/// Show JSON lines as Flow would be sent them, with their secrets removed
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"user":"mara","apiKey":"k-123"}' | curbi redact"#)]
pub struct Args {
    /// A file with one JSON value a line, or `-` for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    secrets: Secrets,
}

/// The options of every command that redacts.
#[derive(clap::Args)]
pub struct Secrets {
    /// Also redact values with this name, in any spelling; may be repeated
    #[arg(long = "secret-name", value_name = "NAME", value_delimiter = ',')]
    secret_names: Vec<String>,
}

impl Secrets {
    pub fn redactor(&self) -> Redactor {
        Redactor::new().with_secret_names(&self.secret_names)
    }
}

pub fn run(Args { file, secrets }: Args) -> Result<Status> {
    let redactor = secrets.redactor();
    let mut lines = redactor.lines(terminal::open(&file)?);
    let mut read = Ok(Status::Yes);
    terminal::print(|out| {
        while let Some(line) = lines.next() {
            match line {
                Ok(line) => writeln!(out, "{line}")?,
                Err(error) => {
                    read = Err(error);
                    break;
                }
            }
            if lines.may_wait() {
                out.flush()?;
            }
        }
        Ok(())
    })?;
    read.with_context(|| match file.to_str() {
        Some("-") => "standard input".to_owned(),
        _ => file.display().to_string(),
    })
}
