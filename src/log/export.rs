//! A chain as one file, wherever it is kept.

use std::io::Write;
use std::path::Path;

use super::{LogError, Reader, Verified};

impl Reader<'_> {
    /// Writes each line to `out` once it is checked. Together they are a log's file.
    ///
    /// # Errors
    ///
    /// As [`verify`](Self::verify), or if `out` fails. It then has only the lines before that one.
    pub fn export(mut self, mut out: impl Write) -> Result<Verified, LogError> {
        let failed = LogError::io("write", Path::new("the export"));
        while self.next_link()?.is_some() {
            out.write_all(self.line()).map_err(failed)?;
        }
        out.flush().map_err(failed)?;
        Ok(self.span())
    }
}
