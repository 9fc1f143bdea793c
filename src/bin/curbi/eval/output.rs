//! Where a result goes, for every command that has checks.

use std::path::{Path, PathBuf};

use anyhow::Result;
use curbi_decisions::eval::{self, Document, Format};

use crate::terminal::{self, Status};

#[derive(clap::Args)]
pub struct Output {
    /// What standard output gets
    #[arg(short, long, value_enum, default_value_t, ignore_case = true)]
    format: Shown,
    /// Also write the JSON document to this file
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// Exit with 1 when a warning does not hold
    #[arg(long)]
    fail_on_warn: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Shown {
    #[default]
    Text,
    Json,
    Markdown,
    Junit,
}

/// The formats of a result without checks.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Plain {
    #[default]
    Text,
    Json,
}

impl Output {
    /// Fails if a file could not be written, or would replace one of `inputs`.
    pub fn check(&self, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<()> {
        Ok(self.file.as_ref().map_or(Ok(()), |output| eval::check_output(output, inputs))?)
    }

    /// Files come first, so that nothing is printed if one cannot be written.
    pub fn deliver(&self, document: &impl Document) -> Result<Status> {
        if let Some(output) = &self.file {
            document.save(output)?;
            terminal::note(format_args!("wrote {}", output.display()));
        }
        let format = match self.format {
            Shown::Text => Format::Text,
            Shown::Json => Format::Json,
            Shown::Markdown => Format::Markdown,
            Shown::Junit => Format::Junit { warnings_fail: self.fail_on_warn },
        };
        terminal::print(|out| document.write(format, out))?;
        let worst_allowed = if self.fail_on_warn { eval::Status::Pass } else { eval::Status::Warn };
        Ok(Status::yes_if(document.status() <= worst_allowed))
    }
}
