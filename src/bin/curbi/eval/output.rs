//! Where a result goes, for every command that has checks.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use curbi_decisions::data::check_output;
use curbi_decisions::eval::{self, Document, Format};
use curbi_decisions::html::Page;

use crate::terminal::{self, Status};

#[derive(clap::Args)]
pub struct Output {
    /// What standard output gets
    #[arg(short, long, value_enum, default_value_t, ignore_case = true)]
    format: Shown,
    /// Also write the JSON document to this file
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// Also write a page with plots and the worst cases to this file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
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
#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub enum Plain {
    #[default]
    Text,
    Json,
}

impl From<Plain> for Format {
    fn from(plain: Plain) -> Self {
        if matches!(plain, Plain::Json) { Self::Json } else { Self::Text }
    }
}

impl Output {
    /// Fails if a file could not be written, or would replace one of `inputs`. The JSON alone may
    /// replace `earlier`, an input that is a document of its own kind.
    pub fn check(
        &self,
        inputs: impl IntoIterator<Item = PathBuf>,
        earlier: Option<&Path>,
    ) -> Result<()> {
        let mut inputs = Vec::from_iter(inputs);
        if let Some(file) = &self.file {
            check_output(file, &inputs)?;
        }
        if let Some(page) = &self.html {
            inputs.extend(earlier.map(Path::to_owned));
            check_output(page, &inputs)?;
            let is_the_json = self.file.as_deref().is_some_and(|json| place(json) == place(page));
            ensure!(!is_the_json, "--output and --html name one file; give each its own");
        }
        Ok(())
    }

    /// Files come first, so that nothing is printed if one cannot be written.
    pub fn deliver<D: Document>(
        &self,
        document: &D,
        page: impl FnOnce(&D) -> Page,
    ) -> Result<Status> {
        if let Some(path) = &self.file {
            document.save(path)?;
            terminal::note(format_args!("wrote {}", path.display()));
        }
        if let Some(path) = &self.html {
            page(document).save(path)?;
            terminal::note(format_args!("wrote {}", path.display()));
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

/// Where a file is or will be, however its path is spelt. Its folder exists.
fn place(file: &Path) -> PathBuf {
    let name = file.file_name().unwrap_or_default();
    let in_its_folder = |_| file.with_file_name(".").canonicalize().map(|folder| folder.join(name));
    file.canonicalize().or_else(in_its_folder).unwrap_or_else(|_| file.to_owned())
}
